"""GTP's commands for the engine itself, the board and the moves."""

import re
from pathlib import Path

import numpy as np

from alphazero.storage import write_atomically
from alphazero_app import __version__
from alphazero_app.gtp.protocol import COMMANDS, colour_of, command, integer_of, number_of
from alphazero_app.gtp.session import Session
from board import BLACK, Game, rules
from board.coordinates import handicap_actions, to_action
from board.player import RESIGN
from board.rulesets import find_ruleset
from board.sgf import MAX_EVENTS, Record

# Lizzie reads the second field as Leela Zero's version, and warns below 15; 17 is the dialect that we speak.
_VERSION = f"0.17.{__version__}"


def vertices(game: Game, points: np.ndarray) -> str:
    return " ".join(map(game.vertex, np.flatnonzero(points).tolist()))


@command("protocol_version")
def protocol_version(session: Session) -> str:
    return "2"


@command("name")
def name(session: Session) -> str:
    return "alphazero"


@command("version")
def version(session: Session) -> str:
    return _VERSION


@command("known_command")
def known_command(session: Session, name: str) -> str:
    return str(name in COMMANDS).lower()


@command("list_commands")
def list_commands(session: Session) -> str:
    return "\n".join(sorted(COMMANDS))


@command("quit")
def quit_(session: Session) -> None:
    session.has_quit = True


@command("boardsize")
def boardsize(session: Session, size: str) -> None:
    side = integer_of(size)
    try:
        session.start(Game(side, session.komi))
    except ValueError:
        raise ValueError("unacceptable size") from None


@command("clear_board")
def clear_board(session: Session) -> None:
    session.start(Game(session.game.size, session.komi))


@command("komi")
def komi(session: Session, points: str) -> None:
    session.game.komi = session.komi = number_of(points)


@command("get_komi")
def get_komi(session: Session) -> str:
    return f"{session.game.komi:g}"


@command("kgs-rules", "kata-set-rules")
def set_rules(session: Session, name: str) -> None:
    session.set_rules(find_ruleset(name))


@command("kgs-game_over")
def game_over(session: Session) -> None:
    session.bot.forget()


@command("play")
def play(session: Session, colour: str, vertex: str) -> None:
    mover, game = colour_of(colour), session.game
    if vertex.lower() == "resign":
        return
    if not re.fullmatch(r"pass|[a-hj-z][0-9]{1,2}", vertex.lower()):
        raise ValueError(f"syntax error: {vertex[:20]} is not a vertex")
    if game.position["events"] >= MAX_EVENTS:
        raise ValueError(f"the game has reached the limit of {MAX_EVENTS:,} moves")
    try:
        refused = game.fault(vertex, mover) in (rules.OCCUPIED, rules.SUICIDE)
    except ValueError:
        refused = True
    if refused:
        raise ValueError("illegal move")
    game.play(vertex, mover, force=True)  # under the controller's own ko rule, it may well be legal


@command("genmove")
def genmove(session: Session, colour: str) -> str:
    return session.generate(colour_of(colour))


@command("kgs-genmove_cleanup")
def genmove_cleanup(session: Session, colour: str) -> str:
    return session.generate(colour_of(colour), capture_dead=True, may_resign=False)


@command("reg_genmove")
def reg_genmove(session: Session, colour: str) -> str:
    if session.bot.level == (1, 0):
        return session.bot.analyse(session.with_mover(colour_of(colour)), 1).best.move
    action = session.choose(colour_of(colour), may_resign=False)
    assert action != RESIGN
    return session.game.vertex(action)


@command("undo")
def undo(session: Session) -> None:
    if not session.game.move_count:
        raise ValueError("cannot undo")
    session.game.undo()


def _empty_game(session: Session) -> Game:
    if session.game.position["stone_count"]:
        raise ValueError("board not empty")
    return Game(session.game.size, session.game.komi)


@command("fixed_handicap")
def fixed_handicap(session: Session, stones: str) -> str:
    count, game = integer_of(stones), _empty_game(session)
    try:
        game.place_handicap(handicap_actions(count, game.size))
    except ValueError:
        raise ValueError("invalid number of stones") from None
    session.start(game)
    return vertices(game, game.stones)


@command("place_free_handicap")
def place_free_handicap(session: Session, stones: str) -> str:
    count, game = integer_of(stones), _empty_game(session)
    if not 2 <= count < game.pass_action:
        raise ValueError("invalid number of stones")
    game.place_handicap(session.bot.handicap_points(game.size, count))
    session.start(game)
    return vertices(game, game.stones)


@command("set_free_handicap")
def set_free_handicap(session: Session, *points: str) -> None:
    game = _empty_game(session)
    try:
        game.place_handicap([to_action(point, game.size) for point in points])
    except ValueError:
        raise ValueError("bad vertex list") from None
    session.start(game)


@command("loadsgf")
def loadsgf(session: Session, *words: str) -> str:
    """A last word that is a number names the move to stop before. The rest is the path, spaces and all."""
    numbered = len(words) > 1 and words[-1].isdecimal()
    turn = max(0, integer_of(words[-1]) - 1) if numbered else None
    try:
        record = Record.read(" ".join(words[:-1] if numbered else words))
        # The record may say how to count, but only the controller can say that it removes dead stones.
        named = find_ruleset(record.info("RU"), session.rules)
        session.start(record.game(turn), named._replace(removes_dead=session.rules.removes_dead))
    except (ValueError, OSError):
        raise ValueError("cannot load file") from None
    session.komi = session.game.komi
    return "black" if session.game.to_play == BLACK else "white"


@command("printsgf")
def printsgf(session: Session, *path: str) -> str:
    text = Record.of(session.game, session.bot.rules, counted=False).text().strip()
    if path in ((), ("-",)):
        return text
    write_atomically(Path(" ".join(path)), f"{text}\n".encode())
    return ""


@command("list_stones")
def list_stones(session: Session, colour: str) -> str:
    return vertices(session.game, session.game.stones == colour_of(colour))


@command("showboard")
def showboard(session: Session) -> str:
    return f"\n{session.game}"
