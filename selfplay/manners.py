"""How to end a game with someone who will agree on dead stones: when to pass, and when to resign."""

import numpy as np

from alphazero.analysis import Analysis
from alphazero.ownership import final_outlook, predicted_ownership
from board import Game
from board.counting import count_game
from board.playout import playout_outlook
from board.position import opponent
from board.rulesets import AREA
from board.scoring import sign_for
from selfplay.model_player import ModelPlayer

_SETTLED = 0.5  # the expected ownership from which a point inside one colour's area is taken as decided
_VALUE_SLACK, _POINTS_SLACK = 0.15, 1.5  # differences that a short search cannot tell from none
_LOST_WINRATE, _LOST_TURNS, _FEWEST_VISITS = 0.02, 3, 50


def polite_move(player: ModelPlayer, game: Game, action: int) -> int:
    """`action`, unless it is a pass or a needless move inside settled area: then an open point, or a pass."""
    passing, sign = game.pass_action, sign_for(game.to_play)
    if action != passing and game.position["passes"] == 0:
        early = game.position["stone_count"] < passing / 4
        if early or abs(predicted_ownership(player.model, [game])[0, action]) < _SETTLED / 2:
            return action
    outlook = final_outlook(player.model, game)
    count = count_game(game, AREA, outlook)
    unsettled = count.owners * outlook.ownership < _SETTLED
    open_points = np.append(unsettled & (outlook.neutral < 0.5), False) & game.considered_mask(keep_eyes=True)
    if open_points[action]:
        return action
    playing_on, skipped = game.without_passes(), game.without_passes()
    skipped.to_play, skipped.position["ko_point"] = opponent(game.to_play), 0
    best = player.think([playing_on])

    def as_good(value: float, lead: float) -> bool:
        return bool(value >= best.value[0] - _VALUE_SLACK and lead >= best.score[0] - _POINTS_SLACK)

    if open_points.any():
        found = player.think([playing_on], open_points[None])
        if as_good(found.value[0], found.score[0]):
            return int(found.action[0])
    reply = player.think([skipped])
    count_agrees = np.sign(sign * count.score) >= np.round(best.value[0])
    if count_agrees and as_good(-reply.value[0], -reply.score[0]):
        return passing
    return player.clean_up([game], [action], [float(best.value[0])])[0]


class Resigner:
    """Gives up only late, after several hopeless turns, and when playouts see the same loss as the search."""

    def __init__(self) -> None:
        self._hopeless: set[tuple[int, int]] = set()  # (colour, move number)

    def should_resign(self, game: Game, analysis: Analysis, rng: np.random.Generator) -> bool:
        colour, move, margin = game.to_play, game.move_count, game.size / 2
        self._hopeless = {turn for turn in self._hopeless if turn[1] < move}
        winrate = max(analysis.winrate, analysis.best.winrate)
        if analysis.visits < _FEWEST_VISITS or winrate > _LOST_WINRATE or analysis.lead > -margin:
            return False
        self._hopeless.add((colour, move))
        # White starts a handicap game far behind, and wins it late.
        late = game.position["stone_count"] >= game.size**2 * (0.6 if game.handicap else 0.4)
        if not late or any((colour, move - 2 * back) not in self._hopeless for back in range(_LOST_TURNS)):
            return False
        return bool(sign_for(colour) * (playout_outlook(game, rng).ownership.sum() - game.komi) < -margin)
