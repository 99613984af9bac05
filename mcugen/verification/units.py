"""A fleet's data, for scoring its header: each row with the record that its own unit would be given."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mcugen.data import Table
from mcugen.data.columns import model_columns
from mcugen.data.units import read_units, unit_column
from mcugen.errors import McugenError
from mcugen.model import Model
from mcugen.model.calibration import factory_layout
from mcugen.model.unit_fits import Units, counts_of, design_of, fit_to_fleet, fittable, sound_units
from mcugen.support.arrays import Floats
from mcugen.support.terminal import listing


class OwnRows(NamedTuple):
    x: Floats
    y: Floats
    records: list[bytes]


def with_records(model: Model, tables: Sequence[Table]) -> tuple[list[OwnRows], list[str]]:
    """The units are fitted on the first table. Also the names of those that would get no record."""
    layout, parts = factory_layout(model), [_complete(model, table) for table in tables]
    x, y, units = parts[0]
    fits = fit_to_fleet(model, design_of(model, x), y, units)
    sound = sound_units(model, fits, units)
    left_out = [name for name, kept in zip(units.names, sound, strict=True) if not kept]
    if not sound.any():
        raise McugenError(
            "No unit in the data would get a record, so there is nothing to score. "
            f"`mcugen calibrate` says why{f' of {listing(left_out)}' if any(left_out) else ''}."
        )
    counts = counts_of(model, fits).tolist()
    records = [layout.encode(0, each) if kept else b"" for each, kept in zip(counts, sound, strict=True)]
    found = []
    for x, y, own in parts:
        positions = own.indices_among(units)[own.of_row]
        kept = sound[positions]
        found.append(OwnRows(x[kept], y[kept], [records[position] for position in positions[kept].tolist()]))
    return [each for each in found if each.records], left_out


def _complete(model: Model, table: Table) -> tuple[Floats, Floats, Units]:
    values = model_columns(model, table, targets=True)
    x, y = np.hsplit(values, [len(model.inputs)])
    rows = np.flatnonzero(fittable(model, design_of(model, x), y))
    return x[rows], y[rows], read_units(table, unit_column(model, table), rows)
