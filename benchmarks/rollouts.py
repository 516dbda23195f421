"""Whole rollouts a second on one core, by the policy in the folder of a pipeline's rollout stage."""

import sys

from alphazero.model import load_model
from board import Game
from board.rollouts import rollout_leads
from selfplay.speed import rate

if __name__ == "__main__":
    network = load_model(sys.argv[1]).network
    game, odds = Game(network.size), network.odds()
    print(f"{rate(lambda: len(rollout_leads(game, 1000, odds)), 2):,.0f} whole rollouts a second")
