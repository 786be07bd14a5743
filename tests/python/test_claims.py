"""Insurance claims: mostly zeros, a heavy tail, factors, gaps and weights, with no options."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import pycondens as pc


def claims(n, seed):
    """The table, and each row's true chance of no claim and true mean."""
    r, effects = np.random.default_rng(seed), np.random.default_rng(99).normal(size=40) / 3
    region, band, age, value = (
        r.integers(40, size=n),
        r.integers(5, size=n),
        r.uniform(18, 80, n),
        r.normal(size=n),
    )
    chance = expit(-2.35 + effects[region] + 0.2 * (band - 2) - (age - 50) / 60)
    size = 7 + 0.3 * value + 0.1 * band
    table = pd.DataFrame(
        {
            "cost": (r.random(n) < chance) * np.exp(size + 1.2 * r.normal(size=n)),
            "region": [f"region {k}" for k in region],
            "band": pd.Categorical.from_codes(band, list("EDCBA"), ordered=True),
            "age": np.where(r.random(n) < 0.05, np.nan, age),
            "value": np.where(r.random(n) < 0.05, np.nan, np.exp(value)),
            "weight": r.uniform(0.5, 2, n),
        }
    )
    return table, 1 - chance, chance * np.exp(size + 1.2**2 / 2)


@pytest.mark.parametrize(
    "estimator", ["auto", "process", "forest", "vine", "minimax", "centered", "cells"]
)
def test_claims(estimator):
    fit = pc.condens(
        "cost ~ .", claims(50_000, 0)[0], weights="weight", estimator=estimator, random_state=0
    )
    test, no_claim, mean = claims(1500, 1)
    law = fit.predict_distribution(test)
    assert law.pmf(0).mean() == pytest.approx(no_claim.mean(), abs=0.01)
    assert np.corrcoef(law.pmf(0), no_claim)[0, 1] > 0.7
    assert law.mean().sum() == pytest.approx(mean.sum(), rel=0.1)
    assert law.quantile(1e-6).min() == 0
    high = law.quantile(0.995)
    assert np.all(law.expected_shortfall(0.995) > high)
    assert 1 <= np.count_nonzero(test.cost > high) <= 18  # 7.5 are expected
