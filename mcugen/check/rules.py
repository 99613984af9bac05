"""The form that a Program must have: that of its graph, and one that the emitter compiles faithfully.

Whatever the emitter assumes of a Program is a rule here. tests/headers/test_checker.py looks for one that
is missing, by mutating every field of random Programs and running the C of those that pass.
"""

import itertools
from collections.abc import Sequence
from fractions import Fraction

from mcugen.check.proof import Obligation, require
from mcugen.check.trees import require_trees
from mcugen.check.trimmed_table import require_trimmed_table
from mcugen.ir.graph import Curve, Graph, LeafSum, Node, Read, Span, Stored, Sum, Term
from mcugen.ir.integers import FIELD_TYPES, INT32, UINT32, bits, shifted, within
from mcugen.ir.operations import (
    LONGEST_PRECOMPUTED_SHIFT,
    SUM_BITS,
    Accumulate,
    Clamp,
    ForestSum,
    Format,
    Load,
    Lookup,
    LookupTable,
    Operation,
    Product,
    ScaledLookup,
)
from mcugen.ir.program import Encoding, FixedProgram, FloatProgram, Program, in_float32, single

_INPUT_BITS = 32
_FACTOR_BITS = 32  # of a table's t, and of a product's truncation
_HIGHEST_DEGREE = 3
_POWERS_OF_TWO = {Fraction(2) ** power for power in range(-126, 127)}  # float32 has each, and its reciprocal


def require_float(obligation: Obligation, program: FloatProgram) -> None:
    graph = obligation.graph
    _require_same_outputs(obligation, program)
    require(program.spans == obligation.spans, "its ranges are not those asked for")
    require(len(program.nodes) == len(graph.nodes), "it has not one operation for each node")
    for node, operation in zip(in_float32(graph), program.nodes, strict=True):
        if isinstance(node, Curve):
            require(not program.looped, "a loop in float has no tables")
            _require_scaled_lookup(node, operation)
        else:
            same = isinstance(operation, ForestSum) if isinstance(node, LeafSum) else operation == node
            require(same, "its operations are not the graph's, rounded to float32")
    require_trees(obligation, program)
    if program.looped:
        _require_loopable(graph)


def require_fixed(obligation: Obligation, program: FixedProgram) -> None:
    graph = obligation.graph
    _require_same_outputs(obligation, program)
    require(len(program.nodes) == len(graph.nodes), "it has not one operation for each node")
    require(len(program.input_fields) == len(obligation.spans), "it has not one field for each input")
    for field in (*program.input_fields, *program.output_fields):
        require(field.type in FIELD_TYPES and field.step > 0, "a field has no usable type and step")
    for node, operation in zip(graph.nodes, program.nodes, strict=True):
        _require_operation(node, operation, program, obligation.spans)
    clamps = [operation for operation in program.nodes if isinstance(operation, Clamp)]
    require(
        [clamp.index for clamp in clamps] == list(range(len(obligation.spans))),
        "it does not check each input's range once, in order",
    )
    _require_output_fields(program)
    require_trees(obligation, program)
    if program.looped:
        _require_loopable(graph)
        _require_uniform(program, clamps)
    if program.trimmed_table:
        require_trimmed_table(graph, program)


def _require_same_outputs(obligation: Obligation, program: Program) -> None:
    require(program.outputs == obligation.graph.outputs, "its outputs are not the graph's")
    require(program.classes == obligation.classes, "it chooses among another number of classes")
    require(not program.classes or program.classes - len(program.outputs) in (0, 1), "a class has no score")


def _require_operation(
    node: Node, operation: Operation, program: FixedProgram, spans: Sequence[Span]
) -> None:
    require(operation.format.scale, "a scale is zero")
    match node, operation:
        case Read(index), Clamp() as clamp if clamp.index == index:
            _require_clamp(clamp, program.input_fields[index], spans[index])
        case Sum() as exact, Accumulate() as accumulate:
            _require_accumulate(exact, accumulate)
        case Curve(operand=operand), Lookup() as lookup if lookup.operand == operand:
            _require_table(lookup.table)
        case Stored() as stored, Load() as load:
            _require_precomputation(stored, load)
        case LeafSum(), ForestSum():
            pass  # trees.py has the rules of the forest that they share
        case _:
            require(False, "an operation is not that of its node")


