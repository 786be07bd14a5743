import numpy as np
import pytest
from scipy import stats

from pycondens.datasets import (
    KNOWN_DENSITIES,
    exponential_density,
    interior_density,
    known_density,
    lower_bound_density,
    proportional_density,
)

TRUTHS = [
    *map(known_density, KNOWN_DENSITIES),
    interior_density(2, 2),
    lower_bound_density(1, 1, k=2, m=3, amplitude=0.9, random_state=0),
    lower_bound_density(2, 1, k=1, m=2, amplitude=0.9, random_state=0),
    proportional_density(lambda z, x: 0.1 + (x[:, 0] - z[:, 0]) ** 2, bound=1.1),
    exponential_density(lambda z, x: 3 * z[:, 0] * (x[:, 0] - x[:, 1]), 2, bound=3),
]


@pytest.mark.parametrize("truth", TRUTHS, ids=lambda truth: truth.name)
def test_density_is_proper_and_draws_follow_it(truth):
    X, y = truth.sample(300 if truth.name != "exponential" else 20, random_state=1)
    size, d = (400, 1) if truth.n_responses == 1 else (40, 2)
    edges = np.linspace(0, 1, size + 1)
    if truth.name == "heavy":
        edges = np.sinh(12 * edges - 6)
    index = np.indices([size] * d).reshape(d, -1).T
    grid, volumes = ((edges[1:] + edges[:-1]) / 2)[index], np.diff(edges)[index].prod(axis=1)
    values = truth.pdf(X.repeat(len(grid), axis=0), np.tile(grid, (len(X), 1)))
    masses = values.reshape(len(X), -1) * volumes
    np.testing.assert_allclose(masses.sum(axis=1), 1, atol=5e-3)  # the midpoint rule's error
    levels = (masses * (grid[:, -1] < y.reshape(len(X), -1)[:, -1:])).sum(axis=1)
    assert stats.kstest(levels, "uniform").pvalue > 0.001


def test_draws_are_reproducible():
    first, second = (known_density("bimodal").sample(5, random_state=3)[1] for _ in range(2))
    np.testing.assert_array_equal(first, second)


def test_density_is_zero_off_the_cube():
    assert known_density("wave").pdf([0.5, 0.5], [-0.1, 1.1]).tolist() == [0, 0]
    assert known_density("bivar").pdf([0.5], [[-1, 0.5]]).tolist() == [0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: known_density("waves"), "`name` must be one of"),
        (lambda: known_density("wave").sample(0), "`n_samples`"),
        (lambda: known_density("aniso").pdf([0.5], [0.5]), r"`X` must have shape \(n, 2\)"),
        (lambda: known_density("wave").pdf([0.5], [0.5, 0.6]), "1 rows but `y` has 2"),
        (lambda: lower_bound_density(amplitude=1.5), "`amplitude`"),
        (lambda: lower_bound_density(3, 3, k=100), "Bumps"),
        (lambda: proportional_density(lambda z, x: 2 + x[:, 0], bound=1).sample(5), "`bound`"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
