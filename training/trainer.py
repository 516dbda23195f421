"""The loop of a run: take a turn's games, learn from them, and hand out the new weights."""

import contextlib
import copy
import math
import time
from collections.abc import Callable, Iterator

import numpy as np

from alphazero.evaluators.fp32 import Fp32Evaluator
from alphazero.model import Model, blend
from selfplay.records import GameRecords, join, split, to_game
from selfplay.resignation import NEVER, ResignationTuner
from selfplay.threads import Stop
from training.batches import Batch
from training.gating import gate_is_due, passes_gate
from training.health import RECENT_GAMES, RecentGames, diagnose, diagnose_cluster
from training.history import ANCHOR, rate_snapshots
from training.monitor import Monitor, Progress
from training.optimizers import rate_factor
from training.parallel.crew import Hardware
from training.parallel.modes import make_games, make_learner, open_cluster
from training.prefetch import made_ahead
from training.rating import Rater
from training.run_folder import Checkpoint, RunFolder
from training.small_boards import board_to_play
from training.turns import GameSource, Orders
from training.window import Window

EARLY_SHARE = 0.1  # of the run: when the model for the closing match is set aside
_OVERFLOW_CHECKS = 2  # positions: it runs on the CPU, whatever the network
_UNSEEN_MEMORY = 0.7  # of the running means of the losses on new games
_PLAYING, _LEARNING, _CALIBRATING, _VALIDATING = range(4)  # each has its own stream of random numbers


