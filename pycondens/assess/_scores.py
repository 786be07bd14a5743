"""Proper scores of predicted distributions."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from .._checks import check_fraction
from ..distribution import Distribution
from ._outcomes import AnyDistribution, Outcomes, covers, marginals


def evaluate(
    law: AnyDistribution, y: Any, *, sample_weight: Any = None, level: float = 0.9
) -> pd.Series:
    """Score predicted distributions against the observed responses.

    Parameters
    ----------
    law : Distribution or JointDistribution
        The result of ``predict_distribution``, for rows that were not used in fitting.
    y : array of shape (n,) or (n, n_responses)
        Rows with a missing response are left out, with a warning.
    sample_weight : array of shape (n,), optional
        Case weights.
    level : float, default=0.9
        The probability of the central intervals.

    Returns
    -------
    pandas.Series
        ``log_score`` (the mean log-likelihood; higher is better), ``crps`` and ``rmse`` (lower is
        better) and the ``coverage`` of the intervals. With several responses the log score is
        joint, and the others come once for each, as ``crps[name]``.

    Examples
    --------
    >>> from pycondens import VineRegressor
    >>> from pycondens.datasets import load_concrete
    >>> table = load_concrete().sample(frac=1, random_state=0)
    >>> X, y = table.drop(columns="strength"), table["strength"]
    >>> law = VineRegressor(random_state=0).fit(X[:800], y[:800]).predict_distribution(X[800:])
    >>> list(evaluate(law, y[800:]).index)
    ['log_score', 'crps', 'rmse', 'coverage']
    """
    check_fraction("level", level)
    return pd.Series(score_rows(Outcomes.pair(law, y, sample_weight), level)[0])


def score_rows(outcomes: Outcomes, level: float) -> tuple[dict[str, float], pd.DataFrame]:
    """The scores that `evaluate` gives, and the values in each row of which they are means."""
    single = isinstance(outcomes.law, Distribution)
    columns = {"log_score": np.empty(len(outcomes.x)) if single else outcomes.log_likelihoods()}
    for law, x in zip(marginals(outcomes.law), outcomes.x.T, strict=True):
        column, answers = law.response.column, np.empty((3, len(x)))
        for rows, part in law.batches():
            labels = column.label(x[rows])
            errors = part.mean() - x[rows]
            answers[:, rows] = part.crps(labels), errors**2, covers(part, x[rows], level)
            if single:
                columns["log_score"][rows] = part.log_likelihood(labels)
        names = [name + f"[{column.name}]" * (not single) for name in ("crps", "rmse", "coverage")]
        columns.update(zip(names, answers, strict=True))
    scores = {
        name: outcomes.mean(values) ** (0.5 if name.startswith("rmse") else 1)
        for name, values in columns.items()
    }
    return scores, pd.DataFrame(columns)


def log_scorer(estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
    """The mean log-likelihood, for scikit-learn's ``scoring=``; the estimator may be a pipeline.

    Examples
    --------
    >>> from sklearn.model_selection import cross_val_score
    >>> from pycondens import VineRegressor
    >>> from pycondens.datasets import load_concrete
    >>> table = load_concrete()
    >>> X, y = table[["cement", "age"]], table["strength"]
    >>> cross_val_score(VineRegressor(), X, y, scoring=log_scorer, cv=3).shape
    (3,)
    """
    outcomes = Outcomes.pair(predicted(estimator, X), y, sample_weight)
    return outcomes.mean(outcomes.log_likelihoods())


def crps_scorer(estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
    """Minus the mean CRPS, so that higher is better, for scikit-learn's ``scoring=``.

    Several responses count equally, each in its own units.
    """
    outcomes = Outcomes.pair(predicted(estimator, X), y, sample_weight)
    return -outcomes.mean(outcomes.crps())


def predicted(model: Any, X: Any) -> AnyDistribution:
    """Call ``predict_distribution``, which a pipeline does not pass on to its last step."""
    if isinstance(model, Pipeline):
        return predicted(model[-1], model[:-1].transform(X) if len(model) > 1 else X)
    return model.predict_distribution(X)
