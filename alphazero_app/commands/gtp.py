import os
import sys
import threading
from argparse import Namespace
from concurrent.futures import Future
from typing import TYPE_CHECKING

from alphazero.model_file import model_header
from alphazero_app.cli import describe
from alphazero_app.console import read_lines
from alphazero_app.gtp.server import serve
from alphazero_app.gtp.session import Session
from board.rulesets import find_ruleset
from selfplay.levels import find_level

if TYPE_CHECKING:
    from selfplay.bot import Bot


def run(options: Namespace) -> int:
    size = model_header(options.model)["size"] if options.model else 9
    find_level(options.level, options.visits)
    find_ruleset(options.rules)
    if not 0 <= options.lag <= 60:
        raise ValueError(f"--lag must be from 0 to 60 seconds, not {options.lag}")
    bot, lines = Future["Bot"](), read_lines()
    threading.Thread(target=_load, args=(options, size, bot), daemon=True).start()
    serve(Session(bot, size, options.lag, lambda: not lines.empty()), lines, options.ponder)
    if options.device != "auto" or options.threads is not None:
        bot.result()  # a bad choice must still be reported
    sys.stdout.flush()
    os._exit(0)  # the loading thread may be inside an import, which a normal exit would trip over


def _load(options: Namespace, size: int, result: "Future[Bot]") -> None:
    try:
        from selfplay.bot import Bot

        settings = {name: getattr(options, name) for name in ("level", "visits", "rules", "device", "threads", "seed")}
        bot = Bot(options.model, resign=not options.no_resign, **settings)
        bot.warm_up(size)
    except Exception as error:  # with no bot, every later command would wait for ever
        print(f"alphazero: {describe(error)}", file=sys.stderr, flush=True)
        os._exit(1)
    result.set_result(bot)
