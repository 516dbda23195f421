"""A game between a person and the bot, for the web page and the terminal. Its record is its only state."""

from typing import Literal

from pydantic import Field

from alphazero.settings import Settings
from board import BLACK, WHITE, Game
from board.counting import Count
from board.player import RESIGN
from board.position import MAX_KOMI, MAX_SIZE, MIN_SIZE
from board.rulesets import find_ruleset
from board.sgf import Record
from selfplay.bot import Bot
from selfplay.levels import LEVELS, find_level

COLOURS = {"black": BLACK, "white": WHITE}


class NewGame(Settings):
    size: int = Field(default=9, ge=MIN_SIZE, le=MAX_SIZE)
    colour: Literal["black", "white"] = "black"  # the person's
    level: int = Field(default=3, ge=min(LEVELS), le=max(LEVELS))
    handicap: int = Field(default=0, ge=0, le=9)
    komi: float | None = Field(default=None, ge=-MAX_KOMI, le=MAX_KOMI)
    rules: str = "chinese"


class Table:
    def __init__(self, record: Record, bot: Bot) -> None:
        self.record, self.bot = record, bot
        bot.rules = record.rules

    @classmethod
    def new(cls, wish: NewGame, bot: Bot) -> "Table":
        rules = find_ruleset(wish.rules)
        usual = 0.5 if wish.handicap else 6.5 if rules.territory else None
        game = Game(wish.size, usual if wish.komi is None else wish.komi)
        bot.warm_up(wish.size)
        bot.forget()
        if wish.handicap > 1:
            game.place_handicap(bot.handicap_points(wish.size, wish.handicap))
        record, names = Record.of(game, rules), ["You", f"Bot, level {wish.level}"]
        record.set_info(**dict(zip(("PB", "PW"), names if wish.colour == "black" else names[::-1], strict=True)))
        return cls(record, bot)

    @property
    def game(self) -> Game:
        game = self.record.game(None, self.bot.rules.ko, self.bot.rules.suicide)
        if result := self.record.info("RE"):
            game.declare(result)
        return game

    def play(self, move: str | int) -> None:
        """For the player to move. Raises ValueError, naming the rule, and changes nothing."""
        game = self.game
        game.play(move)
        self.record.add_move(*game.moves[-1])
        if game.is_over:
            self.finish()

    def reply(self, level: int) -> None:
        self.bot.level, game = find_level(level), self.game
        if not game.is_over:
            action = self.bot.choose(game)
            self.resign(game.to_play) if action == RESIGN else self.play(action)

    def resign(self, colour: int) -> None:
        if not self.game.is_over:
            self.record.set_info(RE="W+R" if colour == BLACK else "B+R")

    def undo(self, colour: int) -> None:
        """Go back to before the last move of `colour`, or only take back its resignation."""
        moves, resigned = self.game.moves, self.record.info("RE") == ("W+R" if colour == BLACK else "B+R")
        own = [turn for turn, (mover, _) in enumerate(moves) if mover == colour]
        if not own and not resigned:
            raise ValueError("there is no move of yours to take back")
        self.go_back(len(moves) if resigned else own[-1])

    def go_back(self, turn: int) -> None:
        self.record.cut(turn)
        self.record.mark_count(None)

    def count(self) -> Count:
        """With the dead stones that the record marks, or else those that the bot judges dead."""
        return self.bot.count(self.game, self.record.marked_dead())

    def finish(self, dispute: int | None = None) -> None:
        """Write the count into the record. `dispute` is a stone whose chain was judged wrongly."""
        count, game = self.count(), self.game
        if dispute is not None:
            chains = game.chains.ravel()
            if not 0 <= dispute < game.pass_action or not chains[dispute]:
                raise ValueError("there is no stone there")
            count = self.bot.count(game, count.dead ^ (chains == chains[dispute]))
        self.record.mark_count(count)
        self.record.set_info(RE=count.result)
