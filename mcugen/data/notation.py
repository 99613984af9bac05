"""From columns of text to numbers: decimal marks, thousands separators and units."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from mcugen.data import cells, quick
from mcugen.support.arrays import Floats

MARKS = {"point": ".", "comma": ","}
_LISTED_WORDS = 64
_BARE = re.compile(r"^ *-?[1-9]\d{1,2} *$", re.MULTILINE)
# Numbers that show what a mark is for: 0,5 or 12,34 for a decimal mark; 1,234.5 or 1,234,567 for a separator.
_AS_DECIMAL = {
    mark: re.compile(
        rf"^ *[-+−]?(?![1-9]\d{{0,2}}[{mark}]\d{{3}}(?![\deE]))[\d{other}\xa0\u202f]*[{mark}]\d+(?![\d.,:])"
        rf"(?:[eE][-+]?\d+| ?{cells.UNIT})? *$",
        re.MULTILINE,
    )
    for mark, other in (".,", ",.")
}
_AS_THOUSANDS = {mark: re.compile(rf"\d[{mark}]\d{{3}}[.,]\d") for mark in ".,"}

_Where = Callable[[int], str]  # from a row of the cells in hand to its place in the file


@dataclass
class CellStatistics:
    """What one column has held so far."""

    numbers: int = 0
    words: Counter[str] = field(default_factory=Counter)  # the first few distinct cells that are no numbers
    places: dict[str, str] = field(default_factory=dict)  # where each of `words` first stands
    other_words: int = 0
    unit: str = ""
    decimal_marks: set[str] = field(default_factory=set)
    thousands_marks: set[str] = field(default_factory=set)
    grouped: str = ""  # a cell such as 1,234 that was taken for thousands
    doubt: tuple[str, str] | None = None  # the place and the text of the first that could not be settled
    states: bool = False  # its numbers are written as words, such as true and false
    dates: bool = False
    identifiers: bool = False  # its text is kept, since 0042 is not 42 and 12E3 is not 12000

    def add_word(self, word: str, times: int, place: Callable[[], str]) -> None:
        if word in self.words:
            self.words[word] += times
        elif len(self.words) < _LISTED_WORDS:
            self.words[word], self.places[word] = times, place()
        else:
            self.other_words += times

    def add_ambiguous(self, number: str, thousands: bool | None, place: Callable[[], str]) -> None:
        """A number such as 1,234, and whether its mark separates thousands. None where nothing tells."""
        if thousands is None:
            self.doubt = self.doubt or (place(), number)
        elif thousands:
            self.grouped = self.grouped or number

    @property
    def only_words(self) -> bool:
        return bool(self.words) and not self.numbers

    @property
    def is_plain(self) -> bool:
        """Whether its numbers are just what they look like."""
        return not (
            self.identifiers or self.unit or self.states or self.grouped or self.doubt or self.only_words
        )


class Notation:
    """Reads the columns of one file, learning how it writes numbers as it goes."""

    def __init__(self, width: int, decimal: str | None, separator: str = "") -> None:
        self.statistics = [CellStatistics() for _ in range(width)]
        self._chosen = MARKS[decimal] if decimal else None
        self._semicolons = separator == ";"
        self._may_group = separator in (";", "\t", "|", " ")  # as files with points between thousands do
        self._marks: set[str] = set()

    @property
    def only_mark(self) -> str | None:
        """The decimal mark, if the file has had no other, and that one for nothing else."""
        (mark, *others) = self._marks or {"."}
        return mark if not others and self._chosen in (None, mark) else None

    def read(self, columns: dict[int, Sequence[str]], where: _Where) -> dict[int, tuple[Floats, bool]]:
        """For each column, its numbers (NaN for other cells) and whether its text is worth keeping."""
        texts = {j: "\n".join(column) for j, column in columns.items() if not self.statistics[j].dates}
        for j, text in texts.items():
            self._learn(self.statistics[j], text)
        return {
            j: self._column(self.statistics[j], column, texts[j], where)
            if j in texts
            else (np.full(len(column), np.nan), True)
            for j, column in columns.items()
        }

    def _learn(self, cell_statistics: CellStatistics, text: str) -> None:
        for mark in {".", ","} - cell_statistics.decimal_marks - cell_statistics.thousands_marks:
            if mark in text and _AS_DECIMAL[mark].search(text):
                cell_statistics.decimal_marks.add(mark)
                self._marks.add(mark)
            elif mark in text and _AS_THOUSANDS[mark].search(text):
                cell_statistics.thousands_marks.add(mark)

    def _groups(self, mark: str, cell_statistics: CellStatistics, text: str) -> bool | None:
        """Whether the mark in this column's 1,234 or 1.234 separates thousands. None where nothing tells."""
        if mark in cell_statistics.decimal_marks | cell_statistics.thousands_marks:
            return mark in cell_statistics.thousands_marks
        if self._chosen:
            return mark != self._chosen
        if cell_statistics.decimal_marks:
            return None  # 1,234 below 1.5 may as well be a slip of the finger
        if self._marks == {mark}:
            return False
        if mark == ",":
            if self._marks == {"."} and not self._semicolons:
                return True
            return False if self._semicolons and not self._marks else None
        # A program that prints 1.234 prints 750.000 too, so a bare 750 speaks for thousands.
        if self._marks == {","}:
            return True if cell_statistics.grouped or _BARE.search(text) else None
        return None if self._may_group and not self._marks and _BARE.search(text) else False

    def _column(
        self, cell_statistics: CellStatistics, column: Sequence[str], text: str, where: _Where
    ) -> tuple[Floats, bool]:
        roles = {
            mark: self._groups(mark, cell_statistics, text)
            for mark in ".,"
            if mark in text or not text.isascii()
        }
        if cell_statistics.is_plain and all(role is False for role in roles.values()):
            values = quick.numbers(text.replace(",", "."))
            if values is not None and len(values) == len(column):
                cell_statistics.numbers += int(np.isfinite(values).sum())
                return values, False
        return self._cell_by_cell(cell_statistics, column, roles, where), True

    def _cell_by_cell(
        self,
        cell_statistics: CellStatistics,
        column: Sequence[str],
        roles: dict[str, bool | None],
        where: _Where,
    ) -> Floats:
        def place_of(cell: str) -> str:
            return where(column.index(cell))

        counts = Counter(column)
        spelt = {cell: cells.plain(cell) for cell in counts}
        if not cell_statistics.numbers:
            cell_statistics.unit = _common_unit(list(spelt.values()))
            cell_statistics.states = not cell_statistics.words and _are_states(spelt.values())
        thousands = "".join(mark for mark, role in roles.items() if role)
        found: dict[str, float] = {}
        for cell, word in spelt.items():
            digits, unit = cells.split_unit(word) if cell_statistics.unit else (word, "")
            value = cells.number(digits, thousands) if unit == cell_statistics.unit or digits == "0" else None
            value = cells.STATES.get(word.lower(), value) if cell_statistics.states else value
            found[cell] = math.nan if value is None else value
            if value is not None:
                cell_statistics.numbers += counts[cell]
                if either := cells.EITHER.fullmatch(digits):
                    cell_statistics.add_ambiguous(word, roles[either[1]], partial(place_of, cell))
            elif cells.is_missing(word) or cells.is_missing(word.removesuffix(f" {cell_statistics.unit}")):
                continue
            else:
                cell_statistics.add_word(word, counts[cell], partial(place_of, cell))
        # Time stamps are all distinct, and so the dearest cells to examine. A long run of them settles it.
        cell_statistics.dates = bool(
            cell_statistics.other_words
            and not cell_statistics.numbers
            and are_dates(list(cell_statistics.words))
        )
        return np.fromiter(map(found.__getitem__, column), np.float64, len(column))


def are_dates(words: Sequence[str]) -> bool:
    return 2 * sum(cells.kind(word) is cells.Kind.DATE for word in words) > len(words)


def _are_states(words: Iterable[str]) -> bool:
    present = {word.lower() for word in words if not cells.is_missing(word) or word.lower() == "none"}
    return bool(present) and present <= cells.STATES.keys()


def _common_unit(words: Sequence[str]) -> str:
    """The unit that most cells end in, if there is one."""
    units = Counter(cells.split_unit(word)[1] for word in words[:200] if not cells.is_missing(word))
    return next((unit for unit, count in units.items() if 2 * count > units.total()), "")
