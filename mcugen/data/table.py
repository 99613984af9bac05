"""A table that has been read, and the questions that later stages ask of it."""

import math
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from mcugen.data import cells
from mcugen.data.notation import CellStatistics, are_dates
from mcugen.data.store import Store
from mcugen.errors import McugenError, suggestion
from mcugen.model.records import Derived
from mcugen.support.arrays import Flags, Floats, Integers
from mcugen.support.names import pick, tidy

_BLOCK_CELLS = 1 << 18
_DATE_NAME = re.compile(r"(?i)date|day|datum|fecha|(?:date[ _/]?)?time(?:[ _]?stamp)?|zeit")
_SPREADSHEET_DAYS = 32874, 54789  # the years 1990 to 2050


@dataclass(frozen=True)
class Block:
    """Consecutive rows of some columns. A missing value is NaN."""

    start: int
    values: Floats


@dataclass(frozen=True)
class Part:
    """One file's share of a table."""

    store: Store
    indices: dict[str, int]  # each of the table's columns in the store

    def cell_statistics(self, column: str) -> CellStatistics:
        return self.store.notation.statistics[self.indices[column]]

    def unit(self, column: str) -> str:
        return self.cell_statistics(column).unit or self.store.units.get(self.indices[column], "")

    def ranges(self, column: str) -> list[str]:
        """The units in the next column, if they show that this one's changes from row to row."""
        following = self.store.notation.statistics[self.indices[column] + 1 :][:1]
        return [
            word
            for cell_statistics in following
            if cells.are_ranges(cell_statistics.words)
            for word in cell_statistics.words
        ]


