"""A dense network in a TensorFlow Lite (LiteRT) file. Quantised weights become real numbers."""

from collections.abc import Callable
from dataclasses import replace
from importlib.metadata import version
from types import ModuleType
from typing import Any

import numpy as np

from mcugen import limits
from mcugen.errors import McugenError, optional
from mcugen.importers import dense
from mcugen.importers.dense import Operand, Tensor, UnsupportedError, constant, varying
from mcugen.importers.options import ImportOptions
from mcugen.importers.source import Source, explained
from mcugen.support.arrays import Floats
from mcugen.support.terminal import listing

_QUANTISED = {"INT8": "i1", "UINT8": "u1", "INT16": "<i2"}
_TYPES = {"FLOAT32": "<f4", "FLOAT16": "<f2", "INT32": "<i4", "INT64": "<i8", **_QUANTISED}


def read_tflite(content: bytes, options: ImportOptions) -> Source:
    schema = optional("ai_edge_litert.schema_py_generated", "tflite", "Reading a .tflite file")
    model = schema.Model.GetRootAs(content)
    graph = model.Subgraphs(0)
    limits.check(graph.OperatorsLength(), limits.IMPORT_OPERATIONS, "operations in a network")
    limits.check(graph.TensorsLength(), 4 * limits.IMPORT_OPERATIONS, "tensors in a network")
    operators = [schema.OperatorT.InitFromObj(graph.Operators(k)) for k in range(graph.OperatorsLength())]
    kinds = [_kind(schema, model.OperatorCodes(each.opcodeIndex)) for each in operators]
    tensors = [schema.TensorT.InitFromObj(graph.Tensors(k)) for k in range(graph.TensorsLength())]
    types = [_name(schema.TensorType, each.type) for each in tensors]
    values = _constants(content, model, tensors, types)
    if unknown := sorted(set(kinds) - set(_OPERATIONS)):
        raise McugenError(f"Cannot import LiteRT's {listing(unknown)}. {dense.TAKEN}")
    if (graph.InputsLength(), graph.OutputsLength()) != (1, 1):
        raise McugenError("Cannot import a network with several input or output tensors. Join them.")
    shape = graph.Tensors(graph.Inputs(0)).ShapeAsNumpy().tolist()
    values[graph.Inputs(0)] = Tensor.inputs(dense.batch_and_width(shape)[1])
    layers = [each for kind, each in zip(kinds, operators, strict=True) if kind == "FULLY_CONNECTED"]
    between_layers = {each.inputs[0] for each in layers} & {each.outputs[0] for each in layers}
    for kind, operator in zip(kinds, operators, strict=True):
        position = operator.outputs[0]
        rectified = position in between_layers and _starts_at_zero(tensors[position], types[position])
        try:
            operands = [values[each] for each in operator.inputs if each >= 0]
            result = _OPERATIONS[kind](operator.builtinOptions, *operands)
            values[position] = _fused(schema, operator.builtinOptions, result, rectified)
        except UnsupportedError as error:
            raise McugenError(f"Cannot import this network's {kind}: {error}.") from error
    source = dense.network_source(
        varying(values[graph.Outputs(0)]), options, "LiteRT", _runner(content, shape)
    )
    return source if _QUANTISED.keys().isdisjoint(types) else replace(source, agreement=None)


def _name(enumeration: type, code: int) -> str:
    return next((name for name, value in vars(enumeration).items() if value == code), str(code))


def _kind(schema: ModuleType, operator: Any) -> str:
    """Older files hold an operator's code in a field of one byte."""
    return _name(schema.BuiltinOperator, max(operator.BuiltinCode(), operator.DeprecatedBuiltinCode()))


def _constants(content: bytes, model: Any, tensors: list[Any], types: list[str]) -> dict[int, Operand]:
    stored = {}
    for position, (tensor, kind) in enumerate(zip(tensors, types, strict=True)):
        if kind not in _TYPES:
            raise McugenError(
                f"Cannot import a network that holds {kind} tensors. Convert it to float32, float16 or int8."
            )
        if len(data := _bytes_of(content, model.Buffers(tensor.buffer))):
            stored[position] = data.view(_TYPES[kind]).reshape(() if tensor.shape is None else tensor.shape)
    numbers_in_all = sum(each.size for each in stored.values())
    limits.check(numbers_in_all, limits.IMPORT_CONSTANTS, "numbers in a network's file")
    return {position: _real(numbers, tensors[position].quantization) for position, numbers in stored.items()}


def _bytes_of(content: bytes, buffer: Any) -> Any:
    """A buffer lies within the flatbuffer, or after it. An offset of 1 is only a placeholder."""
    if buffer.Offset() > 1:
        return np.frombuffer(content, np.uint8, buffer.Size(), buffer.Offset())
    return buffer.DataAsNumpy() if buffer.DataLength() else ()


