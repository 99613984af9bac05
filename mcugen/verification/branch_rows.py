"""Readings on both sides of every threshold in a header's own trees, for the self-test and the testbench.

The trees are the Program's, since a merged tree has other splits than the model's.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mcugen.check.trees import keys_of
from mcugen.ir.operations import ForestSum
from mcugen.ir.trees import Box, Branch, IntegerForest, LinkedTree, Split, cells, first_parting, halves
from mcugen.spec.design import Design, FixedDesign
from mcugen.support.arrays import Flags, Integers
from mcugen.verification.entry_points import Arguments
from mcugen.verification.samples import Domain, domain_of

_POOL = 4000  # random rows, among which the closest votes are sought
_ROUNDS, _TRIES = 4, 64  # for each side of a split
_EFFORT = 30_000_000  # rows times trees, in each round


def forest_of(design: Design) -> IntegerForest | None:
    """Its `run` is what predict walks."""
    return next((node.forest for node in design.program.nodes if isinstance(node, ForestSum)), None)


def keys_in(design: Design, x: Arguments) -> Integers:
    """Rows of predict's inputs as the keys that trees compare."""
    if isinstance(design, FixedDesign):
        return np.asarray(x - [each.low for each in keys_of(design.program)])
    return np.asarray(np.sign(x).astype(np.int64) * abs(x).astype(np.float32).view(np.int32))


def inputs_for(design: Design, keys: Integers) -> Arguments:
    """The inverse of keys_in."""
    if isinstance(design, FixedDesign):
        return np.asarray(keys + [each.low for each in keys_of(design.program)])
    return np.asarray(np.sign(keys) * abs(keys).astype(np.int32).view(np.float32).astype(np.float64))


def across_thresholds(design: Design, domain: Domain) -> Arguments:
    """For the testbench: two rows in range for each split, on which predict's answer should show a fault.

    `domain` is the header's own, which an earlier release may have given other ranges than `design` has.
    """
    forest, own = forest_of(design), domain_of(design.contract, design.model)
    assert forest
    low, high = keys_in(design, np.stack([own.low, own.high])).tolist()
    box, pool = tuple(zip(low, high, strict=True)), keys_in(design, own.uniform(_POOL))
    votes = design.contract.classes and forest.merged_tree is None
    keys = _for_classes(forest, box, pool) if votes else for_sums(forest.run, box, pool[0])
    readings = own.real(inputs_for(design, keys))
    return np.asarray(np.clip(domain.taken(readings), domain.low, domain.high))


@dataclass(frozen=True)
class _Side:
    """One side of a split, and the keys that go that way."""

    tree: LinkedTree[int]
    split: Split[int]
    box: Box
    is_left: bool

    @property
    def branches(self) -> tuple[Branch[int], Branch[int]]:
        """Its own, and the one that a wrong threshold would send its keys to."""
        return (self.split.left, self.split.right) if self.is_left else (self.split.right, self.split.left)

    def edge_of(self, box: Box) -> int:
        """The key in a box that is nearest to the threshold."""
        low, high = box[self.split.input]
        return high if self.is_left else low

    def on_edge(self, box: Box, rows: Integers) -> Integers:
        """The rows, moved into a box and onto that edge of it."""
        moved = np.clip(rows, *np.array(box).T)
        moved[..., self.split.input] = self.edge_of(box)
        return np.asarray(moved)


def for_sums(forest: IntegerForest, box: Box, start: Integers) -> Integers:
    """Keys on which any wrong leaf or threshold changes a sum: a row for each side of each split.

    Each row differs little from the one before, and so is short to store.
    """
    rows = [start]
    for side in _sides(forest, box):
        rows.append(_telling_row(side, rows[-1]))
    return np.array(rows)[1:]


def _telling_row(side: _Side, near: Integers) -> Integers:
    """The nearest row to the threshold that the other side would give another leaf.

    A wrong threshold that changes any leaf sends this row the wrong way too.
    """
    own, other = side.branches
    own_cells = sorted(
        cells(own, side.box), key=lambda each: abs(side.edge_of(each[1]) - side.split.threshold)
    )
    for leaf, cell in own_cells:
        if rows := [side.on_edge(part, near) for wrong, part in cells(other, cell) if wrong != leaf]:
            return min(rows, key=lambda row: np.count_nonzero(row != near))
    return side.on_edge(side.box, near)


def _for_classes(forest: IntegerForest, box: Box, pool: Integers) -> Integers:
    """The same where only the class can be seen, so that the other trees must leave the vote open.

    It starts from the closest votes of a `pool` of rows, and then from rows that served other splits.
    Rows that share a start are put together, which keeps them short to store.
    """
    sides, rows = list(_sides(forest, box)), for_sums(forest, box, pool[0])
    second, best = np.sort(_scores(forest.totals(pool)), axis=1)[:, -2:].T
    closest, rng = pool[np.argsort(best - second, kind="stable")], np.random.default_rng(0)
    start_of = np.full(len(sides), np.inf)  # for each side: the number of the start that served it
    for round_number in range(1 + _ROUNDS):
        if not len(waiting := np.flatnonzero(np.isinf(start_of))):
            break
        tries = rows[waiting, None]
        if round_number:
            count = min(_TRIES, _EFFORT // (len(waiting) * max(len(forest.trees), len(box))) + 1)
            starts = np.concatenate([closest[: count * round_number], rows[np.isfinite(start_of)]])
            starts = rng.choice(starts, count, replace=False)
            tries = np.stack([sides[k].on_edge(sides[k].box, starts) for k in waiting])
        sums = forest.totals(tries.reshape(-1, len(box))).reshape(*tries.shape[:2], -1)
        for k, own, totals in zip(waiting, tries, sums, strict=True):
            if (shows := _changes_class(sides[k], own, totals)).any():
                rows[k], start_of[k] = own[shows.argmax()], round_number * _TRIES + shows.argmax()
    return rows[np.argsort(start_of, kind="stable")]


def _changes_class(side: _Side, rows: Integers, sums: Integers) -> Flags:
    own, other = (_leaves(branch, rows, len(side.tree.sums)) for branch in side.branches)
    wrong = sums.copy()
    wrong[:, side.tree.sums] += other - own
    return np.asarray(_scores(wrong).argmax(axis=1) != _scores(sums).argmax(axis=1))


def _scores(sums: Integers) -> Integers:
    """A lone sum is the second class's score, the first's being zero."""
    return sums if sums.shape[1] > 1 else np.hstack([0 * sums, sums])


def _leaves(branch: Branch[int], rows: Integers, width: int) -> Integers:
    return IntegerForest((LinkedTree(branch),), (0,) * width).totals(rows)


def _sides(forest: IntegerForest, box: Box) -> Iterator[_Side]:
    """From left to right through each tree, without the splits that do not part the box."""

    def of(tree: LinkedTree[int], branch: Branch[int], own: Box) -> Iterator[_Side]:
        if isinstance(branch := first_parting(branch, own), Split):
            left, right = halves(own, branch.input, branch.threshold)
            yield from of(tree, branch.left, left)
            yield from (_Side(tree, branch, left, True), _Side(tree, branch, right, False))
            yield from of(tree, branch.right, right)

    return (side for tree in forest.trees for side in of(tree, tree.root, box))
