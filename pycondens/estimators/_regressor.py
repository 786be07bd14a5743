"""What all conditional estimators share: reading tables, and answering from a fitted model."""

import copy
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._checks import MAX_RESPONSES, check_limit, check_probabilities, generator
from .._work import serial_blas
from ..data import (
    CodingOptions,
    Column,
    Covariates,
    Margin,
    Sample,
    draw_donors,
    fit_covariates,
    infer_response,
    jitter,
    normal_scores,
    response_column,
)
from ..distribution import Distribution, JointDistribution, MarginalModel, Model, Predictor
from ._training import (
    Estimator,
    matching_frame,
    merge_copies,
    response_frame,
    training_frame,
    usable_rows,
)


def setting_for(name: str, setting: Any, columns: list[Column], j: int) -> Any:
    """One column's share of a setting that is given for all, or in a dict by name or position."""
    if not isinstance(setting, Mapping):
        return setting
    names = [column.name for column in columns]
    if unknown := [key for key in setting if key not in names and key not in range(len(names))]:
        raise ValueError(f"`{name}` names {unknown}, but the columns it applies to are {names}.")
    return setting.get(names[j], setting.get(j))


class ConditionalEstimator(RegressorMixin, Estimator):
    """Base class of the estimators of p(x | z). The response x is `y`; the covariates z are `X`.

    A subclass stores the parameters below, adds its own, and implements `_fit_model`.

    Parameters
    ----------
    mean : bool, default=True
        Whether `predict` returns the mean.
    quantiles : list of float, optional
        Levels of the quantiles that `predict` returns, after the mean.
    bounds : (lower, upper), optional
        The response's range, with None for an open end.
    atoms : list of float, optional
        Values at which a continuous response has a point mass; ``[]`` for none.
    discrete : bool, optional
        Whether the response is discrete. These three are inferred unless given; with several
        responses, each may be a dict by response name.
    cv : scikit-learn splitter, optional
        Decides which rows are held out, for example ``TimeSeriesSplit()``. Random by default.
    n_jobs : int, optional
        Number of threads; -1 for all. Results do not depend on it.
    random_state : int or numpy generator, optional
        Seeds the fit. Predictions are never random.

    Attributes
    ----------
    predictors_ : list
        For each response, its type and support (``response``) and its fitted ``model``.
    covariates_ : object
        The coding of `X`; its ``unused`` dict names the columns left out, with the reason.
    n_rows_, n_dropped_ : int
        The numbers of rows fitted, and of rows dropped for a missing response.
    n_features_in_, feature_names_in_
        As in scikit-learn.
    """

    mean: bool
    quantiles: Any
    bounds: Any
    atoms: Any
    discrete: Any
    cv: Any
    n_jobs: int | None
    random_state: Any
    predictors_: list[Predictor]
    covariates_: Covariates
    n_rows_: int
    n_dropped_: int

    def _policy(self, n_covariates: int, n_responses: int) -> CodingOptions:
        """Check the settings against the table's size, and say how to code the covariates."""
        return CodingOptions()

    def _fit_model(self, sample: Sample, rng: np.random.Generator) -> Model:
        """Fit one response to at least one covariate, leaving the estimator unchanged."""
        raise NotImplementedError

    def _fit_chain(self, links: list[Sample], rng: np.random.Generator) -> list[Model]:
        """Fit each response; the covariates of a link end with the responses before it."""
        return [
            self._fit_model(link, rng) if link.z.shape[1] else _marginal(link) for link in links
        ]

    def details(self) -> dict[str, Any]:
        """What the fit chose for the first response, for a summary.

        Values are numbers or text, or a table as a dict of equally long lists.
        """
        return {}

    @property
    def _model(self) -> Any:
        check_is_fitted(self)
        return self.predictors_[0].model

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Estimate the distribution of `y` given `X`.

        Parameters
        ----------
        X : data frame, dict of columns or array of shape (n, d)
            Numbers, factors, text, logicals or dates. Rows with gaps are kept.
        y : array of shape (n,) or (n, n_responses)
            Rows with a missing response are dropped, with a warning.
        sample_weight : array of shape (n,), optional
            Case weights. Their scale does not matter.
        groups : array of shape (n,), optional
            Rows with the same label stay on one side of every split.
        """
        _check_outputs(**self._outputs())
        rng = generator(self.random_state)
        frame = training_frame(self, X)
        targets = response_frame(y, len(frame))
        check_limit("Responses", targets.shape[1], MAX_RESPONSES, "Model fewer at a time.")
        outcomes = [response_column(name, values) for name, values in targets.items()]
        x = [column.read(targets[column.name]) for column in outcomes]
        missing = np.logical_or.reduce(np.isnan(x))
        kept, rows = usable_rows(missing, sample_weight, groups, self.cv)
        policy = self._policy(frame.shape[1], targets.shape[1])
        self.n_rows_, self.n_dropped_ = len(kept), int(missing.sum())
        if len(kept) < len(frame):
            frame, x = frame.iloc[kept], [values[kept] for values in x]
        columns = [Column.infer(name, values) for name, values in frame.items()]
        values = [column.read(frame[column.name]) for column in columns]
        first, rows = merge_copies(values, x, rows)
        if len(first) < len(kept):
            values, x = [v[first] for v in values], [v[first] for v in x]
        responses = [
            infer_response(column, x[j], **self._declared(outcomes, j))
            for j, column in enumerate(outcomes)
        ]
        with serial_blas():
            scores = np.column_stack([normal_scores(v, rows.weights) for v in x])
            self.covariates_, z, nominal = fit_covariates(
                columns, values, scores, rows, policy, rng
            )
            links: list[Sample] = []
            for response, outcome in zip(responses, x, strict=True):
                t = jitter(response.support, outcome, rng)
                if links:
                    extended = links[-1].with_columns(links[-1].middles)
                    z, nominal = extended.z, extended.nominal
                links.append(Sample(z, t, response.support, rows, nominal))
            models = self._fit_chain(links, rng)
        donors = draw_donors(rows.weights, rng)
        self.predictors_ = [
            Predictor(response, model, link.z[donors], _marginal(link.take(donors), weigh=False))
            for response, model, link in zip(responses, models, links, strict=True)
        ]
        return self

    def _declared(self, columns: list[Column], j: int) -> dict[str, Any]:
        names = "bounds", "atoms", "discrete"
        return {name: setting_for(name, getattr(self, name), columns, j) for name in names}

    def predict_distribution(self, X: Any) -> Any:
        """Return a `Distribution` for the rows of `X`; a `JointDistribution` if `y` had several."""
        check_is_fitted(self)
        z = self.covariates_.transform(matching_frame(self, X))
        if len(self.predictors_) > 1:
            return JointDistribution(self.predictors_, z, self.n_jobs)
        return Distribution(self.predictors_[0], z, self.n_jobs)

    def _marginals(self, X: Any) -> list[Distribution]:
        law = self.predict_distribution(X)
        if isinstance(law, Distribution):
            return [law]
        return [law.marginal(j) for j in range(len(self.predictors_))]

    def _outputs(self) -> dict[str, Any]:
        return {"mean": self.mean, "quantiles": self.quantiles}

    def predict(self, X: Any) -> np.ndarray:
        """Return ``(n,)`` for one output, else a column each: the mean, then the quantiles.

        Several responses follow one another. Ordered levels are given by their codes.
        """
        laws, (mean, levels) = self._marginals(X), _check_outputs(**self._outputs())
        out = np.empty((len(laws[0]), len(laws), mean + levels.size))
        for j, law in enumerate(laws):
            for rows, part in law.batches() if out.shape[2] > 1 else [(slice(None), law)]:
                means = [part.mean()] if mean else []
                out[rows, j] = np.column_stack([*means, part.invert(levels)])
        width = out.shape[1] * out.shape[2]
        return out.ravel() if width == 1 else out.reshape(len(out), width)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The R² of the predicted mean. `pycondens.assess` has scorers for the whole law."""
        laws = self._marginals(X)
        targets = response_frame(y, len(laws[0]))
        x = [law.response.numbers(targets.iloc[:, j]) for j, law in enumerate(laws)]
        means = [law.mean() for law in laws]
        return r2_score(np.transpose(x), np.transpose(means), sample_weight=sample_weight)

    def calibrate(self, X: Any, y: Any) -> Self:
        """Return a copy whose `interval` and `hdr` are conformal, from rows not used in fitting.

        If new rows are exchangeable with these, they are covered with at least the stated
        probability. Everything else that the copy predicts is unchanged.
        """
        law = self.predict_distribution(X)
        if not isinstance(law, Distribution):
            raise ValueError("Only a fit with one response can be calibrated.")
        if not len(law):
            raise ValueError("Calibration needs at least one held-out row.")
        calibration = law.conformal_scores(response_frame(y, len(law)).iloc[:, 0])
        calibrated = copy.copy(self)
        calibrated.predictors_ = [replace(self.predictors_[0], calibration=calibration)]
        return calibrated

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "predictors_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.multi_output = True
        return tags


def _check_outputs(mean: bool, quantiles: Any) -> tuple[bool, np.ndarray]:
    levels = check_probabilities("quantiles", [] if quantiles is None else quantiles)
    if not mean and not levels.size:
        raise ValueError("With `mean=False`, `quantiles` must give at least one level.")
    return bool(mean), levels.reshape(1, -1)


def _marginal(sample: Sample, weigh: bool = True) -> MarginalModel:
    weights = sample.weights if weigh else np.ones(len(sample))
    return MarginalModel(Margin.fit(sample.t, weights, sample.support))
