"""Finding the table among a file's first rows: its width, its header, and where its data begins."""

import functools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from mcugen.data import cells
from mcugen.data.cells import Kind
from mcugen.support.names import tidy

Row = tuple[int, list[str]]
"""A line number and that line's cells."""

_SAMPLE_ROWS = 400
_SAMPLE_CELLS = 40_000
_UNIT_CELL = re.compile(rf"[(\[].*[)\]]|-+|{cells.UNIT}|(?i:counts?|lsb|volts?|sec|units?|avg|smp)")


@dataclass(frozen=True)
class TableLayout:
    header: list[str]  # one name per column, empty where there is none
    width: int  # the number of cells in most rows
    numeric: list[int]  # the columns that hold mostly numbers
    start: int  # the data begins on this line or after it
    above: list[Row]  # the rows before `start`
    header_line: int | None = None
    comments: bool = True  # false where the data itself begins with #
    score: int = 0  # how many characters of the sample were read as numbers and dates
    misfit: Row | None = None  # a row that would be the header, if it had as many cells as the data
    units: dict[int, str] = field(default_factory=dict)  # of the columns, where a row gives them
    sample: Sequence[list[str]] = ()  # the first rows of data

    @property
    def labelled(self) -> bool:
        """Whether its rows begin with a word."""
        return cells.kind(next(filter(None, self.sample[0]), "")) is Kind.WORD if self.sample else False


def filled(row: Sequence[str]) -> int:
    """The length of a row without the empty cells at its end."""
    return next((j + 1 for j in reversed(range(len(row))) if tidy(row[j])), 0)


def normalised(row: Sequence[str]) -> tuple[str, ...]:
    """What a row and its repeats have in common."""
    return tuple(tidy(cell).casefold() for cell in row)


def find_layout(rows: Sequence[Row], *, grid: bool = False, quoted: bool = False) -> TableLayout | None:
    """The layout of a table that begins with `rows`, or None if they hold no numbers.

    In a `grid` every cell has its place, whatever its neighbours. `quoted` says that data lines begin with a
    quote, which is how R writes row names.
    """
    sample = _Opening(rows)
    if not sample.body:
        return None
    at = sample.header_index()
    header, misfit = [], None
    if at is not None:
        header = [_name(cell) for cell in sample.rows[at][1]]
        header[0] = header[0].lstrip("#/ ") or header[0]
        if len(header) == sample.width - 1 and not grid and sample.has_row_names(quoted):
            header.insert(0, "")
        if len(header) <= sample.numeric[-1]:
            header, misfit = [], sample.rows[at]
    first = sample.first_after(at) if at is not None and header else sample.first_unnamed()
    return TableLayout(
        header=header + [""] * (sample.width - len(header)),
        width=sample.width,
        numeric=sample.numeric,
        start=sample.rows[first][0] if first < len(sample.rows) else sample.rows[-1][0] + 1,
        above=sample.rows[:first],
        header_line=sample.rows[at][0] if at is not None and header else None,
        comments=sample.comments,
        score=sample.score,
        misfit=misfit,
        units=_units(sample.rows[at + 1 : first]) if at is not None and header else {},
        sample=[row for _, row in sample.rows[first:]],
    )


def _units(rows: Sequence[Row]) -> dict[int, str]:
    """The units in the rows between a header and its data."""
    texts = {j: cell.strip("()[]") for _, row in rows for j, cell in enumerate(row)}
    return {j: text for j, text in texts.items() if re.fullmatch(cells.UNIT, text)}


def _name(cell: str) -> str:
    name = tidy(cell).rstrip(":, ")  # the Serial Plotter's labels end in a colon or a comma
    return "" if re.fullmatch(r"Unnamed: \d+", name) else name


