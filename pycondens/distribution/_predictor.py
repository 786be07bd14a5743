"""What turns coded covariates into laws on a response's support."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from ..data import Margin, Response, Support, plausible_rows
from ..storage import stored
from ._laws import Law, Mixture, Model, Truncated

N_COMPLETIONS = 16


@dataclass(frozen=True)
class MarginLaw:
    """The law that a margin stands for, repeated for each row."""

    margin: Margin
    n_rows: int = 1

    def cdf(self, t: np.ndarray, upper: bool = False) -> np.ndarray:
        return self._repeat(ndtr((-1 if upper else 1) * self.margin.forward(t)))

    def logpdf(self, t: np.ndarray) -> np.ndarray:
        return self._repeat(self.margin.logpdf(t))

    def quantile(self, p: np.ndarray) -> np.ndarray:
        return self._repeat(self.margin.inverse(ndtri(p)))

    def knots(self) -> tuple[np.ndarray, np.ndarray]:
        scores = np.linspace(-6, 6, 241)[None]
        return self.margin.inverse(scores), self._repeat(ndtr(scores))

    def _repeat(self, values: np.ndarray) -> np.ndarray:
        return np.array(np.broadcast_to(values, (self.n_rows, values.shape[1])), order="C")


@stored("marginal-model")
@dataclass(frozen=True)
class MarginalModel:
    """The response's marginal law, whatever the covariates."""

    margin: Margin

    def law(self, z: np.ndarray) -> Law:
        return MarginLaw(self.margin, len(z))


def bounded(law: Law, support: Support) -> Law:
    """Take away what lies past a bound, unless a mass at the bound is there to take it in."""
    (lower, upper), (closed_below, closed_above) = support.domain, support.closed_ends
    lower, upper = -np.inf if closed_below else lower, np.inf if closed_above else upper
    return Truncated(law, lower, upper) if np.isfinite([lower, upper]).any() else law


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
        return bounded(law, self.response.support)
