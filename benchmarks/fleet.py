"""What a cal costs: predict beside the same model with its constants built in, and beside float by hand.

`--write` refreshes docs/benchmarks.md.
"""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import mcugen
from benchmarks.page import mark, publish, table
from mcugen.data import ReadOptions, read_table
from mcugen.data.columns import model_columns
from mcugen.model.calibration import factory_layout, unit_model
from mcugen.model.equations import coefficients
from mcugen.model.polynomial import Monomial
from mcugen.support.arrays import Floats
from mcugen.support.ctext import single
from mcugen.targets import chips
from mcugen.verification import firmware
from mcugen.verification.result import Run

CHIPS = ("atmega328p", "cortex-m0plus")
MOST_SLOWER = 1.5
SLOWEST_TARE = 50_000  # cycles
PRESSURE = {"target": "kpa", "unit": "serial"}
WORKLOADS: list[tuple[str, str, dict[str, Any]]] = [
    ("pressure, 9 coefficients", "pressure_fleet.csv", {**PRESSURE, "degree": "bridge=2,tadc=2"}),
    ("pressure, 6 coefficients", "pressure_fleet.csv", {**PRESSURE, "degree": "bridge=2,tadc=1"}),
    ("pressure, 3 coefficients", "pressure_fleet.csv", PRESSURE),
    (
        "four boards, a line",
        "boards/*.csv",
        {"target": "V_in", "features": "V_2x", "file_as": "board", "unit": "board"},
    ),
    ("power plant, `--trim`", "power_plant.csv", {"target": "EP"}),
    ("load cell, degree 2, `--trim`", "nist/Pontius.dat", {"target": "y", "table": 3, "degree": 2}),
    ("thermistor, degree 5, `--trim`", "thermistor_adc.csv", {"target": "1", "degree": 5}),
]


def verified(model: mcugen.Model, readings: Floats, chip: str, folder: Path, **options: Any) -> Run:
    mcugen.export(model, folder / "model.h", fixed=True, mcu=chip, new_interface=True, **options)
    data = dict(zip(model.input_names, readings.T, strict=True))
    result = mcugen.verify(model, folder / "model.h", data, mcu=chip)
    if not result.passed or not result.runs[-1].cost:
        raise SystemExit(f"{chip}: {result.failures}")
    return result.runs[-1]


def by_hand(model: mcugen.Model, readings: Floats, chip: str, folder: Path) -> float:
    """Horner's rule on coefficients in RAM, with any trim already folded in, and no check of any kind."""
    body = model.linear
    places = {term: place for place, term in enumerate(((), *body.terms))}

    def horner(head: Monomial) -> str:
        inner = (f"mcugen_x[{term[-1]}] * {horner(term)}" for term in body.terms if term[:-1] == head)
        return f"({' + '.join([f'k[{places[head]}]', *inner])})"

    stored = f"float k[] = {{{', '.join(map(single, coefficients(body)[0]))}}};"
    call = firmware.CallCode(
        stored, f"float mcugen_x[{len(model.inputs)}]", "float mcugen_y", f"mcugen_y = {horner(())};"
    )
    return float(
        firmware.measure(chips.find(chip), call, readings.astype("<f4").tobytes(), folder).times.mean()
    )


def lines(datasets: Path, folder: Path) -> Iterator[list[str]]:
    for name, pattern, options in WORKLOADS:
        paths = sorted(datasets.glob(pattern))
        model = mcugen.train(paths, **options)
        built_in = unit_model(model, factory_layout(model).nominal) if model.fleet else model
        readings = np.random.default_rng(0).permutation(
            model_columns(model, read_table(paths, ReadOptions.read(options)))
        )[:200]
        for chip in CHIPS:
            run = verified(model, readings, chip, folder, trim=True)
            own, plain = run.cost, verified(built_in, readings, chip, folder).cost
            mark(f"{name} on {chip}, cycles of a tare", run.tare, SLOWEST_TARE, at_most=True)
            slower = own.mean / plain.mean
            mark(f"{name} on {chip}, times the cycles", slower, MOST_SLOWER, at_most=True)
            cycles = [
                f"{each:,.0f}" for each in (own.mean, plain.mean, by_hand(model, readings, chip, folder))
            ]
            yield [name, chip, *cycles[:2], f"{slower:.2f}x", cycles[2], f"{run.tare:,}", f"{own.flash:,}"]


def main() -> None:
    heading = ["workload", "chip", "with a cal", "built in", "ratio", "float by hand", "a tare", "flash"]
    with tempfile.TemporaryDirectory() as folder:
        publish("fleet", table(heading, list(lines(Path(os.environ["MCUGEN_DATASETS"]), Path(folder)))))


if __name__ == "__main__":
    main()
