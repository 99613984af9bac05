"""The rules and the error of a forest.

Nothing here assumes that a Program's tree has the shape of the graph's. Each of its leaves covers a box of
keys, and so of readings. The leaf's error is its distance from every leaf of the graph's tree that a reading
in that box can reach. Where the branches are exact there is one such leaf, and the error is its rounding.
"""

import bisect
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache

import numpy as np

from mcugen.check.proof import Ends, Obligation, require
from mcugen.check.votes import require_shortcuts
from mcugen.ir.graph import LeafSum, Read, Span
from mcugen.ir.integers import Range, bits
from mcugen.ir.interval import Interval, column, exactly, point
from mcugen.ir.operations import SUM_BITS, Clamp, ForestSum
from mcugen.ir.program import FixedProgram, Program
from mcugen.ir.trees import (
    FLOAT_KEYS,
    Box,
    Branch,
    Forest,
    IntegerForest,
    Split,
    cells,
    float_of,
    halves,
)
from mcugen.limits import TREE_DEPTH
from mcugen.support.decimals import shortest_decimal

WIDEST_TALLY = SUM_BITS - 4  # so that two sums can be added, and then added again


@dataclass(frozen=True)
class Keys:
    """An input's keys, and the reading that each stands for."""

    range: Range = FLOAT_KEYS
    low: int = 0  # the field whose key is zero
    step: Fraction | None = None  # None in a float header

    def reading(self, key: int) -> float:
        """A float32 stands for its shortest decimal. That, or a field's value, is as Python reads it."""
        if self.step is None:
            return shortest_decimal(float_of(key))
        return (self.low + key) * self.step.numerator / self.step.denominator


@lru_cache(maxsize=1 << 18)
def last_key(keys: Keys, threshold: float) -> int:
    """The last key whose reading is at most the threshold, or one below them all."""
    low, high = keys.range
    return low - 1 + bisect.bisect_right(range(low, high + 1), threshold, key=keys.reading)


def float_keys(inputs: int) -> tuple[Keys, ...]:
    return (Keys(),) * inputs


def keys_of(program: Program) -> tuple[Keys, ...]:
    if not isinstance(program, FixedProgram):
        return float_keys(len(program.spans))
    clamps = (each for each in program.nodes if isinstance(each, Clamp))
    return tuple(
        Keys(clamp.range, clamp.low, field.step)
        for clamp, field in zip(clamps, program.input_fields, strict=True)
    )


def box_of(program: Program) -> Box:
    """The range of each key."""
    return tuple(each.range for each in keys_of(program))


# ---- the rules ----


def require_trees(obligation: Obligation, program: Program) -> None:
    """For a Program that has passed the other rules. One without trees passes."""
    graph = obligation.graph
    sums = {node_id: node for node_id, node in enumerate(graph.nodes) if isinstance(node, LeafSum)}
    if not sums:
        return
    forest_sums = [each for each in program.nodes if isinstance(each, ForestSum)]
    _require_plain_readings(obligation, program)
    require(len({node.forest for node in sums.values()}) == 1, "its graph has several forests")
    require(
        len({forest_sum.forest for forest_sum in forest_sums}) == 1, "its sums are not those of one forest"
    )
    require(
        [forest_sum.index for forest_sum in forest_sums] == [node.index for node in sums.values()],
        "a sum is another's",
    )
    require(all(forest_sum.format.scale > 0 for forest_sum in forest_sums), "a sum of leaves counts downward")
    exact, forest = next(iter(sums.values())).forest, forest_sums[0].forest
    if forest.stops or forest.merged_tree is not None:
        require(exact.class_only and program.outputs == tuple(sums), "a shortcut would change the sums")
        require(
            len(forest_sums) == program.classes or len(forest_sums) == 1, "a shortcut lacks a class's score"
        )
        formats = {forest_sum.format for forest_sum in forest_sums}
        require(len(formats) == 1 and not formats.pop().offset, "a shortcut compares unlike scores")
    _require_forest(exact, forest, box_of(program))


def _require_plain_readings(obligation: Obligation, program: Program) -> None:
    graph, count = obligation.graph, len(obligation.spans)
    require(not program.looped, "loops over sums cannot hold trees")
    require(graph.nodes[:count] == tuple(map(Read, range(count))), "its trees do not compare the readings")
    clamps = (each for each in program.nodes if isinstance(each, Clamp))
    require(not any(clamp.shift or clamp.zero for clamp in clamps), "its trees compare scaled fields")


@lru_cache(maxsize=8)
def _require_forest(exact: Forest, forest: IntegerForest, box: Box) -> None:
    require(len(forest.starts) == len(exact.base), "its forest has another number of sums")
    require(len(forest.trees) == len(exact.trees), "its forest has another number of trees")
    width = len(exact.trees[0].sums)
    for ideal, tree in zip(exact.trees, forest.trees, strict=True):
        _require_branch(tree.root, box, width, TREE_DEPTH)
        require(tree.sums == ideal.sums, "a tree adds to other sums")
    require(all(bits(*each) <= WIDEST_TALLY for each in forest.ranges), "a sum of leaves is too wide")
    if forest.merged_tree is not None:
        _require_branch(forest.merged_tree, box, 1, TREE_DEPTH)
    require(forest.run.inputs or not forest.compact, "its tables would be empty")
    require_shortcuts(forest, box)


