"""--split: a short .h and one .c, which are sealed, verified and replaced as one header is."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from consumer import STRICT, compile_c, first_few
from fleets import scales

import mcugen
from mcugen.errors import McugenError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

EXAMPLES = Path(__file__).parents[2] / "examples"
CO, NTC, FAN = (EXAMPLES / "models" / f"{name}.json" for name in ("co", "ntc", "fan"))


def shaking():
    rng = np.random.default_rng(0)
    loud = np.arange(2400) // 200 % 2
    return pd.DataFrame(
        {
            "ax": (rng.normal(0, 20 + 200 * loud)).round().astype(int),
            "state": np.array(["calm", "loud"])[loud],
        }
    )


def gas(**options):
    return mcugen.train(EXAMPLES / "gas_sensor.csv", "co_ppm", **options)


KINDS = {
    "curve": lambda: (NTC, {"inverse": True, "threshold": "hot=60", "self_test": True}),
    "float": lambda: (CO, {"self_test": True}),
    "classifier": lambda: (FAN, {"fixed": True, "labels": True, "probability": True}),
    "trim": lambda: (NTC, {"fixed": True, "trim": True, "mcu": "uno", "integer_only": True}),
    "network": lambda: (gas(model="mlp"), {"fixed": True, "portable": True}),
    "trees": lambda: (gas(model="tree"), {"fixed": True}),
    "fleet": lambda: (mcugen.train(scales(20), "grams", unit="serial"), {"fixed": True}),
    "stream": lambda: (mcugen.train(shaking(), "state", window=16, model="logistic"), {"fixed": True}),
}


@pytest.mark.parametrize("kind", first_few(KINDS, 1))
def test_each_kind_verifies_and_links_into_c_and_cpp(kind, tmp_path, need):
    need("clang", "g++", "avr-gcc")
    model, options = KINDS[kind]()
    header = mcugen.export(model, tmp_path / "my probe.h", name="p", split=True, **options)
    assert mcugen.verify(model, tmp_path / "my probe.h").failures == []
    assert not re.search(r"(?m)^static|_FUNCTION|__asm__", header.text)
    taken = "".join(f"keep((void (*)(void))p_{function});" for function in header.contract.functions)
    (tmp_path / "main.cpp").write_text(
        f'#include "my probe.h"\nstatic void keep(void (*volatile f)(void)) {{ (void)f; }}\n'
        f"int main() {{ {taken} }}\n"
    )
    for compiler in (["avr-gcc", "-mmcu=atmega328p", "-Os"], ["clang"], ["cc", "-Wmissing-prototypes"]):
        compile_c([*compiler, "-std=c99", *STRICT, "-c", "my probe.c", "-o", "p.o"], tmp_path)
    compile_c(["g++", "-std=c++11", *STRICT, "main.cpp", "p.o"], tmp_path)


@pytest.mark.thorough
def test_chips_run_the_pair_and_link_only_what_is_called(tmp_path):
    costs = []
    for split in (False, True):
        mcugen.export(NTC, tmp_path / f"{split}/p.h", fixed=True, split=split)
        result = mcugen.verify(NTC, tmp_path / f"{split}/p.h", mcu=("uno", "cortex-m0"))
        assert result.failures == []
        costs.append([run.cost for run in result.runs if run.cost])
    for whole, cut in zip(*costs, strict=True):
        assert cut.flash < whole.flash + 100
        assert cut.ram == 0


@pytest.mark.parametrize("fixed", [False, True])
def test_the_interface_of_a_line_of_three_inputs_is_short(fixed):
    assert len(mcugen.export(CO, fixed=fixed, split=True).text.splitlines()) <= 130


@pytest.fixture
def pair(tmp_path):
    mcugen.export(NTC, tmp_path / "p.h", fixed=True, split=True)
    return tmp_path / "p.h", tmp_path / "p.c"


def test_two_files_share_one_copy_of_the_tables(pair, tmp_path):
    call = "p_input_t x = {adc}; p_output_t y; p_predict(&x, &y); return y.celsius_x1000 > 0;"
    (tmp_path / "a.c").write_text(f'#include "p.h"\nint warm(int16_t adc) {{ {call} }}\n')
    (tmp_path / "b.c").write_text(f'#include "p.h"\nint main(int adc, char **v) {{ {call} }}\n')
    compile_c(["cc", "a.c", "b.c", "p.c", "-lm", "-o", "both"], tmp_path)
    symbols = subprocess.run(["nm", tmp_path / "both"], capture_output=True, text=True, check=True).stdout
    tables = re.findall(r" r (p_\w+)$", symbols, re.MULTILINE)
    assert len(tables) == len(set(tables)) > 0


@pytest.mark.parametrize("which", [0, 1])
def test_an_edit_to_either_file_fails_verify_and_is_not_lost(pair, which):
    pair[which].write_text(pair[which].read_text().replace("#include", "/* mine */\n#include", 1))
    before = [each.read_bytes() for each in pair]
    assert "was edited" in mcugen.verify(NTC, pair[0]).failures[0]
    with pytest.raises(McugenError, match=rf"{pair[which].name} was (edited|not replaced)"):
        mcugen.export(NTC, pair[0], fixed=True, split=True)
    assert [each.read_bytes() for each in pair] == before


def test_other_line_ends_are_no_edit(pair):
    for each in pair:
        each.write_bytes(b"\xef\xbb\xbf" + each.read_bytes().replace(b"\n", b"\r\n"))
    assert mcugen.verify(NTC, pair[0]).failures == []
    mcugen.export(NTC, pair[0], fixed=True, split=True)


def test_a_c_file_of_another_export_neither_verifies_nor_compiles(pair):
    old = pair[1].read_text()
    mcugen.export(NTC, pair[0], fixed=True, split=True, mcu="cortex-m4")
    pair[1].write_text(old)
    text, host = mcugen.verify(NTC, pair[0]).failures
    assert "from another export" in text
    assert "from different exports" in host


def test_a_missing_file_is_named_and_written_again(pair):
    before = [each.read_bytes() for each in pair]
    pair[1].unlink()
    with pytest.raises(McugenError, match=r"p\.c is missing"):
        mcugen.verify(NTC, pair[0])
    mcugen.export(NTC, pair[0], fixed=True, split=True)
    pair[0].unlink()
    mcugen.export(NTC, pair[0], fixed=True, split=True)
    assert [each.read_bytes() for each in pair] == before


def test_the_users_own_c_file_is_kept(tmp_path):
    (tmp_path / "p.c").write_text("int mine;\n")
    with pytest.raises(McugenError, match=r"p\.c was not replaced"):
        mcugen.export(NTC, tmp_path / "p.h", split=True)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["int mine;\n"]


def test_a_changed_interface_is_refused_and_a_join_is_reported(pair):
    with pytest.raises(McugenError, match="would change"):
        mcugen.export(NTC, pair[0], fixed=True, split=True, input="adc=::0.5")
    assert "Delete its .c" in mcugen.export(NTC, pair[0], fixed=True).changes[0]


@pytest.mark.thorough
def test_the_testbench_runs_the_pair_and_its_inverse(tmp_path):
    mcugen.export(NTC, tmp_path / "p.h", split=True, inverse=True, threshold="hot=60")
    assert mcugen.testbench(NTC, tmp_path / "p.h", tmp_path / "p_test.h").calls["inverse"] > 5
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "p_test.h"\nstatic void put(char c) { putchar(c); }\n'
        "int main(void) { p_test_run(put); return 0; }\n"
    )
    compile_c(["cc", "-std=c99", *STRICT, "main.c", "p.c", "-lm", "-o", "main"], tmp_path)
    (tmp_path / "log").write_bytes(
        subprocess.run([tmp_path / "main"], capture_output=True, check=True).stdout
    )
    result = mcugen.verify(NTC, tmp_path / "p.h", log=tmp_path / "log")
    assert result.failures == []
    assert result.runs[-1].target == "firmware"
