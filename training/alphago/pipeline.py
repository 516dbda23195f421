"""The stages in order, each in a folder of its own that resumes."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from alphazero.evaluators import make_evaluator
from alphazero.model import Model, load_model
from alphazero.model_file import MODEL_NAME, model_header
from alphazero.rollout_model import RolloutModel
from alphazero.search.config import RolloutConfig
from alphazero.settings import checked, errors_of
from alphazero.storage import hold_folder
from training.alphago.config import STAGES, FinalConfig, stage_settings
from training.alphago.reinforce import ReinforceConfig, ReinforceLesson
from training.alphago.value_games import ValueConfig, value_corpus
from training.config import FitConfig
from training.corpus import Corpus, Sources
from training.examples import LastPositions
from training.fit_folder import FitFolder
from training.game_store import GameStore
from training.lessons import GamesLesson, Lesson
from training.planning import first_model, plan_learning
from training.recipe import Flat, flatten
from training.workbench import Workbench

Config = TypeVar("Config", bound=FitConfig)
Figures = dict[str, Any]
_KINDS = {"supervised": FitConfig, "rollout": FitConfig, "reinforced": ReinforceConfig, "value": ValueConfig}


class Pipeline:
    """Raises ValueError, with nothing written, if any stage's settings are bad.

    `settings` override the recipe: `size`, `seed`, and such as {"value.minutes": 2}.
    """

    def __init__(
        self,
        games: Sources,
        out: str | Path,
        recipe: str | Path = "small",
        settings: Mapping[str, Any] | None = None,
        bench: Workbench | None = None,
    ) -> None:
        self.folder, self._games, self._bench = Path(out).expanduser(), games, bench or Workbench()
        self._shared, self._own = stage_settings(recipe, settings or {})
        self._folders = {stage: FitFolder(self.folder / stage) for stage in _KINDS}
        for stage, kind in _KINDS.items():
            with errors_of(stage):
                first_model(plan_learning(kind, self._shared | self._own[stage]))
        self._final = checked(FinalConfig, self._own["search"])
        if (self.folder / MODEL_NAME).exists() and "parts" not in model_header(self.folder):
            raise ValueError(f"{self.folder} holds a {MODEL_NAME} that this command did not write; use another folder")

    def run(self, stage: str) -> Figures:
        """Do what is left of one stage, and return its measures."""
        steps = [self._imitate, self._imitate, self._reinforce, self._learn_values, self._assemble]
        if stage not in STAGES:
            raise ValueError(f"the stage must be one of {', '.join(STAGES)}, not {stage!r}")
        return steps[STAGES.index(stage)](stage)

    @property
    def size(self) -> int:
        """Once a stage has run."""
        return int(model_header(next(each.model for each in self._folders.values() if each.model.exists()))["size"])

    @functools.cached_property
    def _corpus(self) -> Corpus:
        return self._bench.read(self._games, self._shared.get("size"), self._bench.threads)

    def _plan(self, stage: str, kind: type[Config], derived: Flat) -> Config:
        with errors_of(stage):
            return self._folders[stage].plan(kind, derived | self._shared | self._own[stage])

    def _finished(self, stage: str) -> Model:
        stored = self._folders[stage].stored(_KINDS[stage])
        if stored is None or stored.state.done < 1:
            raise ValueError(f"the stage {stage} must finish first, in {self.folder}")
        return load_model(self._folders[stage].model)

    def _learn(self, stage: str, lesson: Lesson, first: Model | None = None) -> Figures:
        bench, folder = self._bench, self._folders[stage]
        report = folder.learn(lesson, bench.hardware, lambda at: bench.show(stage, at.done), bench.stop, first)
        bench.end_if_stopped()
        return {"seconds": round(report.state.seconds), "steps": report.state.steps, **report.state.checks[-1].figures}

    def _imitate(self, stage: str) -> Figures:
        return self._learn(stage, GamesLesson(self._plan(stage, FitConfig, {"size": self._corpus.size}), self._corpus))

    def _reinforce(self, stage: str) -> Figures:
        first = self._finished("supervised")
        derived = flatten({"network": first.network.config.model_dump(), "moves": first.moves.model_dump()})
        config, pool = self._plan(stage, ReinforceConfig, derived | {"size": first.size}), self.folder / stage / "pool"
        return self._learn(stage, ReinforceLesson(config, first, pool, self._bench.device, self._bench.threads), first)

    def _learn_values(self, stage: str) -> Figures:
        policies = self._finished("supervised"), self._finished("reinforced")
        config, home = self._plan(stage, ValueConfig, {"size": policies[0].size}), self.folder / stage
        # Named after the policies, so that games by earlier ones are never mixed in.
        store = GameStore(home / f"games-{policies[1].checksum():08x}")
        one, two = (make_evaluator(policy, config.size, self._bench.device) for policy in policies)
        with hold_folder(home, "run"):
            corpus = value_corpus(config, store, (one, two), self._bench)
        return self._learn(stage, GamesLesson(config, corpus, LastPositions)) | {"positions": corpus.records.games}

    def _assemble(self, stage: str) -> Figures:
        roles, final = {"priors": "supervised", "rollout": "rollout", "value": "value"}, self._final
        parts = {role: self._finished(source) for role, source in roles.items()}
        search = RolloutConfig(**final.model_dump(exclude={"games", "visits"}))
        (bot := RolloutModel(parts["priors"].size, search, parts)).save(self.folder / MODEL_NAME)
        if not final.games:
            return {}
        places = {"AlphaGo": self.folder, "reinforced policy": self.folder / "reinforced"}
        out = self.folder / f"match-{bot.checksum():08x}-{final.visits}"
        table = self._bench.play(places, out, stage, size=bot.size, games=final.games, visits=final.visits)
        return {"score_against_reinforced": table["score"], "games": table["games"]}
