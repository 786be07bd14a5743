"""Additive spline regressions for a response's location and scale."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.interpolate import BSpline

from .._numerics import TINY, thin, thinning
from ..data import Inputs, Rows, robust_scale
from ..storage import stored
from ._axis import SCALE_ROWS, CovariateAxis, place
from ._regression import CrossFit, RegressionProblem

# Tuned for speed.
_CURVE_KNOTS = 129
_REWEIGHTINGS = 3
_SCORING_STEPS = 2  # between reweightings
_LONE_SCORING_STEPS = 5  # when the scale is fitted alone
_MAX_ROWS = 10_000
_FELLNER_SCHALL_STEPS = 8

# Tuned on the known densities and the benchmark tables.
_PIECES_PER_FOURTH_ROOT, _PIECES = 1.5, (3, 20)
_LONE_PIECES_PER_FOURTH_ROOT = 3  # when the scale is fitted alone
_LINEAR_REACH = 20  # the straight term is clipped at this many standard deviations
_RAMP_REACH = 2  # the ramp, which is straight in the ranks, runs from minus this to plus this
_STUDENT_DF = 6
_MAX_RELATIVE_RESIDUAL = 5  # larger ones count as this in the scale

# Derived: for normal errors, the mean absolute error over their median, and their SD over that.
_MEAN_PER_MEDIAN = 1.2
_SD_PER_MEAN = 1.25

# Derived: they keep logarithms and the normal equations finite.
_MIN_RESIDUAL = 1e-6
_INTERCEPT_RIDGE = 1e-9
_RIDGES_PER_ROW = (1e-8, 1e4)
_MIN_SQUARES = 1e-30

_DEGREE = 3


@stored("minimax-trend", version=2)
@dataclass(frozen=True)
class Trend:
    """A location and a log scale, each a sum of piecewise-linear curves, one per covariate.

    `locations` and `log_scales` hold the curves' values at their `knots`, one curve after another.
    """

    knots: list[np.ndarray]
    locations: np.ndarray
    log_scales: np.ndarray

    @cached_property
    def _curves(self) -> list[tuple["_Curve", "_Curve"]]:
        parts = (_split_curves(self.knots, values) for values in (self.locations, self.log_scales))
        return list(zip(*parts, strict=True))

    def predict(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The location and the log scale at each row."""
        location, log_scale = np.zeros((2, len(z)))
        for j, (location_curve, log_scale_curve) in enumerate(self._curves):
            index, fractions = _locate(self.knots[j], z[:, j])
            location += location_curve.at(index, fractions)
            log_scale += log_scale_curve.at(index, fractions)
        return location, log_scale

    @property
    def max_scale(self) -> float:
        return float(np.exp(sum(log_scale.values.max() for _, log_scale in self._curves)))


@stored("additive-curves")
@dataclass(frozen=True)
class AdditiveCurves:
    """A sum of piecewise-linear curves in some `columns`; `values` are laid out as in `Trend`."""

    columns: list[int]
    knots: list[np.ndarray]
    values: np.ndarray

    @cached_property
    def _curves(self) -> list["_Curve"]:
        return _split_curves(self.knots, self.values)

    def predict(self, inputs: Inputs) -> np.ndarray:
        z, total = inputs.matrix, np.zeros(len(inputs))
        for column, knots, curve in zip(self.columns, self.knots, self._curves, strict=True):
            total += curve.at(*_locate(knots, z[:, column]))
        return total


def additive_log_scale(problem: RegressionProblem, columns: list[int]) -> CrossFit:
    """Penalised splines in some columns for the log of the mean of a positive target."""
    rows = thinning(len(problem), _MAX_ROWS)
    z = problem.z[rows][:, columns]
    groups = None if problem.groups is None else problem.groups[rows]
    model = AdditiveModel(
        z,
        list(map(CovariateAxis.fit, z.T)),
        Rows(problem.w[rows], groups),
        _LONE_PIECES_PER_FOURTH_ROOT,
    )
    folds = []
    for _, test in problem.folds:
        is_training = np.ones(len(problem), dtype=bool)
        is_training[test] = False
        values = model.log_scale_curves(problem.y[rows], is_training[rows])
        folds.append(AdditiveCurves(columns, model.knots, values))
    average = AdditiveCurves(columns, model.knots, np.mean([f.values for f in folds], axis=0))
    return CrossFit(average, problem.out_of_fold(folds))


