"""What the tests share."""

import os

import matplotlib
import numpy as np
import pandas as pd
import pytest

matplotlib.use("Agg")


def _fail_if_tool_is_missing(report):
    """Continuous integration has every tool, so a skip for want of one is a failure there.

    Such a skip comes from `pytest.importorskip`, or has a reason that starts with "needs".
    """
    if os.environ.get("CI") == "true" and report.skipped and isinstance(report.longrepr, tuple):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        if reason.startswith(("could not import", "needs")):
            report.outcome, report.longrepr = "failed", f"A tool is missing: {reason}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_if_tool_is_missing((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_if_tool_is_missing((yield))


@pytest.fixture(scope="session")
def gaussian_table():
    """Make tables in which x is z plus standard normal noise, and `w` and `g` are unrelated."""

    def make(n=300, seed=0):
        r = np.random.default_rng(seed)
        z = r.normal(size=n)
        columns = {"x": z + r.normal(size=n), "z": z, "w": r.uniform(1, 3, n)}
        return pd.DataFrame(columns | {"g": r.choice(["a", "b"], n)})

    return make


@pytest.fixture(scope="session")
def quick():
    """`condens` with a single seeded vine, for tests that are not about the estimator."""
    from functools import partial

    from pycondens import condens

    return partial(condens, estimator="vine", random_state=0)
