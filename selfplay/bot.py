"""A model as an opponent and a teacher for one game at a time: behind GTP, the web page and Python."""

import copy
import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from alphazero.analysis import MAX_VISITS, Analysis
from alphazero.devices import pick_device, pick_threads, torch_threads
from alphazero.evaluation import Evaluator
from alphazero.evaluators import any_evaluator
from alphazero.model_file import best_shipped
from alphazero.ownership import final_outlook, predicted_ownership
from alphazero.rollout_model import AnyModel, load_any_model
from alphazero.search.config import search_for_play
from alphazero.thinker import Thinker
from board import Game
from board.coordinates import handicap_actions, most_fixed_stones
from board.counting import Count, area_komi, count_game
from board.player import RESIGN
from board.playout import playout_outlook
from board.position import MAX_KOMI, POSITIONAL
from board.rulesets import Ruleset, find_ruleset
from board.symmetry import SYMMETRIES
from selfplay.levels import draw_moves, find_level
from selfplay.manners import Resigner, polite_move
from selfplay.model_player import ModelPlayer
from selfplay.threads import Stop

DEFAULT_SECONDS = 1.0  # for a move, when neither visits nor a clock is given
_SIDE_VISITS = 160  # for each question about passing
_MAIN_SEARCH_SHARE = 0.9  # of a move's time; the rest is for those questions
Report = Callable[[Analysis], None]


class _Mind(NamedTuple):
    """What plays one board size."""

    size: int
    model: AnyModel
    thinker: Thinker
    helper: ModelPlayer


