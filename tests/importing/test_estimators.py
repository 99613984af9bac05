"""Converted models against scikit-learn's own answers, and what is refused."""

import copy

import numpy as np
import pandas as pd
import pytest
import skops.io
from fitted import ESTIMATORS, simulated
from sklearn import linear_model as lm
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    Normalizer,
    PolynomialFeatures,
    RobustScaler,
    StandardScaler,
)
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from mcugen import McugenError, export, from_sklearn, import_model
from mcugen.importers import sklearn_steps
from mcugen.model.metrics import usual_gap

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
X, Y = simulated()


def assert_same_answers(estimator, x):
    """On new readings, beyond those that the import checked itself on."""
    model = from_sklearn(estimator, x)
    fresh = x + np.random.default_rng(1).normal(0, 0.3, x.shape) * np.asarray(x).std(axis=0)
    expected = estimator.predict(fresh)
    if model.classes:
        assert list(estimator.classes_[model.classify(fresh)]) == list(expected)
    else:
        expected = expected.reshape(len(x), -1)
        np.testing.assert_allclose(model.scores(fresh), expected, rtol=0, atol=1e-7 * np.ptp(expected))
    return model


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("name", ESTIMATORS)
def test_each_estimator_gives_scikit_learns_answers(name):
    assert assert_same_answers(*ESTIMATORS[name]()).input_names == ["t", "rh", "adc"]


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(
    "steps",
    [
        [StandardScaler(with_mean=False), StandardScaler(with_std=False)],
        [RobustScaler(with_centering=False), RobustScaler(with_scaling=False)],
        [StandardScaler(copy=False), None, MinMaxScaler((2, 5)), MaxAbsScaler()],
        [MinMaxScaler(), PolynomialFeatures((2, 3), include_bias=False)],
        [StandardScaler(), PolynomialFeatures(2), PCA(5, whiten=True), PolynomialFeatures(2)],
        [PCA(2), RobustScaler()],
    ],
    ids=lambda steps: "-".join(type(step).__name__ for step in steps),
)
def test_steps_take_any_options_and_order(steps, dtype):
    pipeline = make_pipeline(*steps, lm.Ridge()).fit(X.to_numpy(dtype, copy=True), Y["curve"])
    model = from_sklearn(pipeline, X)
    np.testing.assert_allclose(model.scores(X)[:, 0], pipeline.predict(X.to_numpy(copy=True)), atol=1e-9)


def test_a_pipeline_that_passes_data_frames_converts():
    pipeline = make_pipeline(StandardScaler(), PCA(), lm.Ridge()).set_output(transform="pandas")
    assert_same_answers(pipeline.fit(X, Y["line"]), X)


def test_sparse_weights_and_no_intercept_convert(tmp_path):
    estimator = lm.LogisticRegression(fit_intercept=False).fit(X, Y["three"]).sparsify()
    skops.io.dump(estimator, tmp_path / "m.skops")
    assert import_model(tmp_path / "m.skops", X) == assert_same_answers(estimator, X)


def test_a_subclass_that_answers_as_its_parent_converts():
    class Tuned(lm.Ridge):
        def fit(self, X, y):
            return super().fit(X, y, sample_weight=y)

    assert_same_answers(Tuned().fit(X, Y["line"]), X)


def test_the_model_keeps_its_error_against_y():
    pipeline, x = ESTIMATORS["two_outputs"]()
    errors = pipeline.predict(x) - Y["pair"]
    for inputs in (x, x.to_numpy()):
        model = from_sklearn(pipeline, inputs, Y["pair"], targets="level,flow")
        assert (model.input_names, model.output_names) == (["t", "rh", "adc"], ["level", "flow"])
        assert [each.rmse for each in model.outputs] == pytest.approx(np.sqrt(np.mean(errors**2, axis=0)))
        assert [each.worst for each in model.outputs] == pytest.approx(np.abs(errors).max(axis=0))
    assert f"RMSE {model.outputs[0].rmse:.4g}, worst" in export(model).text
    pipeline, x = ESTIMATORS["svc"]()
    model = from_sklearn(pipeline, x, pd.Series(Y["three"], name="move"))
    assert (model.output_names, model.classes.accuracy) == (["move"], pipeline.score(x, Y["three"]))
    with pytest.raises(McugenError, match="differ in length"):
        from_sklearn(pipeline, x, Y["three"][1:])


