"""The compact form of a forest: the tables that one loop walks.

Splits stand in preorder and leaves from left to right, tree after tree. A split needs no links, only the
number of splits on its left side: going left leads to the next split, and going right passes those splits and
one more leaf than there are of them. Trees that are all full, or padded to be, need not even that number.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from mcugen.ir.integers import bits, cover, stored_type
from mcugen.ir.trees import Branch, IntegerForest, LinkedTree, Split, depth

_CODE_BYTES = 6  # to read one byte of one field
_WIDEST_WORD = 32
_DEEPEST_FULL = 10

_GROUPINGS: list[list[tuple[str, ...]]] = [
    [("threshold", "input", "left")],
    [("threshold",), ("input", "left")],
    [("threshold", "input"), ("left",)],
    [("threshold", "left"), ("input",)],
    [("threshold",), ("input",), ("left",)],
]


class Bits(NamedTuple):
    """Where a field lies in its table's entries."""

    field: str
    shift: int
    width: int


@dataclass(frozen=True)
class PackedTable:
    """A table, whose entries may pack several fields."""

    entries: Sequence[int]
    fields: Sequence[Bits] = ()

    @property
    def bytes(self) -> int:
        """With the code that reads it, of which a long word takes more to unpack."""
        size = stored_type(cover(self.entries)).size
        return len(self.entries) * size + _CODE_BYTES * size * max(len(self.fields), 1)


@dataclass(frozen=True)
class ForestTables:
    splits: Sequence[PackedTable]  # a field that is always zero is in none of them
    full: bool  # whether each split has as many splits on its left as on its right
    sizes: PackedTable | int  # each tree's number of splits
    firsts: PackedTable | int  # the first sum that each tree adds to
    numbers: PackedTable  # of the leaves, row by row; with fields, it lists only those that are not zero
    rows: (
        PackedTable | None
    )  # each leaf's row, or where its list begins; None where each has a row of its own

    @property
    def every(self) -> list[PackedTable]:
        others = (self.sizes, self.firsts, self.numbers, self.rows)
        return [*self.splits, *(each for each in others if isinstance(each, PackedTable))]


@lru_cache(maxsize=4)
def tables_of(forest: IntegerForest) -> ForestTables:
    """The smaller of the trees as they are and of the trees padded. Some tree must have a split."""
    options = [_tables(forest.trees, full=False)]
    levels = max(depth(tree.root) for tree in forest.trees)
    if levels <= _DEEPEST_FULL and len(forest.trees) << levels < 2 * sum(len(t.leaves) for t in forest.trees):
        padded = [LinkedTree(_padded(tree.root, levels), tree.first) for tree in forest.trees]
        options.append(_tables(padded, full=True))
    return min(options, key=lambda tables: _bytes(tables.every))


def _padded(branch: Branch[int], levels: int) -> Branch[int]:
    """A leaf that comes early stands on both sides of a split."""
    if not levels:
        return branch
    split = branch if isinstance(branch, Split) else Split(0, 0, branch, branch)
    return Split(
        split.input, split.threshold, _padded(split.left, levels - 1), _padded(split.right, levels - 1)
    )


def _tables(trees: Sequence[LinkedTree[int]], full: bool) -> ForestTables:
    splits = [split for tree in trees for split in tree.splits]
    fields = {
        "threshold": [split.threshold for split in splits],
        "input": [split.input for split in splits],
        "left": [0 if full else len(LinkedTree(split.left).splits) for split in splits],
    }
    packings = filter(None, (_packed(fields, groups) for groups in _GROUPINGS))
    numbers, rows = min(_leaf_tables([leaf for tree in trees for leaf in tree.leaves]), key=_bytes)
    return ForestTables(
        splits=min(packings, key=_bytes, default=[]),
        full=full,
        sizes=_unless_alike([len(tree.splits) for tree in trees]),
        firsts=_unless_alike([tree.first for tree in trees]),
        numbers=numbers,
        rows=rows,
    )


def _leaf_tables(leaves: Sequence[tuple[int, ...]]) -> Iterator[tuple[PackedTable, PackedTable | None]]:
    """The ways to hold the leaves: a row for each, a row for all that are equal, or a list for those."""
    yield PackedTable([number for leaf in leaves for number in leaf]), None
    row_of = {leaf: row for row, leaf in enumerate(dict.fromkeys(leaves))}
    yield (
        PackedTable([number for leaf in row_of for number in leaf]),
        PackedTable([row_of[leaf] for leaf in leaves]),
    )
    if len(leaves[0]) > 1:
        yield from _sparse_leaf_tables(leaves, row_of)


def _sparse_leaf_tables(
    leaves: Sequence[tuple[int, ...]], row_of: dict[tuple[int, ...], int]
) -> Iterator[tuple[PackedTable, PackedTable]]:
    """Most of a vote among many classes is zeros, so each distinct leaf lists only its other numbers."""
    lists = [[(k, number) for k, number in enumerate(leaf) if number] or [(0, 0)] for leaf in row_of]
    fields = {
        "number": [number for each in lists for _, number in each],
        "sum": [k for each in lists for k, _ in each],
        "more": [int(pair != each[-1]) for each in lists for pair in each],
    }
    starts = [0, *itertools.accumulate(map(len, lists))]
    for column in _packed(fields, [tuple(fields)]) or []:
        yield column, PackedTable([starts[row_of[leaf]] for leaf in leaves])


def _packed(fields: Mapping[str, Sequence[int]], groups: Sequence[Sequence[str]]) -> list[PackedTable] | None:
    """A table for each group of fields, or None if a group does not fit one unsigned word."""
    columns = []
    for group in groups:
        positions, shift = [], 0
        for name in (name for name in group if any(fields[name])):
            positions.append(Bits(name, shift, bits(*cover(fields[name]))))
            shift += positions[-1].width
        if len(positions) > 1 and (
            shift > _WIDEST_WORD or any(min(fields[each.field]) < 0 for each in positions)
        ):
            return None
        if positions:
            parts = [[number << each.shift for number in fields[each.field]] for each in positions]
            columns.append(PackedTable(list(map(sum, zip(*parts, strict=True))), positions))
    return columns


def _unless_alike(numbers: Sequence[int]) -> PackedTable | int:
    return numbers[0] if len(set(numbers)) == 1 else PackedTable(numbers)


def _bytes(columns: Sequence[PackedTable | None]) -> int:
    return sum(column.bytes for column in columns if column)
