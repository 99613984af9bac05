"""The values that a formula takes over ranges of its inputs, and whether it is defined there at all."""

import math
from collections.abc import Mapping

import numpy as np

from mcugen.errors import McugenError
from mcugen.ir import functions
from mcugen.ir.interval import Interval, between, boxes, point
from mcugen.lower.pieces import without_pieces
from mcugen.model import formula
from mcugen.model.formula import Binary, Call, Column, Formula, Number

Ranges = Mapping[str, tuple[float, float]]


def reach(tree: Formula, ranges: Ranges) -> tuple[float, float] | None:
    """Limits that the formula provably stays within, or None where it may be undefined."""
    names = formula.columns(tree)
    pieces = boxes(between(*zip(*(ranges[name] for name in names), strict=True)), 256)
    columns = {name: pieces[j] for j, name in enumerate(names)}
    with np.errstate(all="ignore"):
        low, high = _enclose(without_pieces(tree), columns).ends()
    return (low, high) if math.isfinite(low) and math.isfinite(high) else None


def require_reach(tree: Formula, ranges: Ranges) -> None:
    if reach(tree, ranges) is None:
        where = ", ".join(
            f"{name} from {ranges[name][0]:g} to {ranges[name][1]:g}" for name in formula.columns(tree)
        )
        raise McugenError(
            f"{formula.show(tree)} is not defined and finite everywhere with {where}, as far as mcugen can "
            "prove, so it has no bound. Keep clear of any pole with --input NAME=MIN:MAX[:STEP]."
        )


def _enclose(tree: Formula, columns: Mapping[str, Interval]) -> Interval:
    match tree:
        case Column(name):
            return columns[name]
        case Number(value):
            return point(value)
        case Call("relu", argument):
            return _enclose(argument, columns).clip(0, math.inf)
        case Call(function, argument):
            return functions.FUNCTIONS[function].value(_enclose(argument, columns), 0)
        case Binary("^", base, Number(exponent)):
            return functions.power(_enclose(base, columns), exponent)
    assert isinstance(tree, Binary), "pieces have been rewritten"
    left, right = _enclose(tree.left, columns), _enclose(tree.right, columns)
    match tree.operator:
        case "+":
            return left + right
        case "-":
            return left - right
        case "*":
            return abs(left) * abs(left) if tree.left == tree.right else left * right
        case "min" | "max":
            extreme = formula.OPERATORS[tree.operator]
            return Interval(extreme(left.lo, right.lo), extreme(left.hi, right.hi))
        case "/":
            return left * right.reciprocal()
    return functions.exp(right * functions.log(left))
