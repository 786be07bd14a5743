"""A learner from outside the package, written against its public names alone."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import ndtr

import pycondens as pc
from pycondens.compose import Member, default_members
from pycondens.distribution import LocationScale, Mapped, Table
from pycondens.storage import stored

SCORES = np.linspace(-7, 7, 281)


@stored("test-linear-model")
@dataclass(frozen=True)
class LinearModel:
    coefficients: np.ndarray
    sd: float

    def law(self, inputs):
        normal = Table.from_masses(SCORES, np.diff(ndtr(SCORES))[None])
        mean = self.coefficients[0] + inputs.matrix @ self.coefficients[1:]
        each_row = normal.take(np.zeros(len(inputs), dtype=int))
        return Mapped(each_row, LocationScale(mean[:, None], self.sd))


class LinearLearner:
    def __init__(self):
        self.seen = []

    def fit(self, sample, rng):
        self.seen.append(sample)
        design = np.column_stack([np.ones(len(sample)), sample.inputs.matrix])
        coefficients = np.linalg.lstsq(design, sample.t)[0]
        return LinearModel(coefficients, np.std(sample.t - design @ coefficients))


def linear_table(n, seed):
    r = np.random.default_rng(seed)
    z = r.normal(size=(n, 8))
    return pd.DataFrame(z).add_prefix("z").assign(x=z.sum(axis=1) + r.normal(size=n))


def test_a_new_learner_joins_the_stack_and_survives_saving(tmp_path):
    train, new = linear_table(150, seed=0), linear_table(500, seed=1)
    members = [*default_members(), Member("linear", LinearLearner())]
    fit = pc.condens("x ~ .", train, members=members, random_state=0)
    report = pd.DataFrame(fit.estimator.details()["members"]).set_index("member")
    assert report["weight"].idxmax() == "linear"  # it is the true model
    assert fit.evaluate(new)["crps"] < 1.1 / np.sqrt(np.pi)  # the true law's is 1 / √π

    fit.save(tmp_path / "model.condens")
    loaded = pc.load(tmp_path / "model.condens")
    assert_array_equal(loaded.predict(new, [0.1, 0.9]), fit.predict(new, [0.1, 0.9]))

    without = pc.condens("x ~ .", train, random_state=0).estimator.details()["members"]
    assert_allclose(report["held-out CRPS"][:-1], without["held-out CRPS"], rtol=0.01)
    assert_array_equal(report["held-out log score"][:-1], without["held-out log score"])


def test_a_member_sees_the_parts_and_the_target_that_it_names():
    table = linear_table(200, seed=0)
    table["x2"] = table["x"] + np.random.default_rng(1).normal(size=200) / 10
    learners = LinearLearner(), LinearLearner()
    members = [
        Member("earlier", learners[0], ("previous",)),
        Member("residual", learners[1], ("location",), "residual"),
    ]
    pc.condens("x + x2 ~ .", table, members=members, random_state=0)

    assert {(s.inputs.width, s.inputs.previous.shape[1]) for s in learners[0].seen} == {(1, 1)}
    whole = max(learners[0].seen, key=len)
    assert np.corrcoef(whole.inputs.previous[:, 0], whole.t)[0, 1] > 0.99
    for sample in learners[1].seen:
        assert sample.inputs.width == sample.inputs.location.shape[1] == 1
        assert abs(np.corrcoef(sample.inputs.location[:, 0], sample.t)[0, 1]) < 0.3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"learner": pc.VineRegressor()}, r"pass its `as_learner\(\)`"),
        ({"learner": "vine"}, "`learner` must have a method"),
        ({"inputs": ("spread",)}, "`inputs` must be one of"),
        ({"inputs": "location"}, "`inputs` must be a tuple"),
        ({"target": "x"}, "`target` must be one of"),
    ],
)
def test_bad_members_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        Member(**{"name": "linear", "learner": LinearLearner()} | arguments)


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ([], "`members` must be a list of"),
        ([LinearLearner()], "`members` must be a list of"),
        ([Member("earlier", LinearLearner(), ("previous",))], "None of `members` takes part"),
    ],
)
def test_bad_lists_of_members_are_refused(members, message):
    with pytest.raises(ValueError, match=message):
        pc.condens("x ~ z0", linear_table(30, seed=0), members=members)
