"""Random models of every kind, with each option, compile on every C99 compiler that Debian has for a chip."""

import contextlib
import functools
import os
import re
import subprocess
from pathlib import Path

import generated
import numpy as np
import pytest
from consumer import STRICT, compile_c

import mcugen
from mcugen.targets.chips import CHIPS

# Small models of each kind. The network of seed 71 is laid out in tiles.
SEEDS = {
    generated.model: (8, 1, 2, 4, 7, 71),
    generated.trees: (1, 2, 7),
    generated.curves: (1, 3),
    generated.calibrated: (0, 3),
}
MORE_SEEDS = range(100, 100 + int(os.environ.get("MCUGEN_SEEDS", 0)))

GNU = ["-std=c99", *STRICT]
NEWLIB = ["-isystem", "/usr/include/newlib"]  # for the compilers that come with no C library
AVR_LIBC = ["-isystem", "/usr/lib/avr/include"]
XC8 = "-D__AVR_CONST_DATA_IN_MEMX_ADDRESS_SPACE__"


def clang(target, *flags, libc=NEWLIB):
    return ["clang", f"--target={target}", *flags, *libc, *GNU]


def arm_gcc(*flags):
    return ["arm-none-eabi-gcc", *flags, *GNU]


ARM7_THUMB = arm_gcc("-mcpu=arm7tdmi", "-mthumb", "-Os")
GCC_M7 = arm_gcc(*CHIPS["cortex-m7"].flags, "-O2")
CLANG_M4F = clang("arm-none-eabi", *CHIPS["cortex-m4f"].flags, "-Os")
STM8 = ["sdcc", "-mstm8", "--max-allocs-per-node", "20"]  # its register allocator is slow

# The chips that the headers are tuned for, and the commands that compile them.
COMPILERS = {
    "uno,cortex-m0": [
        ["avr-gcc", "-mmcu=atmega2560", "-O2", *GNU],
        ARM7_THUMB,
        clang("arm-none-eabi", "-mcpu=cortex-m0", "-Os"),
        clang("arm-none-eabi", "-mcpu=cortex-m23", "-O2"),
        clang("avr", "-mmcu=atmega328p", "-Os", "-Wno-avr-rtlib-linking-quirks", libc=AVR_LIBC),
        clang("msp430", "-Os"),
        ["xtensa-lx106-elf-gcc", "-Os", *GNU],
        ["or1k-elf-gcc", *NEWLIB, "-O1", *GNU],
        ["clang", "-fgnuc-version=0", *GNU],
        ["tcc", "-std=c99", "-Wall", "-Werror"],
        ["pcc", "-std=c99"],
        STM8,
        ["sdcc", "-mmcs51", "--model-large"],
    ],
    "cortex-m4f": [
        GCC_M7,
        arm_gcc("-mcpu=cortex-r5", "-mthumb", "-Os"),
        CLANG_M4F,
        clang("arm-none-eabi", "-mcpu=cortex-m3", "-O2"),
    ],
    "attiny85,rv32ec": [
        ["avr-gcc", "-mmcu=attiny85", "-Os", *GNU],
        ["riscv64-unknown-elf-gcc", *CHIPS["rv32ec"].flags, "-Os", *GNU],
        clang("riscv32", "-march=rv32ic", "-Os"),
    ],
}


def write(folder, name, model, **options):
    """A header, and a source file that makes the compiler generate each of its functions."""
    text = mcugen.export(model, folder / f"{name}.h", **options).text
    functions = dict.fromkeys(re.findall(r"(?m)^\w+_FUNCTION [^(]*?(\w+)\(.*\);$", text))
    assert f"{name}_predict" in functions
    used = ", ".join(f"(void (*)(void)){function}" for function in functions)
    (folder / f"{name}.c").write_text(f'#include "{name}.h"\nvoid (*{name}_used[])(void) = {{{used}}};\n')
    return f"{name}.c"


