"""The joint law of several columns, from vines on their margins."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import logsumexp, ndtr, ndtri
from scipy.stats import qmc

from ..._compiled import dense
from ..._work import row_blocks, stream
from ...data import Margin, Response
from ...distribution import MarginLaw, ResponseLaw
from ...storage import stored
from ._controls import Vine
from ._forest import ForestSelection
from ._grid import EDGE
from ._latent import redraw_latent_values

_CDF_POINTS = 2**14
_STRETCH_POINTS = 16  # for one discrete column; more get the square of this


@stored("joint-margins")
@dataclass(frozen=True)
class Margins:
    """Each column's type, support and margin. Values and points are (d, n) arrays."""

    columns: list[Response]
    margins: list[Margin]

    @classmethod
    def fit(
        cls, columns: list[Response], t: np.ndarray, w: np.ndarray, rng: np.random.Generator
    ) -> tuple["Margins", np.ndarray]:
        """Fit to points of the columns' lines; also return those points on the cube."""
        margins = [Margin.fit(line, w, c.support) for c, line in zip(columns, t, strict=True)]
        scores = [margin.forward(line) for margin, line in zip(margins, t, strict=True)]
        variables = {j: (margins[j], column.support) for j, column in enumerate(columns)}
        u = redraw_latent_values(ndtr(scores).clip(EDGE, 1 - EDGE), w, variables, rng)
        return cls(columns, margins), u

    def stretches(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The cdf below and at each value, and each point's sum of log masses and densities."""
        below, upto, logs = np.empty(x.shape), np.empty(x.shape), np.zeros(x.shape[1])
        for j, (column, margin) in enumerate(zip(self.columns, self.margins, strict=True)):
            block, values = ResponseLaw(MarginLaw(margin), column.support), x[j][None]
            upto[j] = block.cdf(values)[0]
            below[j] = block.below(values)[0] if column.support.has_masses else upto[j]
            logs += block.log_likelihood(values)[0]
        return below, upto, logs

    def scorer(self, x: np.ndarray, n_points: int) -> Callable[[Vine], np.ndarray]:
        """A vine's log likelihood at x: its density, averaged over the stretches of any masses."""
        below, upto, logs = self.stretches(x)
        masses = np.flatnonzero([column.support.has_masses for column in self.columns])
        n_points = n_points ** min(len(masses), 2)
        shares = np.zeros((len(x), 1, n_points))
        if len(masses):
            shares[masses, 0] = _even_points(len(masses), n_points)
        u = below[..., None] + shares * (upto - below)[..., None]
        u = dense(u.reshape(len(x), -1).clip(EDGE, 1 - EDGE))

        def score(vine: Vine) -> np.ndarray:
            copula = vine.log_density(u).reshape(len(logs), -1)
            return logs + (logsumexp(copula, 1, b=1 / n_points) if len(masses) else copula[:, 0])

        return score

    def values(self, u: np.ndarray) -> list[np.ndarray]:
        """The labelled values at points of the cube."""
        return [
            column.label(column.support.value(margin.inverse(ndtri(levels))))
            for column, margin, levels in zip(self.columns, self.margins, u, strict=True)
        ]


@cache
def _even_points(d: int, n: int) -> np.ndarray:
    """Fixed (d, n) Sobol points, at the middles of their cells; scrambled off the diagonal."""
    return (np.floor(qmc.Sobol(d, rng=0).random(n).T * n) + 0.5) / n


@stored("joint-model")
@dataclass(frozen=True)
class JointModel:
    """The even mixture of vines that share their margins."""

    margins: Margins
    vines: list[Vine]
    selection: ForestSelection | None = None

    def log_likelihood(self, x: np.ndarray, n_jobs: int | None) -> np.ndarray:
        def task(rows: slice) -> np.ndarray:
            score = self.margins.scorer(x[:, rows], _STRETCH_POINTS)
            logs = np.array([score(vine) for vine in self.vines])
            return logsumexp(logs, axis=0, b=1 / len(self.vines))

        return np.concatenate([np.empty(0), *stream(task, row_blocks(x.shape[1], 2048), n_jobs)])

    def draw(self, p: np.ndarray, members: np.ndarray) -> np.ndarray:
        """Turn (d, n) independent uniforms into points of the cube, each by its member."""
        u = np.empty(p.shape)
        for number, vine in enumerate(self.vines):
            own = np.flatnonzero(members == number)
            for block in row_blocks(len(own), 16_384):
                u[:, own[block]] = vine.transform_uniforms(
                    dense(p[:, own[block]].clip(EDGE, 1 - EDGE))
                )
        return u

    def cdf(self, x: np.ndarray) -> np.ndarray:
        """The share of evenly spread draws that lie below each point."""
        members = np.arange(_CDF_POINTS) * len(self.vines) // _CDF_POINTS
        draws = self.draw(_even_points(len(x), _CDF_POINTS), members).astype(np.float32)
        upto, out = self.margins.stretches(x)[1].astype(np.float32), np.empty(x.shape[1])
        for rows in row_blocks(len(out), 64):
            inside = draws[0] <= upto[0, rows, None]
            for j in range(1, len(x)):
                inside &= draws[j] <= upto[j, rows, None]
            out[rows] = np.count_nonzero(inside, axis=1) / _CDF_POINTS
        return out
