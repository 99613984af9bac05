"""Answers that others have published or certified, on public data."""

import math
import re
import shlex

import numpy as np
import pytest

import mcugen

AIR = "PT08.S1(CO),PT08.S2(NMHC),PT08.S3(NOx),PT08.S4(NO2),PT08.S5(O3),T,RH,AH"


def equation(result):
    return [result["outputs"][0]["intercept"], *result["outputs"][0]["coefficients"]]


@pytest.mark.parametrize(("solver", "agreement"), [("normal", 1e-8), ("gd", 1e-5)])
def test_health(trained, datasets, solver, agreement):
    result = trained(datasets / "health.txt", "--target", "X1", "--solver", solver)
    published = [12.2662551669, 0.00739161503, 0.000583715656, -0.330230236583, -0.00946288488]
    assert equation(result) == pytest.approx(published, rel=agreement)
    assert result["outputs"][0]["r2"] == pytest.approx(0.143704, abs=1e-6)
    assert "barely predicts X1" in result["warnings"][0]


def test_the_textbook_rule_stops_worse_than_the_mean_on_health(run, datasets):
    text = run("train", datasets / "health.txt", "--target=X1", "--alpha=0.001", "--epsilon=0.001").stdout
    assert "worse than guessing the mean" in text
    assert re.search(r"RMSE of the exact solver +1\.52386", text)
    assert "converged" not in text


def test_houses(trained, datasets, tmp_path):
    result = trained(datasets / "houses.txt", "--target", 3, "-o", tmp_path / "m.json")
    assert equation(result) == pytest.approx([89597.909543, 139.210674, -8738.019112], abs=1e-6)
    assert mcugen.load(tmp_path / "m.json").scores([1650, 3])[0, 0] == pytest.approx(293081.46, abs=0.005)


@pytest.mark.parametrize(
    ("file", "options", "rows", "rmse", "warning"),
    [
        ("power_plant.csv", "--target EP", 9568, [4.55713], None),
        ("power_plant.csv", "--target EP --degree 2", 9568, [4.25478], None),
        ("air_quality.csv", f"--target CO(GT) --features {AIR} --missing -200", 7344, [0.48240], ""),
        ("energy.csv", "--target Y1,Y2", 768, [2.91899, 3.18448], "others: X2, X3, X4."),
        ("energy.xlsx", "--target Y1,Y2", 768, [2.91899, 3.18448], "others: X2, X3, X4."),
        ("auto_mpg.data", "--target 1 --features 2,3,4,5,6,7,8", 392, [3.29355], ""),
        ("thermistor_adc.csv", "--target 1 --degree 5", 25, [3.82088], "--features auto"),
        ("thermistor_adc.csv", "--target 1 --features log(c2/(4095-c2)) --degree 4", 25, [0.09543], None),
        ("thermistor_ohms.csv", "--target 1 --features log(c2) --degree 3", 24, [0.83842], None),
        ("ir_distance.csv", "--target cm --features 1/reading", 14, [7.81419], ""),
    ],
)
def test_rmse(trained, datasets, file, options, rows, rmse, warning):
    result = trained(datasets / file, *options.split())
    assert result["rows"] == rows
    assert [output["rmse"] for output in result["outputs"]] == pytest.approx(rmse, abs=6e-6)
    assert result["warnings"] == [] if warning is None else warning in " ".join(result["warnings"])


def test_a_slipped_decimal_point_is_found_by_its_line(refused, datasets):
    assert re.findall(r"line \d+", refused(datasets / "energy_untidy.csv", "--target", "Y1,Y2")) == [
        "line 625"
    ]


@pytest.mark.parametrize(
    ("file", "options"),
    [
        ("power_plant.csv", {"target": "EP"}),
        ("air_quality.csv", {"target": "CO(GT)", "features": AIR, "missing": -200}),
        ("air_quality.csv", {"target": "NOx(GT)", "features": AIR, "missing": -200}),
        ("occupancy_train.txt", {"target": "Light", "ignore": "Occupancy"}),
        ("concrete.csv", {"target": 9}),
        ("auto_mpg.data", {"target": 1}),
        ("esp32_adc.csv", {"target": "Voltage(V)", "features": "Mean"}),
    ],
)
@pytest.mark.parametrize("degree", [None, "auto"])
def test_heavy_tails_are_no_bad_rows(datasets, file, options, degree):
    assert mcugen.train(datasets / file, **options, degree=degree, robust=True).bad_rows == 0


def test_the_target_in_other_units_is_pointed_out(trained, datasets):
    assert '--ignore "in"' in " ".join(trained(datasets / "ir_distance.csv", "--target", "cm")["warnings"])


def test_auto_finds_the_thermistor_and_its_options_can_be_pasted(trained, datasets):
    found = trained(datasets / "thermistor_adc.csv", "--target", 1, "--features", "auto")
    assert found["outputs"][0]["rmse"] < 0.3
    pasted = trained(datasets / "thermistor_adc.csv", "--target", 1, *shlex.split(found["chosen"]))
    assert pasted["outputs"] == found["outputs"]


def test_occupancy_is_scored_on_its_test_file(trained, datasets):
    test = datasets / "occupancy_test.txt"
    result = trained(
        datasets / "occupancy_train.txt", "--target=Occupancy", "--model=logistic", "--test", test
    )
    assert (result["classes"], result["rows"], result["test"]["rows"]) == (["0", "1"], 8143, 2665)
    assert result["test"]["accuracy"] > 0.97 > 0.8 > result["baseline_accuracy"]


def digits(found, certified):
    return min(-math.log10(max(abs(a / b - 1), 1e-16)) for a, b in zip(found, certified, strict=True))


@pytest.mark.parametrize("scaler", ["zscore", "none"])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("Norris", ""),
        ("Pontius", "--degree 2"),
        ("NoInt1", "--no-intercept"),
        ("Filip", "--degree 10"),
        ("Longley", ""),
        ("Wampler1", "--degree 5"),
    ],
)
def test_nist(trained, csv, datasets, name, options, scaler):
    path = datasets / "nist" / f"{name}.dat"
    certified = [float(value) for value in re.findall(r"^ +B\d+ +(\S+)", path.read_text(), re.MULTILINE)]
    columns = {f"v{j}": column for j, column in enumerate(np.loadtxt(path, skiprows=60).T)}
    features = ",".join(list(columns)[1:])
    found = equation(
        trained(csv(columns), "--target=v0", "--features", features, "--scaler", scaler, *options.split())
    )
    if name == "NoInt1":
        assert found.pop(0) == 0
    assert digits(found, certified) >= 9


@pytest.mark.parametrize("size", [1, 100, 10**4, 10**6])
def test_residuals_as_large_as_the_hardest_wampler_set_cost_no_digits(trained, csv, size):
    # Simulated. Sixth differences are orthogonal to every quintic, so each coefficient is exactly 1.
    x = np.arange(21)
    noise = np.convolve(np.resize([1, -1], 15), [1, -6, 15, -20, 15, -6, 1])
    data = csv({"x": x, "y": np.polyval(np.ones(6, dtype=int), x) + size * noise})
    assert digits(equation(trained(data, "--target=y", "--features=x", "--degree=5")), [1] * 6) >= 9
