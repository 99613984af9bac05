"""The tools that every Cortex-M shares."""

from collections.abc import Callable, Mapping
from typing import Any

from mcugen.targets.assembly import Commented
from mcugen.targets.target import Emulator, Step, Toolchain

# Keil's armcc 5 can define __GNUC__, and has no extended asm.
HAS_ASM = "defined(__GNUC__) && !defined(__CC_ARM) && !defined({NAME}_PORTABLE)"
UNIFIED = Commented("the syntax of Arm's manuals", [".syntax unified"])


def _start(unicorn: Any, cpu: str, symbols: Mapping[str, int], top: int) -> tuple[Any, dict[int, int]]:
    arm = unicorn.arm_const
    machine = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB | unicorn.UC_MODE_MCLASS)
    machine.ctl_set_cpu_model(getattr(arm, f"UC_CPU_ARM_{cpu}"))
    return machine, {arm.UC_ARM_REG_SP: top, arm.UC_ARM_REG_LR: top + 1}  # an odd address means Thumb


def instruction(opcode: int) -> Step:
    return Step(4 if opcode >> 11 >= 0b11101 else 2)


def toolchain(unit: str, decode: Callable[[int], Step]) -> Toolchain:
    return Toolchain(
        compiler="arm-none-eabi-gcc",
        packages="gcc-arm-none-eabi libnewlib-arm-none-eabi",
        unit=unit,
        emulator=Emulator(_start, decode),
        link=("-nostartfiles", "-Wl,--entry=mcugen_call", "--specs=nano.specs"),
    )
