"""The default on the benchmark of Izbicki & Rodrigues (arXiv 2603.26611), against their figures.

python benchmarks/leaderboard.py FOLDER ROWS [--splits K] [--first-release]

FOLDER holds `tables/NAME.csv`, in their shuffled order and with the response in `y`, and their CRPS
in `published.csv`, whose columns are table, n, splits, tabpfn, real_tabpfn, tabicl and other.
"""

import argparse
import warnings
from pathlib import Path
from types import ModuleType

import numpy as np
import pandas as pd
from common import clock, first_release
from scipy.integrate import cumulative_trapezoid
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

import pycondens

# Their protocol.
TEST_SHARE = 0.25
GRID_POINTS, GRID_MARGIN = 200, 0.05
FOUNDATION_MODELS = ["tabpfn", "real_tabpfn", "tabicl"]


def crps_on_grid(law: pycondens.Distribution, y_train: np.ndarray, y: np.ndarray) -> float:
    """Their CRPS: that of a density on a grid about the training range, scaled to sum to 1."""
    margin = GRID_MARGIN * np.ptp(y_train)
    grid = np.linspace(y_train.min() - margin, y_train.max() + margin, GRID_POINTS)
    edges = grid[0] + (np.arange(GRID_POINTS + 1) - 0.5) * (grid[1] - grid[0])
    cdf = cumulative_trapezoid(np.diff(law.cdf(edges[None])).clip(0), initial=0)
    cdf /= cdf[:, -1:].clip(np.finfo(float).tiny)
    return np.trapezoid((cdf - (y[:, None] <= grid)) ** 2, grid).mean()


def measure(package: ModuleType, table: pd.DataFrame, seed: int) -> dict[str, float]:
    order = np.random.RandomState(seed).permutation(len(table))
    n_test = int(np.ceil(TEST_SHARE * len(table)))
    test, train = table.iloc[order[:n_test]], table.iloc[order[n_test:]]
    with clock() as time:
        law = package.condens("y ~ .", train, random_state=0).predict_distribution(test)
        crps = crps_on_grid(law, train.y.to_numpy(), test.y.to_numpy())
    covered = np.abs(law.pit(test.y, random_state=0) - 0.5) <= 0.45
    return {"CRPS": crps, "coverage": covered.mean(), "CPU s": time.cpu}


def compare(table: pd.DataFrame, published: pd.Series, splits: int, first: bool) -> dict:
    def mean_over_splits(package: ModuleType) -> pd.Series:
        return pd.DataFrame([measure(package, table, seed) for seed in range(splits)]).mean()

    ours = mean_over_splits(pycondens)
    found = {
        "TabPFN-2.5": ours.CRPS / published.tabpfn,
        "best foundation": ours.CRPS / published[FOUNDATION_MODELS].min(),
        "best other": ours.CRPS / published.other,
        **ours[["coverage", "CPU s"]],
    }
    if first:
        ratios = ours / mean_over_splits(first_release())
        found |= {"CRPS / 0.1.0": ratios.CRPS, "CPU / 0.1.0": ratios["CPU s"]}
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("rows", type=int)
    parser.add_argument("--splits", type=int, help="fewer than published, to compare builds")
    parser.add_argument("--first-release", action="store_true", help="also run version 0.1.0")
    arguments, found = parser.parse_args(), {}
    cells = pd.read_csv(arguments.folder / "published.csv", index_col="table")
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for package in [pycondens, *([first_release()] if arguments.first_release else [])]:
            package.condens("strength ~ .", pycondens.datasets.load_concrete()[:100])  # compiles
        for name, cell in cells[cells.n == arguments.rows].iterrows():
            table = pd.read_csv(arguments.folder / "tables" / f"{name}.csv", nrows=cell.n)
            splits = arguments.splits or cell.splits
            found[name] = compare(table, cell, splits, arguments.first_release)
    results = pd.DataFrame(found).T
    results.loc["geometric mean"], results.loc["median"] = gmean(results), results.median()
    print(results.round(3).to_string())
