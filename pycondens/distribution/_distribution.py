"""The predicted distribution of one response."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from .._checks import (
    MAX_RESULT_SIZE,
    check_count,
    check_fraction,
    check_limit,
    check_probabilities,
    generator,
)
from .._work import row_blocks, serial_blas, stream
from ..data import Response
from ._laws import Law
from ._predictor import Calibration
from ._response_law import ResponseLaw

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BLOCK_ROWS = 2048
_BLOCK_VALUES = 2**21  # the most answers to work on at once
_COSTLY_SHARE = 16  # a costly row counts as this many
_KEPT_BLOCKS = 4  # a distribution this small remembers its laws


class Source(Protocol):
    """What a `Distribution` asks of a `Predictor`."""

    @property
    def response(self) -> Response: ...

    @property
    def calibration(self) -> Calibration | None: ...

    def is_costly(self, z: np.ndarray) -> np.ndarray: ...

    def law(self, z: np.ndarray) -> Law: ...


def select_rows(n_rows: int, rows: Any) -> np.ndarray:
    """Positions for an index, a slice, a list of indices or a mask."""
    if isinstance(rows, slice):
        return np.arange(*rows.indices(n_rows))
    return np.atleast_1d(np.arange(n_rows)[rows if np.size(rows) else []])


class Distribution:
    """One predicted distribution per row, as returned by ``predict_distribution``.

    Methods that take response values `x` accept a scalar or an ``(n,)`` array, which pairs with
    the rows, and return ``(n,)``; or a ``(1, k)`` or ``(n, k)`` grid, and return ``(n, k)``.
    Rows are worked through in blocks, so memory does not grow with their number.

    Examples
    --------
    >>> from pycondens import VineRegressor
    >>> from pycondens.datasets import load_concrete
    >>> table = load_concrete()
    >>> X, y = table.drop(columns="strength"), table["strength"]
    >>> law = VineRegressor(random_state=0).fit(X, y).predict_distribution(X[:4])
    >>> law.quantile([0.05, 0.5, 0.95]).shape
    (4, 3)
    >>> law.cdf(law.quantile(0.25)).round(3)
    array([0.25, 0.25, 0.25, 0.25])
    """

    def __init__(self, source: Source, z: np.ndarray, n_jobs: int | None = None) -> None:
        self._source, self._z, self._n_jobs = source, z, n_jobs
        self._laws: dict[int, Law] = {}

    @property
    def response(self) -> Response:
        """The response's name, type and support."""
        return self._source.response

    def __len__(self) -> int:
        return len(self._z)

    def __getitem__(self, rows: Any) -> "Distribution":
        return Distribution(self._source, self._z[select_rows(len(self), rows)], self._n_jobs)

    def __repr__(self) -> str:
        name, kind = self.response.column.name, self.response.describe()
        return f"<Distribution of {name} ({kind}) for {len(self):,} row{'s' * (len(self) != 1)}>"

    def batches(self) -> Iterator[tuple[slice, "Distribution"]]:
        """Cut the rows into parts that can answer several questions for the cost of one."""
        for rows in row_blocks(len(self), BLOCK_ROWS * (_KEPT_BLOCKS - 1)):
            yield rows, self[rows]

    def logpdf(self, x: ArrayLike) -> np.ndarray:
        """The log density of the continuous part."""
        return self._at(x, ResponseLaw.logpdf)

    def pdf(self, x: ArrayLike) -> np.ndarray:
        """The density of the continuous part; zero for a discrete response."""
        return np.exp(self.logpdf(x))

    def pmf(self, x: ArrayLike) -> np.ndarray:
        """The probability of exactly `x`."""
        return self._at(x, ResponseLaw.pmf)

    def log_likelihood(self, x: ArrayLike) -> np.ndarray:
        """The log of `pmf` where `x` can carry mass, and of `pdf` elsewhere."""
        return self._at(x, ResponseLaw.log_likelihood)

    def cdf(self, x: ArrayLike) -> np.ndarray:
        """The probability of `x` or less."""
        return self._at(x, ResponseLaw.cdf)

    def sf(self, x: ArrayLike) -> np.ndarray:
        """The probability of more than `x`."""
        return self._at(x, ResponseLaw.sf)

    def crps(self, x: ArrayLike) -> np.ndarray:
        """The continuous ranked probability score of the outcome `x`; lower is better."""
        return self._at(x, lambda block, values: block.cells.crps(values))

    def quantile(self, p: ArrayLike) -> np.ndarray:
        """The least value whose cdf reaches `p`: ``(n,)``, or ``(n, k)`` for k levels."""
        return self.response.label(
            self._at_levels(check_probabilities("p", p), ResponseLaw.quantile)
        )

    def expected_shortfall(self, p: ArrayLike) -> np.ndarray:
        """The mean of the quantiles above level `p`, shaped like `quantile`."""
        levels = check_probabilities("p", p)
        if np.any(levels == 1):
            raise ValueError("`p` must be below 1 for an expected shortfall.")
        return self._at_levels(levels, ResponseLaw.expected_shortfall)

    def mean(self) -> np.ndarray:
        """The mean; for ordered levels, that of their codes 0, 1, ..."""
        return self._per_row(lambda block: block.cells.mean())

    def std(self) -> np.ndarray:
        """The standard deviation."""
        return self._per_row(lambda block: block.cells.std())

    def mode(self) -> np.ndarray:
        """The likeliest value: the continuous part's, unless an atom holds half the mass."""
        return self.response.label(self._per_row(lambda block: block.profile.mode(block.law)))

    def interval(self, level: float = 0.9) -> np.ndarray:
        """The central interval of probability `level`, as ``(n, 2)``."""
        level = check_fraction("level", level)
        if calibration := self._source.calibration:
            level = calibration.adjust(calibration.intervals, level)
        return self.quantile([(1 - level) / 2, (1 + level) / 2])

    def hdr(self, level: float = 0.9) -> list[np.ndarray]:
        """The smallest set of probability `level`: per row, ``(m, 2)`` disjoint intervals.

        Atoms are taken first, as intervals of no width. For a discrete response, an interval
        stands for every possible value between its ends.
        """
        level = check_fraction("level", level)
        if calibration := self._source.calibration:
            level = calibration.adjust(calibration.regions, level)
        support = self.response.support
        regions = [np.array([[support.lower, support.upper]]) for _ in range(len(self))]
        if level < 1 - 1e-8:
            for rows, found in self._each(lambda block, _: block.profile.regions(level)):
                for row, region in zip(rows, found, strict=True):
                    regions[row] = region
        return [self.response.label(region) for region in regions]

    def sample(self, size: int = 1, random_state: Any = None) -> np.ndarray:
        """Draw `size` values for each row, as ``(n, size)``, in the response's own type."""
        self._check_size(check_count("size", size))
        return self.response.label(self.invert(generator(random_state).random((len(self), size))))

    def invert(self, p: np.ndarray) -> np.ndarray:
        """Quantiles at ``(n, k)`` levels that differ by row, as plain numbers."""
        return self._on_grid(p, ResponseLaw.quantile)

    def pit(self, x: ArrayLike, random_state: Any = None) -> np.ndarray:
        """The probability integral transform of outcomes `x`, uniform if the law is right.

        Where `x` carries mass, the result is drawn at random from the step of the cdf.
        """
        below, upto = self._steps(x).T
        return below + generator(random_state).random(len(self)) * (upto - below)

    def conformal_scores(self, x: ArrayLike) -> Calibration:
        """Find the levels at which the outcomes `x` enter `interval` and `hdr`."""
        below, upto = self._steps(x).T
        intervals = np.clip(np.maximum(2 * below - 1, 1 - 2 * upto) + 1e-9, 1e-9, 1)
        regions = self._at(x, lambda block, v: block.profile.entry_level(v[:, 0])[:, None])
        return Calibration(np.sort(intervals), np.sort(regions))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the density, or the masses, of the first few rows."""
        from ._plot import plot_laws

        return plot_laws(self, ax)

    def _steps(self, x: ArrayLike) -> np.ndarray:
        """The cdf just below and at one outcome per row, as (n, 2)."""
        if np.ndim(x) > 1:
            raise ValueError(f"`x` must hold one outcome per row, not shape {np.shape(x)}.")
        return np.column_stack([self._at(x, ResponseLaw.below), self._at(x, ResponseLaw.cdf)])

    def _at(self, x: ArrayLike, ask: Callable[[ResponseLaw, np.ndarray], np.ndarray]) -> np.ndarray:
        values, n = self.response.numbers(x), len(self)
        if values.ndim > 2 or (values.ndim > 0 and len(values) not in (1, n)):
            raise ValueError(
                f"`x` must be a scalar, one value for each of the {n} rows, or a grid of shape "
                f"(1, k) or ({n}, k), not shape {values.shape}. For a grid, pass x[None, :]."
            )
        if np.isnan(values).any():
            raise ValueError(f"`x` holds a missing value of {self.response.column.name!r}.")
        if values.ndim == 2:
            return self._on_grid(values, ask)
        return self._on_grid(np.broadcast_to(values, n)[:, None], ask)[:, 0]

    def _at_levels(
        self, p: np.ndarray, ask: Callable[[ResponseLaw, np.ndarray], np.ndarray]
    ) -> np.ndarray:
        answers = self._on_grid(p.reshape(1, -1), ask)
        return answers if p.ndim else answers[:, 0]

    def _per_row(self, ask: Callable[[ResponseLaw], np.ndarray]) -> np.ndarray:
        return self._on_grid(np.empty((1, 1)), lambda block, _: ask(block)[:, None])[:, 0]

    def _check_size(self, width: int) -> None:
        check_limit("Rows times values", len(self) * width, MAX_RESULT_SIZE, "Ask in parts.")

    def _on_grid(
        self, grid: np.ndarray, ask: Callable[[ResponseLaw, np.ndarray], np.ndarray]
    ) -> np.ndarray:
        self._check_size(grid.shape[1])
        out = np.empty((len(self), grid.shape[1]))

        def answer(block: ResponseLaw, rows: np.ndarray) -> np.ndarray:
            values = grid if len(grid) == 1 else grid[rows]
            parts = row_blocks(grid.shape[1], max(1, _BLOCK_VALUES // len(rows)))
            return np.hstack([ask(block, values[:, part]) for part in parts])

        if out.size:
            for rows, answers in self._each(answer):
                out[rows] = answers
        return out

    @cached_property
    def _blocks(self) -> list[np.ndarray]:
        costly = self._source.is_costly(self._z)
        kinds = (~costly, BLOCK_ROWS), (costly, max(1, BLOCK_ROWS // _COSTLY_SHARE))
        groups = [(np.flatnonzero(mask), size) for mask, size in kinds]
        return [rows[part] for rows, size in groups for part in row_blocks(len(rows), size)]

    def _each(
        self, ask: Callable[[ResponseLaw, np.ndarray], Any]
    ) -> Iterator[tuple[np.ndarray, Any]]:
        blocks = self._blocks

        def task(number: int) -> Any:
            law = self._laws.get(number) or self._source.law(self._z[blocks[number]])
            if len(blocks) <= _KEPT_BLOCKS:
                self._laws[number] = law
            return ask(ResponseLaw(law, self.response.support), blocks[number])

        with serial_blas():
            answers = stream(task, range(len(blocks)), self._n_jobs, "Predicting")
            yield from zip(blocks, answers, strict=True)