class Bot:
    """`model` is a file, a run folder or a shipped name; by default, the best shipped for each board size.

    It thinks at a `level`, or for `visits`, or else for a second. `rules` decide how it counts, and
    whether it captures dead stones before it passes. One thread at a time may use it.
    """

    def __init__(
        self,
        model: str | Path | AnyModel | None = None,
        *,
        level: int | None = None,
        visits: int | None = None,
        rules: str | Ruleset = "area",
        resign: bool = True,
        device: str = "auto",
        threads: int | None = None,
        seed: int | None = None,
    ) -> None:
        self.level, self.rules, self.resign = find_level(level, visits), find_ruleset(rules), resign
        self._model = load_any_model(model) if isinstance(model, str | Path) else model
        self._device, self._threads, self._rng = pick_device(device), pick_threads(threads), np.random.default_rng(seed)
        self._loaded: dict[int, tuple[AnyModel, Evaluator]] = {}
        self._mind: _Mind | None = None
        self._resigner = Resigner()

    @property
    def own_size(self) -> int:
        """The board that its model was trained on."""
        return self._model.size if self._model else 9

    @property
    def searches(self) -> bool:
        """False for a model that is only a policy, whose every analysis has one visit."""
        return self._model is None or self._model.searches

    def twin(self, threads: int | None = None) -> "Bot":
        """Another bot with the same settings and networks, for another thread or another game."""
        twin = copy.copy(self)
        twin._mind, twin._resigner, twin._rng = None, Resigner(), self._rng.spawn(1)[0]
        twin._threads = threads or self._threads
        return twin

    def warm_up(self, size: int) -> None:
        """Do now all that is slow the first time. Raises ValueError if the model cannot play this size."""
        if self._mind is None or self._mind.size != size:
            mind, game = self._mind_for(size), Game(size)
            mind.thinker.think(game, 2, lambda: False)
            planes = game.planes(mind.model.planes)
            for batch in (*range(1, 9), 16, 24, 32) if mind.model.work(size) < 1e9 else ():
                with torch_threads(mind.thinker.threads):
                    mind.helper.evaluate(np.repeat(planes[None], batch, 0), np.zeros(batch, np.float32))
            game.considered_mask(keep_eyes=True)
            count_game(game, self.rules, playout_outlook(game, self._rng, 1))
            self.forget()

    def forget(self) -> None:
        """Drop the tree, as for a new game."""
        self._resigner = Resigner()
        if self._mind:
            self._mind.thinker.forget()

    def move(self, game: Game, seconds: float | None = None) -> str:
        """A vertex, "pass" or "resign", for the player to move. The game is left as it was."""
        action = self.choose(game, seconds)
        return "resign" if action == RESIGN else game.vertex(action)

    def analyse(
        self,
        game: Game,
        visits: int | None = None,
        seconds: float | None = None,
        *,
        allowed: np.ndarray | None = None,
        stop: Stop = lambda: False,
        report: Report | None = None,
        every: float = 1.0,
    ) -> Analysis:
        """Search until `visits`, `seconds` or `stop`, whichever comes first; with no limit, for a second.

        A later call on the same game, or on one that goes on from it, builds on this search.
        `allowed` (bool [actions]) names the moves to try. `report` is called `every` so many seconds.
        """
        seconds = DEFAULT_SECONDS if visits is None and seconds is None else seconds
        end = time.monotonic() + (math.inf if seconds is None else seconds)
        thinker, seen, visits = self._mind_for(game.size).thinker, self._as_searched(game), visits or MAX_VISITS
        visits = visits if self.searches else 1
        while True:
            until = min(end, time.monotonic() + every) if report else end
            analysis = thinker.think(seen, visits, lambda: time.monotonic() >= until or stop(), allowed)  # noqa: B023
            if report is None or analysis.visits >= min(visits, MAX_VISITS) or time.monotonic() >= end or stop():
                return analysis
            report(analysis)

    def choose(
        self,
        game: Game,
        seconds: float | None = None,
        *,
        capture_dead: bool = False,
        may_resign: bool = True,
        report: Report | None = None,
        every: float = 1.0,
    ) -> int:
        """An action or RESIGN, within about `seconds`. `capture_dead` overrides rules that remove dead stones."""
        mind, seen, (visits, temperature) = self._mind_for(game.size), self._as_searched(game), self.level
        seconds = DEFAULT_SECONDS if visits is None and seconds is None else seconds
        if seconds and game.position["passes"] and game.position["stone_count"] > game.pass_action / 3:
            seconds = min(seconds, DEFAULT_SECONDS)  # the opponent thinks it is over, and should not be kept waiting
        end = time.monotonic() + (math.inf if seconds is None else seconds)
        analysis = self.analyse(game, visits, seconds and seconds * _MAIN_SEARCH_SHARE, report=report, every=every)
        if report:
            report(analysis)
        if self.resign and may_resign and self._resigner.should_resign(seen, analysis, self._rng):
            return RESIGN
        action = analysis.best.action
        if temperature:
            action = int(draw_moves(analysis.policy[None], temperature, self._rng)[0])
        mind.helper.stop = lambda: time.monotonic() >= end
        with torch_threads(1):
            if self.rules.removes_dead and not capture_dead and seconds != 0:
                return polite_move(mind.helper, seen, action)
            return mind.helper.clean_up([seen], [action], [2 * analysis.best.winrate - 1])[0]

    def ownership(self, game: Game) -> np.ndarray:
        """float [size, size]: who is expected to own each point, from 1 for Black to -1 for White."""
        with torch_threads(1):
            owners = predicted_ownership(self._mind_for(game.size).model, [self._as_searched(game)], SYMMETRIES)
        return owners.reshape(game.size, game.size)

    def ownership_after(self, game: Game, actions: Sequence[int]) -> np.ndarray:
        """float [moves, area]: a quicker `ownership` for the position after each of the moves."""
        games = [self._as_searched(game) for _ in actions]
        for each, action in zip(games, actions, strict=True):
            each.play(action, force=True)
        with torch_threads(1):
            return predicted_ownership(self._mind_for(game.size).model, games)

    def handicap_points(self, size: int, stones: int) -> list[int]:
        """The customary points as far as they go, and then its own choices; fewer if it finds no more."""
        game = Game(size)
        game.setup(handicap_actions(fixed, size) if (fixed := min(stones, most_fixed_stones(size))) else ())
        for _ in range(stones - fixed):
            if not (allowed := game.considered_mask(keep_eyes=True)[:-1]).any():
                break
            game.setup([self.analyse(game, 1, allowed=np.append(allowed, False)).best.action])
        return [event.action for event in game.events]

    def count(self, game: Game, dead: np.ndarray | None = None) -> Count:
        """The game counted as it stands, under `rules`, without the `dead` stones: by default, those it judges so."""
        if self.rules.name == "tromp-taylor" and dead is None:
            dead = np.zeros(game.pass_action, bool)
        with torch_threads(1):
            outlook = final_outlook(self._mind_for(game.size).model, self._as_searched(game))
        return count_game(game, self.rules, outlook, dead)

    def _as_searched(self, game: Game) -> Game:
        """The game under the rules that models learn, whose every move is legal under any other."""
        seen = game.copy()
        seen.komi = float(np.clip(area_komi(game, self.rules), -MAX_KOMI, MAX_KOMI))
        seen.position["ko_rule"], seen.position["suicide"] = POSITIONAL, False
        return seen

    def _mind_for(self, size: int) -> _Mind:
        if size not in self._loaded:
            model = self._model or load_any_model(best_shipped(size))
            with torch_threads(1):
                self._loaded[size] = model, any_evaluator(model, size, self._device)
        if self._mind is None or self._mind.size != size:
            model, evaluate = self._loaded[size]
            helper = ModelPlayer(model, evaluate, search_for_play(_SIDE_VISITS, model.sharp_policy), self._rng)
            self._mind = _Mind(size, model, Thinker(model, evaluate, size, self._threads, self._rng), helper)
        return self._mind
