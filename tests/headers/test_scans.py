"""A few sums of many inputs: the scan's assembly, and the portable loop after it, against the Program."""

import re
from functools import cache

import numpy as np
import pytest
from consumer import STRICT, compile_c, first_few

import mcugen
from mcugen.ir.integers import bits
from mcugen.targets import chips
from mcugen.verification import firmware

INT16, UINT16, INT32 = (-3000, 900), (20_000, 52_000), (-4_000_000, 3_000_000)
SHAPES = {  # the inputs' ranges, in turn; the numbers of inputs and of sums; the tolerance
    "one sum": ([INT16, (10, 200)], 101, 1, 0.05),
    "unsigned": ([UINT16], 102, 1, 0.5),
    "two sums": ([INT16], 53, 2, 0.05),
    "three sums": ([UINT16], 35, 3, 0.2),
    "mixed fields": ([INT16, UINT16, INT32, (0, 9)], 107, 1, 0.5),
    "mixed fields, three sums": ([INT16, UINT16, INT32], 37, 3, 0.2),
    "32-bit fields": ([INT32], 104, 1, 0.5),
    "a wide sum": ([UINT16], 303, 1, 1e-4),
    "wide sums, one by one": ([UINT16, INT16], 77, 4, 1e-4),
    "wide values": ([INT32, INT16, INT16], 101, 3, 1e-4),
}
BUILDS = ["-Os", "-O0", "-Og -fno-omit-frame-pointer", "-O2 -flto", "-O2 -xc++", "-Os -DM_PORTABLE"]


