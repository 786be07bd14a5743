"""Recalibrating a law by scaling the log-odds of its cdf.

An average of calibrated laws is too wide (Gneiting & Ranjan 2013), and so is a law of
out-of-fold errors once the folds are averaged.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from ..distribution import Law

_LEVELS = np.array([0.8, 0.9, 0.95])


@dataclass(frozen=True)
class Recalibrated:
    """The law whose cdf has `power` times the log-odds of that of `inner`."""

    inner: Law
    power: float

    def _bend(self, p: np.ndarray, power: float) -> np.ndarray:
        return expit(power * logit(p.clip(0, 1)))

    def cdf(self, t: np.ndarray, upper: bool = False) -> np.ndarray:
        return self._bend(self.inner.cdf(t, upper), self.power)

    def logpdf(self, t: np.ndarray) -> np.ndarray:
        p = self.inner.cdf(t).clip(1e-12, 1 - 1e-12)
        log_slope = (self.power - 1) * np.log(p * (1 - p)) - 2 * np.log(
            p**self.power + (1 - p) ** self.power
        )
        return self.inner.logpdf(t) + log_slope + np.log(self.power)

    def quantile(self, p: np.ndarray) -> np.ndarray:
        return self.inner.quantile(self._bend(p, 1 / self.power))

    def knots(self) -> tuple[np.ndarray, np.ndarray]:
        points, levels = self.inner.knots()
        return points, self._bend(levels, self.power)


def calibrating_power(pit: np.ndarray, weights: np.ndarray, n: float) -> float:
    """The power that gives wide central intervals their coverage, if the evidence is clear."""
    reach = np.quantile(
        np.abs(logit(pit.clip(1e-9, 1 - 1e-9))), _LEVELS, weights=weights, method="inverted_cdf"
    )
    log_power = np.log(logit((1 + _LEVELS) / 2) / np.maximum(reach, 1e-3)).mean()
    # Its standard error is about 1/√n; within two of them, nothing is changed.
    shrunk = log_power * max(1 - 4 / (n * log_power**2 + 1e-12), 0.0)
    return float(np.exp(shrunk).clip(0.8, 1.6))
