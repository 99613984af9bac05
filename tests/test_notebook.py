"""The model as a notebook uses it, what a student is shown, and the report that an engineer sends."""

import inspect
import pickle
import re
import shlex
from xml.etree import ElementTree

import numpy as np
import pytest

import mcugen
from mcugen.api.calibrate import CalibrateOptions
from mcugen.api.checking import CheckOptions
from mcugen.api.inspect import InspectOptions
from mcugen.api.train import OPTIONS
from mcugen.board.listening import FirmwareOptions
from mcugen.data import ReadOptions
from mcugen.importers.options import ImportOptions
from mcugen.report import drawing, pictures
from mcugen.spec.options import ExportOptions, PlacementOptions
from mcugen.verification.options import VerifyOptions

X = np.linspace(0, 10, 60)
NOISE = np.random.default_rng(0).normal(0, 0.1, 60)
TABLE = {"x": X, "y": 3 + 2 * X + NOISE}


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savetxt("bench 1.csv", np.transpose([*TABLE.values()]), "%.4f", ",", header="x,y", comments="")
    return "bench 1.csv"


def test_a_bad_model_is_not_returned_in_silence(recwarn):
    mcugen.train(TABLE, "y")
    assert not recwarn
    with pytest.warns(mcugen.McugenWarning, match="worse than guessing") as caught:
        mcugen.train(TABLE, "y", alpha=0.001, iterations=5)
    assert caught[0].filename == __file__


def test_a_model_has_what_a_notebook_expects():
    model = mcugen.train(TABLE, "y", solver="gd", test={"x": [1, 2], "y": [5.5, 7.5]})
    assert model.predict([[4]]) == pytest.approx([11], abs=0.05)
    assert model.theta == pytest.approx([TABLE["y"].mean(), 2 * X.std()], rel=0.01)
    assert model.costs[0] == pytest.approx(np.mean(TABLE["y"] ** 2) / 2)
    assert model.test_scores["y"]["rmse"] == pytest.approx(0.5, abs=0.05)
    assert repr(model) == f"<Model linear: y from x; test rmse {model.test_scores['y']['rmse']:.4g}>"
    assert repr(model.summary()).startswith("Linear model (gradient descent) of y on 60 rows\n")
    assert "<table>" in model._repr_html_()
    assert model.plot()._repr_png_().startswith(b"\x89PNG")
    assert len(repr(mcugen.export(model))) < 100


def test_a_loaded_model_keeps_its_scores_and_draws_beside_new_rows(tmp_path):
    model = mcugen.train({"<b>": X, "y": TABLE["y"]}, "y", test=0.2)
    model.save(tmp_path / "m.json")
    loaded = mcugen.load(tmp_path / "m.json")
    assert loaded == model == pickle.loads(pickle.dumps(model)) and isinstance(loaded, mcugen.Model)
    assert loaded.test_scores == model.test_scores != {} and "on 12 test rows" in loaded.summary()
    assert "&lt;b&gt;" in loaded._repr_html_()
    assert len(loaded.plot({"<b>": X, "y": TABLE["y"]}).axes) == 2
    with pytest.raises(mcugen.McugenError, match="holds no rows"):
        loaded.plot()


def test_an_import_shows_only_the_scores_that_it_has():
    layers = [([[2.0]], [3.0], None)]
    scored = mcugen.from_layers(layers, X[:, None], TABLE["y"])
    assert re.search(r"RMSE on the model's own 60 rows +0.09", scored.summary())
    assert not re.search("Cross-validated|training", scored.summary() + scored._repr_html_())
    unscored = mcugen.from_layers(layers, X[:, None])
    assert "RMSE" not in unscored.summary() + unscored._repr_html_()


def test_probabilities_find_their_columns_as_predict_does():
    table = {"a": X, "b": NOISE, "state": np.where(X + 10 * NOISE > 5, "warm", "cold")}
    model = mcugen.train(table, "state", model="logistic")
    shares = model.probabilities({"b": [0, 0], "other": [7, 7], "a": [1, 9]})
    assert shares.tolist() == model.probabilities([[1, 0], [9, 0]]).tolist()
    assert [model.classes.labels[k] for k in shares.argmax(axis=1)] == ["cold", "warm"]
    with pytest.raises(mcugen.McugenError, match="2 columns"):
        model.probabilities(np.ones((2, 3)))


def test_a_verification_shows_as_one_line(data):
    model = mcugen.train(data, "y")
    header = mcugen.export(model, "y.h")
    assert repr(mcugen.verify(model, "y.h")) == "<Verification of y.h: passed on host>"
    assert "y.h: failed; text: " in repr(mcugen.verify(mcugen.train(data, "y", degree=2), "y.h"))
    with pytest.raises(mcugen.McugenError, match="path of a header"):
        mcugen.verify(model, header)


