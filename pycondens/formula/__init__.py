"""The formula interface: `condens`, its result, and saved models."""

from ._condens import condens
from ._fit import Fit, load

__all__ = ["Fit", "condens", "load"]
