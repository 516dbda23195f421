import csv
import json
import os
import time
from pathlib import Path

import psutil
import pytest
from sgfmill import sgf, sgf_moves

from selfplay.clock import TimeControl
from selfplay.contestant import RandomContestant
from selfplay.entrants import Entrant
from selfplay.gtp_player import GtpPlayer, find_gnugo
from selfplay.match import play_match
from selfplay.match_config import MatchConfig, tournament_config
from selfplay.referee import MatchGame, settle
from selfplay.standings import format_standings
from selfplay.tournament import Tournament
from tests.helpers import FINISHED, diagram, fake_engine, needs_gnugo


def tournament(*players, out="match", **settings):
    players = [player if isinstance(player, dict) else {"player": player} for player in players]
    return Tournament(tournament_config(None, {"players": players, "size": 5, "games": 2} | settings), out, "cpu")


def records():
    return [sgf.Sgf_game.from_bytes(path.read_bytes()) for path in sorted(Path("match").glob("*.sgf"))]


def test_the_tally_matches_sgfmills_count_of_the_records():
    table = tournament({"player": "random", "name": "a"}, "random", games=60, size=3, komi=0).run(2)
    found = {1: 0, 0: 0, -1: 0}
    for number, record in enumerate(records()):
        board, moves = sgf_moves.get_setup_and_moves(record)
        for colour, point in moves:
            if point:
                board.play(*point, colour)
        lead = board.area_score()
        assert record.get_winner() == ("b" if lead > 0 else "w" if lead < 0 else None)
        assert record.get_player_name("bw"[number % 2]) == "a"
        found[((lead > 0) - (lead < 0)) * (-1) ** number] += 1
    assert [table["wins"], table["draws"], table["losses"]] == list(found.values())
    assert min(found.values()) > 0
    assert table["black_wins"] == sum(record.get_winner() == "b" for record in records())


def test_openings_vary_and_each_is_played_from_both_sides():
    openings = [tuple(MatchConfig().opening(number).moves) for number in range(2000)]
    assert openings[::2] == openings[1::2]
    assert len(set(openings)) > 985
    assert openings[0] != tuple(MatchConfig(seed=1).opening(0).moves)


@pytest.mark.parametrize(
    ("player", "reason", "said"),
    [
        (fake_engine("crashes"), "exited at `genmove", "out of cheese"),
        (fake_engine("hangs"), "did not answer `genmove", "> genmove"),
        (fake_engine("illegal"), "illegal move: A1", "< = A1"),
        (fake_engine("gibberish"), "answered genmove badly", "Z99"),
        (fake_engine("refuses"), "refused `genmove", "? no"),
        pytest.param(
            "gtp:./unstartable",
            "did not start",
            "unstartable",
            marks=pytest.mark.skipif(os.name == "nt", reason="Windows runs a file by its suffix"),
        ),
    ],
    ids=lambda value: value[-12:],
)
def test_a_faulty_engine_forfeits_and_the_match_goes_on(player, reason, said):
    Path("unstartable").write_text("#!/no/such/interpreter\n")
    Path("unstartable").chmod(0o755)
    table = tournament("random", player, timeout=3 if "hangs" in player else 60).run(1)
    assert (table["wins"], table["players"][1]["forfeits"], table["finished"]) == (2, 2, True)
    assert all(reason in forfeit["reason"] for forfeit in table["forfeits"])
    assert [record.get_root().get("RE") for record in records()] == ["B+F", "W+F"]
    assert said in Path("match/game-1v2-0002.log").read_text()
    assert "forfeited" in format_standings(table)


@pytest.mark.parametrize("program", ["./no-such-engine", "no-such-engine", "./notes.txt", "."])
def test_a_mistyped_engine_is_refused_before_anything_is_written(program):
    Path("notes.txt").write_text("not a program")
    with pytest.raises(ValueError, match="is not a program"):
        tournament("random", f"gtp:{program} --mode gtp").run(1)
    assert not Path("match").exists()


def test_a_banner_and_a_resignation_are_not_forfeits():
    table = tournament(fake_engine("banner"), fake_engine("resigns")).run(1)
    assert (table["wins"], table["forfeits"]) == (2, [])


