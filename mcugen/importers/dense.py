"""Dense networks, whichever file or arrays they come from.

A network is followed one operation at a time. Between two activations every operation is affine, so each
tensor is held as a matrix of weights over the last layer of neurons. Scalers and batch normalisation thereby
merge into the next layer.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from mcugen import limits
from mcugen.errors import McugenError, suggestion
from mcugen.importers import bodies
from mcugen.importers.options import ImportOptions
from mcugen.importers.source import FLOAT32, LibraryAnswers, Source, both_classes, numbered, placeholder
from mcugen.model import Layer, Layers
from mcugen.model.layers import Activation, layer, unscaled
from mcugen.support.arrays import Floats

TAKEN = "mcugen takes dense layers, with ReLU, leaky ReLU, PReLU, ReLU6, tanh or sigmoid between them."
_AFTER_THE_HEAD = "it follows a softmax, which must come last"


class UnsupportedError(McugenError):
    """Why an operation cannot be followed. The file's reader adds which one it is."""


@dataclass(frozen=True, eq=False)
class Tensor:
    """One row's values at some point in a network, flattened."""

    hidden: tuple[Layer, ...]  # the layers so far
    theta: Floats  # a row for each value, over the last of those layers or the inputs; intercept first
    head: Literal["softmax", "log_softmax", "ovr"] | None = None  # what turned them into probabilities

    @classmethod
    def inputs(cls, count: int) -> "Tensor":
        limits.check(count, limits.LAYER_SIZE, "inputs to an imported network")
        return cls((), np.eye(count, 1 + count, k=1))

    @property
    def width(self) -> int:
        return len(self.theta)

    def weighted(self, weights: ArrayLike) -> "Tensor":
        """Weighted sums of the values, one for each row of weights."""
        matrix = np.asarray(weights, dtype=np.float64)
        if matrix.ndim != 2 or matrix.shape[1] != self.width:
            raise UnsupportedError(f"its weights do not match the {self.width} values that reach it")
        limits.check(len(matrix), limits.LAYER_SIZE, "neurons in a layer")
        return self._with(matrix @ self.theta)

    def scaled(self, gains: ArrayLike) -> "Tensor":
        return self._with(self._for_each(gains)[:, None] * self.theta)

    def shifted(self, offsets: ArrayLike) -> "Tensor":
        theta = self.theta.copy()
        theta[:, 0] += self._for_each(offsets)
        return self._with(theta)

    def taken(self, positions: ArrayLike) -> "Tensor":
        limits.check(np.size(positions), limits.LAYER_SIZE, "neurons in a layer")
        return self._with(self.theta[np.ravel(positions)])

    def activated(self, activation: Activation) -> "Tensor":
        limits.check(len(self.hidden) + 2, limits.LAYERS, "layers")
        hidden = (*self.hidden, layer(self._with(self.theta).theta, activation))
        return replace(Tensor.inputs(self.width), hidden=hidden)

    def leaky(self, slopes: ArrayLike) -> "Tensor":
        """Leaky ReLU is relu(z) - slope * relu(-z), which takes two neurons."""
        both = joined([self, self.scaled(-1)]).activated("relu")
        return both.weighted(np.hstack([np.eye(self.width), -np.diag(self._for_each(slopes))]))

    def clipped(self, low: float, high: float) -> "Tensor":
        """low + relu(z - low) - relu(z - high), which takes two neurons."""
        both = joined([self.shifted(-low), self.shifted(-high)]).activated("relu")
        return both.weighted(np.hstack([np.eye(self.width), -np.eye(self.width)])).shifted(low)

    def ended(self, head: Literal["softmax", "log_softmax", "ovr"]) -> "Tensor":
        return replace(self._with(self.theta), head=head)

    def _with(self, theta: Floats) -> "Tensor":
        if self.head:
            raise UnsupportedError(_AFTER_THE_HEAD)
        return Tensor(self.hidden, theta)

    def _for_each(self, numbers: ArrayLike) -> Floats:
        flat = np.asarray(numbers, dtype=np.float64).ravel()
        if len(flat) not in (1, self.width):
            raise UnsupportedError(f"it has {len(flat)} numbers for {self.width} values")
        return np.broadcast_to(flat, self.width)


