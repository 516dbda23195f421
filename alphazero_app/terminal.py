"""A game against the bot, typed in a terminal."""

from pathlib import Path

import numpy as np

from alphazero.storage import write_atomically
from alphazero_app.cli import describe
from alphazero_app.table import COLOURS, NewGame, Table
from board.game import COLOUR_NAMES
from selfplay.bot import Bot

_HELP = "Type a point such as D4, or pass, undo, hint, score, resign, save FILE or quit."


def play_in_terminal(wish: NewGame, bot: Bot) -> None:
    table, person = Table.new(wish, bot), COLOURS[wish.colour]
    print(f"You are {COLOUR_NAMES[person]} ({'.XO'[person]}). {_HELP}")
    changed = True
    while True:
        if table.game.to_play != person and not table.game.is_over:
            before, changed = table.game.move_count, True
            table.reply(wish.level)
            game = table.game
            print(
                "The bot resigns." if game.move_count == before else f"The bot plays {game.vertex(game.moves[-1][1])}."
            )
        if changed:
            print(f"\n{table.game}")
            if table.game.is_over:
                print(*([_count(table)] if table.game.position["passes"] > 1 else []), "Now: save FILE, undo or quit.")
        try:
            word, _, rest = input("> ").strip().partition(" ")
            if word.lower() in ("quit", "exit"):
                return
            changed = _obey(table, person, word.lower(), rest.strip())
        except EOFError:
            return print()
        except (ValueError, OSError) as error:
            print(f"{describe(error)}.")
            changed = False


def _obey(table: Table, person: int, word: str, rest: str) -> bool:
    """Returns whether the game changed."""
    if word == "undo":
        table.undo(person)
    elif word == "resign":
        table.resign(person)
    elif word == "hint":
        best = table.bot.analyse(table.game, 800).best
        print(f"Try {best.move}: you then win {best.winrate:.0%} of the time, with a lead of {best.lead:+.1f}.")
    elif word == "score":
        print(_count(table))
    elif word == "save" and rest:
        if (path := Path(rest).expanduser()).exists():
            raise ValueError(f"{path} exists; choose another name")
        write_atomically(path, table.record.text().encode())
        print(f"Saved {path}.")
    elif word in ("", "help", "?", "save"):
        print(_HELP)
    else:
        table.play(word)
    return word not in ("hint", "score", "save", "", "help", "?")


def _count(table: Table) -> str:
    count, game = table.count(), table.game
    dead = " ".join(map(game.vertex, np.flatnonzero(count.dead).tolist())) or "none"
    return f"The count is {count.result if count.score else 'a draw'}. Dead stones: {dead}."
