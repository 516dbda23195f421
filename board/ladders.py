"""Reading ladders: whether a chain can be kept in atari until it is captured."""

import numpy as np

from board.chains import adjacent_chains, liberty_besides
from board.jit import kernel, widen
from board.position import BLACK, EMPTY, NO_POINT, POSITION, WHITE, Position, opponent
from board.rules import place

_DEEPEST, _MOST_MOVES = 96, 400  # in one line, and in one reading; past these, the chain is taken to escape


def reading_space() -> np.ndarray:
    """Positions for one thread to try moves on."""
    return np.empty(_DEEPEST, POSITION)


@kernel
def copy_chains(source: Position, trial: Position) -> None:
    """Only what reading needs, which on 9x9 is a sixth of the record. `trial` counts its captures from none."""
    trial.side, trial.to_play = source.side, source.to_play
    trial.ko_point, trial.ko_colour = source.ko_point, source.ko_colour
    trial.captures[BLACK] = trial.captures[WHITE] = 0
    end = np.uint64(((source.side + 2) * (source.side + 1) + 32) & ~31)  # whole vectors
    for point in range(end):
        trial.stones[point] = source.stones[point]
    for point in range(end):
        trial.head[point], trial.next_stone[point] = source.head[point], source.next_stone[point]
    for point in range(end):
        trial.liberties[point], trial.chain_size[point] = source.liberties[point], source.chain_size[point]


@kernel
def try_move(position: Position, point: int, trials: np.ndarray, depth: int) -> bool:
    """Play on a copy, `trials[depth]`. False for a suicide or a ko that may not be retaken yet."""
    if point == position.ko_point and position.to_play == position.ko_colour:
        return False
    trial = trials[depth]
    copy_chains(position, trial)
    trial.ko_point, trial.moves, trial.to_play = NO_POINT, 0, opponent(position.to_play)
    place(trial, point, position.to_play)
    return bool(trial.stones[point] != EMPTY)


@kernel
def _option(position: Position, prey: int, number: int) -> int:
    """The chain's liberties, and then, for its owner, captures of the stones around it. NO_POINT after the last."""
    head = widen(position.head[prey])
    first = liberty_besides(position, head, widen(NO_POINT))
    if number == 0:
        return first
    if position.to_play != position.stones[prey]:
        return liberty_besides(position, head, first) if number == 1 else NO_POINT
    stone, last = head, first
    for _ in range(position.chain_size[head]):
        for other in adjacent_chains(position, stone):
            if position.stones[other] == opponent(position.to_play) and position.liberties[other] == 1:
                liberty = liberty_besides(position, other, widen(NO_POINT))
                number, last = number - (liberty != last and liberty != first), liberty
                if number == 0:
                    return liberty
        stone = widen(position.next_stone[stone])
    return NO_POINT


@kernel
def dies_in_ladder(trials: np.ndarray, prey: int) -> bool:
    """For the chain at `prey` in `trials[0]`: in atari with its owner to move, or with two liberties and not.

    A depth-first search, in which each trial's `moves` counts the options that it has tried.
    """
    depth, owner, trials[0].moves = 0, trials[0].stones[prey], 0
    for _ in range(_MOST_MOVES):
        here = trials[depth]
        point, running = _option(here, prey, here.moves), here.to_play == owner
        here.moves += 1
        if point == NO_POINT:  # the mover has lost, so the move before won, and the one before that failed
            if (depth := depth - 2) < 0:
                return bool(running)
        elif depth + 1 == len(trials):
            break
        elif try_move(here, point, trials, depth + 1):
            liberties = trials[depth + 1].liberties[trials[depth + 1].head[prey]]
            if liberties == (2 if running else 1):
                depth += 1
            elif running and liberties > 2 and (depth := depth - 1) < 0:
                break
    return False
