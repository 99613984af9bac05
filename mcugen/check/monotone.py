"""The proof that a header's answer never steps backwards as its one input rises.

Every step from the reading to the answer must keep order. A clamp, a shift, a rounding, a limit and a
product with a positive constant all do, so it comes down to the table.
"""

from functools import lru_cache

import numpy as np

from mcugen.check.proof import require
from mcugen.ir.graph import Curve, Graph, Read, Sum
from mcugen.ir.operations import Accumulate, Lookup, LookupTable, ScaledLookup
from mcugen.ir.program import Program

_MOST_TRIED = 1 << 19  # places in a table


def directions(graph: Graph) -> tuple[int, ...]:
    """For each output: 1 if a Program that the checker accepts never falls, -1 if it never rises, else 0."""
    return tuple(_direction(graph, node_id) for node_id in graph.outputs)


def _direction(graph: Graph, node_id: int) -> int:
    match graph.nodes[node_id]:
        case Curve(operand=operand, direction=direction) if isinstance(graph.nodes[operand], Read):
            return direction
        case Sum(terms=[term]) if term.right is None and term.weight > 0:
            return _direction(graph, term.left)
    return 0


def require_directions(graph: Graph, program: Program) -> None:
    """For a Program whose tables are known not to overflow."""
    for node_id, direction in zip(graph.outputs, directions(graph), strict=True):
        if not direction:
            continue
        while not isinstance(operation := program.nodes[node_id], Lookup | ScaledLookup):
            if isinstance(operation, Accumulate):
                require(operation.terms[0].weight >= 0, "a sum turns a curve round")
            (node_id,) = operation.operands
        require(is_monotone(operation.table, direction), "a table may step backwards")


@lru_cache(maxsize=512)
def is_monotone(table: LookupTable, direction: int) -> bool:
    """Whether the table's integers never step against `direction`: at the knots, or within a segment."""
    joins = table.first + np.array(table.knots[1:], dtype=np.int64)
    if (direction * (table.at(joins) - table.at(joins - 1)) < 0).any():
        return False
    doubtful = [k for k in range(len(table.knots)) if not _is_steep(table, k, direction)]
    if sum(1 << min(table.widths[k], table.fraction) for k in doubtful) > _MOST_TRIED:
        return False
    for k in doubtful:  # at every value that t takes
        start, width = table.first + table.knots[k], table.widths[k]
        node_ids = np.arange(
            start, min(start + (1 << width), table.last + 1), 1 << max(width - table.fraction, 0)
        )
        if (direction * np.diff(table.at(node_ids)) < 0).any():
            return False
    return True


def _is_steep(table: LookupTable, segment: int, direction: int) -> bool:
    """Whether one step of t moves the segment's polynomial by more than rounding can take back.

    Before its last rounding, which keeps order, Horner's rule is below the polynomial by less than
    degree - 1. The polynomial's slope lies within its Bernstein coefficients.
    """
    _, c1, c2, c3 = (*table.coefficients[segment], 0, 0)[:4]
    least = min(direction * slope for slope in (c1, c1 + c2, c1 + 2 * c2 + 3 * c3))
    return least >= table.degree - 1 << min(table.widths[segment], table.fraction)
