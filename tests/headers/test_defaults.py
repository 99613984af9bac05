"""Ranges, steps, tolerances and refusals, as export chooses them."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

import mcugen

RNG = np.random.default_rng(0)
NOISE = RNG.normal(size=41)


def summary(x, y=None, fixed=True, features=None, degree=1, **options):
    x = np.array(x, dtype=float)
    y = (x - x.min()) / np.ptp(x) * 100 + NOISE if y is None else y
    return mcugen.export(
        mcugen.train({"x": x, "y": y}, "y", features=features, degree=degree), fixed=fixed, **options
    ).summary()


def ends(result):
    return result["inputs"][0]["min"], result["inputs"][0]["max"]


@pytest.mark.parametrize("fixed", [False, True])
@pytest.mark.parametrize(
    ("low", "high", "decimals", "expected"),
    [
        (-10, 30, 2, (-20, 40)),
        (400, 800, 0, (300, 900)),
        (100, 980, 0, (1, 1022)),
        (300, 3900, 0, (1, 4094)),
        (0, 1000, 0, (-250, 1022)),
    ],
)
def test_a_range_is_a_quarter_wider_but_stays_off_the_rails(low, high, decimals, expected, fixed):
    x = np.linspace(low, high, 41)
    x[1] = round(x[1] + 0.01, decimals)
    assert ends(summary(x, fixed=fixed)) == expected


def test_means_of_counts_stay_off_the_rails_once_their_step_is_known():
    means = np.linspace(100.37, 980.12, 41).round(2)
    assert ends(summary(means, input="x=::1")) == (1, 1022)
    assert ends(summary(means))[1] > 1023  # they could be hectopascals


@pytest.mark.parametrize(
    ("x", "missing", "options", "expected"),
    [
        (np.arange(10, 91, 2), ["-1", "99"], {}, (1, 98)),
        (np.arange(10, 91, 2), ["5", "-999"], {"fixed": False}, (6, 110)),
        (np.arange(-400, 801, 30) / 10 + 0.1, ["85", "-50"], {}, (-49.9, 84.9)),
        (np.arange(10, 91, 2), ["100"], {"input": "x=::4", "tolerance": 3}, (4, 96)),
        (np.arange(10, 91, 2), ["100"], {"input": "x=0:100"}, (0, 100)),
    ],
)
def test_a_default_range_stays_off_the_codes_of_a_missing_reading(x, missing, options, expected):
    model = mcugen.train({"x": x, "y": x + NOISE}, "y", missing=missing)
    assert ends(mcugen.export(model, **{"fixed": True, **options}).summary()) == expected


def test_a_range_goes_at_most_halfway_to_a_pole():
    x = np.linspace(1.5, 99.5, 41)
    low, _ = ends(summary(x, NOISE + np.log(x) / 100, features="log(x)"))
    assert 0.75 <= low < 0.8


def test_a_curve_is_not_followed_far_beyond_its_data():
    x = np.linspace(-10, 10, 41)
    low, high = ends(summary(x, x**5 + NOISE, degree=5))
    assert 10.2 <= high == -low <= 10.4  # 10.37^5 is a tenth of the span beyond the data


@pytest.mark.parametrize(
    ("x", "step", "c_type", "field"),
    [
        (np.arange(41), 1, "int16_t", "x"),
        (np.arange(41) * 200_000, 1, "int32_t", "x"),
        (3e9 + np.arange(41), 1, "uint32_t", "x"),
        (np.round(21.37 + np.arange(41) * 0.13, 2), 0.01, "int16_t", "x_x100"),
        (np.float32(np.linspace(7, 12, 41) + 0.1), 0.001, "int16_t", "x_x1000"),
        (np.arange(41) * 1e11, 10_000, "int32_t", "x_div10000"),
    ],
)
def test_steps(x, step, c_type, field):
    (made,) = summary(x)["inputs"]
    if step == 10_000:
        assert made["step"] >= step and made["field"] == f"x_div{made['step']:.0f}"
    else:
        assert (made["step"], made["type"], made["field"]) == (step, c_type, field)


def test_given_ranges_and_steps_are_kept():
    result = summary(np.arange(41), input="x=-0.3:50:1/256", output="y=0.01")
    assert [(each["field"], each["step"]) for each in result["inputs"] + result["outputs"]] == [
        ("x_q8", 1 / 256),
        ("y_x100", 0.01),
    ]
    assert ends(result) == (-77 / 256, 50)


@pytest.mark.parametrize(("noise", "share"), [(10, 1e-3), (0.1, None), (0, 1e-5)])
def test_the_tolerance_is_a_tenth_of_the_rmse_within_limits(noise, share):
    model = mcugen.train({"x": np.arange(41), "y": np.arange(41) * 2.5 + noise * NOISE}, "y")
    (output,) = model.outputs
    expected = output.rmse / 10 if share is None else (output.max - output.min) * share
    assert mcugen.export(model, fixed=True).summary()["outputs"][0]["tolerance"] == pytest.approx(expected)


def test_a_coarse_output_step_loosens_only_a_default():
    (output,) = summary(np.arange(41), output="y=1")["outputs"]
    assert 0.49 <= output["bound"] <= output["tolerance"] < 0.7
    with pytest.raises(
        mcugen.McugenError, match=r"tolerance of 0.1: the best bound within reach is 0\.5.*--output step"
    ):
        summary(np.arange(41), output="y=1", tolerance=0.1)


def test_a_given_input_step_is_reported_apart_from_the_tolerance():
    made = summary(np.linspace(0, 40, 41) + 0.01, input="x=0:50:1")
    assert made["outputs"][0]["bound"] <= made["outputs"][0]["tolerance"] < 0.1
    assert made["given_steps"]["bounds"][0] == pytest.approx(1.25, abs=0.1)


def test_unix_times_are_refused_in_float_and_build_goes_on(tmp_path, run):
    (tmp_path / "d.csv").write_text(
        "time,y\n" + "".join(f"{1_700_000_000 + 7 * k},{k + NOISE[k]}\n" for k in range(41))
    )
    result = run("build", tmp_path / "d.csv", "--target", "y", "-o", tmp_path)
    assert "Merely rounding time to a float32" in result.stderr and "Verified" in result.stdout
    assert sorted(path.name for path in tmp_path.glob("*.h")) == ["y_fixed.h"]


def test_a_very_tight_tolerance_takes_wide_arithmetic(table, tmp_path):
    model = mcugen.train(table, "y", features="a,log(b)", degree=2)
    header = mcugen.export(model, tmp_path / "m.h", fixed=True, tolerance=1e-7)
    assert header.design.bounds[0] <= 1e-7 and mcugen.verify(model, tmp_path / "m.h").passed


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--input", "aa=0:1"], "no input 'aa'. Did you mean 'a'"),
        (["--input", "a=5:1"], "is empty"),
        (["--input", "a=1"], "NAME=MIN:MAX"),
        (["--input", "a=1:nan"], "not a usable number"),
        (["--input", "a=1:9:0"], "more than zero"),
        (["--input", "a=1:1e12:1"], "more than 32 bits"),
        (["--input", "a=1:1e40"], "other units"),
        (["--input", "b=-1:900"], "log(b) is not defined"),
        (["--tolerance", "-1"], "more than zero"),
        (["--tolerance", "1e-30"], "more than 64 bits"),
        (["--output", "z=1"], "no output 'z'"),
        (["--mcu", "unp"], "Unknown chip 'unp'. There are atmega328p"),
        (["--labels"], "for classifiers"),
    ],
)
def test_bad_options_name_their_cause_and_leave_the_old_header(arguments, cause, table, tmp_path, run):
    mcugen.train(table, "y", features="a,log(b)").save(tmp_path / "m.json")
    (tmp_path / "m.h").write_text("old")
    assert (
        cause
        in run("export", tmp_path / "m.json", "--fixed", "-o", tmp_path / "m.h", *arguments, status=2).stderr
    )
    assert (tmp_path / "m.h").read_text() == "old"


def test_the_chip_and_the_aim_never_change_the_interface(table):
    model = mcugen.train(table, "y", degree=3)
    results = [
        mcugen.export(model, fixed=True, mcu=chip, optimize=aim).summary()
        for chip in ("uno", "m3")
        for aim in ("speed", "size")
    ]
    for result in results:
        del result["outputs"][0]["bound"]
        result["functions"] = list(result["functions"])
    assert all(result == results[0] for result in results)


def test_the_same_model_and_options_give_the_same_bytes(table, tmp_path):
    mcugen.train(table, "y", features="log(a),b,t", degree=2).save(tmp_path / "m.json")
    for seed in "12":
        command = [
            sys.executable,
            "-m",
            "mcugen",
            "export",
            tmp_path / "m.json",
            "--fixed",
            "--json",
            "-o",
            tmp_path / seed / "m.h",
        ]
        printed = subprocess.run(
            command, env={**os.environ, "PYTHONHASHSEED": seed}, capture_output=True, check=True
        )
        assert json.loads(printed.stdout)["name"] == "m"
    first, second = ((tmp_path / seed / "m.h").read_text() for seed in "12")
    assert first == second and str(tmp_path) not in first
