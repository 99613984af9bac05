"""What a reviewer sees of a header's assembly, and the header that has none."""

import re

import generated
import numpy as np
import pytest
from consumer import examined, first_few

import mcugen

CHIPS = ["uno", "attiny85", "cortex-m0", "cortex-m4f", "rv32ec"]


def models(table):
    yield mcugen.train(table, "y", features="a,log(b),t,a*t")
    yield generated.network(np.random.default_rng(0), (9, 10, 3), "relu", True)


@pytest.mark.parametrize("chip", CHIPS)
def test_assembly_has_one_instruction_a_line_and_a_comment_on_each_step(chip, table):
    for model in models(table):
        text = mcugen.export(model, fixed=True, mcu=chip).text
        statements = re.findall(r"__asm__(?: volatile)?\(\n(.*?)\n\s+:", text, re.DOTALL)
        assert statements
        for lines in (each.split("\n") for each in statements):
            assert all(line.count("\\n") == 1 and ";" not in line.split("/*")[0] for line in lines)
            assert any("/*" in line for line in lines[:2])
            assert "-" * 22 not in "".join("c" if "/*" in line else "-" for line in lines)


@pytest.mark.parametrize("chip", [None, *CHIPS])
def test_inputs_of_one_type_share_one_clamp(chip):
    rng = np.random.default_rng(0)
    ranges = [(3, 90), (-700, 2000), (20_000, 20_500), (1024, 9000), (-9000, -8000)]
    x = np.column_stack([rng.integers(low, high, 200) for low, high in ranges])
    model = mcugen.train(x, x @ rng.normal(size=5) + rng.normal(0, 20, 200))
    text = mcugen.export(model, name="m", fixed=True, mcu=chip).text
    assert set(re.findall(r"m_clamp\w*", text)) == {"m_clamp_int16"}


@pytest.mark.parametrize("chip", first_few(["mega", *CHIPS], 1))
def test_a_portable_header_has_no_assembly_and_keeps_its_tables_in_flash(chip, table, need_chips):
    need_chips(chip)
    for model in models(table):
        header = mcugen.export(model, integer_only=True, portable=True, mcu=chip)
        result = examined(header, chip)
        assert "asm" not in header.text
        assert result.failures == [] and result.runs[1].cost.ram == 0


def test_portable_trees_and_floats_have_no_assembly(table, need_chips):
    need_chips("uno")
    forest = mcugen.train(table, "y", model="forest", trees=3, depth=3)
    for model in (forest, list(models(table))[1]):
        header = mcugen.export(model, portable=True, mcu=["uno", "cortex-m4f"])
        assert "asm" not in header.text and examined(header, "uno").failures == []
