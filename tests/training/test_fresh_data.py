"""What auto chooses, judged between and beyond its rows. The data is simulated, unless it is public."""

import re
import shlex

import numpy as np
import pytest
from consumer import answers
from scipy.signal import lfilter

import mcugen
from mcugen.data import ReadOptions, read_table
from mcugen.model import formula

CELL = {
    "volts": [3.2, 3.58, 3.66, 3.7, 3.73, 3.77, 3.8, 3.84, 3.89, 3.96, 4.03, 4.11, 4.2],
    "percent": [0, 4, 10, 17, 25, 35, 43, 53, 63, 73, 82, 91, 100],
}


def set_points(random):
    """A load cell, perhaps bowed and perhaps warm, with an error of its own at each weight."""
    levels = np.sort(random.choice(60, random.integers(5, 11), replace=False)) * 25.0
    bow, warm = random.choice([0, 3e-5]), random.choice([0, 0.3])

    def read(y, bias, t):
        raw = 380 * (y + bow * y**2 + warm * t + bias + random.normal(0, 0.2, len(y))) + 9000
        return {"raw": raw.round(), **({"t": t} if warm else {}), "y": y}

    at = np.repeat(np.arange(len(levels)), random.integers(4, 25))
    t = random.choice([10, 20, 30], len(at)) + random.normal(0, 0.05, len(at))
    fresh = read(
        random.uniform(levels[0], levels[-1], 400), random.normal(0, 0.5, 400), random.uniform(10, 30, 400)
    )
    return read(levels[at], random.normal(0, 0.5, len(levels))[at], t), fresh, {"degree": 2 if bow else 1}


def drifting_log(random):
    """The second half of a log is its fresh data."""
    rows = random.integers(300, 900)

    def wander(memory):
        return lfilter([np.sqrt(1 - memory**2)], [1, -memory], random.normal(size=4 * rows))[2 * rows :]

    log = {f"x{j}": 20 + wander(random.choice([0.93, 0.99])) for j in range(random.integers(1, 4))}
    log["y"] = sum(log.values()) + 0.4 * wander(0.99) + random.normal(0, 0.08, 2 * rows)
    return {k: v[:rows] for k, v in log.items()}, {k: v[rows:] for k, v in log.items()}, {}


def monotone_table(random):
    text = random.choice(["x", "log(x)", "1/x", "sqrt(x)"])
    x = np.geomspace(0.3, 9, random.integers(9, 30)) if random.random() < 0.5 else np.linspace(0.3, 9, 15)

    def read(at):
        y = formula.evaluate(formula.parse(text), {"x": at})
        return {"x": at, "y": y + random.normal(0, 0.01, len(at))}

    return read(x), read(random.uniform(0.3, 9, 400)), {"features": text}


def error(model, rows):
    predicted = model.scores(np.column_stack([rows[name] for name in model.input_names]))[:, 0]
    return np.sqrt(np.mean((predicted - rows["y"]) ** 2))


@pytest.mark.parametrize("simulate", [set_points, drifting_log, monotone_table])
def test_auto_is_never_much_worse_than_the_simplest_adequate_model(simulate):
    ratios = []
    for seed in range(100, 112):
        rows, fresh, adequate = simulate(np.random.default_rng(seed))
        chosen, known = (mcugen.train(rows, "y", **options) for options in ({"features": "auto"}, adequate))
        ratios.append(error(chosen, fresh) / error(known, fresh))
    assert max(ratios) < 1.5 and np.median(ratios) < 1.02, ratios


def test_auto_is_as_good_as_a_line_on_the_later_rows_of_a_real_log(datasets):
    table = read_table(datasets / "air_quality.csv", ReadOptions(missing=("-200",)))
    names = [name for name in table.names if name.startswith("PT08")] + ["T", "RH", "AH"]
    values = table.numbers([*names, "CO(GT)"])
    early, late = (
        dict(zip([*names, "y"], part.T, strict=True))
        for part in np.split(values[np.isfinite(values).all(axis=1)], [1500])
    )
    assert error(mcugen.train(early, "y", features="auto"), late) < 1.1 * error(
        mcugen.train(early, "y"), late
    )


def test_two_set_points_carry_only_a_line():
    y = np.repeat([0, 500], 40)
    model = mcugen.train(
        {"x": 900 + 7 * y + np.random.default_rng(0).normal(0, 3, 80), "y": y}, "y", features="auto"
    )
    assert model.body.straight


def test_an_input_read_at_two_levels_gets_no_square_and_the_choice_can_be_pasted(trained, csv):
    random = np.random.default_rng(1)
    x, t = random.uniform(1, 3, 200), random.choice([10, 40], 200) + random.normal(0, 0.02, 200)
    data = csv({"x": x, "t": t, "y": (x - 2) ** 2 + 0.01 * t + random.normal(0, 0.01, 200)})
    result = trained(data, "--target=y", "--features=auto")
    assert result["chosen"] == '--features "x,t" --degree "x=2,t=1"'
    assert trained(data, "--target=y", *shlex.split(result["chosen"]))["outputs"] == result["outputs"]


@pytest.mark.parametrize("options", [{"features": "auto"}, {"degree": "auto"}])
def test_auto_never_turns_round_on_a_monotone_table(options):
    percent = mcugen.train(CELL, "percent", **options).scores(np.linspace(3.2, 4.2, 500))[:, 0]
    assert (np.maximum.accumulate(percent) - percent).max() <= 0.1


def test_a_model_that_was_spelled_out_is_told_where_it_turns(trained, csv):
    warnings = " ".join(trained(csv(CELL), "--target=percent", "--degree=3")["warnings"])
    value, volts = map(float, re.search(r"turns round.*?and (\S+) at ([\d.]+)\.", warnings).groups())
    assert value < -5 and 3.3 < volts < 3.5


