"""The joint estimators: one vine, or a forest."""

from collections.abc import Callable
from dataclasses import astuple, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from pyvinecopulib import Vinecop
from sklearn.base import DensityMixin
from sklearn.utils.validation import check_is_fitted

from ..._checks import MAX_RESULT_SIZE, check_count, check_limit, check_weights, generator
from ..._work import serial_blas
from ...data import (
    Column,
    Continuous,
    Response,
    Rows,
    content_order,
    infer_response,
    jitter,
    normal_scores,
)
from ...estimators import Estimator, matching_frame, setting_for, training_frame, usable_rows
from ...storage import stored
from ._controls import Vine, VineControls
from ._forest import VineForest
from ._joint import JointModel, Margins

MAX_JOINT_COLUMNS = 300


def _read(columns: list[Column], frame: pd.DataFrame) -> np.ndarray:
    x = np.array([c.read(frame.iloc[:, j], refuse_unseen=True) for j, c in enumerate(columns)])
    for column, values in zip(columns, x, strict=True):
        if np.isnan(values).any():
            raise ValueError(
                f"Column {column.name!r} has a missing value (NaN), and a joint density needs "
                "complete rows. Drop or fill them."
            )
    return x


def _column(name: str, values: pd.Series) -> Column:
    column = Column.infer(name, values)
    if column.kind in ("time", "duration"):
        raise ValueError(f"Column {name!r} holds dates or times. Convert it to a number.")
    return column


def _order_levels(columns: list[Column], x: np.ndarray, w: np.ndarray) -> list[Column]:
    """Sort each factor's levels by their effect on the ordered column that they explain best."""
    scores = {j: normal_scores(x[j], w) for j, c in enumerate(columns) if c.kind != "nominal"}
    ordered = list(columns)
    for j in (j for j in range(len(x)) if j not in scores):
        codes = x[j].astype(int)
        totals = np.bincount(codes, w)
        effects = [np.bincount(codes, w * score) / totals for score in scores.values()]
        effect = max(effects, key=lambda means: totals @ means**2, default=totals)
        levels = [columns[j].levels[k] for k in np.argsort(effect, kind="stable")]
        ordered[j] = replace(columns[j], levels=levels)
        scores[j] = normal_scores(effect[codes], w)
    return ordered


class JointEstimator(DensityMixin, Estimator):
    """Base class of the estimators of a joint law.

    Parameters
    ----------
    discrete : bool, or dict by column name or position, optional
        Which columns carry masses. By default factors and logicals do, and so do integer
        columns that look like counts; float columns are continuous, ties included.
    bounds, atoms : optional
        As for `ConditionalEstimator`, for all columns or in a dict. They are never inferred.
    n_jobs, random_state
        See `ConditionalEstimator`.
    """

    bounds: Any
    atoms: Any
    discrete: Any
    n_jobs: int | None
    random_state: Any
    model_: JointModel
    order_: np.ndarray

    def _fit_model(
        self, columns: list[Response], t: np.ndarray, rows: Rows, rng: np.random.Generator
    ) -> JointModel:
        raise NotImplementedError

    @property
    def _model(self) -> JointModel:
        check_is_fitted(self, "model_")
        return self.model_

    def fit(self, X: Any, y: None = None, sample_weight: Any = None, groups: Any = None) -> Self:
        """Estimate the joint law of the columns of `X`, which must be complete; `y` is ignored."""
        rng, frame = generator(self.random_state), training_frame(self, X)
        check_limit("Columns of `X`", frame.shape[1], MAX_JOINT_COLUMNS, "Select fewer.")
        if not frame.shape[1]:
            raise ValueError("`X` has no columns.")
        splitter = getattr(self, "cv", None)
        kept, rows = usable_rows(np.zeros(len(frame), dtype=bool), sample_weight, groups, splitter)
        frame = frame.iloc[kept]
        typed = [_column(name, values) for name, values in frame.items()]
        typed = _order_levels(typed, _read(typed, frame), rows.weights)
        x = _read(typed, frame)
        floats = [pd.api.types.is_float_dtype(dtype) for dtype in frame.infer_objects().dtypes]
        # The vines number the columns by their contents, unless a structure does so by position.
        by_position = getattr(self, "structure", None) is not None
        self.order_ = np.arange(len(x)) if by_position else content_order(x.T)[0]
        columns = [self._support(typed, j, x[j], floats[j]) for j in self.order_.tolist()]
        t = [
            jitter(c.support, values, rng)
            if c.support.has_masses
            else c.support.latent_interval(values)[0]
            for c, values in zip(columns, x[self.order_], strict=True)
        ]
        with serial_blas():
            self.model_ = self._fit_model(columns, np.array(t), rows, rng)
        return self

    def _support(self, columns: list[Column], j: int, x: np.ndarray, is_float: bool) -> Response:
        discrete, bounds, atoms = (
            setting_for(name, getattr(self, name), columns, j)
            for name in ("discrete", "bounds", "atoms")
        )
        if columns[j].kind != "number":
            return infer_response(columns[j], x)
        if discrete is None and is_float:
            discrete = False
        response = infer_response(columns[j], x, bounds, [] if atoms is None else atoms, discrete)
        if bounds is None and isinstance(response.support, Continuous):
            return replace(response, support=replace(response.support, lower=-np.inf, upper=np.inf))
        return response

    @property
    def _columns(self) -> list[Response]:
        """Each column's type and support, in the table's order."""
        columns = self._model.margins.columns
        return [columns[k] for k in np.argsort(self.order_)]

    def _values(self, X: Any) -> np.ndarray:
        return _read([each.column for each in self._columns], matching_frame(self, X))[self.order_]

    def score_samples(self, X: Any) -> np.ndarray:
        """The log density of each row; a discrete column counts by its mass."""
        return self._model.log_likelihood(self._values(X), self.n_jobs)

    def pdf(self, X: Any) -> np.ndarray:
        """The exponential of `score_samples`."""
        return np.exp(self.score_samples(X))

    def score(self, X: Any, y: None = None, sample_weight: Any = None) -> float:
        """The mean of `score_samples`."""
        logs = self.score_samples(X)
        return float(
            np.average(logs, weights=check_weights("sample_weight", sample_weight, len(logs)))
        )

    def cdf(self, X: Any) -> np.ndarray:
        """The chance that no column exceeds its value in each row, from 16,384 Sobol points."""
        return self._model.cdf(self._values(X))

    def sample(self, n_samples: int = 1, random_state: Any = None) -> Any:
        """Draw rows: a pandas frame if the columns had names, else ``(n_samples, d)``."""
        model, rng = self._model, generator(random_state)
        shape = self.n_features_in_, check_count("n_samples", n_samples)
        check_limit("Values to draw", shape[0] * shape[1], MAX_RESULT_SIZE, "Ask in parts.")
        u = model.draw(rng.random(shape), rng.integers(len(model.vines), size=n_samples))
        drawn = model.margins.values(u)
        values = [drawn[k] for k in np.argsort(self.order_)]
        if not hasattr(self, "feature_names_in_"):
            return np.column_stack(values)
        table = {}
        for response, column in zip(self._columns, values, strict=True):
            name, kind, levels = astuple(response.column)
            table[name] = pd.Categorical(column, levels, kind == "ordered") if levels else column
        return pd.DataFrame(table)


