"""Formulas over columns, such as `log(r/(4095-r))`: parsed into a tree, printed and evaluated."""

import math
import operator as exact
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import reduce
from typing import Any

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


@dataclass(frozen=True)
class If:
    """Two pieces, as in `if(x < 5, then, otherwise)`."""

    column: Column
    comparison: str  # a key of COMPARISONS
    threshold: float
    then: "Formula"
    otherwise: "Formula"

    def holds(self, value: float | Decimal) -> bool:
        return bool(COMPARISONS[self.comparison](value, self.threshold))


Formula = Column | Number | Call | Binary | If

FUNCTIONS: dict[str, np.ufunc] = {"log": np.log, "exp": np.exp, "sqrt": np.sqrt, "abs": np.abs}
OPERATORS: dict[str, np.ufunc] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "min": np.minimum,
    "max": np.maximum,
}
EXTREMES = ("min", "max")  # operators that are written as functions
COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "<": exact.lt,
    "<=": exact.le,
    ">": exact.gt,
    ">=": exact.ge,
}
_CALLS = (*FUNCTIONS, *EXTREMES, "if")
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
    "min": lambda a, b: a + b if (a + b).is_nan() else min(a, b),
    "max": lambda a, b: a + b if (a + b).is_nan() else max(a, b),
}
_BINDING = {"+": 1, "-": 1, "*": 2, "/": 2, "^": 4}
_MINUS_BINDING = 3
_CONDITIONS = (
    "An if compares one column with a number, by <, <=, > or >=, as in if(x<5,a,b). "
    "For a band, put one if inside another."
)
_NAME = r"[^\W\d][\w.]*"
_TOKEN = re.compile(
    rf"\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|(?P<name>{_NAME})"
    r"|`(?P<quoted>(?:[^`]|``)*)`|(?P<symbol>\*\*|[<>]=|\S))"
)


def parse(text: str, column: Callable[[str], str] = str) -> Formula:
    """Parse one formula. `column` maps each name as typed to the column's own name, or raises."""
    limits.check(len(text), limits.FORMULA_LENGTH, "characters in a formula")
    parser = _Parser(text, column)
    formula = parser.expression(0, 0)
    parser.expect("end", "")
    return formula


def equation(flag: str, text: str, column: Callable[[str], str] = str) -> tuple[str, Formula]:
    """The two sides of NAME=FORMULA."""
    name, equals, expression = (part.strip() for part in text.partition("="))
    if not (name and equals) or name[-1] in "<>":
        raise McugenError(f'{flag} takes NAME=FORMULA, such as "volts=adc*3.3/4095", not {text!r}.')
    tree = parse(expression, column)
    if not columns(tree):
        raise McugenError(f"The formula for {name} is a constant: it reads no input.")
    return name, tree


class _Parser:
    """Precedence climbing. `depth` counts the levels of nesting so far."""

    def __init__(self, text: str, column: Callable[[str], str]) -> None:
        self.text, self.column = text, column
        found = [(str(m.lastgroup), m[str(m.lastgroup)]) for m in _TOKEN.finditer(text)]
        powers = (("symbol", "^") if token == ("symbol", "**") else token for token in reversed(found))
        self.tokens = [("end", ""), *powers]  # the next one is the last

    def unexpected(self, kind: str, word: str) -> McugenError:
        cause = "it ends too soon" if kind == "end" else f"{word!r} is out of place"
        return McugenError(
            f"Cannot read the formula {self.text!r}: {cause}. Formulas take + - * / ^, "
            f"{', '.join(FUNCTIONS)}, min(a,b), max(a,b) and if(x<5,a,b); put a column name with other "
            "characters in `backticks`."
        )

    def accept(self, symbol: str) -> bool:
        if found := self.tokens[-1] == ("symbol", symbol):
            self.tokens.pop()
        return found

    def expect(self, kind: str, word: str) -> None:
        if (token := self.tokens.pop()) != (kind, word):
            raise self.unexpected(*token)

    def until(self, symbol: str, depth: int) -> Formula:
        inner = self.expression(0, depth + 1)
        self.expect("symbol", symbol)
        return inner

    def call(self, name: str, depth: int) -> Formula:
        if name in FUNCTIONS:
            return Call(name, self.until(")", depth))
        if name == "if":
            return If(*self.condition(depth), self.until(",", depth), self.until(")", depth))
        if name not in EXTREMES:
            raise McugenError(
                f"Unknown function {name!r} in {self.text!r}. There are: {', '.join(_CALLS)}; "
                "log is the natural logarithm. Put a column name that has brackets in `backticks`."
            )
        arguments = [self.until(",", depth), self.expression(0, depth + 1)]
        while self.accept(","):
            arguments.append(self.expression(0, depth + len(arguments)))
        self.expect("symbol", ")")
        return reduce(lambda a, b: _evaluated_if_constant(Binary(name, a, b), self.text), arguments)

    def condition(self, depth: int) -> tuple[Column, str, float]:
        column = _compared(self.expression(0, depth + 1))
        comparison = next(filter(self.accept, COMPARISONS), None)
        if comparison is None or not isinstance(threshold := self.until(",", depth), Number):
            raise McugenError(_CONDITIONS)
        return column, comparison, threshold.value

    def operand(self, depth: int) -> Formula:
        kind, word = self.tokens.pop()
        if kind == "number":
            return _number(float(word), self.text)
        if kind == "name" and self.accept("("):
            return _evaluated_if_constant(self.call(word, depth), self.text)
        if kind in ("name", "quoted"):
            return Column(self.column(word.replace("``", "`")))
        if word == "(":
            return self.until(")", depth)
        if word == "-":
            negated = Binary("*", Number(-1.0), self.expression(_MINUS_BINDING, depth + 1))
            return _evaluated_if_constant(negated, self.text)
        raise self.unexpected(kind, word)

    def expression(self, binding: int, depth: int) -> Formula:
        limits.check(depth, limits.FORMULA_DEPTH, "levels of nesting in a formula")
        left = self.operand(depth)
        while self.tokens[-1][0] == "symbol" and _BINDING.get(self.tokens[-1][1], 0) > binding:
            operator = self.tokens.pop()[1]
            right = self.expression(_BINDING[operator] - (operator == "^"), depth + 1)
            left = _evaluated_if_constant(Binary(operator, left, right), self.text)
            limits.check(_depth(left), limits.FORMULA_DEPTH, "levels of nesting in a formula")
        return left


