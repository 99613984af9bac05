"""For a looped header: which sums share a loop, and where in one array each value lives."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from mcugen.ir.graph import Read, Sum
from mcugen.ir.operations import Accumulate, Clamp
from mcugen.ir.program import Program

_MOST_TERMS = 4000  # in one loop, so that no table passes the 32,767 bytes that an AVR array can hold


@dataclass(frozen=True)
class Loop:
    """Sums that one loop computes. If `dense`, each has a weight for every slot in that range."""

    rows: tuple[int, ...]
    dense: range | None
    height: int = 0  # of a tile of sums that are added up side by side, if they are
    truncation: int = 0  # a tile sums this many low bits of each weight apart from the rest


@dataclass(frozen=True)
class Schedule:
    slots: dict[int, int]  # by node; outputs have none
    size: int
    reads: int  # the first so many nodes and slots are inputs
    work: tuple[Loop | int, ...]  # after the inputs: loops, and single functions


def schedule(program: Program) -> Schedule:
    slots = _slots(program)

    def kind(node_id: int) -> object:
        node = program.nodes[node_id]
        return (node.low, node.high) if isinstance(node, Sum | Accumulate) else node_id

    work: list[Loop | int] = []
    reads = sum(isinstance(node, Read | Clamp) for node in program.nodes)
    for key, run in itertools.groupby(range(reads, len(program.nodes)), kind):
        work += [key] if isinstance(key, int) else _loops(program, list(run), slots)
    return Schedule(slots, max(slots.values(), default=0) + 1, reads, tuple(work))


def _slots(program: Program) -> dict[int, int]:
    """Shared values keep their slots. A second factor gives its slot back once its one user has run."""
    inner = {
        right
        for _, right in program.products
        if len(program.users[right]) == 1 and isinstance(program.nodes[right], Sum | Accumulate)
    }
    shared = (
        node_id
        for node_id in range(len(program.nodes))
        if node_id not in inner and node_id not in program.outputs
    )
    slots = {node_id: slot for slot, node_id in enumerate(shared)}
    first, taken = len(slots), set[int]()
    for node_id, node in enumerate(program.nodes):
        taken -= {slots[operand] for operand in node.operands if operand in inner}
        if node_id in inner:
            slots[node_id] = next(slot for slot in itertools.count(first) if slot not in taken)
            taken.add(slots[node_id])
    return slots


def _loops(program: Program, run: list[int], slots: dict[int, int]) -> Iterator[Loop]:
    """Split a run into layers, unless it has products, which only the general loop can do anyway."""
    sums = {node_id: node for node_id in run if isinstance(node := program.nodes[node_id], Sum | Accumulate)}
    general = any(term.right is not None for node in sums.values() for term in node.terms)
    groups: list[list[int]] = [[]]
    terms = 0
    for node_id, node in sums.items():
        terms += len(node.terms)
        if groups[-1] and (terms > _MOST_TERMS or not (general or set(groups[-1]).isdisjoint(node.operands))):
            groups.append([])
            terms = len(node.terms)
        groups[-1].append(node_id)
    for rows in groups:
        used = [slots[term.left] for node_id in rows for term in sums[node_id].terms]
        span = range(min(used), max(used) + 1) if used and not general else None
        computed = span and all(slots.get(node_id) not in span for node_id in rows)
        yield Loop(
            tuple(rows), span if span and computed and len(span) * len(rows) <= 2 * len(used) else None
        )
