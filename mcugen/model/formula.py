"""Formulas over columns, such as `log(r/(4095-r))`: parsed into a tree, printed and evaluated."""

import math
import operator as exact
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from mcugen import limits
from mcugen.errors import McugenError
from mcugen.support.arrays import Floats


@dataclass(frozen=True)
class Column:
    name: str


@dataclass(frozen=True)
class Number:
    value: float


@dataclass(frozen=True)
class Call:
    function: str  # a key of FUNCTIONS
    argument: "Formula"


@dataclass(frozen=True)
class Binary:
    operator: str  # a key of OPERATORS
    left: "Formula"
    right: "Formula"


Formula = Column | Number | Call | Binary

FUNCTIONS: dict[str, np.ufunc] = {"log": np.log, "exp": np.exp, "sqrt": np.sqrt, "abs": np.abs}
OPERATORS: dict[str, np.ufunc] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
}
_EXACT_FUNCTIONS: dict[str, Callable[[Decimal], Decimal]] = {
    "log": Decimal.ln,
    "exp": Decimal.exp,
    "sqrt": Decimal.sqrt,
    "abs": abs,
}
_EXACT_OPERATORS: dict[str, Callable[[Decimal, Decimal], Decimal]] = {
    "+": exact.add,
    "-": exact.sub,
    "*": exact.mul,
    "/": exact.truediv,
    "^": exact.pow,
}
_BINDING = {"+": 1, "-": 1, "*": 2, "/": 2, "^": 4}
_MINUS_BINDING = 3
_NAME = r"[^\W\d][\w.]*"
_TOKEN = re.compile(
    rf"\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|(?P<name>{_NAME})"
    r"|`(?P<quoted>(?:[^`]|``)*)`|(?P<symbol>\*\*|\S))"
)


def parse(text: str, column: Callable[[str], str] = str) -> Formula:
    """Parse one formula. `column` maps each name as typed to the column's own name, or raises."""
    limits.check(len(text), limits.FORMULA_LENGTH, "characters in a formula")
    tokens = [(str(m.lastgroup), m[str(m.lastgroup)]) for m in _TOKEN.finditer(text)]
    tokens = [("end", ""), *(("symbol", "^") if t == ("symbol", "**") else t for t in reversed(tokens))]

    def unexpected(kind: str, word: str) -> McugenError:
        cause = "it ends too soon" if kind == "end" else f"{word!r} is out of place"
        return McugenError(
            f"Cannot read the formula {text!r}: {cause}. Formulas take + - * / ^ and "
            f"{', '.join(FUNCTIONS)}; put a column name with other characters in `backticks`."
        )

    def bracketed(depth: int) -> Formula:
        inner = expression(0, depth + 1)
        if tokens[-1] != ("symbol", ")"):
            raise unexpected(*tokens[-1])
        tokens.pop()
        return inner

    def operand(depth: int) -> Formula:
        kind, word = tokens.pop()
        if kind == "number":
            return _number(float(word), text)
        if kind == "name" and tokens[-1] == ("symbol", "("):
            if word not in FUNCTIONS:
                raise McugenError(
                    f"Unknown function {word!r} in {text!r}. There are: {', '.join(FUNCTIONS)}; "
                    "log is the natural logarithm. Put a column name that has brackets in `backticks`."
                )
            tokens.pop()
            return _evaluated_if_constant(Call(word, bracketed(depth)), text)
        if kind in ("name", "quoted"):
            return Column(column(word.replace("``", "`")))
        if word == "(":
            return bracketed(depth)
        if word == "-":
            return _evaluated_if_constant(
                Binary("*", Number(-1.0), expression(_MINUS_BINDING, depth + 1)), text
            )
        raise unexpected(kind, word)

    def expression(binding: int, depth: int) -> Formula:
        limits.check(depth, limits.FORMULA_DEPTH, "levels of nesting in a formula")
        left = operand(depth)
        while tokens[-1][0] == "symbol" and _BINDING.get(tokens[-1][1], 0) > binding:
            operator = tokens.pop()[1]
            right = expression(_BINDING[operator] - (operator == "^"), depth + 1)
            left = _evaluated_if_constant(Binary(operator, left, right), text)
            limits.check(_depth(left), limits.FORMULA_DEPTH, "levels of nesting in a formula")
        return left

    formula = expression(0, 0)
    if tokens[-1][0] != "end":
        raise unexpected(*tokens[-1])
    return formula