def test_a_leading_scaler_and_the_weights_stay_as_trained():
    pipeline, x = ESTIMATORS["lasso"]()
    model = from_sklearn(pipeline, x)
    assert (model.body.mean, model.body.std) == (tuple(pipeline[0].mean_), tuple(pipeline[0].scale_))
    assert model.body.layers[0].theta == ((pipeline[1].intercept_, *pipeline[1].coef_),)
    assert model.body.layers[0].theta[0][-1] == 0


def test_an_input_to_which_pca_gives_no_weight_stays_an_input():
    x = X.assign(supply=5.0)
    model = from_sklearn(make_pipeline(StandardScaler(), PCA(2), lm.Ridge()).fit(x, Y["line"]), x)
    assert (model.input_names, model.theta[4]) == (list(x), 0)


def test_products_of_inputs_far_from_zero_keep_their_digits():
    far = X + 1e6
    pipeline = make_pipeline(PCA(whiten=True), PolynomialFeatures(4), lm.Ridge()).fit(far, Y["curve"])
    assert assert_same_answers(pipeline, far).body.mean == pytest.approx(list(far.mean()))


def test_outputs_have_the_span_of_the_predictions_and_no_errors():
    pipeline, x = ESTIMATORS["two_outputs"]()
    outputs = from_sklearn(pipeline, x).outputs
    assert [(each.name, each.rmse) for each in outputs] == [("prediction1", None), ("prediction2", None)]
    assert [each.max for each in outputs] == pytest.approx(pipeline.predict(x).max(axis=0))


@pytest.mark.parametrize(
    ("name", "labels", "probability"),
    [
        ("logistic_two", ("0", "1"), "softmax"),
        ("mlp_three", ("idle", "run", "walk"), "softmax"),
        ("sgd_log", ("idle", "run", "walk"), "ovr"),
        ("sgd_hinge", ("0", "1"), None),
        ("svc", ("idle", "run", "walk"), None),
    ],
)
def test_classes_have_clean_labels_and_a_kind_of_probability(name, labels, probability):
    classes = from_sklearn(*ESTIMATORS[name]()).classes
    assert (classes.labels, classes.probability) == (labels, probability)


@pytest.mark.parametrize("loss", ["log_loss", "modified_huber"])
@pytest.mark.parametrize("target", ["two", "three"])
def test_sgd_on_raw_readings_converts_despite_its_huge_scores(loss, target):
    assert_same_answers(lm.SGDClassifier(loss=loss, random_state=0).fit(X, Y[target]), X)


@pytest.mark.parametrize(("gaps", "least"), [(range(1, 1000), 1), (range(-50, 2001), 3), ([0, 0], 0)])
def test_all_but_a_thousandth_of_the_rows_have_the_gap(gaps, least):
    scores = np.array([[0.0, max(gap, 0)] for gap in gaps])
    assert usual_gap(scores) == least


class Ridge(lm.Ridge):
    """A subclass under its parent's name, with other answers for readings that the check does not see."""

    def predict(self, X):
        return super().predict(X).clip(max=100)