def _require_clamp(clamp: Clamp, field: Encoding, span: Span) -> None:
    ends = clamp.low * field.step, clamp.high * field.step
    require(ends == span and clamp.low < clamp.high, "a clamp is not its input's range")
    require(field.type.bits <= _INPUT_BITS, "an input field is too wide")
    require(within((clamp.low, clamp.high), field.type.range), "an input's range does not fit its field")
    require(abs(clamp.shift) < _INPUT_BITS and bits(*clamp.range) < SUM_BITS, "an input is scaled too far")


def _require_accumulate(node: Sum, accumulate: Accumulate) -> None:
    require(_operands(node.terms) == _operands(accumulate.terms), "a sum has other terms than its node")
    require(0 <= accumulate.shift < 2 * SUM_BITS, "a sum's shift is out of range")
    low, high = accumulate.low, accumulate.high
    require((low is None, high is None) == (node.low is None, node.high is None), "a sum has other limits")
    require(accumulate.format.scale > 0 or (low is None and high is None), "a limited sum counts downward")
    require(low is None or high is None or low <= high, "a sum's limits cross")
    for term in accumulate.terms:
        require(
            0 <= term.shift < SUM_BITS and 0 <= term.truncation < _FACTOR_BITS,
            "a term's shift is out of range",
        )
        require(abs(term.weight) < 1 << SUM_BITS - 1, "a weight is too wide")
        require(term.right is None or _only_lifts(term), "a product of two values has a weight of its own")


def _operands(terms: Sequence[Term] | Sequence[Product]) -> list[tuple[int, int | None]]:
    return [(term.left, term.right) for term in terms]


def _only_lifts(term: Product) -> bool:
    """Whether the weight is a sign and, without a truncation, a move by whole bytes."""
    left_shifts = [0] if term.truncation else range(0, SUM_BITS, 8)
    return any(abs(term.weight) == 1 << left_shift for left_shift in left_shifts)


def _require_precomputation(node: Stored, load: Load) -> None:
    """One small loop runs them all: each sum is of counts and the sum before it, with 32-bit weights."""
    require(
        len(load.precomputation) == len(node.nodes), "a precomputation has not one operation for each node"
    )
    require(load.counts == len(node.limits), "a precomputation is for other records")
    require(
        load.precomputation[-1].format == load.format,
        "a coefficient is not in the format that it was precomputed in",
    )
    require(isinstance(load.precomputation[-1], Accumulate), "a precomputation does not end in a sum")
    for node_id, pair in enumerate(zip(node.nodes, load.precomputation, strict=True)):
        match pair:
            case Read(index), clamp:
                low, high = node.limits[index]
                require(clamp == Clamp(Format(Fraction(1)), index, low, high, zero=-low), "a count is scaled")
            case Sum(low=None, high=None) as exact, Accumulate() as total if total.format.scale:
                _require_accumulate(exact, total)
                require(total.shift <= LONGEST_PRECOMPUTED_SHIFT, "a precomputation's shift is out of range")
                sums = {each for each in total.operands if not isinstance(load.precomputation[each], Clamp)}
                require(sums <= {node_id - 1}, "a precomputation reads a sum that is gone")
                for term in total.terms:
                    weights = INT32.range if term.right is None else (1, 1)
                    plain = not (term.shift or term.truncation) and within(
                        (term.weight, term.weight), weights
                    )
                    require(
                        plain and term.right in (None, *sums),
                        "a precomputation's term is not of the loop's kind",
                    )
            case _:
                require(False, "an operation is not that of its node")


