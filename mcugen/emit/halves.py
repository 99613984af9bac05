"""Values of over 32 bits as two halves, for a compiler that would move each whole one through the stack."""

from collections.abc import Sequence

from mcugen.emit.code import Let
from mcugen.emit.primitives import Primitives
from mcugen.ir.integers import UINT32, Range
from mcugen.spec.fields import IntegerField
from mcugen.targets.primitives import MultiplyAdd, Store
from mcugen.targets.value import Value, constant

Factors = tuple[Value, Value, int]
"""Of a product: a, b and the truncation. Only the ranges of a and b matter."""


def begin(
    c: Primitives, name: str, reach: Range, bias: int, products: Sequence[Factors], note: str = ""
) -> tuple[Let, Value] | None:
    """Declare a sum in halves, where a target has a type for it and assembly for each of its products."""
    total = Value(name, reach)
    if not all(target.has_multiplier for target in c.targets):
        return None
    for target in c.with_assembly:
        if not (c_type := target.halves_type(c.prefix, total.bytes)):
            continue
        if all(target.tune(MultiplyAdd(total, a, b, False, 0, cut)) for a, b, cut in products):
            c.sum_types.add(c_type)
            start = f"(uint64_t){'0 - ' * (bias < 0)}{abs(bias) % 2**64}u"
            first = f"{c_type.word.upper()}({start})"
            return Let(c_type, name, first, note), Value(name, reach, c_type)
    return None


def store(c: Primitives, field: IntegerField, value: Value, left_shift: int) -> str:
    """A call that writes a variable times 2^left_shift to an output of 64 bits."""
    whole = c.from_modular(Value("((uint64_t)high << 32) | low", field.type.range)).code
    details = {"type": field.type, "whole": whole, "tuned": c.tuned(Store())}
    name = c.helper(Store.kind, f"store_{field.type.word}", **details)
    low = c.shift(value, -left_shift, keep=32) if left_shift < 32 else constant(0)
    high = c.shift(value, 32 - left_shift)
    return f"{name}(&y->{field.member}, {low.to(UINT32)}, {high.to(UINT32)})"
