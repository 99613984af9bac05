"""The candidates of `--features auto` and `--degree auto`: the shapes that sensors have, and a curve."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mcugen.model import Input
from mcugen.model.formula import Binary, Call, Column, Formula, Number
from mcugen.training.dataset import Dataset
from mcugen.training.dataset.association import rank_correlation
from mcugen.training.dataset.transform import Transform
from mcugen.training.estimators.linear import LeastSquares
from mcugen.training.estimators.terms import Powers, terms_of
from mcugen.training.selection.curves import FEWEST_POINTS, best_curve
from mcugen.training.selection.selector import Selector

_FULL_SCALES = tuple(2**bits - 1 for bits in (8, 10, 12, 14, 15, 16, 24))
_SUPPLIES = (1.8, 2.5, 3.0, 3.3, 5.0)  # volts
_SUPPLIES_MV = (3300, 5000)
_FEWEST_FOR_A_SUPPLY = 4  # points; with fewer, one supply or another fits by chance
_HIGHEST_DEGREE = 8
_HIGHEST_TRANSFORMED = 3  # the degree of Steinhart and Hart's equation
_MOST_TERMS = 300
_FEW_INPUTS = 4  # up to this many, each may have a power of its own, and the target a logarithm
_WIDE = 5  # a target's greatest value over its least, from which a logarithm is worth a try
_THERMISTOR = -80, 350  # degrees Celsius
_KELVIN = 273.15
_SHAPING_ROWS = 1000
_JUDGING_DEGREES = (1, 2, 3, 4, 6, 8)
_JUDGING_WORK = 2e6  # for each of `every_shape`, in the units of `work`
_FIT_OVERHEAD = 1e6  # of any fit, in the units of `work`


class ShapeSearch:
    """Gives a selector polynomials that are variations on `line`."""

    def __init__(self, dataset: Dataset, selector: Selector, line: LeastSquares, work: float = 2e9) -> None:
        """`work` limits the search at each degree, in rows times terms squared."""
        self.dataset, self.selector, self.line, self.work = dataset, selector, line, work
        self.conditions = selector.folds.conditions
        self._few = Selector(selector.folds.thinned(_SHAPING_ROWS), line.relative)

    def degrees(self) -> None:
        """`--degree auto`: the features as they are."""
        self._raise_degree(self.line, [[each] for each in self.line.features], _HIGHEST_DEGREE)

    def shapes(self) -> None:
        """`--features auto`: also functions of each input and, where the options allow, of the target."""
        for family in _families(self.dataset, self.line, self.conditions, self.selector.criterion.relative):
            self._raise_degree(*family)

    def curve(self) -> None:
        """It has no equation and no range beyond its rows, so a polynomial that does as well is simpler."""
        line, folds = self.line, self.selector.folds
        plain = line.features == (Column(line.inputs[0]),)
        points = min(self.conditions, len(np.unique(folds.rows.x)))
        if plain and points > FEWEST_POINTS and not line.options.shapes_a_polynomial:
            self.selector.consider(best_curve(self.dataset, folds, line.transform, line.relative).estimator)

    def _raise_degree(self, base: LeastSquares, shapes: list[list[Formula]], highest: int) -> None:
        """`shapes` lists each feature's choices."""
        rows = len(self.selector.folds.rows)
        most = min(_MOST_TERMS, rows // 2 + 1, self.conditions - 1, int(math.sqrt(self.work / rows)))
        asked, gained = base.options.degree not in (None, "auto"), 1
        for degree in [base.degree] if asked else range(1, highest + 1):
            for powers in [base.powers] if asked else _powers(len(shapes), degree, most):
                for estimator in self._shaped(replace(base, powers=powers), shapes):
                    found = self.selector.consider(estimator) if _is_a_known_law(estimator) else None
                    gained = degree if found and found is self.selector.winner else gained
            # An odd or even curve gains only every second degree. With several inputs, degrees are costly.
            if degree >= gained + (2 if len(shapes) > 1 else 3):
                break

    def _shaped(self, base: LeastSquares, shapes: list[list[Formula]]) -> Iterator[LeastSquares]:
        """Every shape of a lone input. Several start plain, and are improved one at a time."""
        if len(shapes) == 1:
            yield from (replace(base, features=(shape,)) for shape in shapes[0])
            return
        yield base
        rows = self._few.folds.rows
        fits = self.work / (len(rows) * (len(base.terms) + 1) ** 2 + _FIT_OVERHEAD)
        # The shapes have equally many coefficients, so their own rows can rank them. A function costs
        # cycles, and must gain more than a further coefficient would by chance.
        price = 1 + max(4 / max(1, len(rows) - len(base.terms) - 1), 0.002)
        best, priced = base, {base.features: self._few.own_error(base.fit(rows))}
        for j in [*range(len(shapes))] * 2:
            rivals = [(*best.features[:j], shape, *best.features[j + 1 :]) for shape in shapes[j]]
            for features in (each for each in rivals if each not in priced and len(priced) < fits):
                functions = sum(not isinstance(each, Column) for each in features)
                priced[features] = (
                    self._few.own_error(replace(base, features=features).fit(rows)) * price**functions
                )
            if (features := min(priced, key=priced.__getitem__)) != best.features:
                best = replace(base, features=features)
                if len(shapes) <= _FEW_INPUTS:
                    yield best
        if len(shapes) > _FEW_INPUTS and best is not base:
            yield best


def every_shape(dataset: Dataset, polynomial: LeastSquares) -> Iterator[LeastSquares]:
    """The same shapes with no search, which a bad row would mislead. Only one input takes functions."""
    rows, line = dataset.sample, polynomial.straightened()
    most = min(_MOST_TERMS, len(rows) // 2, int(math.sqrt(_JUDGING_WORK / len(rows))))
    few = rows.thinned(_SHAPING_ROWS)
    lead = int(np.argmax([rank_correlation(x, few.y[:, 0]) for x in few.x.T]))
    levels = len(np.unique(rows.y[:, 0]))  # a polynomial through every set point would have no error to show
    positive = rows.y.shape[1] == 1 and bool(rows.y.min() > 0)
    for base, shapes, highest in _families(dataset, line, len(rows), positive):
        for degree, shape in itertools.product(
            [n for n in _JUDGING_DEGREES if n <= min(highest, max(1, levels - 3))], shapes[lead]
        ):
            features = (*line.features[:lead], shape, *line.features[lead + 1 :])
            for powers in _powers(len(shapes), degree, most):
                if isinstance(powers, int) or powers[lead] == degree:
                    yield replace(base, features=features, powers=powers)


def _families(
    dataset: Dataset, line: LeastSquares, conditions: int, relative: bool
) -> Iterator[tuple[LeastSquares, list[list[Formula]], int]]:
    """Each way to fit the target, with each input's shapes and the highest degree that go with it."""
    inputs, targets = dataset.inputs, dataset.targets
    checkable = conditions > 2  # any shape passes through two points
    shapes = [_shapes(each, conditions)[: None if checkable else 1] for each in inputs]
    yield line, shapes, _HIGHEST_DEGREE
    if line.options.shapes_a_polynomial or line.transform or not checkable or len(targets.low) > 1:
        return
    y, low, high = Column(dataset.roles.targets[0]), targets.low[0], targets.high[0]
    if relative and not line.relative:
        yield replace(line, relative=True), shapes, _HIGHEST_DEGREE
    # A power law or an exponential. Its inverse magnifies every corner of the ranges, so it takes few inputs.
    if 0 < _WIDE * low <= high and len(inputs) <= _FEW_INPUTS:
        logarithm = replace(line, transform=Transform((Call("log", y),)))
        yield logarithm, shapes, _HIGHEST_TRANSFORMED if len(inputs) == 1 else 1
    # A thermistor's 1/kelvin follows the logarithm of its resistance.
    if _THERMISTOR[0] <= low and high <= _THERMISTOR[1] and len(inputs) == 1:
        inverse = Binary("/", Number(1.0), Binary("+", y, Number(_KELVIN)))
        logarithms = list(filter(_is_logarithm, shapes[0]))
        yield replace(line, transform=Transform((inverse,))), [logarithms], _HIGHEST_TRANSFORMED


def _powers(count: int, degree: int, most: int) -> Iterator[Powers]:
    """The polynomials of this degree in so many features that have at most `most` coefficients."""
    if degree == 1 or math.comb(count + degree, degree) <= most:
        yield degree
    if not 1 < count < _FEW_INPUTS:
        return
    # One input leads, and the others, such as a temperature, correct its gain and its offset.
    own = (
        tuple(degree if j == lead else other for j in range(count))
        for other in range(1, min(degree, 2) + 1)
        for lead in range(count)
    )
    yield from (powers for powers in dict.fromkeys(own) if len(terms_of(count, powers)) < most)


def _shapes(column: Input, conditions: int) -> list[Formula]:
    """The shapes that sensors have, where they are defined on all of the column."""
    x = Column(column.name)
    shapes: list[Formula] = [x]
    if column.min == column.max:
        return shapes
    if column.min > 0 or column.max < 0:
        shapes.append(Binary("/", Number(1.0), x))
    if column.min > 0:  # a root's slope is infinite at zero, where no float header could bound its rounding
        dividers = (Binary("/", x, Binary("-", Number(full), x)) for full in _full_scales(column, conditions))
        shapes += [Call("sqrt", x), Call("log", x), *(Call("log", ratio) for ratio in dividers)]
    return shapes


def _full_scales(column: Input, conditions: int) -> list[float]:
    """What a voltage divider may have been read against: a converter's counts, or its supply."""
    # The smallest converter that holds the counts, or the next one up. A mean of counts has decimals too.
    counts = [float(full) for full in _FULL_SCALES if column.max < full <= 8 * column.max][:2]
    millivolts = [float(full) for full in _SUPPLIES_MV if column.max < full <= 1.25 * column.max]
    in_volts = column.decimals != 0 and conditions >= _FEWEST_FOR_A_SUPPLY
    volts = [full for full in _SUPPLIES if in_volts and column.max < full <= 2 * column.max]
    return counts + millivolts + volts


def _is_a_known_law(estimator: LeastSquares) -> bool:
    """A power law is straight if it is read through a divider. A bent one could fit only by chance."""
    logarithmic = estimator.transform.is_logarithm(0)
    divided = any(
        isinstance(each, Call) and not isinstance(each.argument, Column) for each in estimator.features
    )
    return not (logarithmic and divided and estimator.degree > 1 and len(estimator.features) == 1)


def _is_logarithm(shape: Formula) -> bool:
    return isinstance(shape, Call) and shape.function == "log"
