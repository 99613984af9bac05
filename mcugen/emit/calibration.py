"""What templates/calibration.j2 needs: a cal's members, the tables that precompute them, and its limits."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from mcugen.emit import floating
from mcugen.emit.code import Let, Set, Statement, stored_name
from mcugen.emit.primitives import Primitives
from mcugen.ir.graph import Read, Stored, Sum
from mcugen.ir.integers import INT32, local_type
from mcugen.ir.operations import Accumulate, Clamp, Load
from mcugen.ir.program import FixedProgram, FloatProgram
from mcugen.model.calibration import Calibration
from mcugen.spec.design import Design, FixedDesign
from mcugen.spec.fields import Field, IntegerField
from mcugen.support import ctext
from mcugen.targets.value import Value

_SHORTEST_LEVER = 100  # a span point is at least the output's span over this from the zero
_FRACTION = 32  # bits, in the conversion of a known value


@dataclass(frozen=True)
class Known:
    """How one output's known value becomes counts of its trim. No promise rests on this: the limits do."""

    field: Field
    lever: int
    half: int  # of its step
    low: str  # the known values that some trim could reach
    high: str  # or for an integer, how far they go on
    scale: str
    offset: str


def context(design: Design, calibration: Calibration, c: Primitives) -> dict[str, Any]:
    parameters = calibration.parameters
    with c.collecting() as tables:
        limits = [number for each in parameters for number in (each.low, each.high, each.nominal)]
        table = c.table("limits", limits, "for each count: its least, its most and its nominal value", INT32)
        precompute = _fixed(design, c) if isinstance(design, FixedDesign) else _floating(design.program)
    return {
        "factory": calibration.factory,
        "trim": calibration.trim,
        "parameters": parameters,
        "first_trim": calibration.trim_indices(0)[0],
        "tables": tables,
        "limit": c.entry(table, "(3u * place) + which"),
        "to_int32": c.from_modular(Value("bits", INT32.range)).code,
        "knowns": [_known(design, calibration, k) for k in range(len(design.outputs))],
        **precompute,
    }


def _fixed(design: FixedDesign, c: Primitives) -> dict[str, Any]:
    program, real = design.program, design.real
    node_ids = [node_id for node_id, node in enumerate(program.nodes) if isinstance(node, Load)]
    members = [
        Let(
            local_type(design.proof.ranges[node_id]),
            stored_name(program, node_id),
            "",
            f"in units of {ctext.figure(program.nodes[node_id].format.scale, 6)}",
        )
        for node_id in node_ids
    ]
    steps, weights = _encoded(program, node_ids)
    note = "for each coefficient, its sums: each has terms (a count, and 1 for a product) and a shift"
    return {
        "members": members,
        "steps": (table := c.table("precompute_steps", steps, note)),
        "weights": c.table(
            "precompute_weights", weights, "for each sum: its bias in two halves, and its weights", INT32
        ),
        "next_step": c.next(table.type, "step"),
        "next_weight": c.next(INT32, "weight"),
        "real": real and _floating(real.program),
    }


def _encoded(program: FixedProgram, node_ids: Sequence[int]) -> tuple[list[int], list[int]]:
    """An operand is a count's place. One past the last stands for the sum before."""
    steps, weights = list[int](), list[int]()
    for node_id in node_ids:
        load = program.nodes[node_id]
        assert isinstance(load, Load)
        operands = [each.index if isinstance(each, Clamp) else load.counts for each in load.precomputation]
        sums = [each for each in load.precomputation if isinstance(each, Accumulate)]
        steps.append(len(sums))
        for total in sums:
            steps.append(len(total.terms))
            weights += [_as_int32(total.bias >> 32), _as_int32(total.bias)]
            for term in total.terms:
                steps += [operands[term.left], int(term.right is not None)]
                weights += [term.weight] if term.right is None else []
            steps.append(total.shift)
    return steps, weights


def _as_int32(number: int) -> int:
    return (number + 2**31) % 2**32 - 2**31


def _floating(program: FloatProgram) -> dict[str, Any]:
    node_ids = [node_id for node_id, node in enumerate(program.nodes) if isinstance(node, Stored)]
    return {
        "members": [Let("float", stored_name(program, node_id), "") for node_id in node_ids],
        "statements": [
            statement for node_id in node_ids for statement in _float_precomputation(program, node_id)
        ],
    }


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


def _known(design: Design, calibration: Calibration, k: int) -> Known:
    field, output = design.outputs[k], design.model.outputs[k]
    zero, pivot, _ = (calibration.parameters[node_id] for node_id in calibration.trim_indices(k))
    low, high = (pivot.origin + end * pivot.step for end in (pivot.low + zero.low, pivot.high + zero.high))
    lever = max(int((output.max - output.min) / pivot.step / _SHORTEST_LEVER), 1)
    if not isinstance(field, IntegerField):
        return Known(
            field,
            lever,
            0,
            ctext.single(low),
            ctext.single(high),
            ctext.single(1 / pivot.step),
            ctext.single(pivot.origin),
        )
    least = math.ceil(low / field.step)
    length = max(math.floor(high / field.step) - least, 0)
    scale = min(round(field.step / pivot.step * 2**_FRACTION), 2**63)
    offset = min(round((least * field.step - pivot.origin) / pivot.step), 2**30)
    half = min(int(field.step / pivot.step / 2), 2**30)
    first = f"({least}LL)" if -(2**63) < least < 0 else f"{least % 2**64}ULL"
    return Known(field, lever, half, first, f"{length}ULL", f"{scale}ULL", str(offset))
