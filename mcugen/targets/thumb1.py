"""Cortex-M0 and M0+: eight low registers, and no multiplication to 64 bits."""

from typing import Any

from mcugen.ir.integers import INT16, limbs
from mcugen.targets import arm
from mcugen.targets.primitives import ClampField, Interpolate, Primitive, Settle, Tile, Tiling
from mcugen.targets.target import EDGE, Step, Target, Tuned

# The Thumb of an ARM7 or an ARM9 lacks sxth, and mov between low registers.
_THUMB_OF_V6 = "defined(__thumb__) && !defined(__thumb2__) && defined(__ARM_ARCH) && (__ARM_ARCH >= 6)"
_CONDITION = f"{_THUMB_OF_V6} && defined(__OPTIMIZE__) && {arm.HAS_ASM}"
_IMMEDIATES = range(256)


def _cycles(opcode: int) -> Step:
    """On a Cortex-M0+ with the one-cycle multiplier and no wait states, as its reference manual has them."""
    if arm.instruction(opcode).length == 4:  # bl
        return Step(4, 3)
    if 0x4800 <= opcode < 0xA000:  # loads and stores
        return Step(2, 2)
    if opcode >> 12 == 0xC:  # ldm and stm
        return Step(2, 1 + (opcode & 0xFF).bit_count())
    if opcode & 0xF600 == 0xB400:  # push and pop; bit 8 stands for lr or pc
        returns = opcode >> 8 == 0xBD
        return Step(2, (3 if returns else 1) + (opcode & 0x1FF).bit_count())
    if opcode >> 12 == 0xD:  # conditional branches
        return Step(2, 1, if_taken=1)
    writes_pc = opcode & 0xFD87 == 0x4487  # add and mov
    jumps = opcode >> 11 == 0b11100 or opcode >> 8 == 0x47  # b; bx and blx
    return Step(2, 2 if writes_pc or jumps else 1)


class Thumb1(Target):
    toolchain = arm.toolchain("cycles", _cycles)
    template = "targets/thumb1.j2"
    from_zero = True
    multiply = 1
    widen = 60
    immediate = 8
    load = 2
    branch = 1.5
    tiling = Tiling((8, 6, 4, 2))  # a word holds two sums' weights
    unrolled_reads = 32  # each takes 35 bytes to save 12 cycles, and these chips have little flash
    table_byte = 0.045
    pace = 1.3

    def constant_cost(self, number: int, truncation: int) -> float:
        """A long constant is loaded from a pool, which takes a cycle more."""
        pooled = sum(bool(part >> self.immediate) for part in self.constant_parts(number, truncation))
        return super().constant_cost(number, truncation) + pooled

    def start_cost(self, width: int) -> float:
        return limbs(width, self.limb) * self.load

    def origin(self, low: int, high: int) -> int:
        """A distance from low that is one byte needs no shift for its test."""
        return low if low in _IMMEDIATES and high - low in _IMMEDIATES else 0

    def origin_cost(self, low: int, high: int, origin: int) -> float:
        if origin == 0 or (origin == low and low in _IMMEDIATES):
            return 0
        return 1 if abs(origin) in _IMMEDIATES else 1 + self.constant_cost(abs(origin), 0)

    def tune(self, primitive: Primitive) -> Tuned | None:
        match primitive:
            case Settle() | Interpolate():
                return Tuned(self.template, _CONDITION)
            case ClampField(for_speed=True):
                return Tuned(self.template, _CONDITION, _clamp(primitive))
            case Tile(height, width=1, weight=weight) if weight == INT16 and height % 2 == 0:
                return Tuned(self.template, f"{_CONDITION} && defined(__ARMEL__)")
        return None


def _clamp(clamp: ClampField) -> dict[str, Any]:
    """Hold a reading within its range, with one spare register and no constant from memory.

    A comparison holds eight bits, so the quick test is of the reading's top eight. It takes those of the
    distance from low where that is wanted anyway and one instruction gives it: the reading is then `moved`.
    So it does for a range `far` from zero, where the reading's own would say too little.
    """
    low, high = clamp.low, clamp.high
    bits = _beyond_a_byte(high - min(low, 0))
    moved = clamp.origin == low and low in _IMMEDIATES
    far = not moved and (high < 1 << bits or 1 << bits > max(EDGE * clamp.span, 1))
    source, top = "%[spare]" if far else "%[held]", "%[spare]"
    if moved or far:
        bits = _beyond_a_byte(clamp.span)
        test, top = ([f"lsrs {top}, {source}, #{bits}"], top) if bits else ([], source)
    else:
        shift, move = ("asrs", "adds") if low < 0 else ("lsrs", "subs")
        test = [f"{shift} {top}, {source}, #{bits}" if bits else f"movs {top}, {source}"]
        test += [f"{move} {top}, %[first]"] * bool(low)
    there, back = ([f"{step} %[held], %[low]"] * (moved and low > 0) for step in ("adds", "subs"))
    # ldrh is quicker than ldrsh, and a reading that it takes for a large one fails the quick test.
    unsigned_load = clamp.field == INT16 and low >= 0
    extend = ["sxth %[held], %[held]"] * unsigned_load
    below, within = ("blt", "ble") if clamp.field.signed else ("blo", "bls")
    lines = [
        [".syntax unified", *test, f"cmp {top}, %[last]", "bls 3f"],
        [*there, *extend, *_build("low", low), "cmp %[held], %[spare]", f"{below} 1f"],
        [*_build("high", high), "cmp %[held], %[spare]", f"{within} 2f"],
        ["1:", "movs %[held], %[spare]", "movs %[spare], #0", "mov %[ok], %[spare]"],
        ["2:", *back, "3:"],
    ]
    return {
        "lines": lines,
        "step": 1 << bits,
        "far": far,
        "unsigned_load": unsigned_load,
        "negative": {"low": low < 0, "high": high < 0},
        "moved": moved,
        "crowded": clamp.crowded,
    }


def _beyond_a_byte(number: int) -> int:
    return max(number.bit_length() - 8, 0)


def _build(operand: str, number: int) -> list[str]:
    """Put a number in `spare`, a byte at a time. The operand is its magnitude."""
    positions = reversed(range(limbs(abs(number).bit_length() or 1)))
    first, *rest = (f"#((%c[{operand}] >> {8 * position}) & 255)" for position in positions)
    steps = [step for byte in rest for step in ("lsls %[spare], %[spare], #8", f"adds %[spare], {byte}")]
    return [f"movs %[spare], {first}", *steps, *["rsbs %[spare], %[spare], #0"] * (number < 0)]
