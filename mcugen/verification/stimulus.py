"""Inputs that firmware makes for itself, from a seed and a short script in flash.

The testbench and the self-test both use this. templates/stimulus.j2 is the same generator in C, and only
integers are used, so every compiler makes the very same bits.

A script is a list of numbers, each in groups of 7 bits with the highest first. It holds:

    columns   runs of like columns: kind, count, low, span, and for floats an exponent. A 0 ends them.
    passes    a pattern, where its columns are, a number of calls, and what it needs. A 0 ends them.

A kind is a size in bytes, plus 8 if there is an exponent, plus 16 for each byte of padding before the run.
"""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from mcugen.ir.integers import FLOAT, CType
from mcugen.verification.entry_points import Arguments, Array, Struct

SEED = 0x9E3779B9
_WORD = 0xFFFFFFFF
_FLOAT_KIND = 8


class Pattern(IntEnum):
    RANDOM = 1  # every input anywhere in its range
    SWEEP = 2  # even steps inward from both ends. The step follows
    CORNERS = 3  # all inputs at their lowest, all at their highest, and then each at either end
    NEAR_ENDS = 4  # ever closer to the ends, where a table's entries may crowd
    BEYOND = 5  # each input in turn just below its range, and just above it
    STORED = 6  # each call has the first column to change (from 1), then for each: the next or 0, and its XOR
    WILD = 7  # any bits at all, and in every other call the ends of each input's type


@dataclass(frozen=True)
class Column:
    """An integer from low to low + span. With an exponent, the float that is it times 2^(exponent - 150)."""

    type: CType
    low: int = 0
    span: int = 0
    exponent: int = 0

    @classmethod
    def between(cls, c_type: CType, low: float, high: float) -> "Column":
        if c_type != FLOAT:
            least, most = (min(int(end), c_type.range[1]) for end in (low, high))
            return cls(c_type, least, most - least)
        power = max(math.frexp(max(abs(low), abs(high)))[1] - 24, -100)
        least, most = math.ceil(math.ldexp(low, -power)), math.floor(math.ldexp(high, -power))
        return cls(c_type, least, max(most - least, 0), power + 150)

    def bits(self, number: int) -> int:
        if not self.exponent:
            return number % (1 << self.type.bits)
        return int(np.float32(math.ldexp(number, self.exponent - 150)).view(np.uint32))


def types_of(side: Array | Struct) -> list[CType]:
    return [side.type] * side.count if isinstance(side, Array) else [each.type for each in side.fields]


def columns_of(side: Array | Struct, low: Arguments, high: Arguments) -> list[Column]:
    return [Column.between(*each) for each in zip(types_of(side), low.tolist(), high.tolist(), strict=True)]


def bits_of(columns: Sequence[Column], rows: Arguments) -> list[list[int]]:
    parts = [
        values.astype(np.float32).view(np.uint32)
        if column.type == FLOAT
        else values.astype(np.int64) % 2**column.type.bits
        for column, values in zip(columns, rows.T, strict=True)
    ]
    return [list(row) for row in zip(*(part.tolist() for part in parts), strict=True)]


def values_of(columns: Sequence[Column], bits: Sequence[Sequence[int]]) -> Arguments:
    words = np.array(bits, dtype=np.uint32).reshape(-1, len(columns))
    if columns[0].type == FLOAT:
        with np.errstate(invalid="ignore"):  # a signalling NaN
            return words.view(np.float32).astype(np.float64)
    parts = [part.astype(column.type.word) for column, part in zip(columns, words.T, strict=True)]
    return np.column_stack([part.astype(np.int64) for part in parts])


