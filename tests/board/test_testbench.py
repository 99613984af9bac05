"""`mcugen testbench`, and `verify --log` and `--port` on what it prints."""

import json
import os
import re
import subprocess
from pathlib import Path

import generated
import numpy as np
import pytest
import wrong_numbers
from consumer import STRICT, UBSAN, compile_c, first_few
from ports import printing

import mcugen
from mcugen.api.testbench import design_of_trees
from mcugen.emit.header import emit

MAIN = """#include <stdio.h>
#include "m_test.h"
static void put(char c) { putchar(c); }
int main(void) { m_test_run(put); return 0; }
"""
VERIFY = "verify", "m.json", "m.h"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch, need):
    need("cc")
    monkeypatch.chdir(tmp_path)


def prepared(family, seed, fixed=True, **more):
    model, options = getattr(generated, family)(seed)
    Path("m.json").write_bytes(model.to_json())
    header = mcugen.export(model, "m.h", fixed=fixed, new_interface=True, **(options | more))
    return header, mcugen.testbench(model, "m.h", "m_test.h")


def printed(*flags, header=None):
    """By the testbench on this machine. A miscompiled `header` stands in for m.h in the build alone."""
    Path("fw").mkdir(exist_ok=True)
    Path("fw/m.h").write_text(header or Path("m.h").read_text())
    Path("fw/m_test.h").write_text(Path("m_test.h").read_text())
    Path("fw/main.c").write_text(MAIN)
    compile_c(["cc", *flags, "main.c", "-o", "main", "-lm"], "fw")
    return subprocess.run("fw/main", capture_output=True, check=True).stdout.decode()


def failures(log):
    Path("log.txt").write_bytes(log if isinstance(log, bytes) else log.encode())
    return mcugen.verify("m.json", "m.h", log="log.txt").failures


@pytest.mark.parametrize(
    ("family", "seed", "fixed", "language"),
    first_few(
        [
            ("calibrated", 0, True, "c99"),
            ("trees", 6, False, "c++11"),
            ("model", 0, True, "c99"),
            ("model", 7, True, "c++11"),
            ("curves", 1, False, "c99"),
            ("calibrated", 1, False, "c++11"),
            ("calibrated", 2, True, "c++11"),
        ],
        1,
    ),
)
def test_it_runs_every_function_and_builds_with_no_warning(family, seed, fixed, language, run):
    header, _ = prepared(family, seed, fixed, self_test=True)
    Path("log.txt").write_text(printed("-x", language[:-2], f"-std={language}", *STRICT, *UBSAN))
    result = json.loads(run(*VERIFY, "--log", "log.txt", "--json", "--junit", "j.xml").stdout)
    called = {name for name, count in result["runs"][-1]["calls"].items() if count}
    by_trials = {name for name in header.contract.functions if name.startswith(("cal_", "trim_"))}
    assert called >= set(header.contract.functions) - by_trials | (
        {"records", "trims"} if by_trials else set()
    )
    assert 'name="firmware"' in Path("j.xml").read_text()


@pytest.mark.thorough
@pytest.mark.parametrize(("features", "function"), [("adc", "inverse"), ("adc,diff(adc)", "push")])
def test_it_runs_an_inverse_and_a_stream(features, function):
    rng = np.random.default_rng(0)
    adc = 500 + np.cumsum(rng.integers(-9, 10, 300))
    model = mcugen.train({"adc": adc, "y": adc / 7 + rng.normal(0, 0.1, 300)}, "y", features=features)
    mcugen.export(model, "m.h", fixed=True, inverse=function == "inverse")
    mcugen.testbench(model, "m.h", "m_test.h")
    Path("log.txt").write_text(printed(*STRICT, *UBSAN))
    result = mcugen.verify(model, "m.h", log="log.txt")
    assert result.passed and result.runs[-1].calls[function] > 10


@pytest.mark.thorough
def test_what_surrounds_the_output_does_no_harm_and_what_is_missing_fails(run):
    prepared("model", 2)
    log = printed()
    lines = log.splitlines(keepends=True)
    stamped = "".join(f"\x1b[0m12:00:01.{k % 1000:03} -> {line}wifi: retry\n" for k, line in enumerate(lines))
    assert failures(f"\xfe rst:0x1 ~00ff;\n{log[5003:]}{stamped}{log[:900]}") == []
    assert failures(log.encode("utf-16")) == []
    said = run(*VERIFY, "--log", "log.txt").stdout
    assert "by the firmware that printed to log.txt" in said and "board" not in said
    for damaged, cause in [
        ("".join(lines[:-1]), "cut short"),
        ("".join(lines[:40]) * 3, r"cut short \d+% of the way, in predict\."),
        ("".join(lines[:40] + lines[41:]), "lost or garbled"),
        ("".join(lines[1:]), "start of the test is missing"),
        ("hello\n", "no line of a testbench"),
    ]:
        (failure,) = failures(damaged)
        assert re.search(cause, failure)
    run(*VERIFY, "--log", "log.txt", status=1)


