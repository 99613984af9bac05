"""calibrate and inspect, and the bytes of a record."""

import csv
import json
import struct
import zlib
from pathlib import Path

import fleets
import numpy as np
import pandas as pd
import pytest
from intelhex import IntelHex

import mcugen

FIXTURES = Path(__file__).parents[1] / "fixtures"


def test_a_record_is_as_documented(scale):
    table = fleets.scales(1, first=1042)
    record = mcugen.calibrate(scale, table).record
    layout, complement, serial, *counts, crc = struct.unpack("<IIIiiI", record)
    assert (layout ^ complement, serial, crc) == (0xFFFFFFFF, 1042, zlib.crc32(record[:-4]))
    intercept, slope = np.multiply(counts, scale.fleet.outputs[0].steps)
    answers = intercept + slope * (table.raw - scale.body.mean[0]) / scale.body.std[0]
    assert list(answers) == pytest.approx(
        np.polyval(np.polyfit(table.raw, table.grams, 1), table.raw), abs=1e-4
    )


def test_records_that_were_shipped_still_load():
    factory, trim = (
        mcugen.inspect(FIXTURES / "fleet-2.json", FIXTURES / f"fleet-{n}.hex") for n in ("unit", "trim")
    )
    assert (factory.status, factory.serial, trim.status, trim.kind) == ("ok", 1042, "ok", "trim")
    assert factory.model.scores([2_000_000, 2400])[0, 0] == pytest.approx(489.423919, abs=1e-6)


def test_with_the_prior_fewer_points_than_coefficients_serve(bridge):
    units, dense = fleets.bridges(20, first=500), fleets.bridges(20, 1, 500, range(0, 1001, 100), noise=0)
    results = [
        mcugen.calibrate(bridge, units[(units.index % 12).isin(points)], test=dense)
        for points in (range(12), (0, 3, 5, 8, 11))
    ]
    twelve, five = (max(unit.test_worst[0] for unit in result.units) for result in results)
    assert all(results) and five < 1.5 * twelve


def test_seven_points_serve_on_the_pressure_fleet(datasets):
    fleet, check = (pd.read_csv(datasets / f"pressure_{name}.csv") for name in ("fleet", "check"))
    model = mcugen.train(fleet[fleet.serial >= 1010], "kpa", unit="serial", degree="bridge=2,tadc=2")
    seven = fleet[(fleet.serial < 1010) & (fleet.index % 12).isin([0, 1, 3, 6, 7, 8, 11])]
    assert mcugen.calibrate(model, seven, test=check, max_error=0.95)


@pytest.mark.parametrize(
    ("spoil", "options", "reason"),
    [
        (lambda t: t.assign(kpa=t.kpa + 3 * (t.index == 6)), (), "The suspect is unit.csv, line 8"),
        (lambda t: t.assign(kpa=t.kpa + 0.6 * (t.index == 6)), ("--max-error", 0.3), "line 8"),
        (lambda t: t.assign(bridge=t.bridge * 2), (), "past its limits"),
        (lambda t: t[t.tadc == 2500], (), "do not cover tadc from 2500 to 3400"),
        (lambda t: t, ("--test", "test.csv", "--max-error", 1), "past --max-error 1: test.csv, line 4"),
    ],
)
def test_a_unit_that_fails_gets_no_record(spoil, options, reason, bridge, run, here):
    bridge.save("m.json")
    good = fleets.bridges(1, first=500).drop(columns="serial")
    good.assign(kpa=good.kpa + 2 * (good.index == 2)).to_csv("test.csv", index=False)
    good.to_csv("unit.csv", index=False)
    run("calibrate", "m.json", "unit.csv", "-o", "unit.bin", "--max-error", 0.3)
    earlier = Path("unit.bin").read_bytes()
    spoil(good).to_csv("unit.csv", index=False)
    assert reason in run("calibrate", "m.json", "unit.csv", "-o", "unit.bin", *options, status=1).stdout
    assert not Path("unit.bin").exists() and Path("unit.bin.old").read_bytes() == earlier


def test_a_unit_past_its_limits_blames_a_point_only_if_one_stands_out(scale):
    good = fleets.scales(1, first=20)
    steep = good.assign(raw=good.raw + 2 * good.grams)
    slipped = good.assign(grams=good.grams.replace(2000, 20_000))
    steep, slipped = (mcugen.calibrate(scale, each).units[0].failures[-1] for each in (steep, slipped))
    assert "past its limits" in steep and "points agree" in steep and "suspect" not in steep
    assert "past its limits" in slipped and "where grams is 20000" in slipped


def test_a_point_that_is_no_reading_fails_its_own_unit_and_no_other():
    model = mcugen.train(fleets.scales(6), "grams", unit="serial", features="log(raw+9000)")
    tray = fleets.scales(4, first=20, grams=(0, 2000))  # with no point to spare, no residual would show it
    test = tray.copy()
    tray.loc[0, "raw"], tray.loc[[2, 3], "raw"], test.loc[5, "grams"] = -99, -9000, 9999
    coded, dead, tested, good = mcugen.calibrate(model, tray, test=test).units
    assert coded.failures[0].startswith("raw is -99 at") and "row 1," in coded.failures[0]
    assert "undefined" in dead.failures[0] and tested.failures[0].startswith("grams is 9999")
    assert good.record and not (coded.record or dead.record or tested.record)
    assert "undefined" in mcugen.calibrate(model, tray, serial=21).units[0].failures[0]
    assert "code" not in str(mcugen.calibrate(model, tray, keep="raw=-99").units[0].failures)


