"""The joint law of several columns, from vines on their margins."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import logsumexp, ndtr, ndtri
from scipy.stats import qmc

from ..._compiled import dense
from ..._work import row_blocks, stream
from ...data import Observed, Rows
from ...distribution import Margin, MarginLaw, Response, ResponseLaw
from ...storage import stored
from ._controls import Vine, VineControls
from ._forest import ForestControls, ForestSelection, Scorer, grow_forest
from ._grid import EDGE
from ._latent import redraw_latent_values

# Tuned for speed. A mass is an average over points of its latent interval: this many for one
# discrete column, and the square of that for more.
_CDF_POINTS = 2**14
_MASS_POINTS = 16
_VALIDATION_MASS_POINTS = 4

# Tuned for memory.
_SCORED_ROWS = 2048
_DRAWN_ROWS = 16_384
_CDF_ROWS = 64


@dataclass(frozen=True)
class JointSample:
    """Complete rows: each column's type and support, and its (d, n) jittered latent values."""

    columns: list[Response]
    t: np.ndarray
    rows: Rows

    def take(self, rows: np.ndarray) -> "JointSample":
        return JointSample(self.columns, self.t[:, rows], self.rows.take(rows))


@stored("joint-margins")
@dataclass(frozen=True)
class JointMargins:
    """Each column's type, support and margin. Values and pseudo-observations are (d, n) arrays."""

    columns: list[Response]
    margins: list[Margin]

    @classmethod
    def fit(
        cls, sample: JointSample, rng: np.random.Generator
    ) -> tuple["JointMargins", np.ndarray]:
        """Also return the sample's pseudo-observations."""
        supports, w = [column.support for column in sample.columns], sample.rows.weights
        margins = [Margin.fit(t, w, support) for t, support in zip(sample.t, supports, strict=True)]
        scores = [margin.forward(t) for margin, t in zip(margins, sample.t, strict=True)]
        variables = dict(enumerate(zip(margins, supports, strict=True)))
        u = redraw_latent_values(ndtr(scores).clip(EDGE, 1 - EDGE), w, variables, rng)
        return cls(sample.columns, margins), u

    def evaluate(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The cdf below and at each value, and each row's sum of log masses and densities."""
        below, upto, logs = np.empty(x.shape), np.empty(x.shape), np.zeros(x.shape[1])
        for j, (column, margin) in enumerate(zip(self.columns, self.margins, strict=True)):
            law, values = ResponseLaw(MarginLaw(margin), column.support), x[j][None]
            upto[j] = law.cdf(values)[0]
            below[j] = law.below(values)[0] if column.support.has_masses else upto[j]
            logs += law.log_likelihood(Observed.exactly(values))[0]
        return below, upto, logs

    def scorer(self, x: np.ndarray, n_points: int) -> Scorer:
        """A vine's log likelihood at x: its density, averaged over the intervals of any masses."""
        below, upto, logs = self.evaluate(x)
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
        """The labelled values at pseudo-observations."""
        return [
            column.label(column.support.value(margin.inverse(ndtri(levels))))
            for column, margin, levels in zip(self.columns, self.margins, u, strict=True)
        ]


@cache
def _even_points(d: int, n: int) -> np.ndarray:
    """Fixed (d, n) Sobol points, at the middles of their strata; scrambled off the diagonal."""
    return (np.floor(qmc.Sobol(d, rng=0).random(n).T * n) + 0.5) / n


@stored("joint-model", cdf_points=_CDF_POINTS, mass_points=_MASS_POINTS)
@dataclass(frozen=True)
class JointModel:
    """The even mixture of vines that share their margins."""

    margins: JointMargins
    vines: list[Vine]
    selection: ForestSelection | None = None

    def log_likelihood(self, x: np.ndarray) -> np.ndarray:
        def task(rows: slice) -> np.ndarray:
            score = self.margins.scorer(x[:, rows], _MASS_POINTS)
            logs = np.array([score(vine) for vine in self.vines])
            return logsumexp(logs, axis=0, b=1 / len(self.vines))

        return np.concatenate([np.empty(0), *stream(task, row_blocks(x.shape[1], _SCORED_ROWS))])

    def draw(self, p: np.ndarray, members: np.ndarray) -> np.ndarray:
        """Turn (d, n) independent uniforms into pseudo-observations, each by its member."""
        u = np.empty(p.shape)
        for number, vine in enumerate(self.vines):
            own = np.flatnonzero(members == number)
            for block in row_blocks(len(own), _DRAWN_ROWS):
                uniforms = dense(p[:, own[block]].clip(EDGE, 1 - EDGE))
                u[:, own[block]] = vine.inverse_rosenblatt(uniforms)
        return u

    def cdf(self, x: np.ndarray) -> np.ndarray:
        """The share of evenly spread draws that lie below each point."""
        members = np.arange(_CDF_POINTS) * len(self.vines) // _CDF_POINTS
        draws = self.draw(_even_points(len(x), _CDF_POINTS), members).astype(np.float32)
        upto, out = self.margins.evaluate(x)[1].astype(np.float32), np.empty(x.shape[1])
        for rows in row_blocks(len(out), _CDF_ROWS):
            inside = draws[0] <= upto[0, rows, None]
            for j in range(1, len(x)):
                inside &= draws[j] <= upto[j, rows, None]
            out[rows] = np.count_nonzero(inside, axis=1) / _CDF_POINTS
        return out


@dataclass(frozen=True)
class JointVineLearner:
    """Fits one vine or, if there are controls for one, a forest."""

    vine: VineControls
    forest: ForestControls | None = None

    def fit(self, sample: JointSample, rng: np.random.Generator) -> JointModel:
        def validation(train: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, Scorer]:
            margins, u = JointMargins.fit(sample.take(train), rng)
            x = [c.support.value(t) for c, t in zip(sample.columns, sample.t[:, test], strict=True)]
            return u, margins.scorer(np.array(x), _VALIDATION_MASS_POINTS)

        margins, u = JointMargins.fit(sample, rng)
        if self.forest is None:
            return JointModel(margins, [self.vine.fit(u, sample.rows.weights)])
        vines, selection = grow_forest(self.forest, self.vine, u, sample.rows, validation, rng)
        return JointModel(margins, vines, selection)
