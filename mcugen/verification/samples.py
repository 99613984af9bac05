"""The inputs to try: typical ones, the corners of the ranges, and what lies beyond them. All are seeded."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from mcugen.ir.integers import INT32
from mcugen.model import Model, Trees
from mcugen.model.thresholds import thresholds_of
from mcugen.spec.contract import Contract, FixedContract
from mcugen.support.arrays import Flags, Floats
from mcugen.support.decimals import shortest_decimals
from mcugen.verification.entry_points import Arguments
from mcugen.verification.thresholds import on_thresholds

_EXHAUSTIVE = 1 << 20
_EFFORT = 4_000_000  # rows times terms, for the random rows
_SPECIAL = 2048


@dataclass(frozen=True)
class Samples:
    typical: Arguments  # the data's rows, or else random ones in range
    special: Arguments  # corners, values out of range, and those on and beside trees' thresholds
    bulk: Arguments
    exhaustive: bool

    def every(self) -> Arguments:
        return np.concatenate([self.typical, self.special, self.bulk])

    def mixed(self, count: int) -> Arguments:
        """So many typical, special and other rows in turn, so that any first part has all three."""
        rng = np.random.default_rng(0)
        kinds = [
            rows[rng.choice(len(rows), count, replace=len(rows) < count)]
            for rows in (self.typical, self.special, self.bulk)
        ]
        return np.stack(kinds, axis=1).reshape(3 * count, -1)


class Domain(ABC):
    """The inputs as a function takes them. `low` and `high` are the ends of the ranges in that form."""

    exhaustible = False  # whether its whole numbers are all that it takes

    def __init__(self, contract: Contract) -> None:
        self.width = len(contract.inputs)
        self.rng = np.random.default_rng(0)
        ends = np.array([(field.low, field.high) for field in contract.inputs], dtype=np.float64)
        self.low, self.high = self.taken(ends.T)

    @abstractmethod
    def taken(self, readings: Floats) -> Arguments:
        """From real units."""

    @abstractmethod
    def real(self, rows: Arguments) -> Floats:
        """To real units."""

    @abstractmethod
    def uniform(self, count: int) -> Arguments:
        """Random rows in range."""

    @abstractmethod
    def beyond(self) -> list[Arguments]:
        """Rows of values that may be out of range, to be tried one input at a time."""

    @abstractmethod
    def beside(self, rows: Arguments, way: int) -> Arguments:
        """The next values below (-1) or above (1)."""

    @abstractmethod
    def wild(self, sides: Flags) -> list[Arguments]:
        """Rows in which every input may be far out of range. `sides` has some random corners."""

    def inside(self, rows: Arguments) -> Flags:
        """For each input of each row."""
        within: Flags = (rows >= self.low) & (rows <= self.high)
        return within

    def samples(self, model: Model, readings: Floats | None) -> Samples:
        width, size = self.width, model.body.size + self.width
        count = max(min(_SPECIAL, _EFFORT // size), 2 * width)
        if 2**width <= count:
            sides = np.arange(2**width)[:, None] >> np.arange(width) & 1 == 1
        else:
            sides = self.rng.integers(0, 2, (count, width)) == 1
        special = [np.where(sides, self.high, self.low), *self.wild(sides[: count // 4])]
        for values in self.beyond():  # one input at a time, so that no other can hide it
            rows = self.uniform(max(width, 16))
            position = np.arange(len(rows)) % width
            rows[np.arange(len(rows)), position] = values[position]
            special.append(rows)
        if isinstance(model.body, Trees):
            real, which = on_thresholds(model.body, self.real(self.low), self.real(self.high), self.rng)
            rows = self.taken(real)
            special += [rows, *(np.where(which, self.beside(rows, way), rows) for way in (-1, 1))]

        whole = self.exhaustible or all(column.decimals == 0 for column in model.inputs)
        lengths = np.floor(self.high) - np.ceil(self.low) + 1
        few = whole and width < 32 and lengths.min() > 0 and math.prod(map(int, lengths)) <= _EXHAUSTIVE
        if few:
            bulk = (
                np.ceil(self.low).astype(self.low.dtype)
                + np.indices(lengths.astype(int)).reshape(width, -1).T
            )
        else:
            bulk = self.uniform(max(_EFFORT // max(size, 20), 500))
        typical = self.uniform(500) if readings is None else self.taken(readings)
        return Samples(typical, np.concatenate(special), bulk, few and self.exhaustible)


class FloatDomain(Domain):
    """float32 readings in real units."""

    def __init__(self, contract: Contract, model: Model | None = None) -> None:
        super().__init__(contract)
        self.on_thresholds: dict[int, Floats] = {}
        if contract.decimal_readings and model and isinstance(model.body, Trees):
            self.on_thresholds = {j: self.taken(each) for j, each in thresholds_of(model.body).items()}

    def taken(self, readings: Floats) -> Arguments:
        with np.errstate(over="ignore"):
            return readings.astype(np.float32).astype(np.float64)

    def real(self, rows: Arguments) -> Floats:
        """For trees, a float32 stands for its shortest decimal. That matters only if it is a threshold's."""
        real = rows.copy() if self.on_thresholds else rows
        for j, singles in self.on_thresholds.items():
            column, on = real[..., j], np.isin(rows[..., j], singles)
            column[on] = shortest_decimals(column[on])
        return real

    def uniform(self, count: int) -> Arguments:
        return self.taken(self.rng.uniform(self.low, self.high, (count, self.width)))

    def beyond(self) -> list[Arguments]:
        near = self.beside(self.low, -1), self.beside(self.high, 1)
        far = (np.nan, np.inf, -np.inf, 3e38, -3e38, 0.0, -0.0)
        return [*near, *(self.taken(np.full(self.width, value)) for value in far)]

    def beside(self, rows: Arguments, way: int) -> Arguments:
        with np.errstate(under="ignore"):  # next to zero
            return np.nextafter(rows.astype(np.float32), np.float32(way * np.inf)).astype(np.float64)

    def wild(self, sides: Flags) -> list[Arguments]:
        return []


