"""The stages in order, each in a folder of its own that resumes."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from alphazero.devices import pick_device, pick_threads
from alphazero.evaluators import make_evaluator
from alphazero.model import Model, load_model
from alphazero.model_file import MODEL_NAME, model_header
from alphazero.rollout_model import RolloutModel
from alphazero.search.config import RolloutConfig
from alphazero.settings import checked
from alphazero.storage import hold_folder
from selfplay.match_config import tournament_config
from selfplay.threads import Stop
from selfplay.tournament import Tournament
from training.alphago.config import STAGES, FinalConfig, stage_settings
from training.alphago.reinforce import ReinforceConfig, ReinforceLesson
from training.alphago.value_games import ValueConfig, value_corpus
from training.config import FitConfig
from training.corpus import Corpus, Reader, Sources, read_corpus
from training.examples import LastPositions
from training.fit_folder import FitFolder
from training.game_store import GameStore
from training.lessons import GamesLesson, Lesson
from training.planning import first_model, plan_learning
from training.recipe import Flat, flatten

Config = TypeVar("Config", bound=FitConfig)
Figures = dict[str, Any]
_KINDS = {"supervised": FitConfig, "rollout": FitConfig, "reinforced": ReinforceConfig, "value": ValueConfig}


@contextlib.contextmanager
def _naming(stage: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{stage}: {error}") from None


class Pipeline:
    """Raises ValueError, with nothing written, if any stage's settings are bad.

    `settings` override the recipe: `size`, `seed`, and such as {"value.minutes": 2}. `on_progress` gets a phase and
    its share.
    """

    def __init__(
        self,
        games: Sources,
        out: str | Path,
        recipe: str | Path = "small",
        settings: Mapping[str, Any] | None = None,
        *,
        device: str = "auto",
        threads: int | None = None,
        read: Reader = read_corpus,
        on_progress: Callable[[str, float], object] = lambda *_: None,
        stop: Stop = lambda: False,
    ) -> None:
        self.folder, self._games, self._read, self._show, self._stop = (
            Path(out).expanduser(),
            games,
            read,
            on_progress,
            stop,
        )
        self._device, self._threads = pick_device(device), pick_threads(threads)
        self._shared, self._own = stage_settings(recipe, settings or {})
        self._folders = {stage: FitFolder(self.folder / stage) for stage in _KINDS}
        for stage, kind in _KINDS.items():
            with _naming(stage):
                first_model(plan_learning(kind, self._shared | self._own[stage]))
        self._final = checked(FinalConfig, self._own["search"])
        if (self.folder / MODEL_NAME).exists() and "parts" not in model_header(self.folder):
            raise ValueError(f"{self.folder} holds a {MODEL_NAME} that this command did not write; use another folder")

    def run(self, stage: str) -> Figures:
        """Do what is left of one stage, and return its measures. Raises KeyboardInterrupt once `stop` is true."""
        steps = [self._imitate, self._imitate, self._reinforce, self._learn_values, self._assemble]
        if stage not in STAGES:
            raise ValueError(f"the stage must be one of {', '.join(STAGES)}, not {stage!r}")
        figures = steps[STAGES.index(stage)](stage)
        if self._stop():
            raise KeyboardInterrupt
        return figures

    @property
    def size(self) -> int:
        """Once a stage has run."""
        return int(model_header(next(each.model for each in self._folders.values() if each.model.exists()))["size"])

    @functools.cached_property
    def _corpus(self) -> Corpus:
        return self._read(self._games, self._shared.get("size"), self._threads)

    def _plan(self, stage: str, kind: type[Config], derived: Flat) -> Config:
        with _naming(stage):
            return self._folders[stage].plan(kind, derived | self._shared | self._own[stage])

    def _finished(self, stage: str) -> Model:
        stored = self._folders[stage].stored(_KINDS[stage])
        if stored is None or stored.state.done < 1:
            raise ValueError(f"the stage {stage} must finish first, in {self.folder}")
        return load_model(self._folders[stage].model)

    def _learn(self, stage: str, lesson: Lesson, first: Model | None = None) -> Figures:
        compute = self._device, self._threads
        state = (
            self._folders[stage].learn(lesson, *compute, lambda at: self._show(stage, at.done), self._stop, first).state
        )
        return {
            "seconds": round(state.seconds),
            "steps": state.steps,
            **(state.checks[-1].figures if state.checks else {}),
        }

    def _imitate(self, stage: str) -> Figures:
        return self._learn(stage, GamesLesson(self._plan(stage, FitConfig, {"size": self._corpus.size}), self._corpus))

    def _reinforce(self, stage: str) -> Figures:
        first = self._finished("supervised")
        derived = flatten(
            {"size": first.size, "network": first.network.config.model_dump(), "moves": first.moves.model_dump()}
        )
        config, pool = self._plan(stage, ReinforceConfig, derived), self.folder / stage / "pool"
        return self._learn(stage, ReinforceLesson(config, first, pool, self._device, self._threads), first)

    def _learn_values(self, stage: str) -> Figures:
        policies = self._finished("supervised"), self._finished("reinforced")
        config, home = self._plan(stage, ValueConfig, {"size": policies[0].size}), self.folder / stage
        # Named after the policies, so that games by earlier ones are never mixed in.
        store = GameStore(home / f"games-{policies[1].checksum():08x}")
        one, two = (make_evaluator(policy, config.size, self._device) for policy in policies)
        show = functools.partial(self._show, "playing games for the value network")
        with hold_folder(home, "run"):
            corpus = value_corpus(config, store, (one, two), self._threads, show, self._stop)
        return self._learn(stage, GamesLesson(config, corpus, LastPositions)) | {"positions": corpus.records.games}

    def _assemble(self, stage: str) -> Figures:
        roles, final = {"priors": "supervised", "rollout": "rollout", "value": "value"}, self._final
        parts = {role: self._finished(source) for role, source in roles.items()}
        search = RolloutConfig(**final.model_dump(exclude={"games", "visits"}))
        (bot := RolloutModel(parts["priors"].size, search, parts)).save(self.folder / MODEL_NAME)
        if not final.games:
            return {}
        places = {"AlphaGo": self.folder, "reinforced policy": self.folder / "reinforced"}
        players = [{"name": name, "player": str(path.resolve())} for name, path in places.items()]
        match = tournament_config(
            None, {"players": players, "size": bot.size, "games": final.games, "visits": final.visits}
        )
        out, played = self.folder / f"match-{bot.checksum():08x}-{final.visits}", [0]

        def show(games: int) -> None:
            played[0] += games
            self._show(stage, played[0] / final.games)

        table = Tournament(match, out, str(self._device)).run(self._threads, show, self._stop)
        return {"score_against_reinforced": table["score"], "games": table["games"]}
