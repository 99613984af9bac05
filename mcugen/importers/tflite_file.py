"""A dense network of floats in a TensorFlow Lite (LiteRT) file."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from mcugen import limits
from mcugen.errors import McugenError, optional
from mcugen.importers import dense
from mcugen.importers.dense import Operand, Tensor, UnsupportedError, constant, varying
from mcugen.importers.options import ImportOptions
from mcugen.importers.source import Source
from mcugen.support.arrays import Floats
from mcugen.support.terminal import listing

_TYPES = {"FLOAT32": "<f4", "FLOAT16": "<f2", "INT32": "<i4", "INT64": "<i8"}  # whole numbers are shapes


def read_tflite(content: bytes, options: ImportOptions) -> Source:
    schema = optional("ai_edge_litert.schema_py_generated", "tflite", "Reading a .tflite file")
    model = schema.Model.GetRootAs(content)
    graph = model.Subgraphs(0)
    limits.check(graph.OperatorsLength(), limits.IMPORT_OPERATIONS, "operations in a network")
    limits.check(graph.TensorsLength(), 4 * limits.IMPORT_OPERATIONS, "tensors in a network")
    operators = [schema.OperatorT.InitFromObj(graph.Operators(k)) for k in range(graph.OperatorsLength())]
    kinds = [_kind(schema, model.OperatorCodes(each.opcodeIndex)) for each in operators]
    values = _constants(schema, model, graph)
    if unknown := sorted(set(kinds) - set(_OPERATIONS)):
        raise McugenError(f"Cannot import LiteRT's {listing(unknown)}. {dense.TAKEN}")
    if (graph.InputsLength(), graph.OutputsLength()) != (1, 1):
        raise McugenError("Cannot import a network with several input or output tensors. Join them.")
    shape = graph.Tensors(graph.Inputs(0)).ShapeAsNumpy().tolist()
    values[graph.Inputs(0)] = Tensor.inputs(dense.batch_and_width(shape)[1])
    for kind, operator in zip(kinds, operators, strict=True):
        try:
            operands = [values[position] for position in operator.inputs if position >= 0]
            result = _OPERATIONS[kind](operator.builtinOptions, *operands)
            values[operator.outputs[0]] = _fused(schema, operator.builtinOptions, result)
        except UnsupportedError as error:
            raise McugenError(f"Cannot import this network's {kind}: {error}.") from error
    return dense.network_source(varying(values[graph.Outputs(0)]), options, "LiteRT", _runner(content, shape))


def _name(enumeration: type, code: int) -> str:
    return next((name for name, value in vars(enumeration).items() if value == code), str(code))


def _kind(schema: ModuleType, operator: Any) -> str:
    """Older files hold an operator's code in a field of one byte."""
    return _name(schema.BuiltinOperator, max(operator.BuiltinCode(), operator.DeprecatedBuiltinCode()))


def _constants(schema: ModuleType, model: Any, graph: Any) -> dict[int, Operand]:
    constants: dict[int, Operand] = {}
    for position in range(graph.TensorsLength()):
        tensor = graph.Tensors(position)
        kind, buffer = _name(schema.TensorType, tensor.Type()), model.Buffers(tensor.Buffer())
        if kind not in _TYPES:
            raise McugenError(
                f"Cannot import a quantised network: it holds {kind} tensors. Convert it without "
                "optimizations; mcugen does its own rounding to integers, and proves a bound on it."
            )
        if buffer.DataLength():
            numbers = buffer.DataAsNumpy().view(_TYPES[kind])
            constants[position] = numbers.reshape(tensor.ShapeAsNumpy() if tensor.ShapeLength() else ())
    numbers_in_all = sum(constant(each).size for each in constants.values())
    limits.check(numbers_in_all, limits.IMPORT_CONSTANTS, "numbers in a network's file")
    return constants


def _fused(schema: ModuleType, settings: Any, result: Operand) -> Operand:
    """An operator may carry an activation of its own."""
    kind = _name(schema.ActivationFunctionType, getattr(settings, "fusedActivationFunction", 0))
    if kind != "NONE" and kind not in _OPERATIONS:
        raise UnsupportedError(f"it ends in {kind}")
    return result if kind == "NONE" else _OPERATIONS[kind](None, result)


def _runner(content: bytes, shape: list[int]) -> Callable[[Floats], Floats]:
    """LiteRT's own answers, a batch of the file's size at a time."""
    litert = optional("ai_edge_litert.interpreter", "tflite", "Checking a .tflite file")
    batch, _ = dense.batch_and_width(shape)
    plain = litert.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES  # a delegate prints a line of its own
    interpreter = litert.Interpreter(model_content=content, experimental_op_resolver_type=plain)
    interpreter.allocate_tensors()
    first, last = interpreter.get_input_details()[0], interpreter.get_output_details()[0]

    def run_batch(rows: Floats) -> Any:
        interpreter.set_tensor(first["index"], rows.astype(first["dtype"]).reshape(shape))
        interpreter.invoke()
        return interpreter.get_tensor(last["index"])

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
    "DEQUANTIZE": lambda _, value: constant(value).astype(np.float64),  # weights stored as float16
    # One row's values are held flat, so no shape matters, nor the operators that work one out.
    **dict.fromkeys(["RESHAPE", "SQUEEZE", "EXPAND_DIMS"], lambda _, value, *shape: varying(value)),
    "SHAPE": lambda _, value: np.array([1]),
    **dict.fromkeys(["STRIDED_SLICE", "PACK"], lambda _, value, *others: constant(value)),
}
