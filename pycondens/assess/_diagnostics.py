"""Charts that check a fitted model."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binom

from .._chart import BLUES, GREY, PALETTE, Axis, Chart, Layer
from ..distribution import Distribution
from ._outcomes import covers

_BINS = 10
_MAX_BARS = 20
_CHANCE = "95% range if calibrated"


def pit_chart(law: Distribution, x: np.ndarray, weights: np.ndarray) -> Chart:
    """A histogram of the probability integral transform, which is flat if the laws are right."""
    pit = law.pit(law.response.column.label(x), random_state=0)
    heights, edges = np.histogram(pit, _BINS, (0, 1), weights=weights, density=True)
    low, high = _by_chance(np.full(2, 1 / _BINS), weights) * _BINS
    layers = [
        Layer("boxes", edges[:-1] + 0.004, 0 * heights, BLUES[1], "", heights, edges[1:] - 0.004),
        Layer("dashes", [0, 1], low, GREY, _CHANCE),
        Layer("dashes", [0, 1], high, GREY),
    ]
    x_axis = Axis.around(f"predicted cdf at the observed {law.response.column.name}", 0, 1)
    return Chart("PIT histogram", x_axis, Axis("density", (0, 1.2 * max(*heights, *high))), layers)


def coverage_chart(law: Distribution, x: np.ndarray, weights: np.ndarray) -> Chart:
    """The share of rows inside their central interval, against its level."""
    levels = np.r_[np.arange(1, 10) / 10, 0.95, 0.99]
    inside = np.zeros(len(levels))
    for rows, part in law.batches():
        inside += [weights[rows] @ covers(part, x[rows], level) for level in levels]
    low, high = _by_chance(levels, weights)
    layers = [
        Layer("band", levels, low, BLUES[0], _CHANCE, high),
        Layer("dashes", [0, 1], [0, 1], GREY),
        Layer("dots", levels, inside / weights.sum(), PALETTE[0], "observed"),
    ]
    x_axis, y_axis = Axis.around("level", 0, 1), Axis.around("share of rows covered", 0, 1)
    return Chart("Coverage of central intervals", x_axis, y_axis, layers)


def survivors_chart(forest: Any) -> Chart:
    """The validation scores of a forest's members, beside that of Dissmann's structure."""
    scores = np.sort(getattr(forest, "validation_logliks_", []))[::-1]
    if not len(scores) or not np.isfinite(scores).all():
        raise ValueError(
            'A plot of survivors needs a vine forest (`estimator="forest"`) that compared its '
            "members on validation rows."
        )
    ranks = np.arange(1, len(scores) + 1)
    layers = [Layer("dots", ranks, scores, PALETTE[0], "survivors")]
    x_axis = Axis("rank", (0, len(scores) + 1))
    greedy = forest.dissmann_loglik_
    if greedy is not None and np.isfinite(greedy):
        label = f"Dissmann's structure ({'kept' if forest.dissmann_selected_ else 'dropped'})"
        layers.append(Layer("dashes", x_axis.limits, [greedy, greedy], PALETTE[1], label))
    y_axis = Axis.around("validation log-likelihood per row", *(layer.y for layer in layers))
    return Chart("The model confidence set", x_axis, y_axis, layers)


def importance_chart(importance: pd.Series) -> Chart:
    """A bar for each of the most important covariates."""
    shown = importance.iloc[:_MAX_BARS].iloc[::-1]
    falls, at = shown.to_numpy(), np.arange(len(shown))
    bars = Layer("boxes", 0 * falls, at - 0.35, BLUES[2], "", at + 0.35, falls)
    x_axis = Axis.around("fall in log score when shuffled", 0, falls)
    return Chart("Covariate importance", x_axis, Axis.of_levels("", list(shown.index)), [bars])


def _by_chance(p: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The central 95% range of the weighted share of rows with an event of probability p."""
    n = round(weights.sum() ** 2 / (weights**2).sum())
    return np.array(binom.interval(0.95, n, p)) / n