@pytest.mark.thorough
def test_firmware_of_another_header_fails_although_its_answers_would_do():
    first, _ = prepared("model", 2, fixed=False, self_test=False)
    old_test, old_log = Path("m_test.h").read_text(), printed()
    prepared("model", 2, fixed=False, self_test=False, mcu="rv32ec")
    new_log = printed()
    assert failures(old_log + new_log) == []
    for log in (old_log, new_log + old_log, printed(header=first.text)):
        assert "built from another header" in failures(log)[0]
    Path("m_test.h").write_text(old_test)
    assert "testbench was made for another header" in failures(printed())[0]


@pytest.mark.parametrize(
    ("family", "seed", "optimize", "pattern"),
    first_few(
        [
            ("curves", 1, "speed", r"(?s)m_curve1_values\[\d+\] M_FLASH.*?\{(.*?)\}"),
            ("trees", 1, "speed", r"if \(\w+ (?:<=|>) (\d+)u?\) \{ /\*"),
        ],
        0,
    ),
)
def test_a_wrong_entry_or_threshold_is_reported_with_an_input(family, seed, optimize, pattern):
    header, test = prepared(
        family, seed, optimize=optimize, mcu=(), clamp=None, self_test=False, integer_only=True
    )
    assert test.thresholds[1] == test.thresholds[2]
    spans = [each.span(1) for each in re.finditer(pattern, header.text)]
    numbers = [each for span in spans for each in re.compile(r"\d+").finditer(header.text, *span)]
    numbers = numbers[:-1]  # a table's last entry may lie past the range
    assert len(numbers) > 5
    for k in np.random.default_rng(0).permutation(len(numbers))[: int(os.environ.get("MCUGEN_MUTANTS", "5"))]:
        found = numbers[k]
        wrong = int(found[0]) + (1 if family == "trees" else 8)
        (failure,) = failures(
            printed("-w", header=f"{header.text[: found.start()]}{wrong}{header.text[found.end() :]}")
        )
        assert re.match(r"firmware: At x\w* = -?\d", failure)


@pytest.mark.parametrize(("family", "seed"), first_few([("calibrated", 0), ("curves", 0), ("model", 15)], 1))
def test_a_wrong_bit_of_any_table_is_found(family, seed, need):
    need("tcc")
    header, _ = prepared(family, seed, mcu=(), self_test=False, integer_only=True)
    right, rng = wrong_numbers.printed(Path(), header.text, MAIN), np.random.default_rng(0)
    entries, _ = wrong_numbers.numbers(header.text, "")
    for k in rng.permutation(len(entries))[:40]:
        log = wrong_numbers.printed(Path(), wrong_numbers.mutated(header.text, entries[k], rng), MAIN)
        assert log != right, wrong_numbers.excerpt(header.text, entries[k])
    Path("m.h").write_text(header.text)
    mcugen.testbench("m.json", "m.h", "m_test.h", only="tables")
    first = entries[0]
    wrong = f"{header.text[: first.start()]}{int(first[0]) ^ 1}{header.text[first.end() :]}"
    (failure,) = failures(printed("-w", header=wrong))
    assert re.search(r"An entry of m_\w+ is not the header's", failure)


@pytest.mark.parametrize(("family", "seed"), first_few([("trees", 2), ("calibrated", 0)], 1))
def test_the_firmware_chooses_the_short_form_or_the_long(family, seed):
    _, test = prepared(family, seed)
    calls = []
    for flags in ([], ["-DM_TEST_LONG=0"]):
        assert failures(printed(*flags)) == []
        calls.append(mcugen.verify("m.json", "m.h", log="log.txt").runs[-1].calls)
    assert "ran the testbench's short form" in mcugen.verify("m.json", "m.h", log="log.txt").notes[0]
    assert calls[1] == test.calls and sum(calls[0].values()) > sum(calls[1].values())


