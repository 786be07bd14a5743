"""Weighting models by their held-out scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize

from .._confidence_set import MIN_LOSS_ROWS, model_confidence_set
from .._work import run
from ..data import Rows, Sample, Split, Support
from ..distribution import Law, Model, ResponseLaw, bounded, mix
from ..storage import stored
from ._members import Member, tested_rows
from ._recalibration import Recalibrated, calibrating_power

_LEVELS = np.r_[0.001, 0.01, 0.04, np.linspace(0.1, 0.9, 9), 0.96, 0.99, 0.999][None]
_LEAST_WEIGHT = 0.05


class HeldOutScores(NamedTuple):
    """For n rows and k models: (n, k, k) forms that give any mixture's CRPS, and (n, k) scores."""

    forms: np.ndarray
    likelihoods: np.ndarray
    pits: np.ndarray

    @classmethod
    def of(cls, laws: Sequence[Law], support: Support, x: np.ndarray) -> "HeldOutScores":
        blocks, x = [ResponseLaw(bounded(law, support), support) for law in laws], x[:, None]
        grid = np.sort(np.hstack([x, *(block.quantile(_LEVELS) for block in blocks)]), axis=1)
        middles = (grid[:, 1:] + grid[:, :-1]) / 2
        errors = np.stack([block.cdf(middles) - (middles >= x) for block in blocks], axis=1)
        forms = (errors * np.diff(grid)[:, None] / support.scale) @ errors.transpose(0, 2, 1)
        logs = np.hstack([block.log_likelihood(x) for block in blocks])
        return cls(forms, logs.clip(-1e3), np.hstack([block.cdf(x) for block in blocks]))

    def scores(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's CRPS and log likelihood under a mixture."""
        top = self.likelihoods.max(axis=1)
        mixed = np.exp(self.likelihoods - top[:, None]) @ weights
        return self.forms @ weights @ weights, top + np.log(mixed + 1e-6)


def stack_weights(evidence: HeldOutScores, rows: Rows, rng: np.random.Generator) -> np.ndarray:
    """Fit a mixture of the models that the confidence set keeps, alone or paired with another."""
    k, w = evidence.likelihoods.shape[1], rows.weights / rows.weights.sum()
    unit = (w @ np.diagonal(evidence.forms, axis1=1, axis2=2)).min() + 1e-300
    # The CRPS is robust, and sees location and spread. The log score also sees shape and tails,
    # but needs more rows to be trusted.
    trust = np.clip((rows.effective_size / 600) ** 2, 0.4, 5)

    def losses(weights: np.ndarray) -> np.ndarray:
        crps, log_likelihood = evidence.scores(weights)
        return crps / unit - trust * log_likelihood

    def optimum(kept: np.ndarray) -> np.ndarray:
        spread = np.eye(k)[:, kept]
        even = np.full(kept.sum(), 1 / kept.sum())
        pull = 5 / rows.effective_size
        found = minimize(
            lambda v: 100 * (w @ losses(spread @ v.clip(0)) + pull * (v @ v)),
            even,
            method="SLSQP",
            bounds=[(0, 1)] * len(even),
            constraints={"type": "eq", "fun": lambda v: v.sum() - 1},
        )
        rounded = found.x.clip(0).round(3)
        return spread @ (rounded / rounded.sum())

    # A model that is worse alone can still add to another, so pairs stand as candidates too.
    candidates = np.array([*np.eye(k), *((a + b) / 2 for a, b in combinations(np.eye(k), 2))])
    terms = rows.independent_terms(np.column_stack([losses(c) for c in candidates]))
    if len(terms) >= MIN_LOSS_ROWS:
        candidates = candidates[model_confidence_set(terms, alpha=0.05, random_state=rng).keep]
    weights = optimum(candidates.sum(axis=0) > 0)
    slight = (weights > 0) & (weights < _LEAST_WEIGHT)
    return optimum(weights >= _LEAST_WEIGHT) if slight.any() else weights


@stored("stack")
@dataclass(frozen=True)
class Stack:
    """A mixture of models, and a table of every candidate's held-out scores and weight."""

    models: list[Model]
    weights: np.ndarray
    power: float
    report: dict[str, list[Any]]

    def law(self, z: np.ndarray) -> Law:
        law = mix([model.law(z) for model in self.models], self.weights)
        return law if self.power == 1 else Recalibrated(law, self.power)


def fit_stack(
    members: list[Member],
    sample: Sample,
    splits: list[Split],
    narrowing: float,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> Stack:
    """Weigh the members on held-out rows, and fit those with any weight to all rows.

    `narrowing` is the ratio of the centre's errors on new rows to those out of fold.
    """
    support = sample.support

    def attempt(split: Split) -> HeldOutScores:
        laws = [member.trial(split) for member in members]
        return HeldOutScores.of(laws, support, support.value(sample.t[split[1]]))

    parts = run(attempt, splits, n_jobs, "Comparing members")
    evidence = HeldOutScores(*map(np.concatenate, zip(*parts, strict=True)))
    rows = sample.rows.take(tested_rows(splits))
    weights, power = stack_weights(evidence, rows, rng), 1.0
    if not support.has_masses:
        power = (
            calibrating_power(evidence.pits @ weights, rows.weights, rows.effective_size)
            / narrowing
        )
    crps = np.diagonal(evidence.forms, axis1=1, axis2=2) * support.scale
    report = {
        "member": [member.name for member in members],
        "held-out CRPS": np.average(crps, axis=0, weights=rows.weights).tolist(),
        "held-out log score": np.average(
            evidence.likelihoods, axis=0, weights=rows.weights
        ).tolist(),
        "weight": weights.tolist(),
    }
    chosen = [member for member, weight in zip(members, weights, strict=True) if weight]
    models = run(lambda member: member.final(), chosen, n_jobs, "Fitting members")
    return Stack(models, weights[weights > 0], power, report)
