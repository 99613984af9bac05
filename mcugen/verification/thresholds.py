"""Readings that land on the thresholds of a model's trees, which random ones would almost never do."""

from collections.abc import Iterator

import numpy as np

from mcugen.model import Trees
from mcugen.support.arrays import Flags, Floats

_EFFORT = 30_000_000  # splits times the work of one row; a larger model gets a sample of its splits


def on_thresholds(body: Trees, low: Floats, high: Floats, rng: np.random.Generator) -> tuple[Floats, Flags]:
    """For each split in range, a row that reaches it and lies on its threshold; and which input that is."""
    share = _EFFORT / (body.leaf_count * (body.size + len(low)))
    rows, inputs = [], []
    for j, threshold, least, most in splits_in_range(body, low, high):
        if rng.random() < share:
            rows.append(rng.uniform(least, most))
            rows[-1][j] = threshold
            inputs.append(j)
    return np.reshape(rows, (-1, len(low))), np.arange(len(low)) == np.reshape(inputs, (-1, 1))


def splits_in_range(body: Trees, low: Floats, high: Floats) -> Iterator[tuple[int, float, Floats, Floats]]:
    """Each one's input and threshold, and the least and the most of the readings that reach it."""
    for tree in body.trees:
        waiting = [(tree.root, low, high)]
        while waiting:
            split, least, most = waiting.pop()
            if split < 0 or (least > most).any():
                continue
            j, threshold = tree.input[split], tree.threshold[split]
            if least[j] <= threshold <= most[j]:
                yield j, threshold, least, most
            left_most, right_least = most.copy(), least.copy()
            left_most[j], right_least[j] = min(most[j], threshold), max(least[j], threshold)
            waiting += [(tree.left[split], least, left_most), (tree.right[split], right_least, most)]
