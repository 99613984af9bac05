"""Operations as C expressions that mean the same on every compiler.

Sums are unsigned, so they wrap by definition, and become signed only through a helper. Where a header
is tuned for a chip that gains by it, an operation becomes a function with assembly beside that expression.
"""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from mcugen.emit.code import Constants, Let, Set
from mcugen.ir.integers import (
    FLOAT,
    UINT32,
    UINT64,
    CType,
    Range,
    cover,
    full_range,
    shifted,
    storage,
    stored_type,
    within,
)
from mcugen.support import ctext
from mcugen.targets.chips import TARGETS
from mcugen.targets.primitives import (
    ClampField,
    Dot,
    MultiplyAdd,
    Next,
    Primitive,
    Settle,
    Shift,
    WindowSums,
)
from mcugen.targets.target import Target, Tuned
from mcugen.targets.value import Value, constant

LONGEST_DOT = 7  # two runs of this many, and the sum, fit the FPU's sixteen scratch registers


def _tag(value: Value) -> str:
    return f"{'s' if value.signed else 'u'}{8 * value.bytes}"


def _parameter(name: str, like: Value) -> Value:
    """Any value with as many bytes."""
    return Value(name, full_range(8 * like.bytes, like.signed))


def _signed_above(truncation: int, value: Value) -> Value:
    """With a range so wide that its sign is not in the part below a truncation."""
    low, high = value.range
    return (
        replace(value, range=(min(low, -1 - (1 << truncation)), high))
        if value.signed and truncation
        else value
    )


def _holds(c_type: CType, *values: Value) -> bool:
    return all(within(value.range, c_type.range) for value in values)


