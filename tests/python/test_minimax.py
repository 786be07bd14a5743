import numpy as np
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.model_selection import TimeSeriesSplit

from pycondens import MinimaxRegressor
from pycondens.assess import l1_loss
from pycondens.data import Inputs, Rows
from pycondens.datasets import interior_density, known_density
from pycondens.distribution import Continuous
from pycondens.learners import Sample
from pycondens.learners._axis import CovariateAxis, place
from pycondens.learners.minimax._axes import Bins
from pycondens.learners.minimax._counts import Counts
from pycondens.learners.minimax._smoothers import Smoothing, local_polynomial, response_smoother
from pycondens.storage import from_bytes, to_bytes


def fitted(X, y, **arguments):
    return MinimaxRegressor(random_state=0).fit(X, y, **arguments)


def linear(n, seed=0):
    z, e = np.random.default_rng(seed).normal(size=(2, n))
    return z[:, None], z + e


def loss(truth, fit):
    X, y = truth.sample(4000, 1)
    return l1_loss(fit.predict_distribution(X), y, truth.pdf(X, y))


# The losses of a normal-reference kernel estimate at n = 10,000; see docs/minimax.md.
REFERENCE = {
    "wave": 0.18,
    "bimodal": 0.25,
    "jump": 0.3,
    "aniso": 0.29,
    "bivar": 0.15,
    "heavy": 0.36,
}


@pytest.mark.parametrize("name", REFERENCE)
def test_beats_a_plain_kernel_estimate(name):
    truth = known_density(name)
    assert loss(truth, fitted(*truth.sample(10_000, 0))) < 0.55 * REFERENCE[name]


@pytest.mark.parametrize(("d_x", "d_z"), [(1, 5), (3, 3)])
def test_six_dimensions_stay_accurate_and_small(d_x, d_z):
    truth = interior_density(d_x, d_z)
    fit = fitted(*truth.sample(2000, 0))
    assert loss(truth, fit) < 0.15 * d_x
    assert len(to_bytes(fit)) < 2e6 * d_x


def test_seven_dimensions_are_refused():
    with pytest.raises(ValueError, match=r"7 is above the limit of 6.*AutoRegressor"):
        fitted(*interior_density(2, 5).sample(20, 0))


def test_place_is_interpolation():
    knots, x = np.sort(linear(37)[1]), 2 * linear(1000, 1)[1]
    np.testing.assert_allclose(place(knots, x), np.interp(x, knots, np.arange(37)), atol=1e-8)


@pytest.mark.parametrize("degree", [0, 1, 2])
def test_local_polynomials_reproduce_polynomials_up_to_the_ends(degree):
    points, sizes = np.linspace(0, 1, 50) ** 2, np.linspace(1, 3, 50)
    values = (1 + points) ** degree
    fit = local_polynomial(points, sizes, 0.1, degree, 0.0) @ (sizes * values)
    np.testing.assert_allclose(fit, values, rtol=2e-3)  # a faint ridge steadies the fit


def test_shrunk_smoother_keeps_mean_and_variance():
    ends, points = np.linspace(0, 1, 401), (np.arange(400) + 0.5) / 400
    totals = stats.beta(30, 40).pdf(points)
    smooth = response_smoother(ends, totals, 0.08, "shrunk") @ totals
    for power in (1, 2):
        assert smooth @ points**power == pytest.approx(totals @ points**power, rel=1e-4)


def test_leave_one_out_matches_leaving_rows_out():
    z, s = interior_density(1, 2).sample(300, 0)
    edges, setting = np.linspace(0, 1, 21), Smoothing("constant", "constant", (4, 3, 8))
    axes = [CovariateAxis.fit(column).thinned(6) for column in z.T]
    counts = Counts(axes, Bins(edges, edges), z, s, Rows(np.ones(300)))
    rows = (counts.tally(z[[i]], s[[i]], np.ones(1)) for i in range(300))
    masses = np.array([counts.masses(setting, row)[row > 0] for row in rows])
    expected = np.log(20 * masses + 0.1 / np.sqrt(300)).mean()
    assert counts.score(setting) == pytest.approx(expected, abs=1e-6)


def test_tails_never_vanish_and_leave_the_moments_alone():
    law = fitted(*linear(5000)).predict_distribution([[-1.0], [0.0], [1.0]])
    assert np.isfinite(law.logpdf([[-1e9, -30, 30, 1e9]])).all()
    np.testing.assert_allclose(law.mean(), [-1, 0, 1], atol=0.08)
    np.testing.assert_allclose(law.std(), 1, atol=0.06)


