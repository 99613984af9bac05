"""Headers named m in which one number is wrong, and whether that matters. tcc builds each in milliseconds."""

import re
import subprocess
from contextlib import contextmanager

import msgspec
import numpy as np

from mcugen.verification.entry_points import wrappers
from mcugen.verification.examine import open_bench

NUMBER = re.compile(r"(?<![\w.\[])(?:0x[0-9A-F]+|\d+(?:\.\d*(?:e[-+]\d+)?)?)(?=[uULf]*\b)")
TABLE = re.compile(r"(?s)static const \w+ m_(?!self_)\w+\[\d+\] M_FLASH[^{]*(\{[^o]*?\})")
RANGE = re.compile(r"#define M_M(?:IN|AX)_INPUT\w+ (.*)")
SECTION = re.compile(r"(?s)/\* ======== (.*?) =+ \*/(.*?)(?=/\* ======== |\Z)")
BATCH = """
    {{ static mcugen_{0}_in x; static mcugen_{0}_out y;
      FILE *rows = fopen("{0}.in", "rb");
      while (fread(&x, sizeof x, 1, rows)) {{ mcugen_{0}(x, y); fwrite(&y, sizeof y, 1, stdout); }} }}"""
MOST_ROWS = 20_000  # of each entry point


def numbers(text, sections):
    """Those in the tables; and those in the ranges, and in the sections whose titles match a pattern."""
    code = re.sub(r"(?s)/\*(?! ====).*?\*/", lambda comment: " " * len(comment[0]), text)
    tables = [each.span(1) for each in TABLE.finditer(code)]
    parts = [each.span(2) for each in SECTION.finditer(code) if re.match(sections, each[1])]
    parts += [each.span(1) for each in RANGE.finditer(code)]
    entries, every = (
        [found for span in each for found in NUMBER.finditer(code, *span)] for each in (tables, parts)
    )
    return entries, [found for found in every if not any(a <= found.start() < b for a, b in tables)]


def mutated(text, found, rng):
    """An integer by one or in one bit, or a float by 0.1% to 50%."""
    if "." in found[0]:
        wrong = repr((float(found[0]) or 1.0) * (1 + float(rng.choice([0.001, -0.001, 0.02, -0.02, 0.5]))))
    else:
        value = int(found[0], 0)
        flipped = value ^ 1 << int(rng.integers(max(value.bit_length(), 1)))
        wrong = str(rng.choice([flipped, flipped, value + 1, abs(value - 1)]))
    return text[: found.start()] + wrong + text[found.end() :]


def excerpt(text, found):
    return text[found.start() - 60 : found.end() + 20]


def printed(folder, header, main):
    """What a program prints, or None if it does not compile, crashes or hangs."""
    (folder / "m.h").write_text(header)
    (folder / "main.c").write_text(f"#include <stdio.h>\n{main}")
    done = subprocess.run(
        "tcc -w main.c -o main -lm && timeout 2 ./main", shell=True, cwd=folder, capture_output=True
    )
    return None if done.returncode else done.stdout


@contextmanager
def judging(header, functions, folder):
    """Gives a test of whether a mutant breaks a promise of these functions, on verify's own rows.

    A float header gets twice its bound, since a stored answer cannot tell a smaller error from rounding.
    """
    contract, model = header.contract, header.design.model
    if not header.design.options.fixed:
        doubled = {name: tuple(2.1 * bound for bound in own) for name, own in contract.functions.items()}
        contract = msgspec.structs.replace(contract, functions=doubled)
    with open_bench(contract, model, header.text.encode(), None) as bench:
        batches = [
            (each, bench.rows[each.name][:MOST_ROWS]) for each in bench.entries if each.name in functions
        ]
        for entry, rows in batches:
            (folder / f"{entry.name}.in").write_bytes(entry.pack(rows, aligned=True))
        code = wrappers(contract, model, [entry for entry, _ in batches], aligned=True, include="m.h")
        setup = "mcugen_setup();" * bool(contract.calibration)
        calls = "".join(BATCH.format(each.name) for each, _ in batches)
        main = f"{code}\nint main(void) {{ {setup}{calls} return 0; }}"

        def is_wrong(data):
            for entry, rows in batches:
                size = len(rows) * entry.result(aligned=True).itemsize
                with np.errstate(all="ignore"):  # a mutant may give any bits
                    answers, data = entry.unpack(data[:size], aligned=True), data[size:]
                    if bench.judge.verdict(entry.name, rows, answers).fault:
                        return True
            return False

        right = printed(folder, header.text, main)
        assert not is_wrong(right)
        yield lambda text: (data := printed(folder, text, main)) is None or (data != right and is_wrong(data))
