"""Gaussian-process regression: the best smooth learner while rows are few."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack
from scipy.optimize import minimize

from ...storage import stored
from .._basis import Basis
from .._regression import CrossFit, RegressionProblem

# Tuned for speed.
_TUNING_ROWS = 350
_OPTIMISER = {"maxfun": 30, "ftol": 1e-4}

# Tuned on the benchmark tables. The rates' start is for one input, and falls as 1/√d.
_START_LOG_RATE, _LOG_RATE_BOUNDS = -0.5, (-8, 3)
_START_LOG_NOISE, _LOG_NOISE_BOUNDS = -2.0, (-14, 5)
_MEAN_LOG_RATE, _MEAN_LOG_RATE_VARIANCE = -1, 4  # the prior; each log rate has variance 1 about it

# Derived: they keep the noise variance and a logarithm finite.
_MIN_WEIGHT = 1e-6
_MIN_FIT = 1e-12


def _distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    squares = (a**2).sum(axis=1)[:, None] + (b**2).sum(axis=1) - 2 * a @ b.T
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


def _matern(r: np.ndarray) -> np.ndarray:
    return (1 + r) * np.exp(-r)


@stored("process")
@dataclass(frozen=True)
class Process:
    """A sum of Matérn 3/2 kernels, with a rate of decay for each input."""

    basis: Basis
    rates: np.ndarray
    points: np.ndarray
    coefficients: np.ndarray

    def predict(self, z: np.ndarray) -> np.ndarray:
        return (
            _matern(_distances(self.basis.expand(z) * self.rates, self.points)) @ self.coefficients
        )


def _objective(
    logs: np.ndarray, x: np.ndarray, y: np.ndarray, w: np.ndarray
) -> tuple[float, np.ndarray]:
    """Minus the log posterior of the log rates and the log noise ratio, and its gradient.

    The signal's variance is profiled out (Rasmussen & Williams 2006, section 5.4).
    """
    n, points, noise = len(y), x * np.exp(logs[:-1]), np.exp(logs[-1]) / w
    r = _distances(points, points)
    decay = np.exp(-r)
    factor, _ = cho_factor((1 + r) * decay + np.diag(noise), lower=True, check_finite=False)
    alpha = cho_solve((factor, True), y, check_finite=False)
    fit = y @ alpha + _MIN_FIT
    value = n / 2 * np.log(fit) + np.log(factor.diagonal()).sum()
    inverse = np.tril(lapack.dpotri(factor, lower=True)[0])
    slack = inverse + np.tril(inverse, -1).T - np.outer(alpha, alpha * (n / fit))
    pull = slack * decay
    rates = np.einsum("ij,ij->j", points, pull @ points) - pull.sum(axis=1) @ points**2
    # A prior draws the rates towards each other, so that few rows cannot single any out.
    deviations, level = logs[:-1] - logs[:-1].mean(), logs[:-1].mean() - _MEAN_LOG_RATE
    value += deviations @ deviations / 2 + level**2 / (2 * _MEAN_LOG_RATE_VARIANCE)
    rates = rates + deviations + level / _MEAN_LOG_RATE_VARIANCE / len(deviations)
    return value, np.r_[rates, slack.diagonal() @ noise / 2]


def gaussian_process(problem: RegressionProblem) -> CrossFit:
    """Tune the hyperparameters on some of the rows, and solve each fold exactly."""
    basis = Basis.fit(problem.z, problem.nominal)
    x, y, w = basis.expand(problem.z), problem.y, problem.w.clip(_MIN_WEIGHT)
    n, d = x.shape
    tuning = np.random.default_rng(problem.seed).permutation(n)[:_TUNING_ROWS]
    logs = minimize(
        _objective,
        np.r_[np.full(d, _START_LOG_RATE - np.log(d) / 2), _START_LOG_NOISE],
        (x[tuning], y[tuning], w[tuning]),
        jac=True,
        method="L-BFGS-B",
        bounds=[_LOG_RATE_BOUNDS] * d + [_LOG_NOISE_BOUNDS],
        options=_OPTIMISER,
    ).x
    rates, noise = np.exp(logs[:-1]), np.exp(logs[-1])
    points = x * rates
    covariance = _matern(_distances(points, points)) + np.diag(noise / w)
    coefficients, out_of_fold = np.zeros(n), np.empty(n)
    for train, test in problem.folds:
        alpha = cho_solve(cho_factor(covariance[np.ix_(train, train)]), y[train])
        coefficients[train] += alpha / len(problem.folds)
        out_of_fold[test] = covariance[np.ix_(test, train)] @ alpha
    return CrossFit(Process(basis, rates, points, coefficients), out_of_fold)
