"""Networks in loops: their tiles on every chip and at every level, their bound, and their default margin."""

from functools import cache

import generated
import numpy as np
import pytest
from consumer import require_bits_on_chip
from msgspec.structs import replace

import mcugen
from mcugen.data.statistics import describe_inputs
from mcugen.emit.primitives import Primitives
from mcugen.emit.tiles import Tiles, parted
from mcugen.ir.integers import INT16, bits
from mcugen.support.templating import render
from mcugen.targets import chips
from mcugen.targets.primitives import Tile
from mcugen.verification import firmware

LEVELS = ["-O0", "-Og -fno-omit-frame-pointer", "-O1", "-Os", "-O2 -fno-omit-frame-pointer", "-O3 -flto"]
LEVELS.append("-Os -xc++")


def network(sizes, top=1000, classifier=False, seed=0):
    """Random ReLU layers over whole readings from 0 to `top`."""
    rng = np.random.default_rng(seed)
    model = generated.network(rng, sizes, "relu", classifier)
    x = rng.integers(0, top, (200, sizes[0]), endpoint=True).astype(float)
    body = replace(model.body, mean=tuple(x.mean(axis=0).tolist()), std=tuple(x.std(axis=0).tolist()))
    return replace(model, inputs=describe_inputs(model.input_names, [x]), body=body)


