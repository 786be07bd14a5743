"""Conditional densities that can be both sampled and evaluated, to measure estimators against."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from .._checks import check_choice, check_count, generator

KNOWN_DENSITIES = ("wave", "bimodal", "jump", "aniso", "bivar", "heavy")

Formula = Callable[[np.ndarray, np.ndarray], np.ndarray]
Sampler = Callable[[int, np.random.Generator], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class KnownDensity:
    """A law of covariates, and a density of the responses given them.

    Attributes
    ----------
    name : str
    n_responses, n_covariates : int

    Examples
    --------
    >>> truth = known_density("aniso")
    >>> X, y = truth.sample(100, random_state=0)
    >>> X.shape, y.shape, truth.pdf(X, y).shape
    ((100, 2), (100,), (100,))
    """

    name: str
    n_responses: int
    n_covariates: int
    _draw: Sampler = field(repr=False)
    _density: Formula = field(repr=False)

    def sample(self, n_samples: int, random_state: Any = None) -> tuple[np.ndarray, np.ndarray]:
        """Draw `X` of shape (n, n_covariates), and `y` of shape (n,) or (n, n_responses)."""
        rng = generator(random_state).spawn(1)[0]  # apart from a fit that has the same seed
        z, x = self._draw(check_count("n_samples", n_samples), rng)
        return z, x[:, 0] if self.n_responses == 1 else x

    def pdf(self, X: ArrayLike, y: ArrayLike) -> np.ndarray:
        """The density of each row of `y` given the same row of `X`, as (n,)."""
        z, x = _matrix("X", X, self.n_covariates), _matrix("y", y, self.n_responses)
        if len(z) != len(x):
            raise ValueError(f"`X` has {len(z)} rows but `y` has {len(x)}.")
        return self._density(z, x)


def _matrix(name: str, values: ArrayLike, width: int) -> np.ndarray:
    array = np.asarray(values, dtype=float)
    matrix = array[:, None] if array.ndim == 1 else array
    if matrix.shape[1:] != (width,):
        raise ValueError(f"`{name}` must have shape (n, {width}), not {array.shape}.")
    return matrix


def on_cube(name: str, d_x: int, d_z: int, density: Formula, ceiling: float) -> KnownDensity:
    """Uniform covariates and a density on the unit cube, drawn by rejection under `ceiling`."""

    def draw(n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        z, x, waiting = rng.random((n, d_z)), np.empty((n, d_x)), np.arange(n)
        while len(waiting):
            x[waiting] = rng.random((len(waiting), d_x))
            waiting = waiting[ceiling * rng.random(len(waiting)) > density(z[waiting], x[waiting])]
        return z, x

    def inside(z: np.ndarray, x: np.ndarray) -> np.ndarray:
        return np.where(np.all((x >= 0) & (x <= 1), axis=1), density(z, x.clip(0, 1)), 0.0)

    return KnownDensity(name, d_x, d_z, draw, inside)


def _chained(name: str, covariates: Any, d_z: int, *links: Callable[..., Any]) -> KnownDensity:
    """Each link gives a response's scipy law from the covariates and the earlier responses."""

    def draw(n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        z, x = covariates.rvs((n, d_z), random_state=rng), np.empty((n, len(links)))
        for j, link in enumerate(links):
            x[:, j] = link(*z.T, *x.T[:j]).rvs(n, random_state=rng)
        return z, x

    def density(z: np.ndarray, x: np.ndarray) -> np.ndarray:
        return np.prod([link(*z.T, *x.T[:j]).pdf(x[:, j]) for j, link in enumerate(links)], axis=0)

    return KnownDensity(name, len(links), d_z, draw, density)


def _wave(z: np.ndarray, x: np.ndarray) -> np.ndarray:
    return 1 + 0.8 * np.cos(2 * np.pi * (x - z)[:, 0])


def _jump(z: np.ndarray, x: np.ndarray) -> np.ndarray:
    rate = np.where(z[:, 0] < 0.37, -5.0, 4 * z[:, 0])
    return rate * np.exp(rate * x[:, 0]) / np.expm1(rate)


class _Bimodal:
    def __init__(self, z: np.ndarray) -> None:
        self.share = 0.3 + 0.4 * z
        self.moving, self.fixed = stats.beta(6 + 12 * z, 24 - 12 * z), stats.beta(45, 15)

    def rvs(self, n: int, random_state: np.random.Generator) -> np.ndarray:
        draws = (law.rvs(n, random_state=random_state) for law in (self.moving, self.fixed))
        return np.where(random_state.random(n) < self.share, *draws)

    def pdf(self, x: np.ndarray) -> np.ndarray:
        return self.share * self.moving.pdf(x) + (1 - self.share) * self.fixed.pdf(x)


def _aniso(z1: np.ndarray, z2: np.ndarray) -> Any:
    mean, precision = 0.5 + 0.25 * np.sin(2 * np.pi * z1), 10 + 10 * z2
    return stats.beta(mean * precision, (1 - mean) * precision)


def _drifting(z: np.ndarray) -> Any:
    return stats.beta(3 + 6 * z, 9 - 6 * z)


def _follower(z: np.ndarray, x1: np.ndarray) -> Any:
    return stats.beta(3 + 8 * x1.clip(0, 1), 4 + 4 * z)


def _heavy(z: np.ndarray) -> Any:
    return stats.t(3, 2 * np.log1p(z), 0.3 + 0.3 * z / (1 + z))


def known_density(name: str) -> KnownDensity:
    """Return one of the six test densities named in `KNOWN_DENSITIES`.

    Covariates are uniform on (0, 1) unless stated.

    - ``"wave"``: 1 + 0.8 cos 2π(x - z) on [0, 1], which does not fade at its edges.
    - ``"bimodal"``: Beta(6 + 12z, 24 - 12z) with probability 0.3 + 0.4z, else Beta(45, 15);
      z is Beta(2, 5).
    - ``"jump"``: proportional to exp(λx) on [0, 1], with λ = -5 below z = 0.37 and 4z above.
    - ``"aniso"``: a beta law with mean 0.5 + 0.25 sin 2πz₁ and precision 10 + 10z₂.
    - ``"bivar"``: x₁ is Beta(3 + 6z, 9 - 6z), and x₂ is Beta(3 + 8x₁, 4 + 4z).
    - ``"heavy"``: 2 log(1 + z) + (0.3 + 0.3z / (1 + z)) t₃; z is standard lognormal.

    Examples
    --------
    >>> known_density("wave").pdf([0.25], [0.25])
    array([1.8])
    """
    check_choice("name", name, KNOWN_DENSITIES)
    return {
        "wave": on_cube(name, 1, 1, _wave, 1.8),
        "bimodal": _chained(name, stats.beta(2, 5), 1, _Bimodal),
        "jump": on_cube(name, 1, 1, _jump, 5.04),
        "aniso": _chained(name, stats.uniform(), 2, _aniso),
        "bivar": _chained(name, stats.uniform(), 1, _drifting, _follower),
        "heavy": _chained(name, stats.lognorm(1), 1, _heavy),
    }[name]


def interior_density(n_responses: int = 1, n_covariates: int = 1) -> KnownDensity:
    """Return a smooth density on the unit cube that fades at its edges, for studying rates.

    The responses are independent Beta(3 + 6u, 9 - 6u), u being the mean of uniform covariates.

    Examples
    --------
    >>> interior_density(2, 3)
    KnownDensity(name='interior', n_responses=2, n_covariates=3)
    """
    d_x, d_z = check_count("n_responses", n_responses), check_count("n_covariates", n_covariates)

    def link(*columns: np.ndarray) -> Any:
        return _drifting(np.mean(columns[:d_z], axis=0))

    return _chained("interior", stats.uniform(), d_z, *[link] * d_x)
