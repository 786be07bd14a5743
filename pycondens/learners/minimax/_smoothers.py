"""The matrices that smooth a table along one axis."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

# Tuned on the known densities.
PRIOR_ROWS = 0.1  # rows' worth of the marginal law in every cell
_SLOPE_RIDGE = 1e-3  # the penalty on a local slope, as a share of the local weight
_WIDEST, _NARROWEST = -2, 24  # steps; step k is the bandwidth 2^(-k/2)

_MAX_SQUARED_DISTANCE = 200  # Derived: products of three weights must not underflow.
DEGREES = {"constant": 0, "linear": 1, "quadratic": 2}


class Smoothing(NamedTuple):
    """The smoothers in z and in x, and a bandwidth's step for each axis, the response's last."""

    in_z: str
    in_x: str
    steps: tuple[int, ...]

    @property
    def bandwidths(self) -> np.ndarray:
        """As shares of each axis."""
        return 0.5 ** (np.array(self.steps) / 2)

    def moved(self, by: ArrayLike) -> "Smoothing":
        """Narrow the bandwidths by some steps of √2."""
        steps = np.clip(np.add(self.steps, by), _WIDEST, _NARROWEST)
        return self._replace(steps=tuple(steps.tolist()))


def _gaussian(u: np.ndarray) -> np.ndarray:
    return np.exp(-np.minimum(u * u, _MAX_SQUARED_DISTANCE) / 2)


def local_polynomial(
    points: np.ndarray, sizes: np.ndarray, h: float, degree: int, ridge: float
) -> np.ndarray:
    """The matrix that fits a local polynomial to totals at `points`, per unit of their `sizes`.

    From degree 1 on, the ends of the axis leave no bias of first order.
    """
    u = (points - points[:, None]) / h
    powers = [_gaussian(u)]
    for _ in range(2 * degree):
        powers.append(powers[-1] * u)
    terms = np.arange(degree + 1)
    moments = np.array([power @ sizes for power in powers]).T[:, terms[:, None] + terms]
    moments[:, terms[1:], terms[1:]] += ridge + _SLOPE_RIDGE * moments[:, :1, 0]
    moments[:, 0, 0] += PRIOR_ROWS * ridge
    first_row = np.linalg.inv(moments)[:, 0]
    return np.einsum("ik,kij->ij", first_row, powers[: degree + 1])


def response_smoother(ends: np.ndarray, totals: np.ndarray, h: float, kind: str) -> np.ndarray:
    """The matrix that smooths the masses of bins with given `ends` and marginal `totals`.

    The "shrunk" kind draws each kernel towards the mean, so that smoothing adds no variance and
    a wide bandwidth gives a normal law.
    """
    widths = np.diff(ends)
    points = ends[1:] - widths / 2
    if kind != "shrunk":
        return widths[:, None] * local_polynomial(points, widths, h, DEGREES[kind], 0.0)
    points -= np.average(points, weights=totals)
    inflation = np.sqrt(1 + h * h / np.average(points**2 + widths**2 / 12, weights=totals))
    matrix = widths[:, None] * _gaussian((inflation * points[:, None] - points) / h)
    return matrix / matrix.sum(axis=0)
