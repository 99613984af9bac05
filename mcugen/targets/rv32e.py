"""32-bit RISC-V with no multiplier, such as the CH32V003. Its compiler calls a routine for each product."""

from mcugen.ir.integers import limbs
from mcugen.targets.assembly import Commented, Lines
from mcugen.targets.digits import signed_digits
from mcugen.targets.primitives import MultiplyAdd, Primitive
from mcugen.targets.riscv import RiscV
from mcugen.targets.target import Tuned

_CONDITION = (
    "defined(__riscv) && !defined(__riscv_mul) && !defined(__riscv_zmmul) && (__riscv_xlen == 32)"
    " && defined(__GNUC__) && !defined({NAME}_PORTABLE)"
)
_ROUND = 4  # bits of a variable factor in one pass of the loop
_LIBRARY_BIT = 14  # instructions for each bit of a factor, in the compiler's routine for 64 bits


class Rv32e(RiscV):
    template = "targets/rv32e.j2"
    has_multiplier = False
    shifts_zones = True
    table_byte = 0.1
    pace = 2.5

    def tune(self, primitive: Primitive) -> Tuned | None:
        if (
            not isinstance(primitive, MultiplyAdd)
            or primitive.total.bits > 32
            or not 0 <= primitive.left_shift < 32
        ):
            return None
        a, b, left_shift = primitive.a, primitive.b, primitive.left_shift
        sign = -1 if primitive.subtract else 1
        if b.literal:
            details = {"lines": _by_constant(sign * b.range[0] << left_shift)}
            return Tuned(self.template, _CONDITION, details)
        swapped = a.bytes < b.bytes
        lines = _by_variable((a if swapped else b).signed, "sub" if primitive.subtract else "add", left_shift)
        return Tuned(self.template, _CONDITION, {"lines": lines, "swapped": swapped})

    def multiply_cost(
        self, a: int, b: int, total: int, left_shift: int, truncation: int, signed: bool
    ) -> float:
        if total > 32:
            return 20 + _LIBRARY_BIT * b
        scanned = a if limbs(a) < limbs(b) else b
        return limbs(scanned, _ROUND) * (3 * _ROUND + 2) + 2 * signed + bool(left_shift) + 1

    def weight_cost(
        self, a: int, weight: int, total: int, left_shift: int, truncation: int, signed: bool
    ) -> float:
        if total > 32:
            return self.multiply_cost(a, weight.bit_length(), total, left_shift, truncation, signed)
        return sum(2 if position + left_shift else 1 for position, _ in signed_digits(weight))


def _add_shifted(instruction: str, position: int) -> list[str]:
    if not position:
        return [f"{instruction} %[sum], %[sum], %[a]"]
    return [f"slli %[part], %[a], {position}", f"{instruction} %[sum], %[sum], %[part]"]


def _by_constant(weight: int) -> Lines:
    return [
        Commented(f"a * {digit:+} * 2^{position}", _add_shifted("add" if digit > 0 else "sub", position))
        for position, digit in signed_digits(weight)
        if position < 32
    ]


def _by_variable(signed: bool, instruction: str, left_shift: int) -> Lines:
    """Until b runs out of bits, so it is first made positive."""
    lines: Lines = [
        Commented("scale a", [f"slli %[a], %[a], {left_shift}"] * bool(left_shift)),
        Commented("make b positive", ["bgez %[b], 2f", "neg %[b], %[b]", "neg %[a], %[a]"] * signed),
    ]
    for position in range(_ROUND):
        test = [*["2:"] * (position == 0), f"andi %[part], %[b], {1 << position}", "beqz %[part], 1f"]
        lines.append(Commented(f"bit {position} of b", [*test, *_add_shifted(instruction, position), "1:"]))
    again = [f"slli %[a], %[a], {_ROUND}", f"srli %[b], %[b], {_ROUND}", "bnez %[b], 2b"]
    return [*lines, Commented(f"the next {_ROUND} bits, if there are any", again)]
