"""Choosing features, by hand and by cross-validation, and the warnings about them. The data is simulated."""

import re
import shlex

import numpy as np
import pytest

from mcugen.data.features import split


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("a, log(b) ,a*b", ["a", "log(b)", "a*b"]),
        ("x, mm,a", ["x, mm", "a"]),
        ("log(`x, mm`),`p,q`*2", ["log(`x, mm`)", "`p,q`*2"]),
        ("open (,a", ["open (", "a"]),
        ("f(a,b),a", ["f(a,b)", "a"]),
    ],
)
def test_lists_are_cut_at_the_right_commas(text, items):
    assert split(text, ["a", "b", "x, mm", "open ("]) == items


def test_a_feature_that_equals_a_name_is_that_column(trained, csv, plane):
    a, b, c = plane["a"], plane["b"], plane["c"]
    data = csv({"a": a, "log(a)": b, "x, mm": c, "y": 2 * b + 3 * np.log(a) + 4 * c + 5 * c * a})
    result = trained(data, "--target=4", "--features=log(a),log(`a`),x, mm,`x, mm`*a")
    assert result["outputs"][0]["coefficients"] == pytest.approx([2, 3, 4, 5], rel=1e-6)
    assert result["inputs"] == ["log(a)", "a", "x, mm"]


def test_ignore(trained, csv, plane):
    result = trained(csv(plane), "--target=y", "--ignore=a,3")
    assert result["inputs"] == ["b"]
    assert "a (--ignore), c (--ignore)" in result["notes"][-1]


def test_an_undefined_formula_names_its_row(refused, csv):
    message = refused(csv({"r": [3, "", 2, 0, 5], "y": [1, 2, 4, 3, 9]}), "--target=y", "--features=log(r)")
    assert re.search(r"log\(r\) is undefined at .*line 5, where r is 0", message)


@pytest.mark.parametrize(
    ("shape", "chosen"),
    [
        (lambda x: x, ["x"]),
        (lambda x: 1 / x, ["1/x"]),
        (np.sqrt, ["sqrt(x)"]),
        (np.log, ["log(x)"]),
        (lambda x: np.log(x / (1023 - x)), ["log(x/(1023-x))"]),
    ],
)
def test_auto_finds_the_simplest_shape(trained, csv, shape, chosen):
    random = np.random.default_rng(3)
    x, t = random.integers(30, 990, 200), random.uniform(5, 40, 200)
    y = shape(x) / shape(x).std() + 0.05 * t + random.normal(0, 0.002, 200)
    result = trained(csv({"x": x, "t": t, "y": y}), "--target=y", "--features=auto")
    assert (result["terms"], result["warnings"]) == (
        [*(f"({c})" if c == "1/x" else c for c in chosen), "t"],
        [],
    )
    plain = trained(csv({"x": x, "t": t, "y": y}), "--target=y")
    assert any("--features auto" in warning for warning in plain["warnings"]) == (chosen != ["x"])


def test_auto_degree(trained, csv):
    random = np.random.default_rng(4)
    x = random.uniform(-2, 2, 100)
    data = csv({"x": x, "y": x**3 - x + random.normal(0, 0.1, 100)})
    assert trained(data, "--target=y", "--degree=auto")["chosen"] == '--features "x" --degree 3'


def test_pasted_options_keep_backticks_from_the_shell(trained, csv, plane):
    data = csv({"R (ohm)": plane["a"], "y": np.log(plane["a"])})
    chosen = trained(data, "--target=y", "--features=auto")["chosen"]
    assert chosen == "--features 'log(`R (ohm)`)' --degree 1"
    assert trained(data, "--target=y", *shlex.split(chosen))["outputs"][0]["rmse"] < 1e-12


def test_an_input_that_restates_the_target_or_numbers_the_rows(trained, csv, plane):
    extra = {
        "fahrenheit": (plane["y"] * 1.8 + 32).round(2),
        "ticket": np.random.default_rng(5).permutation(80) + 500,
    }
    warnings = " ".join(trained(csv(plane | extra), "--target=y")["warnings"])
    assert "fahrenheit alone gives y" in warnings
    assert "ticket looks like an ID" in warnings


def test_a_good_lone_sensor_draws_no_warning(trained, csv):
    x = np.arange(100, 160)
    assert trained(csv({"x": x, "y": 2.5 * x + 1}), "--target=y", "--features=x")["warnings"] == []
