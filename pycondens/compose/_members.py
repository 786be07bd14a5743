"""The candidates of a stack, on a sample whose covariates end with the centre and spread."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..data import Sample, Split, at_most
from ..distribution import Law, Model
from ..estimators import ConditionalEstimator
from ._cell_kernel import CellFit
from ._honest_forest import HonestForest
from ._residual import ColumnModel, ResidualModel, residual_law, residual_sample
from ._working_scale import WorkingScale

_HELD_OUT_ROWS = 3_000
_TRIAL_ROWS = 20_000


class Member(NamedTuple):
    """A name, the laws of a split's test rows from a fit without them, and the final model."""

    name: str
    trial: Callable[[Split], Law]
    final: Callable[[], Model]


def trial_splits(sample: Sample, rng: np.random.Generator) -> list[Split]:
    """As many folds as it takes to hold out a few thousand rows, and no row twice."""
    splits, taken = [], np.zeros(len(sample), dtype=bool)
    for train, test in reversed(sample.rows.folds(4, rng)):
        test = at_most(test[~taken[test]], _HELD_OUT_ROWS, rng)
        if len(test) and taken.sum() < _HELD_OUT_ROWS / 2:
            splits.append((at_most(train, _TRIAL_ROWS, rng), test))
            taken[test] = True
    return splits


def tested_rows(splits: list[Split]) -> np.ndarray:
    return np.concatenate([test for _, test in splits])


def _narrowed(sample: Sample, columns: list[int]) -> Sample:
    return replace(sample, z=sample.z[:, columns], nominal=sample.nominal[columns])


def estimator_member(
    name: str, estimator: ConditionalEstimator, sample: Sample, columns: list[int], seed: int
) -> Member:
    """An estimator on some of the columns."""
    narrow = _narrowed(sample, columns)

    def fit(part: Sample) -> Model:
        return ColumnModel(columns, estimator._fit_model(part, np.random.default_rng(seed)))

    def trial(split: Split) -> Law:
        return fit(narrow.take(split[0])).law(sample.z[split[1]])

    return Member(name, trial, lambda: fit(narrow))


def centred(member: Member, sample: Sample, warp: WorkingScale) -> Member:
    """Turn a member for the residual into one for the response."""
    return Member(
        member.name,
        lambda split: residual_law(member.trial(split), sample.z[split[1]], warp),
        lambda: ResidualModel(warp, member.final()),
    )


def cell_members(
    sample: Sample,
    warp: WorkingScale,
    splits: list[Split],
    rng: np.random.Generator,
    n_jobs: int | None,
) -> list[Member]:
    """Cells of z with a kernel in the response; cells of (z, m) with a kernel in the residual."""
    held, d = np.sort(tested_rows(splits)), sample.z.shape[1] - 2

    def member(name: str, target: Sample, width: int, stretch: np.ndarray | float) -> Member:
        columns = list(range(width))
        narrow = _narrowed(target, columns)
        fit = CellFit(HonestForest(narrow, rng, n_jobs), narrow, held, stretch)
        model = ColumnModel(columns, fit.model)
        return Member(name, lambda split: fit.held_out_law(split[1]), lambda: model)

    m, log_spread = sample.z[held, -2:].T
    stretch = np.exp(log_spread - warp.log_slope(warp.inverse(m)))
    residuals = residual_sample(sample, warp)
    return [
        member("cells", sample, d, 1.0),
        centred(member("centred cells", residuals, d + 1, stretch), sample, warp),
    ]