def _require_table(table: LookupTable) -> None:
    count = len(table.knots)
    require(count and count == len(table.widths) == len(table.coefficients), "a table's columns differ")
    require(1 <= table.degree <= _HIGHEST_DEGREE, "a table's degree is out of range")
    require(all(len(row) == table.degree + 1 for row in table.coefficients), "a table's rows differ")
    require(all(0 <= width < SUM_BITS - 2 for width in table.widths), "a segment's length is out of range")
    require(0 <= table.fraction <= _FACTOR_BITS and 0 <= table.shift < SUM_BITS, "a shift is out of range")
    *starts, end = itertools.accumulate((1 << width for width in table.widths), initial=0)
    require(list(table.knots) == starts, "a table's segments do not follow each other")
    require(starts[-1] <= table.last - table.first < end, "a table's segments are not those of its range")
    if table.degree == 1:
        meeting = (sum(row) == following[0] for row, following in itertools.pairwise(table.coefficients))
        require(all(meeting), "a table's straight lines do not meet")


def _require_scaled_lookup(node: Curve, lookup: object) -> None:
    require(isinstance(lookup, ScaledLookup) and lookup.operand == node.operand, "a curve has no table")
    assert isinstance(lookup, ScaledLookup)
    table = lookup.table
    _require_table(table)
    require(
        lookup.step in _POWERS_OF_TWO and lookup.scale in _POWERS_OF_TWO, "a table's scales are not exact"
    )
    whole = table.first == 0 and 0 < table.last <= INT32.range[1] and single(table.last) == table.last
    require(whole, "a table's range is not one that float32 converts to")


def _require_output_fields(program: FixedProgram) -> None:
    formats = [program.nodes[node_id].format for node_id in program.outputs]
    require(not any(form.offset % form.scale for form in formats), "an output's offset is not whole")
    if program.classes:
        require([field.step for field in program.output_fields] == [1], "a class is not one whole number")
        require(len(set(formats)) == 1 and formats[0].scale > 0, "the scores are not on one rising scale")
        require(not formats[0].offset, "the scores have an offset")
    else:
        steps = [field.step for field in program.output_fields]
        require(len(formats) == len(steps), "an output has no field")
        gains = [form.scale / step for form, step in zip(formats, steps, strict=True)]
        require(
            all(gain >= 1 and gain in _POWERS_OF_TWO for gain in gains),
            "an output's scale is not its field's step times a power of two",
        )


def _require_loopable(graph: Graph) -> None:
    """A loop loads the inputs first, adds plain terms in order before products, and stores outputs apart."""
    reads = [isinstance(node, Read) for node in graph.nodes]
    require(reads == sorted(reads, reverse=True), "a loop's inputs do not come first")
    require(len(set(graph.outputs)) == len(graph.outputs), "two outputs of a loop are one value")
    for node_id in graph.outputs:
        require(
            isinstance(graph.nodes[node_id], Sum) and not graph.users[node_id],
            "a loop's output is no last sum",
        )
    for node in graph.nodes:
        if isinstance(node, Sum):
            plain = [term.left for term in node.terms if term.right is None]
            first = [term.left for term in node.terms[: len(plain)] if term.right is None]
            require(first == sorted(set(plain)), "a loop's terms are out of order")


def _require_uniform(program: FixedProgram, clamps: Sequence[Clamp]) -> None:
    """A loop treats all terms alike, and scales all inputs in one unsigned word."""
    for term in program.terms:
        assert isinstance(term, Product)
        require(
            not term.shift and not term.truncation, "a term in a loop has a shift or a truncation of its own"
        )
        require(term.right is None or term.weight == 1, "a product in a loop has a weight")
    for clamp in clamps:
        scaled = shifted((0, clamp.high - clamp.low), clamp.shift)
        fits = within(scaled, UINT32.range) and within(clamp.range, INT32.range)
        require(fits and 0 <= clamp.zero <= scaled[1], "an input of a loop is scaled or centred too far")
