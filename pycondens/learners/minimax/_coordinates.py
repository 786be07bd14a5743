"""The changes of variables under which a conditional law may be simplest to tabulate."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from scipy.special import expit

from ...distribution import Law, LocationScale, Map, Mapped, Support
from ...storage import stored
from .._axis import CovariateAxis
from .._sample import Sample
from ..splines import AdditiveModel, Trend
from ._axes import MAX_DECAY, ResponseAxis

_ROWS_FOR_TREND = 12  # Tuned by judgement.

# Derived: they keep a ratio of distances and an exponential finite, and allow for rounding.
_DISTANCES = (1e-150, 1e150)
_MAX_EXPONENT = 300
_ON_BOUND = 1e-12


@stored("minimax-logit")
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
            distances = np.abs(sample.t - bound)
            offset = distances.min(where=distances > _ON_BOUND, initial=1.0) / 2
            anchors.append(bound + sign * (0.5 / support.scale if support.has_masses else offset))
        return cls(*anchors)

    def _distances(self, t: np.ndarray) -> list[np.ndarray]:
        """The distance to each bound, taken as 1 at an open end."""
        return [
            (sign * (t - bound)).clip(*_DISTANCES) if np.isfinite(bound) else np.ones_like(t)
            for bound, sign in ((self.lower, 1), (self.upper, -1))
        ]

    def forward(self, t: np.ndarray) -> np.ndarray:
        below, above = self._distances(t)
        return np.log(below / above)

    def log_slope(self, t: np.ndarray) -> np.ndarray:
        below, above = self._distances(t)
        width = self.upper - self.lower
        return np.log((width if np.isfinite(width) else 1.0) / (below * above))

    def inverse(self, s: np.ndarray) -> np.ndarray:
        if np.isinf(self.upper):
            return self.lower + np.exp(np.minimum(s, _MAX_EXPONENT))
        if np.isinf(self.lower):
            return self.upper - np.exp(np.minimum(-s, _MAX_EXPONENT))
        return self.lower + (self.upper - self.lower) * expit(s)


@stored("minimax-coordinates")
@dataclass(frozen=True)
class Coordinates:
    """What a table's axes measure.

    Attributes
    ----------
    logit : applied to the response first, if any.
    trend : the location and scale of the result, if either is used.
    centered, scaled : whether that location is subtracted, and the rest divided by the scale.
    indexed : whether the location stands in for all the covariates, as a single index.
    """

    logit: LogitMap | None = None
    trend: Trend | None = None
    centered: bool = False
    scaled: bool = False
    indexed: bool = False

    def describe(self) -> str:
        used = self.logit, self.centered, self.scaled, self.indexed
        words = "unbounded", "centred", "scaled", "single index"
        return ", ".join(compress(words, used)) or "none"

    def at(self, z: np.ndarray) -> tuple[np.ndarray, LocationScale | None]:
        """The table's covariates, and the map that centres the response, for each row."""
        if self.trend is None:
            return z, None
        location, log_scale = (part[:, None] for part in self.trend.predict(z))
        centering = LocationScale(location, np.exp(log_scale) if self.scaled else 1.0)
        return location if self.indexed else z, centering if self.centered else None

    def apply(self, z: np.ndarray, t: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The table's covariates and response, and the log slope of the latter in t."""
        covariates, centering = self.at(z)
        s, log_slope = t[:, None], np.zeros((len(t), 1))
        for step in self._maps(centering):
            s, log_slope = step.forward(s), log_slope + step.log_slope(s)
        return covariates, s[:, 0], log_slope[:, 0]

    def restore(self, law: Law, centering: LocationScale | None) -> Law:
        """Carry a law of the table's response back to the latent scale."""
        for step in reversed(self._maps(centering)):
            law = Mapped(law, step)
        return law

    def _maps(self, centering: LocationScale | None) -> list[Map]:
        steps: list[Map | None] = [self.logit, centering]
        return [step for step in steps if step is not None]

    def response_axis(self, s: np.ndarray, compressed: bool, support: Support) -> ResponseAxis:
        if self.logit is None and not self.centered:
            return ResponseAxis.fit(s, compressed, support.domain, support.latent_lattice, np.inf)
        max_scale = self.trend.max_scale if self.trend and self.scaled else 1.0
        longest_tail = MAX_DECAY / max_scale if self.logit else np.inf
        return ResponseAxis.fit(s, compressed, (-np.inf, np.inf), None, longest_tail)


def candidate_coordinates(
    sample: Sample, axes: list[CovariateAxis]
) -> Iterator[tuple[Coordinates, float]]:
    """Yield coordinates fitted to the sample, with the degrees of freedom that each has used."""
    logits = [None, LogitMap.fit(sample)] if np.isfinite(sample.support.domain).any() else [None]
    for logit in logits:
        yield Coordinates(logit), 0.0
    if sample.rows.effective_size < _ROWS_FOR_TREND:
        return
    model = AdditiveModel(sample.inputs.matrix, axes, sample.rows)
    for logit in logits:
        y, midpoints = (logit.forward(t) if logit else t for t in (sample.t, sample.midpoints))
        trend, location_df, scale_df = model.fit(y, midpoints)
        standardised = Coordinates(logit, trend, centered=True, scaled=True)
        yield Coordinates(logit, trend, centered=True), location_df
        yield standardised, location_df + scale_df
        if len(axes) > 1:
            yield Coordinates(logit, trend, indexed=True), location_df
            yield replace(standardised, indexed=True), location_df + scale_df
