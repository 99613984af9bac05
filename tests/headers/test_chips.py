"""The chips' names, and how their time is counted."""

import os
import subprocess
import sys

import generated
import numpy as np
import pytest
from consumer import examined
from sklearn.neural_network import MLPRegressor

import mcugen
from mcugen.report.verdicts import verdict
from mcugen.targets import chips, parts
from mcugen.verification import firmware, tools

TIMED = [  # with their cycles on a Cortex-M0+; r0 holds the rounds of the loop
    ("push {r4, r5, lr}", 4),
    ("ldr r4, [sp]", 2),
    ("str r4, [sp]", 2),
    ("mov r4, sp", 1),
    ("ldm r4!, {r1, r2}", 3),
    ("muls r1, r2", 1),
    ("bl 2f", 3),
    ("1: subs r0, #1", 1),
    ("bne 1b", 1),
    ("b 3f", 2),
    ("2: mov pc, lr", 2),
    ("3: pop {r4, r5, pc}", 6),
]


def test_cortex_m0_time_is_in_the_cycles_of_its_manual(need_chips, tmp_path):
    need_chips("cortex-m0")

    def times(lines):
        body = "\\n".join([".syntax unified", *lines])
        routine = f'__attribute__((naked, noinline)) void timed(int n) {{ __asm__ volatile("{body}"); }}'
        call = firmware.CallCode(routine, "int mcugen_x", "int mcugen_y", "timed(mcugen_x);")
        rounds = np.array([1, 2, 5], "<i4").tobytes()
        return firmware.measure(chips.find("cortex-m0"), call, rounds, tmp_path).times

    once = sum(cycles for _, cycles in TIMED)
    beyond_a_return = times([line for line, _ in TIMED]) - times(["bx lr"])
    assert (beyond_a_return + 2).tolist() == [once, once + 3, once + 12]


def test_a_chip_is_simulated_under_a_cap_on_memory(linear, tmp_path, need_chips):
    need_chips("cortex-m0")
    (tmp_path / "m.json").write_bytes(linear.to_json())
    mcugen.export(linear, tmp_path / "m.h", integer_only=True)
    command = 'ulimit -v 1000000; "$0" -m mcugen verify m.json m.h --mcu m0'
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # each reserves memory of its own
    subprocess.run(["sh", "-c", command, sys.executable], cwd=tmp_path, env=one_thread, check=True)


def test_a_stack_that_runs_into_the_variables_is_too_large_and_no_crash(need_chips, tmp_path):
    need_chips("attiny85")

    def run(frame):
        fill = f"volatile char a[{frame}]; for (int k = 0; k < {frame}; k++) a[k] = 7; mcugen_y = a[0];"
        call = firmware.CallCode("", "char mcugen_x[400]", "char mcugen_y", fill)
        return firmware.run(chips.find("attiny85"), call, bytes(400), tmp_path)

    assert run(100) == b"\x07"
    for frame in (120, 500, 700):  # into the variables, into the registers, and past address zero
        with pytest.raises(tools.TooLarge, match="stack overflowed"):
            run(frame)


@pytest.mark.parametrize(("seed", "mcu"), [(4, "rv32ec"), (8, "attiny85,uno,rv32ec")])
def test_random_models_keep_their_promises_with_no_multiplier(seed, mcu, need_chips):
    need_chips(mcu)
    model, options = generated.model(seed)
    assert examined(mcugen.export(model, fixed=True, **options | {"mcu": mcu}), mcu).failures == []


@pytest.mark.parametrize("mcu", ["attiny85", "rv32ec"])
def test_shifts_and_adds_beat_the_compilers_routine(mcu, linear, need_chips):
    need_chips(mcu)
    # The tolerance makes the weights long. A compiler writes short ones out as shifts and adds by itself.
    headers = (mcugen.export(linear, fixed=True, mcu=name, tolerance=1e-3) for name in (mcu, "uno"))
    tuned, other = (examined(header, mcu).runs[-1].cost.worst for header in headers)
    assert tuned < other


