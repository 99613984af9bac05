"""Lowering what has one input: a piecewise body, and the inverse of a target's formula."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from mcugen.ir.graph import Curve, Graph, Node, Read, Span, Sum, Term, moved, pruned
from mcugen.ir.spline import Hermite
from mcugen.lower.layers import Builder
from mcugen.lower.pieces import without_pieces
from mcugen.lower.setting import Setting
from mcugen.model import Model, Piecewise, formula

_PROBES = 4097
_FLAT = 1e-12  # of an output's magnitude: a step back that is only float64's rounding


def lower_formula(tree: formula.Formula) -> Graph:
    """A formula of one column as it is written, for the body of a curve. Its first node reads the column."""
    if isinstance(tree, formula.Column):
        return Graph((Read(0),), (0,))
    builder = Builder(
        formula.columns(tree), Setting([(Fraction(0), Fraction(1))], "zero")
    )  # any span will do
    return builder.finish([builder.add(builder.nest(builder.expand(without_pieces(tree))))])


def lower_piecewise(body: Piecewise) -> Graph:
    """The body as it stands. Only a table can compute it, so it must end up inside a Curve."""
    feature = lower_formula(body.formulas[0])
    splines = [Hermite(feature.outputs[0], *spline.points) for spline in body.splines]
    count = len(feature.nodes)
    return Graph((*feature.nodes, *splines), tuple(range(count, count + len(splines))))


def with_inverses(model: Model, graph: Graph, tabled: bool) -> Graph:
    """Take each output that was fitted as a formula back to its column's units."""
    if not any(model.inverses):
        return graph
    nodes, outputs = list(graph.nodes), list(graph.outputs)
    for k, inverse in enumerate(model.inverses):
        if inverse is None:
            continue
        undo = lower_formula(inverse)
        if tabled:  # a loop's outputs must be sums
            nodes += [Curve(undo, outputs[k]), Sum(Fraction(0), (Term(Fraction(1), len(nodes)),))]
        else:
            node_ids = [outputs[k], *range(len(nodes), len(nodes) + len(undo.nodes) - 1)]
            nodes += [moved(node, node_ids) for node in undo.nodes[1:]]
        outputs[k] = len(nodes) - 1
    return Graph(tuple(nodes), tuple(outputs))


def as_curves(model: Model, whole: Graph, span: Span) -> Graph:
    """A graph of one input as one Curve for each output."""
    origin = span[0]
    body: list[Node] = [
        replace(node, origin=node.origin - origin) if isinstance(node, Read) else node for node in whole.nodes
    ]
    curves = [
        Curve(pruned(body, [output], keep_inputs=False), 0, direction=direction)
        for output, direction in zip(whole.outputs, _directions(model, span, len(whole.outputs)), strict=True)
    ]
    return Graph((Read(0, origin), *curves), tuple(range(1, len(curves) + 1)))


def _directions(model: Model, span: Span, count: int) -> list[int]:
    """The way that each output of a curve or a formula goes, if it goes one way, for its table to keep.

    Probes are enough: the promise is about the table, and the checker proves that.
    """
    if not model.is_reference:
        return [0] * count
    y = model.scores(np.linspace(float(span[0]), float(span[1]), _PROBES))
    steps, noise = np.diff(y, axis=0), _FLAT * abs(y).max(axis=0)
    rises, falls = (steps > noise).any(axis=0), (steps < -noise).any(axis=0)
    directions = rises.astype(int) - falls
    if isinstance(model.body, Piecewise):  # its knots may lie closer together than the probes
        directions *= [spline.is_monotone for spline in model.body.splines]
    return list(map(int, directions))
