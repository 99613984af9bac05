"""Planning a forest: its keys, the unit of its leaves, and the form of its code.

Branches are exact, so the only trade is the unit: the coarsest that keeps the tolerance gives the narrowest
leaves and sums. The float header's trees work in integers too, and only their sums become floats.
"""

import bisect
import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from mcugen.check.trees import WIDEST_TALLY, Keys, float_keys, last_key
from mcugen.check.votes import unsettled
from mcugen.ir.graph import Graph, LeafSum, Node
from mcugen.ir.integers import bits, within
from mcugen.ir.operations import Clamp, ForestSum, Format
from mcugen.ir.program import in_float32
from mcugen.ir.trees import Box, Branch, Forest, IntegerForest, LinkedTree, Split, halves, joined
from mcugen.limits import THRESHOLD_ROW_BYTES
from mcugen.plan.merging import merge
from mcugen.spec.fixed import FixedRequirements
from mcugen.spec.requirements import Requirements
from mcugen.support.arrays import Floats
from mcugen.targets.chips import CHIPS
from mcugen.targets.target import Target

_LEAVES_SHARE = 0.95  # of the tolerance; the rest is for what follows the trees
_FLOAT_SHARE = 1 / 64  # the same in a float header that is optimized for speed
_FLASH_SHARE = 0.75  # of a named chip's, which nested ifs may take
_MOST_INLINE = 8000  # splits, beyond which compilers take minutes


def fixed_sources(needs: FixedRequirements) -> tuple[Clamp | ForestSum, ...]:
    """The operations of the inputs and of the trees, which come first."""
    fields = [(field.step, *field.counts) for field in needs.inputs]
    clamps = [Clamp(Format(step, low * step), j, low, high) for j, (step, low, high) in enumerate(fields)]
    keys = [Keys(clamp.range, clamp.low, clamp.format.scale) for clamp in clamps]
    room = needs.wanted - np.array([float(step) / 2 for step in needs.output_steps] or 0)
    for_size = needs.options.optimize == "size"
    return (*clamps, *_tallies(needs, needs.graph, keys, room * _LEAVES_SHARE, needs.output_steps, for_size))


def with_tallies(needs: Requirements, graph: Graph, wanted: Floats) -> Sequence[Node | ForestSum]:
    """A graph's nodes for a FloatProgram, with an operation for each sum of leaves that it has."""
    nodes = in_float32(graph)
    if not needs.traits.discontinuous:
        return nodes
    # A fixed header's predict_float is not what has to be quick.
    for_size = needs.options.optimize == "size" or needs.options.fixed
    room = wanted * (_LEAVES_SHARE / 2 if for_size else _FLOAT_SHARE)
    keys = float_keys(len(needs.spans))
    forest_sums = _tallies(needs, graph, keys, room, (), for_size)
    return [forest_sums[node.index] if isinstance(node, LeafSum) else node for node in nodes]


def _tallies(
    needs: Requirements,
    graph: Graph,
    keys: Sequence[Keys],
    room: Floats,
    steps: Sequence[Fraction],
    for_size: bool,
) -> list[ForestSum]:
    exact = next(node.forest for node in graph.nodes if isinstance(node, LeafSum))
    gain = needs.calibration.most_gain if needs.calibration else 1.0
    units = _units(exact, room / gain, steps, bool(needs.classes))
    trees = [_in_integers(tree, keys, [unit * exact.divisor for unit in units]) for tree in exact.trees]
    box = tuple(each.range for each in keys)

    def forest_of(compact: bool) -> tuple[IntegerForest, list[Format]]:
        moved, origins = _from_origins(trees, len(units), min if compact else _typical)
        whole = [base / unit + origin for base, unit, origin in zip(exact.base, units, origins, strict=True)]
        if needs.classes:
            return IntegerForest(moved, tuple(map(round, whole)), compact), list(map(Format, units))
        starts = [-low for low, _ in IntegerForest(moved, (0,) * len(units)).ranges]
        formats = [
            Format(unit, (n - start) * unit) for unit, n, start in zip(units, whole, starts, strict=True)
        ]
        return IntegerForest(moved, tuple(starts), compact), formats

    (inline, inline_formats), (compact, compact_formats) = forest_of(False), forest_of(True)
    forms = [inline, compact]
    if exact.class_only and (merged_tree := merge(inline, box)) is not None:
        forms += [replace(each, merged_tree=merged_tree) for each in forms]
    forms = [form for form in forms if form.run.inputs or not form.compact]
    forest = _best_form(needs, forms, box, for_size)
    if exact.class_only and forest is inline and not for_size:
        forest = replace(forest, stops=_stops(forest))
    formats = compact_formats if forest.compact else inline_formats
    return [ForestSum(form, forest, k) for k, form in enumerate(formats)]


