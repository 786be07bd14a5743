"""Laws cut into small bins of known mass, from which integrals are read."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._compiled import compiled, dense
from .._numerics import TINY
from .._spline import end_slopes
from ._laws import Law
from ._support import Support

_MAX_LEAN = 0.25  # Tuned by judgement: a bin's mean stays in the middle half of it.


@compiled
def _means(
    knots: np.ndarray, levels: np.ndarray, least: np.ndarray, greatest: np.ndarray
) -> np.ndarray:
    """The mean of each bin, which leans towards its denser end."""
    out = np.empty((len(levels), levels.shape[1] - 1))
    for i in range(len(levels)):
        row = i if len(knots) > 1 else 0
        t, p = knots[row], levels[i]
        for j in range(out.shape[1]):
            left, right = end_slopes(t, p, j)
            # A linear density from `left` to `right` has its mean at ½ + (right − left) / 12.
            lean = 0.5 + min(max((right - left) / 12.0, -_MAX_LEAN), _MAX_LEAN)
            out[i, j] = least[row, j] + lean * (greatest[row, j] - least[row, j])
    return out


@compiled
def _excess(
    least: np.ndarray, greatest: np.ndarray, means: np.ndarray, masses: np.ndarray, x: np.ndarray
) -> np.ndarray:
    out = np.empty(x.shape)
    for i in range(x.shape[0]):
        row = i if len(least) > 1 else 0
        for k in range(x.shape[1]):
            total = 0.0
            for j in range(masses.shape[1] - 1, -1, -1):
                a, b = least[row, j], greatest[row, j]
                if b < x[i, k]:
                    break
                if a >= x[i, k]:
                    total += masses[i, j] * (means[i, j] - x[i, k])
                else:
                    total += masses[i, j] * (means[i, j] - a) * ((b - x[i, k]) / (b - a)) ** 2
            out[i, k] = total
    return out


@dataclass(frozen=True)
class Discretization:
    """Consecutive bins that hold each row's law.

    Attributes
    ----------
    knots, levels : the bins' ends on the latent scale, (n, K) or (1, K), and the (n, K) cdf there.
    least, greatest : the range of response values in each bin; one value for a mass.
    """

    knots: np.ndarray
    levels: np.ndarray
    least: np.ndarray
    greatest: np.ndarray

    @classmethod
    def cut(cls, law: Law, support: Support) -> "Discretization":
        knots, levels = law.knots()
        if support.has_masses:
            knots = support.align(knots)
            levels = law.cdf(knots)
        levels = np.array(levels, order="C")
        levels[:, 0], levels[:, -1] = 0.0, 1.0
        return cls(dense(knots), levels, *map(dense, support.bin_values(knots)))

    @cached_property
    def masses(self) -> np.ndarray:
        return np.maximum(np.diff(self.levels, axis=1), 0.0)

    @cached_property
    def means(self) -> np.ndarray:
        return _means(self.knots, self.levels, self.least, self.greatest)

    def mean(self) -> np.ndarray:
        return np.einsum("ij,ij->i", self.masses, self.means)

    def std(self) -> np.ndarray:
        unit = self.greatest[:, -1:] - self.least[:, :1] + TINY  # squares must not overflow
        between = ((self.means - self.mean()[:, None]) / unit) ** 2
        within = ((self.greatest - self.least) / unit) ** 2 / 12  # a uniform law's variance
        return np.sqrt(np.einsum("ij,ij->i", self.masses, between + within)) * unit[:, 0]

    def excess(self, x: np.ndarray) -> np.ndarray:
        """E max(X - x, 0)."""
        x = dense(np.broadcast_to(x, (len(self.levels), x.shape[1])))
        return _excess(self.least, self.greatest, self.means, self.masses, x)

    def crps(self, x: np.ndarray) -> np.ndarray:
        """E|X - x| - E|X - X'| / 2 (Gneiting & Raftery 2007)."""
        mean = self.mean()[:, None]
        between = (self.levels[:, 1:] + self.levels[:, :-1] - 1) * (self.means - mean)
        within = self.masses * (self.greatest - self.least) / 6  # half its E|X - X'|
        spread = np.einsum("ij,ij->i", self.masses, between + within)[:, None]
        finite = np.where(np.isfinite(x), x, 0.0)
        score = np.maximum(2 * self.excess(finite) - (mean - finite) - spread, 0.0)
        return np.where(np.isfinite(x), score, np.inf)
