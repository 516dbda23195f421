"""The short matches that end a run: against its own early self, and against GNU Go."""

import time
from collections.abc import Iterator

import torch

from alphazero.model import load_model
from alphazero.search.config import search_for_play
from selfplay.entrants import Entrant, make_entrant, model_entrant
from selfplay.gtp_player import find_gnugo
from selfplay.match import play_match
from selfplay.match_config import DEFAULT_VISITS, MatchConfig, PlayerConfig
from selfplay.referee import MatchGame
from selfplay.tally import Tally
from selfplay.threads import Stop
from training.config import RunConfig
from training.history import ANCHOR
from training.run_folder import RunFolder

_EARLY_VISITS, _EARLY_GAMES = 16, 40
_EARLY_SECONDS, _ALL_SECONDS = 15, 50


def closing_matches(
    folder: RunFolder, config: RunConfig, device: torch.device, threads: int, stop: Stop
) -> Iterator[str]:
    """A line for each opponent. Games that do not end in time, or that GNU Go forfeits, are left out."""
    started, size, model = time.monotonic(), config.size, load_model(folder.model)

    def play(opponent: Entrant, visits: int, games: int, until: float) -> str:
        ours = model_entrant("", model, search_for_play(visits), size, device)
        match, played = MatchConfig(games=games, size=size, komi=config.game.komi, seed=config.seed), list[MatchGame]()
        play_match(
            ours, opponent, match, threads, on_game=played.append, stop=lambda: stop() or time.monotonic() > until
        )
        return f"Against {opponent.name}, at {visits} visits: {Tally.of([g.outcome for g in played if not g.forfeit])}"

    if (path := folder.early_model if folder.early_model.exists() else folder.snapshot(ANCHOR)).exists():
        early = load_model(path)
        rival = model_entrant(
            f"itself after {early.games:,} games", early, search_for_play(_EARLY_VISITS), size, device
        )
        yield play(rival, _EARLY_VISITS, _EARLY_GAMES, started + _EARLY_SECONDS)
    if find_gnugo() is None:
        yield "GNU Go is not installed. With `gnugo` on the PATH, the same command plays it."
        return
    gnugo = make_entrant(PlayerConfig(player="gnugo", name="GNU Go level 10"), size, device)
    # A short run should not end with a match that is longer than itself.
    seconds = min(_ALL_SECONDS, max(20.0, 60 * (config.minutes or 0)))
    yield play(gnugo, DEFAULT_VISITS, min(40, 6 * threads), started + seconds)
