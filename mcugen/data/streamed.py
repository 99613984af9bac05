"""From a table of samples to a table of a stream's features, which the later stages take as any other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np

from mcugen.data.memory import read_memory
from mcugen.data.runs import find_runs
from mcugen.data.table import Table, concatenate_stores
from mcugen.errors import McugenError
from mcugen.model.stream import Stream
from mcugen.model.stream_counts import answered, feature_counts
from mcugen.support.arrays import Floats, Integers
from mcugen.support.names import pick

_BLOCK_CELLS = 1 << 18


@dataclass(frozen=True, kw_only=True)
class FeatureTable(Table):
    """A row for each answer. Its places and units are those of the table of samples."""

    samples: Table = field(repr=False)
    stream: Stream = field(repr=False)
    runs: Integers = field(repr=False)  # of the samples
    subjects: Sequence[str] = ()  # columns of labels that may name people or devices

    @cached_property
    def left_out(self) -> dict[str, str]:
        """The table of samples has said which of its columns are unused."""
        return {}

    @cached_property
    def newest(self) -> Integers:
        """For each row, that of its last sample."""
        return answered(self.stream, self.runs)

    def holds_words(self, column: str) -> bool:
        return column in self.samples.names and self.samples.holds_words(column)

    def where(self, row: int) -> str:
        return self.samples.where(int(self.newest[row]))

    def unit(self, column: str) -> str:
        return self.samples.unit(column) if column in self.samples.names else ""

    def missing(self, column: str) -> tuple[float, ...]:
        own = super().missing(column)
        return own or (self.samples.missing(column) if column in self.samples.names else ())


def runs_of(stream: Stream, table: Table, channels: Sequence[str], labels: Sequence[str] = ()) -> Integers:
    """The runs of a table that a trained model is given. It need not have a recording's column or a clock."""
    recording, clock = (
        name and pick(name, table.names, positions=False) for name in (stream.recording, stream.clock)
    )
    breaks = [*labels, *filter(None, [recording])]
    return find_runs(table, channels, breaks, clock, stream.longest_step).bounds


def counts_of(stream: Stream, table: Table, channels: Sequence[str], runs: Integers) -> Integers:
    blocks = (stream.sample_counts(block.values) for block in table.blocks(channels))
    return feature_counts(stream, blocks, runs)


def answered_rows(stream: Stream, runs: Integers) -> Integers:
    """Refuses runs that are all too short."""
    if not len(rows := answered(stream, runs)):
        longest = int(np.diff(runs).max(initial=0))
        raise McugenError(
            f"An answer needs {stream.length:,} consecutive samples, and the longest run has {longest:,}. "
            "A run ends with its file or recording, at a gap in time, at a row or line that is left out, "
            "and for windows at a change of class."
        )
    return rows


def feature_table(
    table: Table,
    stream: Stream,
    runs: Integers,
    values: Floats,
    numbers: Sequence[str] = (),
    texts: Sequence[str] = (),
) -> FeatureTable:
    """The features, beside the cells that these other columns have on each answer's last sample."""
    newest = answered_rows(stream, runs)
    columns: dict[str, Any] = dict(zip(stream.names, values.T, strict=True))
    for name in numbers:
        blocks = ((block.start, block.values[:, 0]) for block in table.blocks([name]))
        parts = (
            cells[newest[slice(*np.searchsorted(newest, [start, start + len(cells)]))] - start]
            for start, cells in blocks
        )
        columns[name] = np.concatenate(list(parts))
    columns |= {name: table.identifiers(name, newest) for name in texts}
    plain = concatenate_stores([read_memory(columns, "point", identifiers=texts)])
    own: dict[str, Any] = {each.name: getattr(plain, each.name) for each in fields(plain)}
    own["notes"] = table.notes
    return FeatureTable(**own, samples=table, stream=stream, runs=runs)


def on_every_row(stream: Stream, table: Table, channels: Sequence[str]) -> Iterator[Floats]:
    """Blocks of the features, with a row for each sample: NaN where there is no answer."""
    runs = runs_of(stream, table, channels)
    rows, values = answered(stream, runs), stream.values(counts_of(stream, table, channels, runs))

    def block(start: int) -> Floats:
        every = np.full((min(size, table.rows - start), len(stream.features)), np.nan)
        own = slice(*np.searchsorted(rows, [start, start + size]))
        every[rows[own] - start] = values[own]
        return every

    size = _BLOCK_CELLS // len(stream.features) + 1
    return map(block, range(0, table.rows, size))


def streamed(
    stream: Stream, table: Table, channels: Sequence[str], targets: Sequence[str], classify: bool
) -> FeatureTable:
    """For a trained model. Its windows do not cross a change of class, where the classes are asked for."""
    labels = targets if classify else ()
    runs = runs_of(stream, table, channels, labels if stream.window else ())
    values = stream.values(counts_of(stream, table, channels, runs))
    return feature_table(table, stream, runs, values, () if classify else targets, labels)
