"""Boosted trees, grown by LightGBM."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._compiled import compiled, dense
from .._work import row_blocks, run
from ..storage import stored
from ._task import CrossFit, RegressionProblem
from ._trees import Trees, from_lightgbm

_STRIDE = 5  # rounds between looks at the held-out rows


@compiled
def _total(values: np.ndarray, leaves: np.ndarray) -> np.ndarray:
    out = np.zeros(leaves.shape[1])
    for tree in range(len(leaves)):
        for i in range(len(out)):
            out[i] += values[leaves[tree, i]]
    return out


@stored("boosted")
@dataclass(frozen=True)
class Boosted:
    """A sum of trees."""

    trees: Trees
    values: np.ndarray

    def predict(self, z: np.ndarray) -> np.ndarray:
        blocks = (self.trees.leaves(z[rows]) for rows in row_blocks(len(z), 256))
        return np.concatenate([_total(self.values, dense(leaves, np.uint32)) for leaves in blocks])


def boost(
    task: RegressionProblem, label: str = "", rounds: int = 700, **overrides: Any
) -> CrossFit:
    """LightGBM, with one number of rounds for all folds: the best on their held-out rows."""
    import lightgbm

    n = len(task.y)
    settings = {
        "learning_rate": 0.09,
        "num_leaves": int(np.clip(n // 70, 6, 63)),
        "min_data_in_leaf": 4,
        "min_data_in_bin": 1,
        "max_bin": int(np.clip(n // 10, 31, 255)),
        "lambda_l2": 1.0,
        "bagging_fraction": 0.8 if n > 30 else 1.0,
        "bagging_freq": 1,
        "feature_fraction_bynode": 0.8 if task.z.shape[1] > 2 else 1.0,
        "feature_pre_filter": False,
        "use_missing": False,
        "num_threads": 1,  # OpenMP does not survive R's fork; folds run side by side instead
        "force_col_wise": True,
        "verbose": -1,
    } | overrides

    def fit(number: int) -> tuple[Any, list[float]]:
        train, test = task.folds[number]
        fold = settings | {"seed": task.seed + number}
        data = lightgbm.Dataset(task.z[train], task.y[train], weight=task.w[train], params=fold)
        booster = lightgbm.Booster(fold, data)
        booster.add_valid(
            data.create_valid(task.z[test], task.y[test], weight=task.w[test], params=fold), "held"
        )
        losses: list[float] = []
        for step in range(rounds // _STRIDE):
            for _ in range(_STRIDE):
                booster.update()
            losses.append(booster.eval_valid()[0][2] * task.w[test].sum())
            if step - np.argmin(losses) > 6 + step // 10:
                break
        return booster, losses

    fits = run(fit, range(len(task.folds)), task.n_jobs, label)
    longest = max(len(losses) for _, losses in fits)
    curve = np.sum([np.pad(losses, (0, longest - len(losses)), "edge") for _, losses in fits], 0)
    best = _STRIDE * (1 + int(np.argmax(curve <= curve.min() + 0.002 * abs(curve.min()))))
    models = [Boosted(*from_lightgbm(booster, best)) for booster, _ in fits]
    values = np.concatenate([model.values for model in models]) / len(models)
    return Boosted(Trees.join([model.trees for model in models]), values), task.out_of_fold(models)
