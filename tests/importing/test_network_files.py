"""Quantised .tflite files, and networks' files that their own runtimes lay out or number in newer ways."""

import json
import re
from pathlib import Path

import flatbuffers
import numpy as np
import onnx
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

from mcugen import McugenError, McugenWarning, import_model

FOLDER = Path(__file__).parent / "networks"
KERAS = json.loads((FOLDER / "keras.json").read_text())
ROWS = np.array(KERAS["rows"])


def unpacked(name):
    return schema.ModelT.InitFromPackedBuf((FOLDER / name).read_bytes())


def packed(network):
    builder = flatbuffers.Builder()
    builder.Finish(network.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def interpreted(content):
    interpreter = Interpreter(model_content=content)
    interpreter.allocate_tensors()
    (first,), (last,) = interpreter.get_input_details(), interpreter.get_output_details()
    rows = []
    for row in ROWS:
        interpreter.set_tensor(first["index"], row[None].astype(np.float32))
        interpreter.invoke()
        rows.append(interpreter.get_tensor(last["index"])[0])
    return np.array(rows)


def imported(content, folder):
    """The model, and the largest difference that its warning states."""
    (folder / "m.tflite").write_bytes(content)
    with pytest.warns(McugenWarning, match="quantised") as said:
        model = import_model(folder / "m.tflite", ROWS)
    return model, float(re.search(r"differ by up to (\S+)", str(said[0].message))[1])


def test_an_int8_network_is_read_as_real_numbers_and_its_distance_is_reported(tmp_path, on_c):
    content = (FOLDER / "keras_int8.tflite").read_bytes()
    model, stated = imported(content, tmp_path)
    second_class = model.probabilities(ROWS)[:, 1:]
    assert stated == pytest.approx(abs(second_class - interpreted(content)).max(), abs=0.004)
    before_quantising = np.array(KERAS["answers"]["keras_float16.tflite"])
    np.testing.assert_allclose(second_class, before_quantising, atol=0.03)
    on_c(model, ROWS, model.classify(ROWS))


def test_a_network_whose_input_and_output_are_int8_too(tmp_path):
    network = unpacked("keras_int8.tflite")
    with_floats, stated = imported(packed(network), tmp_path)
    (graph,) = network.subgraphs
    quantize, *graph.operators, dequantize = graph.operators
    graph.inputs, graph.outputs, network.signatureDefs = quantize.outputs, dequantize.inputs, None
    model, stated_now = imported(packed(network), tmp_path)
    assert model.body == with_floats.body and stated_now == pytest.approx(stated, abs=0.01)


def test_a_relu_that_only_the_range_of_the_integers_implies(tmp_path):
    network = unpacked("keras_int8.tflite")
    explicit, _ = imported(packed(network), tmp_path)
    settings = [each.builtinOptions for each in network.subgraphs[0].operators]
    fused = [each for each in settings if getattr(each, "fusedActivationFunction", 0)]
    for each in fused:
        each.fusedActivationFunction = schema.ActivationFunctionType.NONE
    implied, _ = imported(packed(network), tmp_path)
    assert fused and implied.scores(ROWS) == pytest.approx(explicit.scores(ROWS))


def test_buffers_that_lie_after_the_flatbuffer(tmp_path):
    network, start, tail = unpacked("keras_regression.tflite"), 1 << 14, b""
    for buffer in (network.buffers[each.buffer] for each in network.subgraphs[0].tensors):
        if buffer.data is not None:
            data, buffer.data = bytes(buffer.data), None
            buffer.offset, buffer.size = start + len(tail), len(data)
            tail += data + bytes(-len(data) % 16)
    (tmp_path / "m.tflite").write_bytes(packed(network).ljust(start, b"\0") + tail)
    scores = import_model(tmp_path / "m.tflite", ROWS).scores(ROWS)
    np.testing.assert_allclose(scores, KERAS["answers"]["keras_regression.tflite"], rtol=1e-5, atol=1e-5)


def test_an_operator_from_a_newer_converter_gets_a_message_about_versions(tmp_path):
    network = unpacked("keras_regression.tflite")
    for code in network.operatorCodes:
        code.version = 99
    (tmp_path / "m.tflite").write_bytes(packed(network))
    with pytest.raises(McugenError, match=r"^ai-edge-litert \S+ cannot run this file. If a newer version"):
        import_model(tmp_path / "m.tflite", ROWS)


@pytest.mark.parametrize("newer", ["opset", "ir_version"])
def test_an_onnx_file_that_is_newer_than_its_runtime_gets_a_message_about_versions(newer, tmp_path):
    network = onnx.load(FOLDER / "keras_regression.onnx")
    if newer == "opset":
        next(each for each in network.opset_import if not each.domain).version = 99
    else:
        network.ir_version = 30
    onnx.save(network, tmp_path / "m.onnx")
    with pytest.raises(McugenError, match=r"^The file has IR version .*Upgrade onnxruntime"):
        import_model(tmp_path / "m.onnx", ROWS)
