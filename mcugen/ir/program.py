"""A Program: all that decides the bits of a header's answers.

The graph says what is to be computed, and the Program how. It has one operation for each of the graph's
nodes, in the same place. It holds no widths: the checker derives each value's range, and the emitter picks
types that hold it.
"""

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from mcugen.ir.graph import Apply, Dataflow, Graph, Node, Read, Span, Stored, Sum
from mcugen.ir.integers import CType
from mcugen.ir.operations import Accumulate, Clamp, ForestSum, Lookup, Operation, ScaledLookup
from mcugen.support.arrays import Flags, Integers

_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)


@dataclass(frozen=True)
class Encoding:
    """A field of a fixed header holds a quantity as a whole number of steps."""

    type: CType
    step: Fraction


@dataclass(frozen=True, eq=False)
class FixedProgram(Dataflow[Operation]):
    """Integer operations from the input fields to the output fields.

    With `classes`, the outputs are scores, and the one output field gets the index of the first best one.
    Where there is one score fewer than there are classes, the first class's score is zero.
    """

    input_fields: tuple[Encoding, ...]
    output_fields: tuple[Encoding, ...]
    classes: int
    looped: bool  # as loops over tables, rather than as straight-line code
    # The last sum is applied once to each entry of its table, and predict interpolates between those.
    trimmed_table: bool = False

    def offset_of(self, node_id: int) -> int:
        """What is added to an output's integer on the way to its field, or its score."""
        form = self.nodes[node_id].format
        return int(form.offset / form.scale)

    def gain_of(self, node_id: int) -> int:
        """What an output's integer is then multiplied by, where its field has a finer step than it needs."""
        if self.classes:
            return 1
        return int(self.nodes[node_id].format.scale / self.output_fields[self.outputs.index(node_id)].step)

    def values(self, x: Integers) -> list[Integers]:
        """Each operation's integers, for rows of input fields."""
        values: list[Integers] = []
        for operation in self.nodes:
            values.append(operation.apply(x, values))
        if self.trimmed_table:
            values[-1] = self._between_trimmed_entries(x, values)
        return values

    def _between_trimmed_entries(self, x: Integers, values: list[Integers]) -> Integers:
        curve, total = self.nodes[1], self.nodes[-1]
        assert isinstance(curve, Lookup) and isinstance(total, Accumulate)
        table, unlimited = curve.table, replace(total, low=None, high=None)
        segment, t = table.locate(values[0])
        knots = (np.array(table.ends)[segment + k] for k in (0, 1))
        start, end = (unlimited.apply(x, [values[0], knot, *values[2:]]) for knot in knots)
        line = start + ((end - start) * t >> table.fraction)
        return line if total == unlimited else np.clip(line, total.low, total.high)

    def predict(self, x: Integers) -> tuple[Integers, Flags]:
        """What the header's predict gives, bit for bit: rows of output fields, and whether x was in range."""
        in_range = np.ones(len(x), dtype=np.bool_)
        for clamp in self.nodes:
            if isinstance(clamp, Clamp):
                in_range &= (x[:, clamp.index] >= clamp.low) & (x[:, clamp.index] <= clamp.high)
        values = self.values(x)
        y = np.column_stack([(values[k] + self.offset_of(k)) * self.gain_of(k) for k in self.outputs])
        if not self.classes:
            return y, in_range
        first = np.zeros((len(x), self.classes - len(self.outputs)), dtype=np.int64)
        return np.hstack([first, y]).argmax(axis=1)[:, None], in_range


@dataclass(frozen=True, eq=False)
class FloatProgram(Dataflow[Node | ForestSum | ScaledLookup]):
    """The graph's own nodes with float32 constants, each worked out in float32 from left to right.

    Trees and curves are the exception: they work in integers here too.
    """

    spans: tuple[Span, ...]  # what in_range accepts
    classes: int  # as for a FixedProgram
    looped: bool


Program = FixedProgram | FloatProgram


def single(number: Fraction | float) -> Fraction:
    """The nearest finite float32."""
    return Fraction(float(np.float32(float(min(max(number, -_LARGEST_FLOAT32), _LARGEST_FLOAT32)))))


def in_float32(graph: Graph) -> tuple[Node, ...]:
    """A graph's nodes, with each constant rounded."""

    def rounded(node: Node) -> Node:
        match node:
            case Read(index, origin):
                return Read(index, single(origin))
            case Sum(bias, terms, low, high):
                weighted = tuple(replace(term, weight=single(term.weight)) for term in terms)
                return Sum(single(bias), weighted, low and single(low), high and single(high))
            case Apply(function, operand, exponent):
                return Apply(function, operand, float(single(exponent)))
            case Stored(nodes, limits):
                return Stored(tuple(map(rounded, nodes)), limits)
        return node

    return tuple(map(rounded, graph.nodes))
