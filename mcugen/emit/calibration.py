"""What templates/calibration.j2 needs: a cal's members, the tables that precompute them, and its limits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from mcugen.emit import floating, trimmed_table
from mcugen.emit.code import Constants, Let, Set, Statement, stored_name
from mcugen.emit.primitives import Primitives
from mcugen.emit.trims import intercept_of, trimmed
from mcugen.ir.graph import Read, Stored, Sum
from mcugen.ir.integers import INT32, CType, local_type
from mcugen.ir.operations import Accumulate, Clamp, Load
from mcugen.ir.program import FloatProgram
from mcugen.model.calibration import TRIM_BITS, Calibration
from mcugen.spec.design import Design, FixedDesign, FloatDesign
from mcugen.support import ctext
from mcugen.targets.value import Value


@dataclass(frozen=True)
class Annotated:
    """A table in lines, each of so many entries, with what they mean."""

    table: Constants
    lines: Sequence[tuple[int, str]]

    @property
    def rows(self) -> Iterator[tuple[Sequence[str], str]]:
        entries = iter(self.table.literals)
        return ((list(islice(entries, count)), ctext.comment(meaning)) for count, meaning in self.lines)


Lines = list[tuple[list[int], str]]


def _annotated(c: Primitives, name: str, lines: Lines, note: str, c_type: CType | None = None) -> Annotated:
    table = c.table(name, [entry for entries, _ in lines for entry in entries], note, c_type)
    return Annotated(table, [(len(entries), meaning) for entries, meaning in lines])


def context(design: Design, calibration: Calibration, c: Primitives) -> dict[str, Any]:
    parameters = calibration.parameters
    limits = [
        (
            [each.low, each.high, each.nominal],
            f"count[{index}], {each.name}: {each.real(each.low):.6g} to {each.real(each.high):.6g}",
        )
        for index, each in enumerate(parameters)
    ]
    with c.collecting() as tables:
        table = _annotated(
            c, "limits", limits, "for each count: its least, its most and its nominal value", INT32
        )
        precompute = _fixed(design, calibration, c) if isinstance(design, FixedDesign) else _floating(design)
    return {
        "factory": calibration.factory,
        "trim": calibration.trim,
        "parameters": parameters,
        "first_trim": calibration.trim_indices(0)[0],
        "unit_gain": 2**TRIM_BITS,
        "tables": tables,
        "limits": table,
        "limit": c.entry(table.table, "(3u * place) + which"),
        "to_int32": c.from_modular(Value("bits", INT32.range)).code,
        "trimmed": [trimmed(design, calibration, k) for k in range(len(design.outputs))],
        "reach": calibration.reach(design.model),
        "table": None,
        **precompute,
    }


def _fixed(design: FixedDesign, calibration: Calibration, c: Primitives) -> dict[str, Any]:
    program, real = design.program, design.real
    members, precomputations, steps, weights = {}, [], Lines(), Lines()
    for node_ids in _intercepts_first(design):
        statements: list[Statement] = []
        for node_id in node_ids:
            load, name = program.nodes[node_id], stored_name(program, node_id)
            assert isinstance(load, Load)
            note = f"{_role(design, node_id)}, in units of {ctext.figure(load.format.scale, 6)}"
            kind = local_type(design.proof.ranges[node_id])
            members[node_id] = Let(kind, name, "", ctext.comment(note))
            value = f"({kind}){c.prefix}_precompute_next(result->count, &step, &weight)"
            statements.append(Set(f"result->{name}", value))
            _encode(name, load, calibration, steps, weights)
        precomputations.append(statements)
    step_table = _annotated(
        c, "precompute_steps", steps, "how each of predict's coefficients follows from the counts"
    )
    return {
        "members": [members[node_id] for node_id in sorted(members)],
        "intercepts": precomputations[0],
        "others": precomputations[1],
        "table": trimmed_table.context(design, c) if program.trimmed_table else None,
        "steps": step_table,
        "weights": _annotated(
            c, "precompute_weights", weights, "the biases and weights of those sums, in order", INT32
        ),
        "next_step": c.next(step_table.table.type, "step"),
        "next_weight": c.next(INT32, "weight"),
        "real": real and _floating(real),
    }


def _intercepts_first(design: Design) -> tuple[list[int], list[int]]:
    """The stored coefficients that a zero changes, and the others."""
    intercepts = [intercept_of(design, k) for k in range(len(design.outputs))]
    stored = (
        node_id for node_id, node in enumerate(design.obligation.graph.nodes) if isinstance(node, Stored)
    )
    return intercepts, [node_id for node_id in stored if node_id not in intercepts]


def _role(design: Design, node_id: int) -> str:
    """What a stored coefficient multiplies on its way to an output, by Horner's rule."""
    graph, factors = design.obligation.graph, []
    while node_id not in graph.outputs:
        user = graph.users[node_id][0]
        if not isinstance(total := graph.nodes[user], Sum):
            break
        lefts = (graph.nodes[term.left] for term in total.terms if term.right == node_id)
        factors += [
            design.inputs[each.index].name if isinstance(each, Read) else "a computed value" for each in lefts
        ]
        node_id = user
    role = f"the weight of {' * '.join(factors)}" if factors else "the intercept"
    several = len(graph.outputs) > 1 and node_id in graph.outputs
    return f"{role} of {design.outputs[graph.outputs.index(node_id)].name}" if several else role


