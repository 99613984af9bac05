"""Trees, as a node of the graph and as an operation of a Program.

The graph's Forest compares real readings and has real leaves. A Program's IntegerForest compares *keys*,
which are integers in the readings' order, and adds integer leaves. In a fixed header an input's key is its
Clamp's integer, and in a float header it is the reading's rank among the float32 numbers.

One walk of the trees gives several sums, so the nodes of those sums share one forest. The inputs come first
in a graph that has trees, which makes an input's index its place too.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from mcugen.ir.integers import Range
from mcugen.support.arrays import Integers

N = TypeVar("N", int, Fraction)

Box = tuple[Range, ...]
"""A range of keys for each input."""

FLOAT_KEYS: Range = (-0x7F7FFFFF, 0x7F7FFFFF)


def float_of(key: int) -> float:
    """The float32 whose rank this is: its bits are the key's magnitude."""
    size = float(np.uint32(abs(key)).view(np.float32))
    return -size if key < 0 else size


@dataclass(frozen=True)
class Split(Generic[N]):
    """An input goes left where it is at most the threshold. A leaf is a tuple of numbers."""

    input: int
    threshold: N
    left: "Split[N] | tuple[N, ...]"
    right: "Split[N] | tuple[N, ...]"


Branch = Split[N] | tuple[N, ...]


@dataclass(frozen=True)
class LinkedTree(Generic[N]):
    root: Branch[N]
    first: int = 0  # a leaf's numbers are added to the sums from this one on

    @cached_property
    def splits(self) -> list[Split[N]]:
        """Each before its left side, and that before its right."""
        return [each for each in _preorder(self.root) if isinstance(each, Split)]

    @cached_property
    def leaves(self) -> list[tuple[N, ...]]:
        """From left to right."""
        return [each for each in _preorder(self.root) if not isinstance(each, Split)]

    @property
    def sums(self) -> range:
        """Those that it adds to."""
        return range(self.first, self.first + len(self.leaves[0]))


def _preorder(root: Branch[N]) -> Iterator[Branch[N]]:
    waiting = [root]
    while waiting:
        yield (branch := waiting.pop())
        if isinstance(branch, Split):
            waiting += [branch.right, branch.left]


def depth(branch: Branch[N]) -> int:
    return 1 + max(depth(branch.left), depth(branch.right)) if isinstance(branch, Split) else 0


def inputs_of(trees: Sequence[LinkedTree[N]]) -> tuple[int, ...]:
    return tuple(sorted({split.input for tree in trees for split in tree.splits}))


def visits(trees: Sequence[LinkedTree[N]]) -> dict[int, float]:
    """How often one walk of the trees compares each input, if each split sends half of the walks each way."""
    counts: dict[int, float] = defaultdict(float)
    waiting = [(tree.root, 1.0) for tree in trees]
    while waiting:
        branch, share = waiting.pop()
        if isinstance(branch, Split):
            counts[branch.input] += share
            waiting += [(branch.left, share / 2), (branch.right, share / 2)]
    return counts


def halves(box: Box, index: int, threshold: int) -> tuple[Box, Box]:
    """The parts of a box that go left and right."""
    low, high = box[index]
    before, after = box[:index], box[index + 1 :]
    return (*before, (low, threshold), *after), (*before, (threshold + 1, high), *after)


def first_parting(branch: Branch[int], box: Box) -> Branch[int]:
    """Down to the first split that has keys of the box on both sides, or to their one leaf."""
    while isinstance(branch, Split):
        low, high = box[branch.input]
        if low <= branch.threshold < high:
            break
        branch = branch.left if high <= branch.threshold else branch.right
    return branch


def cells(branch: Branch[int], box: Box) -> Iterator[tuple[tuple[int, ...], Box]]:
    """Each leaf that keys in the box reach, with its part of the box, from left to right."""
    waiting = [(branch, box)]
    while waiting:
        branch, box = waiting.pop()
        if isinstance(branch := first_parting(branch, box), Split):
            left, right = halves(box, branch.input, branch.threshold)
            waiting += [(branch.right, right), (branch.left, left)]
        else:
            yield branch, box


