import numpy as np
import pytest

from pycondens import model_confidence_set

METHODS = ["da_mcs_marg", "da_mcs_unif"]


def simulate(method, means, repeats=600):
    rng = np.random.default_rng(0)
    losses = (
        rng.normal(size=(repeats, 200, len(means))) + rng.normal(size=(repeats, 200, 1)) + means
    )
    return np.array([model_confidence_set(t, method=method, random_state=rng).keep for t in losses])


# With 600 repeats, a rate of 0.05 has a standard error of 0.009.
def test_marginal_test_keeps_each_best_model_at_its_level():
    assert simulate("da_mcs_marg", np.zeros(8)).mean() == pytest.approx(0.95, abs=0.02)


def test_uniform_test_keeps_all_best_models_at_once():
    assert simulate("da_mcs_unif", np.zeros(8)).all(axis=1).mean() > 0.925


@pytest.mark.parametrize("method", METHODS)
def test_clearly_worse_models_are_dropped(method):
    kept = simulate(method, np.array([0, 0, 0.8, 2]), repeats=200).mean(axis=0)
    assert kept[:2].min() > 0.9
    assert kept[2:].max() < 0.02


@pytest.mark.parametrize("method", METHODS)
def test_identical_models_are_all_kept(method):
    losses = np.tile(np.random.default_rng(0).normal(size=(50, 1)), 3)
    result = model_confidence_set(losses, method=method, random_state=0)
    assert result.keep.all()
    assert np.all(result.statistic == 0)


def test_infinite_losses_drop_a_model_but_never_empty_the_set():
    losses = np.random.default_rng(0).normal(size=(40, 3))
    losses[::2, 0] = losses[5] = np.inf
    result = model_confidence_set(losses, random_state=0)
    assert not result.keep[0]
    assert result.keep.any()
    assert not np.isnan(result.statistic).any()


def test_a_single_model_is_kept():
    assert model_confidence_set(np.arange(6.0)[:, None]).keep.tolist() == [True]


@pytest.mark.parametrize(
    ("losses", "settings", "message"),
    [
        (np.ones(9), {}, "column per model"),
        (np.ones((3, 2)), {}, "at least 4 rows"),
        (np.full((9, 2), np.nan), {}, "NaN"),
        (np.ones((9, 2)), {"alpha": 1}, "`alpha`"),
        (np.ones((9, 2)), {"method": "t"}, "`method`"),
    ],
)
def test_bad_arguments_are_named(losses, settings, message):
    with pytest.raises(ValueError, match=message):
        model_confidence_set(losses, **settings)
