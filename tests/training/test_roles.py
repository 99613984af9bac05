"""Which columns and rows are fitted, as properties of generated tables. The data is simulated."""

import numpy as np
import pytest

import mcugen

NAMES = [
    "Ts",
    "t",
    "time",
    "Time (s)",
    "ms",
    "seconds",
    "ticks",
    "millis",
    "date",
    "day",
    "id",
    "index",
    "No",
]


def calibration(seed):
    """A second input that matters, read at random, at set points in order, or through a sweep."""
    random = np.random.default_rng(seed)
    rows, kind = int(random.choice([18, 30, 90])), seed % 4
    second = [
        random.uniform(-10, 70, rows).round(1),
        np.repeat([-10, 25, 70], rows // 3),
        np.repeat(np.arange(6) * 10.0, rows // 6),
        random.integers(33_000, 54_000, rows),  # 16-bit counts, in the range of a spreadsheet's dates
    ][kind]
    adc = np.resize(np.linspace(500, 3000, 7), rows).round() + random.integers(-3, 4, rows)
    return adc, second, 0.1 * adc + 3 * second / second.std() + random.normal(0, 0.05, rows)


@pytest.mark.parametrize("seed", range(12))
def test_renaming_a_column_changes_nothing(seed):
    adc, second, y = calibration(seed)
    plain = mcugen.train({"adc": adc, "second": second, "y": y}, "y")
    for name in NAMES if seed % 4 in (0, 3) else NAMES[:2] + NAMES[-5:]:
        renamed = mcugen.train({"adc": adc, name: second, "y": y}, "y")
        assert renamed.input_names == ["adc", name]
        assert (renamed.body.layers, renamed.outputs) == (plain.body.layers, plain.outputs)


@pytest.mark.parametrize("name", ["Ts", "temperature", "stamp"])
def test_a_column_that_rises_on_every_row_stays_only_if_it_matters(name):
    random = np.random.default_rng(0)
    adc, ramp = random.integers(200, 3900, 60), np.linspace(20, 40, 60).round(2)
    for gain, inputs in (0.05, ["adc", name]), (0, ["adc"]):
        y = 0.01 * adc + gain * ramp + random.normal(0, 0.04, 60)
        assert mcugen.train({"adc": adc, name: ramp, "y": y}, "y").input_names == inputs


SERIALS = {
    "long": [str(2**60 + n) for n in range(4)],
    "hexadecimal": ["12A7", "12E3", "12E4", "12000"],
    "lots": ["3.1", "3.10", "3.100", "3.2"],
    "padded": ["0041", "0042", "0043", "0100"],
}


@pytest.mark.parametrize("form", ["csv", "semicolons", "pairs", "json", "memory"])
@pytest.mark.parametrize("kind", SERIALS)
def test_identifiers_survive_from_the_file_to_the_record(kind, form, tmp_path):
    rows = [
        (serial, 500 + 10 * kpa + k, kpa)
        for k, serial in enumerate(SERIALS[kind])
        for kpa in range(0, 251, 50)
    ]
    line, heading = {
        "csv": ("{},{},{}", "serial,adc,kpa\n"),
        "semicolons": ("{};{};{}", "serial;adc;kpa\n"),
        "pairs": ("serial={} adc={} kpa={}", ""),
        "json": ('{{"serial": "{}", "adc": {}, "kpa": {}}}', ""),
        "memory": ("", ""),
    }[form]
    (data := tmp_path / "tray.txt").write_text(heading + "".join(line.format(*row) + "\n" for row in rows))
    if form == "memory":
        data = dict(zip(["serial", "adc", "kpa"], map(list, zip(*rows, strict=True)), strict=True))
    model = mcugen.train(data, "kpa", unit="serial")
    units = mcugen.calibrate(model, data).units
    assert [unit.name for unit in units] == SERIALS[kind] and len({unit.serial for unit in units}) == 4
    assert [unit.name for unit in mcugen.calibrate(model, data, serial=SERIALS[kind][1]).units] == [
        SERIALS[kind][1]
    ]


@pytest.mark.parametrize("seed", range(8))
def test_equal_fits_get_equal_scores(seed):
    random = np.random.default_rng(seed)
    grams = np.repeat(np.linspace(0, 1000, 4 + seed), 10) if seed % 2 else random.uniform(0, 1000, 40)
    rows = {"raw": np.round(9000 + 380 * grams + random.normal(0, 30, len(grams))), "g": grams}
    line, curve = mcugen.train(rows, "g"), mcugen.train(rows, "g", model="curve")
    same = np.allclose(curve.predict(rows), line.predict(rows), atol=1e-6)
    assert same == (curve.outputs[0].cv_rmse == pytest.approx(line.outputs[0].cv_rmse, rel=1e-6))
    assert same or seed % 2  # through few set points, the means may predict better
    assert mcugen.train(rows, "g", features="auto").body.straight


def test_whole_numbers_that_an_input_follows_are_a_quantity():
    kg = np.repeat(np.arange(6), 10)
    counts = np.round(8000 + 21_000 * kg + np.random.default_rng(0).normal(0, 30, 60))
    assert mcugen.train({"counts": counts, "kg": kg}, "kg", model="auto").predict([60_500]) == pytest.approx(
        [2.5], abs=0.01
    )
    assert mcugen.train({"counts": counts, "kg": kg * 5 % 6 * 2 % 5}, "kg", model="tree").classes


STATISTICS = {
    "sums and ranges": [np.sum, np.ptp],
    "means": [np.mean],
    "a mean, a least and a greatest": [np.min, np.mean, np.max],
    "deviations": [lambda column: np.std(column, ddof=1)],
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", STATISTICS)
def test_statistics_below_an_empty_row_are_never_fitted(kind, seed, tmp_path):
    random = np.random.default_rng(seed)
    x = random.integers(20, 900, 5 + 4 * seed)
    y = np.round(0.2 * x + random.normal(0, 0.3, len(x)), 1)
    table = "x,y\n" + "".join(f"{a},{b}\n" for a, b in zip(x, y, strict=True))
    below = "".join(f"{each(x):.2f},{each(y):.2f}\n" for each in STATISTICS[kind])
    (tmp_path / "d.csv").write_text(f"{table},\n{below}")
    assert mcugen.train(tmp_path / "d.csv", "y").body == mcugen.train({"x": x, "y": y}, "y").body


def test_other_rows_that_stand_apart_are_never_fitted_silently(tmp_path):
    path, low, high = tmp_path / "d.csv", "1,10\n2,21\n3,30\n", "4,41\n5,50\n"
    path.write_text(f"x,y\n{low}\n{high}")
    assert "taken to go on below the empty line 5" in " ".join(mcugen.train(path, "y").summary().split())
    path.write_text(f"x,y\n{low}\n1st fit,2x^2+1\n2nd fit,3x+7\n")
    assert mcugen.train(path, "y").rows == 3
    path.write_text(f"# low range\nx,y\n{low}# divider fitted\n{high}")
    with pytest.raises(mcugen.McugenError, match="holds 2 tables"):
        mcugen.train(path, "y")


def test_both_headers_of_a_long_name_are_written(tmp_path, need):
    need("cc")
    name = "Carbon monoxide concentration reference analyser (ppm)"
    built = mcugen.build({"adc": np.arange(9.0), name: np.arange(9.0) ** 1.1}, 2, tmp_path)
    assert sorted(path.stem[-6:] for path in built.headers) == ["_fixed", "_float"]
