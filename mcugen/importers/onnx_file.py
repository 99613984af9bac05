"""A dense network or a linear model in an ONNX file, as PyTorch, Keras and skl2onnx write them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from mcugen import limits
from mcugen.errors import McugenError, optional
from mcugen.importers import dense
from mcugen.importers.dense import Operand, Tensor, UnsupportedError, constant, varying
from mcugen.importers.options import ImportOptions
from mcugen.importers.source import LibraryAnswers, Source, explained, label_of, numbered
from mcugen.support.arrays import Floats
from mcugen.support.terminal import listing

_FLOAT, _DOUBLE = 1, 11  # ONNX's numbers for these types


@dataclass(frozen=True)
class _Class:
    """The label of the best of some scores."""

    scores: Tensor
    labels: tuple[str, ...]


def read_onnx(content: bytes, path: Path, options: ImportOptions) -> Source:
    onnx = optional("onnx", "onnx", "Reading an ONNX file")
    model = onnx.load_model_from_string(content)
    graph = model.graph
    limits.check(len(graph.node), limits.IMPORT_OPERATIONS, "operations in a network")
    _simplify(graph)
    _check_graph(graph)
    onnx.load_external_data_for_model(model, str(path.parent))  # PyTorch keeps its weights in FILE.data
    stored = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
    inputs = [each for each in graph.input if each.name not in stored]
    values = _follow(onnx, graph, {**stored, **_input_tensors(inputs)})
    outputs = {each.name: values[each.name] for each in graph.output}
    run = _runner(onnx, model, inputs)
    if any(isinstance(value, _Class) for value in outputs.values()):
        source = _classifier(outputs, options, run)
    elif len(outputs) == 1:
        ((name, output),) = outputs.items()
        source = dense.network_source(varying(output), options, "ONNX Runtime", lambda x: run(x, name))
    else:
        raise McugenError(f"Cannot import a network with {len(outputs)} output tensors. Join them into one.")
    by_column = len(inputs) == source.columns > 1  # as skl2onnx writes a model of a data frame
    imputes = any(node.op_type == "Imputer" for node in graph.node)
    return replace(
        source,
        names=tuple(each.name for each in inputs) if by_column else (),
        findings=("The Imputer is left out: the header takes a missing reading for a fault.",) * imputes,
    )


def _simplify(graph: Any) -> None:
    """Take out what skl2onnx adds to a classifier and the check cannot use."""
    for node in (each for each in graph.node if each.op_type == "ZipMap"):  # makes a dict of each row
        node.op_type, node.domain = "Identity", ""
        node.ClearField("attribute")
        next(each for each in graph.output if each.name in node.output).ClearField("type")
    kinds = {node.op_type for node in graph.node}
    if "ArgMax" in kinds and not kinds <= set(_OPERATIONS):  # the class may do without its probabilities
        del graph.output[1:]
        needed = {graph.output[0].name}
        for k, node in reversed(list(enumerate(graph.node))):
            if needed.isdisjoint(node.output):
                del graph.node[k]
            else:
                needed.update(node.input)


def _check_graph(graph: Any) -> None:
    if not graph.node:
        raise ValueError("it holds no operations")
    if unknown := sorted({node.op_type for node in graph.node} - set(_OPERATIONS)):
        raise McugenError(
            f"Cannot import ONNX's {listing(unknown)}. {dense.TAKEN} "
            "Import trees and scikit-learn's other models from their own library."
        )
    numbers = sum(math.prod(each.dims) for each in graph.initializer)
    limits.check(numbers, limits.IMPORT_CONSTANTS, "numbers in a network's file")


def _shape(value: Any) -> list[int]:
    """An input's shape. The first size is 1 where the file leaves it open, and any other is then 0."""
    sizes = [each.dim_value for each in value.type.tensor_type.shape.dim]
    return [max(size, 1) for size in sizes[:1]] + sizes[1:]


