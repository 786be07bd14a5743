"""The types of R's ``predict``, and its draws and residuals."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from .._checks import check_choice
from ..assess._outcomes import AnyDistribution, marginals
from ..data import Lattice
from ..distribution import Distribution, JointDistribution
from ._wire import labelled

_AT_VALUES = {
    "density": "pdf",
    "mass": "pmf",
    "loglik": "log_likelihood",
    "cdf": "cdf",
    "survival": "sf",
}
_NUMBERS = {"mean": "mean", "sd": "std", "shortfall": "expected_shortfall"}


def one_response(law: AnyDistribution, response: str | None) -> AnyDistribution:
    """The marginal law of a response, if one is named."""
    if response is None:
        return law
    parts = {part.response.column.name: part for part in marginals(law)}
    check_choice("response", response, parts)
    return parts[response]


def answer(law: AnyDistribution, kind: str, arguments: list[Any]) -> Any:
    """Answer a question that takes no values of the response."""
    if kind not in ("mean", "sd"):
        _need_one_response(law, kind)
    result = getattr(law, _NUMBERS.get(kind, kind))(*arguments)
    if kind in _NUMBERS or isinstance(law, JointDistribution):
        return result
    if kind != "hdr":
        return labelled(law.response.column, result)
    ends = np.concatenate(result) if result else np.empty((0, 2))
    sizes = np.array([len(region) for region in result], dtype=int)
    return {"sizes": sizes, "ends": labelled(law.response.column, ends)}


def on_grid(law: AnyDistribution, kind: str, grid: pd.DataFrame) -> np.ndarray:
    """Evaluate every row's law at every row of `grid`."""
    if isinstance(law, Distribution):
        if grid.shape[1] != 1:
            raise ValueError("`x` must be a vector of values of the response.")
        return _method(law, kind)(grid.iloc[:, 0].to_numpy()[None])
    n, k = len(law), len(grid)
    rows, points = np.repeat(np.arange(n), k), np.tile(np.arange(k), n)
    if grid.shape[1] != len(law.names):
        raise ValueError(f"`x` must have a column for each of {law.names}, or give `response`.")
    return _method(law[rows], kind)(grid.iloc[points]).reshape(n, k)


def at_outcomes(law: AnyDistribution, kind: str, y: pd.DataFrame) -> np.ndarray:
    """Evaluate each row's law at its own response; NaN where that is missing."""
    columns = [part.response.column for part in marginals(law)]
    seen = ~np.any([np.isnan(c.read(y[c.name], refuse_unseen=True)) for c in columns], axis=0)
    out = np.full(len(law), np.nan)
    out[seen] = _method(law[seen], kind)(y[[c.name for c in columns]][seen].squeeze(axis=1))
    return out


def residuals(law: AnyDistribution, y: pd.DataFrame, seed: int) -> np.ndarray:
    """Randomised quantile residuals (Dunn & Smyth, 1996), a column for each response."""
    parts, rng = marginals(law), np.random.default_rng(seed)
    pit = np.full((len(law), len(parts)), np.nan)
    for j, part in enumerate(parts):
        values = y[part.response.column.name]
        seen = ~np.isnan(part.response.column.read(values, refuse_unseen=True))
        pit[seen, j] = part[seen].pit(values[seen], rng)
    return ndtri(pit.clip(1e-16, 1 - 1e-16))


def draws(law: AnyDistribution, size: int, seed: int) -> list[Any]:
    """An (n, size) array of joint draws for each response."""
    drawn = law.sample(size, seed)
    if isinstance(law, Distribution):
        return [labelled(law.response.column, drawn)]
    return [
        labelled(response.column, response.label(response.numbers(drawn[..., j])))
        for j, response in enumerate(law.responses)
    ]


def _method(law: AnyDistribution, kind: str) -> Any:
    if kind not in ("density", "loglik"):
        _need_one_response(law, kind)
    # As with dpois(), the density of a discrete response is its mass.
    discrete = isinstance(law, Distribution) and isinstance(law.response.support, Lattice)
    return getattr(law, "pmf" if discrete and kind == "density" else _AT_VALUES[kind])


def _need_one_response(law: AnyDistribution, kind: str) -> None:
    if isinstance(law, JointDistribution):
        raise ValueError(f'`type = "{kind}"` needs `response` to name one of {law.names}.')
