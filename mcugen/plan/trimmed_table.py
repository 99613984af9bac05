"""A trimmed curve whose table is kept in the cal, with the trim already in each entry.

predict is then as quick as an untrimmed one, which on the smallest cores is worth the RAM.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from mcugen.check import check, exact_ranges
from mcugen.check.trimmed_table import is_trimmed_curve
from mcugen.ir.graph import Curve, Graph, Sum
from mcugen.ir.operations import Accumulate, Clamp, Format, Load, Lookup, Operation, Product
from mcugen.ir.program import FixedProgram
from mcugen.plan import tables
from mcugen.plan.choices import limits
from mcugen.plan.stored import with_loads
from mcugen.spec.design import FixedDesign
from mcugen.spec.fixed import FixedRequirements

_MOST_SEGMENTS = 128
_LEAST_RAM = 2048  # bytes. A trim holds a second cal on the stack
_LARGEST_KNOT = 2**15 - 4
_ROOM = 1.05  # for the last knot, which lies past the range
_ENTRY_BITS, _SUM_BITS = 15, 31


def with_trimmed_table(needs: FixedRequirements, design: FixedDesign) -> FixedDesign:
    """The same promises by the shortest such table. `design` itself where none keeps them, or none pays."""
    graph, options = needs.tabled, needs.options
    looks_up = any(isinstance(each, Lookup) for each in design.program.nodes)
    if not (looks_up and graph and is_trimmed_curve(graph) and options.optimize == "speed" and options.mcu):
        return design
    if not all(chip.target.trims_table for chip in options.chips):
        return design
    if any(part.ram and part.ram < _LEAST_RAM for part in options.parts):
        return design
    obligation, (tolerance,), (inputs, outputs) = needs.obligation(graph), design.tolerances, needs.encodings
    for operations in _proposals(needs, graph, tolerance):
        program = FixedProgram(
            operations, graph.outputs, inputs, outputs, 0, looped=False, trimmed_table=True
        )
        if check(obligation, program, needs.input_errors).bounds[0] <= tolerance:
            return replace(design, obligation=obligation, program=program, proof=check(obligation, program))
    return design


def _proposals(needs: FixedRequirements, graph: Graph, tolerance: float) -> Iterator[tuple[Operation, ...]]:
    curve, total, (field,) = graph.nodes[1], graph.nodes[-1], needs.inputs
    assert isinstance(curve, Curve) and isinstance(total, Sum) and needs.calibration
    clamp = Clamp(Format(field.step), 0, *field.counts)
    allowed = tolerance / needs.calibration.most_gain
    fits = tables.fits(curve, float(field.step), 0.0, clamp.range, tolerance)
    even = (fit for fit in fits if len(fit.sizes) == 1 and 0 < fit.widths.min() == fit.widths.max())
    size = _ROOM * max(map(abs, exact_ranges(graph, needs.spans).unlimited[graph.outputs[0]]))
    # An entry counts in the field's step, or in the least power of two times it that fits.
    needed = math.ceil(size / needs.output_steps[0]).bit_length()
    form = Format(needs.output_steps[0] * 2 ** max(needed - _ENTRY_BITS, 0))
    shift = _SUM_BITS - min(needed, _ENTRY_BITS)
    unit = form.scale / 2**shift
    bytewise = any(chip.target.bytewise for chip in needs.options.chips)
    for fit in sorted(even, key=lambda fit: len(fit.knots)):
        if fit.error > allowed or len(fit.knots) > _MOST_SEGMENTS:
            continue
        ends = [*fit.coefficients[:, 0], fit.coefficients[-1].sum()]
        knot_scale = Fraction(max(map(abs, ends)) / _LARGEST_KNOT)
        width = int(fit.widths.max())
        for fraction in (8, 16)[: 1 + (width > 8)] if bytewise else (min(width, 16),):
            table = tables.rounded(tables.Quantization(fit, fraction, 0), clamp.range, float(knot_scale), 0.0)
            products = tuple(Product(1, term.left, term.right) for term in total.terms)
            # An entry and the line between two are both rounded down, by half a step on average.
            last = Accumulate(form, 1 << shift, products, shift, *limits(total, form))
            loads = Load(Format(unit / knot_scale)), Load(Format(unit))
            yield with_loads(graph, (clamp, Lookup(Format(knot_scale), 0, table), *loads, last))
