"""Held-out accuracy and CPU time of the default estimator beside other packages.

python benchmarks/accuracy.py noisy | unseen | fresh | FOLDER  [--only NAME ...] [--csv FILE]

FOLDER holds CSV files whose last column is the response.
"""

import argparse
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import ModuleType

import numpy as np
import pandas as pd
import peers
import tables
from common import clock, first_release
from peers import LEVELS, Forecast, pinball_crps
from threadpoolctl import threadpool_limits

import pycondens

FIRST = "pycondens 0.1.0"
SLOW_PEERS, SLOW_PEER_ROWS = ("NGBoost", "pyvinecopulib", "Gaussian process"), 20_000


def splits(n: int, test_rows: int = 0) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Random 90/10 splits: five below 5,000 rows, else one; more to reach `test_rows`."""
    state, cut = np.random.RandomState(1), round(0.9 * n)
    for _ in range(max(5 if n < 5000 else 1, -(-test_rows // (n - cut)))):
        order = state.choice(n, n, replace=False)
        yield order[:cut], order[cut:]


def ours(package: ModuleType, X: pd.DataFrame, y: np.ndarray, X_test: pd.DataFrame) -> Forecast:
    law = package.AutoRegressor(random_state=0).fit(X, y).predict_distribution(X_test)
    return Forecast(law.quantile(LEVELS), law.mean(), law.log_likelihood)


METHODS = {
    "pycondens": partial(ours, pycondens),
    FIRST: lambda *data: ours(first_release(), *data),
    **{f"quantile-forest {leaf}": partial(peers.quantile_forest, leaf) for leaf in (1, 5, 25)},
    "LightGBM": peers.boosting,
    "NGBoost": peers.ngboost,
    "Gaussian process": peers.gaussian_process,
    "perceptron": peers.perceptron,
    "pyvinecopulib": peers.single_vine,
}


def prepared(X: pd.DataFrame, train: np.ndarray, method: str) -> pd.DataFrame:
    """What a peer needs: gaps at the median, and factors as dummies or, for a vine, as factors."""
    numbers = X.select_dtypes("number").astype(float)
    filled, text = numbers.fillna(numbers.iloc[train].median()), X.columns.drop(numbers.columns)
    X = X.assign(
        **filled, **{c: X[c].fillna("missing").astype(str).astype("category") for c in text}
    )
    return X if method == "pyvinecopulib" else pd.get_dummies(X, dtype=float)


def measure(table: pd.DataFrame, method: str, test_rows: int = 0) -> dict[str, float]:
    X, y = table.iloc[:, :-1], table.iloc[:, -1].to_numpy(dtype=float)
    results = []
    for train, test in splits(len(y), test_rows):
        coded = X if method.startswith("pycondens") else prepared(X, train, method)
        X_train, X_test = coded.iloc[train], coded.iloc[test]
        if not method.startswith(("pycondens", "pyvinecopulib")):
            X_train, X_test = X_train.to_numpy(), X_test.to_numpy()
        with clock() as time, warnings.catch_warnings(action="ignore"):
            quantiles, mean, log_likelihood = METHODS[method](X_train, y[train], X_test)
        results.append(
            {
                "CRPS": pinball_crps(quantiles, y[test]).mean(),
                "log score": log_likelihood(y[test]).mean() if log_likelihood else np.nan,
                "RMSE": np.sqrt(np.mean((mean - y[test]) ** 2)),
                "coverage": np.mean((quantiles[:, 4] <= y[test]) & (y[test] <= quantiles[:, 94])),
                "CPU s": time.cpu,
            }
        )
    return pd.DataFrame(results).mean().to_dict()


def load(source: str) -> dict[str, pd.DataFrame]:
    if source in ("noisy", "unseen", "fresh"):
        return tables.load(getattr(tables, source.upper()))
    return {path.stem: pd.read_csv(path) for path in sorted(Path(source).glob("*.csv"))}


def report(results: pd.DataFrame) -> None:
    for score in results.columns:
        print(f"\n{score}\n{results[score].unstack().to_string(float_format='{:.4g}'.format)}")
    crps, cpu = results["CRPS"].unstack(), results["CPU s"].unstack()
    if "pycondens" in crps and len(crps.columns) > 1:
        others = crps.drop(columns="pycondens")
        ratios = pd.DataFrame({"CRPS / best other": crps["pycondens"] / others.min(axis=1)})
        for name in {"NGBoost", FIRST} & set(cpu):
            ratios[f"CPU / {name}"] = cpu["pycondens"] / cpu[name]
        summary = {"geometric mean": np.exp(np.log(ratios).mean()), "median": ratios.median()}
        print(f"\n{pd.concat([ratios, pd.DataFrame(summary).T]).round(3)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source")
    parser.add_argument(
        "--only",
        nargs="+",
        choices=list(METHODS),
        default=[name for name in METHODS if name != FIRST],
    )
    parser.add_argument("--test-rows", type=int, default=0, help="add splits up to this many")
    parser.add_argument("--csv", help="also write the results here")
    arguments, found = parser.parse_args(), {}
    with threadpool_limits(1):
        for method in {"pycondens", FIRST} & set(arguments.only):  # compile off the clock
            measure(pycondens.datasets.load_concrete()[:100], method)
        for name, table in load(arguments.source).items():
            for method in arguments.only:
                if len(table) <= SLOW_PEER_ROWS or method not in SLOW_PEERS:
                    found[name, method] = measure(table, method, arguments.test_rows)
    results = pd.DataFrame(found).T.rename_axis(["table", "method"])
    if arguments.csv:
        results.to_csv(arguments.csv)
    report(results)
