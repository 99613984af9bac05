"""`predict`: a model's answers for the rows of a table."""

import numbers
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
import numpy as np

from mcugen.data import Data, ReadOptions, Table, cells, read_table
from mcugen.data.columns import input_blocks
from mcugen.data.derived import origins
from mcugen.errors import McugenError
from mcugen.model import Model, as_model
from mcugen.support.arrays import Floats
from mcugen.support.files import PathLike
from mcugen.support.names import pick
from mcugen.support.options import takes
from mcugen.support.terminal import listing


@takes(ReadOptions)
def predict(model: Model | PathLike, data: Data, **options: Any) -> Any:
    """One answer per row: a number, a row of numbers for several outputs, or a classifier's label.

    One number, or one row of a data frame, gets that one answer and no array around it.
    A row with a missing value, or for which a formula is undefined, gets NaN, or None from a classifier.
    """
    model = as_model(model)
    blocks = readings(model, data, ReadOptions.read(options))
    if model.classes:
        labels = np.array([*model.classes.labels, None], dtype=object)
        answers = np.concatenate([labels[model.classify(block)] for block in blocks])
    else:
        answers = np.concatenate([model.scores(block) for block in blocks])
        answers = answers[:, 0] if len(model.outputs) == 1 else answers
    if _lone_row(model, data) is None:
        return answers
    return answers.item() if answers.ndim == 1 else answers[0]


def _lone_row(model: Model, data: Data) -> Data | None:
    """A number, or a pandas row, as a table of one row. Any other Series is a column."""
    if isinstance(data, numbers.Real) or (isinstance(data, np.ndarray) and not data.ndim):
        if len(model.readings) > 1:
            raise McugenError(f"The model needs more than one number: {listing(model.reading_names)}.")
        return {model.reading_names[0]: [float(data)]}
    if not hasattr(data, "iloc") or data.ndim != 1:
        return None
    names = [*model.reading_names, *origins(model.derived, model.reading_names)]
    labels = [label for label in data.index if isinstance(label, str)]
    if any(pick(name, labels, positions=False) for name in names):
        return {label: [value] for label, value in data.items()}
    return [data.tolist()] if len(data) == len(model.readings) > 1 and not labels else None


def readings(model: Model, data: Data, reading: ReadOptions) -> Iterator[Floats]:
    """The model's inputs in the data, by name where it has names, a block of rows at a time."""
    data = _lone_row(model, data) or data
    table = read_table(data, reading, [*model.reading_names, *origins(model.derived, model.reading_names)])
    flat = not table.named and len(table.names) == 1 and isinstance(data, Sequence | np.ndarray)
    if flat and table.rows == len(model.readings) > 1 and np.shape(data) == (table.rows,):
        table = read_table([data], reading)  # one reading of each input
    return input_blocks(model, table)


def as_csv(model: Model, table: Table) -> Iterator[bytes]:
    """The header line, and then one line of answers per row, a block at a time, in UTF-8."""
    blocks = input_blocks(model, table)  # refuses before anything is printed
    yield cells.csv_line(output.name for output in model.outputs)
    lines = [cells.csv_line([label]) for label in (*model.classes.labels, "")] if model.classes else []
    # Readers of CSV skip a blank line, so a lone empty answer is quoted.
    no_answer = b'""' if len(model.outputs) == 1 else b""
    for block in blocks:
        if model.classes:
            yield b"".join([lines[index] for index in model.classify(block).tolist()])
        else:
            # JSON has the shortest digits that read back exactly, at several times the speed of repr.
            rows = msgspec.json.encode(model.scores(block).tolist())
            yield rows[2:-2].replace(b"],[", b"\n").replace(b"null", no_answer) + b"\n"
