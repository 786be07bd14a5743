"""Deciding what kind of response a column is. The rules are listed in docs/data.md."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._checks import check_bounds, check_choice, check_limit
from ..storage import stored
from ._support import Continuous, Lattice, Support
from ._table import Column

MAX_MASS_POINTS = 1_000


@stored("response")
@dataclass(frozen=True)
class Response:
    """A response column and the values it can take."""

    column: Column
    support: Support

    def describe(self) -> str:
        levels = self.column.levels
        if self.column.kind == "nominal":
            return "nominal: " + ", ".join(levels)
        if levels:
            kind = "binary" if len(levels) == 2 else "ordered"
            return f"{kind}: " + " < ".join(map(str, levels))
        return self.support.describe()

    def numbers(self, values: Any) -> np.ndarray:
        """Read values of this response, in an array of any shape; infinities are allowed."""
        array = np.asarray(values)
        if self.column.levels or array.dtype.kind not in "fiub":
            flat = pd.Series(array.ravel())
            array = self.column.read(flat, refuse_unseen=True).reshape(array.shape)
        return array.astype(float, copy=False)

    def label(self, x: np.ndarray) -> np.ndarray:
        """Give numbers the response's own type: levels, logicals, whole numbers or floats."""
        labels = self.column.label(x)
        if labels is x and isinstance(self.support, Lattice):
            whole = _is_whole(self.support.values) and np.isfinite(x).all()
            return x.astype(np.int64) if whole else x
        return labels


def response_column(name: str, values: pd.Series) -> Column:
    """Type a response, refusing the kinds that have no distribution function."""
    column = Column.infer(name, values)
    if column.kind in ("time", "duration"):
        raise ValueError(
            f"The response {name!r} holds dates or times. Convert it to a number, such as days."
        )
    if column.kind != "nominal":
        return column
    if len(column.levels) > 2:
        raise ValueError(
            f"The response {name!r} is nominal: its levels ({', '.join(column.levels[:3])}, …) "
            "have no order. Make it an ordered factor if they do; otherwise use a classifier."
        )
    if isinstance(values.dtype, pd.CategoricalDtype):
        return Column.infer(name, values.cat.remove_unused_categories().cat.as_ordered())
    return Column(name, "ordered", sorted(column.levels))


def infer_response(
    column: Column, x: np.ndarray, bounds: Any = None, atoms: Any = None, discrete: Any = None
) -> Response:
    """Find the support of the observed values `x`; the other arguments override the rules."""
    name = column.name
    check_choice("discrete", discrete, (None, True, False))
    values, counts = np.unique(x, return_counts=True)
    if len(values) < 2:
        raise ValueError(f"The response {name!r} is constant: it has no distribution to estimate.")
    if column.kind != "number":
        if bounds is not None or atoms is not None or discrete is False:
            raise ValueError(
                f"The response {name!r} has levels, so `bounds`, `atoms` and `discrete=False` "
                "do not apply."
            )
        return Response(column, _finite(name, np.arange(len(column.levels) or 2.0), x))
    limits = None if bounds is None else _check_bounds(name, bounds, values)
    if discrete is None:
        discrete = _looks_discrete(values, counts)
    if not discrete:
        return Response(column, _continuous(name, x, values, counts, limits, atoms))
    binary = len(values) == 2 and (counts.min() >= 5 or values.tolist() == [0, 1])
    if not _is_whole(values) or (binary and limits is None):
        return Response(column, _finite(name, values, x))
    lower, upper = limits or (0.0 if values[0] >= 0 else -np.inf, np.inf)
    centre, scale = robust_scale(x)
    support = Lattice(np.ceil(lower), np.floor(upper), centre, max(scale, 1.0), np.empty(0))
    return Response(column, support)


def robust_scale(x: np.ndarray) -> tuple[float, float]:
    """The median, and a positive spread that is the standard deviation of normal data."""
    low, centre, high = np.quantile(x, [0.25, 0.5, 0.75])
    if high > low:
        return centre, (high - low) / 1.349
    distances = np.abs(x[x != centre] - centre)
    return centre, float(np.median(distances)) if len(distances) else 1.0


def _is_whole(values: np.ndarray) -> bool:
    return bool(np.all((values == np.round(values)) & (np.abs(values) < 2**50)))


def _looks_discrete(values: np.ndarray, counts: np.ndarray) -> bool:
    if len(values) <= 10 and counts.min() >= 5:
        return True
    if not _is_whole(values):
        return False
    # Leave out the commonest value, or a mass of zeros would make any amount look like a count.
    rest = np.repeat(np.delete(values, counts.argmax()), np.delete(counts, counts.argmax()))
    low, high = np.quantile(rest, [0.25, 0.75])
    return high - low <= 250 or bool(values[0] >= 0 and np.isin([1, 2, 3], values).all())


