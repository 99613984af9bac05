import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mcugen import McugenError, limits
from mcugen.model.formula import (
    FUNCTIONS,
    OPERATORS,
    Binary,
    Call,
    Column,
    Number,
    columns,
    evaluate,
    parse,
    show,
)

A, B = 3.0, 0.5


def value(text):
    return float(evaluate(parse(text), {"a": np.array(A), "b": np.array(B), "T (°C)": np.array(7.0)}))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a-b-1", A - B - 1),
        ("a/b/4*2", A / B / 4 * 2),
        ("1+a*b^2", 1 + A * B**2),
        ("-a^2", -(A**2)),
        ("a^b^2", A**B**2),
        ("a**-b*4", A**-B * 4),
        ("a*-b/2 - -1", A * -B / 2 - -1),
        (" log( a/(4095-a) ) ", math.log(A / (4095 - A))),
        ("sqrt(abs(b-a))*exp(1.5e-1)", math.sqrt(A - B) * math.exp(0.15)),
        ("`T (°C)`+.5", 7.5),
    ],
)
def test_formulas_mean_what_they_do_in_python(text, expected):
    assert value(text) == pytest.approx(expected, rel=1e-15)


@pytest.mark.parametrize(
    "text", ["log(a-3)", "sqrt(-a)", "1/(1/(a-3))", "log(-a)^0", "1^log(-a)", "exp(a*999)"]
)
def test_a_formula_with_an_undefined_part_is_undefined(text):
    assert math.isnan(value(text))


@pytest.mark.parametrize(
    "text",
    [
        *("", "a+", "(a", "a)", "a b", "2a", "`a", "log()", "log(a,b)", "a*1e999", "a+1/0", "a[0]"),
        *("__import__('os')", "a.conjugate()", "lambda: a"),
        *("(" * 400 + "a" + ")" * 400, "-" * 900 + "a", "a+" * 400 + "a", "a" * (limits.FORMULA_LENGTH + 1)),
    ],
    ids=lambda text: text[:12],
)
def test_what_is_no_formula_is_refused(text):
    with pytest.raises(McugenError):
        parse(text)


def grown(parts):
    calls = st.builds(Call, st.sampled_from(list(FUNCTIONS)), parts)
    either = parts | st.builds(Number, st.floats(allow_nan=False, allow_infinity=False) | st.just(-1.0))
    operators = st.sampled_from(list(OPERATORS))
    return calls | st.builds(Binary, operators, parts, either) | st.builds(Binary, operators, either, parts)


@settings(max_examples=300)
@given(
    st.recursive(
        st.builds(Column, st.sampled_from(["a", "log", "e5"]) | st.text(max_size=5)), grown, max_leaves=8
    )
)
def test_any_tree_is_shown_as_text_that_parses_back(tree):
    assert parse(show(tree)) == tree


WORDS = [
    *OPERATORS,
    *FUNCTIONS,
    "**",
    "(",
    ")",
    "a",
    "b",
    "`",
    "`x y`",
    "2",
    "0",
    "1e308",
    ".",
    ",",
    " ",
    "²",
]


@settings(max_examples=500)
@given(st.text(max_size=20) | st.lists(st.sampled_from(WORDS), max_size=10).map("".join))
def test_any_text_is_a_formula_or_a_clear_error(text):
    try:
        tree = parse(text)
    except McugenError as error:
        assert "formula" in str(error) or "function" in str(error)
    else:
        assert parse(show(tree)) == tree
        assert not np.isinf(evaluate(tree, dict.fromkeys(columns(tree), np.array([-1, 0, 1e300])))).any()
