"""A header gives the library's own answers on the user's own array: as written, and in its own type."""

import json
import re
import zipfile

import lightgbm
import numpy as np
import pandas as pd
import pytest
import skops.io
import xgboost
from consumer import answers, first_few
from sklearn.datasets import load_diabetes
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, RobustScaler, StandardScaler

import mcugen
from mcugen import McugenError, McugenWarning, from_sklearn, import_model

pytestmark = pytest.mark.filterwarnings("ignore:X does not have valid feature names")

X, Y = load_diabetes(return_X_y=True, scaled=False)
XGBOOST = {"n_estimators": 8, "max_depth": 4, "n_jobs": 1}
LIGHTGBM = {"n_estimators": 8, "num_leaves": 12, "n_jobs": 1, "verbose": -1}
ESTIMATORS = {
    "scaled xgboost": lambda: make_pipeline(StandardScaler(), xgboost.XGBRegressor(**XGBOOST)),
    "histograms": lambda: HistGradientBoostingRegressor(max_iter=8, max_bins=32),
    "scaled forest": lambda: make_pipeline(MinMaxScaler(), RandomForestRegressor(6, max_depth=6)),
    "lightgbm": lambda: lightgbm.LGBMRegressor(**LIGHTGBM, max_bin=31),
    "logarithms": lambda: make_pipeline(
        FunctionTransformer(np.log1p), RobustScaler(), xgboost.XGBRegressor(**XGBOOST)
    ),
}
NAMES = [f"x{j}" for j in range(X.shape[1])]
ARRAYS = {
    "decimals": X,
    "float32": X.astype(np.float32),
    "endless digits": X / np.pi,
    "nine digits": (X * 3.14159).round(6),
    "a frame of two types": pd.DataFrame(X, columns=NAMES).astype(np.float32).astype({"x0": np.int16}),
    "int16": (X * 10).astype(np.int16),
}


def assert_header_gives(expected, model, x, folder, **options):
    header = mcugen.export(model, name="m", **options)
    got, _ = answers(folder, header, np.asarray(x, dtype=float))
    library_rounding = 1e-5 * abs(expected).max()
    assert abs(got[:, 0] - expected).max() <= header.contract.bounds[0] + library_rounding


@pytest.mark.parametrize(("name", "array"), first_few([(e, a) for e in ESTIMATORS for a in ARRAYS], 3))
def test_a_float_header_gives_the_librarys_answer_on_every_row(name, array, tmp_path, need):
    need("cc")
    x = ARRAYS[array]
    estimator = ESTIMATORS[name]().fit(x, Y)
    model = from_sklearn(estimator, x, Y)
    np.testing.assert_allclose(model.scores(x)[:, 0], estimator.predict(x), rtol=1e-5)
    assert_header_gives(estimator.predict(x), model, x, tmp_path, optimize="size")


def test_a_pipeline_of_float32_takes_a_fixed_headers_decimals_as_it_takes_the_users(tmp_path, need):
    need("cc")
    estimator = ESTIMATORS["scaled xgboost"]().fit(ARRAYS["float32"], Y)
    model = from_sklearn(estimator, ARRAYS["float32"])
    steps = [f"{name}=::0.0001" for name in model.input_names]
    assert_header_gives(estimator.predict(ARRAYS["float32"]), model, X, tmp_path, fixed=True, input=steps)


def test_the_difference_that_is_reported_is_that_on_the_users_array(run):
    x = (X + 3000).astype(np.float32)
    estimator = Ridge().fit(x, Y)
    result = mcugen.api.convert.conversion_of(
        lambda _: mcugen.importers.sklearn_pipeline.estimator_source(estimator), x, None, {}
    )
    real = abs(result.model.scores(x)[:, 0] - estimator.predict(x)).max()
    assert result.difference == pytest.approx(real, rel=0.5) and real > 1e-4


def test_rows_that_one_float32_holds_on_both_sides_are_named():
    x = np.repeat([0.0, 1000.00001, 1000.00002, 2000.0], 30)[:, None]
    estimator = HistGradientBoostingRegressor(max_iter=2).fit(x, np.repeat([0, 0, 9, 9], 30))
    with pytest.warns(McugenWarning, match=r"part c1 = 1000\.00001 from 1000\.00002, which are one float32"):
        model = from_sklearn(estimator, x)
    np.testing.assert_allclose(model.scores(x)[:, 0], estimator.predict(x))


def test_unseen_readings_that_float32_holds_exactly_keep_their_side(tmp_path, need):
    need("cc")
    volts = np.arange(1024)[:, None] * 5 / 1024
    estimator = HistGradientBoostingRegressor(max_iter=6, min_samples_leaf=2)
    estimator.fit(volts[::6], np.sin(9 * volts[::6, 0]))  # its thresholds are the readings halfway between
    assert_header_gives(estimator.predict(volts), from_sklearn(estimator, volts[::6]), volts, tmp_path)


