"""Telling labels from numbers, dates and identifiers that were read as text."""

import re

import numpy as np
import pandas as pd

_NUMBER = re.compile(
    r"[-+−(]?\s*[$€£¥]?\s*[-+−]?(?:\d[\d.,'’\s]*|[.,]\d+)(?:[eE][-+]?\d+)?\)?"
    r"\s*(?!(?:st|nd|rd|th)$)(?P<unit>[%$€£¥°]?[^\W\d_]*(?:/[^\W\d_]+)?[²³]?)"
)
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d.*)?")
_OTHER_DATE = re.compile(
    r"(?:\d{1,4}([/.-])(?:\d{1,2}|[^\W\d]{3,9})\1\d{1,4}"  # 1/5/2022 and 01-May-22
    r"|(?:[^\W\d]+,? )?(?:\d{1,2}\.? [^\W\d]{3,9}\.?|[^\W\d]{3,9}\.? \d{1,2}\w{0,2}),? \d{4})"
    r"(?:,?[ T]\d.*)?"
)

# Tuned by judgement, to refuse misread columns and few real factors.
_MAX_INSPECTED = 2000  # distinct values that are looked at
_MAX_NUMERIC_LABELS = 20  # a declared factor may have this many fractional labels
_MAX_BANDS = 12  # levels such as "1", "2", "3+"
_MANY_NUMBERS = 10  # more distinct numbers than this are no accident, however rare each is
_MIN_IDENTIFIERS = 10
_IDENTIFIER_SHARE = 0.95  # distinct values per row


def check_labels(name: str, keys: list[str], counts: np.ndarray, declared: bool) -> None:
    """Refuse distinct values `keys` that are not the levels of a factor.

    `counts` are their numbers of rows, and `declared` says if the user made the column a factor.
    """
    inspected = keys[:_MAX_INSPECTED]
    if not declared:
        _refuse_dates(name, inspected)
    # A declared factor may be labelled with numbers; many fractional labels are a misread.
    if not declared or (
        len(keys) > _MAX_NUMERIC_LABELS and any(re.search(r"\d[.,]\d", key) for key in inspected)
    ):
        _refuse_numbers(name, inspected, counts[:_MAX_INSPECTED])
    if len(keys) >= _MIN_IDENTIFIERS and len(keys) > _IDENTIFIER_SHARE * counts.sum():
        raise ValueError(
            f"Column {name!r} looks like an identifier: nearly every row has its own value, "
            f"such as {keys[0]!r}. Leave it out of the model."
        )


def _refuse_dates(name: str, keys: list[str]) -> None:
    dates = [key for key in keys if _OTHER_DATE.fullmatch(key)]
    if len(dates) > len(keys) / 2:
        example = next((key for key in keys if not ISO_DATE.fullmatch(key)), dates[0])
        raise ValueError(
            f"Column {name!r} holds dates as text, and {example!r} cannot be read safely. "
            "Convert the column to dates, or write them as year-month-day."
        )


def _refuse_numbers(name: str, keys: list[str], counts: np.ndarray) -> None:
    units = pd.Series([m and m["unit"].lower() for m in map(_NUMBER.fullmatch, keys)], dtype=object)
    if units.isna().all():
        return
    numeric = (units.isin(["", units.mode()[0]])).to_numpy()
    others = [key for key, number in zip(keys, numeric, strict=True) if not number]
    if len(keys) <= _MAX_BANDS and any(re.search(r"\d", key) for key in others):
        return
    if counts[numeric].sum() >= counts.sum() / 2 or numeric.sum() > max(
        _MANY_NUMBERS, len(keys) / 2
    ):
        numbers = [key for key, number in zip(keys, numeric, strict=True) if number]
        example = next((key for key in numbers if not _is_float(key)), (others or numbers)[0])
        raise ValueError(
            f"Column {name!r} holds numbers stored as text, with values such as {example!r}. "
            "Convert it to numbers (check the decimal mark, units, missing-value codes and header "
            "row), or make it a factor (categorical) if these are labels."
        )


def _is_float(text: str) -> bool:
    return not np.isnan(pd.to_numeric(text, errors="coerce"))
