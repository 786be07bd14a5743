"""The noise of the process, whose log variance is linear in the features and curved in the mean."""

from dataclasses import dataclass

import numpy as np

from ...storage import stored

# Tuned on the benchmark tables. Distances are in standard deviations.
_KNOT_LEVELS = (0.25, 0.5, 0.75)  # of the location
_CORNER_WIDTH = 0.3
_REACH = 3.0  # terms level off smoothly towards this, so that the noise stays bounded

N_LOCATION_TERMS = 1 + len(_KNOT_LEVELS)


@stored("process-noise-design", corner_width=_CORNER_WIDTH, reach=_REACH)
@dataclass(frozen=True)
class NoiseDesign:
    """What standardises the location, the knots of its hinges, and the means of those."""

    mean: float
    sd: float
    knots: np.ndarray
    offsets: np.ndarray

    @classmethod
    def fit(cls, location: np.ndarray) -> "NoiseDesign":
        mean, sd = float(location.mean()), float(location.std()) or 1.0
        standard = _levelled((location - mean) / sd)
        knots = np.quantile(standard, _KNOT_LEVELS)
        return cls(mean, sd, knots, _hinges(standard, knots).mean(axis=0))

    def terms(self, features: np.ndarray, location: np.ndarray) -> np.ndarray:
        standard = _levelled((location - self.mean) / self.sd)
        hinges = _hinges(standard, self.knots) - self.offsets
        return np.column_stack([_levelled(features), standard, hinges])


def _levelled(x: np.ndarray) -> np.ndarray:
    return _REACH * np.tanh(x / _REACH)


def _hinges(x: np.ndarray, knots: np.ndarray) -> np.ndarray:
    return np.hypot(x[:, None] - knots, _CORNER_WIDTH) / 2


@stored("process-noise")
@dataclass(frozen=True)
class Noise:
    """The coefficients of the log variance."""

    intercept: float
    slopes: np.ndarray

    def variance(self, terms: np.ndarray) -> np.ndarray:
        return np.exp(self.intercept + terms @ self.slopes)