def test_theta_can_stand_beside_the_equation(data, run):
    printed = run("train", data, "--target", "y", "--theta").stdout
    theta, mean, std = map(float, re.search(r"\n  x +(\S+) +(\S+) +(\S+)\n", printed).groups())
    assert (theta / std, mean, std) == pytest.approx((2, 5, X.std()), rel=0.01)


def test_a_run_that_diverges_still_draws_its_cost(data, run, tmp_path):
    message = run("train", data, "--target=y", "--alpha=2.5", "--plot=j.svg", "-o", "m.json", status=2).stderr
    assert "j.svg shows the cost" in message and not (tmp_path / "m.json").exists()
    assert "alpha 2.5 (diverges)" in "".join(ElementTree.parse("j.svg").getroot().itertext())


@pytest.mark.parametrize(("alpha", "scale"), [("0.01", "linear"), ("0.01,0.1", "log")])
def test_one_learning_rate_has_the_textbooks_axes(alpha, scale):
    (axes,) = mcugen.train(TABLE, "y", alpha=alpha, iterations=900).plot().axes
    assert axes.get_yscale() == scale and (axes.get_xscale() == "linear") == (scale == "linear")


@pytest.mark.parametrize("alpha", [1e-4, 0.02, 0.05, 9])
def test_advice_about_alpha_never_diverges(data, run, alpha):
    train = ["train", data, "--target=y", "--scaler=none", "--iterations=20"]
    printed = run(*train, "--alpha", alpha, status=2 if alpha > 1 else 0).output
    assert "larger" not in printed.replace("larger steps", "")
    for advised in re.findall(r"(?:Use|such as) --alpha ([\d.e-]*\d)", printed):
        run(*train, "--alpha", advised)


def test_the_report_leads_with_the_verdict_and_its_command_repeats_the_build(data, run, tmp_path, need):
    need("avr-gcc")
    options = "--target y --degree 2 --test last:0.2 --input x=-1:12 --mcu uno --fixed --max-rmse"
    run("build", data, *options.split(), "1", "--report", "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8").partition("<body>")[2]
    order = [
        "Verified on the host",
        "RMSE, on 12 test rows",
        "<img",
        "-1 to 12",
        "y_predict_int32",
        " cycles</td>",
    ]
    assert [page.index(each) for each in order] == sorted(page.index(each) for each in order)
    command = re.search(r'class="command">mcugen (.*?)<', page)[1].replace("&#34;", '"')
    before = (tmp_path / "out/y.h").read_text()
    (tmp_path / "out/y.h").unlink()
    run(*shlex.split(command))
    assert (tmp_path / "out/y.h").read_text() == before
    run("build", data, *options.split(), "0.001", "--report", "r.html", status=1)
    assert "Failed: no header was written" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_the_fit_panels_share_one_scale_and_each_class_has_its_recall(tmp_path):
    training = mcugen.train({**TABLE, "other": NOISE[::-1]}, "y")._run
    first, second = drawing.figure(pictures.fit_panels(training.model, training.sample)).axes
    assert first.get_ylim() == second.get_ylim()
    side = np.where(X < 5, "low", "high")
    side[:3] = "high"
    mcugen.train(
        {"x": X, "side": side},
        "side",
        model="logistic",
        test={"x": [2, 2, 9, 2], "side": ["low", "low", "high", "high"]},
        report=tmp_path / "r.html",
    )
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert re.findall(r"<tr><td>(high|low)</td><td><b>(.*?)<", page)[:2] == [
        ("high", "50.0%"),
        ("low", "100.0%"),
    ]


@pytest.mark.parametrize(
    ("options", "title"),
    [
        ({"model": "curve", "features": "x"}, "The curve's slope"),
        ({"model": "forest", "features": "x,unit"}, "What each input is worth"),
        ({"unit": "unit"}, "Each unit's worst error"),
    ],
)
def test_each_kind_of_model_has_its_own_picture(options, title):
    unit = np.arange(60) % 6
    model = mcugen.train({"x": X, "unit": unit, "y": TABLE["y"] + unit / 10}, "y", **options)
    assert title in [axes.get_title() for axes in model.plot().axes]


@pytest.mark.parametrize(
    ("verb", "kinds"),
    [
        ("train", OPTIONS),
        ("build", (*OPTIONS, ExportOptions, PlacementOptions, VerifyOptions, CheckOptions)),
        ("export", (ExportOptions, PlacementOptions)),
        ("verify", (VerifyOptions, FirmwareOptions, ReadOptions)),
        ("predict", (ReadOptions,)),
        ("from_sklearn", (ImportOptions, ReadOptions)),
        ("calibrate", (CalibrateOptions, ReadOptions)),
        ("inspect", (InspectOptions,)),
    ],
)
def test_help_names_every_option_and_no_other(verb, kinds):
    parameters = inspect.signature(getattr(mcugen, verb)).parameters.values()
    shown = {each.name for each in parameters if each.kind == each.KEYWORD_ONLY}
    assert shown == {name for kind in kinds for name in kind.declarations()} - {"target"}
