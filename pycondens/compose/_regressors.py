"""The estimators that build on a cross-fitted centre."""

from typing import Any

import numpy as np
from sklearn.base import clone

from .._checks import draw_seed
from ..data import CodingOptions, Sample, Split, normal_scores
from ..distribution import Model
from ..estimators import ConditionalEstimator
from ..learners.minimax import MinimaxRegressor
from ..learners.vine import VineForestRegressor, VineRegressor
from ..storage import stored
from ._center import Center, fit_center
from ._members import Member, cell_members, centred, estimator_member, trial_splits
from ._residual import CenteredModel, residual_sample
from ._stack import Stack, fit_stack

_FOREST_COLUMNS = 6
_MINIMAX_COLUMNS = 3


class CenterEstimator(ConditionalEstimator):
    """Base class: fits the centre once, and stacks the members that a subclass proposes."""

    center: Any
    _max_columns = 96

    def _members(
        self, sample: Sample, center: Center, splits: list[Split], rng: np.random.Generator
    ) -> list[Member]:
        raise NotImplementedError

    def _policy(self, n_covariates: int, n_responses: int) -> CodingOptions:
        if self.center is not None and not (
            hasattr(self.center, "fit") and hasattr(self.center, "predict")
        ):
            raise ValueError(f"`center` must be a scikit-learn regressor, not {self.center!r}.")
        return CodingOptions(flags_missing=True, max_columns=self._max_columns)

    def _fit_model(self, sample: Sample, rng: np.random.Generator) -> Model:
        center, sample = fit_center(sample, self.center, rng, self.n_jobs)
        splits = trial_splits(sample, rng)
        members = self._members(sample, center, splits, rng)
        stack = fit_stack(members, sample, splits, center.narrowing, rng, self.n_jobs)
        return CenteredModel(center, stack)

    def details(self) -> dict[str, Any]:
        if not isinstance(self._model, CenteredModel):
            return {}
        assert isinstance(self._model.inner, Stack)
        return self._model.center.details() | {"members": self._model.inner.report}


def _index_columns(sample: Sample, center: Center) -> list[int]:
    """The centre's column, and the spread's if that varies."""
    d = sample.z.shape[1]
    return [d - 2, d - 1] if center.spread else [d - 2]


def _around_center(
    name: str,
    estimator: ConditionalEstimator,
    sample: Sample,
    center: Center,
    columns: list[int],
    rng: np.random.Generator,
) -> list[Member]:
    """The estimator on the residual. A shift blurs masses, so then it also runs unshifted."""
    seed, residuals = draw_seed(rng), residual_sample(sample, center.warp)
    shifted = estimator_member(f"centred {name}", estimator, residuals, columns, seed)
    members = [centred(shifted, sample, center.warp)]
    if sample.support.has_masses:
        members.append(estimator_member(f"{name} on the centre", estimator, sample, columns, seed))
    return members


