"""Nothing stale and nothing lost: the records and verdicts that calibrate leaves in a folder."""

import csv
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import fleets
import numpy as np
import pytest
from intelhex import IntelHex

import mcugen
from mcugen.model.calibration import TRIM_LIMITS, crc_of, trim_layout


@pytest.fixture(autouse=True)
def line(scale, here):
    scale.save("m.json")
    fleets.scales(3, first=20).to_csv("tray.csv", index=False)
    fleets.scales(1).drop(columns="serial").to_csv("unit.csv", index=False)


def history(path="out/verdicts.csv"):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def records():
    return sorted(path.name for path in Path("out").iterdir() if path.suffix in (".bin", ".hex"))


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (("m.json", "dead.csv"), 1),
        (("m.json", "absent.csv"), 2),
        (("absent.json", "unit.csv"), 2),
        (("m.json", "unit.csv", "--test", "absent.csv"), 2),
        (("m.json", "unit.csv", "--max-error", "tight"), 2),
        (("m.json", "unit.csv", "--address", 3), 2),
        (("m.json", "unit.csv", "--max-eror", 1), 2),
        (("m.json",), 2),
    ],
)
@pytest.mark.parametrize(("target", "record"), [("out/unit.hex", "unit.hex"), ("out", "0042.bin")])
def test_no_failure_leaves_an_earlier_record_to_flash(words, status, target, record, run):
    Path("dead.csv").write_text("raw,grams\nnan,0\nnan,1000\n")
    run("calibrate", "m.json", "unit.csv", "--serial", "0042", "-o", target)
    assert records() == [record]
    run("calibrate", *words, "--serial", 42, "-o", target, status=status)
    assert records() == []
    assert mcugen.inspect("m.json", Path(f"out/{record}.old").rename(record)).serial == 42


def test_a_trays_error_withdraws_its_own_units_and_no_others(run):
    run("calibrate", "m.json", "tray.csv", "-o", "out")
    run("calibrate", "m.json", "unit.csv", "--serial", 5, "-o", "out")
    run("calibrate", "m.json", "tray.csv", "--test", "absent.csv", "-o", "out", status=2)
    assert records() == ["5.bin"]


def test_a_record_in_the_other_format_stays_only_while_it_holds(run):
    run("calibrate", "m.json", "unit.csv", "--serial", 5, "-o", "out")
    run("calibrate", "m.json", "unit.csv", "--serial", 5, "-o", "out", "--address", 8)
    assert records() == ["5.bin", "5.hex"]
    fleets.scales(1, seed=3, grams=(0, 900, 2000)).drop(columns="serial").to_csv("unit.csv", index=False)
    run("calibrate", "m.json", "unit.csv", "--serial", 5, "-o", "out")
    assert records() == ["5.bin"]


def test_a_later_run_does_not_take_another_units_file(run):
    run("calibrate", "m.json", "unit.csv", "--serial", "A/1", "-o", "out")
    refused = run("calibrate", "m.json", "unit.csv", "--serial", "A-1", "-o", "out", status=2)
    assert "record of another unit" in refused.stderr and records() == ["A-1.bin"]


def test_every_unit_gets_a_verdict(run):
    tray, test = (
        fleets.scales(6, first=20).astype({"raw": float, "grams": float}),
        fleets.scales(6, 1, first=20),
    )
    tray.loc[tray.serial == 21, ["raw", "grams"]] = np.nan
    test = test.assign(raw=test.raw.where(test.serial != 23))
    tray[tray.serial != 22].to_csv("tray.csv", index=False)
    test[test.serial != 24].to_csv("test.csv", index=False)
    said = run("calibrate", "m.json", "tray.csv", "--test", "test.csv", "-o", "out", status=1).stdout
    assert "2 of 6 units passed" in said and records() == ["20.bin", "25.bin"]
    reasons = {row["unit"]: row["reason"] for row in history()}
    assert all("None of its rows" in reasons[name] for name in ("21", "22"))
    assert all("--test has no row" in reasons[name] for name in ("23", "24"))
    assert not mcugen.calibrate("m.json", "tray.csv", test="test.csv", serial=24)


