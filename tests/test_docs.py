"""The pages that a newcomer follows: their commands run, print what is shown, and their C compiles."""

import csv
import math
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import cffi
import pytest

ROOT = Path(__file__).parent.parent
PAGES = ["README.md", "docs/tutorial.md", "docs/recipes.md", "docs/curves.md", "examples/README.md"]
STRICT = ["-std=c99", "-Wall", "-Wextra", "-Wconversion", "-Wdouble-promotion", "-pedantic", "-Werror"]
# The recipes that show no C are called as the thermistor's is.
OTHER_CALLS = """
#include "compass.h"
#include "gas.h"
#include "gauge.h"
#include "vin.h"

#define READ(name, field)                             \\
    name##_output_t y;                                \\
    const bool ok = name##_predict_int32(&x, &y);     \\
    *answer = y.field;                                \\
    return ok

bool read_voltage(int32_t x, int32_t *answer)
{ READ(vin, millivolts); }
bool read_charge(int32_t x, int32_t *answer)
{ READ(gauge, percent_x10); }
bool read_gas(int32_t x, int32_t *answer)
{ READ(gas, ppm); }
bool read_field(int32_t mx, int32_t my, int32_t mz, int32_t *field)
{
    const int32_t x[] = {mx, my, mz};
    compass_output_t y;
    const bool ok = compass_predict_int32(x, &y);
    field[0] = y.mx_unit_x1000;
    field[1] = y.my_unit_x1000;
    field[2] = y.mz_unit_x1000;
    return ok;
}
"""


def blocks(page, *languages):
    text = (ROOT / page).read_text(encoding="utf-8")
    found = re.findall(r"^```(\w*)\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)
    return [body for language, body in found if language in languages]


def commands(page):
    shell = "".join(blocks(page, "", "sh", "bash", "shell", "console"))
    return re.findall(r"^(?:\$ )?mcugen (.*)", shell, re.MULTILINE)


@pytest.fixture
def follow(tmp_path, monkeypatch, run, need):
    """Run a page's commands beside a copy of examples/, and return what they print."""
    need("cc")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)

    def run_page(page):
        if any("--mcu" in line for line in commands(page)):
            need("avr-gcc", "simavr", "arm-none-eabi-gcc")
        # Those that need a board are run in integration/test_boards.py.
        lines = [line for line in commands(page) if "--port" not in line]
        return "".join(run(*shlex.split(line, comments=True)).stdout for line in lines)

    return run_page


def compile_c(source, *options):
    Path("snippet.c").write_text(source, encoding="utf-8")
    done = subprocess.run(["cc", *STRICT, "-Iout", "snippet.c", *options], capture_output=True, text=True)
    assert done.returncode == 0, source + done.stderr


@pytest.mark.parametrize("page", PAGES)
def test_commands_suit_every_shell(page):
    assert commands(page)
    assert [line for line in commands(page) if "'" in line or line.endswith("\\")] == []


@pytest.mark.parametrize("page", ["README.md", "examples/README.md"])
def test_a_readme_works(follow, page):
    assert "Wrote" in follow(page)
    for source in blocks(page, "c"):
        # A README may show statements that belong inside the reader's own function.
        includes = "".join(re.findall(r"^#include.*\n", source, re.MULTILINE))
        whole = re.search(r"^\w.*\)\s*\{", source, re.MULTILINE)
        inside = f"{includes}void loop(void) {{\n{source}}}\n"
        compile_c(source if whole else inside, "-c", "-Wno-unused")


def test_the_tutorial_works(follow):
    page = "docs/tutorial.md"
    printed = follow(page) + (ROOT / "examples/gas_sensor.csv").read_text()
    assert printed.count("Verified") == 4
    assert [shown for shown in blocks(page, "text") if shown not in printed] == []
    for source in blocks(page, "c"):
        compile_c(source, "-c")


@pytest.mark.thorough
def test_the_datasheet_page_works(follow, tmp_path):
    page = "docs/curves.md"
    assert follow(page).count("Verified") == 8
    assert "RTD_AT_HOT 10120" in Path("out/rtd.h").read_text()  # 85 °C is 132.80 ohms
    (source,) = blocks(page, "c")
    # By NIST's table, 500 °C is 20,644 µV and 25 °C is 1,000.
    call = "probe_output_t y; return !read_thermocouple(19644, 2500, &y) || abs(y.celsius_x100 - 50000) > 8;"
    compile_c(f"#include <stdlib.h>\n{source}int main(void) {{ {call} }}", "-o", "probe")
    assert subprocess.run([tmp_path / "probe"]).returncode == 0


def test_the_recipes_measure_their_sensors(follow, tmp_path):
    page = "docs/recipes.md"
    printed = follow(page)
    assert [shown for shown in blocks(page, "text") if shown not in printed] == []
    source = "".join(blocks(page, "c")) + OTHER_CALLS
    compile_c(source, "-shared", "-fPIC", "-o", "recipes.so")
    ffi = cffi.FFI()
    ffi.cdef("".join(f"{line};" for line in re.findall(r"^bool .*", source, re.MULTILINE)))
    firmware, answer = ffi.dlopen(str(tmp_path / "recipes.so")), ffi.new("int32_t *")

    def weight(counts, answer):
        return firmware.read_weight(counts & 0xFFFFFF, 0, answer)

    def rows(table):
        return list(csv.reader(Path(f"examples/{table}.csv").read_text().splitlines()))[1:]

    for table, read, step, error, faults in [
        ("thermistor", firmware.read_temperature, 0.01, 0.3, [0, 1023]),
        ("load_cell", weight, 0.01, 0.5, [-(2**23), 2**23 - 1]),
        ("adc", firmware.read_voltage, 1, 4, [0, 4095]),
        ("battery", firmware.read_charge, 0.1, 0.25, [3000, 4300]),
    ]:
        for reading, truth in rows(table):
            assert read(int(reading), answer)
            assert answer[0] * step == pytest.approx(float(truth), abs=error)
        assert not any(read(reading, answer) for reading in faults)
    for ratio, ppm in rows("gas_ratio"):
        assert firmware.read_gas(round(1000 * float(ratio)), answer)
        assert answer[0] == pytest.approx(int(ppm), rel=0.02, abs=1)
    field = ffi.new("int32_t[3]")
    for reading in rows("compass"):
        assert firmware.read_field(*map(int, reading), field)
        assert math.hypot(*field) == pytest.approx(1000, abs=20)
    settled = [
        (firmware.read_ph(int(adc), answer), answer[0] / 100, float(ph)) for _, adc, ph in rows("probe")
    ]
    assert [ok for ok, _, _ in settled] == [False] + [True] * (len(settled) - 1)
    assert max(abs(found - ph) for _, found, ph in settled[1:]) < 0.1
    at_rest, heard = [[0, 0, 0, 0, 0, 1000]] * 5, []
    for start in range(0, len(takes := rows("gestures")), 32):
        samples = [*at_rest, *takes[start : start + 32]]
        heard += [answer[0] for row in samples if firmware.read_gesture(*map(int, row[3:]), answer)]
    assert [("punch", "shake", "wave")[each] for each in heard] == [row[2] for row in takes[::32]]