@pytest.mark.parametrize(("seed", "merged"), first_few([(11, True), (2, False)], 1))
def test_a_classifiers_wrong_threshold_is_found_where_it_changes_a_class(seed, merged, need):
    """The independent answer is verify's own search, on the model's thresholds."""
    need("tcc")
    header, _ = prepared("trees", seed, mcu=(), optimize="speed", self_test=False, integer_only=True)
    assert ("as one tree" in header.text) == merged
    right = wrong_numbers.printed(Path(), header.text, MAIN)
    thresholds = list(re.finditer(r"(?<= <= )\d+(?=u?\) \{ /\* x)", header.text))[:60]
    mutants = [
        f"{header.text[: each.start()]}{int(each[0]) + 1}{header.text[each.end() :]}" for each in thresholds
    ]
    unseen = [text for text in mutants if wrong_numbers.printed(Path(), text, MAIN) == right]
    assert len(unseen) < len(mutants)
    with wrong_numbers.judging(header, ["predict"], Path()) as matters:
        assert not any(map(matters, unseen))


@pytest.mark.parametrize(
    "options",
    [
        {"fixed": True, "mcu": ("uno", "STM32G031K8"), "optimize": "size", "split": True, "self_test": True},
        {"fixed": True, "tolerance": {"y0": 0.5}, "output": "y0=1/64", "input": {"x0": (None, None, 2)}},
        {"fixed": False, "clamp": {"y0": (-1, 1)}, "trim": True, "trim_limits": "5%:2%"},
    ],
)
def test_the_trees_that_it_aims_at_are_the_headers_own(options):
    model, _ = generated.trees(1)
    header = mcugen.export(model, name="m", **options)
    assert emit(design_of_trees(model, header.whole)).whole == header.whole


def test_one_firmware_can_test_several_headers():
    model, _ = generated.model(2)
    mcugen.export(model, "other.h")
    mcugen.testbench(model, "other.h", "m_test.h")
    Path("fw").mkdir()
    Path("fw/other.h").write_text(Path("other.h").read_text())
    others_test = Path("m_test.h").read_text()
    prepared("model", 2)
    own = printed()
    Path("m_test.h").write_text(others_test)
    other = printed("-Dm_test_run=other_test_run")
    assert failures(other + own + other) == []
    assert "no test in log.txt is of m." in failures(other)[0]
    with printing(re.findall(r"(?s).{1,500}", (other + own) * 2), pause=0.005) as port:
        assert mcugen.verify("m.json", "m.h", port=port).passed


def test_only_some_calls_are_made_and_the_summary_names_the_others(run):
    prepared("calibrated", 0)
    run("testbench", "m.json", "m.h", "-o", "m_test.h", "--only", "trims,records")
    Path("log.txt").write_text(printed(*STRICT))
    said = run(*VERIFY, "--log", "log.txt").stdout
    assert re.search(r"calls: \d+ of records, 3 of trims\.", said) and "left out predict, " in said
    refusal = run("testbench", "m.json", "m.h", "-o", "m_test.h", "--only", "push", status=2).output
    assert "--only takes predict, " in refusal


@pytest.mark.parametrize("kind", first_few(["polynomial", "trees", "fleet", "curve"], 2))
def test_a_header_of_the_last_release_is_tested_too(kind):
    fixtures = Path(__file__).parents[1] / "fixtures"
    header = fixtures / f"{kind}-fixed-0.2.0.h"
    model = next(
        each for each in fixtures.glob(f"{kind}*.json") if mcugen.load(each).fingerprint in header.read_text()
    )
    Path("m.h").write_bytes(header.read_bytes())
    Path("m.json").write_bytes(model.read_bytes())
    test = mcugen.testbench(model, "m.h", "m_test.h")
    assert failures(printed(f"-Dm_test_run={test.name}_test_run")) == []


@pytest.mark.thorough
def test_a_port_is_joined_in_the_middle_and_given_up_when_it_has_nothing(run):
    prepared("model", 7, fixed=False)
    log = printed()
    pieces = [log[start : start + 500] for start in range(0, len(log), 500)]
    for texts, status, said in [
        (pieces[7:] + pieces, 0, "Verified"),
        (pieces[:3], 1, "cut short"),
        (pieces[:3] * 9, 1, "watchdog"),
        (["adc:5\n"] * 900, 2, "prints no testbench. Its last line was 'adc:5'"),
        ([], 2, "was silent for 0.6 s"),
    ]:
        with printing(texts, pause=0.01) as port:
            assert said in run(*VERIFY, "--port", port, "--timeout", 0.6, status=status).output


def test_it_replaces_nothing_but_a_testbench(run):
    prepared("model", 2)
    run("testbench", "m.json", "m.h", "-o", "m_test.h")
    Path("mine.h").write_text("int mine;\n")
    for name in ("mine.h", "m.h"):
        before = Path(name).read_text()
        run("testbench", "m.json", "m.h", "-o", name, status=2)
        assert Path(name).read_text() == before
