"""The changes of variables under which a conditional law may be simplest to tabulate."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np
from scipy.special import expit

from ...data import Lattice, Sample, Support
from ...distribution import Law, LocationScale, Map, Mapped
from ...storage import stored
from ._axes import MAX_DECAY, CovariateAxis, ResponseAxis
from ._trend import AdditiveModel, Trend

_ROWS_FOR_TREND = 12


@stored("minimax-unbound")
@dataclass(frozen=True)
class LogitMap:
    """The log of the distance to a bound, or the logit between two."""

    lower: float
    upper: float

    @classmethod
    def fit(cls, sample: Sample) -> "LogitMap":
        """Anchor just outside the support, so that a value on a bound is no outlier."""
        support, anchors = sample.support, []
        for bound, sign in zip(support.domain, (-1, 1), strict=True):
            gaps = np.abs(sample.t - bound)
            gap = gaps.min(where=gaps > 1e-12, initial=1.0) / 2
            anchors.append(bound + sign * (0.5 / support.scale if support.has_masses else gap))
        return cls(*anchors)

    def _gaps(self, t: np.ndarray) -> list[np.ndarray]:
        """The distance to each bound, taken as 1 at an open end."""
        return [
            (sign * (t - bound)).clip(1e-150, 1e150) if np.isfinite(bound) else np.ones_like(t)
            for bound, sign in ((self.lower, 1), (self.upper, -1))
        ]

    def forward(self, t: np.ndarray) -> np.ndarray:
        below, above = self._gaps(t)
        return np.log(below / above)

    def log_slope(self, t: np.ndarray) -> np.ndarray:
        below, above = self._gaps(t)
        width = self.upper - self.lower
        return np.log((width if np.isfinite(width) else 1.0) / (below * above))

    def inverse(self, s: np.ndarray) -> np.ndarray:
        if np.isinf(self.upper):
            return self.lower + np.exp(np.minimum(s, 300))
        if np.isinf(self.lower):
            return self.upper - np.exp(np.minimum(-s, 300))
        return self.lower + (self.upper - self.lower) * expit(s)


@stored("minimax-frame")
@dataclass(frozen=True)
class Coordinates:
    """What a table's axes measure.

    Attributes
    ----------
    warp : applied to the response first, if any.
    trend : the warped response's centre and spread, if either is used.
    centred, scaled : whether the centre is subtracted, and the rest divided by the spread.
    indexed : whether the centre stands in for all the covariates.
    """

    warp: LogitMap | None = None
    trend: Trend | None = None
    centred: bool = False
    scaled: bool = False
    indexed: bool = False

    def describe(self) -> str:
        used = self.warp, self.centred, self.scaled, self.indexed
        words = "unbounded", "centred", "scaled", "single index"
        return ", ".join(compress(words, used)) or "none"

    def at(self, z: np.ndarray) -> tuple[np.ndarray, LocationScale | None]:
        """The table's covariates, and the shift of the warped response, for each row."""
        if self.trend is None:
            return z, None
        centre, log_spread = (part[:, None] for part in self.trend(z))
        shift = LocationScale(centre, np.exp(log_spread) if self.scaled else 1.0)
        return centre if self.indexed else z, shift if self.centred else None

    def apply(self, z: np.ndarray, t: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The table's covariates and response, and the log slope of the latter in t."""
        covariates, shift = self.at(z)
        s, log_slope = t[:, None], np.zeros((len(t), 1))
        for step in self._maps(shift):
            s, log_slope = step.forward(s), log_slope + step.log_slope(s)
        return covariates, s[:, 0], log_slope[:, 0]

    def restore(self, law: Law, shift: LocationScale | None) -> Law:
        """Carry a law of the table's response back to the line."""
        for step in reversed(self._maps(shift)):
            law = Mapped(law, step)
        return law

    def _maps(self, shift: LocationScale | None) -> list[Map]:
        steps: list[Map | None] = [self.warp, shift]
        return [step for step in steps if step is not None]

    def response_axis(self, s: np.ndarray, compressed: bool, support: Support) -> ResponseAxis:
        if self.warp is None and not self.centred:
            discrete = isinstance(support, Lattice)
            lattice = ((0.5 - support.centre) / support.scale, 1 / support.scale)
            return ResponseAxis.fit(
                s, compressed, support.domain, lattice if discrete else None, np.inf
            )
        widest = self.trend.widest if self.trend and self.scaled else 1.0
        longest_tail = MAX_DECAY / widest if self.warp else np.inf
        return ResponseAxis.fit(s, compressed, (-np.inf, np.inf), None, longest_tail)


def candidate_frames(
    sample: Sample, axes: list[CovariateAxis]
) -> Iterator[tuple[Coordinates, float]]:
    """Yield frames fitted to the sample, with the degrees of freedom that each has used."""
    warps = [None, LogitMap.fit(sample)] if np.isfinite(sample.support.domain).any() else [None]
    for warp in warps:
        yield Coordinates(warp), 0.0
    if sample.rows.effective_size < _ROWS_FOR_TREND:
        return
    model = AdditiveModel(sample.z, axes, sample.rows)
    for warp in warps:
        y, middles = (warp.forward(t) if warp else t for t in (sample.t, sample.middles))
        trend, centre_df, spread_df = model.fit(y, middles)
        yield Coordinates(warp, trend, centred=True), centre_df
        yield Coordinates(warp, trend, centred=True, scaled=True), centre_df + spread_df
        if len(axes) > 1:
            yield Coordinates(warp, trend, indexed=True), centre_df
            yield Coordinates(warp, trend, True, True, indexed=True), centre_df + spread_df
