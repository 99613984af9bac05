"""From a simulated board and back to it: capture, build, and verify on what its firmware prints."""

import re
import subprocess
from pathlib import Path

import fleets
import generated
import numpy as np
import pytest
from ports import under_qemu

import mcugen

pytestmark = pytest.mark.thorough

STM32 = Path(__file__).parents[2] / "firmware/stm32f1-make"
AVR_GCC = "avr-gcc", "-mmcu=atmega328p", "-Os", "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"
ARDUINO = (
    *("-hardware", "/usr/share/arduino/hardware", "-hardware", "/usr/share/arduino-builder"),
    *("-tools", "/usr/bin", "-fqbn", "arduino:avr:uno", "-warnings", "all"),
    *("-prefs", "compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__"),
)
UARTS = {
    "uno": """#include <avr/io.h>
static void start(void) { UCSR0A = 2; UBRR0 = 16; UCSR0B = 24; }
static void put(char c) { while (!(UCSR0A & 32)) {} UDR0 = c; }
#define RECEIVED (UCSR0A & 128 && UDR0)
""",
    "stm32": """#include "board.h"
static void start(void) {}
static void put(char c) { const char text[] = {c, 0}; serial_write(text); }
#define RECEIVED (*(volatile unsigned *)0x40013800 & 32 && serial_read())
""",
}
# ucsim takes commands at 0x7FFF. The include is first, as SDCC 4.2 miscompiles code after an empty function.
STM8 = """#include "m_test.h"
static void start(void) {}
static void put(char c) { *(volatile char *)0x7FFF = 'w'; *(volatile char *)0x7FFF = c; }
int main(void) { start(); m_test_run(put); *(volatile char *)0x7FFF = 's'; return 0; }
"""
# A simulated load cell with 40 counts to the gram, which creeps to each new load. A character adds 100 g.
SENSOR = """
int main(void) {
    long load = 0, counts = 0;
    unsigned noise = 1;
    for (start();; put('\\n')) {
        load += RECEIVED ? 4000 : 0;
        counts += (load - counts + 7) / 8;
        noise = (noise * 25173u + 13849u) & 0xFFFFu;
        const long raw = 10000 + counts + (noise >> 13);
        for (const char *label = "raw:"; *label; label++) put(*label);
        for (long digit = 10000; digit; digit /= 10) put('0' + raw / digit % 10);
        for (volatile long wait = 0; wait < 20000; wait++) {}
    }
}
"""
TESTING = '#include "m_test.h"\nint main(void) { for (start();;) m_test_run(put); }\n'


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def board(need, tool):
    def load(chip, source):
        Path("main.c").write_text(UARTS[chip] + source)
        need("qemu-system-avr", "qemu-system-arm")
        if chip == "uno":
            tool(*AVR_GCC, "main.c", "-o", "main.elf", "-lm")
            return under_qemu("qemu-system-avr", "-M", "uno", "-bios", "main.elf")
        flags = "-mcpu=cortex-m3", "-Os", "-nostartfiles", "--specs=nano.specs", f"-I{STM32}"
        sources = "-T", STM32 / "stm32f1.ld", "main.c", STM32 / "board.c"
        tool("arm-none-eabi-gcc", *flags, *sources, "-o", "main.elf", "-lm")
        return under_qemu("qemu-system-arm", "-M", "stm32vldiscovery", "-kernel", "main.elf")

    return load


@pytest.mark.parametrize("chip", ["uno", "stm32"])
def test_from_the_board_to_the_board(chip, board, run):
    with board(chip, SENSOR) as port:
        # The reference reads the load that is on the scale, and then adds the next weight.
        # QEMU may take a second to notice the character.
        reference = f"echo $((100 * $(grep -c . weights))); echo 1 >> weights; printf + > {port}; sleep 2"
        Path("weights").touch()
        options = "--target", "grams", "--samples", 60, "--reference-command", reference, "-o", "cell.csv"
        said = run("capture", "--port", port, *options, stdin="\n" * 5).stdout
    assert "Added 5 rows" in said and "RMSE" in said and "CHECK" not in said
    run(
        "build",
        "cell.csv",
        "--target",
        "grams",
        "--fixed",
        "--trim",
        "--mcu",
        "uno",
        "--name",
        "m",
        "-o",
        ".",
    )
    assert mcugen.load("m.json").scores([[20_003.5]])[0, 0] == pytest.approx(250, abs=0.1)
    run("testbench", "m.json", "m.h", "-o", "m_test.h")
    with board(chip, TESTING) as port:
        said = run("verify", "m.json", "m.h", "--port", port).stdout
    assert f"by the firmware that printed to {port}" in said and "of trims" in said


