"""The estimator of Li, Neykov & Balakrishnan (2022): cells in z, a kernel in x."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.polynomial import Polynomial

from ..._compiled import compiled, dense, inlined
from ...data import Inputs
from ...distribution import Law, Table
from ...storage import stored
from ._box import Box

# The table of integrals. Tuned for speed and memory.
_TABLE_SIZE = 2**23  # occupied cells times bins
_MAX_TABLE_SIZE = 4 * _TABLE_SIZE  # beyond it, even the fewest bins are refused
_MIN_BINS, _MAX_BINS = 4, 2**14
_MAX_BINS_PER_BANDWIDTH = 128
_MAX_WORK = 2**30  # rows times the bins that each one's kernel touches
_TABLE_CONSTANTS = (_TABLE_SIZE, _MIN_BINS, _MAX_BINS, _MAX_BINS_PER_BANDWIDTH, _MAX_WORK)

# Derived: they allow for rounding, keep an empty slice uniform, and number cells exactly.
_EDGE_SLACK, _WINDOW_SLACK = 1e-12, 1e-6
_MIN_MASS = 1e-100
_MAX_CELLS = 2**53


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
    if size ** u.shape[1] >= _MAX_CELLS:
        raise ValueError(f"`m`={size} makes too many cells in {u.shape[1]} dimensions to number.")
    digits = (u * size).clip(0, size - 1).astype(np.int64)
    return digits @ size ** np.arange(u.shape[1] - 1, -1, -1)


def find(codes: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The position of each wanted code among sorted ones, or their number if it is absent."""
    position = np.searchsorted(codes, wanted)
    return np.where(codes.take(position, mode="clip") == wanted, position, len(codes))


def _sort_key(cells: np.ndarray, x: np.ndarray) -> np.ndarray:
    """One number that orders rows by cell, and then by a value near the unit interval."""
    return 2 * cells + x


def proper(masses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's positive part over its total, or uniform if there is none; and the totals."""
    positive = np.maximum(masses, 0)
    totals = positive.sum(axis=1)
    positive[totals == 0] = 1
    positive /= positive.sum(axis=1, keepdims=True)
    return positive, totals


@stored("minimax-cell-kernel", version=2, table=_TABLE_CONSTANTS)
@dataclass(frozen=True)
class BinnedKernel:
    """The joint density of all responses, held as its training rows.

    Attributes
    ----------
    codes : the occupied cells, sorted; one more position stands for all the empty ones.
    cells, x, weights : each row's position in `codes`, responses on the cube, and weight, sorted
        by cell and then by the first response.
    """

    box: Box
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
        box: Box,
        m: int,
        h: float,
        polynomial: Polynomial,
        u: np.ndarray,
        x: np.ndarray,
        weights: np.ndarray,
    ) -> "BinnedKernel":
        """Store rows of covariates `u` and responses `x`, both on the unit cube."""
        codes, cells = np.unique(bin_codes(u, m), return_inverse=True)
        if len(codes) * _MIN_BINS ** x.shape[1] > _MAX_TABLE_SIZE:
            raise ValueError(
                f"`m`={m} leaves {len(codes):,} occupied cells, too many to tabulate for "
                f"{x.shape[1]} response(s). Use a smaller `m`."
            )
        order = np.argsort(_sort_key(cells, x[:, 0]))
        return cls(box, m, h, polynomial.coef, codes, cells[order], x[order], weights[order])

    def locate(self, z: np.ndarray) -> np.ndarray:
        return find(self.codes, bin_codes(self.box.covariates(z), self.m))

    def conditional(self, cells: np.ndarray, previous: np.ndarray) -> Table:
        """The law of the next response in these cells, given the (n, j) responses before it."""
        j = previous.shape[1]
        index = cells * self.n_bins**j + bin_codes(self.box.responses(previous), self.n_bins)
        return self._tables[j].take(index)

    @cached_property
    def n_bins(self) -> int:
        """Bins per response: many to a bandwidth, as far as memory and time allow."""
        d = self.x.shape[1]
        affordable = (_TABLE_SIZE / (len(self.codes) + 1)) ** (1 / d)
        per_kernel = (_MAX_WORK / len(self.x)) ** (1 / d)  # two bandwidths, and as much spare
        per_bandwidth = min(_MAX_BINS_PER_BANDWIDTH, per_kernel / 4)
        return int(max(min(per_bandwidth / min(self.h, 0.5), affordable, _MAX_BINS), _MIN_BINS))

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
        for j, (low, width) in enumerate(zip(self.box.t_low, self.box.t_width, strict=True)):
            masses = self._integrals[0].reshape(-1, size, size ** (self.x.shape[1] - 1 - j))
            edges = low + width * np.linspace(0, 1, size + 1)
            tables.append(Table.from_masses(edges, masses.sum(axis=2) + _MIN_MASS))
        return tables

    @cached_property
    def _keys(self) -> np.ndarray:
        return _sort_key(self.cells, self.x[:, 0])

    def logpdf(self, cells: np.ndarray, t: np.ndarray) -> np.ndarray:
        """The formula itself, at (n, d) points of the responses' latent scales."""
        x = self.box.responses(t)
        inside = np.all(np.abs(x - 0.5) <= 0.5 + _EDGE_SLACK, axis=1)
        x = dense(x.clip(0, 1))
        reach = self.h + _WINDOW_SLACK
        window = (x[:, :1] + [-reach, reach]).clip(-_WINDOW_SLACK, 1 + _WINDOW_SLACK)
        spans = np.searchsorted(self._keys, _sort_key(cells[:, None], window))
        rows = dense(self.x), dense(self.weights)
        sums = _sum_kernels(*rows, spans, dense(self.coefficients), self.h, x)
        totals = self._integrals[1][cells]
        density = np.divide(np.maximum(sums, 0), totals, out=np.ones(len(x)), where=totals > 0)
        with np.errstate(divide="ignore"):
            return np.log(density * inside) - np.log(self.box.t_width).sum()


