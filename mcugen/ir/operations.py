"""The operations of a FixedProgram. Each holds its operands' places, its constants and its arithmetic.

`apply` is that arithmetic in NumPy, bit for bit, over rows: `x` holds the input fields, and `values` the
earlier operations' integers. int64 wraps as the header's unsigned sums do, and the checker has proven that
each total fits.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

import numpy as np

from mcugen.ir.integers import Range, shifted
from mcugen.ir.trees import IntegerForest
from mcugen.support.arrays import Integers

SUM_BITS = 64
LONGEST_PRECOMPUTED_SHIFT = 32  # so that a Load's 32 bits come from its sum's 64 with no regard to sign
MOST_IN_ZONE = 128  # segments, so that their number is one byte


@dataclass(frozen=True)
class Format:
    """The integer n stands for offset + n * scale."""

    scale: Fraction
    offset: Fraction = Fraction(0)

    def real(self, number: int) -> Fraction:
        return self.offset + number * self.scale


@dataclass(frozen=True)
class Clamp:
    """An input field: n = ((clamp(x, low, high) - low) >> shift) - zero. A negative shift goes left."""

    format: Format
    index: int
    low: int
    high: int
    shift: int = 0
    zero: int = 0

    @property
    def operands(self) -> tuple[int, ...]:
        return ()

    @property
    def range(self) -> Range:
        low, high = shifted((0, self.high - self.low), self.shift)
        return low - self.zero, high - self.zero

    def apply(self, x: Integers, values: Sequence[Integers]) -> Integers:
        return _shift(np.clip(x[:, self.index], self.low, self.high) - self.low, self.shift) - self.zero


@dataclass(frozen=True)
class Product:
    """One term of an accumulator. With a = left >> shift, it is a * weight, or a * right * weight.

    With a truncation, a * b stands for a * (b >> cut) + (a >> cut) * (b mod 2^cut), where b is `right` or the
    weight's magnitude: the product over 2^cut, without its lowest partial product.
    """

    weight: int
    left: int
    right: int | None = None
    shift: int = 0
    truncation: int = 0

    def is_just(self, node_id: int) -> bool:
        """Whether it adds that value as it is."""
        return self == Product(1, node_id)

    def apply(self, values: Sequence[Integers]) -> Integers:
        a = values[self.left] >> self.shift
        b: Integers | np.int64
        if self.right is None:
            b, factor = _wrapped(abs(self.weight)), np.int64(1 if self.weight > 0 else -1)
        else:
            b, factor = values[self.right], _wrapped(self.weight)
        upper, lower = b >> self.truncation, b & ((1 << self.truncation) - 1)
        product: Integers = (a * upper + (a >> self.truncation) * lower) * factor
        return product


@dataclass(frozen=True)
class Accumulate:
    """A sum: n = (bias + terms) >> shift, then held within low and high."""

    format: Format
    bias: int
    terms: tuple[Product, ...]
    shift: int
    low: int | None = None
    high: int | None = None

    @property
    def operands(self) -> tuple[int, ...]:
        return tuple(
            node_id for term in self.terms for node_id in (term.left, term.right) if node_id is not None
        )

    @property
    def unit(self) -> Fraction:
        """What one count of the accumulator is worth."""
        return self.format.scale / (1 << self.shift)

    def held(self, number: int) -> int:
        number = number if self.low is None else max(number, self.low)
        return number if self.high is None else min(number, self.high)

    def apply(self, x: Integers, values: Sequence[Integers]) -> Integers:
        total = np.full(len(x), _wrapped(self.bias))
        for term in self.terms:
            total += term.apply(values)
        total >>= self.shift
        return total if self.low is None and self.high is None else np.clip(total, self.low, self.high)


@dataclass(frozen=True, eq=False)
class LookupTable:
    """A curve over the integers from `first` to `last`, as a polynomial on each segment.

    Segment i starts at first + knots[i] and is 2^widths[i] long. With t the place in it, in units of
    2^-fraction and rounded down, Horner's rule runs h = c + (h * t >> fraction), and n = h >> shift.
    A table of straight lines stores only each segment's ends, so its lines must meet.
    """

    first: int
    last: int
    knots: tuple[int, ...]
    widths: tuple[int, ...]
    coefficients: tuple[tuple[int, ...], ...]  # per segment, in rising degree
    fraction: int
    shift: int

    @property
    def degree(self) -> int:
        return len(self.coefficients[0]) - 1

    @property
    def ends(self) -> list[int]:
        """Of straight lines: the value at each segment's start, and then at the last one's end."""
        return [*(row[0] for row in self.coefficients), sum(self.coefficients[-1])]

    def locate(self, n: Integers) -> tuple[Integers, Integers]:
        """The segment, and t in it."""
        knots, widths, _ = _arrays(self)
        segment = np.searchsorted(knots, n - self.first, side="right") - 1
        return segment, _shift(n - self.first - knots[segment], widths[segment] - self.fraction)

    def at(self, n: Integers) -> Integers:
        (segment, t), (_, _, columns) = self.locate(n), _arrays(self)
        total = np.zeros_like(n)
        for coefficients in columns[::-1]:
            total = coefficients[segment] + (total * t >> self.fraction)
        return total >> self.shift


@lru_cache(maxsize=16)
def _arrays(table: LookupTable) -> tuple[Integers, Integers, Integers]:
    return np.array(table.knots), np.array(table.widths), np.array(table.coefficients, dtype=np.int64).T


def zone_starts(knots: Sequence[int], widths: Sequence[int]) -> list[int] | None:
    """Where a table needs no search: the first segment of each zone, and then the end of the last zone.

    A zone is as long as the longest segment, and must be cut into equal segments, at most MOST_IN_ZONE.
    """
    zone, starts = max(widths), []
    for segment, (knot, width) in enumerate(zip(knots, widths, strict=True)):
        if knot % (1 << zone) == 0:
            starts.append(segment)
        if width != widths[starts[-1]] or 1 << zone - width > MOST_IN_ZONE:
            return None
    return [*starts, starts[-1] + (1 << zone - widths[-1])]


@dataclass(frozen=True)
class Lookup:
    """A table's value at an operand."""

    format: Format
    operand: int
    table: LookupTable

    @property
    def operands(self) -> tuple[int, ...]:
        return (self.operand,)

    def apply(self, x: Integers, values: Sequence[Integers]) -> Integers:
        return self.table.at(values[self.operand])


