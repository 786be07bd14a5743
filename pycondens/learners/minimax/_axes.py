"""The response's axis of a table, and products along a table's axes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..._numerics import thin
from ...data import robust_scale
from .._axis import SCALE_ROWS

# Tuned for speed.
_MAX_QUANTILES, _ROWS_PER_QUANTILE = 17, 8  # that lay out the response's bins

# Tuned on the known densities. Distances are in robust standard deviations.
_RESPONSE_LINEAR_REACH = 1.5
_WIDTH_WEIGHT = 2  # of even widths in the layout of bins, against 1 for even counts
_TAIL_ROWS, _ROWS_PER_TAIL_ROW = 10, 5  # the outermost rows, whose mean excess sets a tail's decay
_NEAR_BOUND = 2  # a bound within this many mean excesses ends the table
_SHORTEST_DECAY = 0.1
_TAIL_STEPS = np.array([0.3, 0.7, 1.2, 1.8, 2.6, 3.6, 5.0, 7.0, 10.0, 14.0])  # in decay lengths

MAX_DECAY = 0.3  # Derived: on a log scale, the variance is finite only below ½.
_STRAIGHT = 1e3  # Derived: with a unit this many times the range, asinh bends by under 1e-6.
_SLIVER = 1e-7  # Derived: too narrow to matter, yet far above rounding error; so is the next.
_ROUNDING = 1e-6

_TAIL_SHARES = -np.diff(np.exp(-np.r_[0.0, _SLIVER, _TAIL_STEPS]))


def along_axes(table: np.ndarray, matrices: Sequence[np.ndarray]) -> np.ndarray:
    """Multiply the trailing axes of a table, flattened or not, by one square matrix each."""
    out, behind = table.reshape(-1, len(matrices[-1])) @ matrices[-1].T, len(matrices[-1])
    for matrix in matrices[-2::-1]:
        out = matrix @ out.reshape(-1, len(matrix), behind)
        behind *= len(matrix)
    return out.reshape(table.shape)


@dataclass(frozen=True)
class Bins:
    """Consecutive bins of a response: their `edges`, and the same as `positions` from 0 to 1."""

    edges: np.ndarray
    positions: np.ndarray

    def __len__(self) -> int:
        return len(self.edges) - 1


@dataclass(frozen=True)
class ResponseAxis:
    """The scale y = asinh((s - location) / unit), on which a response s is smoothed.

    Attributes
    ----------
    quantiles : of y, evenly spaced in level, from one end of the table to the other.
    decays : the lengths in y of the exponential tails past each end; 0 at a bound.
    lattice : for a discrete response, one edge between its values and their spacing.
    """

    location: float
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
        location, scale = robust_scale(thin(s, SCALE_ROWS))
        extent = max(s[-1] - s[0], scale)
        unit = _RESPONSE_LINEAR_REACH * scale if compressed else _STRAIGHT * extent
        k = min(_TAIL_ROWS, 1 + len(s) // _ROWS_PER_TAIL_ROW)
        n_quantiles = min(_MAX_QUANTILES, 2 + len(s) // _ROWS_PER_QUANTILE)
        spaced = s[np.linspace(0, len(s) - 1, n_quantiles).round().astype(int)]
        y, lowest, highest, bounds = (
            np.arcsinh((np.asarray(v) - location) / unit)
            for v in (spaced, s[: k + 1], s[-k - 1 :], domain)
        )
        excess = np.array([lowest[-1] - lowest[:-1].mean(), highest[1:].mean() - highest[0]])
        longest = min(MAX_DECAY, longest_tail / unit)
        padding = min(max((y[-1] - y[0]) / len(s), _ROUNDING * scale / unit), longest)
        ends = y[[0, -1]] + [-padding, padding]
        bounded = (bounds - ends) * [-1, 1] <= _NEAR_BOUND * excess
        y[[0, -1]] = np.where(bounded, bounds, ends)
        decays = np.maximum(excess, _SHORTEST_DECAY * scale / unit).clip(0, longest)
        return cls(location, unit, y, decays * ~bounded, lattice)

    @property
    def bulk_share(self) -> float:
        """About the standard deviation of the bulk, as a share of the table's length."""
        return robust_scale(self.quantiles)[1] / np.ptp(self.quantiles)

    def bins(self, size: int) -> Bins:
        """At most `size` bins, narrower where rows are many, and never splitting a mass."""
        y = self.quantiles
        blend = np.linspace(0, 1, len(y)) + _WIDTH_WEIGHT * (y - y[0]) / np.ptp(y)
        blend /= 1 + _WIDTH_WEIGHT
        edges = self._value(np.interp(np.linspace(0, 1, size + 1), blend, y))
        if self.lattice:
            origin, step = self.lattice
            steps = (edges - origin) / step
            steps[[0, -1]] = np.floor(steps[0] + _ROUNDING), np.ceil(steps[-1] - _ROUNDING)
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
                sliver = _SLIVER * min(abs(y[end] - y[end - sign]), self.decays[end])
                reach = np.r_[sliver, self.decays[end] * _TAIL_STEPS]
                tail = np.outer(beyond[:, end], _TAIL_SHARES)
                edges = np.r_[edges[::sign], self._value(y[end] + sign * reach)][::sign]
                masses = np.hstack([masses[:, ::sign], tail])[:, ::sign]
        return edges, masses

    def _scaled(self, s: np.ndarray) -> np.ndarray:
        return np.arcsinh((s - self.location) / self.unit)

    def _value(self, y: np.ndarray) -> np.ndarray:
        return self.location + self.unit * np.sinh(y)
