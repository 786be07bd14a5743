"""Placing discrete values within their stretches so that the copula is smooth.

Uniform placement leaves steps in the copula density, which a kernel blurs, and that weakens the
dependence. Drawing the places from a Gaussian copula (stochastic EM) removes most of each step.
"""

import numpy as np
from scipy.special import ndtr, ndtri

from ...data import Margin, Support

_SWEEPS = 20


def redraw_latent_values(
    u: np.ndarray,
    w: np.ndarray,
    variables: dict[int, tuple[Margin, Support]],
    rng: np.random.Generator,
) -> np.ndarray:
    """Reorder those of the listed rows of the (d, n) array u that have masses, within stretches."""
    limits = {}
    for j, (margin, support) in variables.items():
        if support.has_masses:
            stretch = support.latent_interval(support.value(margin.inverse(ndtri(u[j]))))
            limits[j] = np.array([margin.forward(end) for end in stretch])
    if not limits or len(u) == 1:
        return u
    scores, few = ndtri(u), slice(None, None, 1 + len(w) // 2000)
    # The ridge keeps a few rows, or repeated columns, from claiming a perfect fit.
    shares, ridge = w[few] / w[few].sum(), np.eye(len(u)) * (len(u) / len(w) + 1e-3)
    # The copula is learned from some rows; then every row is drawn, again if draws interact.
    for rows in [few] * _SWEEPS + [slice(None)] * min(len(limits) ** 2, 8):
        if rows is few:
            precision = np.linalg.inv((scores[:, few] * shares) @ scores[:, few].T + ridge)
        for j, ends in limits.items():
            mean = scores[j, rows] - precision[j] @ scores[:, rows] / precision[j, j]
            sd = precision[j, j] ** -0.5
            low, high = ndtr((ends[:, rows] - mean) / sd)
            drawn = ndtri((low + rng.random(len(mean)) * (high - low)).clip(1e-15, 1 - 1e-15))
            scores[j, rows] = np.clip(mean + sd * drawn, *ends[:, rows])
    placed = u.copy()
    for j, (low, _) in limits.items():
        placed[j, np.lexsort([scores[j], low])] = np.sort(u[j])
    return placed
