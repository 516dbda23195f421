"""Games from SGF as records to learn from: the moves are the policy, and playouts say who owned what."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from board import BLACK, WHITE, Game, IllegalMoveError
from board.counting import area_komi
from board.playout import playout_outlook
from board.position import NO_ACTION
from board.sgf import Record
from board.sgf_text import decode, split_games
from selfplay.config import MAX_HANDICAP
from selfplay.game_files import MAX_FILE_BYTES
from selfplay.records import COUNTED, POLICY_UNIT, RESIGNED, GameRecords, starts

_PLAYOUTS = 7
_RESULT = re.compile(r"(?P<black>b(?:lack)?\s*\+|black wins|黑)|(?P<white>w(?:hite)?\s*\+|white wins|白)|0$|draw|jigo")
_MARGIN = re.compile(r"\+\s*[0-9]")


class OutsideGames(NamedTuple):
    """The fields of `GameRecords` from which the others follow."""

    komi: np.ndarray
    handicap: np.ndarray
    length: np.ndarray
    ending: np.ndarray
    outcome: np.ndarray
    ownership: np.ndarray
    actions: np.ndarray

    @classmethod
    def join(cls, parts: Sequence["OutsideGames"]) -> "OutsideGames":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def records(self) -> GameRecords:
        """Each move is its position's whole policy, and the result is its value."""
        count, white_first = len(self.actions), self.handicap[:, 0] >= 0
        at_even_moves = np.where((starts(self.length)[:-1] % 2 == 1) != white_first, -self.outcome, self.outcome)
        values = np.repeat(at_even_moves.astype(np.float32), self.length)
        values[1::2] *= -1
        return GameRecords(
            **self._asdict(),
            played_out=np.ones(len(self.length), bool),
            values=values,
            outlook=values,
            policy_length=np.ones(count, np.int16),
            policy_actions=self.actions,
            policy_weights=np.full(count, POLICY_UNIT, np.uint16),
        )


class Skip(NamedTuple):
    reason: str
    example: str  # the file, and what is wrong in it


class _UnusableError(Exception):
    pass


def read_files(files: Sequence[tuple[str, bytes]]) -> tuple[dict[int, OutsideGames], list[Skip]]:
    """The usable games by board size, and an entry for each of the others."""
    found: dict[int, list[OutsideGames]] = {}
    skipped = []
    for name, data in files:
        if len(data) > MAX_FILE_BYTES:
            skipped.append(Skip("unreadable", f"{name}: it is larger than the limit of {MAX_FILE_BYTES:,} bytes"))
            continue
        for text in list(split_games(decode(data))) or [""]:
            try:
                record = Record.parse_unchecked(text)
                found.setdefault(record.size, []).append(_convert(record))
            except _UnusableError as error:
                skipped.append(Skip(str(error), name))
            except ValueError as error:
                reason = "illegal move" if isinstance(error, IllegalMoveError) else "unreadable"
                skipped.append(Skip(reason, f"{name}: {error}"))
    return {size: OutsideGames.join(games) for size, games in found.items() if games}, skipped


def _convert(record: Record) -> OutsideGames:
    if record.info("GM") not in ("", "1"):
        raise _UnusableError("not Go")
    game, actions = _start_and_actions(record)
    stones, komi = np.flatnonzero(game.stones), area_komi(game, record.rules)
    game.play_all(actions)
    owners = np.sign(playout_outlook(game, np.random.default_rng(len(actions)), _PLAYOUTS).ownership)
    result, counted = record.info("RE").lower(), np.sign(owners.sum() - komi)
    passes = min(2, int(game.position["passes"]))
    if stated := _RESULT.match(result):
        outcome = 1 if stated["black"] else -1 if stated["white"] else 0
    elif passes == 2 and not result:
        outcome = counted
    else:
        raise _UnusableError("no result")
    # Records of counted games often leave out the passes, without which a model would never learn to stop.
    actions = actions[: len(actions) - game.position["passes"]]
    actions += [game.pass_action] * (2 if _MARGIN.search(result) and counted == outcome else passes)
    return OutsideGames(
        komi=np.array([komi], np.float32),
        handicap=np.array([[*stones, *[NO_ACTION] * (MAX_HANDICAP - len(stones))]], np.int16),
        length=np.array([len(actions)], np.int32),
        ending=np.array([COUNTED if counted == outcome else RESIGNED], np.int8),
        outcome=np.array([outcome], np.int8),
        ownership=owners.astype(np.int8)[None],
        actions=np.array(actions, np.int16),
    )


def _start_and_actions(record: Record) -> tuple[Game, list[int]]:
    """The board before the first move, with at most a handicap on it, and the moves from there by turns."""
    game, moves = next(record.replay(ko="simple")), record.moves()
    if all(action == game.pass_action for _, action in moves):
        raise _UnusableError("no moves")
    colours, actions = map(list, zip(*moves, strict=True))
    opening = colours.index(WHITE) if WHITE in colours else 0
    if opening > 1 and game.pass_action not in actions[:opening]:  # a free handicap, written as moves
        game.setup(actions[:opening])
        colours, actions = colours[opening:], actions[opening:]
    stones = int(game.position["stone_count"])
    if record.has_late_setup or stones > MAX_HANDICAP or (game.stones == WHITE).any():
        raise _UnusableError("setup stones besides a handicap")
    first, second = (WHITE, BLACK) if stones else (BLACK, WHITE)
    if second in colours[::2] or first in colours[1::2]:
        raise _UnusableError("moves out of turn")
    game.to_play, game.handicap = first, stones
    return game, actions
