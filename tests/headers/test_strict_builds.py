"""Every kind of header is silent under the strictest warnings, with every compiler and at every level."""

import re

import generated
import pytest
from consumer import STRICT, compile_c

import mcugen
import mcugen.targets.chips

pytestmark = pytest.mark.thorough

COMPILERS = {
    "gcc": ("g++", []),
    "clang": ("clang++", []),
    "avr-gcc": ("avr-g++", ["-mmcu=atmega328p"]),
    "arm-none-eabi-gcc": ("arm-none-eabi-g++", ["-mcpu=cortex-m0", "-mthumb"]),
    "riscv64-unknown-elf-gcc": ("riscv64-unknown-elf-g++", list(mcugen.targets.chips.CHIPS["rv32imc"].flags)),
}
OTHER_CORES = [
    ["avr-gcc", "-mmcu=attiny85", "-Os"],
    ["avr-gcc", "-mmcu=atmega2560", "-O3"],
    ["avr-gcc", "-mmcu=atmega328p", "-O0"],
    ["avr-gcc", "-mmcu=atmega328p", "-Og"],
    ["arm-none-eabi-gcc", "-mcpu=cortex-m0", "-mthumb", "-O0"],
    ["arm-none-eabi-gcc", "-mcpu=cortex-m0", "-mthumb", "-Og", "-fno-omit-frame-pointer"],
    ["arm-none-eabi-gcc", *mcugen.targets.chips.CHIPS["cortex-m4f"].flags, "-O0"],
    ["arm-none-eabi-gcc", *mcugen.targets.chips.CHIPS["cortex-m4f"].flags, "-O2"],
    ["arm-none-eabi-gcc", "-mcpu=arm7tdmi", "-marm", "-O2"],
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, linear):
    """One source file that includes many headers twice, and calls all that they offer."""
    folder, lines = tmp_path_factory.mktemp("strict"), []
    cases = [generated.model(seed) for seed in (0, 1, 2, 5, 6, 7, 11, 13, 14, 15, 16, 23, 30)]
    cases += [(generated.model(71)[0], {"mcu": mcu}) for mcu in ((), "uno", "cortex-m4")]  # each kind of tile
    cases += [generated.curves(seed) for seed in (5, 9)]
    cases += [generated.trees(seed) for seed in (5, 10, 22)]
    cases += [(model, options | {"probability": False}) for model, options in map(generated.trees, (2, 14))]
    cases += [(linear, {"mcu": chip}) for chip in mcugen.targets.chips.CHIPS]
    for k, (model, options) in enumerate(cases):
        options = {"labels": True, "probability": True, **options} if model.classes else options
        for fixed in (True, False):
            name = f"m{k}_{'fixed' if fixed else 'float'}"
            header = mcugen.export(model, folder / f"{name}.h", fixed=fixed, **options)
            calls = (
                [f"{name}_predict(x, y)", f"{name}_predict_float(f, f)"]
                if fixed
                else [f"({name}_predict(f{', f' * (len(header.design.outputs) > 1)}), {name}_in_range(f))"]
            )
            calls += [f"{name}_self_test()"] * bool(options.get("self_test"))
            calls += [f"{name}_probabilities({'x' if fixed else 'f'}, f)"] * bool(options.get("probability"))
            parameters = f"const {name}_input_t *x, {name}_output_t *y, " * fixed
            lines += [f'#include "{name}.h"'] * 2
            lines.append(f"bool use_{name}({parameters}float *f) {{ return {' && '.join(calls)}; }}")
    (folder / "all.c").write_text("\n".join(lines) + "\n")
    return folder


@pytest.mark.xdist_group("strict")
@pytest.mark.parametrize("language", ["c99", "c++11"])
@pytest.mark.parametrize("compiler", COMPILERS)
def test_no_warnings(compiler, language, folder, need):
    plus, flags = COMPILERS[compiler]
    command = [compiler, "-xc"] if language == "c99" else [plus, "-xc++"]
    need(command[0])
    compile_c(
        [
            *command,
            f"-std={language}",
            *flags,
            *STRICT,
            "-Os",
            "-c",
            "all.c",
            "-o",
            f"{compiler}{language}.o",
        ],
        folder,
    )


@pytest.mark.xdist_group("strict")
@pytest.mark.parametrize("command", OTHER_CORES, ids=" ".join)
def test_other_cores_and_levels(command, folder, need):
    need(command[0])
    compile_c([*command, "-std=c99", *STRICT, "-c", "all.c", "-o", f"{OTHER_CORES.index(command)}.o"], folder)


@pytest.mark.xdist_group("strict")
def test_no_double_no_heap_and_no_unused_helper(folder):

    for path in folder.glob("*.h"):
        code = re.sub(r"(?s)/\*.*?\*/", "", path.read_text())
        assert not re.search(r"\b(double|malloc)\b", code)
        for helper in re.findall(r"_INLINE \w+ (\w+)\(", code):
            assert code.count(f"{helper}(") > 1, helper