@stored("VineDensity")
class VineDensity(JointEstimator):
    """A joint density from kernel margins and one vine copula.

    Parameters
    ----------
    family_set, trunc_lvl, structure
        As for `VineRegressor`; a structure's variables are the columns of `X`.
    discrete, bounds, atoms, n_jobs, random_state
        See `JointEstimator`.

    Examples
    --------
    >>> X = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 2000)
    >>> density = VineDensity().fit(X)
    >>> density.cdf([[0.0, 0.0]]).round(1)
    array([0.4])
    >>> density.to_vinecop().dim
    2
    """

    def __init__(
        self,
        *,
        family_set: Any = None,
        trunc_lvl: int | None = None,
        structure: Any = None,
        bounds: Any = None,
        atoms: Any = None,
        discrete: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self._store_params(locals())

    def _fit_model(
        self, columns: list[Response], t: np.ndarray, rows: Rows, rng: np.random.Generator
    ) -> JointModel:
        margins, u = Margins.fit(columns, t, rows.weights, rng)
        return JointModel(margins, [VineControls.of(self).fit(u, rows.weights)])

    def to_vinecop(self) -> Vinecop:
        """Export the copula."""
        return self._model.vines[0].to_vinecop(self.order_.tolist())


@stored("VineForestDensity")
class VineForestDensity(VineForest, JointEstimator):
    """A joint density that averages many vines with random structures.

    Parameters
    ----------
    base_params : dict, optional
        ``family_set`` and ``trunc_lvl`` for each vine.
    n_vines, vines_sampling, bootstrap, val_fraction, best_only, method, alpha, add_dissmann, cv
        As for `VineForestRegressor`, whose fitted attributes it shares.
    discrete, bounds, atoms, n_jobs, random_state
        See `JointEstimator`.

    Examples
    --------
    >>> from pycondens.datasets import load_concrete
    >>> forest = VineForestDensity(n_vines=5, random_state=0).fit(load_concrete())
    >>> forest.sample(100, random_state=0).shape
    (100, 9)
    """

    _member_class = VineDensity

    def __init__(
        self,
        base_params: dict[str, Any] | None = None,
        *,
        n_vines: int = 50,
        vines_sampling: str = "uniform",
        bootstrap: bool = True,
        val_fraction: float = 0.25,
        best_only: bool = False,
        method: str = "da_mcs_marg",
        alpha: float = 0.05,
        add_dissmann: bool = True,
        bounds: Any = None,
        atoms: Any = None,
        discrete: Any = None,
        cv: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self._store_params(locals())

    def _fit_model(
        self, columns: list[Response], t: np.ndarray, rows: Rows, rng: np.random.Generator
    ) -> JointModel:
        def trial(
            train: np.ndarray, test: np.ndarray
        ) -> tuple[np.ndarray, Callable[[Vine], np.ndarray]]:
            margins, u = Margins.fit(columns, t[:, train], rows.weights[train], rng)
            x = [c.support.value(line) for c, line in zip(columns, t[:, test], strict=True)]
            return u, margins.scorer(np.array(x), n_points=4)

        margins, u = Margins.fit(columns, t, rows.weights, rng)
        return JointModel(margins, *self._grow(u, rows, trial, rng))

    def _member(self, model: JointModel) -> dict[str, Any]:
        return {"model_": model}
