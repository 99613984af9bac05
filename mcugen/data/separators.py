"""Splitting lines into cells, and choosing the separator that makes the best table of them."""

import csv
import io
import re
from collections.abc import Iterator, Sequence

from mcugen.data import cells
from mcugen.data.layout import Row, TableLayout, find_layout
from mcugen.data.page import Chunk, Page
from mcugen.errors import McugenError

_SEPARATORS = "\t;,| "
_SPACED_NUMBERS = re.compile(r"[-+.,\deE]*\d[.,]? +[-+.]?\d[-+.,\deE ]*")
_BEFORE_NAMES = re.compile(r"^\s*(?:#+|\w+:\s(?!.*:))")  # a comment's mark, or a word such as "Columns:"
# Where names hold spaces, or a sketch prints its header in another way than its values.
_BETWEEN_NAMES = (r"\s{2,}|\t", r"\s+(?![(\[])", r"\s*[,;\t]\s*", r"(?<=:)\s*")


def single_spaced(text: str) -> str:
    """Lines whose cells stand between runs of spaces and tabs, with one space for each run."""
    text = text.replace("\t", " ")
    while "  " in text:
        text = text.replace("  ", " ")
    return text.replace("\n ", "\n").replace(" \n", "\n").strip(" ")


def split(chunk: Chunk, separator: str, source: str) -> Iterator[Row]:
    text = single_spaced(chunk.text) if separator == " " else chunk.text
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line = first_line = chunk.numbers.start
    try:
        for row in reader:
            following = first_line + reader.line_num
            if following > line + 1 and _swallowed_rows(row, separator):
                raise csv.Error
            yield line, row
            line = following
    except csv.Error as error:
        raise McugenError(
            f'{source}, line {line} has a quote (") that is never closed, or a cell that is far too long.'
        ) from error


def readable_rows(chunk: Chunk, separator: str, source: str) -> tuple[list[Row], McugenError | None]:
    """The rows up to the first fault, and that fault. It is raised if its line turns out to be data."""
    rows: list[Row] = []
    try:
        rows.extend(split(chunk, separator, source))
    except McugenError as error:
        return rows, error
    return rows, None


def choose(page: Page) -> tuple[str, TableLayout]:
    """The separator and the layout that a page's first lines have."""
    sample = page.opening()
    found: list[tuple[tuple[int, ...], str, TableLayout]] = []
    refusal = McugenError(
        f"{page.source} {'holds no rows of numbers' if sample.text.strip() else 'is empty'}."
    )
    present = set(sample.text) | {"\t"} | ({" "} if "\t" in sample.text else set())
    for separator in page.grid or filter(present.__contains__, _SEPARATORS):
        rows, fault = readable_rows(sample, separator, page.source)
        refusal = fault or refusal
        if layout := fitted_layout(sample, separator, page):
            fits = layout.header_line is not None and len(layout.header) == layout.width
            if layout.width == 1 and "," in layout.header[0]:
                fits = False  # names that were not split, over numbers that seem to have decimal commas
            spaced = any(_SPACED_NUMBERS.fullmatch(cell) for _, row in rows[-5:] for cell in row)
            # Spaces also stand inside dates and names, so a visible separator that works comes first.
            visible = separator != " " and layout.width > 1 and not spaced
            found.append(((fits, visible, layout.score, layout.width > 1), separator, layout))
    if not found:
        raise refusal
    # Prose above the table may look like a small table of its own, and any title fits unsplit lines.
    most = max(layout.score for _, _, layout in found)
    found = [each for each in found if each[2].score >= (most // 10 if each[2].width > 1 else most)]
    return max(found, key=lambda each: each[0])[1:]


def fitted_layout(sample: Chunk, separator: str, page: Page) -> TableLayout | None:
    """The layout of a table that begins with these lines, or None if they hold no numbers."""
    rows, _ = readable_rows(sample, separator, page.source)
    if page.grid:
        return find_layout(rows, grid=True)
    lines = dict(zip(sample.numbers, sample.lines, strict=True))
    quoted = 2 * sum(line.startswith('"') for line in lines.values()) > len(lines)
    return _with_fitting_header(rows, lines, separator, quoted)


def _with_fitting_header(
    rows: list[Row], lines: dict[int, str], separator: str, quoted: bool
) -> TableLayout | None:
    """The layout, with the header split in another way than the data if only that makes it fit."""
    layout = find_layout(rows, quoted=quoted)
    if layout is None or layout.width == 1 or (any(layout.header) and len(layout.header) == layout.width):
        return layout
    for line, _ in reversed(layout.above):
        text = _BEFORE_NAMES.sub("", lines[line]).strip().removesuffix(":")
        for pattern in _BETWEEN_NAMES if separator == " " else _BETWEEN_NAMES[2:]:
            names = re.split(pattern, text)
            if len(names) == layout.width and not any(
                separator in name for name in names if separator != " "
            ):
                return find_layout([(at, names if at == line else row) for at, row in rows], quoted=quoted)
    if separator == " " and len(layout.header) > layout.width:
        # More words than columns: a title, or names that cannot be told apart.
        others = [row for row in rows if row[0] != layout.header_line]
        return _with_fitting_header(others, lines, separator, quoted)
    return layout


def _swallowed_rows(row: Sequence[str], separator: str) -> bool:
    """Whether a quoted cell of several lines holds what look like rows of the table."""
    inner = (line.split(separator) for cell in row for line in cell.split("\n")[1:])
    return any(
        len(parts) >= len(row) and any(cells.number(part.strip()) is not None for part in parts)
        for parts in inner
    )
