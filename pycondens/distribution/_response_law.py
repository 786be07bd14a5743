"""Answers in the response's own units, for one block of rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..data import Lattice, Support
from ._discretization import Discretization
from ._laws import Law, mass_between
from ._regions import DensityProfile


@dataclass(frozen=True)
class ResponseLaw:
    """Arguments have shape (n, k) or (1, k), and results (n, k)."""

    law: Law
    support: Support

    def latent_interval(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The stretch of each value; one at an end of the support runs on to infinity."""
        support = self.support
        with np.errstate(over="ignore"):
            low, high = support.latent_interval(x)
        if support.has_masses:
            low = np.where(x <= support.lower, -np.inf, np.where(x > support.upper, np.inf, low))
            high = np.where(x < support.lower, -np.inf, np.where(x >= support.upper, np.inf, high))
        return low, high

    def cdf(self, x: np.ndarray) -> np.ndarray:
        return self.law.cdf(self.latent_interval(x)[1]).clip(0, 1)

    def sf(self, x: np.ndarray) -> np.ndarray:
        return self.law.cdf(self.latent_interval(x)[1], upper=True).clip(0, 1)

    def below(self, x: np.ndarray) -> np.ndarray:
        """The probability of a value strictly below x."""
        return self.law.cdf(self.latent_interval(x)[0]).clip(0, 1)

    def _carries_mass(self, x: np.ndarray) -> np.ndarray:
        low, high = self.support.latent_interval(x)
        return low < high

    def pmf(self, x: np.ndarray) -> np.ndarray:
        return np.where(
            self._carries_mass(x), mass_between(self.law, *self.latent_interval(x)), 0.0
        )

    def logpdf(self, x: np.ndarray) -> np.ndarray:
        support = self.support
        with np.errstate(over="ignore"):
            t = support.latent_interval(x)[0]
        possible = (x >= support.lower) & (x <= support.upper) & (not isinstance(support, Lattice))
        if support.has_masses:
            # At an atom, the density is its limit from within the support.
            past = support.latent_interval(x)[1] + 1e-9
            t = np.where(self._carries_mass(x), np.where(x < support.upper, past, t - 1e-9), t)
        return np.where(possible, self.law.logpdf(t) - np.log(support.scale), -np.inf)

    def log_likelihood(self, x: np.ndarray) -> np.ndarray:
        if not self.support.has_masses:
            return self.logpdf(x)
        log_mass = np.log(np.maximum(self.pmf(x), 1e-300))
        return np.where(self._carries_mass(x), log_mass, self.logpdf(x))

    def quantile(self, p: np.ndarray) -> np.ndarray:
        x = self.support.value(self.law.quantile(p.clip(1e-15, 1 - 1e-15)))
        return np.where(p <= 0, self.support.lower, np.where(p >= 1, self.support.upper, x))

    @cached_property
    def cells(self) -> Discretization:
        return Discretization.cut(self.law, self.support)

    @property
    def profile(self) -> DensityProfile:
        return DensityProfile.trace(self.law, self.cells, self.support)

    def expected_shortfall(self, p: np.ndarray) -> np.ndarray:
        # Q(p) + E max(X - Q(p), 0) / (1 - p) equals the integral of Q, with or without masses.
        q = self.quantile(np.maximum(p, 1e-9))
        return q + self.cells.excess(q) / (1 - p)
