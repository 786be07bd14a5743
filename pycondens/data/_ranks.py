"""Covariates on the unit interval."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from ..storage import stored

_LEVELS = ndtr(np.linspace(-4, 4, 257))


def midranks(x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted share of values below each one, plus half the share equal to it."""
    which = np.unique(x, return_inverse=True)[1]
    masses = np.bincount(which, weights) / weights.sum()
    return (np.cumsum(masses) - masses / 2)[which]


def normal_scores(x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The standard normal quantiles of `midranks`."""
    return ndtri(midranks(x, weights).clip(1e-9, 1 - 1e-9))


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
            kept = np.searchsorted(upper, _LEVELS)
            kept = np.unique(np.r_[0, kept, len(values) - 1].clip(0, len(values) - 1))
            knots.append(values[kept])
            levels.append((upper - masses / 2)[kept].clip(1e-9, 1 - 1e-9))
        return cls(knots, levels)

    def pseudo_observations(self, z: np.ndarray) -> np.ndarray:
        """Map (n, d) covariates into (0, 1)."""
        out = np.empty(z.shape, order="F")
        for j, (knots, levels) in enumerate(zip(self.knots, self.levels, strict=True)):
            out[:, j] = np.interp(z[:, j], knots, levels)
        return out