class Trainer:
    """Goes on from `start`. `started` is the `time.monotonic()` from which this sitting's time counts."""

    def __init__(
        self,
        folder: RunFolder,
        start: Checkpoint,
        hardware: Hardware,
        started: float,
        on_progress: Callable[[Progress], None],
        stop: Stop,
    ) -> None:
        self._folder, self._start, self._hardware, self._stop = folder, start, hardware, stop
        self.config, self.state, self.model = start.config, copy.deepcopy(start.state), start.model
        self._origin, self._saved_at = started - start.state.seconds, time.monotonic()
        self._began = self._saved_at
        self._monitor = Monitor(folder.metrics, self.progress, on_progress)
        self._resignation = ResignationTuner(self.config.selfplay.resign_error)
        self._recent, self._rater = RecentGames(self.config.size), Rater(self.config, folder, *hardware[:2])
        self._ratings, self._speed = rate_snapshots(self.state.snapshots), 0.0
        self._unsaved: list[GameRecords] = []
        self._games = GameSource()  # these two stand in until `run` has made the real ones
        self._learner_figures: Callable[[], dict[str, float]] = dict
        self._phase, self._resign_below = "starting", NEVER
        self._losses: dict[str, float] = {}
        self._unseen_losses: dict[str, float] = {}
        self._recent_games: dict[str, float] = {}
        self._warnings: list[str] = []

    def run(self) -> Progress:
        """Train until a limit is reached or `stop` is true, and save."""
        if self._start_is_finished():
            return self._monitor.write()[0] if self.state.metrics_bytes == 0 else self.progress()
        with self._monitor, self._prepared():
            while not self._halted():
                self._learn()
                if self._done() >= 1:
                    break
                self._take_stock()
                self._play()
                self._save_if_due()
            self._phase = "finished" if self._done() >= 1 else "stopped"
            return self._save()

    def progress(self) -> Progress:
        state = self.state
        cluster = self._games.figures() | self._learner_figures()
        return Progress(
            seconds=round(self._seconds(), 2),
            games=state.games,
            evaluations=self._start.state.evaluations + self._games.evaluations,
            positions=state.positions,
            steps=state.steps,
            done=round(min(1.0, self._done()), 4),
            phase=self._phase,
            board=state.board or self.config.size,
            evaluator=self._games.evaluator_name,
            losses=self._losses,
            unseen_losses=self._unseen_losses,
            recent_games=self._recent_games,
            resign_below=None if self._resign_below == NEVER else round(self._resign_below, 2),
            wrong_resignations=self._resignation.wrong_share,
            elo=self._ratings.gap(-1, ANCHOR).elo if len(self._ratings.elo) > 1 else None,
            warnings=[*self._warnings, *diagnose_cluster(cluster, time.monotonic() - self._began)],
            learning_seconds=round(state.learning_seconds, 2),
            rating_seconds=round(state.rating_seconds, 2),
            gates_held=state.gates_held,
            gates_passed=state.gates_passed,
            cluster=cluster,
        )

    def _seconds(self) -> float:
        return self.state.seconds if self._phase == "idle" else time.monotonic() - self._origin

    def _start_is_finished(self) -> bool:
        minutes, games = self.config.minutes, self.config.games
        out_of_time = minutes is not None and self.state.seconds >= 60 * minutes
        if finished := out_of_time or (games is not None and self.state.games >= games and not self._steps_owed()):
            self._phase = "idle"
        return finished

    def _time_gone(self) -> float:
        return self.config.time_gone(self._seconds())

    def _done(self) -> float:
        return max(self._time_gone(), self.state.games / self.config.games if self.config.games else 0.0)

    def _halted(self) -> bool:
        return self._time_gone() >= 1 or self._stop() or self._monitor.error is not None

    def _rng(self, purpose: int, count: int) -> np.random.Generator:
        return np.random.default_rng([self.config.seed, purpose, count])

    @contextlib.contextmanager
    def _prepared(self) -> Iterator[None]:
        config, seed = self.config, [self.config.seed, _PLAYING, self.state.evaluations]
        with open_cluster(config), contextlib.ExitStack() as stack:
            self._games = make_games(config, self._hardware, seed, self._start.unfinished)
            stack.callback(self._games.close)
            self._learner = make_learner(self.model.network, config, self._hardware, self._halted)
            stack.callback(self._learner.close)
            self._learner_figures = self._learner.figures
            if self._start.learner:
                self._learner.restore(*self._start.learner)
            self._window = Window(config.on_board(board_to_play(config, self.state, self._time_gone())))
            self._reload_window()
            yield

    def _reload_window(self) -> None:
        shards, positions, games = [], 0, 0
        for shard in self._folder.games.newest_first(self.state.shards):
            shards.append(shard)
            positions, games = positions + shard.positions, games + shard.games
            if positions >= self._window.capacity(self.state.positions) or games >= self.config.window.max_games:
                break
        for shard in reversed(shards):
            self._window.add(shard, self.state.positions)
        for shard in reversed(shards[:8]):
            self._observe(split(shard)[-2 * RECENT_GAMES :])

    def _play(self) -> None:
        self._phase, started, evaluations = "self-play", time.monotonic(), self._games.evaluations
        if (size := board_to_play(self.config, self.state, self._time_gone())) != self._window.size:
            self._window, self._unseen_losses = Window(self.config.on_board(size)), {}
        orders = Orders(self.model, size, self._resign_below if self.config.selfplay.resign else NEVER)
        games = self._games.play(orders, self._halted)
        # Games that are played in the background may have needed no wait, and then only the mean says anything.
        now, total = time.monotonic() + 1e-3, self._games.evaluations
        self._speed = max((total - evaluations) / (now - started), total / (now - self._began))
        if positions := self._take(games):
            self._validate(positions)

    def _take(self, games: list[GameRecords]) -> int:
        """Count new games, and return their positions."""
        state, before = self.state, self.state.positions
        room = self.config.games and max(0, self.config.games - state.games)
        # Resigning before the first move, as at a hopeless komi, leaves nothing to learn from.
        if games := [game for game in games if game.positions and game.size == self._window.size][:room]:
            records = join(games)
            state.games, state.positions = state.games + records.games, state.positions + records.positions
            self._window.add(records, state.positions)
            if records.size == self.config.size:  # the smaller boards' games are learned from, but not kept
                self._unsaved += games
                self._observe(games)
        return state.positions - before

    def _observe(self, games: list[GameRecords]) -> None:
        for game in games:
            self._resignation.add(game, self._resign_below)
            self._recent.add(game)
        self._resign_below, self._recent_games = self._resignation.threshold(), self._recent.figures()

    def _validate(self, new_positions: int) -> None:
        count, rng = min(self.config.learner.batch, new_positions), self._rng(_VALIDATING, self.state.games)
        if self.state.steps and count == self.config.learner.batch:
            losses, before = self._learner.measure(self._window.sample(count, rng, new_positions)), self._unseen_losses
            self._unseen_losses = {
                name: round(loss + _UNSEEN_MEMORY * (before.get(name, loss) - loss), 4)
                for name, loss in losses.items()
                if np.isfinite(loss)
            }

    def _take_stock(self) -> None:
        """Rate the model if there is time for it, note how games begin, and look for trouble."""
        state = self.state
        if self._rater.is_due(state, self.model, self._seconds(), self._speed):
            self._phase = "rating"
            self._rater.rate(state, self._seconds, self._halted)
            self._ratings = rate_snapshots(state.snapshots)
        if state.games >= 1.3 * max(map(int, state.openings), default=RECENT_GAMES // 4) and self._recent_games:
            state.openings[str(state.games)] = self._recent.first_moves()
        state.seconds = self._seconds()
        self._warnings = diagnose(state, self._recent_games, self._losses, self._unseen_losses, self._ratings)

    def _steps_owed(self) -> int:
        return int(self.state.positions * self.config.learner.reuse / self.config.learner.batch) - self.state.steps

    def _learn(self) -> None:
        config, state, steps_before = self.config, self.state, self.state.steps
        while self._window.positions and not self._halted():
            if gate_is_due(config, state):
                self._gate()
                continue
            if self._steps_owed() <= 0:
                break
            self._take_steps()
        if state.steps > steps_before:
            if config.gate.enabled:
                self._learner.check_finite()
            else:
                self._adopt(self._candidate(state.steps - steps_before))
            self._losses = {name: round(loss, 4) for name, loss in self._learner.losses().items()}

    def _take_steps(self) -> None:
        """Those that are owed, or fewer if a gate or a halt comes first."""
        config, state, window = self.config, self.state, copy.copy(self._window)  # a save may add games to it

        def batch_for(step: int) -> Batch[np.ndarray]:
            return window.sample(config.learner.batch, self._rng(_LEARNING, step))

        self._phase, started = "learning", time.monotonic()
        steps = range(state.steps, state.steps + self._steps_owed())
        with contextlib.closing(made_ahead(batch_for, steps, self._hardware)) as batches:
            for batch in batches:
                self._learner.step(batch, rate_factor(config.optimizer, state.steps, self._done()))
                state.steps += 1
                state.learning_seconds += time.monotonic() - started
                self._save_if_due()
                if self._halted() or gate_is_due(config, state):
                    break
                started = time.monotonic()

    def _candidate(self, new_steps: int | None = None) -> Model:
        """The learner's weights; or, given the steps since the model in use, a running average with that."""
        config, network = self.config, self._learner.snapshot()
        span = config.selfplay.average_share * self.state.steps
        if new_steps and span:
            blend(network, self.model.network, math.exp(-new_steps / span))
        calibration = self._window.calibration(self._rng(_CALIBRATING, self.state.steps))
        return Model(network, config.moves, calibration, config.for_model(), self.state.games)

    def _adopt(self, model: Model) -> None:
        assert model.calibration is not None
        # Finite weights can still overflow; this raises if they do.
        Fp32Evaluator(model.network)(*(array[:_OVERFLOW_CHECKS] for array in model.calibration))
        if not self.state.early_model_saved and self._done() >= EARLY_SHARE:
            self.model.save(self._folder.early_model)
            self.state.early_model_saved = True
        self.model = model

    def _gate(self) -> None:
        self._phase, candidate, (device, threads, _) = "gating", self._candidate(), self._hardware
        models = candidate, self.model
        if passes_gate(self.config, self.state, models, device, threads, self._save_if_due, self._halted):
            self._adopt(candidate)

    def _save_if_due(self) -> None:
        if time.monotonic() - self._saved_at >= self.config.storage.checkpoint_seconds:
            self._save()

    def _save(self) -> Progress:
        finished, unfinished = self._games.pause()
        self._take(finished)
        state, folder, learner = self.state, self._folder, self._learner.pack()
        if self._unsaved:
            folder.games.write(state.shards, join(self._unsaved))
            state.shards += 1
            folder.add_sample(state.games, to_game(self._unsaved[-1], self.config.size, self.config.game))
            self._unsaved = []
        progress, state.metrics_bytes = self._monitor.write()
        state.seconds, state.evaluations = self._seconds(), progress.evaluations
        folder.save(Checkpoint(self.config, state, self.model, learner, tuple(unfinished)))
        self._rater.tidy(state)
        self._saved_at = time.monotonic()
        if self._monitor.error:
            raise self._monitor.error
        return progress
