"""Warnings about inputs that the chip cannot use, or that the rows cannot tell apart."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from mcugen.model import Input
from mcugen.support.arrays import Floats
from mcugen.support.terminal import listing, quoted
from mcugen.training.dataset.association import ranks, unexplained
from mcugen.training.dataset.dataset import Dataset

_RESTATES = 0.999  # R² of one column by another
_TOGETHER = 0.98  # the rank correlation of two inputs that moved as one
_FEWEST_ROWS = 8
_ROWS, _MOST_COLUMNS = 2000, 100


def suspect_inputs(dataset: Dataset) -> Iterator[str]:
    if constant := [each.name for each in dataset.inputs if each.min == each.max]:
        yield f"These inputs are constant, so they tell nothing: {listing(constant)}. --ignore drops them."
    sample, names, leaks = dataset.sample.thinned(_ROWS), dataset.roles.inputs, set()
    for target, y in zip(dataset.roles.targets, sample.y.T, strict=True):
        for j, how in _leaks(sample.x, y, dataset.inputs, target, dataset.roles.classify):
            leaks.add(j)
            yield (
                f"{names[j]} {how}. If it was worked out from the target, the chip will not have it: "
                f"leave it out with --ignore {quoted(names[j])}."
            )
    for column, x in zip(dataset.inputs, dataset.sample.x.T, strict=True):
        distinct = column.decimals == 0 and len(x) >= 10 and np.diff(np.sort(x)).all()
        if distinct and len(names) > 1 and column.max - column.min < 1.1 * dataset.table.rows:
            yield (
                f"{column.name} looks like an ID or a row number: a different whole number on every row. "
                f"If it is no reading, leave it out with --ignore {quoted(column.name)}."
            )
    pairs = [pair for pair in moved_together(sample.x) if leaks.isdisjoint(pair)]
    if pairs and not dataset.roles.classify:
        followed = listing((f"{names[second]} followed {names[first]}" for first, second in pairs), 3)
        yield (
            f"In these rows {followed}, so the rows cannot tell their effects apart. The errors hold only "
            "while that stays so. Add rows in which they vary on their own."
        )


def moved_together(x: Floats) -> list[tuple[int, int]]:
    """The pairs of inputs that rose and fell as one. The fit itself names those that are collinear."""
    varying = [j for j in range(min(x.shape[1], _MOST_COLUMNS)) if np.ptp(x[:, j])]
    if len(varying) < 2 or len(x) < _FEWEST_ROWS:
        return []
    correlations = abs(np.atleast_2d(np.corrcoef([ranks(x[:, j]) for j in varying])))
    return [
        (one, other)
        for (a, one), (b, other) in itertools.combinations(enumerate(varying), 2)
        if correlations[a, b] > _TOGETHER and unexplained(x[:, [one]], x[:, other]) > 1e-12
    ]


def _leaks(
    x: Floats, y: Floats, inputs: Sequence[Input], target: str, classes: bool
) -> list[tuple[int, str]]:
    """The inputs that seem to be derived from the target, and how. A good sensor is none of them."""
    alone = f"alone gives {target} almost exactly"
    if copies := [(j, alone) for j, column in enumerate(x.T) if np.array_equal(column, y)]:
        return copies
    if x.shape[1] == 1 or len(y) < _FEWEST_ROWS or not np.ptp(y):
        return []
    if classes:
        return [(j, alone) for j, column in enumerate(x.T) if _renames(column, y)]
    fits = _r2(x, y)
    best = int(fits.argmax())
    if (j := _error_column(x, y, best, fits)) is not None:
        return [(j, f"is the error of {inputs[best].name} against {target}")]
    return [(best, alone)] if _restates(x, y, best, inputs[best]) else []


def _error_column(x: Floats, y: Floats, sensor: int, fits: Floats) -> int | None:
    """The input that is the sensor's error against the target, as a spreadsheet would list it."""
    with np.errstate(all="ignore"):
        error = x[:, sensor] - y
        spellings = error, abs(error), error / y, abs(error / y)
    if error.std() >= y.std() / 2:  # only a reading in the target's own units has such an error
        return None
    for spelling in spellings:
        known = np.isfinite(spelling)
        likeness = _r2(x[known], spelling[known]) * (np.arange(x.shape[1]) != sensor)
        if known.sum() >= _FEWEST_ROWS and likeness.max() > 0.99 and fits[likeness.argmax()] < _RESTATES:
            return int(likeness.argmax())
    return None


def _restates(x: Floats, y: Floats, j: int, column: Input) -> bool:
    """Whether input j is the target in other units: it has no noise beyond its own last digit.

    Where the other inputs say little, it is just a good sensor. Where they do as well, it is one of several.
    """
    own = unexplained(x[:, [j]], y)
    if own < 1e-12 or own > 1 - _RESTATES:
        return own < 1e-12
    rounding = 0.0 if column.decimals is None else 10.0 ** (-2 * column.decimals) / 12 / x[:, j].var()
    others = unexplained(np.delete(x, j, axis=1)[:, :_MOST_COLUMNS], y)
    return own < max(4 * rounding, 1e-6) and 100 * own < others < 0.5


def _r2(x: Floats, y: Floats) -> Floats:
    """Of y by each column alone."""
    x, y = x - x.mean(axis=0), y - y.mean()
    sizes = np.linalg.norm(x, axis=0) * np.linalg.norm(y)
    return np.asarray((y @ x / np.where(sizes, sizes, np.inf)) ** 2)


def _renames(column: Floats, y: Floats) -> bool:
    return len(set(column.tolist())) == len(set(y.tolist())) == len(set(zip(column, y, strict=True)))
