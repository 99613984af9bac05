"""Networks and linear models from ONNX, .tflite and plain arrays, against their libraries on compiled C.

`networks/make.py` wrote the files of PyTorch and Keras, and recorded those libraries' answers.
"""

import itertools
import json
from pathlib import Path

import numpy as np
import onnx
import pytest
import skl2onnx
from fitted import ESTIMATORS, simulated
from sklearn import linear_model as lm
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from mcugen import McugenError, McugenWarning, from_layers, import_model

FOLDER = Path(__file__).parent / "networks"
RECORDS = [json.loads((FOLDER / f"{maker}.json").read_text()) for maker in ("pytorch", "keras")]
ROWS = np.array(RECORDS[0]["rows"])
ANSWERS = {name: np.array(rows) for record in RECORDS for name, rows in record["answers"].items()}
X, Y = simulated()


@pytest.mark.parametrize("name", sorted(set(ANSWERS) - {"keras_sigmoid.onnx"}))
def test_a_file_gives_its_makers_answers(name, on_c):
    model = import_model(FOLDER / name, ROWS, task="classification" if "logits" in name else None)
    expected = ANSWERS[name]
    assert (model.classes is None) == ("regression" in name)
    if model.classes:
        shares = np.exp(expected) if name.startswith("torch") else expected
        shares = np.hstack([1 - shares, shares]) if shares.shape[1] == 1 else shares
        expected = shares.argmax(axis=1)
        allowed = 1e-3 if "float16" in name else 1e-5
        np.testing.assert_allclose(model.probabilities(ROWS), (shares.T / shares.sum(axis=1)).T, atol=allowed)
    else:
        np.testing.assert_allclose(model.scores(ROWS), expected, rtol=1e-5, atol=1e-5)
    if "script" not in name:  # the same network as its twin from PyTorch's newer exporter
        on_c(model, ROWS, expected, fixed=False)


def test_options_say_what_a_networks_outputs_are():
    sigmoid = import_model(FOLDER / "keras_sigmoid.tflite", ROWS, task="regression")
    np.testing.assert_allclose(sigmoid.scores(ROWS), ANSWERS["keras_sigmoid.tflite"], atol=1e-5)
    logits = FOLDER / "torch_logits.onnx"
    assert import_model(logits, ROWS, classes="idle,walk,run").classes.labels == ("idle", "walk", "run")
    with pytest.raises(McugenError, match=r"each output: 3, not 1.*--classes"):
        import_model(logits, ROWS, targets="move")
    with pytest.raises(McugenError, match="one label for each class: 3, not 2"):
        import_model(logits, ROWS, classes="off,on")


def test_weights_in_a_file_beside_the_network(tmp_path):
    network = onnx.load(FOLDER / "torch_regression.onnx")
    onnx.save(network, tmp_path / "n.onnx", save_as_external_data=True, location="n.data", size_threshold=60)
    assert import_model(tmp_path / "n.onnx", ROWS) == import_model(FOLDER / "torch_regression.onnx", ROWS)
    (tmp_path / "n.data").unlink()
    with pytest.raises(McugenError, match=r"n\.data"):
        import_model(tmp_path / "n.onnx", ROWS)


def through_onnx(estimator, example, folder):
    (folder / "m.onnx").write_bytes(skl2onnx.to_onnx(estimator, example).SerializeToString())
    return folder / "m.onnx"


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        *((name, np.float32) for name in ("pca", "mlp_tanh", "ridge_classifier", "mlp_two", "mlp_three")),
        *itertools.product(["two_outputs", "logistic_two", "logistic_three"], [np.float32, np.float64]),
    ],
)
def test_skl2onnx_files_give_scikit_learns_answers(name, dtype, tmp_path, on_c):
    estimator, x = ESTIMATORS[name]()
    model = import_model(through_onnx(estimator, x.to_numpy(dtype)[:1], tmp_path), x)
    expected = estimator.predict(x)
    if model.classes:
        assert model.classes.labels == (
            ("idle", "run", "walk") if len(estimator.classes_) > 2 else ("0", "1")
        )
        without = name == "ridge_classifier" or (name, dtype) == ("logistic_two", np.float64)
        assert (model.classes.probability is None) == without
        expected = np.searchsorted(estimator.classes_, expected)
        np.testing.assert_array_equal(model.classify(x), expected)
        if model.classes.probability:
            np.testing.assert_allclose(model.probabilities(x), estimator.predict_proba(x), atol=1e-4)
    else:
        np.testing.assert_allclose(model.scores(x).squeeze(), expected, rtol=1e-4)
    if dtype is np.float32 and name in ("pca", "logistic_three"):
        on_c(model, x[:50], expected[:50])


def test_a_data_frames_columns_are_found_by_name(tmp_path):
    x = X.rename(columns={"rh": "rh %"}).astype(np.float32)
    columns = make_column_transformer((StandardScaler(), [2, 0]), remainder="passthrough")
    pipeline = make_pipeline(columns, SimpleImputer(), lm.Ridge()).fit(x, Y["line"])
    with pytest.warns(McugenWarning, match="The Imputer is left out"):
        model = import_model(through_onnx(pipeline, x[:1], tmp_path), x.iloc[:, ::-1])
    assert model.input_names == list(x)
    np.testing.assert_allclose(model.scores(x)[:, 0], pipeline.predict(x), rtol=1e-4)


def test_what_is_unsupported_is_refused_by_name(tmp_path):
    forest = RandomForestRegressor(1, max_depth=1).fit(X, Y["line"])
    for path, message in [
        (through_onnx(forest, X.to_numpy(np.float32)[:1], tmp_path), "ONNX's TreeEnsembleRegressor"),
        (FOLDER / "keras_sigmoid.onnx", "Keras left the numbers of its Normalization layer out"),
    ]:
        with pytest.raises(McugenError, match=message):
            import_model(path, ROWS)


@pytest.mark.parametrize(
    ("name", "kind"), [("torch_logits.onnx", "ONNX"), ("keras_softmax.tflite", "tflite")]
)
def test_a_truncated_file_is_named_by_its_content(name, kind, tmp_path):
    (tmp_path / "m.skops").write_bytes((FOLDER / name).read_bytes()[:900])
    with pytest.raises(McugenError, match=f"{kind} file does, but is truncated"):
        import_model(tmp_path / "m.skops", ROWS)


def test_plain_arrays_give_numpys_answers(on_c):
    random = np.random.default_rng(0)
    first, bias, last = random.normal(size=(4, 3)), random.normal(size=4), random.normal(size=(2, 4))
    mean, std = ROWS.mean(axis=0), ROWS.std(axis=0)
    expected = np.maximum((ROWS - mean) / std @ first.T + bias, 0) @ last.T
    model = from_layers([(first, bias, "relu"), (last, None, None)], ROWS, mean=mean, std=std)
    on_c(model, ROWS, expected)
    classifier = from_layers([(first, bias, "relu"), (last, None, "softmax")], ROWS, mean=mean, std=std)
    np.testing.assert_array_equal(classifier.classify(ROWS), expected.argmax(axis=1))
    for layers, message in [
        ([(first.T, bias, "relu")], "layer 1: it has 4 biases for 3 rows.*transpose"),
        ([(first, bias, "relu"), (last.T, None, None)], "layer 2: its weights do not match"),
        ([(first, bias, "gelu")], "no activation 'gelu'"),
        ([first, last], "list of .weights, biases, activation"),
    ]:
        with pytest.raises(McugenError, match=message):
            from_layers(layers, ROWS)
