"""A regression that is linear in the inputs as they are."""

from dataclasses import dataclass

import numpy as np

from .._ridge import ridge
from ..data import Inputs
from ..storage import stored
from ._regression import CrossFit, RegressionProblem


@stored("linear")
@dataclass(frozen=True)
class Linear:
    """An intercept, and a slope for each column of the inputs' matrix."""

    slopes: np.ndarray
    intercept: float

    def predict(self, inputs: Inputs) -> np.ndarray:
        return inputs.matrix @ self.slopes + self.intercept


def averaged(problem: RegressionProblem, folds: list[Linear]) -> CrossFit:
    """The cross-fit of one line for each of the problem's folds."""
    slopes, intercepts = zip(*((fold.slopes, fold.intercept) for fold in folds), strict=True)
    average = Linear(np.mean(slopes, axis=0), float(np.mean(intercepts)))
    return CrossFit(average, problem.out_of_fold(folds))


def linear(problem: RegressionProblem) -> CrossFit:
    """Ridge regression: the best way to add up many weak covariates."""
    z, y, w = problem.z, problem.y, problem.w
    return averaged(problem, [Linear(*ridge(z[k], y[k], w[k])) for k, _ in problem.folds])
