"""8-bit AVR with a multiplier. Its sequences of instructions are in avr_assembly.py."""

from functools import cache
from typing import Any

from mcugen.ir.integers import CType, full_range, limbs, storage
from mcugen.targets import avr_assembly as assembly
from mcugen.targets import avr_scan, avr_tile, avr_window
from mcugen.targets.assembly import Lines
from mcugen.targets.primitives import (
    ClampField,
    CountOutside,
    MultiplyAdd,
    Next,
    Primitive,
    Scan,
    Shift,
    Store,
    Tile,
    Tiling,
    WindowSums,
)
from mcugen.targets.target import EDGE, Target, Toolchain, Tuned
from mcugen.targets.value import Value, constant

WIDEST_FACTOR = 32  # there are no registers for wider ones
_MOST_IN_PLACE = 4  # bits; a longer shift is a move by a byte, and a shift back
_HALVES = {5: 48, 6: 48, 7: 56}  # a sum's bytes, and the bits of its struct
ANY_AVR = "defined({NAME}_AVR)"
_WITH_MULTIPLIER = "defined({NAME}_AVR) && defined(__AVR_HAVE_MUL__)"
# XC8 gives const pointers 24 bits, which do not fit the X and Z registers.
_WITH_SHORT_POINTERS = f"{_WITH_MULTIPLIER} && !defined(__AVR_CONST_DATA_IN_MEMX_ADDRESS_SPACE__)"


