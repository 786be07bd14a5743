"""The settings of a single vine, checked."""

from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from pyvinecopulib import BicopFamily, RVineStructure
from pyvinecopulib.families import all as ALL_FAMILIES

from ..._checks import check_choice, check_count
from ._kernel_vine import KernelVine
from ._library_vine import LibraryVine
from ._structure import Trees, default_depth, from_library

Vine: TypeAlias = KernelVine | LibraryVine

_FAMILIES = [family.name for family in ALL_FAMILIES]  # type: ignore[attr-defined]


@dataclass(frozen=True)
class VineControls:
    """How to fit a vine: its families, its number of trees, and any structure that is given."""

    families: list[str]
    trunc_lvl: int | None
    structure: RVineStructure | None
    conditional: bool = False

    @classmethod
    def checked(
        cls, family_set: Any = None, trunc_lvl: int | None = None, structure: Any = None
    ) -> "VineControls":
        """Read the parameters of `VineRegressor` that bear these names."""
        given = ["tll"] if family_set is None else family_set
        listed = [given] if isinstance(given, str | BicopFamily) else list(given) or [None]
        families = [str(getattr(family, "name", family)) for family in listed]
        for family in families:
            check_choice("family_set", family, _FAMILIES)
        if trunc_lvl is not None:
            check_count("trunc_lvl", trunc_lvl)
        if not isinstance(structure, RVineStructure | None):
            raise ValueError(
                f"`structure` must be a pyvinecopulib.RVineStructure, not {structure!r}."
            )
        return cls(families, trunc_lvl, structure)

    def for_regression(self) -> "VineControls":
        """The same, when only the law of variable 0 given the others is of interest."""
        return replace(self, conditional=True)

    def depth(self, d: int) -> int:
        deepest = default_depth(d) if self.structure is None else self.structure.trunc_lvl
        return min(self.trunc_lvl or deepest, d - 1 if self.structure is None else deepest)

    def fit(
        self,
        u: np.ndarray,
        w: np.ndarray,
        structure: Trees | str = "dissmann",
        seed: int = 0,
        first_trees: dict | None = None,
    ) -> Vine:
        """Fit to the columns of the (d, n) array u; see `KernelVine.fit` for the rest."""
        if self.structure is not None:
            if self.structure.dim != len(u):
                raise ValueError(
                    f"`structure` has {self.structure.dim} variables, but the data has {len(u)}."
                )
            structure = from_library(self.structure)
        if self.families == ["tll"] or len(u) == 1:
            return KernelVine.fit(
                u, w, structure, self.depth(len(u)), seed, self.conditional, first_trees
            )
        return LibraryVine.fit(u, w, structure, self.depth(len(u)), seed, self.families)
