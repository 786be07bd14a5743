"""What the R package calls. Arguments and results are in the forms of `_wire`."""

import warnings
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from .. import _confidence_set, formula
from .._checks import check_choice, check_weights
from .._work import Reporter, reporting
from ..assess._compare import compare_outcomes
from ..assess._outcomes import Outcomes
from ..assess._plots import KINDS
from ..formula import Fit
from ..formula._condens import build, configured, train
from ..formula._design import Design
from ..formula._summary import aligned
from ..formula._term import Term
from ..learners.vine import VineDensity, VineForestDensity
from ..learners.vine._densities import JointEstimator
from ..storage import from_bytes, to_bytes
from . import _answers
from ._wire import labelled, plain, read_column, read_data, read_table, record

Table = dict[str, Any]

_JOINT_ESTIMATORS = {"forest": VineForestDensity, "vine": VineDensity}


def call(name: str, arguments: dict[str, Any], report: Reporter | None) -> dict[str, Any]:
    """Run a function of this module, and hand back errors and warnings as text."""
    reply: dict[str, Any] = {}
    with warnings.catch_warnings(record=True) as caught, reporting(report):
        try:
            reply["value"] = plain(globals()[name](**arguments))
        except ImportError as error:
            reply["missing"] = str(error)
        except (ValueError, TypeError, OSError) as error:
            reply["error"] = str(error)
        except Exception as error:
            reply["error"] = f"{type(error).__name__}: {error}"
    return reply | {"warnings": list(dict.fromkeys(str(each.message) for each in caught))}


def _packed(model: Any, **facts: Any) -> dict[str, Any]:
    """A live model, the bytes that bring it back in another process, and what R prints."""
    return {"handle": model, "bytes": bytearray(to_bytes(model)), "facts": facts}


def _packed_fit(fit: Fit) -> dict[str, Any]:
    design, estimator = fit.design, fit.estimator
    return _packed(
        fit,
        heading=repr(fit),
        formula=design.formula,
        estimator=type(estimator).__name__,
        n_rows=estimator.n_rows_,
        n_dropped=estimator.n_dropped_,
        responses=design.y,
        left=[name for term in design.responses for name in term.variables],
        right=[name for term in design.covariates for name in term.variables],
    )


def revive(content: bytearray) -> Any:
    return from_bytes(bytes(content), "This fit")


def fit(
    text: str,
    terms: list[dict[str, Any]],
    n_responses: int,
    data: Table,
    weights: np.ndarray | None,
    groups: dict[str, Any] | None,
    estimator: Any,
    shared: dict[str, Any],
    options: dict[str, Any],
) -> dict[str, Any]:
    frame, names = read_table(data), [term["columns"] for term in terms]
    design = Design.record(text, [*map(_term, terms)], names, n_responses, frame)
    labels = groups and pd.Series(read_column(groups))
    model = build(estimator, shared, options)
    return _packed_fit(train(design, model, frame, weights, labels, progress=False))


def _term(term: dict[str, Any]) -> Term:
    state = {}
    if coefs := term["coefs"]:  # R's poly() keeps the same recurrence, after one leading 1
        alpha, norms = coefs["alpha"].tolist(), coefs["norm2"][1:].tolist()
        state[0] = {"alpha": dict(enumerate(alpha)), "norms2": dict(enumerate(norms))}
    return Term(term["name"], term["variables"], term["code"], state)


def save(model: Fit, path: str) -> None:
    replace(model, progress=None).save(path)


def load(path: str) -> dict[str, Any]:
    return _packed_fit(replace(formula.load(path), progress=False))


def calibrate(model: Fit, data: Table) -> dict[str, Any]:
    return _packed_fit(model.calibrate(read_data(data)))


def predict(model: Fit, data: Table, kind: str, response: str | None, arguments: list) -> Any:
    law = _answers.one_response(model.predict_distribution(read_data(data)), response)
    return _answers.answer(law, kind, arguments)


