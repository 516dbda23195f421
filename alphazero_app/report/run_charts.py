"""The charts of one or more runs. Each run keeps one colour throughout."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from alphazero_app.report.style import label, new_figure, plain
from board.symmetry import symmetries
from training.history import ANCHOR, History, rate_snapshots

Runs = Mapping[str, History]  # by name
_MOST_POINTS, _OPENING_STAGES = 400, 5


def draw_runs(runs: Runs) -> Iterator[tuple[str, Figure]]:
    """Each chart, with its file's stem."""
    yield "elo", _elo(runs)
    names = list(
        dict.fromkeys(name for run in runs.values() for name, weight in run.settings["loss"].items() if weight)
    )
    figure, panels = new_figure(len(names))
    for axes, name in zip(panels, names, strict=True):
        _curves(axes, runs, plain(f"{name} loss; dashed on unseen games"), ("losses", name), ("unseen_losses", name))
    yield "losses", figure
    figure, (length, colour) = new_figure(2)
    _curves(length, runs, "Moves in a game", ("recent_games", "mean_length"))
    _curves(
        colour, runs, "Wins by Black; dashed by White", ("recent_games", "black_wins"), ("recent_games", "white_wins")
    )
    colour.set_ylim(0, 1)
    yield "games", figure
    figure, (wrong, speed) = new_figure(2)
    _curves(wrong, runs, "Share of resignations that would be wrong", ("wrong_resignations",))
    wrong.set_ylim(0, max(0.1, wrong.get_ylim()[1]))
    _speed(speed, runs)
    yield "resignations-and-speed", figure
    yield "openings", _openings(runs)


def _coloured(runs: Runs) -> Iterator[tuple[str, History, str]]:
    return ((plain(name), run, f"C{index % 10}") for index, (name, run) in enumerate(runs.items()))


def _elo(runs: Runs) -> Figure:
    figure, (by_time, by_games) = new_figure(2)
    for name, run, colour in _coloured(runs):
        snapshots, ratings = run.state.snapshots, rate_snapshots(run.state.snapshots)
        elo, low, high = np.array([ratings.gap(number, ANCHOR) for number in range(len(snapshots))]).T
        for axes, across in ((by_time, [s.seconds / 60 for s in snapshots]), (by_games, [s.games for s in snapshots])):
            axes.plot(across, elo, ".-", color=colour, label=name)
            axes.fill_between(across, low, high, color=colour, alpha=0.15, linewidth=0)
    for axes, unit in ((by_time, "Minutes"), (by_games, "Games")):
        label(axes, "Elo above the first model, with 95% bands", unit)
    by_time.legend(frameon=False, loc="lower right")
    return figure


def _column(run: History, pick: Callable[[dict[str, Any]], Any]) -> np.ndarray:
    return np.array([pick(line) for line in run.metrics], float)  # None becomes NaN, which is not drawn


def _thinned(values: np.ndarray) -> np.ndarray:
    """Means over equal stretches, so that a night's run draws as fast and as clearly as a minute's."""
    width = max(1, math.ceil(len(values) / _MOST_POINTS))
    return np.asarray(values[len(values) % width :].reshape(-1, width).mean(1))


def _curves(axes: Axes, runs: Runs, title: str, *paths: tuple[str, ...]) -> None:
    for _, run, colour in _coloured(runs):
        minutes = _thinned(_column(run, lambda line: line["seconds"] / 60))
        for (key, *inner), dashes in zip(paths, ("-", "--"), strict=False):
            values = _column(run, lambda line: line[key].get(*inner) if inner else line[key])  # noqa: B023
            axes.plot(minutes, _thinned(values), dashes, color=colour, linewidth=1.2)
    label(axes, title, "Minutes")


def _speed(axes: Axes, runs: Runs) -> None:
    for _, run, colour in _coloured(runs):
        seconds, evaluations = (_column(run, lambda line: line[key]) for key in ("seconds", "evaluations"))  # noqa: B023
        if len(seconds) > 1:
            edges = np.linspace(0, seconds[-1], int(np.clip(seconds[-1] / 20, 1, 100)) + 1)
            rates = np.diff(np.interp(edges, [0, *seconds], [0, *evaluations])) / np.diff(edges).clip(1e-9)
            axes.stairs(rates, edges / 60, color=colour, baseline=None)
    axes.set_ylim(bottom=0)
    label(axes, "Evaluations a second, learning time included", "Minutes")


def _openings(runs: Runs) -> Figure:
    figure = Figure(figsize=(11, 2.5 * len(runs) + 0.3), dpi=110, layout="constrained")
    figure.suptitle("Black's first move in self-play, over all eight symmetries", x=0.01, ha="left", fontsize=11)
    for row, (name, run, _) in zip(
        figure.subplots(len(runs), _OPENING_STAGES, squeeze=False), _coloured(runs), strict=True
    ):
        stages, size = list(run.state.openings.items()), run.settings["size"]
        chosen = np.linspace(0, len(stages) - 1, min(len(stages), _OPENING_STAGES)).round().astype(int)
        for axes in row:
            axes.set(xticks=[], yticks=[], frame_on=False)
        for axes, (games, counts) in zip(row, (stages[index] for index in chosen), strict=False):
            axes.imshow(np.array(counts)[symmetries(size)[:, :-1]].sum(0).reshape(size, size), cmap="YlOrBr", vmin=0)
            axes.set_xlabel(f"after {int(games):,} games")
        row[0].set_ylabel(name[-28:])
    return figure
