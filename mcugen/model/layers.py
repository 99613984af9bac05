"""The body of a linear model or a network.

inputs -> features (formulas) -> (feature - mean) / std -> terms (products) -> layers -> outputs
"""

import itertools
import math
import operator
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Literal

import numpy as np

from mcugen import limits
from mcugen.model import formula
from mcugen.model.polynomial import Monomial
from mcugen.model.records import Record, require
from mcugen.support.arrays import Floats

Activation = Literal["identity", "relu", "tanh", "logistic"]

_ACTIVATIONS: dict[Activation, Callable[[Floats], Floats]] = {
    "identity": lambda z: z,
    "relu": lambda z: np.maximum(z, 0),
    "tanh": np.tanh,
    "logistic": lambda z: 0.5 + 0.5 * np.tanh(z / 2),
}
_EXACT_ACTIVATIONS: dict[Activation, Callable[[Decimal], Decimal]] = {
    "identity": lambda z: z,
    "relu": lambda z: max(z, Decimal(0)),
    "tanh": lambda z: 1 - 2 / ((2 * z).exp() + 1),
    "logistic": lambda z: 1 / (1 + (-z).exp()),
}


class Layer(Record, frozen=True, kw_only=True):
    theta: tuple[tuple[float, ...], ...]  # one row per neuron or output, intercept first
    activation: Activation = "identity"


class Layers(Record, frozen=True, kw_only=True, dict=True, tag="layers"):
    """A linear model has one layer."""

    features: tuple[str, ...]  # as formula.show prints them
    scaler: str
    mean: tuple[float, ...]  # one offset and one divisor per feature
    std: tuple[float, ...]
    terms: tuple[Monomial, ...]  # over the scaled features
    layers: tuple[Layer, ...]

    # ---- what every body has ----

    @cached_property
    def formulas(self) -> tuple[formula.Formula, ...]:
        """What must be defined for a reading to have an answer."""
        return tuple(formula.parse(text) for text in self.features)

    @property
    def width(self) -> int:
        """How many values it gives for a row."""
        return len(self.layers[-1].theta)

    @property
    def work(self) -> int:
        """The most values that one row needs at once, which sizes a block of rows."""
        return max(self.sizes)

    @property
    def size(self) -> int:
        """About how many operations one row takes."""
        return sum(itertools.starmap(operator.mul, itertools.pairwise(self.sizes)))

    @property
    def straight(self) -> bool:
        """Whether it is a straight line in every input."""
        plain = all(isinstance(each, formula.Column) for each in self.formulas)
        return plain and len(self.layers) == 1 and self.degree == 1

    def values(self, names: Sequence[str], x: Floats) -> Floats:
        """For rows of the inputs with these names. A row that has no answer has one that is not finite."""
        scaled = feature_matrix(self.formulas, names, x)
        scaled -= self.mean
        scaled /= self.std
        values = term_matrix(scaled, self.terms)
        for layer, theta in zip(self.layers, self._thetas, strict=True):
            values = _ACTIVATIONS[layer.activation](values @ theta[:, 1:].T + theta[:, 0])
        if not (finite := np.isfinite(scaled)).all():
            values[~finite.all(axis=1)] = np.nan
        return values

    def exact_values(self, names: Sequence[str], reading: Sequence[Decimal]) -> list[Decimal]:
        """The same for one row, to the digits of the decimal context."""
        columns = dict(zip(names, reading, strict=True))
        scaled = [
            (formula.evaluate_exactly(tree, columns) - Decimal(mean)) / Decimal(std)
            for tree, mean, std in zip(self.formulas, self.mean, self.std, strict=True)
        ]
        values = [math.prod((scaled[j] for j in term), start=Decimal(1)) for term in self.terms]
        for layer in self.layers:
            sums = (sum(map(operator.mul, map(Decimal, row), [1, *values])) for row in layer.theta)
            values = [_EXACT_ACTIVATIONS[layer.activation](Decimal(total)) for total in sums]
        return values

    def validate(self, names: Sequence[str]) -> None:
        """Refuse a body that is too large, or whose parts do not fit each other and these inputs."""
        self._check_sizes()
        require(self.terms and self.layers, "a part of it is empty")
        require(
            len(self.features) == len(self.mean) == len(self.std), "mean and std do not match the features"
        )
        require(all(self.std), "a std is zero")
        require(np.isfinite([self.mean, self.std]).all(), "a number is not finite")
        inputs, read = set(names), [set(formula.columns(each)) for each in self.formulas]
        require(all(each and each <= inputs for each in read), "a feature is not a formula over its inputs")
        known = range(len(self.features))
        require(all(term and all(j in known for j in term) for term in self.terms), "a term has no feature")
        require(len({tuple(sorted(term)) for term in self.terms}) == len(self.terms), "a term is repeated")
        require(all(list(term) == sorted(term) for term in self.terms), "a term's factors are out of order")
        for layer, below in zip(self.layers, self.sizes, strict=False):
            require(
                layer.theta and all(len(row) == below + 1 for row in layer.theta), "theta has the wrong shape"
            )
            require(np.isfinite(layer.theta).all(), "a coefficient is not finite")
        require(self.layers[-1].activation == "identity", "its last layer has an activation")

    # ---- what only this body has ----

    @property
    def sizes(self) -> list[int]:
        """The number of terms, and then of each layer's neurons."""
        return [len(self.terms), *(len(layer.theta) for layer in self.layers)]

    @property
    def degree(self) -> int:
        return max(map(len, self.terms), default=0)

    def named_tables(self) -> dict[str, Sequence[Sequence[float]]]:
        """The rows of theta, theta2 and so on, and of mean and std, by their names in a header."""
        thetas = {f"theta{k if k > 1 else ''}": layer.theta for k, layer in enumerate(self.layers, 1)}
        return {**thetas, "mean": [self.mean], "std": [self.std]}

    @cached_property
    def _thetas(self) -> list[Floats]:
        return [np.array(layer.theta) for layer in self.layers]

    def term_name(self, term: Monomial) -> str:
        """A product of features as people write it, such as `a^2*log(b)`."""
        factors = []
        for j, run in itertools.groupby(term):
            power, feature = len(list(run)), self.formulas[j]
            text = feature.name if isinstance(feature, formula.Column) else self.features[j]
            text = f"({text})" if isinstance(feature, formula.Binary) else text
            factors.append(text if power == 1 else f"{text}^{power}")
        return "*".join(factors)

    def _check_sizes(self) -> None:
        limits.check(max(len(self.terms), len(self.features)), limits.TERMS, "terms")
        limits.check(self.degree, limits.DEGREE, "factors in a term")
        limits.check(len(self.layers), limits.LAYERS, "layers")
        limits.check(max(self.sizes[1:], default=0), limits.LAYER_SIZE, "neurons in a layer")
        limits.check(sum(len(row) for layer in self.layers for row in layer.theta), limits.WEIGHTS, "weights")


