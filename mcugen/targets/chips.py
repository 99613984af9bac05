"""The chips that can be simulated: their instruction sets and their compilers' flags.

parts.py says which of them a name stands for.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from mcugen.targets import parts
from mcugen.targets.attiny import Attiny
from mcugen.targets.avr import Avr
from mcugen.targets.riscv import RiscV
from mcugen.targets.rv32e import Rv32e
from mcugen.targets.target import Target, Toolchain
from mcugen.targets.thumb1 import Thumb1
from mcugen.targets.thumb2 import Dsp, Thumb2
from mcugen.targets.vfp import Vfp


@dataclass(frozen=True)
class Chip:
    name: str
    target: Target
    flags: tuple[str, ...]
    cpu: str  # the simulator's name for it

    @property
    def toolchain(self) -> Toolchain:
        return self.target.toolchain

    @property
    def aligned(self) -> bool:
        """Whether its structs have padding."""
        return not self.target.bytewise


TARGETS = Avr(), Attiny(), Thumb1(), Thumb2(), Dsp(), Vfp(), RiscV(), Rv32e()
"""Every instruction set. A header lists tuned bodies in this order."""

_AVR, _ATTINY, _THUMB1, _THUMB2, _DSP, _VFP, _RISCV, _RV32E = TARGETS


def _cortex(cpu: str, fpu: str = "") -> tuple[str, ...]:
    floats = (f"-mfpu={fpu}", "-mfloat-abi=hard") if fpu else ()
    return (f"-mcpu=cortex-{cpu}", "-mthumb", *floats)


CHIPS = {
    chip.name: chip
    for chip in (
        Chip("atmega328p", _AVR, ("-mmcu=atmega328p",), "atmega328p"),
        Chip("atmega2560", _AVR, ("-mmcu=atmega2560",), "atmega2560"),
        Chip("attiny85", _ATTINY, ("-mmcu=attiny85",), "attiny85"),
        Chip("cortex-m0", _THUMB1, _cortex("m0"), "CORTEX_M0"),
        Chip("cortex-m3", _THUMB2, _cortex("m3"), "CORTEX_M3"),
        Chip("cortex-m4", _DSP, _cortex("m4"), "CORTEX_M4"),
        Chip("cortex-m4f", _VFP, _cortex("m4", "fpv4-sp-d16"), "CORTEX_M4"),
        Chip("cortex-m7", _VFP, _cortex("m7", "fpv5-sp-d16"), "CORTEX_M7"),
        Chip("cortex-m33", _VFP, _cortex("m33", "fpv5-sp-d16"), "CORTEX_M33"),
        Chip("rv32imc", _RISCV, ("-march=rv32imc", "-mabi=ilp32", "--specs=picolibc.specs"), "ANY"),
        # WCH's name for rv32ec_zmmul. M stands in for Zmmul, which gcc uses only from version 13.
        Chip("rv32emc", _RISCV, ("-march=rv32emc", "-mabi=ilp32e", "--specs=picolibc.specs"), "ANY"),
        Chip("rv32ec", _RV32E, ("-march=rv32ec", "-mabi=ilp32e", "--specs=picolibc.specs"), "ANY"),
    )
}

DEFAULT = ("atmega328p", "cortex-m0")
"""What a header is tuned for when no chip is named."""


def find(name: str) -> Chip:
    return CHIPS[parts.find(name).core]


def named(names: str | Sequence[str]) -> list[Chip]:
    """The chips that a name, a comma list or several of those are taken for, each once."""
    return list(dict.fromkeys(CHIPS[part.core] for part in parts.named(names)))
