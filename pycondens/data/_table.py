"""Reading users' tables into named, typed columns."""

import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types
from scipy.sparse import issparse
from sklearn.utils import check_array

from .._checks import MAX_COLUMNS, MAX_LEVELS, check_limit
from ..storage import stored

_NUMBER = re.compile(
    r"[-+−(]?\s*[$€£¥]?\s*[-+−]?(?:\d[\d.,'’\s]*|[.,]\d+)(?:[eE][-+]?\d+)?\)?"
    r"\s*(?!(?:st|nd|rd|th)$)(?P<unit>[%$€£¥°]?[^\W\d_]*(?:/[^\W\d_]+)?[²³]?)"
)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d.*)?")
_OTHER_DATE = re.compile(
    r"(?:\d{1,4}([/.-])(?:\d{1,2}|[^\W\d]{3,9})\1\d{1,4}"  # 1/5/2022 and 01-May-22
    r"|(?:[^\W\d]+,? )?(?:\d{1,2}\.? [^\W\d]{3,9}\.?|[^\W\d]{3,9}\.? \d{1,2}\w{0,2}),? \d{4})"
    r"(?:,?[ T]\d.*)?"
)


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


def _key(level: Any) -> str:
    """A level's spelling, the same whether it arrives as 3, 3.0, "3" or " 3"."""
    whole = isinstance(level, float | np.floating) and float(level).is_integer()
    return str(int(level) if whole else level).strip()


def _factorize(values: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Codes in order of first appearance, with -1 for gaps and blanks, and their spellings."""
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
        odd = None if held == "string" else next(filter(_is_odd, values), None)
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
        if not declared and keys and all(map(_ISO_DATE.fullmatch, keys)):
            return cls(name, "time", [])
        _refuse_numbers(name, keys[:2000], counts[:2000], declared)
        if len(keys) >= 10 and len(keys) > 0.95 * counts.sum():
            raise ValueError(
                f"Column {name!r} looks like an identifier: nearly every row has its own value, "
                f"such as {keys[0]!r}. Leave it out of the model."
            )
        check_limit(f"Levels of column {name!r}", len(keys), MAX_LEVELS, "Merge some.")
        return cls(name, "nominal", keys)

    def read(self, values: pd.Series, refuse_unseen: bool = False) -> np.ndarray:
        """Return the column as floats, with NaN for gaps and for unseen levels."""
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


def _is_odd(value: Any) -> bool:
    return isinstance(value, complex | bytes) or not types.is_scalar(value)


def _refuse_numbers(name: str, keys: list[str], counts: np.ndarray, declared: bool) -> None:
    """Stop numbers and dates that were read as text from turning into a factor."""
    # A declared factor may be labelled with numbers; many fractional labels are a misread.
    if declared and (len(keys) <= 20 or not any(re.search(r"\d[.,]\d", key) for key in keys)):
        return
    dates = [key for key in keys if _OTHER_DATE.fullmatch(key)]
    if len(dates) > len(keys) / 2 and not declared:
        example = next((key for key in keys if not _ISO_DATE.fullmatch(key)), dates[0])
        raise ValueError(
            f"Column {name!r} holds dates as text, and {example!r} cannot be read safely. "
            "Convert the column to dates, or write them as year-month-day."
        )
    units = pd.Series([m and m["unit"].lower() for m in map(_NUMBER.fullmatch, keys)], dtype=object)
    if units.isna().all():
        return
    numeric = (units.isin(["", units.mode()[0]])).to_numpy()
    others = [key for key, number in zip(keys, numeric, strict=True) if not number]
    if len(keys) <= 12 and any(re.search(r"\d", key) for key in others):
        return  # bands, such as "1", "2", "3+"
    if counts[numeric].sum() >= counts.sum() / 2 or numeric.sum() > max(10, len(keys) / 2):
        numbers = [key for key, number in zip(keys, numeric, strict=True) if number]
        example = next((key for key in numbers if not _is_float(key)), (others or numbers)[0])
        raise ValueError(
            f"Column {name!r} holds numbers stored as text, with values such as {example!r}. "
            "Convert it to numbers (check the decimal mark, units, missing-value codes and header "
            "row), or make it a factor (categorical) if these are labels."
        )


def _is_float(text: str) -> bool:
    return not np.isnan(pd.to_numeric(text, errors="coerce"))
