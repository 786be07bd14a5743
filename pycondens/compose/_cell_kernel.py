"""A kernel estimate of the response within learned cells."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from scipy.special import ndtr

from ..data import Continuous, Margin, Sample
from ..distribution import Law, Mapped, Table
from ..storage import stored
from ._cells import LeafHistograms
from ._honest_forest import HonestForest

# Settings are judged by log(CRPS), which hardly sees the bandwidth, less this much log score.
_LOG_SCORE_WEIGHT = 0.15
_TAIL_EDGES = np.array([0.15, 0.35, 0.6, 0.9, 1.3, 1.8, 2.4, 3.0])
_EDGES = np.r_[-3 - _TAIL_EDGES[::-1], np.linspace(-3, 3, 91), 3 + _TAIL_EDGES]
_BANDWIDTHS = (0.03, 0.06, 0.1, 0.16, 0.25, 0.4, 0.6, 1.0)


@stored("cell-model")
@dataclass(frozen=True)
class CellModel:
    """Cells, the edges of bins in the response's normal score, and the matrix that smooths them."""

    cells: LeafHistograms
    margin: Margin
    edges: np.ndarray
    smoother: np.ndarray

    def law(self, z: np.ndarray) -> Law:
        return self.smooth(self.cells.histograms(z, len(self.smoother)))

    def smooth(self, histograms: np.ndarray) -> Law:
        return Mapped(Table.from_masses(self.edges, histograms @ self.smoother), self.margin)


def _edges(sample: Sample, margin: Margin) -> tuple[np.ndarray, np.ndarray]:
    """Bin edges that include the ends of large stretches, and the atom, if any, of each bin."""
    support = sample.support
    values = (
        support.atoms if isinstance(support, Continuous) else np.unique(support.value(sample.t))
    )
    low, high = (margin.forward(end) for end in support.latent_interval(values))
    large = ndtr(high) - ndtr(low) > 0.005
    ends = np.unique(np.r_[low[large], high[large]].round(9))
    ends = ends[np.abs(ends) < 4]
    apart = np.abs(_EDGES[:, None] - ends).min(axis=1, initial=1) > 0.02
    edges = np.union1d(_EDGES[apart], ends)
    middles = (edges[1:] + edges[:-1]) / 2
    owner = np.zeros(len(middles), dtype=int)
    for number in np.flatnonzero(large & isinstance(support, Continuous)):
        owner[(middles > low[number]) & (middles < high[number])] = number + 1
    return edges, owner


def _smoother(edges: np.ndarray, owner: np.ndarray, h: float, n: float) -> np.ndarray:
    """Where each bin's mass goes. The marginal law is left as it is, and atoms keep their mass."""
    marginal = np.diff(ndtr(edges))
    middles = (edges[1:] + edges[:-1]) / 2
    distance = np.abs(middles[:, None] - middles) / h
    kernel = (np.exp(-(distance**2) / 2) + 0.02 * np.exp(-distance / 2)) * (owner[:, None] == owner)
    scale = np.ones(len(marginal))
    for _ in range(40):
        scale = np.sqrt(scale / (kernel @ (scale * marginal)))
    moves = kernel * (scale * marginal)
    return moves / moves.sum(axis=1, keepdims=True) + marginal / n


class CellFit:
    """Chooses the cell size and the bandwidth on rows that trees were grown without.

    `stretch` is how much wider than the sample's line the scored line is, at each held-out row.
    """

    def __init__(
        self,
        forest: HonestForest,
        sample: Sample,
        held: np.ndarray,
        stretch: np.ndarray | float = 1.0,
    ) -> None:
        margin = Margin.fit(sample.t, sample.weights, sample.support)
        edges, owner = _edges(sample, margin)
        bins = np.searchsorted(edges[1:-1], margin.forward(sample.t)).astype(np.uint16)
        weights, own = sample.weights[held], (np.arange(len(held)), bins[held])
        widths = np.diff(margin.inverse(edges.clip(-3.5, 3.5)))
        steps = np.arange(len(widths)) >= bins[held, None]
        smoother = cache(lambda k: _smoother(edges, owner, _BANDWIDTHS[k], len(sample)))

        def loss(histograms: np.ndarray, k: int) -> float:
            masses = histograms @ smoother(k)
            crps = (np.cumsum(masses, axis=1) - steps) ** 2 @ widths * stretch
            log_score = np.average(np.log(masses[own]), weights=weights)
            return np.log(np.average(crps, weights=weights) + 1e-12) - _LOG_SCORE_WEIGHT * log_score

        positions, nodes = forest.unseen_leaves(held)
        best, k, size, misses = np.inf, len(_BANDWIDTHS) // 2, 1, 0
        while misses < 2 and size <= min(len(sample), 512):
            nodes = forest.enlarge(nodes, size)
            histograms = forest.histograms(positions, nodes, bins, len(widths))
            k, value = _descend(partial(loss, histograms), k)
            misses += 1
            if value < best:
                best, best_size, best_k, misses = value, size, k, 0
                self._histograms = histograms
            size *= 2
        self.model = CellModel(forest.cut_back(best_size, bins), margin, edges, smoother(best_k))
        self._held = held

    def held_out_law(self, rows: np.ndarray) -> Law:
        return self.model.smooth(self._histograms[np.searchsorted(self._held, rows)])


def _descend(loss: Callable[[int], float], start: int) -> tuple[int, float]:
    """A local minimum over the positions of `_BANDWIDTHS`."""
    loss, k = cache(loss), start
    while (better := min((k, max(k - 1, 0), min(k + 1, len(_BANDWIDTHS) - 1)), key=loss)) != k:
        k = better
    return k, loss(k)
