"""Fitting the estimator as it was published."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from ..._checks import check_choice, check_count, check_limit
from ..._minimum_distance import RULES
from ..._numerics import effective_size
from ...distribution import Model
from .._sample import Sample
from ._adaptive import dyadic_grid, rate_grid, select
from ._box import Box
from ._exact import BinnedKernel, ExactModel
from ._kernels import KERNELS, MAX_ORDER, kernel_polynomial

# Tuned by judgement: limits far beyond any use, within which the arithmetic stays finite.
_BANDWIDTHS = (1e-6, 1e6)
_MIN_SMOOTHNESS = 0.01


def _check_range(name: str, value: Any, least: float, most: float) -> None:
    if value is not None and not (isinstance(value, Real) and least <= float(value) <= most):
        raise ValueError(f"`{name}` must be a number from {least:g} to {most:g}, not {value!r}.")


@dataclass(frozen=True)
class ExactMinimaxLearner:
    """The parameters of `MinimaxRegressor` that bear these names, checked.

    `covariate_ranges`, of shape (d, 2), are coded bounds; the data close any that are infinite.
    """

    m: int | None
    h: float | None
    beta: float | None
    gamma: float | None
    kernel: str | None
    order: int | None
    rule: str
    covariate_ranges: np.ndarray | None = None

    def __post_init__(self) -> None:
        check_choice("rule", self.rule, RULES)
        check_choice("kernel", self.kernel, (None, *KERNELS))
        if self.m is not None:
            check_count("m", self.m)
        _check_range("h", self.h, *_BANDWIDTHS)
        _check_range("beta", self.beta, _MIN_SMOOTHNESS, MAX_ORDER + 1)
        _check_range("gamma", self.gamma, _MIN_SMOOTHNESS, 1)
        if (self.beta is None) != (self.gamma is None):
            raise ValueError("`beta` and `gamma` must be given together.")
        if self.beta and (self.m or self.h):
            raise ValueError("Give `m` and `h`, or `beta` and `gamma`, which set them; not both.")
        order = check_count("order", self._order, least=0)
        check_limit("`order`", order, MAX_ORDER, "Use a lower one.")
        if self.kernel == "epanechnikov" and order > 1:
            raise ValueError('`kernel="epanechnikov"` serves only `order` ≤ 1, or `beta` ≤ 2.')

    @property
    def _order(self) -> int:
        if self.order is not None:
            return self.order
        return math.ceil(self.beta) - 1 if self.beta else 1

    def fit(self, sample: Sample, rng: np.random.Generator) -> Model:
        return self.fit_chain([sample], rng)[0]

    def fit_chain(self, samples: list[Sample], rng: np.random.Generator) -> list[Model]:
        """Fit the responses' joint density, and return the chain of their conditional laws."""
        z, rows = samples[0].inputs.matrix, samples[0].rows
        ranges = np.inf if self.covariate_ranges is None else self.covariate_ranges
        box = Box.around(samples, ranges)
        u = box.covariates(z)
        x = box.responses(np.column_stack([sample.t for sample in samples])).clip(0, 1)
        polynomial = kernel_polynomial(self.kernel or "legendre", self._order)
        fitted = np.arange(len(rows))
        if self.m and self.h:
            m, h = int(self.m), float(self.h)
            tried = [(m, h)]
        else:
            split = rows.holdout(0.5, rng)
            if not self.beta:
                fitted = split[0]  # a refit to all rows would forfeit the oracle inequality
            ms, hs = self._grid(rows.weights[fitted], x.shape[1], u.shape[1])
            (m, h), tried = select(u, x, rows.weights, split, ms, hs, polynomial, self.rule)
        joint = BinnedKernel.fit(box, m, h, polynomial, u[fitted], x[fitted], rows.weights[fitted])
        # Masses are integrals, so if any response has them the table answers alone.
        pointwise = not any(sample.support.has_masses for sample in samples)
        last = len(samples) - 1
        return [ExactModel(joint, j, pointwise and j == last, tried) for j in range(len(samples))]

    def _grid(self, weights: np.ndarray, d_x: int, d_z: int) -> tuple[list[int], list[float]]:
        if self.beta and self.gamma:
            return rate_grid(effective_size(weights), d_x, d_z, self.beta, self.gamma)
        ms, hs = dyadic_grid(len(weights), d_x, d_z)
        return [int(self.m)] if self.m else ms, [float(self.h)] if self.h else hs
