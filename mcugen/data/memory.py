"""Taking a table from Python: a data frame, a dict of columns, an array, or a list of rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcugen import limits
from mcugen.data import cells
from mcugen.data.notation import Notation
from mcugen.data.store import Store
from mcugen.errors import McugenError
from mcugen.support.arrays import Floats
from mcugen.support.names import tidy

_SOURCE = "the data"
_CHUNK_CELLS = 1 << 18


def read_memory(
    data: Any, decimal: str | None, source: str = _SOURCE, identifiers: Sequence[str] = ()
) -> Store:
    names, columns = _columns(data)
    if len({column.shape for column in columns}) > 1 or any(column.ndim != 1 for column in columns):
        raise McugenError("The data's columns must be flat and of one length.")
    numbered = names == list(range(len(names)))  # as a data frame without names has them
    header = [""] * len(columns) if numbered else [tidy(str(name)) for name in names]
    store = Store(source, "row", header, Notation(len(header), decimal), saved=False).keeping_text_of(
        identifiers
    )
    add_rows(store, columns)
    return store


def add_rows(store: Store, columns: Sequence[NDArray[Any]]) -> None:
    """Append to a store that was read from memory. The columns are in its own order."""
    rows = range(store.rows + 1, store.rows + 1 + len(columns[0]) if columns else 0)
    as_text = [each.identifiers for each in store.notation.statistics]
    size = _CHUNK_CELLS // max(1, len(columns))
    for start in range(0, len(rows), size):
        part = slice(start, start + size)
        store.add_columns(
            [_cells(column[part], keep) for column, keep in zip(columns, as_text, strict=True)], rows[part]
        )


def column_types(data: Any) -> list[np.dtype[Any]]:
    """The type in which each column's numbers are held. Any that NumPy has no type for count as float64."""
    return [each.dtype if each.dtype.kind in "biuf" else np.dtype(np.float64) for each in _columns(data)[1]]


def _columns(data: Any) -> tuple[list[object], list[NDArray[Any]]]:
    """The names and the columns."""
    if isinstance(data, Sequence) and data and all(isinstance(row, Mapping) for row in data):
        data = {name: [row.get(name) for row in data] for name in {key: None for row in data for key in row}}
    if hasattr(data, "columns") and hasattr(data, "iloc"):  # by position, since pandas lets names repeat
        return list(data.columns), [_array(data.iloc[:, j]) for j in range(len(data.columns))]
    if isinstance(data, Mapping):
        return list(data), [np.atleast_1d(_array(column)) for column in data.values()]
    names = getattr(data, "column_names", None) or getattr(data, "columns", None)
    if names := names or getattr(getattr(data, "dtype", None), "names", None):
        return list(names), [_array(data[name]) for name in names]
    columns = _array_columns(data)
    return list(range(len(columns))), columns


def _array_columns(data: Any) -> list[NDArray[Any]]:
    array = _array(data)
    if array.ndim not in (1, 2):
        raise McugenError(
            "The data must be a path, a list of paths, a data frame, a dict of columns, or rows in an array "
            f"or a list, not {f'an array of {array.ndim} dimensions' if array.ndim else type(data).__name__}."
        )
    columns = array.T if array.ndim == 2 else array[None]
    limits.check(len(columns), limits.COLUMNS, f"columns in {_SOURCE}")
    return list(columns)


def _array(values: Any) -> NDArray[Any]:
    if np.ma.isMaskedArray(values):
        return np.where(np.ma.getmaskarray(values), None, values.data)  # type: ignore[call-overload, no-any-return]
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise McugenError("The data's rows must be flat and of one length.") from error
    # Beside text, NumPy turns numbers into text too, where 1.234 could be taken for thousands.
    return np.asarray(values, dtype=object) if array.dtype.kind == "U" else array


def _cells(column: NDArray[Any], as_text: bool) -> Floats | list[str]:
    if column.dtype.kind in "biuf" and not as_text:
        return column.astype(np.float64)
    if column.dtype.kind in "MmS":
        column = column.astype(str)
    return [cells.as_text(int(cell) if isinstance(cell, bool) else cell) for cell in column.tolist()]