def predict_at(model: Fit, data: Table, kind: str, response: str | None, x: Table | None) -> Any:
    rows = read_data(data)
    law = _answers.one_response(model.predict_distribution(rows), response)
    if x is None:
        return _answers.at_outcomes(law, kind, model.design.response_frame(rows))
    return _answers.on_grid(law, kind, read_table(x))


def residuals(model: Fit, data: Table, seed: int) -> np.ndarray:
    rows = read_data(data)
    law = model.predict_distribution(rows)
    return _answers.residuals(law, model.design.response_frame(rows), seed)


def simulate(model: Fit, data: Table, size: int, seed: int) -> list[Any]:
    return _answers.draws(model.predict_distribution(read_data(data)), size, seed)


def _outcomes(model: Fit, data: Table, weights: np.ndarray | None) -> Outcomes:
    rows = read_data(data)
    scaled = check_weights("weights", weights, data["n"])
    return Outcomes.pair(model.predict_distribution(rows), model.outcomes(rows), scaled)


def log_likelihood(model: Fit, data: Table, weights: np.ndarray | None) -> dict[str, Any]:
    outcomes = _outcomes(model, data, weights)
    return {"total": outcomes.weights @ outcomes.log_likelihoods(), "n": len(outcomes.rows)}


def evaluate(model: Fit, data: Table, weights: np.ndarray | None, level: float) -> dict[str, float]:
    return model.evaluate(read_data(data), weights=weights, level=level).to_dict()


def compare(
    models: dict[str, Fit], data: list[Table], weights: np.ndarray | None, **settings: Any
) -> pd.DataFrame:
    pairs = zip(models.items(), data, strict=True)
    paired = {name: _outcomes(model, rows, weights) for (name, model), rows in pairs}
    return compare_outcomes(paired, **settings).reset_index()


def summary(model: Fit, data: Table | None, weights: np.ndarray | None) -> dict[str, Any]:
    found = model.summary(read_data(data), weights=weights)
    tables = [name for name, value in found.details.items() if isinstance(value, pd.DataFrame)]
    return record(found) | {
        "importance": found.importance.to_dict(),
        "tables": tables,
        "text": repr(found),
    }


def chart(model: Fit, kind: str | None, data: Table | None, **options: Any) -> dict[str, Any]:
    if kind is not None:
        check_choice("type", kind, KINDS)
    return asdict(model.chart(kind, read_data(data), first_row=1, **options))


def confidence_set(losses: np.ndarray, **settings: Any) -> dict[str, Any]:
    return _confidence_set.model_confidence_set(losses, **settings)._asdict()


def fit_joint(
    data: Table, weights: np.ndarray | None, estimator: str, options: dict[str, Any]
) -> dict[str, Any]:
    check_choice("estimator", estimator, _JOINT_ESTIMATORS)
    scaled = check_weights("weights", weights, data["n"])
    model = configured(_JOINT_ESTIMATORS[estimator], options)
    model.fit(read_table(data), sample_weight=scaled)
    kinds = {
        each.column.name: "nominal" if each.column.kind == "nominal" else each.describe()
        for each in model._columns
    }
    facts = {"estimator": type(model).__name__, "rows": f"{np.count_nonzero(scaled):,}"}
    details = model.details() if hasattr(model, "details") else {}
    heading = f"Joint distribution\n{aligned(facts | details)}\n\nColumns\n{aligned(kinds)}"
    return _packed(model, heading=heading, n_rows=np.count_nonzero(scaled))


def predict_joint(model: JointEstimator, data: Table, kind: str) -> np.ndarray:
    methods = {"density": model.pdf, "loglik": model.score_samples, "cdf": model.cdf}
    return methods[kind](read_table(data))


def simulate_joint(model: JointEstimator, size: int, seed: int) -> list[Any]:
    drawn = model.sample(size, seed)
    columns = [each.column for each in model._columns]
    return [labelled(column, drawn[column.name]) for column in columns]
