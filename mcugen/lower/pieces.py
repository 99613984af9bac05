"""Rewriting a formula's `min`, `max` and `if` as the two functions that a graph has for them.

relu(u) is u from zero up, and step(u) is 1 from zero up. Below zero both are 0.
"""

import decimal
import math
from collections.abc import Mapping
from fractions import Fraction

from mcugen import limits
from mcugen.model import formula
from mcugen.model.formula import Binary, Call, Column, Formula, If, Number

_ASIDE = Fraction(1, 1024)  # of a step: past the checker's own rounding, and far short of the next reading

_Held = Mapping[str, tuple[float, float]]  # the limits that the enclosing pieces put on each column


def without_pieces(tree: Formula, steps: Mapping[str, Fraction] | None = None) -> Formula:
    """The same function. With `steps`, it is the same for readings on whole steps."""
    limits.check(_conditions(tree), limits.FORMULA_CONDITIONS, "ifs in a formula")
    return _rewritten(tree, {}, steps or {})


def constant(tree: Formula) -> Fraction:
    """To 60 digits: far inside the outward rounding with which the checker reads any constant."""
    return Fraction(tree.value if isinstance(tree, Number) else _value(tree))


def _value(tree: Formula) -> decimal.Decimal:
    with decimal.localcontext(decimal.Context(prec=60, traps=[])):
        return formula.evaluate_exactly(tree, {})


def _conditions(tree: Formula) -> int:
    return isinstance(tree, If) + sum(map(_conditions, formula.parts(tree)))


def _rewritten(tree: Formula, held: _Held, steps: Mapping[str, Fraction]) -> Formula:
    match tree:
        case Column(name) if name in held:
            return _within(tree, *held[name])
        # The distance from a piece's own end is never negative. As a relu it is seen to be so, for a root.
        case Binary("-", Column(name) as x, Number(end)) if (
            name in held and end == held[name][0] < held[name][1]
        ):
            return Call("relu", Binary("-", _within(x, -math.inf, held[name][1]), Number(end)))
        case Binary("-", Number(end), Column(name) as x) if (
            name in held and held[name][0] < held[name][1] == end
        ):
            return Call("relu", Binary("-", Number(end), _within(x, held[name][0], math.inf)))
        case If():
            return _joined(tree, held, steps)
        case Call(function, argument):
            return Call(function, _rewritten(argument, held, steps))
        case Binary("^", _, Number(0.0)):  # also where a piece ends at zero
            return Number(1.0)
        case Binary(operator, left, right):
            left, right = (_rewritten(each, held, steps) for each in (left, right))
            return (
                _extreme(operator, left, right)
                if operator in formula.EXTREMES
                else Binary(operator, left, right)
            )
    return tree


def _within(column: Column, low: float, high: float) -> Formula:
    if low == high:
        return Number(low)
    raised = column if low == -math.inf else _extreme("max", column, Number(low))
    return raised if high == math.inf else _extreme("min", raised, Number(high))


def _extreme(operator: str, left: Formula, right: Formula) -> Formula:
    """A constant goes outside the relu, so that the other side stands once and its interval stays tight."""
    varying, limit = (left, right) if formula.columns(left) else (right, left)
    if not formula.columns(varying):
        return Binary(operator, left, right)
    if operator == "max":
        return Binary("+", limit, Call("relu", Binary("-", varying, limit)))
    return Binary("-", limit, Call("relu", Binary("-", limit, varying)))


def _joined(tree: If, held: _Held, steps: Mapping[str, Fraction]) -> Formula:
    """With f below the threshold t and g above it: f(min(x, t)) + g(max(x, t)) - g(t) + jump * step(x - t).

    Each piece is then read only on its own side, and a rounding of x near t costs no more than the jump,
    g(t) - f(t), which for pieces that meet is nothing.
    """
    name, threshold = tree.column.name, tree.threshold
    low, high = held.get(name, (-math.inf, math.inf))
    if tree.holds(low) == tree.holds(high):
        return _rewritten(tree.then if tree.holds(low) else tree.otherwise, held, steps)
    below, above = (tree.then, tree.otherwise) if tree.holds(low) else (tree.otherwise, tree.then)

    def over(piece: Formula, least: float, most: float) -> Formula:
        return _rewritten(piece, {**held, name: (least, most)}, steps)

    end, start = over(below, threshold, threshold), over(above, threshold, threshold)
    joined = Binary("+", over(below, low, threshold), Binary("-", over(above, threshold, high), start))
    jump = Binary("-", start, end)
    if not formula.columns(jump) and _value(jump).is_zero():
        return joined
    inclusive = tree.holds(threshold) == tree.holds(high)
    return Binary("+", joined, Binary("*", jump, _above(tree.column, threshold, inclusive, steps.get(name))))


def _above(column: Column, threshold: float, inclusive: bool, step: Fraction | None) -> Formula:
    """1 above the threshold and 0 below. It is moved off a whole step, whose side no interval could tell."""
    if step and (typed := Fraction(repr(threshold))) % step == 0:
        threshold = float(typed + step * (-_ASIDE if inclusive else _ASIDE))
    if inclusive:
        return Call("step", Binary("-", column, Number(threshold)))
    return Binary("-", Number(1.0), Call("step", Binary("-", Number(threshold), column)))
