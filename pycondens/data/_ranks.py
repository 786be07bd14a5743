"""Ranks, normal scores and robust scales."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from ..storage import stored

_NORMAL_IQR = 1.349  # Derived: the interquartile range of the standard normal law.
_EDGE = 1e-9  # Tuned: ranks stay this far inside (0, 1), so normal scores stay within ±6.
_KNOT_LEVELS = ndtr(np.linspace(-4, 4, 257))  # Tuned for size: where a cdf is tabulated.

REACH = 10.0  # Tuned by judgement: in robust standard deviations, for `tamed`.


def robust_scale(x: np.ndarray) -> tuple[float, float]:
    """The median, and a positive scale that is the standard deviation of normal data."""
    low, median, high = np.quantile(x, [0.25, 0.5, 0.75])
    if high > low:
        return median, (high - low) / _NORMAL_IQR
    distances = np.abs(x[x != median] - median)
    return median, float(np.median(distances)) if len(distances) else 1.0


def midranks(x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted share of values below each one, plus half the share equal to it."""
    which = np.unique(x, return_inverse=True)[1]
    masses = np.bincount(which, weights) / weights.sum()
    return (np.cumsum(masses) - masses / 2)[which]


def normal_scores(x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The standard normal quantiles of `midranks`."""
    return ndtri(midranks(x, weights).clip(_EDGE, 1 - _EDGE))


@stored("ranks")
@dataclass(frozen=True)
class Ranks:
    """Each covariate's weighted mid-distribution function, constant beyond the data."""

    knots: list[np.ndarray]
    levels: list[np.ndarray]

    @classmethod
    def fit(cls, z: np.ndarray, weights: np.ndarray) -> "Ranks":
        knots, levels = [], []
        for column in z.T:
            if np.ptp(weights):
                values, which = np.unique(column, return_inverse=True)
                masses = np.bincount(which, weights) / weights.sum()
            else:
                values, counts = np.unique(column, return_counts=True)
                masses = counts / len(column)
            upper = np.cumsum(masses)
            kept = np.searchsorted(upper, _KNOT_LEVELS)
            kept = np.unique(np.r_[0, kept, len(values) - 1].clip(0, len(values) - 1))
            knots.append(values[kept])
            levels.append((upper - masses / 2)[kept].clip(_EDGE, 1 - _EDGE))
        return cls(knots, levels)

    def pseudo_observations(self, z: np.ndarray) -> np.ndarray:
        """Map (n, d) covariates into (0, 1)."""
        out = np.empty(z.shape, order="F")
        for j, (knots, levels) in enumerate(zip(self.knots, self.levels, strict=True)):
            out[:, j] = np.interp(z[:, j], knots, levels)
        return out


def tamed(z: np.ndarray) -> np.ndarray:
    """Standardised values, of which no one can rule a linear fit; missing ones become 0."""
    return np.nan_to_num(z).clip(-REACH, REACH)


def tamed_response(x: np.ndarray) -> np.ndarray:
    location, scale = robust_scale(x)
    return tamed((x - location) / scale)
