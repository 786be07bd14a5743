"""Fitting one kernel pair copula.

The normal scores are standardised and sheared to be uncorrelated, which makes the kernel
separable: after binning, smoothing is two small matrix products. The kernel also shrinks the
scores by 1/√(1 + h²), so it adds no variance, and an infinite h gives the Gaussian copula.
"""

import math

import numpy as np
from scipy.special import ndtri

from ..._compiled import compiled, inlined
from ._grid import POINTS, REACH, SIZES

_BINS, _SPAN = 56, 4.125
_STEP = 2 * _SPAN / (_BINS - 1)
_SCORED_ROWS = 2_000  # the most rows on which bandwidths are compared
_SWEEPS = 30
_TAU_BINS = 32

# Normal scores are read off a table in the square root of the distance to 0 or 1.
_N_SCORES = 1024
_SCORES = ndtri((np.arange(_N_SCORES + 2).clip(0.2) / _N_SCORES) ** 2 / 2)

BANDWIDTHS = np.r_[0.1 * 2 ** (np.arange(5) / 2), 0.6, 1.1, 1e3]


def _smoothers() -> np.ndarray:
    """For each bandwidth, the density at each bin of a kernel placed on each bin."""
    bins, h = np.linspace(-_SPAN, _SPAN, _BINS), BANDWIDTHS[:, None, None]
    shrink = 1 / np.sqrt(1 + h**2 + _STEP**2 / 3)  # binning and reading off add variance too
    matrices = np.exp(-0.5 * np.minimum(((bins[:, None] - shrink * bins) / (h * shrink)) ** 2, 50))
    return (matrices / (matrices.sum(axis=1, keepdims=True) * _STEP)).astype(np.float32)


SMOOTHERS = _smoothers()


@inlined
def _score(u: float) -> float:
    position = math.sqrt(2 * min(u, 1 - u)) * _N_SCORES
    k = np.uint64(int(position))
    score = _SCORES[k] + (position - int(position)) * (_SCORES[k + np.uint64(1)] - _SCORES[k])
    return math.copysign(score, u - 0.5)


@inlined
def _bin(x: float) -> tuple[int, float]:
    position = min(max((x + _SPAN) / _STEP, 0.0), _BINS - 1.000001)
    return int(position), position - int(position)


@inlined
def _read(table: np.ndarray, i: int, f: float, j: int, g: float) -> float:
    near = table[i, j] + g * (table[i, j + 1] - table[i, j])
    return near + f * (table[i + 1, j] + g * (table[i + 1, j + 1] - table[i + 1, j]) - near)


@inlined
def _own(smoother: np.ndarray, i: int, f: float) -> float:
    """What a point adds, along one axis, to the estimate at its own position."""
    return _read(smoother, i, f, i, f)


@compiled
def _standardise(
    a: np.ndarray, b: np.ndarray, w: np.ndarray, x: np.ndarray, y: np.ndarray
) -> tuple:
    """Fill x and y with normal scores; return their moments and the effective sample size."""
    squares = sx = sy = sxx = syy = sxy = 0.0
    for k in range(len(w)):
        x[k], y[k] = _score(a[k]), _score(b[k])
    for k in range(len(w)):
        squares += w[k] * w[k]
        sx += w[k] * x[k]
        sy += w[k] * y[k]
        sxx += w[k] * x[k] * x[k]
        syy += w[k] * y[k] * y[k]
        sxy += w[k] * x[k] * y[k]
    sd_x, sd_y = math.sqrt(max(sxx - sx * sx, 1e-4)), math.sqrt(max(syy - sy * sy, 1e-4))
    rho = min(max((sxy - sx * sy) / (sd_x * sd_y), -0.9995), 0.9995)
    return sx, sy, sd_x, sd_y, rho, 1 / squares


@compiled
def _left_out_score(
    smooth: np.ndarray,
    smoother: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    w: np.ndarray,
    n: float,
    stride: int,
) -> float:
    """The mean log density of rows, each left out with all its weight, so with all its copies."""
    total = weight = 0.0
    for k in range(0, len(w), stride):
        (i, f), (j, g) = _bin(x[k]), _bin(y[k])
        others = _read(smooth, i, f, j, g) - w[k] * _own(smoother, i, f) * _own(smoother, j, g)
        total += w[k] * np.log(np.float32(max(others, 0.0) / (1.000001 - w[k]) + 0.02 / n))
        weight += w[k]
    return total / weight


@compiled
def _sinkhorn(table: np.ndarray, grid: np.ndarray, floor: float) -> None:
    """Rescale rows and columns until both margins are nearly uniform, then make them exactly so.

    The last step (Altschuler, Weed & Rigollet 2017) scales every margin to below 1 and fills
    what is lacking with a product density, which also keeps the table above zero.
    """
    size = len(table)
    widths, rows, columns, sums = np.empty(size), np.ones(size), np.ones(size), np.empty(size)
    for i in range(size):
        widths[i] = (grid[min(i + 1, size - 1)] - grid[max(i - 1, 0)]) / 2
    for sweep in range(_SWEEPS):
        sums[:] = 0.0
        for i in range(size):
            total = 0.0
            for j in range(size):
                total += table[i, j] * columns[j] * widths[j]
            rows[i] = 1 / total
            for j in range(size):
                sums[j] += table[i, j] * rows[i] * widths[i]
        error = 0.0
        for j in range(size):
            error += (widths[j] + 1e-4) * abs(sums[j] * columns[j] - 1)  # the tails count too
        if error < floor or sweep == _SWEEPS - 1:
            break
        for j in range(size):
            columns[j] = 1 / sums[j]
    lacking = 0.0
    for j in range(size):
        columns[j] = (1 - floor) * min(columns[j], 1 / sums[j])
        sums[j] = 1 - sums[j] * columns[j]
        lacking += widths[j] * sums[j]
    for i in range(size):
        total = 0.0
        for j in range(size):
            table[i, j] *= rows[i] * columns[j]
            total += table[i, j] * widths[j]
        for j in range(size):
            table[i, j] += (1 - total) * sums[j] / lacking


