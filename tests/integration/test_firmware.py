"""The projects in firmware/, each copied elsewhere, built with `make` and run on a simulated chip."""

import os
import re
import shlex
import shutil
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
from intelhex import IntelHex

import mcugen

FIRMWARE = Path(__file__).parents[2] / "firmware"
STANDARD = "".join(f"#include <{name}.h>\n" for name in ("math", "stdbool", "stddef", "stdint", "string"))


@pytest.fixture
def built(tool, tmp_path):
    def build(name):
        folder = shutil.copytree(
            FIRMWARE / name, tmp_path / "my copy", ignore=shutil.ignore_patterns("build")
        )
        assert "warning:" not in tool("make", cwd=folder)
        assert "Wrote" not in tool("make", cwd=folder)
        return folder

    return build


@pytest.fixture
def qemu(need, tool):
    """Starts what `make run` would. Gives the first line, and a function that sends a line and reads one."""
    need("arm-none-eabi-gcc", "qemu-system-arm")

    @contextmanager
    def start(folder):
        command = shlex.split(tool("make", "--dry-run", "run", cwd=folder).splitlines()[-1])
        with subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as chip:
            watchdog = threading.Timer(60, chip.kill)
            watchdog.start()

            def ask(line):
                os.write(chip.stdin.fileno(), line.encode())
                return chip.stdout.readline().decode().strip()

            try:
                yield ask(""), lambda line: ask(f"{line}\r")
            finally:
                watchdog.cancel()
                chip.kill()

    return start


def agrees(header, x, printed, printing=0.0):
    """Whether a printed answer is within the header's stated bound of Python's."""
    bound = float(re.search(r"at most ([\d.e-]+), proven", header.read_text())[1])
    expected = mcugen.load(header.with_suffix(".json")).scores([x])[0, 0]
    return abs(float(printed) - expected) <= bound + printing


def test_the_uno_reads_its_adc_and_prints_pythons_answer(built, uno):
    folder = built("arduino-uno")
    millivolts = [1100, 1750, 2500, 3300, 3860, 4050]
    first, *lines, shorted, opened = uno(
        folder / "build/sketch/thermometer.ino.elf", [millivolts[0], *millivolts, 0, 5000]
    )
    assert first == "self-test passed"
    for voltage, line in zip(millivolts, lines, strict=True):
        adc, celsius = re.fullmatch(r"adc = (\d+), celsius = (-?\d+\.\d\d)", line).groups()
        assert int(adc) == pytest.approx(voltage * 1024 / 5000, abs=2)
        assert agrees(folder / "build/libraries/thermistor/thermistor.h", [int(adc)], celsius)
    assert (shorted, opened) == ("adc = 0, out of range", "adc = 1023, out of range")


def test_the_scale_needs_its_record_and_keeps_its_tare_across_a_reset(built, uno, tool):
    folder = built("arduino-uno-scale")
    image, eeprom = folder / "build/sketch/scale.ino.elf", folder / "eeprom.bin"
    eeprom.write_bytes(b"\xff" * 1024)
    assert uno(image, [2500, "2500t"], eeprom) == ["not calibrated", "cannot tare, adc = 511, no weight"]

    tool("make", "record", cwd=folder)
    record = IntelHex(str(folder / "build/record.hex")).tobinstr()
    eeprom.write_bytes(record.ljust(1024, b"\xff"))
    unit = mcugen.inspect(folder / "weight.json", record).model

    def grams(line, tare=0.0):
        adc, printed = map(int, re.search(r"adc = (\d+), grams = (-?\d+)", line).groups())
        assert printed == pytest.approx(unit.scores([adc])[0, 0] - tare, abs=1.5)
        return printed

    first, bowl, tared, full, heavy = uno(image, [1500, 1500, "1500t", 3000, "4500t"], eeprom)
    assert first == "unit 1042, with no tare"
    assert tared.startswith("tared, ") and tared.endswith("grams = 0")
    assert heavy.startswith("cannot tare, ")
    assert grams(full, tare=grams(bowl)) > 500
    assert uno(image, [1500, 1500, 3000], eeprom) == ["unit 1042, with its tare", tared[7:], full]
    assert eeprom.read_bytes().startswith(record)


@pytest.mark.thorough
def test_the_fan_monitor_hears_a_fault_and_keeps_what_it_learnt_across_a_reset(built, uno):
    folder = built("arduino-uno-fan")
    image, eeprom = folder / "build/sketch/fan.ino.elf", folder / "eeprom.bin"
    eeprom.write_bytes(b"\xff" * 1024)

    def heard(*voltages):
        """Each lasts two lines, since the first window still has some of the one before."""
        lines = uno(image, [voltages[0], *(each for one in voltages for each in [one] * 2)], eeprom)
        return [lines[0], *(line.partition(",")[0] for line in lines[2::2])]

    assert heard("2500~200", "2500~330", "2200~260") == ["normal from training", "ok", "ALARM", "ALARM"]
    assert uno(image, ["2200~260", "2200~260", "2200~260l"], eeprom)[-1] == "learnt"
    assert heard("2200~260", "2200~400", "0") == ["normal from EEPROM", "ok", "ALARM", "ALARM"]


def test_the_stm32f1_prints_pythons_answer(qemu, built):
    folder = built("stm32f1-make")
    with qemu(folder) as (first, ask):
        assert first == "self-test passed"
        for counts in (40_000, 52_000, 52_100, 777_777, 2_090_000):
            assert agrees(folder / "build/scale.h", [counts], ask(counts).removeprefix("grams = "))
        assert ask(8_388_607) == ask(-8_388_608) == "out of range"
        assert ask("12x") == ask("-") == ask(2**32 + 52_000) == "expected: counts"


def test_the_stm32f4_prints_pythons_answer(qemu, built, need):
    need("cmake")
    folder = built("stm32f4-cmake")
    with qemu(folder) as (first, ask):
        assert first == "self-test passed"
        for x in ([1100, 8.5, 30], [2000, 20, 50.25], [3000, 33, 75]):
            answer = ask(" ".join(map(str, x))).removeprefix("co_ppm = ")
            assert agrees(folder / "build/mcugen/gas/gas.h", x, answer, printing=5e-5)
        assert ask("2000 20 671") == ask("nan 20 50") == "out of range"
        assert ask("2000 20") == ask("2000 20 50 1") == ask(f"2000 20 50{' ' * 60}1") == "expected: s1 t rh"


def miscompile(header, wrong, *types):
    """Leave the header's code as it is, and have the compiler take these types for a narrower one."""
    before = "".join(f"#define {name} {wrong}\n" for name in types)
    header.write_text(STANDARD + before + header.read_text() + "".join(f"#undef {name}\n" for name in types))


def test_the_stm32f1_stops_at_boot_when_its_sums_are_compiled_too_narrow(qemu, built, tool):
    folder = built("stm32f1-make")
    miscompile(folder / "build/scale.h", "uint16_t", "uint32_t", "uint64_t")
    tool("make", cwd=folder)
    with qemu(folder) as (first, _):
        assert first == "self-test FAILED"


def test_a_float_self_test_fails_when_its_sum_is_too_narrow(project, run, tool):
    def passes():
        tool("cc", "-O2", "main.c", "-o", "main", "-lm")
        return tool(project / "main") == "1"

    run("export", "level.json", "--self-test", "-o", "level.h")
    Path("main.c").write_text(
        '#include <stdio.h>\n#include "level.h"\nint main(void) { printf("%d", level_self_test()); }\n'
    )
    assert passes()
    Path("level.h").write_text(Path("level.h").read_text().replace("const float y1", "const _Float16 y1"))
    assert not passes()
