"""An analysis query, checked, and the positions that it asks about."""

from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from alphazero.analysis import restrict
from board import BLACK, WHITE, Game, rules
from board.coordinates import Move
from board.position import MAX_KOMI, MAX_SIZE, MIN_SIZE
from board.rulesets import RULESETS, Ruleset, find_ruleset

MAX_MOVES = 5000
Player = Literal["B", "W", "b", "w"]
_COLOURS = {"B": BLACK, "W": WHITE}


class _Fields(BaseModel):
    """Fields that we do not know are ignored: clients send many that only tune KataGo."""

    model_config = ConfigDict(alias_generator=to_camel, allow_inf_nan=False)


class Overrides(_Fields):
    report_analysis_winrates_as: Literal["BLACK", "WHITE", "SIDETOMOVE"] = "BLACK"
    max_time: float | None = Field(default=None, ge=0)
    max_visits: int = Field(default=500, ge=1)


class MoveList(_Fields):
    player: Player
    moves: list[str] = Field(max_length=MAX_MOVES)


class Query(_Fields):
    id: str
    rules: str | dict[str, Any] = "japanese"
    komi: float | None = Field(default=None, ge=-MAX_KOMI, le=MAX_KOMI)
    board_x_size: int = Field(ge=MIN_SIZE, le=MAX_SIZE)
    board_y_size: int
    initial_stones: list[tuple[Player, str]] = Field(default=[], max_length=MAX_MOVES)
    initial_player: Player | None = None
    moves: list[tuple[Player, str]] = Field(max_length=MAX_MOVES)
    analyze_turns: list[int] | None = Field(default=None, max_length=MAX_MOVES + 1)
    max_visits: int | None = Field(default=None, ge=1)
    priority: int = 0
    include_policy: bool = False
    include_ownership: bool = False
    include_moves_ownership: bool = False
    override_settings: Overrides = Overrides()
    report_during_search_every: float | None = Field(default=None, gt=0)
    avoid_moves: list[MoveList] = Field(default=[], max_length=100)
    allow_moves: list[MoveList] = Field(default=[], max_length=100)
    _replayed: Game | None = None

    def ruleset(self) -> Ruleset:
        if isinstance(self.rules, str):
            return find_ruleset(self.rules)
        base = RULESETS["japanese" if str(self.rules.get("scoring")).upper() == "TERRITORY" else "chinese"]
        free_stones = {"N": 0, "N-1": 1}.get(str(self.rules.get("whiteHandicapBonus")))
        return base._replace(suicide=self.rules.get("suicide") in (True, "true"), free_stones=free_stones)

    def turns(self) -> list[int]:
        """Those to analyse. Raises ValueError if any part of the query cannot be played."""
        if self.board_x_size != self.board_y_size:
            raise ValueError("only square boards can be analysed")
        turns = [len(self.moves)] if self.analyze_turns is None else self.analyze_turns
        if not turns or not all(0 <= turn <= len(self.moves) for turn in turns):
            raise ValueError(f"analyzeTurns must hold turns from 0 to {len(self.moves)}")
        game = self.game(len(self.moves))
        for colour in _COLOURS.values():
            game.to_play = colour
            self.allowed(game)
        return turns

    def game(self, turn: int) -> Game:
        """Turns that are asked for in order cost one replay in all."""
        if self._replayed is None or self._replayed.move_count > turn:
            self._replayed = self._start()
        game = self._replayed
        for number in range(game.move_count, min(turn + 1, len(self.moves))):
            player, move = self.moves[number]
            game.to_play = _COLOURS[player.upper()]
            if number < turn:
                # Real records hold ko violations, and people want those games reviewed too.
                if game.fault(_move(move)) in (rules.OCCUPIED, rules.SUICIDE):
                    raise ValueError(f"Illegal move {number}: {move}")
                game.play(_move(move), force=True)
        return game.copy()

    def _start(self) -> Game:
        ruleset = self.ruleset()
        komi = (6.5 if ruleset.territory else 7.5) if self.komi is None else self.komi
        game = Game(self.board_x_size, komi, suicide=ruleset.suicide)
        stones = [[_move(at) for player, at in self.initial_stones if player.upper() == own] for own in _COLOURS]
        game.setup(*stones)
        game.handicap = len(stones[0]) if len(stones[0]) > 1 and not stones[1] else 0
        game.to_play = _COLOURS[(self.initial_player or "BW"[game.handicap > 0]).upper()]
        return game

    def allowed(self, game: Game) -> np.ndarray | None:
        """bool [actions]: the first moves to try, if the query restricts them."""
        allowed = None
        for wanted, lists in ((True, self.allow_moves), (False, self.avoid_moves)):
            for each in lists:
                if _COLOURS[each.player.upper()] == game.to_play:
                    allowed = restrict(allowed, map(_move, each.moves), wanted, game.size)
        return allowed


def _move(text: str) -> Move:
    """A vertex, or KataGo's `(x,y)` from the top left."""
    column, comma, row = text.strip("() ").partition(",")
    return (int(row), int(column)) if comma else text
