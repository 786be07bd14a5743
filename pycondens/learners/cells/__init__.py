"""A kernel estimate of the response within cells of the inputs that a forest has learned."""

from ._learner import CellLearner

__all__ = ["CellLearner"]
