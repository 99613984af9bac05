"""Trees from scikit-learn, XGBoost and LightGBM reach their library's leaves, in Python and in compiled C."""

import json
import re
import sys

import lightgbm
import numpy as np
import pytest
import skops.io
import xgboost
from fitted import simulated
from sklearn import ensemble
from sklearn.base import is_classifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, RobustScaler, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from mcugen import McugenError, McugenWarning, from_sklearn, import_model, load

X, Y = simulated()
X = X.rename(columns={"rh": "rh %"})
Y["numbered"] = np.unique(Y["three"], return_inverse=True)[1]
XGBOOST = {"n_estimators": 4, "max_depth": 3, "n_jobs": 1}
LIGHTGBM = {"n_estimators": 4, "num_leaves": 8, "n_jobs": 1, "verbose": -1}
LOG = FunctionTransformer(np.log1p)

MODELS = {
    "tree": (DecisionTreeClassifier(max_depth=4), "three"),
    "tree of two outputs": (DecisionTreeRegressor(max_depth=4), "pair"),
    "forest": (ensemble.RandomForestClassifier(5, max_depth=4), "two"),
    "extra trees": (ensemble.ExtraTreesRegressor(3, max_depth=4), "curve"),
    "boosting": (ensemble.GradientBoostingRegressor(n_estimators=5, loss="huber"), "curve"),
    "boosting classes": (ensemble.GradientBoostingClassifier(n_estimators=3), "three"),
    "histograms": (ensemble.HistGradientBoostingClassifier(max_iter=4), "two"),
    "scaled tree": (make_pipeline(MinMaxScaler(), DecisionTreeRegressor(max_depth=5)), "curve"),
    "scaled histograms": (
        make_pipeline(StandardScaler(), ensemble.HistGradientBoostingRegressor(max_iter=4)),
        "curve",
    ),
    "xgboost": (xgboost.XGBRegressor(**XGBOOST), "pair"),
    "xgboost two classes": (xgboost.XGBClassifier(**XGBOOST, base_score=0.3), "two"),
    "xgboost classes": (xgboost.XGBClassifier(**XGBOOST, num_parallel_tree=2), "numbered"),
    "xgboost dart": (xgboost.XGBRegressor(**XGBOOST, booster="dart", rate_drop=0.5), "curve"),
    "scaled xgboost": (make_pipeline(RobustScaler(), xgboost.XGBRegressor(**XGBOOST)), "curve"),
    "lightgbm": (lightgbm.LGBMRegressor(**LIGHTGBM), "curve"),
    "lightgbm two classes": (lightgbm.LGBMClassifier(**LIGHTGBM, sigmoid=0.7), "two"),
    "lightgbm classes": (lightgbm.LGBMClassifier(**LIGHTGBM), "three"),
    "lightgbm forest": (
        lightgbm.LGBMRegressor(**LIGHTGBM, boosting_type="rf", subsample=0.5, subsample_freq=1),
        "curve",
    ),
    "scaled lightgbm": (make_pipeline(LOG, MinMaxScaler(), lightgbm.LGBMRegressor(**LIGHTGBM)), "curve"),
}


def around_thresholds(model, near):
    """For each split, rows with its input at each of `near(threshold, decimals)`."""
    splits = {pair for tree in model.body.trees for pair in zip(tree.input, tree.threshold, strict=True)}
    frames = []
    for j, threshold in sorted(splits):
        readings = np.clip(
            near(threshold, model.inputs[j].decimals), model.inputs[j].min, model.inputs[j].max
        )
        frames.append(X.sample(4 * len(readings)).to_numpy(copy=True))
        frames[-1][:, j] = np.repeat(readings, 4)
    return type(X)(np.vstack(frames), columns=X.columns)


def last_bits(threshold, _):
    return [np.nextafter(threshold, -np.inf), threshold, np.nextafter(threshold, np.inf)]


def steps(threshold, decimals):
    return np.round(threshold + np.array([-1, 0, 1]) * 10.0**-decimals, decimals)


def assert_same_leaves(model, estimator):
    rows = around_thresholds(model, last_bits)
    if is_classifier(estimator):
        np.testing.assert_allclose(model.probabilities(rows), estimator.predict_proba(rows), atol=1e-6)
    else:
        np.testing.assert_allclose(model.scores(rows).squeeze(), estimator.predict(rows), rtol=1e-6)


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("name", MODELS)
def test_readings_at_a_threshold_reach_the_librarys_leaves(name, on_c):
    estimator, target = MODELS[name]
    model = from_sklearn(estimator.fit(X, Y[target]), X)
    assert model.input_names == list(X)
    assert_same_leaves(model, estimator)
    readings = around_thresholds(model, steps)
    expected = estimator.predict(readings)
    expected = np.searchsorted(estimator.classes_, expected) if model.classes else expected
    for fixed in (True, False) if name.startswith("scaled") else (True,):
        on_c(model, readings, expected, fixed=fixed)


def save(estimator, path):
    if hasattr(estimator, "booster_"):
        path.write_bytes(estimator.booster_.model_to_string().replace("\n", "\r\n").encode())  # as git may
    elif hasattr(estimator, "save_model"):
        estimator.save_model(path)
    else:
        skops.io.dump(estimator, path)
    return path