@pytest.mark.parametrize(
    ("estimator", "target", "message"),
    [
        (KNeighborsRegressor(), "line", "Cannot import KNeighborsRegressor"),
        (SVR(), "line", r"SVR\(kernel='rbf'\)"),
        (SVC(kernel="linear"), "three", "SVC of over two classes"),
        (Ridge(), "line", r"Cannot import \S+\.Ridge, whose answers"),
        (GridSearchCV(lm.Ridge(), {"alpha": [1]}, cv=2, refit=False), "line", "refit=True"),
        (make_pipeline(FunctionTransformer(np.sin), lm.Ridge()), "line", "Cannot import the function sin"),
        (make_pipeline(FunctionTransformer(lambda x: x - x.mean()), lm.Ridge()), "line", "function <lambda>"),
        (make_pipeline(Normalizer(), lm.Ridge()), "line", "Cannot import Normalizer"),
        (make_pipeline(SimpleImputer(missing_values=20), lm.Ridge()), "line", "t = 20 for a missing reading"),
        (make_pipeline(PCA(), DecisionTreeRegressor(max_depth=1)), "line", "trees after a step that mixes"),
        (DecisionTreeClassifier(max_depth=1), "labels", "multilabel DecisionTreeClassifier"),
        (make_pipeline(MinMaxScaler(clip=True), lm.Ridge()), "line", r"MinMaxScaler\(clip=True\)"),
        (make_pipeline(StandardScaler(), "passthrough"), "line", "StandardScaler: the last step"),
        (MLPClassifier(hidden_layer_sizes=2, max_iter=1), "labels", "multilabel MLPClassifier"),
        (lm.RidgeClassifier(), "labels", "multilabel RidgeClassifier"),
        (MLPRegressor(hidden_layer_sizes=(2,) * 8, max_iter=1), "line", "Too many layers"),
        (MLPClassifier(hidden_layer_sizes=2, max_iter=1), "one", "fitted on one class"),
        (lm.Ridge(), None, "Ridge is not fitted"),
        (make_pipeline(PCA(), lm.Ridge()), None, "PCA is not fitted"),
        ("model.skops", None, "Cannot import builtins.str"),
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_what_is_unsupported_is_refused_by_name(estimator, target, message):
    if target:
        estimator.fit(X, {**Y, "one": np.ones(len(X)), "labels": Y["pair"] > [10, 1000]}[target])
    with pytest.raises(McugenError, match=message):
        from_sklearn(estimator, X)


@pytest.mark.parametrize(
    ("inputs", "steps", "message"),
    [
        (100, [PolynomialFeatures(2)], "Too many terms from PolynomialFeatures: 5,150"),
        (100, [PCA(2), PolynomialFeatures(3)], "Too many terms from PolynomialFeatures: 176,850"),
        (60, [PCA(40), PolynomialFeatures(2)], "Too many products to expand"),
        (1, [PolynomialFeatures(5), PolynomialFeatures(5)], "Too many powers"),
    ],
)
def test_a_huge_expansion_is_refused_before_it_starts(inputs, steps, message, monkeypatch):
    x = np.random.default_rng(0).uniform(-1, 1, (50, inputs))
    pipeline = make_pipeline(*steps, lm.Ridge()).fit(x, x[:, 0])
    if inputs > 1:
        monkeypatch.delattr(sklearn_steps, "multiply")
    with pytest.raises(McugenError, match=message):
        from_sklearn(pipeline, x)


@pytest.mark.parametrize(
    ("name", "method", "change", "answers"),
    [
        ("ridge", "predict", lambda y: y + 1e-4, "predictions"),
        ("svc", "predict", np.flip, "classes"),
        ("svc", "decision_function", lambda y: y * 1.001, "scores"),
        ("mlp_three", "predict_proba", np.sqrt, "probabilities"),
    ],
)
def test_an_estimator_that_answers_differently_is_refused(name, method, change, answers):
    pipeline, x = copy.deepcopy(ESTIMATORS[name]())
    own = getattr(pipeline[-1], method)
    setattr(pipeline[-1], method, lambda x: change(own(x)))
    with pytest.raises(McugenError, match=f"does not reproduce scikit-learn's own {answers}"):
        from_sklearn(pipeline, x)


@pytest.mark.parametrize("weights", [np.array([1, np.nan, 1]), np.ones(2), None])
def test_damaged_weights_get_a_message(weights):
    estimator, x = copy.deepcopy(ESTIMATORS["linear"]())
    estimator.coef_ = weights
    with pytest.raises(McugenError, match="damaged"):
        from_sklearn(estimator, x)
