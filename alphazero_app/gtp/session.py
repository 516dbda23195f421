"""What a GTP engine remembers between commands."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any

from board import BLACK, WHITE, Game
from board.player import RESIGN
from board.position import KO_RULES
from board.rulesets import Ruleset
from selfplay.clock import Clock, TimeControl

if TYPE_CHECKING:
    from selfplay.bot import Bot


class Session:
    """The bot loads in the background, so that the first few commands need not wait for it."""

    def __init__(self, bot: "Future[Bot]", size: int, lag: float, input_waits: Callable[[], bool]) -> None:
        self._bot, self._size, self._lag, self.input_waits = bot, size, lag, input_waits
        self._game: Game | None = None
        self._rules: Ruleset | None = None
        self.komi: float | None = None  # as the controller gave it; it outlasts the board
        self.clocks: dict[int, Clock] = {}
        self.received = time.monotonic()  # when the current command was taken up
        self.has_just_moved = self.has_quit = False
        self.say: Callable[[str], None] = lambda _: None  # writes a line of a reply that is still under way

    @property
    def bot(self) -> "Bot":
        return self._bot.result()

    @property
    def game(self) -> Game:
        if self._game is None:
            self.start(Game(self._size, self.komi))
        assert self._game is not None
        return self._game

    @property
    def rules(self) -> Ruleset:
        """As the controller or the command line gave them. A loaded game may have its own."""
        self._rules = self._rules or self.bot.rules
        return self._rules

    def start(self, game: Game, rules: Ruleset | None = None) -> None:
        """Begin a game, with full clocks and a warm bot."""
        usual = self.rules
        self.bot.warm_up(game.size)
        self.bot.forget()
        self._game = game
        self._apply(rules or usual)
        self.clocks = {colour: Clock(clock.control) for colour, clock in self.clocks.items()}

    def set_rules(self, rules: Ruleset) -> None:
        self._rules = rules
        self._apply(rules)

    def _apply(self, rules: Ruleset) -> None:
        self.game.position["ko_rule"], self.game.position["suicide"] = KO_RULES[rules.ko], rules.suicide
        self.bot.rules = rules

    def set_time(self, control: TimeControl | None) -> None:
        self.bot.warm_up(self.game.size)
        self.clocks = {colour: Clock(control) for colour in (BLACK, WHITE) if control}

    def with_mover(self, colour: int) -> Game:
        game = self.game.copy()
        game.to_play = colour
        return game

    def choose(self, colour: int, **options: Any) -> int:
        """The bot's move, within the time that its clock allows."""
        game, clock = self.with_mover(colour), self.clocks.get(colour)
        seconds = clock.allowance(game, self._lag + time.monotonic() - self.received) if clock else None
        return self.bot.choose(game, seconds, **options)

    def generate(self, colour: int, **options: Any) -> str:
        """Choose a move, play it and charge the clock."""
        action = self.choose(colour, **options)
        if colour in self.clocks:
            self.clocks[colour].spend(time.monotonic() - self.received + self._lag / 10)
        if action == RESIGN:
            return "resign"
        self.game.play(action, colour, force=True)
        self.has_just_moved = True
        return self.game.vertex(action)
