"""The predicted distribution of several responses, by the chain rule."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import qmc

from .._checks import MAX_RESULT_SIZE, check_count, check_limit, generator
from .._work import row_blocks
from ..data import Response, middle
from ._distribution import Distribution, select_rows
from ._laws import Law, Mixture
from ._predictor import Predictor

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_N_PATHS = 64


def _extend(z: np.ndarray, link: Predictor, x: np.ndarray) -> np.ndarray:
    """Add a response to the covariates, for the next link of the chain."""
    return np.column_stack([z, middle(link.response.support, x).clip(-1e12, 1e12)])


def _walk(
    links: Sequence[Predictor], z: np.ndarray, p: np.ndarray, n_jobs: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Turn (n, k, d) levels into responses; also return the (n·k) rows that they extend."""
    n, k, _ = p.shape
    x = np.empty(p.shape)
    for j, link in enumerate(links):
        levels = p[:, :, j].reshape(len(z), -1)
        x[:, :, j] = Distribution(link, z, n_jobs).invert(levels).reshape(n, k)
        z = _extend(z if j else np.repeat(z, k, axis=0), link, x[:, :, j].ravel())
    return x, z


@dataclass(frozen=True)
class _Marginal:
    """The last link's law, averaged over evenly spread paths through the earlier ones."""

    links: Sequence[Predictor]
    calibration = None

    @property
    def response(self) -> Response:
        return self.links[-1].response

    def is_costly(self, z: np.ndarray) -> np.ndarray:
        return np.ones(len(z), dtype=bool)

    def law(self, z: np.ndarray) -> Law:
        *earlier, last = self.links
        p = qmc.Sobol(len(earlier), scramble=False).random(_N_PATHS) + 0.5 / _N_PATHS
        _, paths = _walk(earlier, z, np.broadcast_to(p, (len(z), *p.shape)))
        return Mixture(
            [last.law(paths[k::_N_PATHS]) for k in range(_N_PATHS)], [1 / _N_PATHS] * _N_PATHS
        )


class JointDistribution:
    """One predicted distribution of d responses per row.

    Methods that take response values accept ``(n, d)``, or ``(d,)`` for all rows, and match a
    data frame's columns by name. `marginal` answers every other question, a response at a time.
    """

    def __init__(
        self, links: Sequence[Predictor], z: np.ndarray, n_jobs: int | None = None
    ) -> None:
        self._links, self._z, self._n_jobs = links, z, n_jobs

    @property
    def responses(self) -> list[Response]:
        """Each response's name, type and support."""
        return [link.response for link in self._links]

    @property
    def names(self) -> list[str]:
        """The responses' names."""
        return [response.column.name for response in self.responses]

    def __len__(self) -> int:
        return len(self._z)

    def __getitem__(self, rows: Any) -> "JointDistribution":
        return JointDistribution(self._links, self._z[select_rows(len(self), rows)], self._n_jobs)

    def __repr__(self) -> str:
        rows = f"{len(self):,} row{'s' * (len(self) != 1)}"
        return f"<JointDistribution of {', '.join(self.names)} for {rows}>"

    def marginal(self, response: int | str) -> Distribution:
        """The distribution of one response, given by name or position, whatever the others."""
        if response not in self.names and response not in range(len(self._links)):
            raise ValueError(
                f"`response` must be one of {self.names} or its position: {response!r}."
            )
        j = self.names.index(response) if isinstance(response, str) else response
        source = _Marginal(self._links[: j + 1]) if j else self._links[0]
        return Distribution(source, self._z, self._n_jobs)

    def log_likelihood(self, x: ArrayLike) -> np.ndarray:
        """The joint log density, in which a value that can carry mass counts by its mass."""
        return sum((law.log_likelihood(v) for law, v in self._chain(x)), np.zeros(len(self)))

    logpdf = log_likelihood

    def pdf(self, x: ArrayLike) -> np.ndarray:
        """The exponential of `log_likelihood`."""
        return np.exp(self.log_likelihood(x))

    def mean(self) -> np.ndarray:
        """The mean of each response, as ``(n, d)``."""
        return self._marginals(Distribution.mean)

    def std(self) -> np.ndarray:
        """The standard deviation of each response, as ``(n, d)``."""
        return self._marginals(Distribution.std)

    def sample(self, size: int = 1, random_state: Any = None) -> np.ndarray:
        """Draw all responses together, as ``(n, size, d)``; of dtype object if any has levels."""
        shape = len(self), check_count("size", size), len(self._links)
        check_limit("Values to draw", int(np.prod(shape)), MAX_RESULT_SIZE, "Ask in parts.")
        x = generator(random_state).random(shape)
        for rows in row_blocks(len(self), max(1, 100_000 // size)):
            x[rows] = _walk(self._links, self._z[rows], x[rows], self._n_jobs)[0]
        return np.stack([r.label(x[..., j]) for j, r in enumerate(self.responses)], axis=-1)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw contours of the first row's density of the first two responses."""
        from ._plot import plot_contours

        return plot_contours(JointDistribution(self._links[:2], self._z[:1]), ax)

    def _marginals(self, ask: Callable[[Distribution], np.ndarray]) -> np.ndarray:
        return np.column_stack([ask(self.marginal(j)) for j in range(len(self._links))])

    def _chain(self, x: Any) -> Iterator[tuple[Distribution, np.ndarray]]:
        """Each response's values, with its distribution given the responses before it."""
        if isinstance(x, pd.DataFrame) and set(self.names) <= set(x.columns):
            x = x[self.names]
        table = np.atleast_2d(np.array(x, dtype=object) if isinstance(x, list) else np.asarray(x))
        n, d = len(self), len(self._links)
        if table.shape not in ((n, d), (1, d)):
            raise ValueError(f"`x` must have shape ({n}, {d}) or ({d},), not {np.shape(x)}.")
        z = self._z
        for link, values in zip(self._links, np.broadcast_to(table, (n, d)).T, strict=True):
            yield Distribution(link, z, self._n_jobs), values
            z = _extend(z, link, link.response.numbers(values))
