"""Gaussian-process regression: the best smooth learner while rows are few."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack
from scipy.optimize import minimize

from ..storage import stored
from ._basis import Basis
from ._task import CrossFit, RegressionProblem

_TUNING_ROWS = 350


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
    fit = y @ alpha + 1e-12
    value = n / 2 * np.log(fit) + np.log(factor.diagonal()).sum()
    inverse = np.tril(lapack.dpotri(factor, lower=True)[0])
    slack = inverse + np.tril(inverse, -1).T - np.outer(alpha, alpha * (n / fit))
    pull = slack * decay
    rates = np.einsum("ij,ij->j", points, pull @ points) - pull.sum(axis=1) @ points**2
    # A prior draws the rates towards each other, so that few rows cannot single any out.
    spread, level = logs[:-1] - logs[:-1].mean(), logs[:-1].mean() + 1
    value += spread @ spread / 2 + level**2 / 8
    return value, np.r_[rates + spread + level / 4 / len(spread), slack.diagonal() @ noise / 2]


def process(task: RegressionProblem) -> CrossFit:
    basis = Basis.fit(task.z, task.nominal, 0)
    x = basis.expand(task.z)
    few = np.random.default_rng(task.seed).permutation(len(x))[:_TUNING_ROWS]
    logs = minimize(
        _objective,
        np.r_[np.full(x.shape[1], -0.5 - np.log(x.shape[1]) / 2), -2.0],
        (x[few], task.y[few], task.w[few].clip(1e-6)),
        jac=True,
        method="L-BFGS-B",
        bounds=[(-8, 3)] * x.shape[1] + [(-14, 5)],
        options={"maxfun": 30, "ftol": 1e-4},
    ).x
    points = x * np.exp(logs[:-1])
    covariance = _matern(_distances(points, points)) + np.diag(np.exp(logs[-1]) / task.w.clip(1e-6))
    coefficients, held_out = np.zeros(len(x)), np.empty(len(x))
    for train, test in task.folds:
        alpha = cho_solve(cho_factor(covariance[np.ix_(train, train)]), task.y[train])
        coefficients[train] += alpha / len(task.folds)
        held_out[test] = covariance[np.ix_(test, train)] @ alpha
    return Process(basis, np.exp(logs[:-1]), points, coefficients), held_out
