"""The tables that a formula is applied to."""

import difflib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..data import Column, as_frame
from ..storage import stored

_R_NUMBERS = """function(v) as.double(
  if (is.factor(v)) unclass(v) - 1
  else if (inherits(v, "Date")) 86400 * unclass(v)
  else if (inherits(v, "difftime")) `units<-`(v, "secs") else v
)"""
_R_KINDS = {
    "ordered": "ordered",
    "factor": "nominal",
    "character": "text",
    "integer": "integer",
    "logical": "logical",
    "Date": "time",
    "POSIXt": "time",
    "difftime": "duration",
}


@dataclass(frozen=True)
class ModelFrame:
    """A table in which a formula's terms have already been evaluated, as R does it."""

    frame: pd.DataFrame


def as_table(data: Any) -> pd.DataFrame:
    """Read any supported table, with its column names as text."""
    if isinstance(data, ModelFrame):
        return data.frame
    if is_lazy(data):
        raise TypeError(
            "Only `predict` takes a Dask data frame. Call `.compute()` on it, or on a sample of it."
        )
    if hasattr(data, "rclass"):
        return _from_rpy2(data)
    if data is None or isinstance(data, str | pd.Series):
        raise TypeError(f"`data` must be a data frame or a dict of columns: {type(data).__name__}.")
    frame = as_frame(data)
    return frame if frame.columns.inferred_type == "string" else as_frame(frame.rename(columns=str))


def per_row(values: Any, table: pd.DataFrame) -> Any:
    """Look up an argument that may be given as the name of a column."""
    if not isinstance(values, str):
        return values
    if values not in table.columns:
        raise no_such_column(values, table.columns)
    return table[values]


def no_such_column(name: str, columns: Collection[str]) -> ValueError:
    """An error that suggests the nearest name."""
    near = difflib.get_close_matches(name, list(columns), 1)
    hint = f"Did you mean {near[0]!r}?" if near else f"Its columns are {list(columns)[:12]}."
    return ValueError(f"The data has no column {name!r}. {hint}")


def is_lazy(data: Any) -> bool:
    """Whether this is a Dask data frame."""
    return hasattr(type(data), "map_partitions")


def typed(kind: str, numbers: np.ndarray, levels: Sequence[Any]) -> Any:
    """Undo `Column.read`: make a column of some kind from floats, with NaN for gaps.

    Times and durations are in seconds. Levels, and the kind "text", are positions in `levels`.
    """
    numbers = np.where(np.isnan(numbers), np.nan, numbers)  # arithmetic on R's own NA warns
    if kind in ("nominal", "ordered", "text"):
        codes = np.nan_to_num(numbers, nan=-1).astype(int)
        if kind == "text":
            return np.array([*levels, None], dtype=object)[codes]
        return pd.Categorical.from_codes(codes, list(levels), ordered=kind == "ordered")
    if kind == "integer" and not np.isnan(numbers).any():
        return numbers.astype(np.int64)
    if kind == "logical":
        return pd.arrays.BooleanArray(numbers == 1, np.isnan(numbers))
    if kind in ("time", "duration"):
        if np.isinf(numbers).any():
            return numbers
        return np.round(numbers * 1e6).astype("M8[us]" if kind == "time" else "m8[us]")
    return numbers


def _from_rpy2(data: Any) -> pd.DataFrame:
    """Go through floats, since rpy2's own conversion turns some missing values into real ones."""
    from rpy2 import robjects

    with robjects.default_converter.context():
        r = robjects.r
        if "data.frame" not in data.rclass:
            raise TypeError(f"`data` must be an R data.frame, not a {data.rclass[0]}.")
        numbers, columns = r(_R_NUMBERS), []
        for name, values in data.items():
            kind = next((_R_KINDS[c] for c in values.rclass if c in _R_KINDS), "number")
            values = r["as.factor"](values) if kind == "text" else values
            if r["is.list"](values)[0] or r["is.matrix"](values)[0]:
                raise TypeError(f"Column {name!r} is a list or a matrix. Make it plain columns.")
            column = typed(kind, np.array(numbers(values)), getattr(values, "levels", []))
            columns.append(pd.Series(column, name=name))
    return as_frame(pd.concat(columns, axis=1))


@stored("excerpt")
@dataclass(frozen=True)
class Excerpt:
    """Some training rows, in a form that can be saved."""

    columns: list[Column]
    numbers: np.ndarray
    weights: np.ndarray

    def frame(self) -> pd.DataFrame:
        pairs = zip(self.columns, self.numbers, strict=True)
        return pd.DataFrame({c.name: typed(c.kind, values, c.levels) for c, values in pairs})
