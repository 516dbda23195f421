from argparse import Namespace

from alphazero.settings import checked
from alphazero_app.table import NewGame, Table
from selfplay.bot import Bot


def run(options: Namespace) -> int:
    bot = Bot(options.model, device=options.device, threads=options.threads)
    given = {name: getattr(options, name) for name in NewGame.model_fields}
    wish = checked(NewGame, given | {"size": bot.own_size if options.size is None else options.size})
    if options.terminal:
        from alphazero_app.terminal import play_in_terminal

        play_in_terminal(wish, bot)
    else:
        from alphazero_app.web.server import serve

        Table.new(wish, bot)  # refuses now what the page could not start
        serve(bot, wish, options.port, open_browser=not options.no_browser)
    return 0
