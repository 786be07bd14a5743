"""The minimax binned-kernel estimator, and selection by minimum distance. See docs/minimax.md."""

from ._regressor import MinimaxRegressor
from ._select import Selection, minimum_distance_select

__all__ = ["MinimaxRegressor", "Selection", "minimum_distance_select"]
