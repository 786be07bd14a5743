"""What charts ask of a `Distribution` and of a `JointDistribution`."""

from collections.abc import Sequence
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from ..data import Observed


class Plottable(Protocol):
    @property
    def response(self) -> Any:
        """Its ``column`` and its ``support``."""

    def __len__(self) -> int: ...

    def pdf(self, x: ArrayLike) -> np.ndarray: ...

    def pmf(self, x: ArrayLike) -> np.ndarray: ...

    def invert(self, p: np.ndarray) -> np.ndarray: ...

    def interval(self, level: float) -> np.ndarray: ...

    def hdr(self, level: float) -> list[np.ndarray]: ...

    def pit(self, x: ArrayLike, random_state: Any) -> np.ndarray: ...


class JointPlottable(Protocol):
    def __len__(self) -> int: ...

    def __getitem__(self, rows: Any) -> Self: ...

    def leading(self, count: int) -> Self: ...

    def marginals(self) -> Sequence[Plottable]: ...

    def log_likelihood_of(self, observed: Observed) -> np.ndarray: ...
