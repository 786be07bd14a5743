"""Finding the columns worth modelling."""

import zlib

import numpy as np
from scipy.stats import rankdata

from .._checks import draw_seed
from ._sample import at_most

SCREEN_ABOVE = 20


def content_order(z: np.ndarray) -> tuple[np.ndarray, list[int]]:
    """An order of the columns that ignores the table's layout, and their fingerprints."""
    head = z[:: max(1, len(z) // 2000)]
    prints = [zlib.crc32(_oriented_ranks(column).tobytes()) for column in head.T]
    return np.lexsort([np.nansum(head, axis=0), np.nansum(np.abs(head), axis=0), prints]), prints


def distinct_columns(z: np.ndarray) -> tuple[list[int], dict[int, int]]:
    """Return the columns to keep, in `content_order`, and which of them each other one repeats.

    A column repeats another if it ranks the rows alike or in reverse.
    """
    order, prints = content_order(z)
    kept: list[int] = []
    repeats: dict[int, int] = {}
    for j in order.tolist():
        for k in kept:
            if (
                prints[k] == prints[j]
                and (_oriented_ranks(z[:, j]) == _oriented_ranks(z[:, k])).all()
            ):
                repeats[j] = k
                break
        else:
            kept.append(j)
    return kept, repeats


def _oriented_ranks(column: np.ndarray) -> np.ndarray:
    """Twice the centred ranks, with a sign that makes the first one away from zero positive."""
    known = ~np.isnan(column)
    ranks = np.zeros(len(column), dtype=np.int64)
    ranks[known] = 2 * rankdata(column[known]) - known.sum() - 1
    return np.where(known, ranks * np.sign(ranks[(ranks != 0).argmax()]), 2**62)


def relevant_columns(
    z: np.ndarray, scores: np.ndarray, weights: np.ndarray, limit: int, rng: np.random.Generator
) -> np.ndarray:
    """Keep, up to `limit`, the columns that boosted trees use more than any shuffled decoy.

    Trees predict the response's normal score and then the size of their own errors, so columns
    that act through interactions or on the spread alone are kept too.
    """
    import lightgbm

    rows = at_most(np.arange(len(z)), 20_000, rng)
    z, target, d = z[rows], scores[rows], z.shape[1]
    features = np.column_stack([z, rng.permuted(z[:, rng.integers(d, size=50)], axis=0)])
    settings = {
        "learning_rate": 0.15,
        "num_leaves": 8,
        "max_bin": 31,
        "min_data_in_leaf": int(np.clip(len(z) // 20, 2, 20)),
        "feature_fraction": 0.7,
        "feature_pre_filter": False,
        "num_threads": 1,
        "force_col_wise": True,
        "seed": draw_seed(rng),
        "verbose": -1,
    }
    merit = np.zeros(d)
    for n_trees in (100, 40):
        data = lightgbm.Dataset(features, target, weight=weights[rows])
        booster = lightgbm.train(settings, data, n_trees)
        gain = booster.feature_importance("gain")
        merit = np.maximum(merit, gain[:d] / max(gain[d:].max(), 1e-4 * gain.sum(), 1e-300))
        target = np.abs(target - booster.predict(features, num_threads=1))
    count = np.clip(np.count_nonzero(merit > 1), limit // 8, limit)
    return np.sort(np.argsort(-merit, kind="stable")[:count])
