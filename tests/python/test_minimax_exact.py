import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.special import eval_legendre
from sklearn.model_selection import PredefinedSplit

from pycondens import MinimaxRegressor
from pycondens.assess import l1_loss
from pycondens.datasets import interior_density, known_density
from pycondens.learners.minimax._kernels import MAX_ORDER, kernel_polynomial
from pycondens.storage import from_bytes, to_bytes

CUBE = {"bounds": (0, 1), "covariate_bounds": (0, 1)}


def legendre(u, order):
    terms = ((k + 0.5) * eval_legendre(k, 0) * eval_legendre(k, u) for k in range(order + 1))
    return sum(terms) * (np.abs(u) <= 1)


def direct(X, y, w, z, x, m, h, order):
    """The formula at one point, normalised by the midpoint rule."""
    same = np.all(np.floor(X * m) == np.floor(z * m), axis=1)
    if not same.any():
        return 1.0
    rows, d = y[same], len(x)
    value = w[same] @ legendre((rows - x) / h, order).prod(axis=1)
    size = 20_000 if d == 1 else 1500
    grid = (np.arange(size) + 0.5) / size
    factors = [legendre((column[:, None] - grid) / h, order) for column in rows.T]
    surface = w[same] @ factors[0] if d == 1 else (factors[0].T * w[same]) @ factors[1]
    return max(value, 0) / np.maximum(surface, 0).mean()


@pytest.mark.parametrize(("d_x", "d_z", "m"), [(1, 1, 3), (1, 3, 5), (2, 1, 4)])
@pytest.mark.parametrize("order", [0, 2, 5])
def test_agrees_with_the_formula(d_x, d_z, m, order):
    rng = np.random.default_rng(0)
    X, y, w = rng.random((150, d_z)), rng.beta(1, 3, (150, d_x)), rng.uniform(0.5, 2, 150)
    fit = MinimaxRegressor(m=m, h=0.2, order=order, **CUBE).fit(X, y.squeeze(), sample_weight=w)
    z, x = rng.random((12, d_z)), rng.beta(1, 2, (12, d_x))
    expected = [direct(X, y, w, *point, m, 0.2, order) for point in zip(z, x, strict=True)]
    # Both normalisers are quadratures of a function with jumps; nothing else is approximate.
    rtol = 5e-3 if order or d_x > 1 else 1e-4
    np.testing.assert_allclose(fit.predict_distribution(z).pdf(x.squeeze()), expected, rtol=rtol)


def test_box_kernel_by_hand_in_the_users_units():
    X = pd.DataFrame({"dose": np.r_[np.linspace(10, 14, 9), 15, 16]})
    y = np.r_[np.linspace(150, 190, 9), 102, 130]
    cube = {"bounds": (100, 200), "covariate_bounds": {"dose": (10, 25)}, "discrete": False}
    fit = MinimaxRegressor(m=3, h=0.1, **cube).fit(X, y)
    law = fit.predict_distribution(pd.DataFrame({"dose": [15, 22]}))
    # The second cell's boxes cover 100-112 and 120-140; the third cell is empty.
    expected = [[1 / 32, 0, 1 / 32, 0], [0.01, 0.01, 0.01, 0]]
    np.testing.assert_allclose(law.pdf([[105, 115, 139, 201]]), expected, rtol=1e-8)
    np.testing.assert_allclose(law.cdf(116), [12 / 32, 0.16], rtol=1e-6)


@pytest.mark.parametrize("order", [*range(9), MAX_ORDER])
def test_legendre_kernels_have_their_moments(order):
    u, weights = np.polynomial.legendre.leggauss(40)
    kernel = kernel_polynomial("legendre", order)(u)
    moments = [weights @ (kernel * u**k) for k in range(order + 3)]
    np.testing.assert_allclose(moments[: order + 1], np.eye(order + 1)[0], atol=1e-8)
    assert np.abs(moments[order + 1 :]).max() > 1e-7


def test_known_kernels():
    assert kernel_polynomial("legendre", 1)(0.3) == pytest.approx(0.5)
    assert kernel_polynomial("legendre", 3)(0.3) == pytest.approx((9 - 15 * 0.09) / 8)
    assert kernel_polynomial("epanechnikov", 1).integ(lbnd=-1)(1) == pytest.approx(1)


