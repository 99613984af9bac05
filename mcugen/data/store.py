"""The cells of one file, parsed once and kept on disk when they are many, so that memory stays flat."""

import bisect
import os
import tempfile
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import msgspec
import numpy as np

from mcugen import limits
from mcugen.data.notation import Notation
from mcugen.support.arrays import Floats, Integers
from mcugen.support.names import pick

_BYTES_IN_MEMORY = 16 << 20

_Span = tuple[int, int]  # an offset and a length


@dataclass(frozen=True)
class _Chunk:
    start: int
    rows: int
    numbers: int  # the offset of the first column; the others follow it
    texts: dict[int, _Span]  # of the columns whose numbers do not tell all
    lines: range | _Span


class Store:
    """The rows of one file, sheet or array. An empty name in `header` is a column without a name."""

    def __init__(
        self, source: str, row_word: str, header: Sequence[str], notation: Notation, *, saved: bool = True
    ) -> None:
        limits.check(len(header), limits.COLUMNS, f"columns in {source}")
        self.source = source
        self.row_word = row_word  # "line" or "row"
        self.header = list(header)
        self.notation = notation
        self.saved = saved  # in a file, where an empty column may be mere formatting
        self.notes: list[str] = []
        self.units: dict[int, str] = {}  # of the columns whose unit stands apart from their numbers
        self.keys: set[int] = set()  # the columns on which another log was joined
        self.rows = 0
        self._left_out: dict[str, tuple[int, int]] = {}  # for each reason, the count and the first line
        self._chunks: list[_Chunk] = []
        self._file = tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def keeping_text_of(self, identifiers: Sequence[str]) -> "Store":
        """Before any row is added: the columns, by name or position, that hold serial numbers or names."""
        names = [name or f"c{j}" for j, name in enumerate(self.header, 1)]
        for name in filter(None, (pick(each, names) for each in identifiers)):
            self.notation.statistics[names.index(name)].identifiers = True
        return self

    def add_columns(self, columns: Sequence[Sequence[str] | Floats], lines: Sequence[int]) -> None:
        """Append rows, given as one run of text or of numbers for each column."""
        if not lines:
            return
        texts = {j: column for j, column in enumerate(columns) if not isinstance(column, np.ndarray)}
        read = self.notation.read(texts, lambda row: self.where_line(lines[row]))
        values = np.array([read[j][0] if j in read else column for j, column in enumerate(columns)])
        counts = [len(lines)] * len(columns)
        if not (finite := np.isfinite(values)).all():
            values[~finite], counts = np.nan, list(map(np.count_nonzero, finite))
        for j in set(range(len(columns))) - set(read):
            self.notation.statistics[j].numbers += int(counts[j])
        kept = {j: texts[j] for j, (_, keep) in read.items() if keep}
        self._append(values, kept, lines)

    def leave_out(self, reason: str, line: int) -> None:
        count, first = self._left_out.get(reason, (0, line))
        self._left_out[reason] = count + 1, min(first, line)

    def all_notes(self) -> list[str]:
        """The notes, after one that counts the lines left out."""
        total, word = sum(count for count, _ in self._left_out.values()), self.row_word
        reasons = "; ".join(
            f"{word} {first}{f' and {count - 1:,} more' if count > 1 else ''}: {reason}"
            for reason, (count, first) in sorted(self._left_out.items(), key=lambda each: each[1][1])
        )
        counted = f"{self.source}: left out {total:,} {word}{'s' * (total > 1)} ({reasons})."
        return [counted, *self.notes] if total else self.notes

    def beside(self, other: "Store", column_indices: Sequence[int], partners: Integers) -> "Store":
        """These rows, each with some columns of its partner among another store's. -1 leaves a row out."""
        width = len(self.header)
        notation = Notation(0, None)
        notation.statistics = [
            *self.notation.statistics,
            *(other.notation.statistics[j] for j in column_indices),
        ]
        header = [*self.header, *(other.header[j] for j in column_indices)]
        joined = Store(self.source, self.row_word, header, notation, saved=self.saved)
        joined.notes = list(self.all_notes())
        joined.units = self.units | {
            k: other.units[j] for k, j in enumerate(column_indices, width) if j in other.units
        }
        values = np.hstack(list(other.numbers(column_indices)))
        words = {k: column for k, j in enumerate(column_indices, width) if any(column := other._texts(j))}
        for chunk, own in zip(self._chunks, self.numbers(range(width)), strict=True):
            theirs = partners[chunk.start : chunk.start + chunk.rows]
            kept = (theirs >= 0).tolist()
            if len(theirs := theirs[theirs >= 0]):
                texts = {j: list(compress(self._unpack(span), kept)) for j, span in chunk.texts.items()}
                texts |= {k: [column[row] for row in theirs.tolist()] for k, column in words.items()}
                lines = list(compress(self._lines(chunk), kept))
                joined._append(np.vstack([own.compress(kept, axis=1), values[:, theirs]]), texts, lines)
        return joined

    def with_column(self, name: str, runs: Iterator[Floats]) -> "Store":
        """These rows with one more column, whose numbers come in runs of the `lengths`."""
        notation = Notation(1, None)
        notation.statistics[:0] = self.notation.statistics
        wider = Store(self.source, self.row_word, [*self.header, name], notation, saved=self.saved)
        wider.notes, wider.units, wider.keys = list(self.all_notes()), self.units, self.keys
        for chunk, own, added in zip(self._chunks, self.numbers(range(len(self.header))), runs, strict=False):
            notation.statistics[-1].numbers += int(np.isfinite(added).sum())
            texts = {j: self._unpack(span) for j, span in chunk.texts.items()}
            wider._append(np.vstack([own, added]), texts, self._lines(chunk))
        return wider

    @property
    def lengths(self) -> list[int]:
        """Of the runs in which it gives its rows."""
        return [chunk.rows for chunk in self._chunks]

    def rewrite(self, count: int, change: Callable[[Floats], Floats]) -> None:
        """Replace each run of the first columns by a function of it."""
        for chunk, run in zip(self._chunks, self.numbers(range(count)), strict=True):
            self._file.seek(chunk.numbers)
            self._file.write(change(run).tobytes())

    def numbers(self, columns: Sequence[int]) -> Iterator[Floats]:
        """Runs of rows, each as an array with one row per column asked for."""
        low, high = min(columns, default=0), max(columns, default=0) + 1
        in_order = list(columns) == list(range(low, high))
        wanted = slice(None) if in_order else [j - low for j in columns]  # a slice copies nothing
        for chunk in self._chunks:
            data = self._get((chunk.numbers + 8 * chunk.rows * low, 8 * chunk.rows * (high - low)))
            yield np.frombuffer(data).reshape(-1, chunk.rows)[wanted]

    def cells(self, column: int) -> Iterator[tuple[Floats, list[str] | None]]:
        """Runs of one column's numbers, with their text where it was kept."""
        for chunk, values in zip(self._chunks, self.numbers([column]), strict=True):
            span = chunk.texts.get(column)
            yield values[0], self._unpack(span) if span else None

    def lines(self) -> Integers:
        """The line of each row."""
        return np.array([line for chunk in self._chunks for line in self._lines(chunk)], dtype=np.int64)

    def line_runs(self) -> Iterator[Sequence[int]]:
        """The same, in runs of rows."""
        return map(self._lines, self._chunks)

    def where(self, row: int) -> str:
        chunk = self._chunks[bisect.bisect(self._chunks, row, key=lambda each: each.start) - 1]
        return self.where_line(self._lines(chunk)[row - chunk.start])

    def where_line(self, line: int) -> str:
        return f"{self.source}, {self.row_word} {line}"

    def _lines(self, chunk: _Chunk) -> Sequence[int]:
        return chunk.lines if isinstance(chunk.lines, range) else self._unpack(chunk.lines)

    def _texts(self, column: int) -> list[str]:
        """A whole column's cells, empty where only their numbers were kept."""
        runs = (texts or [""] * len(values) for values, texts in self.cells(column))
        return [cell for run in runs for cell in run]

    def _unpack(self, span: _Span) -> list[Any]:
        return msgspec.msgpack.decode(self._get(span), type=list)

    def _append(self, columns: Floats, texts: Mapping[int, Sequence[str]], lines: Sequence[int]) -> None:
        offset, _ = self._put(np.ascontiguousarray(columns).data)
        spans = {j: self._put(msgspec.msgpack.encode(text)) for j, text in texts.items()}
        column_index = lines if isinstance(lines, range) else self._put(msgspec.msgpack.encode(lines))
        self._chunks.append(_Chunk(self.rows, len(lines), offset, spans, column_index))
        self.rows += len(lines)

    def _put(self, data: bytes | memoryview) -> _Span:
        return self._file.seek(0, os.SEEK_END), self._file.write(data)

    def _get(self, span: _Span) -> bytes:
        self._file.seek(span[0])
        return self._file.read(span[1])
