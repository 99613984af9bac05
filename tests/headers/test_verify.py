"""verify must fail for every header that is not the right one, and pass every one that is."""

import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import generated
import numpy as np
import pytest
from consumer import examined

import mcugen
from mcugen.errors import MissingToolError, optional
from mcugen.targets.avr import Avr
from mcugen.verification import host, simulators
from mcugen.verification.examine import examine
from mcugen.verification.options import VerifyOptions

FIXTURES = Path(__file__).parents[1] / "fixtures"
FIXED_MUTATIONS = {
    "a weight": (r"(\(uint32_t\)u_b \* )(\d+)", lambda m: f"{m[1]}{int(m[2]) + 1}", ""),
    "a shift": (r"(to_int32\(sum1\), )(\d+)", lambda m: f"{m[1]}{int(m[2]) - 1}", ""),
    "the bias": (r"(sum1 = [^;]*?)(\d+)u;", lambda m: f"{m[1]}{int(m[2]) + 9}u;", ""),
    "a clamp's top": (r"(define M_MAX_INPUT_A )(\d+)", lambda m: f"{m[1]}{int(m[2]) + 1}", ""),
    "no clamp": (r"u = \(uint32_t\)span & .*;", "", ""),
    "the flag": (r"\*ok = false;", "", ""),
    "swapped fields": (r"(    int16_t a;.*\n)(    int16_t b;.*\n)", r"\2\1", ""),
    "the unchecked entry": (r"(m_evaluate\(x, y, NULL\);)", r"\1 *(int16_t *)y ^= 1;", "predict_unchecked: "),
    "the int32 entry": (r"return held;", "return x;", "predict_int32: "),
    "the float entry": (r"if \(!all_finite\)", "if (0)", "predict_float: "),
    "which input": (r"return \(int\)M_INPUT_B", "return 0", "first_out_of_range: "),
}
FLOAT_MUTATIONS = {
    "a weight": (r"(\d)f \* x\[M_INPUT_A\]", r"\1f * 1.0001f * x[M_INPUT_A]", ""),
    "the range": (r"(define M_MAX_INPUT_A )(.*)", r"\1(\2 + 1.0f)", "in_range: "),
    "a hidden NaN": (r"return y1;", "return y1 == y1 ? y1 : 0.0f;", ""),
}


def mutated(header, pattern, replacement):
    text, count = re.subn(pattern, replacement, header.text)
    assert count
    return replace(header, text=text)


def without_program(header, chips=()):
    """As `mcugen verify` runs it, but for the check of the text."""
    source, options = header.text.encode(), VerifyOptions(mcu=chips)
    return examine(header.contract, header.design.model, source, "m.h", options=options)


@pytest.mark.parametrize(
    ("fixed", "name"), [*((True, n) for n in FIXED_MUTATIONS), *((False, n) for n in FLOAT_MUTATIONS)]
)
def test_the_numbers_alone_reject_a_mutation(linear, fixed, name):
    header = mcugen.export(linear, name="m", fixed=fixed, mcu="rv32imc")
    *mutation, entry = (FIXED_MUTATIONS if fixed else FLOAT_MUTATIONS)[name]
    (failure,) = examined(mutated(header, *mutation)).failures
    assert re.match(rf"host: {entry}At a = .*, C ", failure)


@pytest.mark.parametrize("fixed", [False, True])
@pytest.mark.parametrize(
    ("pattern", "replacement", "entry"),
    [
        (r"(m_theta\[3\]\[5\] = \{\n    \{)", r"\g<1>1.0f + ", "theta"),
        (r"(m_std\[4\] = \{\n)", r"\1-", "theta"),
        (r'\n    "class 1",', r'\n    "class 7",', "labels"),
        (r"p\[k\] /= total;", "p[k] /= total + 0.05f;", "probabilities"),
        (r"\.digest == ", ".digest != ", "self_test"),
    ],
)
def test_all_that_a_header_offers_is_checked(fixed, pattern, replacement, entry):
    model = generated.network(np.random.default_rng(0), (4, 3), "relu", True)
    header = mcugen.export(model, name="m", fixed=fixed, labels=True, probability=True, self_test=True)
    assert without_program(header).passed
    (failure,) = without_program(mutated(header, pattern, replacement)).failures
    assert failure.startswith(f"host: {entry}: ")


