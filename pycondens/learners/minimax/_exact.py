"""The estimator of Li, Neykov & Balakrishnan (2022): cells in z, a kernel in x."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.polynomial import Polynomial

from ..._compiled import compiled, dense, inlined
from ...distribution import Law, Table
from ...storage import stored
from ._box import Box

TABLE_SIZE = 2**23  # occupied cells times bins
MIN_BINS = 4


@inlined
def _horner(coefficients: np.ndarray, u: float) -> float:
    total = 0.0
    for k in range(len(coefficients) - 1, -1, -1):
        total = total * u + coefficients[k]
    return total


@compiled
def _integrate(
    x: np.ndarray,
    weights: np.ndarray,
    cells: np.ndarray,
    integral: np.ndarray,
    h: float,
    n_bins: int,
    out: np.ndarray,
) -> None:
    """Add each row's kernel, integrated over every bin within its reach, to its cell."""
    d = x.shape[1]
    masses = np.empty((d, n_bins))
    first, count = np.empty(d, np.int64), np.empty(d, np.int64)
    for i in range(len(x)):
        n_lines = 1
        for j in range(d):
            first[j] = int(min(max((x[i, j] - h) * n_bins, 0.0), n_bins - 1.0))
            count[j] = int(min((x[i, j] + h) * n_bins, n_bins - 1.0)) - first[j] + 1
            n_lines *= count[j] if j < d - 1 else 1
            below = 0.0
            for g in range(count[j] + 1):
                u = ((first[j] + g) / n_bins - x[i, j]) / h
                upto = _horner(integral, min(max(u, -1.0), 1.0))
                if g:
                    masses[j, g - 1] = upto - below
                below = upto
        for line in range(n_lines):
            weight, start, rest = weights[i], 0, line
            for j in range(d - 1):
                weight *= masses[j, rest % count[j]]
                start = (start + first[j] + rest % count[j]) * n_bins
                rest //= count[j]
            for g in range(count[d - 1]):
                out[cells[i], start + first[d - 1] + g] += weight * masses[d - 1, g]


@compiled
def _sum_kernels(
    x: np.ndarray,
    weights: np.ndarray,
    spans: np.ndarray,
    coefficients: np.ndarray,
    h: float,
    at: np.ndarray,
) -> np.ndarray:
    """Sum the product kernels of a span of rows at each point."""
    out = np.zeros(len(at))
    for p in range(len(at)):
        for i in range(spans[p, 0], spans[p, 1]):
            term = weights[i]
            for j in range(x.shape[1]):
                u = (x[i, j] - at[p, j]) / h
                term = term * _horner(coefficients, u) / h if abs(u) <= 1.0 else 0.0
            out[p] += term
    return out


def bin_codes(u: np.ndarray, size: int) -> np.ndarray:
    """Number the parts of the unit cube, cut in `size` along each axis, that hold the rows."""
    if size ** u.shape[1] >= 2**53:
        raise ValueError(f"`m`={size} makes too many cells in {u.shape[1]} dimensions to number.")
    digits = (u * size).clip(0, size - 1).astype(np.int64)
    return digits @ size ** np.arange(u.shape[1] - 1, -1, -1)


