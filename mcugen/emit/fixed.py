"""A FixedProgram as straight-line C."""

from collections.abc import Sequence
from functools import cached_property

from mcugen.check.entry_points import always_clamped
from mcugen.emit import halves
from mcugen.emit.code import FunctionBody, Let, Set, Statement, let, limit, stored_name
from mcugen.emit.lookup import lookup
from mcugen.emit.primitives import Primitives
from mcugen.emit.tree_keys import fixed_sums
from mcugen.ir.integers import bits, local_type, shifted, within
from mcugen.ir.operations import Accumulate, Clamp, ForestSum, Load, Lookup, Product
from mcugen.spec.design import FixedDesign
from mcugen.support import ctext
from mcugen.targets.primitives import ClampField, ClampUse, Store
from mcugen.targets.value import Value, constant

_INDEXES = "what indexes a table is always checked"


class FixedCode:
    """Each operation is computed where it is first needed, which keeps few values in registers at once."""

    def __init__(self, design: FixedDesign, c: Primitives) -> None:
        self.program, self.proof, self.inputs, self.c = design.program, design.proof, design.inputs, c
        self.design, self.body = design, FunctionBody()
        self.values: dict[int, Value] = {}
        self.lookups: dict[tuple[object, ...], str] = {}
        self.forest = next((each.forest for each in self.program.nodes if isinstance(each, ForestSum)), None)
        self.sums = 0
        self.crowded = len(self.inputs) > 1
        self.for_speed = design.options.optimize == "speed"
        self.always_clamped = always_clamped(self.program)
        if self.always_clamped:
            self.body.statements += [
                Let("bool", "unreported", "true"),
                Let("bool *const", "indexes_ok", "(ok != NULL) ? ok : &unreported", _INDEXES),
            ]

    def unrolled(self) -> FunctionBody:
        statements = self.body.statements
        for node_id, operation in enumerate(self.program.nodes):
            if isinstance(operation, Clamp) and not self.is_used(node_id):
                note = "no weight; only its range is checked"
                statements.append(Let("", "", self.read(operation).code, note, "drop"))
        if self.forest and self.forest.merged_tree is not None:
            self.body.results, self.body.chooses = self.forest_sums, True
        else:
            self.finish([self.value(node_id) for node_id in self.program.outputs])
        return self.body

    def finish(self, outputs: list[Value]) -> None:
        for k, (node_id, value) in enumerate(zip(self.program.outputs, outputs, strict=True)):
            result = self.c.offset(value, self.program.offset_of(node_id))
            finer = self.program.gain_of(node_id).bit_length() - 1  # bits, where the field has a finer step
            if finer and result.bits <= 32 < self.design.outputs[k].type.bits and self.c.tuned(Store()):
                result = let(self.body.statements, f"coarse{k + 1}", result, f"in units of 2^{finer} steps")
                self.body.stores[k] = halves.store(self.c, self.design.outputs[k], result, finer)
            else:
                result = self.c.shift(result, -finer)
            self.body.results.append(result)

    def is_used(self, node_id: int) -> bool:
        """A term whose weight rounds to zero reads nothing."""
        if self.forest and isinstance(self.program.nodes[node_id], Clamp):
            return self.walks_trees  # which checks every input
        for user in self.program.users[node_id]:
            operation = self.program.nodes[user]
            if isinstance(operation, Accumulate) and not any(
                term.weight and node_id in (term.left, term.right) for term in operation.terms
            ):
                continue
            if user in self.program.outputs or self.is_used(user):
                return True
        return False

    @property
    def walks_trees(self) -> bool:
        """Whether the answer needs any of the trees' sums."""
        assert self.forest
        sums = (node_id for node_id, each in enumerate(self.program.nodes) if isinstance(each, ForestSum))
        needed = (node_id in self.program.outputs or self.is_used(node_id) for node_id in sums)
        return self.forest.merged_tree is not None or any(needed)

    def value(self, node_id: int) -> Value:
        if node_id not in self.values:
            match self.program.nodes[node_id]:
                case Clamp() as clamp:
                    name = f"u_{self.inputs[clamp.index].word}"
                    self.values[node_id] = let(self.body.statements, name, self.read(clamp))
                case Accumulate() as accumulate:
                    self.values[node_id] = self.sum(node_id, accumulate)
                case Load():
                    reach = self.proof.ranges[node_id]
                    self.values[node_id] = Value(
                        f"cal->{stored_name(self.program, node_id)}", reach, local_type(reach)
                    )
                case Lookup() as curve:
                    result = self.curve(node_id, curve, self.value(curve.operand))
                    self.values[node_id] = let(self.body.statements, f"curve{node_id}", result)
                case ForestSum(index=index):
                    self.values[node_id] = let(
                        self.body.statements, f"tally{index + 1}", self.forest_sums[index]
                    )
        return self.values[node_id]

    @cached_property
    def forest_sums(self) -> list[Value]:
        """Walk the trees, once for all their sums."""
        assert self.forest
        return fixed_sums(self.design, self.forest.run, self.read, self.c, self.body)

    def read(self, clamp: Clamp) -> Value:
        field = self.inputs[clamp.index]
        ends = ", ".join(field.macro(self.c.prefix, fact) for fact in ("MIN", "MAX"))
        origin = clamp.low + clamp.zero
        if clamp.shift or not within((origin, origin), field.type.range):
            origin = clamp.low
        use = ClampUse(clamp.low, clamp.high, origin)
        primitive = ClampField(field.type, (use,), self.for_speed, self.crowded)
        held = self.c.clamp(f"x->{field.member}", primitive, ends, self.flag([clamp]))
        return self.c.offset(self.c.shift(held, clamp.shift), -clamp.zero)

    def flag(self, clamps: Sequence[Clamp]) -> str:
        """The pointer that a range check of these inputs clears. `ok` is null in predict_unchecked."""
        return "indexes_ok" if any(clamp.index in self.always_clamped for clamp in clamps) else "ok"

    def curve(self, node_id: int, operation: Lookup, operand: Value) -> Value:
        """Equal tables share one function."""
        table, horner = operation.table, self.proof.totals[node_id]
        key = (*vars(table).values(), horner)
        if key not in self.lookups:
            function = lookup(f"curve{len(self.lookups) + 1}", table, horner, self.c, self.for_speed)
            self.body.functions.append(function)
            self.lookups[key] = function.name
        argument, reach = operand.to(local_type((table.first, table.last))), self.proof.ranges[node_id]
        return Value(f"{self.lookups[key]}({argument})", reach, local_type(reach))

    def sum(self, node_id: int, accumulate: Accumulate) -> Value:
        self.sums += 1
        number, reach, statements = self.sums, self.proof.totals[node_id][0], self.body.statements
        note = f"{bits(*reach)} bits, in units of {ctext.figure(accumulate.unit, 6)}"
        name, terms = f"sum{number}", [term for term in accumulate.terms if term.weight]
        begun = halves.begin(self.c, name, reach, accumulate.bias, list(map(self.factors, terms)), note)
        if not begun:
            start, terms = self.start(accumulate)
            begun = self.c.begin(name, reach, start, note)
        declaration, total = begun
        statements.append(declaration)
        self.add_terms(total, terms)
        result = self.c.narrow(total, accumulate.shift)
        held = Value(f"h{number}", self.proof.ranges[node_id])
        if held.range == result.range:
            return let(statements, held.code, result)
        statements.append(Let(result.type, f"z{number}", result.to(result.type)))
        statements += limits(Value(f"z{number}", result.range), accumulate)
        return let(statements, held.code, Value(f"z{number}", held.range, result.type))

    def start(self, accumulate: Accumulate) -> tuple[Value, list[Product]]:
        """What a sum starts from, which is its bias or else a stored value, and the terms that are left."""
        terms = [term for term in accumulate.terms if term.weight]
        for first in terms[:1]:
            stored = isinstance(self.program.nodes[first.left], Load)
            if stored and first.is_just(first.left) and not accumulate.bias:
                for node_id in (term.right for term in terms[1:2] if term.right is not None):
                    self.value(node_id)  # first, or the loaded value would hold registers meanwhile
                return self.value(first.left), terms[1:]
        return constant(accumulate.bias), terms

    def add_terms(self, total: Value, terms: list[Product]) -> None:
        for term in terms:
            adding = self.product(total, term)
            self.body.statements.append(
                self.c.settled(adding, total) if len(self.program.terms) > 1 else adding
            )

    def factors(self, term: Product) -> halves.Factors:
        ranges = self.proof.ranges
        right = _weight(term)[0] if term.right is None else Value("", ranges[term.right])
        return Value("", shifted(ranges[term.left], term.shift)), right, term.truncation

    def product(self, total: Value, term: Product) -> Set:
        weight, left_shift = _weight(term)
        right = weight if term.right is None else self.value(term.right)
        left = self.c.shift(self.value(term.left), term.shift)
        return self.c.multiply_add(total, left, right, term.weight < 0, left_shift, term.truncation)


def _weight(term: Product) -> tuple[Value, int]:
    """Its magnitude without its low bytes that are zero, and the left shift that stands for those."""
    size = abs(term.weight)
    trailing_zeros = (size & -size).bit_length() - 1
    left_shift = 0 if term.truncation else trailing_zeros // 8 * 8
    return constant(size >> left_shift), left_shift


def limits(value: Value, accumulate: Accumulate) -> list[Statement]:
    """Hold a variable within a sum's limits, leaving out a test that can never be true."""
    low, high, suffix = accumulate.low, accumulate.high, value.type.suffix
    return limit(
        value.code,
        ctext.integer(low) + suffix if low is not None and low > value.range[0] else None,
        ctext.integer(high) + suffix if high is not None and high < value.range[1] else None,
    )
