"""Knots along a covariate, and how values find their place among them."""

from dataclasses import dataclass

import numpy as np

from .._compiled import compiled, dense
from .._numerics import thin
from ..data import robust_scale

# Tuned for speed.
SCALE_ROWS = 4096  # for a median or a robust scale
_LANES = 256  # values that are placed together

_LINEAR_REACH = 2  # Tuned on the known densities, in robust standard deviations.
_BELOW_ONE = 1.0 - 1e-9  # Derived: rounding cannot carry it to the next knot.


@compiled
def _place(knots: np.ndarray, x: np.ndarray) -> np.ndarray:
    out, below = np.empty(len(x)), np.empty(_LANES, np.uint64)
    for start in range(0, len(x), len(below)):
        # Bisect for many values in step, so that no search waits for its own last comparison.
        values, span = x[start : start + len(below)], len(knots) - 1
        for i in range(len(values)):
            below[i] = 0
        while span > 1:
            half = np.uint64(span >> 1)
            for i in range(len(values)):
                below[i] += half * np.uint64(knots[below[i] + half] <= values[i])
            span -= span >> 1
        for i in range(len(values)):
            j = np.int64(below[i])
            fraction = (values[i] - knots[j]) / (knots[j + 1] - knots[j])
            out[start + i] = j + min(max(fraction, 0.0), _BELOW_ONE)
    return out


def place(knots: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Fractional positions among increasing knots, from 0 to just short of the last."""
    return _place(dense(knots), dense(x)) if len(knots) > 1 else np.zeros(len(x))


@dataclass(frozen=True)
class CovariateAxis:
    """A covariate's distinct values, and their positions from 0 to 1.

    Positions lie between ranks, which even out the rows, and the values themselves, which keep
    the far ones apart.
    """

    values: np.ndarray
    positions: np.ndarray

    @classmethod
    def fit(cls, z: np.ndarray) -> "CovariateAxis":
        values, counts = np.unique(z, return_counts=True)
        if len(values) == 1:
            return cls(values, np.zeros(1))
        location, scale = robust_scale(thin(z, SCALE_ROWS))
        ranks = np.cumsum(counts) - counts / 2
        parts = ranks, np.arcsinh((values - location) / (_LINEAR_REACH * scale))
        return cls(values, np.mean([(p - p[0]) / (p[-1] - p[0] or 1) for p in parts], axis=0))

    def thinned(self, size: int) -> "CovariateAxis":
        """At most `size` of the values, about evenly spaced in position."""
        if len(self.values) <= size:
            return self
        nearest = np.interp(np.linspace(0, 1, size), self.positions, np.arange(len(self.values)))
        kept = np.unique(nearest.round().astype(int))
        return CovariateAxis(self.values[kept], self.positions[kept])
