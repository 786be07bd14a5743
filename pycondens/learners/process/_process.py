"""A fitted process: its posterior mean, and the scale of its errors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..._work import row_blocks
from ...storage import stored
from ._features import FeatureMap
from ._kernel import Embedding, Kernel
from ._noise import Noise, NoiseDesign
from ._solve import inverse_factor

_BLOCK_ROWS = 4096  # Tuned for memory.


@stored("process", version=2)
@dataclass(frozen=True)
class Process:
    """The posterior mean, averaged over draws of the kernel.

    Attributes
    ----------
    points : (m, p) the standardised inputs of the training rows, or of the inducing ones.
    coefficients : (draws, m).
    """

    features: FeatureMap
    kernels: list[Kernel]
    points: np.ndarray
    coefficients: np.ndarray

    @cached_property
    def embedded_points(self) -> list[Embedding]:
        features = self.features.cut(self.points)
        return [kernel.embed(features) for kernel in self.kernels]

    def predict(self, z: np.ndarray) -> np.ndarray:
        total = np.zeros(len(z))
        for rows in row_blocks(len(z), _BLOCK_ROWS):
            features = self.features.expand(z[rows])
            draws = zip(self.kernels, self.embedded_points, self.coefficients, strict=True)
            for kernel, points, coefficients in draws:
                total[rows] += kernel.combine(kernel.embed(features), points, coefficients)
        return total / len(self.kernels)

    def embed(self, z: np.ndarray) -> np.ndarray:
        """Coordinates in which rows are near if the first and the last draw find them alike."""
        kernels = self.kernels[:: max(len(self.kernels) - 1, 1)]
        blocks = (self.features.expand(z[rows]) for rows in row_blocks(len(z), _BLOCK_ROWS))
        return np.block([[kernel.embed(block).smooth for kernel in kernels] for block in blocks])


@stored("process-scale")
@dataclass(frozen=True)
class ProcessScale:
    """The log of the predictive standard deviation, given the inputs and then the location.

    Attributes
    ----------
    noises : that of each draw.
    point_noise : (draws, v) the noise variance at the process's first v points. The posterior
        variance is that given these rows alone, which keeps it cheap.
    """

    process: Process
    design: NoiseDesign
    noises: list[Noise]
    point_noise: np.ndarray

    @cached_property
    def _posteriors(self) -> list[tuple[Kernel, Embedding, np.ndarray]]:
        """Each draw's kernel, its first points, and the `inverse_factor` of their covariance."""
        found, process = [], self.process
        draws = zip(process.kernels, process.embedded_points, self.point_noise, strict=True)
        for kernel, points, noise in draws:
            first = points.take(slice(len(noise)))
            found.append((kernel, first, inverse_factor(kernel.covariance(first, first), noise)))
        return found

    def _noise_variances(self, features: np.ndarray, location: np.ndarray) -> np.ndarray:
        terms = self.design.terms(features, location)
        return np.array([noise.variance(terms) for noise in self.noises])

    def variances(self, z: np.ndarray) -> np.ndarray:
        """Each draw's predictive variance at new rows, as (draws, n)."""
        out = np.empty((len(self.noises), len(z)))
        for rows in row_blocks(len(z), _BLOCK_ROWS):
            inputs, location = z[rows, :-1], z[rows, -1]
            features = self.process.features.expand(inputs)
            out[:, rows] = self._noise_variances(features.plain, location)
            for variance, (kernel, first, root) in zip(out, self._posteriors, strict=True):
                points = kernel.embed(features)
                whitened = kernel.covariance(points, first) @ root.T
                explained = np.einsum("ij,ij->i", whitened, whitened)
                variance[rows] += np.maximum(kernel.variance(points) - explained, 0)
        return out

    def left_out_variances(self, location: np.ndarray) -> np.ndarray:
        """The same at the first v points, each given the others, as (draws, v)."""
        precisions = np.array([np.einsum("ij,ij->j", root, root) for *_, root in self._posteriors])
        posterior = np.maximum(1 / precisions - self.point_noise, 0)
        return posterior + self._noise_variances(self.process.points[: len(location)], location)

    def predict(self, z: np.ndarray) -> np.ndarray:
        return np.log(self.variances(z).mean(axis=0)) / 2
