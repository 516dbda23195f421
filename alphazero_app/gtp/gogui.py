"""GoGui's extensions: the rules commands, and pictures for its Analyze window."""

import numpy as np

from alphazero_app.gtp.protocol import command
from alphazero_app.gtp.session import Session
from board import BLACK, render
from board.scoring import format_score, sign_for

_ANALYZE_COMMANDS = """gfx/Best moves/alphazero-best_moves
dboard/Ownership/alphazero-ownership
dboard/Policy/alphazero-policy
string/Final score/final_score
plist/Dead stones/final_status_list dead
plist/Stones in seki/final_status_list seki"""


def _grid(values: np.ndarray) -> str:
    return "".join("\n" + " ".join(f"{value:.3f}" for value in row) for row in values)


@command("gogui-analyze_commands")
def analyze_commands(session: Session) -> str:
    return _ANALYZE_COMMANDS


@command("alphazero-best_moves")
def best_moves(session: Session) -> str:
    analysis = session.bot.analyse(session.game, session.bot.level.visits)
    labels = " ".join(f"{each.move} {each.winrate:.0%}" for each in analysis.candidates[:8] if each.move != "pass")
    lead = format_score(round(analysis.best.lead * sign_for(analysis.to_play), 1))
    return f"LABEL {labels}\nTEXT {analysis.best.move}: wins {analysis.best.winrate:.0%}, {lead}"


@command("alphazero-ownership")
def ownership(session: Session) -> str:
    return _grid(session.bot.ownership(session.game))


@command("alphazero-policy")
def policy(session: Session) -> str:
    priors = session.bot.analyse(session.game, 1).policy[:-1]
    return _grid(priors.reshape(session.game.size, -1) / max(priors.max(), 1e-9))


@command("gogui-rules_game_id")
def game_id(session: Session) -> str:
    return "Go"


@command("gogui-rules_board_size")
def board_size(session: Session) -> str:
    return str(session.game.size)


@command("gogui-rules_board")
def board(session: Session) -> str:
    return "\n".join(row[3:].replace(" ", "") for row in render.text(session.game.stones).splitlines()[:-1])


@command("gogui-rules_side_to_move")
def side_to_move(session: Session) -> str:
    return "black" if session.game.to_play == BLACK else "white"


@command("gogui-rules_legal_moves")
def legal_moves(session: Session) -> str:
    return " ".join(session.game.legal_moves())


@command("gogui-rules_final_result")
def final_result(session: Session) -> str:
    return session.bot.count(session.game).result if session.game.is_over else "The game is not over."
