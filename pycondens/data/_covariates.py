"""Coding a table of covariates as numbers, and replaying that coding on new rows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..storage import stored
from ._column import Column
from ._feature import Feature, FittedFeature, encode_factor
from ._missing import impute
from ._ranks import normal_scores, robust_scale
from ._screen import distinct_columns, relevant_columns
from ._training import TrainingTable

# Tuned by judgement.
_MIN_MISSING = 20  # fewer missing values say too little about what being missing means
_FLAG_STANDARD_ERRORS = 3  # the evidence that earns a column of flags
_ENCODING_FOLDS = 10
_MAX_COLUMNS = 20  # Tuned for speed.


@dataclass(frozen=True)
class CodingOptions:
    """What an estimator asks of its covariates.

    Attributes
    ----------
    flags_missing : give missing values a fixed code and a flag, in place of averaging over them.
    max_columns : a wider table is screened, and keeps at most this many.
    as_given : keep every column, in order, because the user refers to them by position.
    """

    flags_missing: bool = False
    max_columns: int = _MAX_COLUMNS
    as_given: bool = False


@stored("covariates")
@dataclass(frozen=True)
class Covariates:
    """The training columns, the features made from them, and why any were left out."""

    columns: list[Column]
    features: list[Feature]
    unused: dict[str, str]

    @property
    def names(self) -> list[str]:
        """The name of each feature."""
        return [
            self.columns[feature.source].name + (" is missing" if feature.is_flag else "")
            for feature in self.features
        ]

    def transform(self, frame: pd.DataFrame) -> np.ndarray:
        """Code a frame that has the training columns, in their order."""
        sources = {feature.source for feature in self.features}
        values = {j: self.columns[j].read(frame.iloc[:, j]) for j in sources}
        z = np.empty((len(frame), len(self.features)))
        for k, feature in enumerate(self.features):
            z[:, k] = feature.code(values[feature.source])
        return z


def fit_covariates(
    table: TrainingTable, options: CodingOptions, rng: np.random.Generator
) -> tuple[Covariates, np.ndarray, np.ndarray]:
    """Return the coding, the finite training matrix, and the mask described in `Sample.nominal`."""
    columns, weights = table.X.columns, table.rows.weights
    scores = np.column_stack([normal_scores(x, weights) for x in table.y.values])
    fitted = list(_fit_features(table, scores, options, rng))
    features = [each.feature for each in fitted]
    z = np.array([each.values for each in fitted], dtype=float).reshape(-1, len(weights)).T

    kept, repeats = (list(range(len(fitted))), {}) if options.as_given else distinct_columns(z)
    if len(kept) > options.max_columns and not options.as_given:
        relevant = [
            relevant_columns(z[:, kept], target, weights, options.max_columns, rng)
            for target in scores.T
        ]
        kept = [kept[k] for k in np.unique(np.concatenate(relevant))]
    z = z[:, kept]
    if np.isnan(z).any():
        z = np.nan_to_num(z) if options.flags_missing else impute(z, scores, weights, rng)

    unused = _unused(columns, features, kept, repeats)
    nominal = np.array([fitted[k].is_nominal for k in kept], dtype=bool)
    return Covariates(columns, [features[k] for k in kept], unused), z, nominal


def _fit_features(
    table: TrainingTable, scores: np.ndarray, options: CodingOptions, rng: np.random.Generator
) -> Iterator[FittedFeature]:
    """A feature for each column that varies, and a flag where being missing may matter."""
    has_levels = any(column.levels for column in table.X.columns)
    folds = table.rows.cross_fitting_folds(_ENCODING_FOLDS, rng) if has_levels else []
    for j, (column, x) in enumerate(zip(table.X.columns, table.X.values, strict=True)):
        missing = np.isnan(x)
        may_flag = missing.sum() >= _MIN_MISSING and not missing.all() and not options.as_given
        fill = 0.0 if may_flag and options.flags_missing else np.nan
        if missing.all() or np.nanmin(x) == np.nanmax(x):
            if options.as_given:
                raise ValueError(f"Column {column.name!r} is constant, so it fits no `structure`.")
        elif column.kind == "nominal":
            yield encode_factor(j, x, len(column.levels), scores, table.rows.weights, folds, fill)
        else:
            feature = Feature(j, *robust_scale(x[~missing]), fill=fill)
            yield FittedFeature(feature, feature.code(x))
        if may_flag and (options.flags_missing or _is_informative(missing, scores)):
            yield FittedFeature(Feature(j, is_flag=True), missing)


def _is_informative(missing: np.ndarray, scores: np.ndarray) -> bool:
    """Whether rows with a missing value differ clearly in the response's location or scale."""
    flag = missing - missing.mean()
    return any(
        abs(flag @ (v - v.mean())) > _FLAG_STANDARD_ERRORS * np.sqrt(flag @ flag) * v.std()
        for v in (*scores.T, *np.abs(scores).T)
    )


def _unused(
    columns: list[Column], features: list[Feature], kept: list[int], repeats: dict[int, int]
) -> dict[str, str]:
    """Why each column that gave none of the `kept` features was left out."""
    reasons = dict.fromkeys(range(len(columns)), "constant")
    reasons |= {feature.source: "screened out" for feature in features}
    reasons |= {
        features[j].source: f"repeats {columns[features[k].source].name}"
        for j, k in repeats.items()
        if not features[j].is_flag
    }
    used = {features[k].source for k in kept}
    return {columns[j].name: reason for j, reason in reasons.items() if j not in used}
