"""Every public file trains as it comes. tests/training compares the fits with the published ones."""

import json

import numpy as np
import pytest

from mcugen.data import read_table

AIR = "PT08.S1(CO),PT08.S2(NMHC),PT08.S3(NOx),PT08.S4(NO2),PT08.S5(O3),T,RH,AH"
FILES = {  # the options, then the rows and the inputs that training should find
    "health.txt": ("--target X1", 53, 4),
    "houses.txt": ("--target 3", 47, 2),
    "power_plant.csv": ("--target EP", 9568, 4),
    "air_quality.csv": (f"--target CO(GT) --features {AIR} --missing -200", 7344, 8),
    "energy.csv": ("--target Y1,Y2", 768, 8),
    "energy.xlsx": ("--target Y1,Y2", 768, 8),
    "energy_untidy.csv": ("--target Y1,Y2 --robust", 767, 8),  # line 625 has 6366 for 6.366
    "concrete.csv": ("--target 9", 1030, 8),
    "auto_mpg.data": ("--target 1", 392, 7),
    "thermistor_adc.csv": ("--target 1 --degree 5", 25, 1),
    "thermistor_ohms.csv": ("--target 1 --features log(c2) --degree 3", 24, 1),
    "ir_distance.csv": ("--target cm --features 1/reading", 14, 1),
    "esp32_adc.csv": ("--target Voltage(V) --features Mean", 33, 1),
    "occupancy_train.txt": ("--target Occupancy --model logistic", 8143, 5),
    "occupancy_test.txt": ("--target Occupancy --model logistic", 2665, 5),
    "robot_sonar.data": ("--target 5 --model logistic", 5456, 4),
    "ntc_table.csv": ("--target celsius", 34, 1),
    "settling_log.csv": ("--target kpa", 270, 2),
    "slow_probe_train.csv": ("--target ph", 3000, 2),
    "slow_probe_test.csv": ("--target ph", 3000, 2),
    "type_k.csv": ("--target celsius", 1573, 1),
    "pressure_fleet.csv": ("--target kpa --features bridge,tadc", 2400, 2),
    "pressure_check.csv": ("--target kpa --features bridge,tadc", 1760, 2),
}


def test_no_file_is_forgotten(datasets):
    assert {path.name for path in datasets.glob("*.*")} - {"README.md"} == set(FILES)


@pytest.mark.parametrize("name", FILES)
def test_trains_and_predicts(run, datasets, tmp_path, name):
    options, rows, inputs = FILES[name]
    model = tmp_path / "model.json"
    result = json.loads(run("train", datasets / name, *options.split(), "-o", model, "--json").stdout)
    assert (result["rows"], len(result["inputs"])) == (rows, inputs)
    answers = run("predict", model, datasets / name).stdout.splitlines()[1:]
    assert len(answers) == read_table(datasets / name).rows
    assert sum(line != '""' for line in answers) >= rows


def test_the_workbook_and_its_csv_agree(datasets):
    book, text = (read_table(datasets / f"energy.{ending}") for ending in ("xlsx", "csv"))
    assert book.names == text.names
    np.testing.assert_allclose(book.numbers(book.names), text.numbers(text.names), atol=0.0051)
