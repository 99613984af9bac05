"""A table as samples: its channels, its clock and its unbroken runs."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import msgspec
import numpy as np

from mcugen import limits
from mcugen.data import Table
from mcugen.data.features import find_columns
from mcugen.data.runs import Runs, find_runs, longest_step, times
from mcugen.data.streamed import FeatureTable, feature_table
from mcugen.errors import McugenError
from mcugen.model import Input, formula
from mcugen.model.formula import Column
from mcugen.model.stream import SATURATING, Feature, Stream
from mcugen.model.stream_counts import Answers
from mcugen.support.arrays import Integers
from mcugen.training.dataset import Dataset, Roles
from mcugen.training.dataset.clocks import is_a_loggers
from mcugen.training.dataset.dataset import RowStream
from mcugen.training.dataset.false_readings import require_readings
from mcugen.training.dataset.roles import assign_roles
from mcugen.training.folds.folds import MOST_LABEL_COLUMNS
from mcugen.training.options import TrainOptions
from mcugen.training.stream.request import Call

_DECIMAL_COUNTS = 40_000  # across the data. Widened, that still fits 16 bits
_WIDENED = 1.5  # about how much wider than the data a header's range is
_FEATURE_BITS = 14  # which leaves a 32-bit sum of products room for precise weights
_QUIET_COUNTS = 32  # that a quiet window's spread should still have
_CONSTANT = "the same all through each run"
_SPREADS = ("std", "absdiff", "band")


@dataclass(frozen=True)
class Samples:
    table: Table
    roles: Roles  # whose inputs are the channels
    channels: tuple[Input, ...]
    recording: str | None
    clock: str | None
    longest_step: float | None
    runs: Runs

    @classmethod
    def read(cls, table: Table, options: TrainOptions, columns: Sequence[str]) -> "Samples":
        """`columns` are the channels, if the user named them."""
        recording = options.recording and table.find(options.recording)
        named = tuple(formula.show(Column(name)) for name in columns)
        ignored = (*options.ignore, *([recording] if recording else []))
        roles = assign_roles(table, replace(options, features=named, ignore=ignored, degree=None))
        roles = replace(roles, unused={name: why for name, why in roles.unused.items() if name != recording})
        clock, longest = _clock(table, roles, [*find_columns(table, ignored), *filter(None, [roles.group])])
        classes = roles.targets if roles.classify and options.window else ()
        labels = [*filter(None, [recording, roles.group]), *classes]
        runs = find_runs(table, roles.inputs, labels, clock, longest)
        constants = () if columns or not options.window else _constants(table, roles.inputs, runs.bounds)
        if constants:
            kept = tuple(Column(name) for name in roles.inputs if name not in constants)
            unused = roles.unused | dict.fromkeys(constants, _CONSTANT)
            roles = replace(roles, features=kept, unused=unused)
            runs = find_runs(table, roles.inputs, labels, clock, longest)
        readings = Dataset.of(RowStream(table, Roles(roles.features, ())))
        # A --keep may name a feature, which this table does not have.
        require_readings(readings, [each.rpartition("=")[2] for each in options.keep])
        channels = tuple(_channel(each, table.unit(each.name)) for each in readings.inputs)
        return cls(table, roles, channels, recording, clock, longest, runs)

    def stream(self, calls: Sequence[Call], window: int = 0, hop: int = 1) -> Stream:
        """Its features keep every bit. A channel that none of them reads is left out."""
        read = {call.column for call in calls}
        channels = [each for each in self.channels if each.name in read]
        places = {each.name: j for j, each in enumerate(channels)}
        features = [
            msgspec.convert({"function": function, "channel": places[column], "size": size}, Feature)
            for function, column, size in dict.fromkeys(calls)
        ]
        return Stream(
            inputs=tuple(channels),
            features=tuple(features),
            window=window,
            hop=hop,
            recording=self.recording,
            clock=self.clock,
            longest_step=self.longest_step,
        )

    def features(self, stream: Stream) -> FeatureTable:
        """A row for each answer. Its stream keeps no more bits than the features need."""
        roles = self.roles
        numbers, classes = ((), roles.targets) if roles.classify else (roles.targets, ())
        subjects = [name for name, why in roles.unused.items() if why in ("text", _CONSTANT)]
        subjects = [roles.group] if roles.group else subjects[:MOST_LABEL_COLUMNS]
        texts, narrow = [*classes, *subjects], partial(_narrow, stream, roles.classify)
        table = feature_table(
            self.table, stream, self.runs.bounds, stream.input_names, numbers, texts, narrow
        )
        _require_held(table.stream)
        return replace(table, subjects=subjects)

    def notes(self, stream: Stream) -> Iterator[str]:
        runs = self.runs.bounds
        count, rows = len(runs), len(Answers(stream, runs))
        source = f"{int(np.diff(runs).sum()):,} samples in {count:,} unbroken run{'s' * (count > 1)}"
        if stream.window:
            yield f"{rows:,} windows of {stream.window:,} samples, one every {stream.hop:,}, from {source}."
        else:
            yield f"History of {source}. The first answer of a run is at its sample {stream.length:,}."
        if short := int(np.count_nonzero(np.diff(runs) < stream.length)):
            yield f"{short:,} of the runs are too short for an answer."
        if self.clock and (gaps := self.runs.gaps):
            yield (
                f"{self.clock} goes back, or on by more than {self.longest_step:g}, in {gaps:,} places. "
                f"Each ends a run; --ignore {self.clock} takes the rows as consecutive."
            )


def _clock(table: Table, roles: Roles, ignored: Sequence[str]) -> tuple[str | None, float | None]:
    """The first column that holds a running time, and its longest step that is no gap."""
    for name in table.names:
        why = table.left_out.get(name)
        if name in (*ignored, *roles.inputs, *roles.targets) or why not in (None, "dates", "an index"):
            continue
        readings = next(times(table, name))
        readings = readings[np.isfinite(readings)]
        is_time = why or roles.unused.get(name) == "a running time"
        if len(readings) > 2 and (is_time or is_a_loggers(name, readings)):
            return name, longest_step(readings)
    return None, None


def _constants(table: Table, columns: Sequence[str], runs: Integers) -> tuple[str, ...]:
    """The columns that never change within a run, such as a subject's number. One column always stays."""
    varies = np.zeros(len(columns), dtype=np.bool_)
    last = np.full((1, len(columns)), np.nan)
    for block in table.blocks(columns):
        moves = abs(np.diff(block.values, axis=0, prepend=last)) > 0
        starts = runs[slice(*np.searchsorted(runs[:, 0], [block.start, block.start + len(moves)])), 0]
        moves[starts - block.start] = False
        varies |= moves.any(axis=0)
        last = block.values[-1:]
    return tuple(name for name, own in zip(columns, varies, strict=True) if varies.any() and not own)


