"""--inverse and --threshold give the first reading whose answer reaches a level, by predict's own bits."""

import re

import numpy as np
import pandas as pd
import pytest
from consumer import STRICT, compile_c, examined, first_few, run_c
from fleets import scales, thermistors

import mcugen
from mcugen.errors import McugenError
from mcugen.spec import contract as contracts

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def fitted(function, low=0, high=1000, noise=0.05, **options):
    x = np.linspace(low, high, 60).round()
    y = function(x) + np.random.default_rng(0).normal(0, noise, len(x))
    return mcugen.train(pd.DataFrame({"adc": x.astype(int), "out": y}), target="out", **options)


def bowed(seed):
    """A monotone polynomial that rises or falls, and options under which its rounding is coarse."""
    rng = np.random.default_rng(seed)
    low, span = int(rng.integers(-3000, 3000)), int(rng.choice([900, 4000, 70_000]))
    gain, bow = rng.choice([-1, 1]) * rng.uniform(20, 200), rng.uniform(-0.3, 0.6)
    model = fitted(
        lambda x: gain * ((x - low) / span + bow * ((x - low) / span) ** 2),
        low,
        low + span,
        degree=int(rng.integers(1, 4)),
    )
    options = {"input": {"adc": (low, low + span)}, "tolerance": abs(gain) / rng.choice([100, 2000])}
    return model, options | {"trim": seed % 2 == 1, "mcu": str(rng.choice(["uno", "cortex-m0"]))}


def against_a_sweep(folder, header, setup=""):
    """Every level, against one pass over every reading. Gives the levels, the misses and the steps back."""
    (folder / "p.h").write_text(header.text)
    (x,), (y,) = header.contract.inputs, header.contract.outputs
    cal = "&cal, " if header.contract.calibration else ""
    body = f"""
        {"p_cal_t cal; p_cal_nominal(&cal);" if cal else ""} {setup}
        p_input_t x, got; p_output_t y, level;
        #define AT(reading) (x.{x.member} = (reading), p_predict({cal}&x, &y), (long long)y.{y.member})
        const long long low = {x.counts[0]}, high = {x.counts[1]};
        const long long at_low = AT(low), rises = at_low < AT(high);
        long long best = AT(rises ? low : high) - 3, levels = 0, misses = 0, back = 0;
        for (long long n = 0; n <= high - low; n++) {{
            const long long reading = rises ? low + n : high - n, answer = AT(reading);
            for (back += answer < best; best < answer; levels++) {{
                level.{y.member} = ++best;
                misses += !p_inverse({cal}&level, &got) || got.{x.member} != reading;
            }}
        }}
        level.{y.member} = best + 1;
        misses += p_inverse({cal}&level, &got);
        printf("%lld %lld %lld", levels, misses, back);"""
    return tuple(map(int, run_c(folder, "p.h", body)))


TRIM = """p_input_t at = {P_MIN_INPUT_ADC}; p_output_t known; p_predict(&cal, &at, &known);
          *(int16_t *)&known += 37; if (!p_trim_zero(&cal, &at, &known)) return 1;"""


@pytest.mark.parametrize("seed", first_few(range(10), 2))
def test_inverse_gives_the_first_reading_for_every_level(tmp_path, seed):
    model, options = bowed(seed)
    header = mcugen.export(model, name="p", inverse=True, **options)
    levels, misses, _ = against_a_sweep(tmp_path, header, TRIM if options["trim"] else "")
    assert levels > 50
    assert misses == 0
    assert examined(header).failures == []


@pytest.fixture(scope="module")
def stepping_back():
    """A trimmed parabola, whose two products round apart."""
    model = fitted(lambda x: x / 700 - (x / 9000) ** 2, 0, 40_000, degree=2)
    return mcugen.export(model, name="p", inverse=True, trim=True, input={"adc": (0, 40_000)}, tolerance=0.1)


