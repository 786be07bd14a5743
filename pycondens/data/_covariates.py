"""Coding a table of covariates as numbers, and replaying that coding on new rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..storage import stored
from ._missing import impute
from ._response import robust_scale
from ._sample import Rows, Split
from ._screen import SCREEN_ABOVE, distinct_columns, relevant_columns
from ._table import Column

_LEARNABLE_GAPS = 20  # fewer gaps than this say too little about what a gap means


@stored("feature")
@dataclass(frozen=True)
class Feature:
    """How one column of the numeric matrix is made from a column of the table.

    Attributes
    ----------
    source : the position of that column.
    effects : for a factor, the number that stands for each level.
    fill : the number that stands for a gap, or NaN if predictions must average over it.
    is_flag : whether the feature only tells if the value is missing.
    """

    source: int
    centre: float = 0.0
    scale: float = 1.0
    effects: np.ndarray | None = None
    fill: float = np.nan
    is_flag: bool = False

    def code(self, values: np.ndarray) -> np.ndarray:
        gaps = np.isnan(values)
        if self.is_flag:
            return gaps.astype(float)
        if self.effects is not None:
            values = self.effects[np.where(gaps, 0, values).astype(int)]
        return np.where(gaps, self.fill, self.standardise(values))

    def standardise(self, values: np.ndarray) -> np.ndarray:
        # Single precision absorbs the rounding by which two choices of unit would differ.
        with np.errstate(over="ignore"):
            standard = (values - self.centre) / self.scale
        return standard.clip(-1e12, 1e12).astype(np.float32).astype(float)


@dataclass(frozen=True)
class CodingOptions:
    """What an estimator asks of its covariates.

    Attributes
    ----------
    flags_missing : give gaps a fixed value and a flag, in place of averaging over them.
    max_columns : the most columns to keep when a wide table is screened.
    as_given : keep every column, in order, because the user refers to them by position.
    """

    flags_missing: bool = False
    max_columns: int = SCREEN_ABOVE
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
        return [self.columns[f.source].name + " is missing" * f.is_flag for f in self.features]

    def transform(self, frame: pd.DataFrame) -> np.ndarray:
        """Code a frame that has the training columns, in their order."""
        values = {
            j: self.columns[j].read(frame.iloc[:, j]) for j in {f.source for f in self.features}
        }
        z = np.empty((len(frame), len(self.features)))
        for k, feature in enumerate(self.features):
            z[:, k] = feature.code(values[feature.source])
        return z


def fit_covariates(
    columns: list[Column],
    values: list[np.ndarray],
    scores: np.ndarray,
    rows: Rows,
    policy: CodingOptions,
    rng: np.random.Generator,
) -> tuple[Covariates, np.ndarray, np.ndarray]:
    """Learn the coding from read columns and the (n, k) normal scores of the responses.

    Returns the coding, the finite training matrix, and the mask described in `Sample.nominal`.
    """
    folds = rows.partition(10, rng) if any(c.levels for c in columns) else []
    made: list[tuple[Feature, np.ndarray, bool]] = []
    for j, (column, x) in enumerate(zip(columns, values, strict=True)):
        gaps = np.isnan(x)
        flagged = gaps.sum() >= _LEARNABLE_GAPS and not policy.as_given
        fill = 0.0 if flagged and policy.flags_missing else np.nan
        if gaps.all() or np.nanmin(x) == np.nanmax(x):
            if policy.as_given:
                raise ValueError(f"Column {column.name!r} is constant, so it fits no `structure`.")
        elif column.kind == "nominal":
            made.append(_factor(j, x, len(column.levels), scores, rows, folds, fill))
        else:
            feature = Feature(j, *robust_scale(x[~gaps]), fill=fill)
            made.append((feature, feature.code(x), False))
        if flagged and not gaps.all() and (policy.flags_missing or _gaps_matter(gaps, scores)):
            made.append((Feature(j, is_flag=True), gaps, False))
    features, coded, nominal = zip(*made, strict=True) if made else ((), (), ())
    z = np.array(coded, dtype=float).reshape(len(coded), len(rows)).T
    kept, repeats = (list(range(z.shape[1])), {}) if policy.as_given else distinct_columns(z)
    reasons = dict.fromkeys(range(len(columns)), "constant")
    reasons |= {feature.source: "screened out" for feature in features}
    reasons |= {
        features[j].source: f"repeats {columns[features[k].source].name}"
        for j, k in repeats.items()
        if not features[j].is_flag
    }
    if len(kept) > SCREEN_ABOVE and not policy.as_given:
        chosen = [
            relevant_columns(z[:, kept], target, rows.weights, policy.max_columns, rng)
            for target in scores.T
        ]
        kept = [kept[k] for k in np.unique(np.concatenate(chosen))]
    z, selected = z[:, kept], [features[k] for k in kept]
    if np.isnan(z).any():
        z = np.nan_to_num(z) if policy.flags_missing else impute(z, scores, rows.weights, rng)
    used = {feature.source for feature in selected}
    unused = {columns[j].name: reason for j, reason in reasons.items() if j not in used}
    return Covariates(columns, selected, unused), z, np.array(nominal, dtype=bool)[kept]


def _gaps_matter(gaps: np.ndarray, scores: np.ndarray) -> bool:
    """Whether rows with a gap differ in the response's level or spread, by 3 standard errors."""
    centred = gaps - gaps.mean()
    return any(
        abs(centred @ (v - v.mean())) > 3 * np.sqrt(centred @ centred) * v.std()
        for v in (*scores.T, *np.abs(scores).T)
    )


