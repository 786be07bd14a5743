"""Fitting a model from a formula."""

from typing import Any

import pandas as pd
from formulaic.utils.context import capture_context
from sklearn.base import clone

from .._checks import check_choice, check_weights
from ..estimators import (
    AutoRegressor,
    CellForestRegressor,
    CenteredRegressor,
    ConditionalEstimator,
    MinimaxRegressor,
    ProcessRegressor,
    VineForestRegressor,
    VineRegressor,
)
from ._design import Design, apply_terms
from ._excerpt import Excerpt
from ._fit import Fit
from ._parse import parse
from ._progress import progress_bar
from ._tables import as_table, per_row

ESTIMATORS = {
    "auto": AutoRegressor,
    "process": ProcessRegressor,
    "forest": VineForestRegressor,
    "vine": VineRegressor,
    "minimax": MinimaxRegressor,
    "centered": CenteredRegressor,
    "cells": CellForestRegressor,
}


def condens(
    formula: str,
    data: Any,
    *,
    estimator: str | ConditionalEstimator = "auto",
    weights: Any = None,
    groups: Any = None,
    bounds: Any = None,
    atoms: Any = None,
    discrete: Any = None,
    random_state: Any = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Fit:
    """Estimate the distribution of a response given covariates.

    Parameters
    ----------
    formula : str
        Such as ``"x ~ ."``, ``"log(x) ~ a + poly(b, 2)"`` or ``"x1 + x2 ~ z"``. See
        docs/formulas.md.
    data : data frame or dict of columns
        From pandas, polars or rpy2. Rows with a missing response are dropped, with a warning;
        rows with missing covariates are kept.
    estimator : str or estimator, default="auto"
        "auto", "process", "forest", "vine", "minimax", "centered" or "cells", or an estimator to
        copy.
    weights : str or array of shape (n,), optional
        Case weights, whose scale does not matter, or the name of their column.
    groups : str or array of shape (n,), optional
        Labels of rows to keep on one side of every split, or the name of their column.
    bounds : (lower, upper), optional
        The response's range, with None for an open end.
    atoms : list of float, optional
        Values at which a continuous response has a point mass; ``[]`` for none.
    discrete : bool, optional
        Whether the response is discrete. These three are inferred unless given; with several
        responses, each may be a dict by response name.
    random_state : int or numpy generator, optional
        Seeds the fit.
    n_jobs : int, optional
        Number of threads; -1 for all. Results do not depend on it.
    progress : bool, optional
        Whether to show a progress bar. By default, long work in a terminal or notebook does.
    **options
        Passed to the constructor of an estimator that is given by name.

    Returns
    -------
    Fit

    Examples
    --------
    >>> from pycondens.datasets import load_concrete
    >>> table = load_concrete()
    >>> fit = condens("strength ~ cement + log(age)", table, estimator="vine", random_state=0)
    >>> fit.predict_distribution(table[:4]).interval(0.9).shape
    (4, 2)
    """
    check_choice("progress", progress, (None, True, False))
    shared = {"bounds": bounds, "atoms": atoms, "discrete": discrete}
    model = build(estimator, shared | {"random_state": random_state, "n_jobs": n_jobs}, options)
    table = as_table(data)
    reserved = [name for name in (weights, groups) if isinstance(name, str)]
    responses, covariates = parse(formula, list(table.columns), reserved, capture_context(1) or {})
    frame, names = apply_terms(responses + covariates, table)
    design = Design.record(formula, responses + covariates, names, len(responses), table)
    weights, groups = per_row(weights, table), per_row(groups, table)
    with progress_bar(progress):
        return train(design, model, frame, weights, groups, progress)


def build(estimator: Any, shared: dict[str, Any], options: dict[str, Any]) -> ConditionalEstimator:
    """Make an unfitted estimator; `shared` holds settings that all have, or None if not given."""
    if isinstance(estimator, ConditionalEstimator):
        if options:
            raise TypeError(
                f"The options {list(options)} need `estimator` to be a name. Give them to the "
                f"{type(estimator).__name__} itself."
            )
        model = clone(estimator)
    else:
        check_choice("estimator", estimator, ESTIMATORS)
        model = configured(ESTIMATORS[estimator], options)
    return model.set_params(**{name: value for name, value in shared.items() if value is not None})


def configured(cls: type, options: dict[str, Any]) -> Any:
    """Call an estimator's constructor, and list its options if one is unknown."""
    known = cls().get_params(deep=False)
    if unknown := [name for name in options if name not in known]:
        raise TypeError(
            f"{cls.__name__} has no option `{unknown[0]}`. Its options are {', '.join(known)}."
        )
    return cls(**options)


def train(
    design: Design,
    model: ConditionalEstimator,
    frame: pd.DataFrame,
    weights: Any,
    groups: Any,
    progress: bool | None,
) -> Fit:
    """Fit a model to a frame in which the terms have been evaluated."""
    scaled = check_weights("weights", weights, len(frame))
    model.fit(frame[design.X], frame[design.y], None if weights is None else scaled, groups)
    return Fit(design, model, Excerpt.draw(design, model, frame, scaled), progress)
