"""What a name given to --mcu stands for: a core, a part number, a family or a board.

Names are matched in lower case, without their spaces, dashes, dots and underscores.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from mcugen.errors import McugenError

_KIB = 1024
_LARGEST_UNO = 32 * _KIB  # an AVR with more flash is taken for a Mega

SPELLINGS = "CHIP is a part number, family, board or core: STM32G031K8, nrf52, uno, cortex-m4f."


@dataclass(frozen=True)
class Part:
    name: str
    core: str  # the chip that it is tuned for and simulated as
    flash: int | None = None  # its own bytes, where its name tells them
    ram: int | None = None
    foreign: str = ""  # its real core, where no simulator has that

    def __str__(self) -> str:
        if self.foreign:
            return f"{self.name} ({self.foreign}, whose nearest kind is {self.core})"
        return self.name if self.name == self.core else f"{self.name} (taken for {self.core})"


# Each core's other spellings, and the boards that carry exactly that chip.
_CORES = {
    "atmega328p": r"atmega328p?|avr|uno(r3)?|nano|promini",
    "atmega2560": r"atmega2560|mega(2560)?",
    "attiny85": r"attiny85|digispark",
    "cortex-m0": r"(cortex)?m0(\+|plus)?",
    "cortex-m3": r"(cortex)?m3",
    "cortex-m4": r"(cortex)?m4",
    "cortex-m4f": r"(cortex)?m4f",
    "cortex-m7": r"(cortex)?m7",
    "cortex-m33": r"(cortex)?m33",
    "rv32imc": r"rv32(ima?f?c)?|riscv",
    "rv32emc": r"rv32emc?|rv32ec?zmmul",
    "rv32ec": r"rv32ec?",
}

_BOARDS = {
    "atmega32u4": r"leonardo|(pro)?micro",
    "atmega4809": r"nanoevery|unowifi(rev2)?",
    "esp32s3": r"nanoesp32",
    "esp8266": r"nodemcu|(wemos)?d1mini",
    "mimxrt1062": r"teensy4[01]?",
    "nrf52833": r"microbitv2",
    "nrf52840": r"nano33ble(sense)?",
    "ra4m1": r"unor4(minima|wifi)?|nanor4",
    "rp2040": r"picow?|nanorp2040(connect)?",
    "rp2350": r"pico2w?",
    "sam3x8e": r"due",
    "samd21g18": r"zero|mkr\w+|nano33iot",
    "stm32f1": r"bluepill",
    "stm32f4": r"blackpill",
    "stm32h747xi": r"giga(r1)?(wifi)?|portentah7",
}

# How part numbers start, with the core and any foreign core's name. The first match counts.
# A group named kib is the flash.
_FAMILIES = [
    (r"attiny(4|5|9|10|20|40|102|104)(?!\d)", "attiny85", "a reduced AVR"),
    (r"attiny(?P<kib>2|4|8|16|32)[012][2467](?!\d)", "atmega328p", ""),  # these have a multiplier
    (r"attiny(?P<kib>16(?=7|34)|[1248])\d|attiny$", "attiny85", ""),
    (r"atmega(?P<kib>8|16|32)u2", "attiny85", ""),  # these have none
    (r"atmega(?P<kib>48(?=0[89])|256|128|64|32|16|8|4(?=8))|atmega$", "atmega328p", ""),
    (r"(atxmega|avr)(?P<kib>\d+)[a-e]", "atmega328p", ""),
    (r"stm32(c0|f0|g0|l0|u0|wb0|wl3)|rp2040|nrf51|sam([cdlr]2|[dl]1)|lpc(8|11)", "cortex-m0", ""),
    (r"mspm0|py32f0|mkl\d|(r7f|r)a2|teensylc|(cortex)?m23$", "cortex-m0", ""),
    (r"stm32(f1|f2|l1)|sam3|lpc1[3578]|gd32f1", "cortex-m3", ""),
    (r"stm32wl[5e]|nrf528(05|1[01]|20)|sam4[lns]|teensy3[012]", "cortex-m4", ""),
    (r"stm32(f3|f4|g4|l4|wb[135]|wb$)|nrf52|sam([deg]5|4e)|lpc(43|54)", "cortex-m4f", ""),
    (r"(r7f|r)a(4m1|6m[123])|tm4c|msp432|teensy3[56]", "cortex-m4f", ""),
    (r"stm32[fh]7|sam[esv]7|m?imxrt1[01]", "cortex-m7", ""),
    (r"stm32(h5|l5|n6|u[35]|wba)|rp235[04]|nrf(53|54|91)|lpc55", "cortex-m33", ""),
    (r"(r7f|r)a[46][em]|efr32[bfm]g2|(cortex)?m[58]5$", "cortex-m33", ""),
    (r"ch32v003|ch32v00x?$", "rv32ec", ""),  # the family's name gets the core that all of it can run
    (r"ch32[mv]00\d", "rv32emc", ""),
    (r"esp32[chp]\d|esp868[45]|ch32[lvx]\d|gd32vf1", "rv32imc", ""),
    (r"esp32|esp82(66|85)|xtensa$", "rv32imc", "Xtensa"),
    (r"pic32m", "rv32imc", "MIPS"),
    (r"msp430", "attiny85", "MSP430"),
    (r"pic1[026]", "attiny85", "PIC"),
    (r"pic18", "atmega328p", "PIC"),
    (r"stm8", "atmega328p", "STM8"),
    (r"8051$|at89|stc(89|8[agh]|15)|efm8|ch55\d", "atmega328p", "8051"),
]

# An STM32's number goes on with a letter for its pins, and then this code for its flash, in KiB.
# In the name of a kit, such as STM32F429I-DISC1, that place holds the first letter of a word.
_STM32_SIZE = re.compile(r"stm32(?!.*(?:disc|eval|dk$))(?:wba..|....)[a-z](.)")
_STM32_FLASH = {"3": 8, "4": 16, "6": 32, "8": 64, "b": 128, "z": 192, "c": 256, "d": 384, "e": 512}
_STM32_FLASH |= {"f": 768, "g": 1024, "h": 1536, "i": 2048, "j": 4096}

_FLASH = {
    r"ch32v00[23]|ch32v006.4[a-z].": 16 * _KIB,
    r"ch32v00[45]": 32 * _KIB,
    r"ch32[mv]00[67]": 62 * _KIB,
    r"(r7f|r)a4m1|samd21[egj]18": 256 * _KIB,
    r"stm32wb1[05m]": 320 * _KIB,
}
_RAM = {
    r"attiny13": 64,
    r"attiny(2[45]|2313|2[01][24])": 128,
    r"attiny(4[458]|4313|4[01][2467])": 256,
    r"attiny(8[4578]|167|8[01][467]|42[467])|atmega(48|8u2|16u2|(8|16)hva)": 512,
    r"attiny(1634|160[467]|82[467])|atmega(8|88|16|168|32u2)": 1 * _KIB,
    r"attiny(16[12][467]|321[67])|atmega(32|324|328)|ch32v003": 2 * _KIB,
    r"atmega32u4": 2560,
    r"attiny322[467]": 3 * _KIB,
    r"atmega(64|644|128)|ch32v002|ch32v006.4[a-z].": 4 * _KIB,
    r"atmega480[89]|ch32v00[45]": 6 * _KIB,
    r"atmega(640|128[01]|256[01])|ch32[mv]00[67]": 8 * _KIB,
    r"atmega1284": 16 * _KIB,
}


def find(name: str) -> Part:
    spelt = "-".join(name.lower().split())
    key = re.sub(r"^(arduino|raspberrypi)|^at(?=sam)", "", re.sub(r"[-_.]", "", spelt))
    key = re.sub(r"^nucleo", "stm32", key)
    if core := _named_by(_CORES, key):
        return Part(core, core, *_memory(core))
    number = _named_by(_BOARDS, key) or key
    for start, core, foreign in _FAMILIES if re.fullmatch(r"[a-z0-9]+", key) else []:
        if re.match(start, number):
            flash, ram = _memory(number)
            large = core == "atmega328p" and (flash or 0) > _LARGEST_UNO
            return Part(spelt, "atmega2560" if large else core, flash, ram, foreign)
    raise McugenError(
        f"Unknown chip {name!r}. There are {', '.join(_CORES)}, and part numbers, families and boards such "
        "as STM32G031K8, nrf52 and leonardo. For any other chip give the core that it has, or the nearest: "
        "every header runs on every chip."
    )


def named(names: str | Sequence[str]) -> list[Part]:
    """The parts in a name, a comma list or several of those, each once."""
    lists = [names] if isinstance(names, str) else names
    return list(dict.fromkeys(find(name) for each in lists for name in each.split(",")))


def _named_by(table: dict[str, str], key: str) -> str | None:
    return next((name for name, spellings in table.items() if re.fullmatch(spellings, key)), None)


def _memory(number: str) -> tuple[int | None, int | None]:
    """A part's flash and RAM."""

    def listed(sizes: dict[str, int]) -> int | None:
        # Letters after a number are a revision or a package, but for U (USB) and RF (a radio).
        return next((n for start, n in sizes.items() if re.match(rf"({start})(?!\d|u\d|rf)", number)), None)

    family = next((match for start, *_ in _FAMILIES if (match := re.match(start, number))), None)
    kib = int(family.groupdict().get("kib") or 0) if family else 0
    if coded := _STM32_SIZE.match(number):
        kib = _STM32_FLASH.get(coded[1], 0)
    return listed(_FLASH) or kib * _KIB or None, listed(_RAM)
