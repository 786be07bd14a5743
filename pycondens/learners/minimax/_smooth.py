"""The default estimator: candidates from one half of the rows, selection on the other."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._checks import draw_seed
from ..._minimum_distance import MinimumDistanceSelector
from ..._work import run
from ...data import Margin, Rows, Sample, Split, at_most
from ...distribution import MarginalModel, Model
from ._axes import CovariateAxis, ResponseAxis
from ._coordinates import Coordinates, candidate_frames
from ._counts import Counts
from ._grid import GridModel, SplitAverage
from ._smoothers import Smoothing

_MIN_HALF = 3
_PILOT_ROWS = 60_000
_PILOT_SIZE = 2**14
_PILOT_BINS = 48
_MAX_SIZE = 2**18
_MAX_NODES = 256
# The smoothers to try in turn, in z or in x, after the linear ones.
_CHANGES = ("", "quadratic"), ("quadratic", ""), ("constant", ""), ("", "constant"), ("", "shrunk")


class _Pilot(NamedTuple):
    """A frame, as it did on a coarse table."""

    score: float
    frame: Coordinates
    compressed: bool
    axes: list[CovariateAxis]
    setting: Smoothing


def fit_smooth(sample: Sample, rule: str, rng: np.random.Generator, n_jobs: int | None) -> Model:
    """SplitAverage the two directions, each in proportion to the weight of its training rows."""
    halves = sample.rows.holdout(0.5, rng) if len(sample) >= 2 * _MIN_HALF else ()
    splits = [split for split in (halves, halves[::-1]) if split and len(split[0]) >= _MIN_HALF]
    if not splits:
        return MarginalModel(Margin.fit(sample.t, sample.weights, sample.support))
    tasks = [(split, np.random.default_rng(draw_seed(rng))) for split in splits]
    grids = run(lambda task: _fit_direction(sample, rule, *task), tasks, n_jobs)
    totals = np.array([sample.weights[train].sum() for train, _ in splits])
    return SplitAverage(grids, totals / totals.sum())


def _fit_direction(sample: Sample, rule: str, split: Split, rng: np.random.Generator) -> GridModel:
    train, test = split
    pilot = _choose_frame(sample.take(at_most(train, _PILOT_ROWS, rng)))
    frame, weights = pilot.frame, sample.weights
    z, s, _ = frame.apply(sample.z, sample.t)
    response = frame.response_axis(s[train], pilot.compressed, sample.support)
    *nodes, n_bins = _resolve(pilot, len(train))
    axes = [axis.thinned(size) for axis, size in zip(pilot.axes, nodes, strict=True)]
    counts = Counts(axes, response.bins(n_bins), z[train], s[train], sample.rows.take(train))
    settings = _candidates(counts, pilot.setting)
    held_out = counts.tally(z[test], s[test], weights[test])
    seen = held_out.any(axis=1)
    masses = np.array([counts.masses(setting)[seen].astype(np.float32) for setting in settings])
    selector = MinimumDistanceSelector.on_table(
        masses, held_out[seen], Rows(weights[test]).effective_size
    )
    return _finish(frame, response, counts, settings[selector.winner(rule)])


def _choose_frame(sample: Sample) -> _Pilot:
    """Compare frames by their best cross-validated score, less the optimism of their trends."""
    n, weights = sample.rows.effective_size, sample.weights
    sample = replace(sample, rows=Rows(weights * n / weights.sum(), sample.rows.groups))
    covariate_axes = [CovariateAxis.fit(column) for column in sample.z.T]
    pilots = []
    for frame, df in candidate_frames(sample, covariate_axes):
        z, s, log_slope = frame.apply(sample.z, sample.t)
        axes = [CovariateAxis.fit(z[:, 0])] if frame.indexed else covariate_axes
        size = int(np.clip((_PILOT_SIZE / _PILOT_BINS) ** (1 / len(axes)) + 0.9, 2, 48))
        coarse = [axis.thinned(size) for axis in axes]
        offset = np.average(log_slope, weights=weights) - df / max(n - df - 1, 1e-3)
        for compressed in (False,) if frame.warp else (False, True):
            response = frame.response_axis(s, compressed, sample.support)
            counts = Counts(coarse, response.bins(_PILOT_BINS), z, s, sample.rows)
            setting = counts.climb(_first_guess(frame, response, len(axes), n))
            pilots.append(_Pilot(counts.score(setting) + offset, frame, compressed, axes, setting))
    return max(pilots, key=lambda pilot: round(pilot.score, 6))


def _first_guess(frame: Coordinates, response: ResponseAxis, d: int, n: float) -> Smoothing:
    shrink = n ** (-1 / (d + 5))
    bandwidths = np.array(
        [(1.0 if frame.centred else 0.3) * shrink] * d + [response.spread * shrink]
    )
    return Smoothing("linear", "linear", (0,) * (d + 1)).moved(
        np.round(-2 * np.log2(bandwidths)).astype(int)
    )


def _resolve(pilot: _Pilot, n: int) -> list[int]:
    """Nodes per covariate, then bins: a few to each bandwidth, within the table's limit."""
    wanted = np.minimum(2.5 / pilot.setting.bandwidths + 2, _MAX_NODES)
    wanted[-1] = max(wanted[-1], _PILOT_BINS)
    least, most = [2] * len(pilot.axes) + [24], [len(a.values) for a in pilot.axes] + [_MAX_NODES]
    while True:
        sizes = np.minimum(np.maximum(wanted, least), most).astype(int).tolist()
        if math.prod(sizes) <= np.clip(32 * n, 2 * _PILOT_SIZE, _MAX_SIZE) or wanted.max() < 2:
            return sizes
        wanted *= 0.95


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
    ladder = [
        best.moved(-i * along_z - j * along_x) for i in (0, 2, 4, 8, 16) for j in (0, 2, 4, 8)
    ]
    return list(dict.fromkeys(found + ladder))


def _finish(
    frame: Coordinates, response: ResponseAxis, counts: Counts, setting: Smoothing
) -> GridModel:
    """Add tails. Each takes half a row's share, mostly in the cells that reach that end."""
    masses = counts.masses(setting)
    ends, rows = masses[:, [0, -1]], counts.table.sum(axis=1)
    beyond = np.minimum(
        (0.05 + 0.45 * ends / (rows @ ends / rows.sum())) / (counts.n_rows + 1), 0.25
    )
    edges, masses = response.with_tails(counts.bins, masses, beyond)
    nodes = [axis.values for axis in counts.axes]
    kinds = setting.in_z, setting.in_x
    return GridModel(frame, nodes, edges, masses.astype(np.float32), setting.bandwidths, kinds)
