"""The law of a response given its inputs, from vines on both. Variable 0 is the response."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.special import ndtr, ndtri

from ..._compiled import dense
from ..._numerics import thinning
from ...data import Inputs, Ranks
from ...distribution import Law, Mapped, Margin, ResponseLaw, Table
from ...storage import stored
from .._sample import Sample
from ._controls import Vine, VineControls
from ._forest import ForestControls, ForestSelection, Scorer, grow_forest
from ._grid import EDGE, REACH
from ._latent import redraw_latent_values

# The nodes at which a conditional density is evaluated, in normal scores. Tuned for speed.
_NODES_PER_WIDTH = 4  # of the conditional law,
_WIDTHS = (0.1, 0.45)  # whose standard deviation is taken to lie between these
_TAIL_NODES = np.array([0.15, 0.35, 0.6, 0.9, 1.25, 1.65, 2.15, 2.75])  # beyond the tables' reach
_WIDTH_ROWS = 5000


@stored("copula-transform")
@dataclass(frozen=True)
class CopulaTransform:
    """The margins that make pseudo-observations of rows, and the response's nodes."""

    margin: Margin
    ranks: Ranks
    nodes: np.ndarray

    @classmethod
    def fit(
        cls, sample: Sample, rng: np.random.Generator, coarse: bool = False
    ) -> tuple["CopulaTransform", np.ndarray]:
        """Also return the pseudo-observations. If `coarse`, take half the nodes."""
        z, weights = sample.inputs.matrix, sample.weights
        margin, ranks = Margin.fit(sample.t, weights, sample.support), Ranks.fit(z, weights)
        u = np.vstack([ndtr(margin.forward(sample.t)), ranks.pseudo_observations(z).T])
        u = dense(u.clip(EDGE, 1 - EDGE))
        u = redraw_latent_values(u, weights, {0: (margin, sample.support)}, rng)
        return cls(margin, ranks, _nodes(u, step=2 if coarse else 1)), u

    def pseudo_observations(self, inputs: Inputs) -> np.ndarray:
        """Those of the inputs, below a placeholder for the response."""
        placeholder = np.full(len(inputs), 0.5)
        return dense(np.vstack([placeholder, self.ranks.pseudo_observations(inputs.matrix).T]))

    @cached_property
    def _levels(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The nodes on (0, 1), half the width of each bin, and the trapezoid rule's weights."""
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


def _nodes(u: np.ndarray, step: int) -> np.ndarray:
    """Every `step`-th of the nodes that resolve the conditional law of a Gaussian copula."""
    response, *others = ndtri(u[:, thinning(u.shape[1], _WIDTH_ROWS)])
    design = np.column_stack([*others, np.ones(len(response))])
    width = np.std(response - design @ np.linalg.lstsq(design, response)[0])
    spacing = np.clip(width, *_WIDTHS) / _NODES_PER_WIDTH * step
    body = np.linspace(-REACH, REACH, 1 + round(2 * REACH / spacing))
    tail = REACH + _TAIL_NODES[step - 1 :: step]
    return np.r_[-tail[::-1], body, tail]


@stored("vine-model", version=2)
@dataclass(frozen=True)
class VineModel:
    """One vine or a forest of them, with how the forest was selected."""

    transform: CopulaTransform
    vines: list[Vine]
    selection: ForestSelection | None = None

    def law(self, inputs: Inputs) -> Law:
        return self.transform.law(self.vines, self.transform.pseudo_observations(inputs))

    def details(self, names: list[str]) -> dict[str, object]:
        if self.selection:
            return self.selection.details()
        trees = self.vines[0].trees
        return {"trees": len(trees), "pair copulas": sum(map(len, trees))}


@dataclass(frozen=True)
class VineLearner:
    """Fits one vine or, if there are controls for one, a forest."""

    vine: VineControls
    forest: ForestControls | None = None

    def fit(self, sample: Sample, rng: np.random.Generator) -> VineModel:
        transform, u = CopulaTransform.fit(sample, rng)
        vine = self.vine.for_regression()
        if self.forest is None:
            return VineModel(transform, [vine.fit(u, sample.weights)])
        validation = partial(_validation, sample, rng)
        return VineModel(
            transform, *grow_forest(self.forest, vine, u, sample.rows, validation, rng)
        )


def _validation(
    sample: Sample, rng: np.random.Generator, train: np.ndarray, test: np.ndarray
) -> tuple[np.ndarray, Scorer]:
    transform, u = CopulaTransform.fit(sample.take(train), rng, coarse=True)
    held_out, observed = transform.pseudo_observations(sample.inputs[test]), sample.observed[test]

    def score(vine: Vine) -> np.ndarray:
        law = ResponseLaw(transform.law([vine], held_out), sample.support)
        return law.log_likelihood(observed[:, None])[:, 0]

    return u, score
