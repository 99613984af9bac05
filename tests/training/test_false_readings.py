"""Failure codes, counts that wrap, running times and leaks. The data is simulated, unless it is public."""

import json
import re

import numpy as np
import pytest

import mcugen


@pytest.fixture
def log():
    random = np.random.default_rng(7)
    adc, t = random.integers(200, 3900, 120).astype(float), random.uniform(10, 35, 120).round(1)
    return {"adc": adc, "t": t, "y": (3 + 0.01 * adc - 0.2 * t + random.normal(0, 0.04, 120)).round(2)}


@pytest.mark.parametrize(
    ("column", "code", "rows"),
    [
        ("t", -999, [4, 50]),
        ("t", -127, [0]),
        ("y", -200, range(30, 100)),
        ("adc", 65535, [9]),
        ("y", 6553.5, [119]),
        ("adc", -9999, [3, 4, 5]),
    ],
)
def test_a_failure_code_stops_the_fit(refused, trained, csv, log, column, code, rows):
    log[column][list(rows)] = code
    message = refused(csv(log), "--target=y")
    assert f"{column} is {code}, far" in message
    assert "line " + ", ".join(str(row + 2) for row in rows[:5]) in message
    drop, keep = (re.search(f'--{flag} "(.*?)"', message)[1] for flag in ("missing", "keep"))
    mended = trained(csv(log), "--target=y", "--missing", drop)
    assert (mended["rows"], mended["notes"]) == (120 - len(rows), [])
    assert mended["outputs"][0]["rmse"] < 0.05
    assert trained(csv(log), "--target=y", "--keep", keep)["rows"] == 120


def test_codes_are_found_in_test_rows_in_large_tables_and_two_at_a_time(log):
    spoilt = log | {"t": np.r_[-999, -9999, log["t"][2:]]}
    with pytest.raises(mcugen.McugenError, match=r"(?s)--test: t is -9999.*t is -999,"):
        mcugen.train(log, "y", test=spoilt)
    many = {name: np.tile(values, 500) for name, values in log.items()}
    many["t"][41_234] = -127
    with pytest.raises(mcugen.McugenError, match="t is -127"):
        mcugen.train(many, "y")
    assert mcugen.train(many, "y", keep={"t": -127}).rows == 60_000


@pytest.mark.parametrize(
    "x",
    [
        np.repeat([-200, 0, 20, 40, 60], 4),  # set points, one of them in liquid nitrogen
        np.repeat([0, 1000, 65535], 4),
        np.repeat([0, 65535], 6),  # a flag
        np.minimum(np.arange(0, 80_000, 900), 65535),  # a sweep that saturates
        np.maximum(np.arange(-40_000, 32_000, 700), -32768),
        np.array([1, 10, 100, 1000, 9999]),
        np.r_[100 + np.arange(9), 65_000 + np.arange(9)],  # two set points near the rails
    ],
)
def test_honest_extremes_raise_no_alarm(x):
    y = 0.01 * x + np.random.default_rng(0).normal(0, 0.05, len(x))
    assert mcugen.train({"x": x, "y": y}, "y").rows == len(x)


@pytest.mark.parametrize(
    ("bits", "zero", "signed"),
    [
        (8, -90, False),
        (10, 400, True),
        (12, -900, False),
        (20, -9000, False),
        (24, -45_000, False),
        (16, -9000, False),
        (16, 28_000, True),
        (32, -900, False),
    ],
)
def test_a_column_that_wraps_stops_the_fit(refused, trained, csv, bits, zero, signed):
    grams = np.arange(0, 1001, 50)
    half = signed * 2 ** (bits - 1)
    raw = (zero + grams * {8: 0.2, 10: 0.3, 12: 2, 24: 400}.get(bits, 20) + half) % 2**bits - half
    data = csv({"raw": raw, "grams": grams})
    message = refused(data, "--target=grams")
    assert f"raw wraps at 2^{bits}" in message
    assert ("Add" if signed else "Subtract") + f" {2**bits}" in message
    assert trained(data, "--target=grams", "--keep", re.search(r"--keep (\w+)", message)[1])["rows"] == 21


def test_a_minor_input_that_wraps_is_found_too(log):
    gyro = np.random.default_rng(1).integers(-300, 300, 120) % 2**16
    with pytest.raises(mcugen.McugenError, match=r"gyro wraps at 2\^16"):
        mcugen.train(log | {"gyro": gyro}, "y")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("timestamp", 1_700_000_000 + 60 * np.arange(120)),
        ("millis", np.arange(120) % 70 * 250),  # with a reset
        ("Time (s)", np.arange(120) / 10),
        ("stamp", 1_700_000_000_000 + 500 * np.arange(120)),
        ("day", 20240101 + np.arange(120) // 10),
    ],
)
def test_a_running_time_is_left_out_unless_it_is_named(trained, csv, log, name, values):
    data = csv({name: values} | log)
    result = trained(data, "--target=y")
    assert (result["inputs"], result["notes"]) == (
        ["adc", "t"],
        [f"Columns left out: {name} (a running time)."],
    )
    assert trained(data, "--target=y", "--features=1,adc")["inputs"] == [name, "adc"]


def test_a_time_that_is_a_reading_stays(log):
    echo = np.linspace(300, 9000, 120).round()
    assert mcugen.train({"time_us": echo, "t": log["t"], "cm": echo / 58}, "cm").input_names == [
        "time_us",
        "t",
    ]
    assert mcugen.train({"millis": echo, "cm": echo / 58}, "cm").input_names == ["millis"]
    assert "time" in mcugen.train(log | {"time": log["adc"][::-1]}, "y").input_names


@pytest.mark.parametrize("derive", [lambda read, y: read - y, lambda read, y: 100 * (y - read) / y])
def test_a_leak_names_the_derived_column_and_never_the_sensor(trained, csv, log, derive):
    y = np.linspace(0.5, 3, 120).round(3)
    read = (0.1 + 0.99 * y + np.random.default_rng(2).normal(0, 0.01, 120)).round(3)
    columns = {"read": read, "t": log["t"], "y": y}
    assert trained(csv(columns), "--target=y")["warnings"] == []
    warnings = trained(csv(columns | {"other": derive(read, y).round(3)}), "--target=y")["warnings"]
    assert re.findall('--ignore "(.*?)"', " ".join(warnings)) == ["other"]


def test_public_data_raises_only_the_true_alarm(run, refused, datasets):
    assert "--missing -200" in refused(datasets / "air_quality.csv", "--target=CO(GT)")
    alone = refused(datasets / "air_quality.csv", "--target=PT08.S3(NOx)", "--features=NOx(GT)")
    assert "NOx(GT) is -200" in alone and "PT08.S3(NOx)" in alone
    for name, target in ("concrete.csv", 9), ("type_k.csv", "celsius"), ("energy.csv", "Y1"):
        result = json.loads(run("train", datasets / name, "--target", target, "--json").stdout)
        assert not any("running time" in note for note in result["notes"])