@dataclass(frozen=True)
class _Pointwise:
    """The last response's tabulated law, with the density that makes the chain's product exact."""

    table: Table
    joint: BinnedKernel
    cells: np.ndarray
    previous: np.ndarray

    def cdf(self, t: np.ndarray, upper: bool = False) -> np.ndarray:
        return self.table.cdf(t, upper)

    def quantile(self, p: np.ndarray) -> np.ndarray:
        return self.table.quantile(p)

    def knots(self) -> tuple[np.ndarray, np.ndarray]:
        return self.table.knots()

    def logpdf(self, t: np.ndarray) -> np.ndarray:
        cells, previous, k = self.cells, self.previous, t.shape[1]
        last = np.broadcast_to(t, (len(cells), k)).ravel()
        points = np.column_stack([previous.repeat(k, axis=0), last])
        logs = self.joint.logpdf(cells.repeat(k), points).reshape(-1, k)
        for j in range(previous.shape[1]):
            logs -= self.joint.conditional(cells, previous[:, :j]).logpdf(previous[:, j, None])
        return logs


@stored("minimax-exact")
@dataclass(frozen=True)
class ExactModel:
    """One response of a `BinnedKernel`, given the covariates and the responses before it."""

    joint: BinnedKernel
    position: int
    pointwise: bool
    tried: list[tuple[int, float]]  # the (m, h) that selection chose among

    def details(self, names: list[str]) -> dict[str, Any]:
        ms, hs = np.transpose(self.tried)
        return {
            "m": self.joint.m,
            "h": float(self.joint.h),
            "occupied cells": len(self.joint.codes),
            "m tried": ", ".join(f"{m:g}" for m in np.unique(ms)),
            "h tried": ", ".join(f"{h:g}" for h in np.unique(hs)),
        }

    def law(self, inputs: Inputs) -> Law:
        if self.position == 0:  # whatever came before the first response was cut into cells
            inputs = Inputs.of(inputs.matrix)
        cells = self.joint.locate(inputs.covariates)
        table = self.joint.conditional(cells, inputs.previous)
        return _Pointwise(table, self.joint, cells, inputs.previous) if self.pointwise else table
