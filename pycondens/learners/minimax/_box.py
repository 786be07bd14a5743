"""The box in the user's units that the exact estimator treats as the unit cube."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._checks import check_bounds, setting_for
from ...data import Covariates
from ...storage import stored
from .._sample import Sample

_SLACK = 2e-7  # Derived: covariates are coded in single precision.


@stored("minimax-box", slack=_SLACK)
@dataclass(frozen=True)
class Box:
    """The lower corner and the sides of the box, for coded covariates and latent responses."""

    z_low: np.ndarray
    z_width: np.ndarray
    t_low: np.ndarray
    t_width: np.ndarray

    @classmethod
    def around(cls, samples: list[Sample], z_ranges: np.ndarray | float) -> "Box":
        """Take (d, 2) ranges of covariates and the responses' bounds; the data close open ends."""
        t_ranges = np.array([sample.support.domain for sample in samples])
        z_box = _corner_and_sides(samples[0].inputs.matrix, z_ranges)
        return cls(
            *z_box, *_corner_and_sides(np.column_stack([sample.t for sample in samples]), t_ranges)
        )

    def covariates(self, z: np.ndarray) -> np.ndarray:
        """Scale the covariates, keeping a value that lies on a cut in the cell above it."""
        return (z - self.z_low) / self.z_width + _SLACK

    def responses(self, t: np.ndarray) -> np.ndarray:
        """Scale the first few responses."""
        return (t - self.t_low[: t.shape[1]]) / self.t_width[: t.shape[1]]


def _corner_and_sides(
    values: np.ndarray, ranges: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray]:
    seen = np.column_stack([values.min(axis=0), values.max(axis=0)])
    low, high = np.where(np.isfinite(ranges), ranges, seen).T
    return low, np.where(high > low, high - low, 1.0)


def covariate_ranges(covariates: Covariates, setting: Any, z: np.ndarray) -> np.ndarray:
    """Code `covariate_bounds` as the columns of `z` were coded; (d, 2), infinite if not given."""
    ranges = np.tile([-np.inf, np.inf], (z.shape[1], 1))
    names = [column.name for column in covariates.columns]
    for j, feature in enumerate(covariates.features):
        column = covariates.columns[feature.source]
        bounds = setting_for("covariate_bounds", setting, names, feature.source)
        if bounds is None or feature.is_flag or column.kind != "number":
            continue
        given = np.array(check_bounds("covariate_bounds", bounds))
        ranges[j] = np.where(np.isfinite(given), feature.standardise(given), given)
        if z[:, j].min() < ranges[j, 0] or z[:, j].max() > ranges[j, 1]:
            raise ValueError(
                f"Column {column.name!r} holds values outside `covariate_bounds` {bounds!r}."
            )
    return ranges
