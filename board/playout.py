"""Random playouts, in which neither side fills its own eyes."""

import numpy as np

from board.game import Game
from board.jit import kernel
from board.move_rule import narrow_moves
from board.position import Boards, default_move_cap, new_boards
from board.rules import legal_moves, play, rewind
from board.scoring import area_score, scoring_scratch


@kernel
def _play_out(boards: Boards, draws: np.ndarray, scratch: np.ndarray, mask: np.ndarray, owners: np.ndarray) -> None:
    """Play each game on, filling no own eyes, with one of `draws` [G, moves] in [0, 1) for each move."""
    area = owners.shape[1]
    for game in range(len(draws)):
        position, log = boards.positions[game], boards.logs[game]
        position.passes = 0
        for draw in draws[game]:
            legal_moves(position, log, mask)
            narrow_moves(position, True, 0.0, scratch, mask)
            choices = 0
            for action in range(area):
                choices += mask[action]
            skip, chosen = int(draw * choices), 0
            while chosen < area and (skip > 0 or not mask[chosen]):
                skip -= mask[chosen]
                chosen += 1
            play(position, log, chosen, position.to_play)
            if position.passes == 2:
                break
        area_score(position, scratch, owners[game])


def _play_all_out(boards: Boards, size: int, rng: np.random.Generator) -> np.ndarray:
    count = len(boards.positions)
    owners, mask = np.empty((count, size * size), np.int8), np.empty(size * size + 1, np.int8)
    _play_out(boards, rng.random((count, default_move_cap(size))), scoring_scratch(), mask, owners)
    return owners


def random_games(size: int, count: int, rng: np.random.Generator) -> list[Game]:
    """Random games, stopped at stages spread evenly from the opening to the end."""
    boards = new_boards(count, size, default_move_cap(size))
    _play_all_out(boards, size, rng)
    for index, (position, log) in enumerate(zip(*boards, strict=True)):
        rewind(position, log, int(position["events"]) * index // count)
    return [Game.view(boards, index) for index in range(count)]


def playout_ownership(game: Game, rng: np.random.Generator, playouts: int = 64) -> np.ndarray:
    """float [area]: each point's mean owner over random playouts, 1 for Black and -1 for White."""
    boards = Game.stack([game] * playouts, default_move_cap(game.size))
    return np.asarray(_play_all_out(boards, game.size, rng).mean(0))
