"""A Gaussian process with learned input warps and directions, a linear part and varying noise."""

from ._classes import ClassLearner, has_heaps
from ._experts import local_experts
from ._fit import MAX_EXACT_ROWS, ProcessFit, fit_process
from ._process import Process
from ._variance import ProcessScale

__all__ = [
    "MAX_EXACT_ROWS",
    "ClassLearner",
    "Process",
    "ProcessFit",
    "ProcessScale",
    "fit_process",
    "has_heaps",
    "local_experts",
]