# ---- what a file leaves out ----


def test_lightgbms_pandas_categories_are_not_taken_for_their_values(tmp_path):
    gains = np.resize([1, 2, 4, 8], 300)
    frame = pd.DataFrame({"gain": pd.Categorical(gains, ordered=True), "adc": np.arange(300)})
    estimator = lightgbm.LGBMRegressor(**LIGHTGBM).fit(frame, 50.0 * gains)
    estimator.booster_.save_model(tmp_path / "m.txt")
    with pytest.raises(McugenError, match=r"pandas categories \(1, 2, 4, 8\)"):
        import_model(tmp_path / "m.txt", frame.astype(int))
    with pytest.raises(McugenError, match="pandas categories"):
        from_sklearn(estimator.booster_, frame)


def test_zeros_that_xgboost_took_for_missing(tmp_path):
    x = np.resize([0.0, 1, 2, 3, 4], (200, 1))
    estimator = xgboost.XGBRegressor(**XGBOOST, missing=0).fit(x, np.where(x == 0, 9, x))
    with pytest.raises(McugenError, match="takes 0 for a missing reading, and the data has zeros in c1"):
        from_sklearn(estimator, x)
    with pytest.warns(McugenWarning, match="firmware must itself test for 0"):
        from_sklearn(estimator, x, missing=["0"])
    with pytest.raises(McugenError, match="missing=0 after steps that change its columns"):
        from_sklearn(make_pipeline(MinMaxScaler(), xgboost.XGBRegressor(**XGBOOST, missing=0)).fit(X, Y), X)

    estimator.save_model(path := tmp_path / "m.json")
    with pytest.warns(McugenWarning, match="zeros in c1.*missing=0 or on a sparse matrix"):
        import_model(path, x)
    document = json.loads(path.read_text())
    document["learner"]["attributes"]["scikit_learn"] = '{"missing": 0}'  # as before XGBoost 2.0
    path.write_text(json.dumps(document))
    with pytest.raises(McugenError, match="takes 0 for a missing reading"):
        import_model(path, x)


def test_xgboosts_softprob_of_two_classes():
    estimator = xgboost.XGBClassifier(**XGBOOST, objective="multi:softprob", num_class=2).fit(X, Y > 140)
    np.testing.assert_allclose(
        from_sklearn(estimator, X).probabilities(X), estimator.predict_proba(X), atol=1e-5
    )


# ---- files from newer releases ----


def test_a_file_from_a_newer_xgboost_is_converted_without_asking_the_older_one(tmp_path, monkeypatch):
    estimator = xgboost.XGBRegressor(**XGBOOST).fit(X, Y)
    estimator.save_model(path := tmp_path / "m.json")
    expected = estimator.predict(X)
    monkeypatch.setattr(xgboost, "__version__", "1.7.0")
    monkeypatch.delattr(xgboost, "Booster")
    with pytest.warns(McugenWarning, match=r"is from XGBoost \d.*and 1\.7\.0 is installed"):
        np.testing.assert_allclose(import_model(path, X).scores(X)[:, 0], expected, rtol=1e-5)


def test_a_booster_in_a_layout_of_the_future_gets_a_message_about_versions(tmp_path):
    xgboost.XGBRegressor(**XGBOOST).fit(X, Y).save_model(path := tmp_path / "m.json")
    future = re.sub(r'"version":\[\d+', '"version":[99', path.read_text()).replace("left_children", "lefts")
    text = lightgbm.LGBMRegressor(**LIGHTGBM).fit(X, Y).booster_.model_to_string()
    for content in (future, text.replace("version=v4", "version=v99").replace("left_child", "lefts")):
        path.write_text(content)
        with pytest.raises(McugenError, match=r"^The file is from \w+ v?99.*knows versions up to"):
            import_model(path, X)


def test_a_file_from_a_newer_scikit_learn_gets_a_message_about_versions(tmp_path):
    skops.io.dump(Ridge().fit(X, Y), tmp_path / "now.skops")
    with zipfile.ZipFile(tmp_path / "now.skops") as now, zipfile.ZipFile(tmp_path / "m.skops", "w") as future:
        schema = json.loads(now.read("schema.json"))
        state = schema["content"]["content"]
        state["_sklearn_version"]["content"] = '"9.0.1"'
        state["coef_"]["file"] = state["intercept_"].get("file", "elsewhere.npy")
        for name in now.namelist():
            future.writestr(name, json.dumps(schema) if name == "schema.json" else now.read(name))
    with pytest.raises(
        McugenError, match=r"The file is from scikit-learn 9\.0\.1, and .* is installed"
    ) as refusal:
        import_model(tmp_path / "m.skops", X)
    assert "damaged" not in str(refusal.value)
