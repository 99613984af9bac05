"""A cubic Hermite spline as a node of a curve's body, and its enclosure."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mcugen.ir.interval import Interval, between, point
from mcugen.support.arrays import Floats, Integers

_TWO, _THREE = point(2.0), point(3.0)


@dataclass(frozen=True, eq=False)
class Hermite:
    """The cubics that take these values and slopes at the knots, and beyond them two straight lines.

    Piece k ends at knot k, so that the first and the last piece are those lines.
    """

    operand: int
    knots: Floats
    values: Floats
    slopes: Floats

    @property
    def operands(self) -> tuple[int, ...]:
        return (self.operand,)

    def enclose(self, x: Interval) -> tuple[Interval, Interval]:
        """The value and the slope over each interval: on its first piece, its last, and all between."""
        first = np.searchsorted(self.knots, x.lo, side="right")
        last = np.maximum(np.searchsorted(self.knots, x.hi, side="left"), first)
        value, slope = self._on_piece(first, x)
        if (wide := last > first).any():
            ending = self._on_piece(last[wide], x[wide])
            for found, end, hulls in zip((value, slope), ending, self._hulls, strict=True):
                found[wide] = _join_between(found[wide].join(end), hulls, first[wide] + 1, last[wide])
        unknown = point(0 * x.lo + 0 * x.hi)
        return value + unknown, slope + unknown

    def _on_piece(self, piece: Integers, x: Interval) -> tuple[Interval, Interval]:
        """By the cubic's expansion about the middle of the part of x that lies on the piece."""
        x = x.meet(between(self._edges[piece], self._edges[piece + 1]))
        middle = point(x.lo + (x.hi - x.lo) / 2)
        u, d = middle - point(self.knots[np.maximum(piece - 1, 0)]), x - middle
        c0, c1, c2, c3 = (each[piece] for each in self._coefficients)
        at_middle = c0 + u * (c1 + u * (c2 + u * c3))
        bend = c2 + _THREE * c3 * u
        slope = c1 + u * (c2 + bend)
        values, slopes = (each[piece] for each in self._hulls)
        return (
            (at_middle + d * (slope + d * (bend + d * c3))).meet(values),
            (slope + d * (_TWO * bend + _THREE * c3 * d)).meet(slopes),
        )

    @cached_property
    def _edges(self) -> Floats:
        return np.concatenate([[-np.inf], self.knots, [np.inf]])

    @cached_property
    def _chords(self) -> tuple[Interval, Interval]:
        """Each cubic's length, and the slope of its chord."""
        length = point(self.knots[1:]) - point(self.knots[:-1])
        return length, (point(self.values[1:]) - point(self.values[:-1])) * length.reciprocal()

    @cached_property
    def _coefficients(self) -> list[Interval]:
        """In rising powers of the distance from the knot before the piece; for the first, after it."""
        (length, chord), start, end = self._chords, point(self.slopes[:-1]), point(self.slopes[1:])
        square = (_THREE * chord - _TWO * start - end) * length.reciprocal()
        cube = (start + end - _TWO * chord) * (length * length).reciprocal()
        lines = [point(np.append(each[0], each)) for each in (self.values, self.slopes)]
        return [*lines, _padded(square, 0, 0), _padded(cube, 0, 0)]

    @cached_property
    def _hulls(self) -> tuple[Interval, Interval]:
        """Of each whole piece's value and slope. A polynomial stays within its Bézier control points."""
        (length, chord), start, end = self._chords, point(self.slopes[:-1]), point(self.slopes[1:])
        third, low, high = length * _THREE.reciprocal(), point(self.values[:-1]), point(self.values[1:])
        value = low.join(high).join(low + third * start).join(high - third * end)
        slope = start.join(end).join(_THREE * chord - start - end)
        return _padded(value, -np.inf, np.inf), _padded(slope, -np.inf, np.inf)


def _padded(inner: Interval, low: float, high: float) -> Interval:
    return Interval(np.pad(inner.lo, 1, constant_values=low), np.pad(inner.hi, 1, constant_values=high))


def _join_between(found: Interval, hulls: Interval, starts: Integers, ends: Integers) -> Interval:
    """Join each interval with the hulls of the pieces from its start to before its end, if there are any."""
    if not (some := starts < ends).any():
        return found
    runs = np.column_stack([starts[some], ends[some]]).ravel()
    inner = Interval(np.minimum.reduceat(hulls.lo, runs)[::2], np.maximum.reduceat(hulls.hi, runs)[::2])
    found[some] = found[some].join(inner)
    return found
