"""The real-valued graph that every kind of model lowers to. A node names its operands by position."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from mcugen.ir.functions import FUNCTIONS
from mcugen.ir.integers import Range
from mcugen.ir.interval import Interval, between, exactly, point
from mcugen.ir.operations import Accumulate, Operation, Product, ScaledLookup
from mcugen.ir.spline import Hermite
from mcugen.ir.trees import Forest

Span = tuple[Fraction, Fraction]

_LAYER = 4  # sums


@dataclass(frozen=True)
class Read:
    """An input less its origin."""

    index: int
    origin: Fraction = Fraction(0)

    @property
    def operands(self) -> tuple[int, ...]:
        return ()


@dataclass(frozen=True)
class Term:
    """weight * left, or weight * left * right. For fixed point, `right` has no other user."""

    weight: Fraction
    left: int
    right: int | None = None


@dataclass(frozen=True)
class Sum:
    """A bias plus terms, rounded once, then held within limits: a neuron, or a step of Horner's rule."""

    bias: Fraction
    terms: tuple[Term, ...]
    low: Fraction | None = None
    high: Fraction | None = None

    @property
    def operands(self) -> tuple[int, ...]:
        return tuple(
            node_id for term in self.terms for node_id in (term.left, term.right) if node_id is not None
        )


@dataclass(frozen=True)
class Apply:
    """A function from the registry."""

    function: str
    operand: int
    exponent: float = 0.0

    @property
    def operands(self) -> tuple[int, ...]:
        return (self.operand,)

    @property
    def is_root(self) -> bool:
        """Whether it is defined at zero and not below."""
        return self.function == "sqrt" or bool(self.exponent % 1)


@dataclass(frozen=True)
class Curve:
    """A whole graph of one input, which a header takes from a table."""

    body: "Graph"
    operand: int
    slack: float = 0.0  # how far lowering moved this value from the model's, by limiting the operand
    direction: int = 0  # 1 if the table must never fall, and -1 if it must never rise

    @property
    def operands(self) -> tuple[int, ...]:
        return (self.operand,)


@dataclass(frozen=True)
class Stored:
    """A coefficient that differs from unit to unit. It is worked out when a record is loaded, and kept.

    It is the last of its own nodes, whose inputs are the whole numbers in the unit's records.
    """

    nodes: tuple["Node", ...]
    limits: tuple[Range, ...]  # of each of those numbers: a record beyond them does not load

    @property
    def operands(self) -> tuple[int, ...]:
        return ()

    @property
    def body(self) -> "Graph":
        return Graph(self.nodes, (len(self.nodes) - 1,))

    @property
    def spans(self) -> tuple[Span, ...]:
        return tuple((Fraction(low), Fraction(high)) for low, high in self.limits)


@dataclass(frozen=True)
class LeafSum:
    """One of a forest's sums."""

    forest: Forest
    index: int

    @property
    def operands(self) -> tuple[int, ...]:
        return self.forest.inputs


Node = Read | Sum | Apply | Curve | Stored | LeafSum | Hermite


N = TypeVar("N", bound=Node | Operation | ScaledLookup, covariant=True)


@dataclass(frozen=True, eq=False)
class Dataflow(Generic[N]):
    """The shape that a graph and its Programs share. Operands come before their users."""

    nodes: tuple[N, ...]
    outputs: tuple[int, ...]

    @cached_property
    def terms(self) -> list[Term | Product]:
        """Those of all the sums."""
        return [term for node in self.nodes if isinstance(node, Sum | Accumulate) for term in node.terms]

    @property
    def term_count(self) -> int:
        return len(self.terms)

    @cached_property
    def users(self) -> list[list[int]]:
        users: list[list[int]] = [[] for _ in self.nodes]
        for node_id, node in enumerate(self.nodes):
            for operand in node.operands:
                users[operand].append(node_id)
        return users

    @cached_property
    def products(self) -> list[tuple[int, int]]:
        """The pairs of nodes that are multiplied together."""
        return [(term.left, term.right) for term in self.terms if term.right is not None]


