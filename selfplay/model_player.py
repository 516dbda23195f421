"""A model as a player: a search for the best move, and the clean-up before a pass."""

from collections.abc import Sequence

import numpy as np
import torch

from alphazero.evaluation import Evaluator
from alphazero.model import Model
from alphazero.search import Search, SearchConfig, SearchResult
from alphazero.search.config import MAX_SIMULATIONS
from board import Game
from board.planes import komi_for_mover
from board.playout import playout_ownership
from board.scoring import sign_for
from selfplay.threads import Stop

_OWNED = 0.4  # the expected ownership above which a point should be ours
_CLEAN_UP_RISK = 0.3  # the most value, on its scale of -1 to 1, that is staked on capturing before a pass
_SEARCH_DEPTH = 200


def search_for_play(visits: int) -> SearchConfig:
    """The search for a real game. The root's own evaluation is the first visit."""
    if not 1 <= visits <= MAX_SIMULATIONS:
        raise ValueError(f"visits must be from 1 to {MAX_SIMULATIONS:,}, not {visits}")
    leaves = int(np.clip(visits // 40, 1, 32))
    return SearchConfig(root="puct", simulations=visits - 1, leaves=leaves, score_weight=0.1, reuse_tree=False)


class ModelPlayer:
    """Plays games of one size, all searched together. It never resigns.

    Many referees count every stone as alive, so it captures dead stones before it passes.
    """

    def __init__(self, model: Model, evaluate: Evaluator, config: SearchConfig, seed: int | None = None) -> None:
        self.model, self.evaluate, self.config = model, evaluate, config
        self.stop: Stop = lambda: False  # ends a search early
        self._rng = np.random.default_rng(seed)
        self._search: Search | None = None

    def choose_moves(self, games: Sequence[Game]) -> list[int]:
        result = self.think(games)
        return self.clean_up(games, result)

    def think(self, games: Sequence[Game], allowed: np.ndarray | None = None) -> SearchResult:
        size = games[0].size
        if self._search is None or self._search.size != size or len(self._search.forest.states) < len(games):
            self._search = Search(self.config, self.model.network.config.planes, self.model.moves, size, len(games))
        boards = Game.stack(games, _SEARCH_DEPTH)
        return self._search.run(boards, self.evaluate, self._rng, allowed=allowed, stop=self.stop)

    def clean_up(self, games: Sequence[Game], result: SearchResult) -> list[int]:
        """The moves of `result`, with each pass replaced by a safe move toward any points still to win."""
        actions, passing = result.action.copy(), games[0].pass_action
        targets = {index: self._unclaimed(games[index]) for index in np.flatnonzero(actions == passing)}
        if again := [index for index, points in targets.items() if points.any()]:
            second = self.think([games[index] for index in again], np.array([targets[index] for index in again]))
            for index, action, values in zip(again, second.action, second.values, strict=True):
                if values[action] >= result.values[index, passing] - _CLEAN_UP_RISK:
                    actions[index] = action
        return [int(action) for action in actions]

    def _unclaimed(self, game: Game) -> np.ndarray:
        """bool [actions]: moves on points that should be the mover's but would not be counted so."""
        sign, moves = sign_for(game.to_play), self.model.moves
        points = game.considered_mask(moves.keep_eyes)[:-1] & (game.ownership().ravel() != sign)
        if points.any():
            points &= np.maximum(self._predicted_ownership(game), sign * playout_ownership(game, self._rng)) > _OWNED
        return np.append(points, False)

    def _predicted_ownership(self, game: Game) -> np.ndarray:
        network = self.model.network
        if network.config.heads == "flat":
            return np.zeros(game.pass_action)
        planes, komi = torch.from_numpy(game.planes(network.config.planes)), komi_for_mover(game.position)
        with torch.inference_mode():
            return np.asarray(network(planes[None], torch.tensor([komi])).ownership_logits[0].tanh())