def test_it_is_exact_where_predict_steps_backwards(tmp_path, stepping_back):
    _, misses, back = against_a_sweep(tmp_path, stepping_back)
    assert back > 0
    assert misses == 0


def verified_after(folder, header, pattern, replacement):
    """With the edit sealed, so that only running the header can find it."""
    code, count = re.subn(pattern, replacement, header.text[: header.text.rindex("\n/* For `mcugen verify`")])
    assert count
    (folder / "p.h").write_text(contracts.sealed(code, header.contract))
    return "\n".join(mcugen.verify(header.design.model, folder / "p.h").failures)


def test_verify_catches_a_plain_bisection_of_such_a_predict(tmp_path, stepping_back):
    assert "reading reaches that" in verified_after(tmp_path, stepping_back, r"\+ slack", "+ 0 * slack")


@pytest.fixture(scope="module")
def thermometer():
    model = fitted(lambda x: 120 - x / 6 + (x / 200) ** 2, degree=2)
    return mcugen.export(model, name="p", inverse=True, threshold={"hot": 85, "cold": 0.0049})


@pytest.mark.parametrize(
    ("pattern", "replacement", "said"),
    first_few(
        [
            (r"(P_AT_HOT \d+)", r"\1 + 1", "P_AT_HOT is"),
            (r"(P_AT_HOT \d+)", r"\1 - 1", "P_AT_HOT is"),
            (r" >= y\)", " > y)", "inverse: For"),
            (r"return answered && ", "return answered || ", "inverse: For"),
        ],
        1,
    ),
)
def test_verify_catches_a_reading_that_is_one_off(tmp_path, thermometer, pattern, replacement, said):
    assert said in verified_after(tmp_path, thermometer, pattern, replacement)


def test_a_threshold_is_where_predict_crosses_it(tmp_path, thermometer):
    (tmp_path / "p.h").write_text(thermometer.text)
    (field,) = thermometer.contract.outputs
    body = f"""for (int adc = P_MIN_INPUT_ADC; adc <= P_MAX_INPUT_ADC; adc++) {{
        p_input_t x = {{adc}}; p_output_t y; p_predict(&x, &y);
        printf("%ld %d %d ", (long)y.{field.member}, adc <= P_AT_HOT, adc <= P_AT_COLD); }}"""
    y, hot, cold = np.array(run_c(tmp_path, "p.h", body), dtype=int).reshape(-1, 3).T
    assert hot.tolist() == [int(each) * field.step >= 85 for each in y]
    assert cold.tolist() == (y * float(field.step) >= 0.0049).tolist()
    assert list(thermometer.summary()["thresholds"]) == ["P_AT_HOT", "P_AT_COLD"]


@pytest.mark.thorough
@pytest.mark.parametrize("kind", ["plain", "trim", "scales", "thermistors", "clamped", "tree"])
def test_chips_give_the_same_readings(tmp_path, thermometer, stepping_back, kind):
    def exported(model, **options):
        return mcugen.export(model, name="p", inverse=True, **options)

    header = {
        "plain": lambda: thermometer,
        "trim": lambda: stepping_back,
        "scales": lambda: exported(mcugen.train(scales(20), target="grams", unit="serial")),
        "thermistors": lambda: exported(
            mcugen.train(thermistors(20), target="celsius", unit="serial", features="log(ohms)", degree=2)
        ),
        "clamped": lambda: exported(fitted(lambda x: x / 4e4, 0, 8e6), clamp={"out": (20, 150)}, trim=True),
        "tree": lambda: exported(fitted(lambda x: x / 2, model="tree"), threshold="half=250"),
    }[kind]()
    result = examined(header, ("uno", "cortex-m0"))
    assert result.failures == []
    assert not any(run.too_large for run in result.runs)
    (tmp_path / "p.h").write_text(header.text)
    (tmp_path / "use.c").write_text('#include "p.h"\n')
    for compiler in (["cc", "-std=c99"], ["clang++", "-xc++"], ["avr-gcc", "-mmcu=atmega328p", "-Os"]):
        compile_c([*compiler, *STRICT, "-c", "use.c"], tmp_path)


