"""Quick playouts: random moves, with just enough sense to keep living groups and seki alive."""

from typing import NamedTuple

import numpy as np

from board.chains import adjacent_chains, is_eye, liberty_besides
from board.game import Game
from board.jit import flag, kernel, widen
from board.move_rule import LARGEST_SACRIFICE
from board.position import (
    EMPTY,
    NO_POINT,
    SIMPLE,
    Boards,
    Log,
    Position,
    action_of,
    default_move_cap,
    neighbours,
    new_boards,
    opponent,
    point_of,
)
from board.rules import LEGAL, fault_at, play, rewind
from board.scoring import area_score, scoring_scratch


class Outlook(NamedTuple):
    """What becomes of each point, as float [area]."""

    ownership: np.ndarray  # from 1 for Black to -1 for White
    neutral: np.ndarray  # the chance that neither colour ever owns it


@kernel
def draw(state: np.ndarray, below: int) -> int:
    state[0] = state[0] * 6364136223846793005 + 1442695040888963407
    return (state[0] >> 33 & 0x7FFFFFFF) * below >> 31


@kernel
def _links(position: Position, stone: int, added: int, colour: int) -> int:
    count = 0
    for near in neighbours(stone, position.side):
        count += position.stones[near] == colour or near == added
    return count


@kernel
def _makes_killing_shape(position: Position, point: int, colour: int, stones: int) -> bool:
    """Whether the chain's capture would leave room for only one eye: it must be compact or have a hub."""
    ends = most = _links(position, point, point, colour)
    for head in adjacent_chains(position, point):
        stone = head
        for _ in range(position.chain_size[head] if position.stones[head] == colour else 0):
            links = _links(position, stone, point, colour)
            ends, most, stone = ends + links, max(most, links), widen(position.next_stone[stone])
    loops = ends // 2 - stones + 1
    return loops <= 1 and loops + most >= stones - 1


@kernel
def _throws_stones_away(position: Position, point: int, colour: int) -> bool:
    """Whether the move puts its own chain in atari for nothing, as breaking a seki does."""
    liberty, stones = NO_POINT, 1
    for near in neighbours(point, position.side):
        if position.stones[near] == EMPTY:
            if liberty != NO_POINT:
                return False
            liberty = near
        elif position.stones[near] == opponent(colour) and position.liberties[position.head[near]] == 1:
            return False
    for head in adjacent_chains(position, point):
        if position.stones[head] == colour:
            if position.liberties[head] > 2:
                return False
            if position.liberties[head] == 2:
                other = liberty_besides(position, head, point)
                if liberty != NO_POINT and liberty != other:
                    return False
                liberty = other
            stones += position.chain_size[head]
    if stones > 2 and liberty != NO_POINT and is_eye(position, liberty, colour):
        return True  # a chain with an eye of its own is not just filling the opponent's
    return stones > LARGEST_SACRIFICE or not _makes_killing_shape(position, point, colour, stones)


@kernel
def _is_playable(position: Position, log: Log, point: int) -> bool:
    return not is_eye(position, point, position.to_play) and fault_at(position, log, point, position.to_play) == LEGAL


@kernel
def _is_sensible(position: Position, log: Log, point: int) -> bool:
    return _is_playable(position, log, point) and not _throws_stones_away(position, point, position.to_play)


@kernel
def _splits_eye_space(position: Position, point: int) -> bool:
    """Whether the point is the hub of a small space, so that it decides between one eye and two."""
    arms = 0
    for near in neighbours(point, position.side):
        if position.stones[near] == EMPTY:
            arms += 1
            if _links(position, near, widen(-1), widen(EMPTY)) > 1:
                return False
    return arms >= 2


@kernel
def _urgent_reply(position: Position, log: Log, last: int) -> int:
    """A capture, an escape or a vital point next to the last move, or NO_POINT."""
    size = position.side
    for stone in (last, *neighbours(last, size)):
        head = widen(position.head[stone])
        if head != NO_POINT and position.liberties[head] == 1:
            liberty = liberty_besides(position, head, widen(NO_POINT))
            if _is_sensible(position, log, liberty):
                return liberty
    for near in neighbours(last, size):
        if position.stones[near] == EMPTY:
            for point in (near, *neighbours(near, size)):
                vital = position.stones[point] == EMPTY and _splits_eye_space(position, point)
                if vital and _is_sensible(position, log, point):
                    return point
    return NO_POINT


@kernel
def play_out(position: Position, log: Log, state: np.ndarray, empties: np.ndarray, with_sense: bool) -> None:
    """Play on under simple ko, until both pass or the log is full. `state` (int64 [1]) is the random state.

    Without sense, any legal move is as likely as another, but for filling an own eye.
    """
    size, last, count, stones = position.side, NO_POINT, 0, -1
    position.passes, position.ko_rule, position.suicide = 0, SIMPLE, False
    while position.passes < 2 and position.events < len(log):
        if position.stone_count != stones:  # a capture opened points that the list lacks
            count = 0
            for action in range(size * size):
                empties[count] = point_of(action, size)
                count += position.stones[empties[count]] == EMPTY
        replies = with_sense and last != NO_POINT and draw(state, widen(10)) != 0
        point = _urgent_reply(position, log, last) if replies else NO_POINT
        untried = count
        while point == NO_POINT and untried:
            pick, untried = draw(state, untried), untried - 1
            tried = widen(empties[pick])
            empties[pick], empties[untried] = empties[untried], tried
            if position.stones[tried] != EMPTY:
                count -= 1
                empties[untried] = empties[count]
            elif _is_sensible(position, log, tried) if with_sense else _is_playable(position, log, tried):
                point = tried
        stones, last = position.stone_count + (point != NO_POINT), point
        play(position, log, size * size if point == NO_POINT else action_of(point, size), position.to_play)


@kernel
def _play_each_out(boards: Boards, state: np.ndarray, scratch: np.ndarray, owners: np.ndarray) -> None:
    for game in range(len(owners)):
        play_out(boards.positions[game], boards.logs[game], state, scratch[0], flag(True))
        area_score(boards.positions[game], scratch, owners[game])


def _final_owners(boards: Boards, size: int, rng: np.random.Generator) -> np.ndarray:
    owners = np.empty((len(boards.positions), size * size), np.int8)
    _play_each_out(boards, rng.integers(2**62, size=1), scoring_scratch(), owners)
    return owners


def random_games(size: int, count: int, rng: np.random.Generator) -> list[Game]:
    """Playouts from the empty board, stopped at stages spread evenly from the opening to the end."""
    boards = new_boards(count, size, default_move_cap(size))
    _final_owners(boards, size, rng)
    for index, (position, log) in enumerate(zip(*boards, strict=True)):
        rewind(position, log, int(position["events"]) * index // count)
    return [Game.view(boards, index) for index in range(count)]


def playout_outlook(game: Game, rng: np.random.Generator, playouts: int = 64) -> Outlook:
    """The mean end of playouts from `game`, half of them begun by each colour."""
    boards = new_boards(playouts, game.size, default_move_cap(game.size))
    boards.positions.view(np.uint8).reshape(playouts, -1)[:] = Game.stack([game], 0).positions.view(np.uint8)
    boards.positions["events"], boards.positions["to_play"][::2] = 0, opponent(game.to_play)
    owners = _final_owners(boards, game.size, rng)
    return Outlook(owners.mean(0), (owners == 0).mean(0))
