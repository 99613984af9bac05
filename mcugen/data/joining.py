"""Columns from outside a file: its own name, and a second log's readings."""

import contextlib
import functools
import itertools
import math
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, time
from pathlib import Path

import numpy as np

from mcugen import limits
from mcugen.data import cells, serial
from mcugen.data.concatenation import column_indices_of, concatenate_stores
from mcugen.data.memory import read_memory
from mcugen.data.page import Page
from mcugen.data.store import Store
from mcugen.errors import McugenError
from mcugen.support.arrays import Floats, Integers
from mcugen.support.decimals import roughly
from mcugen.support.files import PathLike
from mcugen.support.names import pick, tidy

_REACH = 0.75  # of the step between rows: half a step, and some jitter
# The minus of cal_-10C is a sign, and that of cal-10C is not.
_AMOUNT = re.compile(
    rf"(?P<before>\D*?)(?P<amount>(?:(?<![^_ ])-)?\d+(?:\.\d+)?(?P<unit> ?{cells.UNIT})?)(?P<after>[-_ ]\D*)?"
)
_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
_DAY = 86400
_EPOCH = datetime(1970, 1, 1)
_BLOCK_TIMES = 1 << 18
_NO_DATE = datetime(1900, 1, 1)  # strptime's, for a time of day
# Where day and month could be swapped, the wrong order can only part the two logs, and that is reported.
_DATES = ("", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%Y-%m-%d")
_CLOCKS = ("%H:%M:%S", "%H:%M:%S.%f", "%H:%M", "%I:%M:%S %p", "%I:%M %p")


def with_file_names(stores: Sequence[Store], paths: Sequence[PathLike], given: str) -> list[Store]:
    """Each file's rows, with its name in one more column; or with a column for each {COL} of a pattern."""
    stems = [Path(path).stem for path in paths]
    if not stems or "-" in stems:
        raise McugenError("--file-as takes its values from the names of files. Give the data as files.")
    if _PLACEHOLDER.search(given):
        columns = _matched_parts(paths, given)
    elif not tidy(given):
        raise McugenError("--file-as takes a name for the new column, such as --file-as grams.")
    elif len(stems) > 1 and len(set(stems)) == 1:
        raise McugenError(
            f"--file-as cannot tell the files apart: all are called {stems[0]!r}. For the names of their "
            f'folders, use --file-as "{{{tidy(given)}}}/*".'
        )
    else:
        columns = {tidy(given): stems}
    columns = {column: _amounts(parts, column) for column, parts in columns.items()}
    named = []
    for k, store in enumerate(stores):
        for column in columns:
            if column.casefold() in map(str.casefold, store.header):
                raise McugenError(
                    f"{store.source} already has a column {column!r}. Give --file-as another name."
                )
        own = {column: [parts[k]] for column, parts in columns.items()}
        name = read_memory(own, "point", f"the name of {store.source}", list(own))
        named.append(_beside(store, name, range(len(own)), np.broadcast_to(0, store.rows)))
    return named


def _matched_parts(paths: Sequence[PathLike], pattern: str) -> dict[str, Sequence[str]]:
    """What each {COL} stands for at the end of each path. As * does, it stays within one file or folder."""
    pieces = _PLACEHOLDER.split(pattern.replace("\\", "/"))
    columns = list(map(tidy, pieces[1::2]))
    if not all(columns) or len(set(columns)) < len(columns):
        raise McugenError(f"--file-as {pattern} needs a different name in each pair of braces.")
    limits.check(len(columns) + pattern.count("*"), limits.WILDCARDS, "columns and stars in --file-as")
    literals = ("[^/]*".join(map(re.escape, piece.split("*"))) for piece in pieces[::2])
    expression = re.compile(f"(?:^|/){'([^/]+?)'.join(literals)}$")
    matches = []
    for path in paths:
        if not (found := expression.search(Path(os.path.abspath(path)).as_posix())):
            raise McugenError(f"{os.fspath(path)} does not end as --file-as {pattern} says.")
        matches.append(found.groups())
    return dict(zip(columns, zip(*matches, strict=True), strict=True))


def _amounts(stems: Sequence[str], column: str) -> Sequence[str]:
    """Names that differ only in an amount, as that amount. It has a unit, or follows the column's name."""
    matches = list(filter(None, map(_AMOUNT.fullmatch, stems)))
    if len(matches) < len(stems) or len({each.group("before", "after") for each in matches}) > 1:
        return stems
    named = matches[0]["before"].rstrip("_- ").casefold() == column.casefold()
    return [each["amount"] for each in matches] if named or all(each["unit"] for each in matches) else stems


def with_clock(store: Store, page: Page, column: str) -> Store:
    """A capture's rows with the monitor's time stamps, unless the board printed a column of that name."""
    if pick(column, list(column_indices_of(store))) or not any(stamps := serial.clock(page)):
        return store
    return _beside(store, read_memory({column: stamps}, None, page.source), [0], store.lines() - 1)


def paired(store: Store, reference: Store, own_column: str, their_column: str) -> Store:
    """The rows that have a partner in the reference, with its columns."""
    own, theirs = _Key(store, own_column), _Key(reference, their_column)
    times, their_times = _comparable(own, theirs)
    partners = _partners(times, their_times)
    count = int(np.count_nonzero(partners >= 0))
    if not count:
        raise McugenError(f"--join found no rows close enough to pair: {own}, and {theirs}.")
    column_indices = [j for j in column_indices_of(reference).values() if j != theirs.column_index]
    if not column_indices:
        raise McugenError(f"{reference.source} has no column to join but {theirs.name!r}.")
    if not any(reference.header):
        raise McugenError(f"{reference.source} has no header. Name its columns, to join them.")
    joined = _beside(store, reference, column_indices, partners)
    joined.keys.add(own.column_index)
    gap = np.abs(times - their_times[partners])[partners >= 0].max()
    used = len(np.unique(partners[partners >= 0]))
    joined.notes += [
        *reference.all_notes(),
        f"{store.source}: paired {count:,} rows with {reference.source} by {own.name}, at most "
        f"{roughly(gap)}{' s' * own.is_time} apart. Left out with no close partner: {store.rows - count:,} "
        f"of its rows, and {reference.rows - used:,} of the other's.",
    ]
    return joined


def _beside(store: Store, other: Store, column_indices: Sequence[int], partners: Integers) -> Store:
    if not any(store.header):  # next to a named column, these would count as columns that lack a name
        for name, j in column_indices_of(store).items():
            store.header[j] = name
    return store.beside(other, column_indices, partners)


class _Key:
    """The column on which a log is joined. Dates and times are in seconds."""

    def __init__(self, store: Store, column: str) -> None:
        table = concatenate_stores([store])
        self.name = table.find(column)
        self.column_index = column_indices_of(store)[self.name]
        self.unit = table.unit(self.name) or cells.unit_in_name(self.name)
        self.is_time = not store.notation.statistics[self.column_index].numbers
        self.dated = self.zoned = False
        self._source = store.source
        if self.is_time:
            texts = table.labels(self.name)
            self.values = self._seconds(texts, table.where)
            self._ends = [str(texts[i]) for i in (np.nanargmin(self.values), np.nanargmax(self.values))]
        else:
            self.values = table.numbers([self.name])[:, 0]
            self._ends = [cells.show(float(end(self.values))) for end in (np.nanmin, np.nanmax)]

    def __str__(self) -> str:
        return f"{self.name} runs from {' to '.join(self._ends)} in {self._source}"

    def _seconds(self, texts: Sequence[str | None], where: Callable[[int], str]) -> Floats:
        rows = [row for row, text in enumerate(texts) if text]
        if not rows:
            raise McugenError(f"{self._source} has no value in column {self.name!r}.")
        _, times = _parsed([str(texts[row]) for row in rows])
        if len(times) < len(rows):
            row = rows[len(times)]
            raise McugenError(
                f"{where(row)}, column {self.name!r}: --on needs numbers, or times such as 10:30:00 or "
                f"2024-03-01 10:30:00, not {texts[row]!r}."
            )
        self.dated, self.zoned = times[0].date() != _NO_DATE.date(), times[0].tzinfo is not None
        seconds = np.full(len(texts), np.nan)
        seconds[rows] = list(map(_timestamp, times))
        if not self.dated:  # a log may run past midnight
            seconds[rows] = np.unwrap(seconds[rows], period=_DAY)
        return seconds


def seconds_in(texts: Iterator[str | None], sample: Iterable[str | None]) -> Iterator[Floats]:
    """Blocks of dates or times of day as seconds, in the first notation that fits all of the `sample`.

    A cell that it does not fit is NaN, as all are if no notation does.
    """
    known = list(filter(None, sample))
    parse, times = _parsed(known)
    usable = times and len(times) == len(known)

    def seconds(text: str | None) -> float:
        try:
            return _timestamp(parse(text)) if usable and text else math.nan
        except ValueError:
            return math.nan

    last: Floats = np.empty(0)
    while len(block := np.fromiter(map(seconds, itertools.islice(texts, _BLOCK_TIMES)), np.float64)):
        if usable and times[0].date() == _NO_DATE.date():  # a log may run past midnight
            read = np.isfinite(block)
            last = np.unwrap(np.append(last[-1:], block[read]), period=_DAY)
            block[read] = last[len(last) - np.count_nonzero(read) :]
        yield block


def _timestamp(moment: datetime) -> float:
    """One without a zone is taken as UTC. This is five times as quick as giving it that zone."""
    return moment.timestamp() if moment.tzinfo else (moment - _EPOCH).total_seconds()


def _parsed(texts: Sequence[str]) -> tuple[Callable[[str], datetime], list[datetime]]:
    """The first notation that fits all, or else the one that gets furthest; and the times that it read."""
    tried = []
    for parse in (datetime.fromisoformat, *map(_parser, _DATES)):
        times: list[datetime] = []
        with contextlib.suppress(ValueError):
            times.extend(map(parse, texts))
        tried.append((parse, times))
        if len(times) == len(texts):
            break
    return max(tried, key=lambda each: len(each[1]))


def _parser(date_notation: str) -> Callable[[str], datetime]:
    """strptime is slow, so it reads each day only once, and only the clocks that nothing quicker reads."""
    day_of = functools.cache(lambda text: datetime.strptime(text, date_notation))
    clock_of = functools.lru_cache(_DAY)(_clock)

    def parse(text: str) -> datetime:
        day, clock = text.split(maxsplit=1) if date_notation else ("", text)
        return datetime.combine(day_of(day), clock_of(clock))

    return parse


def _clock(text: str) -> time:
    if text[2:3] == ":" and text[-1].isdigit():
        return time.fromisoformat(text)
    for notation in _CLOCKS:
        with contextlib.suppress(ValueError):
            return datetime.strptime(text, notation).time()
    raise ValueError(text)


def _comparable(own: _Key, theirs: _Key) -> tuple[Floats, Floats]:
    if own.is_time != theirs.is_time or not cells.same_unit(own.unit, theirs.unit):
        raise McugenError(f"--on needs both columns in one form and unit, but {own}, and {theirs}.")
    if own.zoned != theirs.zoned:
        raise McugenError(f"--on needs a time zone in both logs or in neither, but {own}, and {theirs}.")
    if not own.is_time or (own.dated and theirs.dated):
        return own.values, theirs.values
    # A time of day belongs to the day that brings the two logs together.
    days = round(float(np.nanmedian(own.values) - np.nanmedian(theirs.values)) / _DAY)
    return own.values, theirs.values + days * _DAY


def _partners(own: Floats, theirs: Floats) -> Integers:
    """For each row, the other log's row that is nearest to it and to which it is nearest, or -1.

    So a slow reference is paired only with the readings of its own moments, not with those between.
    """
    mine, rows = np.unique(own, return_inverse=True)
    others, firsts = np.unique(theirs, return_index=True)
    partners = np.full(len(mine), -1)
    mine, others = mine[~np.isnan(mine)], others[~np.isnan(others)]  # NaN is sorted last
    steps = [float(np.median(np.diff(each))) for each in (mine, others) if len(each) > 1]
    nearest = _nearest(others, mine)
    mutual = _nearest(mine, others)[nearest] == np.arange(len(mine))
    close = np.abs(others[nearest] - mine) <= _REACH * min(steps, default=0)
    partners[: len(mine)] = np.where(mutual & close, firsts[nearest], -1)
    return partners[rows]


def _nearest(ordered: Floats, values: Floats) -> Integers:
    """The index in `ordered` of what is nearest to each value."""
    return np.searchsorted(ordered[:-1] + np.diff(ordered) / 2, values)
