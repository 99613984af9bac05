"""A FloatProgram as straight-line C. The order of operations is the one that the checker bounds."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction

from mcugen.emit.code import CFunction, FunctionBody, Let, Set, Statement, limit, repeat, stored_name
from mcugen.emit.lookup import lookup
from mcugen.emit.primitives import LONGEST_DOT, Primitives
from mcugen.emit.tree_keys import float_sums
from mcugen.ir.functions import FUNCTIONS
from mcugen.ir.graph import Apply, Read, Stored, Sum
from mcugen.ir.integers import FLOAT, local_type
from mcugen.ir.operations import ForestSum, ScaledLookup
from mcugen.ir.program import FloatProgram
from mcugen.spec.design import FloatDesign
from mcugen.spec.fields import Field
from mcugen.support import ctext
from mcugen.targets.primitives import Dot
from mcugen.targets.value import Value

_LINE = 70
_SHORTEST_RUN = 4
_MOST_RUNS = 4


def unrolled(design: FloatDesign, c: Primitives) -> FunctionBody:
    program, inputs, body = design.program, design.inputs, FunctionBody()
    names: list[str] = []
    weights: list[str] = []
    reads = sum(isinstance(node, Read) for node in program.nodes)
    forest = next((node.forest for node in program.nodes if isinstance(node, ForestSum)), None)
    forest_sums = float_sums(design, forest.run, c, body) if forest else []
    if forest and forest.merged_tree is not None:
        return replace(body, results=forest_sums, chooses=True)
    for node_id, node in enumerate(program.nodes):
        name = f"h{node_id - reads + 1}"
        match node:
            case Read(index, origin):
                name = f"u_{inputs[index].word}" if origin else read(node, inputs)
                if origin:
                    body.statements.append(Let("const float", name, read(node, inputs)))
            case Stored():
                name = f"cal->{stored_name(program, node_id)}"
            case Apply():
                body.statements.append(Let("const float", name, apply(node, names[node.operand], c)))
            case ScaledLookup():
                horner, for_speed = design.proof.totals[node_id], design.options.optimize == "speed"
                function = lookup(f"curve{len(body.functions) + 1}", node.table, horner, c, for_speed)
                body.functions.append(function)
                body.statements += _looked_up(name, node, names[node.operand], function)
            case ForestSum(form, _, index):
                total = f"(float){forest_sums[index].code} * {ctext.single(form.scale)}"
                total = f"{ctext.single(form.offset)} + ({total})" if form.offset else total
                body.statements.append(Let("const float", name, total))
            case Sum():
                name = f"y{program.outputs.index(node_id) + 1}" if node_id in program.outputs else name
                body.statements += _summed(design, node, name, names, c, weights)
        names.append(name)
    body.statements[:0] = _dot_declarations(weights, c) if weights else []
    body.results = [named(names[node_id]) for node_id in program.outputs]
    return body


def _summed(
    design: FloatDesign, node: Sum, name: str, names: list[str], c: Primitives, weights: list[str]
) -> list[Statement]:
    """Declares `name` as the sum. A leading run of inputs is a dot product, which adds to `weights`."""
    run = _run(design.program, node) if c.tuned(Dot(1)) else 0
    dotted = _dotted(design.program, node, run, design.inputs, c, weights) if run else []
    total = sum_of(replace(node, terms=node.terms[run:]), names.__getitem__, "sum" * bool(run))
    kind = "const float" if node.low is None and node.high is None else "float"
    return [*dotted, Let(kind, name, total), *limits(name, node)]


def _dot_declarations(weights: list[str], c: Primitives) -> list[Statement]:
    table = c.table("weights", weights, "the weights of runs of inputs", FLOAT)
    return [
        Let("const float *", "weights", table.name),
        Let("const float *", "values", "x"),
        Let("float", "sum", "0.0f"),
    ]


def read(node: Read, inputs: Sequence[Field]) -> str:
    entry = f"x[{inputs[node.index].index}]"
    return (
        f"{entry} {'-' if node.origin > 0 else '+'} {ctext.single(abs(node.origin))}"
        if node.origin
        else entry
    )


def apply(node: Apply, operand: str, c: Primitives) -> str:
    if node.function == "log":
        c.helper("logarithm", "log")
    return FUNCTIONS[node.function].c.format(prefix=c.prefix, x=operand, exponent=ctext.single(node.exponent))


def _looked_up(name: str, node: ScaledLookup, operand: str, function: CFunction) -> list[Statement]:
    steps, last = f"steps_{name}", node.table.last
    entry = f"{function.name}(({local_type((0, last))}){steps})"
    return [
        Let("float", steps, f"{operand} * {ctext.single(1 / node.step)}", "the place in the table"),
        *_held_within(steps, Fraction(0), Fraction(last)),
        Let("const float", name, f"(float){entry} * {ctext.single(node.scale)}"),
    ]


def limits(name: str, node: Sum) -> list[Statement]:
    return _held_within(name, node.low, node.high)


def _held_within(name: str, low: Fraction | None, high: Fraction | None) -> list[Statement]:
    """Each limit is written once, so that its test and its value cannot differ."""
    declarations: list[Statement] = []

    def written(side: str, end: Fraction | None) -> str | None:
        if not end:
            return None if end is None else "0.0f"
        declarations.append(Let("const float", f"{name}_{side}", ctext.single(end)))
        return f"{name}_{side}"

    tests = limit(name, written("least", low), written("most", high))
    return [*declarations, *tests]


def named(name: str) -> Value:
    return Value(name, (0, 0), FLOAT)


def dots(c: Primitives, count: int, values: str, weights: str) -> list[Statement]:
    """Add so many products to `sum`, in as few runs as the FPU has registers for."""
    runs = -(-count // LONGEST_DOT)
    if runs > _MOST_RUNS:
        whole, rest = divmod(count, LONGEST_DOT)
        return [repeat("run", whole, [c.dot(LONGEST_DOT, values, weights)]), *dots(c, rest, values, weights)]
    return [c.dot((count + k) // runs, values, weights) for k in range(runs)]


def _run(program: FloatProgram, node: Sum) -> int:
    """How many of a sum's first terms take consecutive raw inputs, if enough do to be worth a dot product."""
    count, first = 0, program.nodes[node.terms[0].left] if node.terms else None
    while isinstance(first, Read) and count < len(node.terms):
        term = node.terms[count]
        if term.right is not None or program.nodes[term.left] != Read(first.index + count):
            break
        count += 1
    return count if count >= _SHORTEST_RUN else 0