def find(codes: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The position of each wanted code among sorted ones, or their number if it is absent."""
    position = np.searchsorted(codes, wanted)
    return np.where(codes.take(position, mode="clip") == wanted, position, len(codes))


def proper(masses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's positive part over its total, or uniform if there is none; and the totals."""
    positive = np.maximum(masses, 0)
    totals = positive.sum(axis=1)
    positive[totals == 0] = 1
    positive /= positive.sum(axis=1, keepdims=True)
    return positive, totals


@stored("minimax-cell-kernel")
@dataclass(frozen=True)
class CellKernel:
    """The joint density of all responses, held as its training rows.

    Attributes
    ----------
    codes : the occupied cells, sorted; one more position stands for all the empty ones.
    cells, x, weights : each row's position in `codes`, responses on the cube, and weight, sorted
        by cell and then by the first response.
    """

    cube: Box
    m: int
    h: float
    coefficients: np.ndarray
    codes: np.ndarray
    cells: np.ndarray
    x: np.ndarray
    weights: np.ndarray

    @classmethod
    def fit(
        cls,
        cube: Box,
        m: int,
        h: float,
        polynomial: Polynomial,
        u: np.ndarray,
        x: np.ndarray,
        weights: np.ndarray,
    ) -> "CellKernel":
        """Store rows of covariates `u` and responses `x`, both on the unit cube."""
        codes, cells = np.unique(bin_codes(u, m), return_inverse=True)
        if len(codes) * MIN_BINS ** x.shape[1] > 4 * TABLE_SIZE:
            raise ValueError(
                f"`m`={m} leaves {len(codes):,} occupied cells, too many to tabulate for "
                f"{x.shape[1]} response(s). Use a smaller `m`."
            )
        order = np.argsort(2 * cells + x[:, 0])
        return cls(cube, m, h, polynomial.coef, codes, cells[order], x[order], weights[order])

    def locate(self, z: np.ndarray) -> np.ndarray:
        return find(self.codes, bin_codes(self.cube.covariates(z), self.m))

    def conditional(self, z: np.ndarray, j: int) -> Table:
        """The law of response j at rows of covariates followed by the responses before it."""
        earlier = self.cube.responses(z[:, len(self.cube.z_low) :][:, :j])
        index = self.locate(z) * self.n_bins**j + bin_codes(earlier, self.n_bins)
        return self._tables[j].take(index)

    @cached_property
    def n_bins(self) -> int:
        """Bins per response: many to a bandwidth, as far as memory and time allow."""
        d = self.x.shape[1]
        affordable = (TABLE_SIZE / (len(self.codes) + 1)) ** (1 / d)
        per_bandwidth = min(128, (2**30 / len(self.x)) ** (1 / d) / 4)
        return int(max(min(per_bandwidth / min(self.h, 0.5), affordable, 2**14), MIN_BINS))

    @cached_property
    def _integrals(self) -> tuple[np.ndarray, np.ndarray]:
        masses = np.zeros((len(self.codes) + 1, self.n_bins ** self.x.shape[1]))
        integral = Polynomial(self.coefficients).integ().coef
        rows = dense(self.x), dense(self.weights), dense(self.cells, np.int64)
        _integrate(*rows, integral, self.h, self.n_bins, masses)
        return proper(masses)

    @cached_property
    def _tables(self) -> list[Table]:
        """For each response, a law per cell and per bin of the responses before it."""
        tables, size = [], self.n_bins
        for j, (low, width) in enumerate(zip(self.cube.t_low, self.cube.t_width, strict=True)):
            masses = self._integrals[0].reshape(-1, size, size ** (self.x.shape[1] - 1 - j))
            edges = low + width * np.linspace(0, 1, size + 1)
            tables.append(Table.from_masses(edges, masses.sum(axis=2) + 1e-100))
        return tables

    @cached_property
    def _keys(self) -> np.ndarray:
        return 2 * self.cells + self.x[:, 0]

    def logpdf(self, cells: np.ndarray, t: np.ndarray) -> np.ndarray:
        """The formula itself, at (n, d) points of the responses' lines."""
        x = self.cube.responses(t)
        inside = np.all(np.abs(x - 0.5) <= 0.5 + 1e-12, axis=1)
        x = dense(x.clip(0, 1))
        window = (x[:, :1] + [-self.h - 1e-6, self.h + 1e-6]).clip(-0.25, 1.25)
        spans = np.searchsorted(self._keys, 2 * cells[:, None] + window)
        rows = dense(self.x), dense(self.weights)
        sums = _sum_kernels(*rows, spans, dense(self.coefficients), self.h, x)
        totals = self._integrals[1][cells]
        density = np.divide(np.maximum(sums, 0), totals, out=np.ones(len(x)), where=totals > 0)
        with np.errstate(divide="ignore"):
            return np.log(density * inside) - np.log(self.cube.t_width).sum()


@dataclass(frozen=True)
class _Pointwise:
    """The last response's tabulated law, with the density that makes the chain's product exact."""

    table: Table
    joint: CellKernel
    z: np.ndarray

    def cdf(self, t: np.ndarray, upper: bool = False) -> np.ndarray:
        return self.table.cdf(t, upper)

    def quantile(self, p: np.ndarray) -> np.ndarray:
        return self.table.quantile(p)

    def knots(self) -> tuple[np.ndarray, np.ndarray]:
        return self.table.knots()

    def logpdf(self, t: np.ndarray) -> np.ndarray:
        z, joint, k = self.z, self.joint, t.shape[1]
        earlier = z[:, len(joint.cube.z_low) :]
        last = np.broadcast_to(t, (len(z), k)).ravel()
        points = np.column_stack([earlier.repeat(k, axis=0), last])
        logs = joint.logpdf(joint.locate(z).repeat(k), points).reshape(-1, k)
        for j in range(earlier.shape[1]):
            logs -= joint.conditional(z, j).logpdf(earlier[:, j, None])
        return logs


@stored("minimax-exact")
@dataclass(frozen=True)
class ExactModel:
    """One response of a `CellKernel`, given the covariates and the responses before it."""

    joint: CellKernel
    position: int
    pointwise: bool
    tried: list[tuple[int, float]]  # the (m, h) that selection chose among

    def details(self) -> dict[str, Any]:
        ms, hs = np.transpose(self.tried)
        return {
            "m": self.joint.m,
            "h": float(self.joint.h),
            "occupied cells": len(self.joint.codes),
            "m tried": ", ".join(f"{m:g}" for m in np.unique(ms)),
            "h tried": ", ".join(f"{h:g}" for h in np.unique(hs)),
        }

    def law(self, z: np.ndarray) -> Law:
        table = self.joint.conditional(z, self.position)
        return _Pointwise(table, self.joint, z) if self.pointwise else table
