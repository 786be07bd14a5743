"""One linear index of a wide table, which keeps the signal of the columns screened out."""

from dataclasses import dataclass

import numpy as np

from .._ridge import ridge
from ..storage import stored
from ._feature import Feature
from ._ranks import REACH, tamed
from ._rows import Rows

# Tuned for speed. With as many columns as rows, a fit without a fifth of them is far worse.
_N_FOLDS, _N_FOLDS_IF_SMALL, _SMALL_ENTRIES = 5, 30, 200_000


@stored("linear-index", reach=REACH)
@dataclass(frozen=True)
class LinearIndex:
    """A weighted sum of features, in which a missing value counts as typical."""

    features: list[Feature]
    slopes: np.ndarray
    intercept: float

    def code(self, values: dict[int, np.ndarray]) -> np.ndarray:
        z = np.column_stack([feature.code(values[feature.source]) for feature in self.features])
        return tamed(z) @ self.slopes + self.intercept


def fit_index(
    features: list[Feature],
    z: np.ndarray,
    kept: list[int],
    y: np.ndarray,
    rows: Rows,
    rng: np.random.Generator,
) -> tuple[LinearIndex, np.ndarray] | None:
    """Ridge regression on all columns, and its values out of fold; None if `kept` do as well."""
    n_folds = _N_FOLDS_IF_SMALL if z.size <= _SMALL_ENTRIES else _N_FOLDS
    z, w, folds = tamed(z), rows.weights, rows.cross_fitting_folds(n_folds, rng)

    def cross_fit(design: np.ndarray) -> tuple[LinearIndex, np.ndarray]:
        fits, out_of_fold = [ridge(design[k], y[k], w[k]) for k, _ in folds], np.empty(len(y))
        for (slopes, intercept), (_, test) in zip(fits, folds, strict=True):
            out_of_fold[test] = design[test] @ slopes + intercept
        slopes, intercept = (np.mean(part, axis=0) for part in zip(*fits, strict=True))
        return LinearIndex(features, slopes, float(intercept)), out_of_fold

    (index, values), (_, of_kept) = cross_fit(z), cross_fit(z[:, kept])
    return (index, values) if w @ (y - values) ** 2 < w @ (y - of_kept) ** 2 else None
