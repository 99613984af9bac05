"""Some complete rows in memory."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mcugen.support.arrays import Flags, Floats, Integers

SEED = 0


@dataclass(frozen=True)
class Rows:
    index: Integers  # in the table, rising
    x: Floats  # a column for each input
    y: Floats  # a column for each target, in its own units; or one with the index of a class

    def __len__(self) -> int:
        return len(self.index)

    def take(self, rows: Flags | Integers | slice) -> "Rows":
        return Rows(self.index[rows], self.x[rows], self.y[rows])

    def thinned(self, most: int) -> "Rows":
        return self if len(self) <= most else self.take(thinning(len(self), most))


def thinning(count: int, most: int) -> Integers:
    """The positions of at most `most` of so many rows, the same ones on every run."""
    return np.sort(np.random.default_rng(SEED).choice(count, min(most, count), replace=False))


def join(parts: Sequence[Rows]) -> Rows:
    columns = zip(*((part.index, part.x, part.y) for part in parts), strict=True)
    return Rows(*map(np.concatenate, columns))


class Sampler:
    """Keeps each row of a stream with the same chance, which halves whenever too many have been kept."""

    def __init__(self, most: int) -> None:
        self._parts: list[Rows] = []
        self._most, self._kept, self._chance = most, 0, 1.0
        self._random = np.random.default_rng(SEED)

    def add(self, rows: Rows) -> None:
        self._parts.append(self._draw(rows, self._chance))
        self._kept += len(self._parts[-1])
        if self._kept > 2 * self._most:
            self._parts = [self._draw(join(self._parts), 0.5)]
            self._kept, self._chance = len(self._parts[0]), self._chance / 2

    @property
    def sample(self) -> Rows:
        return join(self._parts).thinned(self._most)

    def _draw(self, rows: Rows, chance: float) -> Rows:
        return rows if chance == 1 else rows.take(np.flatnonzero(self._random.random(len(rows)) < chance))


def spread_of(columns: Floats) -> Floats:
    """Each column's standard deviation, to divide it by. That of a constant column is taken as 1."""
    return np.where(np.ptp(columns, axis=0), columns.std(axis=0), 1.0)
