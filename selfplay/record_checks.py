"""Checking games that were read from a file, before kernels, which trust their input, replay them."""

import numpy as np

from board.jit import kernel, widen
from board.position import EMPTY, MAX_KOMI, MAX_SIZE, MIN_SIZE, NO_ACTION, Boards, new_boards, point_of
from board.rules import play, start_game
from selfplay.config import MAX_HANDICAP, MAX_MOVE_CAP
from selfplay.records import SETTLED, GameRecords, starts

_TYPES = ("f4", "i2", "i4", "i1", "i1", "?", "i1", "i2", "f4", "f4", "i2", "i2", "u2")


@kernel
def _all_on_empty_points(records: GameRecords, first_move: np.ndarray, boards: Boards) -> bool:
    position, log = boards.positions[0], boards.logs[0]
    for game in range(len(records.length)):
        start_game(position, log, records.komi[game], records.handicap[game])
        for move in range(first_move[game], first_move[game + 1]):
            action = widen(records.actions[move])
            if action < position.side**2 and position.stones[point_of(action, position.side)] != EMPTY:
                return False
            play(position, log, action, position.to_play)
    return True


def _is_sound(records: GameRecords) -> bool:
    games, moves, entries, area = records.komi.size, records.actions.size, records.policy_actions.size, records.size**2
    shapes = [(games,), (games, MAX_HANDICAP), *[(games,)] * 4, (games, area), *[(moves,)] * 4, *[(entries,)] * 2]
    if [(array.shape, array.dtype) for array in records] != list(zip(shapes, map(np.dtype, _TYPES), strict=True)):
        return False
    ranges = [
        (np.array(records.size), MIN_SIZE, MAX_SIZE),
        (records.komi, -MAX_KOMI, MAX_KOMI),
        (records.handicap, NO_ACTION, area - 1),
        (records.length, 0, MAX_MOVE_CAP * area),
        (records.ending, 0, SETTLED),
        (records.outcome, -1, 1),
        (records.ownership, -1, 1),
        (records.actions, 0, area),
        (records.values, -1.001, 1.001),
        (records.policy_length, 1, area + 1),
        (records.policy_actions, 0, area),
        (records.policy_weights, 1, np.inf),
    ]
    if not all(((low <= array) & (array <= high)).all() for array, low, high in ranges):
        return False
    if not games or records.length.sum() != moves or records.policy_length.sum() != entries:
        return False
    boards = new_boards(1, records.size, MAX_MOVE_CAP * area + MAX_HANDICAP)
    return _all_on_empty_points(records, starts(records.length), boards)


def checked_records(arrays: dict[str, np.ndarray], source: object) -> GameRecords:
    """Raises ValueError, naming `source`, unless the arrays are whole games of self-play."""
    if arrays.keys() != set(GameRecords._fields) or arrays["ownership"].ndim != 2:
        raise ValueError(f"{source} is damaged: it lacks the arrays of games")
    if not _is_sound(records := GameRecords(**arrays)):
        raise ValueError(f"{source} is damaged: its games cannot be played")
    return records
