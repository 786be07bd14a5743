"""The model confidence set of Kim & Ramdas (arXiv 2503.21639)."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from ._checks import check_choice, check_fraction, generator

METHODS = ("da_mcs_marg", "da_mcs_unif")
MIN_LOSS_ROWS = 4  # Derived: each half needs two rows for a standard deviation.


class ConfidenceSet(NamedTuple):
    """Which models to keep, each one's test statistic, and the value that it must stay below."""

    keep: np.ndarray
    statistic: np.ndarray
    threshold: float


def model_confidence_set(
    losses: ArrayLike, *, alpha: float = 0.05, method: str = "da_mcs_marg", random_state: Any = None
) -> ConfidenceSet:
    """Find the models that could have the least expected loss.

    The rows are halved at random. One half picks each model's best rival, and the other tests
    whether the model is worse than that rival (Kim & Ramdas, arXiv 2503.21639).

    Parameters
    ----------
    losses : array of shape (n_rows, n_models)
        Losses on independent held-out rows; lower is better, and +inf is allowed.
    alpha : float, default=0.05
        The chance of wrongly dropping a best model.
    method : {"da_mcs_marg", "da_mcs_unif"}, default="da_mcs_marg"
        Whether that chance holds for each best model, or for all of them at once.
    random_state : int or numpy generator, optional
        Seeds the halving.

    Returns
    -------
    ConfidenceSet
        With fields ``keep`` (a mask that always holds a model), ``statistic`` and ``threshold``.

    Examples
    --------
    >>> losses = np.random.default_rng(0).normal(size=(400, 3)) + [0, 1, 2]
    >>> model_confidence_set(losses, random_state=0).keep
    array([ True, False, False])
    """
    alpha = check_fraction("alpha", alpha)
    check_choice("method", method, METHODS)
    table = np.asarray(losses, dtype=float)
    if table.ndim != 2 or len(table) < MIN_LOSS_ROWS or not table.size:
        raise ValueError(
            f"`losses` must have a column per model and at least {MIN_LOSS_ROWS} rows, "
            f"not shape {table.shape}."
        )
    if not np.all(table > -np.inf):
        raise ValueError("`losses` must not hold NaN or -inf.")
    first, second = np.array_split(table[generator(random_state).permutation(len(table))], 2)
    if method == "da_mcs_unif" and len(first) >= MIN_LOSS_ROWS:
        screened = _statistics(*np.array_split(first, 2)) < -ndtri(len(second) ** -0.5)
        alpha /= max(int(screened.sum()), 1)
    statistic, threshold = _statistics(first, second), float(-ndtri(alpha))
    keep = statistic < threshold
    if not keep.any():
        keep[_ranking(table)[0]] = True
    return ConfidenceSet(keep, statistic, threshold)


def _ranking(losses: np.ndarray) -> np.ndarray:
    """Models from best to worst: by their number of infinite losses, then by the others."""
    infinite = np.isinf(losses)
    return np.lexsort([np.where(infinite, 0, losses).sum(axis=0), infinite.sum(axis=0)])


def _statistics(choosing: np.ndarray, testing: np.ndarray) -> np.ndarray:
    order = _ranking(choosing)
    rivals = np.full(len(order), order[0])
    rivals[order[0]] = order[min(1, len(order) - 1)]
    infinite = np.isinf(testing)
    finite = np.where(infinite, 0, testing)
    differences = np.where(infinite | infinite[:, rivals], 0, finite - finite[:, rivals])
    mean, sd = differences.mean(axis=0), differences.std(axis=0, ddof=1)
    with np.errstate(divide="ignore"):
        statistic = np.sqrt(len(testing)) * mean / np.where(mean == 0, 1, sd)
    surplus = infinite.sum(axis=0) - infinite.sum(axis=0)[rivals]
    return np.where(surplus == 0, statistic, np.copysign(np.inf, surplus))
