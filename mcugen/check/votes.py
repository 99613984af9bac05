"""When a forest's class is settled: after some of its trees, or over a box of keys.

The sums are scores, and the first best wins. A lone sum is the second class's score, the first's being zero.
"""

from dataclasses import dataclass

import numpy as np

from mcugen.check.proof import require
from mcugen.ir.integers import Range
from mcugen.ir.trees import Box, Branch, IntegerForest, Split, cells
from mcugen.support.arrays import Flags, Integers


def require_shortcuts(forest: IntegerForest, box: Box) -> None:
    stops = list(forest.stops)
    require(stops == sorted(set(stops) & set(range(1, len(forest.trees)))), "a stop is not between two trees")
    require(
        not stops or (forest.merged_tree is None and not forest.compact), "only nested ifs can stop early"
    )
    if forest.merged_tree is not None:
        _require_merged(forest.merged_tree, Leaves.of(forest, box))


def _require_merged(branch: Branch[int], leaves: "Leaves") -> None:
    if isinstance(branch, Split):
        left, right = leaves.parted(branch.input, branch.threshold)
        _require_merged(branch.left, left)
        _require_merged(branch.right, right)
    else:
        require(branch == (leaves.winner(),), "a leaf of the merged tree may not be the forest's class")


def unsettled(forest: IntegerForest, after: int) -> list[Range]:
    """A range for each sum. Once a sum is outside its range, the trees to come cannot change the class.

    Class k has won if it leads each other class j by more than j can still gain on it. The trees so far give
    the two at most `both` together, so it is enough that k has over half of `both` and that gain.
    """
    leaves = [forest.wide_leaves(tree) for tree in forest.trees]
    done, rest = leaves[:after], leaves[after:]
    if len(forest.starts) == 1:
        least, most = (sum(int(end(each)) for each in rest) for end in (np.min, np.max))
        return [(min(-most, 0) + 1, max(-least, 0))]
    starts, ranges = np.array(forest.starts), []
    for k, (low, _) in enumerate(forest.ranges):
        both = starts + starts[k] + sum((each + each[:, [k]]).max(axis=0) for each in done)
        gain = np.maximum(sum((each - each[:, [k]]).max(axis=0) for each in rest), 0)
        ranges.append((low, int(np.delete(both + gain, k).max()) // 2))
    return ranges


@dataclass(frozen=True)
class Leaves:
    """The leaves that keys in some box can reach, a row for each, tree by tree."""

    starts: Integers
    tree: Integers
    scores: Integers  # a column for each class
    lows: Integers  # of the leaf's own box, a column for each input
    highs: Integers

    @classmethod
    def of(cls, forest: IntegerForest, box: Box) -> "Leaves":
        boxes = np.array([cell for tree in forest.trees for _, cell in cells(tree.root, box)])
        scores = np.vstack([forest.starts, *map(forest.wide_leaves, forest.trees)])
        if len(forest.starts) == 1:
            scores = np.hstack([0 * scores, scores])
        trees = np.repeat(np.arange(len(forest.trees)), [len(tree.leaves) for tree in forest.trees])
        return cls(scores[0], trees, scores[1:], boxes[:, :, 0], boxes[:, :, 1])

    def parted(self, index: int, threshold: int) -> tuple["Leaves", "Leaves"]:
        """For the box's two halves. Neither may be empty, so that every tree keeps a leaf in each."""
        return self._only(self.lows[:, index] <= threshold), self._only(self.highs[:, index] > threshold)

    def _only(self, rows: Flags) -> "Leaves":
        return Leaves(self.starts, self.tree[rows], self.scores[rows], self.lows[rows], self.highs[rows])

    @property
    def firsts(self) -> Integers:
        """The row of each tree's first leaf."""
        return np.searchsorted(self.tree, np.arange(self.tree[-1] + 1))

    def winner(self) -> int | None:
        """The class that wins whichever of these leaves each tree reaches, if there is one."""
        firsts = self.firsts
        best = int((self.starts + self.scores[firsts].sum(axis=0)).argmax())
        least = np.minimum.reduceat(self.scores[:, [best]] - self.scores, firsts).sum(axis=0)
        lead = least + self.starts[best] - self.starts
        return best if (lead[:best] > 0).all() and (lead[best:] >= 0).all() else None
