"""Inputs for the smooth regressions."""

from dataclasses import dataclass, replace

import numpy as np

from .._numerics import thin
from ..storage import stored

_MAX_ROWS = 20_000  # Tuned for speed.

# Tuned on the benchmark tables.
_LINEAR_REACH = 2.0  # an input is squashed logarithmically beyond this many standard deviations
_HEAVY_TAIL = 6  # an input that reaches this many robust standard deviations has one
_MAX_INDICATORS, _MAX_KERNEL_INDICATORS = 50, 12  # for one factor
_EXTRAPOLATION = 0.25  # inputs are clipped this share of their range beyond the data
_HINGE_SCALE = 2.0  # hinges are scaled down, so that a penalty favours the plain columns


@stored("basis", version=2, linear_reach=_LINEAR_REACH)
@dataclass(frozen=True)
class Basis:
    """Squashed inputs, an indicator for each level of a factor, and optional hinges.

    Attributes
    ----------
    low, high : the limits to which each input is clipped.
    squashed : marks the inputs that then go through asinh.
    indicated, hinged : rows of (column, value) and of (column, knot).
    mean, scale : what standardises the result.
    """

    low: np.ndarray
    high: np.ndarray
    squashed: np.ndarray
    indicated: np.ndarray
    hinged: np.ndarray
    mean: np.ndarray
    scale: np.ndarray

    @classmethod
    def bounded(cls, z: np.ndarray, nominal: np.ndarray, n_hinges: int = 0) -> "Basis":
        """For a regression that cannot tell how far it is from the data."""
        z = thin(z, _MAX_ROWS)
        margin = _EXTRAPOLATION * np.ptp(z, axis=0)
        limits = z.min(axis=0) - margin, z.max(axis=0) + margin
        return cls._fit(
            z, limits, np.ones(z.shape[1], dtype=bool), nominal, _MAX_INDICATORS, n_hinges
        )

    @classmethod
    def unbounded(cls, z: np.ndarray, nominal: np.ndarray, ignored: list[int]) -> "Basis":
        """For one that can: only heavy tails are squashed, so that a trend stays straight.

        The `ignored` inputs become zero, but keep any indicators.
        """
        reach, squashed = np.full(z.shape[1], np.inf), np.abs(z).max(axis=0) > _HEAVY_TAIL
        reach[ignored] = 0
        limits = -reach, reach
        return cls._fit(thin(z, _MAX_ROWS), limits, squashed, nominal, _MAX_KERNEL_INDICATORS, 0)

    @classmethod
    def _fit(
        cls,
        z: np.ndarray,
        limits: tuple[np.ndarray, np.ndarray],
        squashed: np.ndarray,
        nominal: np.ndarray,
        max_indicators: int,
        n_hinges: int,
    ) -> "Basis":
        levels = np.arange(1, n_hinges + 1) / (n_hinges + 1)
        indicated, hinged = [], []
        for j, column in enumerate(z.T):
            values = np.unique(column)
            if nominal[j] and 2 < len(values) <= max_indicators:
                indicated += [(j, value) for value in values]
            elif len(values) > 2 and n_hinges:
                hinged += [(j, knot) for knot in np.unique(np.quantile(_squash(column), levels))]
        pairs = np.reshape(indicated, (-1, 2)), np.reshape(hinged, (-1, 2))
        unscaled = cls(*limits, squashed, *pairs, mean=np.zeros(1), scale=np.ones(1))
        raw = unscaled.expand(z)
        scale = np.r_[
            np.where(np.ptp(raw, axis=0) > 0, raw.std(axis=0), 1.0)[: z.shape[1]],
            np.ones(len(indicated)),
            np.full(len(hinged), _HINGE_SCALE),
        ]
        return replace(unscaled, mean=raw.mean(axis=0), scale=scale)

    def expand(self, z: np.ndarray) -> np.ndarray:
        clipped = z.clip(self.low, self.high)
        squashed = np.where(self.squashed, _squash(clipped), clipped)
        (factors, levels), (columns, knots) = self.indicated.T, self.hinged.T
        indicators = z[:, factors.astype(int)] == levels
        hinges = np.abs(squashed[:, columns.astype(int)] - knots)
        return (np.hstack([squashed, indicators, hinges]) - self.mean) / self.scale


def _squash(z: np.ndarray) -> np.ndarray:
    return _LINEAR_REACH * np.arcsinh(z / _LINEAR_REACH)
