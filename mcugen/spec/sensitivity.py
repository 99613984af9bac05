"""Estimates of how much an error at each node matters. They steer choices and prove nothing."""

from collections.abc import Sequence

import numpy as np

from mcugen.check.curves import spread
from mcugen.ir.graph import Apply, Curve, Graph, LeafSum, Sum, alone
from mcugen.ir.interval import around, between, nearest
from mcugen.support.arrays import Floats

_NUDGE = 2.0**-20  # of an operand's span


def gains(graph: Graph, values: Sequence[tuple[float, float]]) -> Floats:
    """The most that each output (column) moves per unit of each node (row), given the nodes' values."""
    gain = np.zeros((len(graph.nodes), len(graph.outputs)))
    gain[list(graph.outputs), range(len(graph.outputs))] = 1
    sizes = [max(-low, high) for low, high in values]
    for node_id, node in reversed(list(enumerate(graph.nodes))):
        if isinstance(node, Sum):
            for term in node.terms:
                through = gain[node_id] * abs(nearest(term.weight))
                gain[term.left] += through * (1 if term.right is None else sizes[term.right])
                if term.right is not None:
                    gain[term.right] += through * sizes[term.left]
        elif isinstance(node, LeafSum):  # it jumps
            gain[list(node.operands)] = np.inf
        elif isinstance(node, Apply | Curve):
            low, high = values[node.operand]
            operand, nudge = between([low], [high]), (high - low) * _NUDGE
            with np.errstate(all="ignore"):
                body = node.body if isinstance(node, Curve) else alone(node)
                _, moved = spread(body, operand, around([nudge]), operand)
                gain[node.operand] += gain[node_id] * np.nan_to_num(moved.magnitude[0] / nudge)
    return gain
