"""Placing discrete values within their stretches so that the copula is smooth.

Uniform placement leaves steps in the copula density, which a kernel blurs, and that weakens the
dependence. Drawing the places from a Gaussian copula (stochastic EM) removes most of each step.
"""

import numpy as np
from scipy.special import ndtr, ndtri

from ..columns import Margin, Support

_SWEEPS = 20


def place_masses(
    u: np.ndarray,
    w: np.ndarray,
    variables: dict[int, tuple[Margin, Support]],
    rng: np.random.Generator,
) -> np.ndarray:
    """Reorder those of the listed rows of the (d, n) array u that have masses, within stretches."""
    limits = {}
    for j, (margin, support) in variables.items():
        if support.has_masses:
            stretch = support.stretch(support.value(margin.inverse(ndtri(u[j]))))
            limits[j] = np.array([margin.forward(end) for end in stretch])
    if not limits or len(u) == 1:
        return u
    scores = ndtri(u)
    for _ in range(_SWEEPS):
        # The ridge keeps a few rows, or repeated columns, from claiming a perfect fit.
        ridge = np.eye(len(u)) * (len(u) / len(w) + 1e-3)
        precision = np.linalg.inv((scores * (w / w.sum())) @ scores.T + ridge)
        for j, ends in limits.items():
            mean, sd = scores[j] - precision[j] @ scores / precision[j, j], precision[j, j] ** -0.5
            low, high = ndtr((ends - mean) / sd)
            drawn = ndtri((low + rng.random(len(w)) * (high - low)).clip(1e-15, 1 - 1e-15))
            scores[j] = np.clip(mean + sd * drawn, *ends)
    placed = u.copy()
    for j, (low, _) in limits.items():
        placed[j, np.lexsort([scores[j], low])] = np.sort(u[j])
    return placed