def _input_tensors(inputs: list[Any]) -> dict[str, Tensor]:
    if stranded := [each.name for each in inputs if "/normalization" in each.name]:
        raise McugenError(
            f"Keras left the numbers of its Normalization layer out of this file: {stranded[0]} is an input. "
            "Save the network as .tflite, or scale with a Rescaling layer."
        )
    widths = [dense.batch_and_width(_shape(each))[1] for each in inputs]
    if min(widths, default=0) < 1:
        raise McugenError("This network does not say how many inputs it takes. Export it with a fixed width.")
    whole = Tensor.inputs(sum(widths))
    positions = np.split(np.arange(whole.width), np.cumsum(widths)[:-1])
    return {each.name: whole.taken(part) for each, part in zip(inputs, positions, strict=True)}


def _follow(onnx: ModuleType, graph: Any, known: dict[str, Any]) -> dict[str, Any]:
    """The value of every tensor. A file lists each node after those that it reads."""
    values = {**known, "": None}  # the name of an operand that is left out
    for node in graph.node:
        attributes = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
        if isinstance(attributes.get("value"), onnx.TensorProto):
            attributes["value"] = onnx.numpy_helper.to_array(attributes["value"])
        try:
            result = _OPERATIONS[node.op_type](attributes, *(values[name] for name in node.input))
        except UnsupportedError as error:
            raise McugenError(f"Cannot import this network's {node.op_type}: {error}.") from error
        values.update(zip(node.output, result if isinstance(result, tuple) else [result], strict=False))
    return values


def _runner(onnx: ModuleType, model: Any, inputs: list[Any]) -> Callable[[Floats, str], Any]:
    """ONNX Runtime's value of one output, for each row."""
    runtime = optional("onnxruntime", "onnx", "Checking an ONNX file")
    settings = runtime.SessionOptions()
    settings.log_severity_level = 4
    settings.intra_op_num_threads = 1

    def load(network: Any) -> Any:
        return runtime.InferenceSession(network.SerializeToString(), settings, ["CPUExecutionProvider"])

    opsets = listing(sorted({f"{each.domain} opset {each.version}".strip() for each in model.opset_import}))
    with explained(
        f"The file has IR version {model.ir_version} and {opsets}, which ONNX Runtime {runtime.__version__} "
        "does not know. Upgrade onnxruntime, or export it with a lower opset_version"
    ):
        load(_of_same_versions(onnx, model))
    session = load(model)
    feeds = []
    start = 0
    for each in inputs:
        batch, width = dense.batch_and_width(_shape(each))
        dtype = onnx.helper.tensor_dtype_to_np_dtype(each.type.tensor_type.elem_type)
        feeds.append((each.name, slice(start, start + width), dtype, _shape(each)))
        start += width

    def run_batch(output: str, rows: Floats) -> Any:
        given = {name: rows[:, part].astype(dtype).reshape(shape) for name, part, dtype, shape in feeds}
        return session.run([output], given)[0]

    return lambda x, output: dense.in_batches(partial(run_batch, output), x, batch)


def _of_same_versions(onnx: ModuleType, model: Any) -> Any:
    """A network that does nothing, so that only its versions can keep it from loading."""
    x, y = (onnx.helper.make_tensor_value_info(name, _FLOAT, [1]) for name in "xy")
    graph = onnx.helper.make_graph([onnx.helper.make_node("Identity", ["x"], ["y"])], "versions", [x], [y])
    return onnx.helper.make_model(graph, ir_version=model.ir_version, opset_imports=model.opset_import)


