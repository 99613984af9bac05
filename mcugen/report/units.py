"""A pilot run's errors unit by unit, beside those of one fit for all."""

from typing import Any

import numpy as np

from mcugen.model.calibration import factory_layout
from mcugen.support.arrays import Floats
from mcugen.support.decimals import roughly
from mcugen.support.terminal import TextTable
from mcugen.training.result import Pilot, Training

_FIGURES = {
    "rmse": "RMSE",
    "worst": "worst",
    "shared_rmse": "one fit for all: RMSE",
    "shared_worst": "worst",
}


def remark(training: Training) -> list[str]:
    model, pilot = training.model, training.pilot
    if not (pilot and model.fleet):
        return []
    layout = factory_layout(model)
    return [
        f"Each of the {len(pilot.units.names):,} units in {model.fleet.unit} has its own "
        f"{len(layout.parameters)} coefficients, in a record of {layout.size} bytes with the layout "
        f"{layout.hash:08x}. The equation is the nominal unit's; the errors are of each unit's own fit."
    ]


def _figures(pilot: Pilot, k: int) -> Floats:
    """A row for each unit, in the order of _FIGURES."""
    units = pilot.units
    return np.column_stack(
        [
            figure
            for residual in (pilot.own[:, k], pilot.shared[:, k])
            for figure in (np.sqrt(units.total(residual**2) / units.sizes), units.largest(residual))
        ]
    )


def tables(training: Training, most: int) -> dict[str, TextTable]:
    """For each output: the sound units together, and then so many of them, the odd and the worst first."""
    pilot, found = training.pilot, {}
    if not (pilot and training.model.fleet):
        return {}
    names, sizes = pilot.units.names, pilot.units.sizes
    scored = f"all {len(names):,}" if pilot.sound.all() else f"{pilot.sound.sum():,} of {len(names):,}"
    for k, output in enumerate(training.model.output_names):
        figures = _figures(pilot, k)
        overall = figures[pilot.sound].max(axis=0)
        overall[::2] = np.sqrt(np.average(figures[:, ::2] ** 2, axis=0, weights=sizes * pilot.sound))
        order = np.lexsort((-figures[:, 1], ~np.isin(names, list(pilot.odd))))[:most]
        rows = [(scored, overall), *((names[unit], figures[unit]) for unit in order)]
        title = f"Errors of {output} by unit" + (f", with the worst {most}" if len(names) > most else "")
        found[title] = [
            [training.model.fleet.unit, "its own fit: RMSE", *list(_FIGURES.values())[1:]],
            *([name, *(roughly(value, 4) for value in row)] for name, row in rows),
        ]
    return found


def as_json(training: Training) -> dict[str, Any]:
    """Each figure is a list, with an entry for each output."""
    model, pilot = training.model, training.pilot
    if not (pilot and model.fleet):
        return {}
    layout = factory_layout(model)
    figures = np.stack([_figures(pilot, k) for k in range(len(model.outputs))], axis=2).tolist()
    units = [
        {
            "unit": name,
            "rows": size,
            "stands_out": pilot.odd.get(name),
            "left_out": not sound,
            **dict(zip(_FIGURES, own, strict=True)),
        }
        for name, size, own, sound in zip(
            pilot.units.names, pilot.units.sizes.tolist(), figures, pilot.sound, strict=True
        )
    ]
    record = {"layout": f"{layout.hash:08x}", "record_bytes": layout.size}
    return {"fleet": {"unit": model.fleet.unit, **record, "units": units}}