def require_compiled(command, folder, source):
    if command[0] in ("sdcc", "pcc"):  # these warn of their own libraries and optimizers
        done = subprocess.run([*command, "-c", source], cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    else:
        compile_c([*command, "-c", source], folder)


def option_sets(model, options, turn):
    """A fixed and a float header. As `turn` counts up, each switch goes on and off."""
    options = options | {"self_test": turn % 3 != 0, "optimize": ("speed", "size")[turn // 2 % 2]}
    if model.classes:
        options |= {"labels": turn % 2 == 0, "probability": turn % 4 != 1}
    integer_only = turn % 4 == 1 and not options.get("probability")
    return [options | {"fixed": True, "integer_only": integer_only}, options | {"fixed": False}]


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    cases = [make(seed) for make, seeds in SEEDS.items() for seed in (*seeds, *MORE_SEEDS)]

    @functools.cache
    def tuned_for(mcu):
        folder, start, names = tmp_path_factory.mktemp("compilers"), list(COMPILERS).index(mcu), []
        for k, (model, options) in enumerate(cases):
            for each in option_sets(model, options | {"mcu": mcu}, start + k):
                with contextlib.suppress(mcugen.McugenError):  # a few random tolerances are out of reach
                    names.append(write(folder, f"m{k}_{int(each['fixed'])}", model, **each))
        return folder, names

    return tuned_for


@pytest.mark.thorough
@pytest.mark.xdist_group("compilers")
@pytest.mark.parametrize(
    ("mcu", "command"),
    [
        pytest.param(mcu, command, id=" ".join(command[:3]))
        for mcu, commands in COMPILERS.items()
        for command in commands
    ],
)
def test_random_models_compile(mcu, command, sources, need):
    need(command[0])
    folder, names = sources(mcu)
    assert len(names) >= 2 * sum(map(len, SEEDS.values())) - 2
    for name in names:
        require_compiled(command, folder, name)


def in_memx(source: Path):
    """Imitate XC8 for classic AVR: constants are in flash, and pointers to const have 24 bits."""
    header = source.with_suffix(".h")
    text = re.sub(r"\bconst (?=\w+ (\*|\w+\[\w*\]))(?!char \*const)", "const __memx ", header.read_text())
    header.write_text(text)


def line_of_wide_inputs():
    x = np.random.default_rng(0).integers(0, 2**24, (60, 4))
    return mcugen.train({"y": x @ [1e-4, 2e-4, -1e-4, 3e-4], **dict(zip("abcd", x.T, strict=True))}, "y")


@pytest.mark.parametrize(
    ("command", "model", "options"),
    [
        pytest.param(
            CLANG_M4F, line_of_wide_inputs, {"fixed": True, "mcu": "cortex-m4"}, id="high registers"
        ),
        pytest.param(STM8, lambda: generated.trees(1)[0], {"integer_only": True}, id="boosted trees"),
        pytest.param(STM8, lambda: generated.model(7)[0], {"self_test": True}, id="no __GNUC__"),
        pytest.param(
            GCC_M7, lambda: generated.model(7)[0], {"fixed": True, "mcu": "m7"}, id="scheduled tile"
        ),
        pytest.param(ARM7_THUMB, lambda: generated.curves(1)[0], {"fixed": True, "mcu": "m0"}, id="ARM7"),
    ],
)
def test_the_least_forgiving_compilers(command, model, options, tmp_path, need):
    need(command[0])
    require_compiled(command, tmp_path, write(tmp_path, "m", model(), **options))


@pytest.mark.parametrize("flags", [[], ["-DM_PORTABLE"]], ids=["assembly", "portable"])
@pytest.mark.parametrize(("make", "seed"), [(generated.curves, 1), (generated.model, 71)])
def test_const_pointers_of_24_bits(make, seed, flags, tmp_path, need):
    need("avr-gcc")
    source = write(tmp_path, "m", make(seed)[0], integer_only=True, mcu="uno")
    in_memx(tmp_path / source)
    assert re.search(r"const __memx \w+ \*\*entry", (tmp_path / "m.h").read_text())
    compile_c(["avr-gcc", "-mmcu=atmega328p", "-std=gnu99", "-Os", XC8, *flags, "-c", source], tmp_path)
