"""Comparing fitted models on held-out rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._checks import check_choice, check_fraction
from .._confidence_set import model_confidence_set
from ..data import Lattice
from ._outcomes import Outcomes, marginals
from ._scores import predicted, score_rows


def compare(
    models: Mapping[str, Any] | Sequence[Any],
    X: Any,
    y: Any = None,
    *,
    sample_weight: Any = None,
    by: str = "log_score",
    level: float = 0.9,
    alpha: float = 0.05,
    method: str = "da_mcs_marg",
    random_state: Any = 0,
) -> pd.DataFrame:
    """Score several models on the same held-out rows, and find those that may be the best.

    Parameters
    ----------
    models : dict or list
        Results of `condens`, or fitted estimators, all for the same response.
    X : data frame
        Rows that no model was fitted to.
    y : array, optional
        Their responses. Results of `condens` find them in `X`.
    sample_weight, level
        As in `evaluate`.
    by : {"log_score", "crps"}, default="log_score"
        The score that is tested. Several responses are compared by their joint log score.
    alpha, method, random_state
        As in `model_confidence_set`.

    Returns
    -------
    pandas.DataFrame
        A row for each model, with the scores of `evaluate`, the test's ``statistic``, and
        ``keep``, which is true for the members of the confidence set.

    Examples
    --------
    >>> from pycondens import condens
    >>> from pycondens.datasets import load_concrete
    >>> table = load_concrete().sample(frac=1, random_state=0)
    >>> formulas = ["strength ~ 1", "strength ~ ."]
    >>> fits = {f: condens(f, table[:700], estimator="vine", random_state=0) for f in formulas}
    >>> compare(fits, table[700:])["keep"].to_dict()
    {'strength ~ 1': False, 'strength ~ .': True}
    """
    named = dict(models) if isinstance(models, Mapping) else dict(enumerate(models))
    if y is None and not all(hasattr(model, "outcomes") for model in named.values()):
        raise ValueError("`y` is needed, unless every model is a result of `condens`.")
    paired = {
        name: Outcomes.pair(
            predicted(model, X), model.outcomes(X) if y is None else y, sample_weight
        )
        for name, model in named.items()
    }
    return compare_outcomes(
        paired, by=by, level=level, alpha=alpha, method=method, random_state=random_state
    )


def compare_outcomes(
    paired: Mapping[Any, Outcomes], *, by: str, level: float, **test: Any
) -> pd.DataFrame:
    """The table of `compare`, from each model's predictions for the same rows."""
    if len(paired) < 2:
        raise ValueError(f"A comparison needs at least two models, not {len(paired)}.")
    check_fraction("level", level)
    (first_name, first), *others = paired.items()
    check_choice("by", by, ["log_score", "crps"] if first.x.shape[1] == 1 else ["log_score"])
    for name, other in others:
        both = f"The models {first_name!r} and {name!r}"
        if not np.array_equal(first.x, other.x):
            raise ValueError(f"{both} have different responses, so their scores do not compare.")
        if by == "log_score" and _mass_points(first) != _mass_points(other):
            raise ValueError(
                f"{both} put mass on different values, and a mass does not compare with a density. "
                'Give both the same `atoms` and `discrete`, or compare with `by="crps"`.'
            )
    scores, rows = zip(*(score_rows(each, level) for each in paired.values()), strict=True)
    values = np.column_stack([table[by] for table in rows]) * first.weights[:, None]
    result = model_confidence_set(-values if by == "log_score" else values, **test)
    table = pd.DataFrame(list(scores), index=pd.Index(list(paired), name="model"))
    return table.assign(statistic=result.statistic, keep=result.keep)


def _mass_points(outcomes: Outcomes) -> list[Any]:
    supports = [law.response.support for law in marginals(outcomes.law)]
    return ["all" if isinstance(s, Lattice) else s.atoms.tolist() for s in supports]
