"""Filling unknown covariates from the most similar training rows."""

import numpy as np

from .._work import row_blocks

N_DONORS = 1_000


def plausible_rows(z: np.ndarray, donors: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Complete each row of `z` in several ways, one per entry of `levels`.

    A row's nearest donors, judged by its known columns, are sorted by its first unknown one;
    `levels`, of shape (k,) or (n, k), picks quantiles among them. Returns (k, n, d).
    """
    levels = np.broadcast_to(levels, (len(z), levels.shape[-1]))
    filled = np.empty((levels.shape[1], *z.shape))
    squashed = np.arcsinh(donors)
    for block in row_blocks(len(z), 2048):
        known = ~np.isnan(z[block])
        target = np.arcsinh(np.where(known, z[block], 0))
        distances = known @ (squashed**2).T - 2 * target @ squashed.T
        # Of equally near donors, the first ones are taken.
        distances = distances.round(6) + np.arange(len(donors)) * 1e-10
        # With nothing known every donor is as good; with many columns only the nearest are.
        counts = np.where(
            known.any(axis=1), max(len(donors) // 16, min(len(donors), 8)), len(donors)
        )
        for count in np.unique(counts):
            rows = np.flatnonzero(counts == count)
            pool = np.sort(np.argpartition(distances[rows], count - 1)[:, :count])
            order = np.argsort(donors[pool, known[rows].argmin(axis=1)[:, None]], kind="stable")
            picks = np.take_along_axis(order, (levels[block][rows] * count).astype(int), axis=1)
            chosen = donors[np.take_along_axis(pool, picks, axis=1).T]
            filled[:, block.start + rows] = np.where(known[rows], z[block][rows], chosen)
    return filled


def draw_donors(weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Choose rows that stand for the weighted sample, by systematic sampling."""
    size, order = min(len(weights), N_DONORS), rng.permutation(len(weights))
    total = np.cumsum(weights[order])
    return order[np.searchsorted(total, (np.arange(size) + 0.5) / size * total[-1])]


def impute(
    z: np.ndarray, scores: np.ndarray, weights: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Draw training gaps from rows with a like response, which preserves the dependence."""
    z = z.copy()
    gaps = np.isnan(z)
    # The response is repeated so that many covariates do not drown it out.
    context = np.column_stack([np.where(gaps, 0, z), *[scores] * min(z.shape[1], 8)])
    for j in np.flatnonzero(gaps.any(axis=0)):
        missing, present = np.flatnonzero(gaps[:, j]), np.flatnonzero(~gaps[:, j])
        donors = context[present[draw_donors(weights[present], rng)]]
        wanted = context[missing]
        wanted[:, j] = np.nan
        z[missing, j] = plausible_rows(wanted, donors, rng.random((len(missing), 1)))[0, :, j]
    return z
