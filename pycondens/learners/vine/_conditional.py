"""The law of a response given covariates, from vines on both. Variable 0 is the response."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri

from ..._compiled import dense
from ...data import Margin, Ranks, Sample
from ...distribution import Law, Mapped, ResponseLaw, Table
from ...storage import stored
from ._controls import Vine
from ._forest import ForestSelection
from ._grid import EDGE, REACH
from ._latent import redraw_latent_values

_TAIL_NODES = np.array([0.15, 0.35, 0.6, 0.9, 1.25, 1.65, 2.15, 2.75])


@stored("cube")
@dataclass(frozen=True)
class CopulaTransform:
    """The margins that take rows to the unit cube, and the response's nodes in normal scores."""

    margin: Margin
    ranks: Ranks
    nodes: np.ndarray

    @classmethod
    def fit(
        cls, sample: Sample, rng: np.random.Generator, coarse: bool = False
    ) -> tuple["CopulaTransform", np.ndarray]:
        """Return the cube and the points on it. Half the nodes, if `coarse`, can compare vines."""
        margin = Margin.fit(sample.t, sample.weights, sample.support)
        ranks = Ranks.fit(sample.z, sample.weights)
        scores = margin.forward(sample.t)
        u = dense(
            np.vstack([ndtr(scores), ranks.pseudo_observations(sample.z).T]).clip(EDGE, 1 - EDGE)
        )
        u = redraw_latent_values(u, sample.weights, {0: (margin, sample.support)}, rng)
        # Nodes must resolve the conditional law; a Gaussian copula gives an idea of its width.
        few = slice(None, None, 1 + len(scores) // 5000)
        target, *others = ndtri(u[:, few])
        design = np.column_stack([*others, np.ones(len(target))])
        width = np.std(target - design @ np.linalg.lstsq(design, target)[0])
        spacing = np.clip(width, 0.1, 0.45) / 4 * (1 + coarse)
        body = np.linspace(-REACH, REACH, 1 + round(2 * REACH / spacing))
        tail = REACH + (_TAIL_NODES[1::2] if coarse else _TAIL_NODES)
        nodes = np.r_[-tail[::-1], body, tail]
        return cls(margin, ranks, nodes), u

    def points(self, z: np.ndarray) -> np.ndarray:
        """Covariates on the cube, below a placeholder for the response."""
        return dense(np.vstack([np.full(len(z), 0.5), self.ranks.pseudo_observations(z).T]))

    @cached_property
    def _levels(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The nodes on (0, 1), half the width of each cell, and the trapezoid rule's weights."""
        levels = ndtr(self.nodes)
        return levels, np.diff(levels) / 2, np.convolve(np.diff(levels), [0.5, 0.5])

    def law(self, vines: list[Vine], u: np.ndarray) -> Law:
        """The average of the vines' conditional densities."""
        levels, halves, quadrature = self._levels
        density = np.zeros((u.shape[1], len(levels)))
        for vine in vines:
            slices = vine.slices(u, levels)
            slices /= np.einsum("ij,j->i", slices, quadrature)[:, None]
            density += slices
        masses = (density[:, 1:] + density[:, :-1]) * halves
        return Mapped(Table.from_masses(self.nodes, masses), self.margin)


@stored("vine-model")
@dataclass(frozen=True)
class VineModel:
    """One vine or a forest of them, with how the forest was selected."""

    cube: CopulaTransform
    vines: list[Vine]
    selection: ForestSelection | None = None

    def law(self, z: np.ndarray) -> Law:
        return self.cube.law(self.vines, self.cube.points(z))


def conditional_trial(
    sample: Sample, rng: np.random.Generator, train: np.ndarray, test: np.ndarray
) -> tuple[np.ndarray, Callable[[Vine], np.ndarray]]:
    """The `Trial` of a regression forest."""
    cube, u = CopulaTransform.fit(sample.take(train), rng, coarse=True)
    points, x = cube.points(sample.z[test]), sample.support.value(sample.t[test, None])
    return u, lambda vine: ResponseLaw(cube.law([vine], points), sample.support).log_likelihood(x)[
        :, 0
    ]
