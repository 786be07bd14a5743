"""The refined estimator: candidates from one half of the rows, selection on the other."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..._checks import check_choice, draw_seed
from ..._minimum_distance import RULES, MinimumDistanceSelector
from ..._numerics import effective_size, subsample
from ..._work import run
from ...data import Rows, Split
from ...distribution import Model
from .._axis import CovariateAxis
from .._learner import MarginalLearner
from .._sample import Sample
from ._atoms import HurdleModel
from ._axes import ResponseAxis
from ._coordinates import Coordinates, candidate_coordinates
from ._counts import Counts
from ._grid import GridModel, SplitAverage
from ._smoothers import Smoothing

_MIN_HALF = 3  # Derived: the fewest rows that leave a variance after one is left out.
_MIN_RESIDUAL_DF = 1e-3  # Derived: it keeps the penalty of a saturated trend finite.
_SCORE_DIGITS = 6  # Derived: scores that agree to these digits differ by rounding alone.

# The sizes of tables, as entries in all or as points on one axis. Tuned for speed.
_PILOT_ROWS = 60_000
_PILOT_SIZE, _PILOT_POINTS = 2**14, 48
_PILOT_ROUNDING = 0.9  # a pilot's number of nodes is rounded up from a tenth
_SIZES, _ENTRIES_PER_ROW = (2**15, 2**18), 32
_MIN_NODES, _MIN_BINS, _MAX_POINTS = 2, 24, 256
_POINTS_PER_BANDWIDTH = 2.5
_COARSENING = 0.95  # by which all axes shrink until a table fits

# Tuned on the known densities.
_FIRST_BANDWIDTH, _FIRST_CENTERED_BANDWIDTH = 0.3, 1.0  # in z, as multiples of the rate
# The smoothers to try in turn, in z or in x, after the linear ones.
_CHANGES = ("", "quadratic"), ("quadratic", ""), ("constant", ""), ("", "constant"), ("", "shrunk")
_LADDER_IN_Z, _LADDER_IN_X = (0, 2, 4, 8, 16), (0, 2, 4, 8)  # steps wider than the best
# Each tail holds half a row: a little in every cell, and the rest in those that reach its end.
_EVEN_TAIL_ROWS, _REACHING_TAIL_ROWS = 0.05, 0.45
_MAX_TAIL_MASS = 0.25


@dataclass(frozen=True)
class MinimaxLearner:
    """Smooths a table of counts, with bandwidths selected by `rule`."""

    rule: str = "own-pair"

    def __post_init__(self) -> None:
        check_choice("rule", self.rule, RULES)

    def fit(self, sample: Sample, rng: np.random.Generator) -> Model:
        """Average the two directions, each in proportion to the weight of its training rows."""
        if len(sample.support.atoms):
            return HurdleModel.fit(self, sample, rng)
        halves = sample.rows.holdout(0.5, rng) if len(sample) >= 2 * _MIN_HALF else ()
        splits = [split for split in (halves, halves[::-1]) if split and len(split[0]) >= _MIN_HALF]
        if not splits:
            return MarginalLearner().fit(sample, rng)
        jobs = [(split, np.random.default_rng(draw_seed(rng))) for split in splits]
        grids = run(lambda job: _fit_direction(sample, self.rule, *job), jobs)
        totals = np.array([sample.weights[train].sum() for train, _ in splits])
        return SplitAverage(grids, totals / totals.sum())


class _Pilot(NamedTuple):
    """Coordinates, as they did on a coarse table."""

    score: float
    coordinates: Coordinates
    compressed: bool
    axes: list[CovariateAxis]
    smoothing: Smoothing


def _fit_direction(sample: Sample, rule: str, split: Split, rng: np.random.Generator) -> GridModel:
    train, test = split
    pilot = _choose_coordinates(sample.take(subsample(train, _PILOT_ROWS, rng)))
    z, s, _ = pilot.coordinates.apply(sample.inputs.matrix, sample.t)
    response = pilot.coordinates.response_axis(s[train], pilot.compressed, sample.support)
    *n_nodes, n_bins = _table_shape(pilot, len(train))
    axes = [axis.thinned(size) for axis, size in zip(pilot.axes, n_nodes, strict=True)]
    counts = Counts(axes, response.bins(n_bins), z[train], s[train], sample.rows.take(train))

    candidates = _candidates(counts, pilot.smoothing)
    held_out = counts.tally(z[test], s[test], sample.weights[test])
    seen = held_out.any(axis=1)
    masses = np.array([counts.masses(each)[seen].astype(np.float32) for each in candidates])
    n_held_out = effective_size(sample.weights[test])
    winner = MinimumDistanceSelector.on_table(masses, held_out[seen], n_held_out).winner(rule)
    return _with_tails(pilot.coordinates, response, counts, candidates[winner])


def _choose_coordinates(sample: Sample) -> _Pilot:
    """Compare coordinates by their best cross-validated score, less their trend's optimism."""
    n, weights = sample.rows.effective_size, sample.weights
    sample = replace(sample, rows=Rows(weights * n / weights.sum(), sample.rows.groups))
    inputs = sample.inputs.matrix
    input_axes = [CovariateAxis.fit(column) for column in inputs.T]
    pilots = []
    for coordinates, df in candidate_coordinates(sample, input_axes):
        z, s, log_slope = coordinates.apply(inputs, sample.t)
        axes = [CovariateAxis.fit(z[:, 0])] if coordinates.indexed else input_axes
        affordable = (_PILOT_SIZE / _PILOT_POINTS) ** (1 / len(axes)) + _PILOT_ROUNDING
        n_nodes = int(np.clip(affordable, _MIN_NODES, _PILOT_POINTS))
        coarse = [axis.thinned(n_nodes) for axis in axes]
        optimism = df / max(n - df - 1, _MIN_RESIDUAL_DF)  # as in the corrected AIC
        offset = np.average(log_slope, weights=weights) - optimism
        for compressed in (False,) if coordinates.logit else (False, True):
            response = coordinates.response_axis(s, compressed, sample.support)
            counts = Counts(coarse, response.bins(_PILOT_POINTS), z, s, sample.rows)
            best = counts.climb(_first_guess(coordinates, response, len(axes), n))
            pilots.append(_Pilot(counts.score(best) + offset, coordinates, compressed, axes, best))
    return max(pilots, key=lambda pilot: round(pilot.score, _SCORE_DIGITS))


