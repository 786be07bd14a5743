"""Growing a vine forest (Vatter & Nagler, arXiv 2510.20035), for joint and conditional laws."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from ..._checks import check_choice, check_count, check_fraction, draw_seed
from ..._compiled import dense
from ..._confidence_set import METHODS, MIN_LOSS_ROWS, model_confidence_set
from ..._work import run
from ...data import Rows, at_most
from ...storage import stored
from ._controls import Vine, VineControls
from ._structure import Trees, uniform_structure

_MAX_CANDIDATE_ROWS = 100_000
_MAX_VALIDATION_ROWS = 2_000

# Given training and held-out rows: the training points on the cube, from margins that have not
# seen the held-out rows, and a vine's log likelihood on each of those.
Trial: TypeAlias = Callable[
    [np.ndarray, np.ndarray], tuple[np.ndarray, Callable[[Vine], np.ndarray]]
]


@stored("selection")
@dataclass(frozen=True)
class ForestSelection:
    """The mean held-out log likelihood of each candidate, and which ones were kept."""

    logliks: np.ndarray
    keep: np.ndarray
    has_dissmann: bool  # if so, it is the first candidate


def _first_occurrences(structures: list[Any]) -> list[int]:
    return [k for k, structure in enumerate(structures) if structure not in structures[:k]]


def _resample(u: np.ndarray, rows: Rows, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Bootstrap rows, or whole groups, with the number of draws as a weight."""
    unit = np.arange(len(rows)) if rows.groups is None else np.unique_inverse(rows.groups)[1]
    size = unit.max() + 1
    counts = np.bincount(rng.integers(size, size=size), minlength=size)[unit]
    drawn = np.flatnonzero(counts)
    return dense(u.take(drawn, axis=1)), (counts * rows.weights)[drawn]


class VineForest:
    """What the two forests share: their settings, their growth and their fitted attributes."""

    base_params: dict[str, Any] | None
    n_vines: int
    vines_sampling: str
    bootstrap: bool
    val_fraction: float
    best_only: bool
    method: str
    alpha: float
    add_dissmann: bool
    n_jobs: int | None
    _model: Any
    _member_class: type
    _member_params: tuple[str, ...] = ("family_set", "trunc_lvl")

    def _base(self) -> Any:
        """An unfitted member, after checking every setting."""
        check_count("n_vines", self.n_vines)
        check_choice("vines_sampling", self.vines_sampling, ("uniform", "local"))
        check_fraction("val_fraction", self.val_fraction)
        check_choice("method", self.method, METHODS)
        check_fraction("alpha", self.alpha)
        for name in ("bootstrap", "best_only", "add_dissmann"):
            check_choice(name, getattr(self, name), (True, False))
        if not isinstance(self.base_params, dict | None):
            raise ValueError(f"`base_params` must be a dict, not {self.base_params!r}.")
        if unknown := set(self.base_params or {}) - set(self._member_params):
            raise ValueError(
                f"`base_params` takes {list(self._member_params)}, but has {sorted(unknown)}."
            )
        return self._member_class(**(self.base_params or {}))

    def _grow(
        self, u: np.ndarray, rows: Rows, trial: Trial, rng: np.random.Generator
    ) -> tuple[list[Vine], ForestSelection]:
        """Select structures on held-out rows, and refit them to all the points u."""
        controls, d = VineControls.of(self._base()), len(u)
        train, test = rows.holdout(self.val_fraction, rng)
        train = at_most(train, _MAX_CANDIDATE_ROWS, rng)
        test = at_most(test, _MAX_VALIDATION_ROWS, rng)
        (trial_u, score), trial_rows = trial(train, test), rows.take(train)
        plans: list[tuple[Trees | str, int]] = [("dissmann", 0)] * bool(self.add_dissmann)
        local = self.vines_sampling == "local"
        for seed in (draw_seed(rng) for _ in range(self.n_vines)):
            plans.append(
                ("local" if local else uniform_structure(d, controls.depth(d), seed), seed)
            )
        if not local:
            plans = [plans[k] for k in _first_occurrences([structure for structure, _ in plans])]

        def attempt(plan: tuple[Trees | str, int]) -> tuple[Trees, np.ndarray]:
            structure, seed = plan
            data = trial_u, trial_rows.weights
            if self.bootstrap:
                data = _resample(trial_u, trial_rows, np.random.default_rng(seed))
            vine = controls.fit(*data, structure, seed)
            return vine.trees, score(vine)

        tried = run(attempt, plans if d > 2 else plans[:1], self.n_jobs, "Trying vines")
        structures = [trees for trees, _ in tried]
        distinct = _first_occurrences(structures)
        logliks = np.column_stack([tried[k][1] for k in distinct])
        selection = self._select(logliks, rows.take(test), rng)
        survivors = [structures[k] for k in np.compress(selection.keep, distinct)]

        refit = partial(controls.fit, u, rows.weights, known={})
        return run(refit, survivors, self.n_jobs, "Refitting vines"), selection

    def _select(self, logliks: np.ndarray, rows: Rows, rng: np.random.Generator) -> ForestSelection:
        means = np.average(logliks, axis=0, weights=rows.weights)
        losses, keep = rows.independent_terms(-logliks), np.ones(len(means), dtype=bool)
        if len(losses) >= MIN_LOSS_ROWS:
            settings: dict[str, Any] = {"alpha": self.alpha, "method": self.method}
            keep = model_confidence_set(losses, random_state=rng, **settings).keep
        if self.best_only:
            keep = np.arange(len(means)) == np.where(keep, means, -np.inf).argmax()
        return ForestSelection(means, keep, bool(self.add_dissmann))

    @property
    def _selection(self) -> ForestSelection:
        if not hasattr(self._model, "selection"):
            raise AttributeError("No vine was fitted, because there is no usable covariate.")
        return self._model.selection

    def _member(self, model: Any) -> dict[str, Any]:
        """The fitted attributes in which a member with this model differs from the forest."""
        raise NotImplementedError

    @property
    def estimators_(self) -> list[Any]:
        """The surviving vines, as fitted estimators."""
        members = [self._base() for _ in self.validation_logliks_]
        shared = {name: value for name, value in vars(self).items() if name.endswith("_")}
        for member, vine in zip(members, self._model.vines, strict=True):
            alone = replace(self._model, vines=[vine], selection=None)
            vars(member).update(shared | self._member(alone))
        return members

    @property
    def validation_logliks_(self) -> np.ndarray:
        """The mean held-out log likelihood of each of `estimators_`."""
        return self._selection.logliks[self._selection.keep]

    @property
    def selection_rate_(self) -> float:
        """The share of the distinct candidates that were kept."""
        return float(self._selection.keep.mean())

    @property
    def dissmann_selected_(self) -> bool:
        """Whether Dissmann's structure was a candidate and was kept."""
        return self._selection.has_dissmann and bool(self._selection.keep[0])

    @property
    def dissmann_loglik_(self) -> float | None:
        """The mean held-out log likelihood of Dissmann's structure, if it was a candidate."""
        return float(self._selection.logliks[0]) if self._selection.has_dissmann else None

    def details(self) -> dict[str, Any]:
        """What the fit chose, for a summary."""
        if not hasattr(self._model, "selection"):
            return {}
        keep = self._selection.keep
        facts: dict[str, Any] = {
            "vines kept": f"{keep.sum()} of {len(keep)}",
            "their held-out log score": float(self.validation_logliks_.mean()),
        }
        if self._selection.has_dissmann:
            facts["that of Dissmann's vine"] = self.dissmann_loglik_
        return facts