def _real(numbers: Any, quantization: Any) -> Any:
    """What integers stand for. There is one scale for them all, or one for each neuron."""
    if numbers.dtype.kind == "f" or quantization is None or quantization.scale is None:
        return numbers
    shape = [-1 if axis == quantization.quantizedDimension else 1 for axis in range(numbers.ndim)]
    zeros = 0 if quantization.zeroPoint is None else quantization.zeroPoint
    scale, zero = (
        np.reshape(each, shape if np.size(each) > 1 else ()) for each in (quantization.scale, zeros)
    )
    return (numbers.astype(np.float64) - zero) * scale


def _starts_at_zero(tensor: Any, kind: str) -> bool:
    """Whether a tensor's integers hold nothing negative. A converter may then leave out a ReLU before it."""
    zeros = getattr(tensor.quantization, "zeroPoint", None)
    return kind in _QUANTISED and zeros is not None and bool(np.all(zeros == np.iinfo(_TYPES[kind]).min))


def _fused(schema: ModuleType, settings: Any, result: Operand, rectified: bool) -> Operand:
    """An operator may carry an activation of its own."""
    kind = _name(schema.ActivationFunctionType, getattr(settings, "fusedActivationFunction", 0))
    kind = "RELU" if kind == "NONE" and rectified else kind
    if kind != "NONE" and kind not in _OPERATIONS:
        raise UnsupportedError(f"it ends in {kind}")
    return result if kind == "NONE" else _OPERATIONS[kind](None, result)


def _runner(content: bytes, shape: list[int]) -> Callable[[Floats], Floats]:
    """LiteRT's own answers, a batch of the file's size at a time."""
    litert = optional("ai_edge_litert.interpreter", "tflite", "Checking a .tflite file")
    batch, _ = dense.batch_and_width(shape)
    plain = litert.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES  # a delegate prints a line of its own
    installed = f"ai-edge-litert {version('ai-edge-litert')}"
    with explained(f"{installed} cannot run this file. If a newer version wrote it, upgrade"):
        interpreter = litert.Interpreter(model_content=content, experimental_op_resolver_type=plain)
        interpreter.allocate_tensors()
    first, last = interpreter.get_input_details()[0], interpreter.get_output_details()[0]

    def run_batch(rows: Floats) -> Any:
        scale, zero = first["quantization"]  # a scale of 0 means that there is none
        if scale:
            holds = np.iinfo(first["dtype"])
            rows = np.clip(np.rint(rows / scale) + zero, holds.min, holds.max)
        interpreter.set_tensor(first["index"], rows.astype(first["dtype"]).reshape(shape))
        interpreter.invoke()
        scale, zero = last["quantization"]
        return (interpreter.get_tensor(last["index"]).astype(np.float64) - zero) * (scale or 1)

    return lambda x: dense.in_batches(run_batch, x, batch)


# ---- the operations: each takes an operator's settings, and then its operands ----


def _fully_connected(_: Any, value: Operand, weights: Operand, biases: Operand | None = None) -> Tensor:
    sums = varying(value).weighted(constant(weights))
    return sums if biases is None else sums.shifted(constant(biases))


_OPERATIONS: dict[str, Callable[..., Operand]] = {
    "FULLY_CONNECTED": _fully_connected,
    "ADD": lambda _, left, right: dense.add(left, right),
    "SUB": lambda _, left, right: dense.subtract(left, right),
    "MUL": lambda _, left, right: dense.multiply(left, right),
    "DIV": lambda _, left, right: dense.divide(left, right),
    "RELU": dense.activating("relu"),
    "RELU6": dense.activating("relu6"),
    "TANH": dense.activating("tanh"),
    "LOGISTIC": dense.activating("sigmoid"),
    "LOG_SOFTMAX": dense.activating("log_softmax"),
    "SOFTMAX": lambda settings, value: varying(value).scaled(settings.beta).ended("softmax"),
    "LEAKY_RELU": lambda settings, value: varying(value).leaky(settings.alpha),
    "PRELU": lambda _, value, slopes: varying(value).leaky(constant(slopes)),
    # Constants are real numbers already, and the network's values stay so.
    **dict.fromkeys(["QUANTIZE", "DEQUANTIZE"], lambda _, value: value),
    # One row's values are held flat, so no shape matters, nor the operators that work one out.
    **dict.fromkeys(["RESHAPE", "SQUEEZE", "EXPAND_DIMS"], lambda _, value, *shape: varying(value)),
    "SHAPE": lambda _, value: np.array([1]),
    **dict.fromkeys(["STRIDED_SLICE", "PACK"], lambda _, value, *others: constant(value)),
}
