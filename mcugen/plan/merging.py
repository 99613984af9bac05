"""Merging a classifier's forest into one tree, whose leaves hold the class.

The box of all keys is split until bounds on the scores settle the class in each part. That ends soon for one
tree, and for a forest whose class hangs on a few inputs. Otherwise the parts multiply, and it is given up.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from mcugen.check.votes import Leaves
from mcugen.ir.trees import Box, Branch, IntegerForest, Split, first_parting, halves
from mcugen.limits import TREE_DEPTH

_FEW_SPLITS, _MOST_SPLITS = 500, 4000  # a merged tree may have so few, or twice the forest's up to the most
_MOST_CELLS = 200_000  # splits times inputs


class _TooMany(Exception):
    pass


def merge(forest: IntegerForest, box: Box) -> Branch[int] | None:
    splits = sum(len(tree.splits) for tree in forest.trees)
    if splits * len(box) > _MOST_CELLS:
        return None
    room = min(max(2 * splits, _FEW_SPLITS), _MOST_SPLITS)

    def settle(leaves: Leaves, tops: Sequence[Branch[int]], box: Box, level: int) -> Branch[int]:
        nonlocal room
        if (winner := leaves.winner()) is not None:
            return (winner,)
        room -= 1
        if room < 0 or level == TREE_DEPTH:
            raise _TooMany
        tops = [first_parting(top, box) for top in tops]
        index, threshold = _best_split(leaves, tops)
        sides = zip(leaves.parted(index, threshold), halves(box, index, threshold), strict=True)
        return Split(index, threshold, *(settle(side, tops, half, level + 1) for side, half in sides))

    try:
        return settle(Leaves.of(forest, box), [tree.root for tree in forest.trees], box, 0)
    except _TooMany:
        return None


def _best_split(leaves: Leaves, tops: Sequence[Branch[int]]) -> tuple[int, int]:
    """The trees vote for their next splits, each with the weight of how far its scores can still vary."""
    firsts = leaves.firsts
    spreads = np.maximum.reduceat(leaves.scores, firsts) - np.minimum.reduceat(leaves.scores, firsts)
    votes: dict[tuple[int, int], float] = defaultdict(float)
    for top, weight in zip(tops, spreads.sum(axis=1).tolist(), strict=True):
        if isinstance(top, Split):
            votes[top.input, top.threshold] += weight
    return max(votes, key=votes.__getitem__)
