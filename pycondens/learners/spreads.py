"""A random effect in the size of errors."""

from dataclasses import dataclass

import numpy as np

from .._numerics import TINY
from ..data import UNKNOWN, Inputs
from ..storage import stored
from ._regression import CrossFit, RegressionProblem

_LOG_VARIANCE = (
    0.8  # Tuned: of a level's log mean error, times its rows; 0.57 if errors are normal.
)


@stored("level-spreads")
@dataclass(frozen=True)
class LevelSpreads:
    """The log of the mean size at each level of one factor, and last at any other level."""

    factor: int
    effects: np.ndarray

    def predict(self, inputs: Inputs) -> np.ndarray:
        return self.effects[inputs.levels.codes[:, self.factor].clip(max=len(self.effects) - 1)]


def level_spreads(problem: RegressionProblem, factor: int) -> CrossFit:
    """Shrink the log of each level's mean of a positive target, as in a one-way layout."""
    codes = problem.inputs.levels.codes[:, factor]

    def fit(rows: np.ndarray) -> LevelSpreads:
        overall, rows = (
            np.log(np.average(problem.y[rows], weights=problem.w[rows])),
            rows[codes[rows] != UNKNOWN],
        )
        w, size = problem.w[rows], codes.max() + 2
        totals, squares, sums = (
            np.bincount(codes[rows], v, size) + TINY for v in (w, w * w, w * problem.y[rows])
        )
        logs, precisions = np.log(sums / totals), totals**2 / squares / _LOG_VARIANCE
        is_seen = totals > TINY
        # DerSimonian and Laird's estimate of the variance between levels.
        mean = precisions @ logs / (precisions.sum() + TINY)
        excess = precisions @ (logs - mean) ** 2 - (is_seen.sum() - 1)
        between = max(excess, 0) / (precisions.sum() + TINY)
        shrunk = mean + (logs - mean) * between * precisions / (1 + between * precisions)
        return LevelSpreads(factor, np.where(is_seen, shrunk, overall))

    folds = [fit(train) for train, _ in problem.folds]
    return CrossFit(fit(np.arange(len(problem))), problem.out_of_fold(folds))
