"""RegressionFunction cells, each holding a short list of response bins that stands for its rows."""

from dataclasses import dataclass

import numpy as np

from .._compiled import compiled, dense
from ..storage import stored
from ._trees import Trees

_MOST_POINTS = 48


@compiled
def _summarise(
    spans: np.ndarray, bins: np.ndarray, weights: np.ndarray, starts: np.ndarray, n_bins: int
) -> np.ndarray:
    """Evenly spaced weighted quantiles of each span of `bins`, as many as `starts` has room for."""
    points, histogram = np.empty(starts[-1], np.uint16), np.zeros(n_bins)
    for cell in range(len(spans)):
        at, count = np.int64(starts[cell]), starts[cell + 1] - starts[cell]
        if not count:
            continue
        total, first, last = 0.0, n_bins, 0
        for member in range(spans[cell, 0], spans[cell, 1]):
            histogram[bins[member]] += weights[member]
            total += weights[member]
            first, last = min(first, bins[member]), max(last, bins[member])
        # The golden ratio spreads the offsets over the cells, so their average has no bias.
        reached = -(0.001 + 0.998 * (cell * 0.6180339887 % 1))
        for b in range(first, last + 1):
            reached += histogram[b] * count / total
            histogram[b] = 0.0
            while at - starts[cell] < reached:
                points[at] = b
                at += 1
    return points


@compiled
def _tally(leaves: np.ndarray, starts: np.ndarray, points: np.ndarray, n_bins: int) -> np.ndarray:
    out = np.zeros((leaves.shape[1], n_bins))
    for tree in range(len(leaves)):
        for i in range(len(out)):
            cell = points[starts[leaves[tree, i]] : starts[leaves[tree, i] + 1]]
            histogram, share = out[i], 1 / (len(cell) * len(leaves))
            for b in cell:
                histogram[b] += share
    return out


@stored("cells")
@dataclass(frozen=True)
class LeafHistograms:
    """Trees whose leaf k holds the equally likely bins ``points[starts[k] : starts[k + 1]]``."""

    trees: Trees
    starts: np.ndarray
    points: np.ndarray

    @classmethod
    def summarise(
        cls, trees: Trees, spans: np.ndarray, bins: np.ndarray, weights: np.ndarray
    ) -> "LeafHistograms":
        """Each leaf stands for a span of `bins` and `weights`; a small, even one is kept whole."""
        is_leaf = trees.children == np.arange(len(spans))
        sizes = (spans[:, 1] - spans[:, 0]) * (3 if np.ptp(weights) else 1)
        starts = np.r_[0, np.cumsum(np.minimum(sizes, _MOST_POINTS) * is_leaf)].astype(np.uint32)
        return cls(trees, starts, _summarise(spans, bins, weights, starts, int(bins.max()) + 1))

    def histograms(self, z: np.ndarray, n_bins: int) -> np.ndarray:
        """For each row of z, the mean histogram of its cells."""
        return _tally(dense(self.trees.leaves(z), np.uint32), self.starts, self.points, n_bins)
