"""The sinh-arcsinh family (Jones & Pewsey 2009): a normal law with a skew and a tail weight."""

import numpy as np
from scipy.optimize import minimize

from .._numerics import effective_size, thinning
from ..data import robust_scale
from ..distribution import Margin, MarginalModel
from ._sample import Sample

# Tuned on the benchmark tables: normal priors about the normal law, which matter when rows are few.
_SKEW_SD, _LOG_TAIL_SD = 0.4, 0.3
_BOUNDS = [(None, None), (-5, 3), (-2, 2), (-1.2, 0.7)]  # of the four parameters

_MAX_ROWS = 3_000  # Tuned for speed.
_SCORES = np.linspace(-6, 6, 121)  # Derived: a margin's knots reach this far.
_MAX_REACH = 1e4  # Derived: in robust standard deviations; a farther row would overflow the loss.


def _objective(theta: np.ndarray, t: np.ndarray, w: np.ndarray) -> tuple[float, np.ndarray]:
    """Minus the log posterior of (location, log scale, skew, log tail weight), and its gradient.

    With y standardised, sinh(tail weight · asinh y − skew) is standard normal.
    """
    location, log_scale, skew, log_tail = theta
    y = (t - location) * np.exp(-log_scale)
    stretched = np.exp(log_tail) * np.arcsinh(y)
    sinh, cosh = np.sinh(stretched - skew), np.cosh(stretched - skew)
    losses = sinh**2 / 2 - np.log(cosh) + np.log1p(y * y) / 2 + log_scale - log_tail
    in_stretched = sinh * cosh - sinh / cosh
    in_y = in_stretched * np.exp(log_tail) / np.hypot(1, y) + y / (1 + y * y)
    terms = -in_y * np.exp(-log_scale), 1 - in_y * y, -in_stretched, in_stretched * stretched - 1
    precisions = np.array([0, 0, _SKEW_SD**-2, _LOG_TAIL_SD**-2])
    return w @ losses + precisions @ theta**2 / 2, np.array(terms) @ w + precisions * theta


class ShashLearner:
    """Ignores the inputs, and fits one smooth law of four parameters. It suits a residual."""

    def fit(self, sample: Sample, rng: np.random.Generator) -> MarginalModel:
        rows = thinning(len(sample), _MAX_ROWS)
        origin, unit = robust_scale(sample.t[rows])
        t, w = (
            ((sample.t[rows] - origin) / unit).clip(-_MAX_REACH, _MAX_REACH),
            sample.weights[rows],
        )
        w = w * effective_size(w) / w.sum()
        found = minimize(_objective, np.zeros(4), (t, w), "L-BFGS-B", jac=True, bounds=_BOUNDS)
        location, log_scale, skew, log_tail = found.x
        y = np.sinh((np.arcsinh(_SCORES) + skew) * np.exp(-log_tail))
        return MarginalModel(Margin(origin + unit * (location + np.exp(log_scale) * y), _SCORES))
