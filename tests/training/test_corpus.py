import io
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from sgfmill import sgf

import training.corpus
from board import BLACK
from board.coordinates import from_sgfmill
from board.sgf_text import split_games
from selfplay.config import GameConfig
from selfplay.records import COUNTED, split, to_game
from tests.helpers import DATA, needs_data, random_game
from training.config import FitConfig
from training.corpus import read_corpus
from training.examples import Examples

GAMES = [random_game(5, 200, seed) for seed in range(12)]
TEXTS = [game.to_sgf(comment="a (sly) \\ comment ](;B[aa])") for game in GAMES]


def moves_of(records):
    return sorted(game.actions.tolist() for game in split(records))


def read_one(text):
    Path("one.sgf").write_text(text)
    return read_corpus("one.sgf").records


def write_zip(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, text in enumerate(TEXTS):
            archive.writestr(f"../{number}.sgf", text)
        archive.writestr("__MACOSX/._0.sgf", "\0\5\26\7")
        archive.writestr("README", "(;not a game")


def write_tar(path):
    with tarfile.open(path, "w:xz") as archive:
        for number, text in enumerate(TEXTS):
            member = tarfile.TarInfo(f"deep/{number}.sgf")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))


def write_folder(path):
    (path / "inner").mkdir(parents=True)
    for number, text in enumerate(TEXTS):
        encoding = ("utf-8", "utf-8-sig", "utf-16")[number % 3]
        (path / ("inner" * (number % 2)) / f"{number}.SGF").write_text(text, encoding)


def write_collection(path):
    path.write_text("From: a friend (by mail) [1/2]\r\n" + "\r\n\r\n".join(TEXTS))


@pytest.mark.parametrize(
    ("name", "write"), [("g.zip", write_zip), ("g.tar.xz", write_tar), ("g", write_folder), ("g.sgf", write_collection)]
)
def test_every_kind_of_source_gives_the_same_games(name, write):
    write(Path(name))
    corpus = read_corpus([name, f"./{name}"])
    assert (corpus.size, corpus.skipped) == (5, {})
    assert moves_of(corpus.records) == sorted([action for _, action in game.moves] for game in GAMES)
    assert [path.name for path in Path().iterdir()] == [name]


@pytest.mark.parametrize(("name", "write"), [("g.zip", write_zip), ("g.tar.xz", write_tar)])
def test_an_archive_that_was_cut_short_is_refused(name, write):
    write(path := Path(name))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(ValueError, match=f"cannot read {name}"):
        read_corpus(name)


def test_bad_games_are_counted_by_reason():
    bad = {
        "unreadable": ["", "hello", "(;SZ[5];B[zz])", "(;SZ[25]RE[B+R];B[aa])", "(;SZ[5]KM[x]RE[B+R];B[aa])"],
        "illegal move": ["(;SZ[5]RE[B+R];B[aa];W[aa])", "(;SZ[5]RE[B+R];B[ab];W[ee];B[ba];W[aa])"],
        "no result": ["(;SZ[5];B[aa])", "(;SZ[5]RE[Void];B[aa];W[];B[])"],
        "no moves": ["(;SZ[5]RE[B+R])", "(;SZ[5]RE[W+7];B[];W[])"],
        "moves out of turn": ["(;SZ[5]RE[B+R];B[aa];W[bb];W[cc])"],
        "setup stones besides a handicap": ["(;SZ[5]RE[B+R]AW[aa];B[bb])", "(;SZ[5]RE[B+R];B[bb];AB[aa];W[cc])"],
        "not Go": ["(;GM[4]SZ[15]RE[B+];B[aa])"],
        "7x7 board": ["(;SZ[7]RE[B+R];B[aa])"],
    }
    write_folder(Path("g"))
    for reason, texts in bad.items():
        for number, text in enumerate(texts):
            Path("g", f"{reason} {number}.sgf").write_text(text)
    corpus = read_corpus("g")
    assert corpus.skipped == {reason: len(texts) for reason, texts in bad.items()}
    assert corpus.records.games == len(GAMES)
    assert corpus.examples["illegal move"].endswith("illegal move 0.sgf: A5 is occupied")
    assert read_corpus("g", size=7).records.games == 1
    with pytest.raises(ValueError, match=r"no usable 9x9 game in g\. Skipped 12: 5x5 board"):
        read_corpus("g", size=9)


@pytest.mark.parametrize("start", ["HA[2]AB[bb][dd]", "AB[bb][dd]", "HA[2];B[bb];B[dd]"])
def test_a_handicap_is_the_same_however_it_is_written(start):
    record = read_one(f"(;SZ[5]RE[W+R]KM[0.5]RU[Chinese]{start};W[cc];B[bc])")
    assert (record.handicap[0, :3].tolist(), record.actions.tolist()) == ([6, 18, -1], [12, 11])
    assert (record.values.tolist(), record.komi[0]) == ([1, -1], 2.5)  # Chinese rules pay White for the stones


