"""Statistics of columns, gathered a block of rows at a time."""

from collections.abc import Iterable, Sequence

import numpy as np

from mcugen.model import Input
from mcugen.support.arrays import Flags, Floats

_MOST_DECIMALS = 15
_MANY_INPUTS = 4
_WIDEST = 4  # spans; each doubling of a range costs a fixed header one bit


class ColumnStatistics:
    """Each column's ends, mean and population standard deviation."""

    def __init__(self, columns: int) -> None:
        self.rows = 0
        self.low: Floats = np.full(columns, np.inf)
        self.high: Floats = np.full(columns, -np.inf)
        self.mean: Floats = np.zeros(columns)
        self._squares: Floats = np.zeros(columns)

    def add(self, block: Floats) -> None:
        self.low = np.minimum(self.low, block.min(axis=0))
        self.high = np.maximum(self.high, block.max(axis=0))
        share = len(block) / (self.rows + len(block))
        with np.errstate(all="ignore"):
            # Squares about each block's own mean lose nothing to a large offset, such as a Unix time's.
            mean = block.mean(axis=0)
            centred, shift = block - mean, mean - self.mean
            self._squares += np.einsum("ij,ij->j", centred, centred) + shift * self.rows * share * shift
            self.mean = np.clip(self.mean + shift * share, self.low, self.high)
        self.rows += len(block)

    @property
    def std(self) -> Floats:
        return np.where(self.constant, 0.0, np.sqrt(self._squares / self.rows))

    @property
    def constant(self) -> Flags:
        return np.equal(self.low, self.high)

    @property
    def magnitude(self) -> Floats:
        return np.maximum(-self.low, self.high)


class InputStatistics(ColumnStatistics):
    """A ColumnStatistics that also finds each column's resolution."""

    def __init__(self, columns: int) -> None:
        super().__init__(columns)
        self._decimals = [0] * columns

    def add(self, block: Floats) -> None:
        super().add(block)
        decimals = self._decimals
        with np.errstate(all="ignore"):
            for j, column in enumerate(block.T):
                while decimals[j] <= _MOST_DECIMALS and (column.round(decimals[j]) != column).any():
                    decimals[j] += 1

    def inputs(self, names: Sequence[str], missing: Sequence[tuple[float, ...]] | None) -> tuple[Input, ...]:
        return tuple(
            Input(
                name=name,
                min=float(self.low[j]),
                max=float(self.high[j]),
                mean=float(self.mean[j]),
                decimals=self._decimals[j] if self._decimals[j] <= _MOST_DECIMALS else None,
                missing=missing[j] if missing else (),
            )
            for j, name in enumerate(names)
        )


def describe_inputs(
    names: Sequence[str], blocks: Iterable[Floats], missing: Sequence[tuple[float, ...]] | None = None
) -> tuple[Input, ...]:
    """Each column's span, mean and resolution, from blocks of complete rows."""
    profile = InputStatistics(len(names))
    for block in filter(len, blocks):
        profile.add(block)
    return profile.inputs(names, missing)


def widening_for(x: Floats) -> float | None:
    """How far beyond these rows the ranges must reach, as a share of their spans, to hold 99% of new ones.

    With many inputs, most new rows are the extreme of some input. Each row is measured against the others.
    None for a calibration of a few inputs, whose rows were chosen to span the range.
    """
    if x.shape[1] < _MANY_INPUTS or len(x) < 3:
        return None
    ordered, beyond = np.sort(x, axis=0), np.zeros(len(x))
    for extreme, gap in (
        (x.argmin(axis=0), ordered[1] - ordered[0]),
        (x.argmax(axis=0), ordered[-1] - ordered[-2]),
    ):
        rest = np.ptp(x, axis=0) - gap
        np.maximum.at(beyond, extreme, np.divide(gap, rest, out=np.zeros_like(gap), where=rest > 0))
    return float(f"{min(np.quantile(beyond, 0.99, method='higher'), _WIDEST):.2g}") or None
