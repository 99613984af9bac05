"""Where `calibrate` leaves its records and verdicts, in an order that is safe to stop at any moment.

1. Earlier records under the names that this run answers for are set aside.
2. The verdicts are added to the history.
3. The new records are written.

So a record that can be flashed is always the one that its unit's last verdict describes. Each step holds
the folder's lock, so that two stations can share a folder.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from mcugen.api import record_files, verdict_log
from mcugen.api.record_files import BINARY, HEX
from mcugen.errors import McugenError
from mcugen.model import Model
from mcugen.model.calibration import serial_in
from mcugen.report import end_of_line
from mcugen.support import files
from mcugen.training.fleet.end_of_line import Unit, serial_of

_LOCK = ".mcugen.lock"
_PATIENCE = 120  # seconds


def _aside(path: Path) -> Path:
    return path.with_name(f"{path.name}.old")


class Station:
    """`path` is what -o gives: a folder, or a file whose name a tray's records start with."""

    def __init__(self, path: Path, inputs: Sequence[files.PathLike]) -> None:
        self.path, self.inputs = path, inputs
        self.is_folder = path.is_dir() or not path.suffix
        self.folder = path if self.is_folder else path.parent
        self.prefix = "" if self.is_folder else f"{path.stem}_"
        self.withdrawn: dict[Path, bytes] = {}  # the records that were set aside, by where they were

    @property
    def set_aside(self) -> list[Path]:
        return list(map(_aside, self.withdrawn))

    def clear(self, serial: object | None) -> None:
        """Set aside what is known to be stale before any data is read."""
        with self._locked(create=False):
            if not self.is_folder:
                self._set_aside(self.path)
            elif serial is not None:
                number = serial_of(str(serial))
                spellings = [path.stem for path in self.folder.glob(f"0*{number}.*")]
                self._withdraw([str(serial), str(number), *(s for s in spellings if serial_of(s) == number)])

    def withdraw(self, names: Sequence[str]) -> None:
        """Set aside the earlier records of these units."""
        if self.is_folder or len(names) > 1:
            with self._locked(create=False):
                self._withdraw(names)

    def deliver(
        self, model: Model, units: Sequence[Unit], address: int | None, more: Sequence[str]
    ) -> list[Path]:
        """Returns the files written."""
        destinations, verdicts = (
            self._destinations(units, address),
            self.folder / f"{self.prefix}verdicts.csv",
        )
        files.keep_apart(self.inputs, [*destinations, verdicts])
        pairs = list(zip(units, destinations, strict=True))
        records = {
            path: record_files.content(unit.record, path, address) for unit, path in pairs if unit.record
        }
        with self._locked(create=True):
            # Again, since another station may have written meanwhile.
            self._withdraw(unit.name for unit in units)
            if destinations == [self.path]:
                self._set_aside(self.path)
            for unit, path in pairs:
                record_files.require_replaceable(path)
                if record_files.record_in(path):
                    raise McugenError(f"{path} is the record of another unit than {unit.name}. Rename one.")
            verdict_log.append(verdicts, [end_of_line.as_row(model, *pair) for pair in pairs], more)
            files.write_all(records)
            self._tidy(units, records.keys())
        return [*records, verdicts]

    def _tidy(self, units: Sequence[Unit], replaced: Iterable[Path]) -> None:
        """A replaced record is deleted. One in the other format goes back if its bytes still hold."""
        for path in replaced:
            if self.withdrawn.pop(path, None):
                _aside(path).unlink(missing_ok=True)
        current = {unit.record for unit in units if unit.record}
        for path, record in list(self.withdrawn.items()):
            if self.is_folder and record in current and _aside(path).exists():
                _aside(path).replace(path)
                del self.withdrawn[path]

    def _withdraw(self, names: Iterable[str]) -> None:
        for name in names:
            for suffix in (BINARY, HEX) if self.is_folder else (self.path.suffix,):
                self._set_aside(self._file_of(name, suffix), serial_of(name) if name else 0)

    def _set_aside(self, path: Path, serial: int | None = None) -> None:
        """Only a record is ever moved, and if `serial` is given, only that unit's."""
        record = record_files.record_in(path)
        if record and serial in (None, serial_in(record)):
            path.replace(_aside(path))
            self.withdrawn[path] = record

    def _file_of(self, name: str, suffix: str) -> Path:
        stem = re.sub(r"[^A-Za-z0-9_]+", "-", name).strip("-")[:100] or str(serial_of(name) if name else 0)
        return self.folder / f"{self.prefix}{stem}{suffix}"

    def _destinations(self, units: Sequence[Unit], address: int | None) -> list[Path]:
        suffix = self.path.suffix if not self.is_folder else BINARY if address is None else HEX
        if not record_files.is_hex(Path(f"record{suffix}")):
            if suffix.lower() != BINARY:
                raise McugenError(f"-o takes FILE.bin, FILE.hex or a folder, not {self.path}.")
            if address is not None:
                raise McugenError("A .bin file has no addresses. For --address, write a .hex file.")
        if len(units) == 1 and not self.is_folder:
            return [self.path]
        destinations = [self._file_of(unit.name, suffix) for unit in units]
        for what, keys in (
            ("file", [path.name.lower() for path in destinations]),
            ("serial number", [unit.serial for unit in units]),
        ):
            first: dict[object, str] = {}
            for key, unit in zip(keys, units, strict=True):
                if first.setdefault(key, unit.name) != unit.name:
                    raise McugenError(
                        f"The units {first[key]} and {unit.name} would share a {what}. Rename one."
                    )
        return destinations

    @contextmanager
    def _locked(self, create: bool) -> Iterator[None]:
        """A folder that does not exist holds nothing to set aside, and is made only if asked."""
        try:
            if create or self.folder.is_dir():
                with FileLock(self.folder / _LOCK, timeout=_PATIENCE):
                    yield
            else:
                yield
        except TimeoutError as error:
            raise McugenError(f"Another run has held {self.folder} for {_PATIENCE} seconds.") from error
        except OSError as error:
            raise McugenError(f"Cannot write in {self.folder}: {error.strerror}.") from error
