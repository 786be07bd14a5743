"""How this package compiles its loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import ArrayLike, DTypeLike

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered and fused, but infinities and NaN keep their meaning.
_FAST_MATH = {"contract", "reassoc", "arcp", "nsz"}


def compiled(function: Function) -> Function:
    """Compile a loop that runs in plain threads; numba's own pool does not survive R's fork."""
    compiler = numba.njit(nogil=True, cache=True, error_model="numpy", fastmath=_FAST_MATH)
    return cast(Function, compiler(function))


def inlined(function: Function) -> Function:
    """Compile a helper into the loops that call it.

    A `compiled` helper would exist twice, optimised apart, and which copy runs depends on whether
    the process compiled it or loaded it from the cache. That changes the last bits of results.
    """
    compiler = numba.njit(forceinline=True, error_model="numpy", fastmath=_FAST_MATH)
    return cast(Function, compiler(function))


def dense(values: ArrayLike, dtype: DTypeLike = np.float64) -> np.ndarray:
    """Give an array the one layout that loops are compiled for."""
    return np.require(values, dtype, ("C", "W"))
