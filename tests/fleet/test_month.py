"""A simulated month on a production line, judged on compiled C against each sensor's own physics."""

import csv
from collections import Counter
from pathlib import Path

import fleets
import numpy as np
import pandas as pd
import pytest
from consumer import run_c

import mcugen
from mcugen.model.calibration import crc_of

pytestmark = [pytest.mark.thorough, pytest.mark.filterwarnings("ignore::mcugen.McugenWarning")]

DAYS, TRAY, MAX_ERROR = 30, 24, 1.0
TRAIN = ("train", "pilot.csv", "--target", "kpa", "--unit", "serial", "--degree", "bridge=2,tadc=2")
MISHAPS = {
    "dead": lambda rows: rows.assign(bridge=np.nan),
    "stuck": lambda rows: rows.assign(bridge=rows.bridge.iloc[0]),
    "typo": lambda rows: rows.assign(kpa=rows.kpa + 9 * (np.arange(len(rows)) == 7)),
    "swapped": lambda rows: rows.assign(kpa=rows.kpa.to_numpy()[[1, 0, *range(2, len(rows))]]),
    "psi": lambda rows: rows.assign(kpa=rows.kpa / 6.895),
    "no soak": lambda rows: rows[rows.tadc > 2500],
    "short soak": lambda rows: rows[rows.tadc > 2000],
    "low pressure": lambda rows: rows[rows.kpa < 600],
}


class PowerCut(BaseException):
    pass


class Line:
    """Runs trays through calibrate, and flashes whatever it then finds under each unit's name."""

    def __init__(self, monkeypatch):
        self.rng, self.sensors, self.model = np.random.default_rng(0), {}, "first.json"
        self.shipped, self.verdicts, self.outcomes = {}, Counter(), []
        self.renames_left, replace = -1, Path.replace

        def until_the_power_fails(path, target):
            if self.renames_left == 0:
                raise PowerCut
            self.renames_left -= 1
            return replace(path, target)

        monkeypatch.setattr(Path, "replace", until_the_power_fails)

    def measure(self, serials):
        """A tray's readings, and what went wrong with each unit."""
        mishaps = {serial: self.rng.choice([*MISHAPS, *[""] * 24]) for serial in serials}
        soaks = (fleets.soaked(self.sensors[serial], self.rng, first=serial) for serial in serials)
        return pd.concat(
            MISHAPS.get(mishaps[rows.serial[0]], pd.DataFrame.copy)(rows) for rows in soaks
        ), mishaps

    def run(self, serials, **slip):
        tray, mishaps = self.measure(serials)
        options = {"max_error": MAX_ERROR, "set": {"station": serials[0] % 3}} | slip
        before = history()
        try:
            result = mcugen.calibrate(self.model, tray, "line", **options)
        except (PowerCut, mcugen.McugenError):
            pass
        else:
            self.verdicts.update(serials)
            self.outcomes += [(mishaps[unit.serial], unit.passed) for unit in result.units]
        self.renames_left = -1
        assert history()[: len(before)] == before
        self.flash(serials)

    def flash(self, serials):
        last = {int(row["serial"]): row for row in history()}
        for serial in serials:
            self.shipped.pop(serial, None)
            if (path := Path(f"line/{serial}.bin")).exists():
                self.shipped[serial] = path.read_bytes()
                assert (last[serial]["verdict"], last[serial]["crc"]) == (
                    "pass",
                    f"{crc_of(path.read_bytes()):08x}",
                )


def history():
    path = Path("line/verdicts.csv")
    return list(csv.DictReader(path.read_text().splitlines())) if path.exists() else []


def on_compiled_c(header, records, readings, folder):
    """Each unit's status, whether all its readings were in range, and its answers."""
    (output,) = header.contract.outputs
    Path("units.bin").write_bytes(
        b"".join(
            record + rows.astype("<i4").tobytes() for record, rows in zip(records, readings, strict=True)
        )
    )
    printed = run_c(
        folder,
        "p.h",
        f"""FILE *file = fopen("units.bin", "rb");
        uint8_t record[P_CAL_BYTES];
        int32_t x[{len(readings[0])}][P_N_INPUTS];
        while (fread(record, sizeof record, 1, file) && fread(x, sizeof x, 1, file)) {{
            p_cal_t cal;
            p_output_t y;
            const int status = p_cal_load(&cal, record, sizeof record);
            for (size_t k = 0; k < sizeof x / sizeof x[0]; k++) {{
                const int ok = p_predict_int32(&cal, x[k], &y);
                printf("%d %d %ld ", status, ok, (long)y.{output.member});
            }}
        }}
        fclose(file);""",
    )
    status, in_range, steps = np.array(printed, dtype=int).reshape(len(records), -1, 3).transpose(2, 0, 1)
    return status, in_range, steps * float(output.step)


def test_a_month_ships_no_bad_unit_and_loses_no_verdict(run, here, monkeypatch):
    line = Line(monkeypatch)
    rng = line.rng
    fleets.soaked(fleets.transducers(rng, 24), rng).to_csv("pilot.csv", index=False)
    run(*TRAIN, "-o", line.model)
    for day in range(DAYS):
        serials = list(range(1000 + TRAY * day, 1000 + TRAY * (day + 1)))
        line.sensors |= zip(serials, fleets.transducers(rng, TRAY, lateness=day // 10), strict=True)
        if day == 15:  # a second pilot, trained in a clean folder
            fleets.soaked(fleets.transducers(rng, 40, 1), rng).to_csv("pilot.csv", index=False)
            run(*TRAIN, "--layout-from", line.model, "-o", "second.json")
            line.model = "second.json"
        line.run(serials)
        if day % 5 == 1:  # the tray is done again, and the power fails part of the way through
            line.renames_left = int(rng.integers(2 * TRAY))
            line.run(serials)
        if day % 5 == 2:  # or with a mistyped option
            line.run(serials, max_error="1kPa")
            assert not line.shipped.keys() & serials
        if day % 5 in (1, 2) and day % 2:
            line.run(serials)

    logged = Counter(int(row["serial"]) for row in history())
    assert logged >= line.verdicts and logged.keys() == line.sensors.keys()
    assert np.mean([passed for mishap, passed in line.outcomes if not mishap]) >= 0.98
    assert {mishap for mishap, passed in line.outcomes if not passed} >= MISHAPS.keys()

    header = mcugen.export(line.model, "p.h", fixed=True)
    sensors = np.array([line.sensors[serial] for serial in line.shipped])
    truth = fleets.soaked(sensors, rng, range(0, 1001, 125), range(-20, 71, 15), noise=0)
    readings = truth[["bridge", "tadc"]].to_numpy().reshape(len(sensors), -1, 2)
    status, in_range, kpa = on_compiled_c(header, list(line.shipped.values()), readings, here)
    assert len(sensors) > DAYS * TRAY / 2 and not status.any() and in_range.all()
    assert abs(kpa.ravel() - truth.kpa).max() <= MAX_ERROR
