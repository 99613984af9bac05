"""The quick reading of lines that are all whole rows, and of a column of numbers: one library call each."""

import io
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from mcugen.data.cells import NO_LABEL
from mcugen.support.arrays import Floats

if TYPE_CHECKING:
    from arro3.core import Array, Schema

Column = Floats | list[str]

_RUN_CHARACTERS = 1 << 15  # few enough that a run's Python objects stay in the processor's cache
_JSON_NUMBERS = msgspec.json.Decoder(list[float])
_PACKED = np.dtype([("tag", "u1"), ("value", ">f8")])


def columns(text: str, lines: int, separator: str, numeric: Sequence[bool]) -> list[Column] | None:
    """Each column: as numbers where it is `numeric`, with NaN for an empty cell, and otherwise as text.

    None unless each of the lines is a row of that many cells, with a bare number in the numeric ones.
    """
    from arro3.io import read_csv  # only a long file comes here

    if "\0" in text:
        return None  # arro3 aborts the process if its error message has to quote one
    padded = separator != " " and " " in text and f"{separator} " in text
    if '"' in text and (padded or ' "' in text or text.count('"') % 2):
        return None  # a quote may hold the separator and its space, follow a space, or be open
    cells = io.BytesIO((text.replace(f"{separator} ", separator) if padded else text).encode())
    schema = _schema(tuple(numeric))
    try:
        (batch,) = read_csv(cells, schema, has_header=False, delimiter=separator, batch_size=lines + 1)
    except Exception:  # arro3 has no type of its own for a row that does not fit
        return None
    return list(map(_column, batch.columns, numeric)) if batch.num_rows == lines else None


@lru_cache(4)
def _schema(numeric: tuple[bool, ...]) -> "Schema":
    from arro3.core import DataType, Field, Schema

    return Schema([Field("", DataType.float64() if each else DataType.string()) for each in numeric])


def _column(array: "Array", numeric: bool) -> Column:
    if array.null_count:
        cells = array.to_pylist()
        return np.array(cells, np.float64) if numeric else [cell or "" for cell in cells]
    column: Column = array.to_numpy() if numeric else array.to_numpy().tolist()
    return column


def numbers(text: str) -> Floats | None:
    """A number for each line, and NaN for an empty one. None if any needs a closer look."""
    if "_" in text or "," in text:  # Python would read 1_000, and JSON 1,5 as two
        return None
    try:
        return np.concatenate([_converted(run) for run in _runs(text)], dtype=float)
    except ValueError:
        return None


def _runs(text: str) -> Iterator[str]:
    start = 0
    while (end := text.find("\n", start + _RUN_CHARACTERS)) >= 0:
        yield text[start:end]
        start = end + 1
    yield text[start:]


def _converted(run: str) -> Floats:
    """Both libraries round correctly. JSON is four times as quick, but has neither +1 nor .5 nor 007."""
    try:
        values = _JSON_NUMBERS.decode("[0," + run.replace("\n", ",") + "]")  # so one empty cell fails too
    except msgspec.DecodeError:
        return np.array(["nan" if cell in NO_LABEL else cell for cell in run.split("\n")], np.float64)
    # MessagePack ends in a tag and eight bytes for each float. That way is five times as quick as np.array.
    packed = msgspec.msgpack.encode(values)
    return np.frombuffer(packed, _PACKED, offset=len(packed) - _PACKED.itemsize * (len(values) - 1))["value"]
