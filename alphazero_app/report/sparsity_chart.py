"""Accuracy against sparsity."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from alphazero_app.report.style import label, new_figure
from training.compression.pruning import CurvePoint


def sparsity_chart(curve: Sequence[CurvePoint], fine_tuned: CurvePoint) -> Figure:
    figure, panels = new_figure(2)
    for axes, measure, title in zip(panels, ("accuracy", "value_error"), ("Move accuracy", "Value error"), strict=True):
        axes.plot([at.sparsity for at in curve], [getattr(at, measure) for at in curve], "o-", label="cut at once")
        axes.plot(fine_tuned.sparsity, getattr(fine_tuned, measure), "*", markersize=12, label="fine-tuned")
        label(axes, title, "share of the tower's weights that are zero")
    panels[0].legend()
    return figure
