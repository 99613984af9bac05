"""A few sums of many inputs, in one pass: each reading is checked and used at once, and never stored.

A scan multiplies (reading - low) >> down. The rest of a Clamp is exact in the constants: a left shift goes
into the weights, and the zero into the biases.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from mcugen.emit.code import Constants, Let, Set, Statement
from mcugen.emit.primitives import Primitives
from mcugen.ir.integers import (
    INT16,
    INT32,
    INT64,
    UINT32,
    UINT64,
    CType,
    Range,
    bits,
    cover,
    full_range,
    within,
)
from mcugen.ir.operations import Clamp
from mcugen.spec.fields import IntegerField
from mcugen.support import ctext
from mcugen.targets.primitives import Scan
from mcugen.targets.value import Value

_MOST_SUMS = 3  # in one pass; for more, a tile does better


class _Input(NamedTuple):
    field: IntegerField
    clamp: Clamp
    weights: list[int]  # one for each sum

    @property
    def down(self) -> int:
        return max(self.clamp.shift, 0)

    @property
    def greatest(self) -> int:
        """Of what is multiplied."""
        return (self.clamp.high - self.clamp.low) >> self.down


class Scans:
    """One for each type of field. `weights` are sum by sum, and `reach` is the range of all the sums."""

    def __init__(
        self,
        c: Primitives,
        fields: Sequence[IntegerField],
        clamps: Sequence[Clamp],
        biases: Sequence[int],
        weights: Sequence[int],
        reach: Range,
    ) -> None:
        self.c, self.sums, self.wide = c, len(biases), bits(*reach) > 32
        self.sum_type = UINT64 if self.wide else UINT32
        self.total = Value("", reach, self.sum_type)
        rows = [weights[start : start + len(fields)] for start in range(0, len(weights), len(fields))]
        self.starts = [
            bias - sum(weight * clamp.zero for weight, clamp in zip(row, clamps, strict=True))
            for bias, row in zip(biases, rows, strict=True)
        ]
        self.inputs: dict[CType, list[_Input]] = {}
        for field, clamp, *column in zip(fields, clamps, *rows, strict=True):
            scaled = [weight << max(-clamp.shift, 0) for weight in column]
            self.inputs.setdefault(field.type, []).append(_Input(field, clamp, scaled))
        # Assembly has registers for only one wide sum, and gains more than checking the inputs again costs.
        one_by_one = self.wide and all(c.tuned(self.primitive(each, 1)) for each in self.inputs)
        self.height = 1 if one_by_one else self.sums

    @property
    def suit(self) -> bool:
        return self.height <= _MOST_SUMS

    def primitive(self, field_type: CType, height: int) -> Scan:
        """Its weights take the narrowest type, unless a wider one gets it more assembly."""
        inputs = self.inputs[field_type]
        weights = cover([-1, *(weight for each in inputs for weight in each.weights)])
        part = max(sum(each.greatest * abs(each.weights[k]) for each in inputs) for k in range(self.sums))
        narrowest = next(each for each in (INT16, INT32, INT64) if within(weights, each.range))
        scan = Scan(
            field=field_type,
            count=len(inputs),
            packed=len(self.inputs) == 1,
            shifts=any(each.down for each in inputs),
            value_bits=bits(0, max(each.greatest for each in inputs)),
            weight=narrowest,
            weight_bits=bits(*weights),
            height=height,
            total=self.total,
            part_bits=bits(-1, part),
        )
        wider = replace(scan, weight=INT32) if narrowest == INT16 else scan
        return max(scan, wider, key=lambda each: len(self.c.tuned(each)))

    def statements(self, flag: str) -> list[Statement]:
        """What puts the sums in the array `sums`."""
        literals = ", ".join(f"{start % 2**self.sum_type.bits}u" for start in self.starts)
        note = "with every input at its low end"
        statements: list[Statement] = [Let(self.sum_type, f"sums[{self.sums}]", f"{{{literals}}}", note)]
        for field_type in self.inputs:
            scan = self.primitive(field_type, self.height)
            row_bits = sum(member.bits for member in scan.members.values()) + scan.height * scan.weight.bits
            row_type = CType(f"{self.c.prefix}_{field_type.word}_row_t", row_bits, signed=False)
            helper = self.helper(scan, row_type)
            for number, first in enumerate(range(0, self.sums, self.height), 1):
                table = self.table(f"{field_type.word}_rows{number}", scan, row_type, first)
                statements.append(Set("", f"{helper}(&sums[{first}], x, {table.name}, {flag})", kind="call"))
        return statements

    def helper(self, scan: Scan, row_type: CType) -> str:
        c = self.c
        u = Value("u", full_range(scan.value_bits, signed=False), Value("", scan.field.range).modular)
        weight = Value("", full_range(scan.weight_bits, signed=True), scan.weight)
        steps = [
            c.multiply_add(
                replace(self.total, code=f"sums[{k}]"),
                u,
                replace(weight, code=c.read(scan.weight, f"&row->weights[{k}]")),
            )
            for k in range(scan.height)
        ]
        return c.helper(
            Scan.kind,
            f"scan_{scan.field.word}",
            scan=scan,
            row_type=row_type,
            unsigned=u.has,
            reads={name: c.read(c_type, f"&row->{name}") for name, c_type in scan.members.items()},
            steps=steps,
            called_once=self.height == self.sums,
            tuned=c.tuned(scan),
            NAME=c.prefix.upper(),
        )

    def table(self, name: str, scan: Scan, row_type: CType, first: int) -> Constants:
        """With the weights of one pass, from sum number `first`."""
        inputs = self.inputs[scan.field]
        members = {
            "offset": [f"offsetof({self.c.input_type}, {each.field.member})" for each in inputs],
            "low": [ctext.integer(each.clamp.low) + scan.field.suffix for each in inputs],
            "span": [f"{each.clamp.high - each.clamp.low}u" for each in inputs],
            "down": [f"{each.down}u" for each in inputs],
        }
        weights = [[ctext.integer(each.weights[first + k]) for each in inputs] for k in range(scan.height)]
        heads = zip(*(members[member] for member in scan.members), strict=True)
        rows = [
            f"{{{', '.join(head)}, {{{', '.join(own)}}}}}" for head, *own in zip(heads, *weights, strict=True)
        ]
        note = f"for each input: {', '.join(scan.members)} and weights"
        table = self.c.table(name, rows, note, row_type, aligned=True)
        columns = [(member, c_type, members[member]) for member, c_type in scan.members.items()]
        columns += [(f"weights[{k}]", scan.weight, column) for k, column in enumerate(weights)]
        table.columns.extend(
            Constants(table.name, c_type, literals, "", member=member)
            for member, c_type, literals in columns
            if member != "offset"
        )
        return table
