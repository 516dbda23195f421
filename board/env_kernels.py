"""The kernels behind both environments: a step and an observation for a batch of games."""

from typing import NamedTuple

import numpy as np

from board.jit import kernel
from board.planes import EncodingSpace, encode
from board.position import Boards
from board.rules import LEGAL, is_over, legal_moves, move_fault, play
from board.scoring import area_score, sign_for

WAIT = -2  # in place of an action: this game does not move


class Outcome(NamedTuple):
    """What one step did to each of G games."""

    rewards: np.ndarray  # float32 [G], for the player who moved
    terminated: np.ndarray  # bool [G]
    illegal: np.ndarray  # bool [G]


@kernel
def step_games(boards: Boards, actions: np.ndarray, scratch: np.ndarray, owners: np.ndarray, out: Outcome) -> None:
    """Play one action in each game. An illegal or negative one loses; WAIT leaves `out` alone."""
    for game in range(len(actions)):
        position, log, action = boards.positions[game], boards.logs[game], actions[game]
        if action == WAIT:
            continue
        mover = position.to_play
        if action < 0 or move_fault(position, log, action, mover) != LEGAL:
            out.rewards[game], out.terminated[game], out.illegal[game] = -1, True, action >= 0
            continue
        play(position, log, action, mover)
        if is_over(position):
            out.rewards[game] = np.sign(area_score(position, scratch, owners) * sign_for(mover))
            out.terminated[game] = True


@kernel
def restart_games(boards: Boards, start: Boards, chosen: np.ndarray) -> None:
    """Put the `chosen` games back to the one position in `start`."""
    for game in range(len(chosen)):
        if chosen[game]:
            boards.positions[game] = start.positions[0]
            for index in range(start.positions[0].events):
                boards.logs[game, index] = start.logs[0, index]


@kernel
def observe_games(
    boards: Boards,
    finished: np.ndarray,
    code: int,
    order: np.ndarray,
    space: EncodingSpace | None,
    planes: np.ndarray,
    masks: np.ndarray,
    to_play: np.ndarray,
) -> None:
    """Fill `planes` [G, area, depth], `masks` [G, actions] and `to_play` [G]. A finished game offers only pass."""
    for game in range(len(finished)):
        position = boards.positions[game]
        legal_moves(position, boards.logs[game], masks[game])
        encode(position, masks[game], code, order, space, planes[game])
        to_play[game] = position.to_play
        if finished[game]:
            for action in range(masks.shape[1] - 1):
                masks[game, action] = 0
