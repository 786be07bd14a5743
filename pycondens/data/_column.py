"""The type of a column, and its values as numbers."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from .._checks import MAX_LEVELS, check_limit
from ..storage import stored
from ._text import ISO_DATE, check_labels


def _key(level: Any) -> str:
    """A level's spelling, the same whether it arrives as 3, 3.0, "3" or " 3"."""
    whole = isinstance(level, float | np.floating) and float(level).is_integer()
    return str(int(level) if whole else level).strip()


def _factorize(values: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Codes in order of first appearance, with -1 if missing or blank, and their spellings."""
    codes, levels = pd.factorize(values)
    merged, keys = pd.factorize(np.array([_key(level) or None for level in levels], dtype=object))
    return np.append(merged, -1)[codes], list(keys)


@stored("column")
@dataclass(frozen=True)
class Column:
    """What a training column was, so that new data is read in the same way.

    `kind` is "number", "logical", "time", "duration", "ordered" or "nominal"; the last two have
    `levels`, and are read as positions among them.
    """

    name: str
    kind: str
    levels: list[Any]

    @classmethod
    def infer(cls, name: str, values: pd.Series) -> "Column":
        if isinstance(values.dtype, pd.CategoricalDtype):
            if values.cat.ordered:
                plain = bool | int | float | str
                levels = values.cat.categories.tolist()
                return cls(name, "ordered", [v if isinstance(v, plain) else str(v) for v in levels])
            return cls._nominal(name, values, declared=True)
        held = types.infer_dtype(values, skipna=True)
        if held == "boolean":
            return cls(name, "logical", [])
        if held in ("floating", "integer", "mixed-integer-float", "decimal", "empty"):
            return cls(name, "number", [])
        if held in ("datetime64", "datetime", "date", "period"):
            return cls(name, "time", [])
        if held in ("timedelta64", "timedelta", "time"):
            return cls(name, "duration", [])
        odd = None if held == "string" else next(filter(_is_unreadable, values), None)
        if odd is not None:
            raise TypeError(
                f"Column {name!r} holds a {type(odd).__name__}, {odd!r}: each argument must be a "
                "string, a real number, a logical or a date."
            )
        return cls._nominal(name, values, declared=False)

    @classmethod
    def _nominal(cls, name: str, values: pd.Series, declared: bool) -> "Column":
        codes, keys = _factorize(values)
        counts = np.bincount(codes[codes >= 0], minlength=len(keys))
        if not declared and keys and all(map(ISO_DATE.fullmatch, keys)):
            return cls(name, "time", [])
        check_labels(name, keys, counts, declared)
        check_limit(f"Levels of column {name!r}", len(keys), MAX_LEVELS, "Merge some.")
        return cls(name, "nominal", keys)

    def read(self, values: pd.Series, refuse_unseen: bool = False) -> np.ndarray:
        """Return the column as floats, with NaN for missing values and unseen levels."""
        if self.kind in ("ordered", "nominal"):
            return self._positions(values, refuse_unseen)
        try:
            numbers = self._numbers(values)
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"Column {self.name!r} must hold a {self.kind} in each row: {error}"
            ) from None
        if np.isinf(numbers).any():
            raise ValueError(
                f"Column {self.name!r} holds an infinite value (inf). Replace it with a number, "
                "or with a missing value if it was not measured."
            )
        return numbers

    def _numbers(self, values: pd.Series) -> np.ndarray:
        timed = values.dtype.kind in "mM"
        if self.kind in ("number", "logical"):
            if timed:
                raise TypeError("it holds dates or times")
            return values.to_numpy(dtype=float, na_value=np.nan)
        if values.isna().all():
            return np.full(len(values), np.nan)
        if types.is_numeric_dtype(values):
            raise TypeError(f"it holds plain numbers, such as {values.dropna().iloc[0]}")
        if self.kind == "duration":
            spans = pd.to_timedelta(values if timed else values.map(str, na_action="ignore"))
        else:
            if isinstance(values.dtype, pd.PeriodDtype):
                values = values.dt.to_timestamp()
            elif types.infer_dtype(values, skipna=True) == "string":
                values = values.str.strip()
            moments = pd.to_datetime(values, utc=True, format="ISO8601")
            spans = moments - pd.Timestamp(0, unit="s", tz="UTC")
        return spans.dt.total_seconds().to_numpy(dtype=float, na_value=np.nan)

    def _positions(self, values: pd.Series, refuse_unseen: bool) -> np.ndarray:
        codes, keys = _factorize(values)
        known = {_key(level): position for position, level in enumerate(self.levels)}
        if unseen := [key for key in keys if key not in known]:
            problem = f"Column {self.name!r} has levels not seen in fitting, such as {unseen[:3]}"
            if refuse_unseen:
                raise ValueError(f"{problem}. Its levels are {self.levels}.")
            warnings.warn(f"{problem}; they are treated as unknown.", stacklevel=2)
        return np.array([*(known.get(key, np.nan) for key in keys), np.nan])[codes]

    def label(self, numbers: np.ndarray) -> np.ndarray:
        """Undo `read` for levels and logicals."""
        if self.levels:
            return np.array(self.levels, dtype=object)[numbers.astype(int)]
        return numbers.astype(bool) if self.kind == "logical" else numbers


def _is_unreadable(value: Any) -> bool:
    return isinstance(value, complex | bytes) or not types.is_scalar(value)


def decode_column(kind: str, numbers: np.ndarray, levels: list[Any]) -> Any:
    """Undo `Column.read`: make a column of some kind from floats, with NaN for missing values.

    Times and durations are in seconds. Levels are positions in `levels`, and so is the further
    kind "text"; the kind "integer" is a number that is whole.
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
            return numbers  # for `Column.read` to refuse
        microseconds = np.round(numbers * 1e6)
        return microseconds.astype("M8[us]" if kind == "time" else "m8[us]")
    return numbers
