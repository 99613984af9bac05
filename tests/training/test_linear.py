"""The exact solver, its scalers and penalties, against NumPy and scikit-learn. The data is simulated."""

import tracemalloc

import numpy as np
import pytest
from sklearn.linear_model import ElasticNet, Lasso, LinearRegression, Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import mcugen
from mcugen import train
from mcugen.data import read_table
from mcugen.training.fit import fit
from mcugen.training.options import TrainOptions


def inputs(plane):
    return np.column_stack([plane[name] for name in "abc"])


def rms(values):
    return np.sqrt(np.mean(values**2))


@pytest.mark.parametrize("scaler", ["zscore", "mean", "max", "none"])
def test_a_scaler_changes_theta_and_not_the_predictions(csv, plane, scaler):
    x, model = inputs(plane), train(csv(plane), "y", scaler=scaler, degree=2)
    mean, std = {
        "zscore": (x.mean(axis=0), x.std(axis=0)),
        "mean": (x.mean(axis=0), np.ptp(x, axis=0)),
        "max": ([0, 0, 0], [x[:, 0].max(), x[:, 1].max(), -x[:, 2].min()]),  # c is always negative
        "none": ([0, 0, 0], [1, 1, 1]),
    }[scaler]
    assert (model.body.mean, model.body.std) == (pytest.approx(mean), pytest.approx(std))
    design = PolynomialFeatures(2).fit_transform(StandardScaler().fit_transform(x))
    assert model.scores(x)[:, 0] == pytest.approx(design @ np.linalg.lstsq(design, plane["y"])[0], rel=1e-10)


def test_a_scaler_that_cannot_hold_the_fit_is_refused(csv, refused):
    t = np.linspace(0, 1, 30)
    data = csv({"t": 1.7e9 + 100 * t, "y": t**3})
    assert "--scaler zscore" in refused(data, "--target=y", "--features=t", "--degree=3", "--scaler=none")
    assert train(data, "y", features="t", degree=3).outputs[0].rmse < 1e-8


@pytest.mark.parametrize("solver", ["normal", "gd"])
def test_no_intercept_passes_through_the_origin(trained, csv, plane, solver):
    output = trained(csv(plane), "--target=y", "--no-intercept", "--solver", solver)["outputs"][0]
    assert output["intercept"] == 0
    assert output["coefficients"] == pytest.approx(np.linalg.lstsq(inputs(plane), plane["y"])[0], rel=1e-5)


@pytest.mark.parametrize(("l2", "reference"), [(None, LinearRegression()), (20, Ridge(20))])
def test_the_cross_validated_error_is_that_of_refitting_without_each_row(csv, plane, l2, reference):
    plane = {name: column[:16] for name, column in plane.items()}
    z, y = StandardScaler().fit_transform(inputs(plane)), plane["y"]
    output = train(csv(plane), "y", l2=l2).outputs[0]
    assert output.cv_rmse == pytest.approx(rms(y - cross_val_predict(reference, z, y, cv=LeaveOneOut())))
    assert output.baseline_rmse == pytest.approx(rms(y - (y.sum() - y) / (len(y) - 1)))
    assert output.worst == pytest.approx(abs(y - reference.fit(z, y).predict(z)).max())


@pytest.mark.parametrize(
    ("options", "reference"),
    [
        ({"l2": 30}, Ridge(30)),
        ({"l2": 30, "solver": "gd"}, Ridge(30)),
        ({"l1": 0.05}, Lasso(0.05, tol=1e-12)),
        ({"l1": 0.05, "l2": 4}, ElasticNet(0.1, l1_ratio=0.5, tol=1e-12)),
    ],
)
def test_penalties_mean_what_they_do_in_scikit_learn(csv, plane, options, reference):
    terms = PolynomialFeatures(2, include_bias=False).fit_transform(
        StandardScaler().fit_transform(inputs(plane))
    )
    reference.fit(terms, plane["y"])
    theta = np.array(train(csv(plane), "y", degree=2, **options).body.layers[0].theta[0])
    assert theta == pytest.approx([reference.intercept_, *reference.coef_], rel=1e-5)
    assert (theta[1:] == 0).tolist() == (reference.coef_ == 0).tolist()
    assert (theta == 0).any() == ("l1" in options)


