"""A model's own columns in a table."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from mcugen.data import cells
from mcugen.data.derived import require_unit, with_recorded
from mcugen.data.labels import class_indices
from mcugen.data.streamed import FeatureTable, on_every_row, streamed
from mcugen.data.table import Table
from mcugen.errors import McugenError
from mcugen.model import Input, Model, Output
from mcugen.support.arrays import Floats


def model_columns(model: Model, table: Table, targets: bool = False, every: int = 1) -> Floats:
    """The model's inputs, and then its targets if asked for, with NaN where a value is missing.

    A classifier's target comes as indices of its classes. `every` thins the rows.
    """
    table, columns = matched(model, table, targets)
    if not (targets and model.classes):
        return table.numbers(columns, every)
    classes = class_indices(table, columns[-1], model.classes.labels)
    return np.column_stack([table.numbers(columns[:-1], every), classes[::every]])


def input_blocks(model: Model, table: Table) -> Iterator[Floats]:
    """The model's inputs, a bounded number of rows at a time. A stream's are NaN where it has no answer."""
    if not (stream := model.stream):
        return reading_blocks(model, table)
    return on_every_row(stream, *_with_columns(model, table, targets=False))


def reading_blocks(model: Model, table: Table) -> Iterator[Floats]:
    """The columns that firmware gives it, which for a stream are its samples."""
    table, columns = _with_columns(model, table, targets=False)
    return (block.values for block in table.blocks(columns))


def with_units(model: Model, table: Table) -> Model:
    """The model, with the units and the derived columns of the table that it was made from."""
    units = {name: table.unit(name) for name in table.names}
    inputs = tuple(replace(each, unit=units.get(each.name, "")) for each in model.inputs)
    outputs = tuple(replace(each, unit=units.get(each.name, "")) for each in model.outputs)
    derived = (table.samples if isinstance(table, FeatureTable) else table).derived
    return replace(model, inputs=inputs, outputs=outputs, derived=derived)


def has_targets(model: Model, table: Table) -> bool:
    if model.anomaly:
        return False
    try:
        _completed(model, table, targets=True).match([*model.reading_names, *model.output_names])
    except McugenError:
        return False
    return True


def matched(model: Model, table: Table, targets: bool) -> tuple[Table, list[str]]:
    """The table of the model's inputs, and its columns there. With a stream, it has a row for each answer."""
    if isinstance(table, FeatureTable):
        return table, [*model.input_names, *(model.output_names if targets else ())]
    table, columns = _with_columns(model, table, targets)
    if not (stream := model.stream):
        return table, columns
    channels, outputs = columns[: len(stream.inputs)], columns[len(stream.inputs) :]
    return streamed(stream, table, channels, outputs, bool(model.classes)), [*stream.names, *outputs]


def _with_columns(model: Model, table: Table, targets: bool) -> tuple[Table, list[str]]:
    """The table with the missing values that the model recorded, and the columns that it reads."""
    wanted: list[Input | Output] = [*model.readings, *(model.outputs if targets else ())]
    table = _completed(model, table, targets)
    try:
        columns = table.match([each.name for each in wanted])
    except McugenError as error:
        if not model.derived:
            raise
        raise McugenError(f"{error} The model can derive {'; '.join(map(str, model.derived))}.") from error
    for column, each in zip(columns, wanted, strict=True):
        require_unit(table, column, each.unit or cells.unit_in_name(each.name))
    recorded = [
        f"{column}={value!r}" for column, each in zip(columns, wanted, strict=True) for value in each.missing
    ]
    return table.with_missing(recorded), columns


def _completed(model: Model, table: Table, targets: bool) -> Table:
    """With the derived columns that it lacks. Readings with no names are the inputs themselves."""
    if not table.named and len(table.names) == len(model.readings):
        return table
    return with_recorded(
        table, model.derived, [*model.reading_names, *(model.output_names if targets else ())]
    )