def _factor(
    source: int,
    x: np.ndarray,
    n_levels: int,
    scores: np.ndarray,
    rows: Rows,
    folds: list[Split],
    fill: float,
) -> tuple[Feature, np.ndarray, bool]:
    """Code levels by their effect on the response, out of fold unless each has many rows."""
    known = ~np.isnan(x)
    codes = np.where(known, x, n_levels).astype(int)  # gaps are one more level
    # With several responses, follow the one that the factor explains best.
    means = [_shrunk_means(codes, y, rows.weights, n_levels + 1) for y in scores.T]
    best = int(np.argmax([mean[codes].var() for mean in means]))
    everywhere = means[best]
    if n_levels <= max(3, len(x) // 50):
        # Ranks keep levels of like effect apart; ties fall in order of first appearance.
        ranks = np.argsort(np.argsort(everywhere[:-1].round(9), kind="stable")).astype(float)
        feature = Feature(source, *robust_scale(ranks[codes[known]]), ranks, fill)
        return feature, feature.code(x), True
    crossed = np.empty(len(x))
    for train, test in folds:
        effects = _shrunk_means(
            codes[train], scores[train, best], rows.weights[train], n_levels + 1
        )
        crossed[test] = effects[codes[test]]
    feature = Feature(source, 0.0, crossed.std() or 1.0, everywhere[:-1], 0.0)
    return feature, np.where(known, feature.standardise(crossed), 0.0), False


def _shrunk_means(codes: np.ndarray, y: np.ndarray, w: np.ndarray, size: int) -> np.ndarray:
    """Level means about the overall mean, shrunk as in a random-effects model."""
    y = y - np.average(y, weights=w)
    totals = np.bincount(codes, w, size) + 1e-300
    means = np.bincount(codes, w * y, size) / totals
    counts = totals**2 / (np.bincount(codes, w**2, size) + 1e-300)
    n, n_seen = counts.sum(), np.count_nonzero(counts > 0.5)
    within = np.average((y - means[codes]) ** 2, weights=w) * n / max(n - n_seen, 1) + 1e-12
    between = max((counts @ means**2 - (n_seen - 1) * within) / n, 0.01 * within)
    return means * counts / (counts + within / between)