Operand = Tensor | np.ndarray
"""What an operation reads: values that depend on the inputs, or constants."""

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "identity": lambda tensor: tensor,
    "linear": lambda tensor: tensor,
    "relu": lambda tensor: tensor.activated("relu"),
    "relu6": lambda tensor: tensor.clipped(0, 6),
    "tanh": lambda tensor: tensor.activated("tanh"),
    "logistic": lambda tensor: tensor.activated("logistic"),
    "sigmoid": lambda tensor: tensor.activated("logistic"),
    "softmax": lambda tensor: tensor.ended("softmax"),
    "log_softmax": lambda tensor: tensor.ended("log_softmax"),
}


def varying(value: object) -> Tensor:
    if not isinstance(value, Tensor):
        raise UnsupportedError("it does not act on the network's values")
    return value


def activating(name: str) -> Callable[[Any, Operand], Tensor]:
    """An activation as an operation of a network's file. It has no use for the operation's settings."""
    return lambda _, value: ACTIVATIONS[name](varying(value))


def constant(value: object) -> Any:
    if not isinstance(value, np.ndarray | np.generic):
        raise UnsupportedError("it needs constants where it has values that depend on the inputs")
    return value


def joined(parts: Sequence[Tensor]) -> Tensor:
    """The values of several tensors in a row. Branches that parted at their last layer become one layer."""
    limits.check(sum(part.width for part in parts), limits.LAYER_SIZE, "neurons in a layer")
    if any(part.head for part in parts):
        raise UnsupportedError(_AFTER_THE_HEAD)
    if len({part.hidden for part in parts}) == 1:
        return Tensor(parts[0].hidden, np.vstack([part.theta for part in parts]))
    stems = {(part.hidden[:-1], part.hidden[-1].activation) if part.hidden else None for part in parts}
    if len(stems) > 1:
        raise UnsupportedError("it joins different layers, and a network must be one chain of them")
    last = [np.array(part.hidden[-1].theta) for part in parts]
    neurons = Tensor(parts[0].hidden[:-1], np.vstack(last)).activated(parts[0].hidden[-1].activation)
    shares = np.split(neurons.theta, np.cumsum([len(each) for each in last])[:-1])
    return joined(
        [
            Tensor(neurons.hidden, share).weighted(part.theta[:, 1:]).shifted(part.theta[:, 0])
            for share, part in zip(shares, parts, strict=True)
        ]
    )


def add(left: Operand, right: Operand) -> Operand:
    if isinstance(left, Tensor) and isinstance(right, Tensor):
        return joined([left, right]).weighted(np.hstack([np.eye(left.width)] * 2))
    if isinstance(left, Tensor):
        return left.shifted(constant(right))
    return right.shifted(left) if isinstance(right, Tensor) else np.ravel(left) + np.ravel(right)


def multiply(left: Operand, right: Operand) -> Operand:
    if isinstance(left, Tensor):
        return left.scaled(constant(right))
    return right.scaled(left) if isinstance(right, Tensor) else np.ravel(left) * np.ravel(right)


def subtract(left: Operand, right: Operand) -> Operand:
    return add(left, multiply(right, np.array(-1.0)))


def divide(left: Operand, right: Operand) -> Operand:
    return multiply(left, 1 / constant(right).astype(np.float64))


# ---- from the last tensor to a Source ----


