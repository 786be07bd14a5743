"""Pairing predicted distributions with what was observed."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from .._checks import check_weights
from ..data import Observed, response_frame
from ..distribution import Distribution, Prediction


def predicted(model: Any, X: Any) -> Prediction:
    """Call ``predict_distribution``, which a pipeline does not pass on to its last step."""
    if isinstance(model, Pipeline):
        return predicted(model[-1], model[:-1].transform(X) if len(model) > 1 else X)
    return model.predict_distribution(X)


def read_outcomes(law: Prediction, y: Any) -> np.ndarray:
    """The responses as (n, d) numbers, with levels as codes and NaN where one is missing."""
    frame, names = response_frame(y, len(law)), law.names
    if set(names) <= set(frame.columns):
        frame = frame[names]
    if frame.shape[1] != len(names):
        raise ValueError(f"`y` must have a column per response {names}, not {frame.shape[1]}.")
    columns = zip(law.responses, frame.items(), strict=True)
    return np.column_stack([r.column.read(v, refuse_unseen=True) for r, (_, v) in columns])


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

    law: Prediction
    x: np.ndarray
    weights: np.ndarray
    rows: np.ndarray

    @classmethod
    def pair(cls, law: Prediction, y: Any, sample_weight: Any = None) -> "Outcomes":
        """Leave out rows of no weight and, with a warning, those with a missing response."""
        x = read_outcomes(law, y)
        missing = np.isnan(x).any(axis=1)
        if missing.all():
            raise ValueError(
                f"There is no row with an observed {' and '.join(law.names)} to score."
            )
        weights = check_weights("sample_weight", sample_weight, len(x))
        rows = np.flatnonzero(~missing & (weights > 0))
        if not len(rows):
            raise ValueError("Every row with an observed response has a weight of zero.")
        if missing.any():
            message = f"Left out {missing.sum():,} of {len(x):,} rows whose response is missing."
            warnings.warn(message, stacklevel=3)
        return cls(law[rows], x[rows], weights[rows] / weights[rows].mean(), rows)

    def take(self, chosen: np.ndarray) -> "Outcomes":
        weights = self.weights[chosen]
        return Outcomes(
            self.law[chosen], self.x[chosen], weights / weights.mean(), self.rows[chosen]
        )

    @property
    def observed(self) -> Observed:
        """The responses, of shape (n, 1, d)."""
        return Observed.exactly(self.x[:, None])

    @property
    def labels(self) -> pd.DataFrame:
        """The responses in their own types."""
        columns = [response.column for response in self.law.responses]
        return pd.DataFrame({c.name: c.label(x) for c, x in zip(columns, self.x.T, strict=True)})

    def log_likelihoods(self, law: Prediction | None = None) -> np.ndarray:
        """Each row's log score, under its own law or under another for the same rows."""
        return (self.law if law is None else law).log_likelihood_of(self.observed)[:, 0]

    def crps(self) -> np.ndarray:
        """Each row's CRPS, averaged over the responses."""
        pairs = zip(self.law.marginals(), self.labels.items(), strict=True)
        return np.mean([law.crps(values) for law, (_, values) in pairs], axis=0)

    def mean(self, values: np.ndarray) -> float:
        """The weighted mean of one value per row."""
        return float(np.mean(values * self.weights))


def covers(law: Distribution, x: np.ndarray, level: float) -> np.ndarray:
    """Whether each row's central interval holds its response."""
    lower, upper = law.response.numbers(law.interval(level)).T
    return (lower <= x) & (x <= upper)
