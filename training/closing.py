"""The short matches that end a run: against its own early self, and against GNU Go."""

import time
from collections.abc import Iterator
from pathlib import Path

from alphazero.model import load_model
from alphazero.search.config import search_for_play
from selfplay.entrants import Entrant, make_entrant, model_entrant
from selfplay.gtp_player import find_gnugo
from selfplay.match import play_match
from selfplay.match_config import DEFAULT_VISITS, MatchConfig, PlayerConfig
from selfplay.referee import MatchGame
from selfplay.tally import Tally
from training.config import RunConfig
from training.history import ANCHOR
from training.run_folder import RunFolder
from training.workbench import Workbench

_EARLY_VISITS, _EARLY_GAMES = 16, 40
_EARLY_SECONDS, _ALL_SECONDS = 15, 50


def _play(run: Path, config: RunConfig, bench: Workbench, rival: Entrant, visits: int, games: int, until: float) -> str:
    """Games that do not end in time, or that the rival forfeits, are left out."""
    model = load_model(run)
    ours = model_entrant("", model, search_for_play(visits, model.sharp_policy), config.size, bench.device)
    match, played = (
        MatchConfig(games=games, size=config.size, komi=config.game.komi, seed=config.seed),
        list[MatchGame](),
    )
    play_match(
        ours, rival, match, bench.threads, on_game=played.append, stop=lambda: bench.stop() or time.monotonic() > until
    )
    return f"Against {rival.name}, at {visits} visits: {Tally.of([g.outcome for g in played if not g.forfeit])}"


def play_gnugo(run: Path, config: RunConfig, bench: Workbench, games: int, until: float) -> str:
    if find_gnugo() is None:
        return "GNU Go is not installed. With `gnugo` on the PATH, the same command plays it."
    gnugo = make_entrant(PlayerConfig(player="gnugo", name="GNU Go level 10"), config.size, bench.device)
    return _play(run, config, bench, gnugo, DEFAULT_VISITS, games, until)


def closing_matches(folder: RunFolder, config: RunConfig, bench: Workbench) -> Iterator[str]:
    """A line for each opponent."""
    started = time.monotonic()
    if (path := folder.early_model if folder.early_model.exists() else folder.snapshot(ANCHOR)).exists():
        early = load_model(path)
        search = search_for_play(_EARLY_VISITS, early.sharp_policy)
        rival = model_entrant(f"itself after {early.games:,} games", early, search, config.size, bench.device)
        yield _play(folder.path, config, bench, rival, _EARLY_VISITS, _EARLY_GAMES, started + _EARLY_SECONDS)
    # A short run should not end with a match that is longer than itself.
    seconds = min(_ALL_SECONDS, max(20.0, 60 * (config.minutes or 0)))
    yield play_gnugo(folder.path, config, bench, min(40, 6 * bench.threads), started + seconds)