class Avr(Target):
    toolchain = Toolchain("avr-gcc", "gcc-avr avr-libc libsimavr-dev libelf-dev", "cycles", emulator=None)
    template = "targets/avr.j2"
    limb = 8
    multiply = 2
    load = 3
    branch = 2
    tiling = Tiling((4, 3, 2, 1), relu=True)
    trims_table = True
    table_byte = 0.15
    pace = 3

    def tune(self, primitive: Primitive) -> Tuned | None:
        match primitive:
            case Shift(source, amount, result) if _needs_assembly(primitive):
                stored = storage(result.bits) // 8
                if 0 < abs(amount) <= _MOST_IN_PLACE and stored <= source.bytes <= 4:
                    lines = assembly.shift_in_place(source.bytes, source.signed, amount)
                    return Tuned(self.template, ANY_AVR, {"lines": lines, "in_place": True})
                lines = assembly.shift(source.bytes, source.signed, amount, result.bytes, stored)
                in_halves = source.has is not None and source.has.bits in _HALVES.values()
                return self._tuned(lines) if in_halves else Tuned(self.template, ANY_AVR, {"lines": lines})
            case MultiplyAdd(total, a, b, subtract, left_shift, truncation):
                if max(a.bits, b.bits) <= WIDEST_FACTOR and truncation % 8 == 0:
                    lines = assembly.multiply_add(
                        total.bytes, a, b, subtract, left_shift // 8, truncation // 8
                    )
                    adds = b.literal and min(_digits(b.range[0]), default=0) <= assembly.MOST_ADDED
                    return self._tuned(
                        lines, native=assembly.signed_instructions(total.bytes, a, b), adds=adds
                    )
            case ClampField():
                return self._clamp(primitive)
            case CountOutside(field):
                return Tuned(self.template, ANY_AVR, {"lines": assembly.count_outside(field.size)})
            case Store():
                return Tuned(self.template, ANY_AVR)
            case Tile(width=1) as tile:
                return Tuned(self.template, _WITH_SHORT_POINTERS, {"lines": avr_tile.one_pass(tile)})
            case Scan() as scan if avr_scan.suits(scan):
                details = {"lines": avr_scan.scanning(scan), "size": avr_scan.sum_bytes(scan)}
                return Tuned(self.template, _WITH_SHORT_POINTERS, details)
            case WindowSums(short=True):
                return self._tuned(avr_window.add_sample(primitive))
        return None

    def origin(self, low: int, high: int) -> int:
        """A multiple of 256 leaves the low byte alone. Readings below it are negative, which mulsu takes."""
        origin = low + -low % 256
        missed = max(origin - low, (high + 1) % 256)  # at either end, by a test of the high byte alone
        return origin if 256 <= high - low < 1 << 15 and missed <= EDGE * (high - low) else low

    def _clamp(self, clamp: ClampField) -> Tuned:
        stored = 2 if clamp.result.bits <= 16 else 4
        top = max(clamp.result.bytes - 1, 1) if clamp.for_speed else None
        details = {"lines": assembly.clamp(clamp.field.size, stored, top), "top": top}
        return Tuned(self.template, ANY_AVR, details, by_pointer=stored < clamp.field.size)

    def _tuned(self, lines: Lines, **details: Any) -> Tuned:
        return Tuned(self.template, _WITH_MULTIPLIER, {"lines": lines, **details})

    def require(self, primitive: Primitive, portable: bool) -> Tuned | None:
        if isinstance(primitive, Next):
            details = {} if portable else {"lines": assembly.load(primitive.type.size)}
            return Tuned(self.template, "{NAME}_LPM", details)
        return None

    def sum_type(self, prefix: str, size: int) -> CType | None:
        """Three bytes get a type of their own, since there are few registers to spare."""
        return CType(f"{prefix}_uint24_t", 24, signed=False) if size == 3 else None

    def halves_type(self, prefix: str, size: int) -> CType | None:
        width = _HALVES.get(size)
        return CType(f"{prefix}_uint{width}_t", width, signed=False) if width else None

    def multiply_cost(
        self, a: int, b: int, total: int, left_shift: int, truncation: int, signed: bool
    ) -> float:
        return _product_cycles(
            limbs(a), signed, _variable(limbs(b), False), limbs(total), left_shift // 8, truncation // 8
        )

    def weight_cost(
        self, a: int, weight: int, total: int, left_shift: int, truncation: int, signed: bool
    ) -> float:
        if weight.bit_length() > WIDEST_FACTOR:  # no assembly takes such a literal
            return self.multiply_cost(a, weight.bit_length(), total, left_shift, truncation, signed)
        alike = int.from_bytes(
            bytes(min(digit, assembly.MOST_ADDED + 1) for digit in _digits(weight)), "little"
        )
        return _product_cycles(
            limbs(a), signed, constant(alike), limbs(total), left_shift // 8, truncation // 8
        )

    def split_cost(self) -> float:
        return 0  # truncations fall between bytes

    def shift_cost(self, amount: int, result: int) -> float:
        """Whole bytes are moved, and each further bit takes an instruction per byte."""
        if 0 < amount <= _MOST_IN_PLACE:
            return amount * limbs(result + amount)
        size, odd = limbs(result), min(amount % 8, -amount % 8)
        return bool(amount) * size + odd * (size + 1)

    def variable_shift_cost(self, typical: int, width: int) -> float:
        return 1 + typical * (limbs(width) + 3)

    def split_bytes(self, key: int) -> float:
        return 4 + 3 * limbs(key)

    def leaf_bytes(self, total: int) -> float:
        return 2 * limbs(max(total, 16))

    def clear_cost(self, width: int) -> float:
        return limbs(width)


def _digits(weight: int) -> bytes:
    return weight.to_bytes(limbs(weight.bit_length()), "little")


def _variable(size: int, signed: bool) -> Value:
    return Value("", full_range(8 * size, signed))


@cache
def _product_cycles(a: int, signed: bool, b: Value, total: int, left_shift: int, truncation: int) -> int:
    """Counted from the code itself. Sizes are in bytes."""
    return assembly.cycles(
        assembly.multiply_add(total, _variable(a, signed), b, False, left_shift, truncation)
    )


def _needs_assembly(shift: Shift) -> bool:
    # Assembly leaves alone the bytes of a sum that it does not need, so only assembly can read one.
    ragged = shift.source.has is not None and shift.source.bytes not in (2, 4, 8)
    looped_by_gcc = shift.amount % 8 or (shift.amount and max(shift.source.bits, shift.result.bits) > 16)
    return bool(ragged or looped_by_gcc)