def _dotted(
    program: FloatProgram, node: Sum, run: int, inputs: Sequence[Field], c: Primitives, weights: list[str]
) -> list[Statement]:
    first = program.nodes[node.terms[0].left]
    assert isinstance(first, Read)
    weights += [ctext.single(term.weight) for term in node.terms[:run]]
    return [
        Set("sum", ctext.single(node.bias)),
        Set("values", f"&{read(first, inputs)}"),
        *dots(c, run, "values", "weights"),
    ]


def sum_of(node: Sum, name: Callable[[int], str], start: str = "") -> str:
    parts = [start or ctext.single(node.bias)] if start or node.bias or not node.terms else []
    for term in node.terms:
        factors = [ctext.single(abs(term.weight))] if abs(term.weight) != 1 else []
        factors += [name(node_id) for node_id in (term.left, term.right) if node_id is not None]
        sign = "-" if term.weight < 0 else "+"
        parts.append((f"{sign} " if parts else sign.strip("+")) + " * ".join(factors))
    return (" " if sum(map(len, parts)) < _LINE else "\n    ").join(parts)


def unguarded(program: FloatProgram, count: int) -> list[int]:
    """The inputs that could be NaN or infinite and still leave an output finite, and so need a test."""
    spoils: list[set[int]] = []
    for node in program.nodes:
        match node:
            case Read(index):
                spoils.append({index})
            case Sum(low=None, high=None):
                factors = (
                    node_id for term in node.terms if term.weight for node_id in (term.left, term.right)
                )
                spoils.append(set().union(*(spoils[node_id] for node_id in factors if node_id is not None)))
            case Apply(function, operand) if FUNCTIONS[function].keeps_infinity:
                spoils.append(spoils[operand])
            case _:
                spoils.append(set())
    return [
        index for index in range(count) if not all(index in spoils[node_id] for node_id in program.outputs)
    ]
