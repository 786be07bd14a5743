"""What turns coded covariates into laws on a response's support."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import ndtr

from .._storage import stored
from ..columns import Margin, Response, plausible_rows
from ._laws import Law, Mapped, Mixture, Model, Truncated
from ._table import Table

N_COMPLETIONS = 16


@cache
def _standard_normal() -> Table:
    edges = np.linspace(-6, 6, 241)
    return Table.from_masses(edges, np.diff(ndtr(edges))[None])


@stored("marginal-model")
@dataclass(frozen=True)
class MarginalModel:
    """The response's marginal law, whatever the covariates."""

    margin: Margin

    def law(self, z: np.ndarray) -> Law:
        return Mapped(_standard_normal().take(np.zeros(len(z), dtype=int)), self.margin)


@stored("calibration")
@dataclass(frozen=True)
class Calibration:
    """The sorted levels at which held-out rows entered their intervals and their regions."""

    intervals: np.ndarray
    regions: np.ndarray

    @staticmethod
    def adjust(scores: np.ndarray, level: float) -> float:
        """The split-conformal level: the ⌈(n + 1)·level⌉-th smallest score, if there is one."""
        rank = math.ceil((len(scores) + 1) * level - 1e-9)
        return float(scores[max(rank, 1) - 1]) if rank <= len(scores) else 1.0


@stored("predictor")
@dataclass(frozen=True)
class Predictor:
    """A fitted model with all that is needed to ask it about any row.

    Attributes
    ----------
    donors : coded training rows, from which unknown covariates are filled in.
    marginal : the law that stands in for the completions that were not tried.
    """

    response: Response
    model: Model
    donors: np.ndarray
    marginal: MarginalModel
    calibration: Calibration | None = None

    def is_costly(self, z: np.ndarray) -> np.ndarray:
        """Which rows need a mixture of many laws; they must be passed to `law` on their own."""
        return np.isnan(z).any(axis=1)

    def law(self, z: np.ndarray) -> Law:
        if np.isnan(z).any():
            levels = (np.arange(N_COMPLETIONS) + 0.5) / N_COMPLETIONS
            laws = [*map(self.model.law, plausible_rows(z, self.donors, levels))]
            laws.append(self.marginal.law(z))
            law: Law = Mixture(laws, [1 / len(laws)] * len(laws))
        else:
            law = self.model.law(z)
        support = self.response.support
        (lower, upper), (closed_below, closed_above) = support.domain, support.closed_ends
        lower, upper = -np.inf if closed_below else lower, np.inf if closed_above else upper
        return Truncated(law, lower, upper) if np.isfinite([lower, upper]).any() else law
