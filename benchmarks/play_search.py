"""The search that a self-taught model plays with, against the one for other models, at equal visits."""

import argparse

import torch

from alphazero.devices import pick_device, pick_threads
from alphazero.evaluators import make_evaluator
from alphazero.model import load_model
from alphazero.search.config import search_for_play
from selfplay.entrants import make_entrant, model_entrant
from selfplay.match import play_match
from selfplay.match_config import MatchConfig, PlayerConfig, SprtConfig
from selfplay.ratings import fit_ratings
from selfplay.sprt import Sprt


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--visits", type=int, default=400)
    parser.add_argument("--games", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rival", metavar="PLAYER", help="each search meets this player, and not the other")
    options = parser.parse_args()
    torch.set_num_threads(1)
    model, sprt = load_model(options.model), Sprt(SprtConfig(elo0=0, elo1=50))
    searches = (search_for_play(options.visits, each) for each in (True, False))
    evaluate = make_evaluator(model, model.size, device := pick_device())
    sharp, plain = (
        model_entrant("", model, search, model.size, device, cleans_up=bool(options.rival), evaluate=evaluate)
        for search in searches
    )
    match = MatchConfig(games=options.games, size=model.size, seed=options.seed)
    if options.rival:
        rival = make_entrant(PlayerConfig(player=options.rival), model.size, device)
        for name, ours in {"for a sharp policy": sharp, "plain": plain}.items():
            print(f"{name}: {play_match(ours, rival, match, pick_threads())}", flush=True)
        return
    tally = play_match(sharp, plain, match, pick_threads(), on_game=lambda game: sprt.add(game.number, game.outcome))
    print(f"{tally}; Elo {fit_ratings({(0, 1): tally}, 2).gap(0, 1)}; SPRT of 0 against 50 accepted {sprt.accepted}")


if __name__ == "__main__":
    main()
