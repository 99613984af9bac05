"""Reading a table whose cells stand between separators."""

import re
from collections.abc import Callable, Iterator, Sequence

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
    if any(mark[0] in text and f"\n{mark}" in f"\n{text}" for mark in ("#", "//")):
        return False
    lines, width = len(chunk.numbers), len(layout.header)
    columns = _with_numbers(text, lines, separator, store.notation)
    if not (columns and _are_rows_of_data(columns, layout)):
        columns = quick.columns(text, lines, separator, [False] * width)
        if not (columns and _are_rows_of_data(columns, layout)):
            return False
    store.add_columns(columns, chunk.numbers)
    return True


def _with_numbers(text: str, lines: int, separator: str, notation: Notation) -> list[quick.Column] | None:
    """The columns, with numbers for those that are written as the file's others are."""
    plain = [each.is_plain for each in notation.statistics]
    if notation.only_mark == "," and separator != "," and all(plain) and "." not in text:
        return quick.columns(text.replace(",", "."), lines, separator, plain)
    return quick.columns(text, lines, separator, plain) if notation.only_mark == "." else None


def _are_rows_of_data(columns: Sequence[quick.Column], layout: TableLayout) -> bool:
    """A number in any numeric column vouches for its line, unless that line may be the header again."""
    texts = {j: column for j, column in enumerate(columns) if isinstance(column, list)}
    if any(name and name in texts[j] for j, name in enumerate(layout.header) if j in texts):
        return False
    doubtful = np.arange(len(columns[0]))
    for j in layout.numeric:
        if j not in texts:
            doubtful = doubtful[~np.isfinite(np.take(columns[j], doubtful))]
        elif not re.match(r"-?\d", layout.header[j]):
            doubtful = doubtful[[not texts[j][i].lstrip("- ")[:1].isdigit() for i in doubtful.tolist()]]
        if not len(doubtful):
            return True
    return False