def test_the_arduino_librarys_sketches(project, run, tool, need):
    need("qemu-system-avr")
    run("export", "level.json", "--fixed", "--as", "arduino", "-o", "libraries/Probe")
    Path("core").mkdir()

    def sketch(name):
        Path(name).mkdir()
        folders = "-libraries", "libraries", "-build-path", project / name, "-build-cache", project / "core"
        log = tool(
            "arduino-builder", "-compile", *ARDUINO, *folders, f"libraries/Probe/examples/{name}/{name}.ino"
        )
        assert not re.search(rf"(Probe|{name})\S*: warning", log)
        return under_qemu("qemu-system-avr", "-M", "uno", "-bios", f"{name}/{name}.ino.elf")

    # QEMU's Uno has no ADC, and no timer 0 for delay.
    for path in Path("libraries/Probe/examples").rglob("*.ino"):
        path.write_text(re.sub(r"delay\(\d+\)", "", path.read_text()).replace("analogRead(A0)", "7"))
    with sketch("Capture") as port:
        run("capture", "--port", port, "--seconds", 0.2, "-o", "more.csv")
    assert Path("more.csv").read_text().startswith("adc,t\n7,7\n")
    with sketch("Testbench") as port:
        run("verify", "level.json", "libraries/Probe/src/Probe.h", "--port", port)


def test_tables_whose_layout_is_the_compilers_own_do_not_fail_on_an_uno(board, run):
    """A long sum's rows are structs, and the self-test steps over the padding that mixed fields have."""
    rng = np.random.default_rng(0)
    x = np.rint(rng.uniform(0.1, 0.9, (300, 105)) * np.resize([2**10, 2**10, 2**20], 105))
    model = mcugen.train(x, x / x.max(axis=0) @ rng.normal(size=105) + rng.normal(0, 0.5, 300))
    Path("m.json").write_bytes(model.to_json())
    assert "_row_t" in mcugen.export(model, "m.h", integer_only=True, self_test=True, mcu="uno").text
    mcugen.testbench(model, "m.h", "m_test.h")
    with board("uno", TESTING) as port:
        assert "of self_test" in run("verify", "m.json", "m.h", "--port", port).stdout


@pytest.mark.parametrize(
    ("make", "called"),
    [
        pytest.param(lambda: generated.model(7)[0], "of self_test", id="network"),
        pytest.param(lambda: mcugen.train(fleets.scales(6), "grams", unit="serial"), "of trims", id="fleet"),
    ],
)
def test_a_log_from_sdccs_stm8(make, called, run, tool):
    """It is big-endian, and its compiler is no relative of gcc."""
    model = make()
    Path("m.json").write_bytes(model.to_json())
    mcugen.export(model, "m.h", integer_only=True, self_test=True)
    mcugen.testbench(model, "m.h", "m_test.h")
    Path("main.c").write_text(STM8)
    tool("sdcc", "-mstm8", "main.c")
    simulator = ["sstm8", "-I", "if=rom[0x7fff],out=log.txt", "main.ihx"]
    subprocess.run(simulator, input=b"run\nkill\n", capture_output=True, timeout=400, check=True)
    assert called in run("verify", "m.json", "m.h", "--log", "log.txt").stdout


def exported_for_an_uno(family, seed, fixed=True):
    model, _ = getattr(generated, family)(seed)
    Path("m.json").write_bytes(model.to_json())
    return model, mcugen.export(model, "m.h", fixed=fixed, mcu="uno")


@pytest.fixture
def flash(tool):
    def of(source):
        Path("main.c").write_text(UARTS["uno"] + source)
        tool(*AVR_GCC, "main.c", "-o", "main.elf", "-lm")
        return sum(map(int, tool("avr-size", "main.elf").split()[6:8]))

    return of


