"""A reviewed game as a chart."""

from matplotlib.figure import Figure

from alphazero_app.report.style import label, new_figure
from selfplay.review import Review


def draw_review(review: Review) -> Figure:
    figure, (winrate, lead) = new_figure(2)
    panels = (
        (winrate, "Black's win rate (%)", [100 * turn.winrate for turn in review.turns], 50),
        (lead, "Black's lead (points)", [turn.lead for turn in review.turns], 0),
    )
    for axes, title, values, even in panels:
        axes.plot(values, color="0.15")
        axes.axhline(even, color="0.6", linestyle="--", linewidth=1)
        for mistake in review.mistakes:
            point = mistake.number, values[mistake.number]
            axes.plot(*point, "o", color="C3")
            axes.annotate(f"{mistake.number} {mistake.move}", point, (4, 4), textcoords="offset points", fontsize=8)
        label(axes, title, "Move")
    winrate.set_ylim(-2, 102)
    return figure
