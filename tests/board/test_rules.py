import contextlib
import copy
import tarfile

import numpy as np
import pytest

from board import BLACK, WHITE, Game, IllegalMoveError, rules
from board.coordinates import handicap_actions, most_fixed_stones
from board.sgf import Record
from selfplay.engine_process import EngineProcess
from selfplay.gtp_player import GtpPlayer, gnugo_command
from tests.helpers import DATA, diagram, needs_data, needs_gnugo, random_game, table
from tests.naive import NaiveGo

KO = """
    . X O .
    X O . O
    . X O .
    . . . ."""


@pytest.mark.parametrize("suicide", [False, True])
@pytest.mark.parametrize("ko", ["positional", "situational", "simple"])
@pytest.mark.parametrize(("size", "games"), [(2, 20), (3, 20), (4, 6), (7, 1)])
def test_random_games_agree_with_the_naive_twin(size, games, ko, suicide):
    rng = np.random.default_rng(size)
    for _ in range(games):
        game, twin = Game(size, 0.5, ko=ko, suicide=suicide, max_moves=5 * size * size), NaiveGo(size, ko, suicide)
        while not game.is_over:
            legal = [*map(twin.is_legal, twin.points), True]
            assert game.legal_mask().tolist() == legal == [game.is_legal(action) for action in range(len(legal))]
            action = rng.choice(np.flatnonzero(legal))
            game.play(action)
            twin.play([*twin.points, None][action])
            assert game.stones.ravel().tolist() == [twin.stones.get(point, 0) for point in twin.points]
            assert game.captures == twin.captures
            for point in twin.stones:
                assert game.position["liberties"][game.chains[point]] == len(twin.liberties(twin.stones, point))
        owners = list(map(twin.owner, twin.points))
        assert (game.ownership().ravel().tolist(), game.score()) == (owners, sum(owners) - 0.5)


@needs_gnugo
@pytest.mark.parametrize("size", [3, 5, 9, 19])
def test_legal_moves_agree_with_gnugo(size):
    rng = np.random.default_rng(size)
    with contextlib.closing(GtpPlayer(gnugo_command(0, 0))) as gnugo:
        game = Game(size)
        while game.move_count < 450 and not game.is_over:
            gnugo.prepare(game, None)
            points = game.legal_moves()[:-1]
            assert set(gnugo.send(f"all_legal {'-BW'[game.to_play]}").split()) == set(points)
            game.play(str(rng.choice(points or ["pass"])))


@needs_gnugo
@pytest.mark.parametrize("size", range(7, 20))
def test_fixed_handicap_agrees_with_gnugo(size):
    with contextlib.closing(EngineProcess(gnugo_command(0, 0))) as gnugo:
        for stones in range(2, most_fixed_stones(size) + 1):
            gnugo.send(f"boardsize {size}")
            gnugo.send("clear_board")
            ours = set(map(Game(size).vertex, handicap_actions(stones, size)))
            # On 12x12 GNU Go departs from the GTP specification, which keeps the third line below 13x13.
            assert size == 12 or ours == set(gnugo.send(f"fixed_handicap {stones}").split())


@needs_data
@pytest.mark.parametrize("row", table(DATA / "rules" / "expected.tsv"), ids=lambda row: row["file"])
def test_real_violations_are_found_at_the_right_move(row):
    text = (DATA / "rules" / row["file"]).read_bytes()
    if row["first_occupied_point"] != "-":
        with pytest.raises(ValueError, match="occupied"):
            Record.parse(text)
        return
    record = Record.parse(text)
    end = record.game()

    def first(faults, **settings):
        turns = zip(record.replay(**settings), end.moves, strict=False)
        return next((str(game.move_count + 1) for game, (_, action) in turns if game.fault(action) in faults), "-")

    assert first([rules.KO], ko="simple") == row["first_simple_ko_violation"]
    assert first([rules.KO, rules.SUPERKO], ko="positional", suicide=True) == row["first_positional_repeat"]
    assert first([rules.KO, rules.SUPERKO], ko="situational", suicide=True) == row["first_situational_repeat"]
    assert first([rules.SUICIDE]) == row["first_suicide"]
    counts = [end.move_count, (end.stones == BLACK).sum(), (end.stones == WHITE).sum()]
    assert counts == [int(row[name]) for name in ("moves", "black_stones", "white_stones")]


@needs_data
def test_tromp_taylor_games_get_their_recorded_result():
    with tarfile.open(DATA / "scoring.tar.xz") as archive:
        files = [archive.extractfile(each).read() for each in archive if "tromp_taylor/" in each.name and each.isfile()]
    assert len(files) == 150
    for record in map(Record.parse, files):
        winner, _, margin = record.info("RE").partition("+")
        assert record.game().score() == {"B": 1, "W": -1}.get(winner, 0) * float(margin or 0)


def test_a_ko_waits_for_a_move_elsewhere():
    game = diagram(KO)
    game.play("C3")
    with pytest.raises(IllegalMoveError, match="B3 retakes a ko"):
        game.play("B3")
    for move in ("A1", "D1", "B3"):
        game.play(move)
    assert game.captures == {BLACK: 1, WHITE: 1}


def test_snapback_is_legal():
    game = diagram("""
        . . O X .
        O O O X .
        X X X X .
        . . . . .
        . . . . .""")
    for move in ("B5", "A5", "B5"):
        game.play(move)
    assert game.captures == {BLACK: 5, WHITE: 1}


def test_a_tie_is_a_draw():
    game = Game(5, komi=0)
    game.play("pass")
    game.play("pass")
    assert (game.result, game.winner, game.legal_moves()) == ("0", None, [])


def test_undo_restores_each_earlier_position():
    moves, game, before = random_game(5, 60).moves, Game(5), []
    for _, action in moves:
        before.append((str(game), game.legal_moves(), game.captures, game.planes("zero").tolist()))
        game.play(action)
    for expected in reversed(before):
        game.undo()
        assert (str(game), game.legal_moves(), game.captures, game.planes("zero").tolist()) == expected


@pytest.mark.parametrize("clone", [Game.copy, copy.deepcopy])
def test_copies_are_independent(clone):
    game = diagram(KO)
    other = clone(game)
    other.play("C3")
    assert (game.move_count, game.is_legal("C3"), other.captures[BLACK], game.captures[BLACK]) == (0, True, 1, 0)


def test_the_cap_ends_a_played_game_but_not_a_loaded_one():
    game = random_game(9, 100, max_moves=10)
    assert (game.is_over, game.move_count) == (True, 10)
    assert Game.from_sgf("(;SZ[2]" + ";B[];W[]" * 200 + ")").move_count == 400


@pytest.mark.parametrize("settings", [{"size": 1}, {"size": 20}, {"komi": float("nan")}, {"ko": "x"}, {"handicap": 10}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        Game(**settings)


def test_the_move_rule_keeps_real_eyes_but_not_a_needed_connection():
    game = diagram("""
        . X . X O
        X X X X O
        O O O O O
        X X O . .
        . X O . .""")
    left_out = game.legal_mask() & ~game.considered_mask(keep_eyes=True)
    assert [game.vertex(action) for action in np.flatnonzero(left_out)] == ["A5", "C5"]
    game = diagram(KO)
    game.play("C3")
    game.play("A1")
    assert game.considered_mask(keep_eyes=True)[5]


def test_a_pass_after_a_pass_is_always_considered():
    game = Game(9)
    assert not game.considered_mask(earliest_pass=0.5)[-1]
    game.play("pass")
    assert game.considered_mask(earliest_pass=0.5)[-1]