def test_auto_takes_no_root_at_zero_which_a_float_header_would_refuse():
    x, t = np.arange(0, 300, 5), np.arange(60) * 7 % 31
    model = mcugen.train({"x": x, "t": t, "y": np.sqrt(x) + 0.1 * t}, "y", features="auto", degree=1)
    assert "sqrt(x)" not in model.body.features
    assert all(mcugen.export(model, fixed=fixed).text for fixed in (False, True))


@pytest.mark.parametrize("sign", [1, -1])
def test_a_default_range_stops_before_a_turning_point(sign):
    x = np.linspace(0, 9, 30).round(2)
    model = mcugen.train({"x": sign * x, "y": 100 - (x - 10) ** 2}, "y", degree=2)
    field = mcugen.export(model, fixed=True).summary()["inputs"][0]
    assert 9.8 < max(sign * field["min"], sign * field["max"]) <= 10


@pytest.mark.parametrize("fixed", [False, True])
def test_a_clamp_saturates_the_output_and_changes_nothing_else(need, tmp_path, fixed):
    need("cc")
    model, volts = mcugen.train(CELL, "percent", degree=2), [3.2, 3.4, 3.9, 4.2]
    exact = model.scores(volts)[:, 0]
    assert exact.min() < 0 and exact.max() > 100
    header = mcugen.export(model, fixed=fixed, clamp={"percent": (0, 100)})
    got = [row[0] for row in answers(tmp_path, header, [[each] for each in volts])[0]]
    assert got == pytest.approx(np.clip(exact, 0, 100), abs=0.1) and (min(got), max(got)) == (0, 100)
    for options in {"clamp": "200:300"}, {"clamp": "50:100", "input": "volts=3.2:3.5"}:
        with pytest.raises(mcugen.McugenError, match="--clamp"):
            mcugen.export(model, fixed=fixed, **options)


@pytest.mark.parametrize(
    ("start", "width", "degree"), [(3.5, 0.7, 8), (1.7e9, 600, 1), (-2000, 30, 4), (0, 5, 3)]
)
def test_a_printed_equation_gives_the_models_answers(run, csv, tmp_path, start, width, degree):
    x = np.linspace(start, start + width, 29)
    data = csv({"x": x, "y": 100 / (1 + np.exp(4 - 9 * (x - start) / width))})
    printed = run("train", data, "--target=y", "--degree", degree, "-o", tmp_path / "m.json").stdout
    equation = formula.parse(" ".join(re.search(r"(?s)y = (.*?)\n\n", printed)[1].split()))
    expected = mcugen.load(tmp_path / "m.json").scores(x)[:, 0]
    assert formula.evaluate(equation, {"x": x}) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("repeats", [1, 8])
def test_auto_finds_a_thermistor_in_volts_from_five_baths(repeats):
    def volts(celsius):
        return 5 / (1 + np.exp(3435 * (1 / 298.15 - 1 / (celsius + 273.15))))

    y, between = np.repeat([0, 22, 45, 70, 95], repeats), np.linspace(-5, 100, 50)
    x = (volts(y) + np.random.default_rng(0).normal(0, 0.001, len(y))).round(3)
    model = mcugen.train({"x": x, "y": y}, "y", features="auto")
    assert model.scores(volts(between))[:, 0] == pytest.approx(between, abs=0.15)


@pytest.mark.parametrize("full", [1023, 4095])
@pytest.mark.parametrize("baths", [5, 6, 7])
def test_auto_finds_a_thermistor_from_means_of_counts_as_capture_writes_them(full, baths):
    def counts(celsius):
        return full / (1 + np.exp(3950 * (1 / 298.15 - 1 / (celsius + 273.15))))

    y, between = np.linspace(10, 100, baths), np.linspace(10, 100, 50)
    x = (counts(y) + np.random.default_rng(0).normal(0, 0.1, baths)).round(2)
    model = mcugen.train({"x": x, "y": y}, "y", features="auto")
    assert model.scores(counts(between))[:, 0] == pytest.approx(between, abs=0.1)


def test_a_thermistors_form_does_not_win_six_rows_of_a_parabola_by_luck():
    x = np.geomspace(0.3, 9, 6).round(3)
    for seed in range(6):
        rows = {"x": x, "y": 2 + 5 * x + 0.2 * x**2 + np.random.default_rng(seed).normal(0, 0.2, 6)}
        assert "273.15" not in mcugen.train(rows, "y", features="auto").summary()


def test_degree_auto_gives_a_curve_where_no_polynomial_is_sound():
    ppm = np.array([10, 20, 50, 100, 200, 500, 1000])
    model = mcugen.train({"x": ((ppm / 120) ** -0.4).round(2), "y": ppm}, "y", degree="auto")
    between = np.linspace(0.43, 2.7, 50)
    assert model.scores(between)[:, 0] == pytest.approx(120 * between**-2.5, rel=0.1)


def test_a_power_law_that_auto_chose_has_a_float_header_though_its_corners_are_far_off():
    a, b = np.random.default_rng(0).uniform(0.01, 5, (2, 150)).round(3)
    model = mcugen.train({"a": a, "b": b, "y": a**-1.2 * b**-0.9}, "y", features="auto")
    output = mcugen.export(model).summary()["outputs"][0]
    assert model.outputs[0].form and output["bound"] < 1e-4 * output["max"]


def test_a_power_law_from_a_datasheet_is_not_taken_for_a_bent_divider():
    ppm = np.array([10, 30, 100, 300, 1000, 3000, 10000])
    for scale in range(100, 140, 4):
        model = mcugen.train({"x": ((ppm / scale) ** -0.385).round(3), "y": ppm}, "y", features="auto")
        assert "-x))" not in model.summary()
