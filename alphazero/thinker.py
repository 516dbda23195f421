"""An open-ended search of one game, whose tree follows the game from move to move."""

from collections.abc import Callable

import numpy as np

from alphazero.analysis import MAX_VISITS, Analysis, read_analysis
from alphazero.devices import torch_threads
from alphazero.evaluation import Evaluator
from alphazero.ownership import predicted_ownership
from alphazero.rollout_model import AnyModel
from alphazero.search.config import MAX_SIMULATIONS, search_for_play
from alphazero.search.tree import ROOT
from board import Game
from board.scoring import sign_for

SEARCH_DEPTH = 200  # moves below the root, past which a position is counted as it stands
_WORK_PER_THREAD = 3e8  # multiply-adds in a batch; with less, another thread costs more than it brings
_WORK_PER_BATCH = 1e10  # keeps a large network's batches short enough to interrupt


class Thinker:
    """Its memory is bounded, however long it thinks."""

    def __init__(self, model: AnyModel, evaluate: Evaluator, size: int, threads: int, rng: np.random.Generator) -> None:
        self._model, self._evaluate, self._rng = model, evaluate, rng
        config, work = search_for_play(MAX_SIMULATIONS, model.sharp_policy), model.work(size)
        leaves = int(np.clip(_WORK_PER_BATCH / work, 1, config.leaves))
        config = config.model_copy(update={"reuse_tree": True, "leaves": leaves})
        self.threads = int(np.clip(work * leaves / _WORK_PER_THREAD, 1, threads))
        self._search = model.new_search(config, size, 1)
        self._root: Game | None = None
        self._allowed: np.ndarray | None = None
        self._playout_lead: float | None = None

    def think(
        self, game: Game, visits: int, stop: Callable[[], bool], allowed: np.ndarray | None = None, candidates: int = 30
    ) -> Analysis:
        """Search until the position has `visits`, those kept from earlier included, or until `stop` is true.

        `allowed` (bool [actions]) names the only moves to try first.
        """
        kept = self._follow(game, allowed)
        with torch_threads(self.threads):
            result = self._search.run(
                Game.stack([game], SEARCH_DEPTH),
                self._evaluate,
                self._rng,
                allowed=None if allowed is None else allowed[None],
                simulations=max(0, min(visits, MAX_VISITS) - max(1, kept)),
                stop=stop,
            )
        self._root, self._allowed = game.copy(), allowed
        if not self._model.predicts_score and self._playout_lead is None:
            lead = predicted_ownership(self._model, [game]).sum() - game.komi
            self._playout_lead = float(lead * sign_for(game.to_play))
        best = int(result.action[0])
        return read_analysis(self._search, best, game.to_play, self._playout_lead, candidates)

    def forget(self) -> None:
        self._root = None

    def _follow(self, game: Game, allowed: np.ndarray | None) -> int:
        """Keep what the tree knows of `game`, and return its visits."""
        root, self._root = self._root, None  # an error in the search must not leave a broken tree to reuse
        later = None if root is None else _moves_between(root, game)
        if later == [] and np.array_equal(allowed, self._allowed):  # type: ignore[arg-type]
            self._search.keep()
        else:
            self._playout_lead = None
            for action in later if later and allowed is None else [-1]:
                self._search.advance(np.array([action]))
        forest = self._search.forest
        return int(forest.nodes[0, ROOT]["visits"]) if forest.states[0]["nodes"] else 0


def _moves_between(earlier: Game, game: Game) -> list[int] | None:
    """The moves, by each colour in turn, that lead from one game to the other; None if there are none such."""
    rules, before, events = ("komi", "ko_rule", "suicide", "max_moves"), earlier.events, game.events
    if any(earlier.position[rule] != game.position[rule] for rule in rules) or events[: len(before)] != before:
        return None
    later = events[len(before) :]
    passes = earlier.position["passes"]
    for event in later:
        passes = passes + 1 if event.action == game.pass_action else 0
    if passes != game.position["passes"]:
        return None
    colours = [event.colour for event in later] + [game.to_play]
    in_turn = all((colour == earlier.to_play) == (index % 2 == 0) for index, colour in enumerate(colours))
    return [event.action for event in later] if in_turn and not any(event.is_setup for event in later) else None
