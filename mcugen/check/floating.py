"""What each float32 operation adds to the error."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from mcugen.check.curves import check_table, spread
from mcugen.check.proof import Obligation, Proof, require
from mcugen.check.trees import float_keys, follow
from mcugen.check.walk import Limits, Tracked, Walk
from mcugen.ir.functions import FUNCTIONS, log
from mcugen.ir.graph import Apply, Curve, LeafSum, Node, Read, Sum
from mcugen.ir.integers import Range, shifted
from mcugen.ir.interval import Interval, around, between, column, exactly, point, stack
from mcugen.ir.operations import ForestSum, Format, ScaledLookup
from mcugen.ir.program import single

FLOAT_MAX = 3.4e38
HALF_ULP = 2.0**-24 * (1 + 2.0**-20)  # of a float32, relative; the excess covers float64's own rounding here
_LARGEST_LOG = 105  # more than |log x| for any float32 but zero
_TINY = 2.0**-126  # lost if a result is flushed to zero


class FloatWalk(Walk):
    """For a Program that has passed the rules, and so is the graph with its constants rounded."""

    def __init__(
        self,
        obligation: Obligation,
        input_errors: Sequence[float] = (),
        nodes: Sequence[Node | ForestSum | ScaledLookup] = (),
    ) -> None:
        """Only trees and tables need the Program's own `nodes`."""
        super().__init__(obligation, input_errors)
        self.nodes = nodes
        self.totals: list[tuple[Range, ...]] = [()] * len(nodes)

    def run(self) -> Proof:
        proof = super().run()
        self.require_below(FLOAT_MAX)
        return replace(proof, totals=tuple(self.totals))

    def read(self, node_id: int, node: Read) -> Tracked:
        value, local = _read_error(self.inputs[node.index], node.origin)
        return Tracked(value, around(self.input_errors[node.index]) + local)

    def round_sum(
        self, node_id: int, node: Sum, exact: Tracked, factors: Interval, rights: Interval
    ) -> tuple[Tracked, Limits]:
        value, local = _sum_error(node, factors)
        limits = node.low and single(node.low), node.high and single(node.high)
        return Tracked(value, exact.error + local), limits

    def apply(self, node_id: int, node: Apply) -> Tracked:
        require(
            not node.is_root or self.value[node.operand].hull().lo >= 0, "a root's argument may be negative"
        )
        value, error = super().apply(node_id, node)
        function = FUNCTIONS[node.function]
        value, local = _library_error(value, function.relative_error, function.absolute_error)
        if node.exponent:
            value, more = _library_error(value, _power_error(node.exponent, value), 0.0)
            local += more
        return Tracked(value, error + local)

    def leaf_sum(self, node_id: int, node: LeafSum) -> Tracked:
        """A tree's reading is the float32 itself.

        The product has three roundings: the integer's, the scale's and its own. Any offset adds two.
        """
        forest_sum = self.nodes[node_id]
        assert isinstance(forest_sum, ForestSum)
        scale, offset = forest_sum.format.scale, forest_sum.format.offset
        product = max(-forest_sum.range[0], forest_sum.range[1], 1) * scale
        require(scale > _TINY and product + abs(offset) < FLOAT_MAX, "a sum of leaves is beyond float32")
        value, error = follow(node, forest_sum, float_keys(len(self.spans)), self.input_errors)
        adding = float(abs(offset)) + float(value.magnitude) if offset else 0.0
        local = around((3 * float(product) + adding) * HALF_ULP + _TINY)
        return Tracked(value + local, error + local)

    def curve(self, node_id: int, node: Curve) -> Tracked:
        """The operand goes down to a whole step within the table, whose integer is rounded to float32."""
        lookup, operand = self.nodes[node_id], self.value[node.operand]
        assert isinstance(lookup, ScaledLookup)
        table, step, end = lookup.table, float(lookup.step), float(lookup.step * lookup.table.last)
        lowered, raised = (point(end) - operand).clip(-np.inf, -step), (-operand).clip(0, np.inf)
        moved = lowered.join(raised)
        held = (operand + between(-step, 0)).clip(0, end)
        domain = self.domain(node.operand).join(between(0, end))
        value, error = spread(node.body, held, self.error[node.operand] + moved, domain)
        local, self.totals[node_id] = check_table(node.body, table, Format(lookup.step), Format(lookup.scale))
        known = column(lookup.scale * each for each in shifted(self.totals[node_id][0], table.shift)).hull()
        value, converting = _library_error((value + local).meet(known), HALF_ULP, 0.0)
        return Tracked(value, error + local + converting + around(node.slack))