@compiled
def fit_pair(
    a: np.ndarray, b: np.ndarray, w: np.ndarray, smoothers: np.ndarray, cautious: bool
) -> np.ndarray:
    """Return the copula's table, or an empty one for independence. The weights sum to 1.

    The bandwidth is the one of `BANDWIDTHS` that predicts left-out rows best. If `cautious`,
    it is at most one step narrower than the usual rule.
    """
    x, y = np.empty(len(w)), np.empty(len(w))
    mean_x, mean_y, sd_x, sd_y, rho, n = _standardise(a, b, w, x, y)
    spread = math.sqrt(1 - rho * rho)
    counts = np.zeros((_BINS, _BINS))
    for k in range(len(w)):
        x[k] = (x[k] - mean_x) / sd_x
        y[k] = ((y[k] - mean_y) / sd_y - rho * x[k]) / spread
        (i, f), (j, g) = _bin(x[k]), _bin(y[k])
        counts[i, j] += w[k] * (1 - f) * (1 - g)
        counts[i, j + 1] += w[k] * (1 - f) * g
        counts[i + 1, j] += w[k] * f * (1 - g)
        counts[i + 1, j + 1] += w[k] * f * g

    # Climb from the usual rule, h² = n^(-1/3), in the likelier direction first.
    first = min(max(round(2 * math.log2(n ** (-1 / 6) / BANDWIDTHS[0])), 0), 5)
    least, most = max(first - 1, 0) if cautious else 0, len(BANDWIDTHS) - 1
    stride = 1 + len(w) // (_SCORED_ROWS // 4 if cautious else _SCORED_ROWS)
    binned = np.empty(counts.shape, np.float32)
    for i in range(_BINS):
        for j in range(_BINS):
            binned[i, j] = counts[i, j] + 1e-15  # products must stay clear of subnormals
    best, best_score, smooth = first, -np.inf, binned
    for direction in (-1, 1) if cautious else (1, -1):
        rung = first if best_score == -np.inf else first + direction
        while least <= rung <= most:
            trial = np.dot(np.dot(smoothers[rung], binned), smoothers[rung].T)
            score = _left_out_score(trial, smoothers[rung], x, y, w, n, stride)
            if score <= best_score:
                break
            best, best_score, smooth = rung, score, trial
            rung += direction
        if best != first:
            break
    if best >= len(BANDWIDTHS) - 2 and n * rho * rho < 2:
        return np.empty((0, 0))

    detail = sd_y * spread * min(1.0, 2.5 * BANDWIDTHS[best])
    level = (detail < 0.28) + (detail < 0.14)
    size = SIZES[level]
    spacing = 2 * REACH / (size - 1)
    # Reading the table bilinearly widens the law, so narrow it by as much beforehand.
    spread = math.sqrt(
        max(spread**2 - (spacing * rho / sd_y) ** 2 / 3, (0.6 * spacing / sd_y) ** 2)
    )
    table, inverse_normal = np.empty((size, size)), np.empty(size)
    for j in range(size):
        inverse_normal[j] = math.exp((j * spacing - REACH) ** 2 / 2)
    normal = smoothers[-1, :, _BINS // 2]
    for i in range(_BINS):
        for j in range(_BINS):
            smooth[i, j] += 2 / n * normal[i] * normal[j]  # guides regions without data
    scale = 2 * math.pi / (sd_x * sd_y * spread)
    for row in range(size):
        across = (row * spacing - REACH - mean_x) / sd_x
        i, f = _bin(across)
        for column in range(size):
            along = ((column * spacing - REACH - mean_y) / sd_y - rho * across) / spread
            j, g = _bin(along)
            value = _read(smooth, i, f, j, g) if abs(along) < _SPAN else 0.0
            table[row, column] = (
                value * scale * inverse_normal[row] * inverse_normal[column] + 0.1 / n
            )
    _sinkhorn(table, POINTS[level], min(max(0.5 / n, 1e-4), 0.01))
    return table


@compiled
def kendall_tau(a: np.ndarray, b: np.ndarray, w: np.ndarray) -> float:
    """Weighted Kendall's τ of two roughly uniform variables, from a table of their bins."""
    counts, below = np.zeros((_TAU_BINS, _TAU_BINS)), np.zeros(_TAU_BINS)
    for k in range(len(w)):
        counts[int(a[k] * _TAU_BINS), int(b[k] * _TAU_BINS)] += w[k]
    signed = pairs = seen = 0.0
    for i in range(_TAU_BINS):
        left = added = 0.0
        for j in range(_TAU_BINS):
            right = seen - left - below[j]
            signed += counts[i, j] * (left - right)
            pairs += counts[i, j] * (left + right + below[j])
            left += below[j]
            below[j] += counts[i, j]
            added += counts[i, j]
        seen += added
    return signed / pairs if pairs > 0 else 0.0
