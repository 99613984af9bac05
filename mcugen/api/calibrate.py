"""`calibrate`: from a unit's readings to its record."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from mcugen.api import record_files, verdict_log
from mcugen.api.station import Station
from mcugen.data import Data, ReadOptions, read_table
from mcugen.data.units import unit_column
from mcugen.errors import McugenError
from mcugen.model import Model, as_model
from mcugen.model.calibration import fleet_of
from mcugen.support import files
from mcugen.support.amounts import per_output
from mcugen.support.options import Group, Options, as_given, assignments, option, repeated, takes, text
from mcugen.training.fleet.end_of_line import Unit, calibrate_units, unit_names
from mcugen.training.options import keep_option


@dataclass(frozen=True)
class CalibrateOptions(Options):
    serial: str | None = option(
        text, "N", "The unit's serial number. It also picks one unit from a tray.", Group.COMMON
    )
    address: int | None = option(
        record_files.read_aligned_address,
        "A",
        "Where a .hex file puts the record, as in 0x0800FC00. [default: 0]",
        Group.COMMON,
    )
    max_error: tuple[str, ...] = repeated(
        assignments,
        "[NAME=]E",
        "Fail a unit if a residual or a test row is further off. [default: from the pilot run]",
        Group.COMMON,
    )
    test: Data | None = option(
        as_given, "FILE", "Check the fit on these separate readings too.", Group.COMMON, repeatable=True
    )
    keep: tuple[str, ...] = keep_option()
    set: tuple[str, ...] = repeated(
        verdict_log.read_columns, "COL=VALUE", "Add a column to the verdicts, as in station=3.", Group.COMMON
    )


OPTIONS = (CalibrateOptions, ReadOptions)


@dataclass
class Calibrated:
    """The verdicts on one unit, or on a tray of them."""

    model: Model = field(repr=False)
    units: list[Unit]
    notes: tuple[str, ...] = ()  # how the data was read
    written: list[Path] = field(default_factory=list)
    set_aside: list[Path] = field(default_factory=list)  # earlier records, now out of the way

    @property
    def passed(self) -> bool:
        return all(unit.passed for unit in self.units)

    def __bool__(self) -> bool:
        return self.passed

    @property
    def record(self) -> bytes:
        """That of the only unit. It raises if that failed."""
        if len(self.units) > 1:
            raise McugenError(f"There are {len(self.units):,} units. Each of .units has its own record.")
        if not (record := self.units[0].record):
            raise McugenError(f"The unit failed, so it has no record. {' '.join(self.units[0].failures)}")
        return record


@takes(*OPTIONS)
def calibrate(
    model: Model | files.PathLike,
    data: Data,
    path: files.PathLike | None = None,
    **options: Any,
) -> Calibrated:
    """Fit a unit of a fleet, or each unit of a tray, and write the records of those that pass to `path`.

    The options are those of `mcugen calibrate`. A unit that fails is in the result; bad input is an error.
    """
    # First of all, so that whatever goes wrong, a script finds no earlier record to flash.
    inputs = (model, data, options.get("test"), options.get("join"))
    station = (
        None if path is None else Station(Path(path), [p for each in inputs for p in files.paths_in(each)])
    )
    if station:
        station.clear(options.get("serial"))
    loaded, reading = as_model(model), ReadOptions.read(options)
    fleet, _ = fleet_of(loaded)
    wanted = [*loaded.input_names, *loaded.output_names]
    table = read_table(data, reading, wanted, [fleet.unit])
    if station and options.get("serial") is None:
        station.withdraw(unit_names(loaded, [table], None))

    asked = CalibrateOptions.read(options)
    max_error = [
        float(each) if each else None
        for each in per_output("--max-error", asked.max_error, loaded.output_names)
    ]
    test = None
    if asked.test is not None:
        test = read_table(asked.test, replace(reading, table=None), wanted, [fleet.unit])
    if len(files.paths_in(data)) > 1 and not (unit_column(loaded, table) or asked.serial):
        raise McugenError(
            f"The files have no column {fleet.unit}. If each is a unit, add --file-as {fleet.unit}; "
            "if all are of one unit, give its --serial."
        )
    names = unit_names(loaded, [table] if test is None else [table, test], asked.serial)
    result = Calibrated(
        loaded, calibrate_units(loaded, table, test, names, max_error, asked.keep), table.notes
    )
    if station:
        result.written = station.deliver(loaded, result.units, asked.address, asked.set)
        result.set_aside = station.set_aside
    return result
