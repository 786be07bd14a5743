"""Hot-deck imputation: filling missing covariates from the most similar training rows."""

import numpy as np

from .._work import row_blocks

# Tuned by judgement: a pool of donors is near enough to resemble a row, and large enough to vary.
_N_DONORS = 1_000
_DONORS_PER_POOLED = 16
_MIN_POOL = 8
_MAX_RESPONSE_COPIES = 8  # the response counts as up to this many covariates in a distance
POOL_CONSTANTS = (_DONORS_PER_POOLED, _MIN_POOL)  # part of the format of stored donors

# Derived: distances that agree to these digits tie, and the steps that break the ties of all
# donors together stay below the last digit.
_TIE_DIGITS = 6
_TIE_STEP = 1e-10

_BLOCK_ROWS = 2048  # Tuned for memory.


def draw_donors(weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Choose rows that stand for the weighted sample, by systematic sampling."""
    size, order = min(len(weights), _N_DONORS), rng.permutation(len(weights))
    total = np.cumsum(weights[order])
    return order[np.searchsorted(total, (np.arange(size) + 0.5) / size * total[-1])]


def hot_deck(z: np.ndarray, donors: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Complete each row of `z` in several ways, one per entry of `levels`.

    A row's nearest donors, judged by its known columns, are sorted by its first missing one;
    `levels`, of shape (k,) or (n, k), picks quantiles among them. Returns (k, n, d).
    """
    levels = np.broadcast_to(levels, (len(z), levels.shape[-1]))
    filled = np.empty((levels.shape[1], *z.shape))
    squashed = np.arcsinh(donors)
    n_nearest = max(len(donors) // _DONORS_PER_POOLED, min(len(donors), _MIN_POOL))
    for block in row_blocks(len(z), _BLOCK_ROWS):
        known = ~np.isnan(z[block])
        target = np.arcsinh(np.where(known, z[block], 0))
        distances = known @ (squashed**2).T - 2 * target @ squashed.T
        # Of equally near donors, the first ones are taken.
        distances = distances.round(_TIE_DIGITS) + np.arange(len(donors)) * _TIE_STEP
        # With nothing known, every donor is as good as any other.
        pool_sizes = np.where(known.any(axis=1), n_nearest, len(donors))
        for size in np.unique(pool_sizes):
            rows = np.flatnonzero(pool_sizes == size)
            pool = np.sort(np.argpartition(distances[rows], size - 1)[:, :size])
            first_missing = known[rows].argmin(axis=1)[:, None]
            order = np.argsort(donors[pool, first_missing], kind="stable")
            picks = np.take_along_axis(order, (levels[block][rows] * size).astype(int), axis=1)
            chosen = donors[np.take_along_axis(pool, picks, axis=1).T]
            filled[:, block.start + rows] = np.where(known[rows], z[block][rows], chosen)
    return filled


def impute(
    z: np.ndarray, scores: np.ndarray, weights: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Draw missing training values from rows with a like response, to preserve the dependence."""
    z = z.copy()
    is_missing = np.isnan(z)
    # The response is repeated so that many covariates do not drown it out.
    copies = [scores] * min(z.shape[1], _MAX_RESPONSE_COPIES)
    context = np.column_stack([np.where(is_missing, 0, z), *copies])
    for j in np.flatnonzero(is_missing.any(axis=0)):
        missing, present = np.flatnonzero(is_missing[:, j]), np.flatnonzero(~is_missing[:, j])
        donors = context[present[draw_donors(weights[present], rng)]]
        wanted = context[missing]
        wanted[:, j] = np.nan
        z[missing, j] = hot_deck(wanted, donors, rng.random((len(missing), 1)))[0, :, j]
    return z
