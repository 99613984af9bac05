"""`calibrate`: from a unit's readings to its record."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from mcugen.api import record_files
from mcugen.data import Data, ReadOptions, read_table
from mcugen.data.units import unit_column
from mcugen.errors import McugenError
from mcugen.model import Model, as_model
from mcugen.model.calibration import fleet_of
from mcugen.report import end_of_line
from mcugen.support import files
from mcugen.support.amounts import per_output
from mcugen.support.options import Group, Options, as_given, assignments, option, repeated, takes, text
from mcugen.training.fleet.end_of_line import Unit, calibrate_units
from mcugen.training.options import keep_option


@dataclass(frozen=True)
class CalibrateOptions(Options):
    serial: str | None = option(
        text, "N", "The unit's serial number. It also picks one unit from a tray.", Group.COMMON
    )
    address: int | None = option(
        record_files.read_address,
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


OPTIONS = (CalibrateOptions, ReadOptions)


@dataclass
class Calibrated:
    """The verdicts on one unit, or on a tray of them."""

    model: Model = field(repr=False)
    units: list[Unit]
    notes: tuple[str, ...] = ()  # how the data was read
    written: list[Path] = field(default_factory=list)
    set_aside: list[Path] = field(default_factory=list)  # earlier records, where a failed unit's would go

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
    loaded, asked, reading = as_model(model), CalibrateOptions.read(options), ReadOptions.read(options)
    fleet, _ = fleet_of(loaded)
    max_error = [
        float(each) if each else None
        for each in per_output("--max-error", asked.max_error, loaded.output_names)
    ]
    wanted = [*loaded.input_names, *loaded.output_names]
    table = read_table(data, reading, wanted, [fleet.unit])
    test = (
        None
        if asked.test is None
        else read_table(asked.test, replace(reading, table=None), wanted, [fleet.unit])
    )
    if len(files.paths_in(data)) > 1 and not (unit_column(loaded, table) or asked.serial):
        raise McugenError(
            f"The files have no column {fleet.unit}. If each is a unit, add --file-as {fleet.unit}; "
            "if all are of one unit, give its --serial."
        )
    units = calibrate_units(loaded, table, test, asked.serial, max_error, asked.keep)
    result = Calibrated(loaded, units, table.notes)
    if path is not None:
        sources = [source for each in (model, data, reading.join) for source in files.paths_in(each)]
        _write(result, Path(path), asked, sources)
    return result


def _write(
    result: Calibrated, path: Path, asked: CalibrateOptions, sources: Sequence[files.PathLike]
) -> None:
    destinations, verdicts = _destinations(result.units, path, asked.address)
    files.keep_apart([*sources, *files.paths_in(asked.test)], [*destinations, verdicts])
    contents: dict[Path, str | bytes] = {}
    for unit, destination in zip(result.units, destinations, strict=True):
        record_files.require_replaceable(destination)
        if unit.record:
            contents[destination] = record_files.content(unit.record, destination, asked.address)
    if verdicts:
        if verdicts.is_file() and not end_of_line.is_verdicts(files.read(verdicts, 100)):
            raise McugenError(f"{verdicts} exists, and is no table of verdicts. Move it, or change -o.")
        contents[verdicts] = end_of_line.as_csv(result.model, result.units, destinations)
    files.write_all(contents)
    result.written = list(contents)
    # A script that misses the exit status must not find the last unit's record to flash.
    for destination in destinations:
        if destination not in contents and destination.is_file():
            result.set_aside.append(destination.replace(destination.with_name(f"{destination.name}.old")))


def _destinations(units: Sequence[Unit], path: Path, address: int | None) -> tuple[list[Path], Path | None]:
    """Where each unit's record goes, and for a tray or a folder, the verdicts."""
    folder = path.is_dir() or not path.suffix
    suffix = path.suffix if not folder else record_files.BINARY if address is None else record_files.HEX
    if not record_files.is_hex(Path(f"record{suffix}")):
        if suffix.lower() != record_files.BINARY:
            raise McugenError(f"-o takes FILE.bin, FILE.hex or a folder, not {path}.")
        if address is not None:
            raise McugenError("A .bin file has no addresses. For --address, write a .hex file.")
    if len(units) == 1 and not folder:
        return [path], None
    stems = [re.sub(r"[^A-Za-z0-9_]+", "-", unit.name).strip("-")[:100] or str(unit.serial) for unit in units]
    for what, keys in (
        ("file", [stem.lower() for stem in stems]),
        ("serial number", [u.serial for u in units]),
    ):
        first: dict[object, str] = {}
        for key, unit in zip(keys, units, strict=True):
            if first.setdefault(key, unit.name) != unit.name:
                raise McugenError(f"The units {first[key]} and {unit.name} would share a {what}. Rename one.")
    if folder:
        return [path / f"{stem}{suffix}" for stem in stems], path / "verdicts.csv"
    destinations = [path.with_name(f"{path.stem}_{stem}{suffix}") for stem in stems]
    return destinations, path.with_name(f"{path.stem}_verdicts.csv")
