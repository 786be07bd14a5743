"""Pairing predicted distributions with what was observed."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._checks import check_weights
from ..data import Response
from ..distribution import Distribution, JointDistribution
from ..estimators import response_frame

AnyDistribution = Distribution | JointDistribution


def marginals(law: AnyDistribution) -> list[Distribution]:
    """The distribution of each response."""
    return [law] if isinstance(law, Distribution) else [*map(law.marginal, law.names)]


@dataclass(frozen=True)
class Outcomes:
    """The rows that can be scored.

    Attributes
    ----------
    law : their predicted distribution.
    x : (n, d) their responses, with levels as codes.
    weights : (n,) their case weights, with mean 1.
    rows : (n,) their positions among the rows that were given.
    """

    law: AnyDistribution
    x: np.ndarray
    weights: np.ndarray
    rows: np.ndarray

    @classmethod
    def pair(cls, law: AnyDistribution, y: Any, sample_weight: Any = None) -> "Outcomes":
        """Leave out rows of no weight and, with a warning, those with a missing response."""
        frame, responses = response_frame(y, len(law)), _responses(law)
        names = [response.column.name for response in responses]
        if set(names) <= set(frame.columns):
            frame = frame[names]
        if frame.shape[1] != len(names):
            raise ValueError(f"`y` must hold the responses {names}, not {frame.shape[1]} columns.")
        columns = zip(responses, frame.items(), strict=True)
        x = np.column_stack([r.column.read(v, refuse_unseen=True) for r, (_, v) in columns])
        missing = np.isnan(x).any(axis=1)
        if missing.all():
            raise ValueError(f"There is no row with an observed {' and '.join(names)} to score.")
        weights = check_weights("sample_weight", sample_weight, len(x))
        rows = np.flatnonzero(~missing & (weights > 0))
        if not len(rows):
            raise ValueError("Every row with an observed response has a weight of zero.")
        if missing.any():
            message = f"Left out {missing.sum():,} of {len(x):,} rows whose response is missing."
            warnings.warn(message, stacklevel=3)
        return cls(law[rows], x[rows], weights[rows] / weights[rows].mean(), rows)

    @property
    def labels(self) -> pd.DataFrame:
        """The responses in their own types."""
        columns = [response.column for response in _responses(self.law)]
        return pd.DataFrame({c.name: c.label(x) for c, x in zip(columns, self.x.T, strict=True)})

    def log_likelihoods(self, law: AnyDistribution | None = None) -> np.ndarray:
        """Each row's log score, under its own law or under another for the same rows."""
        law, labels = self.law if law is None else law, self.labels
        return law.log_likelihood(labels.iloc[:, 0] if isinstance(law, Distribution) else labels)

    def crps(self) -> np.ndarray:
        """Each row's CRPS, averaged over the responses."""
        pairs = zip(marginals(self.law), self.labels.items(), strict=True)
        return np.mean([law.crps(values) for law, (_, values) in pairs], axis=0)

    def mean(self, values: np.ndarray) -> float:
        """The weighted mean of one value per row."""
        return float(np.mean(values * self.weights))


def covers(law: Distribution, x: np.ndarray, level: float) -> np.ndarray:
    """Whether each row's central interval holds its response."""
    lower, upper = law.response.numbers(law.interval(level)).T
    return (lower <= x) & (x <= upper)


def _responses(law: AnyDistribution) -> list[Response]:
    return [law.response] if isinstance(law, Distribution) else law.responses
