"""Is the default calibrated on real tables, and close to its best member on known densities?

python benchmarks/checks.py [real] [known]
"""

import warnings

import pandas as pd
import tables
from common import first_release, main
from scipy.stats import kstest
from sklearn.model_selection import KFold

import pycondens as pc
from pycondens.assess import l1_loss
from pycondens.datasets import KNOWN_DENSITIES, known_density


def real() -> None:
    """The randomised PIT of held-out rows. Any warning but one on unseen levels is an error."""
    warnings.simplefilter("error")
    warnings.filterwarnings("ignore", "Column .* has levels not seen")
    found = {}
    for name, table in tables.load(tables.UNSEEN).items():
        response, pits = table.columns[-1], []
        for train, test in KFold(3, shuffle=True, random_state=0).split(table):
            fit = pc.condens(f"`{response}` ~ .", table.iloc[train], random_state=0)
            law = fit.predict_distribution(table.iloc[test])
            pits.extend(law.pit(table[response].iloc[test], random_state=len(pits)))
        result = kstest(pits, "uniform")
        found[name] = len(table), law.response.describe(), result.statistic, result.pvalue
    print(
        pd.DataFrame(found.values(), found, ["rows", "response", "distance", "p"])
        .round(3)
        .to_string()
    )


def known() -> None:
    """L1 loss at 5,000 rows, as the mean of four samples."""
    first = first_release()
    estimators = [
        pc.AutoRegressor,
        pc.CenteredRegressor,
        pc.CellForestRegressor,
        pc.VineForestRegressor,
        pc.MinimaxRegressor,
    ]
    losses = pd.DataFrame(0.0, list(KNOWN_DENSITIES), [cls.__name__ for cls in estimators])
    of_first = pd.Series(0.0, losses.index)
    for name in KNOWN_DENSITIES:
        density = known_density(name)
        X, y = density.sample(5000, random_state=99)
        for seed in range(4):
            model = first.AutoRegressor(random_state=seed).fit(*density.sample(5000, seed))
            law = model.predict_distribution(X)
            of_first[name] += first.assess.l1_loss(law, y, density.pdf(X, y)) / 4
            for cls in estimators:
                model = cls(random_state=seed).fit(*density.sample(5000, random_state=seed))
                losses.loc[name, cls.__name__] += (
                    l1_loss(model.predict_distribution(X), y, density.pdf(X, y)) / 4
                )
    losses["ratio"] = losses.iloc[:, 0] / losses.iloc[:, 1:].min(axis=1)
    print(losses.assign(first_release=of_first).round(3).to_string())


if __name__ == "__main__":
    main(real, known)
