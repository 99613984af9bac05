"""From the public files to headers that are verified on simulated chips, with one command."""

import json

import numpy as np
import pytest
from consumer import answers

import mcugen

pytestmark = pytest.mark.thorough

CASES = {
    "health.txt": (["--target", "X1"], 1.5239),
    "power_plant.csv": (["--target", "EP"], 4.55713),
    "energy.xlsx": (["--target", "Y1,Y2"], 2.91899),
    "thermistor_ohms.csv": (["--target", "1", "--features", "log(c2)", "--degree", "3"], 0.83842),
    "ir_distance.csv": (["--target", "cm", "--features", "1/reading"], 7.81419),
    "occupancy_train.txt": (["--target", "Occupancy", "--model", "logistic"], 0.986),
    "robot_sonar.data": (["--target", "5", "--model", "svm"], None),
    "concrete.csv": (["--target", "9", "--model", "mlp", "--hidden", "16"], None),
}


@pytest.mark.parametrize("name", CASES)
def test_build(name, datasets, tmp_path, run, need_chips):
    need_chips("uno,cortex-m0")
    options, score = CASES[name]
    result = json.loads(
        run(
            "build", datasets / name, *options, "--mcu", "uno", "--mcu", "cortex-m0", "-o", tmp_path, "--json"
        ).stdout
    )
    floating, fixed = result["headers"]
    assert floating["passed"] and fixed["passed"]
    assert fixed["on_data"][0] == pytest.approx(score or floating["on_data"][0], rel=0.01)
    for slow, quick in zip(floating["runs"][1:], fixed["runs"][1:], strict=True):
        assert quick["cost"]["ram"] == 0 and quick["cost"]["mean"] < slow["cost"]["mean"]


def test_the_table_puts_the_error_against_the_data_first(datasets, tmp_path, run, need_chips):
    need_chips("uno")
    printed = run("build", datasets / "health.txt", "--target", "X1", "--mcu", "uno", "-o", tmp_path).stdout
    words = [
        "barely predicts",
        "RMSE against the data",
        "rounding bound",
        "worst rounding",
        "simulated: cycles",
        "flash",
        "RAM",
    ]
    places = [printed.index(word) for word in words]
    assert places == sorted(places)


def test_the_thermistor_from_raw_counts(datasets, tmp_path):
    path = datasets / "thermistor_adc.csv"
    celsius, counts = np.loadtxt(path, delimiter=",").T
    header = mcugen.export(
        mcugen.train(path, "1", features="log(c2/(4095-c2))", degree=4), name="m", integer_only=True
    )
    y, in_range = answers(tmp_path, header, np.append(counts, [0, 4095])[:, None])
    assert np.sqrt(np.mean((y[:-2, 0] - celsius) ** 2)) < 0.1
    assert in_range.tolist() == [True] * len(counts) + [False, False]
    assert "_log(" not in header.text
