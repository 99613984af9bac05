"""The rows below a spreadsheet's data that are no readings: totals, averages and other statistics."""

import re
from collections.abc import Sequence

import numpy as np

from mcugen.data import cells
from mcugen.support.arrays import Floats

_LABEL = re.compile(
    r"(?i)(?:(?P<sure>(?:grand |sub)?totals?|summe?|gesamt|average|avg|mean|mittelwert|moyenne|合计|合計)"
    r"|median|min(?:imum)?|max(?:imum)?|count|st(?:andard|d)?\.? ?dev(?:iation)?|std)\.?:?"
)
_MOST_ROWS = 10

Cells = Sequence[Sequence[str]]


def end_of_data(rows: Cells, numeric: Sequence[int], after_gap: int | None, whole: bool) -> int:
    """How many of these last rows of a table are data.

    `after_gap` is the first one below the last empty row. `whole` says that they are all of the table.
    """
    if (end := _labelled_summaries(rows, numeric)) == len(rows) and whole and _ends_in_sums(rows, numeric):
        end -= 1
    if after_gap is None or not 2 < after_gap < end or len(rows) - after_gap > _MOST_ROWS:
        return end
    apart = [_numbers(row, numeric) for row in rows[after_gap:end]]
    # One word in every column is a failed reading. Different words are notes, such as a trend line's formula.
    worded = (
        all(np.isnan(each).all() for each in apart)
        and len({cell for row in rows[after_gap:] for cell in row}) > 2
    )
    above = np.array([_numbers(row, numeric) for row in rows[:after_gap]])
    summaries = whole and any(_is_a_statistic(row, numeric, above) for row in rows[after_gap:end])
    return after_gap if worded or summaries else end


def _labelled_summaries(rows: Cells, numeric: Sequence[int]) -> int:
    """Where the rows that begin with a word such as Total start."""
    end, sure = len(rows), False
    while end > 1:
        j, cell = next(((j, cell) for j, cell in enumerate(rows[end - 1]) if cell.strip()), (0, ""))
        match = _LABEL.fullmatch(cell.strip())
        if not match or any(row[j] == cell for row in rows[: end - 1]):
            break  # a word that the column has held before is a label
        end, sure = end - 1, sure or bool(match["sure"]) or j in numeric
    return end if sure else len(rows)


def _ends_in_sums(rows: Cells, numeric: Sequence[int]) -> bool:
    """Whether every number in the last row is the sum of its column."""
    sums = 0
    for j in numeric if len(rows) > 5 else ():
        if final := cells.number(cells.plain(rows[-1][j])):
            terms = list(filter(None, (cells.number(cells.plain(row[j])) for row in rows[:-1])))
            if len(terms) < 5 or abs(sum(terms) - final) > 1e-6 * abs(final):
                return False
            sums += 1
    return sums > 1


def _is_a_statistic(row: Sequence[str], numeric: Sequence[int], above: Floats) -> bool:
    """Whether a row holds one statistic of each column, to its last digit, and repeats no row above it."""
    values = _numbers(row, numeric)
    given = np.isfinite(values) & (np.isfinite(above).sum(axis=0) > 1)
    if not given.any() or (above[:, given] == values[given]).all(axis=1).any():
        return False
    columns = np.ma.masked_invalid(above[:, given])
    spread = columns.max(axis=0) - columns.min(axis=0)
    statistics = [
        columns.sum(axis=0),
        columns.mean(axis=0),
        spread,
        columns.std(axis=0),
        columns.std(axis=0, ddof=1),
    ]
    decimals = np.array([len(re.sub(r"^[^.,]*[.,]?|\D.*", "", row[j].strip())) for j in numeric])[given]
    last_digit = 0.5 * 10.0**-decimals + 1e-9 * abs(values[given])
    return bool((abs(np.array(statistics) - values[given]) <= last_digit).any(axis=0).all())


def _numbers(row: Sequence[str], numeric: Sequence[int]) -> Floats:
    return np.array(
        [cells.number(cells.split_unit(cells.plain(row[j]))[0]) for j in numeric], dtype=np.float64
    )
