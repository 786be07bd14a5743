"""Every question one can ask of a prediction, written once for all estimators."""

from ._block import Block
from ._distribution import Distribution
from ._joint import JointDistribution
from ._laws import Law, Map, Mapped, Mixture, Model, Shift, Truncated, mass_between, mix
from ._predictor import MarginalModel, MarginLaw, Predictor, bounded
from ._table import Table

__all__ = [
    "Block",
    "Distribution",
    "JointDistribution",
    "Law",
    "Map",
    "Mapped",
    "MarginLaw",
    "MarginalModel",
    "Mixture",
    "Model",
    "Predictor",
    "Shift",
    "Table",
    "Truncated",
    "bounded",
    "mass_between",
    "mix",
]
