"""`python -m tests.fuzz PARSER SEED COUNT`: mangled input for one of our parsers, with memory capped.

Run it in an empty folder. Every input must get an answer or a ValueError; anything else ends it with a traceback.
"""

import contextlib
import json
import random
import re
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np

from alphazero.storage import save_arrays
from alphazero_app.gtp import server  # noqa: F401 (it registers the commands)
from alphazero_app.gtp.protocol import COMMANDS
from tests.helpers import COMMAND, CPU, TINY
from training import train
from training.config import RunConfig
from training.examples import Examples
from training.game_store import SHARD_FORMAT, GameStore
from training.planning import plan_new_run
from training.recipe import flatten, format_recipe, read_recipe

MEMORY = 4 << 30
WORDS = ["0", "-1", "1", "2", "19", "20", "1e9", "1e400", "nan", "0.5", "9" * 30, "٣", "²", "é", "\t", "\0", "#", '"']
VALUES = [None, True, 0, -1, 1, 2, 0.5, 19, 1e9, 10**30, -(10**30), "", "x", "²", "\ud800", "pass", "Z9", "(99,-1)"]
VALUES += [[], [[]], [0], [-1], ["B"], [["B", "A1"]] * 2, [["W", "(1,1,1)"]], {}, {"player": "B", "moves": ["?"]}]
GTP = """boardsize 5|boardsize 9|clear_board|komi 7|play b A1|play w B2|play b pass|genmove w|genmove b|undo|
fixed_handicap 2|place_free_handicap 3|set_free_handicap A2 B1|time_settings 1 1 1|time_left b 1 0|kgs-rules japanese|
kgs-time_settings byoyomi 1 1 1|kata-analyze b interval 5 ownership true maxmoves 2 avoid b A1,B2 1|lz-analyze 5|
lz-genmove_analyze w 1 allow w C3 1|final_status_list dead|printsgf game.sgf|loadsgf game.sgf 2"""
QUERY = {
    **{"rules": "chinese", "komi": 7, "boardXSize": 5, "boardYSize": 5, "initialStones": [["B", "C3"]], "priority": 0},
    **{"initialPlayer": "W", "moves": [["W", "B2"], ["B", "(3,3)"]], "analyzeTurns": [0, 2], "maxVisits": 2},
    **{"includePolicy": True, "includeOwnership": True, "includeMovesOwnership": True, "reportDuringSearchEvery": 9},
    **{"overrideSettings": {"maxTime": 1}, "avoidMoves": [{"player": "W", "moves": ["A1"]}], "allowMoves": []},
}


def answers(command, lines):
    given = "\n".join([*lines, ""]).encode(errors="replace")
    done = subprocess.run([*COMMAND, *command, "--threads=1"], input=given, capture_output=True)
    assert done.returncode == 0 and b"Traceback" not in done.stderr, done.stderr.decode()
    return done.stdout.decode()


def gtp(rng, count):
    usual = [line.split() for line in GTP.split("|")] + [[name] for name in sorted(COMMANDS) if name != "quit"]
    words, lines = WORDS + [word for line in usual for word in line[1:]], []
    for number in range(count):
        name, *arguments = rng.choice(usual)
        for _ in range(rng.randrange(3)):
            at = rng.randint(0, len(arguments))
            arguments[at : at + rng.randrange(2)] = rng.choices(words, k=rng.randrange(2))
        lines.append(" ".join([str(number), name, *arguments]))
    replies = re.findall(r"(?m)^([=?])(\d+)", answers(["gtp", "--visits=2", "--model=go9"], lines))
    assert [int(number) for _, number in replies] == list(range(count))
    return sum(mark == "=" for mark, _ in replies)


def mangled(rng, value):
    """With one part, at any depth, replaced."""
    if not value or not isinstance(value, dict | list) or rng.random() < 0.3:
        return rng.choice(VALUES)
    copy, key = value.copy(), rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    copy[key] = mangled(rng, value[key])
    return copy


def analysis(rng, count):
    lines = []
    for number in range(count):
        key = rng.choice([*QUERY, "action"])
        line = json.dumps(QUERY | {"id": str(number), key: mangled(rng, QUERY.get(key))})
        lines += [line, line[: rng.randrange(len(line))] + rng.choice(["", "[" * 5000, "}"]) + "x"]
    replies = [json.loads(line) for line in answers(["analysis"], lines).splitlines()]
    assert {reply.get("id") for reply in replies} == {None, *map(str, range(count))}
    return len({reply["id"] for reply in replies if "rootInfo" in reply})


def recipes(rng, count):
    usual, accepted = plan_new_run(TINY, CPU, 1), 0
    keys, text = list(flatten(usual.model_dump())), format_recipe(usual).encode()
    for _ in range(count):
        lines = [f"{key} = {rng.choice([*WORDS, *map(json.dumps, VALUES)])}" for key in rng.sample(keys, 1)]
        at = rng.randrange(len(text))
        cut = text[:at] + rng.randbytes(rng.randrange(2)) + text[at + rng.randrange(20) :]
        Path("recipe.toml").write_bytes(rng.choice([cut, "\n".join(lines).encode()]))
        with contextlib.suppress(ValueError):
            accepted += isinstance(plan_new_run(read_recipe("recipe.toml"), CPU, 1), RunConfig)
    return accepted


def shards(rng, count):
    """Each has a right checksum, as if another program had written it."""
    config, store, accepted = train("run", settings=TINY, games=8, threads=1).config, GameStore(Path("run/games")), 0
    usual = next(store.newest_first(1))._asdict()
    for _ in range(count):
        name = rng.choice(list(usual))
        changed, numbers = (array := usual[name]).copy(), [0, 1, -1, 24, 25, 26, 127, 30_000, 2**31 - 1]
        changed.flat[rng.randrange(array.size)] = np.array(rng.choice(numbers)).astype(array.dtype)
        shapes = [array[1:], array[:0], array[None], array.flat[0], array[..., :4], array.astype(np.float64)]
        arrays = usual | {rng.choice([name] * 9 + ["other"]): rng.choice([changed] * 6 + shapes)}
        save_arrays(store.folder / "00000000.safetensors", SHARD_FORMAT, arrays, {})
        with contextlib.suppress(ValueError):
            batch = Examples(config, config.game, *store.newest_first(1)).everything()
            assert all(np.isfinite(each).all() for each in batch if each is not None)
            accepted += 1
    return accepted


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    parser, seed, count = sys.argv[1:]
    print(globals()[parser](random.Random(int(seed)), int(count)))
