"""Trees' thresholds, as firmware's float32 readings meet them.

Many readings round to one float32, and a threshold can lie among them. A header then takes the float32 for
the shortest decimal that rounds to it, so that 17.2f goes where 17.2 does. That is the reading itself
wherever it has few digits. For rows with more, `keeping_sides` moves the threshold out of their float32.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from mcugen.model.records import Input
from mcugen.model.trees import Trees, float32_threshold
from mcugen.support.arrays import Floats
from mcugen.support.decimals import shortest_decimals

_FEWEST_FLOATS = 4096  # across an input's data: with fewer, many readings round across a threshold


class Collision(NamedTuple):
    """Two readings of an input that are one float32, with a threshold between them."""

    input: int
    left: float
    right: float


class _Cells(NamedTuple):
    """Thresholds whose float32 is also that of some readings, with the least and the greatest of those."""

    thresholds: Floats
    least: Floats
    greatest: Floats


def thresholds_of(body: Trees) -> dict[int, Floats]:
    """Each input's, once each and in rising order."""
    found = defaultdict(list)
    for tree in body.trees:
        for j, threshold in zip(tree.input, tree.threshold, strict=True):
            found[j].append(threshold)
    return {j: np.unique(thresholds) for j, thresholds in found.items()}


def with_thresholds(body: Trees, moved: Mapping[tuple[int, float], float]) -> Trees:
    """`moved` has the new threshold for some pairs of an input and an old threshold."""
    trees = (
        replace(
            tree,
            threshold=tuple(
                moved.get(pair, pair[1]) for pair in zip(tree.input, tree.threshold, strict=True)
            ),
        )
        for tree in body.trees
    )
    return replace(body, trees=tuple(trees))


def outgrows_float32(column: Input) -> bool:
    """Whether float32 has too few values for a column's readings, as it has for a latitude."""
    spacing = float(np.spacing(np.float32(max(-column.min, column.max))))
    resolution = 0.0 if column.decimals is None else 10.0**-column.decimals
    return spacing > resolution and column.max - column.min < _FEWEST_FLOATS * spacing


def keeping_sides(body: Trees, inputs: Sequence[Input], x: Floats) -> Trees:
    """The same trees on these rows, such that each row's float32 reaches the row's own leaves.

    A threshold moves by less than one float32 step. It stays where that step is a large part of the range.
    """
    moved = {}
    for j, (thresholds, least, greatest) in _cells(body, x):
        if outgrows_float32(inputs[j]):
            continue
        nearest, decimals = thresholds.astype(np.float32), shortest_decimals(thresholds)
        one_side = (greatest <= thresholds) | (least > thresholds)
        long = (least != decimals) | (greatest != decimals)
        above, below = float32_threshold(nearest), float32_threshold(nearest, strict=True)
        edges = np.where(greatest <= thresholds, above, below)
        for old, new in zip(thresholds[one_side & long], edges[one_side & long], strict=True):
            moved[j, float(old)] = float(new)
    return with_thresholds(body, moved) if moved else body


def collisions(body: Trees, x: Floats) -> list[Collision]:
    """For each input, the first two of these rows that the trees part and a float32 cannot."""
    return [
        Collision(j, float(least[k]), float(greatest[k]))
        for j, (thresholds, least, greatest) in _cells(body, x)
        for k in np.flatnonzero((least <= thresholds) & (thresholds < greatest))[:1]
    ]


def _cells(body: Trees, x: Floats) -> Iterator[tuple[int, _Cells]]:
    for j, thresholds in thresholds_of(body).items():
        readings = np.unique(x[:, j])
        with np.errstate(over="ignore"):
            singles, nearest = readings.astype(np.float32), thresholds.astype(np.float32)
        # Fractions that are all float32 numbers, such as counts / 1024, make each float32 a possible reading.
        if (singles == readings).all() and (readings % 1).any():
            singles = np.union1d(singles, nearest)
            readings = singles.astype(np.float64)
        first, end = np.searchsorted(singles, nearest, "left"), np.searchsorted(singles, nearest, "right")
        shared = (first < end) & np.isfinite(nearest)
        yield j, _Cells(thresholds[shared], readings[first[shared]], readings[end[shared] - 1])
