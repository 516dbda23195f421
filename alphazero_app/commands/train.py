import sys
from argparse import Namespace
from pathlib import Path

from tqdm import tqdm

from alphazero_app.console import command_line, given_settings, our_command, stop_on_signal
from training.closing import closing_matches
from training.config import RunConfig
from training.health import WARNINGS
from training.monitor import Progress
from training.parallel.crew import own_hardware
from training.recipe import asked_settings, format_recipe
from training.run import plan, train
from training.run_folder import RunFolder
from training.workbench import Workbench


class _Bar:
    """Appears with the first news, so that a refused command prints only its error."""

    def __init__(self) -> None:
        self._bar: tqdm | None = None
        self._warned: set[str] = set()

    def show(self, progress: Progress) -> None:
        if self._bar is None:
            layout = "{percentage:3.0f}%|{bar:10}| {desc}"
            self._bar = tqdm(total=1, bar_format=layout, mininterval=0 if sys.stderr.isatty() else 10, miniters=0)
        seconds, losses = progress.seconds, " ".join(f"{name} {loss:.2f}" for name, loss in progress.losses.items())
        parts = [tqdm.format_interval(seconds), f"{progress.games:,} games", f"{progress.board}x{progress.board}"]
        parts += [f"Elo {progress.elo:+.0f}"] if progress.elo is not None else []
        parts += [f"{progress.evaluations / max(1, seconds):,.0f} evals/s", losses or progress.phase]
        self._bar.set_description_str(", ".join(parts), refresh=False)
        self._bar.update(progress.done - self._bar.n)
        for name in set(progress.warnings) - self._warned:
            self._warned.add(name)
            tqdm.write(f"Warning: {WARNINGS[name]}", sys.stderr)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def run(options: Namespace) -> int:
    settings = given_settings(options, "size", "minutes", "games", "seed", "start_from")
    asked = asked_settings(options.recipe, settings, RunConfig)
    size = asked.get("size", RunConfig().size)
    out = Path(options.out or f"runs/{Path(options.recipe or 'default').stem}-{size}x{size}")
    if options.print_config:
        print(format_recipe(plan(RunFolder(out), asked, own_hardware(options.device, options.threads)).config), end="")
        return 0
    bar = _Bar()
    with stop_on_signal() as stop:
        try:
            report = train(
                out,
                options.recipe,
                settings,
                device=options.device,
                threads=options.threads,
                on_progress=bar.show,
                stop=stop,
                started=options.started,
            )
            bar.show(report.progress)
        finally:
            bar.close()
        progress = report.progress
        if stop():
            print(f"Stopped after {progress.games:,} games, and saved. The same command resumes.")
            return 130
        print(f"{report.model}: {progress.games:,} games and {progress.steps:,} steps in {progress.seconds:.0f} s.")
        if progress.phase == "idle" and progress.games:
            print("This run had already reached its limit; more --minutes or --games extend it.")
        if progress.steps and not options.no_match:
            print("Playing a closing match, for under a minute.", flush=True)
            bench = Workbench(options.device, options.threads, stop=stop)
            for line in closing_matches(RunFolder(out), report.config, bench):
                print(line, flush=True)
    _say_what_next(out, report.config.size)
    return 0


def _say_what_next(out: Path, size: int) -> None:
    board = [] if size == 9 else ["--size", size]
    print(f"See how it learned:  {command_line(*our_command(), 'report', out)}")
    print(f"Match it properly:   {command_line(*our_command(), 'match', out, 'gnugo', *board)}")
    print(f"Use it as an engine: {command_line(*our_command(), 'gtp', '--model', out)}")
    print(f"Play it:             {command_line(*our_command(), 'play', '--model', out, *board)}")