@pytest.mark.parametrize(
    "estimator",
    [
        xgboost.XGBClassifier(**XGBOOST),
        lightgbm.LGBMClassifier(**LIGHTGBM),
        ensemble.HistGradientBoostingClassifier(max_iter=3),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_a_file_of_trees_that_were_fitted_with_gaps(estimator, run, tmp_path):
    gappy = X.assign(t=X.t.mask(Y["numbered"] == 0))  # so that some splits part only the missing readings
    path = save(estimator.fit(gappy, Y["numbered"]), tmp_path / "trees.json")
    X.assign(move=Y["three"])[["move", "adc", "t", "rh %"]].to_csv(tmp_path / "x.csv", index=False)
    command = ("import", path, "--data", tmp_path / "x.csv", "--target", "move", "-o", tmp_path / "m.json")
    assert "classes are 0, 1, 2, but move holds idle, run, walk" in run(*command, status=2).stderr
    facts = json.loads(run(*command, "--classes", "idle,run,walk", "--json").stdout)
    assert facts["difference"] < 1e-5
    assert facts["accuracy"] == estimator.score(X, Y["numbered"])
    named = from_sklearn(estimator, X, Y["numbered"], classes=["idle", "run", "walk"])
    assert named.classes.accuracy == facts["accuracy"]
    assert_same_leaves(load(tmp_path / "m.json"), estimator)


@pytest.mark.parametrize("name", ["xgboost", "lightgbm"])
def test_a_boosters_file_needs_no_library(name, run, tmp_path, monkeypatch):
    estimator = MODELS[name][0].fit(X, Y["curve"])
    path = save(estimator, tmp_path / "trees.json")
    X.to_csv(tmp_path / "x.csv", index=False)
    with monkeypatch.context() as without:
        without.setitem(sys.modules, name, None)
        said = run("import", path, "--data", tmp_path / "x.csv", "-o", tmp_path / "m.json").stdout
    assert "Not compared with" in said
    assert_same_leaves(load(tmp_path / "m.json"), estimator)
    path.write_bytes(path.read_bytes()[:1500])
    with pytest.raises(McugenError, match=f"(?i){name} file does, but is truncated"):
        import_model(path, X)


@pytest.mark.parametrize(
    ("name", "field", "damaged"),
    [
        ("xgboost", r'"parents":\[(\d+),0', r'"parents":[\1,99999999'),
        ("xgboost", r'"left_children":\[1', '"left_children":[0'),
        ("xgboost", '"num_target":"1"', '"num_target":"-7"'),
        ("lightgbm", r"split_feature=\d", "split_feature=99999"),
        ("lightgbm", r"(right_child=.*)-8", r"\g<1>14"),  # past the splits, where mcugen keeps that leaf
    ],
)
def test_a_damaged_index_never_reaches_the_library(name, field, damaged, tmp_path):
    path = save(MODELS[name][0].fit(X, Y["curve"]), tmp_path / "trees.json")
    path.write_text(re.sub(field, damaged, path.read_text(), count=1))
    with pytest.raises(McugenError, match="not valid"):
        import_model(path, X)


def test_too_many_leaves_are_refused_before_the_file_is_parsed(tmp_path):
    (tmp_path / "m.json").write_text('{"learner": ' + '"num_nodes":"1001"' * 1000)
    with pytest.raises(McugenError, match="Too many numbers in the trees' leaves: 501,000"):
        import_model(tmp_path / "m.json", X)


def test_early_stopping_keeps_the_rounds_that_predict_uses(tmp_path):
    worsening = [(X, -Y["curve"])]
    estimator = xgboost.XGBRegressor(**XGBOOST, early_stopping_rounds=2)
    estimator.fit(X, Y["curve"], eval_set=worsening, verbose=False)
    for model in (from_sklearn(estimator, X), import_model(save(estimator, tmp_path / "m.json"), X)):
        assert len(model.body.trees) == estimator.best_iteration + 1 < 3
        assert_same_leaves(model, estimator)
    booster = estimator.get_booster()
    with pytest.warns(McugenWarning, match=r"save booster\[:1\]"):
        assert len(from_sklearn(booster, X).body.trees) == booster.num_boosted_rounds() > 2


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (xgboost.XGBRegressor(**XGBOOST, objective="count:poisson"), "objective count:poisson"),
        (ensemble.HistGradientBoostingRegressor(max_iter=1, loss="poisson"), r"answer is exp\(value\)"),
        (xgboost.XGBRegressor(n_estimators=1, booster="gblinear"), "gblinear"),
        (xgboost.XGBRegressor(**XGBOOST, enable_categorical=True), "categorical splits"),
        (lightgbm.LGBMRegressor(**LIGHTGBM), "categorical splits"),
        (lightgbm.LGBMRegressor(**LIGHTGBM, linear_tree=True), "linear_tree"),
        (lightgbm.LGBMRegressor(**LIGHTGBM, zero_as_missing=True), "zero_as_missing"),
        (lightgbm.LGBMRegressor(**LIGHTGBM, reg_sqrt=True), "objective regression sqrt"),
        (
            ensemble.HistGradientBoostingRegressor(max_iter=1, categorical_features=[3]),
            "categorical features",
        ),
        (ensemble.GradientBoostingRegressor(n_estimators=1, init=DecisionTreeRegressor()), "init=Decision"),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_what_is_unsupported_is_refused_by_name(estimator, message):
    x = X.assign(mode=Y["numbered"]).astype({"mode": "category"}) if "categorical" in message else X
    with pytest.raises(McugenError, match=message):
        from_sklearn(estimator.fit(x, Y["numbered"]), x)
