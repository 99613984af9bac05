"""A fixed header gives the host's bits under SDCC, on a simulated STM8 and 8051."""

import re
import subprocess

import fleets
import generated
import numpy as np
import pytest
from consumer import compile_c, run_c

import mcugen
from mcugen.model.calibration import factory_layout
from mcugen.support import ctext
from mcugen.verification.samples import domain_of

pytestmark = pytest.mark.thorough

# SDCC's flags, the simulator, and the memory that holds variables.
CORES = {
    "stm8": (["-mstm8"], ["sstm8"], "rom"),
    "8051": (["-mmcs51", "--model-large", "-lliblonglong"], ["s51", "-t", "8052"], "xram"),
}
PROGRAM = """#include "m.h"
static const m_input_t inputs[] = {%s};
static const m_output_t outputs[] = {%s};
static const uint8_t flags[] = {%s};
volatile uint8_t right;
void done(void) { for (;;) {} }
int main(void)
{
    static m_output_t y;
    right = 0;
    for (uint8_t i = 0; i < sizeof flags; i++) {
        const bool ok = m_predict(&inputs[i], &y);
        right += ok == flags[i] && memcmp(&y, &outputs[i], sizeof y) == 0;
    }
    right += m_self_test();
    done();
    return 0;
}
"""
TARING = """#include "m.h"
static const uint8_t record[] = {%s};
static const m_input_t x = {900};
static const m_output_t nothing = {0};
volatile uint8_t right;
void done(void) { for (;;) {} }
int main(void)
{
    static m_cal_t cal;
    static m_output_t y;
    right = m_cal_load(&cal, record, sizeof record) == M_CAL_OK;
    right += m_predict(&cal, &x, &y) && y.grams == %d;
    right += m_trim_zero(&cal, &x, &nothing);
    right += m_predict(&cal, &x, &y) && y.grams == 0;
    done();
    return 0;
}
"""
STREAMING = """#include "m.h"
static const m_input_t samples[] = {%s};
static m_state_t state;
static m_output_t y;
static uint32_t digest(void)
{
    uint32_t sum = 0;
    m_reset(&state);
#ifdef M_ALARM
    m_learn(&state, 2);
#endif
    for (size_t i = 0; i < sizeof samples / sizeof samples[0]; i++) {
        sum = 3 * sum + (uint32_t)m_push(&state, &samples[i], &y);
        sum = 3 * sum + (uint32_t)y.%s;
    }
    return sum;
}
"""
STREAMING_MAIN = """volatile uint8_t right;
void done(void) { for (;;) {} }
int main(void) { right = digest() == %sUL; done(); return 0; }
"""


def rows_in_c(rows):
    return ", ".join("{" + ", ".join(map(ctext.integer, row)) + "}" for row in rows.tolist())


def linked(folder, core, source):
    """The addresses of a program's symbols, and its bytes of code."""
    (folder / "t.c").write_text(source)
    compile_c(["sdcc", *CORES[core][0], "t.c"], folder)
    symbols = re.findall(r"([0-9A-F]{8})  _(\w+) ", (folder / "t.map").read_text())
    size = sum(int(line[1:3], 16) for line in (folder / "t.ihx").read_text().split())
    return {name: int(address, 16) for address, name in symbols}, size


def right_answers(folder, core, source):
    """The program's variable `right`, once it is done."""
    (_, simulator, memory), (addresses, _) = CORES[core], linked(folder, core, source)
    commands = f"break {addresses['done']}\nrun\nexpression {memory}[{addresses['right']}]\nkill\n"
    printed = subprocess.run(
        [*simulator, "t.ihx"], cwd=folder, input=commands, capture_output=True, errors="replace", timeout=60
    )
    (right,) = re.findall(r"(?m)^(\d+)\s*$", printed.stdout)
    return int(right)


