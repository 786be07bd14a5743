"""Every question one can ask of a prediction, written once for all estimators."""

from ._distribution import Distribution
from ._joint import JointDistribution
from ._laws import Law, LocationScale, Map, Mapped, Mixture, Model, Truncated, mass_between, mix
from ._predictor import MarginalModel, MarginLaw, Predictor, bounded
from ._response_law import ResponseLaw
from ._table import Table

__all__ = [
    "Distribution",
    "JointDistribution",
    "Law",
    "LocationScale",
    "Map",
    "Mapped",
    "MarginLaw",
    "MarginalModel",
    "Mixture",
    "Model",
    "Predictor",
    "ResponseLaw",
    "Table",
    "Truncated",
    "bounded",
    "mass_between",
    "mix",
]
