"""A table of counts, its local polynomial smoothers, and their leave-one-out scores."""

import math
from typing import NamedTuple

import numpy as np

from ._axes import Bins, CovariateAxis, along_axes, place

_PRIOR = 0.1  # rows' worth of the marginal law in every cell
_STEPS = range(-2, 25)


class Setting(NamedTuple):
    """The polynomial degrees in z and in x, and a step per axis, the response's last."""

    z_degree: int
    x_degree: int
    steps: tuple[int, ...]

    @property
    def bandwidths(self) -> np.ndarray:
        """As shares of each axis."""
        return 0.5 ** (np.array(self.steps) / 2)

    def moved(self, by: object) -> "Setting":
        """Narrow the bandwidths by some steps of √2."""
        steps = np.clip(np.add(self.steps, by), _STEPS[0], _STEPS[-1])
        return self._replace(steps=tuple(steps.tolist()))


def smoother(
    points: np.ndarray, sizes: np.ndarray, h: float, degree: int, ridge: float
) -> np.ndarray:
    """The matrix that turns totals at points of given sizes into a local polynomial fit of their
    ratio. Its Gaussian weights adapt to the ends of the axis, where they leave no bias."""
    u = (points - points[:, None]) / h
    powers = [np.exp(-np.minimum(u * u, 200) / 2)]
    for _ in range(2 * degree):
        powers.append(powers[-1] * u)
    terms = np.arange(degree + 1)
    moments = np.array([power @ sizes for power in powers]).T[:, terms[:, None] + terms]
    moments[:, terms[1:], terms[1:]] += ridge + 1e-3 * moments[:, :1, 0]
    moments[:, 0, 0] += _PRIOR * ridge
    first_row = np.linalg.inv(moments)[:, 0]
    return sum(first_row[:, k, None] * powers[k] for k in terms)


class Counts:
    """Weighted rows, gathered at the nearest node of each covariate and in bins of the response."""

    def __init__(
        self, axes: list[CovariateAxis], bins: Bins, z: np.ndarray, s: np.ndarray, w: np.ndarray
    ) -> None:
        self.axes, self.bins = axes, bins
        self.shape = (*(len(axis.values) for axis in axes), len(bins))
        w = w * w.sum() / (w @ w)  # on this scale the weights sum to the effective size
        self.n_rows = w.sum()
        index = self._index(z, s)
        self.table = self._gather(index, w)
        self._occupied = np.flatnonzero(self.table)
        self._cell, self._bin = np.divmod(self._occupied, len(bins))
        totals = self.table.ravel()[self._occupied]
        self._shares = totals / self.n_rows
        self._one_row = self._gather(index, w * w).ravel()[self._occupied] / totals
        self._smoothers: dict[tuple[int, int, int], np.ndarray] = {}
        self.scores: dict[Setting, float] = {}
        marginal = self._smoother(len(axes), 10, 0) @ self.table.sum(axis=0)
        marginal += np.diff(bins.positions)  # one row's worth covers any gap
        self._marginal = marginal / marginal.sum()

    def tally(self, z: np.ndarray, s: np.ndarray, w: np.ndarray) -> np.ndarray:
        """Count other rows on the same grid, as (cells, bins)."""
        return self._gather(self._index(z, s), w)

    def masses(self, setting: Setting) -> np.ndarray:
        """The estimated law in each cell, as (cells, bins)."""
        smooth, own, _ = self._smooth(setting)
        smooth += np.outer(_PRIOR * own, self._marginal)
        smooth /= smooth.sum(axis=1, keepdims=True)
        return smooth

    def score(self, setting: Setting) -> float:
        """The mean log density of a row when it is left out, floored against stray rows."""
        if setting not in self.scores:
            smooth, own, across = self._smooth(setting)
            cell, g = self._cell, self._bin
            prior, removed = _PRIOR * own[cell], own[cell] * self._one_row
            value = np.maximum(smooth.ravel()[self._occupied] - removed * across.diagonal()[g], 0)
            total = (smooth @ np.ones(len(across)))[cell] - removed * across.sum(axis=0)[g]
            mass = (value + prior * self._marginal[g]) / (np.maximum(total, value) + prior)
            floor = 0.1 / math.sqrt(self.n_rows) / len(across)
            logs = np.log((mass + floor) / np.diff(self.bins.edges)[g])
            self.scores[setting] = float(self._shares @ logs)
        return self.scores[setting]

    def climb(self, setting: Setting) -> Setting:
        """Move one bandwidth at a time for as long as the score rises."""
        moves = np.eye(len(self.shape), dtype=int)[::-1]
        start = None
        while start != setting:
            start = setting
            for move in (*moves, *-moves):
                while self.score(trial := setting.moved(move)) > self.score(setting) + 1e-7:
                    setting = trial
        return setting

    def _index(self, z: np.ndarray, s: np.ndarray) -> np.ndarray:
        index = np.zeros(len(s), np.intp)
        for axis, column in zip(self.axes, z.T, strict=True):
            index = index * len(axis.values) + (place(axis.values, column) + 0.5).astype(np.intp)
        return index * len(self.bins) + place(self.bins.edges, s).astype(np.intp)

    def _gather(self, index: np.ndarray, w: np.ndarray) -> np.ndarray:
        return np.bincount(index, w, math.prod(self.shape)).reshape(-1, len(self.bins))

    def _smooth(self, setting: Setting) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The smoothed table's positive part, a row's weight in its own cell, and the x matrix."""
        degrees = [setting.z_degree] * len(self.axes) + [setting.x_degree]
        matrices = list(map(self._smoother, range(len(degrees)), setting.steps, degrees))
        own = np.ones(1)
        for matrix in matrices[:-1]:
            own = np.outer(own, matrix.diagonal()).ravel()
        smooth = along_axes(self.table, matrices)
        return np.maximum(smooth, 0, out=smooth), own, matrices[-1]

    def _smoother(self, axis: int, step: int, degree: int) -> np.ndarray:
        key, h = (axis, step, degree), 0.5 ** (step / 2)
        if key not in self._smoothers:
            if axis < len(self.axes):
                size, behind = self.shape[axis], math.prod(self.shape[axis + 1 :])
                rows = self.table.reshape(-1, size, behind).sum(axis=(0, 2))
                matrix = smoother(self.axes[axis].positions, rows, h, degree, 1.0)
            else:
                ends, widths = self.bins.positions, np.diff(self.bins.positions)
                matrix = widths[:, None] * smoother(ends[1:] - widths / 2, widths, h, degree, 0.0)
            self._smoothers[key] = matrix
        return self._smoothers[key]
