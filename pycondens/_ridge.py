"""Ridge regression, with the penalty that leave-one-out errors prefer."""

import numpy as np

from ._numerics import thinning

_PENALTIES = np.geomspace(1e-3, 1e4, 15)  # Tuned on the benchmark tables.
_MAX_ROWS = 20_000  # Tuned for speed.
_MIN_SHARE = 1e-9  # Derived: of an error, that a row's own leverage leaves.


def ridge(design: np.ndarray, y: np.ndarray, w: np.ndarray) -> tuple[np.ndarray, float]:
    """The slopes and the intercept, which has no penalty.

    One eigendecomposition serves every penalty. This is scikit-learn's `RidgeCV`, whose overhead is
    several times the work on tables of this size.
    """
    design, y, w = (each[thinning(len(y), _MAX_ROWS)] for each in (design, y, w))
    means, mean, root = w @ design / w.sum(), w @ y / w.sum(), np.sqrt(w)
    design, y = (design - means) * root[:, None], (y - mean) * root
    variances, directions = np.linalg.eigh(design.T @ design)
    components, inverses = design @ directions, 1 / (variances.clip(0)[:, None] + _PENALTIES)
    slopes = (y @ components)[:, None] * inverses
    leverages = components**2 @ inverses + (w / w.sum())[:, None]
    errors = (y[:, None] - components @ slopes) / (1 - leverages).clip(_MIN_SHARE)
    best = directions @ slopes[:, np.argmin((errors**2).sum(axis=0))]
    return best, float(mean - means @ best)