@dataclass(frozen=True)
class ScaledLookup:
    """A table in a FloatProgram: its value at floor(operand / step), held within the table, times `scale`.

    Both are powers of two, so float32 multiplies by them exactly.
    """

    operand: int
    step: Fraction
    scale: Fraction
    table: LookupTable

    @property
    def operands(self) -> tuple[int, ...]:
        return (self.operand,)


@dataclass(frozen=True)
class Load:
    """A coefficient from the unit's cal: the last of some operations on the counts in its records.

    For `apply`, the counts are the last columns of x.
    """

    format: Format
    precomputation: tuple["Operation", ...] = ()
    counts: int = 0  # how many there are in all

    @property
    def operands(self) -> tuple[int, ...]:
        return ()

    def apply(self, x: Integers, values: Sequence[Integers]) -> Integers:
        precomputed: list[Integers] = []
        for operation in self.precomputation:
            precomputed.append(operation.apply(x[:, -self.counts :], precomputed))
        return precomputed[-1]


@dataclass(frozen=True)
class ForestSum:
    """One of a forest's sums. A float header has it too, and makes it offset + (float)n * scale."""

    format: Format
    forest: IntegerForest
    index: int

    @property
    def operands(self) -> tuple[int, ...]:
        return self.forest.inputs

    @property
    def range(self) -> Range:
        return self.forest.ranges[self.index]

    def apply(self, x: Integers, values: Sequence[Integers]) -> Integers:
        return self.forest.total(self.index, values)


Operation = Clamp | Accumulate | Lookup | Load | ForestSum


def _wrapped(number: int) -> np.int64:
    return np.int64((number + 2**63) % 2**64 - 2**63)


def _shift(values: Integers, right: int | Integers) -> Integers:
    moved: Integers = values << np.maximum(-right, 0) >> np.maximum(right, 0)
    return moved
