"""Which rows of a table are consecutive samples. Memory grows with the number of runs, not of rows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mcugen.data.joining import seconds_in
from mcugen.data.table import Table
from mcugen.support.arrays import Floats, Integers

_SAMPLED_TIMES = 1000  # from which their notation is judged


@dataclass(frozen=True)
class Runs:
    bounds: Integers  # a row for each run: its first row, and the row after its last
    gaps: int  # how often the clock skipped or went back


def find_runs(
    table: Table,
    channels: Sequence[str],
    labels: Sequence[str] = (),
    clock: str | None = None,
    longest: float | None = None,
) -> Runs:
    """A run ends with its file, at a row or line that is left out, and where one of the `labels` changes.

    It also ends where the `clock` goes back, or on by more than `longest`.
    """
    gaps = _joined(_gaps(times(table, clock), longest)) if clock and longest else _joined([])
    edges = _joined(_edges(table, channels))  # complete rows begin at each even one, and end at each odd one
    changes = (each for column in labels for each in _changes(table, column))
    cuts = np.unique(_joined([edges, gaps, *_line_breaks(table), *changes]))
    bounds = np.column_stack([cuts[:-1], cuts[1:]])
    return Runs(bounds[np.searchsorted(edges, bounds[:, 0], side="right") % 2 == 1], len(gaps))


def times(table: Table, clock: str) -> Iterator[Floats]:
    """A column of numbers, or of dates as seconds, in blocks."""
    if table.left_out.get(clock) in ("dates", "text"):
        some = np.linspace(0, table.rows - 1, min(table.rows, _SAMPLED_TIMES)).round().astype(np.int64)
        return seconds_in(table.each_identifier(clock), table.identifiers(clock, some))
    return (block.values[:, 0] for block in table.blocks([clock]))


def longest_step(readings: Floats) -> float | None:
    """The longest step of a clock that is no gap. None if it never moves.

    One lost sample doubles the usual step. A clock that is coarse, or is read in bursts, has long steps of
    its own, and there a gap must be longer than those.
    """
    steps = np.diff(readings)
    steps = steps[steps > 0]
    if not len(steps):
        return None
    usual, long = np.quantile(steps, [0.5, 0.99], method="lower")
    is_steady = np.mean(abs(steps - usual) < usual / 4) > 0.9
    return float(1.5 * (usual if is_steady else long))


def _joined(parts: Iterable[Integers]) -> Integers:
    return np.concatenate([np.empty(0, dtype=np.int64), *parts])


def _gaps(blocks: Iterable[Floats], longest: float) -> Iterator[Integers]:
    start, last = 0, np.nan
    for block in blocks:
        steps = np.diff(block, prepend=last)
        yield start + np.flatnonzero((steps < 0) | (steps > longest))
        start, last = start + len(block), block[-1]


def _edges(table: Table, channels: Sequence[str]) -> Iterator[Integers]:
    last = False
    for block in table.blocks(channels):
        complete = np.asarray(np.isfinite(block.values).all(axis=1))
        yield block.start + np.flatnonzero(np.diff(complete, prepend=last))
        last = complete[-1]
    if last:
        yield np.array([table.rows])


def _changes(table: Table, column: str) -> Iterator[Integers]:
    """The rows whose cell differs from the one above."""
    start, suspects = 0, list[Integers]()
    for numbers, texts in table.cells(column):
        cells = (
            np.array(texts, dtype=object) if texts else numbers.view(np.int64)
        )  # as bits, NaN equals itself
        suspects += [np.array([start]), start + 1 + np.flatnonzero(cells[1:] != cells[:-1])]
        start += len(numbers)
    rows = np.concatenate(suspects)
    names = np.array(table.identifiers(column, rows), dtype=object)  # which reads 1 and " 1" alike
    yield rows[1:][names[1:] != names[:-1]]


def _line_breaks(table: Table) -> Iterator[Integers]:
    """Each file's first row, and each row below a line that was left out, such as a blank or garbled one."""
    start = 0
    for pieces in table.lines():
        yield np.array([start])
        last, longest = np.nan, None
        for piece in pieces:
            lines = np.arange(piece.start, piece.stop, piece.step) if isinstance(piece, range) else piece
            longest = longest or float(np.median(np.diff(lines)) * 1.5 if len(lines) > 1 else 0)
            steps = np.diff(np.asarray(lines, dtype=np.float64), prepend=last)
            yield start + np.flatnonzero(steps > (longest or np.inf))
            start, last = start + len(lines), lines[-1]
