"""Cortex-M0 and M0+: eight low registers, and no multiplication to 64 bits."""

from mcugen.ir.integers import INT16, limbs
from mcugen.targets import arm, thumb1_scan
from mcugen.targets import thumb1_assembly as assembly
from mcugen.targets.primitives import (
    ClampField,
    CountOutside,
    FarField,
    Interpolate,
    MultiplyAdd,
    Primitive,
    Scan,
    Settle,
    Stretch,
    Tile,
    Tiling,
)
from mcugen.targets.target import Step, Target, Tuned

# The Thumb of an ARM7 or an ARM9 lacks sxth, and mov between low registers.
_THUMB_OF_V6 = "defined(__thumb__) && !defined(__thumb2__) && defined(__ARM_ARCH) && (__ARM_ARCH >= 6)"
_CONDITION = f"{_THUMB_OF_V6} && defined(__OPTIMIZE__) && {arm.HAS_ASM}"
_LITTLE_ENDIAN = f"{_CONDITION} && defined(__ARMEL__)"  # where one load takes two entries
_IMMEDIATES = range(256)
_NEAR_FIELDS = 32  # that the offset in a load reaches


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
    shifts_zones = True
    paired_lines = 128  # two bytes more for each, to save up to six cycles
    trims_table = True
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
            case Settle():
                return Tuned(self.template, _CONDITION)
            case FarField(c_type, offset) if offset >= _NEAR_FIELDS * c_type.size:
                return Tuned(self.template, _CONDITION)
            case CountOutside():
                return Tuned(self.template, _CONDITION, {"lines": assembly.COUNT_OUTSIDE})
            case Stretch(width):
                return Tuned(self.template, _LITTLE_ENDIAN, {"lines": assembly.stretch(width)})
            case Interpolate():
                return Tuned(self.template, _LITTLE_ENDIAN, {"lines": assembly.interpolate(primitive)})
            case ClampField(for_speed=True):
                moved = any(
                    each.origin == each.low and each.low in _IMMEDIATES[1:] for each in primitive.uses
                )
                lines = assembly.clamp(primitive, moved)
                return Tuned(self.template, _CONDITION, {"lines": lines, "moved": moved})
            case MultiplyAdd(total, a, b, subtract, left_shift=0, truncation=0) if not b.literal:
                if total.bits > 32 and a.bits + b.bits > 32 >= max(a.bits, b.bits):
                    lines = assembly.wide_product(a.signed, b.signed, subtract)
                    return Tuned(self.template, _CONDITION, {"lines": lines})
            case Scan() as scan if thumb1_scan.suits(scan):
                details = {
                    "lines": thumb1_scan.scanning(scan),
                    "wide": thumb1_scan.is_wide(scan),
                    "sums": thumb1_scan.SUMS,
                    "spare": thumb1_scan.spare_registers(scan),
                }
                return Tuned(self.template, _LITTLE_ENDIAN, details)
            case Tile(height, width=1, weight=weight) if weight == INT16 and height % 2 == 0:
                return Tuned(self.template, _LITTLE_ENDIAN, {"lines": assembly.tile(height)})
        return None
