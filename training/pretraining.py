"""Pretraining on game records."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from selfplay.threads import Stop
from training.config import FitConfig
from training.corpus import Reader, Sources, read_corpus
from training.fit_folder import FitFolder, FitReport
from training.fitting import FitState
from training.lessons import GamesLesson
from training.parallel.crew import Hardware, with_crew
from training.recipe import asked_settings


def pretrain(
    games: Sources,
    out: str | Path,
    recipe: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    *,
    device: str = "auto",
    threads: int | None = None,
    read: Reader = read_corpus,
    on_progress: Callable[[FitState], object] = lambda _: None,
    stop: Stop = lambda: False,
    **top_settings: Any,
) -> FitReport:
    """Train on SGF files, folders, archives or runs, in the folder `out`, resuming what is there.

    Settings and errors are as for `train`, with `steps` in place of `games` as a limit.
    """
    folder, given = FitFolder(out), {**(settings or {}), **top_settings}

    def lead(hardware: Hardware) -> FitReport:
        asked = asked_settings(recipe, given, FitConfig)
        if given.get("size") is None:
            asked.pop("size", None)  # the games decide it, not the recipe
        config = folder.plan(FitConfig, asked)  # before the games, which can take a minute to read
        corpus = read(games, config.size if "size" in asked or folder.model.exists() else None, hardware.threads)
        if corpus.size != config.size:
            config = folder.plan(FitConfig, asked | {"size": corpus.size})
        return folder.learn(GamesLesson(config, corpus), hardware, on_progress, stop)

    return with_crew(device, threads, lead)
