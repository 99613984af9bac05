"""Where the tables are on a page, and which one the user means.

A table is a block of rows and columns. An empty column parts it from what stands beside it. An empty row and
then a caption, a header or a note part it from what stands below it.
"""

import itertools
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter

from mcugen import limits
from mcugen.data import cells, separators
from mcugen.data.cells import Kind
from mcugen.data.headings import Heading, Headings, caption_of
from mcugen.data.layout import Row, TableLayout, filled, find_layout, normalised
from mcugen.data.page import SAMPLE_LINES, Chunk, Page, grid_text
from mcugen.errors import McugenError
from mcugen.support.terminal import listing

_EVERY_LINE = range(1, sys.maxsize)


@dataclass(frozen=True)
class Region:
    page: Page  # with only the region's columns
    lines: range
    separator: str
    layout: TableLayout
    beside: range = range(0)  # its columns on the whole page, if others stand beside them
    notes: tuple[str, ...] = ()
    caption: str = ""

    def named_in(self, wanted: str) -> int:
        """How many of its columns occur in this text."""
        names = {name.casefold() for name in self.layout.header if name}
        return sum(bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", wanted)) for name in names)

    @property
    def is_table(self) -> bool:
        """As against settings or notes, which put a word before a number or two."""
        return len(self.layout.numeric) > 1 and (any(self.layout.header) or not self.layout.labelled)

    def __str__(self) -> str:
        layout = self.layout
        place = f"{self.page.row_word} {layout.header_line or layout.start}"
        place += f", column {self.beside.start + 1}" if self.beside else ""
        caption = (self.caption or next((caption_of(row) for _, row in layout.above), ""))[:40]
        names = listing(list(filter(None, layout.header)), 6) or "no header"
        return f"{place}: {names}" + (f", under {caption!r}" if caption else "")


def choose(pages: Sequence[Page], wanted: Iterable[str], number: int | str | None) -> Region:
    """The table with this number, or else the only one that has most of the `wanted` columns."""
    found = _on_all(pages, whole=number == "all")
    text = " ".join(wanted).casefold()
    tables = [each for each in found if each.is_table or each.named_in(text)] or found
    most = max(each.named_in(text) for each in tables)
    fitting = [each for each in tables if each.named_in(text) == most]
    source, *others = dict.fromkeys(each.page.source for each in fitting)
    if others:
        raise McugenError(f"There are tables in {'; '.join([source, *others])}. Choose one with --sheet.")
    tables = [each for each in tables if each.page.source == source]
    require_table(number, len(tables), source)
    if isinstance(number, int):
        fitting = [tables[number - 1]]
    elif not most:
        fitting = _without_summaries(fitting)
    if len(fitting) > 1:
        raise _several(tables)
    (chosen,) = fitting
    if len(tables) == 1:
        return chosen
    note = f"{source}: read table {tables.index(chosen) + 1} of {len(tables)} ({chosen})."
    return replace(chosen, notes=(note, *chosen.notes))


def _without_summaries(tables: list[Region]) -> list[Region]:
    """A report's results, such as coefficients, are shorter than its data and name each row with a word."""
    longest = max(tables, key=lambda each: len(each.layout.sample))
    alone = all(each.layout.labelled != (each is longest) for each in tables)
    return [longest] if alone else tables


def _several(tables: Sequence[Region]) -> McugenError:
    first = tables[0]
    alike = all((each.layout.header, each.beside) == (first.layout.header, first.beside) for each in tables)
    together = ", or read them as one with --table all" if alike else ""
    listed = "".join(f"\n  {i}  {each}" for i, each in enumerate(tables[:10], 1))
    return McugenError(
        f"{first.page.source} holds {len(tables)} tables. Choose one with --table N{together}.{listed}"
    )


def require_table(number: int | str | None, count: int, source: str) -> None:
    if isinstance(number, int) and number > count:
        raise McugenError(f"There is no --table {number}: {source} holds only {count}.")


def _on_all(pages: Sequence[Page], whole: bool) -> list[Region]:
    found: list[Region] = []
    refusals: list[McugenError] = []
    for page in pages:
        try:
            region = Region(page, _EVERY_LINE, *separators.choose(page))
        except McugenError as error:  # such as a sheet of notes
            refusals.append(error)
        else:
            found += [region] if whole else [each for side in _abreast(region) for each in _stacked(side)]
    if not found:
        raise refusals[0]
    return found


# ---- side by side ----


def _abreast(whole: Region) -> list[Region]:
    """The parts of a page that empty columns or their own rows set apart, from left to right."""
    if whole.separator == " ":
        return [whole]
    rows, _ = separators.readable_rows(whole.page.opening(), whole.separator, whole.page.source)
    used = sorted({j for _, row in rows for j, cell in enumerate(row) if cell.strip()})
    side = _touching(rows, whole.layout)
    parts = itertools.groupby(enumerate(used), lambda at: (at[1] - at[0], at[1] in side))
    runs = [[j for _, j in run] for _, run in parts]
    if len(runs) < 2:
        return [whole]
    limits.check(used[-1] + 1, limits.COLUMNS, f"columns in {whole.page.source}")
    groups = sorted(_grouped(rows, runs))
    return [whole] if groups in ([], [used]) else [_only(whole, each, len(used)) for each in groups]


def _touching(rows: Sequence[Row], layout: TableLayout) -> set[int]:
    """The columns of side formulas that no empty column sets apart: they lack a name and the table's rows."""
    data = [(line, row) for line, row in rows if line >= layout.start]
    if all(len(row) == len(layout.header) and all(row) for _, row in data if row):
        return set()
    columns = [{n: row[j] for n, row in data if j < len(row) and row[j]} for j in range(len(layout.header))]
    heads = list(map(cells.kind, layout.header))
    named = [j for j, column in enumerate(columns) if heads[j] is Kind.WORD and _are_numbers(column.values())]
    if len(named) < 2:
        return set()
    return _side_columns(columns, heads, named)


def _side_columns(columns: list[dict[int, str]], heads: list[Kind], named: list[int]) -> set[int]:
    """Each column holds its cells by line. `named` are the table's own: numbers under a word."""
    table = set().union(*(columns[j] for j in named))
    others = {j for j, column in enumerate(columns) if column and not _same_rows(set(column), table)} - {
        *named
    }
    unnamed = (j for j in others if heads[j] is not Kind.WORD)
    found = any(heads[j] is Kind.NUMBER or max(columns[j]) > max(table) for j in unnamed)
    return {j for j in others if not named[0] < j < named[-1]} if found else set()


def _are_numbers(texts: Collection[str]) -> bool:
    return 2 * sum(cells.kind(text) is Kind.NUMBER for text in texts) > len(texts)


def _same_rows(own: set[int], theirs: set[int]) -> bool:
    return 3 * len(own & theirs) > 2 * len(own | theirs)


def _grouped(rows: Sequence[Row], runs: Sequence[list[int]]) -> Iterator[list[int]]:
    """Each table's columns. An empty column may also be mere spacing inside a table."""
    layouts = {i: find_layout(_narrowed(rows, run), grid=True) for i, run in enumerate(runs)}
    while numbered := [(i, layout) for i, layout in layouts.items() if layout]:
        i, main = max(numbered, key=lambda each: each[1].score)
        columns = runs[i]
        del layouts[i]
        for k, other in list(layouts.items()):
            if _belongs(_narrowed(rows, runs[k]), other, _narrowed(rows, columns), main):
                columns = sorted(columns + runs[k])
                del layouts[k]
        yield columns


def _belongs(
    rows: Sequence[Row], layout: TableLayout | None, table: Sequence[Row], main: TableLayout
) -> bool:
    """Whether some columns go on with a table: they share its header and its rows."""
    own, theirs = ({n for n, row in each if n >= main.start and filled(row)} for each in (rows, table))
    same_rows = _same_rows(own, theirs)
    if main.header_line is None:
        return same_rows and not (layout and layout.header_line)
    names, taken = (normalised(dict(each)[main.header_line]) for each in (rows, table))
    words = {name for name in names if cells.kind(name) is Kind.WORD}
    return 2 * len(words) > len(names) and words.isdisjoint(taken) and (same_rows or len(names) == 1)


def _narrowed(rows: Iterable[Row], columns: Sequence[int]) -> list[Row]:
    return [(line, [row[j] if j < len(row) else "" for j in columns]) for line, row in rows]


def _only(whole: Region, columns: Sequence[int], used: int) -> Region:
    """These columns of a region, as a page of their own."""

    padding = whole.separator * columns[-1]  # for a short line

    def texts() -> Iterator[str]:
        for chunk in whole.page.chunks():
            if '"' not in chunk.text and len(columns) > 1:  # then a separator is all that parts two cells
                split = ((line + padding).split(whole.separator, columns[-1] + 1) for line in chunk.lines)
                yield "\n".join(map(whole.separator.join, map(itemgetter(*columns), split))) + "\n"
            else:
                rows = dict(_narrowed(separators.split(chunk, whole.separator, whole.page.source), columns))
                yield grid_text((rows.get(line, []) for line in chunk.numbers), whole.separator)

    page = replace(whole.page, texts=texts, grid=whole.separator)
    others = used - len(columns)
    note = f"{page.source}: left out {others} column{'s' * (others > 1)} beside the table."
    return Region(page, _EVERY_LINE, *separators.choose(page), range(columns[0], columns[-1] + 1), (note,))


# ---- one below another ----


def _stacked(whole: Region) -> list[Region]:
    """The parts of a region that hold numbers, from the top down."""
    below = [] if whole.page.capture else Headings(whole.page, whole.separator).find()
    if not below:
        return [whole]
    headings, ends = [Heading(1, 1), *below], [*(each.line for each in below), sys.maxsize]
    spans = [range(heading.below_caption, end) for heading, end in zip(headings, ends, strict=True)]
    found: list[Region] = []
    for heading, span, sample in zip(headings, spans, _samples(whole.page, spans), strict=True):
        if layout := separators.fitted_layout(sample, whole.separator, whole.page):
            layout = _continuing(layout, found[-1].layout, whole.separator) if found else layout
            found.append(replace(whole, lines=span, layout=layout, caption=heading.caption))
    return found or [whole]


def _samples(page: Page, spans: Sequence[range]) -> list[Chunk]:
    """The first lines of each span."""
    samples = [Chunk(span[:0], "") for span in spans]
    for chunk in page.chunks():
        for i, span in enumerate(spans):
            if (part := chunk.within(span[:SAMPLE_LINES])).numbers:
                samples[i] += part
        if chunk.numbers.stop > spans[-1].start + SAMPLE_LINES:
            break
    return samples


def _continuing(layout: TableLayout, above: TableLayout, separator: str) -> TableLayout:
    """Under a mere caption, the columns keep the names that they have in the table above."""
    if (layout.width, layout.numeric) != (above.width, above.numeric):
        return layout
    if any(layout.header) and separator != " ":  # between spaces, a caption can pass for a header
        return layout
    return replace(layout, header=above.header, header_line=None) if any(above.header) else layout
