"""Calling R's VineCopula package from Python, through rpy2.

The R package ``condens`` comes the other way, through the private module `_bridge`.
"""

from ._density import VineCopulaDensity
from ._vinecopula import from_rvinematrix, to_rvinematrix

__all__ = ["VineCopulaDensity", "from_rvinematrix", "to_rvinematrix"]