@dataclass(frozen=True, eq=False)
class Graph(Dataflow[Node]):
    """A classifier's outputs are its scores, usually less the first class's."""

    @cached_property
    def linear(self) -> bool:
        """Whether every output is a weighted sum of the inputs, but for limits on the output itself."""
        return not self.products and all(
            isinstance(node, Read) or (isinstance(node, Sum) and (node.low is None or not users))
            for node, users in zip(self.nodes, self.users, strict=True)
        )

    @cached_property
    def layered(self) -> bool:
        """Whether it has a few weighted sums or more, and no product of two values."""
        return not self.products and sum(isinstance(node, Sum) for node in self.nodes) >= _LAYER

    @cached_property
    def neurons(self) -> list[int]:
        """The sums that have a lower limit alone and are read by others: the ReLUs of a network."""
        return [
            node_id
            for node_id, node in enumerate(self.nodes)
            if isinstance(node, Sum) and node.low is not None and node.high is None and self.users[node_id]
        ]


def alone(node: Apply) -> Graph:
    """A function as a graph of one input."""
    return Graph((Read(0), Apply(node.function, 0, node.exponent)), (1,))


def pruned(nodes: Sequence[Node], outputs: list[int], keep_inputs: bool) -> Graph:
    """Drop what no output needs. Leaves come first, and terms in the order in which a loop would add them."""
    needed = set(outputs)
    for node_id in reversed(range(len(nodes))):
        if node_id in needed or (keep_inputs and isinstance(nodes[node_id], Read)):
            needed.update([node_id, *nodes[node_id].operands])
    reads = {node_id: node.index for node_id, node in enumerate(nodes) if isinstance(node, Read)}
    stored = {node_id for node_id, node in enumerate(nodes) if isinstance(node, Stored)}
    order = sorted(needed, key=lambda at: (at not in reads, at not in stored, reads.get(at, at), at))
    node_ids = {old: new for new, old in enumerate(order)}
    kept = tuple(moved(nodes[node_id], node_ids) for node_id in order)
    return Graph(kept, tuple(node_ids[node_id] for node_id in outputs))


def moved(node: Node, node_ids: Mapping[int, int] | Sequence[int]) -> Node:
    """The node, with its operands in their new places."""
    if isinstance(node, Sum):
        terms = (
            Term(t.weight, node_ids[t.left], None if t.right is None else node_ids[t.right])
            for t in node.terms
        )
        return replace(node, terms=tuple(sorted(terms, key=lambda t: (t.right is not None, t.left))))
    return (
        node if isinstance(node, Read | Stored | LeafSum) else replace(node, operand=node_ids[node.operand])
    )


def enclose(body: Graph, x: Interval, with_slope: bool = True) -> tuple[Interval, Interval]:
    """The value and the derivative of a graph of one input, over each interval of x.

    Without `with_slope`, the second result means nothing.
    """
    values: list[Interval] = []
    slopes: list[Interval] = []
    for node in body.nodes:
        slope = point(0.0)
        match node:
            case Read():
                value, slope = x - exactly(node.origin) if node.origin else x, point(1.0)
            case Apply():
                function, argument = FUNCTIONS[node.function], values[node.operand]
                if node.is_root:  # the true argument is never negative, so a root may be extended by zero
                    argument = argument.clip(0, math.inf)
                value = function.value(argument, node.exponent)
                if with_slope:
                    slope = function.slope(argument, node.exponent) * slopes[node.operand]
            case Hermite():
                value, slope = node.enclose(values[node.operand])
                if with_slope:
                    slope *= slopes[node.operand]
            case Sum(low=None | 0, high=None):
                value = exactly(node.bias) + point(0 * x.lo)
                for term in node.terms:
                    weight, left = exactly(term.weight), values[term.left]
                    right = point(1.0) if term.right is None else values[term.right]
                    value += weight * (abs(left) * abs(left) if term.left == term.right else left * right)
                    if with_slope:
                        slope += weight * slopes[term.left] * right
                        if term.right is not None:
                            slope += weight * left * slopes[term.right]
                if node.low is not None:
                    value, slope = _rectified(value, slope)
            case _:
                raise TypeError("a curve's body holds no curves, and no limit but a ReLU's")
        values.append(value)
        slopes.append(slope)
    return values[body.outputs[0]], slopes[body.outputs[0]]


def _rectified(value: Interval, slope: Interval) -> tuple[Interval, Interval]:
    """A ReLU's slope is 0 below zero and 1 above, and anything between across the corner."""
    passed = between(np.where(value.lo >= 0, 1, 0), np.where((value.lo < 0) & (value.hi <= 0), 0, 1))
    return value.clip(0, math.inf), slope * passed
