"""Scores, comparisons and diagnostic plots for any conditional estimator."""

from ._compare import compare
from ._importance import importance
from ._losses import l1_loss, l2_loss
from ._plots import chart, plot
from ._scores import crps_scorer, evaluate, log_scorer

__all__ = [
    "chart",
    "compare",
    "crps_scorer",
    "evaluate",
    "importance",
    "l1_loss",
    "l2_loss",
    "log_scorer",
    "plot",
]
