"""What a scikit-learn pipeline's transformers do to its columns.

Each column that passes between the steps is held as an exact polynomial in features, which are scaled
formulas over the inputs. Scalers and PCA add such polynomials, PolynomialFeatures multiplies them and a
function makes a new feature of one, so steps may come in any order.
"""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial, reduce
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from mcugen import limits
from mcugen.errors import McugenError
from mcugen.importers import functions
from mcugen.importers.estimators import is_a, unsupported
from mcugen.importers.source import VALUE, Gap, Types, placeholder
from mcugen.model import formula
from mcugen.model.formula import Binary, Formula, Number
from mcugen.model.polynomial import Monomial, Polynomial, combine, multiply
from mcugen.support.arrays import Floats

SCALER_STEPS = ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler")
_PROJECTIONS = ("LinearDiscriminantAnalysis", "_PLS", "TruncatedSVD", "FastICA", "FactorAnalysis")
_ONE: Polynomial = {(): Fraction(1)}

Elementwise = Callable[[Floats], Floats]


class Feature(NamedTuple):
    formula: Formula
    mean: float = 0.0
    std: float = 1.0


class Rising(NamedTuple):
    """A column that never falls as one input rises, so that a threshold on it is one on that input."""

    input: int
    value: Elementwise  # of the input, rounded just as scikit-learn rounds it
    type: np.dtype[Any]  # in which the pipeline holds the column

    def then(self, function: Elementwise, held: np.dtype[Any] | None = None) -> "Rising":
        """A function that works in the type `held`. Integers go as float64, so that all between them do."""
        held = self.type if held is None else held
        working = held if held.kind == "f" else np.dtype(np.float64)
        return Rising(self.input, lambda x: function(self.value(x).astype(working)), held)


@dataclass(frozen=True)
class StepOutput:
    polynomial: Polynomial
    rising: Rising | None = None


def flattened(step: Any) -> list[Any]:
    """The steps of a pipeline, and of those inside it."""
    if step is None or (isinstance(step, str) and step == "passthrough"):
        return []
    if not is_a(step, "Pipeline"):
        return [step]
    return [inner for _, each in step.steps for inner in flattened(each)]


