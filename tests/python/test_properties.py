"""Any table gives a proper distribution or a clear error, never NaN."""

import os
import re
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pycondens as pc

NUMBERS = {
    "normal": lambda r, s: s,
    "huge": lambda r, s: s * 1e150,
    "tiny": lambda r, s: s * 1e-150,
    "offset": lambda r, s: s + 1e9,
    "skewed": lambda r, s: np.exp(4 * s),
    "left-skewed": lambda r, s: -np.exp(2 * s),
    "cauchy": lambda r, s: s / r.normal(size=len(s)),
    "outlier": lambda r, s: np.r_[1e12, s[1:]],
    "rounded": lambda r, s: np.round(2 * s) / 2,
    "count": lambda r, s: r.poisson(np.exp(s)),
    "zeros": lambda r, s: np.where(s > 1.2, np.exp(s), 0),
    "censored": lambda r, s: s.clip(-0.5, 0.5),
    "share": lambda r, s: 1 / (1 + np.exp(-6 * s)),
    "one off": lambda r, s: np.r_[2.5, 0 * s[1:]],
    "logical": lambda r, s: s > 1,
    "ordered": lambda r, s: pd.cut(s, [-99, -1, 0, 3, 99], labels=list("abcd")),
}
COLUMNS = NUMBERS | {
    "constant": lambda r, s: 0 * s,
    "text": lambda r, s: np.where(s > 0, "up", r.choice(list("abcdefg"), len(s))),
    "date": lambda r, s: pd.Timestamp("2000") + pd.to_timedelta(np.round(s * 100), "D"),
}
CLEAR = "is constant|at least 10 rows|above the limit|weights are so uneven"


@st.composite
def tables(draw):
    r, n = (
        np.random.default_rng(draw(st.integers(0, 999))),
        draw(st.sampled_from([10, 11, 14, 30, 120, 500])),
    )
    shared, noise = r.normal(size=n), draw(st.sampled_from([0, 0.05, 1]))
    kinds = [
        draw(st.sampled_from(list(NUMBERS))),
        *draw(st.lists(st.sampled_from(list(COLUMNS)), min_size=1, max_size=4)),
    ]
    table = pd.DataFrame(
        {
            f"c{j}": COLUMNS[kind](r, shared + noise * r.normal(size=n))
            for j, kind in enumerate(kinds)
        }
    )
    for name in table.columns[1:]:
        table[name] = table[name].mask(r.random(n) < draw(st.sampled_from([0, 0, 0.1, 0.9])))
    weights = np.exp(draw(st.sampled_from([0, 0, 1, 3])) * r.normal(size=n))
    return table, weights, draw(st.sampled_from([None, None, np.arange(n) % 2, np.arange(n) // 3]))


@pytest.mark.parametrize("estimator", ["vine", "forest", "minimax", "centered", "process", "auto"])
@settings(
    max_examples=int(os.environ.get("EXAMPLES", 30)), deadline=None, derandomize=True, database=None
)
@given(tables())
def test_proper_distribution_or_clear_error(estimator, case):
    table, weights, groups = case
    try:
        fit = pc.condens(
            "c0 ~ .", table, estimator=estimator, weights=weights, groups=groups, random_state=0
        )
    except ValueError as error:
        if re.search(CLEAR, str(error)):
            return
        raise

    with warnings.catch_warnings(action="ignore", category=UserWarning):
        law = fit.predict_distribution(table[:6])
    x, q = table.c0[:6], law.invert(np.array([[0.001, 0.3, 0.5, 0.999]]))
    assert np.isfinite(
        [law.mean(), law.std(), law.crps(x), law.log_likelihood(x), law.expected_shortfall(0.9)]
    ).all()
    seen = law.response.numbers(table.c0)
    assert np.all(np.abs(law.mean() - seen.mean()) < 10 * np.ptp(seen))
    assert np.isfinite(q).all()
    assert np.all(np.diff(q) >= 0)
    median = law.quantile(0.5)
    assert np.all(law.cdf(median) > 0.49)
    assert np.all(law.sf(median) + law.pmf(median) > 0.49)
    assert not pd.isna(law.mode()).any()
    assert all(len(region) and not pd.isna(region).any() for region in law.hdr(0.9))
