import importlib.util
import json
import random
import subprocess
import sys

import pytest

from alphazero_app.console import command_line
from tests.helpers import COMMAND, ROOT, alphazero

QUERY = {"id": "q", "boardXSize": 9, "boardYSize": 9, "komi": 7, "rules": "chinese", "moves": [], "maxVisits": 20}


def answers(*messages):
    text = "".join(f"{each if isinstance(each, str) else json.dumps(each)}\n" for each in messages)
    result = alphazero("analysis", "--threads=1", input=text)
    assert result.returncode == 0, result.stderr
    return list(map(json.loads, result.stdout.splitlines()))


def test_answers_are_from_blacks_view_with_rows_from_the_top():
    stones = [["B", at] for at in ("B8", "C7", "D8", "C6", "G7", "E5")]
    wanted = {"includePolicy": True, "includeOwnership": True, "includeMovesOwnership": True, "analyzeTurns": [0, 1]}
    query = QUERY | wanted | {"initialStones": stones, "moves": [["W", "G3"]]}
    white = {"id": "w", "overrideSettings": {"reportAnalysisWinratesAs": "WHITE"}}
    avoid = {"id": "a", "avoidMoves": [{"player": "B", "moves": ["E5", "D4", "F6"], "untilDepth": 1}], "maxVisits": 200}
    found = {(each["id"], each["turnNumber"]): each for each in answers(query, query | white, QUERY | avoid)}
    for turn in (0, 1):
        root, best, policy = found["q", turn]["rootInfo"], found["q", turn]["moveInfos"][0], found["q", turn]["policy"]
        assert (root["visits"], root["currentPlayer"], best["order"], best["pv"][0]) == (
            20,
            "WB"[turn],
            0,
            best["move"],
        )
        assert min(root["winrate"], best["winrate"]) > 0.7 > found["w", turn]["rootInfo"]["winrate"]
        assert min(root["scoreLead"], best["scoreLead"]) > 0
        assert (len(policy), policy[10], len(best["ownership"])) == (82, -1, 81)
        assert found["q", turn]["ownership"][11] > 0.5 > -0.5 > found["w", turn]["ownership"][11]
    assert not {move["move"] for move in found["a", 0]["moveInfos"]} & {"E5", "D4", "F6"}


def test_pondering_shares_the_machine_and_can_be_terminated():
    with subprocess.Popen([*COMMAND, "analysis", "--threads=1"], stdin=-1, stdout=-1, stderr=-3, text=True) as engine:

        def ask(message, until):
            print(json.dumps(message), file=engine.stdin, flush=True)
            return next(answer for answer in map(json.loads, engine.stdout) if until(answer))

        assert ask(QUERY | {"id": "p", "maxVisits": 10**7, "reportDuringSearchEvery": 0.1}, bool)["isDuringSearch"]
        assert ask(QUERY | {"priority": -5}, lambda answer: answer["id"] == "q")["rootInfo"]["visits"] == 20
        stop = {"id": "t", "action": "terminate", "terminateId": "p"}
        assert ask(stop, lambda answer: answer["id"] == "t") == stop
        last = json.loads(engine.stdout.readline())
        assert (last["id"], last["isDuringSearch"], last["rootInfo"]["visits"] > 20) == ("p", False, True)


def test_a_query_that_never_started_ends_with_no_results():
    ponders = [QUERY | {"id": str(number), "maxVisits": 10**7} for number in range(5)]
    found = answers(*ponders, {"id": "t", "action": "terminate", "terminateId": "4"})
    assert found[1] == {"id": "4", "turnNumber": 0, "isDuringSearch": False, "noResults": True}


def test_every_malformed_line_gets_one_answer():
    rng, junk = (
        random.Random(0),
        [None, -1, 0, 1e308, 10**30, "x", "", [], [[]], [["B", "Z9"]], [["B", "(1,"]], {}, {"a": []}, True],
    )
    fields = [
        *QUERY,
        "initialStones",
        "initialPlayer",
        "analyzeTurns",
        "avoidMoves",
        "overrideSettings",
        "action",
        "priority",
    ]
    fuzzed = [QUERY | {rng.choice(fields): rng.choice(junk), "maxVisits": 1} for _ in range(400)]
    lines = [QUERY | {"moves": [["B", "A1"], ["W", "A1"]]}, "{", "[1]", "[" * 100_000, "x" * 2_000_000, *fuzzed]
    found = answers(*lines)
    assert found[0] == {"id": "q", "error": "Illegal move 1: A1"}
    assert len(found) == len(lines)
    assert all("error" in answer or "rootInfo" in answer for answer in found)


@pytest.mark.skipif(not importlib.util.find_spec("katrain"), reason="KaTrain is not installed")
def test_katrains_own_engine_class():
    script = [
        sys.executable,
        ROOT / "tests/clients/katrain_client.py",
        command_line(*COMMAND, "analysis", "--threads=1"),
    ]
    result = subprocess.run(script, capture_output=True, text=True, timeout=200)
    assert result.stdout.endswith("ok\n"), result.stderr
