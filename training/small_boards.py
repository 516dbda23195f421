"""A run begins on smaller boards, whose games teach captures, eyes and counting for a fraction of the work."""

from training.config import RunConfig
from training.history import RunState

_FEWEST_MINUTES = 0.5  # a shorter run would hardly reach its own board
_LEAST_SHARE = 0.25  # of its positions: till then, a board may use the time of the later small ones


def board_to_play(config: RunConfig, state: RunState, time_gone: float) -> int:
    """The size for the next games. `state` remembers it, so that a longer limit never goes back."""
    ladder = config.small_boards
    stages = [(size, count) for size, count in zip(ladder.sizes, ladder.positions, strict=True) if size < config.size]
    # A run limited by games is to play them all on its own board.
    fits = config.games is None and (config.minutes or 0) >= _FEWEST_MINUTES
    suits = config.start_from is None and config.network.heads != "flat"
    positions, total = 0, sum(count for _, count in stages)
    for size, count in stages if fits and suits else ():
        positions += count
        # Starting up and compiling can take all of the first board's time before it has had a game.
        part = positions / total if state.positions >= _LEAST_SHARE * positions else 1.0
        if size >= state.board and state.positions < positions and time_gone < ladder.share * part:
            state.board = size
            return size
    state.board = config.size
    return config.size
