"""Vine copulas and forests of them, for conditional and joint laws."""

from ._densities import VineDensity, VineForestDensity
from ._regressors import VineForestRegressor, VineRegressor

__all__ = ["VineDensity", "VineForestDensity", "VineForestRegressor", "VineRegressor"]
