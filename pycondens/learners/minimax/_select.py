"""Choosing among any fitted conditional estimators by minimum distance."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._checks import check_choice, check_limit, check_weights, generator
from ..._minimum_distance import RULES, MinimumDistanceSelector
from ..._work import serial_blas
from ...assess._losses import log_likelihood_of_draws
from ...data import Lattice, Rows
from ...distribution import Distribution
from ...estimators import response_frame

MAX_MODELS = 200
_DRAWS = 2**16  # from all the models together, unless the rows are too many for one each
_MAX_HEIGHTS = 200_000_000


class Selection(NamedTuple):
    """The `index` of the chosen model, and the `distance` of every model from the data."""

    index: int  # type: ignore[assignment]
    distance: np.ndarray


def minimum_distance_select(
    models: Sequence[Any],
    X: Any,
    y: Any,
    *,
    rule: str = "own-pair",
    sample_weight: Any = None,
    random_state: Any = 0,
) -> Selection:
    """Choose the fitted model whose probabilities best match held-out rows.

    Under either minimum-distance rule, the chosen model's L1 loss is at most three times the
    best model's, plus a term of order √(log(N) / n). Nothing is assumed of the covariates' law.

    Parameters
    ----------
    models : list of N fitted models
        Anything with this package's ``predict_distribution``, for the same responses.
    X, y : covariates and responses of n rows
        They must have played no part in fitting the models.
    rule : {"own-pair", "yatracos", "likelihood"}, default="own-pair"
        ``"yatracos"`` tests each model on every set where one model's density exceeds
        another's; ``"own-pair"`` only on the sets that it helps to define. ``"likelihood"`` is
        the held-out log loss relative to the models' average, and has no guarantee.
    sample_weight : array of shape (n,), optional
    random_state : int or numpy generator, default=0
        Seeds the draws from the models by which those sets are measured.

    Returns
    -------
    Selection
        ``index``, an int, and ``distance``, of shape (N,) and least at that index.

    Examples
    --------
    >>> from pycondens import MinimaxRegressor
    >>> from pycondens.datasets import known_density
    >>> X, y = known_density("bimodal").sample(2000, random_state=0)
    >>> models = [MinimaxRegressor(m=4, h=h).fit(X[:1000], y[:1000]) for h in (0.5, 0.05, 0.001)]
    >>> minimum_distance_select(models, X[1000:], y[1000:]).index
    1
    """
    check_choice("rule", rule, RULES)
    laws = _laws(models, X)
    n, count = len(laws[0]), len(laws)
    if not n:
        raise ValueError("`X` must hold at least one held-out row.")
    size = -(-_DRAWS // (n * count))
    check_limit("Rows times models squared", n * count**2, _MAX_HEIGHTS, "Use fewer of either.")
    weights, rng = check_weights("sample_weight", sample_weight, n), generator(random_state)
    outcomes = response_frame(y, n)
    if outcomes.shape[1] != len(_supports(laws[0])):
        raise ValueError(f"`y` must have a column per response, not {outcomes.shape[1]}.")
    held_out = outcomes.iloc[:, 0] if isinstance(laws[0], Distribution) else outcomes
    heights = [_relative([law.log_likelihood(held_out) for law in laws])]
    for source in laws if rule != "likelihood" else []:
        draws = source.sample(size, rng)
        heights.append(_relative([log_likelihood_of_draws(law, draws).ravel() for law in laws]))
    # Pooled, the draws follow the models' average, which is what the heights are relative to.
    shares = weights / weights.sum()
    drawn = np.tile(np.repeat(shares, size), len(heights) - 1) / (size * count)
    volumes, observed = np.r_[np.zeros(n), drawn], np.r_[shares, np.zeros(len(drawn))]
    selector = MinimumDistanceSelector(
        np.hstack(heights), volumes, observed, Rows(weights).effective_size
    )
    with serial_blas():
        distance = selector.distances(rule)
    return Selection(selector.least(distance), distance)


def _laws(models: Sequence[Any], X: Any) -> list[Any]:
    if not isinstance(models, Sequence) or not models:
        raise ValueError("`models` must be a list of at least one fitted model.")
    check_limit("Number of `models`", len(models), MAX_MODELS, "Choose in rounds.")
    for model in models:
        if not hasattr(model, "predict_distribution"):
            raise ValueError(f"`models` holds a {type(model).__name__}, which predicts no law.")
    laws = [model.predict_distribution(X) for model in models]
    if any(_supports(law) != _supports(laws[0]) for law in laws):
        raise ValueError(
            "`models` must agree on the responses and on which of their values carry mass. "
            "Fit them with the same `discrete` and `atoms`."
        )
    return laws


def _supports(law: Any) -> list[Any]:
    """Where each response has masses: densities compare only if these agree."""
    responses = [law.response] if isinstance(law, Distribution) else law.responses
    supports = [response.support for response in responses]
    return [None if isinstance(s, Lattice) else s.atoms.tolist() for s in supports]


def _relative(logs: list[np.ndarray]) -> np.ndarray:
    """Densities over their average, which is 1 where all of them vanish."""
    floored = np.maximum(logs, -1e300)
    heights = np.exp(floored - floored.max(axis=0))
    return (heights / heights.mean(axis=0)).astype(np.float32)