class Primitives:
    """Collects the helpers and tables that the expressions it hands out need."""

    def __init__(
        self, prefix: str, targets: Sequence[Target], portable: bool = False, input_type: str = ""
    ) -> None:
        self.input_type = input_type or f"{prefix}_input_t"  # the struct that predict takes
        self.prefix, self.targets, self.portable = prefix, targets, portable
        self.with_assembly = () if portable else targets
        self.bytewise = any(target.bytewise for target in targets)
        self.helpers: dict[str, dict[str, Any]] = {}
        self.tables: list[Constants] = []
        self.table_prefix = ""
        self.aligns = False  # whether any table must start on a word boundary
        self.sum_types: set[CType] = set()  # those that a target's template defines

    def tuned(self, primitive: Primitive) -> list[Tuned]:
        """The targets' own bodies for a primitive, each once."""
        bodies: list[Tuned] = []
        for target in TARGETS:
            body = target.require(primitive, self.portable)
            body = body or (target.tune(primitive) if target in self.with_assembly else None)
            if body and body not in bodies:
                bodies.append(body)
        return bodies

    def context(self) -> dict[str, Any]:
        """What primitives.j2 needs. `preambles` has the kinds of helper that each template serves."""
        preambles: dict[str, list[str]] = {target.template: [] for target in self.targets if target.template}
        for helper in self.helpers.values():
            for body in helper.get("tuned", ()):
                preambles.setdefault(body.template, []).append(helper["kind"])
        return {
            "helpers": list(self.helpers.values()),
            "preambles": preambles,
            "sum_types": sorted(self.sum_types),
            "portable": self.portable,
            "aligns": self.aligns,
        }

    def helper(self, kind: str, name: str, **details: Any) -> str:
        """Helpers that differ only in their types or their tuned bodies are told apart by a number."""
        for number in itertools.count(1):
            full = f"{self.prefix}_{name}{f'_{number}' if number > 1 else ''}"
            known = self.helpers.setdefault(full, {"kind": kind, "name": full, **details})
            if all(known.get(key) == details.get(key) for key in ("type", "tuned")):
                break
        return full

    # ---- shifts and narrowing ----

    def floor_shift(self, value: Value, amount: int | str) -> Value:
        """value / 2^amount, rounded down. A variable amount leaves the range as it is."""
        result = shifted(value.range, amount) if isinstance(amount, int) else value.range
        if amount == 0:
            return value
        if isinstance(amount, int) and amount >= max(storage(value.bits), 16):  # C leaves that undefined
            amount = max(storage(value.bits), 16) - 1
            if not value.signed:
                return constant(0)
        if not value.signed:
            return Value(f"({value.code} >> {amount})", result)
        c_type = value.modular_signed
        name = self.helper("floor", f"floor_{c_type.word}", type=c_type)
        return Value(f"{name}({value.to(c_type)}, {amount})", result, c_type)

    def from_modular(self, total: Value) -> Value:
        """The value of an unsigned expression of type `total.modular`."""
        if not total.signed:
            return Value(
                total.code if total.code.isidentifier() else f"({total.code})", total.range, total.modular
            )
        signed = total.modular_signed
        name = self.helper("signed", f"to_{signed.word}", type=signed, unsigned=total.modular)
        return Value(f"{name}({total.code})", total.range, signed)

    def narrow(self, total: Value, amount: int = 0, keep: int | None = None) -> Value:
        """A modular sum's value >> amount, or only its `keep` low bits."""
        result = Value("", (0, (1 << keep) - 1) if keep is not None else shifted(total.range, amount))
        if tuned := self.tuned(Shift(total, amount, result)):
            shift = f"_sh{'r' if amount > 0 else 'l'}{abs(amount)}" if amount else ""
            source = total.has or total.modular
            name = self.helper(
                Shift.kind,
                f"{_tag(result)}_of_{_tag(total)}{'_sum' * (source != total.modular)}{shift}",
                type=result.type,
                source=source,
                amount=amount,
                portable=self._narrowed(_parameter("v", total), amount, _parameter("", result)).to(
                    result.type
                ),
                tuned=tuned,
            )
            value = Value(f"{name}({total.code})", result.range, result.type)
        else:
            value = self._narrowed(total, amount, result)
        if keep is None:
            return Value(value.code, result.range, value.has)
        return Value(f"({value.code} & {result.range[1]}u)", result.range)

    def _narrowed(self, total: Value, amount: int, result: Value) -> Value:
        if amount >= 0:
            return self.floor_shift(self.from_modular(total), amount)
        wide = max(total, result, key=lambda value: value.bits).modular
        scaled = f"({self.from_modular(total).to(wide)} << {-amount})"
        return (
            self.from_modular(replace(result, code=scaled))
            if total.signed
            else Value(scaled, result.range, wide)
        )

    def shift(self, value: Value, amount: int, keep: int | None = None) -> Value:
        """The same for any value."""
        if amount == 0 and keep is None:
            return value
        if amount > 0 and keep is None and not self.bytewise:
            return self.floor_shift(value, amount)
        return self.narrow(Value(value.to(value.modular), value.range), amount, keep)

    def add(self, a: Value, b: Value, result: Range, operator: str = "+") -> Value:
        """a + b or a - b, which is known to lie in `result`."""
        total = Value("", result)
        signed = total.modular_signed
        if total.signed and _holds(signed, a, b):
            return Value(f"({a.to(signed)} {operator} {b.to(signed)})", result, signed)
        return self.from_modular(Value(f"{a.to(total.modular)} {operator} {b.to(total.modular)}", result))

    def offset(self, value: Value, number: int) -> Value:
        """value + number. It wraps, since predict_unchecked may take a value out of its range."""
        if not number:
            return value
        total = Value("", (value.range[0] + number, value.range[1] + number))
        a, b = (each.to(total.modular) for each in (value, constant(abs(number))))
        return self.from_modular(replace(total, code=f"{a} {'+' if number > 0 else '-'} {b}"))

    # ---- products ----

    def begin(self, name: str, total: Range, start: Value, note: str = "") -> tuple[Let, Value]:
        """Declare a sum."""
        value = Value(name, total)
        own = (target.sum_type(self.prefix, value.bytes) for target in self.with_assembly)
        c_type = next(filter(None, own), value.modular)
        if c_type != value.modular:
            self.sum_types.add(c_type)
        first = self.wrapped(start.range[0], value, c_type) if start.literal else start.to(c_type)
        return Let(c_type, name, first, note), Value(name, total, c_type)

    @staticmethod
    def wrapped(number: int, total: Value, c_type: CType) -> str:
        """A sum only matters modulo its width, but a narrower literal may not fit."""
        size = abs(number) % 2 ** max(32, storage(total.bits))
        literal = f"({c_type}){size}u" if size >> 16 and c_type != UINT32 else f"{size}u"
        return f"({c_type})0 - {literal}" if number < 0 else literal

    def multiply_add(
        self,
        total: Value,
        a: Value,
        b: Value,
        subtract: bool = False,
        left_shift: int = 0,
        truncation: int = 0,
    ) -> Set:
        """Add a * b * 2^left_shift to a sum. Product explains truncation. A shift of -8 needs a byte b."""
        if truncation and not all(target.has_multiplier for target in self.targets):
            return self._in_two_parts(total, a, b, subtract, truncation)
        operator = "-" if subtract else "+"
        tuned = self.tuned(
            MultiplyAdd(
                total,
                _signed_above(truncation, a),
                _signed_above(truncation, b),
                subtract,
                left_shift,
                truncation,
            )
        )
        if not tuned:
            product = self._product(total.modular, a, b, left_shift, truncation)
            return Set(
                total.code,
                product if total.has == total.modular else f"({total.has})({product})",
                f"{operator}=",
            )
        a, b = _signed_above(truncation, a), _signed_above(truncation, b)
        x, y = _parameter("a", a), _parameter("b", b)
        portable = f"({self._product(total.modular, x, y, left_shift, truncation)})"
        factor = f"k{8 * b.bytes}" if b.literal else _tag(b)
        shape = (
            f"_sh{'l' if left_shift > 0 else 'r'}{abs(left_shift)}"
            if left_shift
            else f"_cut{truncation}"
            if truncation
            else ""
        )
        name = self.helper(
            MultiplyAdd.kind,
            f"{'sub' if subtract else 'add'}{8 * total.bytes}_{_tag(a)}_{factor}{shape}",
            type=total.has,
            a=x,
            b=y,
            literal=b.literal,
            operator=operator,
            left_shift=left_shift,
            truncation=truncation,
            portable=portable if total.has == total.modular else f"({total.has}){portable}",
            tuned=tuned,
        )
        return Set(total.code, f"{name}({total.code}, {a.to(x.type)}, {b.to(y.type)})")

    def _in_two_parts(self, total: Value, a: Value, b: Value, subtract: bool, truncation: int) -> Set:
        """A product with a truncation, as the two plain products that it stands for."""
        name = total.code
        for x, y in self._parts(a, b, truncation):
            step = self.multiply_add(total, x, y, subtract)
            done = step.value if step.operator == "=" else f"({total.code} {step.operator[0]} ({step.value}))"
            total = replace(total, code=done)
        return Set(name, done)

    def _parts(self, a: Value, b: Value, truncation: int) -> list[tuple[Value, Value]]:
        mask = (1 << truncation) - 1
        upper = constant(b.range[0] >> truncation) if b.literal else self.floor_shift(b, truncation)
        lower = (
            constant(b.range[0] & mask) if b.literal else Value(f"({b.to(b.modular)} & {mask}u)", (0, mask))
        )
        return [(a, upper), (self.floor_shift(a, truncation), lower)]

    def _product(self, modular: CType, a: Value, b: Value, left_shift: int, truncation: int) -> str:
        if truncation:
            return " + ".join(self._product(modular, *pair, 0, 0) for pair in self._parts(a, b, truncation))
        if b.literal and modular == UINT32 and left_shift >= 0:
            return f"{a.to(modular)} * {(b.range[0] << left_shift) % 2**32}u"
        product = Value("", cover([x * y for x in a.range for y in b.range]))
        if left_shift < 0 or (modular == UINT64 and product.bits <= 32):  # in the narrowest exact type
            product = replace(product, code=f"{a.to(product.modular)} * {b.to(product.modular)}")
            code = self.floor_shift(self.from_modular(product), max(-left_shift, 0)).to(modular)
        else:
            code = f"{a.to(modular)} * {b.to(modular)}"
        return f"({code} << {left_shift})" if left_shift > 0 else code

    def dot(self, count: int, values: str, weights: str) -> Set:
        """Add the products of the next floats at two pointers to `sum`. Both pointers move on."""
        name = self.helper(
            Dot.kind,
            f"dot{count}",
            count=count,
            next=self.next(FLOAT, "weights"),
            tuned=self.tuned(Dot(count)),
        )
        return Set("sum", f"{name}(sum, &{values}, &{weights})")

    # ---- inputs ----

    def clamp(self, field: str, clamp: ClampField, ends: str, flag: str) -> Value:
        """clamp(field) - low, clearing *flag if the field is out of range. `ends` is low and high in C."""
        result, (use,) = clamp.result, clamp.uses
        returned = Value("", full_range(max(storage(result.bits), 16), signed=False)).type
        narrower = f"_to_u{returned.bits}" if returned.bits < clamp.field.bits else ""
        name = f"{self.prefix}_clamp_{clamp.field.word}{narrower}"
        if known := self.helpers.get(name):  # one function serves all the inputs of its type
            clamp = replace(clamp, uses=(*known["uses"], use))
        tuned = self.tuned(clamp)
        by_pointer = any(body.by_pointer for body in tuned)
        self.helpers[name] = vars(clamp) | {
            "kind": ClampField.kind,
            "name": name,
            "type": returned,
            "modular": Value("", clamp.field.range).modular,
            "by_pointer": by_pointer,
            "tuned": tuned,
        }
        origin = ctext.integer(use.origin) + clamp.field.suffix
        return Value(f"{name}({'&' * by_pointer}{field}, {ends}, {origin}, {flag})", result.range, returned)

    def settled(self, step: Set, total: Value) -> Set:
        """The same step, pinned to its place where registers are scarce."""
        tuned = self.tuned(Settle())
        if not tuned or step.operator == "=" or total.modular != UINT32:
            return step
        name = self.helper(Settle.kind, "settle", tuned=tuned)
        return Set(step.target, f"{name}({step.target} {step.operator[0]} ({step.value}))")

    def fence(self) -> list[Let]:
        """Keep the compiler from copying what follows into the branches that come before."""
        return [] if self.portable else [Let("", "", f"{self.helper('fence', 'fence')}()", kind="call")]

    def window(self, sums: WindowSums) -> list[Tuned]:
        """The tuned bodies for a stream's own template, which defines the helper."""
        tuned = self.tuned(sums)
        self.helper(sums.kind, "add", tuned=tuned)
        return tuned

    # ---- tables in flash ----

    @contextmanager
    def collecting(self, prefix: str = "") -> Iterator[list[Constants]]:
        """The tables of one function. The prefix keeps their names apart from another's."""
        self.tables, self.table_prefix = [], prefix
        yield self.tables

    def table(
        self,
        name: str,
        entries: Sequence[int | str],
        note: str,
        c_type: CType | None = None,
        aligned: bool = False,
    ) -> Constants:
        """Integers get the narrowest type that holds them; literals need `c_type`."""
        c_type = c_type or stored_type(cover(entry for entry in entries if isinstance(entry, int)))
        literals = [
            ctext.integer(entry) + c_type.suffix if isinstance(entry, int) else entry for entry in entries
        ]
        self.aligns |= aligned
        self.tables.append(
            Constants(f"{self.prefix}_{self.table_prefix}{name}", c_type, literals, note, aligned)
        )
        return self.tables[-1]

    def next(self, c_type: CType, pointer: str) -> str:
        """The entry at a pointer into a table, given that pointer's address. The pointer moves on."""
        name = self.helper(Next.kind, f"next_{c_type.word}", type=c_type, tuned=self.tuned(Next(c_type)))
        return f"{name}({pointer})"

    def read(self, c_type: CType, address: str) -> str:
        """The value at an address in a table."""
        name = self.helper("entry", f"read_{c_type.word}", type=c_type, next=self.next(c_type, "&entry"))
        return f"{name}({address})"

    def entry(self, table: Constants, index: str) -> str:
        return self.read(table.type, f"&{table.name}[{index}]")
