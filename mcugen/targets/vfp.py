"""Thumb-2 with a single-precision FPU."""

from mcugen.targets import arm
from mcugen.targets.assembly import Commented, Lines
from mcugen.targets.primitives import Dot, Primitive
from mcugen.targets.target import Tuned
from mcugen.targets.thumb2 import Dsp

_CONDITION = f"defined(__arm__) && defined(__ARM_FP) && defined(__ARM_FEATURE_FMA) && {arm.HAS_ASM}"


class Vfp(Dsp):
    def tune(self, primitive: Primitive) -> Tuned | None:
        if isinstance(primitive, Dot):
            return Tuned("targets/vfp.j2", _CONDITION, {"lines": _dot(primitive.count)})
        return super().tune(primitive)


def _registers(first: int, count: int) -> str:
    return f"{{s{first}-s{first + count - 1}}}" if count > 1 else f"{{s{first}}}"


def _dot(count: int) -> Lines:
    return [
        Commented("the values", [f"vldmia %[values]!, {_registers(1, count)}"]),
        Commented("their weights", [f"vldmia %[weights]!, {_registers(8, count)}"]),
        Commented("add each product", (f"vfma.f32 %[sum], s{k + 1}, s{k + 8}" for k in range(count))),
    ]
