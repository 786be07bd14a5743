"""The scikit-learn interface that every estimator shares."""

from ._regressor import ConditionalEstimator, setting_for
from ._training import Estimator, matching_frame, response_frame, training_frame, usable_rows

__all__ = [
    "ConditionalEstimator",
    "Estimator",
    "matching_frame",
    "response_frame",
    "setting_for",
    "training_frame",
    "usable_rows",
]
