"""Which moves are legal, and what playing one does."""

import numpy as np

from board.chains import add_stone, adjacent_chains, chain_key, remove_chain, remove_stone
from board.jit import kernel, widen
from board.position import (
    BLACK,
    EDGE,
    EMPTY,
    NO_POINT,
    POSITIONAL,
    RECENT_MOVES,
    SEEN_BITS,
    SIMPLE,
    WHITE,
    ZOBRIST,
    Log,
    Position,
    clear,
    neighbours,
    opponent,
    point_of,
    row_start,
)

LEGAL, OCCUPIED, SUICIDE, KO, SUPERKO = range(5)
_UNSURE = 2


@kernel
def _repeats(position: Position, log: Log, key: int, to_play: int) -> bool:
    positional = position.ko_rule == POSITIONAL
    if positional and key == position.key:
        return True
    bit = key & (SEEN_BITS - 1)
    if position.seen[bit >> 3] >> (bit & 7) & 1:
        for index in range(position.events - 1, -1, -1):
            event = log[index]
            if event.key == key and not event.is_setup and (positional or event.colour == to_play):
                return True
    return False


@kernel
def fault_at(position: Position, log: Log, point: int, colour: int) -> int:
    if position.stones[point] != EMPTY:
        return OCCUPIED
    if point == position.ko_point and colour == position.ko_colour:
        return KO
    breathes, captures = False, False
    for near in neighbours(point, position.side):
        stone, liberties = position.stones[near], position.liberties[position.head[near]]
        breathes |= (stone == EMPTY) | ((stone == colour) & (liberties > 1))
        captures |= (stone == opponent(colour)) & (liberties == 1)
    survives = breathes or captures
    if not survives and not position.suicide:
        return SUICIDE
    if position.ko_rule == SIMPLE:
        return LEGAL
    key = position.key ^ ZOBRIST[colour, point] if survives else position.key
    if captures or not survives:
        loser = opponent(colour) if survives else colour
        for head in adjacent_chains(position, point):
            if position.stones[head] == loser and position.liberties[head] == 1:
                key ^= chain_key(position, head)
    return SUPERKO if _repeats(position, log, key, opponent(colour)) else LEGAL


@kernel
def move_fault(position: Position, log: Log, action: int, colour: int) -> int:
    """LEGAL, or why `colour` may not play `action`."""
    if action == position.side**2:
        return LEGAL
    return fault_at(position, log, point_of(action, position.side), colour)


@kernel
def legal_moves(position: Position, log: Log, out: np.ndarray) -> None:
    """Fill `out` (int8 [actions]) with 1 where the player to move may play.

    Most points are settled by loops without branches, whose unsigned indices let them use vector instructions.
    """
    size, colour, suicide = position.side, np.uint8(position.to_play), position.suicide != 0
    stones, one, row = position.stones, np.uint64(1), np.uint64(size + 1)
    gives_life, verdicts, end = position.scratch[0], position.scratch[1], np.uint64((size + 2) * (size + 1) + 1)
    for at in range(end):
        stone, in_atari = stones[at], position.liberties[position.head[at]] == 1
        gives_life[at] = (stone == EMPTY) | ((stone != EDGE) & ((stone == colour) != in_atari))
    for above in range(end - row - row):
        point = above + row
        survives = gives_life[above] | gives_life[point - one] | gives_life[point + one] | gives_life[point + row]
        # A stone that survives, where its colour never stood, cannot repeat a position.
        is_new = (survives != 0) & (position.held[point] & colour == 0)
        verdicts[point] = (stones[point] == EMPTY) * (1 if is_new else _UNSURE if survives | suicide else 0)
    for line in range(size):
        start, first = np.uint64(row_start(line, size)), np.uint64(line * size)
        seen = np.uint8(0)
        for column in range(np.uint64(size)):
            out[first + column] = verdicts[start + column]
            seen |= verdicts[start + column]
        for column in range(np.uint64(size if seen & _UNSURE else 0)):
            if verdicts[start + column] == _UNSURE:
                out[first + column] = fault_at(position, log, widen(start + column), position.to_play) == LEGAL
    out[size * size] = 1


@kernel
def _log_event(position: Position, log: Log, action: int, colour: int, is_setup: bool) -> None:
    event = log[position.events]
    event.key, event.action, event.colour, event.is_setup = position.key, action, colour, is_setup
    position.events += 1
    position.ko_point = NO_POINT


@kernel
def place(position: Position, point: int, colour: int) -> None:
    """Add a stone and make its captures, with no log and no change of turn."""
    add_stone(position, point, colour)
    captured, last_captured = 0, NO_POINT
    for near in neighbours(point, position.side):
        head = widen(position.head[near])
        if position.stones[near] == opponent(colour) and position.liberties[head] == 0:
            captured += remove_chain(position, head)
            last_captured = near
    position.captures[colour] += captured
    head = widen(position.head[point])
    if position.liberties[head] == 0:
        position.captures[opponent(colour)] += remove_chain(position, head)
    elif captured == 1 and position.chain_size[head] == 1 and position.liberties[head] == 1:
        position.ko_point, position.ko_colour = last_captured, opponent(colour)


@kernel
def play(position: Position, log: Log, action: int, colour: int) -> None:
    """Pass or play on an empty point, legal or not. A suicide removes its own stones."""
    size = position.side
    bit = position.key & (SEEN_BITS - 1)
    position.seen[bit >> 3] |= 1 << (bit & 7)
    _log_event(position, log, action, colour, False)
    if action == size * size:
        position.passes += 1
    else:
        position.passes = 0
        place(position, point_of(action, size), colour)
    for point in range(((size + 1) ** 2 + 31) & ~31):
        position.past[point] = (position.past[point] & 0x3FFF) << 2 | position.stones[point]
    for index in range(RECENT_MOVES - 1, 0, -1):
        position.recent[index] = position.recent[index - 1]
    position.recent[0] = action
    position.moves += 1
    position.to_play = opponent(colour)


@kernel
def play_while_legal(position: Position, log: Log, actions: np.ndarray) -> int:
    """Play for each colour in turn. Returns how many of `actions` were played."""
    for index in range(len(actions)):
        if move_fault(position, log, actions[index], position.to_play) != LEGAL:
            return index
        play(position, log, actions[index], position.to_play)
    return len(actions)


@kernel
def set_stone(position: Position, log: Log, action: int, colour: int) -> None:
    """Set one point to BLACK, WHITE or EMPTY, as a diagram would: no capture and no turn."""
    _log_event(position, log, action, colour, True)
    point = point_of(action, position.side)
    remove_stone(position, point)
    if colour != EMPTY:
        add_stone(position, point, colour)
    position.past[point] = position.past[point] >> 2 << 2 | colour
    position.passes = 0


@kernel
def start_game(position: Position, log: Log, komi: float, handicap: np.ndarray) -> None:
    """Clear the board, and set Black's `handicap` stones: int16 actions, of which negative ones are padding."""
    clear(position)
    position.komi = komi
    for action in handicap:
        if action >= 0:
            set_stone(position, log, widen(action), widen(BLACK))
            position.to_play = WHITE


@kernel
def rewind(position: Position, log: Log, events: int) -> None:
    """Go back to the position after the first `events` entries of the log."""
    clear(position)
    for index in range(events):
        action, colour = widen(log[index].action), widen(log[index].colour)
        if log[index].is_setup:
            set_stone(position, log, action, colour)
        else:
            play(position, log, action, colour)


@kernel
def is_over(position: Position) -> bool:
    return position.passes >= 2 or position.moves >= position.max_moves
