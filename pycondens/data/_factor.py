"""The levels of a random effect: a factor's own, or clusters that shared values mark."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..storage import stored

UNKNOWN = -1  # the code of a level that fitting did not see


class Levels(NamedTuple):
    """The (n, factors) `codes` of rows.

    `encoders` maps a factor to the position of the covariate that holds its levels' effects.
    """

    codes: np.ndarray
    encoders: dict[int, int]

    @classmethod
    def none(cls, n_rows: int) -> "Levels":
        return cls(np.empty((n_rows, 0), dtype=int), {})

    def take(self, rows: np.ndarray | slice) -> "Levels":
        return Levels(self.codes[rows], self.encoders)


@stored("factor")
@dataclass(frozen=True)
class Factor:
    """Rows have one level if they agree in the columns `sources`.

    `keys` holds the values of each level, with infinity for a missing one.
    """

    sources: list[int]
    keys: np.ndarray

    @classmethod
    def fit(cls, sources: list[int], values: list[np.ndarray], missing: bool = False) -> "Factor":
        """The levels that occur; those with a missing value only if `missing`."""
        keys = np.unique(_as_bytes(np.column_stack([values[j] for j in sources])))
        numbers = keys.view("<f8").reshape(-1, len(sources))
        return cls(sources, numbers if missing else numbers[np.isfinite(numbers).all(axis=1)])

    def code(self, values: dict[int, np.ndarray] | list[np.ndarray]) -> np.ndarray:
        rows, keys = np.column_stack([values[j] for j in self.sources]), _as_bytes(self.keys)
        at = np.searchsorted(keys, wanted := _as_bytes(rows)).clip(max=len(keys) - 1)
        return np.where(keys[at] == wanted, at, UNKNOWN)


def _as_bytes(rows: np.ndarray) -> np.ndarray:
    """Each row as one item that can be sorted. Adding 0 removes the sign of a zero."""
    numbers = np.ascontiguousarray(np.where(np.isnan(rows), np.inf, rows + 0.0), dtype="<f8")
    return numbers.view(f"V{numbers.itemsize * rows.shape[1]}").ravel()