def _finite(name: str, values: np.ndarray, x: np.ndarray) -> Lattice:
    what = f"Distinct values of the discrete response {name!r}"
    check_limit(what, len(values), MAX_MASS_POINTS, "Treat it as a continuous number.")
    centre, scale = robust_scale(np.searchsorted(values, x).astype(float))
    return Lattice(values[0], values[-1], centre, max(scale, 1.0), values.astype(float))


def _check_bounds(name: str, bounds: Any, values: np.ndarray) -> tuple[float, float]:
    lower, upper = check_bounds("bounds", bounds)
    if values[0] < lower or values[-1] > upper:
        outside = values[0] if values[0] < lower else values[-1]
        raise ValueError(f"The response {name!r} holds {outside:g}, outside `bounds` {bounds!r}.")
    return lower, upper


def _check_atoms(atoms: Any, limits: tuple[float, float] | None) -> np.ndarray:
    try:
        points = np.unique(np.asarray(atoms, dtype=float))
    except (TypeError, ValueError):
        points = np.array([np.nan])
    lower, upper = limits or (-np.inf, np.inf)
    if not np.all(np.isfinite(points) & (points >= lower) & (points <= upper)):
        raise ValueError(f"`atoms` must be finite numbers within `bounds`, not {atoms!r}.")
    check_limit("Number of `atoms`", len(points), MAX_MASS_POINTS, "Use `discrete=True`.")
    return points


def _find_atoms(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Values far more common than their neighbours, which rounding alone does not produce."""
    padded = np.pad(counts, 2)
    nearby = np.max([padded[:-4], padded[1:-3], padded[3:-1], padded[4:]], axis=0)
    natural = (values == 0) | (values == values[0]) | (values == values[-1])
    common = counts >= np.where(natural, 0.01, 0.05) * counts.sum()
    return values[common & (counts > 4 * nearby)]


def _crowds_zero(distances: np.ndarray) -> bool:
    """Whether values on one side of zero are too skewed or too near it to be there by chance."""
    if distances.min() < 0:
        return False
    median = np.median(distances)
    telling = np.count_nonzero((distances < median / 4) | (distances > 2 * median))
    return bool(telling >= max(5, 0.05 * len(distances)))


def _continuous(
    name: str,
    x: np.ndarray,
    values: np.ndarray,
    counts: np.ndarray,
    limits: tuple[float, float] | None,
    atoms: Any,
) -> Continuous:
    points = _find_atoms(values, counts) if atoms is None else _check_atoms(atoms, limits)
    rest = x[~np.isin(x, points)]
    if not len(rest):
        raise ValueError(f"Every value of {name!r} is in `atoms`. Use `discrete=True` instead.")
    if limits is None:
        seen = np.r_[values[[0, -1]], points]
        least, greatest = seen.min(), seen.max()
        at_zero = least >= 0 and _crowds_zero(rest)
        at_one = least >= 0 and greatest <= 1 and _crowds_zero(1 - rest)
        limits = (
            least if least in points else 0.0 if at_zero else -np.inf,
            greatest if greatest in points else 1.0 if at_one else np.inf,
        )
    centre, scale = robust_scale(rest if np.ptp(rest) else x)
    # A stretch is about as dense as the rest of the line, within limits.
    odds = np.array([np.count_nonzero(x == point) for point in points]) / len(rest)
    return Continuous(*limits, centre, scale, points, np.clip(2.5 * odds, 0.1, 3.0))


def jitter(support: Support, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Place each value at a random point of its stretch, or of the gap that rounding left."""
    low, high = support.latent_interval(x)
    points = np.flatnonzero(low == high)
    ordered = np.sort(x[points])
    if np.any(ordered[1:] == ordered[:-1]) and ordered[0] < ordered[-1]:
        values, which, counts = np.unique(x[points], return_inverse=True, return_counts=True)
        # Neighbours are half a value's own count away in rank, so that a few finely recorded
        # values do not hem in a heap at a round number.
        ends = np.cumsum(counts)
        below = values - ordered[np.maximum(ends - counts - 1 - counts // 2, 0)]
        above = ordered[np.minimum(ends + counts // 2, len(ordered) - 1)] - values
        below[0], above[-1] = above[0], below[-1]
        reach = np.where(counts > 1, 2 * np.minimum(below, above), 0.0)
        start = np.maximum(values - np.minimum(below, reach) / 2, support.lower)[which]
        end = np.minimum(values + np.minimum(above, reach) / 2, support.upper)[which]
        x = x.copy()
        x[points] = start + rng.random(len(points)) * (end - start)
        low, high = support.latent_interval(x)
    return low + rng.random(len(x)) * (high - low) if support.has_masses else low
