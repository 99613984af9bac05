"""The body of a decision tree, a forest or boosted trees.

    values = base + (the sum of the leaf that each tree reaches) / divisor

There is one rule at every split: a reading goes left where it is at most the threshold, both being float64.
A library with another rule has its thresholds converted exactly: see `float32_threshold`.
"""

from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from mcugen import limits
from mcugen.model import formula
from mcugen.model.records import Record, require
from mcugen.support.arrays import Floats, Integers

_BLOCK_ROWS = 8192  # few enough to stay in the processor's cache while every tree reads them


class Tree(Record, frozen=True, kw_only=True, dict=True):
    """Splits in parallel lists, the root first. A child is a later split's index, or -1 - a leaf's index.

    A tree with no split is its one leaf.
    """

    input: tuple[int, ...]  # which of the model's inputs each split reads
    threshold: tuple[float, ...]
    left: tuple[int, ...]
    right: tuple[int, ...]
    leaves: tuple[tuple[float, ...], ...]  # each holds what it adds to the values from `first` on
    first: int = 0  # multiclass boosting has a tree for each class, whose leaves hold one number

    @classmethod
    def from_nodes(
        cls,
        inputs: ArrayLike,
        thresholds: ArrayLike,
        left: ArrayLike,
        right: ArrayLike,
        values: ArrayLike,
        first: int = 0,
    ) -> "Tree":
        """From arrays with an entry for every node, as most libraries keep them.

        The root is node 0, and a leaf's `left` is negative. `values` has a number or a row for each node.
        Nodes that no finite reading reaches are left out: an infinite threshold parts only missing readings.
        """
        reads, cuts, lefts, rights = (np.asarray(each).tolist() for each in (inputs, thresholds, left, right))
        count = len(lefts)
        require(0 < count == len(reads) == len(cuts) == len(rights), "a tree's lists differ in length")
        require(np.shape(values)[:1] == (count,), "a tree's lists differ in length")
        rows = np.asarray(values, dtype=np.float64).reshape(count, -1)
        splits: list[list[int]] = []  # the node, and its two children
        leaves: list[int] = []
        seen: set[int] = set()

        def visit(node: int, depth: int) -> int:
            require(0 <= node < count and node not in seen, "a tree's nodes do not form a tree")
            limits.check(depth, limits.TREE_DEPTH, "levels in a tree")
            seen.add(node)
            if lefts[node] < 0:
                leaves.append(node)
                return -len(leaves)
            if np.isinf(cuts[node]):
                return visit(lefts[node] if cuts[node] > 0 else rights[node], depth + 1)
            position = len(splits)
            splits.append([node])
            splits[position] += [visit(lefts[node], depth + 1), visit(rights[node], depth + 1)]
            return position

        visit(0, 0)
        return cls(
            input=tuple(int(reads[node]) for node, _, _ in splits),
            threshold=tuple(float(cuts[node]) for node, _, _ in splits),
            left=tuple(child for _, child, _ in splits),
            right=tuple(child for _, _, child in splits),
            leaves=tuple(map(tuple, rows[leaves].tolist())),
            first=first,
        )

    @property
    def root(self) -> int:
        return 0 if self.input else -1

    @property
    def span(self) -> slice:
        """Which of the body's values it adds to."""
        return slice(self.first, self.first + len(self.leaves[0]))

    @cached_property
    def depth(self) -> int:
        """The most splits between the root and a leaf."""
        depths = {self.root: 0}
        for split, children in enumerate(zip(self.left, self.right, strict=True)):
            depths.update(dict.fromkeys(children, depths[split] + 1))
        return max(depths.values())

    def reached(self, x: Floats) -> Integers:
        """The index of the leaf that each row reaches. All rows step together, and wait at their leaves."""
        inputs, thresholds, children = self._nodes
        cells, starts = np.ravel(x), np.arange(len(x)) * x.shape[1]
        # No index is out of range, and "wrap" is NumPy's quickest way of checking that.
        node: Integers = children.take(x[:, inputs[0]] <= thresholds[0], mode="wrap")
        for _ in range(1, self.depth):
            read = inputs.take(node, mode="wrap")
            read += starts
            node += cells.take(read, mode="wrap") <= thresholds.take(node, mode="wrap")
            node = children.take(node, mode="wrap")
        return (node >> 1) - len(self.input)

    @cached_property
    def _nodes(self) -> tuple[Integers, Floats, Integers]:
        """The splits, then the leaves, with two entries each: for going right, and for going left.

        A child is the index of its first entry, and a leaf's children are itself.
        """
        splits, padding = len(self.input), (0,) * len(self.leaves)
        sides = np.array([self.right, self.left], np.int64).T.ravel()
        leaves = splits + np.arange(len(self.leaves)).repeat(2)
        children = np.concatenate([np.where(sides < 0, splits - 1 - sides, sides), leaves])
        thresholds = np.array(self.threshold + padding, np.float64)
        return np.repeat(self.input + padding, 2), thresholds.repeat(2), 2 * children

    def validate(self, inputs: int, width: int) -> None:
        splits = len(self.input)
        lengths = {splits, len(self.threshold), len(self.left), len(self.right), len(self.leaves) - 1}
        require(len(lengths) == 1, "a tree's lists differ in length")
        require(all(0 <= j < inputs for j in self.input), "a split reads no input")
        nodes = sorted([self.root, *self.left, *self.right])
        later = all(
            child < 0 or child > split for side in (self.left, self.right) for split, child in enumerate(side)
        )
        require(later and nodes == list(range(-splits - 1, splits)), "a tree's nodes do not form a tree")
        limits.check(self.depth, limits.TREE_DEPTH, "levels in a tree")
        fits = 0 <= self.span.start < self.span.stop <= width
        require(fits and len(set(map(len, self.leaves))) == 1, "a tree's leaves do not match the outputs")
        require(
            np.isfinite(self.threshold).all() and np.isfinite(self.leaves).all(), "a number is not finite"
        )


