"""The same trees through other generators. Each is given what it is quickest with."""

import copy
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import emlearn
import m2cgen
import micromlgen
import numpy as np
from sklearn.base import is_classifier
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from mcugen.verification.firmware import CallCode

_INCLUDES = "#include <math.h>\n#include <stdint.h>\n#include <string.h>\n"


def calls(estimator: Any, folder: Path) -> Iterator[tuple[str, CallCode, str]]:
    """Each peer's name, its call, and the NumPy type of its readings. mcugen_y has the answer."""
    forest, count = _as_forest(estimator), estimator.n_features_in_
    answer = f"{'int16_t' if is_classifier(forest) else 'float'} mcugen_y"

    def call(code: str, reading: str, body: str, *flags: str) -> CallCode:
        return CallCode(_INCLUDES + code, f"{reading} mcugen_x[{count}]", answer, body, flags)

    for method in ("inline", "loadable"):
        code = emlearn.convert(_for_strict_tests(forest), method=method, dtype="int16_t").save(name="m")
        body = f"mcugen_y = m_predict(mcugen_x, {count});"
        yield f"emlearn, {method}", call(code, "int16_t", body, f"-I{emlearn.includedir}"), "<i2"

    (folder / "cstdarg").write_text("#include <stdarg.h>\n")  # avr-gcc has no C++ library
    code = micromlgen.port(forest, classname="Trees").replace("#pragma once", "")
    body = "mcugen_y = Eloquent::ML::Port::Trees().predict(mcugen_x);"
    yield (
        "micromlgen",
        call(_in_integers(code), "int16_t", body, "-x", "c++", "-fno-exceptions", "-I."),
        "<i2",
    )

    body = f"double t[{count}]; for (int j = 0; j < {count}; j++) t[j] = mcugen_x[j]; "
    if is_classifier(forest):
        classes = len(forest.classes_)
        body += f"double s[{classes}]; score(t, s); mcugen_y = 0; "
        body += f"for (int k = 1; k < {classes}; k++) if (s[k] > s[mcugen_y]) mcugen_y = k;"
    else:
        body += "mcugen_y = score(t);"
    yield "m2cgen", call(m2cgen.export_to_c(forest), "float", body), "<f4"


def _as_forest(estimator: Any) -> Any:
    """No peer takes boosted trees. A forest with these leaves averages to the same answers."""
    forest = RandomForestClassifier() if is_classifier(estimator) else RandomForestRegressor()
    forest.estimators_ = copy.deepcopy(list(np.ravel(estimator.estimators_)))
    forest.n_estimators = len(forest.estimators_)
    forest.n_features_in_, forest.n_outputs_ = estimator.n_features_in_, 1
    if is_classifier(estimator):
        forest.classes_, forest.n_classes_ = estimator.classes_, estimator.n_classes_
    if hasattr(estimator, "init_"):
        for member in forest.estimators_:
            member.tree_.value[:] *= estimator.learning_rate * forest.n_estimators
            member.tree_.value[:] += estimator.init_.constant_.item()
    return forest


def _for_strict_tests(forest: Any) -> Any:
    """emlearn truncates a threshold and goes left below it, which is one too low for whole numbers."""
    moved = copy.deepcopy(forest)
    for member in moved.estimators_:
        member.tree_.threshold[:] = np.floor(member.tree_.threshold) + 1
    return moved


def _in_integers(code: str) -> str:
    """micromlgen compares floats. With whole readings, an engineer would edit it to compare integers."""
    floored = re.sub(r"(x\[\d+\] <= )([-+.e\d]+)", lambda m: f"{m[1]}{math.floor(float(m[2]))}", code)
    return floored.replace("float *x", "const int16_t *x")
