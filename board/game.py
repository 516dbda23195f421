"""One game of Go, for use from Python."""

import copy
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from board import render, rules
from board.coordinates import Move, handicap_actions, to_action, to_vertex
from board.move_rule import narrow_moves
from board.planes import encode, plane_set
from board.position import (
    BLACK,
    EMPTY,
    EVENT,
    KO_RULES,
    POSITION,
    WHITE,
    Boards,
    check_komi,
    new_boards,
    opponent,
    row_start,
)
from board.scoring import area_score, format_score, scoring_scratch
from board.symmetry import symmetries

COLOUR_NAMES = {BLACK: "Black", WHITE: "White"}
_FAULTS = {
    rules.OCCUPIED: "is occupied",
    rules.SUICIDE: "is suicide",
    rules.KO: "retakes a ko at once",
    rules.SUPERKO: "repeats an earlier position",
}


class IllegalMoveError(ValueError):
    pass


class Event(NamedTuple):
    """A move, or one point set by `Game.setup`."""

    action: int
    colour: int
    is_setup: bool


class Game:
    """A game under area scoring. A move is a vertex ("D4", "pass"), a (row, column) pair or an action.

    `ko` is "positional", "situational" or "simple". The game ends at two passes in a row, at a
    resignation, or after `max_moves` if that is given. Bad settings raise ValueError.
    """

    def __init__(
        self,
        size: int = 9,
        komi: float | None = None,
        *,
        handicap: int = 0,
        ko: str = "positional",
        suicide: bool = False,
        max_moves: int | None = None,
    ) -> None:
        self._attach(new_boards(1, size, 128, komi, ko, suicide, max_moves), 0)
        if handicap:
            self.place_handicap(handicap_actions(handicap, size))

    def _attach(self, boards: Boards, index: int) -> None:
        self._positions = boards.positions[index : index + 1]
        self.position, self.log = boards.positions[index], boards.logs[index]
        self.size = int(self.position["side"])
        self.pass_action = self.size**2
        self.handicap = 0
        self._declared: str | None = None  # a result that does not come from counting every stone

    @classmethod
    def view(cls, boards: Boards, index: int) -> "Game":
        """A game that shows one of `boards` as it changes. Only read it, or play on a copy."""
        game = cls.__new__(cls)
        game._attach(boards, index)
        return game

    @staticmethod
    def stack(games: Sequence["Game"], room: int) -> Boards:
        """Copies of `games` as one batch, each with space in its log for at least `room` more moves."""
        positions = np.concatenate([game._positions.view(np.uint8) for game in games]).view(POSITION)
        logs = np.zeros((len(games), positions["events"].max() + room), EVENT)
        for log, game, count in zip(logs, games, positions["events"], strict=True):
            log[:count].view(np.uint8)[:] = game.log[:count].view(np.uint8)  # as bytes: records copy slowly
        return Boards(positions, logs)

    @classmethod
    def from_sgf(cls, source: str | bytes) -> "Game":
        """The main line of the first game in SGF text, rule violations included. Raises ValueError."""
        from board.sgf import Record

        return Record.parse(source).game()

    def to_sgf(self, black: str = "", white: str = "", comment: str = "") -> str:
        """The game as SGF, to be saved as UTF-8, with the players' names and a comment if given."""
        from board.sgf import Record

        record = Record.of(self)
        record.set_info(PB=black, PW=white, C=comment)
        return record.text()

    def copy(self) -> "Game":
        return copy.copy(self)

    def without_passes(self) -> "Game":
        """A copy that forgets any passes just made, after which search would count dead stones as alive."""
        game = self.copy()
        game.position["passes"] = 0
        return game

    def __getstate__(self) -> tuple[Boards, int, str | None]:
        return Game.stack([self], 64), self.handicap, self._declared

    def __setstate__(self, state: tuple[Boards, int, str | None]) -> None:
        self._attach(state[0], 0)
        self.handicap, self._declared = state[1:]

    @property
    def komi(self) -> float:
        return float(self.position["komi"])

    @komi.setter
    def komi(self, komi: float) -> None:
        check_komi(komi)
        self.position["komi"] = komi

    @property
    def to_play(self) -> int:
        return int(self.position["to_play"])

    @to_play.setter
    def to_play(self, colour: int) -> None:
        self.position["to_play"] = self._colour(colour)

    @property
    def ko(self) -> str:
        return next(name for name, code in KO_RULES.items() if code == self.position["ko_rule"])

    @property
    def stones(self) -> np.ndarray:
        """uint8 [size, size] of EMPTY, BLACK and WHITE, top row first. A copy."""
        return self._unpadded("stones")

    @property
    def chains(self) -> np.ndarray:
        """uint16 [size, size]: a number that the stones of one chain share; 0 on empty points."""
        return self._unpadded("head")

    @property
    def captures(self) -> dict[int, int]:
        """How many stones each colour has taken."""
        return {colour: int(self.position["captures"][colour]) for colour in COLOUR_NAMES}

    @property
    def events(self) -> list[Event]:
        return [Event(*entry[1:]) for entry in self.log[: self.position["events"]].tolist()]

    @property
    def moves(self) -> list[tuple[int, int]]:
        """(colour, action) for each move so far."""
        return [(event.colour, event.action) for event in self.events if not event.is_setup]

    @property
    def move_count(self) -> int:
        return int(self.position["moves"])

    @property
    def is_over(self) -> bool:
        return self._declared is not None or bool(rules.is_over(self.position))

    @property
    def winner(self) -> int | None:
        """BLACK or WHITE; None for a draw or a game that goes on."""
        return {"B": BLACK, "W": WHITE}.get((self.result or "")[:1])

    @property
    def result(self) -> str | None:
        """As SGF writes it ("B+2", "W+R", "0" for a draw), or None while the game goes on."""
        return self._declared or (format_score(self.score()) if self.is_over else None)

    def vertex(self, move: Move) -> str:
        return to_vertex(to_action(move, self.size), self.size)

    def fault(self, move: Move, colour: int | None = None) -> int:
        """`rules.LEGAL`, or the rule that the move would break."""
        return rules.move_fault(self.position, self.log, to_action(move, self.size), self._colour(colour))

    def is_legal(self, move: Move, colour: int | None = None) -> bool:
        return self.fault(move, colour) == rules.LEGAL and not self.is_over

    def legal_mask(self) -> np.ndarray:
        """bool [size * size + 1], true for the legal actions. All false once the game is over."""
        return self.considered_mask() & (not self.is_over)

    def legal_moves(self) -> list[str]:
        return [to_vertex(action, self.size) for action in np.flatnonzero(self.legal_mask()).tolist()]

    def considered_mask(self, keep_eyes: bool = False, earliest_pass: float = 0.0) -> np.ndarray:
        """The actions that `board.move_rule` leaves, as if the game went on."""
        mask = np.empty(self.pass_action + 1, np.int8)
        rules.legal_moves(self.position, self.log, mask)
        if keep_eyes or earliest_pass:
            narrow_moves(self.position, keep_eyes, earliest_pass, scoring_scratch(), mask)
        return mask.view(bool)

    def play(self, move: Move, colour: int | None = None, *, force: bool = False) -> None:
        """Play for `colour`, by default the one to move. Raises IllegalMoveError and changes nothing.

        `force` accepts all that real records hold: ko violations, suicide, and play after the end.
        """
        action, colour = to_action(move, self.size), self._colour(colour)
        if self.is_over and not force:
            raise IllegalMoveError(f"the game is over ({self.result})")
        fault = rules.move_fault(self.position, self.log, action, colour)
        if fault == rules.OCCUPIED or (fault != rules.LEGAL and not force):
            raise IllegalMoveError(f"{self.vertex(action)} {_FAULTS[fault]}")
        self._make_room()
        self._declared = None
        rules.play(self.position, self.log, action, colour)

    def play_all(self, actions: Sequence[int] | np.ndarray) -> None:
        """Play many actions quickly, passing over any end of the game. Raises IllegalMoveError at an illegal one."""
        line = np.array(actions, np.int64)
        if ((line < 0) | (line > self.pass_action)).any():
            raise ValueError(f"actions must be from 0 to {self.pass_action}")
        self._make_room(len(line))
        self._declared = None
        if (played := rules.play_while_legal(self.position, self.log, line)) < len(line):
            action = int(line[played])
            raise IllegalMoveError(f"{self.vertex(action)} {_FAULTS[self.fault(action)]}")

    def resign(self, colour: int | None = None, *, how: str = "R") -> None:
        """End the game as a loss for `colour`, by default the one to move. `how` is SGF's R, T (time) or F."""
        self.declare(f"{COLOUR_NAMES[opponent(self._colour(colour))][0]}+{how}")

    def declare(self, result: str) -> None:
        """End the game with a referee's result, written as in SGF."""
        self._declared = result

    def undo(self) -> None:
        """Take back a resignation, or else the last move and any setup since. Raises ValueError if none."""
        if self._declared:
            self._declared = None
            return
        if not self.move_count:
            raise ValueError("there is no move to undo")
        last = int(np.flatnonzero(~self.log["is_setup"][: self.position["events"]])[-1])
        rules.rewind(self.position, self.log, last)
        self.to_play = int(self.log[last]["colour"])

    def setup(self, black: Iterable[Move] = (), white: Iterable[Move] = (), empty: Iterable[Move] = ()) -> None:
        """Set points as a diagram would: nothing is captured and the turn stays."""
        groups = ((EMPTY, empty), (BLACK, black), (WHITE, white))
        changes = [(to_action(move, self.size), colour) for colour, moves in groups for move in moves]
        if any(action == self.pass_action for action, _ in changes):
            raise ValueError("a setup stone cannot be a pass")
        for action, colour in changes:
            self._make_room()
            rules.set_stone(self.position, self.log, action, colour)

    def place_handicap(self, moves: Iterable[Move]) -> None:
        """Put Black's handicap stones on an empty board and give White the move."""
        actions = [to_action(move, self.size) for move in moves]
        if self.position["stone_count"]:
            raise ValueError("handicap stones need an empty board")
        if not 2 <= len(set(actions)) == len(actions) < self.pass_action:
            raise ValueError("a handicap needs two or more different points, and must leave one empty")
        self.setup(black=actions)
        self.handicap, self.to_play = len(actions), WHITE

    def score(self) -> float:
        """Black's area minus White's, less komi, with every stone counted as alive."""
        return float(self.ownership().sum()) - self.komi

    def ownership(self) -> np.ndarray:
        """int8 [size, size]: 1 where `score` counts a point for Black, -1 for White, else 0."""
        owners = np.empty(self.pass_action, np.int8)
        area_score(self.position, scoring_scratch(), owners)
        return owners.reshape(self.size, self.size)

    def planes(self, name: str = "zero", symmetry: int = 0) -> np.ndarray:
        """uint8 [size, size, planes], as `board.planes` describes them."""
        kind, legal = plane_set(name), self.considered_mask().view(np.int8)
        out = np.empty((self.pass_action, kind.depth), np.uint8)
        encode(self.position, legal, kind.code, symmetries(self.size)[symmetry], kind.space(), out)
        return out.reshape(self.size, self.size, -1)

    def __repr__(self) -> str:
        state = f"result {self.result}" if self.is_over else f"{COLOUR_NAMES[self.to_play]} to play"
        return f"{render.text(self.stones)}\nMove {self.move_count}, komi {self.komi:g}, {state}"

    def _unpadded(self, field: str) -> np.ndarray:
        padded = self.position[field][row_start(0, self.size) : row_start(self.size, self.size)]
        return np.array(padded.reshape(self.size, -1)[:, :-1])

    def _colour(self, colour: int | None) -> int:
        if colour is None:
            return self.to_play
        if colour not in COLOUR_NAMES:
            raise ValueError(f"a colour is board.BLACK or board.WHITE, not {colour!r}")
        return int(colour)

    def _make_room(self, events: int = 1) -> None:
        if self.position["events"] + events > len(self.log):
            longer = np.zeros(2 * len(self.log) + events, EVENT)
            longer[: len(self.log)].view(np.uint8)[:] = self.log.view(np.uint8)
            self.log = longer
