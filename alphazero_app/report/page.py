"""A report: one HTML page that needs nothing else, and its charts as PNGs."""

import base64
import io
import warnings
from html import escape
from pathlib import Path

from alphazero.storage import write_atomically
from alphazero_app.report.run_charts import Runs, draw_runs
from training.health import WARNINGS
from training.history import ANCHOR, History, rate_snapshots

PAGE_NAME = "report.html"
_STYLE = """body { font: 15px/1.5 system-ui, sans-serif; max-width: 1150px; margin: 2em auto; padding: 0 1em }
img { max-width: 100%; display: block; margin: 1.5em 0 } table { border-collapse: collapse }
th, td { padding: .3em 1.2em .3em 0; text-align: left; border-bottom: 1px solid #ddd }
.warning { background: #fff3d6; border-left: 4px solid #d99100; padding: .5em 1em }"""


def current_warnings(run: History) -> list[str]:
    return [WARNINGS[name] for name in run.metrics[-1]["warnings"]] if run.metrics else []


def summary(run: History) -> dict[str, str]:
    state, network, size = run.state, run.settings["network"], run.settings["size"]
    return {
        "Recipe": f"{run.settings['base']}, {size}x{size}",
        "Network": f"{network['blocks']} {network['block']} blocks of {network['filters']}",
        "Minutes": f"{state.seconds / 60:,.1f}",
        "Games": f"{state.games:,}",
        "Elo": str(rate_snapshots(state.snapshots).gap(-1, ANCHOR)) if len(state.snapshots) > 1 else "not rated yet",
    }


def write_report(runs: Runs, out: Path, refresh_seconds: int | None = None) -> Path:
    out.mkdir(parents=True, exist_ok=True)
    rows = [{"Run": name} | summary(run) for name, run in runs.items()]
    parts = ['<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">']
    parts += [f'<meta http-equiv="refresh" content="{refresh_seconds}">'] if refresh_seconds else []
    parts += [f"<title>Is it learning?</title><style>{_STYLE}</style><h1>Is it learning?</h1><table>"]
    for tag, cells in [("th", list(rows[0])), *(("td", list(row.values())) for row in rows)]:
        parts.append(f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>")
    troubles = [f"{name}: {text}" for name, run in runs.items() for text in current_warnings(run)]
    parts += ["</table>", *([f'<p class="warning">{escape(text)}</p>' for text in troubles] or ["<p>No warnings.</p>"])]
    for stem, figure in draw_runs(runs):
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # a name's glyph may be missing
            figure.savefig(picture := io.BytesIO(), format="png")
        write_atomically(out / f"{stem}.png", picture.getvalue())
        parts.append(f'<img alt="{stem}" src="data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}">')
    write_atomically(out / PAGE_NAME, "\n".join(parts).encode(errors="replace"))
    return out / PAGE_NAME
