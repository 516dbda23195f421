import json
from argparse import Namespace
from pathlib import Path

from tqdm import tqdm

from alphazero.storage import write_atomically
from board.scoring import format_score
from board.sgf import Record


def run(options: Namespace) -> int:
    record = Record.read(options.game)
    _check_outputs(options)
    # These bring in torch, which a bad file need not wait for.
    from alphazero.devices import pick_threads
    from selfplay.bot import Bot
    from selfplay.review import annotate, review_game

    bot, game = Bot(options.model, visits=options.visits, device=options.device), record.game()
    with tqdm(total=game.move_count + 1, unit="move", disable=None, leave=False) as bar:
        review = review_game(record, bot, options.visits, pick_threads(options.threads), bar.update)
    review = review._replace(mistakes=review.mistakes[: options.mistakes])
    if options.json:
        about = {"size": game.size, "komi": game.komi, "rules": record.rules.name, "visits": options.visits}
        about |= {"black": record.info("PB"), "white": record.info("PW"), "result": record.info("RE")}
        lists = {"turns": [t._asdict() for t in review.turns], "mistakes": [m._asdict() for m in review.mistakes]}
        print(json.dumps({"version": 1, **about, **lists}))
    else:
        print("Move  Played      Black wins  Lead     Best reply")
        for turn in review.turns:
            played, lead = f"{turn.colour} {turn.move}" if turn.move else "", format_score(round(turn.lead, 1))
            print(f"{turn.number:4}  {played:10}  {turn.winrate:10.0%}  {lead:7}  {turn.best}")
        print("\nThe worst mistakes:" if review.mistakes else "\nNo mistakes found.", *review.mistakes, sep="\n")
    if options.sgf:
        annotate(record, review)
        write_atomically(Path(options.sgf), record.text().encode())
    if options.chart:
        from alphazero_app.report.game_chart import draw_review

        draw_review(review).savefig(options.chart)
    return 0


def _check_outputs(options: Namespace) -> None:
    if options.mistakes < 0:
        raise ValueError("--mistakes cannot be negative")
    if options.chart and Path(options.chart).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise ValueError(f"a chart's name must end in .png, .svg or .pdf, not {options.chart}")
    for path in map(Path, filter(None, (options.sgf, options.chart))):
        if not path.parent.is_dir() or path.is_dir():
            raise ValueError(f"cannot write {path}: it needs a file's name, in a folder that exists")
        if path.exists() and path.samefile(Path(options.game).expanduser()):
            raise ValueError(f"{path} is the game itself; write to another file")
