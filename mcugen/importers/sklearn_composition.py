"""Composing a pipeline's transformers into its predictor, so that the body reads raw inputs."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from msgspec.structs import replace

from mcugen import limits
from mcugen.errors import McugenError
from mcugen.importers.sklearn_steps import Composition, Elementwise, StepOutput, sums, terms_of
from mcugen.importers.source import placeholder
from mcugen.model import Layer, Layers, Piecewise, Trees, formula
from mcugen.model.layers import feature_matrix
from mcugen.model.piecewise import Spline
from mcugen.model.polynomial import substitute
from mcugen.model.thresholds import thresholds_of, with_thresholds
from mcugen.support.arrays import Floats, Integers

_CORNER = 1e-7  # of a line's length: how much of it is rounded off at each end


def used_inputs(composition: Composition, columns: list[StepOutput]) -> tuple[int, ...]:
    """The inputs that reach the predictor."""
    features = (composition.features[j].formula for j in _features_of(composition, columns))
    read = {name for each in features for name in formula.columns(each)}
    rising = {each.rising.input for each in columns if each.rising}
    return tuple(j for j in range(len(composition.inputs)) if placeholder(j).name in read or j in rising)


def _renumbering(composition: Composition, columns: list[StepOutput]) -> dict[str, formula.Column]:
    """From the placeholder of each column of the fit to that of the model's input, if it is one."""
    return {placeholder(j).name: placeholder(k) for k, j in enumerate(used_inputs(composition, columns))}


def _features_of(composition: Composition, columns: list[StepOutput]) -> list[int]:
    return sorted(
        {j for each in (*columns, *composition.projected) for term in each.polynomial for j in term}
    )


def fold_layers(
    layers: Sequence[Layer], composition: Composition, columns: list[StepOutput], around: Floats | None = None
) -> Layers:
    """The first layer adds the columns' polynomials once more, which gives theta.

    With `around`, each feature is measured from its mean on those rows of the inputs.
    """
    first, *others = layers
    kept = _features_of(composition, columns)
    renamed = _renumbering(composition, columns)
    formulas = [formula.substitute(composition.features[j].formula, renamed) for j in kept]
    mean = [composition.features[j].mean for j in kept]
    std = [composition.features[j].std for j in kept]
    terms = terms_of([each.polynomial for each in columns])
    if all(len(term) == 1 for term in terms):
        terms = tuple((j,) for j in kept)  # so that theta[k + 1] belongs to feature k
    limits.check(len(first.theta) * (len(terms) + 1), limits.WEIGHTS, "weights")
    rows = sums(first.theta, columns, "the first layer")
    if around is not None:
        names = [each.name for each in renamed.values()]
        middle = feature_matrix(formulas, names, around).mean(axis=0).tolist()
        shifts = [Fraction(0)] * len(composition.features)
        for j, new, old, size in zip(kept, middle, mean, std, strict=True):
            shifts[j] = (Fraction(new) - Fraction(old)) / Fraction(size)
        rows = [substitute(row, [Fraction(1)] * len(shifts), shifts) for row in rows]
        mean, terms = middle, terms_of([*rows, *(each.polynomial for each in columns)])
    theta = tuple(tuple(float(row.get(term, 0)) for term in ((), *terms)) for row in rows)
    positions = {j: k for k, j in enumerate(kept)}
    return Layers(
        features=tuple(map(formula.show, formulas)),
        scaler=", ".join(dict.fromkeys(composition.scalers)) or "none",
        mean=tuple(mean),
        std=tuple(std),
        terms=tuple(tuple(positions[j] for j in term) for term in terms),
        layers=(Layer(theta=theta, activation=first.activation), *others),
    )


def fold_polyline(x: Floats, y: Floats, composition: Composition, columns: list[StepOutput]) -> Piecewise:
    """Straight lines between points, and level beyond them.

    A spline has one slope at a knot, so each corner becomes two knots that all but coincide.
    """
    lengths = np.diff(x, prepend=x[0] - 1, append=x[-1] + 1)
    radius = np.maximum(_CORNER * np.minimum(lengths[:-1], lengths[1:]), np.spacing(np.abs(x)))
    knots = np.column_stack([x - radius, x + radius]).ravel()
    slopes = np.repeat(np.diff(y, prepend=y[0], append=y[-1]) / lengths, 2)[1:-1]
    values = np.interp(knots, x, y)
    spline = Spline(knots=tuple(knots.tolist()), values=tuple(values.tolist()), slopes=tuple(slopes.tolist()))
    feature = formula.substitute(composition.formula_of(columns[0]), _renumbering(composition, columns))
    return Piecewise(feature=formula.show(feature), splines=(spline,))


def fold_trees(body: Trees, composition: Composition, columns: list[StepOutput]) -> Trees:
    """Each threshold on a column becomes the last reading of its input that still goes left."""
    body.validate([placeholder(k).name for k in range(len(columns))])
    positions = {j: k for k, j in enumerate(used_inputs(composition, columns))}
    inputs: dict[int, int] = {}
    moved: dict[tuple[int, float], float] = {}
    for k, given in thresholds_of(body).items():
        if not (rising := columns[k].rising):
            raise McugenError(
                "Cannot import trees after a step that mixes or reorders readings, such as PCA, "
                "PolynomialFeatures or 1/x: a header's trees compare one raw input at a time. "
                "Scalers, selectors and logarithms may come first."
            )
        inputs[k] = positions[rising.input]
        pairs = zip(given.tolist(), _last_below(rising.value, given).tolist(), strict=True)
        moved |= {(k, old): new for old, new in pairs}
    trees = with_thresholds(body, moved).trees
    return replace(
        body, trees=tuple(replace(each, input=tuple(inputs[k] for k in each.input)) for each in trees)
    )


def _last_below(function: Elementwise, thresholds: Floats) -> Floats:
    """For each threshold, the largest float64 at which a rising function is not above it, by bisection."""
    low, high = (np.full(len(thresholds), _rank(end * limits.MAGNITUDE)) for end in (-1, 1))
    for _ in range(64):
        middle = (low >> 1) + (high >> 1) + (low & high & 1)  # their sum could overflow
        above = function(_ranked(middle)) > thresholds  # false below a logarithm's domain
        low, high = np.where(above, low, middle), np.where(above, middle, high)
    return _ranked(low)


def _rank(number: float) -> int:
    """A float64's place in the order of all of them, where zero's is 0."""
    return int(np.float64(abs(number)).view(np.int64)) * (-1 if number < 0 else 1)


def _ranked(ranks: Integers) -> Floats:
    return np.copysign(np.abs(ranks).view(np.float64), ranks)
