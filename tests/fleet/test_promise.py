"""A unit that passes is answered in range, and within --max-error, wherever the pilot was calibrated."""

import json
import re

import fleets
import numpy as np
import pandas as pd
import pytest

import mcugen
from mcugen.model.calibration import factory_layout, unit_model

pytestmark = pytest.mark.filterwarnings("ignore::mcugen.McugenWarning")

FLEET = {"unit": "serial", "degree": "bridge=2,tadc=2"}
DENSE = {"pressures": range(0, 1001, 200), "temperatures": range(-20, 71, 18), "noise": 0}
PARTIAL_SOAKS = [
    {"temperatures": (10, 40, 70)},
    {"temperatures": (25, 70)},
    {"temperatures": (-5, 25, 70), "pressures": (0, 500, 1000)},
    {"temperatures": (-20, 25, 70), "pressures": (0, 400, 850)},
    {"temperatures": (-20, 25, 70), "pressures": (0, 1000)},
]


def pilot_of(units, seed=0):
    rng = np.random.default_rng([units, seed])
    return fleets.soaked(fleets.transducers(rng, units), rng)


@pytest.fixture(scope="module")
def transducer():
    return mcugen.train(pilot_of(30), "kpa", **FLEET)


def true_errors(model, result, truth):
    """Of each unit that passed, by its record, on readings with no noise."""
    layout, errors = factory_layout(model), []
    for unit in result.units:
        if unit.passed:
            rows = truth[truth[:, 0] == unit.serial]
            own = unit_model(model, layout.decode(unit.record).counts)
            errors.append(abs(own.scores(rows[:, 1:3])[:, 0] - rows[:, 3]).max())
    return errors


@pytest.mark.thorough
@pytest.mark.parametrize("size", [4, 12, 24, 60])
def test_few_bad_units_pass_and_few_good_ones_fail(size):
    full, errors = [], []
    for seed in range(10):
        model, rng = mcugen.train(pilot_of(size, seed), "kpa", **FLEET), np.random.default_rng(seed)
        sensors = fleets.transducers(rng, 30, lateness=2 * (seed % 2))
        truth = fleets.soaked(sensors, rng, **DENSE).to_numpy()
        for soak in [{}, *PARTIAL_SOAKS]:
            result = mcugen.calibrate(model, fleets.soaked(sensors, rng, **soak), max_error=1)
            errors += true_errors(model, result, truth)
            full += [] if soak else [unit.passed for unit in result.units]
    assert np.mean(full) >= 0.98
    assert len(errors) > len(full) and np.mean(np.greater(errors, 1)) <= 0.01


@pytest.mark.parametrize("limit", [1, None])
@pytest.mark.parametrize(
    ("soak", "column", "gap"),
    [
        ({"temperatures": (25, 70)}, "tadc", (1600, 2500)),
        ({"temperatures": (-20, 25)}, "tadc", (2500, 3400)),
        ({"pressures": (0, 100, 200)}, "kpa", (200, 1000)),
    ],
)
def test_a_missed_part_of_the_range_is_named(soak, column, gap, limit, transducer):
    rng = np.random.default_rng(1)
    sensor = fleets.transducers(rng, 1)
    assert mcugen.calibrate(transducer, fleets.soaked(sensor, rng), max_error=limit)
    (failure,) = (
        mcugen.calibrate(transducer, fleets.soaked(sensor, rng, **soak), max_error=limit).units[0].failures
    )
    named = re.search(rf"do not cover {column} from (\S+) to (\S+):", failure)
    assert list(map(float, named.groups())) == pytest.approx(gap, abs=120)


def test_the_ranges_hold_units_at_the_corners_of_the_limits(transducer):
    layout, rng = factory_layout(transducer), np.random.default_rng(0)
    (field, _) = mcugen.export(transducer).contract.inputs
    assert (float(field.low), float(field.high)) == transducer.fleet.ranges[0]
    ends = [(float(end), tadc) for end in (field.low, field.high) for tadc in (1600, 2500, 3400)]
    for _ in range(200):
        corner = unit_model(transducer, [rng.choice([each.low, each.high]) for each in layout.parameters])
        answers = corner.scores(ends)[:, 0]
        assert answers[:3].max() < 0 and answers[3:].min() > 1000


def test_a_unit_that_reads_outside_the_ranges_fails(run, here):
    fleets.scales(6).to_csv("pilot.csv", index=False)
    run(
        "train", "pilot.csv", "--target", "grams", "--unit", "serial", "--input", "raw=1:3400", "-o", "m.json"
    )
    assert mcugen.export("m.json").summary()["inputs"][0]["max"] == 3400
    strong = pd.DataFrame({"raw": [600, 1315, 2030, 3460], "grams": [0, 500, 1000, 2000]})
    assert "raw reads 3460, outside" in mcugen.calibrate("m.json", strong).units[0].failures[0]
    assert "raw would read" in mcugen.calibrate("m.json", strong[:3]).units[0].failures[0]
    assert mcugen.calibrate(mcugen.train("pilot.csv", "grams", unit="serial"), strong)
    assert (
        "same --input to `mcugen train`"
        in run("export", "m.json", "--input", "raw=1:3300", "-o", "m.h", status=2).stderr
    )


def test_a_line_that_sets_the_input_asks_for_no_reading_beyond_it():
    rng = np.random.default_rng(0)
    code = np.tile([0, 1365, 2730, 4095], 40)
    volts = np.repeat(rng.normal(1, 0.01, 40), 4) * code / 819 + rng.normal(0, 1e-4, 160)
    table = pd.DataFrame({"serial": np.repeat(range(40), 4), "code": code, "volts": volts})
    model = mcugen.train(table[:80], "volts", unit="serial", input="code=0:4095")
    assert mcugen.calibrate(model, table[80:], max_error=0.002)


def test_errors_tolerance_and_verify_are_of_the_same_units(run, here):
    pilot = pilot_of(12)
    pilot.loc[(pilot.serial == 7) & (pilot.index % 3 == 0), "kpa"] += 20
    pilot.to_csv("pilot.csv", index=False)
    model = mcugen.train(pilot, "kpa", test=pilot, **FLEET)
    without = mcugen.train(pilot[pilot.serial != 7], "kpa", **FLEET).outputs[0]
    output = model.outputs[0]
    assert [output.rmse, output.worst, output.test_worst] == pytest.approx(
        [without.rmse, without.worst, without.worst], rel=1e-3
    )
    model.save("m.json")
    run("export", "m.json", "-o", "m.h")
    assert "would fail: 7." in run("verify", "m.json", "m.h", "--data", "pilot.csv").stdout
    said = json.loads(run("verify", "m.json", "m.h", "--data", "pilot.csv", "--json").stdout)
    assert said["left_out"] == ["7"] and said["worst_on_data"] == pytest.approx([output.worst], abs=0.01)
    with pytest.raises(mcugen.McugenError, match="No unit in the data would get a record"):
        mcugen.verify(model, "m.h", pilot[pilot.serial == 7], max_error=5)


@pytest.mark.parametrize("features", ["bridge,tadc", "bridge,log(tadc)"])
def test_the_order_of_the_pilots_rows_does_not_matter(features):
    pilot = pilot_of(24)
    shuffled = (pilot.sample(frac=1, random_state=seed) for seed in range(3))
    models = [
        mcugen.train(each, "kpa", unit="serial", features=features, degree=2) for each in (pilot, *shuffled)
    ]
    assert len({(factory_layout(each).hash, each.fingerprint) for each in models}) == 1
