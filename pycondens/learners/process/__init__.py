"""Gaussian-process regression."""

from ._regression import gaussian_process

__all__ = ["gaussian_process"]
