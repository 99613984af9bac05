"""Formats and layouts that are not read, so that a message can name them."""

import itertools
import re
import statistics
from collections.abc import Sequence

from mcugen.data import cells
from mcugen.data.cells import Kind
from mcugen.data.layout import TableLayout, filled
from mcugen.data.page import Chunk, Page
from mcugen.errors import McugenError

_SAVE = "Save its table as CSV or .xlsx."
_UNPACK = "Unpack it first."
_BY_ROW = (
    "mcugen needs a row for each reading. Put the readings in one column and their values in another, or "
    "save one file for each value and add --file-as."
)
_BINARY = {
    rb"\x09[\x00\x02\x04\x08][\x04\x06\x08\x10]\x00": ("a worksheet of Excel 2, 3 or 4", _SAVE),
    rb"%PDF-": ("a PDF document", _SAVE),
    rb"\x89PNG|\xff\xd8\xff": ("a picture", "Give the readings as CSV or .xlsx."),
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|\x28\xb5\x2f\xfd": ("compressed", _UNPACK),
    rb"PAR1\x15": ("a Parquet file", _SAVE),
    rb"SQLite format 3": ("an SQLite database", _SAVE),
    rb"\x93NUMPY": ("a NumPy file", "Save it as CSV, or give the array to mcugen in Python."),
    rb"MATLAB \d\.\d MAT|\x89HDF": ("a MATLAB or HDF5 file", _SAVE),
}
_TEXT = {
    r"(?i)\A\s*<(?:\?xml|!doctype|html|table)": ("HTML or XML", _SAVE),
    r"\A\{\\rtf": ("rich text", "Save it as plain text."),
    r"(?m)^\s*\{\s*[-+.\d]\w*[^\n{}]*,[^\n{}]*\}\s*,|\]\s*(?:PROGMEM\s*)?=\s*\{": (
        "a C table",
        "Leave only the numbers, with one reading on each line, and put the columns' names above them.",
    ),
    r'\A\s*(?:\[\s*[\[{]|\{\s*\n\s*"|\{\s*"[^"\n]*"\s*:\s*\[[^\n]*\s*\Z)': (
        "one JSON document",
        "Save it as CSV, or as JSON lines: one object for each reading, on a line of its own.",
    ),
}


def require_known_bytes(start: bytes, source: str) -> None:
    for signature, (name, advice) in _BINARY.items():
        if re.match(signature, start):
            raise McugenError(f"{source} is {name}, which mcugen does not read. {advice}")


def require_known_text(opening: Chunk, source: str) -> None:
    for pattern, (name, advice) in _TEXT.items():
        if re.search(pattern, opening.text[:4096]):
            raise McugenError(f"{source} is {name}, which mcugen does not read. {advice}")


def require_rows_of_readings(layout: TableLayout, separator: str, page: Page) -> None:
    """Refuse a table that does not have one column for each quantity and one row for each reading."""
    if layout.misfit and separator != " ":
        line, names = layout.misfit
        commas = " If it has decimal commas, save it with semicolons between the values." * (separator == ",")
        raise McugenError(
            f"{page.source}, {page.row_word} {line} has {filled(names)} names, but the data below "
            f"it has {layout.width} values. Name every column.{commas}"
        )
    named = any(layout.header)
    top, *below = [layout.header, *layout.sample] if named else layout.sample
    place = f"{page.source}, {page.row_word} {layout.header_line or layout.start}"
    values = ", ".join(filter(None, top[:3]))
    if not named and _heads_columns_by_value(top, below):
        raise McugenError(f"{place}: there is a column for each value ({values}), and {_BY_ROW}")
    if _heads_a_grid(top, below):
        raise McugenError(
            f"{place}: this is a grid, with one quantity along the top and another down the side. mcugen "
            "needs a row for each cell: the value at the top, the value at the side, and the cell."
        )
    if not named and _heads_columns_by_number(top, below):
        raise McugenError(
            f"{place} ({values}) is unlike the rows below it. If it is a reading, put the columns' names "
            f"above it. If it is a header, there is a column for each value, and {_BY_ROW}"
        )


def _heads_columns_by_value(top: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether the top row is amounts such as 0g, 250g and 500g, over numbers that have no such unit."""
    units = [cells.split_unit(cell)[1] for cell in top if cell]
    plain = all(not cells.split_unit(cell)[1] for row in below for cell in row)
    return len(units) > 1 and all(units) and bool(below) and plain


def _heads_columns_by_number(top: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether the top row is values in order, such as 0, 250 and 500, that are not of their columns' kind."""
    read = ([cells.number(row[j]) for row in below if j < len(row)] for j, cell in enumerate(top) if cell)
    columns = [[value for value in column if value is not None] for column in read]
    heads = [value for cell in top if (value := cells.number(cell)) is not None]
    if len(heads) != len(columns) or any(len(column) < 3 for column in columns):
        return False
    return _unlike_their_columns(heads, columns)


def _unlike_their_columns(heads: list[float], columns: list[list[float]]) -> bool:
    middles = list(map(statistics.median, columns))
    if not (_in_order(heads) and _in_order(middles)):
        return False
    spreads = [max(column) - min(column) for column in columns]
    far = sum(
        abs(head - middle) > 3 * spread for head, middle, spread in zip(heads, middles, spreads, strict=True)
    )
    # A sensor that reads in the values' own unit differs from them only by its decimals.
    whole = statistics.fmean(value.is_integer() for column in columns for value in column)
    rounder = len(heads) > 2 and all(map(float.is_integer, heads)) and whole < 0.25
    step = min(abs(a - b) for a, b in itertools.pairwise(heads))
    return far >= max(2, len(heads) - 1) or (rounder and max(spreads) < step)


def _heads_a_grid(top: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    corner, *across = top[: filled(top)] or [""]
    if corner and not (cells.kind(corner) is Kind.WORD and "\\" in corner):
        return False
    from_pandas = across == list(map(str, range(len(across))))
    return not from_pandas and _is_axis(across) and _is_axis([row[0] for row in below])


def _is_axis(texts: Sequence[str]) -> bool:
    """Whether these are three or more numbers that only rise or only fall."""
    values = [value for text in texts if (value := cells.number(cells.split_unit(text)[0])) is not None]
    return len(values) == len(texts) > 2 and _in_order(values)


def _in_order(values: Sequence[float]) -> bool:
    return {(a < b) - (a > b) for a, b in itertools.pairwise(values)} in ({1}, {-1})
