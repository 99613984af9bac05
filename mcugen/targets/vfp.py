"""Thumb-2 with a single-precision FPU."""

from mcugen.targets import arm
from mcugen.targets.assembly import Commented, Lines
from mcugen.targets.primitives import Dot, FloatTile, Primitive
from mcugen.targets.target import Tuned
from mcugen.targets.thumb2 import Dsp

_CONDITION = f"defined(__arm__) && defined(__ARM_FP) && defined(__ARM_FEATURE_FMA) && {arm.HAS_ASM}"


class Vfp(Dsp):
    def tune(self, primitive: Primitive) -> Tuned | None:
        if isinstance(primitive, Dot):
            return Tuned("targets/vfp.j2", _CONDITION, {"lines": _dot(primitive.count)})
        if isinstance(primitive, FloatTile):
            return Tuned("targets/vfp.j2", _CONDITION, {"lines": _tile(primitive)})
        return super().tune(primitive)


def _registers(first: int, count: int) -> str:
    return f"{{s{first}-s{first + count - 1}}}" if count > 1 else f"{{s{first}}}"


def _dot(count: int) -> Lines:
    return [
        Commented("the values", [f"vldmia %[values]!, {_registers(1, count)}"]),
        Commented("their weights", [f"vldmia %[weights]!, {_registers(8, count)}"]),
        Commented("add each product", (f"vfma.f32 %[sum], s{k + 1}, s{k + 8}" for k in range(count))),
    ]


def _tile(tile: FloatTile) -> Lines:
    """The sums are in s16 and up, the values in s8 and s9, and up to eight weights at a time in s0 and up."""
    sums, every = [f"s{16 + k}" for k in range(tile.height)], _registers(16, tile.height)
    lines: Lines = [
        Commented("the sums start from their biases", [f"vldmia %[weights]!, {every}", "1:"]),
        Commented("the next values", [f"vldmia %[values]!, {_registers(8, tile.width)}"]),
    ]
    for value in range(8, 8 + tile.width):
        for first in range(0, tile.height, 8):
            part = sums[first : first + 8]
            adding = (f"vfma.f32 {total}, s{k}, s{value}" for k, total in enumerate(part))
            comment = f"s{value} times the weights of sums {first} to {first + len(part) - 1}"
            lines.append(Commented(comment, [f"vldmia %[weights]!, {_registers(0, len(part))}", *adding]))
    lines.append(Commented("until the values run out", [f"subs %[count], #{tile.width}", "bne 1b"]))
    for total in sums * tile.rectified:
        lines.append(Commented("ReLU", [f"vabs.f32 s0, {total}", f"vadd.f32 {total}, {total}, s0"]))
    return [*lines, Commented("store the sums", [f"vstmia %[sums], {every}"])]
