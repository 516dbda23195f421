"""A comparison's curves with their bands, its ratings, and the optimizers' paths in a bowl."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from alphazero_app.report.style import label, new_figure, plain
from training.comparing.bowl import RATES, bowl, descend
from training.comparing.results import Results

_TITLES = {
    "accuracy": "Move accuracy on unseen games",
    "policy_loss": "Policy loss on unseen games",
    "value_error": "Value error on unseen games",
    "own_elo": "Elo above each run's own start",
    "games": "Self-play games",
}


def comparison_chart(results: Results) -> Figure:
    rated = "elo" in results.table[0]
    figure, panels = new_figure(len(results.curves) + rated, columns=2)
    for axes, (measure, bands) in zip(panels, results.curves.items(), strict=False):
        for name, band in bands.items():
            seconds, mean, margin = (np.array(band[key]) for key in ("seconds", "mean", "margin"))
            (line,) = axes.plot(seconds, mean, label=plain(name[:40]))
            axes.fill_between(seconds, mean - margin, mean + margin, color=line.get_color(), alpha=0.15, linewidth=0)
        means = np.concatenate([band["mean"] for band in bands.values()])
        if room := np.ptp(means) / 8:  # early bands can be far wider than all that is of interest
            axes.set_ylim(means.min() - room, means.max() + room)
        label(axes, _TITLES[measure], "seconds of training; bands are 95% intervals over seeds")
    panels[0].legend(fontsize=8)
    if rated:
        _draw_ratings(panels[-1], results)
    return figure


def _draw_ratings(axes: Axes, results: Results) -> None:
    for place, row in enumerate(results.table):
        axes.errorbar(row["elo"], place, xerr=row["elo_margin"], fmt="o", capsize=3)
    axes.set_yticks(range(len(results.table)), [plain(row["variant"][:40]) for row in results.table])
    axes.set_ylim(len(results.table) - 0.5, -0.5)
    label(axes, "Strength at the end", "Elo above the mean of all, with 95% intervals")


def bowl_chart() -> Figure:
    figure, panels = new_figure(len(RATES), columns=3, scale=0.65)
    x, y = np.meshgrid(np.linspace(-8, 4, 100), np.linspace(-2.5, 2.5, 100))
    for place, (axes, (name, rate)) in enumerate(zip(panels, RATES.items(), strict=True)):
        axes.contour(x, y, bowl(x, y), [0.1, 0.4, 1, 2, 3.5, 6], colors="0.8", linewidths=0.8)
        axes.plot(*descend(name, rate).T, ".-", color=f"C{place}", linewidth=1, markersize=4)
        axes.plot(0, 0, "k+")
        label(axes, f"{name}, at a rate of {rate:g}", "")
        axes.grid(False)
    figure.suptitle("30 steps on f(x, y) = x²/20 + y²")
    return figure
