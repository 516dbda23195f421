"""A game record: an SGF file's main line, with its comments and variations kept beside it."""

import functools
import itertools
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from sgfmill import sgf_grammar, sgf_properties

from board import sgf_text
from board.coordinates import from_sgfmill, to_sgfmill
from board.counting import Count
from board.game import Game
from board.position import BLACK, EMPTY, WHITE
from board.rulesets import RULESETS, Ruleset, find_ruleset
from board.sgf_text import Node, raw, text_of

MAX_EVENTS = 20_000  # moves and setup stones in the main line
_MOVES = {"B": BLACK, "W": WHITE}
_SETUP = {"AB": BLACK, "AW": WHITE, "AE": EMPTY}
_GAME_INFO = dict.fromkeys(("KM", "HA", "RU", "RE", "PB", "PW"))
_COUNT_MARKS = ("TB", "TW", "DD")


class Record:
    """A *turn* is the number of moves played so far. Text goes in and comes out as plain text."""

    def __init__(self, nodes: list[Node]) -> None:
        self.nodes = nodes
        self._variations: dict[int, list[sgf_grammar.Coarse_game_tree]] = {}  # by the node that they replace
        self.size = sgf_text.read_size(nodes[0])

    @classmethod
    def parse(cls, source: str | bytes, name: str = "the SGF") -> "Record":
        """The first game in `source`, rule violations included. Raises ValueError if it cannot be replayed."""
        try:
            record = cls.parse_unchecked(source)
            record.game()
        except ValueError as error:
            raise ValueError(f"cannot read {name}: {error}") from None
        return record

    @classmethod
    def parse_unchecked(cls, source: str | bytes) -> "Record":
        """As `parse`, but the moves are not looked at."""
        tree = sgf_text.parse_tree(source)
        record = cls(list(tree.sequence))
        while tree.children:
            tree, *record._variations[len(record.nodes)] = tree.children
            record.nodes += tree.sequence
        # SGF lets these stand on any one node of the line.
        for node in itertools.filterfalse(_GAME_INFO.keys().isdisjoint, record.nodes[1:]):
            record.nodes[0] = {name: node.pop(name) for name in _GAME_INFO if name in node} | record.nodes[0]
        return record

    @classmethod
    def read(cls, path: str | Path) -> "Record":
        return cls.parse(sgf_text.read_bytes(path), str(path))

    @classmethod
    def of(cls, game: Game, rules: Ruleset | None = None, counted: bool = True) -> "Record":
        """`counted` gives it the game's own result, which takes every stone as alive."""
        # Plain area scoring is Chinese scoring, until there are handicap stones to pay for.
        usual = "tromp-taylor" if game.handicap or game.position["suicide"] else "chinese"
        rules = RULESETS[usual] if rules is None or rules.name == "area" else rules
        record = cls([{"FF": raw(4), "GM": raw(1), "SZ": raw(game.size), "AP": raw(sgf_text.WRITER)}])
        record.set_info(KM=f"{game.komi:g}", RU=rules.sgf_name, HA=game.handicap, RE=counted and game.result)
        for is_setup, events in itertools.groupby(game.events, lambda event: event.is_setup):
            if not is_setup:
                record.nodes += [record._move_node(event.colour, event.action) for event in events]
                continue
            colours = {event.action: event.colour for event in events}
            record.nodes += [{}] if len(record.nodes) > 1 else []
            for name, colour in _SETUP.items():
                if points := [record._point(action) for action in colours if colours[action] == colour]:
                    record.nodes[-1][name] = points
        if not game.move_count and game.to_play == WHITE:
            record.set_info(PL="W")
        return record

    def info(self, name: str) -> str:
        """A property of the root, such as "PB" or "RE"; empty if it is missing."""
        return text_of(self.nodes[0], name)

    def set_info(self, **properties: object) -> None:
        """Set properties of the root. An empty value removes one."""
        for name, value in properties.items():
            self.nodes[0].pop(name, None)
            self.nodes[0] |= {name: raw(value)} if value else {}

    @property
    def rules(self) -> Ruleset:
        """Those that the record names. If it names none: Japanese on 13x13 and up, unless komi is Chinese."""
        chinese = self.size < 13 or sgf_text.read_komi(self.nodes[0]) in (7, 7.5)
        return find_ruleset(self.info("RU"), RULESETS["chinese" if chinese else "japanese"])

    def replay(self, ko: str = "positional", suicide: bool = False) -> Iterator[Game]:
        """The game at each turn, with the next mover to play. It is one object, so copy what you keep."""
        game = Game(self.size, sgf_text.read_komi(self.nodes[0]), ko=ko, suicide=suicide)
        handicap = int(text) if (text := self.info("HA")[:4]).isdecimal() else 0
        for node in self.nodes:
            if not _SETUP.keys().isdisjoint(node):
                game.setup(*(self._points(node, name) for name in _SETUP))
                if not game.move_count and "AB" in node and not (game.stones == WHITE).any():
                    game.to_play = WHITE if handicap > 1 else game.to_play
            if "PL" in node:
                game.to_play = _MOVES.get(text_of(node, "PL").upper(), game.to_play)
            for colour, action in self._moves([node]):
                game.handicap, game.to_play = self._stones_given(game, handicap), colour
                yield game
                game.play(action, force=True)
            if game.position["events"] > MAX_EVENTS:
                raise ValueError(f"its main line is longer than the limit of {MAX_EVENTS:,} moves and stones")
        game.handicap = self._stones_given(game, handicap)
        yield game

    def game(self, turn: int | None = None, ko: str = "positional", suicide: bool = False) -> Game:
        """The game at `turn`, or at its end."""
        return deque(itertools.islice(self.replay(ko, suicide), None if turn is None else turn + 1), 1)[0]

    def moves(self) -> list[tuple[int, int]]:
        """(colour, action) for each move of the main line, legal or not."""
        return self._moves(self.nodes)

    @property
    def has_late_setup(self) -> bool:
        """Whether stones are placed or removed after the first move."""
        later = list(itertools.dropwhile(_MOVES.keys().isdisjoint, self.nodes))[1:]
        return not all(map(_SETUP.keys().isdisjoint, later))

    def comments(self) -> dict[int, str]:
        """By turn."""
        found: dict[int, list[str]] = {}
        for node, turn in zip(self.nodes, self._turns(), strict=True):
            if "C" in node:
                found.setdefault(turn, []).append(text_of(node, "C"))
        return {turn: "\n".join(texts) for turn, texts in found.items()}

    def add_move(self, colour: int, action: int) -> None:
        self.nodes.append(self._move_node(colour, action))

    def mark_count(self, count: Count | None) -> None:
        """Show territory on the last node, with dead stones dimmed; or, given None, show neither."""
        for name in _COUNT_MARKS:
            self.nodes[-1].pop(name, None)
        if count:
            for name, points in zip(_COUNT_MARKS, (count.territory > 0, count.territory < 0, count.dead), strict=True):
                self.nodes[-1][name] = [self._point(action) for action in np.flatnonzero(points).tolist()] or [b""]

    def marked_dead(self) -> np.ndarray | None:
        """bool [area]: the stones that the last node dims or puts in territory. None if it marks no territory."""
        node = self.nodes[-1]
        if "TB" not in node and "TW" not in node:
            return None
        dead, stones = np.zeros(self.size**2, bool), self.game().stones.ravel()
        for name, victims in zip(_COUNT_MARKS, (stones == WHITE, stones == BLACK, stones != EMPTY), strict=True):
            points = self._points(node, name)
            dead[points] |= victims[points]
        return dead

    def cut(self, turn: int) -> None:
        """Drop the moves after `turn`, and the result."""
        kept = max(1, sum(at <= turn for at in self._turns()))
        self.nodes, self._variations = self.nodes[:kept], {at: v for at, v in self._variations.items() if at < kept}
        self.set_info(RE=None, **(dict.fromkeys(_MOVES) if turn == 0 else {}))

    def annotate(self, comments: dict[int, str], lines: Mapping[int, tuple[int, Sequence[int]]]) -> None:
        """Add to each turn a comment, and a variation in place of its move: a colour, and actions from it on."""
        node_of = {turn: index for index, turn in reversed(list(enumerate(self._turns())))}
        for turn, index in node_of.items():
            if turn in comments:
                self.nodes[index]["C"] = raw(f"{text_of(self.nodes[index], 'C')}\n\n{comments[turn]}".strip())
            if turn in lines and index:
                colour, actions = lines[turn]
                colours = itertools.cycle([colour, BLACK + WHITE - colour])
                self._variations.setdefault(index, []).append(_tree(list(map(self._move_node, colours, actions))))

    def text(self) -> str:
        """SGF, to be saved as UTF-8."""
        self.set_info(CA="UTF-8")
        whole = tree = _tree([])
        for index, node in enumerate(self.nodes):
            if others := self._variations.get(index):
                tree.children = [_tree([]), *others]
                tree = tree.children[0]
            tree.sequence.append(node)
        return str(sgf_grammar.serialise_game_tree(whole, wrap=None).decode())

    def _turns(self) -> Iterator[int]:
        return itertools.accumulate(len(node.get("B", ())) + len(node.get("W", ())) for node in self.nodes)

    @staticmethod
    def _stones_given(game: Game, claimed: int) -> int:
        """`HA` counts only if Black really got the stones, as setup or as moves in a row."""
        first = game.log["colour"][: min(claimed, game.position["events"])]
        return claimed if claimed > 1 and np.count_nonzero(first == BLACK) == claimed else 0

    def _point(self, action: int) -> bytes:
        point = to_sgfmill(action, self.size)
        return b"" if point is None else bytes(sgf_properties.serialise_go_point(point, self.size))

    def _move_node(self, colour: int, action: int) -> Node:
        return {"B" if colour == BLACK else "W": [self._point(action)]}

    def _moves(self, nodes: list[Node]) -> list[tuple[int, int]]:
        found = (
            (_MOVES[name], _action(name, value, self.size))
            for node in nodes
            for name in node
            if name in _MOVES
            for value in node[name]
        )
        if len(moves := list(itertools.islice(found, MAX_EVENTS + 1))) > MAX_EVENTS:
            raise ValueError(f"it has more than {MAX_EVENTS:,} moves")
        return moves

    def _points(self, node: Node, name: str) -> list[int]:
        """A list of points, in which `aa:cc` is a rectangle."""
        chosen = np.zeros((self.size + 1, self.size), bool)  # the last row takes passes
        for value in set(node.get(name, [])):
            ends = (divmod(_action(name, end, self.size), self.size) for end in value.split(b":"))
            rows, columns = zip(*ends, strict=True)
            chosen[min(rows) : max(rows) + 1, min(columns) : max(columns) + 1] = True
        return list(np.flatnonzero(chosen[:-1]).tolist())


@functools.lru_cache(4096)
def _action(name: str, value: bytes, size: int) -> int:
    try:
        return from_sgfmill(sgf_properties.interpret_go_point(value.strip(), size), size)
    except ValueError:
        raise ValueError(f"{name}[{value.decode()[:20]}] is not on the {size}x{size} board") from None


def _tree(nodes: list[Node]) -> sgf_grammar.Coarse_game_tree:
    tree = sgf_grammar.Coarse_game_tree()
    tree.sequence = nodes
    return tree
