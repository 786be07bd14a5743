import itertools

import numpy as np
import pytest

from pycondens import MinimaxRegressor, minimum_distance_select
from pycondens._minimum_distance import RULES, MinimumDistanceSelector
from pycondens.datasets import known_density


def direct(rule, masses, bins):
    """Each rule as it is defined, from (N, rows, bins) masses and each row's observed bin."""
    n, rows = len(masses), np.arange(len(bins))

    def error(k, marks):
        return abs(np.mean((marks * masses[k]).sum(axis=1) - marks[rows, bins]))

    if rule == "likelihood":
        seen = masses[:, rows, bins]
        return -np.log(seen / seen.mean(axis=0) + 0.1 / np.sqrt(len(bins))).mean(axis=1)
    if rule == "own-pair":
        return [max(error(k, np.sign(masses[k] - other)) for other in masses) for k in range(n)]
    sets = [first > second for first, second in itertools.permutations(masses, 2)]
    return [max(error(k, marks) for marks in sets) for k in range(n)]


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("seed", range(8))
def test_fast_form_picks_what_the_direct_form_picks(rule, seed):
    rng = np.random.default_rng(seed)
    masses = rng.dirichlet(np.full(7, 5.0), (9, 4)).astype(np.float32).astype(float)
    cells, bins = rng.integers(4, size=200), rng.integers(7, size=200)
    counts = np.bincount(7 * cells + bins, minlength=28).reshape(4, 7)
    selector, expected = (
        MinimumDistanceSelector.on_table(masses, counts, 200),
        direct(rule, masses[:, cells], bins),
    )
    np.testing.assert_allclose(selector.distances(rule), expected, atol=1e-6)  # single precision
    assert selector.winner(rule) == np.argmin(expected)


@pytest.mark.parametrize("rule", ["own-pair", "yatracos"])
def test_distances_between_fitted_models_match_quadrature(rule):
    X, y = known_density("bimodal").sample(1500, 0)
    settings = {"kernel": "epanechnikov", "bounds": (0, 1)}
    models = [
        MinimaxRegressor(m=m, h=h, **settings).fit(X[:1000], y[:1000])
        for m, h in ((1, 0.4), (4, 0.06), (30, 0.01))
    ]
    grid = (np.arange(500) + 0.5) / 500
    masses = np.array([m.predict_distribution(X[1000:]).pdf(grid[None]) / 500 for m in models])
    expected = direct(rule, masses, (y[1000:] * 500).astype(int))
    found = minimum_distance_select(models, X[1000:], y[1000:], rule=rule)
    np.testing.assert_allclose(found.distance, expected, atol=0.02)  # 65,536 draws, 500 bins
    assert found.index == 1


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("kind", ["joint", "count", "zeros"])
def test_prefers_the_model_that_saw_the_covariate(rule, kind):
    X, y = known_density("bivar").sample(1200, 0)
    y = {"joint": y, "count": (10 * y[:, 0]).astype(int), "zeros": (y[:, 0] - 0.4).clip(0)}[kind]
    models = [MinimaxRegressor(random_state=0).fit(z, y[:600]) for z in (X[599::-1], X[:600])]
    assert minimum_distance_select(models, X[600:], y[600:], rule=rule).index == 1


def test_weights_decide_which_rows_count():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 1)), rng.normal(size=400) + np.repeat([0, 3], 200)
    models = [
        MinimaxRegressor(random_state=0).fit(X[k : k + 100], y[k : k + 100]) for k in (0, 300)
    ]
    for index, weights in enumerate(([9, 1], [1, 9])):
        found = minimum_distance_select(
            models, X[100:300], y[100:300], sample_weight=np.repeat(weights, 100)
        )
        assert found.index == index


def test_one_model_and_bad_arguments():
    X, y = known_density("wave").sample(100, 0)
    model, counts = (MinimaxRegressor(random_state=0).fit(X, v) for v in (y, np.round(5 * y)))
    assert minimum_distance_select([model], X, y).index == 0
    for models, x, message in (
        ([], y, "at least one fitted model"),
        ([model, "other"], y, "holds a str"),
        ([model, counts], y, "must agree"),
        ([model], y[1:], "100 rows but `y` has 99"),
        ([model], np.c_[y, y], "a column per response"),
    ):
        with pytest.raises(ValueError, match=message):
            minimum_distance_select(models, X, x)