def test_no_process_outlives_a_match():
    tournament("random", fake_engine("spawns child.pid"), games=1, timeout=3).run(1)
    time.sleep(0.2)
    pid = int(Path("child.pid").read_text())
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_a_slow_engine_loses_on_time():
    table = tournament("random", {"player": fake_engine("slow"), "clock": "1"}, size=9).run(2)
    assert [record.get_root().get("RE") for record in records()] == ["B+T", "W+T"]
    assert "> time_left" in Path("match/game-1v2-0001.log").read_text()
    assert table["players"][1]["forfeits"] == 2


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="cores cannot be reserved here")
def test_clocked_games_never_share_a_core():
    cores, before = [], os.sched_getaffinity(0)

    def seat(seed, stop):
        cores.extend(os.sched_getaffinity(0))
        return RandomContestant(seed)

    other = Entrant("b", lambda seed, stop: RandomContestant(seed))
    play_match(Entrant("a", seat, 1, TimeControl(100)), other, MatchConfig(games=40, size=3), threads=16)
    assert sorted(cores) == sorted(before) == sorted(os.sched_getaffinity(0))


@pytest.mark.parametrize(("captures_dead", "result"), [(False, "B+1.5"), (True, "W+15.5")])
def test_dead_stones_are_settled_unless_both_players_capture_them(captures_dead, result):
    game, player = diagram(FINISHED, komi=7.5), RandomContestant()
    game.setup(empty=["H3"])
    game.play("pass")
    game.play("pass")
    player.captures_dead = captures_dead
    settle(table := MatchGame(0, game), [player, RandomContestant()])
    assert game.result == result
    assert ("TB[" in table.to_sgf("a", "b")) != captures_dead


@needs_gnugo
def test_the_referee_agrees_with_a_gnugo_that_leaves_dead_stones():
    command = [find_gnugo(), "--mode", "gtp", "--chinese-rules", "--level", "0", "--never-resign", "--seed", "1"]
    tournament("gtp:" + " ".join(command), {"player": "level:2"}, size=7, games=2).run(1)
    judge = GtpPlayer(command)
    for path, record in zip(sorted(Path("match").glob("*.sgf")), records(), strict=True):
        judge.send(f"loadsgf {path}")
        assert judge.send("final_score")[0] == record.get_root().get("RE")[0]
    judge.close()


def test_round_robin_and_gauntlet():
    players = "level:4", "level:1", "random"
    table = tournament(*players, size=7, games=10).run(1)
    assert [(p["first"], p["second"], p["games"]) for p in table["pairings"]] == [
        ("level:4", "level:1", 10),
        ("level:4", "random", 10),
        ("level:1", "random", 10),
    ]
    assert table["players"][0]["elo_low"] > 0 == table["players"][2]["elo"]
    assert len(tournament(*players, gauntlet=True, out="other").run(1)["pairings"]) == 2


def test_sprt_stops_a_match_early():
    table = tournament("level:4", "random", size=7, games=2000, sprt={"elo1": 100}).run(1)
    assert table["pairings"][0]["sprt"]["accepted"] == "elo1"
    assert table["games"] < 200


@pytest.mark.parametrize("out", ["match", None])
def test_an_interrupted_match_resumes(out):
    done, first = [], tournament("random", "random", games=200, out=out)
    assert not first.run(1, done.append, lambda: sum(done) >= 20)["finished"]
    kept = {path: path.read_bytes() for path in first.folder.path.glob("*.sgf")}
    with (first.folder.path / "games.jsonl").open("a") as ledger:
        ledger.write('{"first": 0, "sec')
    table = tournament("random", "random", games=200, out=out).run(2)
    assert table["games"] == len(list(first.folder.path.glob("*.sgf"))) == 200 > len(kept)
    assert all(path.read_bytes() == data for path, data in kept.items())
    assert (tournament("random", "random", games=200, out=out).folder.path == first.folder.path) == bool(out)


def test_another_match_is_refused_a_used_folder():
    tournament("random", "random").run(1)
    with pytest.raises(ValueError, match="other komi"):
        tournament("random", "random", komi=3).run(1)


def test_names_stay_text():
    names = ['=HYPERLINK("x"),1', "007 ]\\ 碁"]
    tournament(*({"player": "random", "name": name} for name in names)).run(1)
    rows = list(csv.DictReader(Path("match/results.csv").read_text("utf-8-sig").splitlines()))
    assert [row["name"] for row in rows] == [f"'{name}" for name in names]
    assert [row["name"] for row in json.loads(Path("match/results.json").read_text())["players"]] == names
    assert [records()[0].get_player_name(colour) for colour in "bw"] == names


def test_a_match_file_gives_each_player_its_own_settings():
    Path("m.toml").write_text(
        'games = 2\nsize = 5\nvisits = 3\n[[players]]\nplayer = "go9"\nname = "clocked"\nclock = 60\nvisits = 20\n'
        '[[players]]\nplayer = "go9"\n'
    )
    config = tournament_config("m.toml", {})
    assert [(p.name, p.visits, p.clock) for p in config.players] == [("clocked", 20, "60"), ("go9", 3, None)]
    table = Tournament(config, "match", "cpu").run(1)
    assert (table["games"], table["forfeits"]) == (2, [])
