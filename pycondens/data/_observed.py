"""What is known of each row's response."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Observed:
    """Responses in their own units, as arrays of one shape.

    `ResponseLaw.log_likelihood` is their likelihood, wherever one is needed.

    Attributes
    ----------
    lower, upper : the ends of a closed interval that holds the response. They are equal if it is
        known exactly, and infinite at an open end.
    entry : a value that the response had to exceed for its row to be recorded, if there is one.
    """

    lower: np.ndarray
    upper: np.ndarray
    entry: np.ndarray | None = None

    @classmethod
    def exactly(cls, x: np.ndarray) -> "Observed":
        return cls(x, x)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.lower.shape

    @property
    def is_censored(self) -> np.ndarray:
        return self.lower < self.upper

    def __getitem__(self, index: Any) -> "Observed":
        lower = self.lower[index]
        upper = lower if self.upper is self.lower else self.upper[index]
        return Observed(lower, upper, None if self.entry is None else self.entry[index])