def keeping(functions):
    """A program that has these functions of the header, and nothing else of it."""
    kept = "".join(f"kept = (void *)m_{name};" for name in functions)
    return f'#include "m.h"\nvoid *volatile kept;\nint main(void) {{ start(); put(0); {kept} }}'


@pytest.mark.parametrize(
    ("family", "seed", "fixed"),
    [("model", 1, False), ("model", 7, True), ("model", 6, False), ("trees", 6, True), ("trees", 9, True)],
)
def test_its_short_form_takes_2_kb_of_an_uno(family, seed, fixed, flash):
    model, header = exported_for_an_uno(family, seed, fixed)
    mcugen.testbench(model, "m.h", "m_test.h")
    assert flash(f"#define M_TEST_LONG 0\n{TESTING}") - flash(keeping(header.contract.functions)) <= 2048


@pytest.mark.parametrize(
    ("only", "functions"),
    [
        ("predict,predict_int32,tables", "predict predict_int32 cal_nominal"),
        ("records", "predict cal_nominal cal_load trim_load"),
        ("trims", "predict cal_nominal trim_zero trim_span trim_store trim_load"),
    ],
)
def test_each_part_of_a_test_with_a_cal_takes_2_kb(only, functions, flash):
    model, _ = exported_for_an_uno("calibrated", 0)
    mcugen.testbench(model, "m.h", "m_test.h", only=only)
    assert flash(f"#define M_TEST_LONG 0\n{TESTING}") - flash(keeping(functions.split())) <= 2048


@pytest.mark.parametrize(("family", "seed"), [*(("trees", seed) for seed in range(12)), ("calibrated", 0)])
def test_the_long_form_is_chosen_only_where_an_avr_has_room(family, seed, flash):
    model, _ = exported_for_an_uno(family, seed)
    test = mcugen.testbench(model, "m.h", "m_test.h")
    least = int(re.search(r"FLASHEND > (\d+)", test.text)[1])
    arduino_core = 2000
    assert least > 2**15 or flash(TESTING) + arduino_core <= least


@pytest.mark.parametrize(
    ("family", "seed", "fixed"),
    [
        ("model", 1, False),
        ("model", 7, True),
        ("model", 6, False),
        ("trees", 6, True),
        ("calibrated", 0, True),
        ("streams", 1, True),
        ("anomaly", 0, True),
    ],
)
def test_it_takes_20_seconds_of_an_uno_and_times_a_call(family, seed, fixed, tool, flash):
    model, _ = exported_for_an_uno(family, seed, fixed)
    mcugen.testbench(model, "m.h", "m_test.h")
    # simavr counts cycles exactly, and its UART takes as long as a real one.
    flash("""#include <avr/interrupt.h>
#include <avr/sleep.h>
#include <stdlib.h>
static volatile uint16_t wraps;
ISR(TIMER1_OVF_vect) { wraps++; }
static uint32_t ticks(void) {
    uint16_t high, low;
    do { high = wraps; low = TCNT1; } while (high != wraps);
    return (uint32_t)high << 16 | low;
}
#define M_TEST_TICKS() ticks()
#define M_TEST_TICKS_PER_SECOND 2000000
#include "m_test.h"
int main(void) {
    char text[12];
    start(); TCCR1B = 2; TIMSK1 = 1; sei();
    m_test_run(put);
    put('=');
    for (const char *c = ultoa(ticks() / 2000, text, 10); *c; c++) put(*c);
    put('\\n'); cli(); sleep_mode();
}""")
    Path("log.txt").write_text(log := tool("simavr", "-m", "atmega328p", "-f", "16000000", "main.elf"))
    assert int(re.search(r"=(\d+)", log)[1]) < 20_000
    result = mcugen.verify(model, "m.h", mcu="uno", log="log.txt")
    assert result.failures == []
    _, simulated, firmware = result.runs
    if not model.stream:  # whose cost is that of push
        assert firmware.seconds * 16e6 == pytest.approx(simulated.cost.mean, rel=0.15, abs=40)
