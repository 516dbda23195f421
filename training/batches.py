"""Training examples, rebuilt from a game's moves and turned by one of the eight symmetries."""

from typing import Generic, NamedTuple, TypeVar

import numpy as np

from board.jit import kernel, widen
from board.move_rule import narrow_moves
from board.planes import EncodingSpace, encode, komi_for_mover
from board.rules import legal_moves, play, start_game
from board.scoring import sign_for
from selfplay.records import RESIGNED, GameRecords, starts

Array = TypeVar("Array")


class Batch(NamedTuple, Generic[Array]):
    """B positions, each as its player to move sees it."""

    planes: Array  # uint8 [B, size, size, depth]
    komi: Array  # float32 [B]
    considered: Array  # bool [B, actions]: the moves that the policy's softmax covers
    policy: Array  # float32 [B, actions]
    value: Array  # float32 [B], from -1 to 1
    ownership: Array  # float32 [B, area] at the game's end, from -1 to 1
    counted: Array  # float32 [B]: 1 where `ownership` is known, 0 where the game was resigned
    teacher_policy: Array | None = None  # float32 [B, actions], in distillation


class IndexedRecords(NamedTuple):
    records: GameRecords
    first_move: np.ndarray  # int64 [G + 1]
    first_entry: np.ndarray  # int64 [M + 1]

    @classmethod
    def of(cls, records: GameRecords) -> "IndexedRecords":
        return cls(records, starts(records.length), starts(records.policy_length))


class Workshop(NamedTuple):
    """How examples are made, and the space to make them in."""

    planes: int
    space: EncodingSpace | None
    value_lambda: float
    mask_policy: bool
    keep_eyes: bool
    earliest_pass: float
    symmetries: np.ndarray
    position: np.ndarray  # POSITION [1]
    log: np.ndarray
    scratch: np.ndarray
    mask: np.ndarray  # int8 [actions]


def empty_batch(count: int, size: int, depth: int) -> Batch[np.ndarray]:
    """Its planes are [B, area, depth], as `fill_batch` takes them."""
    area = size * size
    return Batch(
        planes=np.empty((count, area, depth), np.uint8),
        komi=np.empty(count, np.float32),
        considered=np.ones((count, area + 1), bool),
        policy=np.zeros((count, area + 1), np.float32),
        value=np.empty(count, np.float32),
        ownership=np.empty((count, area), np.float32),
        counted=np.empty(count, np.float32),
    )


@kernel
def _lambda_return(values: np.ndarray, move: int, end: int, outcome: float, decay: float) -> float:
    """The search's values from `move` on, fading into the game's outcome, all for the mover."""
    total, weight, sign = 0.0, 1.0, 1.0
    for later in range(move, end):
        total += (1 - decay) * weight * sign * values[later]
        weight, sign = weight * decay, -sign
    return total + weight * outcome


@kernel
def fill_batch(source: IndexedRecords, shop: Workshop, picks: np.ndarray, out: Batch[np.ndarray]) -> None:
    """Make an example for each of `picks` (int64 [n, 4]): row of `out`, game, move and symmetry."""
    records, position, log, mask = source.records, shop.position[0], shop.log, shop.mask
    for pick in range(len(picks)):
        row, game, move, order = picks[pick, 0], picks[pick, 1], picks[pick, 2], shop.symmetries[picks[pick, 3]]
        start_game(position, log, records.komi[game], records.handicap[game])
        for earlier in range(source.first_move[game], move):
            play(position, log, widen(records.actions[earlier]), position.to_play)
        legal_moves(position, log, mask)
        encode(position, mask, shop.planes, order, shop.space, out.planes[row])
        if shop.mask_policy:
            narrow_moves(position, shop.keep_eyes, shop.earliest_pass, shop.scratch, mask)
            for action in range(len(mask)):
                out.considered[row, order[action]] = mask[action] != 0
        entries, total = range(source.first_entry[move], source.first_entry[move + 1]), 0.0
        for entry in entries:
            total += records.policy_weights[entry]
        for entry in entries:
            action = records.policy_actions[entry]
            # People play moves that the model leaves out. Those teach it nothing.
            out.policy[row, order[action]] = mask[action] * records.policy_weights[entry] / total
        sign = sign_for(position.to_play)
        for action in range(len(mask) - 1):
            out.ownership[row, order[action]] = sign * records.ownership[game, action]
        end, outcome = source.first_move[game + 1], sign * records.outcome[game]
        out.value[row] = _lambda_return(records.values, move, end, outcome, shop.value_lambda)
        out.komi[row], out.counted[row] = komi_for_mover(position), records.ending[game] != RESIGNED
