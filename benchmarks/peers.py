"""Other packages. Each takes training and test arrays, and returns a `Forecast`."""

from collections.abc import Callable
from typing import NamedTuple

import lightgbm
import numpy as np
import pandas as pd
from ngboost import NGBRegressor
from pyvinecopulib.sklearn import VineRegressor
from quantile_forest import RandomForestQuantileRegressor
from scipy.stats import norm
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.model_selection import KFold, train_test_split
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import StandardScaler

LEVELS = np.arange(1, 100) / 100
PROCESS_TUNING_ROWS = 500


class Forecast(NamedTuple):
    quantiles: np.ndarray
    mean: np.ndarray
    log_likelihood: Callable[[np.ndarray], np.ndarray] | None = None


def pinball_crps(quantiles: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Twice the mean pinball loss over `LEVELS`, for each row."""
    error = y[:, None] - quantiles
    return 2 * np.maximum(LEVELS * error, (LEVELS - 1) * error).mean(axis=1)


def quantile_forest(leaf: int, X: np.ndarray, y: np.ndarray, X_test: np.ndarray) -> Forecast:
    forest = RandomForestQuantileRegressor(
        200, max_features=0.7, max_samples_leaf=None, min_samples_leaf=leaf, random_state=0
    ).fit(X, y)
    quantiles = forest.predict(X_test, quantiles=list(LEVELS), weighted_leaves=False)
    return Forecast(quantiles, quantiles.mean(axis=1))


def boosting(X: np.ndarray, y: np.ndarray, X_test: np.ndarray) -> Forecast:
    """Five early-stopped LightGBM folds, plus the quantiles of their out-of-fold residuals."""
    settings = {
        "learning_rate": 0.07,
        "num_leaves": 8 if len(y) < 3000 else 63,
        "min_data_in_leaf": 4,
        "bagging_fraction": 0.8,
        "bagging_freq": 1,
        "feature_fraction": 0.8,
        "num_threads": 1,
        "early_stopping_round": 50,
        "verbose": -1,
    }
    residuals, mean = np.empty(len(y)), np.zeros(len(X_test))
    for train, held in KFold(5, shuffle=True, random_state=0).split(X):
        data, valid = lightgbm.Dataset(X[train], y[train]), lightgbm.Dataset(X[held], y[held])
        booster = lightgbm.train(settings, data, 3000, [valid])
        residuals[held] = y[held] - booster.predict(X[held], num_threads=1)
        mean += booster.predict(X_test, num_threads=1) / 5
    return Forecast(mean[:, None] + np.quantile(residuals, LEVELS), mean)


def ngboost(X: np.ndarray, y: np.ndarray, X_test: np.ndarray) -> Forecast:
    """A normal law, with rounds chosen on a fifth of the rows, then refitted."""
    settings = {"learning_rate": 0.02, "verbose": False, "random_state": 0}
    X_fit, X_held, y_fit, y_held = train_test_split(X, y, test_size=0.2, random_state=0)
    pilot = NGBRegressor(n_estimators=1500, **settings)
    pilot.fit(X_fit, y_fit, X_val=X_held, Y_val=y_held, early_stopping_rounds=50)
    model = NGBRegressor(n_estimators=pilot.best_val_loss_itr + 1, **settings).fit(X, y)
    mean, sd = (model.pred_dist(X_test).params[name] for name in ("loc", "scale"))
    return Forecast(mean[:, None] + sd[:, None] * norm.ppf(LEVELS), mean, norm(mean, sd).logpdf)


def gaussian_process(X: np.ndarray, y: np.ndarray, X_test: np.ndarray) -> Forecast:
    """A Matérn kernel with a length for each column, tuned on some rows and conditioned on all."""
    X, X_test = map(StandardScaler().fit(X).transform, (X, X_test))
    lengths = np.full(X.shape[1], np.sqrt(X.shape[1]))
    kernel = 1.0 * kernels.Matern(lengths, (1e-2, 1e3), nu=2.5) + kernels.WhiteKernel(0.1)
    pilot = GaussianProcessRegressor(kernel, normalize_y=True)
    pilot.fit(X[:PROCESS_TUNING_ROWS], y[:PROCESS_TUNING_ROWS])
    model = GaussianProcessRegressor(pilot.kernel_, optimizer=None, normalize_y=True).fit(X, y)
    mean, sd = model.predict(X_test, return_std=True)
    return Forecast(mean[:, None] + sd[:, None] * norm.ppf(LEVELS), mean, norm(mean, sd).logpdf)


def perceptron(X: np.ndarray, y: np.ndarray, X_test: np.ndarray) -> Forecast:
    """Five early-stopped networks, plus the quantiles of their out-of-fold residuals."""
    X, X_test = map(StandardScaler().fit(X).transform, (X, X_test))
    residuals, mean, target = np.empty(len(y)), np.zeros(len(X_test)), (y - y.mean()) / y.std()
    for train, held in KFold(5, shuffle=True, random_state=0).split(X):
        network = MLPRegressor(
            hidden_layer_sizes=(64, 64),
            learning_rate_init=0.003,
            max_iter=500,
            early_stopping=True,
            n_iter_no_change=20,
            random_state=0,
        ).fit(X[train], target[train])
        residuals[held] = y.std() * (target[held] - network.predict(X[held]))
        mean += (y.mean() + y.std() * network.predict(X_test)) / 5
    return Forecast(mean[:, None] + np.quantile(residuals, LEVELS), mean)


def single_vine(X: pd.DataFrame, y: np.ndarray, X_test: pd.DataFrame) -> Forecast:
    varying = X.columns[X.nunique() > 1]
    model = VineRegressor(quantiles=LEVELS, random_state=0).fit(X[varying], y)
    outputs = model.predict(X_test[varying])
    return Forecast(outputs[:, 1:], outputs[:, 0])
