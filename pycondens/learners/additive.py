"""An additive model, which is a network with no hidden layer."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from .._numerics import thin
from .._ridge import ridge
from ..data import Inputs
from ..storage import stored
from ._basis import Basis
from ._regression import CrossFit, RegressionProblem

Layers: TypeAlias = list[tuple[np.ndarray, np.ndarray]]

# Tuned on the benchmark tables.
_HINGES = (2, 8)  # the least and the most for each input; between them, the fourth root of n
_MAX_RIDGE_ROWS = 20_000  # Tuned for speed.


@stored("networks")
@dataclass(frozen=True)
class Networks:
    """The average of networks, each a list of (weights, biases) with rectifiers in between."""

    basis: Basis
    networks: list[Layers]

    def predict(self, inputs: Inputs) -> np.ndarray:
        expanded, total = self.basis.expand(inputs.matrix), np.zeros(len(inputs))
        for *hidden, (last, bias) in self.networks:
            units = expanded
            for weights, biases in hidden:
                units = np.maximum(units @ weights + biases, 0)
            total += (units @ last + bias).ravel()
        return total / len(self.networks)


def additive(problem: RegressionProblem) -> CrossFit:
    """Ridge regression on piecewise-linear terms: hard to beat on noisy tables."""
    z, y, w = problem.z, problem.y, problem.w
    basis = Basis.bounded(z, problem.nominal, int(np.clip(len(y) ** 0.25, *_HINGES)))
    networks = []
    for rows, _ in problem.folds:
        train = thin(rows, _MAX_RIDGE_ROWS)
        slopes, intercept = ridge(basis.expand(z[train]), y[train], w[train])
        networks.append([(slopes, np.array([intercept]))])
    folds = [Networks(basis, [layers]) for layers in networks]
    return CrossFit(Networks(basis, networks), problem.out_of_fold(folds))
