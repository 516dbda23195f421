"""Ending a self-play game once the network is sure who owns every point. The moves that are left teach little."""

from collections.abc import Callable

import numpy as np

from board.jit import kernel
from board.planes import EncodingSpace, encode, komi_for_mover, plane_set
from board.position import BLACK, Boards
from board.rules import legal_moves
from board.symmetry import symmetries

Ownership = Callable[[np.ndarray, np.ndarray], np.ndarray]  # from planes and komi; [B, area], 1 for the mover


@kernel
def _encode_games(
    boards: Boards,
    games: np.ndarray,
    code: int,
    order: np.ndarray,
    space: EncodingSpace | None,
    legal: np.ndarray,
    planes: np.ndarray,
    komi: np.ndarray,
) -> None:
    for row in range(len(games)):
        position = boards.positions[games[row]]
        legal_moves(position, boards.logs[games[row]], legal)
        encode(position, legal, code, order, space, planes[row])
        komi[row] = komi_for_mover(position)


class Judge:
    """A game is settled when the mean of 1 - |ownership| is under `doubt`. One thread owns a judge."""

    def __init__(self, planes: str, size: int, doubt: float) -> None:
        self._kind, self._size, self._doubt = plane_set(planes), size, doubt
        self._space, self._legal = self._kind.space(), np.zeros(size * size + 1, np.int8)

    def settled(self, boards: Boards, among: np.ndarray, predict: Ownership) -> dict[int, np.ndarray]:
        """The settled games of those marked in `among`, each with its owners: int8 [area], 1 for Black."""
        size, area = self._size, self._size**2
        games = np.flatnonzero(among & (boards.positions["moves"] >= area / 2))
        if not len(games):
            return {}
        planes, komi = np.empty((len(games), area, self._kind.depth), np.uint8), np.empty(len(games), np.float32)
        _encode_games(boards, games, self._kind.code, symmetries(size)[0], self._space, self._legal, planes, komi)
        ownership = predict(planes.reshape(len(games), size, size, -1), komi)
        sure = 1 - np.abs(ownership).mean(1) < self._doubt
        for_black = np.where(boards.positions["to_play"][games, None] == BLACK, ownership, -ownership)
        return dict(zip(games[sure].tolist(), np.sign(for_black[sure]).astype(np.int8), strict=True))
