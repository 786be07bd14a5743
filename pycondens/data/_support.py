"""The values a response can take, laid out on one continuous line.

A continuous value is a point of the line; an atom, a count or a level is a stretch of it.
Estimators fit a density on the line, and a mass is the integral over its stretch.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from ..storage import stored

Pair: TypeAlias = tuple[np.ndarray, np.ndarray]


@stored("continuous")
@dataclass(frozen=True)
class Continuous:
    """An interval of real numbers, cut open at each atom to make room for its stretch."""

    lower: float
    upper: float
    centre: float
    scale: float
    atoms: np.ndarray
    widths: np.ndarray

    @classmethod
    def real_line(cls) -> "Continuous":
        return cls(-np.inf, np.inf, 0.0, 1.0, np.empty(0), np.empty(0))

    @property
    def has_masses(self) -> bool:
        return len(self.atoms) > 0

    @property
    def domain(self) -> tuple[float, float]:
        """The part of the line that possible values cover."""
        low, high = self.latent_interval(np.array([self.lower, self.upper]))
        return low[0], high[1]

    @property
    def closed_ends(self) -> tuple[bool, bool]:
        """Whether each end is a mass, which then takes in all that spills past it."""
        return self.lower in self.atoms, self.upper in self.atoms

    def latent_interval(self, x: np.ndarray) -> Pair:
        """The ends of each value's stretch; they coincide unless it can carry mass."""
        t = (x - self.centre) / self.scale
        if not self.has_masses:
            return t, t
        inserted = np.r_[0.0, np.cumsum(self.widths)]
        return (
            t + inserted[np.searchsorted(self.atoms, x, "left")],
            t + inserted[np.searchsorted(self.atoms, x, "right")],
        )

    def value(self, t: np.ndarray) -> np.ndarray:
        """The value that each point of the line stands for."""
        if self.has_masses:
            low, high = self.latent_interval(self.atoms)
            passed = np.searchsorted(high, t, "left")
            x = (t - np.r_[0.0, np.cumsum(self.widths)][passed]) * self.scale + self.centre
            x = np.clip(x, np.r_[-np.inf, self.atoms][passed], np.r_[self.atoms, np.inf][passed])
            x = np.where(t >= np.r_[low, np.inf][passed], np.r_[self.atoms, np.inf][passed], x)
        else:
            x = t * self.scale + self.centre
        return np.clip(x, self.lower, self.upper)

    def align(self, knots: np.ndarray) -> np.ndarray:
        """Redraw each row of knots so that no cell holds both a mass and something else."""
        low, high = self.latent_interval(self.atoms)
        for start, end in zip(low, high, strict=True):
            knots = np.where((knots > start) & (knots < end), start, knots)
        ends = np.broadcast_to(np.r_[low, high], (len(knots), 2 * len(low)))
        return np.sort(np.hstack([np.clip(knots, *self.domain), ends]), axis=1)

    def cell_values(self, knots: np.ndarray) -> Pair:
        """The least and the greatest value in each cell between aligned knots."""
        x = self.value(knots)
        return x[:, :-1], x[:, 1:]

    def describe(self) -> str:
        text = "continuous" + _describe_bounds(self.lower, self.upper)
        return text + (f", with mass at {_listed(self.atoms)}" if self.has_masses else "")


@stored("lattice")
@dataclass(frozen=True)
class Lattice:
    """Whole numbers between two bounds or, if there are `values`, just those."""

    lower: float
    upper: float
    centre: float
    scale: float
    values: np.ndarray

    has_masses = True
    closed_ends = (True, True)

    @property
    def _steps(self) -> tuple[float, float]:
        return (0, len(self.values) - 1) if len(self.values) else (self.lower, self.upper)

    @property
    def domain(self) -> tuple[float, float]:
        first, last = self._steps
        return (first - 0.5 - self.centre) / self.scale, (last + 0.5 - self.centre) / self.scale

    def latent_interval(self, x: np.ndarray) -> Pair:
        if len(self.values):
            low, high = (np.searchsorted(self.values, x, side) for side in ("left", "right"))
        else:
            low, high = (
                np.clip(k, self.lower, self.upper + 1) for k in (np.ceil(x), np.floor(x) + 1)
            )
        return (low - 0.5 - self.centre) / self.scale, (high - 0.5 - self.centre) / self.scale

    def value(self, t: np.ndarray) -> np.ndarray:
        step = np.clip(np.ceil(t * self.scale + self.centre - 0.5), *self._steps) + 0.0
        return self.values[step.astype(int)] if len(self.values) else step

    def align(self, knots: np.ndarray) -> np.ndarray:
        first, last = self._steps
        if len(self.values):
            edges = np.tile(np.arange(last + 2) - 0.5, (len(knots), 1))
        else:
            steps = np.clip(np.round(knots * self.scale + self.centre), first, last)
            edges = np.sort(np.hstack([steps - 0.5, steps + 0.5]), axis=1)
            edges = _without_repeats(edges)
        return (edges - self.centre) / self.scale

    def cell_values(self, knots: np.ndarray) -> Pair:
        half = 0.5 / self.scale
        least, greatest = self.value(knots[:, :-1] + half), self.value(knots[:, 1:] - half)
        return np.minimum(least, greatest), greatest

    def describe(self) -> str:
        if len(self.values):
            return ("binary: " if len(self.values) == 2 else "discrete: ") + _listed(self.values)
        if (self.lower, self.upper) == (0, np.inf):
            return "count"
        return "whole number" + _describe_bounds(self.lower, self.upper)


Support: TypeAlias = Continuous | Lattice


def _without_repeats(edges: np.ndarray) -> np.ndarray:
    """Move each sorted row's distinct edges to the front, and pad with its last one."""
    position = np.cumsum(np.diff(edges, axis=1, prepend=edges[:, :1]) > 0, axis=1, dtype=int)
    packed = np.repeat(edges[:, -1:], position.max() + 1, axis=1)
    np.put_along_axis(packed, position, edges, axis=1)
    return packed


def _describe_bounds(lower: float, upper: float) -> str:
    if np.isfinite(lower):
        return f", from {lower:g} to {upper:g}" if np.isfinite(upper) else f", at least {lower:g}"
    return f", at most {upper:g}" if np.isfinite(upper) else ""


def _listed(values: np.ndarray) -> str:
    return ", ".join(f"{value:g}" for value in values[:10]) + (", …" if len(values) > 10 else "")