@pytest.mark.parametrize("rule", ["own-pair", "yatracos", "likelihood"])
def test_adaptive_fit_is_a_good_candidate_from_the_first_half(rule):
    truth = interior_density()
    (X, y), (X_new, y_new) = truth.sample(2000, 0), truth.sample(2000, 1)
    halves = PredefinedSplit(np.repeat([-1, 0], 1000))
    fit = MinimaxRegressor(rule=rule, cv=halves, **CUBE).fit(X, y)

    def loss(model):
        return l1_loss(model.predict_distribution(X_new), y_new, truth.pdf(X_new, y_new))

    losses = {
        (m, h): loss(MinimaxRegressor(m=m, h=h, **CUBE).fit(X[:1000], y[:1000]))
        for m, h in itertools.product((2, 4, 8, 16), (1 / 4, 1 / 8, 1 / 16))
    }
    assert loss(fit) == pytest.approx(losses[fit.details()["m"], fit.details()["h"]], rel=1e-5)
    assert loss(fit) < 1.25 * min(losses.values())


def test_smoothness_sets_the_orders_of_m_and_h():
    def least(n):
        X, y = interior_density().sample(n, 0)
        details = MinimaxRegressor(beta=1, gamma=0.5, random_state=0).fit(X, y).details()
        return [float(details[f"{name} tried"].split(",")[0]) for name in "mh"]

    # The rate is n^(-1/5): 32 times the rows give 4 times the cells and half the bandwidth.
    np.testing.assert_allclose(np.divide(least(32_768), least(1024)), [4, 0.5], rtol=1e-5)


def test_one_of_m_and_h_is_kept_and_the_other_selected():
    X, y = interior_density().sample(1000, 0)
    assert MinimaxRegressor(m=5, random_state=0).fit(X, y).details()["m tried"] == "5"
    assert MinimaxRegressor(h=0.07, random_state=0).fit(X, y).details()["h"] == 0.07


def test_joint_draws_and_saving():
    X, y = known_density("bivar").sample(4000, 0)
    fit = MinimaxRegressor(m=4, h=0.05, kernel="epanechnikov", **CUBE).fit(X, y)
    draws, cell = fit.predict_distribution([[0.1]]).sample(20_000, 0)[0], y[X[:, 0] < 0.25]
    np.testing.assert_allclose(draws.mean(axis=0), cell.mean(axis=0), atol=0.005)
    # The kernel adds h² / 5 to each variance.
    np.testing.assert_allclose(np.cov(draws.T), np.cov(cell.T) + np.eye(2) * 5e-4, atol=1e-3)
    first, second = (f.predict_distribution(X).logpdf(y) for f in (fit, from_bytes(to_bytes(fit))))
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize(("d_x", "d_z"), [(1, 5), (3, 3), (5, 1)])
def test_six_dimensions(d_x, d_z):
    truth = interior_density(d_x, d_z)
    fit = MinimaxRegressor(random_state=0, **CUBE).fit(*truth.sample(2000, 0))
    X, y = truth.sample(500, 1)
    p = truth.pdf(X, y)
    uniform_loss = 2 * np.maximum(1 - 1 / p, 0).mean()
    assert l1_loss(fit.predict_distribution(X), y, p) < 0.95 * uniform_loss


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"m": 0}, "`m` must be a whole number"),
        ({"m": 2**60, "h": 0.1}, "too many cells"),
        ({"h": -1}, "`h` must be a number"),
        ({"h": "wide"}, "`h` must be a number"),
        ({"beta": 2}, "given together"),
        ({"beta": 2, "gamma": 2}, "`gamma` must be a number"),
        ({"beta": 2, "gamma": 1, "m": 3}, "not both"),
        ({"order": 99}, "`order`"),
        ({"kernel": "gauss"}, "`kernel` must be one of"),
        ({"kernel": "epanechnikov", "order": 2}, "serves only"),
        ({"exact": False, "m": 3}, "`m` belongs to the exact setting"),
        ({"rule": "best"}, "`rule` must be one of"),
        ({"covariate_bounds": (1, 0)}, "`covariate_bounds` must be"),
        ({"covariate_bounds": (0, 0.5)}, "outside `covariate_bounds`"),
        ({"covariate_bounds": {"w": (0, 1)}}, "`covariate_bounds` names"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        MinimaxRegressor(**settings).fit(*interior_density().sample(50, 0))
