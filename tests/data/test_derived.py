"""--derive: a computed column, and a model that computes it again from the table that it came from."""

import numpy as np
import pytest

import mcugen

pytestmark = pytest.mark.filterwarnings("ignore::mcugen.McugenWarning")

DIVIDER = "adc=4095*ohms/(ohms+10000)"
CELSIUS = np.arange(-40, 126, 5.0)


def ohms_at(celsius):
    return 10000 * np.exp(3950 * (1 / (celsius + 273.15) - 1 / 298.15))


def counts_at(celsius):
    return 4095 / (1 + 10000 / ohms_at(celsius))


def written(path, header, *columns):
    np.savetxt(path, np.column_stack(columns), delimiter=",", header=header, comments="", fmt="%.10g")
    return path


@pytest.fixture
def sheet(tmp_path):
    return written(tmp_path / "ntc.csv", "celsius,ohms", CELSIUS, ohms_at(CELSIUS))


@pytest.fixture
def model(sheet):
    return mcugen.train(sheet, "celsius", derive=DIVIDER, model="curve")


def test_the_derived_column_stands_in_for_those_that_it_reads(model, sheet):
    assert model.input_names == ["adc"]
    assert model.predict(counts_at(CELSIUS[1:] - 2)) == pytest.approx(CELSIUS[1:] - 2, abs=0.05)
    assert mcugen.train(sheet, "celsius", derive=DIVIDER, features="adc,ohms").input_names == ["adc", "ohms"]


def test_a_saved_model_takes_either_column(model, sheet, run, tmp_path):
    model.save(path := tmp_path / "m.json")
    assert mcugen.predict(path, sheet) == pytest.approx(CELSIUS, abs=1e-6)
    assert mcugen.predict(path, {"adc": [2047.5], "ohms": [1]}) == pytest.approx([25], abs=1e-6)
    for typed in ("ohms=10000", "adc=2047.5", "2047.5"):
        assert float(run("predict", path, typed).stdout.split()[1]) == pytest.approx(25, abs=1e-6)
    drawn = mcugen.load(path).plot(sheet).axes[0]
    assert "adc" in drawn.get_xlabel()


@pytest.mark.parametrize("column", ["ohms", "adc"])
def test_test_rows_may_have_either_column(column, sheet, tmp_path):
    between = CELSIUS[1:] - 2
    test = written(
        tmp_path / "t.csv",
        f"celsius,{column}",
        between,
        (ohms_at if column == "ohms" else counts_at)(between),
    )
    model = mcugen.train(sheet, "celsius", derive=DIVIDER, model="curve", test=test)
    assert model.test_rows == len(between) and model.outputs[0].test_worst < 0.05


def test_columns_build_on_each_other_and_the_target_can_be_one(sheet):
    steps = {"ratio": "ohms/(ohms+10000)", "adc": "4095*ratio", "kelvin": "celsius+273.15"}
    model = mcugen.train(sheet, "kelvin", derive=steps, model="curve", test=sheet)
    assert model.input_names == ["adc"] and model.outputs[0].test_worst < 1e-6
    assert model.predict(sheet) == pytest.approx(CELSIUS + 273.15)


def test_a_file_with_no_header_and_several_files(tmp_path):
    halves = [written(tmp_path / f"{k}.csv", "", CELSIUS[k::2], ohms_at(CELSIUS[k::2])) for k in (0, 1)]
    model = mcugen.train(halves, "c1", derive="adc=4095*c2/(c2+10000)", model="curve")
    assert model.predict(halves[1]) == pytest.approx(CELSIUS[1::2], abs=1e-6)
    assert model.predict([2047.5]) == pytest.approx([25], abs=1e-6)


def test_a_missing_reading_stays_missing_and_a_result_is_no_code():
    data = {"y": [1, 2, 3, 4, 5, 6], "mv": [10, 20, 0, 40, 50, 60]}
    model = mcugen.train(data, "y", derive="x=mv-20", missing=0)
    assert model.rows == 5
    np.testing.assert_allclose(model.predict(data), [1, 2, np.nan, 4, 5, 6])


def test_a_fleet_is_calibrated_from_the_same_columns():
    rng, unit, y = np.random.default_rng(0), np.repeat(np.arange(12), 6), np.tile(np.arange(6.0) * 10, 12)
    mv = y * rng.normal(1, 0.02, 12)[unit] + rng.normal(0, 1, 12)[unit] + rng.normal(0, 0.01, 72)
    model = mcugen.train({"sn": unit, "mv": mv, "y": y}, "y", unit="sn", derive="counts=100*mv")
    by_source, direct = (
        mcugen.calibrate(model, {"sn": unit[:6], "y": y[:6], **column}).units[0].record
        for column in ({"mv": mv[:6]}, {"counts": 100 * mv[:6]})
    )
    assert by_source and by_source == direct


def test_data_with_neither_column_is_told_of_both(model):
    with pytest.raises(mcugen.McugenError, match=r"no column 'adc'.*can derive adc=4095\*ohms"):
        model.predict({"volts": [1]})


def test_other_units_are_refused():
    model = mcugen.train({"y": [1, 2, 3], "u": ["1 mV", "2 mV", "3 mV"]}, "y", derive="x=2*u")
    with pytest.raises(mcugen.McugenError, match="trained on mV"):
        model.predict({"u": ["1 V"]})


@pytest.mark.parametrize(
    ("derive", "message"),
    [
        ("ohms=2*ohms", "new name"),
        ("adc=ohm*2", "no column 'ohm'"),
        ("adc", "NAME=FORMULA"),
        ("adc=5", "constant"),
        ("x=1/(celsius-25)", "undefined at .*line 15"),
    ],
)
def test_a_bad_column_is_refused(derive, message, sheet):
    with pytest.raises(mcugen.McugenError, match=message):
        mcugen.train(sheet, "celsius", derive=derive)


@pytest.mark.thorough
def test_build_and_verify_take_the_datasheets_own_table(sheet, run, tmp_path, need):
    need("cc")
    out, picture = tmp_path / "out", tmp_path / "fit.png"
    run(
        "build",
        sheet,
        "--target=celsius",
        "--derive",
        DIVIDER,
        "--model=curve",
        "--fixed",
        "--plot",
        picture,
        "-o",
        out,
    )
    verified = mcugen.verify(out / "celsius.json", out / "celsius.h", data=sheet, max_error=0.1)
    assert verified.passed and verified.on_data.rows == len(CELSIUS) and picture.exists()
