"""A fleet's data, for scoring its header: each row with the record that its own unit would be given."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mcugen.data import Table
from mcugen.data.columns import model_columns
from mcugen.data.units import read_units, unit_column
from mcugen.model import Model
from mcugen.model.calibration import factory_layout
from mcugen.model.unit_fits import Units, counts_of, design_of, fit_to_fleet, fittable
from mcugen.support.arrays import Floats


class OwnRows(NamedTuple):
    x: Floats
    y: Floats
    records: list[bytes]


def with_records(model: Model, tables: Sequence[Table]) -> list[OwnRows]:
    """The units are fitted on the first table. Those past the limits are left out: they get no record."""
    layout, parts = factory_layout(model), [_complete(model, table) for table in tables]
    x, y, units = parts[0]
    counts = counts_of(model, fit_to_fleet(model, design_of(model, x), y, units)).tolist()
    records = [b"" if layout.beyond_limits(each) else layout.encode(0, each) for each in counts]
    found = []
    for x, y, own in parts:
        positions = own.indices_among(units)[own.of_row]
        kept = np.array(list(map(bool, records)))[positions]
        found.append(OwnRows(x[kept], y[kept], [records[position] for position in positions[kept].tolist()]))
    return [each for each in found if each.records]


def _complete(model: Model, table: Table) -> tuple[Floats, Floats, Units]:
    values = model_columns(model, table, targets=True)
    x, y = np.hsplit(values, [len(model.inputs)])
    rows = np.flatnonzero(fittable(model, design_of(model, x), y))
    return x[rows], y[rows], read_units(table, unit_column(model, table), rows)
