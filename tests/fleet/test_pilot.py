"""Training with --unit, and with a power for each feature."""

import json
from pathlib import Path

import fleets
import numpy as np
import pytest

import mcugen
from mcugen.model.calibration import factory_layout

TRAIN = ("train", "pilot.csv", "--target", "grams", "--unit", "serial", "-o", "m.json")


def test_each_feature_has_its_own_power():
    table = fleets.bridges(1, pressures=range(0, 1001, 100))
    for degree in ("bridge=2,tadc=1", {"bridge": 2}, ["2=2", "tadc=1"]):
        body = mcugen.train(table, "kpa", ignore="serial", degree=degree).body
        names = ["bridge", "tadc", "bridge^2", "bridge*tadc", "bridge^2*tadc"]
        assert list(map(body.term_name, body.terms)) == names
    for degree, cause in [
        ("kpa=2", "not among the features"),
        ("bridge=0", "from 1 up"),
        ("bridge=2,3", "'3'"),
    ]:
        with pytest.raises(mcugen.McugenError, match=cause):
            mcugen.train(table, "kpa", ignore="serial", degree=degree)


def test_the_summary_sets_each_units_error_beside_one_fit_for_all(run, here):
    table = fleets.scales(12)
    table.loc[(table.serial == 5) & (table.grams == 1000), "raw"] += 40
    table.loc[table.serial == 9, "raw"] += 2000
    table.to_csv("pilot.csv", index=False)
    result = json.loads(run(*TRAIN, "--json", "--report", "r.html").stdout)
    units = {each["unit"]: each for each in result["fleet"]["units"]}
    assert {name for name, each in units.items() if each["stands_out"]} == {"5", "9"}
    shared, own = np.polyfit(table.raw, table.grams, 1), table[table.serial == 9]
    assert units["9"]["shared_worst"] == pytest.approx([abs(np.polyval(shared, own.raw) - own.grams).max()])
    assert units["1"]["worst"][0] < 1
    assert "one fit for all" in Path("r.html").read_text() and "5 (residuals" in result["warnings"][0]
    assert [unit.name for unit in mcugen.calibrate("m.json", table).units if not unit.passed] == ["5", "9"]


@pytest.mark.filterwarnings("ignore::mcugen.McugenWarning")
@pytest.mark.parametrize(("size", "share"), [(2, 0.98), (4, 0.98)])
def test_a_small_pilot_accepts_the_next_good_units(size, share):
    later = fleets.bridges(20, seed=1, first=1000)
    pilots = (fleets.bridges(size, first=first) for first in range(1, 400, 10))
    models = (mcugen.train(pilot, "kpa", unit="serial", degree="bridge=2") for pilot in pilots)
    assert (
        np.mean([unit.passed for model in models for unit in mcugen.calibrate(model, later).units]) >= share
    )


def test_limits_can_be_widened(scale):
    odd = fleets.scales(1, first=50).assign(raw=lambda table: table.raw + 700)
    assert "past its limits" in mcugen.calibrate(scale, odd).units[0].failures[0]
    assert mcugen.calibrate(mcugen.train(fleets.scales(6), "grams", unit="serial", widen=3), odd)


def test_retraining_orphans_no_shipped_unit(run, here):
    fleets.scales(3).to_csv("pilot.csv", index=False)
    run(*TRAIN)
    run("export", "m.json", "-o", "m.h")
    old = mcugen.load("m.json")
    layout = factory_layout(old)
    corner = layout.encode(7, [each.high for each in layout.parameters])

    fleets.scales(40, first=100, grams=(0, 900, 1800)).to_csv("pilot.csv", index=False)
    assert "shipped records still load" in run(*TRAIN).stdout
    assert mcugen.load("m.json").fingerprint != old.fingerprint
    assert mcugen.inspect("m.json", corner).model.scores([900]) == mcugen.inspect(old, corner).model.scores(
        [900]
    )
    run("export", "m.json", "-o", "m.h")

    kept = Path("m.json").read_bytes()
    for changed in ((*TRAIN, "--degree", "2"), (*TRAIN[:4], "--features", "raw", *TRAIN[6:])):
        assert "would not load the shipped ones" in run(*changed, status=2).stderr
    with pytest.raises(mcugen.McugenError, match="would not load the shipped ones"):
        mcugen.train("pilot.csv", "grams", unit="serial").save("m.json")
    assert Path("m.json").read_bytes() == kept
    run(*TRAIN, "--degree", "2", "--new-interface")
    assert "would no longer load" in run("export", "m.json", "-o", "m.h", status=2).stderr


def test_a_clean_folder_takes_its_layout_from_a_named_file(scale, run, here):
    scale.save("shipped.json")
    record = mcugen.calibrate(scale, fleets.scales(1)).record
    fleets.scales(9, first=30).to_csv("pilot.csv", index=False)
    run(*TRAIN)
    assert mcugen.inspect("m.json", record).status == "other_layout"
    run(*TRAIN[:-1], "next.json", "--layout-from", "shipped.json")
    assert mcugen.inspect("next.json", record)
    assert mcugen.inspect(
        mcugen.train("pilot.csv", "grams", unit="serial", layout_from="shipped.json"), record
    )

    mcugen.train("pilot.csv", "grams", features="raw").save("plain.json")
    for options, cause in [
        ((*TRAIN[:-1], "other.json", "--layout-from", "shipped.json", "--degree", 2), "would not load"),
        ((*TRAIN[:-1], "other.json", "--layout-from", "plain.json"), "plain.json was not"),
        ((*TRAIN[:4], "--layout-from", "shipped.json"), "needs --unit"),
        ((*TRAIN, "--layout-from", "shipped.json"), "m.json defines the records"),
    ]:
        assert cause in run(*options, status=2).stderr


def test_a_larger_pilot_keeps_the_readings_that_shipped_firmware_took(run, here):
    ranges = []
    for units in (6, 30, 40):
        fleets.bridges(units).to_csv("pilot.csv", index=False)
        run(*TRAIN[:3], "kpa", *TRAIN[4:], "--degree", "bridge=2")
        bridge = mcugen.export("m.json").summary()["inputs"][0]
        ranges.append((-bridge["min"], bridge["max"]))
    assert (np.diff(ranges, axis=0) >= 0).all()


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (fleets.scales(1), {}, "at least two units"),
        (fleets.scales(5, grams=(0, 1000)), {"degree": 2}, "determine its 3 coefficients"),
        (fleets.scales(5), {"features": "raw,serial"}, "names the units"),
        (fleets.scales(5), {"l2": 1}, "does not go with --l2"),
        (fleets.scales(5), {"model": "mlp"}, "--unit is for --model linear"),
        (fleets.scales(5), {"test": fleets.scales(1, first=77)}, "none to be fitted on: 77"),
    ],
)
def test_what_cannot_be_a_fleet_is_refused(table, options, cause):
    with pytest.raises(mcugen.McugenError, match=cause):
        mcugen.train(table, "grams", unit="serial", **options)


def test_four_real_boards_calibrate(datasets, run, here):
    boards = [*sorted((datasets / "boards").glob("*.csv")), "--file-as", "board"]
    run("train", *boards, "--unit", "board", "--target", "V_in", "--features", "V_2x", "-o", "m.json")
    run("calibrate", "m.json", *boards, "-o", "records")
    units = [mcugen.inspect("m.json", f"records/sps{n}.bin").model for n in (1, 2, 3, 4)]
    slopes = [np.diff(unit.scores([0, 1])[:, 0])[0] for unit in units]
    assert slopes == pytest.approx([0.500638, 0.499850, 0.499814, 0.497848], abs=1e-6)
