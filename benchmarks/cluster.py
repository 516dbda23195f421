"""Every parallel mode as CPU processes on this machine: whether it learns, how fast it is, and what it sends."""

import argparse
import contextlib
import json
import subprocess
import tempfile
import time
from pathlib import Path

import torch
from common import COMMAND, TORCHRUN, match, metrics

from selfplay.records import GameRecords, join, split
from selfplay.resignation import ResignationTuner
from training.health import RecentGames
from training.history import History
from training.parallel.modes import open_cluster
from training.parallel.ray_games import RayGames
from training.planning import first_model, plan_new_run
from training.turns import Orders
from training.window import Window

CPU = torch.device("cpu")
# Whether torchrun starts it, and its settings.
MODES = {
    "one process": (False, []),
    "workers": (False, ["--set=cluster.workers=2"]),
    "synchronous": (True, []),
    "asynchronous": (False, ["--set=cluster.learners=2"]),
    "pipeline": (True, ["--set=cluster.pipeline=true"]),
    "overlap": (False, ["--set=selfplay.overlap=true"]),
}


def run(mode: str, *arguments: object) -> None:
    by_torchrun, settings = MODES[mode]
    command = [*TORCHRUN, *COMMAND[1:]] if by_torchrun else COMMAND
    subprocess.run([*command, *map(str, arguments), *settings, "--device=cpu"], check=True, capture_output=True)


def learns(modes: list[str], folder: Path) -> None:
    """Two minutes on 7x7, then 200 games against the untrained model at 8 visits."""
    for mode in modes:
        run(mode, "train", "--size=7", "--minutes=2", "--seed=1", "--no-match", "--out", out := folder / mode)
        history, rules = History.read(out), ("--size=7", "--visits=8", "--games=200", "--out", out / "match")
        rate, last = history.evaluation_rate(), history.metrics[-1]
        print(f"{mode}: {match(out, out / 'rated' / '0000.safetensors', *rules)}")
        print(
            f"  {last['evaluations']:,} evaluations; {rate:,.0f} a second once started; {last['cluster']}", flush=True
        )


def _time_workers(workers: int, seconds: float) -> list[GameRecords]:
    config = plan_new_run({"cluster.workers": workers, "selfplay.moves_per_turn": 64}, CPU, workers)
    orders, games = Orders(first_model(config), 9, -2.0), []
    with contextlib.closing(RayGames(config, CPU, [0])) as source:

        def counts() -> dict[str, float]:
            clocks = {"seconds": time.perf_counter(), "busy": time.process_time()}
            return source.figures() | clocks | {"evaluations": source.evaluations}

        while counts()["workers"] < workers or counts()["turns"] < 3 * workers:
            source.play(orders, lambda: False)
        before = counts()
        while time.perf_counter() - before["seconds"] < seconds:
            games += source.play(orders, lambda: False)
        gained = {key: value - before[key] for key, value in counts().items()}
    gained["positions"] = sum(game.positions for game in games)
    rates = {key: round(gained[key] / gained["seconds"], 3) for key in ("evaluations", "positions", "turns", "busy")}
    sizes = (
        f"{gained['games_bytes'] / gained['positions']:.0f} bytes a position, {before['weights_bytes']:,} of weights"
    )
    print(f"{workers} workers, in each second: {rates}; {sizes}", flush=True)
    return games


def scales(seconds: float = 12) -> None:
    """One-core workers with the learner off, and what the run's own process must do with their games."""
    config = plan_new_run({"cluster.workers": 2}, CPU, 2)
    with open_cluster(config):
        _time_workers(1, seconds)
        games = _time_workers(2, seconds)
    started, records = time.perf_counter(), join(games)
    recent, tuner = RecentGames(9), ResignationTuner(0.05)
    Window(config).add(join(split(records)), records.positions)
    for game in games:
        recent.add(game)
        tuner.add(game)
    print(f"Taking games in: {records.positions / (time.perf_counter() - started):,.0f} positions a second", flush=True)


def fits(games: str, folder: Path, steps: int = 600) -> None:
    """The same batches from fixed games, in each way of learning."""
    for mode in ("one process", "synchronous", "asynchronous", "pipeline"):
        run(mode, "pretrain", games, "--steps", steps, "--seed=1", "--out", out := folder / f"fit-{mode}")
        last = metrics(out)[-1]
        print(f"{mode}: {last.pop('steps') / last.pop('seconds'):.1f} steps a second; {json.dumps(last)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["learns", "scales", "fits"])
    parser.add_argument("--modes", nargs="+", choices=MODES, default=list(MODES), help="for `learns`")
    parser.add_argument("--games", help="records for `fits`")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.part == "learns":
            learns(options.modes, Path(folder))
        elif options.part == "scales":
            scales()
        else:
            fits(options.games or parser.error("fits needs --games"), Path(folder))


if __name__ == "__main__":
    main()
