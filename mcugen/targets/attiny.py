"""8-bit AVR with no multiplier, such as the ATtiny85.

A product is a round for each of a byte's eight bits. Each round adds `a` to the sum wherever a byte of `b`
has that bit, and then doubles `a`, so one set of shifts serves all of b's bytes.
"""

from mcugen.ir.integers import limbs
from mcugen.targets import avr_assembly as assembly
from mcugen.targets.assembly import Commented, Lines
from mcugen.targets.avr import ANY_AVR, WIDEST_FACTOR, Avr
from mcugen.targets.avr_assembly import byte
from mcugen.targets.digits import signed_digits
from mcugen.targets.primitives import ClampField, CountOutside, MultiplyAdd, Primitive, Shift, Store, Tiling
from mcugen.targets.target import Tuned

_LIBRARY_PRODUCT = 2500  # cycles in avr-gcc's routine for 64 bits


class Attiny(Avr):
    has_multiplier = False
    tiling = Tiling((2, 1))
    table_byte = 0.2
    pace = 6

    def tune(self, primitive: Primitive) -> Tuned | None:
        if isinstance(primitive, Shift | ClampField | CountOutside | Store):
            return super().tune(primitive)
        if not isinstance(primitive, MultiplyAdd) or max(primitive.a.bits, primitive.b.bits) > WIDEST_FACTOR:
            return None
        product, b = _Product(primitive), primitive.b
        lines = product.by_constant() if b.literal else product.by_variable()
        return Tuned(self.template, ANY_AVR, {"lines": lines, "shifting": True})

    def origin(self, low: int, high: int) -> int:
        """A signed factor would cost more than its quicker test saves."""
        return low

    def multiply_cost(
        self, a: int, b: int, total: int, left_shift: int, truncation: int, signed: bool
    ) -> float:
        if max(a, b) > WIDEST_FACTOR:
            return _LIBRARY_PRODUCT
        room = max(limbs(total) - left_shift // 8, 0)
        doubling = min(limbs(a) + 1, room)
        adding = sum(2.5 + max(room - j, 0) / 2 for j in range(limbs(b)))
        looping = 3 * (b > 8)
        return min(b, 8) * (doubling + adding + looping) + 1 + 4 * signed

    def weight_cost(
        self, a: int, weight: int, total: int, left_shift: int, truncation: int, signed: bool
    ) -> float:
        if max(a, weight.bit_length()) > WIDEST_FACTOR:
            return _LIBRARY_PRODUCT
        room = max(limbs(total) - left_shift // 8, 0)
        positions = [position for position, _ in signed_digits(weight)]
        doubling = max((position % 8 for position in positions), default=0) * min(limbs(a) + 1, room)
        return doubling + sum(max(room - position // 8, 0) for position in positions) + 1 + 4 * signed


class _Product:
    """Both factors are taken as unsigned, and corrected for their signs beforehand."""

    def __init__(self, product: MultiplyAdd) -> None:
        total, self.a, self.b, left_shift = product.total.bytes, product.a, product.b, product.left_shift // 8
        self.sign = -1 if product.subtract else 1
        self.lines = assembly.sign_corrections(total, self.a, self.b, product.subtract, left_shift)
        self.sum = [byte("sum", k) for k in range(max(left_shift, 0), total)]
        if left_shift < 0:  # r0 is a byte below the sum, which starts so that the product is rounded down
            self.sum.insert(0, "r0")
            self.lines.append(Commented("a byte below the sum", ["clr r0", *["dec r0"] * product.subtract]))
        self.factor = [*(byte("a", k) for k in range(self.a.bytes)), "%[top]"][: len(self.sum)]
        self.lines.append(Commented("a byte above a, for it to grow into", ["clr %[top]"]))

    def add(self, position: int, digit: int = 1) -> list[str]:
        first, carry = ("add", "adc") if digit == self.sign else ("sub", "sbc")
        return [
            f"{carry if k else first} {register}, {self.factor[k] if k < len(self.factor) else 'r1'}"
            for k, register in enumerate(self.sum[position:])
        ]

    def double(self) -> Lines:
        return [assembly.doubled(self.factor, "a")] if self.factor else []

    def by_constant(self) -> Lines:
        digits = [(*divmod(position, 8), digit) for position, digit in signed_digits(self.b.range[0])]
        lines, doubled = list(self.lines), 0
        for position, bit, digit in sorted(digits, key=lambda each: each[1]):
            comment = f"the part of b that is {digit:+} * 2^{8 * position + bit}"
            lines += [*self.double() * (bit - doubled), Commented(comment, self.add(position, digit))]
            doubled = bit
        return lines

    def by_variable(self) -> Lines:
        """The rounds of one byte are written out, and those of several are a loop."""
        adding: Lines = [
            Commented(
                f"a, if byte {j} of b has the bit", [f"lsr {byte('b', j)}", "brcc 1f", *self.add(j), "1:"]
            )
            for j in range(min(self.b.bytes, len(self.sum)))
        ]
        if self.b.bytes > 1:
            start = Commented("a round for each bit of a byte", ["ldi %[part], 8", "2:"])
            again = Commented("the next round", ["dec %[part]", "brne 2b"])
            return [*self.lines, start, *adding, *self.double(), again]
        rounds = 8 if self.b.signed else self.b.bits
        return self.lines + (adding + self.double()) * (rounds - 1) + adding