@pytest.mark.parametrize("core", CORES)
@pytest.mark.parametrize(
    ("family", "seed", "optimize"),
    [
        *(("model", seed, "speed") for seed in (8, 1, 4, 39)),
        ("model", 7, "size"),
        ("trees", 22, "size"),
        ("curves", 1, "speed"),
    ],
)
def test_the_hosts_bits(core, family, seed, optimize, tmp_path, need):
    need("sdcc", CORES[core][1][0])
    model, _ = getattr(generated, family)(seed)
    options = {"self_test": True, "optimize": optimize, "integer_only": seed != 1}
    header = mcugen.export(model, tmp_path / "m.h", fixed=True, **options)
    x = domain_of(header.contract).samples(model, None).mixed(10)
    y, flags = header.design.program.predict(x)
    assert flags.any() and not flags.all()
    source = PROGRAM % (rows_in_c(x), rows_in_c(y), str(flags.astype(int).tolist())[1:-1])
    assert right_answers(tmp_path, core, source) == len(x) + 1


@pytest.mark.parametrize(
    "options",
    [
        {"target": "y", "features": "a,diff(a,3),mean(b,5),ema(b,6)"},
        {"target": "y", "window": 16, "hop": 8, "statistics": "mean,min,max,std,absdiff,turns,bands"},
        {"model": "anomaly", "window": 16, "ignore": "y", "false_alarms": "10%"},
    ],
    ids=["history", "windows", "anomaly"],
)
def test_a_stream_gives_the_hosts_answers_on_the_stm8(options, tmp_path, need):
    need("cc", "sdcc", "sstm8")
    random = np.random.default_rng(0)
    a, b = random.normal(0, np.repeat([100, 900], 800), (2, 1600)).round()
    model = mcugen.train({"a": a, "b": b, "y": (a + b) / 7 + random.normal(size=1600)}, **options)
    header = mcugen.export(model, tmp_path / "m.h", integer_only=True)
    samples = np.column_stack([a, b])[-128:].astype(int)
    samples[100] = 32767, -32768
    source = STREAMING % (rows_in_c(samples), header.contract.answers[0])
    (tmp_path / "streaming.h").write_text(source)
    (digest,) = run_c(tmp_path, "streaming.h", 'printf("%lu", (unsigned long)digest());')
    assert right_answers(tmp_path, "stm8", source + STREAMING_MAIN % digest) == 1


def test_a_record_loads_and_is_tared_on_the_stm8(tmp_path, need):
    need("sdcc", "sstm8")
    model = mcugen.train(fleets.scales(6), "grams", unit="serial")
    record = mcugen.calibrate(model, fleets.scales(1)).record
    header = mcugen.export(model, tmp_path / "m.h", integer_only=True, output="1")
    counts = factory_layout(model).decode(record).counts
    (grams,), _ = header.design.program.predict(
        np.array([[900, *counts, *header.design.calibration.trim.nominal]])
    )
    assert right_answers(tmp_path, "stm8", TARING % (", ".join(map(str, record)), grams[0])) == 4


def test_integer_only_leaves_nothing_for_a_compiler_to_keep(linear, tmp_path, need):
    need("sdcc", "avr-gcc", "avr-size")
    call = '#include "m.h"\nm_input_t x;\nm_output_t y;\nint main(void) { return m_predict(&x, &y); }\n'
    sizes = {}
    for integer_only in (False, True):
        header = mcugen.export(linear, tmp_path / "m.h", fixed=True, integer_only=integer_only)
        sizes[integer_only] = linked(tmp_path, "stm8", call)[1]
    assert sizes[True] < sizes[False] / 2
    assert not re.search(r"\bfloat\b|math\.h", re.sub(r"(?s)/\*.*?\*/", "", header.text))
    assert str(np.float32(linear.body.layers[0].theta[0][0])) in header.text
    (tmp_path / "t.c").write_text('#include "m.h"\n')
    compile_c(["avr-gcc", "-mmcu=atmega328p", "-O0", "-c", "t.c"], tmp_path)
    listing = subprocess.run(["avr-size", "t.o"], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert listing.stdout.split()[6:9] == ["0", "0", "0"]
