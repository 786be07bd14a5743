import numpy as np
import pytest
from scipy import stats

from pycondens import MinimaxRegressor
from pycondens.assess import l1_loss, l2_loss
from pycondens.datasets import known_density


def uniform_law(n, d=1):
    """A kernel wider than the cube gives the uniform density, here on [0, 2] for each response."""
    X, y = np.split(np.random.default_rng(0).random((20, 1 + d)), [1], axis=1)
    fit = MinimaxRegressor(m=1, h=2, bounds=(0, 2)).fit(X, y.squeeze())
    return fit.predict_distribution(np.zeros((n, 1)))


def test_l1_loss_between_uniform_and_triangular():
    x = 2 * np.sqrt((np.arange(1000) + 0.5) / 1000)  # quantiles of the density x / 2
    assert l1_loss(uniform_law(1000), x, x / 2) == pytest.approx(0.5, abs=1e-4)
    assert l1_loss(uniform_law(1000), x + 5, x / 2) == 2


@pytest.mark.parametrize("d", [1, 2])
def test_l2_loss_of_a_uniform_law(d):
    x, height = np.repeat([[1.0], [3.0]], d, axis=1).squeeze(), 0.5**d
    assert l2_loss(uniform_law(2, d), x) == pytest.approx(0, abs=1e-8)
    assert l2_loss(uniform_law(2, d), x, sample_weight=[1, 0]) == pytest.approx(-height)


def test_l2_loss_matches_quadrature():
    X, y = known_density("bimodal").sample(600, 0)
    law = MinimaxRegressor(random_state=0).fit(X[:500], y[:500]).predict_distribution(X[500:])
    squares = 3 * (law.pdf(np.linspace(-1, 2, 6000)[None]) ** 2).mean()
    assert l2_loss(law, y[500:]) == pytest.approx(squares - 2 * law.pdf(y[500:]).mean(), rel=2e-3)


def test_l2_loss_of_a_binary_response_is_the_brier_score_less_one():
    X = np.random.default_rng(0).random((300, 1))
    y = stats.bernoulli(X[:, 0]).rvs(random_state=1)
    law = MinimaxRegressor(random_state=0).fit(X, y).predict_distribution(X)
    assert l2_loss(law, y) == pytest.approx(2 * np.mean((law.pmf(1) - y) ** 2) - 1, abs=2e-3)


def test_bad_arguments_are_named():
    with pytest.raises(TypeError, match="`law` must come from"):
        l2_loss(MinimaxRegressor(), [1.0])
    with pytest.raises(ValueError, match="`x` must hold one outcome"):
        l2_loss(uniform_law(3), [1.0])
    with pytest.raises(ValueError, match="`density` must hold one positive"):
        l1_loss(uniform_law(2), [1.0, 1.0], [0.5, 0.0])
