"""Ways in which a header could be wrong after "Verified", each with its right value."""

import re

import generated
import numpy as np
import pytest
from consumer import answers, compile_c, examined, run_c
from msgspec.structs import replace

import mcugen
from mcugen.model import Layer
from mcugen.targets import chips
from mcugen.verification import firmware

VOLTS = np.arange(6.0)
EVERY_NON_NUMBER = """#include "m.h"
volatile uint32_t bits[] = {0x7FC00000, 0xFFC00000, 0x7F800000, 0xFF800000, 0x43FA0000}; /* the last is 500 */
int main(void)
{
    int wrong = 0;
    for (int k = 0; k < 5; k++) {
        float x[] = {500, 0, 20}, y = 0;
        const uint32_t reading = bits[k];
        memcpy(x + 1, &reading, sizeof reading);
        wrong += %s != (k == 4);
    }
    return wrong;
}
"""


def floats(folder, body):
    return [float(word) for word in run_c(folder, "m.h", body)]


def test_predict_float_keeps_the_tolerance_between_whole_readings(tmp_path):
    model = mcugen.train({"volts": VOLTS, "kpa": 100 * VOLTS}, "kpa")
    header = mcugen.export(model, tmp_path / "m.h", fixed=True, tolerance=0.05)
    body = 'float x = 2.49f, y; int ok = m_predict_float(&x, &y); printf("%f %d", y, ok);'
    assert floats(tmp_path, body) == [pytest.approx(249, abs=0.05), 1]
    assert header.summary()["functions"]["predict_float"][0] <= 0.05


def test_where_float32_cannot_keep_the_tolerance_its_bound_is_shown(tmp_path, run):
    seconds = 1.7e9 + np.arange(0.0, 3600, 20)
    mcugen.train({"t": seconds, "y": seconds - 1.7e9}, "y", features="t").save(tmp_path / "m.json")
    printed = run("export", tmp_path / "m.json", "--fixed", "-o", tmp_path / "m.h").stdout
    opening = (tmp_path / "m.h").read_text().partition("*/")[0]
    assert all(re.search(r"\d+ through predict_float", text) for text in (printed, opening))
    assert "through predict_float" in run("verify", tmp_path / "m.json", tmp_path / "m.h").stdout


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("fixed", [False, True])
def test_no_flag_lets_nan_or_infinity_in(compiler, fixed, linear, tmp_path, need):
    need(compiler)
    mcugen.export(linear, tmp_path / "m.h", fixed=fixed)
    call = "m_predict_float(x, &y)" if fixed else "m_in_range(x)"
    (tmp_path / "t.c").write_text(EVERY_NON_NUMBER % call)
    compile_c([compiler, "-O3", "-ffast-math", "t.c", "-o", "t"], tmp_path)
    compile_c([tmp_path / "t"], tmp_path)


def on_chip(chip, header, flags, rows, folder, before=""):
    """Predict's one output and its flag for each row, with more C before the header."""
    (folder / "m.h").write_text(header.text)
    declared = "m_input_t mcugen_x", "int64_t mcugen_y[2]"
    member = header.contract.outputs[0].member
    call = f"m_output_t y; mcugen_y[1] = m_predict(&mcugen_x, &y); mcugen_y[0] = y.{member};"
    types = [(field.member, field.type.word) for field in header.contract.inputs]
    packed = np.array(list(map(tuple, rows.tolist())), types).tobytes()
    outputs = firmware.run(
        chips.find(chip),
        firmware.CallCode(f'{before}\n#include "m.h"', *declared, call, flags),
        packed,
        folder,
    )
    return np.frombuffer(outputs, "<i8").reshape(-1, 2)


def ballast(section):
    """72,000 bytes of flash that the linker keeps."""
    return f'__asm__(".section {section},\\"a\\"\\n.global ballast\\nballast: .zero 72000\\n.text");'


@pytest.mark.parametrize(
    ("section", "near"), [(".progmem.data", True), (".progmem.gcc_another_model", False)]
)
def test_a_megas_tables_are_read_right_or_not_at_all(section, near, table, tmp_path, need_chips):
    need_chips("mega")
    header = mcugen.export(
        mcugen.train(table, "y", features="log(a)"), name="m", fixed=True, mcu="mega", tolerance=0.001
    )
    assert "_FLASH(m_curve1" in header.text
    x = np.array([[300], [512], [700]])
    got = on_chip("mega", header, ["-Wl,--undefined=ballast"], x, tmp_path, ballast(section))
    expected = header.design.program.predict(x)[0][:, 0].tolist()
    assert got.tolist() == [[y, 1] if near else [0, 0] for y in expected]


