"""What the planner chooses between, and how a set of choices becomes operations."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from mcugen.check.fixed import accumulator_error
from mcugen.ir.graph import Curve, Graph, Stored, Sum
from mcugen.ir.integers import Range
from mcugen.ir.interval import Interval, between
from mcugen.ir.operations import Accumulate, Format, Load, Lookup, Operation, Product
from mcugen.plan import tables


@dataclass(frozen=True)
class WordLengths:
    """The widest values, weights and sums that a proposal may use, and whether it is for loops."""

    looped: bool
    value_bits: int
    weight_bits: int
    sum_bits: int
    narrow_first: bool = False  # whether a network's first layer keeps to 16-bit weights and 32-bit sums
    as_read: bool = False  # whether inputs keep their own steps, although the weights are narrow


class Scaling(NamedTuple):
    """A Format in floats, and the range that the planner expects of its integers."""

    scale: float
    offset: float
    range: Range


class Multiplier(NamedTuple):
    """A Product's constants."""

    weight: int
    shift: int = 0
    truncation: int = 0


class TermChoice(NamedTuple):
    """How one term is computed. `right` is how its second factor is, or the stored value that it adds."""

    score: float
    cost: float
    multiplier: Multiplier
    right: "Choice | None" = None


class Choice(NamedTuple):
    """How one node is computed. `score` is its cost plus the price of its error."""

    score: float
    cost: float
    scaling: Scaling
    shift: int = 0
    terms: tuple[TermChoice, ...] = ()
    table: tables.Quantization | None = None


IMPOSSIBLE = Choice(math.inf, math.inf, Scaling(1, 0, (0, 0)))


def to_operations(
    graph: Graph,
    values: Sequence[tuple[float, float]],
    sources: Sequence[Operation],
    chosen: Mapping[int, Choice],
    output_scales: Sequence[Sequence[Fraction]],
) -> tuple[Operation, ...]:
    """`chosen` lacks the second factors of products, whose choices are part of their terms'."""
    choices = dict(chosen)
    for node_id, node in reversed(list(enumerate(graph.nodes))):
        if isinstance(node, Sum):
            for term, own in zip(node.terms, choices[node_id].terms, strict=True):
                if own.right:
                    choices[term.left if term.right is None else term.right] = own.right

    computed = range(len(sources), len(graph.nodes))
    formats = [source.format for source in sources]
    formats += [Format(*map(Fraction, choices[node_id].scaling[:2])) for node_id in computed]
    for node_id, (step, *_) in zip(
        graph.outputs, output_scales, strict=False
    ):  # exactly, where floats were near
        scale = round(formats[node_id].scale / step) * step
        formats[node_id] = Format(scale, round(formats[node_id].offset / scale) * scale)

    ends = np.array([*values, (1.0, 1.0)])
    operations: list[Operation] = [*sources]
    for node_id in computed:
        node, choice = graph.nodes[node_id], choices[node_id]
        if isinstance(node, Curve) and choice.table:
            table = tables.rounded(choice.table, choices[node.operand].scaling.range, *choice.scaling[:2])
            operations.append(Lookup(formats[node_id], node.operand, table))
        elif isinstance(node, Sum):
            reaches = between(ends[:, :1], ends[:, 1:])
            operations.append(accumulate_of(node, choice, formats[node_id], formats, reaches))
        elif isinstance(node, Stored):
            operations.append(Load(formats[node_id]))
    return tuple(operations)


def limits(node: Sum, form: Format) -> tuple[int | None, int | None]:
    """A sum's limits as its nearest integers inside them."""
    low = None if node.low is None else math.ceil((node.low - form.offset) / form.scale)
    high = None if node.high is None else math.floor((node.high - form.offset) / form.scale)
    return low, high


def accumulate_of(
    node: Sum, choice: Choice, form: Format, formats: Sequence[Format], values: Interval
) -> Accumulate:
    """The bias is moved by the middle of the sum's own error, which halves that error."""
    products = tuple(
        Product(weight, term.left, term.right, shift, truncation)
        for term, (_, _, (weight, shift, truncation), _) in zip(node.terms, choice.terms, strict=True)
    )
    unit = form.scale / 2**choice.shift
    nearest = round((node.bias - form.offset) / unit)
    accumulate = Accumulate(form, nearest, products, choice.shift, *limits(node, form))

    rights = values[[-1 if term.right is None else term.right for term in node.terms]]
    factors = values[[term.left for term in node.terms]] * rights
    local, dropped = accumulator_error(node, accumulate, formats, factors, rights)
    middle = Fraction(sum((local + dropped).ends()) / 2)
    return replace(accumulate, bias=nearest - round(middle / unit))