def test_a_model_that_turns_is_refused_with_the_place_and_a_range_that_works():
    model = fitted(lambda x: -(((x - 700) / 50) ** 2), noise=0, degree=2)
    with pytest.raises(McugenError, match=r'not monotone.* turns at adc = 700\..* --input "adc=0:700"$'):
        mcugen.export(model, inverse=True, input="adc=0:1000")
    assert examined(mcugen.export(model, inverse=True, input="adc=0:700")).failures == []


def test_a_fleet_is_refused_if_some_record_could_turn():
    rng = np.random.default_rng(0)
    rows = [
        (serial, raw, gain * raw + rng.normal(0, 0.01))
        for serial, gain in enumerate(rng.normal(1, 1, 20))
        for raw in range(0, 1000, 200)
    ]
    model = mcugen.train(pd.DataFrame(rows, columns=["serial", "raw", "y"]), target="y", unit="serial")
    with pytest.raises(McugenError, match=r"every record.* can turn at raw ="):
        mcugen.export(model, inverse=True)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"threshold": "hot=85", "trim": True}, "differs from unit to unit"),
        ({"threshold": "hot=5000"}, "No reading in range crosses the threshold 5000"),
        ({"threshold": "hot=-5000"}, "No reading in range crosses the threshold -5000"),
        ({"threshold": "85"}, "takes NAME=VALUE"),
        ({"threshold": "a*/b=85"}, "takes NAME=VALUE"),
        ({"threshold": "hot=warm"}, "hot=warm"),
        ({"threshold": ["hot=85", "HOT=90"]}, "Two thresholds"),
        ({"inverse": True, "fixed": False}, "needs --fixed"),
    ],
)
def test_what_cannot_be_exact_is_refused(thermometer, options, said):
    with pytest.raises(McugenError, match=said):
        mcugen.export(thermometer.design.model, **options)


def test_a_search_that_could_stall_is_refused():
    model = fitted(lambda x: x / 4e4 - (x / 2e6) ** 2, 0, 8e6, degree=2)
    with pytest.raises(McugenError, match="Leave out --clamp"):
        mcugen.export(model, inverse=True, trim=True, clamp={"out": (20, 150)})


WIDE = {
    "uint32": (0, 2**32 - 1, {}),
    "int32": (-(2**31), 2**31 - 1, {}),
    "uint16": (0, 65_535, {"output": "out=0.01:uint16_t"}),
    "int16": (-32_768, 32_767, {"output": "out=0.000001:int64_t"}),
}


@pytest.mark.thorough
@pytest.mark.parametrize("kind", WIDE)
@pytest.mark.parametrize("way", [1, -1])
def test_a_range_may_fill_its_type(tmp_path, kind, way):
    low, high, options = WIDE[kind]
    model = fitted(lambda x: 200 + way * 100 * (x - low) / (high - low), low, high, keep=[low, high])
    level = 200 + way * 30
    header = mcugen.export(
        model, name="p", inverse=True, threshold={"at": level}, input={"adc": (low, high, 1)}, **options
    )
    assert header.contract.inputs[0].type.word == kind
    assert header.summary()["thresholds"]["P_AT_AT"] == pytest.approx(
        low + 0.3 * (high - low), abs=high / 200
    )
    assert examined(header, ("uno",) * (way > 0)).failures == []
    (tmp_path / "p.h").write_text(header.text)
    (tmp_path / "use.c").write_text('#include "p.h"\n')
    for compiler in (["cc", "-std=c99"], ["avr-gcc", "-mmcu=atmega328p", "-Os"]):
        compile_c([*compiler, *STRICT, "-c", "use.c"], tmp_path)
