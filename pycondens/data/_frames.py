"""Users' tables, of any kind, as pandas frames."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.utils import check_array

from .._checks import MAX_COLUMNS, check_limit


def as_frame(data: Any, argument: str = "data") -> pd.DataFrame:
    """Turn a pandas or polars frame, a dict of columns or a 2-D array into a pandas frame."""
    if isinstance(data, pd.DataFrame):
        frame = data
    elif hasattr(data, "get_columns"):
        frame = pd.DataFrame({column.name: _from_polars(column) for column in data.get_columns()})
    elif isinstance(data, Mapping) and not issparse(data):
        frame = _from_mapping(data, argument)
    else:
        array = check_array(
            np.array(data, dtype=object) if isinstance(data, list) else data,
            dtype=None,
            ensure_all_finite=False,
            ensure_min_samples=0,
            input_name=argument,
        )
        frame = pd.DataFrame(array, copy=False)
    check_limit(f"Columns of `{argument}`", frame.shape[1], MAX_COLUMNS, "Select fewer.")
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise ValueError(f"`{argument}` has more than one column named {twice!r}. Rename them.")
    return frame


def _from_mapping(data: Mapping, argument: str) -> pd.DataFrame:
    lengths = {name: len(column) for name, column in data.items() if np.ndim(column)}
    if len(set(lengths.values())) > 1:
        raise ValueError(f"The columns of `{argument}` differ in length: {lengths}.")
    # Columns pair up by position, whatever index a Series carries.
    columns = {name: getattr(column, "array", column) for name, column in data.items()}
    return pd.DataFrame(columns, index=range(max(lengths.values(), default=1)))


def _from_polars(column: Any) -> Any:
    kind = type(column.dtype).__name__
    if kind == "Enum":
        return pd.Categorical(column.to_list(), list(column.dtype.categories), ordered=True)
    return pd.Categorical(column.to_list()) if kind == "Categorical" else column.to_numpy()


def as_series(values: Any) -> pd.Series:
    """Turn one column of any of those tables, or a list, into a pandas series."""
    if hasattr(values, "to_frame") and not isinstance(values, pd.Series | pd.Index):
        return pd.Series(_from_polars(values), name=values.name or None)
    return pd.Series(values if isinstance(values, list) or hasattr(values, "dtype") else [*values])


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


def with_columns_of(frame: pd.DataFrame, other: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Replace some columns of `frame` by those of `other`, which has the same index."""
    return pd.DataFrame({name: (other if name in columns else frame)[name] for name in frame})
