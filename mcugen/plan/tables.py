"""Proposing tables for a curve: where to cut it, and which polynomial to put on each segment."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial

import numpy as np

from mcugen.check.monotone import is_monotone
from mcugen.ir.graph import Curve, enclose
from mcugen.ir.integers import Range, bits, storage
from mcugen.ir.interval import point
from mcugen.ir.operations import LookupTable, zone_starts
from mcugen.plan.costs import Costs
from mcugen.plan.frontier import frontier
from mcugen.support.arrays import Floats, Integers

SHARES = (1.1, 1.0, 0.93, 0.86, 0.8, 0.7, 0.6, 0.45, 0.3, 0.15)
"""Of a tolerance, to allow a table in turn. Its error is only an estimate until the checker has seen it."""

_FACTOR_BITS = 32
_MOST_SEGMENTS, _MOST_ENTRIES = 1024, 4096
_LARGE_TABLE = 2048  # bytes, at which each one counts double
_SAMPLES = np.arange(17) / 16
_NODES = {1: (0, 0.5, 1), 2: (0.067, 0.5, 0.933), 3: (0.038, 0.309, 0.691, 0.962)}  # Chebyshev's
_NODES_WITH_ENDS = {1: (0, 0.5, 1), 2: (0, 0.5, 1), 3: (0, 0.293, 0.707, 1)}  # so that no knot is a step back
_ZONE_BITS = (3, 4, 5)  # of an operand's top bits, which choose its zone
_FINEST = 1 / 64  # of the tolerance: an error that no output would notice


@dataclass(frozen=True, eq=False)
class Segmentation:
    """Segments and real coefficients, before any rounding."""

    knots: Integers
    widths: Integers
    coefficients: Floats  # a row per segment, in rising degree of the place in it, from 0 to 1
    errors: Floats
    direction: int  # that its table must keep

    @cached_property
    def error(self) -> float:
        return float(self.errors.max())

    @cached_property
    def zones(self) -> list[int] | None:
        return zone_starts(self.knots.tolist(), self.widths.tolist())

    @cached_property
    def sizes(self) -> list[float]:
        """The magnitude of h at each degree from 1 up."""
        return [
            float(abs(self.coefficients[:, k:]).sum(axis=1).max())
            for k in range(1, self.coefficients.shape[1])
        ]


@dataclass(frozen=True)
class Quantization:
    """A fit, and how it is rounded."""

    fit: Segmentation
    fraction: int
    shift: int


Option = tuple[float, float, Quantization]
"""With its cost and its estimated error."""


def fits(curve: Curve, scale: float, offset: float, domain: Range, tolerance: float) -> list[Segmentation]:
    """Ever finer fits of each degree, to well within `tolerance`.

    Their segments are halved all at once, a zone at a time, or only where needed.
    """
    last = domain[1] - domain[0]
    whole = last.bit_length()

    def values(u: Floats) -> Floats:
        value, _ = enclose(curve.body, point(offset + (domain[0] + u) * scale), with_slope=False)
        return (value.lo + value.hi) / 2

    @cache
    def fitted(degree: int, widths: tuple[int, ...]) -> Segmentation:
        lengths = 1 << np.array(widths)
        return _fit(values, np.cumsum(lengths) - lengths, np.array(widths), last, degree, curve.direction)

    zoned = [(whole - bits, whole - bits) for bits in _ZONE_BITS if bits < whole]
    with np.errstate(all="ignore"):
        found = [
            fit
            for degree in (1, 2, 3)
            for first, zone in [(whole, whole), *zoned, (whole, 0)]
            for fit in _refined(partial(fitted, degree), last, first, zone, tolerance)
        ]
    return [fit for fit in dict.fromkeys(found) if math.isfinite(fit.error)]


def _refined(
    fitted: Callable[[tuple[int, ...]], Segmentation], last: int, first: int, zone: int, tolerance: float
) -> Iterator[Segmentation]:
    """From segments of 2^first, keep halving the worst ones, with all others that share their 2^zone."""
    widths = np.full((last >> first) + 1, first)
    while True:
        fit = fitted(tuple(widths.tolist()))
        yield fit
        # Small steps near the tolerance spend all of it. An error that is not a number counts as the worst.
        near = tolerance / 3 < fit.error < 2 * tolerance
        worst = ~(fit.errors < fit.error / (1.15 if near else 2))
        zones = fit.knots >> zone
        halved = (widths > 0) & np.isin(zones, zones[worst])
        if fit.error < tolerance * _FINEST or not halved.any():
            return
        widths = np.repeat(widths - halved, 1 + halved)
        widths = widths[np.cumsum(1 << widths) - (1 << widths) <= last]
        # A short range whose curve is too rough for fewer segments may have one for each reading.
        if len(widths) > _MOST_SEGMENTS and (last >= _MOST_ENTRIES or fit.error < tolerance / 4):
            return


def _fit(
    curve: Callable[[Floats], Floats],
    knots: Integers,
    widths: Integers,
    last: int,
    degree: int,
    direction: int,
) -> Segmentation:
    lengths = (1 << widths)[:, None]
    starts = knots[:, None]
    used = np.minimum(lengths - (degree > 1), last - starts)
    t = np.rint(np.minimum(used, lengths - 1) * _SAMPLES) / lengths
    nodes = np.array((_NODES_WITH_ENDS if direction else _NODES)[degree]) * used / lengths
    sampled, values = np.hsplit(curve(starts + np.hstack([t, nodes]) * lengths), [len(_SAMPLES)])
    if degree == 1:
        # Neighbours share their ends, so that the table holds one number per segment. Each end moves
        # by half the lesser of its two chords' sags, which nearly halves the error.
        sags = (values[:, 1] - (values[:, 0] + values[:, 2]) / 2) * (used[:, 0] > 1)
        before, after = np.append(sags[0], sags), np.append(sags, sags[-1])
        moves = np.where(before * after > 0, np.where(abs(before) < abs(after), before, after), 0) / 2
        ends = np.append(values[:, 0], values[-1, 2]) + moves
        if direction:
            ends = direction * np.maximum.accumulate(direction * ends)
        ends[-1] = ends[-2] + (ends[-1] - ends[-2]) * lengths[-1, 0] / max(used[-1, 0], 1)
        coefficients = np.column_stack([ends[:-1], np.diff(ends)])
    else:
        for k in range(1, degree + 1):  # Newton's divided differences, then expanded in place
            gaps = nodes[:, k:] - nodes[:, :-k]
            values[:, k:] = np.where(gaps > 0, (values[:, k:] - values[:, k - 1 : -1]) / gaps, 0)
        for k in range(degree - 1, -1, -1):
            values[:, k:-1] -= nodes[:, k : k + 1] * values[:, k + 1 :]
        coefficients = values
    fitted = np.zeros_like(t)
    for coefficient in coefficients.T[::-1]:
        fitted = fitted * t + coefficient[:, None]
    return Segmentation(knots, widths, coefficients, abs(fitted - sampled).max(axis=1), direction)


def options(
    found: Sequence[Segmentation],
    domain: Range,
    result: tuple[float, float, Range],
    users: int,
    costs: Costs,
    widest: int,
) -> list[Option]:
    """The tables that no other beats in both cost and error, from the cheapest up.

    `result` is the scale, the offset and the range of their integers.
    """
    scale, offset, held = result
    sizes = bits(*held), bits(0, domain[1] - domain[0])

    def keeps_direction(choice: Quantization) -> bool:
        direction = choice.fit.direction
        return not direction or is_monotone(rounded(choice, domain, scale, offset), direction)

    every = [each for fit in found for each in _quantizations(fit, scale, *sizes, users, costs, widest)]
    return frontier(every, keeps_direction)


def within(every: Sequence[Option], error: float) -> list[Option]:
    """Of `options`, the cheapest that is expected to err no more; failing that, the most accurate."""
    return [each for each in every if each[1] <= error][:1] or [*every[-1:]]


def _quantizations(
    fit: Segmentation, scale: float, held: int, operand: int, users: int, costs: Costs, widest: int
) -> Iterator[Option]:
    """Each way to round a fit, with its cost and its error. `held` and `operand` are widths in bits."""
    degree, count = len(fit.sizes), len(fit.knots)
    width = int(fit.widths.max())
    finding, index_bytes = _finding(fit, operand, costs)
    for shift in (0, 4, 8):
        unit = abs(scale) / 2**shift
        sizes = [int(size / unit + degree).bit_length() + 1 for size in fit.sizes]
        if max(sizes) > _FACTOR_BITS or held + shift > widest:
            break
        stored = [held + shift, *(sizes if degree > 1 else [])]
        size = count * sum(map(storage, stored)) / 8 + index_bytes
        fixed = (
            costs.table_byte * size * (1 + size / _LARGE_TABLE) / users
            + finding
            + costs.control(2)
            + costs.shift(shift, held)
        )
        fixed += sum(
            costs.load(storage(size)) + costs.add(size) for size in [*stored, *stored[: degree == 1]]
        )
        for fraction in sorted({width, 8, 16, 24, max(32 - sizes[0], 1)}):
            if (
                fraction > _FACTOR_BITS
                or fraction > max(8 * -(-width // 8), 8)
                or sizes[0] + fraction > widest
            ):
                continue
            cost = fixed + costs.shift(width - fraction, fraction) + costs.add(1) * bool(fraction % 8)
            for size in sizes if width else ():  # with an entry for each reading, nothing is multiplied
                cost += costs.multiply(size, max(fraction, 1), size + fraction, 0, 0)
                cost += costs.shift(fraction, size) + (
                    costs.clear(size + fraction) if fraction != 8 else -costs.clear(size)
                )
            lost = sum(k * size for k, size in enumerate(fit.sizes, 1)) * max(2.0**-fraction - 2.0**-width, 0)
            error = fit.error + lost / 2 + unit * (degree + (2**shift - 1) / 2 - (width == 0) / 2)
            yield cost, error, Quantization(fit, fraction, shift)


def _finding(fit: Segmentation, operand: int, costs: Costs) -> tuple[float, float]:
    """What it costs to find a segment, and the bytes of table that this takes.

    A target that shifts its zones trades time for bytes at about their price, so this serves it too.
    """
    count, width = len(fit.knots), int(fit.widths.max())
    index = count.bit_length()
    if fit.widths.min() == width:
        return costs.shift(width, index), 0
    if fit.zones:
        reading = 2 * (costs.shift(width, index) + costs.load(storage(index)) + costs.add(index))
        stretching = costs.multiply(width, 8, width + 8, 0, 0) + costs.clear(width + 8)
        return reading + stretching + costs.control(2), len(fit.zones) * storage(index) / 8
    search = costs.load(storage(operand)) + costs.add(operand) + costs.control(7)
    return index * search + costs.variable_shift(width // 2, operand), count * (storage(operand) + 8) / 8


@lru_cache(maxsize=512)  # the same object again, whose checks are remembered too
def rounded(quantization: Quantization, domain: Range, scale: float, offset: float) -> LookupTable:
    """The integer table, raised by the mean of what its arithmetic rounds down."""
    fit, shift = quantization.fit, quantization.shift
    real = fit.coefficients.copy()
    real[:, 0] -= offset
    real *= 2**shift / scale
    dropped = np.maximum(2.0**-quantization.fraction - 1 / (1 << fit.widths), 0)
    real[:, 0] += real[:, 1:].sum(axis=1) * dropped / 2 + (2**shift - 1) / 2 + (fit.widths > 0) / 2
    if real.shape[1] == 2:
        ends = [round(end) for end in (*real[:, 0], real[-1].sum())]
        rows = tuple((start, end - start) for start, end in itertools.pairwise(ends))
    else:
        rows = tuple(tuple(round(number) for number in row) for row in real.tolist())
    return LookupTable(
        *domain, tuple(fit.knots.tolist()), tuple(fit.widths.tolist()), rows, quantization.fraction, shift
    )