def network_source(
    output: Tensor,
    options: ImportOptions,
    library: str,
    run: Callable[[Floats], Floats] | None,
    labels: tuple[str, ...] = (),
) -> Source:
    """`run` gives the library's own values of that tensor. `labels` are the classes, if the file has any."""
    logit = _logit(output)
    implied = labels or options.classes or gives_probabilities(output)
    if options.task == "regression" and (labels or output.head):
        raise McugenError("This network ends in a softmax or a class, so it cannot be --task regression.")
    classifier = options.task == "classification" if options.task else bool(implied)
    last = logit if classifier and logit else output
    body = _body(last)

    def answers(x: Floats) -> LibraryAnswers:
        assert run is not None
        values = run(x).reshape(len(x), -1).astype(np.float64)
        if last is logit or output.head:
            shares = both_classes(np.exp(values) if output.head == "log_softmax" else values)
            return LibraryAnswers(classes=shares.argmax(axis=1), probabilities=shares)
        return LibraryAnswers(values=values)

    source = Source(
        library=library,
        steps=("network" if last.hidden else "linear",),
        body=body,
        answers=answers if run else None,
        columns=len(body.features),
        agreement=FLOAT32,
    )
    if not classifier:
        return source
    labels = labels or numbered(max(last.width, 2))
    probability: Literal["ovr", "softmax"] = "ovr" if output.head == "ovr" else "softmax"
    return replace(source, body=bodies.one_score(body), labels=labels, probability=probability)


def batch_and_width(shape: Sequence[int]) -> tuple[int, int]:
    """How many rows an input tensor of this shape holds, and how many values each has."""
    batch, *row = shape if len(shape) > 1 else [1, *shape]
    limits.check(batch, limits.IMPORT_BATCH, "rows in a network's batch")
    return batch, math.prod(row)


def in_batches(run: Callable[[Floats], Any], x: Floats, batch: int) -> Any:
    """A row of results for each row of `x`, from a network that takes batches of just one size."""
    batches = np.resize(x, (math.ceil(len(x) / batch), batch, x.shape[1]))  # fills the last with other rows
    return np.array([run(rows) for rows in batches]).reshape(len(batches) * batch, -1)[: len(x)]


def gives_probabilities(output: Tensor) -> bool:
    return bool(output.head or _logit(output))


def _logit(output: Tensor) -> Tensor | None:
    """What enters the sigmoid, if the network ends in that of one neuron: p alone, or 1 - p and p."""
    ends_so = output.theta.tolist() in ([[0, 1]], [[1, -1], [0, 1]])
    if not (ends_so and not output.head and output.hidden and output.hidden[-1].activation == "logistic"):
        return None
    return Tensor(output.hidden[:-1], np.array(output.hidden[-1].theta))


def _body(last: Tensor) -> Layers:
    layers = (*last.hidden, layer(last.theta))
    count = len(layers[0].theta[0]) - 1
    return unscaled([placeholder(j).name for j in range(count)], layers)


# ---- plain arrays ----


def layers_source(layers: Sequence[Sequence[Any]], mean: Any, std: Any, options: ImportOptions) -> Source:
    """Each layer is (weights, biases, activation), with a row of weights for each neuron."""
    if not len(layers) or any(not isinstance(each, list | tuple) or len(each) != 3 for each in layers):
        raise McugenError('Give the layers as a list of (weights, biases, activation), as in (w, b, "relu").')
    where = "mean and std"
    try:
        tensor = Tensor.inputs(np.atleast_2d(layers[0][0]).shape[1])
        tensor = varying(divide(subtract(tensor, np.asarray(mean)), np.asarray(std)))
        for number, (weights, biases, activation) in enumerate(layers, 1):
            where = f"layer {number}"
            tensor = _dense(tensor, np.atleast_2d(weights), biases, str(activation or "identity").lower())
    except (UnsupportedError, ValueError, TypeError) as error:
        raise McugenError(
            f"Cannot import {where}: {error}. Weights have a row for each neuron, as in PyTorch; "
            "transpose those of Keras."
        ) from error
    return network_source(tensor, options, "", None)


def _dense(tensor: Tensor, weights: Any, biases: Any, activation: str) -> Tensor:
    if activation not in ACTIVATIONS:
        raise McugenError(f"There is no activation {activation!r}. {suggestion(activation, ACTIVATIONS)}")
    sums = tensor.weighted(weights)
    if biases is not None and np.size(biases) != sums.width:
        raise UnsupportedError(f"it has {np.size(biases)} biases for {sums.width} rows of weights")
    return ACTIVATIONS[activation](sums if biases is None else sums.shifted(biases))