def _require_branch(branch: Branch[int], box: Box, width: int, levels: int) -> None:
    if not isinstance(branch, Split):
        require(len(branch) == width, "a leaf has another number of values")
        return
    require(levels and 0 <= branch.input < len(box), "a split is too deep, or reads no input")
    low, high = box[branch.input]
    require(low <= branch.threshold < high, "a side of a split cannot be reached")
    left, right = halves(box, branch.input, branch.threshold)
    _require_branch(branch.left, left, width, levels - 1)
    _require_branch(branch.right, right, width, levels - 1)


# ---- values and errors ----


def exact_value(node: LeafSum, spans: Sequence[Span]) -> Interval:
    return _exact_values(node.forest, tuple(spans))[node.index]


@lru_cache(maxsize=8)
def _exact_values(forest: Forest, spans: tuple[Span, ...]) -> list[Interval]:
    def parted(index: int, threshold: float) -> Ends:
        return threshold, math.nextafter(threshold, math.inf)

    readings = tuple((float(low), float(high)) for low, high in spans)
    totals = [exactly(base) for base in forest.base]
    for tree in forest.trees:
        leaves = _enclosed(list(_reached(tree.root, readings, parted))) * exactly(Fraction(1, forest.divisor))
        for k in tree.sums:
            totals[k] += leaves[:, k - tree.first].hull()
    return totals


def follow(
    node: LeafSum, forest_sum: ForestSum, keys: tuple[Keys, ...], input_errors: Sequence[float]
) -> tuple[Interval, Interval]:
    """What the tally's integers stand for, and their error."""
    value = column(map(forest_sum.format.real, forest_sum.range)).hull()
    return value, _error(node, forest_sum, keys, tuple(input_errors))


@lru_cache(maxsize=512)
def _error(
    node: LeafSum, forest_sum: ForestSum, keys: tuple[Keys, ...], input_errors: tuple[float, ...]
) -> Interval:
    """What the tally's integer stands for, less the exact sum. A reading may be off by its input's error."""
    exact, k = node.forest, node.index
    scale, share = exactly(forest_sum.format.scale), exactly(Fraction(1, exact.divisor))
    error = exactly(forest_sum.format.real(forest_sum.forest.starts[k]) - exact.base[k])
    for tree, (own, ideal) in zip(
        exact.trees, _pairs(exact, forest_sum.forest, keys, input_errors), strict=True
    ):
        if k in tree.sums:
            error += (own[:, k - tree.first] * scale - ideal[:, k - tree.first] * share).hull()
    return error


@lru_cache(maxsize=4)
def _pairs(
    exact: Forest, forest: IntegerForest, keys: tuple[Keys, ...], input_errors: tuple[float, ...]
) -> list[tuple[Interval, Interval]]:
    """For each tree, a row for each pair of a Program's leaf and a graph's leaf that one reading reaches."""

    @cache
    def parted(index: int, threshold: float) -> Range:
        own, error, most, least = keys[index], input_errors[index], threshold, threshold
        if error:
            most, least = math.nextafter(most + error, math.inf), math.nextafter(least - error, -math.inf)
        return last_key(own, most), last_key(own, least) + 1

    whole, found = tuple(each.range for each in keys), []
    for ideal, tree in zip(exact.trees, forest.trees, strict=True):
        pairs = [
            (own, leaf) for own, box in cells(tree.root, whole) for leaf in _reached(ideal.root, box, parted)
        ]
        found.append((_enclosed([own for own, _ in pairs]), _enclosed([leaf for _, leaf in pairs])))
    return found


def _reached(
    root: Branch[Fraction], box: tuple[Ends, ...], parted: Callable[[int, float], Ends]
) -> Iterator[tuple[Fraction, ...]]:
    """The leaves that a box reaches. `parted` gives the last value that may go left, and the first right."""
    waiting = [(root, box)]
    while waiting:
        branch, box = waiting.pop()
        if not isinstance(branch, Split):
            yield branch
            continue
        j, (last, first) = branch.input, parted(branch.input, float(branch.threshold))
        low, high = box[j]
        if low <= last:
            waiting.append((branch.left, box if high <= last else (*box[:j], (low, last), *box[j + 1 :])))
        if high >= first:
            waiting.append((branch.right, box if low >= first else (*box[:j], (first, high), *box[j + 1 :])))


def _enclosed(leaves: Sequence[Sequence[int | Fraction]]) -> Interval:
    return point(np.array(leaves, dtype=np.float64)).widened()
