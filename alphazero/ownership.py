"""Who will own each point, by the network and by playouts."""

from collections.abc import Sequence

import numpy as np
import torch

from alphazero.model import Model
from alphazero.rollout_model import AnyModel
from board import Game
from board.planes import komi_for_mover
from board.playout import Outlook, playout_outlook
from board.scoring import sign_for
from board.symmetry import SYMMETRIES, symmetries

_NETWORK_SHARE = 0.5
_PLAYOUTS = 200


def predicted_ownership(model: AnyModel, games: Sequence[Game], turns: int = 1) -> np.ndarray:
    """float [games, area], 1 for Black: the mean over `turns` symmetries. Without the head, from playouts."""
    if not (isinstance(model, Model) and model.predicts_score):
        return np.array([playout_outlook(game, np.random.default_rng(0)).ownership for game in games])
    planes = np.array([game.planes(model.planes, turn) for game in games for turn in range(turns)])
    komi = torch.tensor([komi_for_mover(game.position) for game in games]).repeat_interleave(turns)
    with torch.inference_mode():
        turned = model.network(torch.from_numpy(planes), komi).ownership_logits.tanh().view(len(games), turns, -1)
    upright = np.take_along_axis(turned.numpy(), symmetries(games[0].size)[None, :turns, :-1], 2)
    return np.asarray(upright.mean(1) * [[sign_for(game.to_play)] for game in games])


def final_outlook(model: AnyModel, game: Game) -> Outlook:
    """The best judgement of life and death that is to be had. The same position always gets the same one."""
    outlook = playout_outlook(game, np.random.default_rng(0), _PLAYOUTS)
    # A network judges worse than they do on a larger board than its own, or if it never played its games out.
    if not (isinstance(model, Model) and model.predicts_score and model.games) or game.size > model.size:
        return outlook
    predicted = predicted_ownership(model, [game.without_passes()], SYMMETRIES)[0]
    return outlook._replace(ownership=_NETWORK_SHARE * predicted + (1 - _NETWORK_SHARE) * outlook.ownership)
