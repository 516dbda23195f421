"""An analysis as the protocol's JSON."""

from typing import Any

import numpy as np

from alphazero.analysis import Analysis
from alphazero_app.analysis.query import Query
from board import BLACK, WHITE, Game
from board.scoring import sign_for
from selfplay.bot import Bot


def describe_analysis(query: Query, game: Game, analysis: Analysis, bot: Bot) -> dict[str, Any]:
    viewer = {"BLACK": BLACK, "WHITE": WHITE}.get(query.override_settings.report_analysis_winrates_as, game.to_play)
    sign = 1 if viewer == game.to_play else -1

    def figures(visits: int, winrate: float, lead: float) -> dict[str, Any]:
        lead = round(sign * lead, 2)
        rates = {"winrate": round(0.5 + sign * (winrate - 0.5), 5), "utility": round(sign * (2 * winrate - 1), 5)}
        return {"visits": visits, **rates, "scoreLead": lead, "scoreMean": lead}

    def rounded(values: np.ndarray, digits: int) -> list[Any]:
        return list(values.astype(float).round(digits).tolist())

    moves = [
        figures(move.visits, move.winrate, move.lead)
        | {"move": move.move, "order": order, "prior": round(move.prior, 6), "pv": move.line}
        | {"scoreStdev": round(move.lead_spread, 2), "lcb": round(0.5 + sign * (move.lower_bound - 0.5), 5)}
        for order, move in enumerate(analysis.candidates)
    ]
    root = figures(analysis.visits, analysis.winrate, analysis.lead) | {"currentPlayer": "BW"[game.to_play == WHITE]}
    response: dict[str, Any] = {"rootInfo": root, "moveInfos": moves}
    if query.include_policy:
        response["policy"] = rounded(np.where(game.considered_mask(), analysis.policy, -1), 8)
    if query.include_ownership:
        response["ownership"] = rounded(sign_for(viewer) * bot.ownership(game).ravel(), 3)
    if query.include_moves_ownership:
        maps = bot.ownership_after(game, [move.action for move in analysis.candidates])
        for move, owners in zip(moves, rounded(sign_for(viewer) * maps, 3), strict=True):
            move["ownership"] = owners
    return response
