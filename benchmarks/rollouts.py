"""Playout search against OpenSpiel's C++ search, and whole rollouts by a rollout policy. All on one core."""

import argparse
import time
from collections.abc import Callable

import pyspiel

from alphazero.model import load_model
from board import Game
from board.rollouts import rollout_leads
from selfplay import Bot


def rate(work: Callable[[], int]) -> float:
    work()
    started, done = time.perf_counter(), 0
    while (seconds := time.perf_counter() - started) < 2:
        done += work()
    return done / seconds


def compare_searches(size: int, playouts: int) -> None:
    game = pyspiel.load_game("go", {"board_size": size})
    theirs = pyspiel.MCTSBot(game, pyspiel.RandomRolloutEvaluator(1, 0), 2, playouts, 1000, False, 0, False)
    bot = Bot("rollout", threads=1)

    def our_search() -> int:
        bot.forget()
        return bot.analyse(Game(size), playouts).visits

    ours, rival = rate(our_search), rate(lambda: theirs.mcts_search(game.new_initial_state()).explore_count)
    print(f"{size}x{size}: {ours:,.0f} playouts a second in search, against {rival:,.0f}: {ours / rival:.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("policy", nargs="?", help="the folder of a pipeline's rollout stage")
    compare_searches(9, 5000)
    compare_searches(19, 500)
    if policy := parser.parse_args().policy:
        network = load_model(policy).network
        game, odds = Game(network.size), network.odds()
        print(f"{policy}: {rate(lambda: len(rollout_leads(game, 1000, odds))):,.0f} whole rollouts a second")


if __name__ == "__main__":
    main()
