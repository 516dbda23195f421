"""Counting a game as people do: dead stones come off, and area or territory is scored."""

from typing import NamedTuple

import numpy as np

from board.game import Game
from board.playout import Outlook
from board.position import BLACK, EMPTY, WHITE
from board.rulesets import Ruleset
from board.scoring import format_score

_SIGNS = np.array([0, 1, -1], np.int8)  # by the stone on a point
_LEAST_OWNED, _RIVALS_WEIGHT = -0.2, 0.6


class Count(NamedTuple):
    """Arrays are [area], by action."""

    score: float  # Black's lead, after komi
    dead: np.ndarray  # bool
    seki: np.ndarray  # bool: living stones that share liberties which neither side can fill
    owners: np.ndarray  # int8: whose area each point is; 1 for Black, -1 for White
    territory: np.ndarray  # int8: the points without a living stone that count for either colour

    @property
    def result(self) -> str:
        return format_score(self.score)


def dead_stones(game: Game, ownership: np.ndarray) -> np.ndarray:
    """bool [area]: the chains that `ownership` does not expect to live.

    Playouts let doomed chains escape at times. So the safer the opponent's stones are, as at the
    end of a game, the better the odds that a chain needs.
    """
    chains, stones = game.chains.ravel(), game.stones.ravel()
    own = ownership * _SIGNS[stones]
    safety = np.bincount(stones, own, 3) / np.bincount(stones, minlength=3).clip(1)
    needed = _LEAST_OWNED + _RIVALS_WEIGHT * safety[[EMPTY, WHITE, BLACK]].clip(0)[stones]
    return np.asarray(np.bincount(chains, own)[chains] < needed * np.bincount(chains)[chains])


def count_game(game: Game, rules: Ruleset, outlook: Outlook, dead: np.ndarray | None = None) -> Count:
    """Count with `dead` removed: by default, the stones that `outlook` expects to be captured."""
    dead = dead_stones(game, outlook.ownership) if dead is None else dead
    cleared = game.copy()
    cleared.setup(empty=np.flatnonzero(dead).tolist())
    owners, empty = cleared.ownership().ravel(), cleared.stones.ravel() == EMPTY
    seki, eyes_in_seki = _find_seki(cleared, (outlook.neutral > 0.5) & (owners == 0))
    territory = owners * (empty & ~(eyes_in_seki & rules.territory))
    if rules.territory:
        prisoners = game.captures[BLACK] - game.captures[WHITE] - _SIGNS[game.stones.ravel()][dead].sum()
        lead = territory.sum() + prisoners
    else:
        lead = owners.sum() - rules.handicap_points(game.handicap)
    return Count(float(lead) - game.komi, dead, seki, owners, territory)


def _find_seki(game: Game, shared: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The chains that touch the `shared` liberties, and the empty points that those chains enclose."""
    if not shared.any():
        return shared, shared
    from scipy import ndimage  # slow to import, and seki is rare

    chains, empty = game.chains, game.stones == EMPTY
    seki = np.isin(chains, chains[ndimage.binary_dilation(shared.reshape(empty.shape))]) & ~empty
    return seki.ravel(), (ndimage.binary_propagation(seki, mask=seki | empty) & empty).ravel()


def area_komi(game: Game, rules: Ruleset) -> float:
    """The komi at which plain area scoring gives the same lead as `rules` do."""
    if not rules.territory:
        return game.komi + rules.handicap_points(game.handicap)
    # Area counts a point for each stone played, and the player to move may get one more in.
    extra_stones = _SIGNS[game.stones].sum() + game.captures[WHITE] - game.captures[BLACK]
    return game.komi + float(extra_stones + _SIGNS[game.to_play] / 2)
