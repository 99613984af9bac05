"""Cortex-M3 and up, whose multiplication and addition are one instruction."""

from typing import Any

from mcugen.ir.integers import INT16
from mcugen.targets import arm
from mcugen.targets.primitives import ClampField, Interpolate, Primitive, Settle, Tile, Tiling
from mcugen.targets.target import EDGE, Target, Tuned

_CONDITION = f"defined(__thumb2__) && defined(__OPTIMIZE__) && {arm.HAS_ASM}"
_DSP = f"{_CONDITION} && defined(__ARM_FEATURE_DSP) && defined(__ARM_FEATURE_UNALIGNED)"
_WIDEST_ADDEND = 4095  # of addw and subw


def _immediate_step(low: int) -> int:
    """An instruction holds a constant's top eight bits."""
    return 1 << max(abs(low).bit_length() - 8, 0)


def _near_immediate(low: int, high: int) -> int:
    """The first reading in range that one instruction can subtract, if it is near the low end."""
    moved = -low % _immediate_step(low)
    return low + moved if moved <= min(EDGE * (high - low), _WIDEST_ADDEND) else low


def _clamp(clamp: ClampField) -> dict[str, Any]:
    """u goes from x - origin to clamp(x) - origin, with one spare register."""

    def load(operand: str, wide: bool) -> list[str]:
        upper = f"movt %[spare], #((%c[{operand}] >> 16) & 0xFFFF)"
        return [f"movw %[spare], #(%c[{operand}] & 0xFFFF)", *[upper] * wide]

    moved = clamp.low != clamp.origin == _near_immediate(clamp.low, clamp.high)
    span = load("span", clamp.span > 0xFFFF)
    if clamp.field.bits == 16:  # u is negative just where x is too low
        hold = ["bic %[u], %[spare], %[u], asr #31"]
    else:
        below = [*load("over", True), "cmp %[spare], %[u]", "sbcs %[u], %[u], %[u]"]
        hold = [*below, *span, "bic %[u], %[spare], %[u]"]
    lines = [
        [".syntax unified", "cmp %[u], %[quick]", "bls 2f"],
        [*["addw %[u], %[u], %[moved]"] * moved, *span, "cmp %[u], %[spare]", "bls 1f"],
        [*hold, "mov %[ok], #0"],
        ["1:", *["subw %[u], %[u], %[moved]"] * moved, "2:"],
    ]
    return {"lines": lines, "step": _immediate_step(clamp.low) * moved, "crowded": clamp.crowded}


class Thumb2(Target):
    toolchain = arm.toolchain("instructions", arm.instruction)
    template = "targets/thumb2.j2"
    multiply = 0
    widen = 0
    immediate = 16
    table_byte = 0.03
    pace = 0.7

    def origin(self, low: int, high: int) -> int:
        return _near_immediate(low, high)

    def tune(self, primitive: Primitive) -> Tuned | None:
        if isinstance(primitive, ClampField):
            return Tuned(self.template, _CONDITION, _clamp(primitive))
        return Tuned(self.template, _CONDITION) if isinstance(primitive, Settle | Interpolate) else None


class Dsp(Thumb2):
    """Cortex-M4, M7 and M33, which also multiply pairs of 16-bit values."""

    tiling = Tiling((4, 3, 2, 1), width=2)

    def tune(self, primitive: Primitive) -> Tuned | None:
        if isinstance(primitive, Tile) and primitive.weight == INT16 and primitive.width == 2:
            return Tuned(self.template, f"{_DSP} && defined(__ARMEL__)")
        return super().tune(primitive)
