"""A comparison's figures: means over seeds, with 95% intervals."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy import special

from alphazero.evaluators import make_evaluator
from alphazero.model import Model
from selfplay.ratings import fit_ratings
from selfplay.speed import batch_rate
from selfplay.standings import Standings
from selfplay.tally import Z_95, Tally

_CURVE_POINTS = 16


class Trial(NamedTuple):
    """One variant with one seed."""

    figures: dict[str, float]  # at its end
    curves: Mapping[str, tuple[list[float], list[float]]]  # seconds and values


class Results(NamedTuple):
    # A row for each variant. KEY_margin is half the width of KEY's interval, or None with one seed.
    table: list[dict[str, Any]]
    # By measure and variant: `seconds`, `mean` and `margin`.
    curves: dict[str, dict[str, dict[str, list[float]]]]


def describe_model(model: Model, device: torch.device, threads: int) -> dict[str, Any]:
    network, size = model.network, model.network.size
    evaluator = make_evaluator(model, size, device)
    return {
        "learning_rate": model.settings["optimizer"]["learning_rate"],
        "parameters": network.weight_count(),
        "multiply_adds": network.multiply_adds(size),
        "evaluations_per_second": round(max(batch_rate(model, size, threads, 0.2, evaluator) for _ in range(3))),
    }


def mean_and_margin(samples: Sequence[Any] | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Over the first axis, by Student's t. One sample has a margin of 0."""
    values, count = np.asarray(samples, float), len(samples)
    if count == 1:
        return values[0], np.zeros_like(values[0])
    return values.mean(0), special.stdtrit(count - 1, 0.975) * values.std(0, ddof=1) / math.sqrt(count)


def field_elo(matches: Sequence[Standings]) -> tuple[np.ndarray, np.ndarray]:
    """Each variant's Elo above the mean of all, and the wider margin: that of the seeds, or of the games alone."""
    places = {row["name"]: place for place, row in enumerate(matches[0]["players"])}
    totals: dict[tuple[int, int], np.ndarray] = {}
    for pairing in (pairing for match in matches for pairing in match["pairings"]):
        key = places[pairing["first"]], places[pairing["second"]]
        totals[key] = totals.get(key, 0) + np.array([pairing[name] for name in Tally._fields])
    centre = np.eye(len(places)) - 1 / len(places)
    covariance = fit_ratings({key: Tally(*counts) for key, counts in totals.items()}, len(places)).covariance
    elo, margin = mean_and_margin([centre @ [row["elo"] for row in match["players"]] for match in matches])
    return elo, np.maximum(margin, Z_95 * np.sqrt(np.diag(centre @ covariance @ centre)))


def gather(
    facts: Mapping[str, dict[str, Any]], trials: Mapping[str, Sequence[Trial]], matches: Sequence[Standings]
) -> Results:
    results = Results([], {})
    for name, seeds in trials.items():
        row = {"variant": name, **facts[name]}
        for key in seeds[0].figures:
            mean, margin = (round(float(each), 4) for each in mean_and_margin([trial.figures[key] for trial in seeds]))
            row |= {key: mean, f"{key}_margin": margin if len(seeds) > 1 else None}
        results.table.append(row)
        for key in seeds[0].curves:
            results.curves.setdefault(key, {})[name] = _band([trial.curves[key] for trial in seeds])
    for row, elo, spread in zip(results.table, *field_elo(matches), strict=True) if matches else ():
        row |= {"elo": round(elo), "elo_margin": round(spread)}
    return results


def _band(curves: Sequence[tuple[list[float], list[float]]]) -> dict[str, list[float]]:
    """Over the time that every seed's curve covers."""
    start, end = max(seconds[0] for seconds, _ in curves), min(seconds[-1] for seconds, _ in curves)
    grid = np.linspace(min(start, end), end, _CURVE_POINTS)
    mean, margin = mean_and_margin([np.interp(grid, *curve) for curve in curves])
    return {name: each.round(4).tolist() for name, each in {"seconds": grid, "mean": mean, "margin": margin}.items()}
