"""The checker's part for a table whose entries have the trim in them.

With k1 + k0 * T exact, the line between two trimmed entries is k1 + k0 times the line between their knots,
but for each entry's last shift. So the usual walk holds, if the curve's value is that exact line, its range
covers every knot, and the sum also loses what the line between its entries rounds down.
"""

from mcugen.check.proof import require
from mcugen.ir.graph import Curve, Graph, Read, Stored, Sum
from mcugen.ir.integers import Range, cover
from mcugen.ir.interval import Interval, exactly, point
from mcugen.ir.operations import Accumulate, Clamp, Lookup, Product
from mcugen.ir.program import FixedProgram

_TERMS = (Product(1, 3), Product(1, 1, 2))  # the intercept, and the curve times the gain


def is_trimmed_curve(graph: Graph) -> bool:
    """Whether its nodes are a reading, a curve, a gain, an intercept and their sum, in that order."""
    match graph.nodes:
        case (Read(), Curve(), Stored(), Stored(), Sum(terms=terms)):
            return [(each.left, each.right) for each in terms] == [(each.left, each.right) for each in _TERMS]
    return False


def require_trimmed_table(graph: Graph, program: FixedProgram) -> None:
    require(is_trimmed_curve(graph) and not program.looped, "only a trimmed curve has its table in the cal")
    clamp, curve, *_, total = program.nodes
    assert isinstance(clamp, Clamp) and isinstance(curve, Lookup) and isinstance(total, Accumulate)
    table = curve.table
    require(
        not (clamp.shift or clamp.zero or table.first), "a table in the cal does not start at the range's end"
    )
    even = table.degree == 1 and not table.shift and len(set(table.widths)) == 1 and table.widths[0]
    require(even, "a table in the cal is not of straight lines on equal segments")
    require(total.terms == _TERMS, "an entry in the cal is not an exact sum")


def exact_line(curve: Lookup) -> tuple[Range, Interval]:
    """The range of all the knots, and how far the exact line between two is from the table's integer."""
    return cover(curve.table.ends), point(0.0).join(exactly(curve.format.scale))
