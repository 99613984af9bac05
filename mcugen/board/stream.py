"""The samples in what a board prints, as they arrive.

The reader of files does the parsing, so a board may print in any form that it knows. It judges a form from
many lines, so each batch of new lines is read below the lines that the stream opened with.
"""

import re
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from mcugen.board.port import Port
from mcugen.data import Table
from mcugen.data.reading import read_capture
from mcugen.errors import McugenError
from mcugen.support.arrays import Floats, Integers

_OPENING_ROWS = 6  # more than a boot loader's messages look alike
_MOST_OPENING_LINES = 400
_LONGEST_ROUND = 64  # lines, where a sample is printed on several
_BATCH_SECONDS = 0.05
_NUMBER_FIRST = re.compile(r"[\s,;]*[-.\d]+(?![\d:])")  # and so no header; a time stamp is no number


class Sample(NamedTuple):
    time: float  # of its arrival, by time.monotonic
    values: Floats


class _Line(NamedTuple):
    time: float
    text: str


class Stream:
    """Making one waits until the board has printed enough to show its columns."""

    def __init__(self, port: Port) -> None:
        self.port = port
        self._opening: list[_Line] = []
        self._pending: list[_Line] = []  # from the first line of the last sample on
        self._delivered = 0  # how many of those lines are known to begin no new sample
        self._ready: list[Sample] = []
        table = self._learn_form()
        self.names = _numeric(table)
        self.named = table.named

    def samples(self) -> list[Sample]:
        """Those that are new. It returns within a moment, perhaps with none."""
        ready, self._ready = self._ready, []
        if ready:
            return ready
        try:
            end = time.monotonic() + _BATCH_SECONDS
            while time.monotonic() < end:
                self._pending += self._arrivals()
        finally:  # after Ctrl-C or a pulled cable, `remaining` has what had arrived
            self._ready = self._take()
        return self.remaining()

    def remaining(self) -> list[Sample]:
        """Those that have arrived and were not yet handed out."""
        ready, self._ready = self._ready, []
        return ready

    def discard_backlog(self) -> None:
        self.port.discard_backlog()
        self._pending, self._delivered, self._ready = [], 0, []

    def _arrivals(self) -> list[_Line]:
        lines = self.port.lines()
        return [_Line(time.monotonic(), line) for line in lines]

    def _learn_form(self) -> Table:
        """The first line may have lost its start, so it can be a header but never a sample."""
        lines: list[_Line] = []
        rows: dict[int, Floats] = {}
        deadline = time.monotonic() + _OPENING_ROWS * self.port.options.timeout
        heard = "It never ended a line."
        while len(lines) < _MOST_OPENING_LINES and time.monotonic() < deadline:
            if not self._pending:
                self._pending = self._arrivals()
                continue
            line = self._pending.pop(0)
            heard = f"Its last line was {line.text[:80]!r}."
            lines.append(line if lines or not _NUMBER_FIRST.match(line.text) else _Line(line.time, ""))
            try:
                table, starts = self._table(lines)
                rows = _complete_rows(table, starts)
            except McugenError:
                # The reader takes a garbled line for a cut one until another follows it.
                if rows and len(lines) - 2 > max(rows):
                    del lines[-2]
                continue
            if len(rows) > _OPENING_ROWS:
                last = max(rows)
                self._opening, self._pending = lines[:last], lines[last:] + self._pending
                self._ready = [Sample(lines[k].time, row) for k, row in rows.items() if 0 < k < last]
                return table
        raise McugenError(
            f"{self.port.name} prints no table of numbers. {heard} Print each sample on a line, as in "
            f"adc:512,t:21.5, and check that --baud ({self.port.options.baud}) is the firmware's."
        )

    def _take(self) -> list[Sample]:
        if len(self._pending) <= self._delivered:
            return []
        rows = {k: row for k, row in self._rows(self._pending).items() if k >= self._delivered}
        samples = [Sample(self._pending[k].time, row) for k, row in rows.items()]
        self._delivered = max(rows) + 1 if rows else self._delivered
        done = max(self._delivered - 1, len(self._pending) - _LONGEST_ROUND, 0)
        self._pending, self._delivered = self._pending[done:], max(self._delivered - done, 0)
        return samples

    def _rows(self, lines: Sequence[_Line]) -> dict[int, Floats]:
        """By the index of their first line. Halving leaves out a line that spoils the table's form."""
        above, half = len(self._opening), len(lines) // 2
        with suppress(McugenError):
            table, starts = self._table([*self._opening, *lines])
            if _numeric(table) == self.names:
                return {k - above: row for k, row in _complete_rows(table, starts).items() if k >= above}
        if not half:
            return {}
        return self._rows(lines[:half]) | {k + half: row for k, row in self._rows(lines[half:]).items()}

    def _table(self, lines: Sequence[_Line]) -> tuple[Table, Integers]:
        return read_capture("".join(f"{line.text}\n" for line in lines), self.port.name)


def _numeric(table: Table) -> list[str]:
    return [name for name in table.names if name not in table.left_out]


def _complete_rows(table: Table, starts: Integers) -> dict[int, Floats]:
    if not (names := _numeric(table)):
        return {}
    rows = zip(starts.tolist(), table.numbers(names), strict=True)
    return {line - 1: row for line, row in rows if np.isfinite(row).all()}
