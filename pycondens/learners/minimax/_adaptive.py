"""Choosing the exact estimator's number of cells m and bandwidth h."""

import math

import numpy as np
from numpy.polynomial import Polynomial

from ..._minimum_distance import MinimumDistanceSelector
from ..._numerics import effective_size
from ...data import Split
from ._axes import along_axes
from ._exact import bin_codes, find, proper
from ._kernels import bin_masses

# The table on which candidates are compared, in powers of 2. Tuned for speed.
_TABLE_BITS = 18  # about this many entries,
_EXTRA_BITS = 2  # or fewer if the rows are: this many for each axis, beyond their own number
_MAX_BIN_BITS = 10  # for one response

# The multiples of the rate-optimal m and h that are tried. Tuned on the known densities.
_FIRST_M_MULTIPLE, _N_MS = 0.25, 5  # each doubles the one before
_H_MULTIPLES = [2 ** (-k / 2) for k in range(-1, 7)]


def _resolution(n: int, d_x: int, d_z: int) -> tuple[int, int]:
    """The most cells per covariate, and the bins per response, that selection can compare."""
    bits = min(_TABLE_BITS, int(math.log2(n)) + _EXTRA_BITS * (d_x + d_z))
    z_bits = (bits - d_x) // (d_x + d_z)
    x_bits = min((bits - z_bits * d_z) // d_x, _MAX_BIN_BITS)
    return 2**z_bits, 2**x_bits


def dyadic_grid(n: int, d_x: int, d_z: int) -> tuple[list[int], list[float]]:
    """m = 1, 2, 4, ... and h = 1, 1/2, 1/4, ..., as far as n rows and the table can resolve."""
    cells, bins = _resolution(n, d_x, d_z)
    ms = [2**k for k in range(cells.bit_length() if d_z else 1) if 2 ** (k * d_z) <= n]
    return ms, [0.5**k for k in range(bins.bit_length() - 1) if 2 ** (k * d_x) <= n]


def rate_grid(
    n: float, d_x: int, d_z: int, beta: float, gamma: float
) -> tuple[list[int], list[float]]:
    """A few constant multiples of the rate-optimal m and h."""
    power = -1 / (d_x / beta + d_z / gamma + 2)
    m, h = n ** (-power / gamma), n ** (power / beta)
    least = max(round(_FIRST_M_MULTIPLE * m), 1)
    return [least * 2**k for k in range(_N_MS if d_z else 1)], [h * c for c in _H_MULTIPLES]


def select(
    u: np.ndarray,
    x: np.ndarray,
    weights: np.ndarray,
    split: Split,
    ms: list[int],
    hs: list[float],
    polynomial: Polynomial,
    rule: str,
) -> tuple[tuple[int, float], list[tuple[int, float]]]:
    """Return the chosen (m, h), and all that were compared. Each m must divide the next."""
    (train, test), d_x, d_z = split, x.shape[1], u.shape[1]
    n_bins = _resolution(len(train), d_x, d_z)[1]
    size = n_bins**d_x
    # Drop the finest cells, and then coarsen the bins, until the occupied part of the table fits.
    ms = [m for m in ms if min(m**d_z, len(u)) * size <= 2 ** (_TABLE_BITS + 1)] or ms[:1]
    while n_bins > 2 and min(ms[-1] ** d_z, len(u)) * size > 2 ** (_TABLE_BITS + 2):
        n_bins //= 2
        size = n_bins**d_x
    bins = bin_codes(x, n_bins)

    def count(part: np.ndarray, cells: np.ndarray, n_cells: int) -> np.ndarray:
        counts = np.bincount(cells * size + bins[part], weights[part], n_cells * size)
        return counts.reshape(n_cells, size)

    # Only cells with held-out rows matter; one such row of each stands for it at every coarser m.
    _, examples, cells = np.unique(
        bin_codes(u[test], ms[-1]), return_index=True, return_inverse=True
    )
    held_out = count(test, cells, len(examples))
    smoothers = [bin_masses(polynomial, h, n_bins).T for h in hs]
    masses = np.empty((len(ms), len(hs), *held_out.shape), np.float32)
    u_train, u_examples = u[train], u[test[examples]]
    for i, m in enumerate(ms):
        codes, which = np.unique(bin_codes(u_examples, m), return_inverse=True)
        counts = count(train, find(codes, bin_codes(u_train, m)), len(codes) + 1)[:-1]
        for j, smoother in enumerate(smoothers):
            masses[i, j] = proper(along_axes(counts, [smoother] * d_x))[0][which]
    n_rows = effective_size(weights[test])
    selector = MinimumDistanceSelector.on_table(
        masses.reshape(-1, *held_out.shape), held_out, n_rows
    )
    candidates = [(m, h) for m in ms for h in hs]
    return candidates[selector.winner(rule)], candidates