def test_a_formula_as_the_target_is_fitted_in_form_and_judged_in_its_column():
    model = mcugen.train(fleets.thermistors(12), "1/(celsius+273.15)", unit="serial", features="log(ohms)")
    assert 0.01 < model.outputs[0].rmse < model.outputs[0].cv_rmse < 0.04
    assert model.fleet.outputs[0].span == pytest.approx((0, 70))
    two, between = (fleets.thermistors(1, 50, celsius) for celsius in ((0, 70), (20, 40)))
    result = mcugen.calibrate(model, two, test=between, max_error=0.2)
    answers = mcugen.inspect(model, result.record).model.scores(between.ohms)[:, 0]
    assert answers == pytest.approx([20, 40], abs=0.1)
    assert result.units[0].test_worst == pytest.approx([abs(answers - [20, 40]).max()])
    (failure,) = mcugen.calibrate(model, fleets.thermistors(1, 50).replace({30: 31})).units[0].failures
    assert float(failure.split()[-1].rstrip(".")) == pytest.approx(30, abs=0.1)


def test_records_of_one_form_of_a_target_are_not_taken_for_another(here):
    pilot = fleets.thermistors(4)
    mcugen.train(pilot, "1/(celsius+273.15)", unit="serial", features="log(ohms)").save("m.json")
    with pytest.raises(mcugen.McugenError, match=r"the target 1/\(celsius ?\+ ?273.15\)"):
        mcugen.train(pilot, "celsius", unit="serial", features="log(ohms)").save("m.json")


def test_a_tray_gets_a_record_for_each_good_unit_and_a_table_of_verdicts(scale, run, here):
    scale.save("m.json")
    tray = fleets.scales(3, first=20)
    tray.loc[7, "grams"] += 50
    tray.assign(serial=tray.serial.map({20: "../up", 21: "B", 22: "=1+1"})).to_csv("tray.csv", index=False)
    run("calibrate", "m.json", "tray.csv", "-o", "out", "--address", "0x0800FC00", status=1)
    assert sorted(path.name for path in Path("out").glob("[!.]*")) == ["1-1.hex", "up.hex", "verdicts.csv"]
    rows = list(csv.DictReader(Path("out/verdicts.csv").read_text().splitlines()))
    assert [(row["unit"], row["verdict"]) for row in rows] == [
        ("../up", "pass"),
        ("B", "fail"),
        ("'=1+1", "pass"),
    ]
    assert "line 9" in rows[1]["reason"]
    assert IntelHex("out/up.hex").segments() == [(0x0800FC00, 0x0800FC18)]
    said = json.loads(run("inspect", "m.json", "out/up.hex", "--json").stdout)
    assert (said["status"], said["serial"]) == ("ok", zlib.crc32(b"../up"))
    run("calibrate", "m.json", "tray.csv", "--serial", "../up", "-o", "one.bin")
    assert Path("one.bin").read_bytes() == IntelHex("out/up.hex").tobinstr()


def test_inspect_tells_faults_apart_in_a_dump(scale, bridge, run, here):
    scale.save("m.json")
    record = mcugen.calibrate(scale, fleets.scales(1)).record
    beyond = record[:12] + struct.pack("<i", 2**31 - 1) + record[16:20]
    for held, status in [
        (record, "OK"),
        (b"", "BLANK"),
        (record[:16], "DAMAGED"),
        (mcugen.calibrate(bridge, fleets.bridges(1)).record, "OTHER_LAYOUT"),
        (beyond + struct.pack("<I", zlib.crc32(beyond)), "OUT_OF_LIMITS"),
    ]:
        Path("dump.bin").write_bytes(b"other data".ljust(64) + held.ljust(960, b"\xff"))
        said = run("inspect", "m.json", "dump.bin", "--address", 64, status=int(status != "OK")).stdout
        assert said.startswith(f"CAL_{status}:")


def test_calibrate_writes_over_nothing_but_a_record(scale, run, here):
    scale.save("m.json")
    fleets.scales(1).to_csv("unit.csv", index=False)
    Path("firmware.hex").write_text(":0400000001020304F2\n:00000001FF\n")
    for options, cause in [
        (("-o", "firmware.hex"), "is not a calibration record"),
        (("-o", "unit.csv"), "takes FILE.bin"),
        (("-o", "u.bin", "--address", 16), "has no addresses"),
        (("-o", "u.hex", "--address", "far"), "32-bit address"),
        (("-o", "u.hex", "--address", "0x0800FC04"), "The next that is: 0x800fc08"),
        (("-o", "u.hex", "--set", "crc=1"), "have a column 'crc' already"),
    ]:
        assert cause in run("calibrate", "m.json", "unit.csv", *options, status=2).stderr
    assert IntelHex("firmware.hex").tobinstr() == b"\1\2\3\4"
