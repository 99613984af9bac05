"""The formula that a Python function computes, such as `np.log1p` or `lambda x: np.log(x + 1)`."""

import math
from collections.abc import Callable
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from mcugen.errors import McugenError
from mcugen.importers.source import VALUE
from mcugen.model import formula
from mcugen.model.formula import Binary, Call, Formula, Number

_UFUNCS: dict[np.ufunc, Callable[..., Formula]] = {
    **{ufunc: partial(Call, name) for name, ufunc in formula.FUNCTIONS.items()},
    **{ufunc: partial(Binary, sign) for sign, ufunc in formula.OPERATORS.items()},
    np.log1p: lambda x: Call("log", Binary("+", x, Number(1.0))),
    np.log10: lambda x: Binary("/", Call("log", x), Number(math.log(10))),
    np.log2: lambda x: Binary("/", Call("log", x), Number(math.log(2))),
    np.expm1: lambda x: Binary("-", Call("exp", x), Number(1.0)),
    np.exp2: lambda x: Binary("^", Number(2.0), x),
    np.square: lambda x: Binary("^", x, Number(2.0)),
    np.reciprocal: lambda x: Binary("/", Number(1.0), x),
    np.negative: lambda x: Binary("*", Number(-1.0), x),
}


class _Traced(NDArrayOperatorsMixin):
    """Stands in for an array, and records the arithmetic that NumPy is asked to do on it."""

    def __init__(self, tree: Formula) -> None:
        self.tree = tree

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> "_Traced":
        plain = all(isinstance(each, _Traced | Real) for each in operands)
        if ufunc not in _UFUNCS or method != "__call__" or options or not plain:
            raise TypeError(f"it calls {ufunc.__name__} in a way that no formula can")
        trees = (each.tree if isinstance(each, _Traced) else Number(float(each)) for each in operands)
        return _Traced(_UFUNCS[ufunc](*trees))


def traced(function: Callable[..., Any], settings: dict[str, Any] | None) -> Formula:
    """The function as a formula over VALUE. `settings` are its keyword arguments."""
    try:
        tree: Formula = function(_Traced(VALUE), **(settings or {})).tree
    except Exception as error:  # it is the user's own code, and was written for arrays
        raise McugenError(
            f"Cannot import the function {getattr(function, '__name__', type(function).__name__)}. mcugen "
            "takes those that treat every number alike, with + - * / ** and NumPy's log, log1p, log10, log2, "
            "exp, expm1, sqrt, square, reciprocal and abs. Choose their columns with a ColumnTransformer."
        ) from error
    return tree


def rises(tree: Formula) -> bool:
    """Whether its form alone shows that a formula never falls as VALUE rises."""
    match tree:
        case Call("log" | "exp" | "sqrt", part):
            return rises(part)
        case Binary("+" | "-", part, Number()) | Binary("+", Number(), part):
            return rises(part)
        case Binary("*" | "/", part, Number(factor)) | Binary("*", Number(factor), part):
            return factor > 0 and rises(part)
    return tree == VALUE
