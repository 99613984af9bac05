"""Lowering layers over terms.

The first layer is a polynomial in *atoms*: input columns, and the parts of formulas that are not
polynomial. Each atom is measured from an origin, and the polynomial is nested by Horner's rule.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import reduce

from mcugen import limits
from mcugen.ir.graph import Apply, Curve, Graph, Node, Read, Sum, Term, alone, pruned
from mcugen.lower.domain import reach
from mcugen.lower.pieces import constant, without_pieces
from mcugen.lower.setting import Setting
from mcugen.model import Layers, Model, formula
from mcugen.model.formula import Binary, Call, Column, Formula, Number
from mcugen.model.polynomial import Polynomial, combine, multiply, substitute

_ZERO, _ONE = Fraction(0), Fraction(1)
_LONGEST_PRODUCT = 8  # higher powers in a formula are functions
_TANH_LIMIT = Fraction(8)
_TANH_SLACK = 2.3e-7  # more than 1 - tanh(8)


def lower_layers(model: Model, body: Layers, setting: Setting) -> Graph:
    absolute_scores = model.classes and model.classes.probability == "ovr"  # not a function of differences
    builder = Builder(model.input_names, setting)
    values = term_polynomials(builder, body)
    for layer in body.layers:
        rows = [combine(zip(map(Fraction, row), [{(): _ONE}, *values], strict=True)) for row in layer.theta]
        if layer is body.layers[0]:
            builder.choose_origins(rows)
        values = builder.activate(rows, layer.activation)
    if model.classes and len(values) > 1 and not absolute_scores:
        values = [combine([(_ONE, score), (-_ONE, values[0])]) for score in values[1:]]
    return builder.finish([builder.add(builder.nest(value)) for value in values])


def term_polynomials(builder: "Builder", body: Layers) -> list[Polynomial]:
    steps = dict(zip(builder.columns, builder.setting.steps or (), strict=False))
    features = [without_pieces(feature, steps) for feature in body.formulas]
    if builder.setting.anchor == "trained":
        atoms = [
            builder.atom(Binary("/", Binary("-", feature, Number(mean)), Number(std)))
            for feature, mean, std in zip(features, body.mean, body.std, strict=True)
        ]
        return [builder.product([atoms[j] for j in term]) for term in body.terms]
    scaled = [
        combine([(1 / Fraction(std), builder.factor(feature)), (-Fraction(mean) / Fraction(std), {(): _ONE})])
        for feature, mean, std in zip(features, body.mean, body.std, strict=True)
    ]
    return [builder.product([scaled[j] for j in term]) for term in body.terms]


class Builder:
    """Polynomials here are over atom numbers. An atom is a formula, or a node that already exists."""

    def __init__(self, names: Sequence[str], setting: Setting) -> None:
        self.setting = setting
        self.columns = {name: j for j, name in enumerate(names)}
        self.ranges = {
            name: (float(lo), float(hi)) for name, (lo, hi) in zip(names, setting.spans, strict=True)
        }
        self.nodes: list[Node] = []
        self.atoms: dict[Formula | int, int] = {Column(name): j for name, j in self.columns.items()}
        self.sources: list[Formula | int] = list(self.atoms)
        self.origins: dict[int, Fraction] = defaultdict(Fraction)
        self.made: dict[tuple[int, Fraction], int] = {}
        self.tanh = alone(Apply("tanh", 0))

    def add(self, node: Node) -> int:
        self.nodes.append(node)
        return len(self.nodes) - 1

    def finish(self, outputs: list[int]) -> Graph:
        if self.setting.steps:  # an input with no weight is still checked against its range
            for j in self.columns.values():
                self.node(j, self.origins[j])
        return pruned(self.nodes, outputs, keep_inputs=bool(self.setting.steps))

    # ---- formulas as polynomials ----

    def atom(self, source: Formula | int) -> Polynomial:
        if source not in self.atoms:
            self.atoms[source] = len(self.sources)
            self.sources.append(source)
        return {(self.atoms[source],): _ONE}

    def product(self, factors: Sequence[Polynomial]) -> Polynomial:
        def checked(left: Polynomial, right: Polynomial) -> Polynomial:
            result = multiply(left, right)
            limits.check(len(result), limits.TERMS + 1, "terms in an expanded product")
            return result

        return reduce(checked, factors) if factors else {(): _ONE}

    def factor(self, tree: Formula) -> Polynomial:
        """The polynomial to multiply by. A sum over several atoms stays whole, or products would explode."""
        expanded = self.expand(tree)
        varying = [monomial for monomial in expanded if monomial]
        several = len(varying) > 1 and len({atom for monomial in varying for atom in monomial}) > 1
        return self.atom(tree) if several or max(map(len, varying), default=0) > limits.DEGREE else expanded

    def expand(self, tree: Formula) -> Polynomial:
        if not formula.columns(tree):
            return {(): constant(tree)}
        if self.is_curve(tree):
            return self.atom(tree)
        match tree:
            case Binary("+" | "-" as sign, left, right):
                return combine(
                    [(_ONE, self.expand(left)), (_ONE if sign == "+" else -_ONE, self.expand(right))]
                )
            case Binary("*", Number(value), part) | Binary("*", part, Number(value)):
                return combine([(Fraction(value), self.expand(part))])
            case Binary("/", part, divisor) if not formula.columns(divisor):
                return combine([(1 / constant(divisor), self.expand(part))])
            case Binary("*", left, right):
                return self.product([self.factor(left), self.factor(right)])
            case Binary("/", left, right):
                return self.product([self.factor(left), self.atom(Call("reciprocal", right))])
            case Binary("^", base, Number(power)) if power % 1 == 0 and abs(power) <= _LONGEST_PRODUCT:
                factor = self.factor(base) if power >= 0 else self.atom(Call("reciprocal", base))
                return self.product([factor] * int(abs(power)))
            case Binary("^", base, Number(0.5)):
                return self.atom(Call("sqrt", base))
            case Binary("^", base, exponent) if not isinstance(exponent, Number):
                return self.atom(Call("exp", Binary("*", exponent, Call("log", base))))
        return self.atom(tree)

    def is_curve(self, tree: Formula) -> bool:
        """In fixed point, all that a formula does to one column, beyond scaling it, comes from one table."""
        match tree:
            case Binary("+" | "-" | "*", Number(), _) | Binary("+" | "-" | "*" | "/", _, Number()):
                return False
        return bool(self.setting.steps) and len(formula.columns(tree)) == 1 and not _is_polynomial(tree)

    # ---- polynomials as nodes ----

    def choose_origins(self, rows: Sequence[Polynomial], stored: bool = False) -> None:
        """Fixed point measures an input from its minimum, which its range check has subtracted anyway.

        A formula is measured from its middle where it multiplies a variable, as a `stored` weight is.
        """
        anchor, steps = self.setting.anchor, self.setting.steps
        multiplied = {atom for row in rows for term in row if stored or len(term) > 1 for atom in term}
        for atom, source in enumerate(list(self.sources)):
            if isinstance(source, Column):
                low, high = self.setting.spans[atom]
                if self.setting.origins:
                    self.origins[atom] = self.setting.origins[atom]
                elif steps:
                    half = (high - low) / steps[atom] // 2 * steps[atom]
                    near = anchor == "near" and low <= half / 2 and high > 0
                    self.origins[atom] = low + half if anchor == "middle" else _ZERO if near else low
                elif anchor == "middle":
                    self.origins[atom] = _round_middle(float(low), float(high))
            elif anchor in ("near", "low", "middle") and atom in multiplied and not isinstance(source, int):
                self.origins[atom] = _round_middle(*self.reach(source))

    def reach(self, tree: Formula) -> tuple[float, float]:
        ends = reach(tree, self.ranges)
        assert ends is not None, "the ranges were checked against every formula"
        return ends

    def nest(self, polynomial: Polynomial, centred: bool = True) -> Sum:
        """Add the inner nodes of a polynomial, and return its outermost sum."""
        return self.horner(*self.shifted(polynomial, centred))

    def placed(self, polynomial: Polynomial) -> Polynomial:
        """The same polynomial over the ids of nodes."""
        shifted, node = self.shifted(polynomial, centred=True)
        return {tuple(map(node, monomial)): coefficient for monomial, coefficient in shifted.items()}

    def shifted(self, polynomial: Polynomial, centred: bool) -> tuple[Polynomial, Callable[[int], int]]:
        """With each atom measured from its origin, and the node that holds each."""
        count = range(len(self.sources))
        origins = [self.origins[atom] if centred or self.setting.steps else _ZERO for atom in count]
        shifted = substitute(polynomial, [_ONE] * len(count), origins)
        used = sorted({atom for monomial in shifted for atom in monomial})
        return shifted, {atom: self.node(atom, origins[atom]) for atom in used}.__getitem__

    def horner(self, polynomial: Polynomial, node: Callable[[int], int]) -> Sum:
        cofactors: dict[int, Polynomial] = defaultdict(dict)
        for monomial, coefficient in sorted(polynomial.items()):
            if monomial:
                cofactors[monomial[0]][monomial[1:]] = coefficient
        terms = []
        for atom, rest in cofactors.items():
            (monomial, coefficient), *others = rest.items()
            if not others and not monomial:
                terms.append(Term(coefficient, node(atom)))
            elif not others and len(monomial) == 1 and not self.setting.steps:
                terms.append(Term(coefficient, node(atom), node(monomial[0])))
            else:
                terms.append(Term(_ONE, node(atom), self.add(self.horner(rest, node))))
        return Sum(polynomial.get((), _ZERO), tuple(terms))

    def node(self, atom: int, origin: Fraction) -> int:
        """The node that holds an atom less its origin."""
        source = self.sources[atom]
        if isinstance(source, int):
            return source
        if (atom, origin) not in self.made:
            self.made[atom, origin] = self.add(self.make(source, origin))
        return self.made[atom, origin]

    def make(self, tree: Formula, origin: Fraction) -> Node:
        if isinstance(tree, Column):
            return Read(self.columns[tree.name], origin)
        if self.is_curve(tree):
            (name,) = formula.columns(tree)
            j = self.columns[name]
            inner = Builder([name], Setting([self.setting.spans[j]], "zero"))
            top = inner.nest(combine([(_ONE, inner.expand(tree)), (-origin, {(): _ONE})]))
            nodes = [Read(0, -self.origins[j]) if isinstance(node, Read) else node for node in inner.nodes]
            return Curve(Graph((*nodes, top), (len(nodes),)), self.node(j, self.origins[j]))
        expanded = self.expand(tree)
        if expanded != self.atom(tree):
            return self.nest(combine([(_ONE, expanded), (-origin, {(): _ONE})]), centred=False)
        match tree:
            case Call("relu", argument):
                neuron = replace(self.nest(self.expand(argument), centred=False), low=_ZERO)
                return Sum(-origin, (Term(_ONE, self.add(neuron)),)) if origin else neuron
            case Call(function, argument):
                exponent = 0.0
            case Binary("^", argument, Number(exponent)):
                function = "power"
        inside = self.nest(self.expand(argument), centred=False)
        if self.setting.steps:
            # The true argument never leaves these limits, and with them a rounded one stays in the table.
            low, high = map(Fraction, self.reach(argument))
            body = Graph((Read(0), Apply(function, 0, exponent), Sum(-origin, (Term(_ONE, 1),))), (2,))
            return Curve(body, self.add(replace(inside, low=low, high=high)))
        bare = (
            not inside.bias and len(inside.terms) == 1 and inside.terms[0] == Term(_ONE, inside.terms[0].left)
        )
        result = Apply(function, inside.terms[0].left if bare else self.add(inside), exponent)
        return Sum(-origin, (Term(_ONE, self.add(result)),)) if origin else result

    def activate(self, rows: list[Polynomial], activation: str) -> list[Polynomial]:
        if activation == "identity":
            return rows
        if activation == "relu":
            return [self.atom(self.add(replace(self.nest(row), low=_ZERO))) for row in rows]
        # logistic(z) is 1/2 + tanh(z/2)/2
        gain = _ONE if activation == "tanh" else Fraction(1, 2)
        sums = [self.nest(combine([(gain, row)])) for row in rows]
        if self.setting.steps:
            node_ids = [self.add(replace(each, low=-_TANH_LIMIT, high=_TANH_LIMIT)) for each in sums]
            results = [self.add(Curve(self.tanh, node_id, _TANH_SLACK)) for node_id in node_ids]
        else:
            results = [self.add(Apply("tanh", node_id)) for node_id in [self.add(each) for each in sums]]
        return [combine([(gain, self.atom(result)), (1 - gain, {(): _ONE})]) for result in results]


def _is_polynomial(tree: Formula) -> bool:
    """Or polynomials that meet at corners, which need no table either."""
    match tree:
        case Binary("/", part, Number()) | Call("relu", part):
            return _is_polynomial(part)
        case Binary("^", part, Number(power)):
            return power in range(_LONGEST_PRODUCT + 1) and _is_polynomial(part)
        case Binary("+" | "-" | "*", left, right):
            return _is_polynomial(left) and _is_polynomial(right)
    return isinstance(tree, Column) or not formula.columns(tree)


def _round_middle(low: float, high: float) -> Fraction:
    """A number near the middle with few enough bits to be a float32 and to keep fractions short."""
    exponent = max(math.frexp(high - low)[1] - 6, math.frexp(max(-low, high))[1] - 24)
    grid = Fraction(2) ** exponent
    return round((Fraction(low) + Fraction(high)) / 2 / grid) * grid
