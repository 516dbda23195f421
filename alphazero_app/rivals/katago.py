"""Visits a second in one game through GTP, 6 blocks of 96, beside KataGo's CPU build on the same cores.

Both search the same positions from a fresh tree. KataGo gets its best number of threads.
"""

import argparse
import contextlib
import dataclasses
import re
import tempfile
import time
from pathlib import Path

from common import COMMAND

from alphazero.devices import pick_threads
from alphazero.model import load_model
from board import Game
from selfplay import Bot
from selfplay.engine_process import EngineProcess
from selfplay.speed import reference_network

SECONDS = 1.5
KATAGO_CONFIG = f"""logAllGTPCommunication = false
logSearchInfo = false
logToStderr = false
koRule = POSITIONAL
scoringRule = AREA
taxRule = NONE
multiStoneSuicideLegal = false
hasButton = false
maxVisits = 10000000
nnCacheSizePowerOfTwo = 16
nnMutexPoolSizePowerOfTwo = 10
allowResignation = false
resignThreshold = -0.99
ponderingEnabled = false
lagBuffer = 0
maxTime = {SECONDS}
searchFactorAfterOnePass = 1
searchFactorAfterTwoPass = 1
"""


def padded_model():
    """The shipped model, padded with zeros to 6x96: that network's cost, with a trained one's narrow search."""
    small, large = load_model("go9"), reference_network(9).network
    weights = small.network.state_dict()
    for name, tensor in large.state_dict().items():
        tensor.fill_(name.endswith("running_var"))
        if name == "heads.summary.0.weight":  # its last two inputs follow the channels
            tensor[:, :32], tensor[:, -2:] = weights[name][:, :32], weights[name][:, -2:]
        elif name in weights:
            tensor[tuple(map(slice, weights[name].shape))] = weights[name]
    return dataclasses.replace(small, network=large)


def positions(size: int) -> list[Game]:
    game, bot, found = Game(size), Bot(level=3, seed=0), []
    for number in range(size * size // 2):
        found += [game.copy()] if number % (size * size // 8) == 2 else []
        game.play(bot.move(game))
    return found


def visits_a_second(command: list[str], games: list[Game], clock: str) -> float:
    visits, seconds = 0, 0.0
    with contextlib.closing(EngineProcess(command)) as engine:
        for game in games:
            moves = [f"play {'-BW'[colour]} {game.vertex(action)}" for colour, action in game.moves]
            for line in (f"boardsize {game.size}", "clear_board", "komi 7", clock, *moves):
                engine.send(line)
            started = time.perf_counter()
            last = engine.send(f"lz-genmove_analyze {'-BW'[game.to_play]} 1000").splitlines()[-2]
            seconds += time.perf_counter() - started
            visits += sum(map(int, re.findall(r"visits (\d+)", last)))
    return visits / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("katago", help="the program")
    parser.add_argument("network", help="its g170-b6c96 file")
    options, cores = parser.parse_args(), pick_threads()
    with tempfile.TemporaryDirectory() as folder:
        padded_model().save(Path(folder, "model.safetensors"))
        (config := Path(folder, "katago.cfg")).write_text(KATAGO_CONFIG)
        for size in (9, 19):
            games, rivals = positions(size), {}
            for threads in (cores, 2 * cores, 4 * cores):
                settings = f"numSearchThreads={threads},numEigenThreadsPerModel={cores},useGraphSearch=false"
                settings += ",rootSymmetryPruning=false"  # or each symmetric move's visits are printed twice
                katago = [options.katago, "gtp", "-model", options.network, "-config", str(config)]
                rivals[threads] = visits_a_second([*katago, "-override-config", settings], games, "clear_cache")
            ours = [*COMMAND, "gtp", "--model", folder, "--lag=0"]
            rate, best = visits_a_second(ours, games, f"time_settings 0 {SECONDS} 1"), max(rivals.values())
            print(f"{size}x{size}: ours {rate:,.0f}, KataGo {best:,.0f}: {rate / best:.1f}x", flush=True)


if __name__ == "__main__":
    main()
