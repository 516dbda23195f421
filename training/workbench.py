"""What a job of several phases is given: hardware, a reader of games, somewhere to show progress, and a way to stop."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from selfplay.match_config import tournament_config
from selfplay.standings import Standings
from selfplay.threads import Stop
from selfplay.tournament import Tournament
from training.corpus import Reader, read_corpus
from training.parallel.crew import own_hardware


class Workbench:
    """`show` gets a phase and its share. Once `stop` is true, the job saves and raises KeyboardInterrupt."""

    def __init__(
        self,
        device: str = "auto",
        threads: int | None = None,
        read: Reader = read_corpus,
        show: Callable[[str, float], object] = lambda *_: None,
        stop: Stop = lambda: False,
    ) -> None:
        self.hardware = own_hardware(device, threads)
        self.device, self.threads, _ = self.hardware
        self.read, self.show, self.stop = read, show, stop

    def end_if_stopped(self) -> None:
        if self.stop():
            raise KeyboardInterrupt

    def options(self, phase: Callable[[Any], str]) -> dict[str, Any]:
        """The keywords of `train` and its like. `phase` names their progress."""
        compute = {"device": str(self.device), "threads": self.threads, "stop": self.stop}
        return compute | {"on_progress": lambda progress: self.show(phase(progress), progress.done)}

    def play(self, models: Mapping[str, Path], out: Path, phase: str, **rules: Any) -> Standings:
        """A match among named models, which resumes."""
        players = [{"name": name, "player": str(path.resolve())} for name, path in models.items()]
        config, played = tournament_config(None, {"players": players, **rules}), 0

        def count(games: int) -> None:
            nonlocal played
            played += games
            self.show(phase, played / (config.games * len(config.pairings)))

        table = Tournament(config, out, str(self.device)).run(self.threads, count, self.stop)
        self.end_if_stopped()
        return table
