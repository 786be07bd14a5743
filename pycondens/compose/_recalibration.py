"""Recalibrating a law by scaling the log-odds of its cdf.

An average of calibrated laws is too wide (Gneiting & Ranjan 2013), and so is a law of
out-of-fold errors once the folds are averaged.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from ..distribution import Law

# Tuned on the benchmark tables.
_LEVELS = np.array([0.5, 0.8, 0.9])  # of the central intervals whose coverage is matched
_STANDARD_ERRORS = 1  # within this many of 1, the power is left at 1
_POWERS = (0.8, 1.6)

# Derived: they keep log-odds and quotients finite.
_EDGE, _PIT_EDGE = 1e-12, 1e-9
_MIN_LOG_ODDS = 1e-3
_MIN_STATISTIC = 1e-12


def _scale_log_odds(p: np.ndarray, power: float) -> np.ndarray:
    return expit(power * logit(p.clip(0, 1)))


@dataclass(frozen=True)
class Recalibrated:
    """The law whose cdf has `power` times the log-odds of that of `inner`."""

    inner: Law
    power: float

    def cdf(self, t: np.ndarray, upper: bool = False) -> np.ndarray:
        return _scale_log_odds(self.inner.cdf(t, upper), self.power)

    def logpdf(self, t: np.ndarray) -> np.ndarray:
        p = self.inner.cdf(t).clip(_EDGE, 1 - _EDGE)
        normaliser = p**self.power + (1 - p) ** self.power
        log_slope = (self.power - 1) * np.log(p * (1 - p)) - 2 * np.log(normaliser)
        return self.inner.logpdf(t) + log_slope + np.log(self.power)

    def quantile(self, p: np.ndarray) -> np.ndarray:
        return self.inner.quantile(_scale_log_odds(p, 1 / self.power))

    def knots(self) -> tuple[np.ndarray, np.ndarray]:
        points, levels = self.inner.knots()
        return points, _scale_log_odds(levels, self.power)


def calibrating_power(pit: np.ndarray, weights: np.ndarray, n: float) -> float:
    """The power that gives central intervals their coverage, as far as the evidence goes."""
    log_odds = np.abs(logit(pit.clip(_PIT_EDGE, 1 - _PIT_EDGE)))
    found = np.quantile(log_odds, _LEVELS, weights=weights, method="inverted_cdf")
    log_power = np.log(logit((1 + _LEVELS) / 2) / np.maximum(found, _MIN_LOG_ODDS)).mean()
    # Its standard error is about 1/√n, by which it is shrunk as in James and Stein's estimator.
    shrinkage = max(1 - _STANDARD_ERRORS**2 / (n * log_power**2 + _MIN_STATISTIC), 0.0)
    return float(np.exp(log_power * shrinkage).clip(*_POWERS))
