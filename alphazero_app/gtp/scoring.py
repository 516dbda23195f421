"""GTP's commands for the end of a game."""

import numpy as np

from alphazero_app.gtp.core import vertices
from alphazero_app.gtp.protocol import command
from alphazero_app.gtp.session import Session
from board import EMPTY


@command("final_score")
def final_score(session: Session) -> str:
    return session.bot.count(session.game).result


@command("final_status_list")
def final_status_list(session: Session, status: str) -> str:
    game, count = session.game, session.bot.count(session.game)
    stones, chains = game.stones.ravel() != EMPTY, game.chains.ravel()
    of_stones = {"alive": stones & ~count.dead & ~count.seki, "dead": count.dead, "seki": count.seki}
    of_points = {"black_territory": count.territory > 0, "white_territory": count.territory < 0}
    of_points["dame"] = (count.territory == 0) & (~stones | count.dead)
    if status in of_points:
        return vertices(game, of_points[status])
    if status not in of_stones:
        raise ValueError(f"syntax error: the status is one of {', '.join(of_stones | of_points)}")
    return "\n".join(vertices(game, chains == chain) for chain in np.unique(chains[of_stones[status]]))
