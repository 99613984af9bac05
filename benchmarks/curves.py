"""Curves on simulated chips, beside lookup tables as people write them. `--write` refreshes the page."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import mcugen
from benchmarks import calls, page
from mcugen.ir.integers import stored_type
from mcugen.spec.contract import FixedContract
from mcugen.support.arrays import Integers
from mcugen.targets import chips
from mcugen.verification import firmware

MAX_ERROR = 0.05  # degrees Celsius
NTC = "celsius=1/(1/298.15+log(adc/(4095-adc))/3950)-273.15"
PT100 = "celsius=(3.9083e-3-sqrt(3.9083e-3^2+4*5.775e-7*(1-adc*4.3/32768)))/(2*5.775e-7)"  # above 0 °C
CHIPS = ("atmega328p", "attiny85", "cortex-m0")
MARKS = {  # cycles and bytes
    ("type K", "atmega328p"): (216, 810),
    ("NTC", "atmega328p"): (100, 320),
    ("NTC", "attiny85"): (152, 634),
}

BY_HAND = """
#include <stdint.h>
#ifdef __AVR__
#include <avr/pgmspace.h>
#define READ(entry) (({value})pgm_read_{word}(&(entry)))
#else
#define PROGMEM
#define READ(entry) (entry)
#endif
static const {value} table[] PROGMEM = {{{entries}}};
static inline {value} by_hand({reading} x)
{{
    if (x < {low}) x = {low};
    if (x > {high}) x = {high};
    const uint16_t u = (uint16_t)(x - {low});
    const {value} start = READ(table[u >> {bits}]);
    const int16_t rise = (int16_t)(READ(table[(u >> {bits}) + 1]) - start);
    return start + (({product})rise * (uint8_t)(u & {mask}) >> {bits});
}}
"""


def jobs() -> Iterator[tuple[str, mcugen.Model]]:
    if folder := os.environ.get("MCUGEN_DATASETS"):
        yield "type K", mcugen.train(Path(folder, "type_k.csv"), "celsius", model="curve")
    yield "NTC", mcugen.train(formula=NTC, input={"adc": (142, 3995)})


def even_table(model: mcugen.Model, bits: int) -> tuple[Integers, float]:
    """Hundredths of a degree at every 2^bits readings, and the worst error of interpolating them."""
    low, high = int(model.inputs[0].min), int(model.inputs[0].max)
    knots = low + (np.arange((high - low >> bits) + 2) << bits)
    entries, u = np.rint(100 * model.scores(knots)[:, 0]).astype(np.int64), np.arange(high - low + 1)
    answers = entries[u >> bits] + (np.diff(entries)[u >> bits] * (u % (1 << bits)) >> bits)
    return entries, float(abs(answers / 100 - model.scores(low + u)[:, 0]).max())


def by_hand(model: mcugen.Model, contract: FixedContract, bits: int, chip: str, x: Integers) -> list[str]:
    (entries, error), (field,) = even_table(model, bits), contract.inputs
    value = stored_type((int(entries.min()), int(entries.max())))
    source = BY_HAND.format(
        value=value,
        word="word" if value.bits == 16 else "dword",
        entries=", ".join(map(str, entries)),
        reading=field.type,
        low=int(field.low),
        high=int(field.high),
        product="int16_t" if abs(np.diff(entries)).max() << bits < 2**15 else "int32_t",
        bits=bits,
        mask=(1 << bits) - 1,
    )
    call = firmware.CallCode(
        source, f"{field.type} mcugen_x", f"{value} mcugen_y", "mcugen_y = by_hand(mcugen_x);"
    )
    with tempfile.TemporaryDirectory() as folder:
        run = firmware.measure(chips.find(chip), call, x.astype(f"<i{field.size}").tobytes(), Path(folder))
    if abs(np.frombuffer(run.outputs, f"<i{value.size}") / 100 - model.scores(x)[:, 0]).max() > error:
        raise SystemExit(f"The table by hand is wrong on {chip}.")
    figures = (f"{number:,.0f}" for number in (run.times.mean(), run.times.max(), run.flash))
    return [f"by hand, every {1 << bits} counts", f"{error:.3f}", *figures]


def compare(name: str, model: mcugen.Model, chip: str) -> Iterator[list[str]]:
    """mcugen; the coarsest even table that is as accurate; and the next coarser, which is not."""
    x = np.linspace(model.inputs[0].min, model.inputs[0].max, 500).astype(np.int64)
    with tempfile.TemporaryDirectory() as folder:
        header = mcugen.export(model, Path(folder, "curve.h"), fixed=True, mcu=chip, max_error=MAX_ERROR)
        result = mcugen.verify(model, Path(folder, "curve.h"), {model.inputs[0].name: x}, mcu=chip)
    cost, contract = result.runs[-1].cost, header.contract
    if not result.passed or cost is None or not isinstance(contract, FixedContract):
        raise SystemExit(f"{name} on {chip}: {result.failures}")
    if marks := MARKS.get((name, chip)):
        page.mark(f"{name} on {chip}, cycles at worst", cost.worst, marks[0], at_most=True)
        page.mark(f"{name} on {chip}, bytes", cost.flash, marks[1], at_most=True)
    if (name, chip) == ("NTC", "cortex-m0"):
        page.mark(f"{name} on {chip}, cycles", cost.mean, 34, at_most=True)
        page.mark(f"{name} on {chip}, bytes", cost.flash, 516, at_most=True)
    figures = (f"**{number:,.0f}**" for number in (cost.mean, cost.worst, cost.flash))
    yield [name, chip, "**mcugen**", f"{result.runs[0].worst[0]:.3f}", *figures]
    finest = next(bits for bits in range(6, 0, -1) if even_table(model, bits)[1] <= MAX_ERROR)
    for bits in (finest, finest + 1):
        yield ["", "", *by_hand(model, contract, bits, chip, x)]


def fine_steps() -> None:
    """An --output step that is finer than the tolerance needs should cost little."""
    model = mcugen.train(formula=PT100, input={"adc": (7620, 29000)})
    x = np.arange(7620.0, 29000, 100)[:, None]
    for chip in CHIPS:
        headers = (
            mcugen.export(model, integer_only=True, mcu=chip, max_error=MAX_ERROR, output=step)
            for step in ("0.01", "0.001", "0.0001", "0.00001")
        )
        usual, *finer = (calls.cost(header, chip, x).mean for header in headers)
        page.mark(f"PT100 on {chip}, finer steps over the usual one", max(finer) / usual, 1.5, at_most=True)


def main() -> None:
    lines = [line for name, model in jobs() for chip in CHIPS for line in compare(name, model, chip)]
    heading = ["curve", "chip", "code", "worst error, °C", "cycles", "at worst", "flash, bytes"]
    page.publish("curves", page.table(heading, lines))
    fine_steps()


if __name__ == "__main__":
    main()