def joined(index: int, threshold: int, left: Branch[int], right: Branch[int]) -> Branch[int]:
    """A split, unless its sides are the same."""
    return left if left == right else Split(index, threshold, left, right)


def merged(branch: Branch[int]) -> Branch[int]:
    """The same function without the splits that change nothing."""
    if not isinstance(branch, Split):
        return branch
    return joined(branch.input, branch.threshold, merged(branch.left), merged(branch.right))


# ---- in the graph ----


@dataclass(frozen=True, eq=False)
class Forest:
    """Sum k is base[k], plus the leaves' numbers for it over the divisor."""

    trees: tuple[LinkedTree[Fraction], ...]
    base: tuple[Fraction, ...]
    divisor: int
    class_only: bool  # the sums are scores, and nothing is asked of them but which is the best

    @cached_property
    def inputs(self) -> tuple[int, ...]:
        return inputs_of(self.trees)

    @property
    def narrowest(self) -> dict[int, float]:
        """For each input that a path tests from both sides, the least span between two such thresholds."""
        found: dict[int, float] = {}

        def visit(branch: Branch[Fraction], ends: dict[int, tuple[float, float]]) -> None:
            if isinstance(branch, Split):
                j, cut = branch.input, float(branch.threshold)
                low, high = ends.get(j, (-math.inf, math.inf))
                if low < cut < high:
                    found[j] = min(found.get(j, math.inf), cut - low, high - cut)
                visit(branch.left, {**ends, j: (low, min(cut, high))})
                visit(branch.right, {**ends, j: (max(cut, low), high)})

        for tree in self.trees:
            visit(tree.root, {})
        return found


# ---- in a Program ----


@dataclass(frozen=True, eq=False)
class IntegerForest:
    """Sum k is starts[k] plus the leaves' numbers for it.

    Where only the class is asked for, there are two shortcuts, which the checker proves never to change it.
    """

    trees: tuple[LinkedTree[int], ...]
    starts: tuple[int, ...]
    compact: bool = False  # as one loop over tables, rather than as nested ifs
    stops: tuple[int, ...] = ()  # after so many trees, the rest are skipped if the class is settled
    merged_tree: Branch[int] | None = None  # one tree in place of them all, whose leaves hold the class

    @cached_property
    def inputs(self) -> tuple[int, ...]:
        return inputs_of(self.trees)

    @cached_property
    def run(self) -> "IntegerForest":
        """What the header works out: the forest itself, or its merged tree, whose one sum is the class."""
        return (
            self
            if self.merged_tree is None
            else IntegerForest((LinkedTree(merged(self.merged_tree)),), (0,), self.compact)
        )

    @cached_property
    def ranges(self) -> list[Range]:
        """Of each sum, after any number of the trees."""
        lows, highs = list(self.starts), list(self.starts)
        for tree in self.trees:
            for k, numbers in zip(tree.sums, zip(*tree.leaves, strict=True), strict=True):
                lows[k] += min(0, *numbers)
                highs[k] += max(0, *numbers)
        return list(zip(lows, highs, strict=True))

    def wide_leaves(self, tree: LinkedTree[int]) -> Integers:
        """A row for each leaf, and a column for every sum."""
        leaves = np.zeros((len(tree.leaves), len(self.starts)), dtype=np.int64)
        leaves[:, tree.sums] = tree.leaves
        return leaves

    def totals(self, rows: Integers) -> Integers:
        """A column for each sum, given a column for each key."""
        return np.column_stack([self.total(k, list(rows.T)) for k in range(len(self.starts))])

    def total(self, index: int, keys: Sequence[Integers]) -> Integers:
        """One sum, for rows of keys. It takes no shortcut, so comparing a header with it tests them too."""
        total = np.full(len(keys[0]), self.starts[index], dtype=np.int64)
        for tree in self.trees:
            waiting = [(tree.root, np.arange(len(total)))] if index in tree.sums else []
            while waiting:
                branch, rows = waiting.pop()
                if not isinstance(branch, Split):
                    total[rows] += branch[index - tree.first]
                elif len(rows):
                    left = keys[branch.input][rows] <= branch.threshold
                    waiting += [(branch.left, rows[left]), (branch.right, rows[~left])]
        return total
