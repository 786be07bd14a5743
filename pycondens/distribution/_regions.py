"""Modes and highest-density regions."""

from dataclasses import dataclass

import numpy as np

from .._compiled import compiled, dense, inlined
from ..data import Lattice, Support
from ._discretization import Discretization
from ._laws import Law


@inlined
def _share_above(left: float, right: float, height: float) -> float:
    """The share of a cell's mass where its linear density is at least `height`."""
    low, high = min(left, right), max(left, right)
    if height <= low:
        return 1.0
    if height >= high:
        return 0.0
    return (high - height) * (high + height) / ((high - low) * (high + low))


@inlined
def _mass_above(left: np.ndarray, right: np.ndarray, masses: np.ndarray, height: float) -> float:
    total = 0.0
    for j in range(len(masses)):
        total += masses[j] * _share_above(left[j], right[j], height)
    return total


@compiled
def _masses_above(
    left: np.ndarray, right: np.ndarray, masses: np.ndarray, heights: np.ndarray
) -> np.ndarray:
    out = np.empty(len(masses))
    for i in range(len(masses)):
        out[i] = _mass_above(left[i], right[i], masses[i], heights[i])
    return out


@compiled
def _heights(
    left: np.ndarray, right: np.ndarray, masses: np.ndarray, wanted: np.ndarray
) -> np.ndarray:
    """The greatest height above which each row has the wanted mass, by bisection of its log."""
    out = np.empty(len(masses))
    for i in range(len(masses)):
        low, high = 1e-30, 1e30
        for _ in range(36):
            height = (low * high) ** 0.5
            if _mass_above(left[i], right[i], masses[i], height) >= wanted[i]:
                low = height
            else:
                high = height
        out[i] = low
    return out


@dataclass(frozen=True)
class DensityProfile:
    """The density across each cell, from `left` to `right`, with the atoms set apart.

    On a lattice, the density is the mass of one value, and there are no atoms.
    """

    least: np.ndarray
    greatest: np.ndarray
    left: np.ndarray
    right: np.ndarray
    masses: np.ndarray
    atoms: np.ndarray
    atom_masses: np.ndarray
    support: Support

    @classmethod
    def trace(cls, law: Law, cells: Discretization, support: Support) -> "DensityProfile":
        masses = cells.masses
        least, greatest = (np.broadcast_to(x, masses.shape) for x in (cells.least, cells.greatest))
        if isinstance(support, Lattice):
            height = masses / (greatest - least + 1)
            return cls(least, greatest, height, height, masses, np.empty(0), masses[:, :0], support)
        atom_masses = np.zeros((len(masses), len(support.atoms)))
        for k, atom in enumerate(support.atoms):
            atom_masses[:, k] = np.sum(masses, axis=1, where=(least == atom) & (greatest == atom))
        density = np.exp(law.logpdf(cells.knots))
        flat = least == greatest
        left, right, masses = (
            np.where(flat, 0.0, part) for part in (density[:, :-1], density[:, 1:], masses)
        )
        return cls(least, greatest, left, right, masses, support.atoms, atom_masses, support)

    def mode(self, law: Law) -> np.ndarray:
        rows = np.arange(len(self.masses))
        peak = np.maximum(self.left, self.right).argmax(axis=1)
        if isinstance(self.support, Lattice):
            return self.least[rows, peak]
        following = np.minimum(peak + 1, self.masses.shape[1] - 1)
        x = np.linspace(self.least[rows, peak], self.greatest[rows, following], 33, axis=1)
        low, high = self.support.latent_interval(x)
        mode = x[rows, np.where(low == high, law.logpdf(low), -np.inf).argmax(axis=1)]
        if not len(self.atoms):
            return mode
        heaviest = self.atom_masses.argmax(axis=1)
        return np.where(self.atom_masses[rows, heaviest] >= 0.5, self.atoms[heaviest], mode)

    def _heavier_atoms(self) -> np.ndarray:
        """For each atom, the mass of those that a region takes before it."""
        order = np.argsort(-self.atom_masses, axis=1, kind="stable")
        ordered = np.take_along_axis(self.atom_masses, order, axis=1)
        return np.take_along_axis(np.cumsum(ordered, axis=1) - ordered, order.argsort(axis=1), 1)

    def regions(self, level: float) -> list[np.ndarray]:
        """The sorted, disjoint intervals of each row's region."""
        wanted = level - self.atom_masses.sum(axis=1)
        height = _heights(self.left, self.right, self.masses, wanted)[:, None]
        rows, cells = np.nonzero(np.maximum(self.left, self.right) >= height)
        a, b = self.least[rows, cells], self.greatest[rows, cells]
        left, right, height = self.left[rows, cells], self.right[rows, cells], height[rows, 0]
        crossing = a + (b - a) * (height - left) / np.where(left == right, 1.0, right - left)
        starts, ends = np.where(left >= height, a, crossing), np.where(right >= height, b, crossing)
        atom_rows, taken = np.nonzero(self._heavier_atoms() < level)
        if len(taken):
            rows = np.r_[rows, atom_rows]
            starts, ends = np.r_[starts, self.atoms[taken]], np.r_[ends, self.atoms[taken]]
            order = np.lexsort([ends, starts, rows])
            rows, starts, ends = rows[order], starts[order], ends[order]
        (_, after), (before, _) = (
            self.support.latent_interval(ends[:-1]),
            self.support.latent_interval(starts[1:]),
        )
        first = np.flatnonzero(np.r_[True, (rows[1:] != rows[:-1]) | (before > after)])
        merged = np.column_stack([starts[first], np.maximum.reduceat(ends, first)])
        return np.split(merged, np.searchsorted(rows[first], np.arange(1, len(self.masses))))

    def entry_level(self, x: np.ndarray) -> np.ndarray:
        """A level from which on each row's region holds its value of the (n,) array x."""
        rows = np.arange(len(x))
        cell = np.minimum((self.greatest < x[:, None]).sum(axis=1), self.masses.shape[1] - 1)
        a, b = self.least[rows, cell], self.greatest[rows, cell]
        left, right = self.left[rows, cell], self.right[rows, cell]
        height = left + (right - left) * (x - a) / np.where(b > a, b - a, 1.0)
        above = _masses_above(self.left, self.right, self.masses, dense(height * (1 + 1e-7)))
        level = np.where((a <= x) & (x <= b), above + self.atom_masses.sum(axis=1), 1.0)
        for atom, heavier in zip(self.atoms, self._heavier_atoms().T, strict=True):
            level = np.where(x == atom, heavier, level)
        return np.minimum(level + 1e-9, 1.0)
