"""The one preparation of a training table, for conditional and joint fits alike."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._checks import MIN_ROWS, check_weights
from ._clusters import is_unrounded
from ._column import Column
from ._frames import as_series
from ._rows import Rows

_MIN_EFFECTIVE_ROWS = 3  # Derived: the fewest that leave a variance after one row is held out.

# Tuned by judgement: when repeated rows are taken for copies.
_MAX_DISTINCT_SHARE = 0.75  # of all rows
_MIN_PATTERNS = 20  # distinct rows of covariates, which must also be
_MIN_PATTERN_SHARE = 0.9  # this share of the distinct rows,
_MAX_ROWS_PER_PATTERN = 10  # and have no more rows each than this, unless they are unrounded


@dataclass(frozen=True)
class TypedColumns:
    """The type of each column of a table, and its values as `Column.read` gives them."""

    columns: list[Column]
    values: list[np.ndarray]

    @classmethod
    def read(
        cls, frame: pd.DataFrame, infer: Callable[[str, pd.Series], Column] = Column.infer
    ) -> "TypedColumns":
        columns = [infer(name, values) for name, values in frame.items()]
        return cls(columns, [column.read(frame[column.name]) for column in columns])

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def take(self, rows: np.ndarray) -> "TypedColumns":
        return TypedColumns(self.columns, [values[rows] for values in self.values])


@dataclass(frozen=True)
class TrainingTable:
    """The rows that a fit uses.

    Attributes
    ----------
    X, y : the columns of scikit-learn's two arguments. A joint fit has none in `y`.
    rows : their weights, groups and splits.
    n_dropped : the number of rows that were left out for a missing response.
    n_copies : the number of repeated rows that were folded into weights.
    """

    X: TypedColumns
    y: TypedColumns
    rows: Rows
    n_dropped: int
    n_copies: int = 0

    @classmethod
    def prepare(
        cls, X: pd.DataFrame, y: TypedColumns, sample_weight: Any, groups: Any, cv: Any
    ) -> "TrainingTable":
        """Drop rows of no weight and, with a warning, those with a missing response."""
        missing = np.logical_or.reduce([np.zeros(len(X), dtype=bool), *map(np.isnan, y.values)])
        weights = check_weights("sample_weight", sample_weight, len(X))
        kept = np.flatnonzero(~missing & (weights > 0))
        n_dropped = int(missing.sum())
        if len(kept) < MIN_ROWS:
            raise ValueError(
                f"Fitting needs at least {MIN_ROWS} rows with a response and a positive weight, "
                f"but got {len(kept)} sample{'' if len(kept) == 1 else 's'}"
                + (f"; {n_dropped} rows have a missing (NaN) response." if n_dropped else ".")
            )
        if n_dropped:
            message = f"Dropped {n_dropped:,} of {len(X):,} rows because the response is missing."
            warnings.warn(message, stacklevel=4)
        rows = _rows(kept, weights, groups, cv)
        if len(kept) < len(X):
            X, y = X.iloc[kept], y.take(kept)
        return cls(TypedColumns.read(X), y, rows, n_dropped)

    def without_copies(self) -> "TrainingTable":
        """Fold repeated rows into one weighted row, so that no copy is used to validate another.

        Rows that agree by chance, because the covariates take few values, are left alone. So are
        occasional repeats, which new data will have too.
        """
        rows, n = self.rows, len(self.rows)
        if rows.splits or not self.X.values or not pd.Series(self.y.values[0]).duplicated().any():
            return self
        patterns = _row_hashes(self.X.values)
        labels = [] if rows.groups is None else [rows.groups]
        codes, distinct = pd.factorize(_row_hashes([patterns, *self.y.values, *labels]))
        needed = max(_MIN_PATTERNS, _MIN_PATTERN_SHARE * len(distinct))
        if len(distinct) > _MAX_DISTINCT_SHARE * n or len(pd.unique(patterns)) < needed:
            return self
        if n > _MAX_ROWS_PER_PATTERN * len(distinct) and not any(map(is_unrounded, self.X.values)):
            return self
        first = np.unique(codes, return_index=True)[1]
        weights = np.bincount(codes, rows.weights)
        merged = Rows(weights / weights.mean(), rows.take(first).groups)
        X, y = self.X.take(first), self.y.take(first)
        return TrainingTable(X, y, merged, self.n_dropped, n - len(first))


def _rows(kept: np.ndarray, weights: np.ndarray, groups: Any, cv: Any) -> Rows:
    """Check the user's weights, groups and splitter, and apply them to the `kept` rows."""
    codes = splits = None
    if groups is not None:
        if np.shape(groups) != weights.shape:
            raise ValueError(
                f"`groups` must hold one label per row ({len(weights)}), not {np.shape(groups)}."
            )
        codes = pd.factorize(as_series(groups).iloc[kept])[0]
        if codes.min() < 0 or codes.max() < 1:
            raise ValueError("`groups` must name at least two groups, with no label missing.")
    if cv is not None:
        if not hasattr(cv, "split") or isinstance(cv, str):
            raise ValueError(f"`cv` must be a scikit-learn splitter, not {cv!r}.")
        splits = list(cv.split(kept[:, None], groups=codes))
    rows = Rows(weights[kept] / weights[kept].mean(), codes, splits)
    if rows.effective_size < _MIN_EFFECTIVE_ROWS:
        raise ValueError(
            f"The weights are so uneven that the rows count for only {rows.effective_size:.1f} "
            f"equally weighted ones; fitting needs {_MIN_EFFECTIVE_ROWS}."
        )
    return rows


def _row_hashes(columns: list[np.ndarray]) -> np.ndarray:
    frame = pd.DataFrame(dict(enumerate(columns)), copy=False)
    return pd.util.hash_pandas_object(frame, index=False).to_numpy()
