"""Inputs for the smooth regressions."""

from dataclasses import dataclass

import numpy as np

from .._numerics import thin
from ..storage import stored

_MAX_ROWS = 20_000  # Tuned for speed.

# Tuned on the benchmark tables.
_LINEAR_REACH = 2.0  # an input is squashed logarithmically beyond this many standard deviations
_MAX_INDICATORS = 50  # for one factor
_EXTRAPOLATION = 0.25  # inputs are clipped this share of their range beyond the data
_HINGE_SCALE = 2.0  # hinges are scaled down, so that a penalty favours the plain columns

_MIN_SCALE = 1e-9  # Derived: it keeps a constant column finite.


@stored("basis", linear_reach=_LINEAR_REACH)
@dataclass(frozen=True)
class Basis:
    """Squashed inputs, an indicator for each level of a factor, and optional hinges.

    Attributes
    ----------
    low, high : the limits to which each input is clipped.
    indicated, hinged : rows of (column, value) and of (column, knot).
    mean, scale : what standardises the result.
    """

    low: np.ndarray
    high: np.ndarray
    indicated: np.ndarray
    hinged: np.ndarray
    mean: np.ndarray
    scale: np.ndarray

    @classmethod
    def fit(cls, z: np.ndarray, nominal: np.ndarray, n_hinges: int = 0) -> "Basis":
        z, levels = thin(z, _MAX_ROWS), np.arange(1, n_hinges + 1) / (n_hinges + 1)
        indicated, hinged = [], []
        for j, column in enumerate(z.T):
            values = np.unique(column)
            if nominal[j] and 2 < len(values) <= _MAX_INDICATORS:
                indicated += [(j, value) for value in values]
            elif len(values) > 2:
                hinged += [(j, knot) for knot in np.unique(np.quantile(_squash(column), levels))]
        pairs = np.reshape(indicated, (-1, 2)), np.reshape(hinged, (-1, 2))
        margin = _EXTRAPOLATION * np.ptp(z, axis=0)
        limits = z.min(axis=0) - margin, z.max(axis=0) + margin
        raw = cls(*limits, *pairs, mean=np.zeros(1), scale=np.ones(1)).expand(z)
        scale = np.r_[
            raw.std(axis=0)[: z.shape[1]] + _MIN_SCALE,
            np.ones(len(indicated)),
            np.full(len(hinged), _HINGE_SCALE),
        ]
        return cls(*limits, *pairs, raw.mean(axis=0), scale)

    def expand(self, z: np.ndarray) -> np.ndarray:
        squashed = _squash(z.clip(self.low, self.high))
        (factors, levels), (columns, knots) = self.indicated.T, self.hinged.T
        indicators = z[:, factors.astype(int)] == levels
        hinges = np.abs(squashed[:, columns.astype(int)] - knots)
        return (np.hstack([squashed, indicators, hinges]) - self.mean) / self.scale


def _squash(z: np.ndarray) -> np.ndarray:
    return _LINEAR_REACH * np.arcsinh(z / _LINEAR_REACH)
