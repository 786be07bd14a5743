"""Polynomial kernels on [-1, 1]."""

import numpy as np
from numpy.polynomial import Legendre, Polynomial

KERNELS = ("legendre", "epanechnikov")
MAX_ORDER = 20  # Derived: beyond it, the powers of u cancel to too few digits.


def kernel_polynomial(name: str, order: int) -> Polynomial:
    """A kernel whose moments 1, ..., `order` vanish; Epanechnikov's has order 1."""
    if name == "epanechnikov":
        return Polynomial([0.75, 0.0, -0.75])
    terms = [(k + 0.5) * Legendre.basis(k)(0.0) for k in range(order + 1)]
    return Legendre(terms).convert(kind=Polynomial)


def bin_masses(polynomial: Polynomial, h: float, n_bins: int) -> np.ndarray:
    """Entry (i, j): the mass in bin j of the unit interval, of a kernel centred in bin i."""
    edges = np.linspace(0, 1, n_bins + 1)
    u = (edges - (edges[1:] + edges[:-1])[:, None] / 2) / h
    return np.diff(polynomial.integ()(u.clip(-1, 1)), axis=1)