def _number(value: float, text: str) -> Number:
    if not math.isfinite(value):
        raise McugenError(f"A constant in the formula {text!r} is not a finite number.")
    return Number(value)


def _evaluated_if_constant(formula: Formula, text: str) -> Formula:
    if all(isinstance(part, Number) for part in _parts(formula)):
        return _number(float(evaluate(formula, {})), text)
    return formula


def _parts(formula: Formula) -> tuple[Formula, ...]:
    if isinstance(formula, Binary):
        return formula.left, formula.right
    return (formula.argument,) if isinstance(formula, Call) else ()


def _depth(formula: Formula) -> int:
    return max((1 + _depth(part) for part in _parts(formula)), default=0)


def columns(formula: Formula) -> list[str]:
    """The columns that a formula reads, in order of first use."""
    if isinstance(formula, Column):
        return [formula.name]
    return list(dict.fromkeys(name for part in _parts(formula) for name in columns(part)))


def substitute(formula: Formula, replacements: Mapping[str, Formula]) -> Formula:
    """The formula with other formulas in place of some of its columns."""
    match formula:
        case Column(name):
            return replacements.get(name, formula)
        case Call(function, argument):
            return Call(function, substitute(argument, replacements))
        case Binary(operator, left, right):
            return Binary(operator, substitute(left, replacements), substitute(right, replacements))
    return formula


def show(formula: Formula, binding: int = 0) -> str:
    """The text that parses back to the same tree."""
    match formula:
        case Column(name):
            return name if re.fullmatch(_NAME, name) else "`" + name.replace("`", "``") + "`"
        case Call(function, argument):
            return f"{function}({show(argument)})"
        case Number(value):
            text = repr(value).removesuffix(".0")
            own = _MINUS_BINDING if text.startswith("-") else max(_BINDING.values()) + 1
        case Binary("*", Number(-1.0), right):
            text, own = "-" + show(right, _MINUS_BINDING), _MINUS_BINDING
        case Binary(operator, left, right):
            own, rightward = _BINDING[operator], operator == "^"
            text = show(left, own - (not rightward)) + operator + show(right, own - rightward)
    return text if own > binding else f"({text})"


def evaluate(formula: Formula, values: Mapping[str, Floats]) -> Floats:
    """The formula's value on each row; NaN where it, or any part of it, is undefined."""
    if isinstance(formula, Number):
        return np.asarray(formula.value)
    if isinstance(formula, Column):
        result = values[formula.name]
    else:
        parts = [evaluate(part, values) for part in _parts(formula)]
        ufunc = FUNCTIONS[formula.function] if isinstance(formula, Call) else OPERATORS[formula.operator]
        with np.errstate(all="ignore"):
            result = ufunc(*parts) + 0 * parts[0] + 0 * parts[-1]  # NaN^0 and 1^NaN would be 1
    return np.where(np.isfinite(result), result, np.nan)


def evaluate_exactly(formula: Formula, values: Mapping[str, Decimal]) -> Decimal:
    """The formula's value on one row, to the digits of the decimal context."""
    match formula:
        case Column(name):
            return values[name]
        case Number(value):
            return Decimal(value)
        case Call(function, argument):
            return _EXACT_FUNCTIONS[function](evaluate_exactly(argument, values))
    left, right = (evaluate_exactly(part, values) for part in _parts(formula))
    return _EXACT_OPERATORS[formula.operator](left, right)