def test_a_counted_game_gets_its_passes_and_loses_its_dead_stones():
    walls = "".join(f";B[e{row}];W[f{row}]" for row in "abcdefghi")
    eyes = "".join(f";B[{left}{row}];W[{right}{row}]" for row in "cg" for left, right in ("ag", "bh", "ci"))
    record = read_one(f"(;SZ[9]KM[7]RE[B+2]{walls}{eyes};B[dc];W[aa];B[dg])")
    owners = record.ownership[0].reshape(9, 9)
    assert (record.actions[-3:].tolist(), record.ending[0]) == ([57, 81, 81], COUNTED)
    assert (owners[:, :5] == 1).all() and (owners[:, 5:] == -1).all()


def test_values_are_the_result_for_the_player_to_move():
    write_collection(Path("g.sgf"))
    records = read_corpus("g.sgf").records
    expected = [
        record.outcome[0] * (1 if colour == BLACK else -1)
        for record in split(records)
        for colour, _ in to_game(record, 5, GameConfig()).moves
    ]
    assert records.outcome.tolist() == [np.sign(game.score()) for game in GAMES]
    assert Examples(FitConfig(size=5), GameConfig(), records).everything().value == pytest.approx(expected)


def test_a_move_that_the_model_leaves_out_is_no_target():
    batch = Examples(FitConfig(size=5), GameConfig(), read_one("(;SZ[5]RE[W+R];B[];W[cc])")).everything()
    assert batch.policy.sum(1).tolist() == [0, 1]


def test_the_split_is_by_game_and_keeps_copies_together():
    write_collection(Path("g.sgf"))
    write_zip(Path("g.zip"))
    for share in (0.01, 0.3, 0.5):
        learned, held = map(moves_of, read_corpus(["g.sgf", "g.zip"]).split(share))
        assert held and len(learned) + len(held) == 2 * len(GAMES)
        assert not any(game in learned for game in held)
        assert moves_of(read_corpus("g.zip").split(share)[1]) == held[::2]
    read_one(TEXTS[0])
    with pytest.raises(ValueError, match="two different games"):
        read_corpus("one.sgf").split(0.1)


def test_games_are_read_once_until_they_change(monkeypatch):
    monkeypatch.setattr(training.corpus, "cache_folder", lambda: Path("cache"))
    monkeypatch.setattr(training.corpus, "_WORTH_CACHING", 1)
    write_collection(Path("g.sgf"))
    parsed = []
    first, second = (read_corpus("g.sgf", on_games=parsed.append) for _ in "ab")
    assert parsed == [len(GAMES)]
    np.testing.assert_equal(first.records, second.records)
    next(Path("cache").iterdir()).write_bytes(b"damaged")
    assert read_corpus("g.sgf").records.games == len(GAMES)
    Path("g.sgf").write_text(TEXTS[0])
    assert read_corpus("g.sgf").records.games == 1


def test_several_processes_read_what_one_does(monkeypatch):
    monkeypatch.setattr(training.corpus, "_BYTES_PER_TASK", 1)
    write_zip(Path("g.zip"))
    np.testing.assert_equal(read_corpus("g.zip", threads=2).records, read_corpus("g.zip").records)


@pytest.mark.parametrize("text", ["(;" + "[" * 200_000, "(" * 200_000, "(;C[" + "\\" * 200_001, "(;" + "a" * 200_000])
def test_splitting_never_backtracks(text):
    assert list(split_games(text)) == ([text] if ";" in text else [])


@needs_data
def test_real_games_read_as_sgfmill_reads_them():
    expected = []
    with tarfile.open(DATA / "games9.tar.xz") as archive:
        for member in archive.getmembers()[::40]:
            Path(f"{len(expected):04}.sgf").write_bytes(data := archive.extractfile(member).read())
            game = sgf.Sgf_game.from_bytes(data)
            moves = [node.get_move()[1] for node in game.get_main_sequence() if node.get_move()[0]]
            expected.append(([from_sgfmill(move, 9) for move in moves if move], game.get_winner()))
    winners = {1: "b", -1: "w", 0: None}
    found = [
        (game.actions[game.actions < 81].tolist(), winners[game.outcome[0]]) for game in split(read_corpus(".").records)
    ]
    assert found == expected


@needs_data
def test_wild_files_are_read_or_counted():
    corpus = read_corpus(DATA / "sgf_wild")
    assert corpus.size == 19 and corpus.records.games > 10
    assert corpus.records.games + corpus.skipped.total() >= len(list((DATA / "sgf_wild").rglob("*.sgf")))