def _compared(formula: Formula) -> Column:
    if not isinstance(formula, Column):
        raise McugenError(_CONDITIONS)
    return formula


def _number(value: float, text: str) -> Number:
    if not math.isfinite(value):
        raise McugenError(f"A constant in the formula {text!r} is not a finite number.")
    return Number(value)


def _evaluated_if_constant(formula: Formula, text: str) -> Formula:
    if all(isinstance(part, Number) for part in parts(formula)):
        return _number(float(evaluate(formula, {})), text)
    return formula


def parts(formula: Formula) -> tuple[Formula, ...]:
    if isinstance(formula, Binary):
        return formula.left, formula.right
    if isinstance(formula, If):
        return formula.column, formula.then, formula.otherwise
    return (formula.argument,) if isinstance(formula, Call) else ()


def _depth(formula: Formula) -> int:
    return max((1 + _depth(part) for part in parts(formula)), default=0)


def columns(formula: Formula) -> list[str]:
    """The columns that a formula reads, in order of first use."""
    if isinstance(formula, Column):
        return [formula.name]
    return list(dict.fromkeys(name for part in parts(formula) for name in columns(part)))


def substitute(formula: Formula, replacements: Mapping[str, Formula]) -> Formula:
    """The formula with other formulas in place of some of its columns."""
    match formula:
        case Column(name):
            return replacements.get(name, formula)
        case Call(function, argument):
            return Call(function, substitute(argument, replacements))
        case Binary(operator, left, right):
            return Binary(operator, substitute(left, replacements), substitute(right, replacements))
        case If(column, comparison, threshold, then, otherwise):
            pieces = substitute(then, replacements), substitute(otherwise, replacements)
            return If(_compared(substitute(column, replacements)), comparison, threshold, *pieces)
    return formula


def show(formula: Formula, binding: int = 0) -> str:
    """The text that parses back to the same tree."""
    match formula:
        case Column(name):
            return name if re.fullmatch(_NAME, name) else "`" + name.replace("`", "``") + "`"
        case Call(function, argument):
            return f"{function}({show(argument)})"
        case If(column, comparison, threshold, then, otherwise):
            return f"if({show(column)}{comparison}{show(Number(threshold))},{show(then)},{show(otherwise)})"
        case Binary("min" | "max" as operator, left, right):
            return f"{operator}({show(left)},{show(right)})"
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
    """The formula's value on each row; NaN where it, or any part that the row uses, is undefined."""
    if isinstance(formula, Number):
        return np.asarray(formula.value)
    if isinstance(formula, Column):
        result = values[formula.name]
    elif isinstance(formula, If):
        x, then, otherwise = (evaluate(part, values) for part in parts(formula))
        result = np.where(COMPARISONS[formula.comparison](x, formula.threshold), then, otherwise) + 0 * x
    else:
        operands = [evaluate(part, values) for part in parts(formula)]
        ufunc = FUNCTIONS[formula.function] if isinstance(formula, Call) else OPERATORS[formula.operator]
        with np.errstate(all="ignore"):
            result = ufunc(*operands) + 0 * operands[0] + 0 * operands[-1]  # NaN^0 and 1^NaN would be 1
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
        case If(Column(name), _, _, then, otherwise):
            x = values[name]
            return x if x.is_nan() else evaluate_exactly(then if formula.holds(x) else otherwise, values)
    left, right = (evaluate_exactly(part, values) for part in parts(formula))
    return _EXACT_OPERATORS[formula.operator](left, right)
