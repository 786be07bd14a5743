"""Regressions that are layers of weights: an additive model and a small neural network."""

import warnings
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import RidgeCV
from sklearn.neural_network import MLPRegressor

from .._numerics import thin
from .._work import run
from ..storage import stored
from ._basis import Basis
from ._regression import CrossFit, RegressionProblem

Layers: TypeAlias = list[tuple[np.ndarray, np.ndarray]]

# The additive model. Tuned on the benchmark tables.
_HINGES = (2, 8)  # the least and the most for each input; between them, the fourth root of n
_PENALTIES = np.geomspace(1e-3, 1e4, 15)
_MAX_RIDGE_ROWS = 20_000  # Tuned for speed.

# The perceptron. Tuned on the benchmark tables.
_HIDDEN_UNITS = (64, 32)
_BATCHES_PER_EPOCH, _BATCH_ROWS = 40, (128, 1024)
_UPDATES, _MIN_EPOCHS = 1600, 8
_LEARNING_RATE = 0.01
_SETTLING_RATE, _SETTLING_SHARE = 0.001, 0.25  # a last, shorter run with smaller steps
_PRIOR_PRECISION = 20.0  # of the weights
_MIN_CORRELATION = 0.1  # between its news and the errors of the other regressions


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


def _cross_fit(problem: RegressionProblem, basis: Basis, networks: list[Layers]) -> CrossFit:
    folds = [Networks(basis, [layers]) for layers in networks]
    return CrossFit(Networks(basis, networks), problem.out_of_fold(folds))


def additive(problem: RegressionProblem) -> CrossFit:
    """Ridge regression on piecewise-linear terms: hard to beat on noisy tables."""
    z, y, w = problem.z, problem.y, problem.w
    basis = Basis.bounded(z, problem.nominal, int(np.clip(len(y) ** 0.25, *_HINGES)))
    networks = []
    for rows, _ in problem.folds:
        train = thin(rows, _MAX_RIDGE_ROWS)
        ridge = RidgeCV(_PENALTIES).fit(basis.expand(z[train]), y[train], sample_weight=w[train])
        networks.append([(ridge.coef_, np.array([ridge.intercept_]))])
    return _cross_fit(problem, basis, networks)


def perceptron(problem: RegressionProblem, residuals: np.ndarray) -> CrossFit | None:
    """A perceptron, unless its first fold adds nothing to the fit that left these residuals."""
    basis = Basis.bounded(problem.z, problem.nominal)
    inputs, y, w = (a.astype(np.float32) for a in (basis.expand(problem.z), problem.y, problem.w))
    noise = np.average(residuals**2, weights=problem.w)

    def fit(number: int) -> Layers:
        train = problem.folds[number][0]
        data = inputs[train], y[train], w[train] if np.ptp(w) else None
        batch = min(int(np.clip(len(train) // _BATCHES_PER_EPOCH, *_BATCH_ROWS)), len(train))
        epochs = max(_UPDATES * batch // len(train), _MIN_EPOCHS)
        model = MLPRegressor(
            hidden_layer_sizes=_HIDDEN_UNITS,
            batch_size=batch,
            alpha=_PRIOR_PRECISION * noise * batch / len(train),
            learning_rate_init=_LEARNING_RATE,
            max_iter=epochs,
            n_iter_no_change=epochs,
            random_state=problem.seed // 2 + number,
        ).fit(*data)
        settling = {"learning_rate_init": _SETTLING_RATE, "max_iter": int(_SETTLING_SHARE * epochs)}
        model.set_params(warm_start=True, **settling).fit(*data)
        pairs = zip(model.coefs_, model.intercepts_, strict=True)
        return [(weights.astype(float), biases.astype(float)) for weights, biases in pairs]

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        first, test = fit(0), problem.folds[0][1]
        root = np.sqrt(problem.w[test])
        errors = root * residuals[test]
        news = root * (Networks(basis, [first]).predict(problem.z[test]) - problem.y[test]) + errors
        if news @ errors <= _MIN_CORRELATION * np.linalg.norm(news) * np.linalg.norm(errors):
            return None
        others = run(fit, range(1, len(problem.folds)), "Training networks")
    return _cross_fit(problem, basis, [first, *others])
