"""Data to try the estimators on."""

from ._concrete import load_concrete

__all__ = ["load_concrete"]
