import contextlib
import random
import re
import shutil
import subprocess

import pytest

from board import Game
from selfplay.engine_process import EngineProcess, RefusalError
from tests.helpers import COMMAND, FINISHED, ROOT, alphazero, diagram

GTP = [*COMMAND, "gtp", "--threads=1", "--seed=1"]
NUMBER, MOVE = r"-?\d+(\.\d+)?", r"([A-HJ]\d|pass)"
LZ = rf"info move {MOVE} visits \d+ winrate \d+ prior \d+ lcb \d+ order \d+ pv( {MOVE})+"
KATA = (
    rf"info move {MOVE} visits \d+ "
    + "".join(
        f"{name} {NUMBER} "
        for name in ("utility", "winrate", "scoreMean", "scoreStdev", "scoreLead", "prior", "lcb", "order")
    )
    + rf"pv( {MOVE})+"
)


@pytest.fixture(scope="module")
def _engine():
    with contextlib.closing(EngineProcess([*GTP, "--visits=30"])) as engine:
        yield engine


@pytest.fixture
def send(_engine):
    for command in ("kgs-rules area", "kgs-time_settings none", "boardsize 9", "komi 7"):
        _engine.send(command, 200)
    return _engine.send


def replies(text, *options):
    result = alphazero("gtp", "--threads=1", *options, input=text)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.split("\n\n")[:-1]


def load_finished(send, tmp_path):
    (path := tmp_path / "a game.sgf").write_text(diagram(FINISHED, komi=6.5).to_sgf())
    assert send(f"loadsgf {path}") == "black"


def test_the_wire_format():
    text = "\ufeff7 name\r\n\n#\n\tprotocol_version\x01 # x\n8 nope\n9\nplay b E5\n10 play w e5\nquit\nname\n"
    assert replies(text) == [
        "=7 alphazero",
        "= 2",
        "?8 unknown command",
        "?9 unknown command",
        "= ",
        "?10 illegal move",
        "= ",
    ]


def test_all_of_gtp_2_is_there(send):
    required = (
        "protocol_version name version known_command list_commands quit boardsize clear_board komi fixed_handicap "
        "place_free_handicap set_free_handicap play genmove undo time_settings time_left final_score "
        "final_status_list loadsgf reg_genmove showboard"
    )
    assert set(required.split()) <= set(send("list_commands").split())
    assert [send(f"known_command {name}") for name in ("undo", "redo")] == ["true", "false"]
    assert int(send("version").split(".")[1]) >= 15


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("boardsize 25", "unacceptable size"),
        ("komi nan", "syntax error"),
        ("play b K1", "illegal move"),
        ("play red A1", "syntax error"),
        ("genmove", "syntax error"),
        ("undo", "cannot undo"),
        ("fixed_handicap 10", "invalid number of stones"),
        ("set_free_handicap A1 A1", "bad vertex list"),
        ("loadsgf nothing.sgf", "cannot load file"),
    ],
)
def test_standard_errors(send, command, message):
    with pytest.raises(RefusalError, match=message):
        send(command)


def test_komi_outlasts_the_board(send):
    for command in ("komi 3.5", "boardsize 13", "clear_board"):
        send(command)
    assert (send("get_komi"), send("final_score")) == ("3.5", "W+3.5")


def test_play_accepts_a_ko_violation_that_genmove_never_makes(send):
    for move in ("b A2", "b B1", "w B2", "w C1", "w A1"):
        send(f"play {move}")
    assert send("list_stones b") == "A2"
    assert "B1" not in send("gogui-rules_legal_moves")
    assert send("reg_genmove b") != "B1"
    send("play b B1")
    assert send("list_stones w") == "B2 C1"


def test_handicap_undo_and_printsgf(send):
    assert send("fixed_handicap 3") == "C7 G7 C3"
    with pytest.raises(RefusalError, match="board not empty"):
        send("set_free_handicap A1 B1")
    move = send("genmove w")
    game = Game.from_sgf(send("printsgf"))
    assert (game.handicap, game.vertex(game.moves[0][1])) == (3, move)
    send("undo")
    assert (send("list_stones w"), send("gogui-rules_side_to_move")) == ("", "white")
    send("clear_board")
    assert len(set(send("place_free_handicap 14").split())) == 14


def test_loadsgf_stops_before_a_move(send, tmp_path):
    (tmp_path / "g.sgf").write_text("(;SZ[7]KM[2];B[aa];W[bb];B[cc])")
    assert send(f"loadsgf {tmp_path / 'g.sgf'} 2") == "white"
    assert [send(command) for command in ("list_stones b", "list_stones w", "get_komi")] == ["A7", "", "2"]


def test_scoring_under_announced_rules(send, tmp_path):
    load_finished(send, tmp_path)
    assert (sorted(send("final_status_list dead").split()), send("final_score")) == (["B3", "H3"], "B+2.5")
    assert len(send("final_status_list alive").split()) == 28
    send("kgs-rules japanese")
    assert send("final_score") == "B+0.5"


