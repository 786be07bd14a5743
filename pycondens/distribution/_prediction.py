"""What the predictions of one response and of several have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._work import row_blocks
from ..data import Inputs, Observed
from ._response import Response

if TYPE_CHECKING:
    from ._distribution import Distribution

# Tuned for speed and memory.
BLOCK_ROWS = 2048  # rows whose laws are built together
KEPT_BLOCKS = 4  # a distribution this small remembers its laws


class Prediction(ABC):
    """One predicted distribution of d responses per row, where d may be 1.

    Code that serves any number of responses uses the methods here. They take and give plain
    numbers, with levels as codes and a last axis for the responses.
    """

    def __init__(self, inputs: Inputs, n_jobs: int | None) -> None:
        self._inputs, self._n_jobs = inputs, n_jobs

    @property
    @abstractmethod
    def responses(self) -> list[Response]:
        """Each response's name, type and support."""

    @abstractmethod
    def marginals(self) -> list["Distribution"]:
        """The distribution of each response, whatever the others."""

    @abstractmethod
    def log_likelihood(self, x: ArrayLike) -> np.ndarray:
        """The log likelihood of values in the responses' own types."""

    @abstractmethod
    def log_likelihood_of(self, observed: Observed) -> np.ndarray:
        """The (n, k) joint log likelihoods of observations of shape (n, k, d) or (1, k, d)."""

    @abstractmethod
    def draw(self, size: int, random_state: Any = None) -> np.ndarray:
        """Draw all responses together, as plain numbers of shape (n, size, d)."""

    @abstractmethod
    def expected_likelihood(self, random_state: Any = None) -> np.ndarray:
        """∫ f² for each row: the mean likelihood of its own draws."""

    @abstractmethod
    def _at_inputs(self, inputs: Inputs) -> Self:
        """The same model's prediction for other rows."""

    @property
    def names(self) -> list[str]:
        """The responses' names."""
        return [response.column.name for response in self.responses]

    def marginal(self, response: int | str) -> "Distribution":
        """The distribution of one response, given by name or position, whatever the others."""
        names = self.names
        if response not in names and response not in range(len(names)):
            raise ValueError(f"`response` must be one of {names} or its position: {response!r}.")
        return self.marginals()[names.index(response) if isinstance(response, str) else response]

    def numbers(self, x: Any) -> np.ndarray:
        """Read (m, d) or (d,) values in the responses' own types; a data frame's go by name."""
        if isinstance(x, pd.DataFrame) and set(self.names) <= set(x.columns):
            x = x[self.names]
        table = np.atleast_2d(np.array(x, dtype=object) if isinstance(x, list) else np.asarray(x))
        n, d = len(self), len(self.responses)
        if table.shape[1:] != (d,):
            raise ValueError(f"`x` must have shape ({n}, {d}) or ({d},), not {np.shape(x)}.")
        return np.column_stack([r.numbers(v) for r, v in zip(self.responses, table.T, strict=True)])

    def __len__(self) -> int:
        return len(self._inputs)

    def __getitem__(self, rows: Any) -> Self:
        """The rows of an index, a slice, a list of indices or a mask."""
        if not isinstance(rows, slice):
            rows = np.atleast_1d(np.arange(len(self))[rows if np.size(rows) else []])
        return self._at_inputs(self._inputs[rows])

    def batches(self) -> Iterator[tuple[slice, Self]]:
        """Cut the rows into parts that can answer several questions for the cost of one."""
        for rows in row_blocks(len(self), BLOCK_ROWS * (KEPT_BLOCKS - 1)):
            yield rows, self[rows]

    def _count_rows(self) -> str:
        return f"{len(self):,} row{'' if len(self) == 1 else 's'}"
