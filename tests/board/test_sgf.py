import pytest
from sgfmill import sgf, sgf_moves

from board import BLACK, WHITE, Game
from board.sgf import MAX_EVENTS, Record
from board.sgf_text import MAX_NESTING, MAX_SGF_BYTES
from tests.helpers import DATA, needs_data, random_game, table

AWKWARD = "a]b\\c <b>=1+1 李世乭"


@needs_data
@pytest.mark.parametrize("row", table(DATA / "sgf_wild" / "expected.tsv"), ids=lambda row: row["file"])
def test_real_files_read_right(row):
    path = DATA / "sgf_wild" / row["file"]
    if row["size"] in ("-", "25") or path.name == "human-readable.sgf":
        with pytest.raises(ValueError, match="board"):
            Record.read(path)
        return
    for game in (Record.read(path).game(), Game.from_sgf(Record.read(path).text())):
        found = [game.size, game.komi, game.move_count, (game.stones == BLACK).sum(), (game.stones == WHITE).sum()]
        assert found == [float(row[name]) for name in ("size", "komi", "moves", "black_stones", "white_stones")]


def test_sgfmill_reads_what_we_write():
    game = random_game(9, 300, handicap=3, komi=0.5)
    theirs = sgf.Sgf_game.from_string(game.to_sgf(AWKWARD, "White", AWKWARD))
    board, moves = sgf_moves.get_setup_and_moves(theirs)
    for colour, point in moves:
        if point:
            board.play(*point, colour)
    assert board.area_score() - theirs.get_komi() == game.score()
    assert [theirs.get_root().get(name) for name in ("PB", "C", "HA", "RE")] == [AWKWARD, AWKWARD, 3, game.result]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "shift_jis", "cp1252"])
def test_any_encoding_gives_the_same_game(encoding):
    name = "José Müller" if encoding == "cp1252" else "江戸時代の本因坊秀策、ゾーンの評価"
    game = Game.from_sgf(f"(;SZ[9]KM[6.5]PB[{name}]\r\n;B[cc];W[tt];B[gg])\r\n".encode(encoding))
    assert (game.size, game.komi, game.moves) == (9, 6.5, [(BLACK, 20), (WHITE, 81), (BLACK, 60)])


@pytest.mark.parametrize(
    ("root", "komi"),
    [("KM[375]", 7.5), ("KM[650]", 6.5), ("KM[50]AP[x]AP[foxwq]", 0.5), ("KM[50]", 50), ("KM[6,5]", 6.5), ("", 0)],
)
def test_komi(root, komi):
    assert Game.from_sgf(f"(;{root})").komi == komi


def test_our_own_large_komi_is_not_taken_for_foxs():
    assert Game.from_sgf(Game(19, 250).to_sgf()).komi == 250


def test_setup_quirks():
    game = Game.from_sgf("(;SZ[9]HA[2]AddBlack[aa:cc]AW[ii]B[ee];B[ff])(;SZ[5])")
    assert ((game.stones == BLACK).sum(), game.moves, game.to_play) == (11, [(BLACK, 40), (BLACK, 50)], WHITE)
    assert Game.from_sgf("(;HA[2];AB[dd][pp])").to_play == WHITE


def test_deep_nesting_needs_no_recursion():
    assert Game.from_sgf("(;SZ[9]" + "(;B[](;W[]" * 2500 + ")" * 5001).move_count == 5000


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no SGF"),
        ("(;B[aa] été ;W[bb])", "stops being SGF at .été"),
        ("(;SZ[9:7])", "square"),
        ("(;SZ[9];B[zz])", r"B\[zz\] is not on"),
        ("(;KM[lots])", "not a number"),
        ("(;B[aa];W[aa])", "occupied"),
        ("(;" * (MAX_NESTING + 1), "nest"),
        ("(;C[" + "x" * MAX_SGF_BYTES + "])", "larger"),
        ("(" + ";AB[aa:ss]" * MAX_EVENTS + ")", "longer"),
    ],
    ids=lambda value: value[:12],
)
def test_bad_files_are_refused_with_their_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        Record.parse(text)


def test_annotating_keeps_comments_and_variations():
    record = Record.parse("(;SZ[9];B[aa]C[mine](;W[bb];B[cc])(;W[dd]C[side]))")
    record.annotate({1: AWKWARD}, {2: (WHITE, [40, 41])})
    first = sgf.Sgf_game.from_string(record.text()).get_root()[0]
    assert first.get("C") == f"mine\n\n{AWKWARD}"
    assert [child.get_raw("W") for child in first] == [b"bb", b"dd", b"ee"]
    assert (first[0][0].get_raw("B"), first[1].get("C"), first[2][0].get_raw("B")) == (b"cc", "side", b"fe")
