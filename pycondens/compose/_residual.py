"""Models of a response relative to its centre."""

from dataclasses import dataclass

import numpy as np

from ..data import Continuous, Sample
from ..distribution import Law, LocationScale, Mapped, Model
from ..storage import stored
from ._center import Center
from ._working_scale import WorkingScale


def _standardiser(z: np.ndarray) -> LocationScale:
    """From the working scale to residuals, at covariates that end with the centre and spread."""
    return LocationScale(z[:, -2:-1], np.exp(z[:, -1:]))


def residual_sample(sample: Sample, warp: WorkingScale) -> Sample:
    """Replace the response by its residual. A stretch moves as a whole, since t is spread on it."""
    t = _standardiser(sample.z).forward(warp.forward(sample.t[:, None]))[:, 0]
    return Sample(sample.z, t, Continuous.real_line(), sample.rows, sample.nominal)


def residual_law(inner: Law, z: np.ndarray, warp: WorkingScale) -> Law:
    """The law of a response whose residual at z follows `inner`."""
    return Mapped(Mapped(inner, _standardiser(z)), warp)


@stored("residual-model")
@dataclass(frozen=True)
class ResidualModel:
    """A model of the residual, as a model of the response."""

    warp: WorkingScale
    inner: Model

    def law(self, z: np.ndarray) -> Law:
        return residual_law(self.inner.law(z), z, self.warp)


@stored("column-model")
@dataclass(frozen=True)
class ColumnModel:
    """A model that sees only some of the covariates."""

    columns: list[int]
    inner: Model

    def law(self, z: np.ndarray) -> Law:
        return self.inner.law(z[:, self.columns])


@stored("centered-model")
@dataclass(frozen=True)
class CenteredModel:
    """A model whose covariates end with the centre and the log spread."""

    center: Center
    inner: Model

    def law(self, z: np.ndarray) -> Law:
        return self.inner.law(np.column_stack([z, self.center.predict(z)]))