def test_verdicts_are_added_and_never_replaced(scale, run):
    Path("out").mkdir()
    Path("out/verdicts.csv").write_text(  # as 0.2.0 wrote it
        "unit,serial,verdict,record,points,worst grams,test points,test worst grams,reason\n"
        '9,9,fail,,5,3,0,,"a, b"\n'
    )
    run("calibrate", "m.json", "tray.csv", "-o", "out")
    run("calibrate", "m.json", "tray.csv", "-o", "out", "--set", "station=3", "--set", "by==1+1")
    run("calibrate", "m.json", "tray.csv", "-o", "out", "--serial", 21, "--max-error", 1e-3, status=1)
    rows = history()
    assert [row["unit"] for row in rows] == ["9", "20", "21", "22", "20", "21", "22", "21"]
    assert [row["station"] for row in rows] == [""] * 4 + ["3"] * 3 + [""]
    assert (rows[0]["reason"], rows[4]["by"], rows[-1]["verdict"], rows[-1]["crc"]) == (
        "a, b",
        "'=1+1",
        "fail",
        "",
    )
    assert (rows[4]["model"], rows[4]["crc"]) == (
        scale.fingerprint,
        f"{crc_of(Path('out/20.bin').read_bytes()):08x}",
    )
    assert abs(datetime.fromisoformat(rows[-1]["time"]) - datetime.now(UTC)) < timedelta(minutes=10)
    for serial in (1, 2):
        run("calibrate", "m.json", "unit.csv", "--serial", serial, "-o", "unit.hex")
    assert [row["serial"] for row in history("unit_verdicts.csv")] == ["1", "2"]


def test_a_run_that_is_stopped_at_any_step_leaves_no_record_that_its_verdict_does_not_describe(monkeypatch):
    replace, left = Path.replace, [0]

    def interrupting(path, target):
        left[0] -= 1
        if left[0] == -1:
            raise KeyboardInterrupt
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", interrupting)
    for step in range(7):  # three records set aside, the verdicts, and three records written
        left[0] = -1
        mcugen.calibrate("m.json", "tray.csv", "out")
        before, left[0] = history(), step
        with pytest.raises(KeyboardInterrupt):
            mcugen.calibrate("m.json", fleets.scales(3, seed=5, first=20, grams=(0, 800, 2000)), "out")
        last = {row["record"]: row["crc"] for row in history()}
        assert history()[: len(before)] == before
        assert all(last[name] == f"{crc_of(Path('out', name).read_bytes()):08x}" for name in records())


@pytest.mark.thorough
def test_stations_that_share_a_folder_lose_nothing():
    script = (
        "import sys, mcugen\n"
        "for n in range(25): mcugen.calibrate('m.json', 'unit.csv', 'out', serial=f'{sys.argv[1]}{n:02}')"
    )
    with ThreadPoolExecutor(3) as pool:
        commands = ([sys.executable, "-c", script, station] for station in "123")
        list(pool.map(lambda command: subprocess.run(command, check=True), commands))
    assert sorted(row["record"] for row in history()) == records() and len(records()) == 75


def test_inspect_finds_the_records_in_a_dump(scale, run):
    record, layout = (
        mcugen.calibrate(scale, fleets.scales(1, first=77)).record,
        trim_layout(scale, TRIM_LIMITS),
    )
    trim = layout.encode(crc_of(record), layout.nominal)
    firmware = np.random.default_rng(0).bytes(5001) + trim[:8] + bytes(99)  # it holds a layout's constants
    image = IntelHex()
    image.puts(0x0800_0000, firmware)
    image.puts(0x0800_F800, b"\xff" * 16 + trim + b"\xff" * 80 + record)
    image.write_hex_file("flash.hex")
    said = json.loads(run("inspect", "m.json", "flash.hex", "--json").stdout)
    assert (said["serial"], said["address"]) == (77, 0x0800_F880)
    assert [(each["kind"], each["address"]) for each in said["others"]] == [("trim", 0x0800_F810)]
    foreign = mcugen.inspect(scale, firmware + record + layout.encode(1, layout.nominal))
    assert not foreign and (foreign.status, foreign.others[0].status) == ("ok", "other_layout")
    assert mcugen.inspect(scale, b"\xff" * 64 + record[:-1] + b"\xff" * 64).status == "damaged"
    assert mcugen.inspect(scale, b"\xff" * 1024).status == "blank"
