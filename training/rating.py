"""Rating a run's models as it goes, against earlier ones and the model that it started from."""

import math
import time
from collections.abc import Callable

import torch

from alphazero.devices import torch_threads
from alphazero.model import Model, load_model
from alphazero.search import SearchConfig
from selfplay.entrants import Entrant, model_entrant
from selfplay.match import play_match
from selfplay.match_config import MatchConfig
from selfplay.threads import Stop, Threads
from training.config import RunConfig
from training.history import ANCHOR, RunState, Snapshot
from training.run_folder import RunFolder

_SEARCH = SearchConfig(simulations=2, considered=2, reuse_tree=False)  # the least that tests the value head too
_AIM = 0.85  # of the allowed share: games can run long, and a rating that reaches the limit is cut off
_SMALLEST_GROWTH = 1.05  # of the run's age between ratings, which keeps a long run's number small
_ANCHOR_EVERY, _ANCHOR_PART = 4, 20  # the anchor is soon outclassed, so it then plays seldom, and few games


def opponents_of(newest: int) -> list[int]:
    """The last snapshot; an older one, which stops errors adding up link by link; and at times the anchor."""
    earlier = {max(ANCHOR, newest - 1), max(ANCHOR, (newest - 2) // 3 * 3)}
    return sorted(earlier | ({ANCHOR} if newest % _ANCHOR_EVERY == 0 else set()), reverse=True)


class Rater:
    def __init__(self, config: RunConfig, folder: RunFolder, device: torch.device, threads: int) -> None:
        self._config, self._folder, self._device, self._threads = config, folder, device, threads
        self._cost: float | None = None  # of the last rating, in seconds

    def is_due(self, state: RunState, model: Model, seconds: float, evaluations_a_second: float) -> bool:
        """Set `model` aside if its turn has come, and say whether there is time to rate one."""
        known, rating = state.snapshots + state.unrated, self._config.rating
        evaluations = rating.games * self._config.size**2 * (_SEARCH.simulations + 1)
        cost = self._cost or 3 * evaluations / max(1.0, evaluations_a_second)
        has_time = state.rating_seconds + cost <= _AIM * rating.share * seconds
        # Early models improve too fast to wait: one that beats the last in every game cannot be placed.
        early = model.games > 2 * known[-1].games and rating.share > 0
        ripe = model.games > known[-1].games and seconds >= _SMALLEST_GROWTH * known[-1].seconds
        if early or (ripe and has_time and not state.unrated):
            model.save(self._folder.snapshot(len(known)))
            state.unrated.append(Snapshot(round(seconds, 1), model.games, {}))
        return has_time and bool(state.unrated)

    def rate(self, state: RunState, seconds: Callable[[], float], stop: Stop) -> None:
        """Play the games of the oldest model that was set aside."""
        config, started, number = self._config, time.monotonic(), len(state.snapshots)
        results: dict[str, list[int]] = {}

        def must_stop() -> bool:
            return stop() or state.rating_seconds + time.monotonic() - started >= 0.97 * config.rating.share * seconds()

        def play(rival: int) -> None:
            games = 2 * math.ceil(config.rating.games / (4 if rival != ANCHOR or number <= 4 else _ANCHOR_PART))
            match = MatchConfig(games=games, size=config.size, komi=config.game.komi, seed=number, ko=config.game.ko)
            if (tally := play_match(newcomer, opponents[rival], match, 1, stop=must_stop)).games == games:
                results[str(rival)] = list(tally)

        # One thread for each opponent: shared out any further, the batches would be too small to be quick.
        rivals, newcomer = opponents_of(number), self._entrant(number)
        opponents = {rival: self._entrant(rival) for rival in rivals}
        with torch_threads(1), Threads(self._threads) as pool:
            list(pool.map(play, rivals))
        if results:
            state.snapshots.append(state.unrated.pop(0)._replace(results=results))
        spent = time.monotonic() - started
        state.rating_seconds += spent
        self._cost = spent * (1 if len(results) == len(rivals) else 2)

    def tidy(self, state: RunState) -> None:
        """Delete the snapshots that no later rating will play. Call it once `state` is saved."""
        newest = len(state.snapshots)
        wanted = {rival for ahead in range(4) for rival in opponents_of(newest + ahead) if rival < newest}
        wanted |= set(range(newest, newest + len(state.unrated)))
        for path in self._folder.snapshot(ANCHOR).parent.glob("[0-9]*.safetensors"):
            if path not in map(self._folder.snapshot, wanted):
                path.unlink()

    def _entrant(self, number: int) -> Entrant:
        model = load_model(self._folder.snapshot(number))
        return model_entrant("", model, _SEARCH, self._config.size, self._device, cleans_up=False)
