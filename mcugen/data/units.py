"""The column that says which unit of a fleet each row belongs to."""

import numpy as np

from mcugen.data.table import Table
from mcugen.errors import McugenError
from mcugen.model import Model
from mcugen.model.unit_fits import Units
from mcugen.support.arrays import Integers
from mcugen.support.names import pick

UNNAMED = ""


def read_units(table: Table, column: str | None, rows: Integers) -> Units:
    """The units of these rows. With no column, they are all of one, which is UNNAMED."""
    if column is None:
        return Units([UNNAMED], np.zeros_like(rows))
    indices, of_row = dict[str, int](), []
    for row, label in zip(rows.tolist(), table.identifiers(column, rows), strict=True):
        if label is None:
            raise McugenError(f"{table.where(row)} has no {column}, so it belongs to no unit.")
        of_row.append(indices.setdefault(label, len(indices)))
    return Units(list(indices), np.array(of_row, dtype=np.int64))


def unit_column(model: Model, table: Table) -> str | None:
    return pick(model.fleet.unit, table.names, positions=False) if model.fleet else None