def test_a_loaded_games_rules_last_for_that_game(send, tmp_path):
    (tmp_path / "g.sgf").write_text("(;SZ[9]RU[Japanese])")
    send(f"loadsgf {tmp_path / 'g.sgf'}")
    assert "RU[Japanese]" in send("printsgf")
    send("clear_board")
    assert "RU[Chinese]" in send("printsgf")


def test_cleanup_captures_dead_stones_even_under_polite_rules(send, tmp_path):
    load_finished(send, tmp_path)
    for command in ("kgs-rules chinese", "play b pass", "play w pass"):
        send(command)
    assert send("gogui-rules_legal_moves") == ""
    while send("kgs-genmove_cleanup b") != "pass":
        send("play w pass")
    assert "B3" not in send("list_stones w")


def test_goguis_analyze_commands_all_answer(send):
    for line in send("gogui-analyze_commands").splitlines():
        kind, _, command = line.split("/")
        reply = send(command)
        assert kind != "dboard" or len(list(map(float, reply.split()))) == 81


def test_analysis_lines():
    text = "1 lz-analyze 10\nname\n2 kata-analyze W interval 10 ownership true\n3 lz-genmove_analyze b 5\n"
    lz, name, kata, played, only = replies(text + "kata-analyze w 5 allow w A1,B1 1\n", "--visits=300")
    assert re.fullmatch(rf"=1(\n{LZ}( {LZ})*)+", lz)
    assert name == "= alphazero"
    assert re.fullmatch(rf"=2(\n{KATA}( {KATA})* ownership( {NUMBER}){{81}})+", kata)
    assert re.fullmatch(rf"=3(\n{LZ}( {LZ})*)+\nplay {MOVE}", played)
    assert set(re.findall(r"info move (\w+)", only)) <= {"A1", "B1"}


def test_win_rates_are_for_the_side_to_move():
    black, white = replies("fixed_handicap 6\nlz-analyze b 1\nlz-analyze w 1\n")[1:]
    assert int(re.search(r"winrate (\d+)", black)[1]) > 8000 > 2000 > int(re.search(r"winrate (\d+)", white)[1])


@pytest.mark.parametrize("clock", ["time_settings 5 0 0", "kgs-time_settings byoyomi 0 1 1", "time_settings 0 5 5"])
def test_it_moves_with_no_time_left(send, clock):
    send(clock)
    send("clear_board")
    send("time_left b 0 0")
    assert re.fullmatch(MOVE, send("genmove b"))


def test_at_one_visit_reg_genmove_is_the_policys_top_move_and_changes_nothing():
    *_, policy, move, stones = replies(
        "play b C7\nkomi -90\nalphazero-policy\nreg_genmove w\nlist_stones w\n", "--visits=1"
    )
    assert policy[1:].split().index("1.000") == [Game(9).vertex(action) for action in range(81)].index(move[2:])
    assert stones == "= "


def test_pondering_adds_visits_between_commands():
    with contextlib.closing(EngineProcess([*GTP, "--ponder", "--visits=5000"])) as engine:
        for command in ("time_settings 0 0 0", "genmove b"):
            engine.send(command, 200)
        subprocess.run([*COMMAND, "gtp"], input=b"clear_board\n", capture_output=True)  # something to wait for
        assert sum(map(int, re.findall(r"visits (\d+)", engine.send("lz-genmove_analyze w 100")))) > 200


def test_no_line_ends_the_process(send):
    rng = random.Random(0)
    words = [
        "b",
        "w",
        "0",
        "1",
        "2",
        "9",
        "-1",
        "1e999",
        "nan",
        "99999999999999",
        "A1",
        "pass",
        "²",
        "٣",
        "é",
        "\x00",
        "dead",
        "byoyomi",
        "allow",
        "interval",
        ",",
        ".",
        "2.5",
    ]
    names = sorted(set(send("list_commands").split()) - {"quit"})
    lines = [
        " ".join([rng.choice(names), *rng.choices(words, k=rng.choice([0, 1, 1, 2, 2, 3, 4]))]) for _ in range(2500)
    ]
    lines += ["play b " + "x" * 3_000_000, "name"]
    result = subprocess.run([*GTP, "--visits=2"], input=b"\xff\xfe\n" + "\n".join(lines).encode(), capture_output=True)
    answers = result.stdout.decode().replace("\r", "").split("\n\n")[:-1]
    assert (result.stderr, len(answers), answers[-1]) == (b"", len(lines) + 1, "= alphazero")
    assert all(answer[0] in "=?" for answer in answers)


@pytest.mark.skipif(
    not shutil.which("node") or not (ROOT / "tests/clients/node_modules").is_dir(),
    reason="Sabaki's client is absent: npm install --prefix tests/clients @sabaki/gtp",
)
def test_sabakis_own_client():
    result = subprocess.run(
        ["node", ROOT / "tests/clients/sabaki.js", *GTP, "--visits=20"], capture_output=True, text=True, timeout=200
    )
    assert (result.stdout, result.stderr) == ("ok\n", "")
