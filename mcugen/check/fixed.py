"""What each integer operation adds to the error, in real units, and the range of its integers."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache, reduce

import numpy as np

from mcugen.check.curves import check_table
from mcugen.check.paths import Rounding, tightened
from mcugen.check.proof import Obligation, Proof, require
from mcugen.check.trees import follow, keys_of
from mcugen.check.trimmed_table import exact_line
from mcugen.check.walk import FineWalk, Limits, Tracked, limit_errors
from mcugen.ir.graph import Curve, LeafSum, Read, Span, Stored, Sum
from mcugen.ir.integers import INT32, UINT32, Range, bits, shifted, within
from mcugen.ir.interval import Interval, around, between, column, exactly, point
from mcugen.ir.operations import SUM_BITS, Accumulate, Clamp, ForestSum, Format, Load, Lookup
from mcugen.ir.program import FixedProgram


class FixedWalk(FineWalk):
    """For a Program that has passed the rules."""

    def __init__(self, obligation: Obligation, program: FixedProgram, input_errors: Sequence[float]) -> None:
        super().__init__(obligation, input_errors)
        self.program = program
        self.formats = [operation.format for operation in program.nodes]
        self.ranges: list[Range] = []
        self.totals: list[tuple[Range, ...]] = []
        self.roundings: dict[int, Rounding] = {}

    def run(self) -> Proof:
        proof = super().run()
        self.require_below(math.inf)
        if self.program.output_fields and not self.program.classes:
            self.require_answers_fit()
        if self.graph.neurons:
            proof = tightened(proof, self.graph, self.roundings, self.error)
        return replace(proof, ranges=tuple(self.ranges), totals=tuple(self.totals))

    def require_answers_fit(self) -> None:
        for k, (node_id, field) in enumerate(
            zip(self.program.outputs, self.program.output_fields, strict=True)
        ):
            offset, (low, high) = self.program.offset_of(node_id), self.ranges[node_id]
            gain = self.program.gain_of(node_id)
            width = bits((low + offset) * gain, (high + offset) * gain)
            require(width < SUM_BITS, "an output needs over 64 bits")
            answers = self.value[node_id].hull()
            if self.obligation.reach:
                answers = answers.meet(between(*self.obligation.reach[k]) + self.error[node_id].hull())
            require(
                within(_integers(answers, Format(field.step)), field.type.range), "an output may overflow"
            )

    def record(self, held: Range, *totals: Range) -> None:
        self.ranges.append(held)
        self.totals.append(totals)

    def read(self, node_id: int, node: Read) -> Tracked:
        clamp = self.program.nodes[node_id]
        assert isinstance(clamp, Clamp)
        local = _clamp_error(node, self.spans[node.index], clamp)
        self.record(clamp.range)
        value = self.inputs[node.index] - exactly(node.origin)
        return Tracked(value + local, around(self.input_errors[node.index]) + local)

    def round_sum(
        self, node_id: int, node: Sum, exact: Tracked, factors: Interval, rights: Interval
    ) -> tuple[Tracked, Limits]:
        accumulate = self.program.nodes[node_id]
        assert isinstance(accumulate, Accumulate)
        form = accumulate.format
        local, dropped = accumulator_error(node, accumulate, self.formats, factors, rights)
        if self.program.trimmed_table:  # the line between two entries is rounded down too
            dropped = dropped - point(0.0).join(exactly(form.scale))
        total = _integers(exact.value + local, Format(accumulate.unit, form.offset))
        require(not max(-total[0], total[1]) >> (SUM_BITS - 1), "a sum needs over 64 bits")
        least, most = shifted(total, accumulate.shift)
        low, high = accumulate.low, accumulate.high
        # The emitter applies the limits in the type that it chose for the sum, which always holds zero.
        require(low is None or low <= max(most, 0), "a sum never reaches its lower limit")
        require(high is None or high >= min(least, 0), "a sum always passes its upper limit")
        self.record((accumulate.held(least), accumulate.held(most)), total)
        limits = None if low is None else form.real(low), None if high is None else form.real(high)
        moved = reduce(Interval.join, limit_errors(limits, (node.low, node.high)), point(0.0))
        self.roundings[node_id] = Rounding(local + dropped, moved)
        return Tracked(exact.value + local + dropped, exact.error + local + dropped), limits

    def curve(self, node_id: int, node: Curve) -> Tracked:
        value, error = super().curve(node_id, node)
        lookup = self.program.nodes[node_id]
        assert isinstance(lookup, Lookup)
        table = lookup.table
        require(
            within(self.ranges[node.operand], (table.first, table.last)), "an operand may leave its table"
        )
        local, horner = check_table(node.body, table, self.formats[node.operand], lookup.format)
        held = shifted(horner[0], table.shift)
        if self.program.trimmed_table:
            held, between_entries = exact_line(lookup)
            self.record(held, *horner)
            known = column(map(lookup.format.real, held)).hull()
            return Tracked(known, error + local + between_entries + around(node.slack))
        self.record(held, *horner)
        known = column(map(lookup.format.real, held)).hull()
        return Tracked((value + local).meet(known), error + local + around(node.slack))

    def leaf_sum(self, node_id: int, node: LeafSum) -> Tracked:
        forest_sum = self.program.nodes[node_id]
        assert isinstance(forest_sum, ForestSum)
        self.record(forest_sum.range)
        return Tracked(*follow(node, forest_sum, keys_of(self.program), self.input_errors))

    def precompute(self, node_id: int, node: Stored) -> Proof:
        load = self.program.nodes[node_id]
        assert isinstance(load, Load)
        proof = _precomputed(node, load)
        *inner, last = proof.ranges
        fits = within(last, INT32.range) or within(last, UINT32.range)
        require(
            fits and all(within(each, INT32.range) for each in inner), "a precomputation needs over 32 bits"
        )
        self.record(last)
        return proof


@lru_cache(maxsize=4096)
def _precomputed(node: Stored, load: Load) -> Proof:
    """A precomputation has no fields: it reads counts, and its result is stored as it is."""
    program = FixedProgram(load.precomputation, node.body.outputs, (), (), classes=0, looped=False)
    return FixedWalk(Obligation(node.body, node.spans), program, ()).run()


def _integers(real: Interval, form: Format) -> Range:
    low, high = ((real.hull() - exactly(form.offset)) * exactly(1 / form.scale)).ends()
    require(math.isfinite(low) and math.isfinite(high), "a value has no finite bound")
    return math.ceil(low), math.floor(high)


def _clamp_error(node: Read, span: Span, clamp: Clamp) -> Interval:
    """The field x is worth x * step. With r the bits shifted out, n = (x - low - r) / 2^shift - zero."""
    step = (span[1] - span[0]) / (clamp.high - clamp.low)
    gain = clamp.format.scale / Fraction(2) ** clamp.shift
    at_low = clamp.format.real(-clamp.zero) - (span[0] - node.origin)
    at_high = at_low + (gain - step) * (clamp.high - clamp.low)
    lost = gain * (2 ** max(clamp.shift, 0) - 1)
    return exactly(at_low).join(exactly(at_high)) - point(0.0).join(exactly(lost))


def accumulator_error(
    node: Sum, accumulate: Accumulate, formats: Sequence[Format], factors: Interval, rights: Interval
) -> tuple[Interval, Interval]:
    """The accumulator's error, and what the final shift then drops.

    One count of the accumulator is worth `unit`. A product's left operand holds A = offset + n*scale,
    so the product is worth  c * (A - offset - r*scale) * B - lost,  where c is the coefficient that the
    integer weight really gives, r is what the operand's shift drops, and `lost` is the truncated partial
    product. The term asks for weight * A * B. `factors` encloses A * B, and `rights` encloses B.
    """
    unit, form = accumulate.unit, accumulate.format
    constant = form.offset + accumulate.bias * unit - node.bias
    coefficient_errors, shift_errors, truncation_errors = [], [], []
    for term, product in zip(node.terms, accumulate.terms, strict=True):
        left, truncation = formats[term.left], 1 << product.truncation
        coefficient = unit * product.weight / (left.scale * (truncation << product.shift))
        if term.right is None:
            constant -= coefficient * left.offset
            lowest = abs(product.weight) % truncation * (1 if product.weight > 0 else -1)
        else:
            right = formats[term.right]
            if left.offset or right.offset:
                return point(np.nan), point(np.nan)
            coefficient /= right.scale
            lowest = (truncation - 1) * product.weight
        coefficient_errors.append(coefficient - term.weight)
        shift_errors.append(product.shift and coefficient * left.scale * ((1 << product.shift) - 1))
        truncation_errors.append(lowest and unit * lowest * (truncation - 1) / truncation)
    error = exactly(constant)
    if node.terms:
        zero = point(0.0)
        terms = (
            column(coefficient_errors) * factors
            - zero.join(column(shift_errors)) * rights
            - zero.join(column(truncation_errors))
        )
        error += terms.total()
    return error, -point(0.0).join(exactly(form.scale - unit))
