"""Levels: the few values at which a calibration was read, each of them several times."""

import numpy as np

from mcugen.support.arrays import Floats, Integers
from mcugen.training.dataset import Rows

# Scatter within a level, over the distance to the next. A smooth column that was merely rounded has 0.29.
_TIGHT = 0.25
_CROWD = 30  # readings in a cluster that is no accident, however wide


def levels_of(rows: Rows, classify: bool) -> Integers | None:
    """Each row's level, numbered in order, or None where most rows have no replicate.

    Levels show in a target, as weights on a scale do, or in all the inputs, as a DAC's codes do.
    """
    for find in (_values, _clusters):
        for y in () if classify else rows.y.T:
            if _repeat(levels := find(y)) and _follow(levels, rows.x):
                return levels
    for find in (_clusters, _values):
        levels = np.zeros(len(rows), dtype=np.int64)
        for column in rows.x.T:
            own = find(column) if np.ptp(column) else levels
            levels = _values(levels * len(rows) + own)
            if not _repeat(levels):
                break
        else:
            return levels
    return None


def _repeat(levels: Integers) -> bool:
    """Whether most rows share their level with another."""
    sizes = np.bincount(levels)
    return len(sizes) > 1 and 2 * int(sizes[sizes > 1].sum()) > len(levels)


def _follow(levels: Integers, x: Floats) -> bool:
    """Whether some input has a tight cluster at each level. For a target that is a score, none has."""
    sizes = np.bincount(levels)
    for column in x.T:
        means = np.bincount(levels, column) / sizes
        squares = np.bincount(levels, (column - means[levels]) ** 2)
        scatter = np.median(np.sqrt(squares[sizes > 1] / (sizes[sizes > 1] - 1)))
        if scatter < _TIGHT * np.median(np.diff(np.sort(means))):
            return True
    return False


def _values(column: Floats | Integers) -> Integers:
    return np.unique(column, return_inverse=True)[1]


def _clusters(column: Floats) -> Integers:
    """Clusters of three or more readings, each narrow beside its gaps. Without them, the distinct values."""
    values = np.sort(column)
    gaps = np.diff(values)
    if len(values) < 6 or not gaps.any():
        return _values(column)
    # A gap between clusters dwarfs both the column's resolution and the three readings on either side.
    triples = values[2:] - values[:-2]
    beside = np.maximum(np.maximum(triples[:-3], triples[3:]), gaps[gaps > 0].min())
    cuts = 2 + np.flatnonzero(gaps[2:-2] > 3 * beside)
    while len(cuts):
        widths = values[[*cuts, -1]] - values[[0, *(cuts + 1)]]
        # A chance gap inside a cluster is narrower than what lies to either side of it.
        real = gaps[cuts] > np.minimum(widths[:-1], widths[1:])
        if not real.all():
            cuts = cuts[real]
            continue
        nearest = np.minimum([np.inf, *gaps[cuts]], [*gaps[cuts], np.inf])
        sizes = np.diff([-1, *cuts, len(gaps)])
        # A few readings may lie close together by chance, so a small cluster must be narrower still.
        narrow = widths * np.maximum(1, _CROWD / sizes) < nearest
        if 2 * sizes[narrow].sum() > len(values):
            return np.searchsorted(values[cuts], column)
        break
    return _values(column)
