"""Columns that hold a running time. As an input, one is out of range as soon as its log ends.

A column is left out only if it counts up through the file, and the targets do not need it. Its name alone
never decides that.
"""

import re
from collections.abc import Sequence

import numpy as np

from mcugen.data import Table
from mcugen.data.labels import encode
from mcugen.support.arrays import Floats
from mcugen.training.dataset.association import unexplained

_CLOCK = re.compile(
    r"(?:.* )?(?:time ?stamp|millis|micros|up ?time|epoch|unix|date ?time)(?: \w+)?"
    r"|(?:(?:elapsed|run|log|system|utc) ?)?(?:time|zeit|elapsed|ticks?)(?: ?(?:[mnuµ]?s|m?sec\w*|min\w*|h))?"
    r"|t [mnuµ]?s|ms|secs?|seconds"
)
_UNIX_SECONDS = 1e9, 2.2e9  # the years 2001 to 2039
_FEWEST_ROWS = 10  # fewer are in order by design, as the points of a sweep are
_MOST_COLUMNS = 100
_HALVES_THE_ERROR = 1 / 4  # of the variance
_CHANCE = 4  # times the variance that as many terms of noise would remove


def running_times(table: Table, inputs: Sequence[str], targets: Sequence[str], classify: bool) -> list[str]:
    """The inputs that count up through the file, and that the targets do not need. One input always stays."""
    if len(inputs) < 2:
        return []
    values = next(table.blocks([*inputs, *(() if classify else targets)])).values  # the first rows tell
    if classify:
        cells = table.labels(targets[0], len(values))
        codes = encode(cells, sorted(set(filter(None, cells))))
        values = np.column_stack([values, *(codes == code for code in np.unique(codes)[:_MOST_COLUMNS])])
    values = values[np.isfinite(values).all(axis=1)]
    x, y = values[:, : len(inputs)], values[:, len(inputs) :]
    if len(x) < 3:
        return []
    logged = [j for j, name in enumerate(inputs) if is_a_loggers(name, x[:, j])]
    rising = [
        j for j, column in enumerate(x.T) if len(x) >= _FEWEST_ROWS and np.mean(np.diff(column) > 0) > 0.95
    ]
    clocks: list[int] = []
    for j in dict.fromkeys([*logged, *rising]):
        others = np.delete(x, [*clocks, j], axis=1)[:, :_MOST_COLUMNS]
        if others.size and not any(_is_needed(x[:, j], others, each, j in logged, classify) for each in y.T):
            clocks.append(j)
    return [inputs[j] for j in sorted(clocks)]


def is_a_loggers(name: str, column: Floats) -> bool:
    """Whether it holds dates, or counts up but for a few restarts, in Unix times or under a clock's name."""
    first, last = _UNIX_SECONDS
    unix = any(
        first * unit <= column[0] <= last * unit and np.ptp(column) < 1e8 * unit
        for unit in (1, 1e3, 1e6, 1e9)
    )
    named = _CLOCK.fullmatch(" ".join(re.findall(r"[^\W_]+", name)).lower())
    steps = np.diff(column)
    up, down = int((steps > 0).sum()), int((steps < 0).sum())
    runs = up > max(10 * down, min(len(steps) / 2, _FEWEST_ROWS))
    return bool(runs and (unix or named)) or _are_dates(column)


def _are_dates(column: Floats) -> bool:
    """Whether it is written as 20240101, perhaps with the time of day after it."""
    for digits in (0, 2, 4, 6):
        if 1990_00_00 < column[0] // 10**digits < 2060_00_00 and (column == column.round()).all():
            date = column // 10**digits
            year, month, day = date // 10_000, date // 100 % 100, date % 100
            return bool(
                ((abs(year - 2025) <= 35) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all()
            )
    return False


def _is_needed(column: Floats, others: Floats, y: Floats, logged: bool, classify: bool) -> bool:
    """Whether a target is fitted better with this column than by the others alone.

    A `logged` time must earn much more, since a sensor drifts with it. It is never needed for classes,
    which it gives away where they were recorded one after another.
    """
    if logged and classify:
        return False
    own, rest = _scaled(column[:, None]), _scaled(others)
    powers = np.arange(1, 2 + min(3, len(y) // _FEWEST_ROWS))
    if len(y) < 3 * rest.shape[1]:
        return not logged  # too few rows to tell
    if not logged and unexplained(own, y) <= min(unexplained(each[:, None], y) for each in rest.T):
        return True  # it is the best sensor there is
    # A few other inputs may bend, or a clock that follows a sweep would be needed to make up for that.
    few = rest[:, : len(y) // _FEWEST_ROWS]
    base = np.hstack([rest, *(few**power for power in powers[1:])])
    added = np.hstack([own**powers, own * few[:, :_FEWEST_ROWS]])
    without, with_it = unexplained(base, y), unexplained(np.hstack([base, added]), y)
    spare = max(1, len(y) - base.shape[1] - added.shape[1] - 1)
    beyond_chance = without - with_it > max(_CHANCE * with_it * added.shape[1] / spare, 1e-20)
    if not logged:
        return beyond_chance
    # Where the others already give the target, the rest is drift, however well time describes it.
    return beyond_chance and with_it < _HALVES_THE_ERROR * without and without > 0.1


def _scaled(columns: Floats) -> Floats:
    spans = np.ptp(columns, axis=0)
    return np.asarray((columns - columns.mean(axis=0)) / np.where(spans, spans, 1))
