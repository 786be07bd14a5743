"""The marginal law of a response, as a smooth map from its line to normal scores."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from .._compiled import compiled, dense
from .._spline import inverse_at, locate, log_slope_at, value_at
from ..storage import stored
from ._smooth import smooth_cdf
from ._support import Continuous, Lattice, Support

_TAIL = 1e-9  # the probability left beyond the outermost knots
_BEND = 4.0  # beyond them, scores grow as this multiple of the log of the distance
_FORWARD, _LOG_SLOPE, _INVERSE = range(3)


@compiled
def _evaluate(knots: np.ndarray, scores: np.ndarray, x: np.ndarray, what: int) -> np.ndarray:
    out = np.empty(len(x))
    axis = scores if what == _INVERSE else knots
    last, j = len(knots) - 1, 0
    for i in range(len(x)):
        if axis[0] <= x[i] <= axis[last]:
            j = locate(axis, x[i], j)
            if what == _FORWARD:
                out[i] = value_at(knots, scores, j, x[i])
            elif what == _LOG_SLOPE:
                out[i] = log_slope_at(knots, scores, j, x[i])
            else:
                out[i] = inverse_at(knots, scores, j, x[i])
            continue
        end, inner, sign = (0, 1, -1.0) if x[i] < axis[0] else (last, last - 1, 1.0)
        slope = (scores[end] - scores[inner]) / (knots[end] - knots[inner])
        distance = abs(x[i] - axis[end]) / _BEND
        if what == _FORWARD:
            out[i] = scores[end] + sign * _BEND * math.log1p(slope * distance)
        elif what == _LOG_SLOPE:
            out[i] = math.log(slope) - math.log1p(slope * distance)
        else:
            out[i] = knots[end] + sign * _BEND * math.expm1(distance) / slope
    return out


@stored("margin")
@dataclass(frozen=True)
class Margin:
    """An increasing map of the line under which the response is standard normal."""

    knots: np.ndarray
    scores: np.ndarray

    @classmethod
    def fit(cls, t: np.ndarray, weights: np.ndarray, support: Support) -> "Margin":
        """Estimate the margin from points of the line, spread out over their stretches."""
        if isinstance(support, Lattice):
            knots, cdf = _lattice_cdf(t, weights, support)
        elif support.has_masses:
            knots, cdf = _mixed_cdf(t, weights, support)
        else:
            knots, cdf = smooth_cdf(t, weights, *support.domain)
        # Where the law fades out, the last knots hold too little to give the tails a slope.
        first, last = np.searchsorted(cdf, [10 * _TAIL, 1 - 10 * _TAIL])
        kept = slice(first if first > 1 else 0, last if last < len(cdf) - 1 else None)
        knots, cdf = knots[kept], _TAIL + (1 - 2 * _TAIL) * cdf[kept]
        # Scores run off to infinity at a bound, and bend within a stretch: add knots there.
        scores = ndtri(cdf)
        extra = np.arange(-6.0, 6.0, 0.05)
        cell = np.clip(np.searchsorted(scores, extra), 1, len(scores) - 1)
        start, end = scores[cell - 1], scores[cell]
        # A narrow cell is left alone, or the density would become a staircase.
        extra = extra[(extra > start + 0.03) & (extra < end - 0.03) & (end - start > 0.2)]
        knots = np.sort(np.r_[knots, np.interp(ndtr(extra), cdf, knots)])
        scores = np.sort(np.r_[scores, extra])
        rising = np.r_[True, (np.diff(knots) > 0) & (np.diff(scores) > 1e-12)]
        return cls(knots[rising], scores[rising])

    def forward(self, t: np.ndarray) -> np.ndarray:
        return self._apply(t, _FORWARD)

    def log_slope(self, t: np.ndarray) -> np.ndarray:
        return self._apply(t, _LOG_SLOPE)

    def inverse(self, scores: np.ndarray) -> np.ndarray:
        return self._apply(scores, _INVERSE)

    def logpdf(self, t: np.ndarray) -> np.ndarray:
        return self.log_slope(t) - (self.forward(t) ** 2 + math.log(2 * math.pi)) / 2

    def _apply(self, x: np.ndarray, what: int) -> np.ndarray:
        return _evaluate(self.knots, self.scores, dense(x).ravel(), what).reshape(np.shape(x))


def _with_masses(
    knots: np.ndarray, cdf: np.ndarray, low: np.ndarray, high: np.ndarray, masses: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Add masses, spread evenly over their stretches, to a cdf that takes what is left."""
    ends, total = np.column_stack([low, high]).ravel(), np.cumsum(masses)
    steps = np.column_stack([total - masses, total]).ravel()
    merged = np.union1d(knots, ends)
    merged = merged[np.r_[True, np.diff(merged) > 1e-9]]
    mixed = (1 - total[-1]) * np.interp(merged, knots, cdf) + np.interp(merged, ends, steps)
    return merged, np.clip(mixed, 0, 1)


def _mixed_cdf(
    t: np.ndarray, weights: np.ndarray, support: Continuous
) -> tuple[np.ndarray, np.ndarray]:
    x, atoms = support.value(t), support.atoms
    weights = weights / weights.mean()
    # Half a row each keeps an atom, or the rest, possible even if it was never seen.
    totals = np.array([weights[x == atom].sum() or 0.5 for atom in atoms])
    rest = ~np.isin(x, atoms)
    masses = totals / (totals.sum() + (weights[rest].sum() or 0.5))
    rows = rest if rest.any() else slice(None)
    lower, upper = (np.array([support.lower, support.upper]) - support.centre) / support.scale
    knots, cdf = smooth_cdf((x[rows] - support.centre) / support.scale, weights[rows], lower, upper)
    low, high = support.latent_interval(atoms)
    cuts = (atoms - support.centre) / support.scale
    opened = knots + np.r_[0.0, np.cumsum(support.widths)][np.searchsorted(cuts, knots)]
    at_cuts = np.interp(cuts, knots, cdf)
    order = np.argsort(every := np.r_[opened, low, high], kind="stable")
    return _with_masses(every[order], np.r_[cdf, at_cuts, at_cuts][order], low, high, masses)


def _lattice_cdf(
    t: np.ndarray, weights: np.ndarray, support: Lattice
) -> tuple[np.ndarray, np.ndarray]:
    """Blend observed frequencies with a smooth law, in the share that predicts best."""
    knots, cdf = smooth_cdf(t, weights, *support.domain)
    values, which = np.unique(support.value(t), return_inverse=True)
    low, high = support.latent_interval(values)
    weights = weights / weights.sum()
    observed = np.bincount(which, weights)
    own = np.bincount(which, weights**2) / observed
    smooth = np.interp(high, knots, cdf) - np.interp(low, knots, cdf)
    shares = np.r_[0.5 ** np.arange(math.log2(len(t)) + 1), 0.75, 0.9][:, None]
    left_out = np.maximum(observed - own, 0) / np.maximum(1 - own, 1e-12)
    scores = np.log(shares * smooth + (1 - shares) * left_out + 1e-300) @ observed
    return _with_masses(knots, cdf, low, high, (1 - shares[scores.argmax()]) * observed)
