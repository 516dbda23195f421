import sys
from argparse import Namespace

from alphazero_app.analysis.server import Server
from alphazero_app.console import read_lines
from selfplay.bot import Bot


def run(options: Namespace) -> int:
    bot = Bot(options.model, device=options.device, threads=options.threads)
    bot.warm_up(bot.own_size)
    print("Started, ready to begin handling requests", file=sys.stderr, flush=True)  # KaTrain waits for "ready"
    Server(bot, read_lines()).serve()
    return 0
