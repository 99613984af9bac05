"""A step of --input is the instrument's own: --max-error is held apart from it, and its cost is stated."""

import numpy as np
import pytest
from consumer import answers

import mcugen

DIVIDER = "adc=4095*ohms/(ohms+10000)"


def celsius_at(adc):
    return 1 / (1 / 298.15 + np.log(adc / (4095 - adc)) / 3950) - 273.15


@pytest.fixture(scope="module")
def sheet():
    celsius = np.arange(-40, 126.0)
    return {"celsius": celsius, "ohms": 10000 * np.exp(3950 * (1 / (celsius + 273.15) - 1 / 298.15))}


@pytest.fixture(scope="module")
def header(sheet):
    model = mcugen.train(sheet, "celsius", derive=DIVIDER, model="curve")
    return mcugen.export(model, name="m", fixed=True, input="adc=::1", max_error=0.02)


def test_whole_counts_keep_the_budget_and_any_temperature_keeps_the_stated_cost(header, tmp_path):
    counts = np.arange(142.0, 3996)
    y, _ = answers(tmp_path, header, counts[:, None])
    assert abs(y[:, 0] - celsius_at(counts)).max() <= 0.02
    cost = max(abs(y[:, 0] - celsius_at(counts + half)).max() for half in (-0.5, 0.5))
    assert 0.1 < cost <= header.contract.given_steps.bounds[0] < 1.5 * cost


def test_verify_holds_the_rest_of_the_error_to_the_budget(header, sheet, tmp_path):
    (path := tmp_path / "m.h").write_text(header.text)
    result = mcugen.verify(header.design.model, path, data=sheet, max_error=0.02)
    assert result.passed and result.on_data.worst_errors[0] > 0.1
    # This row is off by less than a step costs at the hot end, and must fail all the same.
    off = {**sheet, "celsius": sheet["celsius"] + 0.05 * (sheet["celsius"] == 25)}
    (failure,) = mcugen.verify(header.design.model, path, data=off, max_error=0.02).failures
    assert "worst error" in failure


@pytest.mark.thorough
def test_a_datasheets_table_builds_in_counts(datasets, run, tmp_path):
    options = [
        "--target=celsius",
        "--derive",
        DIVIDER,
        "--model=curve",
        "--input=adc=::1",
        "--max-error=0.05",
    ]
    built = run("build", datasets / "ntc_table.csv", *options, "-o", tmp_path)
    assert "apart from the steps of --input" in built.stdout and "with what the steps" in built.stdout
    assert "with the rounding of readings to their steps" in (tmp_path / "celsius_fixed.h").read_text()