class Composition:
    """Follows columns through transformers, and gathers the features that they are made of."""

    def __init__(self, types: Types) -> None:
        self.features = [Feature(placeholder(j)) for j in range(len(types))]
        self.inputs = [
            StepOutput(_variable(j), Rising(j, np.asarray, held).then(np.asarray))
            for j, held in enumerate(types)
        ]
        self.scalers: list[str] = []  # those that became a feature's mean and std
        self.gaps: list[Gap] = []
        self.projected: list[StepOutput] = []  # what PCA and its like read: inputs still, even with no weight

    def through(self, steps: Sequence[Any], columns: list[StepOutput]) -> list[StepOutput]:
        handlers = list(map(_handler, steps))  # so that an encoder is refused before its imputer meets text
        for step, handler in zip(steps, handlers, strict=True):
            columns = handler(self, step, columns)
        return columns

    def formula_of(self, column: StepOutput) -> Formula:
        """A column over the inputs, with its coefficients rounded to float64."""
        limits.check(len(column.polynomial), limits.FORMULA_DEPTH, "terms inside a function")
        parts = []
        for term, weight in sorted(column.polynomial.items(), reverse=True):
            factors = [self._scaled_formula(j) for j in term]
            scale: list[Formula] = [] if weight == 1 and factors else [Number(float(weight))]
            parts.append(reduce(lambda left, right: Binary("*", left, right), [*scale, *factors]))
        return reduce(lambda left, right: Binary("+", left, right), parts or [Number(0.0)])

    def _scaled_formula(self, j: int) -> Formula:
        tree, mean, std = self.features[j]
        tree = Binary("-", tree, Number(mean)) if mean else tree
        return tree if std == 1 else Binary("/", tree, Number(std))

    def _add(self, feature: Feature) -> Polynomial:
        self.features.append(feature)
        return _variable(len(self.features) - 1)

    def _unscaled(self, column: StepOutput) -> int | None:
        """The feature that a column is, if it is just one that no scaler has touched."""
        match list(column.polynomial.items()):
            case [((j,), 1)] if (self.features[j].mean, self.features[j].std) == (0, 1):
                return j
        return None

    # ---- one method for each kind of step ----

    def scale(self, step: Any, columns: list[StepOutput]) -> list[StepOutput]:
        """The first scaler stays, as its features' mean and std. Any later one is merged in."""
        if getattr(step, "clip", False):
            raise McugenError(f"Cannot import {type(step).__name__}(clip=True). Fit it with clip=False.")
        offsets, divisors = scaling(step)
        plain = [j for j in map(self._unscaled, columns) if j is not None]
        if len(plain) == len(columns):
            self.scalers.append(type(step).__name__)
            scaled = zip(plain, offsets, divisors, strict=True)
            polynomials = [self._add(Feature(self.features[j].formula, *how)) for j, *how in scaled]
        else:
            polynomials = _divided([each.polynomial for each in columns], offsets, divisors)
        held = _matrix_type(columns)
        return [
            StepOutput(polynomial, column.rising and column.rising.then(_own_scaling(step, k), held))
            for k, (polynomial, column) in enumerate(zip(polynomials, columns, strict=True))
        ]

    def apply(self, step: Any, columns: list[StepOutput]) -> list[StepOutput]:
        if step.func is None:
            return columns
        tree = functions.traced(step.func, step.kw_args)
        function = partial(step.func, **(step.kw_args or {}))
        results = []
        for column in columns:
            feature = formula.substitute(tree, {VALUE.name: self.formula_of(column)})
            rising = column.rising if functions.rises(tree) else None
            if rising:  # NumPy's logarithm of an int16 is a float32
                rising = rising.then(function, np.asarray(function(np.ones(1, rising.type))).dtype)
            if formula.columns(feature):
                results.append(StepOutput(self._add(Feature(feature)), rising))
            else:
                results.append(StepOutput({(): Fraction(float(formula.evaluate(feature, {})))}, rising))
        return results

    def expand(self, step: Any, columns: list[StepOutput]) -> list[StepOutput]:
        return list(map(StepOutput, _products(step, [each.polynomial for each in columns])))

    def rotate(self, step: Any, columns: list[StepOutput]) -> list[StepOutput]:
        """PCA, as scikit-learn computes it, in the precision that it was fitted in."""
        self.projected += columns
        shifts = (step.mean_.reshape(1, -1) @ step.components_.T)[0]
        sizes = np.sqrt(step.explained_variance_) if step.whiten else np.ones_like(shifts)
        divisors = np.maximum(sizes, np.finfo(sizes.dtype).eps)
        rotated = sums([[0.0, *row] for row in step.components_.tolist()], columns, type(step).__name__)
        return list(map(StepOutput, _divided(rotated, shifts.tolist(), divisors.tolist())))

    def project(self, step: Any, columns: list[StepOutput]) -> list[StepOutput]:
        """Any other affine step shows its weights in what it makes of zero and of each unit vector."""
        self.projected += columns
        origin, *units = np.asarray(step.transform(np.eye(len(columns) + 1, len(columns), k=-1)))
        rows = np.column_stack([origin, (np.array(units) - origin).T])
        return list(map(StepOutput, sums(rows.tolist(), columns, type(step).__name__)))

    def select(self, step: Any, columns: list[StepOutput]) -> list[StepOutput]:
        return [columns[k] for k in step.get_support(indices=True)]

    def impute(self, step: Any, columns: list[StepOutput]) -> list[StepOutput]:
        """On complete readings, it only drops columns that were empty and adds indicators that are zero."""
        marker = float(step.missing_values) if isinstance(step.missing_values, Real) else math.nan
        fills = np.asarray(step.statistics_, dtype=np.float64).tolist()
        for column, fill in zip(columns, fills, strict=True):
            j = self._unscaled(column)
            raw = j is not None and j < len(self.inputs)
            if not raw and not math.isnan(marker):
                raise McugenError(
                    f"Cannot import SimpleImputer(missing_values={marker:g}) after other steps."
                )
            if column.rising:
                self.gaps.append(Gap(column.rising.input, marker, fill if raw else None))
        kept = [each for each, fill in zip(columns, fills, strict=True) if not math.isnan(fill)]
        flagged = [columns[k] for k in step.indicator_.features_] if step.add_indicator else []
        zeros = [StepOutput({}, each.rising and each.rising.then(np.zeros_like)) for each in flagged]
        return [*(columns if step.keep_empty_features else kept), *zeros]

    def split(self, step: Any, columns: list[StepOutput]) -> list[StepOutput]:
        """ColumnTransformer gives each part some of the columns, and FeatureUnion gives each part all."""
        if step.transformer_weights:
            raise McugenError(f"Cannot import {type(step).__name__} with transformer_weights.")
        if is_a(step, "FeatureUnion"):
            parts = [(part, columns) for _, part in step.transformer_list]
        else:
            positions = step._transformer_to_input_indices
            parts = [(part, [columns[k] for k in positions[name]]) for name, part, _ in step.transformers_]
        kept = [(part, chosen) for part, chosen in parts if chosen and part != "drop"]
        return [column for part, chosen in kept for column in self.through(flattened(part), chosen)]


_HANDLERS: dict[tuple[str, ...], Callable[[Composition, Any, list[StepOutput]], list[StepOutput]]] = {
    SCALER_STEPS: Composition.scale,
    ("FunctionTransformer",): Composition.apply,
    ("PolynomialFeatures",): Composition.expand,
    ("_BasePCA",): Composition.rotate,
    _PROJECTIONS: Composition.project,
    ("SelectorMixin",): Composition.select,
    ("SimpleImputer",): Composition.impute,
    ("ColumnTransformer", "FeatureUnion"): Composition.split,
}


