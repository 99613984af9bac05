"""How far predict can step backwards, where the model of one input that it rounds never does.

The dip is the most by which an answer is below that of an earlier reading, in the output's steps. "Earlier"
means lower if the output rises with the input, and higher if it falls.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from mcugen.check.monotone import is_monotone
from mcugen.check.proof import Proof
from mcugen.ir.integers import Range
from mcugen.ir.operations import Accumulate, Clamp, Load, Lookup, LookupTable, Product
from mcugen.ir.program import FixedProgram
from mcugen.support.arrays import Integers

_MOST_TRIED = 1 << 24  # readings
_BLOCK = 1 << 16

Way = int | None  # of a value as the reading rises: 1, -1, 0 for a constant, or None where it is not known


def dip(program: FixedProgram, proof: Proof, readings: range, has_cal: bool) -> int:
    """For every cal that the header accepts. `readings` are all of them, from the earliest."""
    if _way(program, proof.ranges) == readings.step:
        return 0
    if has_cal or len(readings) > _MOST_TRIED:
        # Each of two answers is within the bound of the model, and the model keeps their order.
        return math.floor(2 * Fraction(proof.bounds[0]) / program.output_fields[0].step)
    deepest, best = 0, np.iinfo(np.int64).min
    for _, y in answers(program, readings):
        highest = np.maximum(np.maximum.accumulate(y), best)
        deepest, best = max(deepest, int((highest - y).max())), int(highest[-1])
    return deepest


def answers(program: FixedProgram, readings: range) -> Iterator[tuple[Integers, Integers]]:
    """Blocks of readings, with predict's answers. For a header with no cal."""
    for start in range(0, len(readings), _BLOCK):
        block = readings[start : start + _BLOCK]
        x = np.arange(block.start, block.stop, block.step, dtype=np.int64)
        yield x, program.predict(x[:, None])[0][:, 0]


def _way(program: FixedProgram, ranges: Sequence[Range]) -> Way:
    """From the operations alone. A clamp, a shift and a limit keep order, and so do sums that go one way."""
    ways: list[Way] = []
    for operation in program.nodes:
        way: Way = None
        match operation:
            case Clamp():
                way = 1
            case Load():
                way = 0
            case Lookup(operand=operand, table=table) if inner := ways[operand]:
                way = next((inner * own for own in (1, -1) if _goes(table, own, program.trimmed_table)), None)
            case Accumulate(terms=terms):
                moving = {_way_of_term(term, ways, ranges) for term in terms} - {0} or {0}
                way = moving.pop() if len(moving) == 1 else None
        ways.append(way)
    return ways[program.outputs[0]]


def _goes(table: LookupTable, way: int, trimmed: bool) -> bool:
    """A table in the cal is of lines between its trimmed knots, so the knots decide."""
    return bool((way * np.diff(table.ends) >= 0).all()) if trimmed else is_monotone(table, way)


def _way_of_term(term: Product, ways: Sequence[Way], ranges: Sequence[Range]) -> Way:
    sign, left = 1 if term.weight > 0 else -1, ways[term.left]
    right = 0 if term.right is None else ways[term.right]
    if left is None or right is None or (left and right):
        return None
    if term.right is None or not (left or right):
        return sign * left
    least, most = ranges[term.right if left else term.left]  # of the factor that stays as it is
    if least >= 0:
        return sign * (left or right)
    # A truncated product adds up to 2^cut - 1 at a time. The factor's upper part must outweigh that.
    cut = term.truncation
    if most <= 0 and (cut == 0 or (left and (most >> cut) + (1 << cut) - 1 <= 0)):
        return -sign * (left or right)
    return None