@pytest.mark.parametrize(
    ("name", "core", "flash", "ram"),
    [
        ("STM32G031K8", "cortex-m0", 64, None),
        ("stm32h743", "cortex-m7", None, None),
        ("Nucleo-F401RE", "cortex-m4f", 512, None),
        ("STM32WLE5JC", "cortex-m4", 256, None),
        ("STM32WBA52CG", "cortex-m33", 1024, None),
        ("nrf52832", "cortex-m4f", None, None),
        ("nRF52810", "cortex-m4", None, None),
        ("ATmega32U4", "atmega328p", 32, 2560),
        ("ATmega32U2", "attiny85", 32, 1024),
        ("ATtiny3224", "atmega328p", 32, 3072),
        ("STM32WB15CC", "cortex-m4f", 320, None),
        ("STM32F4-Discovery", "cortex-m4f", None, None),
        ("STM32H735G-DK", "cortex-m7", None, None),
        ("leonardo", "atmega328p", 32, 2560),
        ("ATmega328P-PU", "atmega328p", 32, 2048),
        ("ATmega48PA", "atmega328p", 4, 512),
        ("ATmega4809", "atmega2560", 48, 6144),
        ("ATmega1284P", "atmega2560", 128, 16384),
        ("ATtiny1614", "atmega328p", 16, 2048),
        ("ATtiny1634", "attiny85", 16, 1024),
        ("ATtiny2313", "attiny85", 2, 128),
        ("attiny13a", "attiny85", 1, 64),
        ("ATSAMD21G18A", "cortex-m0", 256, None),
        ("rp2350", "cortex-m33", None, None),
        ("Raspberry Pi Pico 2", "cortex-m33", None, None),
        ("ESP32-C6", "rv32imc", None, None),
        ("uno-r4", "cortex-m4f", 256, None),
        ("CH32V003F4P6", "rv32ec", 16, 2048),
        ("CH32V002F4U6", "rv32emc", 16, 4096),
        ("CH32V005F6U6", "rv32emc", 32, 6144),
        ("CH32V006F8P6", "rv32emc", 62, 8192),
        ("CH32V006F4P6", "rv32emc", 16, 4096),
        ("Cortex-M0+", "cortex-m0", None, None),
    ],
)
def test_a_name_gives_its_core_and_its_own_memory(name, core, flash, ram):
    part = parts.find(name)
    assert (part.core, part.flash, part.ram, part.foreign) == (core, flash and flash * 1024, ram, "")
    assert parts.find(part.name) == part


def test_the_output_names_the_core_and_what_was_not_run(linear, tmp_path, need_chips):
    need_chips("cortex-m0")
    names = "STM32G031K8,ESP32-S3"
    header = mcugen.export(linear, tmp_path / "m.h", fixed=True, mcu=names)
    assert "stm32g031k8 (taken for cortex-m0)" in header.text
    result = mcugen.verify(linear, tmp_path / "m.h", mcu=names)
    assert result.passed
    assert [run.target for run in result.runs] == ["host", "cortex-m0"]
    assert "stm32g031k8 was taken for cortex-m0" in verdict(result)
    assert "did NOT run on the esp32-s3: its core, Xtensa," in verdict(result)
    with pytest.raises(mcugen.McugenError, match="cannot be measured on the esp32"):
        mcugen.verify(linear, tmp_path / "m.h", mcu="esp32", max_cycles=1000)


def test_a_part_has_its_own_memory_and_not_that_of_its_stand_in(need_chips):
    need_chips("uno")
    x = np.random.default_rng(0).normal(size=(50, 4))
    network = MLPRegressor(hidden_layer_sizes=(60, 40), random_state=0).partial_fit(x, x[:, 0])
    model = mcugen.from_sklearn(network, x)
    for small in ("attiny85", "atmega88"):
        with pytest.raises(mcugen.McugenError, match=f"does not fit the {small}.* has 8,192"):
            mcugen.export(model, fixed=False, mcu=small)
    header = mcugen.export(model, fixed=False, mcu="attiny1634")
    result = examined(header, "attiny1634")
    assert result.passed
    assert "too large for the attiny85" in result.not_run["attiny1634"]
    assert [each.split(":")[0] for each in examined(header, "atmega88").failures] == ["flash of atmega88"]