@stored("CenteredRegressor")
class CenteredRegressor(CenterEstimator):
    """Any estimator, fitted to what a cross-fitted regression leaves unexplained.

    On a working scale g, it models the residual (g(x) − m(z)) / s(z) given z, the centre m(z)
    and the spread s(z). Trees catch the interactions that a simplified vine misses. If the
    response has masses, the same estimator of x itself, given z and m(z), is stacked with it.

    Parameters
    ----------
    estimator : conditional estimator, optional
        The model of the residual. By default a `VineForestRegressor` of 10 local vines.
    center : scikit-learn regressor, optional
        Learns m(z) from coded, standardised covariates. By default a blend of boosted trees, an
        additive model, and a Gaussian process (up to 2,000 rows) or a small neural network.
        A fit with a regressor of your own can be pickled, but not saved as a model file.
    mean, quantiles, bounds, atoms, discrete, cv, n_jobs, random_state
        See `ConditionalEstimator`.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(300, 2))
    >>> y = X[:, 0] * X[:, 1] + rng.normal(size=300) / 4
    >>> CenteredRegressor(random_state=0).fit(X, y).predict([[1, 1], [1, -1]]).round()
    array([ 1., -1.])
    """

    _max_columns = CodingOptions().max_columns

    def __init__(
        self,
        estimator: ConditionalEstimator | None = None,
        *,
        center: Any = None,
        mean: bool = True,
        quantiles: Any = None,
        bounds: Any = None,
        atoms: Any = None,
        discrete: Any = None,
        cv: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self._store_params(locals())

    def _inner(self) -> ConditionalEstimator:
        if self.estimator is None:
            return VineForestRegressor(n_vines=10, vines_sampling="local", n_jobs=self.n_jobs)
        if not isinstance(self.estimator, ConditionalEstimator):
            raise ValueError(
                f"`estimator` must be one of this package's regressors, not {self.estimator!r}."
            )
        return clone(self.estimator)

    def _policy(self, n_covariates: int, n_responses: int) -> CodingOptions:
        if self._inner()._policy(n_covariates + 2, n_responses).as_given:
            raise ValueError("`estimator` must not refer to the covariates by position or unit.")
        return super()._policy(n_covariates, n_responses)

    def _members(
        self, sample: Sample, center: Center, splits: list[Split], rng: np.random.Generator
    ) -> list[Member]:
        columns = [*range(sample.z.shape[1] - 2), *_index_columns(sample, center)]
        inner = self._inner()
        return _around_center(type(inner).__name__, inner, sample, center, columns, rng)


@stored("CellForestRegressor")
class CellForestRegressor(CenterEstimator):
    """The minimax estimator's kernel within cells, with cells that randomised trees learn.

    One forest has cells of z and a kernel in the response; another has cells of z and the
    centre m(z), and a kernel in the residual. Each chooses its cell size and bandwidth on
    held-out rows, and the two are stacked. It suits laws with several modes.

    Parameters
    ----------
    center : scikit-learn regressor, optional
        See `CenteredRegressor`.
    mean, quantiles, bounds, atoms, discrete, cv, n_jobs, random_state
        See `ConditionalEstimator`.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.uniform(1, 3, size=(500, 1))
    >>> y = X[:, 0] * rng.choice([-1, 1], 500) + rng.normal(size=500) / 5
    >>> law = CellForestRegressor(random_state=0).fit(X, y).predict_distribution([[2.0]])
    >>> law.hdr(0.8)[0].mean(axis=1).round()
    array([-2.,  2.])
    """

    def __init__(
        self,
        *,
        center: Any = None,
        mean: bool = True,
        quantiles: Any = None,
        bounds: Any = None,
        atoms: Any = None,
        discrete: Any = None,
        cv: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self._store_params(locals())

    def _members(
        self, sample: Sample, center: Center, splits: list[Split], rng: np.random.Generator
    ) -> list[Member]:
        return cell_members(sample, center.warp, splits, rng, self.n_jobs)


@stored("AutoRegressor")
class AutoRegressor(CellForestRegressor):
    """The default: a stack of learned cells, vines and the minimax estimator around one centre.

    The members are the two forests of `CellForestRegressor`, a vine of the residual given the
    centre and spread, a small plain vine forest, and the minimax estimator, with and without
    the centre, where that makes at most three covariates. Their held-out losses go through the
    model confidence set, and the survivors are mixed. `details` reports scores and weights.

    Parameters
    ----------
    center : scikit-learn regressor, optional
        See `CenteredRegressor`.
    mean, quantiles, bounds, atoms, discrete, cv, n_jobs, random_state
        See `ConditionalEstimator`.

    Examples
    --------
    >>> from pycondens.datasets import load_concrete
    >>> table = load_concrete()[::4]
    >>> model = AutoRegressor(random_state=0).fit(table.drop(columns="strength"), table.strength)
    >>> model.details()["members"]["member"]
    ['cells', 'centred cells', 'centred vine', 'vine forest']
    """

    def _members(
        self, sample: Sample, center: Center, splits: list[Split], rng: np.random.Generator
    ) -> list[Member]:
        d, seed = sample.z.shape[1] - 2, draw_seed(rng)
        index = _index_columns(sample, center)
        forest = VineForestRegressor(n_vines=3, vines_sampling="local")
        members = [
            *super()._members(sample, center, splits, rng),
            *_around_center("vine", VineRegressor(), sample, center, index, rng),
            estimator_member("vine forest", forest, sample, _strongest(sample, d), seed),
        ]
        for name, width in ("minimax", d), ("minimax with the centre", d + 1):
            if width <= _MINIMAX_COLUMNS:
                members.append(
                    estimator_member(name, MinimaxRegressor(), sample, [*range(width)], seed)
                )
        return members


def _strongest(sample: Sample, d: int) -> list[int]:
    """The few of the first d columns that weigh most in a linear model of normal scores."""
    few = slice(None, None, 1 + len(sample) // 5000)
    scores = np.column_stack(
        [normal_scores(v, sample.weights[few]) for v in (*sample.z[few, :d].T, sample.t[few])]
    )
    moments = np.cov(scores.T) + 0.05 * np.eye(d + 1)
    effects = np.abs(np.linalg.solve(moments[:d, :d], moments[:d, d])) * scores[:, :d].std(axis=0)
    return sorted(np.argsort(-effects)[:_FOREST_COLUMNS].tolist())
