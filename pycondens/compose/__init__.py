"""Estimators that combine a cross-fitted centre, learned cells, vines and the minimax estimator."""

from ._regressors import AutoRegressor, CellForestRegressor, CenteredRegressor

__all__ = ["AutoRegressor", "CellForestRegressor", "CenteredRegressor"]
