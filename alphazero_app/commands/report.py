import contextlib
import time
from argparse import Namespace
from pathlib import Path

from alphazero_app.report.page import current_warnings, summary, write_report
from alphazero_app.report.tensorboard_log import TensorBoardLog
from training.history import History

_WATCH_SECONDS = 15


def run(options: Namespace) -> int:
    runs = {name: History.read(name) for name in options.runs}
    out = Path(options.out or (Path(options.runs[0]).expanduser() / "report" if len(runs) == 1 else "runs/report"))
    folders = [out / "tensorboard" / f"{place + 1}-{each.folder.name}" for place, each in enumerate(runs.values())]
    logs = [TensorBoardLog(folder) for folder in folders if options.tensorboard]

    def write(refresh_seconds: int | None) -> Path:
        for log, each in zip(logs, runs.values(), strict=False):
            log.update(each)
        return write_report(runs, out, refresh_seconds)

    for name, each in runs.items():
        facts = summary(each)
        print(f"{name}: {facts['Games']} games in {facts['Minutes']} minutes; Elo {facts['Elo']}")
        print(*(f"Warning: {text}\n" for text in current_warnings(each)), sep="", end="")
    print(write(_WATCH_SECONDS if options.watch else None).absolute().as_uri(), flush=True)
    with contextlib.suppress(KeyboardInterrupt):
        while options.watch:
            time.sleep(_WATCH_SECONDS)
            before, runs = runs, {name: History.read(name) for name in runs}
            if runs != before:  # drawing takes CPU from the run that it watches
                write(_WATCH_SECONDS)
    return 0
