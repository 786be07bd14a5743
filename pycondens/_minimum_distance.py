"""Minimum-distance selection among candidate densities. See docs/minimax.md.

The rules are Yatracos's (1985), its own-pair form after Mahalanabis & Štefankovič (2008), and the
held-out likelihood for comparison.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ._compiled import compiled, dense
from ._numerics import TINY
from ._work import row_blocks

RULES = ("own-pair", "yatracos", "likelihood")

# Tuned on the known densities: over √n, the floor of a density, so that no stray row decides.
LIKELIHOOD_FLOOR = 0.1
_BLOCK_PLACES = 2048  # Tuned for speed.


@compiled
def _own_pair(
    heights: np.ndarray, volumes: np.ndarray, observed: np.ndarray, order: np.ndarray, prune: bool
) -> np.ndarray:
    """Each candidate's distance; if `prune`, only a lower bound for those that cannot win."""
    distances = np.zeros(len(heights))
    rivals, best = order.copy(), np.inf
    for k in order:
        for turn in range(len(rivals)):
            j, total = rivals[turn], 0.0
            for p in range(len(volumes)):
                own, other = heights[k, p], heights[j, p]
                total += ((own > other) - (own < other)) * (own * volumes[p] - observed[p])
            if abs(total) > distances[k]:
                distances[k] = abs(total)
            if prune and distances[k] >= best:
                rivals[turn], rivals[0] = rivals[0], j  # it may well knock out the next one too
                break
        best = min(best, float(distances[k]))
    return distances


@dataclass(frozen=True)
class MinimumDistanceSelector:
    """Candidates and held-out rows, reduced to P places in the space of (x, z).

    Attributes
    ----------
    heights : (N, P) the candidates' densities, on any scale that they share at each place.
    volumes : (P,) what turns a height into probability, with z as in the held-out rows.
    observed : (P,) the share of those rows at each place.
    n_rows : their effective number.
    """

    heights: np.ndarray
    volumes: np.ndarray
    observed: np.ndarray
    n_rows: float

    @classmethod
    def on_table(
        cls, masses: np.ndarray, counts: np.ndarray, n_rows: float
    ) -> "MinimumDistanceSelector":
        """Compare (N, cells, bins) conditional masses with (cells, bins) held-out weights."""
        shares = counts / counts.sum()
        volumes = np.repeat(shares.sum(axis=1), shares.shape[1])
        return cls(masses.reshape(len(masses), -1), volumes, shares.ravel(), n_rows)

    def winner(self, rule: str) -> int:
        """The candidate that the rule chooses."""
        return self.least(self.distances(rule, prune=True))

    def least(self, distances: np.ndarray) -> int:
        """The candidate at the least distance; of several, the likeliest."""
        return int(self._order[distances[self._order].argmin()])

    def distances(self, rule: str, prune: bool = False) -> np.ndarray:
        """What the rule minimises, for each candidate."""
        if rule == "likelihood":
            return self._log_losses
        if rule == "yatracos":
            return self._yatracos()
        heights = dense(self.heights, np.float32)
        return _own_pair(heights, dense(self.volumes), dense(self.observed), self._order, prune)

    @cached_property
    def _order(self) -> np.ndarray:
        return np.argsort(self._log_losses, kind="stable")

    @cached_property
    def _log_losses(self) -> np.ndarray:
        """Mean negative log ratios to the candidates' average, floored against stray rows."""
        seen = np.flatnonzero(self.observed)
        heights = self.heights[:, seen].astype(float)
        ratios = heights / (heights.mean(axis=0) + TINY)
        return -np.log(ratios + LIKELIHOOD_FLOOR / np.sqrt(self.n_rows)) @ self.observed[seen]

    def _yatracos(self) -> np.ndarray:
        n = len(self.heights)
        errors = np.zeros((n, n, n))  # on the set where i exceeds j, of candidate k
        for part in row_blocks(len(self.volumes), _BLOCK_PLACES):
            heights = self.heights[:, part]
            excess = (heights * self.volumes[part] - self.observed[part]).T.astype(np.float32)
            for i in range(n):
                errors[i] += (heights[i] > heights).astype(np.float32) @ excess
        return np.abs(errors).max(axis=(0, 1))
