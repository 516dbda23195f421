import json
import re
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from alphazero_app.console import given_settings
from alphazero_app.progress import workbench
from alphazero_app.report.comparison_charts import bowl_chart, comparison_chart
from selfplay.standings import format_grid
from training.comparing.config import comparison_config
from training.comparing.trials import ComparisonRun

_OPTIONS = ("selfplay", "minutes", "seeds", "size", "tune_rate", "games", "visits", "recipe")
_COLUMNS = {
    "learning_rate": ("Rate", "g"),
    "parameters": ("Parameters", ","),
    "multiply_adds": ("Multiply-adds", ","),
    "evaluations_per_second": ("Evals/s", ","),
    "steps": ("Steps", ",.0f"),
    "games": ("Games", ",.0f"),
    "accuracy": ("Accuracy", ".1%"),
    "policy_loss": ("Policy loss", ".3f"),
    "value_error": ("Value error", ".3f"),
    "elo": ("Elo", "+.0f"),
}


def run(options: Namespace) -> int:
    given = {name: getattr(options, name) for name in _OPTIONS}
    config = comparison_config(options.comparison, options.vary, given_settings(options), **given)
    words = [Path(options.comparison or "").stem, *(text.partition("=")[0] for text in options.vary)]
    name = re.sub(r"[^\w.]+", "-", " ".join([*words, "selfplay" * config.selfplay])).strip("-")[:80]
    out = Path(options.out or f"runs/compare-{name}").expanduser()
    with workbench(options) as bench:
        comparison = ComparisonRun(config, out, options.data, bench)
        runs = len(config.variants) * (config.seeds + 4 * config.tune_rate)
        print(f"About {runs * config.minutes:.1f} minutes of training, and the matches.", file=sys.stderr)
        results = comparison.run()
    comparison_chart(results).savefig(out / "results.png")
    if any("optimizer.name" in settings for settings in config.variants.values()):
        bowl_chart().savefig(out / "paths.png")
    if options.json:
        print(json.dumps({"folder": str(out), "table": results.table}))
        return 0
    keys = [key for key in _COLUMNS if key in results.table[0]]
    rows = [[row["variant"], *(_cell(row, key) for key in keys)] for row in results.table]
    print(format_grid([["", *(_COLUMNS[key][0] for key in keys)], *rows]))
    print(f"Means of {config.seeds} seeds, with 95% intervals." if config.seeds > 1 else "One seed.", end=" ")
    print(f"Elo is above the mean of all, at {config.visits} visits." if config.games else "No match was played.")
    print(f"Tables, plots and models: {out}")
    return 0


def _cell(row: dict[str, Any], key: str) -> str:
    form, margin = _COLUMNS[key][1], None if key == "steps" else row.get(f"{key}_margin")
    return f"{row[key]:{form}}" + ("" if margin is None else f" ±{margin:{form.lstrip('+')}}")
