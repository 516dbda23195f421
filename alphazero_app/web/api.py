"""What the page can ask for. Requests and answers are plain data."""

import threading
from typing import Any, Literal

from alphazero.settings import Settings, checked
from alphazero_app.table import COLOURS, NewGame, Table
from board import BLACK, WHITE
from board.sgf import Record
from selfplay.bot import Bot
from selfplay.review import blacks_view

_ANALYSIS_VISITS = 200


class _Request(Settings):
    sgf: str
    colour: Literal["black", "white"] = "black"  # the person's
    level: int = 3
    action: int = -1
    turn: int = 0


class Api:
    def __init__(self, bot: Bot, defaults: NewGame) -> None:
        self._defaults = defaults
        # One bot plays and one comments, so that a review never holds up a move.
        self._player, self._commentator = (bot, threading.Lock()), (bot.twin(), threading.Lock())

    def answer(self, name: str, body: Any) -> dict[str, Any]:
        """`body` is a file's bytes for "open", else parsed JSON. Raises ValueError."""
        bot, lock = self._commentator if name == "analyse" else self._player
        with lock:
            if name == "defaults":
                return self._defaults.model_dump()
            if name == "new":
                return _view(Table.new(checked(NewGame, body), bot))
            if name == "open":
                bot.warm_up((record := Record.parse(body, "that file")).size)
                return _view(Table(record, bot))
            request = checked(_Request, body)
            table = Table(Record.parse(request.sgf), bot)
            if name == "analyse":
                return _analysis(table, max(0, request.turn))
            changes = {
                "view": lambda: None,
                "play": lambda: table.play(request.action),
                "reply": lambda: table.reply(request.level),
                "undo": lambda: table.undo(COLOURS[request.colour]),
                "resign": lambda: table.resign(COLOURS[request.colour]),
                "resume": lambda: table.go_back(max(0, request.turn)),
                "dispute": lambda: table.finish(request.action),
            }
            if name not in changes:
                raise ValueError(f"there is no request {name!r}")
            changes[name]()
            return _view(table)


def _view(table: Table) -> dict[str, Any]:
    record, game, comments = table.record, table.game, table.record.comments()
    turns = [
        {
            "stones": (each.stones + ord("0")).tobytes().decode(),
            "toPlay": "black" if each.to_play == BLACK else "white",
            "captures": [each.captures[BLACK], each.captures[WHITE]],
            "last": int(each.position["recent"][0]),
            "comment": comments.get(each.move_count, ""),
        }
        for each in record.replay()
    ]
    count = None
    if game.position["passes"] > 1:
        found = table.count()
        count = {"result": found.result, "dead": found.dead.tolist(), "territory": found.territory.tolist()}
    about = {"size": game.size, "komi": game.komi, "rules": record.rules.name, "handicap": game.handicap}
    about |= {"black": record.info("PB"), "white": record.info("PW"), "result": record.info("RE"), "over": game.is_over}
    return about | {"turns": turns, "count": count, "sgf": record.text()}


def _analysis(table: Table, turn: int) -> dict[str, Any]:
    game = table.record.game(turn).without_passes()
    analysis = table.bot.analyse(game, _ANALYSIS_VISITS)
    winrate, lead = blacks_view(analysis)
    hints = [{"action": each.action, "winrate": each.winrate} for each in analysis.candidates[:3]]
    ownership = table.bot.ownership(game).ravel().astype(float).round(2).tolist()
    return {"winrate": winrate, "lead": lead, "hints": hints, "ownership": ownership}
