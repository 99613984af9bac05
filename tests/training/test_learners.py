"""Classifiers and networks, against scikit-learn used directly. The data is simulated."""

import re

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from mcugen import train


def clouds(labels, rows=120):
    random = np.random.default_rng(6)
    index = np.arange(rows) % len(labels)
    x = np.column_stack([1000 + 30 * np.cos(2 * index), 0.03 * np.sin(2 * index)])
    x += random.normal(size=x.shape) * [10, 0.01]
    return x, {"a": x[:, 0], "b": x[:, 1], "kind": np.array(labels)[index]}


@pytest.mark.parametrize("scaler", ["zscore", "none"])
@pytest.mark.parametrize("labels", [["on", "off"], ["left", "ahead", "right"], [10, 2, -1]])
@pytest.mark.parametrize(
    ("kind", "estimator"), [("logistic", LogisticRegression(C=0.5, tol=1e-9)), ("svm", LinearSVC(C=0.5))]
)
def test_linear_classifiers_are_scikit_learn_s(csv, kind, estimator, labels, scaler):
    x, columns = clouds(labels)
    model = train(csv(columns), "kind", model=kind, l2=2, scaler=scaler)
    reference = make_pipeline(StandardScaler(), estimator).fit(x, columns["kind"])
    assert model.classes.labels == tuple(map(str, sorted(labels)))
    scores = model.scores(x)[:, 1] if len(labels) == 2 else model.scores(x)
    assert scores == pytest.approx(reference.decision_function(x), abs=1e-3)
    assert model.classes.accuracy == pytest.approx(reference.score(x, columns["kind"]))
    assert model.classes.probability == ("softmax" if kind == "logistic" else None)
    assert model.classes.gap == pytest.approx(np.diff(np.sort(model.scores(x)))[:, -1].min())


def test_the_summary_sets_accuracy_beside_the_commonest_class(run, trained, csv):
    data = csv(clouds(["x", "y", "z", "x"])[1])
    result = trained(data, "--target=kind", "--model=logistic", "--test", data)
    assert result["baseline_accuracy"] == 0.5
    assert np.sum(result["confusion"], axis=1).tolist() == [60, 30, 30]
    assert result["cv_accuracy"] == np.trace(result["confusion"]) / 120
    assert result["test"]["accuracy"] == result["accuracy"]
    text = run("train", data, "--target=kind", "--model=logistic").stdout
    assert re.search("commonest class +50.00%", text)
    assert "Confusion matrix" in text


def test_labels_that_are_noise_or_rare_are_pointed_out(trained, csv):
    columns = clouds(["x", "y"])[1]
    columns["kind"] = ["typo", *np.random.default_rng(7).choice(["x", "y"], 119, p=[0.8, 0.2])]
    rare, weak = trained(csv(columns), "--target=kind", "--model=svm")["warnings"]
    assert "barely predicts" in weak
    assert "check: typo." in rare


def test_a_class_whose_rows_are_all_dropped_is_no_class(csv):
    columns = clouds(["x", "y", "z"])[1]
    columns["a"][columns["kind"] == "x"] = np.nan
    assert train(csv(columns), "kind", model="logistic").classes.labels == ("y", "z")


def test_a_network_learns_a_bend_in_the_target_s_units_and_is_seeded(csv):
    x = np.random.default_rng(8).uniform(-1, 1, (150, 2))
    y = np.column_stack([5e6 + 1e4 * abs(x[:, 0]), 1e-3 * x[:, 1]])
    data = csv({"a": x[:, 0], "b": x[:, 1], "big": y[:, 0], "small": y[:, 1]})
    model = train(data, "big,small", model="mlp", hidden="8,4", iterations=150)
    assert [(len(layer.theta), layer.activation) for layer in model.body.layers] == [
        (8, "relu"),
        (4, "relu"),
        (2, "identity"),
    ]
    rmse = np.sqrt(np.mean((model.scores(x) - y) ** 2, axis=0))
    assert rmse == pytest.approx([output.rmse for output in model.outputs])
    assert (rmse < 0.05 * y.std(axis=0)).all()
    assert train(data, ["big", "small"], model="mlp", hidden=[8, 4], iterations=150) == model


@pytest.mark.parametrize(
    ("labels", "task", "classes"),
    [
        (["a", "b"], None, True),
        ([1, 2, 3], None, True),
        ([1, 2, 3], "regression", False),
        ([0, 100, 500], None, False),
        ([0, 100, 500], "classification", True),
    ],
)
def test_what_a_network_predicts(csv, labels, task, classes):
    model = train(csv(clouds(labels)[1]), "kind", model="mlp", hidden=4, task=task, iterations=20)
    assert (model.classes is not None) == classes


def test_targets_of_the_wrong_sort(refused, csv, plane):
    assert "--model logistic" in refused(csv(clouds(["on", "off"])[1]), "--target=kind")
    assert "too many for classes" in refused(csv(plane), "--target=y", "--model=logistic")
    assert "nothing to learn" in refused(csv(clouds(["on"])[1]), "--target=kind", "--model=svm")
    other = csv(clouds(["on", "broken"])[1], "other.csv")
    message = refused(csv(clouds(["on", "off"])[1]), "--target=kind", "--model=svm", "--test", other)
    assert "line 3: the model has no class 'broken'" in message