def _encode(name: str, load: Load, calibration: Calibration, steps: Lines, weights: Lines) -> None:
    """Adds a coefficient's lines to both tables. An operand is a count's place, or one past the last."""
    operands = [each.index if isinstance(each, Clamp) else load.counts for each in load.precomputation]
    names = [
        *(f"count[{index}] ({each.name})" for index, each in enumerate(calibration.parameters)),
        "the sum before",
    ]
    sums = [each for each in load.precomputation if isinstance(each, Accumulate)]
    steps.append(
        ([len(sums)], f"{name} is {'one sum' if len(sums) == 1 else f'the last of {len(sums)} sums'}")
    )
    for number, total in enumerate(sums, 1):
        label = name if len(sums) == 1 else f"{name}, sum {number}"
        steps.append(([len(total.terms)], f"{label}: a bias, and so many terms"))
        weights.append(
            ([_as_int32(total.bias >> 32), _as_int32(total.bias)], f"{label}: the bias, high half first")
        )
        for term in total.terms:
            operand, weighted = operands[term.left], term.right is None
            factor = "a weight" if weighted else names[-1]
            steps.append(([operand, int(not weighted)], f"  + {names[operand]} * {factor}"))
            weights += [([term.weight], f"  the weight of {names[operand]}")] * weighted
        steps.append(([total.shift], "  shifted right by so many bits"))


def _as_int32(number: int) -> int:
    return (number + 2**31) % 2**32 - 2**31


def _floating(design: FloatDesign) -> dict[str, Any]:
    program, groups = design.program, _intercepts_first(design)
    intercepts, others = (
        [statement for node_id in node_ids for statement in _float_precomputation(program, node_id)]
        for node_ids in groups
    )
    members = [
        Let("float", stored_name(program, node_id), "", ctext.comment(_role(design, node_id)))
        for node_id in sorted(groups[0] + groups[1])
    ]
    return {"members": members, "intercepts": intercepts, "others": others}


def _float_precomputation(program: FloatProgram, node_id: int) -> Iterator[Statement]:
    stored, member = program.nodes[node_id], stored_name(program, node_id)
    assert isinstance(stored, Stored)
    names: list[str] = []
    for node in stored.nodes:
        if isinstance(node, Read):
            names.append(f"(float)count[{node.index}]")
            continue
        assert isinstance(node, Sum)
        value = floating.sum_of(node, names.__getitem__)
        names.append(f"{member}_{len(names)}")
        last = len(names) == len(stored.nodes)
        yield Set(f"result->{member}", value) if last else Let("const float", names[-1], value)
