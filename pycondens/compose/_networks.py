"""Learners that are layers of weights: an additive model and a small neural network."""

import warnings
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import RidgeCV
from sklearn.neural_network import MLPRegressor

from .._work import run
from ..storage import stored
from ._basis import Basis
from ._task import CrossFit, RegressionProblem

Layers: TypeAlias = list[tuple[np.ndarray, np.ndarray]]


@stored("networks")
@dataclass(frozen=True)
class Networks:
    """The average of networks, each a list of (weights, biases) with rectifiers in between."""

    basis: Basis
    networks: list[Layers]

    def predict(self, z: np.ndarray) -> np.ndarray:
        inputs, total = self.basis.expand(z), np.zeros(len(z))
        for *hidden, (last, bias) in self.networks:
            units = inputs
            for weights, biases in hidden:
                units = np.maximum(units @ weights + biases, 0)
            total += (units @ last + bias).ravel()
        return total / len(self.networks)


def _cross_fit(task: RegressionProblem, basis: Basis, networks: list[Layers]) -> CrossFit:
    return Networks(basis, networks), task.out_of_fold([Networks(basis, [n]) for n in networks])


def additive(task: RegressionProblem) -> CrossFit:
    """Ridge regression on piecewise-linear terms: hard to beat on noisy tables."""
    basis = Basis.fit(task.z, task.nominal, int(np.clip(len(task.y) ** 0.25, 2, 8)))
    networks = []
    for rows, _ in task.folds:
        train = rows[:: 1 + len(rows) // 20_000]
        ridge = RidgeCV(np.geomspace(1e-3, 1e4, 15))
        ridge.fit(basis.expand(task.z[train]), task.y[train], sample_weight=task.w[train])
        networks.append([(ridge.coef_, np.array([ridge.intercept_]))])
    return _cross_fit(task, basis, networks)


def network(task: RegressionProblem, residuals: np.ndarray) -> CrossFit | None:
    """A perceptron, unless its first fold adds nothing to the fit that left these residuals."""
    basis = Basis.fit(task.z, task.nominal, 0)
    inputs, y, w = (a.astype(np.float32) for a in (basis.expand(task.z), task.y, task.w))
    noise = np.average(residuals**2, weights=task.w)

    def fit(number: int) -> Layers:
        train = task.folds[number][0]
        data = inputs[train], y[train], w[train] if np.ptp(w) else None
        batch = min(int(np.clip(len(train) // 40, 128, 1024)), len(train))
        epochs = max(1600 * batch // len(train), 8)
        model = MLPRegressor(
            hidden_layer_sizes=(64, 32),
            batch_size=batch,
            alpha=20.0 * noise * batch / len(train),
            learning_rate_init=0.01,
            max_iter=epochs,
            n_iter_no_change=epochs,
            random_state=task.seed // 2 + number,
        ).fit(*data)
        model.set_params(warm_start=True, learning_rate_init=0.001, max_iter=epochs // 4).fit(*data)
        pairs = zip(model.coefs_, model.intercepts_, strict=True)
        return [(weights.astype(float), biases.astype(float)) for weights, biases in pairs]

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        first, test = fit(0), task.folds[0][1]
        root = np.sqrt(task.w[test])
        left = root * residuals[test]
        news = root * (Networks(basis, [first]).predict(task.z[test]) - task.y[test]) + left
        if news @ left <= 0.1 * np.linalg.norm(news) * np.linalg.norm(left):
            return None
        others = run(fit, range(1, len(task.folds)), task.n_jobs, "Training networks")
    return _cross_fit(task, basis, [first, *others])
