"""What the four compression commands share: run the job, measure before and after, play a match, and print."""

import json
from argparse import Namespace
from collections.abc import Callable
from typing import Any

from alphazero.search.config import check_visits
from alphazero_app.progress import workbench
from selfplay.match_config import MAX_GAMES
from selfplay.standings import format_grid
from training.compression.job import Compressed, Job
from training.compression.summary import Duel, Summary, duel, summarise

# Given the finished job, a command's own findings: for --json, and as text.
Extras = Callable[[Job, Compressed, Summary], tuple[dict[str, Any], str]]
_COUNTS = {
    "bytes": "File, bytes",
    "weights": "Weights, not zero",
    "multiply_adds": "Multiply-adds",
    "batch_speed": "Evaluations a second",
    "search_speed": "The same in search",
}


def compress(options: Namespace, method: Callable[[Job], Compressed], extras: Extras = lambda *_: ({}, "")) -> int:
    check_visits(options.visits)
    if not 0 <= options.match <= MAX_GAMES:
        raise ValueError(f"--match must be from 0 to {MAX_GAMES:,} games, not {options.match}")
    with workbench(options) as bench:
        result = method(job := Job(options.model, options.out, options.data, options.size, bench))
        summary = summarise(job, result)
        found, text = extras(job, result, summary)
        speedup = summary.after.search_speed / summary.before.search_speed if options.equal_time else 1.0
        match = duel(job, result, options.match, options.visits, speedup) if options.match else None
    if options.json:
        profiles = {"before": summary.before._asdict(), "after": summary.after._asdict()}
        played = match and {**match._asdict(), "tally": match.tally._asdict(), "elo": match.elo._asdict()}
        print(json.dumps({"file": str(result.after.path), **summary._asdict(), **profiles, "match": played, **found}))
    else:
        print(*filter(None, [_format(summary), text, match and _format_match(match)]), sep="\n")
        print(f"Wrote {result.after.path}")
    return 130 if bench.stop() else 0


def _format(summary: Summary) -> str:
    before, after = summary[:2]
    rows = [["", "Before", "After", "Ratio"]]
    for key, title in _COUNTS.items():
        old, new = getattr(before, key), getattr(after, key)
        rows.append([title, f"{old:,}", f"{new:,}", f"{new / max(1, old):.2f}"])
    rows.append(["Run in", before.evaluator, after.evaluator, ""])
    rows.append(["Move accuracy", f"{before.accuracy:.1%}", f"{after.accuracy:.1%}", ""])
    rows.append(["Value error", f"{before.value_error:.3f}", f"{after.value_error:.3f}", ""])
    agreement = f"the same first choice in {summary.same_move:.1%}, and values {summary.value_gap:.3f} apart"
    return f"{format_grid(rows)}\nAgreement on {summary.positions:,} positions: {agreement}."


def _format_match(match: Duel) -> str:
    players = f"After, at {match.visits_after} visits, against before, at {match.visits_before}"
    return f"{players}: {match.tally}" + (f", {match.elo} Elo" if match.tally.games else "")
