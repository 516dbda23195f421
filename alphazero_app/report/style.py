"""The look that all charts share."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure


def new_figure(panels: int = 1) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(5.5 * panels, 3.4), dpi=110, layout="constrained")
    return figure, list(figure.subplots(1, panels, squeeze=False)[0])


def label(axes: Axes, title: str, across: str) -> None:
    axes.set_title(title, loc="left", fontsize=11)
    axes.set_xlabel(across)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)


def plain(text: str) -> str:
    """Text that matplotlib will neither read as mathematics nor hide from a legend."""
    return " " + text.replace("$", r"\$")
