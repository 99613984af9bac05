"""Finding the captions, headers and notes that end one table of a page, and may begin the next."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from mcugen import limits
from mcugen.data import cells, separators, serial
from mcugen.data.cells import Kind
from mcugen.data.layout import filled, normalised
from mcugen.data.page import SAMPLE_LINES, Chunk, Page, with_last
from mcugen.errors import McugenError

_BARE_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_MOMENT = re.compile(r"\d+([-/.])\d+\1\d+|\d+:\d\d[:.\d]*")

_Words = tuple[str, ...]  # a row, normalised


@dataclass(frozen=True)
class Heading:
    """Where something new begins below rows of numbers."""

    line: int
    below_caption: int  # the line of its header, or else of its first row
    caption: str = ""


class Headings:
    """Follows a page row by row. Words among the data are a heading where they stand apart from it.

    They stand apart after an empty row, as a spreadsheet's caption, or as a comment where one heads
    the table too. Other words are a board's messages.
    """

    def __init__(self, page: Page, separator: str) -> None:
        self._page, self._separator = page, separator
        self._found: list[Heading] = []
        self._data: list[str] = []  # the latest row of data
        self._top: set[_Words] = set()  # the rows of words above the present table
        self._words: dict[_Words, int] = {}  # those since the latest data, and their lines
        self._comments: dict[_Words, int] = {}  # likewise
        self._comment = ""  # the first of them, as it is written
        self._comments_apart = False  # whether one of them stands apart from the data
        self._under_comment = False  # whether a comment heads the first table
        self._opened = 0  # the first line since the latest data that stands apart from it
        self._caption = ""  # the first of those that is one cell
        self._gap = False  # whether an empty row came last

    def find(self) -> list[Heading]:
        for chunk, last in with_last(self._page.chunks()):
            if not chunk.text.lstrip(f"{self._separator}\n"):
                self._gap = True
                continue
            if not self._may_hold_a_heading(chunk):  # of most long files, only the two ends need a look
                if not last:
                    chunk = chunk.within(chunk.numbers[: 0 if self._data else SAMPLE_LINES])
                elif self._data:
                    chunk = chunk.within(chunk.numbers[-SAMPLE_LINES:])
            rows, fault = separators.readable_rows(chunk, self._separator, self._page.source)
            for line, row in rows:
                self._take(line, row)
            if fault:
                return self._found  # the table in hand runs on to the fault, which is raised if it is read
        notes = [*self._words.values(), *filter(None, [self._opened])]  # what follows the last data
        return [*self._found, Heading(min(notes), min(notes))] if notes else self._found

    @property
    def _under_way(self) -> bool:
        return bool(self._gap or self._opened or self._words or self._comments)

    def _may_hold_a_heading(self, chunk: Chunk) -> bool:
        """Whether one is under way, or some line is empty, a caption or a comment."""
        if self._under_way:
            return True
        if any(mark[0] in chunk.text and f"\n{mark}" in f"\n{chunk.text}" for mark in ("#", "//")):
            return True
        separator = re.escape(self._separator)
        caption = "" if self._separator == " " else rf"(?:[^\W\d][^{separator}\n]*+(?={separator}))?"
        empty = rf'[{separator} \t"]*+'
        return not chunk.all_begin_as_numbers and bool(
            re.search(rf"\n{empty}{caption}{empty}\n", "\n" + chunk.text)
        )

    def _take(self, line: int, row: list[str]) -> None:
        if self._data and row and _BARE_NUMBER.fullmatch(row[0]) and not self._under_way:  # most rows
            self._data = row
            return
        if not filled(row):
            self._gap = True
            return
        if cells.is_comment(row[0]):
            self._add_comment(line, row)
            return
        gap, self._gap = self._gap, False
        if self._is_caption(row, gap):
            self._add_words(line, row, apart=True)
        elif not any(cells.kind(cell) is Kind.NUMBER for cell in row):
            if any(cells.kind(cell) is Kind.WORD and not cell[0].isdigit() for cell in row):
                self._add_words(line, row, apart=gap)
        elif (gap or self._opened) and not self._words and self._is_labelled(row):
            if filled(row) == filled(self._data):  # a note, or else a slip that the data goes on after
                self._opened = self._opened or line
            else:
                self._add_words(line, row, apart=True)
        else:
            self._add_data(line, row)

    def _add_comment(self, line: int, row: list[str]) -> None:
        text = _MOMENT.sub("", self._separator.join(row))  # a later time alone makes no other caption
        comment = normalised(text.split(self._separator))
        said = _said(comment)
        kinds = [list(map(cells.kind, filter(None, each))) for each in (_uncommented(row), self._data)]
        if not said or kinds[0] == kinds[1]:
            return  # a rule, or a row of data that was struck out
        self._comments.setdefault(comment, line)
        self._comment = self._comment or self._separator.join(row).rstrip(self._separator)
        self._comments_apart |= self._gap or self._under_comment

    def _add_words(self, line: int, row: list[str], apart: bool) -> None:
        if not self._data:
            self._top.update(self._comments)
            self._comments = {}
            self._top.add(normalised(row))
            return
        self._words.setdefault(normalised(row), line)
        self._caption = self._caption or caption_of(row)
        self._opened = self._opened or (line if apart else 0)

    def _add_data(self, line: int, row: list[str]) -> None:
        if not self._data:
            self._top.update(self._comments)
            # A comment with one name for each column is a header.
            comments = filter(_is_comment, self._top)
            self._under_comment = any(len(_uncommented(each)) != filled(row) for each in comments)
        elif self._words or self._comments:
            self._close_words(line)
        self._data, self._words, self._opened, self._caption = row, {}, 0, ""
        self._comments, self._comment, self._comments_apart = {}, "", False

    def _close_words(self, line: int) -> None:
        """Judge the words between two rows of data, the second of which is on `line`."""
        lines = self._words | self._comments
        words = set(lines)
        commented = not any(_is_header(each) and not _is_comment(each) for each in self._top)
        headers = {each: at for each, at in (lines if commented else self._words).items() if _is_header(each)}
        recaptioned = words & self._top and self._top - words  # the header again, under another title
        reset = any(serial.is_boot_message(" ".join(each)) for each in words)
        if (self._opened or self._comments_apart or recaptioned) and self._are_new(words) and not reset:
            body = min(headers.values(), default=line)
            first = min(self._opened or min(lines.values()), body, *self._comments.values())
            self._found.append(Heading(first, body, self._caption or self._comment))
            self._top = words
            self._check_count()
        else:
            self._top.update(headers)

    def _are_new(self, words: set[_Words]) -> bool:
        """Whether these say anything but what stands above the table, and that a board had trouble."""
        return not all(self._is_message(each) for each in words - self._top)

    def _is_message(self, words: _Words) -> bool:
        """A spreadsheet's caption has empty cells beside it, and a header may name a column `error`."""
        prose = self._separator == " " or len(words) == 1 or len(words) != len(self._data)
        return prose and all(words) and serial.reports_trouble(" ".join(words))

    def _is_caption(self, row: list[str], gap: bool) -> bool:
        """Whether a row is one cell among empty ones, and unlike the data above it."""
        if len(row) < 2 or not caption_of(row):
            return False
        cell, above = self._first_cell(row)
        if cells.is_missing(cell) or cells.number(cell) is not None or _form(cell) == _form(above):
            return False
        return cell[0].isalpha() or gap  # 1O.5 among the rows is a slip, and 10 V after a gap is a caption

    def _is_labelled(self, row: list[str]) -> bool:
        """Whether a row begins with a word where the data has none."""
        cell, above = self._first_cell(row)
        return cells.kind(cell) is Kind.WORD and cells.kind(above) is not Kind.WORD

    def _first_cell(self, row: list[str]) -> tuple[str, str]:
        """A row's first cell that is not empty, and the data's cell in that column."""
        return next((pair for pair in zip(row, self._data, strict=False) if pair[0]), ("", ""))

    def _check_count(self) -> None:
        if len(self._found) >= limits.TABLES:
            raise McugenError(
                f"{self._page.source} holds over {limits.TABLES} tables, which is the limit. The second "
                f"begins on {self._page.row_word} {self._found[0].line}. --table all reads them as one."
            )


def caption_of(row: list[str]) -> str:
    """A row's text, if it is all in one cell."""
    texts = [cell.strip() for cell in row if cell.strip()]
    return texts[0] if len(texts) == 1 else ""


def _is_comment(words: _Words) -> bool:
    return cells.is_comment(words[0])


def _is_header(words: _Words) -> bool:
    return len(_uncommented(words)) > 1


def _uncommented(row: Sequence[str]) -> list[str]:
    """The cells that are not empty, without a comment's mark."""
    return list(filter(None, (row[0].lstrip("#/ "), *row[1:])))


def _said(comment: _Words) -> list[str]:
    return re.findall(r"\w+", " ".join(comment))


def _form(cell: str) -> tuple[Kind, str]:
    return cells.kind(cell), cells.split_unit(cell)[1]