def _split_curves(knots: list[np.ndarray], values: np.ndarray) -> list["_Curve"]:
    return list(map(_Curve, np.split(values, np.cumsum(list(map(len, knots)))[:-1])))


def _locate(knots: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The knot below each value, and the fraction of the way from it to the next."""
    positions = place(knots, x)
    index = positions.astype(np.intp)
    return index, positions - index


class _Curve:
    """Linear interpolation between the rows of `values`."""

    def __init__(self, values: np.ndarray) -> None:
        self.values, self._rises = values, np.diff(values, axis=0, append=values[-1:])

    def at(self, index: np.ndarray, fractions: np.ndarray) -> np.ndarray:
        out = self._rises.take(index, axis=0)
        out *= fractions
        out += self.values.take(index, axis=0)
        return out


def _basis(axis: CovariateAxis, knots: np.ndarray, n_pieces: int) -> np.ndarray:
    """Two straight columns, then cubic splines on which a ridge penalises second differences."""
    if len(knots) == 1:
        return np.zeros((1, 3))
    breaks = np.pad(axis.thinned(n_pieces + 1).values, _DEGREE, "edge")
    splines = BSpline.design_matrix(knots, breaks, _DEGREE).toarray()
    size = splines.shape[1]
    ramp = splines @ np.linspace(-_RAMP_REACH, _RAMP_REACH, size)
    bends = splines @ np.linalg.pinv(np.diff(np.eye(size), 2, axis=0))
    return np.column_stack([knots.clip(-_LINEAR_REACH, _LINEAR_REACH), ramp, bends])


class AdditiveModel:
    """Penalised splines in each covariate, whose smoothness is found by Fellner-Schall updates."""

    def __init__(
        self,
        z: np.ndarray,
        axes: list[CovariateAxis],
        rows: Rows,
        pieces_per_fourth_root: float = _PIECES_PER_FOURTH_ROOT,
    ) -> None:
        n_pieces = int(np.clip(pieces_per_fourth_root * len(z) ** 0.25, *_PIECES))
        self.weights, self.groups = rows.weights, rows.groups
        self.knots = [axis.thinned(_CURVE_KNOTS).values for axis in axes]
        self.bases = [_basis(a, k, n_pieces) for a, k in zip(axes, self.knots, strict=True)]
        # Each block of columns shares a penalty: the intercept, then straight and bent in turn.
        blocks = [1, *(size for basis in self.bases for size in (2, basis.shape[1] - 2))]
        self.block = np.repeat(np.arange(len(blocks)), blocks)
        self.bases[0] = np.column_stack([np.ones(len(self.knots[0])), self.bases[0]])
        columns = []
        for basis, knots, x in zip(self.bases, self.knots, z.T, strict=True):
            index, fractions = _locate(knots, x)
            columns.append(_Curve(basis).at(index, fractions[:, None]))
        self.design = np.hstack(columns)
        self.gram = self._gram(self.weights)

    def fit(self, y: np.ndarray, midpoints: np.ndarray) -> tuple[Trend, float, float]:
        """Return the trend of `y`, and the degrees of freedom of its location and of its scale.

        `midpoints` are the same values without the noise of jittering.
        """
        origin, unit = robust_scale(thin(y, SCALE_ROWS))
        y, midpoints = (y - origin) / unit, (midpoints - origin) / unit
        residuals, sd = y, np.ones(len(y))
        for _ in range(_REWEIGHTINGS):
            # Student's t weights, which a far outlier cannot overcome.
            weights = self.weights / (sd**2 + residuals**2 / _STUDENT_DF)
            weights *= self.weights.sum() / weights.sum()
            inflation = self._design_effect(weights * residuals)
            of_location, location_df = self._solve(
                self._gram(weights), weights, midpoints, inflation
            )
            residuals = y - self.design @ of_location
            of_log_scale, log_scale, scale_df = self._fit_log_scale(
                np.abs(residuals), self.weights, self.gram, inflation, _SCORING_STEPS
            )
            sd = _SD_PER_MEAN * np.exp(log_scale)
        of_location *= unit
        of_location[0] += origin
        of_log_scale[0] += np.log(unit)
        trend = Trend(self.knots, self._curves(of_location), self._curves(of_log_scale))
        return trend, location_df, scale_df

    def log_scale_curves(self, sizes: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The curves of the log of the mean of `sizes`, from the rows that a mask marks."""
        weights = self.weights * rows
        inflation = self._design_effect(weights * (sizes - sizes.mean()))
        fit = self._fit_log_scale(
            sizes, weights, self._gram(weights), inflation, _LONE_SCORING_STEPS
        )
        return self._curves(fit[0])

    def _fit_log_scale(
        self, sizes: np.ndarray, weights: np.ndarray, gram: np.ndarray, inflation: float, steps: int
    ) -> tuple[np.ndarray, np.ndarray, float]:
        """Fisher scoring for the log of the mean absolute residual: coefficients, fit and df."""
        typical = max(np.median(thin(sizes, SCALE_ROWS)) * _MEAN_PER_MEDIAN, _MIN_RESIDUAL)
        log_scale = np.full(len(sizes), np.log(typical))
        for _ in range(steps):
            working = log_scale + np.minimum(sizes / np.exp(log_scale), _MAX_RELATIVE_RESIDUAL) - 1
            coefficients, df = self._solve(gram, weights, working, inflation)
            log_scale = self.design @ coefficients
        return coefficients, log_scale, df

    def _curves(self, coefficients: np.ndarray) -> np.ndarray:
        """Each covariate's term at its knots, one after another."""
        cuts = np.cumsum([basis.shape[1] for basis in self.bases])[:-1]
        # A real product differs in its last bit, which moves the regions of seeded fits.
        parts = np.split(coefficients.astype(complex), cuts)
        return np.concatenate(list(map(np.matmul, self.bases, parts))).real.copy()

    def _design_effect(self, errors: np.ndarray) -> float:
        """By how much groups inflate the variance of the slopes, as a sandwich estimate has it."""
        if self.groups is None:
            return 1.0
        straight = self.design[:, self.block % 2 == 1]
        terms = (straight - straight.mean(axis=0)) * errors[:, None]
        terms -= terms.mean(axis=0)
        sums = Rows(np.ones(len(terms)), self.groups).independent_terms(terms)
        return max(float((sums**2).sum() / ((terms**2).sum() + TINY)), 1.0)

    def _gram(self, weights: np.ndarray) -> np.ndarray:
        scaled = self.design * np.sqrt(weights)[:, None]
        return scaled.T @ scaled

    def _solve(
        self, gram: np.ndarray, weights: np.ndarray, target: np.ndarray, inflation: float
    ) -> tuple[np.ndarray, float]:
        """The coefficients, and their degrees of freedom, which a design effect makes dearer."""
        n, weighted = np.count_nonzero(weights), weights * target
        moments, total = weighted @ self.design, weighted @ target
        ridges = np.ones(self.block[-1] + 1)
        for _ in range(_FELLNER_SCHALL_STEPS):
            ridges[0] = _INTERCEPT_RIDGE
            inverse = np.linalg.inv(gram + np.diag(ridges[self.block]))
            coefficients = inverse @ moments
            df = np.bincount(self.block, 1 - ridges[self.block] * inverse.diagonal())
            squared_errors = max(total - coefficients @ (2 * moments - gram @ coefficients), 0.0)
            variance = squared_errors / max(n - df.sum(), 1)
            squares = np.bincount(self.block, coefficients**2) + _MIN_SQUARES
            ridges = np.clip(inflation * variance * df / squares, *np.multiply(_RIDGES_PER_ROW, n))
        return coefficients, inflation * float(df[1:].sum())
