"""The same model through other generators, and as float code that an engineer would write.

No peer exports a scaler or a formula. So the scaler is folded into its weights, and the caller works out
the features and their products in float, each product from the one before.
"""

import contextlib
import warnings
from collections.abc import Iterator
from pathlib import Path

import emlearn
import m2cgen
import micromlgen
import numpy as np
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neural_network import MLPRegressor

from mcugen import Model
from mcugen.model import formula
from mcugen.model.equations import coefficients
from mcugen.model.polynomial import Monomial
from mcugen.support.arrays import Floats
from mcugen.support.ctext import single
from mcugen.verification.firmware import CallCode

BY_HAND = "by hand"
_INCLUDES = "#include <math.h>\n#include <stdarg.h>\n#include <stdint.h>\n#include <string.h>\n"


def calls(model: Model, folder: Path) -> Iterator[tuple[str, CallCode]]:
    """Each reads float mcugen_x[] and writes float mcugen_y[]: the outputs, or the class."""
    theta = coefficients(model.body)
    if len(model.body.layers) > 1:
        with contextlib.chdir(folder):  # emlearn compiles a copy where it runs
            call = _emlearn(model, theta)
        yield "emlearn", call
        return
    yield "m2cgen", _m2cgen(model, theta)
    (folder / "cstdarg").write_text("#include <stdarg.h>\n")  # avr-gcc has no C++ library
    yield "micromlgen", _micromlgen(model, theta)
    yield BY_HAND, _by_hand(model, theta)


def _call(model: Model, code: str, body: str, flags: tuple[str, ...] = ()) -> CallCode:
    declared = f"float mcugen_x[{len(model.inputs)}]", f"float mcugen_y[{len(model.outputs)}]"
    return CallCode(_INCLUDES + code, *declared, body, flags)


def _feature(model: Model, tree: formula.Formula) -> str:
    match tree:
        case formula.Column(name):
            return f"mcugen_x[{model.input_names.index(name)}]"
        case formula.Number(value):
            return single(value)
        case formula.Call(function, argument):
            return f"{function}f({_feature(model, argument)})"
    return f"({_feature(model, tree.left)} {tree.operator} {_feature(model, tree.right)})"


def _terms(model: Model, c_type: str) -> str:
    """Declare t[], the array that a peer takes."""
    if c_type == "float" and list(map(model.body.term_name, model.body.terms)) == model.input_names:
        return "float *t = mcugen_x;"
    lines = []
    for k, term in enumerate(model.body.terms):
        if len(term) == 1:
            lines.append(f"const float p{k} = {_feature(model, model.body.formulas[term[0]])};")
        else:
            head, last = (model.body.terms.index(part) for part in (term[:-1], term[-1:]))
            lines.append(f"const float p{k} = p{head} * p{last};")
    return " ".join(lines) + f" {c_type} t[] = {{{', '.join(f'p{k}' for k in range(len(lines)))}}};"


def _best(count: int, score: str) -> str:
    search = f"for (int k = 1; k < {count}; k++) if ({score}[k] > {score}[best]) best = k;"
    return f"int best = 0; {search} mcugen_y[0] = best;"


def _estimators(model: Model, theta: Floats) -> list[LinearRegression | LogisticRegression]:
    if model.classes:
        estimator = LogisticRegression()
        estimator.coef_, estimator.intercept_ = theta[:, 1:], theta[:, 0]
        estimator.classes_ = np.arange(len(model.classes.labels))
        return [estimator]
    estimators = [LinearRegression() for _ in theta]
    for estimator, row in zip(estimators, theta, strict=True):
        estimator.coef_, estimator.intercept_ = row[1:], row[0]
    return estimators


def _m2cgen(model: Model, theta: Floats) -> CallCode:
    estimators = _estimators(model, theta)
    code = "".join(m2cgen.export_to_c(each, function_name=f"score{k}") for k, each in enumerate(estimators))
    code = code.replace("\ndouble score", "\nstatic double score").replace(
        "\nvoid score", "\nstatic void score"
    )
    if model.classes:
        body = f"double s[{len(theta)}]; score0(t, s); {_best(len(theta), 's')}"
    else:
        body = " ".join(f"mcugen_y[{k}] = score{k}(t);" for k in range(len(theta)))
    return _call(
        model, ("static " if code.startswith("double") else "") + code, _terms(model, "double") + body
    )


def _micromlgen(model: Model, theta: Floats) -> CallCode:
    code, body = "", _terms(model, "float")
    for k, estimator in enumerate(_estimators(model, theta)):
        ported = micromlgen.port(estimator).replace("#pragma once", "")
        ported = ported.replace(f"class {type(estimator).__name__}", f"class Model{k}")
        code += ported.replace(
            f"va_start(w, {len(model.body.terms)})", "va_start(w, x)"
        )  # as it must be to compile
        body += f" mcugen_y[{k}] = Eloquent::ML::Port::Model{k}().predict(t);"
    return _call(model, code, body, ("-x", "c++", "-fno-exceptions", "-I."))


def _emlearn(model: Model, theta: Floats) -> CallCode:
    """A classifier too goes through the regressor and an argmax, which spares emlearn its softmax."""
    layers = [theta, *(np.array(layer.theta) for layer in model.body.layers[1:])]
    network = MLPRegressor(hidden_layer_sizes=[len(layer) for layer in layers[:-1]], max_iter=1)
    count = len(layers[-1])
    with warnings.catch_warnings(action="ignore"):
        network.fit(np.zeros((2, len(model.body.terms))), np.zeros((2, count)))
    network.coefs_, network.intercepts_ = (
        [layer[:, 1:].T for layer in layers],
        [layer[:, 0] for layer in layers],
    )
    code = emlearn.convert(network, method="loadable").save(name="net")
    into = f"float s[{count}]; net_regress(t, {len(model.body.terms)}, s, {count}); {_best(count, 's')}"
    body = into if model.classes else f"net_regress(t, {len(model.body.terms)}, mcugen_y, {count});"
    return _call(model, code, _terms(model, "float") + body, (f"-I{emlearn.includedir}",))


def _by_hand(model: Model, theta: Floats) -> CallCode:
    """Folded constants, in Horner's form."""

    def horner(row: dict[Monomial, float], head: Monomial) -> str:
        inner = (term for term in model.body.terms if term[:-1] == head)
        return (
            "("
            + " + ".join([single(row[head]), *(f"f{term[-1]} * {horner(row, term)}" for term in inner)])
            + ")"
        )

    body = " ".join(
        f"const float f{j} = {_feature(model, tree)};" for j, tree in enumerate(model.body.formulas)
    )
    sums = [horner(dict(zip(((), *model.body.terms), row, strict=True)), ()) for row in theta]
    if model.classes:
        return _call(model, "", f"{body} const float s[] = {{{', '.join(sums)}}}; {_best(len(sums), 's')}")
    return _call(model, "", body + " ".join(f"mcugen_y[{k}] = {each};" for k, each in enumerate(sums)))
