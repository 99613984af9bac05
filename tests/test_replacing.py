"""A header that takes the place of another: no work is lost, and no interface changes unseen."""

import shlex
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import mcugen

RNG = np.random.default_rng(0)
A, T = np.rint(RNG.uniform(200, 800, 60)), RNG.uniform(0, 40, 60).round(1)
TABLE = {"a": A, "t": T, "mbar": (0.2 * A + T + RNG.normal(0, 0.3, 60)).round(2)}
BUILD = shlex.split("build d.csv --target mbar --fixed -o out")


def save(columns):
    np.savetxt(
        "d.csv", np.transpose(list(columns.values())), "%.10g", ",", header=",".join(columns), comments=""
    )


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file() and path.suffix != ".csv"}


@pytest.fixture(autouse=True)
def built(tmp_path, monkeypatch, run):
    monkeypatch.chdir(tmp_path)
    save(TABLE)
    run(*BUILD)


@pytest.mark.parametrize(
    "command",
    [
        "export out/mbar.json -o adc.h",
        "train d.csv --target mbar -o package.json",
        "export out/mbar.json -o out/mbar.h",
    ],
)
def test_a_file_that_the_user_wrote_or_edited_stays(command, run):
    Path("adc.h").write_text("void MX_ADC1_Init(void);\n")
    Path("package.json").write_text('{"name": "firmware"}')
    Path("out/mbar.h").write_text("/* Reviewed. */\n" + Path("out/mbar.h").read_text())
    before = snapshot()
    assert "Move" in run(*command.split(), status=2).stderr
    with pytest.raises(mcugen.McugenError, match="Move"):
        mcugen.export("out/mbar.json").save("adc.h")
    assert snapshot() == before


def test_a_build_that_fails_leaves_the_last_good_files(run):
    before = snapshot()
    save({**TABLE, "mbar": TABLE["mbar"] + RNG.normal(0, 3, 60).round(2)})
    printed = run(*BUILD, "--max-rmse", "1", "--new-interface", "--junit", "j.xml", status=1).stdout
    assert "No model or header was written" in printed
    assert b"<failure" in (after := snapshot()).pop(Path("j.xml")) and after == before


@pytest.mark.parametrize(
    ("columns", "options", "change", "pin"),
    [
        ({"t": T, **TABLE}, "", "order of the inputs was a, t", '--features "a,t"'),
        ({**TABLE, "b": RNG.permutation(A)}, "", "inputs were a, t, and are now a, t, b", '--features "a,t"'),
        (TABLE, "--features t", "inputs were a, t, and are now t", '--features "a,t"'),
        ({**TABLE, "t": T + 0.01}, "", "step of t was 0.1, and is now 0.01", '--input "t=::0.1"'),
        (
            TABLE,
            "--output mbar=0.01 --input a=0:9000",
            "int16_t mbar_x100 is now int32_t",
            '--output "mbar=0.01:int16_t"',
        ),
    ],
    ids=["order", "added input", "dropped input", "step", "type"],
)
def test_a_silent_change_of_interface_is_refused(columns, options, change, pin, run):
    before = snapshot()
    save(columns)
    message = run(*BUILD, *options.split(), status=2).stderr
    assert change in message and pin in message and "--new-interface" in message
    assert snapshot() == before
    run(*BUILD, *shlex.split(pin))
    assert change in run(*BUILD, *options.split(), "--new-interface").stdout


@pytest.mark.parametrize("place", ["lib", "lib.zip"])
def test_a_package_guards_its_interface_too(place, run):
    export = ["export", "out/mbar.json", "--fixed", "--as", "arduino", "-o", place]
    run(*export)
    assert "step of t" in run(*export, "--input", "t=::0.01", status=2).stderr
    run(*export, "--input", "t=::0.01", "--new-interface")


def test_any_other_difference_is_printed(run):
    printed = run(*BUILD, "--input", "a=0:1023", "--output", "mbar=0.1").stdout
    assert "and is now 0 to 1023" in printed and "mbar_x100 is now int16_t mbar_x10" in printed


def test_an_outputs_type_can_be_pinned_where_it_holds_the_answers():
    assert (
        mcugen.export("out/mbar.json", fixed=True, output="mbar=0.01:int32_t").summary()["outputs"][0]["type"]
        == "int32_t"
    )
    with pytest.raises(mcugen.McugenError, match=r"int16_t in steps of 0.001 holds -32.768 to 32.767"):
        mcugen.export("out/mbar.json", fixed=True, output={"mbar": (0.001, "int16_t")})


def test_sigterm_leaves_no_draft():
    before = snapshot()
    script = """import os, signal, mcugen
def terminate(_):
    print(*os.listdir("out"), flush=True)
    signal.raise_signal(signal.SIGTERM)
os.fsync = terminate
mcugen.export("out/mbar.json", "out/other.h")"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert done.returncode == 128 + signal.SIGTERM and ".draft" in done.stdout
    assert snapshot() == before and sorted(path.name for path in Path("out").iterdir()) == [
        "mbar.h",
        "mbar.json",
    ]


def test_a_header_whose_contract_was_cut_off_counts_as_edited(run):
    header = Path("out/mbar.h")
    header.write_text(header.read_text().partition("/* For `mcugen verify`")[0] + "#define OFFSET 3\n")
    assert "was edited" in run(*BUILD, status=2).stderr and "OFFSET" in header.read_text()


def test_a_lost_clamp_is_printed(run):
    run(*BUILD, "--clamp", "mbar=0:150")
    assert "clamps were mbar=0:150, and are now none" in run(*BUILD).stdout


def test_a_float_header_that_gains_an_input_is_refused(run):
    run("export", "out/mbar.json", "-o", "f.h")
    save({**TABLE, "b": RNG.permutation(A)})
    run("train", "d.csv", "--target", "mbar", "-o", "new.json")
    assert "are now a, t, b" in run("export", "new.json", "-o", "f.h", status=2).stderr
