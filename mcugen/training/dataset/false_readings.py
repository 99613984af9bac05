"""Numbers that are no readings: a driver's code for a failure, and a count that wraps round."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from mcugen.data import Table, cells
from mcugen.data.columns import matched
from mcugen.errors import McugenError
from mcugen.model import Input, Model, Output
from mcugen.support.arrays import Flags, Floats
from mcugen.support.terminal import listing, quoted
from mcugen.training.dataset.association import rank_correlation, unexplained
from mcugen.training.dataset.dataset import Dataset
from mcugen.training.dataset.rows import Rows

KEEP_ALL = "all"
_NINES = [99.9, 99.99, 999, 999.9, 999.99, 9999, 9999.9, 99_999, 999_999]
_RAILS = [2**bits - 1 for bits in (15, 16, 23, 24, 31, 32)] + [-(2**bits) for bits in (15, 23, 31)]
_SCALED_RAILS = [3276.7, -3276.8, 327.67, -327.68, 6553.5, 655.35]
_CODES = np.array(
    [*_NINES[2:], *np.negative(_NINES), *_RAILS, *_SCALED_RAILS, -99, -127, -200, -273.15, -32767]
)
_APART = 3  # times the widest gap among the nearest other values
_CLEAR = 0.1  # of their span
_ABSURD = 10  # times their span: no other column can vouch for a value this far off
_VARIED = 8  # different values, of a column that is more than a few set points or flags
_NARROWEST_WRAP = 8  # bits
_MOST_COLUMNS = 100  # that a wrapped column is compared with
_SHOWN_LINES = 5


def require_readings(dataset: Dataset, keep: Sequence[str]) -> None:
    """Stop on what would be fitted as a reading and is none. `keep` has the [COL=]VALUE of each exception."""
    names = dataset.stream.numeric
    kept = kept_values(dataset.table, names, keep)
    low = np.array([*(each.min for each in dataset.inputs), *dataset.targets.low])
    high = np.array([*(each.max for each in dataset.inputs), *dataset.targets.high])
    suspects = np.flatnonzero((np.isin(low, _CODES) | np.isin(high, _CODES))[: len(names)]).tolist()
    codes = [code for code in _failure_codes(dataset, suspects) if code.value not in kept[code.column]]
    if codes:
        raise McugenError(_about_codes(dataset.table, names, codes))
    values = _columns(dataset.sample)
    for j, name in enumerate(() if KEEP_ALL in keep else names):
        if (bits := _width(low[j], high[j])) and high[j] not in kept[j] and _wraps(values, j, bits):
            raise McugenError(_about_wrap(name, bits, float(low[j]), float(high[j])))


def codes_beyond(model: Model, table: Table, values: Floats, keep: Sequence[str]) -> Flags:
    """The failure codes among a model's inputs and targets: the usual ones, outside what it was trained on.

    A unit on the line has too few rows to show by themselves that a value stands apart.
    """
    columns: list[Input | Output] = [*model.inputs, *model.outputs]
    kept = kept_values(*matched(model, table, targets=True), keep)
    return np.column_stack(
        [
            np.isin(column, list({*_CODES.tolist()} - real)) & ((column < each.min) | (column > each.max))
            for column, each, real in zip(values.T, columns, kept, strict=True)
        ]
    )


def kept_values(table: Table, names: Sequence[str], keep: Sequence[str]) -> list[set[float]]:
    """For each column."""
    kept: list[set[float]] = [set() for _ in names]
    if KEEP_ALL in keep:
        return [set(_CODES.tolist()) for _ in names]
    for each in keep:
        column, equals, text = each.rpartition("=")
        if (value := cells.number(text)) is None:
            raise McugenError(f"--keep takes a number, COLUMN=NUMBER or all, not {each!r}.")
        only = table.find(column) if equals else None
        for name, values in zip(names, kept, strict=True):
            if only in (None, name):
                values.add(value)
    return kept


def _columns(chunk: Rows) -> Floats:
    return np.hstack([chunk.x, chunk.y])


# ---- failure codes ----


@dataclass
class _Code:
    """The rows on which one column holds one of the usual codes."""

    column: int
    value: float
    low: Floats  # of every column, on those rows
    high: Floats
    count: int = 0
    rows: list[int] = field(default_factory=list)  # the first few


def _failure_codes(dataset: Dataset, suspects: list[int]) -> Iterator[_Code]:
    """It takes a pass over the rows, and so is done only where a column ends in one of the usual codes."""
    if not suspects:
        return
    found: dict[tuple[int, float], _Code] = {}
    ends = dict.fromkeys(suspects, (np.inf, -np.inf))  # of the other values
    for chunk in dataset.chunks("Looking for failure codes"):
        values = _columns(chunk)
        for j in suspects:
            coded = np.isin(values[:, j], _CODES)
            rest = values[~coded, j]
            ends[j] = rest.min(initial=ends[j][0]), rest.max(initial=ends[j][1])
            for value in np.unique(values[coded, j]).tolist():
                at = values[:, j] == value
                low, high = values[at].min(axis=0), values[at].max(axis=0)
                code = found.setdefault((j, value), _Code(j, value, low, high))
                code.low, code.high = np.minimum(code.low, low), np.maximum(code.high, high)
                code.count += int(at.sum())
                code.rows += chunk.index[at][: _SHOWN_LINES - len(code.rows)].tolist()
    sample = _columns(dataset.sample)
    for _, code in sorted(found.items()):
        if _is_failure(code, *ends[code.column], sample[~np.isin(sample[:, code.column], _CODES)]):
            yield code


def _is_failure(code: _Code, low: float, high: float, others: Floats) -> bool:
    """Whether it stands apart from its column, and no other column says that its rows are extreme too."""
    values = np.unique(others[:, code.column])
    gap = max(low - code.value, code.value - high)
    nearest = values[:_VARIED] if code.value < low else values[-_VARIED:]
    if len(values) < 2 or gap <= max(_APART * np.diff(nearest).max(), _CLEAR * (high - low)):
        return False
    if gap > _ABSURD * (high - low) and len(values) >= _VARIED:
        return True
    beyond = (code.low > others.max(axis=0)) | (code.high < others.min(axis=0))
    failed_too = np.isin(code.low, _CODES) & (code.low == code.high)
    return not (beyond & ~failed_too).any()


def _about_codes(table: Table, names: Sequence[str], codes: list[_Code]) -> str:
    lines, options = [], []
    for value in dict.fromkeys(code.value for code in codes):
        first, *more = (code for code in codes if code.value == value)
        shown, name = cells.show(value), names[first.column]
        place, *later = map(table.where, first.rows)
        file_and_word = place.rstrip("0123456789")
        places = ", ".join([place, *(each.removeprefix(file_and_word) for each in later)])
        further = f" and {first.count - len(first.rows):,} more" if first.count > len(first.rows) else ""
        also = f" So it is in {listing(names[code.column] for code in more)}." if more else ""
        lines.append(f"{name} is {shown}, far from its other values, at {places}{further}.{also}")
        options.append(shown if more else quoted(f"{name}={shown}"))
    missing, keep = (" ".join(f"{flag} {each}" for each in options) for flag in ("--missing", "--keep"))
    advice = f"That looks like the code of a failed reading. Drop those rows with {missing}"
    return "\n".join([*lines, f"{advice}, or, if the readings are real, add {keep}."])


# ---- columns that wrap ----


def _width(low: float, high: float) -> int | None:
    """The bits of the numbers that a column reaches both ends of, unsigned or signed."""
    if low >= 0:
        bits = math.frexp(high)[1]
        both_ends = low < 2 ** (bits - 1)
    else:
        bits = math.frexp(max(-low - 1, high))[1] + 1
        both_ends = low < -(2 ** (bits - 2)) and high > 2 ** (bits - 2)
    return bits if both_ends and _NARROWEST_WRAP <= bits <= 64 else None


def _wraps(values: Floats, j: int, bits: int) -> bool:
    """Whether a column makes far more sense with the other meaning of its top bit."""
    column, half = values[:, j], 2.0 ** (bits - 1)
    unwrapped = column % (2 * half) if column.min() < 0 else (column + half) % (2 * half) - half
    if np.ptp(unwrapped) > np.ptp(column) - half / 8:  # its two ends would not close up
        return False
    others, levels = np.delete(values, j, axis=1)[:, -_MOST_COLUMNS:], len(np.unique(column))
    if levels < 4 or len(column) < others.shape[1] + 4:
        return False
    if any(rank_correlation(column, other) > 0.99 for other in others.T):
        return False
    before, after = unexplained(others, column), unexplained(others, unwrapped)
    # If the column barely affects the target, test its values alone: unwrapped, they form one narrow cluster.
    # So does a digital signal that a converter reads at both its rails, but those have under 16 bits.
    narrow = np.ptp(unwrapped) < half / 5 and np.diff(np.unique(unwrapped)).max() < np.ptp(unwrapped) / 4
    return before > 0.1 and (after < before / 4 or bool(narrow and levels >= _VARIED and bits >= 16))


def _about_wrap(name: str, bits: int, low: float, high: float) -> str:
    mend = (
        f"It is an unsigned count that was read as signed. Add {2**bits} to its negative values"
        if low < 0
        else f"It is a signed count that was read as unsigned. Subtract {2**bits} from its values of "
        f"{2 ** (bits - 1)} and more"
    )
    return (
        f"{name} wraps at 2^{bits}: its values near {cells.show(high)} run on into those near "
        f"{cells.show(low)}. {mend}, in the data and in the firmware. If the readings are real as they "
        f"stand, add --keep {KEEP_ALL}."
    )
