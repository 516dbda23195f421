"""Running a comparison: a folder that resumes for each variant and seed, and a match for each seed."""

import functools
import json
import math
import re
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from alphazero.model import load_model
from alphazero.model_file import best_shipped
from alphazero.search import SearchConfig
from alphazero.settings import errors_of
from alphazero.storage import hold_folder, write_atomically
from selfplay.standings import Standings, as_csv
from training.comparing.config import Comparison
from training.comparing.results import Results, Trial, describe_model, gather
from training.config import FitConfig, LearningConfig, RunConfig
from training.corpus import Corpus, Sources
from training.game_store import GameStore
from training.history import ANCHOR, History, rate_snapshots
from training.own_games import own_games
from training.planning import first_model, plan_learning, plan_new_run
from training.pretraining import pretrain
from training.recipe import Flat, asked_settings, only_for
from training.run import train
from training.workbench import Workbench

COMPARISON_VERSION = 1
_RATE = "optimizer.learning_rate"
_TUNING_SEED, _MOST_DOUBLINGS = 0, 6
_OWN_POSITIONS = 60_000


class ComparisonRun:
    """Raises ValueError, with nothing written, if any variant cannot run.

    Fixed games come from `data`, or else from the shipped model's self-play.
    """

    def __init__(
        self, config: Comparison, out: str | Path, data: Sources | None = None, bench: Workbench | None = None
    ) -> None:
        self.config, self.folder, self._bench = config, Path(out).expanduser(), bench or Workbench()
        if data and config.selfplay and not config.tune_rate:
            raise ValueError("self-play runs make their own games: leave out --data, or --selfplay")
        self._size = config.size or 9
        for name in config.variants:
            with errors_of(name):
                first_model(self._plan(name))
        self._corpus = self._bench.read(data, config.size, self._bench.threads) if data else None
        self._size = self._corpus.size if self._corpus else self._size

    def run(self) -> Results:
        """Run what is left, and write the results."""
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
            self._bench.show("measuring speed", 0)
            models = {name: load_model(self._home(name) / "seed-1") for name in names}
            facts = {
                name: describe_model(model, self._bench.device, self._bench.threads) for name, model in models.items()
            }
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
        return (
            plan_new_run(asked, self._bench.device, self._bench.threads)
            if kind is RunConfig
            else plan_learning(kind, asked)
        )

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
            if (records := next(store.newest_first(1), None)) is None:
                positions = max(2000, int(_OWN_POSITIONS * min(1.0, 4 * self.config.minutes)))
                model, simulations = load_model(best_shipped(size)), SearchConfig().simulations
                store.write(0, records := own_games(model, size, positions, simulations, self._bench).records)
            self._corpus = Corpus(size, records, Counter(), {})
        return self._corpus

    def _fit(self, name: str, label: str, extra: Flat) -> Trial:
        settings, out = self._settings(name, FitConfig) | extra, self._home(name) / label
        options = self._bench.options(lambda _: f"{name}, {label}")
        state = pretrain((), out, self.config.recipe, settings, read=self._games, **options).state
        self._bench.end_if_stopped()
        seconds, measures = [check.seconds for check in state.checks], ("accuracy", "policy_loss", "value_error")
        curves = {key: (seconds, [check.figures[key] for check in state.checks]) for key in measures}
        return Trial({"steps": state.steps} | {key: values[-1] for key, (_, values) in curves.items()}, curves)

    def _selfplay(self, name: str, label: str, extra: Flat) -> Trial:
        out, options = self._home(name) / label, self._bench.options(lambda _: f"{name}, {label}")
        train(out, self.config.recipe, self._settings(name, RunConfig) | extra, **options)
        self._bench.end_if_stopped()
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
            train(folder, settings=tiny, device=str(self._bench.device), threads=self._bench.threads)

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
        models = {name: self._home(name) / f"seed-{seed}" for name in self.config.variants}
        rules = {"games": self.config.games, "visits": self.config.visits, "size": self._size, "seed": seed}
        return self._bench.play(models, self.folder / f"match-{seed}", f"the match for seed {seed}", **rules)


def _as_json(content: dict[str, Any]) -> bytes:
    return json.dumps({"version": COMPARISON_VERSION, **content}, indent=1, default=str).encode()