def encoded(*numbers: int) -> list[int]:
    data = []
    for number in numbers:
        shifts = range(max(number.bit_length() - 1, 0) // 7 * 7, -1, -7)
        data += [number >> shift & 0x7F | 0x80 * (shift > 0) for shift in shifts]
    return data


def changes(before: Sequence[int], after: Sequence[int]) -> list[int]:
    """One call of a STORED pass."""
    flips = {
        column: old ^ new
        for column, (old, new) in enumerate(zip(before, after, strict=True), 1)
        if old != new
    }
    first, *following = [*flips, 0]
    return encoded(first, *itertools.chain.from_iterable(zip(following, flips.values(), strict=True)))


@dataclass(frozen=True)
class Columns:
    """A list of columns in a script."""

    each: Sequence[Column]
    place: int


class Piece(NamedTuple):
    """A part of a script. A byte that is text is a C constant."""

    note: str
    data: list[int | str]
    optional: bool = False  # left out of a testbench's short form


@dataclass
class Script:
    """The bytes, and the rows that firmware will make from them."""

    pieces: list[Piece] = field(default_factory=list)
    patterns: set[Pattern] = field(default_factory=set)
    has_floats: bool = False
    row: list[int] = field(default_factory=list)  # the bits of the latest input
    _always_stores: bool = False
    _random: int = SEED
    _places: dict[str, int] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return sum(len(each.data) for each in self.pieces)

    @property
    def stores_only_optionally(self) -> bool:
        """Whether the code for stored passes can be left out with the optional pieces."""
        return not self._always_stores and any(each.optional for each in self.pieces)

    def add(self, note: str, data: Iterable[int | str]) -> None:
        self.pieces.append(Piece(note, list(data)))

    def describe(self, side: Array | Struct, c_struct: str, columns: Sequence[Column] = ()) -> Columns:
        """Add a function's inputs, or with no `columns` its outputs. This comes before any pass."""
        data = described(side, c_struct, columns)
        if repr(data) not in self._places:
            self._places[repr(data)] = self.size
            self.add(f"{'Inputs' if columns else 'Outputs'}, at {self.size}", data)
        self.has_floats |= any(each.exponent for each in columns)
        return Columns(columns, self._places[repr(data)])

    def generate(self, pattern: Pattern, columns: Columns, calls: int) -> list[list[int]]:
        """A sweep may need fewer calls than it is offered."""
        step = (span := columns.each[0].span) // calls + 1
        calls = span // step + 2 if pattern == Pattern.SWEEP else calls
        self._open(pattern, columns, calls, [step] * (pattern == Pattern.SWEEP))
        rows = [
            [self._draw(pattern, call, step, j, column) for j, column in enumerate(columns.each)]
            for call in range(calls)
        ]
        self.row = rows[-1]
        return rows

    def store(self, columns: Columns, rows: Sequence[list[int]], optional: bool = False) -> list[list[int]]:
        if rows:
            self._open(Pattern.STORED, columns, len(rows), [])
            for before, after in itertools.pairwise([self.row, *rows]):
                self.pieces[-1].data.extend(changes(before, after))
            self.pieces[-1] = self.pieces[-1]._replace(optional=optional)
            self._always_stores |= not optional
            self.row = rows[-1]
        return list(rows)

    def end_group(self) -> None:
        self.add("No more passes", [0])

    def _open(self, pattern: Pattern, columns: Columns, calls: int, more: list[int]) -> None:
        self.patterns.add(pattern)
        note = f"{pattern.name}: {calls:,} call{'s' * (calls > 1)}"
        self.add(note, encoded(pattern, columns.place, calls, *more))

    def _draw(self, pattern: Pattern, call: int, step: int, position: int, column: Column) -> int:
        random, upper = self._random, call % 2
        random ^= (random << 8) & _WORD
        random ^= random >> 9
        self._random = random = random ^ (random << 23) & _WORD
        if pattern == Pattern.WILD:
            end = (_WORD << (random | 7) % 32) ^ (_WORD * (random & 1))
            return (random if upper else end) % (1 << column.type.bits)
        offset = random % (1 << column.span.bit_length())
        offset >>= offset > column.span
        if pattern == Pattern.SWEEP:
            offset = call // 2 * step
        elif pattern == Pattern.NEAR_ENDS:
            offset >>= call // 2 % 16
        elif pattern == Pattern.CORNERS:
            offset, upper = 0, upper if call < 2 else random & 1
        elif pattern == Pattern.BEYOND and position == call // 2:
            offset = -1
        return column.bits(column.low + (column.span - offset if upper else offset))


def described(side: Array | Struct, c_struct: str, columns: Sequence[Column]) -> list[int | str]:
    """The runs of like columns. Only C knows a struct's padding."""
    every = columns or [Column(each) for each in types_of(side)]
    data: list[int | str] = []
    start = 0
    for column, run in itertools.groupby(every):
        kind: int | str = column.type.size + _FLOAT_KIND * bool(column.exponent)
        if isinstance(side, Struct) and start and every[start - 1].type.size < column.type.size:
            before, own = (
                f"offsetof({c_struct}, {each.member})" for each in side.fields[start - 1 : start + 1]
            )
            kind = f"(uint8_t)({kind}u + (16u * ({own} - {before} - {every[start - 1].type.size}u)))"
        count = len(list(run))
        data += [kind, *encoded(count)]
        if columns:
            data += encoded(
                column.low % 2**column.type.bits, column.span, *[column.exponent] * bool(column.exponent)
            )
        start += count
    return [*data, 0]


def enclosing(columns: Sequence[Column]) -> list[Column]:
    """One range for all of an array's columns, where each one's own would take too much flash."""
    scales = [2.0 ** (each.exponent - 150) if each.exponent else 1 for each in columns]
    ends = np.array([(each.low, each.low + each.span) for each in columns]) * np.array(scales)[:, None]
    return [Column.between(columns[0].type, ends.min(), ends.max())] * len(columns)
