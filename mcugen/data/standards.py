"""`--sensor`: the table of a standard sensor, computed in place of a file."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from mcugen.data import its90
from mcugen.data.concatenation import concatenate_stores
from mcugen.data.memory import read_memory
from mcugen.data.table import Table
from mcugen.errors import McugenError
from mcugen.support.arrays import Floats
from mcugen.support.options import Group, Options, assignments, one_of, option

TEMPERATURE = "celsius"
_FEWEST_ROWS = 50
_NARROWEST = 1  # °C

_A, _B, _C = 3.9083e-3, -5.775e-7, -4.183e-12  # of IEC 60751


def platinum_ohms(at_zero: float, celsius: Floats) -> Floats:
    """The Callendar-Van Dusen equation. Its last term holds only below 0 °C."""
    cold = np.minimum(celsius, 0)
    ratio: Floats = 1 + _A * celsius + _B * celsius**2 + _C * (cold - 100) * cold**3
    return at_zero * ratio


@dataclass(frozen=True)
class Standard:
    source: str
    column: str
    reading: Callable[[Floats], Floats]  # at each temperature
    whole: tuple[float, float]  # the temperatures that it is defined for
    usual: tuple[float, float]


def _thermocouple(letter: str) -> Standard:
    """By default it starts where NIST's inverse functions do. Below that, the voltage hardly changes."""
    low, high = its90.RANGES[letter][0].low, its90.RANGES[letter][-1].high
    start = 250 if letter == "b" else -200 if low == -270 else low
    source = f"NIST's ITS-90 function for type {letter.upper()}, with the cold junction at 0 °C"
    return Standard(source, "uv", partial(its90.microvolts, letter), (low, high), (start, high))


STANDARDS = {f"type-{letter}": _thermocouple(letter) for letter in its90.RANGES} | {
    f"pt{ohms}": Standard(
        f"IEC 60751's equation for a Pt{ohms}", "ohms", partial(platinum_ohms, ohms), (-200, 850), (-200, 850)
    )
    for ohms in (100, 500, 1000)
}


@dataclass(frozen=True)
class Sensor:
    """A standard, over some temperatures."""

    name: str
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.name}={self.low:.15g}:{self.high:.15g}"

    def table(self) -> Table:
        """A row for each degree, or more over a short range. Nothing is rounded."""
        standard, span = STANDARDS[self.name], self.high - self.low
        per_degree = 1 if span >= _FEWEST_ROWS else 10 if span >= _FEWEST_ROWS / 10 else 100
        inner = np.arange(round(self.low * per_degree) + 1, round(self.high * per_degree)) / per_degree
        celsius = np.array([self.low, *inner, self.high])
        columns = {TEMPERATURE: celsius, standard.column: standard.reading(celsius)}
        table = concatenate_stores([read_memory(columns, None, f"--sensor {self}")])
        return replace(
            table, notes=(f"The rows are {standard.source}, from {self.low:g} to {self.high:g} °C.",)
        )


def _sensor(flag: str, value: Any) -> Sensor:
    given = " ".join(assignments(flag, value))
    spelled, equals, ends = given.partition("=")
    name = one_of(STANDARDS)(flag, spelled.strip().lower())
    standard = STANDARDS[name]
    try:
        pairs = zip(ends.split(":") if equals else ["", ""], standard.usual, strict=True)
        low, high = (float(end) if end.strip() else usual for end, usual in pairs)
    except ValueError:
        low = high = math.nan
    if not high - low >= _NARROWEST:
        raise McugenError(
            f"{flag} takes NAME or NAME=MIN:MAX, with MAX at least {_NARROWEST} °C above MIN, as in "
            f"pt100=-50:250, not {given!r}."
        )
    least, most = standard.whole
    if low < least or high > most:
        raise McugenError(f"{name} is defined from {least:g} to {most:g} °C, not from {low:g} to {high:g}.")
    return Sensor(name, low, high)


@dataclass(frozen=True)
class SensorOptions(Options):
    sensor: Sensor | None = option(
        _sensor,
        "NAME[=MIN:MAX]",
        f"A standard's table in place of DATA, over these °C: {', '.join(STANDARDS)}.",
        Group.COMMON,
    )


def require_one_answer(table: Table, column: str) -> None:
    """Refuse an input that turns round as the temperature rises, as type B's voltage does near 21 °C."""
    celsius, reading = table.numbers([TEMPERATURE, column]).T
    known = np.isfinite(reading)
    ways = np.sign(np.diff(reading[known]))
    for row in np.flatnonzero((ways != ways[:1]) | (ways == 0))[:1]:
        raise McugenError(
            f"{column} stops {'falling' if ways[0] < 0 else 'rising'} at {celsius[known][row]:g} °C, so one "
            "reading would stand for two temperatures. Keep to one side, with --sensor NAME=MIN:MAX."
        )
