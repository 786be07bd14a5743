"""Blending cross-fitted regressions, and deciding whether a rough one has earned its place."""

from collections.abc import Iterable

import numpy as np
from scipy.optimize import nnls

from ..data import Rows
from ..learners import CrossFit, RegressionProblem

# Tuned on the benchmark tables.
_PRIOR_ROWS = 10  # rows' worth of pull towards the prior shares
_MIN_SHARE = 0.02

# Tuned by judgement. With this few inputs, users plot the fit and expect smooth curves, so anything
# rougher must do clearly better. The evidence needed is high, because the rougher candidate was
# itself tuned on the same held-out rows.
FEW_INPUTS = 2
_STANDARD_ERRORS = 3


def is_clear_gain(gains: np.ndarray, rows: Rows) -> bool:
    """Whether the mean of each row's gain is clearly above zero."""
    terms = rows.independent_terms(gains[:, None])
    return bool(terms.mean() > _STANDARD_ERRORS * terms.std() / np.sqrt(len(terms)))


def blend(
    fits: Iterable[CrossFit], problem: RegressionProblem, prior: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return non-negative least-squares weights, and the blend's predictions out of fold.

    The weights are drawn towards the proportions of `prior`, which are even by default. Slight ones
    become zero.
    """
    out_of_fold = np.column_stack([fit.out_of_fold for fit in fits])
    root, k = np.sqrt(problem.w), out_of_fold.shape[1]
    shares = np.full(k, 1 / k) if prior is None else prior / prior.sum()
    design, y = out_of_fold * root[:, None], problem.y * root
    pull = np.sqrt(_PRIOR_ROWS) * nnls(design, y)[1] / np.sqrt(len(y))
    penalty = pull * (np.eye(k) - shares[:, None])
    weights = nnls(np.vstack([design, penalty]), np.r_[y, np.zeros(k)])[0]
    kept = weights * (weights > _MIN_SHARE * weights.sum())
    weights = kept * weights.sum() / (kept.sum() or 1)
    return weights, out_of_fold @ weights
