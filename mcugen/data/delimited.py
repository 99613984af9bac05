"""Reading a table whose cells stand between separators."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from mcugen.data import formats, quick, separators
from mcugen.data.layout import TableLayout
from mcugen.data.notation import Notation
from mcugen.data.page import Chunk, with_last
from mcugen.data.regions import Region
from mcugen.data.rows import RowFilter
from mcugen.data.store import Store


def read_region(
    region: Region, decimal: str | None, identifiers: Sequence[str], advance: Callable[[float], None]
) -> Store:
    page, separator, layout = region.page, region.separator, region.layout
    formats.require_rows_of_readings(layout, separator, page)
    store = Store(page.source, page.row_word, layout.header, Notation(len(layout.header), decimal, separator))
    store.keeping_text_of(identifiers)
    store.notes += region.notes
    store.units = dict(layout.units)
    row_filter = RowFilter(store, layout, aligned=separator != " ", capture=page.capture)
    for chunk, last in with_last(_inside(region, store, advance)):
        # Headers, cut-off lines and totals are at the two ends, which always get the close reading.
        if last or not store.rows or not _add_at_once(chunk, separator, layout, store):
            rows = list(separators.split(chunk, separator, page.source))
            row_filter.add(rows, last=last, unfinished=not chunk.text.endswith("\n"))
    return store


def _inside(region: Region, store: Store, advance: Callable[[float], None]) -> Iterator[Chunk]:
    """The region's own lines. The others are counted."""
    span, blank = region.lines, f'{region.separator} \t"'
    for chunk in region.page.chunks():
        advance(len(chunk.text))
        if (inside := chunk.within(span)).numbers:
            yield inside
        if inside is not chunk:
            for number, line in zip(chunk.numbers, chunk.lines, strict=True):
                if number not in span and line.strip(blank):
                    store.leave_out("above the data" if number < span.start else "below the data", number)


def _add_at_once(chunk: Chunk, separator: str, layout: TableLayout, store: Store) -> bool:
    """Add a chunk without a look at each line, if each is a whole row of data."""
    text = separators.single_spaced(chunk.text) if separator == " " else chunk.text
    flat = quick.flat_cells(text, separator, len(layout.header))
    if flat is None or ("/" in text and "\n//" in "\n" + text):
        return False
    return _add_numbers(flat, chunk.numbers, separator, layout, store) or _add_columns(
        flat.split(separator), chunk.numbers, layout, store
    )


def _add_numbers(flat: str, lines: range, separator: str, layout: TableLayout, store: Store) -> bool:
    """Add cells that are all numbers, if they are written as the file's others are."""
    mark = "," if separator != "," and "," in flat else "."
    if not store.notation.is_simple(mark) or (mark == "," and "." in flat):
        return False
    values = quick.numbers(flat.replace(",", ".") if mark == "," else flat, separator)
    if values is None:
        return False
    columns = np.ascontiguousarray(values.reshape(len(lines), -1).T)
    if not (finite := np.isfinite(columns)).all():
        if not finite[layout.numeric].any(axis=0).all():
            return False  # some line has no reading
        columns = np.where(finite, columns, np.nan)
    store.add_numbers(columns, lines)
    return True


def _add_columns(cells: list[str], lines: range, layout: TableLayout, store: Store) -> bool:
    """Add cells of any kind, column by column."""
    width = len(layout.header)
    columns = [cells[j::width] for j in range(width)]
    # A number in any numeric column vouches for its line, unless a repeated header has one there too.
    doubtful: Iterable[int] = range(len(lines))
    for j in layout.numeric:
        if doubtful and not re.match(r"-?\d", layout.header[j]):
            column = columns[j]
            doubtful = [i for i in doubtful if not column[i].lstrip("- ")[:1].isdigit()]
    if doubtful:
        return False
    store.add_columns(columns, lines)
    return True
