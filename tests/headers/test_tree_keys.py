"""Trees that compare fields as they are: the flag is exact, and the answer is that of the range's end."""

import numpy as np
import pytest
from consumer import BUILDS, require_bits_on_chip
from sklearn.ensemble import RandomForestRegressor

import mcugen

RANGES = [
    (0, 255),
    (-4, 20),
    (1, 32767),
    (-32768, -300),
    (40_000, 65_535),
    (0, 65_535),
    (-70_000, 9),
    (5, 2**32 - 2),
]


def forest(inputs, trees, chip):
    """Simulated readings of every type of field. The second input matters most, so its key is kept."""
    low, high = np.array([RANGES[j % len(RANGES)] for j in range(inputs)]).T
    shares = np.random.default_rng(0).uniform(0, 1, (200, inputs))
    x = np.rint(low + shares * (high - low))
    fitted = RandomForestRegressor(trees, max_depth=3, random_state=0).fit(
        x, shares.sum(axis=1) + 9 * shares[:, 1]
    )
    model = mcugen.from_sklearn(fitted, x)
    spans = dict(zip(model.input_names, zip(low.tolist(), high.tolist(), strict=True), strict=True))
    return mcugen.export(model, name="m", integer_only=True, mcu=chip, input=spans), x.astype(np.int64)


@pytest.mark.parametrize("chip", ["uno", pytest.param("cortex-m0", marks=pytest.mark.thorough)])
def test_each_field_is_flagged_just_past_its_ends(chip, tmp_path, need_chips):
    need_chips(chip)
    header, typical = forest(40, 6, chip)
    assert "u_c2 =" in header.text and "m_outside_uint32(outside" in header.text
    assert ("m_far_int16(x" in header.text) == (chip == "cortex-m0")
    rows = []
    for j, field in enumerate(header.design.inputs):
        (low, high), (least, most) = field.counts, field.type.range
        for reading in {least, max(low - 1, least), low, high, min(high + 1, most), most}:
            rows.append([*typical[j, :j], reading, *typical[j, j + 1 :]])
    for flags in BUILDS:
        require_bits_on_chip(header, chip, flags, np.array(rows), tmp_path)


@pytest.mark.thorough
def test_the_count_of_readings_out_of_range_never_wraps_to_zero(tmp_path, need_chips):
    need_chips("mega")
    header, typical = forest(304, 1, "mega")
    beyond = {}
    for j, field in enumerate(header.design.inputs):
        if field.counts != field.type.range:
            beyond[j] = next(end for end in field.type.range if end not in field.counts)
    x = typical[:3].copy()
    for row, count in enumerate((255, 256, 257)):
        x[row, list(beyond)[:count]] = list(beyond.values())[:count]
    assert len(beyond) > 257
    require_bits_on_chip(header, "mega", "-Os", x, tmp_path)