def test_a_failure_shows_the_input_and_both_answers(linear):
    header = mcugen.export(linear, name="m", fixed=True, mcu="rv32imc")
    (failure,) = without_program(mutated(header, *FIXED_MUTATIONS["a shift"][:2])).failures
    assert re.search(r"a = \d+, b = \d+, t = [-.\d]+, C gives y = [-.\d]+ where Python gives y = ", failure)


@pytest.mark.parametrize(
    ("pattern", "replacement", "message"),
    [
        (r"adc %C\[sum\]", "add %C[sum]", "C gives"),
        # One count on one reading is within the bound, but is not the host's bits.
        (
            r"(    return ok;\n\}\n\nM_FUNCTION void m_predict_unchecked)",
            r"#ifdef __AVR__\ny->y_x1000 += x->a == 500;\n#endif\n\1",
            "where the host gives",
        ),
        (r"return held;", "return sizeof(int) == 2 ? x : held;", "predict_int32: "),
    ],
)
def test_a_fault_on_one_chip_shows_there(linear, pattern, replacement, message, need_chips):
    need_chips("uno")
    header = mcugen.export(linear, name="m", fixed=True, mcu="uno", output="y=0.001")
    (failure,) = without_program(mutated(header, pattern, replacement), "uno").failures
    assert failure.startswith("atmega328p: ") and message in failure


@pytest.mark.parametrize(
    ("code", "cause"),
    [("for (volatile int i = 0; !i;) {}", "hung"), ("((void (*)(void))0x7FFF0000)();", "crashed|hung")],
)
def test_a_hang_or_a_crash_is_a_reported_failure(linear, code, cause, monkeypatch, need_chips):
    need_chips("uno,cortex-m0")
    monkeypatch.setattr(host, "RUN_SECONDS", 4)
    monkeypatch.setattr(simulators, "_INSTRUCTIONS_A_CALL", 50_000)
    header = mutated(mcugen.export(linear, name="m"), "return y1;", f"{code} return y1;")
    chips = ["cortex-m0", "uno"] if cause == "hung" else ["cortex-m0"]
    failures = examined(header, chips).failures
    assert len(failures) == 1 + len(chips)
    assert all(re.search(cause, failure) for failure in failures)


@pytest.fixture
def files(linear, tmp_path):
    linear.save(tmp_path / "m.json")
    mcugen.export(linear, tmp_path / "m.h", fixed=True, input="a=0:1023", tolerance=0.05)
    return tmp_path / "m.json", tmp_path / "m.h"


def test_other_line_ends_and_a_new_file_name_pass(files, run):
    model, header = files
    moved = header.with_name("other name.h")
    moved.write_bytes(header.read_bytes().replace(b"\n", b"\r\n"))
    assert "Verified" in run("verify", model, moved).stdout


def test_a_shipped_header_outlives_its_planner(linear, files, monkeypatch):
    monkeypatch.setattr(Avr, "weight_cost", lambda self, a, weight, *others: 200 - 5 * weight.bit_length())
    again = mcugen.export(linear, name="m", fixed=True, input="a=0:1023", tolerance=0.05)
    assert again.text != files[1].read_text()
    assert mcugen.verify(*files)


def test_verify_imports_no_planner_and_no_emitter(files):
    script = "import sys, mcugen; assert mcugen.verify(*sys.argv[1:]); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script, *files], capture_output=True, text=True, check=True
    )
    assert re.findall(r"mcugen\.(?:plan|emit)\b", loaded.stdout) == []


@pytest.mark.parametrize("header", sorted(FIXTURES.glob("*-0.[2-9].*.h")), ids=lambda path: path.name)
def test_the_headers_of_each_release_verify(header):
    (model,) = FIXTURES.glob(f"{header.name.split('-')[0]}-*.json")
    assert mcugen.verify(model, header).failures == []


