"""Going over a recorded game: the win rate and lead at each turn, and the moves that cost the most."""

import itertools
from collections.abc import Callable
from typing import NamedTuple

from alphazero.analysis import Analysis
from board import BLACK
from board.coordinates import to_action, to_vertex
from board.game import COLOUR_NAMES
from board.scoring import format_score, sign_for
from board.sgf import Record
from selfplay.bot import Bot
from selfplay.threads import Stop, Threads

_SMALLEST_WINRATE_LOSS, _SMALLEST_POINTS_LOSS = 0.05, 3.0  # a mistake reaches one or the other


class Turn(NamedTuple):
    """The position after `number` moves. Its win rate and lead are Black's."""

    number: int
    colour: str | None  # who played the last move: "Black" or "White"
    move: str | None
    winrate: float
    lead: float
    best: str  # for the player to move


class Mistake(NamedTuple):
    """Losses are those of its player."""

    number: int
    colour: str
    move: str
    winrate_lost: float
    points_lost: float
    better: str
    line: tuple[str, ...]

    def __str__(self) -> str:
        cost = f"{self.winrate_lost:.0%} and {self.points_lost:.1f} points"
        return f"Move {self.number}, {self.colour} {self.move}, lost {cost}. Better: {' '.join(self.line[:6])}"


class Review(NamedTuple):
    turns: list[Turn]
    mistakes: list[Mistake]  # the worst first


def blacks_view(analysis: Analysis) -> tuple[float, float]:
    """Black's win rate and lead, after the best move."""
    best = analysis.best
    winrate = best.winrate if analysis.to_play == BLACK else 1 - best.winrate
    return round(winrate, 3), round(best.lead * sign_for(analysis.to_play), 2)


def review_game(
    record: Record, bot: Bot, visits: int = 400, threads: int = 1, on_turn: Callable[[], object] = lambda: None
) -> Review:
    """Search every position of the main line, under the record's rules."""
    moves = record.game().moves
    share = len(moves) // threads + 1

    def job(index: int, stop: Stop) -> list[Analysis]:
        twin, found = bot.twin(threads=1), []
        twin.rules = record.rules
        for game in itertools.islice(record.replay(), index * share, (index + 1) * share):
            if stop():
                break
            found.append(twin.analyse(game.without_passes() if twin.rules.removes_dead else game, visits))
            on_turn()
        return found

    bot.warm_up(record.size)
    with Threads(threads) as pool:
        analyses = list(itertools.chain(*pool.run_each(job, lambda: False)))
    played = [(None, None), *((COLOUR_NAMES[colour], to_vertex(action, record.size)) for colour, action in moves)]
    turns = [
        Turn(number, *played[number], *blacks_view(analysis), analysis.best.move)
        for number, analysis in enumerate(analyses)
    ]
    mistakes = filter(None, map(_mistake, turns, turns[1:], analyses))
    return Review(turns, sorted(mistakes, key=lambda each: each.winrate_lost + each.points_lost / 200, reverse=True))


def _mistake(before: Turn, after: Turn, analysis: Analysis) -> Mistake | None:
    assert after.colour and after.move
    sign = sign_for(analysis.to_play)
    winrate, points = sign * (before.winrate - after.winrate), sign * (before.lead - after.lead)
    if after.move == before.best or (winrate < _SMALLEST_WINRATE_LOSS and points < _SMALLEST_POINTS_LOSS):
        return None
    lost = round(max(0.0, winrate), 3), round(max(0.0, points), 1)
    return Mistake(after.number, after.colour, after.move, *lost, before.best, analysis.best.line)


def annotate(record: Record, review: Review) -> None:
    """Add the figures to the record's comments, and each mistake's better line as a variation."""
    colours = {name: colour for colour, name in COLOUR_NAMES.items()}
    comments = {
        turn.number: f"Black's win rate {turn.winrate:.0%}, lead {format_score(round(turn.lead, 1))}."
        for turn in review.turns
    }
    lines = {}
    for mistake in review.mistakes:
        comments[mistake.number] += f"\n{mistake}"
        lines[mistake.number] = colours[mistake.colour], [to_action(move, record.size) for move in mistake.line]
    record.annotate(comments, lines)
