"""Self-play games in compact form: moves and sparse targets. Planes are rebuilt from the moves."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from board import Game
from board.scoring import format_score
from selfplay.config import GameConfig

COUNTED, RESIGNED, UNFINISHED, SETTLED = range(4)  # a SETTLED game was counted early, by the network
POLICY_UNIT = 65535  # a policy weight of 1


class GameRecords(NamedTuple):
    """G games with M moves in all, whose policy targets have E entries in all."""

    komi: np.ndarray  # float32 [G]
    handicap: np.ndarray  # int16 [G, MAX_HANDICAP]: Black's stones, padded with NO_ACTION
    length: np.ndarray  # int32 [G]
    ending: np.ndarray  # int8 [G]
    outcome: np.ndarray  # int8 [G]: 1 if Black won, -1 if White did, else 0
    played_out: np.ndarray  # bool [G]: it could be neither resigned nor settled
    ownership: np.ndarray  # int8 [G, area], 1 for Black; meaningless where RESIGNED
    actions: np.ndarray  # int16 [M]
    values: np.ndarray  # float32 [M]: the search's value of the move played, for its player
    outlook: np.ndarray  # float32 [M]: the higher of the root's value and its best move's
    policy_length: np.ndarray  # int16 [M]
    policy_actions: np.ndarray  # int16 [E]
    policy_weights: np.ndarray  # uint16 [E], in parts of POLICY_UNIT

    @property
    def games(self) -> int:
        return len(self.length)

    @property
    def positions(self) -> int:
        return len(self.actions)

    @property
    def size(self) -> int:
        return math.isqrt(self.ownership.shape[1])


_FIRST_MOVE_FIELD, _FIRST_ENTRY_FIELD = map(GameRecords._fields.index, ("actions", "policy_actions"))
# What each field has a row for: 0 a game, 1 a move, 2 an entry.
_UNITS = [(at >= _FIRST_MOVE_FIELD) + (at >= _FIRST_ENTRY_FIELD) for at in range(len(GameRecords._fields))]


def starts(lengths: np.ndarray) -> np.ndarray:
    """Where each run begins in a flat array, and lastly where they all end."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def join(parts: Sequence[GameRecords]) -> GameRecords:
    return GameRecords(*map(np.concatenate, zip(*parts, strict=True)))


def split(records: GameRecords) -> list[GameRecords]:
    """Each game as records of its own, sharing the arrays."""
    moves = starts(records.length)
    bounds = [np.arange(records.games + 1), moves, starts(records.policy_length)[moves]]
    by_field = [bounds[unit] for unit in _UNITS]
    return [
        GameRecords(*(array[edges[game] : edges[game + 1]] for array, edges in zip(records, by_field, strict=True)))
        for game in range(records.games)
    ]


def select(records: GameRecords, chosen: np.ndarray) -> GameRecords:
    """The games where `chosen` (bool [G]) is true."""
    moves = np.repeat(chosen, records.length)
    masks = [chosen, moves, np.repeat(moves, records.policy_length)]
    return GameRecords(*(array[masks[unit]] for array, unit in zip(records, _UNITS, strict=True)))


def to_game(record: GameRecords, size: int, config: GameConfig) -> Game:
    """Replay the one game in `record`."""
    game = Game(size, float(record.komi[0]), ko=config.ko, suicide=config.suicide, max_moves=config.max_moves(size))
    if stones := [action for action in record.handicap[0].tolist() if action >= 0]:
        game.place_handicap(stones)
    game.play_all(record.actions)
    if record.ending[0] == RESIGNED:
        game.resign()
    elif record.ending[0] == SETTLED:
        game.declare(format_score(float(record.ownership.sum()) - game.komi))
    return game
