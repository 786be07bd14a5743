"""From the exact setting's parameters to a fit."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from ..._checks import check_choice, check_count, check_limit
from ...data import Rows, Sample
from ...distribution import Model
from ._adaptive import dyadic_grid, rate_grid, select
from ._box import Box
from ._exact import CellKernel, ExactModel
from ._kernels import KERNELS, MAX_ORDER, kernel_polynomial


def _check_range(name: str, value: Any, least: float, most: float) -> None:
    if value is not None and not (isinstance(value, Real) and least <= float(value) <= most):
        raise ValueError(f"`{name}` must be a number from {least:g} to {most:g}, not {value!r}.")


@dataclass(frozen=True)
class Recipe:
    """The parameters of `MinimaxRegressor` that bear these names, checked."""

    m: int | None
    h: float | None
    beta: float | None
    gamma: float | None
    kernel: str | None
    order: int | None

    def __post_init__(self) -> None:
        check_choice("kernel", self.kernel, (None, *KERNELS))
        if self.m is not None:
            check_count("m", self.m)
        _check_range("h", self.h, 1e-6, 1e6)
        _check_range("beta", self.beta, 0.01, MAX_ORDER + 1)
        _check_range("gamma", self.gamma, 0.01, 1)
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

    def fit(
        self, links: list[Sample], z_ranges: np.ndarray, rule: str, rng: np.random.Generator
    ) -> list[Model]:
        """Fit the responses jointly, and return the chain of their conditional laws."""
        cube, rows = Box.around(links, z_ranges), links[0].rows
        u = cube.covariates(links[0].z)
        x = cube.responses(np.column_stack([link.t for link in links])).clip(0, 1)
        polynomial = kernel_polynomial(self.kernel or "legendre", self._order)
        fitted = np.arange(len(rows))
        if self.m and self.h:
            m, h = int(self.m), float(self.h)
            tried = [(m, h)]
        else:
            split = rows.holdout(0.5, rng)
            if not self.beta:
                fitted = split[0]  # a refit to all rows would forfeit the oracle inequality
            ms, hs = self._grid(Rows(rows.weights[fitted]), x.shape[1], u.shape[1])
            (m, h), tried = select(u, x, rows, split, ms, hs, polynomial, rule)
        joint = CellKernel.fit(cube, m, h, polynomial, u[fitted], x[fitted], rows.weights[fitted])
        # Masses are integrals, so if any response has them the table answers alone.
        pointwise = not any(link.support.has_masses for link in links)
        last = len(links) - 1
        return [ExactModel(joint, j, pointwise and j == last, tried) for j in range(len(links))]

    def _grid(self, rows: Rows, d_x: int, d_z: int) -> tuple[list[int], list[float]]:
        if self.beta and self.gamma:
            return rate_grid(rows.effective_size, d_x, d_z, self.beta, self.gamma)
        ms, hs = dyadic_grid(len(rows), d_x, d_z)
        return [int(self.m)] if self.m else ms, [float(self.h)] if self.h else hs