def feature_matrix(formulas: Sequence[formula.Formula], names: Sequence[str], x: Floats) -> Floats:
    """One column per formula, from one column per name."""
    columns = dict(zip(names, x.T, strict=True))
    matrix = np.empty((len(x), len(formulas)), order="F")
    for column, each in zip(matrix.T, formulas, strict=True):
        column[:] = (
            columns[each.name] if isinstance(each, formula.Column) else formula.evaluate(each, columns)
        )
    matrix[np.isinf(matrix)] = np.nan
    return matrix


def term_matrix(scaled: Floats, terms: Sequence[Monomial]) -> Floats:
    """One column per product of scaled features."""
    matrix = np.empty((len(scaled), len(terms)), order="F")
    done: dict[Monomial, Floats | float] = {(): 1.0}
    for column, term in zip(matrix.T, terms, strict=True):
        head = done[term[:-1]] if term[:-1] in done else scaled[:, term[:-1]].prod(axis=1)
        done[term] = np.multiply(head, scaled[:, term[-1]], out=column)
    return matrix


def layer(theta: Floats, activation: Activation = "identity") -> Layer:
    return Layer(theta=tuple(map(tuple, theta.tolist())), activation=activation)


def unscaled(features: Sequence[str], layers: Sequence[Layer]) -> Layers:
    """Layers that read their features as they are, each as one term."""
    count = len(features)
    return Layers(
        features=tuple(features),
        scaler="none",
        mean=(0.0,) * count,
        std=(1.0,) * count,
        terms=tuple((j,) for j in range(count)),
        layers=tuple(layers),
    )