@cache
def exported(shape, mcu, **options):
    ranges, inputs, sums, tolerance = SHAPES[shape]
    rng = np.random.default_rng(inputs)
    low, high = np.resize(ranges, (inputs, 2)).T
    x = rng.integers(low, high - rng.integers(0, (high - low) // 4), (inputs + 50, inputs)).astype(float)
    y = (x - low) / (high - low) @ rng.normal(size=(inputs, sums)) + rng.normal(0, 0.01, (len(x), sums))
    columns = {f"x{j}": each for j, each in enumerate(x.T)} | {f"y{k}": each for k, each in enumerate(y.T)}
    model = mcugen.train(columns, [f"y{k}" for k in range(sums)])
    return mcugen.export(model, name="m", integer_only=True, mcu=mcu, tolerance=tolerance, **options)


def readings(design):
    """Corners, the extremes of each sum and of each type, and one stray reading in each place of a round."""
    rng = np.random.default_rng(0)
    low, high = np.array([field.counts for field in design.inputs]).T
    least, most = np.array([field.type.range for field in design.inputs]).T
    rows = [low, high, least, most, *rng.integers(low, high, (4, len(low)))]
    for node_id in design.program.outputs:
        rises = np.array([term.weight > 0 for term in design.program.nodes[node_id].terms])
        rows += [np.where(rises, low, high), np.where(rises, high, low)]
    for j in (0, 1, 2, 3, 4, len(low) // 2, -2, -1):
        for stray in (least, low - 1, high + 1, most):
            rows.append(rng.integers(low, high))
            rows[-1][j] = stray[j]
    return np.clip(rows, least, most)


def records(fields, chip):
    return np.dtype(
        [("", f"<{'ui'[each.type.signed]}{each.type.size}") for each in fields], align=chip.aligned
    )


def assert_same_bits(header, chip_name, flags, folder):
    design, chip = header.design, chips.find(chip_name)
    x = readings(design)[
        :: 5 if flags == "-O0" else 1
    ]  # no assembly is built then, and the simulator is slow
    (folder / "m.h").write_text(header.text)
    result = f"struct result {{ int64_t y[{2 * len(design.outputs) + 1}]; }} mcugen_y"
    call = "m_output_t a, b; int64_t *y = mcugen_y.y; *y++ = m_predict(&mcugen_x, &a);"
    call += "m_predict_unchecked(&mcugen_x, &b);"
    call += "".join(f"*y++ = {which}.{field.member};" for which in "ab" for field in design.outputs)
    compiled = firmware.CallCode('#include "m.h"', "m_input_t mcugen_x", result, call, flags.split())
    packed = np.array(list(map(tuple, x)), records(design.inputs, chip)).tobytes()
    got = np.frombuffer(firmware.run(chip, compiled, packed, folder), "<i8").reshape(len(x), -1)
    checked, unchecked = np.split(got[:, 1:], 2, axis=1)
    y, in_range = design.program.predict(x)
    assert "m_scan" in header.text and 0 < in_range.sum() < len(x)
    assert got[:, 0].tolist() == in_range.tolist() and checked.tolist() == y.tolist()
    assert unchecked[in_range].tolist() == y[in_range].tolist()


@pytest.mark.parametrize("flags", first_few(BUILDS, 1))
@pytest.mark.parametrize("chip", ["mega", "cortex-m0"])
@pytest.mark.parametrize("shape", first_few(list(SHAPES), 3))
def test_a_scan_gives_the_programs_bits(shape, chip, flags, tmp_path, need_chips):
    need_chips(chip)
    header = exported(shape, chip)
    widest = max(bits(*totals[0]) for totals in header.design.proof.totals if totals)
    assert (widest > 32) == ("wide" in shape)
    assert_same_bits(header, chip, flags, tmp_path)


@pytest.mark.parametrize(
    ("tuned_for", "chip", "flags"),
    first_few(
        [
            ("uno,cortex-m0", "mega", "-Os"),  # rows of whole words, of which an AVR skips some bytes
            ("uno,cortex-m0", "cortex-m0", "-Os"),
            ("uno", "cortex-m0", "-Os"),
            ("uno", "mega", "-Os -D__AVR_PM_BASE_ADDRESS__"),  # as on a chip whose tables are in data space
            ("attiny85", "mega", "-Os"),
            ("cortex-m4", "cortex-m4", "-O2"),
            ("rv32imc", "rv32imc", "-O2"),
        ],
        1,
    ),
)
@pytest.mark.parametrize("shape", first_few(["mixed fields", "two sums", "wide values"], 1))
def test_a_scan_runs_on_other_chips(shape, tuned_for, chip, flags, tmp_path, need_chips):
    need_chips(chip)
    assert_same_bits(exported(shape, tuned_for), chip, flags, tmp_path)


@pytest.mark.parametrize("chip", first_few(["cortex-m0", "mega"], 1))
def test_one_scan_serves_sums_with_limits_of_their_own(chip, tmp_path, need_chips):
    need_chips(chip)
    header = exported("three sums", chip, clamp="y1=-1:1")
    assert header.text.count("m_scan_uint16(&sums") == 1
    assert_same_bits(header, chip, "-Os", tmp_path)


@pytest.mark.thorough
@pytest.mark.parametrize("shape", ["one sum", "mixed fields, three sums", "a wide sum", "wide values"])
@pytest.mark.parametrize(
    "compiler",
    ["gcc", "clang++ -xc++", "avr-gcc -mmcu=atmega2560", "arm-none-eabi-g++ -xc++ -mcpu=cortex-m0 -mthumb"],
)
def test_a_scan_is_silent_under_strict_warnings(compiler, shape, tmp_path, need):
    need(compiler.split()[0])
    (tmp_path / "m.h").write_text(exported(shape, "mega,cortex-m0").text)
    use = "bool use(const m_input_t *x, m_output_t *y) { return m_predict(x, y); }"
    (tmp_path / "use.c").write_text(f'#include "m.h"\n{use}\n')
    compile_c([*compiler.split(), *STRICT, "-Os", "-c", "use.c"], tmp_path)


@pytest.mark.parametrize("shape", first_few(["mixed fields, three sums", "wide sums, one by one"], 1))
def test_the_self_test_sees_a_wrong_weight_in_any_row(shape, tmp_path, need_chips):
    need_chips("mega")
    text = exported(shape, "mega", self_test=True).text
    last = list(re.finditer(r"\d(?=}}\n};)", text))[-1]
    spoilt = f"{text[: last.start()]}{int(last[0]) ^ 1}{text[last.end() :]}"
    call = firmware.CallCode('#include "m.h"', "char mcugen_x", "char mcugen_y", "mcugen_y = m_self_test();")
    for header, passes in ((text, 1), (spoilt, 0)):
        (tmp_path / "m.h").write_text(header)
        assert list(firmware.run(chips.find("mega"), call, b"0", tmp_path)) == [passes]


def test_its_rows_are_aligned_for_word_loads_even_where_structs_are_packed(tmp_path, need):
    need("cc")
    (tmp_path / "m.h").write_text(exported("one sum", "cortex-m0").text)
    check = "typedef char aligned[__alignof__(m_int16_rows1) >= 4 ? 1 : -1];"
    (tmp_path / "main.c").write_text(f'#pragma pack(1)\n#include "m.h"\n{check}\n')
    compile_c(["cc", "-c", "main.c"], tmp_path)