def test_density_cdf_and_quantiles_agree():
    X, y = linear(1000)
    law, grid = fitted(X, np.exp(y / 2)).predict_distribution(X[:3]), np.linspace(0, 8, 8001)
    integral = np.cumsum(law.pdf(grid[None, 1:] - 0.0005), axis=1) * 0.001
    np.testing.assert_allclose(integral, law.cdf(grid[None, 1:]), atol=1e-3)
    p = np.linspace(0.001, 0.999, 99)
    np.testing.assert_allclose(law.cdf(law.quantile(p)), np.tile(p, (3, 1)), atol=1e-3)


def test_rounding_leaves_no_comb():
    X, y = linear(5000)
    density = fitted(X, y.round(1)).predict_distribution([[0.0]]).pdf
    grid = np.arange(-1, 1, 0.025)
    np.testing.assert_allclose(density(grid[None])[0], stats.norm.pdf(grid), rtol=0.12)


def test_mostly_zeros_with_a_heavy_tail():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30_000, 3))
    chance, level = expit(X[:, 0] / 2 - 2.3), 7 + X[:, 1] / 2
    y = (rng.random(30_000) < chance) * rng.lognormal(level, 1.2)
    fit = fitted(X, y)
    law, cost = fit.predict_distribution(X[:1000]), chance * np.exp(level + 1.2**2 / 2)
    assert np.abs(law.pmf(0) - (1 - chance[:1000])).mean() < 0.01
    assert law.mean().sum() == pytest.approx(cost[:1000].sum(), rel=0.1)
    assert law.quantile(1e-6).min() == 0
    loaded = from_bytes(to_bytes(fit)).predict_distribution(X[:1000])
    np.testing.assert_array_equal(loaded.log_likelihood(y[:1000]), law.log_likelihood(y[:1000]))


def test_atoms_at_both_ends_and_between():
    X, y = linear(8000)
    x = np.where(np.abs(y) < 0.3, 0, y.clip(-1, 1))
    masses = fitted(X, x).predict_distribution([[0.5]]).pmf([[-1, 0, 1]])[0]
    expected = np.diff(stats.norm(0.5).cdf([-np.inf, -1, -0.3, 0.3, 1, np.inf]))[::2]
    np.testing.assert_allclose(masses, expected, atol=0.04)  # three standard errors


def test_counts_keep_their_masses():
    rng = np.random.default_rng(1)
    X = rng.random((8000, 1))
    law = fitted(X, rng.poisson(0.2 + 3 * X[:, 0])).predict_distribution([[0.1], [0.8]])
    k = np.arange(8)[None]
    np.testing.assert_allclose(law.pmf(k), stats.poisson([[0.5], [2.6]]).pmf(k), atol=0.03)
    assert (law.pmf(40) > 0).all()


def test_weights_tilt_the_law():
    X, y = linear(8000)
    fit = fitted(X, y, sample_weight=np.exp((y - X[:, 0]) / 2))  # N(z, 1) becomes N(z + 1/2, 1)
    np.testing.assert_allclose(fit.predict([[-1.0], [1.0]]), [-0.5, 1.5], atol=0.1)


def test_groups_stop_near_copies_from_validating_one_another():
    groups, (X, y), (X_new, y_new) = np.arange(3000) // 20, linear(150), linear(2000, 1)
    noise = 0.01 * np.random.default_rng(2).normal(size=(2, 3000))
    fit = fitted(X[groups] + noise[0][:, None], y[groups] + noise[1], groups=groups)
    assert fit.predict_distribution(X_new).logpdf(y_new).mean() > -1.6  # the truth gives -1.42


def test_a_splitter_gives_the_halves():
    fit = MinimaxRegressor(cv=TimeSeriesSplit(3), random_state=0).fit(*linear(400))
    assert fit.details()["halves"]["weight"] == [0.75, 0.25]


def test_units_column_order_and_threads_change_nothing():
    X, y = known_density("aniso").sample(1500, 0)
    fit = MinimaxRegressor(bounds=(0, 1), random_state=0).fit(X, y)
    expected = fit.predict_distribution(X).cdf(y)
    X, y = X[:, ::-1] * [1e6, 1e-3] + 7, y * 1000
    settings = {"bounds": (0, 1000), "n_jobs": 2, "random_state": 0}
    found = MinimaxRegressor(**settings).fit(X, y).predict_distribution(X).cdf(y)
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("n", [3, 7, 30])
@pytest.mark.parametrize("exact", [False, True])
def test_tiny_samples_with_constant_and_tied_columns(n, exact):
    z, t = linear(n)
    z = np.column_stack([z, np.zeros(n), np.arange(n) % 2])
    sample = Sample.of(Inputs.of(z), t, Continuous.real_line(), Rows(np.ones(n)))
    model = MinimaxRegressor(exact=exact).as_learner().fit(sample, np.random.default_rng(0))
    law = model.law(Inputs.of(z + 1))
    quantiles = law.quantile(np.array([[0.1, 0.5, 0.9]]))
    np.testing.assert_allclose(law.cdf(quantiles), np.tile([0.1, 0.5, 0.9], (n, 1)), atol=0.01)
