"""A model as a player of many games at once: a search for the best move, and the clean-up before a pass."""

from collections.abc import Sequence

import numpy as np

from alphazero.evaluation import Evaluator
from alphazero.ownership import predicted_ownership
from alphazero.rollout_model import AnyModel
from alphazero.search import Search, SearchConfig, SearchResult
from alphazero.thinker import SEARCH_DEPTH
from board import Game
from board.playout import playout_outlook
from board.scoring import sign_for
from selfplay.contestant import Contestant
from selfplay.levels import draw_moves
from selfplay.threads import Stop

_OWNED = 0.3  # the expected ownership above which a point should be ours
_CLEAN_UP_RISK = 0.3  # the most value, on its scale of -1 to 1, that is staked on capturing before a pass
_HOPELESS = -0.9
_PLAYOUTS = 16


class ModelPlayer(Contestant):
    """Plays games of one size, all searched together. It never resigns.

    Many referees count every stone as alive, so it captures dead stones before it passes.
    """

    def __init__(
        self,
        model: AnyModel,
        evaluate: Evaluator,
        config: SearchConfig,
        seed: int | np.random.Generator | None = None,
        temperature: float = 0.0,
        stop: Stop = lambda: False,
        cleans_up: bool = True,
    ) -> None:
        self.model, self.evaluate, self.temperature = model, evaluate, temperature
        self.config = config if model.searches else config.model_copy(update={"simulations": 0})
        self.stop = stop  # ends a search early
        self._cleans_up = cleans_up  # needless between two models, whose own searches count every stone
        self._rng = np.random.default_rng(seed)
        self._search: Search | None = None

    def choose_moves(self, games: Sequence[Game]) -> list[int]:
        result = self.think(games)
        actions = draw_moves(result.policy, self.temperature, self._rng) if self.temperature else result.action
        chosen: list[int] = actions.tolist()
        return self.clean_up(games, chosen, result.values[:, -1].tolist()) if self._cleans_up else chosen

    def think(self, games: Sequence[Game], allowed: np.ndarray | None = None) -> SearchResult:
        size = games[0].size
        if self._search is None or self._search.size != size or len(self._search.forest.states) < len(games):
            self._search = self.model.new_search(self.config, size, len(games))
        boards = Game.stack(games, SEARCH_DEPTH)
        return self._search.run(boards, self.evaluate, self._rng, allowed=allowed, stop=self.stop)

    def clean_up(self, games: Sequence[Game], actions: Sequence[int], values: Sequence[float]) -> list[int]:
        """`actions`, with each pass replaced by a safe move toward any points still to win.

        `values` are what the search made of passing in each game.
        """
        chosen, options = list(actions), {}
        for index, game in enumerate(games):
            if actions[index] == game.pass_action:
                options[index] = self._instead_of_passing(game, values[index])
        if again := [index for index, (points, _) in options.items() if points.any()]:
            second = self.think([games[index] for index in again], np.array([options[index][0] for index in again]))
            for index, action, found in zip(again, second.action.tolist(), second.values, strict=True):
                if found[action] >= options[index][1]:
                    chosen[index] = action
        return chosen

    def _instead_of_passing(self, game: Game, value: float) -> tuple[np.ndarray, float]:
        """The moves to try (bool [actions]), and the least value at which one of them is better than a pass."""
        sign, owners = sign_for(game.to_play), game.ownership().ravel()
        moves = game.considered_mask(self.model.moves.keep_eyes)[:-1]
        # The opponent can always pass too, so a pass is worth no more than the count as it stands.
        counted = np.sign(sign * (owners.sum() - game.komi))
        if counted < 0 and value > _HOPELESS:
            return np.append(moves, False), -1.0
        if (points := moves & (owners != sign)).any():
            by_network = sign * predicted_ownership(self.model, [game])[0]
            points &= np.maximum(by_network, sign * playout_outlook(game, self._rng, _PLAYOUTS).ownership) > _OWNED
        return np.append(points, False), min(value, counted) - _CLEAN_UP_RISK
