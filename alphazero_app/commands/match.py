import json
from argparse import Namespace

from tqdm import tqdm

from alphazero_app.console import stop_on_signal
from selfplay.match_config import tournament_config
from selfplay.standings import format_standings
from selfplay.tournament import Tournament

_OPTIONS = ("games", "size", "komi", "visits", "clock", "gauntlet", "opening_moves", "timeout", "seed")


def run(options: Namespace) -> int:
    settings = {name: getattr(options, name) for name in _OPTIONS}
    settings["sprt"] = options.sprt and dict(zip(("elo0", "elo1"), options.sprt, strict=True))
    from_file = len(options.players) == 1 and options.players[0].lower().endswith(".toml")
    settings["players"] = None if from_file else [{"player": player} for player in options.players]
    config = tournament_config(options.players[0] if from_file else None, settings)
    tournament = Tournament(config, options.out, options.device)
    total = config.games * len(config.pairings)
    with stop_on_signal() as stop, tqdm(total=total, unit="game", disable=None, leave=False) as bar:
        table = tournament.run(options.threads, bar.update, stop)
    if options.json:
        print(json.dumps(table))
    else:
        print(format_standings(table))
        print(f"Games and results: {table['folder']}" if table["finished"] else "Stopped. The same command resumes.")
    return 0 if table["finished"] else 130
