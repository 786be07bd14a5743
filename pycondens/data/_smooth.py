"""A kernel estimate of one continuous variable that survives skew, outliers and bounds."""

from typing import Any

import numpy as np
from pyvinecopulib.core import FitControlsKde1d, Kde1d

from .._compiled import dense
from ._response import robust_scale

_SINH = np.sinh(np.linspace(-40, 40, 4001))
_TAIL_STEPS = np.linspace(0.5, 18, 36)  # tail knots, in units of the tail's decay length


def smooth_cdf(
    x: np.ndarray, weights: np.ndarray, lower: float, upper: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return knots between the bounds and the estimated cdf there, rising from 0 to 1.

    The kernel works on a scale that is logarithmic far from the median and near a bound. A
    faint second component covers the gaps in the data and decays slowly beyond them.
    """
    centre, scale = robust_scale(x)
    anchors = [(centre, 2 * scale)]
    for bound in (lower, upper):
        if abs(centre - bound) < 4 * scale:
            anchors.append((bound, max(_flat_reach(np.abs(x - bound)), 1e-9 * scale)))

    def warp(v: np.ndarray) -> np.ndarray:
        return np.sum([np.arcsinh((v - at) / unit) for at, unit in anchors], axis=0)

    y, (floor, ceiling) = warp(x), warp(np.array([lower, upper]))
    density = _kernel_density(y, weights, floor, ceiling)
    n, least, greatest, h = len(y), y.min(), y.max(), density.bandwidth
    k = min(10, n - 1)
    outer = np.partition(y, [k, n - 1 - k])
    excess = [outer[k] - outer[: k + 1].mean(), outer[-k - 1 :].mean() - outer[-k - 1]]
    # The cap keeps the variance finite: far out, y is len(anchors) times log(x).
    left, right = np.clip(excess, min(h, 0.1), 0.3 * len(anchors))
    start, end = max(least - 3 * h, floor), min(greatest + 3 * h, ceiling)
    body = np.linspace(start, end, int(np.clip(6 * (end - start) / h, 200, 2000)))
    grid = np.r_[start - left * _TAIL_STEPS[::-1], body, end + right * _TAIL_STEPS]
    fine = np.unique(np.clip(np.concatenate([at + u * _SINH for at, u in anchors]), lower, upper))
    knots = np.unique(np.interp(grid, warp(fine), fine))
    edges = warp(knots)
    middles, widths = (edges[1:] + edges[:-1]) / 2, np.diff(edges)
    masses = np.nan_to_num(density.pdf(middles), posinf=0).clip(0) * widths
    faint = np.exp(-np.maximum((least - middles) / left, (middles - greatest) / right).clip(0))
    faint *= widths
    cdf = np.r_[0.0, np.cumsum(masses / (masses.sum() or 1) + faint / faint.sum() / n)]
    return knots, cdf / cdf[-1]


def _flat_reach(distances: np.ndarray) -> float:
    """How far from a bound the density may be taken as flat.

    Near the bound the cdf grows as a power of the distance. If Hill's estimate of that power is
    clearly not 1, the density vanishes or explodes, and the log scale should go all the way.
    """
    k = min(int(3 * np.sqrt(len(distances))), len(distances) // 4)
    nearest = np.sort(np.partition(distances, k)[: k + 1])
    nearest = nearest[nearest > 0]
    if len(nearest) > 5:
        inverse_power = np.log(nearest[-1] / nearest[:-1]).mean() + 1e-9
        if abs(np.log(inverse_power)) * np.sqrt(len(nearest)) > 2.5:
            return nearest[0]
    return float(np.quantile(distances, 0.15))


def _kernel_density(y: np.ndarray, weights: np.ndarray, floor: float, ceiling: float) -> Kde1d:
    """Fit Kde1d, mirroring the data in any bound that is within the kernel's reach."""
    if len(y) < 5 or robust_scale(y)[1] < 1e-9 or np.ptp(y) < 1e-9:
        return _fit(np.r_[y - 0.25, y + 0.25], np.r_[weights, weights], bandwidth=0.5, degree=0)
    density = _fit(y, weights)
    h = max(density.bandwidth, np.ptp(y) / 1000)
    low, high = y < floor + 4 * h, y > ceiling - 4 * h
    if not low.any() and not high.any() and np.ptp(y) < 100 * h:
        return density
    y = np.r_[y, 2 * floor - y[low], 2 * ceiling - y[high]]
    size = int(np.clip(4 * np.ptp(y) / h, 400, 4000))
    return _fit(y, np.r_[weights, weights[low], weights[high]], bandwidth=h, grid_size=size)


def _fit(y: np.ndarray, weights: np.ndarray, **settings: Any) -> Kde1d:
    if np.ptp(weights):
        return Kde1d().fit(dense(y), FitControlsKde1d(weights=dense(weights), **settings))
    return Kde1d().fit(dense(y), FitControlsKde1d(**settings))
