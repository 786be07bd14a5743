"""The inputs of the process: standardised, and cut into pieces that a warp can stretch."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..._numerics import thin
from ...data import Inputs
from ...storage import stored
from .._basis import Basis

# Tuned on the benchmark tables.
_KNOT_LEVELS = (0.1, 0.3, 0.5, 0.7, 0.9)
_CORNER_WIDTH = 0.15  # in standard deviations, over which one piece turns into the next

_KNOT_ROWS = 20_000  # Tuned for speed.

N_PIECES = len(_KNOT_LEVELS) + 1


class Features(NamedTuple):
    """Standardised inputs, (n, p), and (n, p, pieces) increasing functions that add up to them.

    `levels` holds the (n, factors) codes of the random effects.
    """

    plain: np.ndarray
    pieces: np.ndarray
    levels: np.ndarray

    def take(self, rows: np.ndarray | slice) -> "Features":
        return Features(self.plain[rows], self.pieces[rows], self.levels[rows])


@stored("process-features", corner_width=_CORNER_WIDTH)
@dataclass(frozen=True)
class FeatureMap:
    """A basis of p columns, and the (p, pieces - 1) knots at which their pieces meet."""

    basis: Basis
    knots: np.ndarray

    @classmethod
    def fit(cls, inputs: Inputs, nominal: np.ndarray) -> "FeatureMap":
        # Beside a factor's levels, their out-of-fold means would give each row's response away.
        basis = Basis.unbounded(
            inputs.matrix, nominal, ignored=list(inputs.levels.encoders.values())
        )
        plain = basis.expand(thin(inputs.matrix, _KNOT_ROWS))
        return cls(basis, np.quantile(plain, _KNOT_LEVELS, axis=0).T)

    def expand(self, inputs: Inputs) -> Features:
        return self.cut(self.basis.expand(inputs.matrix), inputs.levels.codes)

    def cut(self, plain: np.ndarray, levels: np.ndarray) -> Features:
        """Rounded hinges hold what lies above each knot; their differences are the pieces."""
        above = plain[..., None] - self.knots
        hinges = (above + np.sqrt(above * above + _CORNER_WIDTH**2)) / 2
        pieces = np.concatenate([plain[..., None], hinges], axis=-1)
        pieces[..., :-1] -= hinges
        return Features(plain, pieces, levels)
