"""Telling rows of data from what lies among them: repeated headers, messages, cut-off lines and totals."""

import re
from collections.abc import Iterable, Sequence

from mcugen.data import cells
from mcugen.data.cells import Kind
from mcugen.data.layout import Row, TableLayout, filled, normalised
from mcugen.data.store import Store
from mcugen.data.summaries import end_of_data
from mcugen.errors import McugenError
from mcugen.support.names import tidy

_CUT_OFF = "cut off"
_NO_DATA = "no data"


class RowFilter:
    """Adds to a store the rows that are data, and counts the others."""

    def __init__(
        self, store: Store, layout: TableLayout, *, aligned: bool = True, capture: bool = False
    ) -> None:
        """In `aligned` rows an empty cell keeps its place. A `capture` comes from a serial port."""
        self._store, self._layout = store, layout
        self._aligned, self._capture = aligned, capture
        self._repeats = {normalised(row) for _, row in layout.above}
        self._header = next((row for line, row in layout.above if line == layout.header_line), [])
        self._normalised_header = normalised(self._header)
        self._padded = self._noted_gap = False
        self._gaps: list[int] = []  # the empty lines below the first row of data, of the rows in hand
        for line, _ in layout.above:
            if line != layout.header_line:
                self._store.leave_out("above the data", line)

    def add(self, rows: Sequence[Row], *, last: bool = False, unfinished: bool = False) -> None:
        """Take the next rows. Where they are `unfinished`, the file ends without a line end."""
        width, probe = len(self._layout.header), self._layout.numeric[-1]
        kept: list[Row] = []
        for i, (line, row) in enumerate(rows):
            if line < self._layout.start:
                continue
            # Most rows show at a glance that they are data.
            usual = len(row) == width and row[0][:1] not in ("#", "/", " ")
            if usual and row[probe][-1:].isdigit() and row[probe][0] in "-0123456789" and row != self._header:
                kept.append((line, row))
            elif not filled(row) and (width > 1 or row != [""]):
                self._gaps += [line] if kept or self._store.rows else []
            elif reason := self._fault(line, row, self._at_edge(rows, i, bool(kept), last)):
                self._store.leave_out(reason, line)
            else:
                kept.append((line, (row + [""] * width)[:width]))
        self._trim_ends(kept, rows[-1][0] if unfinished and rows else None, last)
        self._store.add_columns(list(zip(*(row for _, row in kept), strict=True)), [line for line, _ in kept])

    def _trim_ends(self, kept: list[Row], unfinished_line: int | None, last: bool) -> None:
        """Leaves out a line that was cut off at either end of the file, and the totals below the data."""
        if not self._store.rows and len(kept) > 2 and self._lacks_its_start(kept):
            self._store.leave_out(_CUT_OFF, kept.pop(0)[0])
        if last:
            if kept and kept[-1][0] == unfinished_line and self._lacks_its_end(kept):
                self._store.leave_out(_CUT_OFF, kept.pop()[0])
            self._leave_out_summaries(kept)
        if not self._noted_gap and kept and self._gaps and self._gaps[0] < kept[-1][0]:
            word = self._store.row_word
            self._store.notes.append(
                f"{self._store.source}: the table was taken to go on below the empty {word} {self._gaps[0]}."
            )
            self._noted_gap = True
        self._gaps = self._gaps[-1:]

    def _leave_out_summaries(self, kept: list[Row]) -> None:
        gap = max((line for line in self._gaps if kept and line < kept[-1][0]), default=None)
        after_gap = gap and sum(line < gap for line, _ in kept)
        end = end_of_data(
            [row for _, row in kept], self._layout.numeric, after_gap, whole=not self._store.rows
        )
        for line, _ in kept[end:]:
            self._store.leave_out("totals", line)
        del kept[end:]

    def _at_edge(self, rows: Sequence[Row], i: int, begun: bool, last: bool) -> bool:
        """Whether a capture may have started, stopped or been reset in the middle of this row."""
        if not begun and not self._store.rows:
            return True
        for k in range(i + 1, min(i + 50, len(rows))):
            row = rows[k][1]
            if self._is_repeat(row):
                return True
            if filled(row) and self._has_numbers(row):
                return False
        return last

    def _is_repeat(self, row: Sequence[str]) -> bool:
        """Whether a row is the header again, or another of the lines above the data."""
        spelt, header = normalised(row), self._normalised_header
        if len(header) > 1 and header[0] and len(spelt) >= len(header):
            # After a reset, the header runs on from whatever was being printed.
            first, *rest = spelt[-len(header) :]
            if first.endswith(header[0]) and tuple(rest) == header[1:]:
                return True
        return spelt in self._repeats and (spelt == header or not self._has_numbers(row))

    def _is_other_header(self, row: Sequence[str]) -> bool:
        """Whether a row without numbers names columns, which may then hold other things than before."""
        names = set(normalised(row)) - {""}
        if len(names) < 2:
            return False
        if 2 * len(names & set(self._normalised_header)) >= len(names):
            return True
        whole = len(names) == self._layout.width and self._aligned
        return whole and all(name.isidentifier() and not cells.is_missing(name) for name in names)

    def _has_numbers(self, row: Iterable[str]) -> bool:
        return any(cells.kind(cell) is Kind.NUMBER for cell in row)

    def _fault(self, line: int, row: list[str], at_edge: bool) -> str | None:
        """Why a row is no data, or None if it is."""
        layout, length = self._layout, filled(row)
        if layout.comments and cells.is_comment(row[0]):
            return "comment"
        if self._is_repeat(row):
            return "header repeated"
        too_short = len(row) <= layout.numeric[-1]
        too_long = length > len(layout.header)
        if self._is_message(line, row, too_short, too_long):
            return _NO_DATA
        if not too_short and not too_long:
            return None
        if at_edge and (too_short or self._capture):
            return _CUT_OFF
        if not self._aligned and cells.kind(row[0]) is Kind.WORD and layout.numeric[0] == 0:
            return _NO_DATA  # a message with a number among its words
        if too_short and self._aligned:
            self._note_padding(line)
            return None
        cause = (
            "Put quotes around a value that holds the separator, and name every column in the header."
            if too_long
            else "Spaces cannot show which one is absent: write NA in its place."
        )
        raise McugenError(
            f"{self._store.where_line(line)} has {length} values, where the table has "
            f"{len(layout.header)} columns. {cause}"
        )

    def _is_message(self, line: int, row: list[str], too_short: bool, too_long: bool) -> bool:
        """One word in every column is a failed reading, for the user to declare. Prose is a message."""
        numeric = [row[j] for j in self._layout.numeric if j < len(row)]
        kinds = list(map(cells.kind, numeric))
        if Kind.NUMBER in kinds:
            return False
        if Kind.WORD in kinds and self._is_other_header(row):
            raise McugenError(
                f"{self._store.where_line(line)} begins another table, with other column names. "
                f"Put an empty {self._store.row_word} above it, to set the two apart."
            )
        worded = (cell for cell, kind in zip(numeric, kinds, strict=True) if kind is Kind.WORD)
        words = [word for word in worded if not re.match(r"\s*[-+.]?\d\S*$", word)]
        alone = len(kinds) > 1 and len(words) == sum(map(bool, map(tidy, row))) == 1
        return alone or len(set(words)) > 1 or too_long or (too_short and (Kind.WORD in kinds or not kinds))

    def _note_padding(self, line: int) -> None:
        if not self._padded:
            source, word = self._store.source, self._store.row_word
            self._store.notes.append(
                f"{source}: short {word}s, first {word} {line}, were taken to end in empty cells."
            )
        self._padded = True

    def _lacks_its_start(self, rows: Sequence[Row]) -> bool:
        """Whether the first value of a file without a header has lost digits that all the others have."""
        if any(self._layout.header) or 0 not in self._layout.numeric:
            return False
        first, *others = (row[0].strip().partition(".")[0] for _, row in rows)
        return len(first) < min(map(len, others)) and (self._capture or rows[0][1][0].startswith("."))

    def _lacks_its_end(self, rows: Sequence[Row]) -> bool:
        """Whether the last value has fewer digits than the program that wrote the others ever printed."""
        *others, final = (row[-1].strip() for _, row in rows[-200:])
        if len(others) < 5 or not all(re.fullmatch(r"-?\d+(?:\.\d+)?", cell) for cell in others):
            return False
        places = {len(cell.partition(".")[2]) for cell in others}
        if places == {0}:
            return self._capture and len(final) < min(map(len, others))
        # Only a fixed format ends a fraction with a zero; a person may well type 10 below 9.5.
        fixed = self._capture or (min(places) > 1 and any(cell.endswith("0") for cell in others))
        digits = re.fullmatch(r"-?\d*\.?(\d*)", final)
        return fixed and len(places) == 1 and digits is not None and len(digits[1]) < min(places)
