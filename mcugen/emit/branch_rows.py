"""Rows of keys on which any wrong leaf or threshold changes a forest's sums. The self-test stores them."""

from collections.abc import Iterator, Sequence

from mcugen.ir.trees import Box, Branch, IntegerForest, Split, halves

Row = tuple[int, ...]


def branch_rows(forest: IntegerForest, box: Box, start: Row) -> Iterator[Row]:
    """A row on each side of each split. Each differs little from the one before, and so is short to store."""
    row = start
    for tree in forest.trees:
        for split, reaching in _splits(tree.root, box):
            for goes_left in (True, False):
                row = _telling_row(split, reaching, goes_left, row)
                yield row


def _telling_row(split: Split[int], reaching: Box, goes_left: bool, near: Row) -> Row:
    """The nearest row to the threshold, on one side, that the other side would give another leaf.

    A wrong threshold that changes any leaf sends this row the wrong way too.
    """
    j, (left, right) = split.input, halves(reaching, split.input, split.threshold)
    own, other, side = (split.left, split.right, left) if goes_left else (split.right, split.left, right)
    edge = 1 if goes_left else 0  # the end of a range that faces the threshold

    def on_edge(cell: Box) -> Row:
        row = _moved_into(cell, near)
        return (*row[:j], cell[j][edge], *row[j + 1 :])

    for leaf, cell in sorted(_reached(own, side), key=lambda each: abs(each[1][j][edge] - split.threshold)):
        if rows := [on_edge(part) for wrong, part in _reached(other, cell) if wrong != leaf]:
            return min(rows, key=lambda row: sum(map(int.__ne__, row, near)))
    return on_edge(side)


def _moved_into(box: Box, row: Sequence[int]) -> Row:
    return tuple(min(max(key, low), high) for key, (low, high) in zip(row, box, strict=True))


def _splits(branch: Branch[int], box: Box) -> Iterator[tuple[Split[int], Box]]:
    if isinstance(branch, Split):
        left, right = halves(box, branch.input, branch.threshold)
        yield from _splits(branch.left, left)
        yield branch, box
        yield from _splits(branch.right, right)


def _reached(branch: Branch[int], box: Box) -> Iterator[tuple[tuple[int, ...], Box]]:
    """Each leaf that keys in the box reach, with those keys. A split need not part the box."""
    if not isinstance(branch, Split):
        yield branch, box
    elif box[branch.input][1] <= branch.threshold:
        yield from _reached(branch.left, box)
    elif box[branch.input][0] > branch.threshold:
        yield from _reached(branch.right, box)
    else:
        left, right = halves(box, branch.input, branch.threshold)
        yield from _reached(branch.left, left)
        yield from _reached(branch.right, right)
