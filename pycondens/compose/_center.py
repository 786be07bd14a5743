"""The centre: a cross-fitted location m(z) of the response, and the scale s(z) of its errors."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import nnls

from .._checks import draw_seed
from .._numerics import TINY, subsample, thinning
from ..data import Inputs, normal_scores
from ..learners import CrossFit, RegressionFunction, RegressionProblem, Sample
from ..learners.boosting import boost
from ..learners.external import cross_fit_regressor
from ..learners.networks import additive, perceptron
from ..learners.process import gaussian_process
from ..storage import stored
from ._working_scale import WorkingScale, candidate_scales

# Tuned for speed.
_N_FOLDS = 5
_LOCATION_ROWS = 1_000_000
_SHAPE_ROWS = 150_000  # for the scale, and for the members of a stack
_PROCESS_ROWS = 2_000  # with more rows, a perceptron takes the Gaussian process's place
_LEVERAGE_ROWS = 2_000
_PILOT_ROWS, _PILOT_FOLDS = 3_000, 3
_PILOT_BOOSTING: dict[str, Any] = {"rounds": 60, "learning_rate": 0.25}

# Tuned on the benchmark tables. Pairs in brackets are the least and the most.
_ROWS_PER_LINK_KNOT, _LINK_KNOTS = 30, (2, 12)  # of the curve through a pilot fit
_STRAIGHT_BONUS = 0.02  # in log likelihood per row: a bent working scale must earn its place
_EVEN_BLEND_ROWS = 10  # rows' worth of pull towards an even blend
_MIN_BLEND_SHARE = 0.02
_EXTRAPOLATION = 0.5  # the location stays within this share of the responses' range beyond them
_SCALE_BOOSTING: dict[str, Any] = {
    "objective": "gamma",
    "rounds": 150,
    "max_bin": 31,
    "learning_rate": 0.1,
}
_ROWS_PER_SCALE_LEAF, _SCALE_LEAVES = 300, (3, 24)
_ROWS_PER_SCALE_LEAF_ROW, _SCALE_LEAF_ROWS = 15, (2, 30)
_MIN_RELATIVE_ERROR, _MAX_ERROR_LEVEL = 1e-3, 0.995  # a floor, and the quantile that is the ceiling
_MIN_SCALE_GAIN = 3  # in total log likelihood

_MIN_SD = 1e-9  # Derived: it keeps the likelihood of a perfect fit finite.


@stored("center", version=2)
@dataclass(frozen=True)
class Center:
    """A non-negative blend of regressions on a working scale, and the log size of its errors.

    Attributes
    ----------
    regressions, weights : the blend, by name.
    limits : the least and the greatest location.
    log_scale : a function of the inputs and then the location, or None if the scale is constant.
    """

    working_scale: WorkingScale
    regressions: dict[str, RegressionFunction]
    weights: np.ndarray
    limits: tuple[float, float]
    log_scale: RegressionFunction | None = None

    def location(self, z: np.ndarray) -> np.ndarray:
        m = np.zeros(len(z))
        for regression, weight in zip(self.regressions.values(), self.weights, strict=True):
            m += weight * regression.predict(z)
        return m.clip(*self.limits)

    def extend(self, inputs: Inputs) -> Inputs:
        """Add the location and the scale to the inputs of new rows."""
        z, m = inputs.matrix, self.location(inputs.matrix)
        log_scale = self.log_scale.predict(np.column_stack([z, m])) if self.log_scale else None
        return inputs.with_center(m, log_scale)

    def describe(self) -> str:
        terms = zip(self.weights, self.regressions, strict=True)
        return " + ".join(f"{weight:.2f} {name}" for weight, name in terms) or "constant"


class CenterFit(NamedTuple):
    """A centre, and what a stack needs of its training.

    Attributes
    ----------
    sample : the rows, or some of very many, with out-of-fold locations and scales as inputs.
    error_ratio : the size of the centre's errors on new rows, over that of those out of fold.
    """

    center: Center
    sample: Sample
    error_ratio: float


def fit_center(sample: Sample, regressor: Any, rng: np.random.Generator) -> CenterFit:
    """Cross-fit a scikit-learn regressor or, if that is None, the default blend."""
    sample = sample.take(subsample(np.arange(len(sample)), _LOCATION_ROWS, rng))
    w, folds = (
        sample.weights / sample.weights.mean(),
        sample.rows.cross_fitting_folds(_N_FOLDS, rng),
    )
    problem = RegressionProblem(
        sample.inputs.matrix, sample.midpoints, w, sample.nominal_inputs, folds, draw_seed(rng)
    )
    working_scale = _choose_working_scale(sample, problem, rng)
    problem = replace(problem, y=working_scale.forward(problem.y))
    center, m = _fit_location(problem, regressor, working_scale, sample.support.domain)
    error_ratio = _error_ratio(center, problem, m)

    if len(sample) > _SHAPE_ROWS:
        kept = subsample(np.arange(len(sample)), _SHAPE_ROWS, rng)
        sample, m = sample.take(kept), m[kept]
        folds = sample.rows.cross_fitting_folds(_N_FOLDS, rng)
        problem = replace(problem, z=problem.z[kept], y=problem.y[kept], w=w[kept], folds=folds)
    scale = _fit_log_scale(problem, m, working_scale.forward(sample.t) - m)
    if scale:
        center = replace(center, log_scale=scale.function)
    inputs = sample.inputs.with_center(m, scale.out_of_fold if scale else None)
    nominal = sample.nominal_inputs[: inputs.covariates.shape[1]]
    return CenterFit(center, replace(sample, inputs=inputs, nominal=nominal), error_ratio)


def _choose_working_scale(
    sample: Sample, problem: RegressionProblem, rng: np.random.Generator
) -> WorkingScale:
    """The scale on which errors about a pilot fit are closest to normal, as in Box & Cox."""
    candidates = candidate_scales(problem.y, problem.w)
    if sample.support.is_finite:
        return candidates[0]
    rows = subsample(np.arange(len(sample)), _PILOT_ROWS, rng)
    t, w = sample.t[rows], problem.w[rows]
    folds = sample.rows.take(rows).cross_fitting_folds(_PILOT_FOLDS, rng)
    pilot = replace(
        problem, z=problem.z[rows], y=normal_scores(problem.y[rows], w), w=w, folds=folds
    )
    fits = _side_by_side([boost(pilot, **_PILOT_BOOSTING), additive(pilot)])
    index = fits @ _blend(fits, pilot)
    # On every scale, the location is taken to be some piecewise-linear curve in that index.
    n_knots = int(np.clip(len(rows) // _ROWS_PER_LINK_KNOT, *_LINK_KNOTS))
    hinges = np.abs(index[:, None] - np.quantile(index, np.linspace(0, 1, n_knots)))
    design = np.sqrt(w)[:, None] * np.column_stack([hinges, np.ones(len(rows))])
    scores = []
    for scale in candidates:
        y = np.sqrt(w) * scale.forward(t)
        errors = y - design @ np.linalg.lstsq(design, y)[0]
        scores.append(np.average(scale.log_slope(t), weights=w) - np.log(errors.std() + _MIN_SD))
    scores[0] += _STRAIGHT_BONUS
    return candidates[int(np.argmax(scores))]


def _fit_location(
    problem: RegressionProblem,
    regressor: Any,
    working_scale: WorkingScale,
    domain: tuple[float, float],
) -> tuple[Center, np.ndarray]:
    """A centre of constant scale, and its location at each row out of fold."""
    if regressor is None:
        fits = _default_regressions(problem)
    else:
        fits = {"given": cross_fit_regressor(problem, regressor)}
    out_of_fold = _side_by_side(list(fits.values()))
    weights = _blend(out_of_fold, problem)
    # A location beyond a bound would leave no mass on the support.
    lower, upper = working_scale.forward(np.array(domain))
    reach = _EXTRAPOLATION * np.ptp(problem.y)
    limits = max(lower, problem.y.min() - reach), min(upper, problem.y.max() + reach)
    used = {name: fits[name].function for name, weight in zip(fits, weights, strict=True) if weight}
    center = Center(working_scale, used, weights[weights > 0], limits)
    return center, (out_of_fold @ weights).clip(*limits)


def _default_regressions(problem: RegressionProblem) -> dict[str, CrossFit]:
    fits = {"trees": boost(problem, "Boosting trees"), "additive": additive(problem)}
    if len(problem) <= _PROCESS_ROWS:
        return fits | {"process": gaussian_process(problem)}
    out_of_fold = _side_by_side(list(fits.values()))
    network = perceptron(problem, problem.y - out_of_fold @ _blend(out_of_fold, problem))
    return fits | {"network": network} if network else fits


def _side_by_side(fits: list[CrossFit]) -> np.ndarray:
    return np.column_stack([fit.out_of_fold for fit in fits])


def _blend(out_of_fold: np.ndarray, problem: RegressionProblem) -> np.ndarray:
    """Non-negative least squares, drawn towards an even blend; slight weights become zero."""
    root, k = np.sqrt(problem.w), out_of_fold.shape[1]
    design, y = out_of_fold * root[:, None], problem.y * root
    pull = np.sqrt(_EVEN_BLEND_ROWS) * nnls(design, y)[1] / np.sqrt(len(y))
    weights = nnls(np.vstack([design, pull * (np.eye(k) - 1 / k)]), np.r_[y, np.zeros(k)])[0]
    kept = weights * (weights > _MIN_BLEND_SHARE * weights.sum())
    return kept * weights.sum() / (kept.sum() or 1)


def _error_ratio(center: Center, problem: RegressionProblem, m: np.ndarray) -> float:
    """The error of the folds' average on new rows, as a share of a single fold's.

    Leaving out one fold in K adds about h / (K - 1) to the squared error, where the leverage h
    is how far a row pulls its own prediction; averaging the folds takes that away again.
    """
    rows, k = thinning(len(m), _LEVERAGE_ROWS), len(problem.folds)
    errors, pulls = problem.y[rows] - m[rows], center.location(problem.z[rows]) - m[rows]
    leverage = np.sign(errors) @ pulls / (np.abs(errors).sum() + TINY) * k / (k - 1)
    return float(1 + np.clip(leverage, 0, 1) / (max(k, _N_FOLDS) - 1)) ** -0.5


def _fit_log_scale(
    problem: RegressionProblem, m: np.ndarray, residuals: np.ndarray
) -> CrossFit | None:
    """Boost the log of the mean absolute error, if that predicts held-out errors better."""
    n, size = len(m), np.abs(residuals)
    size = size / (np.average(size, weights=problem.w) + TINY) + _MIN_RELATIVE_ERROR
    size = np.minimum(size, np.quantile(size, _MAX_ERROR_LEVEL))
    fit = boost(
        replace(problem, z=np.column_stack([problem.z, m]), y=size),
        num_leaves=int(np.clip(n // _ROWS_PER_SCALE_LEAF, *_SCALE_LEAVES)),
        min_data_in_leaf=int(np.clip(n // _ROWS_PER_SCALE_LEAF_ROW, *_SCALE_LEAF_ROWS)),
        **_SCALE_BOOSTING,
    )
    # The gain in the log likelihood of an exponential law, over a constant mean.
    logs = fit.out_of_fold
    gains = np.log(size.mean()) + size / size.mean() - logs - size * np.exp(-logs)
    return fit if np.average(gains, weights=problem.w) > _MIN_SCALE_GAIN / n else None
