"""The training rows that a fit keeps for its summary and plots."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._numerics import subsample
from ..data import Column, decode_column
from ..estimators import ConditionalEstimator
from ..storage import stored
from ._design import Design

_MAX_ROWS = 1000  # Tuned for size.


@stored("excerpt")
@dataclass(frozen=True)
class Excerpt:
    """Some training rows, in a form that can be saved."""

    columns: list[Column]
    numbers: np.ndarray
    weights: np.ndarray

    @classmethod
    def draw(
        cls, design: Design, model: ConditionalEstimator, frame: pd.DataFrame, weights: np.ndarray
    ) -> "Excerpt":
        """Choose among the rows of `frame` that the model was fitted to."""
        responses = [predictor.response.column for predictor in model.predictors_]
        rows = np.flatnonzero(weights > 0)
        for column in responses if model.n_dropped_ else []:
            rows = rows[~np.isnan(column.read(frame[column.name].iloc[rows]))]
        rows = subsample(rows, _MAX_ROWS, np.random.default_rng(0))
        kept = frame.take(rows)
        axes = [name for name in design.blocks if name not in design.X + design.y]
        for name in axes:  # a transform may have made sense of infinities
            kept[name] = kept[name].replace([-np.inf, np.inf], np.nan)
        columns = responses + model.covariates_.columns + [Column.infer(a, kept[a]) for a in axes]
        numbers = np.array([column.read(kept[column.name]) for column in columns])
        return cls(columns, numbers, weights[rows])

    def frame(self) -> pd.DataFrame:
        pairs = zip(self.columns, self.numbers, strict=True)
        return pd.DataFrame(
            {c.name: decode_column(c.kind, values, c.levels) for c, values in pairs}
        )
