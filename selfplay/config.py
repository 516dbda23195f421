"""The settings of self-play."""

from typing import Literal

from pydantic import Field

from alphazero.settings import Settings
from board.position import MAX_KOMI, Boards, new_boards

MAX_HANDICAP, MAX_MOVE_CAP = 9, 10


class GameConfig(Settings):
    komi: float | None = Field(default=None, ge=-MAX_KOMI, le=MAX_KOMI)  # by default 7 up to 9x9, else 7.5
    ko: Literal["positional", "situational", "simple"] = "positional"
    suicide: bool = False
    move_cap: float = Field(default=3.0, ge=1, le=MAX_MOVE_CAP)  # in moves for each point of the board; paper: 2
    komi_spread: float = Field(default=2.0, ge=0, le=50)  # the standard deviation of komi; paper: 0
    handicap_share: float = Field(default=0.05, ge=0, le=1)  # paper: 0
    max_handicap: int = Field(default=4, ge=2, le=MAX_HANDICAP)

    def max_moves(self, size: int) -> int:
        return int(self.move_cap * size * size)

    def new_boards(self, count: int, size: int) -> Boards:
        moves = self.max_moves(size)
        return new_boards(count, size, moves + MAX_HANDICAP + 1, self.komi, self.ko, self.suicide, moves)


class SelfPlayConfig(Settings):
    parallel_games: int | None = Field(default=None, ge=1, le=16384)  # by default 32 a thread, more on a GPU
    moves_per_turn: int | None = Field(default=None, ge=1, le=1000)  # made in each game between bouts of learning
    overlap: bool | None = None  # play on while the learner works; by default, on a GPU
    # Its weights are the learner's, averaged over about this share of the steps so far.
    average_share: float = Field(default=0.0, ge=0, le=1)
    sampled_moves: int = Field(default=0, ge=0)  # opening moves drawn from the search's policy; paper: 30
    # A game ends, with the network's count, once the mean of 1 - |ownership| is under this.
    settled_doubt: float = Field(default=0.0, ge=0, le=0.5)
    resign: bool = False  # paper: true
    played_out_share: float = Field(default=0.1, gt=0, le=1)  # of games, which are neither resigned nor settled
    resign_error: float = Field(default=0.05, gt=0, lt=1)
