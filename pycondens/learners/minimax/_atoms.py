"""Responses with atoms: the chance of each atom and the continuous rest are fitted apart."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...data import Continuous, Lattice, Sample, jitter
from ...distribution import Law, Mapped, Mixture, Model, Table, Truncated
from ...storage import stored


def _without_atoms(support: Continuous) -> Continuous:
    return replace(support, atoms=np.empty(0), widths=np.empty(0))


@dataclass(frozen=True)
class _Closing:
    """The map that closes up the atoms' stretches."""

    support: Continuous

    def forward(self, t: np.ndarray) -> np.ndarray:
        return _without_atoms(self.support).latent_interval(self.support.value(t))[0]

    def log_slope(self, t: np.ndarray) -> np.ndarray:
        low, high = self.support.latent_interval(self.support.atoms)
        return np.where(np.searchsorted(low, t) > np.searchsorted(high, t), -np.inf, 0.0)

    def inverse(self, s: np.ndarray) -> np.ndarray:
        return self.support.latent_interval(_without_atoms(self.support).value(s))[0]


@stored("minimax-atoms")
@dataclass(frozen=True)
class WithAtoms:
    """`kinds` is a law on 0, 1, ...: the continuous part, then each atom. `rest` is that part."""

    support: Continuous
    kinds: Model
    rest: Model

    @classmethod
    def fit(
        cls,
        sample: Sample,
        support: Continuous,
        fit: Callable[[Sample], Model],
        rng: np.random.Generator,
    ) -> "WithAtoms":
        x, atoms = support.value(sample.t), support.atoms
        kind = np.where(np.isin(x, atoms), np.searchsorted(atoms, x) + 1.0, 0.0)
        codes = Lattice(0.0, len(atoms), 0.0, 1.0, np.arange(len(atoms) + 1.0))
        kinds = replace(sample, t=jitter(codes, kind, rng), support=codes)
        closed_up = _Closing(support).forward(sample.t)
        rest = replace(sample, t=closed_up, support=_without_atoms(support))
        if not kind.all():  # with atoms alone, their values lend the rest a location
            rest = rest.take(np.flatnonzero(kind == 0))
        return cls(support, fit(kinds), fit(rest))

    def law(self, z: np.ndarray) -> Law:
        support = self.support
        below = self.kinds.law(z).cdf(np.arange(len(support.atoms))[None] + 0.5)
        masses = np.zeros((len(z), 2 * len(support.atoms) - 1))  # of stretches and of their gaps
        masses[:, ::2] = np.diff(below, axis=1, append=1.0).clip(1e-300)
        atoms = Table.from_masses(
            np.column_stack(support.latent_interval(support.atoms)).ravel(), masses
        )
        rest = Truncated(self.rest.law(z), *_without_atoms(support).domain)
        share = below[:, :1]
        return Mixture([Mapped(rest, _Closing(support)), atoms], np.array([share, 1 - share]))