def _first_guess(coordinates: Coordinates, response: ResponseAxis, d: int, n: float) -> Smoothing:
    rate = n ** (-1 / (d + 5))  # Scott's rule in d + 1 dimensions
    in_z = _FIRST_CENTERED_BANDWIDTH if coordinates.centered else _FIRST_BANDWIDTH
    bandwidths = np.array([in_z * rate] * d + [response.bulk_share * rate])
    steps = np.round(-2 * np.log2(bandwidths)).astype(int)
    return Smoothing("linear", "linear", (0,) * (d + 1)).moved(steps)


def _table_shape(pilot: _Pilot, n: int) -> list[int]:
    """Nodes per covariate, then bins: a few to each bandwidth, within the table's limit."""
    wanted = np.minimum(_POINTS_PER_BANDWIDTH / pilot.smoothing.bandwidths + 2, _MAX_POINTS)
    wanted[-1] = max(wanted[-1], _PILOT_POINTS)
    least = [_MIN_NODES] * len(pilot.axes) + [_MIN_BINS]
    most = [len(axis.values) for axis in pilot.axes] + [_MAX_POINTS]
    limit = np.clip(_ENTRIES_PER_ROW * n, *_SIZES)
    while True:
        shape = np.minimum(np.maximum(wanted, least), most).astype(int).tolist()
        if math.prod(shape) <= limit or wanted.max() < _MIN_NODES:
            return shape
        wanted *= _COARSENING


def _candidates(counts: Counts, start: Smoothing) -> list[Smoothing]:
    """The best bandwidths for several smoothers, and a ladder around the best of all.

    The ladder reaches far on the smooth side, since rows that depend on one another, as in a
    time series, make leave-one-out choose too narrowly.
    """
    d = len(counts.axes)
    along_z, along_x = np.array([1] * d + [0]), np.array([0] * d + [1])
    found = [best := counts.climb(start)]
    for in_z, in_x in _CHANGES:
        trial = Smoothing(in_z or best.in_z, in_x or best.in_x, best.steps)
        wider = along_z * (in_z == "quadratic") + along_x * (in_x == "quadratic")
        found.append(counts.climb(trial.moved(-wider)))
        best = max(found, key=counts.score)
    ladder = [best.moved(-i * along_z - j * along_x) for i in _LADDER_IN_Z for j in _LADDER_IN_X]
    return list(dict.fromkeys(found + ladder))


def _with_tails(
    coordinates: Coordinates, response: ResponseAxis, counts: Counts, smoothing: Smoothing
) -> GridModel:
    masses = counts.masses(smoothing)
    ends, cell_rows = masses[:, [0, -1]], counts.table.sum(axis=1)
    mean_ends = cell_rows @ ends / cell_rows.sum()
    tail_rows = _EVEN_TAIL_ROWS + _REACHING_TAIL_ROWS * ends / mean_ends
    beyond = np.minimum(tail_rows / (counts.n_rows + 1), _MAX_TAIL_MASS)
    edges, masses = response.with_tails(counts.bins, masses, beyond)
    nodes, kinds = [axis.values for axis in counts.axes], (smoothing.in_z, smoothing.in_x)
    return GridModel(
        coordinates, nodes, edges, masses.astype(np.float32), smoothing.bandwidths, kinds
    )
