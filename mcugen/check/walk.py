"""The walk through a graph that every bound comes from.

For each node it carries two intervals forward: the *value* that the header holds, in real units, and that
value's signed *error* against exact arithmetic. A node's error is what its operands' errors become, plus
its own local rounding; float and fixed point differ only in the latter. The input ranges are cut into
boxes, which are followed side by side, because one wide interval forgets that the two factors of x*x are
the same x.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mcugen.check.curves import spread
from mcugen.check.proof import Ends, Obligation, Proof, require
from mcugen.check.trees import exact_value
from mcugen.ir.graph import Apply, Curve, LeafSum, Read, Stored, Sum, alone
from mcugen.ir.interval import Interval, around, between, boxes, column, exactly, halved, point

_MOST_BOXES = 256
_MOST_CELLS = 40_000  # boxes times terms
_MOST_FINE_CELLS = 400_000

Limits = tuple[Fraction | None, Fraction | None]


class Tracked(NamedTuple):
    value: Interval
    error: Interval


class Walk:
    """Exact arithmetic. A subclass adds its kind's rounding to each kind of node."""

    def __init__(self, obligation: Obligation, input_errors: Sequence[float] = ()) -> None:
        self.obligation, self.graph, self.spans = obligation, obligation.graph, obligation.spans
        self.input_errors = input_errors or [0.0] * len(self.spans)
        lows, highs = zip(*((exactly(low).lo, exactly(high).hi) for low, high in self.spans), strict=True)
        self.inputs = self.cut(between(lows, highs))
        shape = (len(self.graph.nodes) + 1, self.inputs.lo.shape[1])  # the last row is the constant 1
        self.value = between(np.ones(shape), np.ones(shape))
        self.error = between(np.zeros(shape), np.zeros(shape))
        self.reaches = dict(zip(self.graph.outputs, obligation.reach, strict=False))
        self.unlimited: dict[int, Ends] = {}

    def cut(self, whole: Interval) -> Interval:
        """The boxes: a row per input, and a column per box."""
        most = 1 if self.graph.linear else min(_MOST_BOXES, _MOST_CELLS // (self.graph.term_count + 1))
        return boxes(whole, most)

    def run(self) -> Proof:
        for node_id, node in enumerate(self.graph.nodes):
            match node:
                case Read():
                    result = self.read(node_id, node)
                case Sum():
                    result = self.sum(node_id, node)
                case Apply():
                    result = self.apply(node_id, node)
                case Curve():
                    result = self.curve(node_id, node)
                case Stored():
                    precomputed = self.precompute(node_id, node)
                    result = Tracked(between(*precomputed.values[-1]), between(*precomputed.errors[0]))
                case LeafSum():
                    result = self.leaf_sum(node_id, node)
                case _:
                    raise TypeError("only a curve's body holds a spline")
            self.value[node_id], self.error[node_id] = result
        values = self.value.hull(axis=1)[:-1]
        return Proof(
            self.obligation.classes,
            errors=tuple(self.error[node_id].ends() for node_id in self.graph.outputs),
            sizes=tuple(values.magnitude[list(self.graph.outputs)].tolist()),
            values=tuple(zip(values.lo.tolist(), values.hi.tolist(), strict=True)),
            unlimited=self.unlimited,
        )

    def require_below(self, largest: float) -> None:
        known = (self.value.magnitude < largest) & np.isfinite(self.error.magnitude)
        require(known.all(), "a value or its error has no finite bound")

    def read(self, node_id: int, node: Read) -> Tracked:
        x = self.inputs[node.index]
        return Tracked(x - exactly(node.origin) if node.origin else x, around(self.input_errors[node.index]))

    def sum(self, node_id: int, node: Sum) -> Tracked:
        lefts = [term.left for term in node.terms]
        rights = [-1 if term.right is None else term.right for term in node.terms]
        a, b, error_a, error_b = self.value[lefts], self.value[rights], self.error[lefts], self.error[rights]
        factors = a * b
        squares = np.equal(lefts, rights)
        factors.lo[squares] = np.maximum(factors.lo[squares], 0)
        value, error = exactly(node.bias), point(0.0)
        if node.terms:
            weights = column(term.weight for term in node.terms)
            value += (weights * factors).total()
            # With A and B as held, A*B - (A - ea)*(B - eb) = B*ea + (A - ea)*eb.
            error = (weights * (b * error_a + (a - error_a) * error_b)).total()
        if node_id in self.reaches and node.low is None and node.high is None:
            value = value.meet(between(*self.reaches[node_id]) + error)
        self.unlimited[node_id] = value.ends()
        rounded, limits = self.round_sum(node_id, node, Tracked(value, error), factors, b)
        return _limited(rounded, limits, (node.low, node.high))

    def round_sum(
        self, node_id: int, node: Sum, exact: Tracked, factors: Interval, rights: Interval
    ) -> tuple[Tracked, Limits]:
        """The sum as the header works it out, and the limits that it then applies.

        `exact` is exact arithmetic on the operands as held. `factors` encloses each term's product of
        operands, and `rights` its second operand, which is 1 where it has none.
        """
        return exact, (node.low, node.high)

    def apply(self, node_id: int, node: Apply) -> Tracked:
        operand = node.operand
        return Tracked(*spread(alone(node), self.value[operand], self.error[operand], self.domain(operand)))

    def curve(self, node_id: int, node: Curve) -> Tracked:
        operand = node.operand
        return Tracked(*spread(node.body, self.value[operand], self.error[operand], self.domain(operand)))

    def precompute(self, node_id: int, node: Stored) -> Proof:
        """The same walk through a coefficient's own nodes, for all counts within their limits."""
        kind: Callable[[Obligation], Walk] = type(self)
        return folded_by(node, kind)

    def leaf_sum(self, node_id: int, node: LeafSum) -> Tracked:
        return Tracked(exact_value(node, self.spans), point(0.0))

    def domain(self, node_id: int) -> Interval:
        """Where both a value and its exact counterpart are known to lie."""
        node, held = self.graph.nodes[node_id], self.value[node_id].hull()
        if isinstance(node, Read):
            low, high = (end - node.origin for end in self.spans[node.index])
            return held.join(exactly(low)).join(exactly(high))
        if isinstance(node, Sum) and node.low is not None and node.high is not None:
            return held.join(exactly(node.low)).join(exactly(node.high))
        return between(-math.inf, math.inf)


class FineWalk(Walk):
    """Spends more boxes on a deep network, whose ranges decide whether its sums fit 32 bits."""

    def cut(self, whole: Interval) -> Interval:
        usual, graph = super().cut(whole), self.graph
        if not set(graph.neurons).intersection(
            user for node_id in graph.neurons for user in graph.users[node_id]
        ):
            return usual
        halves = halved(whole, min(_MOST_BOXES, _MOST_FINE_CELLS // graph.term_count))
        return max(usual, halves, key=lambda each: each.lo.size)


def limit_errors(held: Limits, ideal: Limits) -> list[Interval]:
    """How far each of the header's limits is from the graph's."""
    pairs = zip(held, ideal, strict=True)
    return [exactly(own - wanted) for own, wanted in pairs if own is not None and wanted is not None]


@lru_cache(maxsize=1024)
def folded_by(node: Stored, kind: Callable[[Obligation], Walk] = Walk) -> Proof:
    return kind(Obligation(node.body, node.spans)).run()


def _limited(tracked: Tracked, held: Limits, ideal: Limits) -> Tracked:
    """max(p, q) - max(r, s) lies between p - r and q - s, and so for min."""
    value, error = tracked
    for moved in limit_errors(held, ideal):
        error = error.join(moved)
    low = -math.inf if held[0] is None else float(exactly(held[0]).lo)
    high = math.inf if held[1] is None else float(exactly(held[1]).hi)
    return Tracked(value.clip(low, high), error)
