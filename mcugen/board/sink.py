"""The CSV file that a capture adds its rows to. Each reaches the disk at once."""

import csv
import io
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from mcugen.data.cells import csv_line
from mcugen.errors import McugenError


class Sink:
    """The file is made with its first row. One that exists must have just these columns, in any order."""

    def __init__(self, path: Path, columns: Sequence[str]) -> None:
        self.path, self.columns = path, list(columns)
        self.rows = 0  # that this capture has added
        self._extents: list[tuple[int, int]] = []  # of the last appends, for `undo`
        if found := self._header():
            spelt = {_as_written(name): name for name in columns}
            if sorted(found) != sorted(spelt):
                raise McugenError(
                    f"{path} has the columns {', '.join(found)[:200]}, and this capture has "
                    f"{', '.join(columns)}. Nothing was added to it. Choose another file with -o."
                )
            self.columns = [spelt[name] for name in found]

    def append(self, rows: Iterable[Mapping[str, str]]) -> None:
        lines = [csv_line(row[name] for name in self.columns) for row in rows]
        if not lines:
            return
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("a+b") as file:
            start = file.seek(0, os.SEEK_END)
            file.seek(max(start - 1, 0))
            opening = csv_line(self.columns) if not start else b"" if file.read(1) == b"\n" else b"\n"
            file.write(opening + b"".join(lines))
            file.flush()
            os.fsync(file.fileno())
            self._extents = [*self._extents[-100:], (file.tell() - len(lines[-1]), file.tell())]
        self.rows += len(lines)

    def undo(self) -> bool:
        """Take back the last row, if this capture added it and nothing has been written since."""
        if not self._extents or self.path.stat().st_size != self._extents[-1][1]:
            return False
        os.truncate(self.path, self._extents.pop()[0])
        self.rows -= 1
        return True

    def _header(self) -> list[str]:
        if not self.path.exists():
            return []
        with self.path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            line = file.readline(1 << 16)
        return (_cells(line) or [""]) if line else []


def _cells(line: str) -> list[str]:
    return next(csv.reader(io.StringIO(line)), [])


def _as_written(name: str) -> str:
    return _cells(csv_line([name]).decode())[0]
