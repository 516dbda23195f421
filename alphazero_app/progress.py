"""Progress on the terminal, for jobs that go through several phases."""

import contextlib
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterator

from tqdm import tqdm

from alphazero_app.console import stop_on_signal
from training.corpus import Corpus, Sources, describe_skipped, read_corpus
from training.workbench import Workbench


@contextlib.contextmanager
def workbench(options: Namespace) -> Iterator[Workbench]:
    """One that shows its progress here, and stops at Ctrl-C."""
    try:
        with stop_on_signal() as stop, _phase_bar() as show:
            yield Workbench(options.device, options.threads, _corpus_reader(stop), show, stop)
    except KeyboardInterrupt:
        print("Stopped. The same command goes on from what was saved.", file=sys.stderr)
        raise


@contextlib.contextmanager
def _phase_bar() -> Iterator[Callable[[str, float], None]]:
    """Gives a function of a phase and its share. In a log, it writes a line every ten seconds."""
    live, layout = sys.stderr.isatty(), "{percentage:3.0f}%|{bar:10}| {elapsed} {desc}"
    started = logged = time.monotonic()
    with tqdm(total=1, bar_format=layout, delay=0.5, miniters=0, leave=False, disable=not live) as bar:

        def show(phase: str, share: float) -> None:
            nonlocal logged
            if live:
                bar.n, bar.desc = share, phase
                bar.update(0)
            elif (now := time.monotonic()) - logged >= 10:
                print(f"{tqdm.format_interval(now - started)} {share:.0%} {phase}", file=sys.stderr)
                logged = now

        yield show


def _corpus_reader(stop: Callable[[], bool]) -> Callable[[Sources, int | None, int], Corpus]:
    """`read_corpus`, saying what it read and what it skipped."""

    def read(sources: Sources, size: int | None, threads: int) -> Corpus:
        with tqdm(desc="Reading", unit=" games", disable=None, leave=False) as bar:

            def count(games: int) -> None:
                bar.update(games)
                if stop():
                    raise KeyboardInterrupt

            corpus = read_corpus(sources, size, threads, count)
        found = f"{corpus.records.games:,} games of {corpus.size}x{corpus.size}, {corpus.records.positions:,} positions"
        tqdm.write(f"Read {found}.\n{describe_skipped(corpus.skipped, corpus.examples)}".strip(), sys.stderr)
        return corpus

    return read
