"""Data to try the estimators on."""

from ._concrete import load_concrete
from ._families import exponential_density, lower_bound_density, proportional_density
from ._known import KNOWN_DENSITIES, KnownDensity, interior_density, known_density

__all__ = [
    "KNOWN_DENSITIES",
    "KnownDensity",
    "exponential_density",
    "interior_density",
    "known_density",
    "load_concrete",
    "lower_bound_density",
    "proportional_density",
]
