"""The options of `capture`."""

import math
from dataclasses import dataclass
from typing import Any

from mcugen.data import cells
from mcugen.errors import McugenError
from mcugen.support.names import tidy
from mcugen.support.options import (
    Group,
    Options,
    assignments,
    count,
    option,
    positive,
    repeated,
    several,
    text,
)

_FEWEST_SAMPLES = 8  # fewer cannot tell a drift from noise


def reference_value(flag: str, value: Any) -> float:
    number = cells.number(cells.split_unit(cells.plain(str(value)))[0])
    if number is None or not math.isfinite(number):
        raise McugenError(f"{flag} takes a number, not {value!r}.")
    return number


def _name(flag: str, value: Any) -> str:
    if not (name := tidy(str(value))):
        raise McugenError(f"{flag} has an empty name.")
    return name


@dataclass(frozen=True)
class CaptureOptions(Options):
    target: tuple[str, ...] = option(
        several(_name),
        "NAME[,NAME]",
        "Calibrate: ask for this reference value, and write one settled row for each.",
        Group.COMMON,
        default=(),
    )
    seconds: float | None = option(positive, "S", "Record every sample, for this long.", Group.COMMON)
    set: tuple[str, ...] = repeated(
        assignments, "COL=VALUE", "Add a column, such as a label or a serial number.", Group.COMMON
    )
    points: tuple[float, ...] = option(
        several(reference_value),
        "A,B,...",
        "The reference values in order. Press Enter when each is set.",
        Group.COMMON,
        default=(),
    )
    reference_command: str | None = option(
        text, "CMD", "A shell command that prints the reference value, run for each point.", Group.COMMON
    )
    samples: int | None = option(
        count, "N", "Average at least so many samples, in place of several seconds of them.", Group.COMMON
    )
    max_wait: float = option(
        positive, "SECONDS", "Give up on a point that has not settled by then.", Group.COMMON, default=600
    )
    columns: tuple[str, ...] = option(
        several(_name), "A,B,...", "Name the numbers that the board prints.", Group.COLUMNS, default=()
    )
    ignore: tuple[str, ...] = option(
        several(_name), "A,B,...", "Leave these out, such as a time or a counter.", Group.COLUMNS, default=()
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if bool(self.target) == bool(self.seconds):
            raise McugenError("Give either --target, to calibrate, or --seconds, to record every sample.")
        if self.seconds and (self.points or self.reference_command or self.samples):
            raise McugenError("--points, --reference-command and --samples go with --target, not --seconds.")
        if self.points and len(self.target) > 1:
            raise McugenError("--points gives the values of one --target.")
        if self.samples and self.samples < _FEWEST_SAMPLES:
            raise McugenError(f"--samples takes {_FEWEST_SAMPLES} or more: fewer cannot show a drift.")
        for each in self.set:
            if not all(map(tidy, each.partition("="))):
                raise McugenError(f"--set takes COL=VALUE, such as label=wave, not {each!r}.")

    @property
    def constants(self) -> list[tuple[str, str]]:
        """The columns of --set, and their values."""
        return [(tidy(name), tidy(value)) for name, _, value in (each.partition("=") for each in self.set)]