def test_a_header_of_the_first_release_is_to_be_exported_again(tmp_path, run):
    model, header = FIXTURES / "polynomial-1.json", tmp_path / "m.h"
    header.write_bytes((FIXTURES / "polynomial-float-0.1.0.h").read_bytes())
    assert "Export it once more" in run("verify", model, header, status=1).stdout
    assert "is from 0.1.0" in run("export", model, "-o", header, status=2).stderr
    header.unlink()
    run("export", model, "-o", header)
    run("verify", model, header)


@pytest.mark.parametrize(
    ("old", "new"),
    [("Integers only", "Integers mostly"), ('"predict": [', '"predict": [1'), (" */\n\0", " */\nint x;\n")],
)
def test_an_edit_anywhere_fails_and_the_file_is_still_run(files, run, old, new):
    model, header = files
    header.write_text((header.read_text() + "\0").replace(old, new).rstrip("\0"))
    checks = json.loads(run("verify", model, header, "--json", status=1).stdout)["checks"]
    assert [(check["name"], check["failure"] is None) for check in checks] == [
        ("text", False),
        ("host", True),
    ]
    assert "edited" in checks[0]["failure"]


def test_a_stale_header_fails(files, table, run):
    model, header = files
    mcugen.train({**table, "y": table["y"] + 0.5}, "y").save(model)
    assert "stale" in run("verify", model, header, status=1).stdout


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"name": "m"', '"name": "a;b"', "cannot be read"),
        ('"format": 1', '"format": 99', "newer mcugen"),
        ('"int16_t"', '"x; y"', "not whole"),
        ('"step": "1"', '"step": "1/0"', "cannot be read"),
        ("For `mcugen verify`", "", "contract is gone"),
    ],
)
def test_a_damaged_contract_is_named(files, old, new, message, run):
    model, header = files
    header.write_text(header.read_text().replace(old, new))
    assert message in run("verify", model, header, status=1).stdout


@pytest.mark.parametrize("content", [b"", b"int x;\n", b"\xff\xfe\x00"])
def test_a_foreign_file_fails(files, content, run):
    model, header = files
    header.write_bytes(content)
    assert "mcugen did not write it" in run("verify", model, header, status=1).stdout


def test_a_model_of_one_input_is_tried_on_every_input(table, tmp_path):
    model = mcugen.train(table, "y", features="a", degree=3)
    mcugen.export(model, tmp_path / "m.h", fixed=True, input={"a": (0, 40000)}, tolerance=50)
    (run,) = mcugen.verify(model, tmp_path / "m.h").runs
    assert run.exhaustive and run.inputs > 40000


def test_a_missing_cross_compiler_names_its_package(files, run, monkeypatch):
    which = mcugen.verification.firmware.shutil.which
    monkeypatch.setattr("shutil.which", lambda name: None if "avr" in name else which(name))
    model, header = files
    junit = header.with_name("report.xml")
    result = run("verify", model, header, "--mcu", "uno", "--junit", junit, status=2)
    assert "apt-get install gcc-avr" in result.stderr
    assert "<error" in junit.read_text()


@pytest.mark.parametrize("compiler", ["avr-gcc", "arm-none-eabi-gcc", "false", "true", "cc -nostdinc"])
def test_a_compiler_that_cannot_serve_is_a_missing_tool(files, compiler, run, need, monkeypatch):
    need(compiler.split()[0])
    monkeypatch.setenv("CC", compiler)
    assert "cannot build a library that runs on this machine" in run("verify", *files, status=2).stderr


def test_an_extra_that_fails_to_import_shows_why(tmp_path, monkeypatch):
    (tmp_path / "broken_extra.py").write_text("import pkg_resources_of_old")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(MissingToolError, match=r"installed but fails to import .*pkg_resources_of_old"):
        optional("broken_extra", "chips", "Simulating")
    with pytest.raises(MissingToolError, match="is not installed"):
        optional("absent_extra.part", "chips", "Simulating")
