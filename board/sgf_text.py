"""From the bytes of an SGF file, as people really have them, to a parsed tree and its basic values."""

import re
from collections.abc import Iterator
from pathlib import Path

import charset_normalizer
import numpy as np
from sgfmill import sgf_grammar

MAX_SGF_BYTES = 4_000_000
MAX_NESTING = 20_000  # OGS opens a variation for every move
WRITER = "alphazero"
Node = dict[str, list[bytes]]  # raw values in UTF-8, by property

_ALL_BUT_PARENTHESES = re.compile(rb"\[[^\\\]]*(?:\\.[^\\\]]*)*\]?|[^\[()]+", re.DOTALL)
_GAME_START = re.compile(r"\(\s*;")
_NEXT_PARENTHESIS = re.compile(r"(?:[^\[()]++|\[(?:[^\\\]]++|\\.)*+\]?)*+([()]|\Z)", re.DOTALL)


def decode(data: bytes) -> str:
    return str(charset_normalizer.from_bytes(data, threshold=1).best() or "")


def read_bytes(path: str | Path) -> bytes:
    """As much of the file as `parse_tree` needs, to read or to refuse it."""
    if not (path := Path(path).expanduser()).is_file():
        raise ValueError(f"{path} is not a file")
    with path.open("rb") as file:
        return file.read(MAX_SGF_BYTES + 1)


def parse_tree(source: str | bytes) -> sgf_grammar.Coarse_game_tree:
    """The first game of a collection. Raises ValueError."""
    if len(source) > MAX_SGF_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_SGF_BYTES:,} bytes")
    # Decode before parsing: the second byte of a Shift_JIS character can be a `]`.
    data = (source if isinstance(source, str) else decode(source)).encode(errors="replace")
    brackets = np.frombuffer(_ALL_BUT_PARENTHESES.sub(b"", data), np.uint8)
    if (depth := np.cumsum(np.where(brackets == ord("("), 1, -1)).max(initial=0)) > MAX_NESTING:
        raise ValueError(f"its variations nest deeper than the limit of {MAX_NESTING:,}")
    try:
        return sgf_grammar.parse_sgf_game(data + b")" * depth)  # some programs never close the game
    except ValueError as error:
        tokens, end = sgf_grammar.tokenise(data)
        stray = data[end:].strip()[:20].decode(errors="ignore") if tokens and "end of" in str(error) else ""
        raise ValueError(f"it stops being SGF at {stray!r}" if stray else str(error)) from None


def split_games(text: str) -> Iterator[str]:
    """The text of each game in a collection."""
    end = 0
    while start := _GAME_START.search(text, end):
        depth = 0
        for found in _NEXT_PARENTHESIS.finditer(text, start.start()):
            depth, end = depth + (1 if found[1] == "(" else -1), found.end()
            if not depth:
                break
        yield text[start.start() : end]


def text_of(node: Node, name: str) -> str:
    return str(sgf_grammar.text_value(node.get(name, [b""])[0]).decode().strip())


def raw(text: object) -> list[bytes]:
    return [sgf_grammar.escape_text(str(text).encode(errors="replace"))]


def read_size(root: Node) -> int:
    text = text_of(root, "SZ") or "19"
    if not (square := re.fullmatch(r"([0-9]{1,4})(?::\1)?", text)):
        raise ValueError(f"SZ[{text[:20]}] is not the size of a square board")
    return int(square[1])


def read_komi(root: Node) -> float:
    text, writers = text_of(root, "KM"), b" ".join(root.get("AP", []))
    try:
        komi = float(text.replace(",", ".") or 0)
    except ValueError:
        raise ValueError(f"KM[{text[:20]}] is not a number") from None
    # The Fox server writes hundredths: of points (650), or of Chinese stones, which are worth two (375).
    if komi % 25 == 0 and (b"foxwq" in writers or (komi >= 200 and WRITER.encode() not in writers)):
        return komi / 50 if komi % 50 else komi / 100
    return komi