def _classifier(outputs: dict[str, Any], options: ImportOptions, run: Callable[[Floats, str], Any]) -> Source:
    """skl2onnx gives the label, and beside it the probabilities or the scores."""
    name, best = next((name, value) for name, value in outputs.items() if isinstance(value, _Class))
    tensors = {name: value for name, value in outputs.items() if isinstance(value, Tensor)}
    shares = next((name for name, value in tensors.items() if dense.gives_probabilities(value)), None)
    source = dense.network_source(tensors.get(shares or "", best.scores), options, "", None, best.labels)

    def answers(x: Floats) -> LibraryAnswers:
        classes = np.array([best.labels.index(label_of(label)) for label in run(x, name).ravel()])
        return LibraryAnswers(classes=classes, probabilities=run(x, shares) if shares else None)

    probability = source.probability if shares else None
    return replace(source, library="ONNX Runtime", answers=answers, probability=probability)


# ---- the operations: each takes a node's attributes, and then its operands ----

Attributes = dict[str, Any]


def _unchanged(_: Attributes, value: Any, *others: Any) -> Any:
    return value


def _reshape(_: Attributes, value: Any, *others: Any) -> Any:
    """One row's values are held flat, so no shape matters. Weights are never reshaped: that would."""
    return np.ravel(value) if isinstance(value, np.ndarray) else value


def _cast(attributes: Attributes, value: Any) -> Any:
    if isinstance(value, Tensor) and attributes["to"] not in (_FLOAT, _DOUBLE):
        raise UnsupportedError("it rounds the values to a type other than float or double")
    return value


def _matmul(_: Attributes, left: Operand, right: Operand) -> Tensor:
    return varying(left).weighted(np.atleast_2d(constant(right).T))


def _gemm(attributes: Attributes, left: Operand, right: Operand, biases: Operand | None = None) -> Operand:
    if attributes.get("transA"):
        raise UnsupportedError("it transposes its rows")
    weights = constant(right) if attributes.get("transB") else constant(right).T
    sums = varying(left).weighted(weights).scaled(attributes.get("alpha", 1))
    return sums if biases is None else dense.add(sums, attributes.get("beta", 1) * constant(biases))


def _batch_normalization(attributes: Attributes, value: Operand, *numbers: Operand) -> Tensor:
    if attributes.get("training_mode"):
        raise UnsupportedError("it was exported in training mode. Call eval() first")
    gain, offset, mean, variance = (constant(each).astype(np.float64) for each in numbers)
    gain /= np.sqrt(variance + attributes.get("epsilon", 1e-5))
    return varying(value).shifted(-mean).scaled(gain).shifted(offset)


def _dropout(_: Attributes, value: Operand, ratio: Any = None, training: Any = None) -> Operand:
    if training is not None and constant(training):
        raise UnsupportedError("it was exported in training mode. Call eval() first")
    return value


def _clip(attributes: Attributes, value: Operand, low: Any = None, high: Any = None) -> Tensor:
    low = attributes.get("min", -math.inf) if low is None else constant(low).item()
    high = attributes.get("max", math.inf) if high is None else constant(high).item()
    if not max(-low, high) < limits.HEADER_MAGNITUDE:
        raise UnsupportedError("it has only one limit")
    return varying(value).clipped(low, high)


def _concat(_: Attributes, *parts: Operand) -> Operand:
    if isinstance(parts[0], Tensor):
        return dense.joined([varying(part) for part in parts])
    limits.check(sum(constant(part).size for part in parts), limits.LAYER_SIZE, "constants to join")
    return np.concatenate([np.ravel(constant(part)) for part in parts])


def _gather(_: Attributes, value: Operand, positions: Any) -> Any:
    if isinstance(positions, _Class):
        return replace(positions, labels=tuple(map(label_of, constant(value).ravel())))
    if isinstance(value, Tensor):
        return value.taken(constant(positions))
    return np.ravel(constant(value))[constant(positions)]


def _argmax(_: Attributes, value: Operand) -> _Class:
    return _Class(varying(value), numbered(varying(value).width))


def _scaler(attributes: Attributes, value: Operand) -> Tensor:
    offsets = np.array(attributes.get("offset", 0.0))
    return varying(value).shifted(-offsets).scaled(attributes.get("scale", 1.0))


