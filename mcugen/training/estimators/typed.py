"""`--formula`: a model that is typed, not fitted. It is one layer whose features are the formulas."""

from fractions import Fraction

import numpy as np

from mcugen.errors import McugenError
from mcugen.lower.domain import require_reach
from mcugen.model import FORMAT, Input, Model, Output, formula
from mcugen.model.layers import feature_matrix, layer, unscaled
from mcugen.spec.options import InputRequest, input_requests
from mcugen.training.dataset import SEED, Rows
from mcugen.training.options import TrainOptions
from mcugen.training.result import Training

_PROBES = 2000
_FEWEST_COUNTS = 255  # between two whole ends, for an input with no step to be a converter's counts
_MOST_DECIMALS = 12


def from_formulas(options: TrainOptions) -> Training:
    targets, trees = zip(*(formula.equation("--formula", each) for each in options.formula), strict=True)
    names = list(dict.fromkeys(name for tree in trees for name in formula.columns(tree)))
    for name in set(names) & set(targets):
        raise McugenError(f"{name} is on both sides of --formula. Write each output in the inputs alone.")
    inputs = tuple(map(_input, names, input_requests(options.input, names)))
    for tree in trees:
        require_reach(tree, {each.name: (each.min, each.max) for each in inputs})

    low, high = np.array([(each.min, each.max) for each in inputs]).T
    x = np.vstack([low, high, np.random.default_rng(SEED).uniform(low, high, (_PROBES, len(inputs)))])
    y, count = feature_matrix(trees, names, x), len(trees)
    model = Model(
        format=FORMAT,
        kind="formula",
        rows=0,
        inputs=inputs,
        body=unscaled(list(map(formula.show, trees)), [layer(np.eye(count, count + 1, 1))]),
        outputs=tuple(
            Output(name=name, min=float(column.min()), max=float(column.max()), rmse=0.0, worst=0.0)
            for name, column in zip(targets, y.T, strict=True)
        ),
    )
    return Training(model, options, Rows(np.arange(len(x)), x, y))


def _input(name: str, request: InputRequest) -> Input:
    low, high, step = request.low, request.high, request.step
    if low is None or high is None:
        raise McugenError(f"--formula reads {name}, which needs a range: --input {name}=MIN:MAX[:STEP].")
    if low >= high:
        raise McugenError(f"The range of {name}, {float(low):g} to {float(high):g}, is empty.")
    if step is None and low.denominator == high.denominator == 1 and high - low >= _FEWEST_COUNTS:
        step = Fraction(1)
    whole = (decimals for decimals in range(_MOST_DECIMALS) if step and step * 10**decimals % 1 == 0)
    return Input(
        name=name, min=float(low), max=float(high), mean=float(low + high) / 2, decimals=next(whole, None)
    )
