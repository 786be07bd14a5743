"""Smoothing the histograms of a forest's cells, and choosing how much."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from scipy.special import ndtr

from ..._numerics import subsample
from ...data import Inputs
from ...distribution import Law, Mapped, Margin, Model, Table
from ...storage import stored
from .._sample import Sample
from ._forest import HonestForest
from ._histograms import LeafHistograms

# The bins, in normal scores of the response. Tuned for speed.
_TAIL_EDGES = np.array([0.15, 0.35, 0.6, 0.9, 1.3, 1.8, 2.4, 3.0])
_EDGES = np.r_[-3 - _TAIL_EDGES[::-1], np.linspace(-3, 3, 91), 3 + _TAIL_EDGES]
_LARGE_MASS = 0.005  # a value this likely gets edges of its own,
_MAX_MASS_EDGE = 4  # unless they are this far out;
_MIN_WIDTH = 0.02  # they replace any other edge this near
_EDGE_DIGITS = 9  # Derived: ends that agree to these digits are one edge.

# Tuned on the benchmark tables.
_BANDWIDTHS = (0.03, 0.06, 0.1, 0.16, 0.25, 0.4, 0.6, 1.0)
_EXPONENTIAL_SHARE = 0.02  # of the kernel, which is otherwise Gaussian
_LOG_SCORE_WEIGHT = 0.15  # in the loss, beside log(CRPS), which hardly sees the bandwidth
_CRPS_REACH = 3.5  # the normal scores within which the CRPS is integrated

# Tuned for speed.
_SINKHORN_SWEEPS = 40
_MAX_CELL_SIZE = 512
_PATIENCE = 2  # doublings of the cell size that may fail to improve the loss
_MAX_SCORED_ROWS = 3_000

_MIN_CRPS = 1e-12  # Derived: it keeps the logarithm of a perfect score finite.


@stored("cell-model")
@dataclass(frozen=True)
class CellModel:
    """Cells, the edges of bins in the response's normal score, and the matrix that smooths them."""

    cells: LeafHistograms
    margin: Margin
    edges: np.ndarray
    smoother: np.ndarray

    def law(self, inputs: Inputs) -> Law:
        return self.smooth(self.cells.histograms(inputs.matrix, len(self.smoother)))

    def smooth(self, histograms: np.ndarray) -> Law:
        return Mapped(Table.from_masses(self.edges, histograms @ self.smoother), self.margin)


class CellLearner:
    """Grows a forest, and chooses the cell size and the bandwidth on out-of-bag rows."""

    def fit(self, sample: Sample, rng: np.random.Generator) -> Model:
        scored = subsample(np.arange(len(sample)), _MAX_SCORED_ROWS, rng)
        return self.fit_out_of_bag(sample, scored, np.ones(len(scored)), rng)[0]

    def fit_out_of_bag(
        self, sample: Sample, scored: np.ndarray, units: np.ndarray, rng: np.random.Generator
    ) -> tuple[Model, Callable[[np.ndarray], Law]]:
        forest = HonestForest(sample, rng)
        margin = Margin.fit(sample.t, sample.weights, sample.support)
        edges, atoms = _bins(sample, margin)
        bins = np.searchsorted(edges[1:-1], margin.forward(sample.t)).astype(np.uint16)
        weights, own_bin = sample.weights[scored], (np.arange(len(scored)), bins[scored])
        widths = np.diff(margin.inverse(edges.clip(-_CRPS_REACH, _CRPS_REACH)))
        steps = np.arange(len(widths)) >= bins[scored, None]
        smoother = cache(lambda k: _smoother(edges, atoms, _BANDWIDTHS[k], len(sample)))

        def loss(histograms: np.ndarray, k: int) -> float:
            masses = histograms @ smoother(k)
            crps = (np.cumsum(masses, axis=1) - steps) ** 2 @ widths * units
            log_score = np.average(np.log(masses[own_bin]), weights=weights)
            log_crps = np.log(np.average(crps, weights=weights) + _MIN_CRPS)
            return log_crps - _LOG_SCORE_WEIGHT * log_score

        positions, nodes = forest.out_of_bag_leaves(scored)
        least_loss, k, size, misses = np.inf, len(_BANDWIDTHS) // 2, 1, 0
        while misses < _PATIENCE and size <= min(len(sample), _MAX_CELL_SIZE):
            nodes = forest.enlarge(nodes, size)
            histograms = forest.histograms(positions, nodes, bins, len(widths))
            k, value = _best_bandwidth(partial(loss, histograms), k)
            misses += 1
            if value < least_loss:
                least_loss, misses = value, 0
                best_size, best_k, out_of_bag = size, k, histograms
            size *= 2
        model = CellModel(forest.prune(best_size, bins), margin, edges, smoother(best_k))
        return model, lambda rows: model.smooth(out_of_bag[np.searchsorted(scored, rows)])


def _bins(sample: Sample, margin: Margin) -> tuple[np.ndarray, np.ndarray]:
    """Edges that include those of large masses, and the number of each bin's atom, or else 0."""
    support = sample.support
    values = support.mass_points(sample.observed.lower)
    low, high = (margin.forward(end) for end in support.latent_interval(values))
    large = ndtr(high) - ndtr(low) > _LARGE_MASS
    ends = np.unique(np.r_[low[large], high[large]].round(_EDGE_DIGITS))
    ends = ends[np.abs(ends) < _MAX_MASS_EDGE]
    apart = np.abs(_EDGES[:, None] - ends).min(axis=1, initial=1) > _MIN_WIDTH
    edges = np.union1d(_EDGES[apart], ends)
    middles = (edges[1:] + edges[:-1]) / 2
    atoms = np.zeros(len(middles), dtype=int)
    for number in np.flatnonzero(large & np.isin(values, support.atoms)):
        atoms[(middles > low[number]) & (middles < high[number])] = number + 1
    return edges, atoms


def _smoother(edges: np.ndarray, atoms: np.ndarray, h: float, n: float) -> np.ndarray:
    """Where each bin's mass goes, with one row's worth of the marginal law added.

    Atoms keep their mass, and Sinkhorn's scaling of the kernel leaves the marginal law as it is.
    """
    marginal = np.diff(ndtr(edges))
    middles = (edges[1:] + edges[:-1]) / 2
    distance = np.abs(middles[:, None] - middles) / h
    kernel = np.exp(-(distance**2) / 2) + _EXPONENTIAL_SHARE * np.exp(-distance / 2)
    kernel *= atoms[:, None] == atoms
    scaling = np.ones(len(marginal))
    for _ in range(_SINKHORN_SWEEPS):
        scaling = np.sqrt(scaling / (kernel @ (scaling * marginal)))
    moves = kernel * (scaling * marginal)
    return moves / moves.sum(axis=1, keepdims=True) + marginal / n


def _best_bandwidth(loss: Callable[[int], float], start: int) -> tuple[int, float]:
    """A local minimum over the positions of `_BANDWIDTHS`, and the loss there."""
    loss, k = cache(loss), start
    while (better := min((k, max(k - 1, 0), min(k + 1, len(_BANDWIDTHS) - 1)), key=loss)) != k:
        k = better
    return k, loss(k)
