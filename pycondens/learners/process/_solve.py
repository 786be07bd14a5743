"""Conditioning a kernel on the training rows, and what it then predicts for rows left out."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, lapack, solve

from ..._work import row_blocks
from ._kernel import Embedding, Kernel

# Derived: shares of each variance that outweigh the kernels' rounding error. The larger ones are
# for rows that nearly coincide and have no noise.
_NUGGETS = (1e-7, 1e-5, 1e-3, 1e-1)
MIN_WEIGHT = 1e-6  # Derived: it keeps a row's noise finite.

# Tuned for speed and memory.
_BLOCK_ROWS = 2048
_RESIDUAL_ROWS = 256  # on which the variance that inducing points miss is measured


class Solution(NamedTuple):
    """A coefficient for each basis point, and each row's prediction without itself or its fold."""

    coefficients: np.ndarray
    held_out: np.ndarray


def cholesky(covariance: np.ndarray, noise: np.ndarray | float) -> np.ndarray:
    """The lower factor of a covariance plus noise, which overwrites the covariance's diagonal."""
    potrf, variances = lapack.get_lapack_funcs("potrf", (covariance,)), covariance.diagonal().copy()
    for nugget in _NUGGETS:
        np.fill_diagonal(covariance, variances * (1 + nugget) + noise)
        factor, failure = potrf(covariance.T, lower=True)
        if not failure:
            return factor
    raise np.linalg.LinAlgError("The process's covariance is not positive definite.")


def inverse_factor(covariance: np.ndarray, noise: np.ndarray | float) -> np.ndarray:
    """The lower triangular R for which RᵀR is the inverse of a covariance plus noise."""
    factor = cholesky(covariance, noise)
    return lapack.get_lapack_funcs("trtri", (factor,))(factor, lower=True, overwrite_c=True)[0]


def solve_exactly(root: np.ndarray, y: np.ndarray, folds: list[np.ndarray] | None) -> Solution:
    """Predict each row without its fold or, if there are none, without just itself.

    `root` is an `inverse_factor`, and y is (n,) or (n, k). The errors of rows F are
    (K⁻¹)_FF⁻¹ α_F, so nothing is refitted (Rasmussen & Williams 2006, section 5.4.2).
    """
    alpha = root.T @ (root @ y)
    if folds is None:
        errors = (alpha.T / np.einsum("ij,ij->j", root, root)).T
    else:
        errors = np.empty_like(alpha)
        for rows in filter(len, folds):
            columns = root[rows.min() :, rows]  # the rest is zero
            errors[rows] = solve(columns.T @ columns, alpha[rows], assume_a="pos")
    return Solution(alpha, y - errors)


def solve_with_inducing_points(
    kernel: Kernel,
    points: Embedding,
    n_inducing: int,
    y: np.ndarray,
    noise: np.ndarray,
    folds: list[np.ndarray],
) -> Solution:
    """The projected process on the first rows (Rasmussen & Williams 2006, section 8.3.4).

    The variance that those rows cannot explain counts as noise.
    """
    inducing = points.take(slice(n_inducing))
    prior = kernel.covariance(inducing, inducing)
    root = inverse_factor(prior.copy(), 0.0)
    others = points.take(slice(n_inducing, n_inducing + _RESIDUAL_ROWS))
    explained = ((kernel.covariance(others, inducing) @ root.T) ** 2).sum(axis=1)
    weights = (noise + max(np.mean(kernel.variance(others) - explained), 0.0)) ** -0.5

    grams, moments = np.zeros((len(folds), *prior.shape)), np.zeros((len(folds), n_inducing))
    for gram, moment, fold in zip(grams, moments, folds, strict=True):
        for block in row_blocks(len(fold), _BLOCK_ROWS):
            rows = fold[block]
            design = kernel.covariance(points.take(rows), inducing) * weights[rows, None]
            gram += design.T @ design
            moment += design.T @ (weights * y)[rows]

    def coefficients(gram: np.ndarray, moment: np.ndarray) -> np.ndarray:
        return cho_solve((cholesky(prior + gram, 0.0), True), moment)

    held_out, all_grams, all_moments = np.empty(len(y)), grams.sum(axis=0), moments.sum(axis=0)
    for gram, moment, fold in zip(grams, moments, folds, strict=True):
        without = coefficients(all_grams - gram, all_moments - moment)
        held_out[fold] = kernel.combine(points.take(fold), inducing, without)
    return Solution(coefficients(all_grams, all_moments), held_out)
