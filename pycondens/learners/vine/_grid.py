"""Pair copulas as tables of density values, read bilinearly, in pyvinecopulib's layout."""

import numpy as np
from scipy.special import ndtr

from ..._compiled import compiled, inlined

# Derived: pyvinecopulib's grid, and two that each halve the spacing of the one before.
SIZES = (30, 59, 117)  # points per axis
REACH = 3.25  # the points are evenly spaced normal scores up to this, with the ends moved to 0, 1
EDGE = 1e-10  # arguments stay this far inside the unit interval

ENTRIES = 3  # of each point in the result of `integrate`
_N_BUCKETS = 4096  # Tuned for speed: equal parts of the unit interval that index the grid.


def _grids() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    points, inverse_widths = np.ones((2, len(SIZES), SIZES[-1]))
    buckets = np.empty((len(SIZES), _N_BUCKETS), dtype=np.uint8)
    for level, size in enumerate(SIZES):
        grid = np.r_[0.0, ndtr(np.linspace(-REACH, REACH, size)[1:-1]), 1.0]
        points[level, :size], inverse_widths[level, : size - 1] = grid, 1 / np.diff(grid)
        buckets[level] = np.searchsorted(grid, np.arange(_N_BUCKETS) / _N_BUCKETS, "right") - 1
    return points, inverse_widths, buckets


POINTS, _INVERSE_WIDTHS, _BUCKETS = _grids()


@inlined
def level_of(size: int) -> int:
    return (size > SIZES[0]) + (size > SIZES[1])


@inlined
def _interval(level: int, u: float) -> tuple[int, float, float]:
    """The interval that holds u, the distance from its start, and that over its width."""
    i = np.uint64(_BUCKETS[level, np.uint64(int(u * _N_BUCKETS))])
    while POINTS[level, i + np.uint64(1)] <= u:
        i += np.uint64(1)
    offset = u - POINTS[level, i]
    return i, offset, offset * _INVERSE_WIDTHS[level, i]  # type: ignore[return-value]


@inlined
def _inside(u: float) -> float:
    return min(max(u, EDGE), 1.0 - EDGE)


@compiled
def integrate(densities: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """For each point of flattened square tables: its value, and its integrals along both axes."""
    out, point = np.empty(ENTRIES * len(densities)), 0
    for size in sizes:
        grid = POINTS[level_of(size)]
        for i in range(size):
            row = densities[point : point + size]
            here = out[ENTRIES * point : ENTRIES * (point + size)]
            along = 0.0
            for j in range(size):
                at = ENTRIES * j
                here[at], here[at + 1], here[at + 2] = row[j], 0.0, along
                if j + 1 < size:
                    along += (row[j] + row[j + 1]) * (grid[j + 1] - grid[j]) / 2
            if i > 0:
                above = out[ENTRIES * (point - size) : ENTRIES * point]
                half = (grid[i] - grid[i - 1]) / 2
                for j in range(size):
                    at = ENTRIES * j
                    here[at + 1] = above[at + 1] + (above[at] + row[j]) * half
            point += size
    return out


@compiled
def apply(
    table: np.ndarray,
    size: int,
    a: np.ndarray,
    b: np.ndarray,
    a_given_b: np.ndarray,
    b_given_a: np.ndarray,
    product: np.ndarray,
) -> None:
    """Multiply `product` by the density at (a, b), and fill in the two h-functions.

    `table` is the result of `integrate`. An argument of length 1 is
    fixed, and an output of length 0 is skipped.
    """
    # With unsigned indices, numba leaves out its check for negative ones.
    level, row, column = level_of(size), np.uint64(ENTRIES * size), np.uint64(ENTRIES)
    along_a, along_b = np.uint64(1), np.uint64(2)  # where a point's integrals follow its value
    i, da, fa = _interval(level, a[0])
    j, db, fb = _interval(level, b[0])
    for k in range(max(len(a), len(b))):
        if len(a) > 1:
            i, da, fa = _interval(level, a[k])
        if len(b) > 1:
            j, db, fb = _interval(level, b[k])
        at = i * row + j * column
        c00, c01 = table[at], table[at + column]
        c10, c11 = table[at + row], table[at + row + column]
        start = c00 + fb * (c01 - c00)
        density = start + fa * (c10 + fb * (c11 - c10) - start)
        if len(product):
            product[k] *= density
        if len(a_given_b):
            near = table[at + along_a]
            before = near + fb * (table[at + column + along_a] - near)
            a_given_b[k] = _inside(before + da * (start + density) / 2)
        if len(b_given_a):
            near = table[at + along_b]
            before = near + fa * (table[at + row + along_b] - near)
            b_given_a[k] = _inside(before + db * (c00 + fa * (c10 - c00) + density) / 2)


@compiled
def invert(table: np.ndarray, size: int, p: np.ndarray, given: np.ndarray, axis: int) -> np.ndarray:
    """Solve for the argument on `axis` at which its h-function, given the other, equals p."""
    level, out = level_of(size), np.empty(len(p))
    along, across = (ENTRIES * size, ENTRIES) if axis == 0 else (ENTRIES, ENTRIES * size)
    for k in range(len(p)):
        j, _, f = _interval(level, given[k])
        base = np.int64(j) * across
        low, high, before = 0, size - 1, 0.0
        while high - low > 1:
            middle = (low + high) >> 1
            at = base + middle * along + 1 + axis
            integral = table[at] + f * (table[at + across] - table[at])
            if integral <= p[k]:
                low, before = middle, integral
            else:
                high = middle
        at = base + low * along
        start = table[at] + f * (table[at + across] - table[at])
        end = table[at + along] + f * (table[at + along + across] - table[at + along])
        slope, rest = (end - start) * _INVERSE_WIDTHS[level, low], p[k] - before
        root = np.sqrt(max(start * start + 2 * slope * rest, 0.0))
        out[k] = _inside(POINTS[level, low] + 2 * rest / (start + root))
    return out
