"""Running a comparison: a folder that resumes for each variant and seed, and a match for each seed."""

import functools
import json
import math
import re
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from alphazero.devices import pick_device, pick_threads
from alphazero.model import load_model
from alphazero.model_file import best_shipped
from alphazero.search import SearchConfig
from alphazero.storage import hold_folder, write_atomically
from selfplay.match_config import tournament_config
from selfplay.standings import Standings, as_csv
from selfplay.threads import Stop
from selfplay.tournament import Tournament
from training.comparing.config import Comparison
from training.comparing.results import Results, Trial, describe_model, gather
from training.config import FitConfig, LearningConfig, RunConfig
from training.corpus import Corpus, Reader, Sources, read_corpus
from training.game_store import GameStore
from training.history import ANCHOR, History, rate_snapshots
from training.own_games import own_games
from training.planning import first_model, plan_learning, plan_new_run
from training.pretraining import pretrain
from training.recipe import Flat, asked_settings, only_for
from training.run import train

COMPARISON_VERSION = 1
_RATE = "optimizer.learning_rate"
_TUNING_SEED, _MOST_DOUBLINGS = 0, 6
_OWN_POSITIONS = 60_000


class ComparisonRun:
    """Raises ValueError, with nothing written, if any variant cannot run.

    Fixed games come from `data`, or else from the shipped model's self-play. `on_progress` gets a phase and its share.
    """

    def __init__(
        self,
        config: Comparison,
        out: str | Path,
        data: Sources | None = None,
        *,
        device: str = "auto",
        threads: int | None = None,
        read: Reader = read_corpus,
        on_progress: Callable[[str, float], object] = lambda *_: None,
        stop: Stop = lambda: False,
    ) -> None:
        self.config, self.folder, self._show, self._stop = config, Path(out).expanduser(), on_progress, stop
        self._device, self._threads = pick_device(device), pick_threads(threads)
        if data and config.selfplay and not config.tune_rate:
            raise ValueError("self-play runs make their own games: leave out --data, or --selfplay")
        self._size = config.size or 9
        for name in config.variants:
            self._check(name)
        self._corpus = read(data, config.size, self._threads) if data else None
        self._size = self._corpus.size if self._corpus else self._size

    def run(self) -> Results:
        """Run what is left, and write the results. Raises KeyboardInterrupt once `stop` is true."""
        config, names = self.config, list(self.config.variants)
        with hold_folder(self.folder, "comparison"):
            self._claim_folder()
            if config.selfplay:
                self._warm_up()
            rates = {name: {_RATE: self._tune(name)} if config.tune_rate else {} for name in names}
            trials, matches = {name: list[Trial]() for name in names}, []
            for seed in range(1, config.seeds + 1):  # seed by seed, so that a machine's drift touches all alike
                for name in names:
                    learn = self._selfplay if config.selfplay else self._fit
                    trials[name].append(learn(name, f"seed-{seed}", rates[name] | {"seed": seed}))
                matches += [self._match(seed)] if config.games else []
            self._show("measuring speed", 0)
            models = {name: load_model(self._home(name) / "seed-1") for name in names}
            facts = {name: describe_model(model, self._device, self._threads) for name, model in models.items()}
            results = gather(facts, trials, matches)
            write_atomically(self.folder / "results.csv", as_csv(results.table).encode())
            write_atomically(self.folder / "results.json", _as_json(results._asdict()))
            return results

    def _settings(self, name: str, kind: type[LearningConfig]) -> Flat:
        own = self.config.settings | self.config.variants[name]
        if foreign := own.keys() - only_for(RunConfig if self.config.selfplay else FitConfig, own).keys():
            raise ValueError(
                f"{min(foreign)} is a setting only {'without' if self.config.selfplay else 'with'} --selfplay"
            )
        return only_for(kind, own) | {"size": self._size, "minutes": self.config.minutes}

    def _plan(self, name: str) -> LearningConfig:
        kind = RunConfig if self.config.selfplay else FitConfig
        asked = asked_settings(self.config.recipe, self._settings(name, kind), kind)
        return plan_new_run(asked, self._device, self._threads) if kind is RunConfig else plan_learning(kind, asked)

    def _check(self, name: str) -> None:
        try:
            first_model(self._plan(name))
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None

    def _claim_folder(self) -> None:
        path, games = self.folder / "comparison.json", self._corpus and self._corpus.checksum()
        wanted = _as_json(self.config.model_dump(exclude={"seeds"}) | {"data": games})
        if path.exists() and path.read_bytes() != wanted:
            raise ValueError(f"{self.folder} holds another comparison; only --seeds may change. Use another --out")
        if not path.exists() and any(each.name != "lock" for each in self.folder.iterdir()):
            raise ValueError(f"{self.folder} is not empty; use another folder")
        write_atomically(path, wanted)

    def _home(self, name: str) -> Path:
        place, slug = list(self.config.variants).index(name) + 1, re.sub(r"[^A-Za-z0-9.]+", "-", name)[:40].strip("-.")
        return self.folder / f"{place}-{slug}"

    def _games(self, *_: object) -> Corpus:
        if self._corpus is None:
            store, size = GameStore(self.folder / "games"), self._size
            if not list(store.newest_first(1)):
                show = functools.partial(self._show, "playing games to learn from")
                amount = max(2000, int(_OWN_POSITIONS * min(1.0, 4 * self.config.minutes))), SearchConfig().simulations
                model, compute = load_model(best_shipped(size)), (self._device, self._threads)
                store.write(0, own_games(model, size, *amount, *compute, show, self._stop).records)
            self._corpus = Corpus(size, next(store.newest_first(1)), Counter(), {})
        return self._corpus

    def _options(self, name: str, label: str) -> dict[str, Any]:
        def show(progress: Any) -> None:
            self._show(f"{name}, {label}", progress.done)

        return {"device": str(self._device), "threads": self._threads, "on_progress": show, "stop": self._stop}

    def _end_if_stopped(self) -> None:
        if self._stop():
            raise KeyboardInterrupt

    def _fit(self, name: str, label: str, extra: Flat) -> Trial:
        settings, out = self._settings(name, FitConfig) | extra, self._home(name) / label
        state = pretrain((), out, self.config.recipe, settings, read=self._games, **self._options(name, label)).state
        self._end_if_stopped()
        seconds, measures = [check.seconds for check in state.checks], ("accuracy", "policy_loss", "value_error")
        curves = {key: (seconds, [check.figures[key] for check in state.checks]) for key in measures}
        return Trial({"steps": state.steps} | {key: values[-1] for key, (_, values) in curves.items()}, curves)

    def _selfplay(self, name: str, label: str, extra: Flat) -> Trial:
        out = self._home(name) / label
        train(out, self.config.recipe, self._settings(name, RunConfig) | extra, **self._options(name, label))
        self._end_if_stopped()
        state, lines = (history := History.read(out)).state, history.metrics
        ratings = rate_snapshots(state.snapshots)
        curves = {
            "own_elo": ([each.seconds for each in state.snapshots], (ratings.elo - ratings.elo[ANCHOR]).tolist()),
            "games": ([0.0, *(line["seconds"] for line in lines)], [0.0, *(line["games"] for line in lines)]),
        }
        return Trial({"steps": state.steps, "games": state.games}, curves)

    def _warm_up(self) -> None:
        """A run's minutes include compiling and importing, which must not all fall on the first."""
        tiny = {"size": 3, "games": 8, "selfplay.parallel_games": 4, "learner.batch": 8, "network.blocks": 1}
        with tempfile.TemporaryDirectory() as folder:
            train(folder, settings=tiny, device=str(self._device), threads=self._threads)

    def _tune(self, name: str) -> float:
        """Halve or double the rate for as long as the held-out loss falls."""
        usual = self._plan(name).optimizer.learning_rate
        assert usual is not None

        @functools.cache
        def loss(doublings: int) -> float:
            rate = usual * 2.0**doublings
            try:
                figures = self._fit(name, f"rate-{rate:g}", {_RATE: rate, "seed": _TUNING_SEED}).figures
            except FloatingPointError:
                return math.inf
            return figures["policy_loss"] + figures["value_error"]

        best = 0
        while abs(best) < _MOST_DOUBLINGS:
            # Where all three diverge, the lowest rate comes first.
            if (better := min((best - 1, best, best + 1), key=loss)) == best:
                break
            best = better
        return usual * 2.0**best

    def _match(self, seed: int) -> Standings:
        config, played = self.config, [0]
        players = [
            {"player": str(self._home(name).resolve() / f"seed-{seed}"), "name": name} for name in config.variants
        ]
        rules = {"players": players, "games": config.games, "visits": config.visits, "size": self._size, "seed": seed}
        match = tournament_config(None, rules)

        def show(games: int) -> None:
            played[0] += games
            self._show(f"the match for seed {seed}", played[0] / (match.games * len(match.pairings)))

        table = Tournament(match, self.folder / f"match-{seed}", str(self._device)).run(self._threads, show, self._stop)
        self._end_if_stopped()
        return table


def _as_json(content: dict[str, Any]) -> bytes:
    return json.dumps({"version": COMPARISON_VERSION, **content}, indent=1, default=str).encode()
