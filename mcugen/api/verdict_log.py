"""The line's history: a CSV file to which every verdict is added, and from which none is ever taken."""

import csv
import io
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from mcugen.data.cells import csv_line
from mcugen.errors import McugenError
from mcugen.support import files
from mcugen.support.options import assignments

_FIRST_COLUMNS = ["unit", "serial", "verdict", "record", "points"]
_OWN_COLUMNS = (*_FIRST_COLUMNS, "test points", "reason", "model", "crc", "time")


def read_columns(flag: str, value: Any) -> tuple[str, ...]:
    given = assignments(flag, value)
    names = [each.partition("=")[0] for each in given]
    for name, each in zip(names, given, strict=True):
        if name == each or not name[:1].isalnum():
            raise McugenError(f"{flag} takes COL=VALUE, as in station=3, not {each!r}.")
        if name in _OWN_COLUMNS or name.startswith(("worst ", "test worst ")) or names.count(name) > 1:
            raise McugenError(f"The verdicts have a column {name!r} already. Give {flag} another name.")
    return given


def append(path: Path, rows: Sequence[Mapping[str, object]], more: Sequence[str]) -> None:
    """Adds the time and the columns of --set. The caller holds the folder's lock.

    The file is replaced in one step, so a power cut leaves all of a run's verdicts or none, and no torn line.
    """
    stamp = {"time": datetime.now(UTC).isoformat(timespec="seconds")} | dict(
        each.split("=", 1) for each in more
    )
    rows = [{**row, **stamp} for row in rows]
    try:
        history = path.read_bytes() if path.exists() else b""
    except OSError as error:
        raise McugenError(f"Cannot read {path}: {error.strerror}.") from error
    # A spreadsheet may have saved it with a byte order mark, or in another encoding. Its bytes are kept.
    earlier = csv.reader(io.StringIO(history.decode("utf-8-sig", "surrogateescape"), newline=""))
    columns = next(earlier, [])
    if history and columns[: len(_FIRST_COLUMNS)] != _FIRST_COLUMNS:
        raise McugenError(f"{path} exists, and is no table of verdicts. Move it, or change -o.")
    if added := [name for name in rows[0] if name not in columns]:
        columns += added
        text = io.StringIO()
        padded = (line + [""] * (len(columns) - len(line)) for line in earlier)
        csv.writer(text, lineterminator="\n").writerows([columns, *padded])
        history = text.getvalue().encode("utf-8", "surrogateescape")
    lines = (csv_line(str(row.get(name, "")) for name in columns) for row in rows)
    files.write(path, history + b"\n" * (not history.endswith(b"\n")) + b"".join(lines))
