"""The cycles of the calendar, as functions of the seconds since 1970 began."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

_HOUR, _DAY = 3_600, 86_400
_WEEK, _YEAR = 7 * _DAY, 365.2425 * _DAY
_MONDAY = 4 * _DAY  # the first of 1970

_MIN_CYCLES = 1.5  # Tuned by judgement: in fewer, a cycle cannot be told from the trend.


class Cycle(NamedTuple):
    """A period in seconds, and a number that tells how far into it a moment lies."""

    period: float
    phase: Callable[[np.ndarray], np.ndarray]


CYCLES = {
    "hour": Cycle(_DAY, lambda t: t % _DAY / _HOUR),
    "weekday": Cycle(_WEEK, lambda t: (t - _MONDAY) % _WEEK // _DAY),
    "season (cosine)": Cycle(_YEAR, lambda t: np.cos(2 * np.pi * t / _YEAR)),
    "season (sine)": Cycle(_YEAR, lambda t: np.sin(2 * np.pi * t / _YEAR)),
}


def visible_cycles(moments: np.ndarray) -> list[str]:
    """The cycles that the moments span, and sample more than once in a period."""
    distinct = np.unique(moments)
    span, gap = np.ptp(distinct), np.diff(distinct).min()
    return [
        name
        for name, (period, phase) in CYCLES.items()
        if span >= _MIN_CYCLES * period and gap <= period / _MIN_CYCLES and np.ptp(phase(distinct))
    ]