# ---- the leaves' unit ----


def _units(forest: Forest, room: Floats, steps: Sequence[Fraction], scores: bool) -> list[Fraction]:
    """For each sum. A field's is its step times a power of two, so that a shift converts it.

    Scores share one, which goes into a whole vote a whole number of times: tied votes then stay tied.
    """
    leaves = [np.array(tree.leaves, dtype=np.float64) / forest.divisor for tree in forest.trees]
    columns: list[list[Floats]] = [[] for _ in forest.base]
    for tree, numbers in zip(forest.trees, leaves, strict=True):
        for k, column in zip(tree.sums, numbers.T, strict=True):
            columns[k].append(column)
    sizes = [sum(float(abs(each).max()) for each in column) or 1.0 for column in columns]
    if not scores:
        return [
            _coarsest(_halvings(steps[k] if steps else Fraction(1), sizes[k]), [column], room[k], [0.0])
            for k, column in enumerate(columns)
        ]
    size = max(sizes) + float(max(map(abs, forest.base)))
    vote = Fraction(1, forest.divisor)
    units = sorted([*_halvings(vote, size), *_halvings(vote / 3, size)], reverse=True)
    return [_coarsest(units, columns, room[0], list(map(float, forest.base)))] * len(columns)


def _halvings(unit: Fraction, size: float) -> list[Fraction]:
    """The unit times each power of two at which a sum of this size has from one to the most bits."""
    top = math.frexp(size / unit)[1]
    return [unit * Fraction(2) ** (top - width) for width in range(WIDEST_TALLY - 2)]


def _coarsest(
    units: Sequence[Fraction], columns: Sequence[Sequence[Floats]], room: float, bases: Sequence[float]
) -> Fraction:
    """The first unit at which no sum, and no difference of two, errs by more than `room`; or the last."""
    flat = [
        (np.concatenate([[base], *column]), np.cumsum([0, 1, *map(len, column)])[:-1])
        for column, base in zip(columns, bases, strict=True)
    ]
    for unit in units:
        coefficient_errors = [
            (np.rint(numbers / float(unit)) * float(unit) - numbers, firsts) for numbers, firsts in flat
        ]
        highest = max(0.0, *(np.maximum.reduceat(*each).sum() for each in coefficient_errors))
        lowest = min(0.0, *(np.minimum.reduceat(*each).sum() for each in coefficient_errors))
        if (highest - lowest if len(flat) > 1 else max(highest, -lowest)) <= room:
            return unit
    return units[-1]


# ---- the trees in integers ----


def _in_integers(
    tree: LinkedTree[Fraction], keys: Sequence[Keys], units: Sequence[Fraction]
) -> LinkedTree[int]:
    """Without the splits that every key in range passes the same way, or whose sides round alike."""
    own = units[tree.first :]

    def convert(branch: Branch[Fraction], box: Box) -> Branch[int]:
        if not isinstance(branch, Split):
            return tuple(round(number / unit) for number, unit in zip(branch, own, strict=False))
        last, (low, high) = last_key(keys[branch.input], float(branch.threshold)), box[branch.input]
        if not low <= last < high:
            return convert(branch.left if last >= high else branch.right, box)
        left, right = halves(box, branch.input, last)
        return joined(branch.input, last, convert(branch.left, left), convert(branch.right, right))

    return LinkedTree(convert(tree.root, tuple(each.range for each in keys)), tree.first)


