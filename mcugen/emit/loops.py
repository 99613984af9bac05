"""A Program as loops over tables in flash. Float and fixed point differ only in arithmetic."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from mcugen.emit.code import FunctionBody, Let, Scope, Set, Statement, let, repeat, stored_name
from mcugen.emit.primitives import Primitives
from mcugen.emit.schedule import Loop, schedule
from mcugen.ir.graph import Sum, Term
from mcugen.ir.integers import FLOAT, CType, cover
from mcugen.ir.operations import Accumulate, Product
from mcugen.spec.design import Design
from mcugen.targets.value import Value, constant

_MOST_UNROLLED = 16  # inputs, or terms of a layer's neuron
_MOST_KEPT = 32  # inputs; more are read afresh for each of a few outputs, which saves their stack
_FEW_OUTPUTS = 4  # Reading afresh checks each range again, so for speed only one output does it,
_MOST_KEPT_IN_LITTLE_RAM = 128  # unless an 8-bit chip would have to keep more inputs than this


class LoopConstants(NamedTuple):
    """One loop's constants, sum by sum."""

    biases: list[int | str]
    weights: list[int | str]
    layout: list[int]


class Loops(ABC):
    """Values live in the array v, and outputs in the array out."""

    slot_type: CType
    output_type: CType
    zero: int | str

    def __init__(self, design: Design, c: Primitives, body: FunctionBody) -> None:
        self.program, self.c, self.body = design.program, c, body
        self.plan = schedule(self.program)
        self.unrolling = _MOST_UNROLLED if design.options.optimize == "speed" else 2
        self.unrolled_reads = self.unrolling
        short_of_ram = c.bytewise and self.plan.reads > _MOST_KEPT_IN_LITTLE_RAM
        few = _FEW_OUTPUTS if short_of_ram or design.options.optimize == "size" else 1
        only = self.plan.work[0] if len(self.plan.work) == 1 else None
        self.streamed = (
            isinstance(only, Loop)
            and only.dense == range(self.plan.reads)
            and self.plan.reads > _MOST_KEPT
            and len(only.rows) <= few
        )

    @abstractmethod
    def read(self, node_id: int) -> str:
        """One input's value."""

    @abstractmethod
    def read_any(self) -> tuple[list[Statement], str]:
        """What must come before a loop over the inputs, and the value of input i in it."""

    @abstractmethod
    def function(self, node_id: int, operand: str) -> str: ...

    @abstractmethod
    def constants(self, node_id: int) -> tuple[int | str, Sequence[int | str]]:
        """A sum's bias and weights, as table entries."""

    @abstractmethod
    def begin(self, loop: Loop, bias: Value) -> Statement:
        """Declare `sum`."""

    @abstractmethod
    def add(self, loop: Loop, a: str, b: str | None, weight: Value | None) -> Statement: ...

    @abstractmethod
    def end(self, loop: Loop, number: int, statements: list[Statement]) -> Value:
        """From `sum` to the row's value."""

    def run(self) -> None:
        statements, count = self.body.statements, len(self.program.outputs)
        # Where a table says which output a sum is, the compiler cannot see that all are set.
        general = any(isinstance(work, Loop) and not work.dense for work in self.plan.work)
        statements.append(Let(self.output_type, f"out[{count}]", "{0}", kind="let" if general else "array"))
        self.body.stack = count * self.output_type.size
        if not self.streamed:
            statements.append(Let(self.slot_type, f"v[{self.plan.size}]", "", kind="array"))
            self.body.stack += self.plan.size * self.slot_type.size
            if self.plan.reads <= self.unrolled_reads:
                statements += [Set(f"v[{node_id}]", self.read(node_id)) for node_id in range(self.plan.reads)]
            else:
                before, value = self.read_any()
                statements += [*before, repeat("i", self.plan.reads, [Set("v[i]", value)])]
        pieces = (self.pieces(work) if isinstance(work, Loop) else [work] for work in self.plan.work)
        for number, work in enumerate(chain[Loop | int](*pieces), 1):
            if isinstance(work, Loop):
                self.loop(work, number)
            elif not self.program.nodes[work].operands:
                stored = f"({self.slot_type})cal->{stored_name(self.program, work)}"
                statements.append(Set(f"v[{self.plan.slots[work]}]", stored))
            else:
                (source,) = self.program.nodes[work].operands
                operand = f"v[{self.plan.slots[source]}]"
                statements.append(Set(f"v[{self.plan.slots[work]}]", self.function(work, operand)))

    def stream(self, name: str, entries: Sequence[int | str], note: str) -> Value:
        """A table that is read from start to end, and the expression for its next entry."""
        integers = [entry for entry in entries if isinstance(entry, int)]
        table = self.c.table(name, entries, note, None if integers else FLOAT)
        self.body.statements.append(Let(f"const {table.type} *", name, table.name))
        return Value(self.c.next(table.type, f"&{name}"), cover(integers or [0]), table.type)

    def pieces(self, loop: Loop) -> list[Loop]:
        """The loops that one of the schedule's is written as."""
        return [loop]

    def loop(self, loop: Loop, number: int) -> None:
        targets, tables = self.targets(loop), self.tables(loop)
        row = [self.begin(loop, self.stream(f"biases{number}", tables.biases, "one bias for each sum"))]
        weight = None
        if tables.weights:
            weight = self.stream(f"weights{number}", tables.weights, "the weights, sum by sum")
        note = "for each sum: a count of terms and their places in v, the same for products, its own place"
        entry = self.stream(f"layout{number}", tables.layout, note) if tables.layout else constant(0)
        row += (
            self.dense(loop, loop.dense, weight, number) if loop.dense else self.sparse(loop, entry, weight)
        )
        result = self.end(loop, number, row)
        if in_order(targets):
            row.append(self.store(result, targets, "row" * (len(targets) > 1), targets[0]))
        else:
            let(row, "place", entry)
            row.append(self.store(result, targets, "place", 0))
        self.body.statements.append(
            repeat("row", len(targets), row) if len(targets) > 1 else Scope("", "", row)
        )

    def targets(self, loop: Loop) -> list[int]:
        """Where each sum goes: to its slot, or as many places past the last slot as its output's index."""
        slots, size, outputs = self.plan.slots, self.plan.size, self.program.outputs
        return [slots[row] if row in slots else size + outputs.index(row) for row in loop.rows]

    def products(self, loop: Loop) -> list[Term | Product]:
        return [term for row in loop.rows for term in self.terms(row) if term.right is not None]

    def tables(self, loop: Loop) -> LoopConstants:
        targets, products = self.targets(loop), self.products(loop)
        weighted, ordered = any(term.weight != 1 for term in products), in_order(targets)
        biases, weights, layout = tables = LoopConstants([], [], [])
        for row, target in zip(loop.rows, targets, strict=True):
            bias, factors = self.constants(row)
            slots = [
                [self.plan.slots[p] for p in (t.left, t.right) if p is not None] for t in self.terms(row)
            ]
            plain = {used[0]: factor for used, factor in zip(slots, factors, strict=True) if len(used) == 1}
            biases.append(bias)
            weights += [plain.get(slot, self.zero) for slot in loop.dense or plain]
            weights += factors[len(plain) :] if weighted else []
            layout += [] if loop.dense else [len(plain), *plain]
            layout += [len(slots) - len(plain), *chain(*slots[len(plain) :])] if products else []
            layout += [] if ordered else [target]
        return tables

    def store(self, result: Value, targets: Sequence[int], index: str, first: int) -> Statement:
        """Put a sum's value at `first` + `index`, counted as `targets` are."""
        size = self.plan.size
        inside = Set(f"v[{plus(index, first)}]", result.to(self.slot_type))
        outside = Set(f"out[{plus(index, first - size)}]", result.to(self.output_type))
        if min(targets) < size <= max(targets):
            return Scope("if", f"{plus(index, first)} < {size}u", [inside], [outside])
        return inside if targets[0] < size else outside

    def sparse(self, loop: Loop, entry: Value, weight: Value | None) -> list[Statement]:
        """The terms, and then the products, that the layout's entries name."""
        counted = f"{entry.type} n = {entry.code}; n > 0u; n--"
        a, b = (Let(f"const {self.slot_type}", name, f"v[{entry.code}]") for name in "ab")
        row: list[Statement] = [
            Scope("for", counted, [a, self.add(loop, "a", None, weight)] if weight else [])
        ]
        if products := self.products(loop):
            own = weight if any(term.weight != 1 for term in products) else None
            row.append(Scope("for", counted, [a, b, self.add(loop, "a", "b", own)]))
        return row

    def terms(self, node_id: int) -> Sequence[Term | Product]:
        node = self.program.nodes[node_id]
        assert isinstance(node, Sum | Accumulate)
        return node.terms

    def dense(self, loop: Loop, slots: range, weight: Value | None, number: int) -> list[Statement]:
        """One weight for each of a run of slots."""
        if len(slots) <= self.unrolling:
            return [self.add(loop, f"v[{slot}]", None, weight) for slot in slots]
        before, value = self.read_any() if self.streamed else ([], f"v[{plus('i', slots.start)}]")
        return [*before, repeat("i", len(slots), [self.add(loop, value, None, weight)])]


def in_order(targets: Sequence[int]) -> bool:
    return list(targets) == list(range(targets[0], targets[0] + len(targets)))


def plus(index: str, offset: int) -> str:
    if not index:
        return str(offset)
    return f"{index} {'+' if offset > 0 else '-'} {abs(offset)}u" if offset else index
