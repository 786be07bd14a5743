"""Families of smooth densities on the unit cube, after Li, Neykov & Balakrishnan (2022)."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._checks import check_count, check_fraction, check_limit, generator
from .._work import row_blocks
from ._known import Formula, KnownDensity, on_cube

_MAX_BUMPS = 10_000_000
_QUADRATURE_NODES = {1: 64, 2: 24, 3: 12}  # per response


def _bump(u: np.ndarray) -> np.ndarray:
    """An infinitely smooth function of height 1 that vanishes outside (0, 1)."""
    return np.exp(1 - 1 / np.maximum(4 * u * (1 - u), 1e-3))


def lower_bound_density(
    n_responses: int = 1,
    n_covariates: int = 1,
    *,
    k: int = 4,
    m: int = 4,
    amplitude: float = 0.5,
    random_state: Any = None,
) -> KnownDensity:
    """Draw one of the perturbed uniform densities that give the minimax lower bound.

    The density is 1 + ρ Σ s_ij φ(kx - i) ψ(mz - j), with random signs s_ij and smooth bumps φ and
    ψ of height 1, of which φ integrates to zero. Covariates are uniform.

    Parameters
    ----------
    n_responses, n_covariates : int, default=1
    k, m : int, default=4
        The number of bumps along each response and each covariate.
    amplitude : float, default=0.5
        ρ, between 0 and 1. The family is hardest when ρ, k^-β and m^-γ are of the order of the
        minimax rate.
    random_state : int or numpy generator, optional
        Seeds the signs.

    Examples
    --------
    >>> truth = lower_bound_density(k=1, m=1, random_state=0)
    >>> np.sort(truth.pdf([0.5, 0.5, 0.5], [0.25, 0.5, 0.75]))
    array([0.5, 1. , 1.5])
    """
    d_x, d_z = check_count("n_responses", n_responses), check_count("n_covariates", n_covariates)
    shape = (check_count("k", k),) * d_x + (check_count("m", m),) * d_z
    check_limit("Bumps", k**d_x * m**d_z, _MAX_BUMPS, "Lower `k` or `m`.")
    signs = generator(random_state).choice([-1, 1], shape) * check_fraction("amplitude", amplitude)

    def density(z: np.ndarray, x: np.ndarray) -> np.ndarray:
        scaled = np.hstack([x, z]) * shape
        cell = scaled.astype(int).clip(0, np.subtract(shape, 1))
        u, v = np.hsplit(scaled - cell, [d_x])
        bumps = (_bump(2 * u) - _bump(2 * u - 1)).prod(axis=1) * _bump(v).prod(axis=1)
        return 1 + signs[tuple(cell.T)] * bumps

    return on_cube("lower bound", d_x, d_z, density, 1 + amplitude)


def proportional_density(
    g: Formula, n_responses: int = 1, n_covariates: int = 1, *, bound: float
) -> KnownDensity:
    """Return the density on the unit cube that is proportional to a positive function.

    It is in the minimax estimator's class if g stays away from zero, is Hölder in x, and is
    Hölder in z as an integrable function of x. Covariates are uniform.

    Parameters
    ----------
    g : callable
        ``g(z, x)`` takes (n, n_covariates) and (n, n_responses) arrays, and returns (n,). It is
        normalised by Gauss-Legendre quadrature, so it should be smooth in x.
    n_responses, n_covariates : int, default=1
        At most three responses.
    bound : float
        A number that g never exceeds, for drawing by rejection.

    Examples
    --------
    >>> truth = proportional_density(lambda z, x: 1 + z[:, 0] * x[:, 0], bound=2)
    >>> truth.pdf([1.0], [0.5]).round(6)
    array([1.])
    """
    d_x, d_z = check_count("n_responses", n_responses), check_count("n_covariates", n_covariates)
    check_limit("`n_responses`", d_x, max(_QUADRATURE_NODES), "Use fewer.")
    if not 0 < bound < np.inf:
        raise ValueError(f"`bound` must give a positive, finite ceiling, not {bound!r}.")
    points, weights = np.polynomial.legendre.leggauss(_QUADRATURE_NODES[d_x])
    index = np.indices([len(points)] * d_x).reshape(d_x, -1).T
    nodes, volumes = (points[index] + 1) / 2, (weights[index] / 2).prod(axis=1)

    def checked(z: np.ndarray, x: np.ndarray) -> np.ndarray:
        values = np.asarray(g(z, x), dtype=float)
        if values.shape != (len(z),) or not np.all((values > 0) & (values <= bound)):
            raise ValueError("`g` must give one positive density value per row, within `bound`.")
        return values

    unscaled = on_cube("", d_x, d_z, checked, bound)

    def density(z: np.ndarray, x: np.ndarray) -> np.ndarray:
        out = unscaled.pdf(z, x)
        for rows in row_blocks(len(z), 512):
            values = checked(z[rows].repeat(len(nodes), 0), np.tile(nodes, (len(z[rows]), 1)))
            out[rows] /= values.reshape(-1, len(nodes)) @ volumes
        return out

    return KnownDensity("proportional", d_x, d_z, unscaled._draw, density)


def exponential_density(
    g: Formula, n_responses: int = 1, n_covariates: int = 1, *, bound: float
) -> KnownDensity:
    """Return the density on the unit cube that is proportional to exp g(z, x).

    It is in the minimax estimator's class if g is bounded, Hölder in x, and Hölder in z
    uniformly in x. The parameters are those of `proportional_density`; g may be negative.

    Examples
    --------
    >>> truth = exponential_density(lambda z, x: -z[:, 0] * x[:, 0], bound=0)
    >>> truth.pdf([1.0], [0.0]).round(3)  # 1 / (1 - 1 / e)
    array([1.582])
    """
    tilted = proportional_density(
        lambda z, x: np.exp(g(z, x) - bound), n_responses, n_covariates, bound=1.0
    )
    return replace(tilted, name="exponential")
