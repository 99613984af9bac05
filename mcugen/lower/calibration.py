"""Lowering what differs from unit to unit: each such coefficient becomes a Stored leaf.

A trim turns y into y + zero + gain * (y - pivot). In a linear model that can be merged into the
coefficients. Otherwise the model ends in one more product, by the same rule.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from fractions import Fraction

from mcugen.ir.graph import Graph, Node, Read, Stored, Sum, Term
from mcugen.lower.layers import Builder, term_polynomials
from mcugen.lower.setting import Setting
from mcugen.model import Layers, Model
from mcugen.model.calibration import Calibration
from mcugen.model.polynomial import Monomial, Polynomial, combine

_ZERO, _ONE = Fraction(0), Fraction(1)

StoredPolynomial = Mapping[Monomial, Polynomial]
"""A polynomial in nodes, whose coefficients are themselves of the first degree in the counts."""


def precomputes(model: Model, setting: Setting) -> bool:
    """Whether predict reads all of its coefficients from the cal."""
    linear = model.linear and not any(model.inverses) and setting.precompute_trim
    return bool(setting.calibration and (model.fleet or linear))


def lower_precomputed(
    model: Model, body: Layers, setting: Setting, calibration: Calibration, trimmed: bool
) -> Graph:
    builder = Builder(model.input_names, setting)
    terms: list[Polynomial] = [{(): _ONE}, *term_polynomials(builder, body)]
    builder.choose_origins(terms, stored=True)
    placed = [builder.placed(term) for term in terms]
    outputs = []
    for k, theta in enumerate(body.layers[0].theta):
        coefficients: dict[Monomial, Polynomial] = defaultdict(dict)
        for j, (term, weight) in enumerate(zip(placed, theta, strict=True)):
            own: Polynomial = (
                _value(calibration, k * len(terms) + j) if model.fleet else {(): Fraction(weight)}
            )
            for monomial, factor in term.items():
                coefficients[monomial] = combine([(_ONE, coefficients[monomial]), (factor, own)])
        outputs.append(_Output(builder.add, calibration, k, trimmed).nest(coefficients))
    return builder.finish(outputs)


def with_trim(graph: Graph, calibration: Calibration) -> Graph:
    """Each output is measured from the middle of its span first, where that is free or saves many bits."""
    nodes, outputs = list(graph.nodes), []

    def add(node: Node) -> int:
        nodes.append(node)
        return len(nodes) - 1

    for k, node_id in enumerate(graph.outputs):
        node, pivot = nodes[node_id], calibration.parameters[calibration.trim_indices(k)[1]]
        middle = pivot.origin
        if isinstance(node, Sum) and node.low is None and node.high is None and not graph.users[node_id]:
            nodes[node_id] = replace(node, bias=node.bias - middle)
        elif abs(middle) > pivot.high * pivot.step:
            node_id = add(Sum(-middle, (Term(_ONE, node_id),)))
        else:
            middle = _ZERO
        outputs.append(_Output(add, calibration, k).nest({(): {(): middle}, (node_id,): {(): _ONE}}))
    return Graph(tuple(nodes), tuple(outputs))


def _value(calibration: Calibration, index: int) -> Polynomial:
    """What a count stands for. One whose limits meet is a constant."""
    each = calibration.parameters[index]
    if each.low == each.high:
        return combine([(each.origin + each.low * each.step, {(): _ONE})])
    return combine([(_ONE, {(): each.origin, (index,): each.step})])


class _Output:
    """Adds the nodes of one output, with its trim if it is `trimmed`."""

    def __init__(
        self, add: Callable[[Node], int], calibration: Calibration, output: int, trimmed: bool = True
    ) -> None:
        self.add = add
        self.limits = tuple((each.low, each.high) for each in calibration.parameters)
        self.zero, self.pivot, self.gain = (
            _value(calibration, j) if trimmed else {} for j in calibration.trim_indices(output)
        )

    def nest(self, coefficients: StoredPolynomial, outermost: bool = True) -> int:
        """Horner's rule, as Builder.horner has it for constants."""
        cofactors: dict[int, dict[Monomial, Polynomial]] = defaultdict(dict)
        for monomial, coefficient in sorted(coefficients.items()):
            if monomial and coefficient:
                cofactors[monomial[0]][monomial[1:]] = coefficient
        terms = [Term(_ONE, left, self.nest(rest, False)) for left, rest in cofactors.items()]
        if outermost or coefficients.get(()):
            start = self.add(self.stored(coefficients.get((), {}), outermost))
            if not terms and not outermost:
                return start
            terms.insert(0, Term(_ONE, start))
        return self.add(Sum(_ZERO, tuple(terms)))

    def stored(self, coefficient: Polynomial, intercept: bool) -> Stored:
        """c + gain * c, or for the intercept, c + zero + gain * (c - pivot)."""
        plain, scaled = coefficient, coefficient
        if intercept:
            plain = combine([(_ONE, coefficient), (_ONE, self.zero)])
            scaled = combine([(_ONE, coefficient), (-_ONE, self.pivot)])
        counts = sorted({j for part in (plain, scaled, self.gain) for monomial in part for j in monomial})

        def linear(part: Polynomial) -> Sum:
            terms = (Term(weight, counts.index(*key)) for key, weight in sorted(part.items()) if key)
            return Sum(part.get((), _ZERO), tuple(terms))

        if not self.gain or not any(scaled):
            sums = [linear(combine([(_ONE, plain), (scaled.get((), _ZERO), self.gain)]))]
        else:
            inner, (gain,) = len(counts), linear(self.gain).terms
            outer = linear(plain) if intercept else Sum(_ZERO, (Term(_ONE, inner),))
            sums = [linear(scaled), replace(outer, terms=(*outer.terms, replace(gain, right=inner)))]
        return Stored((*map(Read, counts), *sums), self.limits)
