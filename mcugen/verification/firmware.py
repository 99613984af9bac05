"""Cross-compiling one call for a chip, and measuring it against an empty call."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mcugen.errors import optional
from mcugen.support.arrays import Integers
from mcugen.support.templating import render
from mcugen.targets.chips import Chip
from mcugen.verification import simulators, tools
from mcugen.verification.simulators import Image

_SIZE_FLAGS = ("-Os", "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections")
_KEEP = ("-Wl,--undefined=mcugen_x", "-Wl,--undefined=mcugen_y")


@dataclass(frozen=True)
class CallCode:
    """C that declares the variables mcugen_x and mcugen_y, and computes one from the other."""

    preamble: str
    input: str
    output: str
    call: str
    flags: Sequence[str] = ()


@dataclass(frozen=True)
class Measured:
    outputs: bytes  # a record for each input that there was time for
    times: Integers
    flash: int
    ram: int
    stack: int


def run(chip: Chip, call: CallCode, inputs: bytes, folder: Path) -> bytes:
    """A record for each input that there was time for."""
    return simulators.simulate(chip, _build(chip, call, folder), inputs, folder)[0]


def measure(chip: Chip, call: CallCode, inputs: bytes, folder: Path) -> Measured:
    real, empty = _build(chip, call, folder), _build(chip, call, folder, "-DMCUGEN_EMPTY")
    outputs, times, stack = simulators.simulate(chip, real, inputs, folder)
    _, idle, idle_stack = simulators.simulate(chip, empty, inputs[: real.sizes["mcugen_x"]], folder)
    return Measured(
        outputs, times - idle[0], real.flash - empty.flash, real.ram - empty.ram, stack - idle_stack
    )


def _build(chip: Chip, call: CallCode, folder: Path, *flags: str) -> Image:
    elffile = optional("elftools.elf.elffile", "chips", "Simulating a chip")
    try:
        _link(chip, call, folder, [*flags, *tools.subject_sources(folder)])
    except tools.HeaderFailure:
        _require_working_toolchain(chip, folder)
        raise
    with (folder / "call.elf").open("rb") as file:
        elf = elffile.ELFFile(file)
        symbols = list(elf.get_section_by_name(".symtab").iter_symbols())
        sections = [each for each in elf.iter_sections() if each["sh_flags"] & 2]  # those that take memory
        writable = {k for k, each in enumerate(elf.iter_sections()) if each["sh_flags"] & 1}
        return Image(
            segments=[
                (s["p_vaddr"], s["p_paddr"], s["p_memsz"], s.data()) for s in elf.iter_segments("PT_LOAD")
            ],
            addresses={symbol.name: symbol["st_value"] for symbol in symbols},
            sizes={symbol.name: symbol["st_size"] for symbol in symbols},
            flash=sum(each["sh_size"] for each in sections if each["sh_type"] != "SHT_NOBITS"),
            ram=sum(
                {
                    s["st_value"]: s["st_size"] for s in symbols if s["st_shndx"] in writable and s["st_size"]
                }.values()
            ),
        )


def _link(chip: Chip, call: CallCode, folder: Path, flags: Sequence[str] = ()) -> None:
    toolchain = chip.toolchain
    if not shutil.which(toolchain.compiler):
        raise tools.missing(toolchain.compiler, toolchain.packages)
    (folder / "call.c").write_text(render("verify/call.c.j2", **vars(call)), encoding="utf-8")
    command = [toolchain.compiler, *chip.flags, *_SIZE_FLAGS, *_KEEP, *toolchain.link, *call.flags, *flags]
    tools.run(
        [*command, "call.c", "-o", "call.elf", "-lm"], folder, tools.COMPILE_SECONDS, "It does not build"
    )


def _require_working_toolchain(chip: Chip, folder: Path) -> None:
    """A header is not to blame where C without it fails too, as when the C library is not installed."""
    try:
        _link(
            chip,
            CallCode("#include <math.h>\n#include <string.h>", "int mcugen_x", "int mcugen_y", ""),
            folder,
        )
    except tools.HeaderFailure as failure:
        raise tools.missing(
            f"The C library of {chip.toolchain.compiler}", chip.toolchain.packages
        ) from failure
