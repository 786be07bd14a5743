"""The centre m(z) and the spread s(z) of a response, cross-fitted."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.optimize import nnls
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from .._checks import draw_seed
from .._work import run
from ..data import Lattice, Sample, Split, at_most, normal_scores
from ..storage import stored
from ._boosting import boost
from ._networks import additive, network
from ._process import process
from ._task import CrossFit, RegressionFunction, RegressionProblem
from ._working_scale import WorkingScale, candidate_warps

_N_FOLDS = 5
_PROCESS_ROWS = 2_000  # with more rows, a network takes the Gaussian process's place
_CENTER_ROWS = 1_000_000
_SHAPE_ROWS = 150_000


@stored("center")
@dataclass(frozen=True)
class Center:
    """A non-negative blend of learners on a working scale, and the log size of its errors."""

    warp: WorkingScale
    learners: dict[str, RegressionFunction]
    weights: np.ndarray
    limits: tuple[float, float]
    spread: RegressionFunction | None
    narrowing: float = 1.0

    def predict(self, z: np.ndarray) -> np.ndarray:
        """The centre and the log spread at each row, as (n, 2)."""
        m = np.zeros(len(z))
        for learner, weight in zip(self.learners.values(), self.weights, strict=True):
            m += weight * learner.predict(z)
        m = m.clip(*self.limits)
        log_spread = self.spread.predict(np.column_stack([z, m])) if self.spread else 0 * m
        return np.column_stack([m, log_spread])

    def details(self) -> dict[str, Any]:
        parts = [f"{w:.2f} {name}" for name, w in zip(self.learners, self.weights, strict=True)]
        return {"centre": " + ".join(parts) or "constant"}


def fit_center(
    sample: Sample, regressor: Any, rng: np.random.Generator, n_jobs: int | None
) -> tuple[Center, Sample]:
    """Return the centre, and the sample with two more columns: `Center.predict`, out of fold.

    Very large samples are thinned, where more rows would buy nothing.
    """
    sample = sample.take(at_most(np.arange(len(sample)), _CENTER_ROWS, rng))
    t, w = sample.middles, sample.weights / sample.weights.mean()
    folds = sample.rows.partition(_N_FOLDS, rng)
    task = RegressionProblem(sample.z, t, w, sample.nominal, folds, draw_seed(rng), n_jobs)
    warp = _working_scale(sample, task, rng)
    task = task._replace(y=warp.forward(t))
    fits = _default_learners(task) if regressor is None else {"given": _users(task, regressor)}
    held_out = np.column_stack([predictions for _, predictions in fits.values()])
    weights = _blend(held_out, task)
    used = np.flatnonzero(weights)
    # A centre beyond a bound would leave no mass on the support.
    reach = np.ptp(task.y) / 2
    lower, upper = warp.forward(np.array(sample.support.domain))
    limits = max(lower, task.y.min() - reach), min(upper, task.y.max() + reach)
    m = (held_out @ weights).clip(*limits)
    learners = {name: fit[0] for k, (name, fit) in enumerate(fits.items()) if k in used}
    center = Center(warp, learners, weights[used], limits, None)
    narrowing = _narrowing(center, task, m)
    if len(sample) > _SHAPE_ROWS:
        few = at_most(np.arange(len(sample)), _SHAPE_ROWS, rng)
        sample, m = sample.take(few), m[few]
        task = task._replace(z=sample.z, w=w[few], folds=sample.rows.partition(_N_FOLDS, rng))
    spread, log_spread = _fit_spread(task, m, warp.forward(sample.t) - m)
    center = replace(center, spread=spread, narrowing=narrowing)
    return center, sample.with_columns(np.column_stack([m, log_spread]))


def _narrowing(center: Center, task: RegressionProblem, m: np.ndarray) -> float:
    """The error of the folds' average on new rows, as a share of a single fold's.

    Leaving out one fold in K adds about h / (K - 1) to the squared error, where the leverage h
    is how far a row pulls its own prediction; averaging the folds takes that away again.
    """
    few, k = slice(None, None, 1 + len(m) // 2000), len(task.folds)
    errors, pulls = (task.y - m)[few], center.predict(task.z[few])[:, 0] - m[few]
    leverage = np.sign(errors) @ pulls / (np.abs(errors).sum() + 1e-300) * k / (k - 1)
    return float(1 + np.clip(leverage, 0, 1) / max(k - 1, 4)) ** -0.5


def _working_scale(
    sample: Sample, task: RegressionProblem, rng: np.random.Generator
) -> WorkingScale:
    """The warp under which errors about a pilot fit are closest to normal, as in Box & Cox."""
    warps = candidate_warps(task.y, task.w)
    if isinstance(sample.support, Lattice) and len(sample.support.values):
        return warps[0]
    few = at_most(np.arange(len(sample)), 3_000, rng)
    pilot = sample.take(few)
    folds, w = pilot.rows.partition(3, rng), task.w[few]
    task = task._replace(z=pilot.z, y=normal_scores(task.y[few], w), w=w, folds=folds)
    fits = np.column_stack([boost(task, rounds=60, learning_rate=0.25)[1], additive(task)[1]])
    index = fits @ _blend(fits, task)
    knots = np.quantile(index, np.linspace(0, 1, int(np.clip(len(few) // 30, 2, 12))))
    design = np.sqrt(w)[:, None] * np.column_stack([np.abs(index[:, None] - knots), 1 + 0 * w])
    scores = []
    for warp in warps:
        y = np.sqrt(w) * warp.forward(pilot.t)
        errors = y - design @ np.linalg.lstsq(design, y)[0]
        scores.append(np.average(warp.log_slope(pilot.t), weights=w) - np.log(errors.std() + 1e-9))
    scores[0] += 0.02  # a bend must earn its place
    return warps[int(np.argmax(scores))]


def _default_learners(task: RegressionProblem) -> dict[str, CrossFit]:
    fits = {"trees": boost(task, "Boosting trees"), "additive": additive(task)}
    if len(task.y) <= _PROCESS_ROWS:
        return fits | {"process": process(task)}
    held_out = np.column_stack([predictions for _, predictions in fits.values()])
    fit = network(task, task.y - held_out @ _blend(held_out, task))
    return fits | {"network": fit} if fit else fits


def _blend(held_out: np.ndarray, task: RegressionProblem) -> np.ndarray:
    """Non-negative least squares, drawn towards an even blend by a few rows' worth."""
    root, k = np.sqrt(task.w), held_out.shape[1]
    design, y = held_out * root[:, None], task.y * root
    pull = np.sqrt(10) * nnls(design, y)[1] / np.sqrt(len(y))
    weights = nnls(np.vstack([design, pull * (np.eye(k) - 1 / k)]), np.r_[y, np.zeros(k)])[0]
    kept = weights * (weights > 0.02 * weights.sum())
    return kept * weights.sum() / (kept.sum() or 1)