class Trees(Record, frozen=True, kw_only=True, dict=True, tag="trees"):
    """A forest's `divisor` is its number of trees. Dividing last keeps a tied vote exactly tied.

    A forest's classifier gives every class's share of the vote, even of two, and its probability is "votes".
    Boosting gives scores as a linear classifier does, with the learning rate already in the leaves.
    """

    base: tuple[float, ...]  # one for each value
    divisor: int = 1
    trees: tuple[Tree, ...]

    # ---- what every body has: see Layers ----

    @property
    def formulas(self) -> tuple[formula.Formula, ...]:
        return ()

    @property
    def width(self) -> int:
        return len(self.base)

    @property
    def work(self) -> int:
        return max(self.width, 8)

    @property
    def size(self) -> int:
        return sum(tree.depth + len(tree.leaves[0]) for tree in self.trees)

    @property
    def straight(self) -> bool:
        return False

    def values(self, names: Sequence[str], x: Floats) -> Floats:
        total = np.zeros((len(x), self.width))
        for start in range(0, len(x), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            rows = np.ascontiguousarray(x[block])
            for tree, leaves in zip(self.trees, self._leaves, strict=True):
                total[block, tree.span] += leaves.take(tree.reached(rows), axis=0)
        if not (finite := np.isfinite(x)).all():
            total[~finite.all(axis=1)] = np.nan
        values: Floats = total / self.divisor + self.base
        return values

    def exact_values(self, names: Sequence[str], reading: Sequence[Decimal]) -> list[Decimal]:
        row = np.array([reading], dtype=np.float64)
        totals = [Decimal(0 if np.isfinite(row).all() else "NaN")] * self.width
        for tree in self.trees:
            for k, value in enumerate(tree.leaves[tree.reached(row)[0]], tree.first):
                totals[k] += Decimal(value)
        return [Decimal(base) + total / self.divisor for base, total in zip(self.base, totals, strict=True)]

    def validate(self, names: Sequence[str]) -> None:
        check_size(len(self.trees), sum(len(leaf) for tree in self.trees for leaf in tree.leaves))
        require(self.trees and self.base, "a part of it is empty")
        require(np.isfinite(self.base).all(), "a number is not finite")
        require(1 <= self.divisor <= limits.TREES, "its divisor is no number of trees")
        for tree in self.trees:
            tree.validate(len(names), self.width)

    # ---- what only this body has ----

    @property
    def depth(self) -> int:
        return max(tree.depth for tree in self.trees)

    @property
    def leaf_count(self) -> int:
        return sum(len(tree.leaves) for tree in self.trees)

    @property
    def outline(self) -> str:
        """Its size, for people."""
        count = len(self.trees)
        return f"{count:,} tree{'s' * (count > 1)} of depth {self.depth}, with {self.leaf_count:,} leaves"

    @cached_property
    def _leaves(self) -> list[Floats]:
        return [np.array(tree.leaves) for tree in self.trees]


def check_size(trees: int, leaf_values: int) -> None:
    """Refuse an ensemble that is too large. An importer can ask before it converts anything."""
    limits.check(trees, limits.TREES, "trees")
    limits.check(leaf_values, limits.LEAF_VALUES, "numbers in the trees' leaves")


def float32_threshold(threshold: ArrayLike, *, strict: bool = False) -> Floats:
    """Our thresholds for a library that rounds each reading to float32 before it compares.

    `x <= result` holds exactly where `float32(x) <= threshold` does (scikit-learn's trees), or with `strict`,
    where `float32(x) < threshold` does (XGBoost, whose thresholds must come as the float32 that it holds).
    """
    given = np.asarray(threshold, dtype=np.float64)
    with np.errstate(over="ignore", invalid="ignore"):
        nearest = given.astype(np.float32)
        goes_left = nearest < given if strict else nearest <= given
        last = np.where(goes_left, nearest, np.nextafter(nearest, np.float32(-np.inf)))
        # Readings round to `last` up to halfway to the next float32. Halfway itself goes to the even one.
        halfway = (last.astype(np.float64) + np.nextafter(last, np.float32(np.inf))) / 2
        result = np.where(halfway.astype(np.float32) == last, halfway, np.nextafter(halfway, -np.inf))
    return np.where(np.isinf(halfway), halfway, result)