def _power_error(exponent: float, result: Interval) -> float:
    """What a power's relative error gains with its exponent p.

    A small C library works out x^p as exp(p * log x), so p multiplies the error of its logarithm. And with
    d the rounding of p itself, x^(p + d) = x^p * exp(d * log x).
    """
    size = abs(result).hull()
    logarithm = float(np.fmin(log(size).magnitude, _LARGEST_LOG))  # of the result, which is |p * log x|
    logf = FUNCTIONS["log"]
    library = abs(exponent) * logf.absolute_error + logarithm * (logf.relative_error + HALF_ULP)
    return library + _LARGEST_LOG * abs(float(single(exponent)) - exponent)


def _read_error(x: Interval, origin: Fraction) -> tuple[Interval, Interval]:
    """The value and the error of a true reading that is rounded to float32, less an origin."""
    value = between(x.lo.astype(np.float32), x.hi.astype(np.float32))  # rounding keeps order
    error = around(x.magnitude * HALF_ULP + _TINY)
    if not origin:
        return value, error
    value, local = _library_error(value - point(float(single(origin))), HALF_ULP, 0.0)
    return value, error + local + point(float(single(origin))) * point(-1.0) + exactly(origin)


def _sum_error(node: Sum, factors: Interval) -> tuple[Interval, Interval]:
    """The value and the local error of bias + w*a + w*a*b + ..., from left to right.

    Each constant errs by a known amount, and each multiplication and addition by half a unit in its
    result's last place. A fused multiply-add only leaves some of these roundings out.
    """
    ideal = [node.bias, *(term.weight for term in node.terms)]
    stored = [float(single(number)) for number in ideal]
    factors = stack([point(np.ones((1, factors.lo.shape[1]))), factors])
    coefficient_errors = (
        column(Fraction(s) - i for s, i in zip(stored, ideal, strict=True)) * factors
    ).total()
    roundings = np.array([[0], *([(abs(t.weight) != 1) + (t.right is not None)] for t in node.terms)])
    products = (point(np.array(stored)[:, None]) * factors).widened(roundings * HALF_ULP)
    partial = products.running_totals()
    # Earlier roundings can enlarge a later partial sum, by a factor of at most (1 + HALF_ULP)^count.
    growth = 1 + 2 * len(ideal) * HALF_ULP
    adding = np.cumsum(partial.magnitude[1:], axis=0)[-1] * HALF_ULP * growth if node.terms else 0.0
    multiplying = np.cumsum(products.magnitude * roundings, axis=0)[-1] * HALF_ULP
    # Twice over, since the sum of a ReLU may be worked out at half its size.
    underflow = 2 * _TINY * len(ideal) * (3 + np.max(factors.magnitude))
    value = partial[-1] + around(adding)
    value = between(np.where((products.lo >= 0).all(axis=0), np.maximum(value.lo, 0), value.lo), value.hi)
    if len(node.terms) == 1 and not roundings.any():  # one addition, whose rounding keeps order
        addend = factors[1] if stored[1] > 0 else -factors[1]
        value = between(*(np.float32(stored[0]) + end.astype(np.float32) for end in (addend.lo, addend.hi)))
    overflow = np.where(np.max(stack([partial, products]).magnitude) < FLOAT_MAX, 0.0, np.nan)
    return value, coefficient_errors + around(adding + multiplying + underflow + overflow)


def _library_error(value: Interval, relative: float, absolute: float) -> tuple[Interval, Interval]:
    """The value and the local error of a result that is as accurate as stated."""
    relative *= 1 + 2.0**-20
    return value.widened(relative) + around(absolute), around(value.magnitude * relative + absolute + _TINY)
