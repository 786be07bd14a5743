"""Calling R's VineCopula package from Python, through rpy2."""

from ._density import VineCopulaDensity
from ._vinecopula import from_rvinematrix, to_rvinematrix

__all__ = ["VineCopulaDensity", "from_rvinematrix", "to_rvinematrix"]
