"""Members of the residual as one table, which is far quicker to invert than their mixture."""

from dataclasses import dataclass, replace
from typing import get_args

import numpy as np

from ..data import Inputs, Part
from ..distribution import Law, Margin, Model, Table, mix
from ..learners import Sample
from ..storage import stored
from ._view import MemberModel, View

# Tuned for speed: the table's knots, as normal scores of the residual.
_TAIL_SCORES = np.linspace(3.2, 6, 15)
_SCORES = np.r_[-_TAIL_SCORES[::-1], np.linspace(-3, 3, 91), _TAIL_SCORES]


@stored("pooled-model")
@dataclass(frozen=True)
class PooledModel:
    """The law that meets a mixture of models at `knots`, which all rows share."""

    models: list[Model]
    weights: np.ndarray
    knots: np.ndarray

    def law(self, inputs: Inputs) -> Law:
        mixture = mix([model.law(inputs) for model in self.models], self.weights)
        levels = np.maximum.accumulate(mixture.cdf(self.knots[None]), axis=1).clip(0, 1)
        return Table(self.knots[None], levels, np.arange(len(inputs)))


def pool_residuals(
    members: list[MemberModel], weights: np.ndarray, sample: Sample
) -> tuple[list[Model], np.ndarray]:
    """The same mixture, with a single model in place of all those of the residual."""
    is_pooled = np.array([member.view.working_scale is not None for member in members])
    if is_pooled.sum() < 2:
        return list(members), weights
    pooled = [members[k] for k in np.flatnonzero(is_pooled)]
    view, share = View(get_args(Part), None, pooled[0].view.working_scale), weights[is_pooled].sum()
    residuals = view.sample(sample)
    pool = PooledModel(
        [replace(member, view=replace(member.view, working_scale=None)) for member in pooled],
        weights[is_pooled] / share,
        Margin.fit(residuals.t, residuals.weights, residuals.support).inverse(_SCORES),
    )
    others = [members[k] for k in np.flatnonzero(~is_pooled)]
    return [MemberModel(view, pool), *others], np.r_[share, weights[~is_pooled]]