@pytest.mark.parametrize("solver", ["normal", "gd"])
def test_constant_and_identical_columns_are_named_and_get_the_least_norm(trained, csv, plane, solver):
    alone = trained(csv(plane), "--target=y")["outputs"][0]["coefficients"]
    data = csv(plane | {"twin": plane["a"], "stuck": np.full(80, 0.1)})
    result = trained(data, "--target=y", "--features=a,b,c,twin,stuck", "--solver", solver)
    expected = [alone[0] / 2, *alone[1:], alone[0] / 2, 0]
    assert result["outputs"][0]["coefficients"] == pytest.approx(expected, rel=1e-5)
    assert "others: a, twin." in result["warnings"][0]
    assert "constant, so they tell nothing: stuck." in result["warnings"][1]


def test_columns_that_differ_only_by_a_large_offset_are_collinear(trained, csv, plane):
    data = csv({"a": plane["c"], "later": plane["c"] + 1e7, "y": plane["y"]})
    assert "others: a, later." in trained(data, "--target=y")["warnings"][0]


def test_fewer_rows_than_terms(trained, csv, plane, tmp_path):
    data = csv({name: column[:5] for name, column in plane.items()})
    result = trained(data, "--target=y", "--degree=2", "-o", tmp_path / "m.json")
    assert "fewer rows (5) than coefficients (10)" in result["warnings"][0]
    assert result["outputs"][0]["cv_rmse"] is None
    assert mcugen.load(tmp_path / "m.json").scores(inputs(plane)[:5])[:, 0] == pytest.approx(plane["y"][:5])


def test_two_targets_are_fitted_as_each_is_alone(trained, csv, plane):
    both = trained(csv(plane), "--target=y,c")["outputs"]
    for output in both:
        alone = trained(csv(plane), "--target", output["name"], "--features=a,b")["outputs"][0]
        assert output["theta"] == pytest.approx(alone["theta"])
    assert [output["name"] for output in both] == ["y", "c"]


def test_zero_is_a_value_and_a_row_with_a_gap_is_dropped(trained, csv):
    data = csv({"x": [0, 1.5, "", 3, 4, "nan", 7, 9], "y": [1, 4, 5, 7, "", 9, 15, -200]})
    result = trained(data, "--target=y", "--missing=y=-200", "-o", data.with_suffix(".json"))
    assert (result["rows"], result["dropped"]) == (4, 4)
    assert result["outputs"][0]["coefficients"] == pytest.approx([2])
    model = mcugen.load(data.with_suffix(".json"))
    assert (model.inputs[0].min, model.inputs[0].max, model.inputs[0].decimals) == (0, 7, 1)
    assert (model.inputs[0].missing, model.outputs[0].missing) == ((), (-200,))


@pytest.mark.parametrize("noise", [1.0, 0.0])  # an exact fit takes QR where a noisy one takes Cholesky
def test_a_long_table_is_streamed(noise):
    def peak(rows):
        random = np.random.default_rng(2)
        x = random.normal(50, 5, (rows, 3)) + np.linspace(0, 9, rows)[:, None]
        y = x @ [1, -2, 3] + noise * random.normal(size=rows)
        table = read_table({"a": x[:, 0], "b": x[:, 1], "c": x[:, 2], "y": y})
        tracemalloc.start()
        model = fit(table, TrainOptions(("y",))).model
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert model.body.std == pytest.approx(x.std(axis=0), rel=1e-12)
        assert model.scores(x[:50])[:, 0] == pytest.approx(
            LinearRegression().fit(x, y).predict(x[:50]), rel=1e-10
        )
        return used

    assert peak(1_600_000) < 1.5 * peak(800_000)