def _from_origins(
    trees: Sequence[LinkedTree[int]], width: int, origin_of: Callable[[Sequence[int]], int]
) -> tuple[tuple[LinkedTree[int], ...], list[int]]:
    """The trees with an origin taken off their leaves, and the total of those origins for each sum."""

    def less(branch: Branch[int], origins: Sequence[int]) -> Branch[int]:
        if isinstance(branch, Split):
            return Split(
                branch.input, branch.threshold, less(branch.left, origins), less(branch.right, origins)
            )
        return tuple(number - origin for number, origin in zip(branch, origins, strict=True))

    moved, totals = [], [0] * width
    for tree in trees:
        origins = [origin_of(numbers) for numbers in zip(*tree.leaves, strict=True)]
        moved.append(LinkedTree(less(tree.root, origins), tree.first))
        for k, origin in zip(tree.sums, origins, strict=True):
            totals[k] += origin
    return tuple(moved), totals


def _typical(numbers: Sequence[int]) -> int:
    """A leaf of zero needs no code, and a small one a short instruction: the commonest, or the median."""
    commonest, count = Counter(numbers).most_common(1)[0]
    return commonest if count > max(len(numbers) / 4, 1) else sorted(numbers)[len(numbers) // 2]


# ---- the form of the code ----


def _best_form(
    needs: Requirements, forms: Sequence[IntegerForest], box: Box, for_size: bool
) -> IntegerForest:
    """The smallest. For speed: nested ifs, if each named chip has room for them."""
    chips = needs.options.chips
    smallest = min(forms, key=lambda form: sum(chip.target.forest_bytes(form, box) for chip in chips))
    limited = [(part.flash, CHIPS[part.core].target) for part in needs.options.parts if part.flash]

    def has_room(form: IntegerForest, flash: int, target: Target) -> bool:
        tested = _test_bytes(form, box) if needs.options.self_test else 0
        one_array = tested <= THRESHOLD_ROW_BYTES or not target.bytewise
        return one_array and target.forest_bytes(form, box) + tested <= _FLASH_SHARE * flash

    def affordable(form: IntegerForest) -> bool:
        fits = all(has_room(form, flash, target) for flash, target in limited)
        return fits and not form.compact and _split_count(form) <= _MOST_INLINE

    # A merged tree comes last among the forms, and is the quickest.
    return smallest if for_size else next(filter(affordable, reversed(forms)), smallest)


def _split_count(forest: IntegerForest) -> int:
    return sum(len(tree.splits) for tree in forest.run.trees)


def _test_bytes(forest: IntegerForest, box: Box) -> int:
    """About what the self-test stores for nested ifs: two rows a split, which change three keys in all."""
    splits = (split for tree in forest.run.trees for split in tree.splits)
    return sum(7 + 2 * math.ceil(bits(*box[split.input]) / 7) for split in splits)


def _stops(forest: IntegerForest) -> tuple[int, ...]:
    """From the first tree after which the class can be settled, at doubling distances.

    A stop costs about as much as a tree, so at least two must remain.
    """
    count = len(forest.trees)

    def may_settle(after: int) -> bool:
        so_far = IntegerForest(forest.trees[:after], forest.starts).ranges
        return not all(map(within, so_far, unsettled(forest, after)))

    first = 1 + bisect.bisect_left(range(1, count), True, key=may_settle)
    return tuple(after for k in range(count.bit_length()) if (after := first + 2**k - 1) <= count - 2)
