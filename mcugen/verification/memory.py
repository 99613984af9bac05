"""A part's own flash and RAM, which are not those of the chip that is simulated in its place."""

from collections.abc import Iterator
from contextlib import contextmanager

from mcugen.targets import parts
from mcugen.targets.chips import Chip
from mcugen.targets.parts import Part
from mcugen.verification.options import VerifyOptions
from mcugen.verification.result import Check, Verification
from mcugen.verification.tools import TooLarge


def _run_as(result: Verification, core: str) -> list[Part]:
    return [part for part in result.parts if part.core == core and not part.foreign]


@contextmanager
def standing_in(result: Verification, chip: Chip, options: VerifyOptions) -> Iterator[None]:
    """A header is not at fault for outgrowing the simulated chip, where each part may be larger."""
    try:
        yield
    except TooLarge:
        own, named = parts.find(chip.name), _run_as(result, chip.name)
        if options.chip_budget or not all(_may_be_larger(part, own) for part in named):
            raise
        for part in named:
            result.not_run[part.name] = f"it is too large for the {chip.name} that is simulated in its place"


def _may_be_larger(part: Part, other: Part) -> bool:
    pairs = (part.flash, other.flash), (part.ram, other.ram)
    return any(size is None or size > (than or 0) for size, than in pairs)


def checks(result: Verification) -> Iterator[Check]:
    """A failure for each part that one call does not fit."""
    for run in result.runs:
        if run.cost is None:
            continue
        for part in _run_as(result, run.target):
            needs = {"flash": (run.cost.flash, part.flash), "RAM": (run.cost.ram + run.cost.stack, part.ram)}
            for kind, (needed, size) in needs.items():
                if size and needed > size:
                    yield Check(
                        f"{kind} of {part.name}",
                        f"{needed:,} bytes, and the part has {size:,}.",
                        kind == "flash",
                    )