def _imputer(attributes: Attributes, value: Operand) -> Operand:
    if not math.isnan(attributes.get("replaced_value_float", 0.0)):
        raise UnsupportedError("it replaces a number, not NaN")
    return value


def _normalizer(attributes: Attributes, value: Operand) -> Operand:
    """Probabilities are already held as shares of their sum."""
    if attributes.get("norm") != b"L1" or not dense.gives_probabilities(varying(value)):
        raise UnsupportedError("it divides each row by its length")
    return value


def _linear(attributes: Attributes, value: Operand) -> Tensor:
    weights = np.reshape(attributes["coefficients"], (-1, varying(value).width))
    return varying(value).weighted(weights).shifted(attributes.get("intercepts", 0.0))


def _linear_regressor(attributes: Attributes, value: Operand) -> Tensor:
    if (transform := attributes.get("post_transform", b"NONE")) != b"NONE":
        raise UnsupportedError(f"it ends in {transform.decode()}")
    return _linear(attributes, value)


def _linear_classifier(attributes: Attributes, value: Operand) -> tuple[_Class, Tensor]:
    scores = _linear(attributes, value)
    texts = [label.decode() for label in attributes.get("classlabels_strings", [])]
    best = _Class(scores, tuple(map(str, texts or attributes["classlabels_ints"])))
    match attributes.get("post_transform", b"NONE"):
        case b"NONE":
            return best, scores
        case b"SOFTMAX":
            return best, scores.ended("softmax")
        case b"LOGISTIC" if scores.width == 2:  # of -z and z, which is the softmax of their halves
            return best, scores.scaled(0.5).ended("softmax")
        case b"LOGISTIC":
            return best, scores.ended("ovr")
        case other:
            raise UnsupportedError(f"it ends in {other.decode()}")


_OPERATIONS: dict[str, Callable[..., Any]] = {
    "Add": lambda _, left, right: dense.add(left, right),
    "Sub": lambda _, left, right: dense.subtract(left, right),
    "Mul": lambda _, left, right: dense.multiply(left, right),
    "Div": lambda _, left, right: dense.divide(left, right),
    "Neg": lambda _, value: dense.multiply(value, np.array(-1.0)),
    "MatMul": _matmul,
    "Gemm": _gemm,
    "BatchNormalization": _batch_normalization,
    "Dropout": _dropout,
    "Relu": dense.activating("relu"),
    "Tanh": dense.activating("tanh"),
    "Sigmoid": dense.activating("sigmoid"),
    "Softmax": dense.activating("softmax"),
    "LogSoftmax": dense.activating("log_softmax"),
    "LeakyRelu": lambda attributes, value: varying(value).leaky(attributes.get("alpha", 0.01)),
    "PRelu": lambda _, value, slopes: varying(value).leaky(constant(slopes)),
    "Clip": _clip,
    "ArgMax": _argmax,
    # Shapes and types
    **dict.fromkeys(["Identity", "CastLike"], _unchanged),
    **dict.fromkeys(["Reshape", "Flatten", "Squeeze", "Unsqueeze"], _reshape),
    **dict.fromkeys(["Concat", "FeatureVectorizer"], _concat),
    **dict.fromkeys(["Gather", "ArrayFeatureExtractor"], _gather),
    "Cast": _cast,
    "Shape": lambda _, value: np.array([1, varying(value).width]),
    # Constants only
    "Constant": lambda attributes: np.asarray(*attributes.values()),
    "Sqrt": lambda _, value: np.sqrt(constant(value)),
    "Transpose": lambda attributes, value: np.transpose(constant(value), attributes.get("perm")),
    # scikit-learn's
    "Scaler": _scaler,
    "Imputer": _imputer,
    "Normalizer": _normalizer,
    "LinearRegressor": _linear_regressor,
    "LinearClassifier": _linear_classifier,
}
