"""The minimax binned-kernel estimator, exactly as published or refined. See docs/minimax.md."""

from ._box import covariate_ranges
from ._exact_learner import ExactMinimaxLearner
from ._smooth_learner import MinimaxLearner

__all__ = ["ExactMinimaxLearner", "MinimaxLearner", "covariate_ranges"]
