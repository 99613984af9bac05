"""Cortex-M3 and up, whose multiplication and addition are one instruction."""

from mcugen.ir.integers import INT16
from mcugen.targets import arm
from mcugen.targets.assembly import Commented, Lines
from mcugen.targets.primitives import ClampField, Interpolate, Primitive, Settle, Tile, Tiling
from mcugen.targets.target import EDGE, Target, Tuned

_CONDITION = f"defined(__thumb2__) && defined(__OPTIMIZE__) && {arm.HAS_ASM}"
_DSP = f"{_CONDITION} && defined(__ARM_FEATURE_DSP) && defined(__ARM_FEATURE_UNALIGNED)"
_WIDEST_ADDEND = 4095  # of addw and subw
_WEIGHTS = ("r4", "r5", "r6", "r8")  # in a tile


def _immediate_step(low: int) -> int:
    """An instruction holds a constant's top eight bits."""
    return 1 << max(abs(low).bit_length() - 8, 0)


def _near_immediate(low: int, high: int) -> int:
    """The first reading in range that one instruction can subtract, if it is near the low end."""
    moved = -low % _immediate_step(low)
    return low + moved if moved <= min(EDGE * (high - low), _WIDEST_ADDEND) else low


def _clamp(clamp: ClampField, moved: bool) -> Lines:
    """u goes from x - start to clamp(x) - start, with one spare register. Unless `moved`, start is low."""

    def load(operand: str, wide: bool) -> list[str]:
        upper = f"movt %[spare], #((%c[{operand}] >> 16) & 0xFFFF)"
        return [f"movw %[spare], #(%c[{operand}] & 0xFFFF)", *[upper] * wide]

    span = load("span", clamp.result.bits > 16)
    if clamp.field.bits == 16:  # u is negative just where x is too low
        hold = ["bic %[u], %[spare], %[u], asr #31"]
    else:
        below = [*load("over", True), "cmp %[spare], %[u]", "sbcs %[u], %[u], %[u]"]
        hold = [*below, *span, "bic %[u], %[spare], %[u]"]
    return [
        arm.UNIFIED,
        Commented("the quick test", ["cmp %[u], %[quick]", "bls 2f"]),
        Commented("x - low", ["addw %[u], %[u], %[moved]"] * moved),
        Commented("within the span?", [*span, "cmp %[u], %[spare]", "bls 1f"]),
        Commented("0 if x is too low, or else the span", hold),
        Commented("out of range", ["mov %[ok], #0", "1:", *["2:"] * (not moved)]),
        Commented("from start again", ["subw %[u], %[u], %[moved]", "2:"] * moved),
    ]


def _interpolate(line: Interpolate) -> Lines:
    """`y` starts as the table's address."""
    size = line.type.size
    load = "ldr" if size == 4 else "ldrsh" if line.type.signed else "ldrh"
    rise = ["subs %[i], %[i], %[y]", "muls %[i], %[t], %[i]"]
    return [
        Commented("the entry's address", [f"add %[i], %[y], %[i], lsl #{size // 2}"]),
        Commented("the line's two ends", [f"{load} %[y], [%[i]]", f"{load} %[i], [%[i], #{size}]"]),
        Commented("the first, and the rise up to t", [*rise, f"add %[y], %[y], %[i], asr #{line.fraction}"]),
    ]


def _tile(tile: Tile) -> Lines:
    registers = _WEIGHTS[: tile.height]
    weights = (
        f"ldmia %[weights]!, {{{', '.join(registers)}}}" if registers[1:] else "ldr r4, [%[weights]], #4"
    )
    adding = [weights, *(f"smlad %[s{k}], %[x], {pair}, %[s{k}]" for k, pair in enumerate(registers))]
    pair = Commented("two values, times two weights for each sum", ["ldr %[x], [%[values]], #4", *adding])
    return [
        Commented("fewer than eight values?", ["cmp %[eights], #0", "beq 2f"] * bool(tile.tail)),
        Commented("a round takes eight values", ["1:"]),
        *[pair] * 4,
        Commented("the next round", ["subs %[eights], #1", "bne 1b", "2:"]),
        *[pair] * (tile.tail // 2),
        *[Commented("the last value", ["ldrh %[x], [%[values]], #4", *adding])] * (tile.tail % 2),
    ]


class Thumb2(Target):
    toolchain = arm.toolchain("instructions", arm.instruction)
    template = "targets/thumb2.j2"
    multiply = 0
    widen = 0
    immediate = 16
    shifts_zones = True
    table_byte = 0.03
    pace = 0.7

    def origin(self, low: int, high: int) -> int:
        return _near_immediate(low, high)

    def tune(self, primitive: Primitive) -> Tuned | None:
        match primitive:
            case ClampField(uses=uses):
                moved = any(each.low != each.origin == self.origin(each.low, each.high) for each in uses)
                return Tuned(self.template, _CONDITION, {"lines": _clamp(primitive, moved), "moved": moved})
            case Interpolate(paired=False):
                return Tuned(self.template, _CONDITION, {"lines": _interpolate(primitive)})
            case Settle():
                return Tuned(self.template, _CONDITION)
        return None


class Dsp(Thumb2):
    """Cortex-M4, M7 and M33, which also multiply pairs of 16-bit values."""

    tiling = Tiling((4, 3, 2, 1), width=2)

    def tune(self, primitive: Primitive) -> Tuned | None:
        if isinstance(primitive, Tile) and primitive.weight == INT16 and primitive.width == 2:
            return Tuned(self.template, f"{_DSP} && defined(__ARMEL__)", {"lines": _tile(primitive)})
        return super().tune(primitive)
