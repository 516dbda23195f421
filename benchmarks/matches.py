"""What matches and reports cost: batched play beside self-play, the referee's share, and a night's report."""

import dataclasses
import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from common import COMMAND, metrics, train

from alphazero.devices import pick_device, pick_threads
from alphazero.evaluators import make_evaluator
from alphazero.evaluators.fp32 import Fp32Evaluator
from alphazero.model import load_model
from selfplay.gtp_player import gnugo_command
from selfplay.match_config import tournament_config
from selfplay.speed import selfplay_rate
from selfplay.tournament import Tournament
from training.history import Snapshot
from training.rating import opponents_of
from training.run_folder import RunFolder


def timed_match(player: str, folder: Path, **settings: object) -> tuple[float, float]:
    """The seconds that it took, and this process's processor time."""
    tournament = Tournament(tournament_config(None, {"players": [{"player": player}] * 2, **settings}), folder)
    started, processor = time.perf_counter(), time.process_time()
    tournament.run()
    return time.perf_counter() - started, time.process_time() - processor


def batched_play(folder: Path) -> None:
    (selfplay, _), evaluate, batches = (
        selfplay_rate(go9 := load_model("go9"), 9, pick_threads(), 5, make_evaluator(go9, 9, pick_device())),
        Fp32Evaluator.__call__,
        [],
    )
    Fp32Evaluator.__call__ = lambda self, planes, komi: (batches.append(len(planes)), evaluate(self, planes, komi))[1]
    for visits, games in ((400, 20), (50, 128), (8, 500)):
        batches.clear()
        seconds = timed_match("go9", folder / str(visits), visits=visits, games=games)[0]
        print(
            f"{games} games at {visits} visits: {sum(batches) / seconds / selfplay:.0%} of self-play's {selfplay:,.0f}"
        )


def referee(folder: Path) -> None:
    seconds, ours = timed_match("gtp:" + " ".join(gnugo_command(1, 0)), folder / "referee", games=12)
    print(f"the referee's share between two GNU Go level 1: {ours / seconds / pick_threads():.1%}")


def nights_report(folder: Path) -> None:
    """A short run's records, stretched to the number that 12 hours would leave."""
    train("--out", run := folder / "run", "--minutes", 0.3)
    checkpoint, last = RunFolder(run).load(), metrics(run)[-1]
    lines = (last | {"seconds": 4 * n, "games": 100 * n, "evaluations": 10**5 * n} for n in range(10_800))
    (run / "metrics.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    ages = enumerate(np.geomspace(5, 43_200, 180), 1)
    snapshots = [Snapshot(age, int(25 * age), {str(n): [20, 1, 15] for n in opponents_of(at)}) for at, age in ages]
    state = dataclasses.replace(checkpoint.state, snapshots=[checkpoint.state.snapshots[0], *snapshots])
    RunFolder(run).save(checkpoint._replace(state=state))
    started = time.perf_counter()
    subprocess.run([*COMMAND, "report", run], check=True, capture_output=True)
    print(f"report on 12 hours of records: {time.perf_counter() - started:.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for measure in (batched_play, referee, nights_report):
            measure(Path(scratch))
