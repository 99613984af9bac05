"""`predict`: a model's answers for the rows of a table."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from mcugen.data import Data, ReadOptions, Table, cells, read_table
from mcugen.data.columns import input_blocks
from mcugen.model import Model, as_model
from mcugen.support.arrays import Floats
from mcugen.support.files import PathLike
from mcugen.support.options import takes


@takes(ReadOptions)
def predict(model: Model | PathLike, data: Data, **options: Any) -> NDArray[Any]:
    """One answer per row: a number, a row of numbers for several outputs, or a classifier's label.

    A row with a missing value, or for which a formula is undefined, gets NaN, or None from a classifier.
    """
    model = as_model(model)
    blocks = readings(model, data, ReadOptions.read(options))
    if model.classes:
        labels = np.array([*model.classes.labels, None], dtype=object)
        return np.concatenate([labels[model.classify(block)] for block in blocks])
    answers = np.concatenate([model.scores(block) for block in blocks])
    return answers[:, 0] if len(model.outputs) == 1 else answers


def readings(model: Model, data: Data, reading: ReadOptions) -> Iterator[Floats]:
    """The model's inputs in the data, by name where it has names, a block of rows at a time."""
    table = read_table(data, reading, model.reading_names)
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
