"""100 games through GTP on short clocks of all four kinds, looking for games thrown away.

The opponent is our own level 7, which wins its share. GNU Go judges the dead stones at each pass in a
game that the engine did not win. Each game that it resigned is played on, at 400 visits a side.
"""

import contextlib
import tempfile
from collections import Counter
from pathlib import Path

from common import COMMAND

from alphazero.devices import pick_device, pick_threads
from alphazero_app.console import command_line
from board import BLACK, Game
from board.sgf import Record
from selfplay import Bot
from selfplay.clock import TimeControl
from selfplay.entrants import Entrant, make_entrant
from selfplay.gtp_player import GtpPlayer, gnugo_command
from selfplay.match import play_match
from selfplay.match_config import MatchConfig, PlayerConfig
from selfplay.referee import MatchGame

CLOCKS = ("4", "2+0.1", "1+3x0.2", "1+2/12")


def passed_a_win_away(table: MatchGame) -> bool:
    """Whether GNU Go, with dead stones removed, gives the engine a position in which it passed and then lost."""
    passes = [game.copy() for game in Record.of(table.game).replay()][:-1]
    passes = [game for game, move in zip(passes, table.game.moves, strict=True) if move == (table.first_colour, 81)]
    with contextlib.closing(GtpPlayer(gnugo_command(10, 0))) as judge, tempfile.TemporaryDirectory() as folder:
        for game in passes[-1:]:
            Path(folder, "g.sgf").write_text(game.to_sgf())
            judge.send(f"loadsgf {Path(folder, 'g.sgf')}")
            return judge.send("final_score")[0] == ("B" if table.first_colour == BLACK else "W")
    return False


def could_have_won(game: Game, bot: Bot) -> bool:
    game = game.copy()
    game.undo()
    resigner = game.to_play
    while not game.is_over:
        game.play(bot.move(game))
    return game.winner == resigner


def main() -> None:
    found, bot = Counter[str](), Bot(visits=400, resign=False)
    rival = make_entrant(PlayerConfig(player="level:7"), 9, pick_device("cpu"))
    for seed, clock in enumerate(CLOCKS):
        # Half of the games are played to the end. Marked as capturing dead stones, it gets no help from the referee.
        command, games = [*COMMAND, "gtp", "--threads=1", *["--no-resign"] * (seed % 2)], list[MatchGame]()
        engine = Entrant("", lambda _, stop, run=command: GtpPlayer(run, stop, 60, True), 1, TimeControl.parse(clock))
        tally = play_match(engine, rival, MatchConfig(games=25, seed=seed), pick_threads(), on_game=games.append)
        print(f"clock {clock}, {command_line(*command[3:])}: {tally}", flush=True)
        for table in games:
            resigned = table.game.result.endswith("R")
            found["games"] += 1
            found["forfeits and losses on time"] += bool(table.forfeit)
            found["resigned"] += resigned
            found["resigned, and won when played on"] += resigned and could_have_won(table.game, bot)
            suspect = table.outcome < 1 and not resigned and passed_a_win_away(table)
            found["passes that lost a won game"] += suspect
            if suspect or table.forfeit:
                print(table.game, table.to_sgf("engine", "rival"), sep="\n")
    print(dict(found))


if __name__ == "__main__":
    main()
