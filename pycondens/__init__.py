"""Conditional density estimation: the whole distribution of an outcome, not just its mean."""

from .distribution import Distribution, JointDistribution

__all__ = ["Distribution", "JointDistribution"]
