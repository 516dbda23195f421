"""The look that all charts share."""

import math

from matplotlib.axes import Axes
from matplotlib.figure import Figure


def new_figure(panels: int = 1, columns: int | None = None, scale: float = 1.0) -> tuple[Figure, list[Axes]]:
    rows = math.ceil(panels / (columns := columns or panels))
    figure = Figure(figsize=(5.5 * scale * columns, 3.4 * scale * rows), dpi=110, layout="constrained")
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(panels)]


def label(axes: Axes, title: str, across: str) -> None:
    axes.set_title(title, loc="left", fontsize=11)
    axes.set_xlabel(across)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)


def plain(text: str) -> str:
    """Text that matplotlib will neither read as mathematics nor hide from a legend."""
    return " " + text.replace("$", r"\$")
