"""A Program whose table is in the cal: predict's line through it, and the sum that fills each entry."""

from typing import Any

from mcugen.emit import lines
from mcugen.emit.code import FunctionBody, Let, let
from mcugen.emit.fixed import FixedCode, limits
from mcugen.emit.lookup import horner_steps, place_in_segment
from mcugen.emit.primitives import Primitives
from mcugen.ir.integers import Range, cover, shifted, stored_type
from mcugen.ir.operations import Accumulate, Clamp, Lookup
from mcugen.spec.design import FixedDesign
from mcugen.targets.value import Value

_READING, _CURVE, _GAIN, _SUM = 0, 1, 2, 4  # the node ids, which is_trimmed_curve fixes


def _parts(design: FixedDesign) -> tuple[Lookup, Accumulate, Range]:
    """The last is the range of an entry."""
    curve, total = design.program.nodes[_CURVE], design.program.nodes[_SUM]
    assert isinstance(curve, Lookup) and isinstance(total, Accumulate)
    return curve, total, shifted(design.proof.totals[_SUM][0], total.shift)


def predict_body(design: FixedDesign, c: Primitives) -> FunctionBody:
    code, (curve, total, entries) = FixedCode(design, c), _parts(design)
    statements, kind = code.body.statements, stored_type(entries)
    t = place_in_segment("curve", curve.table, code.value(_READING), statements, c)
    # Two entries differ by their knots' difference times the gain, rounded either way.
    gains, differences = design.proof.ranges[_GAIN], design.proof.totals[_CURVE][1]
    least, most = shifted(
        cover(gain * difference for gain in gains for difference in differences), total.shift
    )
    rises = least, most + 1
    if tuned := lines.tuned_line(curve.table, kind, rises, c):
        line = lines.interpolated(tuned, "cal->table", t, entries, c, in_ram=True)
    else:
        statements.append(Let(f"const {kind} *", "entry", "&cal->table[segment]"))
        start = let(statements, "start", Value("entry[0]", entries, kind))
        end = let(statements, "end", Value("entry[1]", entries, kind))
        coefficients = [start, c.add(end, start, rises, "-")]
        line = horner_steps(coefficients, curve.table.fraction, (entries, rises), t, statements, c)
    statements.append(Let(line.type, "answer", line.to(line.type)))
    statements += limits(Value("answer", entries), total)
    code.finish([Value("answer", design.proof.ranges[_SUM], line.type)])
    return code.body


def context(design: FixedDesign, c: Primitives) -> dict[str, Any]:
    """For templates/calibration.j2."""
    code, (curve, total, entries) = FixedCode(design, c), _parts(design)
    knots = c.table("curve", curve.table.ends, "the curve at each segment's ends, with no trim")
    statements = code.body.statements = []
    code.values[_CURVE] = let(
        statements, "knot", Value(c.entry(knots, "k"), cover(curve.table.ends), knots.type)
    )
    start, terms = code.start(total)
    declaration, accumulator = c.begin("sum", design.proof.totals[_SUM][0], start)
    statements.append(declaration)
    code.add_terms(accumulator, terms)
    clamp = design.program.nodes[_READING]
    assert isinstance(clamp, Clamp)
    return {
        "knots": knots,
        "type": stored_type(entries),
        "statements": statements,
        "entry": c.narrow(accumulator, total.shift).to(stored_type(entries)),
        "first": f"{clamp.low % 2**32}UL",
        "width": curve.table.widths[0],
    }