class _Opening:
    """The first rows that are not blank, with the kind of every cell."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows: list[Row] = []
        size = 0
        for line, row in rows:
            if filled(row):
                self.rows.append((line, [tidy(cell) for cell in row]))
                size += len(row)
            if len(self.rows) >= _SAMPLE_ROWS or size > _SAMPLE_CELLS:
                break
        kind = functools.cache(cells.kind)
        self.kinds = [[kind(cell) for cell in row] for _, row in self.rows]
        self._find_body()
        self._find_columns()
        self.first = next((i for i in self.body if not self._words(i)), self.body[-1] if self.body else 0)

    def _find_body(self) -> None:
        """The table's width is that of the rows that hold the most digits."""
        numbered = [i for i, kinds in enumerate(self.kinds) if Kind.NUMBER in kinds]
        uncommented = [i for i in numbered if not cells.is_comment(self.rows[i][1][0])]
        self.comments = bool(uncommented)
        weights: Counter[int] = Counter()
        for i in uncommented or numbered:
            pairs = zip(self.rows[i][1], self.kinds[i], strict=True)
            weights[len(self.kinds[i])] += sum(len(c) + 1 for c, k in pairs if k in (Kind.NUMBER, Kind.DATE))
        self.score = weights.total()
        self.width = max(weights, key=weights.__getitem__, default=0)
        self.body = [i for i in uncommented or numbered if len(self.kinds[i]) == self.width]

    def _find_columns(self) -> None:
        """Those of numbers and of dates, in which a word tells that a row is no data."""
        columns = [Counter(column) for column in zip(*(self.kinds[i] for i in self.body), strict=True)]
        most = max((column[Kind.NUMBER] for column in columns), default=0)
        self.numeric = [j for j, column in enumerate(columns) if 2 * column[Kind.NUMBER] >= most]
        self.dates = [j for j, column in enumerate(columns) if 2 * column[Kind.DATE] > len(self.body)]
        # Side formulas may run on far below the table, whose own columns are then the short ones.
        short = [j for j in range(self.width) if j not in self.numeric and self._is_run(j)]
        self._telling = self.numeric + self.dates + short

    def header_index(self) -> int | None:
        """The row that names the columns best."""
        if self._numbers_the_columns(self.first):
            return self.first
        before = [i for i in range(self.first) if self._could_name(i)]
        if before:
            return max(before, key=self._merit)
        # A serial capture may begin with lines from before the reset that printed the header.
        for i in range(self.first + 1, (len(self.rows) + 1) // 2):
            row = self.rows[i][1]
            whole = len(set(row)) == len(row) == self.width > 1 and not cells.is_comment(row[0])
            if whole and set(self.kinds[i]) == {Kind.WORD}:
                return i
        return None

    def first_after(self, header: int) -> int:
        """The first row below the header and its units."""
        return next((i for i in range(header + 1, len(self.rows)) if not self._is_units(i)), len(self.rows))

    def first_unnamed(self) -> int:
        """The first row of a table without a header. It may hold a stray cell, which is then reported."""
        first = self.first
        while first and len(self.kinds[first - 1]) == self.width and self._is_faulty_data(first - 1):
            first -= 1
        return first

    def has_row_names(self, quoted: bool) -> bool:
        """Whether the first column is one that R leaves out of the header."""
        names = [self.rows[i][1][0] for i in self.body]
        if self.dates[:2] == [0, 1]:
            return True  # a space has split one time stamp in two
        if len(set(names)) < len(names) or not any(self.rows[i][1][-1] for i in self.body):
            return False
        counting = any(names == [str(start + i) for i in range(len(names))] for start in (0, 1))
        words = 0 not in self.numeric + self.dates
        return quoted or ((counting or words) and self.width - 1 in self.numeric)

    def _words(self, i: int) -> list[int]:
        """The columns of numbers or dates in which this row has a word."""
        kinds = self.kinds[i]
        return [j for j in self._telling if j < len(kinds) and kinds[j] is Kind.WORD]

    def _is_run(self, j: int) -> bool:
        """Whether a column is one unbroken run of numbers from the top, below at most a name."""
        kinds = [self.kinds[i][j] for i in self.body]
        run = kinds[kinds[0] is Kind.WORD :][: kinds.count(Kind.NUMBER)]
        return len(run) > 1 and set(run) == {Kind.NUMBER}

    def _is_faulty_data(self, i: int) -> bool:
        """Whether a row's words are misspelt numbers, or a sensor's word for a failed reading."""
        row = self.rows[i][1]
        if self.comments and cells.is_comment(row[0]):
            return False
        return all(
            re.match(r"[-+.]?\d.*\d$|[-+.]?\d+[OoIl]$", row[j])
            or any(self.rows[k][1][j] == row[j] and self.rows[k][1] != row for k in self.body)
            for j in self._words(i)
        )

    def _numbers_the_columns(self, i: int) -> bool:
        """Whether a row's numbers are names: those that pandas gives, or a spectrum's wavelengths."""
        row = self.rows[i][1]
        if row == ["", *map(str, range(self.width - 1))]:
            return self.width > 2
        names = [float(row[j]) for j in self.numeric if row[j].isdecimal()]
        below = [self.rows[k][1] for k in self.body if k > i]
        return (
            len(names) == len(self.numeric) > 1
            and names == sorted(set(names))
            and Kind.WORD in self.kinds[i]
            and not any(self._could_name(k) for k in range(i))
            and len(below) > 1
            and all(other[0] != row[0] and not other[j].isdecimal() for other in below for j in self.numeric)
        )

    def _could_name(self, i: int) -> bool:
        row = self.rows[i][1]
        if len(row) > 1 and len(set(row)) == 1:
            return False
        words = [j for j, kind in enumerate(self.kinds[i]) if kind is Kind.WORD]
        if not any(character.isalpha() for j in words for character in row[j]):
            return False
        if len(row) < self.width and Kind.NUMBER not in self.kinds[i]:
            return 2 * filled(row) >= self.width and (filled(row) > 1 or self.numeric == [0])
        if not self._words(i) or (Kind.NUMBER in self.kinds[i] and self._is_faulty_data(i)):
            return False
        return self._names_enough(i)

    def _names_enough(self, i: int) -> bool:
        row = self.rows[i][1]
        if sum(j not in self.numeric + self.dates for j in self._words(i)) > 1:
            return True  # it names the short columns
        needed = [j for j in self.numeric if j or row[0]] or self.numeric  # an index needs no name
        return 2 * sum(j < len(row) and bool(row[j]) for j in needed) > len(needed)

    def _merit(self, i: int) -> tuple[int, ...]:
        row = self.rows[i][1]
        names = [cell for cell in row if cell]
        return (
            not (i and self._is_units(i) and self._could_name(i - 1) and not self._is_remark(i - 1)),
            not self._is_remark(i),
            len(row) >= self.width - 1,
            min(self.width, sum(any(map(str.isalpha, cell)) for cell in names)),
            len(set(names)) == len(names),
            not self._is_faulty_data(i),
            len(row) == self.width,
            i,
        )

    def _is_remark(self, i: int) -> bool:
        first = self.rows[i][1][0]
        return first != "#" and cells.is_comment(first)

    def _is_units(self, i: int) -> bool:
        row = self.rows[i][1]
        if Kind.NUMBER in self.kinds[i] or any(
            self.kinds[i][j] is Kind.DATE for j in self.dates if j < len(row)
        ):
            return False
        units = [_UNIT_CELL.fullmatch(row[j]) for j in self.numeric if j < len(row) and row[j]]
        return bool(units) and 2 * sum(map(bool, units)) >= len(units)
