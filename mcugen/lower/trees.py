"""Lowering trees. They have one form, whatever the anchor: a tree compares the readings themselves."""

from fractions import Fraction
from functools import lru_cache

from mcugen import model as models
from mcugen.ir.graph import Graph, LeafSum, Node, Read, Sum, Term
from mcugen.ir.trees import Branch, Forest, LinkedTree, Split
from mcugen.lower.setting import Setting


def lower_trees(model: models.Model, body: models.Trees, setting: Setting) -> Graph:
    forest = _forest(body, class_only=bool(model.classes) and not setting.probabilities)
    nodes: list[Node] = [Read(index) for index in range(len(model.inputs))]
    nodes += [LeafSum(forest, k) for k in range(len(forest.base))]
    if setting.steps and not model.classes:  # a sum takes each from its leaves' unit to its field's step
        nodes += [
            Sum(Fraction(0), (Term(Fraction(1), node_id),))
            for node_id in range(len(model.inputs), len(nodes))
        ]
    return Graph(tuple(nodes), tuple(range(len(nodes) - len(forest.base), len(nodes))))


@lru_cache(maxsize=2)  # the same object again, so that what the checker derives from it is remembered
def _forest(body: models.Trees, class_only: bool) -> Forest:
    """Two classes need only the second's lead. Trees that add to different numbers of sums add to all."""
    lead = class_only and body.width == 2
    ragged = lead or len({len(tree.leaves[0]) for tree in body.trees}) > 1

    def numbers(values: tuple[float, ...], first: int) -> tuple[Fraction, ...]:
        if ragged:
            values = (0.0,) * first + values + (0.0,) * (body.width - first - len(values))
        exact = tuple(map(Fraction, values))
        return (exact[1] - exact[0],) if lead else exact

    def branch(tree: models.Tree, node: int) -> Branch[Fraction]:
        if node < 0:
            return numbers(tree.leaves[-1 - node], tree.first)
        left, right = branch(tree, tree.left[node]), branch(tree, tree.right[node])
        return Split(tree.input[node], Fraction(tree.threshold[node]), left, right)

    trees = tuple(LinkedTree(branch(tree, tree.root), 0 if ragged else tree.first) for tree in body.trees)
    return Forest(trees, numbers(body.base, 0), body.divisor, class_only)