def _channel(column: Input, unit: str) -> Input:
    """Whole numbers stay as they are. Of decimals, those are kept that fit 16 bits across the data."""
    span = column.max - column.min or abs(column.max) or 1
    most = min(max(math.floor(math.log10(_DECIMAL_COUNTS / span)), 0), 30)
    decimals = most if column.decimals is None else min(column.decimals, most)
    low, high = round(column.min, decimals), round(column.max, decimals)
    return msgspec.structs.replace(column, min=low, max=high, decimals=decimals, unit=unit)


def _data_range(stream: Stream, channel: int) -> tuple[int, int]:
    column, step = stream.inputs[channel], stream.sample_step(channel)
    return round(column.min / step), round(column.max / step)


def _narrow(stream: Stream, classify: bool, feature: Feature, runs: Iterable[Integers]) -> Feature:
    """A classifier's measures of roughness saturate at twice that of the roughest window.

    In theory they reach many times further, and sums that held all of that would need twice the bits.
    """
    low, high = stream.reach(feature, _data_range(stream, feature.channel))
    totals = np.concatenate(list(runs)) if feature.function in _SPREADS else np.empty(0, np.int64)
    saturates = classify and feature.function in SATURATING
    largest = 2 * int(totals.max()) if saturates else int(_WIDENED * max(-low, high))
    shift = _shift(stream, feature, totals, largest)
    return msgspec.structs.replace(feature, shift=shift, most=(largest >> shift) + 1 if saturates else None)


def _shift(stream: Stream, feature: Feature, totals: Integers, largest: int) -> int:
    """Keep _FEATURE_BITS, but at least whole steps, and enough to tell quiet windows apart."""
    if not stream.allows(msgspec.structs.replace(feature, shift=1)):
        return 0
    coarsest = stream.divisor(feature)
    if feature.function in _SPREADS and totals.any():
        coarsest = int(np.quantile(totals[totals > 0], 0.05)) // _QUIET_COUNTS
    elif not stream.window:
        coarsest = 1  # averaging a slow sensor is done for those very bits
    wanted = min(largest.bit_length() - _FEATURE_BITS, coarsest.bit_length() - 1)
    return max(wanted, (4 * largest // limits.STREAM_COUNT).bit_length(), 0)


def _require_held(stream: Stream) -> None:
    for j, column in enumerate(stream.inputs):
        if not stream.holds(j, _data_range(stream, j)):
            raise McugenError(
                f"{column.name} goes from {column.min:.10g} to {column.max:.10g}, which is more than a "
                f"stream holds: a sample is within ±{limits.STREAM_COUNT:,} steps, and its span times the "
                "window is at most 2^31. Subtract an offset, drop low bits, or use a shorter window."
            )
