"""A regression to cross-fit, as the centre's learners receive it."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from ..data import Split


class RegressionFunction(Protocol):
    def predict(self, z: np.ndarray) -> np.ndarray: ...


# The average of a learner's folds, and each row's prediction by the fold that has not seen it.
CrossFit: TypeAlias = tuple[RegressionFunction, np.ndarray]


class RegressionProblem(NamedTuple):
    """Covariates, a standardised target, weights of mean 1, folds."""

    z: np.ndarray
    y: np.ndarray
    w: np.ndarray
    nominal: np.ndarray
    folds: list[Split]
    seed: int
    n_jobs: int | None

    def out_of_fold(self, models: Sequence[RegressionFunction]) -> np.ndarray:
        predictions = np.empty(len(self.y))
        for model, (_, test) in zip(models, self.folds, strict=True):
            predictions[test] = model.predict(self.z[test])
        return predictions
