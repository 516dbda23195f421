"""Visits a second in one game through GTP, 6 blocks of 96, beside KataGo's CPU build on the same cores.

Both search the same positions from a fresh tree. KataGo gets its best number of threads.
"""

import contextlib
import dataclasses
import re
import tempfile
import time
from pathlib import Path

from alphazero.growing import grow_into
from alphazero.model import Model, load_model
from alphazero.model_file import MODEL_NAME
from alphazero.network import Network
from alphazero_app.console import our_command
from board import Game
from selfplay import Bot
from selfplay.engine_process import EngineProcess

# With symmetry pruning, the visits of each symmetric move would be printed twice.
_CONFIG = """logAllGTPCommunication = false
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
useGraphSearch = false
rootSymmetryPruning = false
searchFactorAfterOnePass = 1
searchFactorAfterTwoPass = 1
"""


def _grown_model() -> Model:
    """The shipped model, grown to 6x96: that network's cost, with a trained one's narrow search."""
    small = load_model("go9")
    large = Network(small.network.config.model_copy(update={"blocks": 6, "filters": 96}), 9).eval()
    grow_into(large, small.network)
    return dataclasses.replace(small, network=large)


def _positions(size: int) -> list[Game]:
    game, bot, found = Game(size), Bot(level=3, seed=0), list[Game]()
    for number in range(size * size // 2):
        found += [game.copy()] if number % max(2, size * size // 8) == 1 else []
        game.play(bot.move(game))
    return found


def _visits_a_second(command: list[str], games: list[Game], clock: str) -> float:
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


def visit_rates(program: str, network: str, size: int, cores: int, seconds: float) -> tuple[float, float]:
    """Ours and KataGo's, with `seconds` for each position. `network` is its g170-b6c96 file."""
    if not Path(network).is_file():
        raise ValueError(f"{network} is not a file")
    games, rivals = _positions(size), []
    with tempfile.TemporaryDirectory() as folder:
        (config := Path(folder, "katago.cfg")).write_text(f"{_CONFIG}maxTime = {seconds}\nlogDir = {folder}\n")
        for threads in (cores, 2 * cores, 4 * cores):
            settings = f"numSearchThreads={threads},numEigenThreadsPerModel={cores}"
            katago = [program, "gtp", "-model", network, "-config", str(config), "-override-config", settings]
            rivals.append(_visits_a_second(katago, games, "clear_cache"))
        _grown_model().save(Path(folder, MODEL_NAME))
        ours = [*our_command(), "gtp", "--model", folder, "--lag=0", "--device=cpu", f"--threads={cores}"]
        return _visits_a_second(ours, games, f"time_settings 0 {seconds} 1"), max(rivals)
