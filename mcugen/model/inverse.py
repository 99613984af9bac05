"""Solving a target's formula for its column: from `log(ppm)` to `exp(ppm)`."""

import decimal

from mcugen.errors import McugenError
from mcugen.model import formula
from mcugen.model.formula import Binary, Call, Column, Formula, If, Number

_OPPOSITE = {"+": "-", "-": "+", "*": "/", "/": "*"}


def inverse(form: Formula) -> Formula:
    """The formula that undoes `form`. In it, the column's name stands for the form's value."""
    names = formula.columns(form)
    if len(names) != 1:
        raise _refusal(form, f"it reads {len(names)} columns, and must read one")
    inner: Formula = form
    solved: Formula = Column(names[0])
    while not isinstance(inner, Column):
        inner, solved = _undo(form, inner, solved)
    return solved


def extended(solved: Formula) -> Formula:
    """The same, with the root of a negative number taken as zero, as a header takes it.

    A fit of `flow^2` can dip below zero near the end of its range, where no flow is nearer than none.
    """
    match solved:
        case Binary("^", base, Number(power) as exponent) if power % 1:
            inner = extended(base)
            return Binary("^", Binary("/", Binary("+", inner, Call("abs", inner)), Number(2.0)), exponent)
        case Binary(operator, left, right):
            return Binary(operator, extended(left), extended(right))
        case Call(function, argument):
            return Call(function, extended(argument))
    return solved


def _undo(form: Formula, inner: Formula, value: Formula) -> tuple[Formula, Formula]:
    """Take the outermost step off the equation inner = value."""
    match inner:
        case Call("log", argument):
            return argument, Call("exp", value)
        case Call("exp", argument):
            return argument, Call("log", value)
        case Call("sqrt", argument):
            return argument, Binary("^", value, Number(2.0))
        case Call(function):
            raise _refusal(form, f"{function} gives one answer for two values")
        case If() | Binary("min" | "max"):
            raise _refusal(form, "min, max and if can give one answer for two values")
        case Binary("*" | "/" | "^", Number(0.0), _) | Binary("*" | "/" | "^", _, Number(0.0)):
            raise _refusal(form, "a zero in it hides the column's value")
        case Binary("^", base, Number(power)):
            return base, Binary("^", value, Number(1 / power))
        case Binary("^", Number(base), exponent):
            if base < 0 or base == 1:
                raise _refusal(form, f"no logarithm has the base {base:g}")
            return exponent, Binary("/", Call("log", value), Number(_logarithm(base)))
        case Binary(operator, part, Number() as number) | Binary(
            "+" | "*" as operator, Number() as number, part
        ):
            return part, Binary(_OPPOSITE[operator], value, number)
        case Binary(operator, Number() as number, part):
            return part, Binary(operator, number, value)
    raise _refusal(form, "it reads its column more than once")


def _logarithm(number: float) -> float:
    """Correctly rounded, so that every host has the same model."""
    return float(decimal.Context(prec=40).ln(decimal.Decimal(number)))


def _refusal(form: Formula, why: str) -> McugenError:
    return McugenError(
        f"The target {formula.show(form)} cannot be inverted, so a header could not give its column: {why}."
    )