@dataclass(frozen=True)
class Table:
    names: tuple[str, ...]
    rows: int
    named: bool  # false where the names are c1, c2, ...
    notes: tuple[str, ...]  # what the summary says about the reading, such as lines left out
    _parts: tuple[Part, ...] = field(repr=False)
    _declared: tuple[tuple[str | None, str], ...] = ()  # a column (None for all) and its word for no reading
    _shown: Flags | None = field(default=None, repr=False)  # where not all rows are
    derived: tuple[Derived, ...] = ()  # the columns that were computed, in order

    @cached_property
    def left_out(self) -> dict[str, str]:
        """Columns that are no default inputs, and why: "text", "dates", "empty", "an index", "no name"."""
        reasons = {name: self._contents(name) or "dates" * self._counts_days(name) for name in self.names}
        first = self._parts[0]
        for j, name in enumerate(self.names):
            if self.named and not first.store.header[first.indices[name]]:
                reasons[name] = reasons[name] or ("no name" if j else "an index")
            if first.indices[name] in first.store.keys:
                reasons[name] = reasons[name] or "--on"
            if any(source.name == name for each in self.derived for source in each.sources):
                reasons[name] = reasons[name] or "read by --derive"
        return {name: reason for name, reason in reasons.items() if reason}

    def holds_words(self, column: str) -> bool:
        """Whether a column is text, or states such as true and false, which can also serve as numbers."""
        return self.left_out.get(column) == "text" or any(
            part.cell_statistics(column).states for part in self._parts
        )

    def unit(self, column: str) -> str:
        """The unit that a column's cells end in, or that a row of units gives it. Empty if there is none."""
        return next(filter(None, (part.unit(column) for part in self._parts)), "")

    def find(self, column: str) -> str:
        """The name of the column given by name, or by position from 1."""
        return pick(str(column), self.names) or self._refuse(str(column))

    def match(self, names: Sequence[str]) -> list[str]:
        """The columns that hold a model's inputs or targets: by name, or else, with no header, in order."""
        if self.named or set(names) <= set(self.names):
            return [pick(name, self.names, positions=False) or self._refuse(name) for name in names]
        usable = [name for name in self.names if name not in self.left_out]
        for columns in (self.names, usable):
            if len(columns) == len(names):
                return list(columns)
        raise McugenError(
            f"{self._source} has no column names, so it must have just these {len(names)} columns, in order: "
            f"{', '.join(names)}. It has {len(self.names)}."
        )

    def missing(self, column: str) -> tuple[float, ...]:
        """The numbers that were declared to mean "no reading" in this column."""
        values = (cells.number(word) for word in self._no_reading(column))
        return tuple(sorted({value for value in values if value is not None and math.isfinite(value)}))

    @property
    def declared(self) -> list[str]:
        """The values that were said to mean "no reading"."""
        return [value for _, value in self._declared]

    def with_missing(self, missing: Sequence[str]) -> "Table":
        """The same table with more values that mean "no reading", each VALUE or COLUMN=VALUE."""
        declared = []
        for each in missing:
            column, equals, value = each.rpartition("=")
            declared.append((self.find(column) if equals else None, cells.plain(value)))
        return replace(self, _declared=(*self._declared, *declared)) if declared else self

    def with_column(self, derived: Derived, blocks: Iterable[Floats]) -> "Table":
        """The same table with one more column, whose blocks have a value for each row."""
        lengths = [length for part in self._parts for length in part.store.lengths]
        runs = _regrouped((block[None] for block in blocks), 1, lengths)
        parts = (
            Part(store.with_column(derived.name, runs), {**indices, derived.name: len(store.header)})
            for store, indices in ((part.store, part.indices) for part in self._parts)
        )
        names = (*self.names, derived.name)
        return replace(self, names=names, _parts=tuple(parts), derived=(*self.derived, derived))

    def only(self, rows: Flags) -> "Table":
        """The same table, with the numbers of all other rows missing. Rows keep their places."""
        return replace(self, _shown=rows if self._shown is None else rows & self._shown)

    def without(self, rows: Sequence[int]) -> "Table":
        return self.only(~np.isin(np.arange(self.rows), rows)) if len(rows) else self

    @property
    def shown(self) -> int:
        """How many rows `only` has left."""
        return self.rows if self._shown is None else int(np.count_nonzero(self._shown))

    def blocks(self, columns: Sequence[str]) -> Iterator[Block]:
        """The numbers in these columns, a bounded number of rows at a time. May be called many times."""
        for column in columns:
            self._require_numbers(column)
        return self._blocks(columns)

    def numbers(self, columns: Sequence[str], every: int = 1) -> Floats:
        """These columns at once: all rows, or every so many."""
        blocks = self.blocks(columns)
        values = np.empty((-(-self.rows // every), len(columns)))
        for block in blocks:
            kept, first = block.values[-block.start % every :: every], -(-block.start // every)
            values[first : first + len(kept)] = kept
        return values

    def labels(self, column: str, most: int | None = None) -> list[str | None]:
        """A column of class labels as text, or the first so many. None where one is missing."""
        shared: dict[str, str | None] = dict.fromkeys(self._no_label(column))  # one object for each class
        labels: list[str | None] = []
        for numbers, texts in self.cells(column):
            keys = texts or numbers.view(np.int64).tolist()  # as bits, NaN equals itself
            spelt = {}
            for key, value in dict(zip(keys, numbers.tolist(), strict=True)).items():
                text = tidy(key) if isinstance(key, str) else ""
                if not text or _is_bare_number(text, value):
                    text = cells.show(value)
                spelt[key] = shared.setdefault(text, text)
            labels += map(spelt.__getitem__, keys)
            if most is not None and len(labels) >= most:
                return labels[:most]
        return labels

    def identifiers(self, column: str, rows: Integers | None = None) -> list[str | None]:
        """A column of serial numbers or names, as they are written. None where one is missing.

        It gives these rows, which must be in order, or else all. A column of numbers keeps its spelling
        only if `read_table` was told that it holds identifiers.
        """

        def within(start: int, stop: int) -> Integers:
            return (
                np.arange(start, stop) if rows is None else rows[slice(*np.searchsorted(rows, [start, stop]))]
            )

        return [name and sys.intern(name) for name in self.each_identifier(column, within)]

    def each_identifier(
        self, column: str, within: Callable[[int, int], Integers] = np.arange
    ) -> Iterator[str | None]:
        """The same, one at a time. `within` gives the wanted rows from one row up to another."""
        absent, start = self._no_label(column), 0
        for numbers, texts in self.cells(column):
            for i in (within(start, start + len(numbers)) - start).tolist():
                name = tidy(texts[i]) if texts and texts[i] else cells.show(float(numbers[i]))
                yield None if name in absent else name
            start += len(numbers)

    def cells(self, column: str) -> Iterator[tuple[Floats, list[str] | None]]:
        """Runs of a column's numbers as they were read, with their text where it was kept."""
        return (run for part in self._parts for run in part.store.cells(part.indices[column]))

    def lines(self) -> list[Iterator[Sequence[int]]]:
        """For each file, runs of its rows' line numbers."""
        return [part.store.line_runs() for part in self._parts]

    def places(self, rows: Iterable[int], most: int = 5) -> str:
        """Where some rows are, as in "readings.csv, line 3, line 12 and 4 more"."""
        every = list(map(int, rows))
        first, *others = (self.where(row) for row in sorted(every[:most]))
        source = first.rpartition(", ")[0]
        more = f" and {len(every) - most:,} more" if len(every) > most else ""
        return ", ".join([first, *(each.removeprefix(f"{source}, ") for each in others)]) + more

    def where(self, row: int) -> str:
        """The place of a row (from 0) in the user's file, as in "readings.csv, line 12"."""
        for part in self._parts:
            if row < part.store.rows:
                return part.store.where(row)
            row -= part.store.rows
        raise IndexError(row)

    @property
    def _source(self) -> str:
        return self._parts[0].store.source

    def _refuse(self, column: str) -> str:
        spelling = re.compile(rf"{re.escape(tidy(column))}(?:_c\d+)?", re.IGNORECASE)
        if len(namesakes := [name for name in self.names if spelling.fullmatch(name)]) > 1:
            raise McugenError(
                f"{self._source} has {len(namesakes)} columns called {column!r}. "
                f"Choose from {', '.join(namesakes)}."
            )
        hint = "" if self.named else " No line of it has one name for each column."
        if sum(cells.kind(name) is cells.Kind.NUMBER for name in self.names) > 1:
            hint = " If it has a column for each value, save a file for each instead, and add --file-as."
        if tidy(column).casefold() in map(str.casefold, self._parts[0].cell_statistics(self.names[0]).words):
            raise McugenError(
                f"{self._source} has {column!r} at the start of a row, and mcugen needs a column for each "
                "quantity. If its readings run along the rows, transpose it."
            )
        raise McugenError(f"{self._source} has no column {column!r}.{hint} {suggestion(column, self.names)}")

    def _no_reading(self, column: str) -> set[str]:
        """A code that was declared for every column is one of the file's, not of a formula's results."""
        computed = any(each.name == column for each in self.derived)
        return {value for name, value in self._declared if name == column or not (name or computed)}

    def _no_label(self, column: str) -> set[str]:
        return {*cells.NO_LABEL, *self._no_reading(column), *map(cells.show, self.missing(column))}

    def _strays(self, part: Part, column: str) -> Counter[str]:
        """The words in a column that were not declared to mean "no reading"."""
        declared = {word.casefold() for word in self._no_reading(column)}
        return Counter(
            {
                word: n
                for word, n in part.cell_statistics(column).words.items()
                if word.casefold() not in declared
            }
        )

    def _contents(self, column: str) -> str:
        """What a column holds, unless it is numbers."""
        words = sum((self._strays(part, column) for part in self._parts), Counter[str]())
        count = words.total() + sum(part.cell_statistics(column).other_words for part in self._parts)
        numbers = sum(part.cell_statistics(column).numbers for part in self._parts)
        if not count:
            return "" if numbers else "empty"
        # A sensor that mostly prints "error" still has a numeric column, which must not vanish unnoticed.
        if 4 * numbers >= count or (len(words) <= 3 and numbers >= 3):
            return ""
        return "dates" if are_dates(list(words)) else "text"

    def _counts_days(self, column: str) -> bool:
        """Whether a column of dates has lost its format, and shows a spreadsheet's count of days."""
        if not _DATE_NAME.fullmatch(column):
            return False
        low, high = _SPREADSHEET_DAYS
        days = next(self._blocks([column])).values[:, 0]
        steps = np.diff(days)
        in_order = not ((steps < 0).any() and (steps > 0).any())  # a 16-bit reading has this range too
        return in_order and not ((days < low) | (days > high)).any()

    def _require_numbers(self, column: str) -> None:
        contents = self._contents(column)
        for part in self._parts:
            cell_statistics = part.cell_statistics(column)
            for word in self._strays(part, column):
                place = f"{cell_statistics.places[word]}, column {column!r}"
                shown = word if len(word) <= 40 else word[:40] + "..."
                if contents:
                    raise McugenError(
                        f"{place}: the column holds {contents}, such as {shown!r}, not numbers."
                    )
                raise McugenError(f"{place}: {shown!r} {_fault(shown, cell_statistics)}")
            if cell_statistics.doubt:
                place, cell = cell_statistics.doubt
                raise McugenError(
                    f"{place}, column {column!r}: {cell!r} may have a decimal mark or a "
                    "thousands separator. Name the decimal mark with --decimal point or --decimal comma."
                )
            if ranges := part.ranges(column):
                raise McugenError(
                    f"{part.store.source} gives {column!r} in {' and '.join(ranges)}, as the next column "
                    "says. Units are not converted: use one in the whole column."
                )
            if not cells.same_unit(part.unit(column), self.unit(column)):
                raise McugenError(
                    f"{part.store.source} gives {column!r} in {part.unit(column)}, and an earlier file in "
                    f"{self.unit(column)}. Units are not converted: use one in all files."
                )

    def _blocks(self, columns: Sequence[str]) -> Iterator[Block]:
        """Blocks end at the same rows however the data was saved, so that sums over them round alike."""
        size = max(256, _BLOCK_CELLS // max(1, len(columns)))
        absent = [(j, values) for j, column in enumerate(columns) if (values := self.missing(column))]
        runs = (run for part in self._parts for run in part.store.numbers([part.indices[c] for c in columns]))
        starts = range(0, self.rows, size)
        lengths = (min(size, self.rows - start) for start in starts)
        for start, block in zip(starts, _regrouped(runs, len(columns), lengths), strict=True):
            for j, values in absent:
                block[j, np.isin(block[j], values)] = np.nan
            if self._shown is not None:
                block[:, ~self._shown[start : start + size]] = np.nan
            yield Block(start, block.T)


def _regrouped(runs: Iterator[Floats], width: int, lengths: Iterable[int]) -> Iterator[Floats]:
    """The same numbers in runs of other lengths. A run has one row for each column."""
    run = np.empty((width, 0))
    for length in lengths:
        block, done = np.empty((width, length)), 0
        while done < length:
            run = run if run.shape[1] else next(runs)
            count = min(run.shape[1], length - done)
            block[:, done : done + count], run = run[:, :count], run[:, count:]
            done += count
        yield block


def _is_bare_number(text: str, value: float) -> bool:
    """Whether a label is just its number. 250g, true and 0x1F keep their spelling."""
    return math.isfinite(value) and not re.search(r"[^-+−\d.,'’ eE]", text)


def _fault(word: str, cell_statistics: CellStatistics) -> str:
    """What is wrong with a word among numbers, and what to do."""
    if len(cell_statistics.words) > 2 and all(
        re.fullmatch(r"(?i)[\da-f]+", each) for each in cell_statistics.words
    ):
        return "looks hexadecimal. Put 0x before every value of the column."
    if cell_statistics.unit and cells.kind(word) is cells.Kind.NUMBER:
        unit = cell_statistics.unit
        return f"is not a number in {unit}. Units are not converted: use one in the whole column."
    if len(cell_statistics.words) > 1 and set(cell_statistics.words.values()) == {1} and word[0].isalpha():
        return "is not a number. If it begins notes or another table, put an empty row above it."
    return f'is not a number. Correct it, or, if it stands for a failed reading, add --missing "{word}".'
