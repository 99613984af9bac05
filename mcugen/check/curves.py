"""The checker's part for functions: what they do to an operand's error, and how far a table is from one."""

import math
from functools import lru_cache

import numpy as np

from mcugen.check.proof import require
from mcugen.ir.graph import Graph, enclose
from mcugen.ir.integers import Range, bits
from mcugen.ir.interval import Interval, around, between, cuts, exactly, point, split
from mcugen.ir.operations import SUM_BITS, Format, LookupTable

_MOST_PIECES = 1 << 18
_GOOD_ENOUGH = 1.08  # the proven error over the largest seen, at which finer pieces stop paying


def spread(body: Graph, operand: Interval, error: Interval, domain: Interval) -> tuple[Interval, Interval]:
    """g(A), and g(A) - g(A - e), for an operand A with error e.

    By the mean value theorem the latter is e times a slope between the two. Where the slope has no
    bound, as for a square root at zero, it is still no more than the width of g over both.
    """
    operand = operand.meet(domain)
    exact = not (error.lo.any() or error.hi.any())
    for pieces in (1, 32):
        held = split(operand, cuts(pieces))
        value, _ = enclose(body, held, with_slope=False)
        moved = point(0 * held.lo)
        if not exact:
            both, slope = enclose(body, held.join(held - error).meet(domain))
            moved = (slope * error).meet(both - both)
        simple = len(body.nodes) <= 3 or operand.lo.size > 256
        if simple and np.isfinite(value.magnitude).all() and (exact or np.isfinite(slope.magnitude).all()):
            break
    return value.hull(axis=0), moved.hull(axis=0)


@lru_cache(maxsize=256)
def check_table(
    body: Graph, table: LookupTable, operand: Format, result: Format
) -> tuple[Interval, tuple[Range, ...]]:
    """The table's error at every integer it covers, and the range of h at each degree."""
    knots, lengths = np.array(table.knots), 1 << np.array(table.widths)
    pieces = 8
    while True:
        error, seen, steps = _table_error(body, table, operand, result, pieces)
        tight = error.hi - error.lo <= _GOOD_ENOUGH * (seen.hi - seen.lo)
        if tight or pieces >= lengths.max() or 4 * pieces * len(knots) > _MOST_PIECES:
            break
        pieces *= 4
    require(steps, "a table's values have no bound")
    widths = [bits(*steps[0]), *(bits(*each) + table.fraction for each in steps[1:])]
    require(max(widths) < SUM_BITS, "a table's products need over 64 bits")
    return error, steps


def _table_error(
    body: Graph, table: LookupTable, operand: Format, result: Format, pieces: int
) -> tuple[Interval, Interval, tuple[Range, ...]]:
    """Cut each segment into runs of integers, and bound p - g on each, where p is the segment's polynomial.

    Around a run's middle m, p(u) - g(u) = p(m) - g(m) + (p' - g') * (u - m), with the slopes somewhere in
    the run. The integer arithmetic then differs from p by the bits that t drops, by less than one count
    in each Horner step, and by the final shift.
    """
    knots, lengths = np.array(table.knots)[:, None], 1 << np.array(table.widths)[:, None]
    used = np.minimum(lengths, table.last - table.first + 1 - knots)
    edges = used * np.arange(pieces + 1) // pieces
    starts = edges[:, :-1]
    ends = np.maximum(edges[:, 1:] - 1, starts)
    run, middle, radius = between(starts, ends), point((starts + ends) / 2), (ends - starts) / 2
    per_count = point(1 / lengths)
    columns = [_enclosed(each) for each in zip(*table.coefficients, strict=True)]

    def polynomial(t: Interval) -> tuple[Interval, Interval]:
        value, slope = columns[-1], point(0.0)
        for coefficient in columns[-2::-1]:
            value, slope = coefficient + value * t, value + slope * t
        return value, slope

    def argument(u: Interval) -> Interval:
        base = operand.offset + table.first * operand.scale
        whole = exactly(base).join(exactly(operand.offset + table.last * operand.scale))
        return (exactly(base) + (point(knots) + u) * exactly(operand.scale)).meet(whole)

    unit, offset = exactly(result.scale / 2**table.shift), exactly(result.offset)
    exact_t = run * per_count
    t_lost = between(-np.maximum(2.0**-table.fraction - 1 / lengths, 0), 0)
    t = (exact_t + t_lost).clip(0, 1)
    floor = between(-(1 - 2.0**-table.fraction) * (ends > 0), 0)
    h, lost, steps = columns[-1], point(0.0), [columns[-1]]
    for coefficient in columns[-2::-1]:
        h, lost = coefficient + h * t + floor, lost * t + floor
        steps.append(h)
    value, slope = polynomial(t.join(exact_t))
    arithmetic = unit * (lost + slope * t_lost + between(1 - 2**table.shift, 0))

    g_middle, _ = enclose(body, argument(middle), with_slope=False)
    g, g_slope = enclose(body, argument(run))
    at_middle = offset + unit * polynomial(middle * per_count)[0] - g_middle
    drift = (unit * slope * per_count - g_slope * exactly(operand.scale)) * around(radius)
    drift = between(np.where(radius > 0, drift.lo, 0), np.where(radius > 0, drift.hi, 0))
    error = (at_middle + drift).meet(offset + unit * value - g) + arithmetic

    ranges = [step.ends() for step in reversed(steps)]
    known = all(math.isfinite(low + high) for low, high in ranges)
    integers = tuple((math.ceil(low), math.floor(high)) for low, high in ranges) if known else ()
    return error.hull(), (at_middle + arithmetic).hull(), integers


def _enclosed(numbers: tuple[int, ...]) -> Interval:
    return point([[float(number)] for number in numbers]).widened()
