"""The axes of a table: where its nodes and bins lie, and how values find them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..._compiled import compiled, dense
from ...data import robust_scale

_TAIL_STEPS = np.array([0.3, 0.7, 1.2, 1.8, 2.6, 3.6, 5.0, 7.0, 10.0, 14.0])  # in decay lengths
_TAIL_SHARES = -np.diff(np.exp(-np.r_[0.0, 1e-7, _TAIL_STEPS]))
MAX_DECAY = 0.3  # on a log scale, a slower tail would leave no variance


@compiled
def _place(knots: np.ndarray, x: np.ndarray) -> np.ndarray:
    out, below = np.empty(len(x)), np.empty(256, np.uint64)
    for start in range(0, len(x), len(below)):
        # Bisect for many values in step, so that no search waits for its own last comparison.
        values, span = x[start : start + len(below)], len(knots) - 1
        for i in range(len(values)):
            below[i] = 0
        while span > 1:
            half = np.uint64(span >> 1)
            for i in range(len(values)):
                below[i] += half * np.uint64(knots[below[i] + half] <= values[i])
            span -= span >> 1
        for i in range(len(values)):
            j = np.int64(below[i])
            fraction = (values[i] - knots[j]) / (knots[j + 1] - knots[j])
            out[start + i] = j + min(max(fraction, 0.0), 1.0 - 1e-9)
    return out


def place(knots: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Fractional positions among increasing knots, from 0 to just short of the last."""
    return _place(dense(knots), dense(x)) if len(knots) > 1 else np.zeros(len(x))


def along_axes(table: np.ndarray, matrices: Sequence[np.ndarray]) -> np.ndarray:
    """Multiply the trailing axes of a table, flattened or not, by one square matrix each."""
    out, behind = table.reshape(-1, len(matrices[-1])) @ matrices[-1].T, len(matrices[-1])
    for matrix in matrices[-2::-1]:
        out = matrix @ out.reshape(-1, len(matrix), behind)
        behind *= len(matrix)
    return out.reshape(table.shape)


@dataclass(frozen=True)
class CovariateAxis:
    """A covariate's distinct values, and their positions from 0 to 1.

    Positions lie between ranks, which even out the rows, and the values themselves, which keep
    the far ones apart.
    """

    values: np.ndarray
    positions: np.ndarray

    @classmethod
    def fit(cls, z: np.ndarray) -> "CovariateAxis":
        values, counts = np.unique(z, return_counts=True)
        if len(values) == 1:
            return cls(values, np.zeros(1))
        centre, scale = robust_scale(z[:: 1 + len(z) // 4096])
        parts = np.cumsum(counts) - counts / 2, np.arcsinh((values - centre) / (2 * scale))
        return cls(values, np.mean([(p - p[0]) / (p[-1] - p[0] or 1) for p in parts], axis=0))

    def thinned(self, size: int) -> "CovariateAxis":
        """At most `size` of the values, about evenly spaced in position."""
        if len(self.values) <= size:
            return self
        nearest = np.interp(np.linspace(0, 1, size), self.positions, np.arange(len(self.values)))
        kept = np.unique(nearest.round().astype(int))
        return CovariateAxis(self.values[kept], self.positions[kept])


@dataclass(frozen=True)
class Bins:
    """Consecutive bins of a response: their `edges`, and the same as `positions` from 0 to 1."""

    edges: np.ndarray
    positions: np.ndarray

    def __len__(self) -> int:
        return len(self.edges) - 1


@dataclass(frozen=True)
class ResponseAxis:
    """The scale y = asinh((s - centre) / unit), on which a response s is smoothed.

    Attributes
    ----------
    quantiles : of y, evenly spaced in level, from one end of the table to the other.
    decays : the lengths in y of the exponential tails past each end; 0 at a bound.
    lattice : for a discrete response, one edge between its values and their spacing.
    """

    centre: float
    unit: float
    quantiles: np.ndarray
    decays: np.ndarray
    lattice: tuple[float, float] | None

    @classmethod
    def fit(
        cls,
        s: np.ndarray,
        compressed: bool,
        domain: tuple[float, float],
        lattice: tuple[float, float] | None,
        longest_tail: float,
    ) -> "ResponseAxis":
        """Span the values `s`, on a scale that is linear unless `compressed`.

        The table ends at a bound of `domain` if the values come close to it; otherwise just
        past them, where a tail starts whose decay is at most `longest_tail` in units of s.
        """
        s = np.sort(s)
        centre, scale = robust_scale(s[:: 1 + len(s) // 4096])
        unit = 1.5 * scale if compressed else 1e3 * max(s[-1] - s[0], scale)
        k = min(10, 1 + len(s) // 5)
        spaced = s[np.linspace(0, len(s) - 1, min(17, 2 + len(s) // 8)).round().astype(int)]
        y, lowest, highest, bounds = (
            np.arcsinh((np.asarray(v) - centre) / unit)
            for v in (spaced, s[: k + 1], s[-k - 1 :], domain)
        )
        excess = np.array([lowest[-1] - lowest[:-1].mean(), highest[1:].mean() - highest[0]])
        longest = min(MAX_DECAY, longest_tail / unit)
        padding = min(max((y[-1] - y[0]) / len(s), 1e-6 * scale / unit), longest)
        ends = y[[0, -1]] + [-padding, padding]
        bounded = (bounds - ends) * [-1, 1] <= 2 * excess
        y[[0, -1]] = np.where(bounded, bounds, ends)
        decays = np.maximum(excess, 0.1 * scale / unit).clip(0, longest)
        return cls(centre, unit, y, decays * ~bounded, lattice)

    @property
    def spread(self) -> float:
        """About the standard deviation of the bulk, as a share of the table's length."""
        return robust_scale(self.quantiles)[1] / np.ptp(self.quantiles)

    def bins(self, size: int) -> Bins:
        """At most `size` bins, narrower where rows are many, and never splitting a mass."""
        y = self.quantiles
        blend = (np.linspace(0, 1, len(y)) + 2 * (y - y[0]) / np.ptp(y)) / 3
        edges = self._value(np.interp(np.linspace(0, 1, size + 1), blend, y))
        if self.lattice:
            origin, step = self.lattice
            steps = (edges - origin) / step
            steps[[0, -1]] = np.floor(steps[0] + 1e-6), np.ceil(steps[-1] - 1e-6)
            edges = origin + step * steps.round()
        edges = np.unique(edges)
        y = self._scaled(edges)
        return Bins(edges, (y - y[0]) / np.ptp(y))

    def with_tails(
        self, bins: Bins, masses: np.ndarray, beyond: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Extend edges and (cells, bins) masses, to hold the (cells, 2) masses `beyond` them."""
        edges, y = bins.edges, self._scaled(bins.edges)
        for end, sign in ((0, -1), (-1, 1)):
            if self.decays[end]:
                # The first bin is a sliver, which stops the tail from bending the body's spline.
                sliver = 1e-7 * min(abs(y[end] - y[end - sign]), self.decays[end])
                reach = np.r_[sliver, self.decays[end] * _TAIL_STEPS]
                tail = np.outer(beyond[:, end], _TAIL_SHARES)
                edges = np.r_[edges[::sign], self._value(y[end] + sign * reach)][::sign]
                masses = np.hstack([masses[:, ::sign], tail])[:, ::sign]
        return edges, masses

    def _scaled(self, s: np.ndarray) -> np.ndarray:
        return np.arcsinh((s - self.centre) / self.unit)

    def _value(self, y: np.ndarray) -> np.ndarray:
        return self.centre + self.unit * np.sinh(y)
