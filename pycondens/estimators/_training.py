"""Choosing the rows to train on, and reading the columns of new rows."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from .._checks import MAX_ROWS, MIN_ROWS, check_limit, check_weights
from ..data import Rows, as_frame, as_series

_MIN_EFFECTIVE_ROWS = 3


class Estimator(BaseEstimator):
    """An estimator whose constructor need not assign its many arguments one by one."""

    n_features_in_: int
    feature_names_in_: np.ndarray

    def _store_params(self, arguments: dict[str, Any]) -> None:
        for name, value in arguments.items():
            if name != "self":
                setattr(self, name, value)


def training_frame(estimator: BaseEstimator, X: Any) -> pd.DataFrame:
    """Read `X`, and note its width and names on the estimator as scikit-learn expects."""
    frame = as_frame(X, "X")
    check_limit("Rows of `X`", len(frame), MAX_ROWS, "Fit a random sample of them.")
    estimator.n_features_in_ = frame.shape[1]
    vars(estimator).pop("feature_names_in_", None)
    if all(isinstance(name, str) for name in frame.columns):
        estimator.feature_names_in_ = frame.columns.to_numpy(dtype=object)
        return frame
    return frame.set_axis([f"x{j}" for j in range(frame.shape[1])], axis=1)


def matching_frame(estimator: BaseEstimator, X: Any) -> pd.DataFrame:
    """Pick the training columns from `X`: by name if both have names, else by position."""
    frame = as_frame(X, "X")
    names = getattr(estimator, "feature_names_in_", None)
    if names is not None and (not len(names) or any(isinstance(c, str) for c in frame.columns)):
        if absent := [name for name in names if name not in frame.columns]:
            raise ValueError(f"The new data lacks columns that were used in fitting: {absent}.")
        return frame if list(frame.columns) == list(names) else frame[list(names)]
    if frame.shape[1] != estimator.n_features_in_:
        raise ValueError(
            f"X has {frame.shape[1]} features, but {type(estimator).__name__} is expecting "
            f"{estimator.n_features_in_} features as input."
        )
    return frame


def response_frame(y: Any, n_rows: int) -> pd.DataFrame:
    """Read `y` as a frame with a named column per response."""
    if y is None:
        raise ValueError("Fitting requires y to be passed, but the target y is None.")
    if not hasattr(y, "__len__"):
        y = np.asarray(y)
    if isinstance(y, Mapping) or np.ndim(y) != 1:
        frame = as_frame(y, "y")
    else:
        series = as_series(y)
        frame = series.to_frame("y" if series.name is None else series.name)
    if len(frame) != n_rows:
        raise ValueError(f"`X` has {n_rows} rows but `y` has {len(frame)}.")
    names = [name if isinstance(name, str) else f"y{j}" for j, name in enumerate(frame.columns)]
    return frame.set_axis(names, axis=1)


def usable_rows(
    missing: np.ndarray, sample_weight: Any, groups: Any, cv: Any
) -> tuple[np.ndarray, Rows]:
    """Drop rows of no weight and, with a warning, those whose response is `missing`."""
    n = len(missing)
    weights = check_weights("sample_weight", sample_weight, n)
    kept = np.flatnonzero(~missing & (weights > 0))
    if len(kept) < MIN_ROWS:
        raise ValueError(
            f"Fitting needs at least {MIN_ROWS} rows with a response and a positive weight, but "
            f"got {len(kept)} sample{'s' * (len(kept) != 1)}"
            + (f"; {missing.sum()} rows have a missing (NaN) response." if missing.any() else ".")
        )
    if missing.any():
        message = f"Dropped {missing.sum():,} of {n:,} rows because the response is missing."
        warnings.warn(message, stacklevel=3)
    codes = None
    if groups is not None:
        if np.shape(groups) != (n,):
            raise ValueError(f"`groups` must hold one label per row ({n}), not {np.shape(groups)}.")
        codes = pd.factorize(as_series(groups).iloc[kept])[0]
        if codes.min() < 0 or codes.max() < 1:
            raise ValueError("`groups` must name at least two groups, with no label missing.")
    splits = None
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
    return kept, rows


def merge_copies(
    covariates: list[np.ndarray], responses: list[np.ndarray], rows: Rows
) -> tuple[np.ndarray, Rows]:
    """Fold repeated rows into one weighted row, so that no copy is used to validate another.

    Rows that agree by chance, because the covariates take few values, are left alone. So are
    occasional repeats, which new data will have too.
    """
    everything = np.arange(len(rows)), rows
    if rows.splits or not covariates or not pd.Series(responses[0]).duplicated().any():
        return everything
    patterns = _row_hashes(covariates)
    n_patterns = len(pd.unique(patterns))
    labels = [] if rows.groups is None else [rows.groups]
    codes, distinct = pd.factorize(_row_hashes([patterns, *responses, *labels]))
    if len(distinct) > 0.75 * len(rows) or n_patterns < max(
        20, 0.9 * len(distinct), len(rows) / 10
    ):
        return everything
    first = np.unique(codes, return_index=True)[1]
    weights = np.bincount(codes, rows.weights)
    return first, Rows(weights / weights.mean(), rows.take(first).groups)


def _row_hashes(columns: list[np.ndarray]) -> np.ndarray:
    frame = pd.DataFrame(dict(enumerate(columns)), copy=False)
    return pd.util.hash_pandas_object(frame, index=False).to_numpy()
