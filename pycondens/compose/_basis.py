"""Inputs for the smooth learners."""

from dataclasses import dataclass

import numpy as np

from ..storage import stored


@stored("basis")
@dataclass(frozen=True)
class Basis:
    """Tame numeric inputs: squashed covariates, an indicator per level, and optional hinges."""

    low: np.ndarray
    high: np.ndarray
    indicated: np.ndarray  # rows of (column, value)
    hinged: np.ndarray  # rows of (column, knot)
    mean: np.ndarray
    scale: np.ndarray

    @classmethod
    def fit(cls, z: np.ndarray, nominal: np.ndarray, n_hinges: int) -> "Basis":
        z = z[:: 1 + len(z) // 20_000]
        indicated, hinged = [], []
        for j, column in enumerate(z.T):
            values = np.unique(column)
            if nominal[j] and 2 < len(values) <= 50:
                indicated += [(j, value) for value in values]
            elif len(values) > 2:
                knots = np.unique(
                    np.quantile(_squash(column), np.arange(1, n_hinges + 1) / (n_hinges + 1))
                )
                hinged += [(j, knot) for knot in knots]
        pairs = np.reshape(indicated, (-1, 2)), np.reshape(hinged, (-1, 2))
        margin = np.ptp(z, axis=0) / 4
        limits = z.min(axis=0) - margin, z.max(axis=0) + margin
        inputs = cls(*limits, *pairs, np.zeros(1), np.ones(1)).expand(z)
        # Indicators and hinges are scaled down, so that a penalty favours the plain columns.
        scale = np.r_[
            inputs.std(axis=0)[: z.shape[1]] + 1e-9,
            np.full(len(indicated), 1.0),
            np.full(len(hinged), 2.0),
        ]
        return cls(*limits, *pairs, inputs.mean(axis=0), scale)

    def expand(self, z: np.ndarray) -> np.ndarray:
        smooth = _squash(z.clip(self.low, self.high))
        (factors, levels), (columns, knots) = self.indicated.T, self.hinged.T
        hinges = np.abs(smooth[:, columns.astype(int)] - knots)
        return (
            np.hstack([smooth, z[:, factors.astype(int)] == levels, hinges]) - self.mean
        ) / self.scale


def _squash(z: np.ndarray) -> np.ndarray:
    return 2.0 * np.arcsinh(z / 2.0)
