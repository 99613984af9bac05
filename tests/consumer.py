"""Use a header as firmware would: compile it, link it and run it."""

import subprocess

import numpy as np
import pytest

from mcugen.api.build import examine_header
from mcugen.targets import chips
from mcugen.verification import firmware
from mcugen.verification.entry_points import entry_points, wrappers
from mcugen.verification.options import VerifyOptions

STRICT = ["-Wall", "-Wextra", "-Wconversion", "-Wdouble-promotion", "-Wshadow", "-pedantic", "-Werror"]
UBSAN = ["-fsanitize=undefined", "-fno-sanitize-recover=all"]
ARDUINO = (
    *("-hardware", "/usr/share/arduino/hardware", "-hardware", "/usr/share/arduino-builder"),
    *("-tools", "/usr/bin", "-fqbn", "arduino:avr:uno", "-warnings", "all"),
    *("-prefs", "compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__"),
)


def examined(header, chips=()):
    """What verify finds, with the bits of a fixed header compared with NumPy's too."""
    return examine_header(header, "m.h", options=VerifyOptions(mcu=chips))


def compile_c(command, folder):
    done = subprocess.run(
        [str(each) for each in command], cwd=folder, capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stderr) == (0, ""), done.stderr


def run_c(folder, header, body):
    """What a main() with this body prints, split into words."""
    includes = f'#include <math.h>\n#include <stdio.h>\n#include "{header}"\n'
    (folder / "main.c").write_text(f"{includes}int main(void)\n{{\n{body}\nreturn 0;\n}}\n")
    compile_c(["cc", "-std=c99", *UBSAN, "main.c", "-o", "main", "-lm"], folder)
    return subprocess.run([folder / "main"], capture_output=True, check=True).stdout.decode().split()


def answers(folder, header, readings):
    """Each row's outputs in real units, and whether it was in range, knowing only what --json tells."""
    summary, name = header.summary(), header.name
    (folder / f"{name}.h").write_text(header.text)
    inputs, outputs = summary["inputs"], summary["outputs"]
    if fixed := "field" in inputs[0]:
        rows = [
            [str(round(value / each["step"])) for value, each in zip(row, inputs, strict=True)]
            for row in readings
        ]
        fill = "".join(f"x.{each['field']} = ({each['type']})rows[i][{j}];" for j, each in enumerate(inputs))
        call = f"{name}_input_t x; {name}_output_t y; {fill} int ok = {name}_predict(&x, &y);"
        values = [f"(double)y.{each['field']} * {each['step']!r}" for each in outputs]
    else:
        rows = [[repr(float(value)) for value in row] for row in readings]
        predict = f"{name}_predict(rows[i], y);" if len(outputs) > 1 else f"y[0] = {name}_predict(rows[i]);"
        call = f"float y[{len(outputs)}]; {predict} int ok = {name}_in_range(rows[i]);"
        values = [f"(double)y[{k}]" for k in range(len(outputs))]
    table = ", ".join("{" + ", ".join(row) + "}" for row in rows)
    prints = "".join(f'printf("%.17g ", {value});' for value in [*values, "(double)ok"])
    declared = f"static const {'long long' if fixed else 'float'} rows[][{len(inputs)}] = {{{table}}};"
    words = run_c(
        folder, f"{name}.h", f"{declared} for (int i = 0; i < {len(rows)}; i++) {{ {call} {prints} }}"
    )
    printed = np.array(words, dtype=float).reshape(len(rows), -1)
    return printed[:, :-1], printed[:, -1] == 1


def first_few(cases, count):
    """Cases to parametrise a test with, of which all but the first `count` are left to the thorough tier."""
    marked = ((case if isinstance(case, tuple) else (case,), k >= count) for k, case in enumerate(cases))
    return [pytest.param(*case, marks=[pytest.mark.thorough] * later) for case, later in marked]


BUILDS = [
    "-O0",
    "-Og",
    " ".join(["-Os", "-std=c99", *STRICT]),
    "-O2",
    "-O2 -flto",
    "-xc++ -fno-exceptions",
    "-DM_PORTABLE",
]


def require_bits_on_chip(header, chip_name, flags, x, folder):
    """A fixed header named m, built with these flags, gives NumPy's answers and flags for rows of fields."""
    chip, model = chips.find(chip_name), header.design.model
    predict = entry_points(header.contract, model)[0]
    call = firmware.CallCode(
        wrappers(header.contract, model, [predict], chip.aligned),
        "mcugen_predict_in mcugen_x",
        "mcugen_predict_out mcugen_y",
        "mcugen_predict(mcugen_x, mcugen_y);",
        flags.split(),
    )
    (folder / "subject.h").write_text(header.text)
    got = predict.unpack(firmware.run(chip, call, predict.pack(x, chip.aligned), folder), chip.aligned)
    y, in_range = header.design.program.predict(x)
    assert (got.y.tolist(), got.ok.tolist()) == (y.tolist(), in_range.tolist())