@pytest.mark.parametrize("level", ["-O0", "-Og", "-O1", "-O2", "-O3", "-Os -flto"])
def test_wide_sums_on_avr_give_the_same_bits_at_every_level(level, tmp_path, need_chips):
    need_chips("uno")
    model = generated.network(np.random.default_rng(0), (1, 9, 2), "relu", False)
    counts = replace(model.inputs[0], min=3e5, max=16e6, mean=8e6, decimals=0)
    model = replace(model, inputs=(counts,), body=replace(model.body, mean=(8e6,), std=(4e6,)))
    header = mcugen.export(model, name="m", fixed=True, mcu="uno", optimize="size", tolerance=1e-6)
    assert "uint64_t sum" in header.text and '"+&r"(sum)' not in header.text  # only halves go to assembly
    x = np.linspace([0], [2e7], 20).astype(int)
    got = on_chip("uno", header, level.split(), x, tmp_path)
    assert got[:, 0].tolist() == header.design.program.predict(x)[0][:, 0].tolist()


@pytest.mark.parametrize("fixed", [False, True])
def test_probabilities_are_within_a_hundredth(fixed):
    model = generated.network(np.random.default_rng(1), (4, 3), "relu", True)
    steep = replace(
        model.body.layers[0], theta=tuple(tuple(200 * w for w in row) for row in model.body.layers[0].theta)
    )
    model = replace(model, body=replace(model.body, layers=(steep,)), classes=replace(model.classes, gap=5.0))
    header = mcugen.export(model, fixed=fixed, probability=True)
    assert header.summary()["functions"]["probabilities"][0] <= 0.01
    assert examined(header).failures == []


def test_zero_is_no_rail_of_a_bridge_converter():
    counts = np.array([155.0, 210145, 840154, 2100202])
    (field,) = mcugen.export(mcugen.train({"counts": counts, "g": counts / 420}, "g"), fixed=True).summary()[
        "inputs"
    ]
    assert field["min"] < -500_000


def test_a_large_exponent_is_within_its_bound_under_avr_libc(need_chips):
    need_chips("uno")
    x = np.linspace(1.0, 1.2, 200)
    model = mcugen.train({"x": x, "y": x**250.5 / 1e18}, "y", features="x^250.5")
    assert examined(mcugen.export(model, input="x=1:1.2"), "uno").failures == []


def test_a_bias_past_64_bits_wraps_with_its_sum(need_chips):
    need_chips("uno")
    model = generated.network(np.random.default_rng(0), (2, 24, 1), "logistic", False)
    nearly_off = tuple((bias / 10 - 3, a / 50, b / 50) for bias, a, b in model.body.layers[0].theta)
    layers = replace(model.body.layers[0], theta=nearly_off), Layer(theta=((0.0, *[5.0] * 24),))
    model = replace(model, body=replace(model.body, layers=layers))
    header = mcugen.export(model, integer_only=True, mcu="uno", tolerance=1e-3)
    assert "int128" not in header.text and examined(header, "uno").failures == []


def test_a_class_that_is_a_number_is_shown_to_be_an_index(tmp_path):
    model = mcugen.train(
        {"adc": np.repeat([200, 400, 600], 5) + np.arange(15), "gear": np.repeat([1, 2, 3], 5)},
        "gear",
        model="logistic",
    )
    header = mcugen.export(model, name="m", fixed=True)
    assert 'an index: 0 is "1", 1 is "2", 2 is "3"' in header.example
    assert "M_CLASS_2 = 1, /* gear is 2 */" in header.text
    assert answers(tmp_path, header, [[407]])[0].item() == 1


@pytest.mark.parametrize("chip", ["uno", "cortex-m0", "cortex-m4f"])
def test_portable_leaves_no_assembly(chip, table, tmp_path, need_chips):
    need_chips(chip)
    mcugen.export(mcugen.train(table, "y", degree=2), tmp_path / "m.h", fixed=True, mcu=chip)
    found = chips.find(chip)
    for flags, assembly in (([], True), (["-DM_PORTABLE"], False)):
        compile_c(
            [found.toolchain.compiler, *found.flags, "-Os", *flags, "-E", "-xc", "m.h", "-o", "m.i"], tmp_path
        )
        code = (tmp_path / "m.i").read_text().rpartition("m_input_index")[2]
        assert ("__asm__" in code) == assembly


@pytest.mark.parametrize("fixed", [False, True])
def test_firmware_can_ask_for_ranges_and_which_input_left_its_own(fixed, linear, tmp_path):
    mcugen.export(linear, tmp_path / "m.h", fixed=fixed, input={"t": (-40, 85, 0.1)})
    x = "m_input_t x = {500, 500, 851}" if fixed else "float x[] = {500, 500, 85.1f}"
    facts = f"m_first_out_of_range({'&' * fixed}x) == M_INPUT_T, (int)-M_MIN_INPUT_T, M_FINGERPRINT"
    printed = run_c(tmp_path, "m.h", f'{x}; printf("%d %d %s", {facts});')
    assert printed == ["1", "400" if fixed else "40", linear.fingerprint]