def _fit_spread(
    task: RegressionProblem, m: np.ndarray, residuals: np.ndarray
) -> tuple[RegressionFunction | None, np.ndarray]:
    """Boost the log of the mean absolute error, if that predicts held-out errors better."""
    size = np.abs(residuals)
    size = size / (np.average(size, weights=task.w) + 1e-300) + 1e-3
    size = np.minimum(size, np.quantile(size, 0.995))
    task = task._replace(z=np.column_stack([task.z, m]), y=size)
    spread, logs = boost(
        task,
        objective="gamma",
        rounds=150,
        num_leaves=int(np.clip(len(m) // 300, 3, 24)),
        min_data_in_leaf=int(np.clip(len(m) // 15, 2, 30)),
        max_bin=31,
        learning_rate=0.1,
    )
    gain = np.average(
        np.log(size.mean()) + size / size.mean() - logs - size * np.exp(-logs), weights=task.w
    )
    return (spread, logs) if gain > 3 / len(m) else (None, np.zeros(len(m)))


@stored("users-regressors")
@dataclass(frozen=True)
class Regressors:
    """The average of the user's fitted regressors, which a model file cannot hold."""

    models: list[Any]

    def predict(self, z: np.ndarray) -> np.ndarray:
        return np.mean([np.ravel(model.predict(z)) for model in self.models], axis=0)


def _users(task: RegressionProblem, regressor: Any) -> CrossFit:
    weighted = bool(np.ptp(task.w))
    if weighted and not has_fit_parameter(regressor, "sample_weight"):
        raise ValueError(f"`center`, a {type(regressor).__name__}, does not take case weights.")

    def fit(fold: Split) -> RegressionFunction:
        train = fold[0]
        weights = {"sample_weight": task.w[train]} if weighted else {}
        return clone(regressor).fit(task.z[train], task.y[train], **weights)

    models = run(fit, task.folds, task.n_jobs, "Fitting the centre")
    return Regressors(models), task.out_of_fold([Regressors([model]) for model in models])