def readings(design, count):
    """Within the ranges, beyond them, and zero."""
    rng = np.random.default_rng(1)
    low, high = np.array([field.counts for field in design.inputs]).T
    x = rng.integers(low - (high - low) // 20, high + (high - low) // 20, (count, len(low)))
    x[rng.random(x.shape) < 0.3] = 0
    x[:3] = low, high, 0 * low
    return x


def widest_sum(design):
    return max(bits(*totals[0]) for totals in design.proof.totals if totals)


@cache
def awkward(mcu, top=1000, tolerance=0.02):
    """Its layers need tiles of every height, and runs of odd and even lengths."""
    return mcugen.export(network((13, 23, 13, 2), top), name="m", fixed=True, mcu=mcu, tolerance=tolerance)


def assert_same_bits(header, chip, flags, folder):
    assert "m_tile" in header.text
    require_bits_on_chip(header, chip, flags, readings(header.design, 12), folder)


@pytest.mark.parametrize("flags", LEVELS)
@pytest.mark.parametrize("chip", ["uno", "cortex-m0", "cortex-m4"])
def test_tiles_give_the_programs_bits(chip, flags, tmp_path, need_chips):
    need_chips(chip)
    assert_same_bits(awkward(chip), chip, flags, tmp_path)


@pytest.mark.parametrize(
    ("tuned_for", "chip", "flags"),
    [
        ("uno,cortex-m0", "uno", "-Os"),  # tall tiles in several passes
        ("uno,cortex-m0", "cortex-m4", "-Os"),
        ("cortex-m4", "uno", "-Os"),
        ("cortex-m4", "cortex-m4", "-O2 -mno-unaligned-access"),
        ("uno", "mega", "-Os -D__AVR_PM_BASE_ADDRESS__"),  # as on a chip whose tables are in data space
    ],
)
def test_tiles_run_on_other_chips(tuned_for, chip, flags, tmp_path, need_chips):
    need_chips(chip)
    assert_same_bits(awkward(tuned_for), chip, flags, tmp_path)


@pytest.mark.parametrize("chip", ["uno", "cortex-m0", "cortex-m4"])
def test_tiles_take_wide_weights_in_two_parts(chip, tmp_path, need_chips):
    need_chips(chip)
    header = awkward(chip, tolerance=0.7 * awkward(chip).design.bounds[0])
    assert 32 < widest_sum(header.design) <= 40 and "int64_t" not in header.text
    assert_same_bits(header, chip, "-Os", tmp_path)


@pytest.mark.thorough
def test_a_long_layer_of_wide_weights_still_takes_tiles(tmp_path, need_chips):
    chip = "cortex-m0"
    need_chips(chip)
    model = network((600, 4, 2), top=20_000)
    narrow = mcugen.export(model, integer_only=True, mcu=chip, tolerance=1).design
    header = mcugen.export(model, name="m", integer_only=True, mcu=chip, tolerance=0.3 * narrow.bounds[0])
    assert widest_sum(header.design) > 32 and "int64_t" not in header.text
    assert_same_bits(header, chip, "-Os", tmp_path)


@pytest.mark.parametrize("weight", [-(2**23), -129, -128, -1, 0, 127, 128, 2**23 - 129, 2**23 - 1])
def test_a_weight_of_24_bits_parts_into_two_of_16(weight):
    upper, lower = parted(weight, 8)
    assert upper * 256 + lower == weight and -(2**15) <= upper < 2**15
    assert -128 <= lower < (256 if upper == 2**15 - 1 else 128)


def test_avr_multiplies_single_bytes_where_the_tolerance_allows(tmp_path, need_chips):
    need_chips("uno")
    header = awkward("uno", top=20, tolerance=20)
    assert "m_relu4_int8_by_int8" in header.text
    assert_same_bits(header, "uno", "-Os", tmp_path)


@pytest.mark.parametrize("flags", ["-Os", "-O0"])
def test_avr_finishes_a_relu_after_any_shift(flags, tmp_path, need_chips):
    """Two neurons of 130 values, whose addresses cross 256 bytes. The biases take the sums to the edges."""
    need_chips("uno")
    chip, count, shifts = chips.find("uno"), 130, range(26)
    c, rng = Primitives("p", [chip.target]), np.random.default_rng(0)
    kernels = [Tiles(c).kernel(Tile(2, 1, 2, 0, INT16, INT16, shift)) for shift in shifts]
    weights = np.vstack([[-32768, 32767], rng.integers(-32768, 32768, (count - 1, 2))])
    rows, expected = [], []
    for shift in shifts:
        top = min(2 ** (15 + shift), 2**31) - 1
        for sums in ([top, -1], [0, -(2**31)], [1 << shift, top], *rng.integers(-top, top, (3, 2))):
            values = rng.choice([0, 0, -32768, 32767, *rng.integers(-32768, 32768, 4)], count)
            rows.append((np.array(sums) - values @ weights, values, shift))
            expected.append([max(each, 0) >> shift for each in sums])
    biases = ", ".join(str((bias + 2**31) % 2**32 - 2**31) for each, _, _ in rows for bias in each)
    helpers = "".join(
        render("primitives.j2", name="p", NAME="P", too_far=False, declaring=declaring, **c.context())
        for declaring in (True, False)
    )
    preamble = f"""#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>
        #define P_FUNCTION static\n{helpers}
        static const int32_t biases[] P_FLASH(biases) = {{{biases}}};
        static const int16_t weights[] P_FLASH(weights) = {{{", ".join(map(str, weights.flat))}}};"""
    arguments = f"mcugen_y, &biases[2 * mcugen_x[0]], weights, &mcugen_x[2], {count}"
    cases = "".join(f"case {shift}: {kernels[shift]}({arguments}); break;" for shift in shifts)
    declared = f"int16_t mcugen_x[{count + 2}]", "int16_t mcugen_y[2]"
    call = firmware.CallCode(preamble, *declared, f"switch (mcugen_x[1]) {{ {cases} }}", flags.split())
    x = np.array([[k, shift, *values] for k, (_, values, shift) in enumerate(rows)], "<i2")
    got = firmware.run(chips.find("mega"), call, x.tobytes(), tmp_path)
    assert np.frombuffer(got, "<i2").reshape(-1, 2).tolist() == expected


def test_avr_finishes_its_hidden_layers_in_their_tiles():
    text = awkward("uno").text
    assert "m_relu4_" in text and "m_relu3_" in text and "m_tile2_" in text


@pytest.mark.parametrize("classifier", [False, True])
@pytest.mark.parametrize("optimize", ["speed", "size"])
def test_no_reading_of_a_deep_network_passes_its_bound(optimize, classifier):
    model = network((2, 9, 7, 3), top=150, classifier=classifier)
    design = mcugen.export(model, fixed=True, mcu="m0", optimize=optimize, tolerance=0.5).design
    program = design.program
    x = np.mgrid[tuple(slice(low, high + 1) for low, high in (f.counts for f in design.inputs))]
    x = x.reshape(2, -1).T
    values, exact = program.values(x), model.scores(x.astype(float))
    held = np.column_stack(
        [(values[k] + program.offset_of(k)) * float(program.nodes[k].format.scale) for k in program.outputs]
    )
    if classifier:
        worst = [np.ptp(np.pad(held, ((0, 0), (1, 0))) - exact, axis=1).max()]
    else:
        worst = abs(held - exact).max(axis=0)
    assert all(seen <= bound <= 8 * seen for seen, bound in zip(worst, design.bounds, strict=True))


def test_size_takes_weights_of_one_byte_only_where_the_tolerance_allows():
    model = network((12, 16, 4), classifier=True)
    for tolerance, width in ((None, 16), (5, 8)):
        program = mcugen.export(
            model, fixed=True, mcu="m0", optimize="size", tolerance=tolerance
        ).design.program
        assert max(bits(-abs(term.weight), 0) for term in program.terms) == width


def with_gap(model, gap):
    return mcugen.export(replace(model, classes=replace(model.classes, gap=gap)), fixed=True, mcu="m0").design


def test_a_default_margin_gives_way_only_while_the_rows_keep_their_class():
    def exported(gap):
        model = network((10, 24, 12, 4), classifier=True)
        *hidden, last = model.body.layers
        sure = replace(last, theta=tuple(tuple(1000 * weight for weight in row) for row in last.theta))
        return with_gap(replace(model, body=replace(model.body, layers=(*hidden, sure))), gap)

    margin = exported(1000.0).bounds[0]
    near, far = exported(margin / 2), exported(margin / 100)
    assert near.bounds[0] > margin / 2 and widest_sum(near) <= 32
    assert far.bounds[0] < margin / 10 and widest_sum(far) > 32


@pytest.mark.parametrize("sizes", [(10, 24, 12, 4), (45, 7), (5, 3)])
def test_a_toss_up_does_not_widen_the_sums(sizes):
    model = network(sizes, classifier=True)
    design = with_gap(model, 1e-7)
    x = np.random.default_rng(2).integers(0, 1000, (5000, sizes[0]))
    assert widest_sum(design) <= 32
    assert np.mean(design.program.predict(x)[0][:, 0] == model.classify(x.astype(float))) >= 0.998


@pytest.mark.parametrize("chip", ["uno", "cortex-m0", "cortex-m4"])
def test_a_wide_linear_model_keeps_to_32_bit_sums(chip):
    design = mcugen.export(network((120, 1)), fixed=True, integer_only=True, mcu=chip).design
    assert design.program.looped and widest_sum(design) <= 32


@pytest.mark.thorough
def test_a_model_just_too_large_to_unroll_is_unrolled_sooner_than_loop_in_64_bits():
    rng = np.random.default_rng(0)
    x = rng.integers(10_000, 55_000, (400, 110)).astype(float)
    model = mcugen.train(x, x @ rng.normal(0, 1e-4, 110) + rng.normal(0, 0.1, 400))
    roomy, cramped = (
        mcugen.export(model, integer_only=True, mcu=chip).design for chip in ("m0", "atmega168")
    )
    assert not roomy.program.looped and widest_sum(roomy) <= 32
    assert cramped.program.looped and widest_sum(cramped) > 32


@pytest.mark.thorough
def test_a_precise_model_of_wide_and_narrow_inputs_is_unrolled_or_else_scanned_with_32_bit_weights():
    rng = np.random.default_rng(0)
    spans = 2.0 ** np.resize([8, 12, 16, 23], 120)
    x = np.rint(rng.uniform(0.1, 0.9, (500, 120)) * spans)
    model = mcugen.train(x, x / spans @ rng.normal(0, 3, 120) + rng.normal(0, 0.005, 500))
    roomy, cramped = (mcugen.export(model, integer_only=True, mcu=chip) for chip in ("m0", "uno"))
    assert not roomy.design.program.looped and widest_sum(roomy.design) > 32
    assert cramped.design.program.looped and "int64_t weights" not in cramped.text


@pytest.mark.thorough
def test_a_long_polynomial_is_unrolled_where_64_bit_products_are_slow():
    rng = np.random.default_rng(0)
    x = rng.integers(500, 3500, (1500, 7)).astype(float)
    y = ((x / 1500 - 1.3) @ rng.normal(size=7)) ** 4
    model = mcugen.train(x, y + rng.normal(0, 0.01 * np.ptp(y), len(y)), degree=4)
    slow, quick = (mcugen.export(model, integer_only=True, mcu=chip).design for chip in ("m0", "m4"))
    assert not slow.program.looped and widest_sum(slow) <= 32
    assert quick.program.looped and widest_sum(quick) > 32


@pytest.mark.thorough
def test_a_polynomial_loops_only_for_size_or_where_flash_is_short():
    rng = np.random.default_rng(0)
    x = rng.integers(100, 900, (400, 14)).astype(float)
    y = ((x / 400 - 1.2) @ rng.normal(size=14)) ** 2
    model = mcugen.train(x, y + rng.normal(0, 0.03 * np.ptp(y), len(y)), degree=2)
    choices = [{}, *({"mcu": chip} for chip in ("m0", "uno", "rv32ec", "atmega168")), {"optimize": "size"}]
    designs = [mcugen.export(model, integer_only=True, **each).design for each in choices]
    assert [each.program.looped for each in designs] == [False, False, False, False, True, True]
    assert all(widest_sum(each) <= 32 for each in designs)
