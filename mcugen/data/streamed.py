"""From a table of samples to a table of a stream's features, which the later stages take as any other."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np
from msgspec.structs import replace

from mcugen.data.concatenation import concatenate_stores
from mcugen.data.memory import add_rows, read_memory
from mcugen.data.runs import find_runs
from mcugen.data.store import Store
from mcugen.data.table import Table
from mcugen.errors import McugenError
from mcugen.model.stream import Feature, Stream
from mcugen.model.stream_counts import Answers, Stage, narrowed
from mcugen.support.arrays import Floats, Integers
from mcugen.support.names import pick

_BLOCK_CELLS = 1 << 18

Narrow = Callable[[Feature, Iterable[Integers]], Feature]
"""Gives a feature its shift and its limit, from runs of its totals."""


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
    def newest(self) -> Answers:
        """For each row, that of its last sample."""
        return Answers(self.stream, self.runs)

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


def feature_table(
    table: Table,
    stream: Stream,
    runs: Integers,
    channels: Sequence[str],
    numbers: Sequence[str] = (),
    texts: Sequence[str] = (),
    narrow: Narrow = lambda feature, _: feature,
) -> FeatureTable:
    """The features, beside the cells that these other columns have on each answer's last sample."""
    store = _totals(table, stream, runs, channels, numbers, texts)
    features = (
        narrow(each, (run[0].astype(np.int64) for run in store.numbers([k])))
        for k, each in enumerate(stream.features)
    )
    stream = replace(stream, features=tuple(features))
    store.rewrite(len(stream.features), lambda run: stream.values(narrowed(stream, run.T.astype(np.int64))).T)
    plain = concatenate_stores([store])
    own: dict[str, Any] = {each.name: getattr(plain, each.name) for each in fields(plain)}
    own["notes"] = table.notes
    return FeatureTable(**own, samples=table, stream=stream, runs=runs)


def _totals(
    table: Table,
    stream: Stream,
    runs: Integers,
    channels: Sequence[str],
    numbers: Sequence[str],
    texts: Sequence[str],
) -> Store:
    """That table's columns, with each feature still as its total."""
    if not (answers := Answers(stream, runs)):
        raise McugenError(
            f"An answer needs {stream.length:,} consecutive samples, and the longest run has "
            f"{int(np.diff(runs).max(initial=0)):,}. "
            "A run ends with its file or recording, at a gap in time, at a row or line that is left out, "
            "and for windows at a change of class."
        )
    stage, words = Stage(stream, runs), {name: table.each_identifier(name, answers.within) for name in texts}
    store = read_memory(dict.fromkeys([*stream.names, *numbers, *texts], ()), "point", identifiers=texts)
    for block in _parts(table, [*channels, *numbers], _BLOCK_CELLS * stream.hop // len(stream.features) + 1):
        rows, totals = stage.push(stream.sample_counts(block[:, : len(channels)]))
        columns: dict[str, Any] = dict(zip(stream.names, totals.T, strict=True))
        columns |= zip(numbers, block[rows, len(channels) :].T, strict=True)
        columns |= {name: np.fromiter(each, object, len(rows)) for name, each in words.items()}
        add_rows(store, list(columns.values()))
        if store.rows == len(answers):
            break
    return store


def on_every_row(stream: Stream, table: Table, channels: Sequence[str]) -> Iterator[Floats]:
    """Blocks of the features, with a row for each sample: NaN where there is no answer."""
    stage = Stage(stream, runs_of(stream, table, channels))

    def filled(block: Floats) -> Floats:
        rows, totals = stage.push(stream.sample_counts(block))
        every = np.full((len(block), len(stream.features)), np.nan)
        every[rows] = stream.values(narrowed(stream, totals))
        return every

    return map(filled, _parts(table, channels, _BLOCK_CELLS // len(stream.features) + 1))


def _parts(table: Table, columns: Sequence[str], most: int) -> Iterator[Floats]:
    """At most so many samples at a time, since a few channels may give many features."""
    blocks = (block.values for block in table.blocks(columns))
    return (values[start : start + most] for values in blocks for start in range(0, len(values), most))


def streamed(
    stream: Stream, table: Table, channels: Sequence[str], targets: Sequence[str], classify: bool
) -> FeatureTable:
    """For a trained model. Its windows do not cross a change of class, where the classes are asked for."""
    labels = targets if classify else ()
    runs = runs_of(stream, table, channels, labels if stream.window else ())
    return feature_table(table, stream, runs, channels, () if classify else targets, labels)
