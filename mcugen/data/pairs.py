"""Reading the `label:value` pairs that a sketch prints for the Serial Plotter."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from mcugen.data import cells
from mcugen.data.layout import Row, TableLayout
from mcugen.data.notation import Notation
from mcugen.data.page import Page, with_last
from mcugen.data.rows import RowFilter
from mcugen.data.store import Store
from mcugen.support.names import tidy

_GAP = r"[\s,;|]"
_PAIR = re.compile(
    rf"{_GAP}*>?([^\s,;|:=\d.+{{-][^\t,;|:={{]{{0,80}})[:=] *"
    rf"([^\s,;|:=]*(?: {cells.UNIT}(?![^\s,;|])(?! *[:=]))?)(?:{_GAP}+|$)"
)
_TIME = r"\d[-\d.:/T]*(?: \d\d:[\d:.]+)?"
_STAMP = re.compile(rf"\s*({_TIME}){_GAP}+")
_READING = r"-?[0-9][-+.0-9eE]*+"

_Key = tuple[str, int]  # a label, and how often its line has held it before


def labels(lines: Sequence[str]) -> list[_Key]:
    """The labels in order, if the readings on these first lines of a file are pairs. Otherwise none."""
    parsed = [_pairs(line) for line in lines]
    numbers = Counter(
        key for pairs in parsed for key, value in pairs.items() if cells.kind(value) is cells.Kind.NUMBER
    )
    unpaired = (line for line, pairs in zip(lines, parsed, strict=True) if not pairs)
    others = sum(map(_is_like_a_row, unpaired))
    # A cut-off label or a line of settings comes once; a reading comes again and again.
    most = max(numbers.values(), default=0)
    least = max(1 if most == 1 and not others else 2, most // 10)
    readings = [pairs for pairs in parsed if any(numbers[key] >= least for key in pairs if key[0])]
    if 2 * len(readings) <= others or not readings:
        return []
    return _in_order(parsed, readings, least)


def _in_order(parsed: list[dict[_Key, str]], readings: list[dict[_Key, str]], least: int) -> list[_Key]:
    """The labels that occur at least so often among the readings, in the order of one round."""
    counts = Counter(key for pairs in readings for key in pairs)
    fullest = max(readings, key=lambda pairs: sum(counts[key] for key in pairs))
    keys = [key for key in counts if counts[key] >= least]
    if fullest.keys() >= set(keys):
        return [key for key in fullest if key in keys]
    # A round of several lines begins after the blank line or the rule that a sketch prints between rounds.
    openers = Counter(next(iter(pairs)) for gap, pairs in itertools.pairwise(parsed) if pairs and not gap)
    first = next((keys.index(key) for key, count in openers.most_common(1) if count > 1 and key in keys), 0)
    return keys[first:] + keys[:first]


def _is_like_a_row(line: str) -> bool:
    """Whether a line has numbers, and is not the prose that a board prints as it starts."""
    return any(map(str.isdigit, line)) and not (":" in line and len(re.findall(r"[^\W\d]{3,}", line)) > 1)


def read_pairs(
    page: Page, keys: Sequence[_Key], identifiers: Sequence[str], advance: Callable[[float], None]
) -> Store:
    header, opening = [label for label, _ in keys], page.opening().lines
    numeric = [j for j, label in enumerate(header) if label]
    store = Store(page.source, page.row_word, header, Notation(len(keys), "point")).keeping_text_of(
        identifiers
    )
    row_filter = RowFilter(
        store, TableLayout(header, len(keys), numeric, 0, [], comments=False), capture=True
    )
    rounds, usual = _Rounds(keys, store.leave_out), round_pattern(opening, keys)
    stride = len(keys) + 1
    for chunk, last in with_last(page.chunks()):
        advance(len(chunk.text))
        text, start = chunk.text, chunk.numbers.start
        if usual and store.rows and not last:
            pattern, height = usual
            parts = pattern.split(text)
            gaps = parts[::stride]
            if len(gaps) > 1 and not any(gaps[1:-1]):  # nothing but usual rounds, between two loose ends
                row_filter.add([*rounds.rows(gaps[0], start), *rounds.end_round()])
                first = start + gaps[0].count("\n")
                text, start = gaps[-1], first + height * (len(gaps) - 1)
                store.add_columns([parts[j::stride] for j in range(1, stride)], range(first, start, height))
        rows = [*rounds.rows(text, start), *(rounds.end_round(last=True) if last else ())]
        row_filter.add(rows, last=last, unfinished=not text.endswith("\n"))
    if not any(_pairs(line).keys() >= set(keys) for line in opening):
        store.notes.append(f"{page.source}: a row was taken to begin at each {header[0]!r}.")
    return store


class _Rounds:
    """Makes one row of each round of readings, whether a sketch prints it on one line or on several."""

    def __init__(self, keys: Sequence[_Key], leave_out: Callable[[str, int], None]) -> None:
        self._keys, self._known, self._leave_out = keys, set(keys), leave_out
        self._record: dict[_Key, str] = {}
        self._start, self._begun = 0, False

    def rows(self, text: str, first_line: int) -> Iterator[Row]:
        """The rounds that these lines bring to an end."""
        for number, line in enumerate(text.split("\n"), first_line):
            pairs = _pairs(line)
            if not pairs or not self._known.issuperset(pairs):
                if line.strip():
                    self._leave_out("cut off, or no data", number)
                continue
            if self._keys[0] in pairs or not self._record.keys().isdisjoint(pairs):
                yield from self.end_round()
            self._start = self._start if self._record else number
            self._record |= pairs

    def end_round(self, *, last: bool = False) -> Iterator[Row]:
        """The round in hand, unless the capture began or ended in the middle of it."""
        record, self._record = self._record, {}
        if not record:
            return
        if len(record) == len(self._keys) or (not last and (self._begun or self._keys[0] in record)):
            yield self._start, [record.get(key, "") for key in self._keys]
        else:
            self._leave_out("cut off", self._start)
        self._begun = True


def round_pattern(lines: Sequence[str], keys: Sequence[_Key]) -> tuple[re.Pattern[str], int] | None:
    """A pattern with a group for each value of a round, and the number of lines that it matches.

    It matches the rounds that differ only in their numbers from the first whole one among these lines.
    """
    starts = [i for i, line in enumerate(lines) if keys[0] in _pairs(line)]
    for start, end in itertools.pairwise(starts):
        own = lines[start:end]
        whole = [key for line in own for key in _pairs(line)] == list(keys)
        if whole and all(_pairs(line) or not line.strip() for line in own):
            return re.compile("^" + "".join(map(_line_pattern, own)), re.MULTILINE), len(own)
    return None


def _line_pattern(line: str) -> str:
    pattern, at = "", 0
    for (label, _), (start, end) in _spans(line).items():
        unit = re.escape(cells.split_unit(line[start:end])[1])
        value = _TIME if not label else f"{_READING} ?{unit}" if unit else f"{_READING}|nan"
        pattern, at = f"{pattern}{re.escape(line[at:start])}({value})", end
    return f"{pattern}{re.escape(line[at:])}\n"


def _pairs(line: str) -> dict[_Key, str]:
    return {key: line[start:end] for key, (start, end) in _spans(line).items()}


def _spans(line: str) -> dict[_Key, tuple[int, int]]:
    """Where a line's values are, if it is made of pairs. A time stamp before them has no label."""
    spans: dict[_Key, tuple[int, int]] = {}
    line, at = line.rstrip(), 0
    if stamp := _STAMP.match(line):
        spans["", 0], at = stamp.span(1), stamp.end()
    while at < len(line):
        match = _PAIR.match(line, at)
        if not match:
            return {}
        label, before = tidy(match[1]), 0
        while (label, before) in spans:
            before += 1
        spans[label, before], at = match.span(2), match.end()
    return spans