class FieldDomain(Domain):
    """Whole steps, in the fields' own types."""

    exhaustible = True

    def __init__(self, contract: FixedContract) -> None:
        self.fields = contract.inputs
        self.least, self.most = np.array([field.type.range for field in self.fields]).T
        super().__init__(contract)

    def taken(self, readings: Floats) -> Arguments:
        steps = np.rint(readings * [float(1 / field.step) for field in self.fields])
        return np.clip(steps, self.least, self.most).astype(np.int64)

    def real(self, rows: Arguments) -> Floats:
        return in_real_units([field.step for field in self.fields], rows)

    def uniform(self, count: int) -> Arguments:
        return self.rng.integers(self.low, self.high, (count, self.width), endpoint=True)

    def beyond(self) -> list[Arguments]:
        return [self.least, self.most, self.beside(self.low, -1), self.beside(self.high, 1), 0 * self.low]

    def beside(self, rows: Arguments, way: int) -> Arguments:
        return np.asarray(np.clip(rows + way, self.least, self.most))

    def wild(self, sides: Flags) -> list[Arguments]:
        anywhere = self.rng.integers(self.least, self.most, (_SPECIAL // 4, self.width), endpoint=True)
        corners = np.asarray(np.where(sides, self.most, self.least))
        return [anywhere[: max(len(sides), 4096 // self.width)], corners]


def domain_of(contract: Contract, model: Model | None = None) -> Domain:
    """That of a header's predict."""
    return FieldDomain(contract) if isinstance(contract, FixedContract) else FloatDomain(contract, model)


def in_real_units(steps: Sequence[Fraction], rows: Arguments) -> Floats:
    real: Floats = (
        rows * np.array([float(s.numerator) for s in steps]) / [float(s.denominator) for s in steps]
    )
    return real


def wrapping(rows: Arguments) -> Arguments:
    """For predict_int32: some values are moved by so much that a 16-bit field would not show it."""
    moved = rows + (np.arange(rows.size).reshape(rows.shape) % 11 == 0) * 2**16
    return np.asarray(np.clip(moved, *INT32.range))
