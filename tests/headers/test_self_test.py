"""The self-test, against headers in which one number is wrong."""

import os
import re
import subprocess

import generated
import msgspec
import numpy as np
import pytest
from consumer import first_few

import mcugen
from mcugen.verification import samples
from mcugen.verification.examine import examine

MUTANTS = int(os.environ.get("MCUGEN_MUTANTS", "10"))
NUMBER = re.compile(r"(?<![\w.\[])(?:0x[0-9A-F]+|\d+(?:\.\d*(?:e[-+]\d+)?)?)(?=[uULf]*\b)")
HEADERS = [
    ("curves", 1, True, "speed"),
    ("model", 2, False, "speed"),
    ("model", 2, True, "speed"),
    ("model", 3, True, "speed"),
    ("model", 7, True, "speed"),
    ("model", 7, False, "speed"),
    ("model", 15, True, "speed"),
    ("model", 15, False, "speed"),
    ("trees", 0, True, "speed"),
    ("trees", 1, False, "speed"),
    ("trees", 3, True, "speed"),
    ("trees", 5, True, "size"),
    ("calibrated", 0, True, "speed"),
    ("calibrated", 2, False, "speed"),
]
# In each of these, verify finds a wrong constant that the self-test does not. docs/board.md says so.
KNOWN_GAPS = [
    pytest.param(*header, marks=[pytest.mark.thorough, pytest.mark.xfail(reason=reason, strict=True)])
    for header, reason in {
        ("curves", 4, False, "speed"): "it misses a float clamp that is wrong by 2.5 times the bound",
        ("trees", 2, True, "speed"): "it misses a wrong leaf in a forest's code",
    }.items()
]


def exported(family, seed, fixed, optimize):
    model, options = getattr(generated, family)(seed)
    options |= {"mcu": (), "optimize": optimize, "self_test": True, "integer_only": fixed}
    return mcugen.export(model, name="m", fixed=fixed, **options)


def passes(text, folder):
    """A mutant that does not compile, crashes or hangs has not passed."""
    (folder / "m.c").write_text(text + "\nint main(void) { return !m_self_test(); }\n")
    command = "cc -w m.c -o m -lm && timeout 2 ./m"
    return subprocess.run(command, shell=True, cwd=folder, capture_output=True).returncode == 0


def numbers(text):
    """The numbers in the tables, and those in the ranges and the code that predict runs."""
    code = re.sub(r"(?s)/\*(?! ====).*?\*/", lambda comment: " " * len(comment[0]), text)
    spans = [
        each.span(1)
        for each in re.finditer(r"(?s)static const \w+ m_(?!self_)\w+\[\d+\] M_FLASH[^{]*(\{[^o]*?\})", code)
    ]
    parts = [(code.index("== What predict is made of"), code.index("== The other functions"))]
    parts += [each.span(1) for each in re.finditer(r"#define M_M(?:IN|AX)_INPUT\w+ (.*)", code)]
    in_tables = [found for span in spans for found in NUMBER.finditer(code, *span)]
    every = [found for span in parts for found in NUMBER.finditer(code, *span)]
    return in_tables, [found for found in every if not any(a <= found.start() < b for a, b in spans)]


def mutated(text, found, rng):
    """One bit of an integer, or a float by 0.1% to 50%."""
    if "." in found[0]:
        wrong = repr((float(found[0]) or 1.0) * (1 + float(rng.choice([0.001, -0.02, 0.5]))))
    else:
        value = int(found[0], 0)
        wrong = str(value ^ 1 << int(rng.integers(max(value.bit_length(), 1))))
    return text[: found.start()] + wrong + text[found.end() :]


@pytest.mark.parametrize(("family", "seed", "fixed", "optimize"), first_few(HEADERS, 2) + KNOWN_GAPS)
def test_it_catches_any_wrong_entry_and_any_constant_that_matters(
    family, seed, fixed, optimize, tmp_path, need, monkeypatch
):
    """A constant matters if verify finds the header wrong without the self-test's help."""
    need("cc")
    header, rng = exported(family, seed, fixed, optimize), np.random.default_rng(seed)
    monkeypatch.setattr(samples, "_EFFORT", 100_000)
    assert passes(header.text, tmp_path)
    right = (tmp_path / "m").read_bytes()
    functions = {name: bounds for name, bounds in header.contract.functions.items() if name != "self_test"}
    contract = msgspec.structs.replace(header.contract, functions=functions)
    missed = []
    for are_entries, found in zip((True, False), numbers(header.text), strict=True):
        for k in rng.permutation(len(found))[:MUTANTS]:
            text = mutated(header.text, found[k], rng)
            # The program is the same where the number is in another chip's code.
            if not passes(text, tmp_path) or (tmp_path / "m").read_bytes() == right:
                continue
            if are_entries or not examine(contract, header.design.model, text.encode(), "m.h").passed:
                missed.append(text[found[k].start() - 60 : found[k].end() + 20])
    assert not missed, "\n----\n".join(missed)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("0xEDB88320UL", "0xEDB88321UL"),
        ("return ~crc;", "return crc;"),
        ("!= m_crc(record", "== 0u * m_crc(record"),
    ],
)
def test_it_catches_a_broken_crc(right, wrong, tmp_path, need):
    need("cc")
    text = exported("calibrated", 0, True, "speed").text
    assert right in text and not passes(text.replace(right, wrong), tmp_path)


@pytest.mark.thorough
@pytest.mark.parametrize("family", ["model", "trees", "curves", "calibrated"])
def test_it_raises_no_false_alarm(family, tmp_path, need):
    need("cc")
    for seed in range(8):
        assert passes(exported(family, seed, seed % 3 == 0, "speed").text, tmp_path), seed
