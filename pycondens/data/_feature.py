"""One column of the numeric matrix, and how a factor becomes one."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .._numerics import TINY
from ..storage import stored
from ._calendar import CYCLES
from ._ranks import robust_scale
from ._rows import Split

MAX_CODE = 1e12  # Derived: the cube of a code still fits in single precision.
MIN_MISSING = 20  # Tuned by judgement: fewer say too little about what being missing means.

# Tuned by judgement: a factor this small, or with this many rows a level, cannot overfit by the
# order of its levels, so it needs no cross-fitting.
_FEW_LEVELS = 3
_ROWS_PER_LEVEL = 50
_MIN_VARIANCE_RATIO = 0.01  # Tuned: the least variance between levels, over that within them.

# Derived: differences below these are rounding error.
_EFFECT_DIGITS = 9
_MIN_VARIANCE = 1e-12


@stored("feature", version=3, max_code=MAX_CODE)
@dataclass(frozen=True)
class Feature:
    """How one column of the numeric matrix is made from a column of the table.

    Attributes
    ----------
    source : the position of that column.
    location, scale : what standardises it.
    effects : for a factor, the number that stands for each level.
    fill : the number that stands for a missing value, or NaN if predictions must average over it.
    is_flag : whether the feature only tells if the value is missing.
    cycle : for a time, the cycle of the calendar whose phase stands in for it.
    limits : the least and the greatest code of a number in training.
    """

    source: int
    location: float = 0.0
    scale: float = 1.0
    effects: np.ndarray | None = None
    fill: float = np.nan
    is_flag: bool = False
    cycle: str | None = None
    limits: tuple[float, float] = (-np.inf, np.inf)

    @classmethod
    def of_numbers(cls, source: int, x: np.ndarray, fill: float, cycle: str | None) -> "Feature":
        """Standardise values, or their phases in a `cycle`. None of them is missing."""
        x = CYCLES[cycle].phase(x) if cycle else x
        feature = cls(source, *robust_scale(x), fill=fill, cycle=cycle)
        low, high = feature.standardise(np.array([x.min(), x.max()])).tolist()
        return replace(feature, limits=(low, high))

    def code(self, values: np.ndarray) -> np.ndarray:
        missing = np.isnan(values)
        if self.is_flag:
            return missing.astype(float)
        if self.cycle:
            values = CYCLES[self.cycle].phase(values)
        if self.effects is not None:
            values = self.effects[np.where(missing, 0, values).astype(int)]
        return np.where(missing, self.fill, self.standardise(values))

    def standardise(self, values: np.ndarray) -> np.ndarray:
        # Single precision absorbs the rounding by which two choices of unit would differ.
        with np.errstate(over="ignore"):
            standard = (values - self.location) / self.scale
        return standard.clip(-MAX_CODE, MAX_CODE).astype(np.float32).astype(float)


class FittedFeature(NamedTuple):
    """A feature, its values in the training rows, and whether they are one number per level."""

    feature: Feature
    values: np.ndarray
    is_nominal: bool = False


def encode_factor(
    source: int,
    x: np.ndarray,
    n_levels: int,
    scores: np.ndarray,
    weights: np.ndarray,
    folds: list[Split],
    fill: float,
) -> FittedFeature:
    """Target encoding: code levels by their effect, out of fold unless each has many rows."""
    known = ~np.isnan(x)
    codes = np.where(known, x, n_levels).astype(int)  # missing values are one more level
    # With several responses, follow the one that the factor explains best.
    means = [_shrunk_means(codes, y, weights, n_levels + 1) for y in scores.T]
    best = int(np.argmax([mean[codes].var() for mean in means]))
    effects = means[best][:n_levels]
    if n_levels <= max(_FEW_LEVELS, len(x) // _ROWS_PER_LEVEL):
        # Ranks keep levels of like effect apart; ties fall in order of first appearance.
        ranks = np.argsort(np.argsort(effects.round(_EFFECT_DIGITS), kind="stable")).astype(float)
        feature = Feature(source, *robust_scale(ranks[codes[known]]), ranks, fill)
        return FittedFeature(feature, feature.code(x), is_nominal=True)
    out_of_fold = np.empty(len(x))
    for train, test in folds:
        seen = _shrunk_means(codes[train], scores[train, best], weights[train], n_levels + 1)
        out_of_fold[test] = seen[codes[test]]
    feature = Feature(source, 0.0, out_of_fold.std() or 1.0, effects, fill=0.0)
    return FittedFeature(feature, np.where(known, feature.standardise(out_of_fold), 0.0))


def _shrunk_means(codes: np.ndarray, y: np.ndarray, w: np.ndarray, size: int) -> np.ndarray:
    """Level means about the overall mean, shrunk as in a one-way random-effects model."""
    y = y - np.average(y, weights=w)
    totals = np.bincount(codes, w, size) + TINY
    means = np.bincount(codes, w * y, size) / totals
    counts = totals**2 / (np.bincount(codes, w**2, size) + TINY)  # effective sizes
    n, n_seen = counts.sum(), np.count_nonzero(counts > 0.5)
    within = np.average((y - means[codes]) ** 2, weights=w) * n / max(n - n_seen, 1) + _MIN_VARIANCE
    between = max((counts @ means**2 - (n_seen - 1) * within) / n, _MIN_VARIANCE_RATIO * within)
    return means * counts / (counts + within / between)
