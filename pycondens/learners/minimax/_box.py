"""The box in the user's units that the exact estimator treats as the unit cube."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._checks import check_bounds
from ...data import Covariates, Sample
from ...estimators import setting_for
from ...storage import stored

_SLACK = 2e-7  # covariates are coded in single precision


@stored("minimax-cube")
@dataclass(frozen=True)
class Box:
    """The lower corner and the sides of the box, for coded covariates and responses' lines."""

    z_low: np.ndarray
    z_width: np.ndarray
    t_low: np.ndarray
    t_width: np.ndarray

    @classmethod
    def around(cls, links: list[Sample], z_ranges: np.ndarray) -> "Box":
        """Take (d, 2) ranges of covariates and the responses' bounds; the data close open ends."""
        t_ranges = np.array([link.support.domain for link in links])
        z_box = _box(links[0].z, z_ranges)
        return cls(*z_box, *_box(np.column_stack([link.t for link in links]), t_ranges))

    def covariates(self, z: np.ndarray) -> np.ndarray:
        """Scale the covariates, keeping a value that lies on a cut in the cell above it."""
        return (z[:, : len(self.z_low)] - self.z_low) / self.z_width + _SLACK

    def responses(self, t: np.ndarray) -> np.ndarray:
        """Scale the first few responses."""
        return (t - self.t_low[: t.shape[1]]) / self.t_width[: t.shape[1]]


def _box(values: np.ndarray, ranges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    seen = np.column_stack([values.min(axis=0), values.max(axis=0)])
    low, high = np.where(np.isfinite(ranges), ranges, seen).T
    return low, np.where(high > low, high - low, 1.0)


def covariate_ranges(covariates: Covariates, setting: Any, z: np.ndarray) -> np.ndarray:
    """Code `covariate_bounds` as the columns of `z` were coded; (d, 2), infinite if not given."""
    ranges = np.tile([-np.inf, np.inf], (z.shape[1], 1))
    for j, feature in enumerate(covariates.features):
        column = covariates.columns[feature.source]
        bounds = setting_for("covariate_bounds", setting, covariates.columns, feature.source)
        if bounds is None or feature.is_flag or column.kind != "number":
            continue
        given = np.array(check_bounds("covariate_bounds", bounds))
        ranges[j] = np.where(np.isfinite(given), feature.standardise(given), given)
        if z[:, j].min() < ranges[j, 0] or z[:, j].max() > ranges[j, 1]:
            raise ValueError(
                f"Column {column.name!r} holds values outside `covariate_bounds` {bounds!r}."
            )
    return ranges
