"""The refined estimator's fitted form: laws at the nodes of a grid of covariates."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..._compiled import compiled, dense
from ...data import Inputs
from ...distribution import Law, Table, mix
from ...storage import stored
from .._axis import place
from ._coordinates import Coordinates

_FINE_LAWS = 512  # Tuned for speed: few enough to stay in the processor's cache.


@compiled
def _interpolate(levels: np.ndarray, sizes: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Interpolate multilinearly between the rows of `levels` at the corners of each cell."""
    d, n = positions.shape
    out = np.zeros((n, levels.shape[1]))
    for i in range(n):
        for corner in range(1 << d):
            weight, node = 1.0, 0
            for j in range(d):
                below, side = int(positions[j, i]), (corner >> j) & 1
                fraction = positions[j, i] - below
                weight *= fraction if side else 1.0 - fraction
                node = node * sizes[j] + below + side
            if weight > 0.0:
                for k in range(levels.shape[1]):
                    out[i, k] += weight * levels[node, k]
    return out


@stored("minimax-grid", version=2, fine_laws=_FINE_LAWS)
@dataclass(frozen=True)
class GridModel:
    """A table of masses, with a row for each combination of `nodes`, in some coordinates.

    `bandwidths` and `kinds` record how it was smoothed.
    """

    coordinates: Coordinates
    nodes: list[np.ndarray]
    edges: np.ndarray
    masses: np.ndarray
    bandwidths: np.ndarray
    kinds: tuple[str, str]

    @cached_property
    def _table(self) -> Table:
        return Table.from_masses(self.edges, self.masses)

    @cached_property
    def _steps(self) -> int:
        return _FINE_LAWS // len(self.nodes[0])

    @cached_property
    def _fine(self) -> Table:
        """With one axis, laws interpolated beforehand, `_steps` to each gap between nodes."""
        return self._between(np.arange((len(self.nodes[0]) - 1) * self._steps + 1) / self._steps)

    def _between(self, *positions: np.ndarray) -> Table:
        sizes = np.array([len(nodes) for nodes in self.nodes])
        levels = _interpolate(self._table.levels, sizes, dense(positions))
        return Table(self._table.edges, levels, np.arange(len(levels)))

    def law(self, inputs: Inputs) -> Law:
        covariates, centering = self.coordinates.at(inputs.matrix)
        positions = list(map(place, self.nodes, covariates.T))
        if len(positions) == 1:
            table = self._fine.take((positions[0] * self._steps + 0.5).astype(np.intp))
        else:
            table = self._between(*positions)
        return self.coordinates.restore(table, centering)

    def describe(self, names: list[str]) -> dict[str, Any]:
        *in_z, in_x = self.bandwidths.tolist()
        named = zip(["centre"] if self.coordinates.indexed else names, in_z, strict=True)
        return {
            "map": self.coordinates.describe(),
            "smoother in z": self.kinds[0],
            "smoother in x": self.kinds[1],
            "bandwidth in z": ", ".join(f"{name} {b:.2g}" for name, b in named),
            "bandwidth in x": in_x,
        }


@stored("minimax-average")
@dataclass(frozen=True)
class SplitAverage:
    """The mixture of the grids that the halves of the rows gave."""

    grids: list[GridModel]
    weights: np.ndarray

    def law(self, inputs: Inputs) -> Law:
        return mix([grid.law(inputs) for grid in self.grids], self.weights)

    def details(self, names: list[str]) -> dict[str, Any]:
        halves = [grid.describe(names) for grid in self.grids]
        table = {key: [half[key] for half in halves] for key in halves[0]}
        return {"halves": {"weight": self.weights.tolist(), **table}}
