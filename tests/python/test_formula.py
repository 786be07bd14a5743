"""Formulas, and the arguments of `condens`."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pycondens import VineRegressor, condens
from pycondens.formula import ESTIMATORS


@pytest.fixture
def data(gaussian_table):
    return gaussian_table()


@pytest.mark.parametrize("name", ESTIMATORS)
def test_formula_and_class_agree_on_any_number_of_rows(name, data):
    fit = condens("x ~ .", data, estimator=name, random_state=0)
    direct = ESTIMATORS[name](random_state=0).fit(data[["z", "w", "g"]], data["x"])
    for n in (0, 1, 600):
        new = data.sample(n, replace=True, random_state=0)[["g", "x", "w", "z"]]
        assert fit.predict(new).shape == (n,)
        assert_array_equal(fit.predict(new), direct.predict(new))
    assert fit.summary().importance.index[0] == "z"


@pytest.mark.parametrize(
    ("formula", "y", "X"),
    [
        ("x ~ .", ["x"], ["z", "w", "g"]),
        ("x ~ . - w - 1", ["x"], ["z", "g"]),
        ("x ~ z * g\n + w:z", ["x"], ["z", "g", "w"]),
        ("x ~ 1", ["x"], []),
        ("log(w) ~ .", ["log(w)"], ["x", "z", "g"]),
        ("x + w ~ .", ["x", "w"], ["z", "g"]),
        ("cbind(x, log(w)) ~ z", ["x", "log(w)"], ["z"]),
        ("I(x + w) ~ z", ["I(x + w)"], ["z"]),
        ("x - w ~ z", ["x - w"], ["z"]),
        ("x ~ poly(z, 2)", ["x"], ["poly(z, 2)[1]", "poly(z, 2)[2]"]),
    ],
)
def test_formulas_give_the_expected_columns(formula, y, X, data, quick):
    design = quick(formula, data).design
    assert (design.y, design.X) == (y, X)


def test_transforms_match_their_definitions_and_keep_gaps(data, quick):
    data["k"] = pd.array(np.arange(300) % 7, dtype="Int64")
    data.loc[:2, ["w", "k"]] = None
    cut = 2
    formula = "x ~ np.log(w) + I(k^30) + I(w > cut) + scale(w) + C(k) + I(g == 'z')"
    frame = quick(formula, data).design.covariate_frame(data[:9])
    w, k = data["w"], data["k"].astype(float)
    assert_allclose(frame["np.log(w)"], np.log(w[:9]))
    assert_allclose(frame["I(k ** 30)"], k[:9] ** 30)
    assert_allclose(frame["I(w > cut)"].astype(float), (w > cut).where(w.notna())[:9].astype(float))
    assert_allclose(frame["scale(w)"], (w[:9] - w.mean()) / w.std())
    assert frame["C(k)"].dtype == "category"
    assert list(data) == ["x", "z", "w", "g", "k"]


def test_poly_is_orthonormal_and_remembers_its_basis(data, quick):
    design = quick("x ~ poly(z, 3)", data).design
    basis = design.covariate_frame(data)[design.X].to_numpy()
    assert_allclose(basis.T @ basis, np.eye(3), atol=1e-12)
    assert_allclose(design.covariate_frame(data[5:6])[design.X], basis[5:6])
    assert design.covariate_frame({"z": [np.nan]})[design.X].isna().all(axis=None)


def test_a_formula_may_call_the_callers_functions(data, quick):
    def cube(values):
        return values**3

    data["when"] = pd.date_range("2020-01-01", periods=300)
    frame = quick("x ~ cube(z) + I(when.dt.month)", data).design.covariate_frame(data)
    assert_allclose(frame["cube(z)"], data["z"] ** 3)
    assert_array_equal(frame["I(when.dt.month)"], data["when"].dt.month)


@pytest.mark.parametrize(
    "name", ["a b", "coût (€)", "it's", 'say "w"', "class", "log", "a.b", "1st", "a~b", "1/0", "_0"]
)
def test_column_names_stay_text(name, data, quick):
    expected = quick("x ~ z + log(w)", data).predict(data)
    renamed = data.rename(columns={"w": name})
    spellings = [f"`{name}`", name] if name.replace(".", "").isidentifier() else [f"`{name}`"]
    for spelt in spellings:
        assert_array_equal(quick(f"x ~ z + log({spelt})", renamed).predict(renamed), expected)
    assert quick(f"`{name}` ~ .", renamed).design.y == [name]
    assert name in quick("x ~ .", renamed).design.X


def test_polars_dicts_and_odd_indexes_are_read_alike(data, quick):
    formula = "x ~ z + log(w) + g"
    expected = quick(formula, data).predict(data)
    columns = data.to_dict("list")
    for table in (columns, pl.DataFrame(columns), data.set_axis([7] * 300)):
        assert_array_equal(quick(formula, table).predict(table), expected)
    assert_allclose(quick(formula, data).predict(data.iloc[0].to_dict()), expected[:1])


def test_weights_and_groups_may_be_columns_and_are_then_left_out(data):
    data["id"] = np.arange(300) // 10
    options = {"estimator": "forest", "n_vines": 3, "random_state": 0}
    named = condens("x ~ .", data, weights="w", groups="id", **options)
    given = condens("x ~ z + g", data, weights=4 * data["w"], groups=data["id"], **options)
    assert named.design.X == ["z", "g"]
    assert_allclose(named.predict(data), given.predict(data))


def test_an_estimator_object_is_copied_and_keeps_its_settings(data):
    estimator = VineRegressor(family_set=["gaussian"], quantiles=[0.5], random_state=0)
    fit = condens("x ~ z", data, estimator=estimator, bounds=(-9, 9))
    assert not hasattr(estimator, "predictors_")
    assert fit.predict(data).shape == (300, 2)
    assert_array_equal(fit.predict(data, quantiles=[0, 1])[0], [-9, 9])


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("x ~ zz", {}, "no column 'zz'. Did you mean 'z'"),
        ("x ~ . - zz", {}, "no column 'zz'"),
        ("x ~ log(zz)", {}, "no column 'zz'"),
        ("x ~ `z z`", {}, "no column 'z z'"),
        ("x ~ data", {}, "no column 'data'"),
        ("x", {}, "response ~ covariates"),
        ("x ~ z w", {}, "cannot be read.*`z` and `w`"),
        ("x ~ z | w", {}, "cannot be read"),
        ("x ~ x", {}, "'x' twice"),
        ("x ~ log(z)", {}, r"log\(z\) is undefined at z = -"),
        ("x ~ I(1 / (z - z))", {}, "infinite"),
        ("x ~ log(g)", {}, r"log\(g\) cannot be evaluated"),
        ("x ~ np.mean(z)", {}, "one value for each row"),
        ("x ~ z", {"weights": "v"}, "no column 'v'"),
        ("x ~ z", {"weights": np.ones(299)}, "`weights` must hold one weight per row"),
        ("x ~ z", {"weights": "z"}, "`weights` must be finite and not negative"),
        ("x ~ z", {"estimator": "trees"}, "`estimator` must be one of"),
        ("x ~ z", {"n_vine": 3}, "no option `n_vine`"),
        ("x ~ z", {"estimator": VineRegressor(), "trunc_lvl": 1}, "need `estimator` to be a name"),
    ],
)
def test_mistakes_are_named(formula, options, message, data, quick):
    with pytest.raises((ValueError, TypeError), match=message):
        quick(formula, data, **options)


def test_new_data_must_have_the_variables(data, quick):
    with pytest.raises(ValueError, match=r"lacks columns that the formula uses: \['w'\]"):
        quick("x ~ z + log(w)", data).predict(data[["z"]])


def test_summary_counts_rows_and_names_unused_columns(data, quick):
    data.loc[:4, "x"], data["one"] = np.nan, 1.0
    with pytest.warns(UserWarning, match="Dropped 5 of 300"):
        summary = quick("x ~ .", data).summary()
    assert (summary.n_rows, summary.n_dropped) == (295, 5)
    assert summary.responses == {"x": "continuous"}
    assert summary.unused == {"one": "constant"}
    assert "295 (5 more dropped" in repr(summary)


def test_calibration_mends_coverage_and_changes_nothing_else(gaussian_table, quick):
    fit = quick("x ~ z", gaussian_table())
    held, new = (gaussian_table(3000, seed).eval("x = z + 1.5 * (x - z)") for seed in (1, 2))
    held.loc[0, "x"] = np.nan
    with pytest.warns(UserWarning, match="Left out 1 of 3,000"):
        calibrated = fit.calibrate(held)
    assert fit.evaluate(new)["coverage"] < 0.82
    # The two samples give the coverage a standard error of 0.008.
    assert calibrated.evaluate(new)["coverage"] == pytest.approx(0.9, abs=0.025)
    assert_array_equal(calibrated.predict(new), fit.predict(new))


@pytest.mark.parametrize("progress", [True, False, None])
def test_a_bar_is_shown_in_a_log_only_if_asked_for(progress, data, capsys):
    condens("x ~ .", data, estimator="forest", n_vines=3, progress=progress)
    assert ("%|" in capsys.readouterr().err) == bool(progress)
