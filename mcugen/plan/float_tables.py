"""Tables for a FloatProgram. They hold integers too, which are smaller and keep a curve's direction."""

import math
from fractions import Fraction

import numpy as np

from mcugen.check.proof import Ends
from mcugen.ir.graph import Curve
from mcugen.ir.operations import SUM_BITS, ScaledLookup
from mcugen.plan import tables
from mcugen.plan.costs import Costs

_STEP_SHARE = 1 / 8  # of the tolerance: the most for a step of the operand, and for one of the result
_OPERAND_BITS, _RESULT_BITS, _FLOAT_BITS = 31, 30, 24
_ROOM = 1.02  # for a table's own error


class FloatTables:
    """The ways to look up a curve whose operand runs from zero to `span`, and whose values lie in `reach`."""

    def __init__(
        self, curve: Curve, span: Fraction, reach: Ends, slope: float, tolerance: float, costs: Costs
    ) -> None:
        self.operand, share = curve.operand, tolerance * _STEP_SHARE
        finest, coarsest = (_power_of_two(span / 2**bits) for bits in (_OPERAND_BITS - 1, 4))
        self.step = min(max(_power_of_two(share / slope), finest), coarsest) if slope else coarsest
        self.scale = _power_of_two(max(share, float(np.abs(reach).max()) / 2 ** (_RESULT_BITS - 1)))
        last = span // self.step
        spare = max(last.bit_length() - _FLOAT_BITS, 0)
        self.domain = 0, last >> spare << spare
        low, high = (round(end * _ROOM / self.scale) for end in reach)
        fits = tables.fits(curve, float(self.step), 0.0, self.domain, tolerance)
        self.options = tables.options(
            fits, self.domain, (float(self.scale), 0.0, (low, high)), 1, costs, SUM_BITS - 1
        )

    def within(self, error: float) -> ScaledLookup | None:
        if not (good := tables.within(self.options, error)):
            return None
        table = tables.rounded(good[0][2], self.domain, float(self.scale), 0.0)
        return ScaledLookup(self.operand, self.step, self.scale, table)


def _power_of_two(at_most: Fraction | float) -> Fraction:
    return Fraction(2) ** (math.frexp(at_most)[1] - 1)
