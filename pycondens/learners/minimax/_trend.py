"""Additive spline regressions for a response's centre and spread."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import BSpline

from ...data import Rows, robust_scale
from ...storage import stored
from ._axes import CovariateAxis, place

_CURVE_KNOTS = 129


@stored("minimax-trend")
@dataclass(frozen=True)
class Trend:
    """Two sums of piecewise-linear curves, one per covariate: a centre and a log spread.

    The curves are complex, so that one interpolation reads both.
    """

    knots: list[np.ndarray]
    curves: list[np.ndarray]

    def __call__(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        total = np.zeros(len(z), complex)
        for column, knots, curve in zip(z.T, self.knots, self.curves, strict=True):
            total += _interpolate(curve, place(knots, column))
        return total.real, total.imag

    @property
    def widest(self) -> float:
        """The greatest spread anywhere."""
        return float(np.exp(sum(curve.imag.max() for curve in self.curves)))


def _interpolate(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Read rows of `values` at fractional positions."""
    index = positions.astype(np.intp)
    out = np.diff(values, axis=0, append=values[-1:]).take(index, axis=0)
    out *= (positions - index).reshape(-1, *[1] * (values.ndim - 1))
    out += values.take(index, axis=0)
    return out


def _basis(axis: CovariateAxis, knots: np.ndarray, n_pieces: int) -> np.ndarray:
    """Two straight columns, then cubic splines on which a ridge penalises second differences."""
    if len(knots) == 1:
        return np.zeros((1, 3))
    breaks = axis.thinned(n_pieces + 1).values
    splines = BSpline.design_matrix(knots, np.pad(breaks, 3, "edge"), 3).toarray()
    size = splines.shape[1]
    bends = np.linalg.pinv(np.diff(np.eye(size), 2, axis=0))
    return np.column_stack(
        [knots.clip(-20, 20), splines @ np.linspace(-2, 2, size), splines @ bends]
    )


class AdditiveModel:
    """Penalised splines in each covariate, whose smoothness is found by Fellner-Schall updates."""

    def __init__(self, z: np.ndarray, axes: list[CovariateAxis], rows: Rows) -> None:
        n_pieces = int(np.clip(1.5 * len(z) ** 0.25, 3, 20))
        self.weights, self.groups = rows.weights, rows.groups
        self.knots = [axis.thinned(_CURVE_KNOTS).values for axis in axes]
        self.bases = [_basis(a, k, n_pieces) for a, k in zip(axes, self.knots, strict=True)]
        self.bases[0] = np.column_stack([np.ones(len(self.knots[0])), self.bases[0]])
        parts = zip(self.bases, self.knots, z.T, strict=True)
        self.design = np.hstack([_interpolate(basis, place(k, x)) for basis, k, x in parts])
        sizes = [basis.shape[1] - (j == 0) for j, basis in enumerate(self.bases)]
        blocks = [1, *(count for size in sizes for count in (2, size - 2))]
        self.block = np.repeat(np.arange(len(blocks)), blocks)
        self.gram = self._gram(self.weights)

    def fit(self, y: np.ndarray, middles: np.ndarray) -> tuple[Trend, float, float]:
        """Return the trend of `y`, and the degrees of freedom of its centre and of its spread.

        `middles` are the same values without the noise that spreads a mass over its stretch.
        """
        origin, unit = robust_scale(y[:: 1 + len(y) // 4096])
        y, middles = (y - origin) / unit, (middles - origin) / unit
        residuals, spread = y, np.ones(len(y))
        for _ in range(3):
            # Student's t weights, which a far outlier cannot overcome.
            weights = self.weights / (spread**2 + residuals**2 / 6)
            weights *= self.weights.sum() / weights.sum()
            clumping = self._design_effect(weights * residuals)
            centre, centre_df = self._solve(self._gram(weights), weights, middles, clumping)
            residuals = y - self.design @ centre
            typical = max(np.median(np.abs(residuals[:: 1 + len(y) // 4096])) * 1.2, 1e-6)
            log_spread = np.full(len(y), np.log(typical))
            for _ in range(2):  # Fisher scoring for the mean absolute residual
                working = log_spread + np.minimum(np.abs(residuals) / np.exp(log_spread), 5) - 1
                slopes, spread_df = self._solve(self.gram, self.weights, working, clumping)
                log_spread = self.design @ slopes
            spread = 1.25 * np.exp(log_spread)
        centre, slopes = centre * unit, slopes.copy()
        centre[0] += origin
        slopes[0] += np.log(unit)
        cuts = np.cumsum([basis.shape[1] for basis in self.bases])[:-1]
        parts = zip(self.bases, np.split(centre + 1j * slopes, cuts), strict=True)
        return Trend(self.knots, [basis @ part for basis, part in parts]), centre_df, spread_df

    def _design_effect(self, errors: np.ndarray) -> float:
        """By how much groups inflate the variance of the slopes, as a sandwich estimate has it."""
        if self.groups is None:
            return 1.0
        lines = self.design[:, self.block % 2 == 1]
        terms = (lines - lines.mean(axis=0)) * errors[:, None]
        terms -= terms.mean(axis=0)
        sums = Rows(np.ones(len(terms)), self.groups).independent_terms(terms)
        return max(float((sums**2).sum() / ((terms**2).sum() + 1e-300)), 1.0)

    def _gram(self, weights: np.ndarray) -> np.ndarray:
        scaled = self.design * np.sqrt(weights)[:, None]
        return scaled.T @ scaled

    def _solve(
        self, gram: np.ndarray, weights: np.ndarray, target: np.ndarray, clumping: float
    ) -> tuple[np.ndarray, float]:
        """The coefficients, and their degrees of freedom, which `clumping` makes dearer."""
        n, weighted = len(target), weights * target
        moments, total = weighted @ self.design, weighted @ target
        ridges = np.ones(self.block[-1] + 1)
        for _ in range(8):
            ridges[0] = 1e-9  # the intercept is free
            inverse = np.linalg.inv(gram + np.diag(ridges[self.block]))
            slopes = inverse @ moments
            df = np.bincount(self.block, 1 - ridges[self.block] * inverse.diagonal())
            error = max(total - slopes @ (2 * moments - gram @ slopes), 0.0) / max(n - df.sum(), 1)
            sizes = np.bincount(self.block, slopes**2) + 1e-30
            ridges = np.clip(clumping * error * df / sizes, 1e-8 * n, 1e4 * n)
        return slopes, clumping * float(df[1:].sum())