def _handler(step: Any) -> Callable[[Composition, Any, list[StepOutput]], list[StepOutput]]:
    for kinds, handler in _HANDLERS.items():
        if is_a(step, *kinds):
            return handler
    raise unsupported(
        step,
        "Before the last step, mcugen takes scalers, PolynomialFeatures, PCA and other projections, feature "
        "selectors, SimpleImputer, FunctionTransformer, ColumnTransformer and FeatureUnion.",
    )


def _variable(j: int) -> Polynomial:
    return {(j,): Fraction(1)}


def scaling(step: Any) -> tuple[list[float], list[float]]:
    """What a scaler subtracts from each column, and what it then divides by."""
    if is_a(step, "StandardScaler"):
        offsets, divisors = step.mean_ if step.with_mean else 0, step.scale_ if step.with_std else 1
    elif is_a(step, "RobustScaler"):
        offsets, divisors = (
            step.center_ if step.with_centering else 0,
            step.scale_ if step.with_scaling else 1,
        )
    elif is_a(step, "MinMaxScaler"):
        gains = step.scale_.astype(np.float64)
        offsets, divisors = -step.min_ / gains, 1 / gains
    else:
        offsets, divisors = 0, step.scale_
    zeros = np.zeros(step.n_features_in_)
    return (zeros + offsets).tolist(), (zeros + divisors).tolist()


def _matrix_type(columns: list[StepOutput]) -> np.dtype[Any]:
    """The type in which a step works on all these columns at once."""
    common = np.result_type(*{each.rising.type if each.rising else np.dtype(np.float64) for each in columns})
    return common if common.kind == "f" else np.dtype(np.float64)


def _own_scaling(step: Any, k: int) -> Elementwise:
    """The scaler itself, on column k. Its last bit picks a tree's leaf, and differs between its releases."""
    import sklearn

    @cache
    def for_one_column() -> Any:
        scaler = copy.copy(step)
        vars(scaler).pop("feature_names_in_", None)
        for name, value in vars(scaler).items():
            if isinstance(value, np.ndarray) and value.shape == (step.n_features_in_,):
                setattr(scaler, name, value[k : k + 1])
        scaler.n_features_in_ = 1
        return scaler

    def scaled(x: Floats) -> Floats:
        with sklearn.config_context(assume_finite=True):
            return np.asarray(for_one_column().transform(x[:, None]))[:, 0]

    return scaled


def _divided(polynomials: list[Polynomial], offsets: list[float], divisors: list[float]) -> list[Polynomial]:
    # A rounded reciprocal keeps every denominator a power of two. Exact ones would multiply in each sum.
    gains = [Fraction(1 / divisor) for divisor in divisors]
    return [
        combine([(gain, polynomial), (-gain * Fraction(offset), _ONE)])
        for polynomial, offset, gain in zip(polynomials, offsets, gains, strict=True)
    ]


def sums(rows: Sequence[Sequence[float]], columns: list[StepOutput], name: str) -> list[Polynomial]:
    """One weighted sum of the columns for each row of weights, intercept first."""
    polynomials = [each.polynomial for each in columns]
    limits.check(len(rows) * sum(map(len, polynomials)), limits.IMPORT_PRODUCTS, f"products to expand {name}")
    return [combine(zip(map(Fraction, row), [_ONE, *polynomials], strict=True)) for row in rows]


def _products(step: Any, columns: list[Polynomial]) -> list[Polynomial]:
    limits.check(step.n_output_features_ - step.include_bias, limits.TERMS, "terms from PolynomialFeatures")
    limits.check(int(np.max(step.degree)), limits.DEGREE, "powers in PolynomialFeatures")
    wanted = [tuple(np.repeat(range(len(columns)), powers).tolist()) for powers in step.powers_]
    needed = sorted({factors[: end + 1] for factors in wanted for end in range(len(factors))})
    _check_products(needed, columns)
    done: dict[Monomial, Polynomial] = {(): _ONE}
    for factors in needed:
        done[factors] = multiply(done[factors[:-1]], columns[factors[-1]])
    return [done[factors] for factors in wanted]


def _check_products(needed: list[Monomial], columns: list[Polynomial]) -> None:
    """Bound each product's size, and the work for all of them, without expanding any."""
    variables = len({j for term in terms_of(columns) for j in term})
    degrees = [max(map(len, column), default=0) for column in columns]
    sizes: dict[Monomial, int] = {(): 1}
    work = 0
    for factors in needed:
        degree = sum(degrees[j] for j in factors)
        limits.check(degree, limits.DEGREE, "powers in PolynomialFeatures")
        pairs = sizes[factors[:-1]] * len(columns[factors[-1]])
        sizes[factors] = min(pairs, math.comb(variables + degree, degree))
        work += pairs
    limits.check(max(sizes.values()) - 1, limits.TERMS, "terms from PolynomialFeatures")
    limits.check(work, limits.IMPORT_PRODUCTS, "products to expand PolynomialFeatures")


def terms_of(columns: list[Polynomial]) -> tuple[Monomial, ...]:
    """The products of inputs that occur in the columns, in rising degree."""
    terms = {term for column in columns for term in column if term}
    limits.check(len(terms), limits.TERMS, "terms")
    return tuple(sorted(terms, key=lambda term: (len(term), term)))
