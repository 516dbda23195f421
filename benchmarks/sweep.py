"""Commands and Python calls, each on a usual input and on one ten times its size. Name some to time only those."""

import functools
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from pathlib import Path

import gymnasium
from common import COMMAND, train

import training
from alphazero.blocks import BLOCKS
from alphazero_app.table import Table
from board import Game, RandomPlayer
from board.position import MAX_SIZE, MIN_SIZE
from board.sgf import Record
from selfplay import Bot
from training.run_folder import RunFolder

SIZES = range(MIN_SIZE, MAX_SIZE + 1)
Timed = Iterator[tuple[str, Callable[[], object]]]


def long_game(moves: int) -> Game:
    """Random moves on 19x19, which fill eyes and so need never end."""
    game, player = Game(19), RandomPlayer(moves)
    while game.move_count < moves:
        action = player.choose_moves([game])[0]
        game.play(int(game.considered_mask().argmax()) if action == game.pass_action else action, force=True)
    return game


def command(*words: object, given: str = "") -> Callable[[], object]:
    return lambda: subprocess.run([*COMMAND, *map(str, words)], input=given, text=True, capture_output=True, check=True)


def python(scale: int) -> Timed:
    game, bot = long_game(250 * scale), Bot(visits=1)
    text, moves, replayed = game.to_sgf(), game.moves, Game(19)
    bot.warm_up(19)
    yield "Game.play, 250 moves", lambda: [replayed.play(action, force=True) for _, action in moves]
    yield "Game.undo, 250 moves", lambda: [replayed.undo() for _ in moves]
    yield "Game.to_sgf", game.to_sgf
    yield "Game.from_sgf", lambda: Game.from_sgf(text)
    yield "Game's copy, moves, planes and score", lambda: (game.copy(), game.legal_moves(), game.planes(), game.score())
    yield "Bot.analyse, 200 visits", lambda: bot.analyse(long_game(100), 200 * scale)
    yield "Bot's move, ownership and count", lambda: (bot.move(game), bot.ownership(game), bot.count(game))
    yield "a move on the page's table", lambda: Table(Record.parse(text), bot).reply(4)
    envs = gymnasium.make_vec("board:Go-v0", num_envs=256 * scale)
    masks = envs.reset(seed=0)[1]["action_mask"]
    yield "100 steps of 256 environments", lambda: [envs.step(masks.argmax(1) + step % 81) for step in range(100)]


def protocols(scale: int) -> Timed:
    game = long_game(250 * scale)
    moves = [("-BW"[colour], game.vertex(action)) for colour, action in game.moves]
    Path("game.sgf").write_text(game.to_sgf())
    lines = ["boardsize 19", *(f"play {colour} {vertex}" for colour, vertex in moves), "genmove b", "final_score"]
    query = {"id": "", "boardXSize": 19, "boardYSize": 19, "moves": moves, "maxVisits": 1}
    query["analyzeTurns"] = list(range(len(moves)))
    yield "gtp, 250 moves and back", command("gtp", "--visits=2", given="\n".join(lines + ["undo"] * len(moves)))
    yield "analysis, 250 turns", command("analysis", given=json.dumps(query))
    yield "analyze, 250 moves", command("analyze", "game.sgf", "--visits=1", "--sgf=review.sgf", "--chart=review.png")
    yield "match, 100 games", command("match", "level:4", "random", f"--games={100 * scale}")


def runs(scale: int) -> Timed:
    train("--out=run", "--games=500", "--set=search.simulations=1", "--set=learner.reuse=0.1")
    checkpoint, folder = RunFolder("run").load(), RunFolder("run")
    state, shards = checkpoint.state, sorted(folder.games.folder.iterdir())
    for number, shard in enumerate(shards * scale):  # as if it had gone on so much longer
        if number >= len(shards):
            shutil.copy(shard, shard.with_stem(f"{number:08}"))
    for count in ("games", "positions", "steps", "shards"):
        setattr(state, count, getattr(state, count) * scale)
    folder.save(checkpoint)
    yield "train, resuming 500 games", command("train", "--out=run", f"--games={state.games + 1}", "--no-match")
    yield "report", command("report", "run")
    yield "export-games", command("export-games", "run")
    yield "pretrain, on those SGF files", command("pretrain", "run/export", "--steps=2")


def models(scale: int) -> Timed:
    train("--out=run", "--minutes=0", f"--set=network.blocks={2 * scale}")
    yield "quantize, 2 blocks", command("quantize", "run")
    yield "prune", command("prune", "run", "--steps=2")
    yield "distill", command("distill", "run", "--steps=2")
    yield "export", command("export", "run")


def blocks(scale: int) -> Timed:
    for block in BLOCKS:
        settings = {"network.block": block, "network.blocks": 3 * scale, "selfplay.parallel_games": 8}
        settings["network.growth"] = 10 // scale  # a pyramid ends as wide at either depth
        yield f"train, 3 {block} blocks", functools.partial(training.train, block, settings=settings, games=8)


def boards(scale: int) -> Timed:
    """19x19 has ten times the points of 6x6."""
    size, bot = 6 if scale == 1 else 19, Bot("go19", visits=200)
    for each in SIZES:
        bot.warm_up(each)
    yield "Bot.move, 6x6", lambda: bot.move(Game(size))
    yield "Bot.analyse on every size, 200 visits", lambda: [bot.analyse(Game(each), 200 * scale) for each in SIZES]
    envs = gymnasium.make_vec("board:Go-v0", num_envs=256, size=size, planes="tactical")
    masks = envs.reset(seed=0)[1]["action_mask"]
    yield "30 tactical steps, 6x6", lambda: [envs.step(masks.argmax(1) + step) for step in range(30)]


def seconds(group: Callable[[int], Timed], scale: int) -> dict[str, float]:
    found = {}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name, work in group(scale):
            started = time.perf_counter()
            work()
            found[name] = time.perf_counter() - started
    return found


if __name__ == "__main__":
    seconds(python, 1)  # loads the kernels
    for group in (python, protocols, runs, models, blocks, boards):
        if group.__name__ in (sys.argv[1:] or [group.__name__]):
            usual, large = seconds(group, 1), seconds(group, 10)
            for name, time_taken in usual.items():
                print(f"{name:40}{time_taken:8.3f} s{large[name]:9.3f} s{large[name] / time_taken:6.1f}x", flush=True)
