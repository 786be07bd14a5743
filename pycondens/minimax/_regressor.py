"""The minimax estimator's scikit-learn interface."""

import math
from numbers import Real
from typing import Any

import numpy as np

from .._checks import check_choice, check_count, check_limit
from .._storage import stored
from ..columns import Continuous, Policy, Sample
from ..distribution import Model
from ..estimator import ConditionalEstimator
from ._adaptive import dyadic_grid, rate_grid, select
from ._atoms import WithAtoms
from ._contest import RULES
from ._cube import Cube, covariate_ranges
from ._exact import CellKernel, ExactLink, chain
from ._grid import Average
from ._kernels import KERNELS, MAX_ORDER, kernel_polynomial
from ._smooth import fit_smooth

MAX_DIMENSIONS = 6
_EXACT_SETTINGS = ("m", "h", "beta", "gamma", "kernel", "order", "covariate_bounds")


@stored("minimax-regressor")
class MinimaxRegressor(ConditionalEstimator):
    """Conditional density by smoothing a table of counts, tuned by minimum distance.

    It suits up to six responses and covariates in all, and any number of rows. By default it is
    a refinement of the estimator of Li, Neykov & Balakrishnan (2022, arXiv 2103.07095), with
    smooth weights, boundary correction, maps from real units, and tails. Their own estimator,
    which attains the minimax rate in L1, is the exact setting. See docs/minimax.md.

    Parameters
    ----------
    exact : bool, optional
        Whether to fit the paper's estimator. By default it is fitted if any of the next seven
        settings is given. With none of `m`, `h`, `beta` and `gamma` it is adaptive: fitted on
        half of the rows for a dyadic grid of m and h, and selected on the other half.
    m : int, optional
        The number of equal cells along each covariate.
    h : float, optional
        The kernel's half-width, as a share of each response's range. Give both `m` and `h` to
        fit all rows with no selection; if only one is given, the other is selected.
    beta, gamma : float, optional
        The smoothness in x (positive) and in z (at most 1). Together they set the rate-optimal
        orders of m and h, whose constants are selected before a fit to all rows.
    kernel : {"legendre", "epanechnikov"}, optional
        Legendre by default.
    order : int, optional
        How many of the Legendre kernel's moments vanish: by default the greatest whole number
        below `beta`, or else 1. Orders 0 and 1 give the box kernel.
    covariate_bounds : (lower, upper) or dict of them by name or position, optional
        The range of numeric covariates that is cut into cells; by default that of the data.
        `bounds` does the same for responses.
    rule : {"own-pair", "yatracos", "likelihood"}, default="own-pair"
        How candidates are compared on held-out rows; see `minimum_distance_select`.
    mean, quantiles, bounds, atoms, discrete, cv, n_jobs, random_state
        As in `ConditionalEstimator`, which also lists the fitted attributes. `details` tells
        what was selected.

    Examples
    --------
    >>> from pycondens.datasets import known_density
    >>> X, y = known_density("wave").sample(5000, random_state=0)
    >>> fit = MinimaxRegressor(random_state=0).fit(X, y)
    >>> fit.predict([[0.25], [0.5], [0.75]]).round(1)  # truly 0.37, 0.5 and 0.63
    array([0.4, 0.5, 0.6])
    >>> paper = MinimaxRegressor(m=8, h=0.1, bounds=(0, 1), covariate_bounds=(0, 1)).fit(X, y)
    >>> paper.details()["occupied cells"]
    8
    """

    exact: bool | None
    m: int | None
    h: float | None
    beta: float | None
    gamma: float | None
    kernel: str | None
    order: int | None
    covariate_bounds: Any
    rule: str

    def __init__(
        self,
        *,
        exact: bool | None = None,
        m: int | None = None,
        h: float | None = None,
        beta: float | None = None,
        gamma: float | None = None,
        kernel: str | None = None,
        order: int | None = None,
        covariate_bounds: Any = None,
        rule: str = "own-pair",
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

    def _is_exact(self) -> bool:
        check_choice("exact", self.exact, (None, True, False))
        given = [name for name in _EXACT_SETTINGS if getattr(self, name) is not None]
        if given and self.exact is not None and not self.exact:
            raise ValueError(f"`{given[0]}` belongs to the exact setting, but `exact` is False.")
        return bool(self.exact or given)

    def _policy(self, n_covariates: int, n_responses: int) -> Policy:
        remedy = 'Use AutoRegressor (estimator="auto") or VineForestRegressor, which suit more.'
        what = "Responses and covariates for the minimax estimator"
        check_limit(what, n_covariates + n_responses, MAX_DIMENSIONS, remedy)
        check_choice("rule", self.rule, RULES)
        if self._is_exact():
            self._check_exact_settings()
        return Policy()

    def _check_exact_settings(self) -> None:
        check_choice("kernel", self.kernel, (None, *KERNELS))
        if self.m is not None:
            check_count("m", self.m)
        for name, least, most in (
            ("h", 1e-6, 1e6),
            ("beta", 0.01, MAX_ORDER + 1),
            ("gamma", 0.01, 1),
        ):
            value = getattr(self, name)
            if value is not None and not (
                isinstance(value, Real) and least <= float(value) <= most
            ):
                raise ValueError(
                    f"`{name}` must be a number from {least:g} to {most:g}, not {value!r}."
                )
        if (self.beta is None) != (self.gamma is None):
            raise ValueError("`beta` and `gamma` must be given together.")
        if self.beta is not None and (self.m is not None or self.h is not None):
            raise ValueError("Give `m` and `h`, or `beta` and `gamma`, which set them; not both.")
        order = check_count("order", self._order(), least=0)
        check_limit("`order`", order, MAX_ORDER, "Use a lower one.")
        if self.kernel == "epanechnikov" and order > 1:
            raise ValueError('`kernel="epanechnikov"` serves only `order` ≤ 1, or `beta` ≤ 2.')

    def _order(self) -> int:
        if self.order is not None:
            return self.order
        return 1 if self.beta is None else math.ceil(self.beta) - 1

    def _fit_model(self, sample: Sample, rng: np.random.Generator) -> Model:
        if self._is_exact():
            return self._fit_exact([sample], np.full((sample.z.shape[1], 2), np.inf), rng)[0]

        def fit(part: Sample) -> Model:
            return fit_smooth(part, self.rule, rng, self.n_jobs)

        if isinstance(sample.support, Continuous) and sample.support.has_masses:
            return WithAtoms.fit(sample, sample.support, fit, rng)
        return fit(sample)

    def _fit_chain(self, links: list[Sample], rng: np.random.Generator) -> list[Model]:
        if self._is_exact():
            ranges = covariate_ranges(self.covariates_, self.covariate_bounds, links[0].z)
            return self._fit_exact(links, ranges, rng)
        return super()._fit_chain(links, rng)

    def _fit_exact(
        self, links: list[Sample], ranges: np.ndarray, rng: np.random.Generator
    ) -> list[Model]:
        cube, rows = Cube.around(links, ranges), links[0].rows
        u = cube.covariates(links[0].z)
        x = cube.responses(np.column_stack([link.t for link in links])).clip(0, 1)
        polynomial = kernel_polynomial(self.kernel or "legendre", self._order())
        train: Any = slice(None)
        if self.m is not None and self.h is not None:
            candidates = [(int(self.m), float(self.h))]
            m, h = candidates[0]
        else:
            split = rows.holdout(0.5, rng)
            if self.beta is not None and self.gamma is not None:
                ms, hs = rate_grid(
                    rows.effective_size, x.shape[1], u.shape[1], self.beta, self.gamma
                )
            else:
                train = split[0]  # a refit to all rows would forfeit the oracle inequality
                ms, hs = dyadic_grid(len(train), x.shape[1], u.shape[1])
                ms, hs = [int(self.m)] if self.m else ms, [float(self.h)] if self.h else hs
            (m, h), candidates = select(u, x, rows, split, ms, hs, polynomial, self.rule)
        joint = CellKernel.fit(cube, m, h, polynomial, u[train], x[train], rows.weights[train])
        return chain(
            joint, not any(link.support.has_masses for link in links), np.array(candidates)
        )

    def details(self) -> dict[str, Any]:
        """What the fit chose for the first response: m and h, or each half's map and smoother."""
        model = self._model
        if isinstance(model, ExactLink):
            return model.details()
        model = model.rest if isinstance(model, WithAtoms) else model
        return model.details(self.covariates_.names) if isinstance(model, Average) else {}
