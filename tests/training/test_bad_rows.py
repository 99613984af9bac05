"""Rows that the others contradict, and rare classes. The data is simulated."""

import re
import shlex

import fleets
import numpy as np
import pytest

import mcugen


def platinum(celsius):
    return np.round(7600 * (1 + 3.9083e-3 * celsius - 5.775e-7 * celsius**2))


@pytest.fixture
def typo(csv):
    celsius = np.linspace(-40, 400, 9)
    return csv({"raw": platinum(celsius), "y": np.where(celsius == 180, 130, celsius)})


def lines(message):
    return [int(line) for line in re.findall(r"(?:line|row) (\d+):", message)]


@pytest.mark.parametrize("options", ["", "--features=auto", "--degree=2", "--model=curve", "--model=auto"])
def test_a_typo_stops_the_run_and_each_way_on_works(typo, refused, trained, options):
    message = refused(typo, "--target=y", *options.split())
    assert lines(message) == [6]
    assert float(re.search(r"other rows say (\S+)", message)[1]) == pytest.approx(180, abs=0.1)
    assert trained(typo, "--target=y", *options.split(), "--robust")["rows"] == 8
    keep = shlex.split(re.search(r"add (--keep .*)\.", message)[1])
    assert trained(typo, "--target=y", *options.split(), *keep)["rows"] == 9


def test_robust_says_everywhere_what_it_left_out(typo, run, tmp_path):
    options = ["--target=y", "--degree=2", "--robust", "--float", "--max-error=0.3", "-o", tmp_path / "out"]
    printed = run("build", typo, *options, "--plot", tmp_path / "fit.svg").stdout
    assert lines(printed) == [6] and "without 1 bad row" in printed
    model, between = mcugen.load(tmp_path / "out/y.json"), np.linspace(-40, 400, 45)
    assert (model.rows, model.bad_rows) == (8, 1)
    assert model.predict(platinum(between)) == pytest.approx(between, abs=0.2)
    assert "--robust left out 1 more" in (tmp_path / "out/y.h").read_text()
    assert "left out by --robust" in (tmp_path / "fit.svg").read_text()


@pytest.mark.parametrize(("column", "rows"), [("y", [7]), ("y", [7, 8, 60]), ("a", [30]), ("a", [30, 31])])
def test_slipped_digits_are_found_even_where_they_bend_the_fit(refused, csv, plane, column, rows):
    plane[column][rows] *= 1000
    assert lines(refused(csv(plane), "--target=y")) == [row + 2 for row in rows]


def test_a_glitch_that_the_sample_of_a_long_log_misses_is_found():
    x = np.random.default_rng(0).uniform(0, 100, 200_000)
    y = 2 * x + np.random.default_rng(1).normal(0, 0.1, len(x))
    x[77_777] = 4e6
    with pytest.raises(mcugen.McugenError) as caught:
        mcugen.train({"x": x, "y": y}, "y")
    assert lines(str(caught.value)) == [77_778]


def test_a_mistyped_set_point_goes_with_all_its_readings():
    grams = np.repeat(np.arange(0, 1100, 100), 3)
    raw = np.round(8000 + 420 * grams + np.random.default_rng(0).normal(0, 20, len(grams)))
    model = mcugen.train({"raw": raw, "y": np.where(grams == 400, 460, grams)}, "y", robust=True)
    assert model.bad_rows == 3 and model.predict([8000 + 420 * 400]) == pytest.approx([400], abs=0.1)


@pytest.mark.parametrize("seed", range(12))
def test_a_bent_or_saturating_sensor_is_no_bad_row(seed):
    random = np.random.default_rng(seed)
    x = np.linspace(0.05, 1, random.integers(6, 25))
    shapes = [np.log(x), np.minimum(x, 0.92), 1 / x, np.exp(6 * x), np.tanh(8 * x - 3), np.maximum(x, 0.1)]
    read = shapes[seed % 6]
    rows = {
        "raw": np.round(3000 * (read - read.min()) / np.ptp(read) + 500 + random.normal(0, 2, len(x))),
        "y": x,
    }
    assert mcugen.train(rows, "y", features="auto", robust=True).bad_rows == 0


def test_heavy_tails_that_move_nothing_go_on():
    random = np.random.default_rng(3)
    x = random.uniform(0, 100, 5000)
    assert mcugen.train({"x": x, "y": x + random.standard_t(2.5, len(x))}, "y").rows == 5000


@pytest.mark.parametrize("glitches", [[8], [8, 9, 300]])
def test_a_glitch_does_not_turn_a_compass(glitches):
    random = np.random.default_rng(4)
    unit = random.normal(size=(600, 3))
    unit /= np.linalg.norm(unit, axis=1, keepdims=True)
    clean = unit * [480, 520, 450] + [120, -260, 75]
    read = np.round(clean + random.normal(0, 3, clean.shape))
    read[glitches, 0] = 2047
    with pytest.raises(mcugen.McugenError) as caught:
        mcugen.train(read, model="ellipsoid")
    assert lines(str(caught.value)) == [row + 1 for row in glitches]
    found = mcugen.train(read, model="ellipsoid", robust=True).scores(clean)
    assert np.degrees(np.linalg.norm(found - unit, axis=1)).max() < 0.2


def test_a_typo_in_a_small_pilot_stops_it():
    pilot = fleets.scales(2, grams=range(0, 2001, 200))
    pilot.loc[4, "grams"] = 880
    with pytest.raises(mcugen.McugenError, match="row 5: grams is 880"):
        mcugen.train(pilot, "grams", unit="serial")
    assert mcugen.train(pilot, "grams", unit="serial", robust=True).outputs[0].worst < 2


# ---- rare classes ----


def machines(rows=1200, seed=0):
    """3% fail, mostly where two readings are both high or both low, which no straight line parts."""
    random = np.random.default_rng(seed)
    a, b = random.normal(size=(2, rows))
    return {"a": a, "b": b, "y": np.where(a * b + random.normal(0, 0.7, rows) > 2.3, "fail", "ok")}


def caught(model):
    fresh = machines(20_000, 1)
    return np.mean(model.predict(fresh)[fresh["y"] == "fail"] == "fail")


def test_auto_chooses_by_balanced_accuracy_where_a_class_is_rare(monkeypatch):
    from mcugen.training.selection import models

    families = [[models.Recipe("logistic")], [models.Recipe("boost", trees=20, depth=3)]]
    monkeypatch.setattr(models, "families", lambda *_: families)
    model = mcugen.train(machines(), "y", model="auto")
    assert model.kind == "boost" and caught(model) > 0.3
    assert "balanced accuracy" in model.summary() and re.search(
        r"\n +fail +\d+ +\d+ +[\d.]+%", model.summary()
    )


@pytest.mark.parametrize(
    "options",
    [
        {"model": "logistic", "degree": 2},
        {"model": "tree", "depth": 4},
        {"model": "mlp", "hidden": 6, "iterations": 60},
    ],
)
def test_balanced_catches_more_of_a_rare_class(options):
    plain, balanced = (mcugen.train(machines(), "y", **options, balanced=each) for each in (False, True))
    assert caught(balanced) > max(0.6, caught(plain) + 0.1)


@pytest.mark.parametrize(
    ("target", "options"), [("y", {"model": "tree", "robust": True}), ("a", {"balanced": True})]
)
def test_each_goes_with_its_own_kind_of_model(target, options):
    with pytest.raises(mcugen.McugenError, match=r"--(robust|balanced) is for"):
        mcugen.train(machines(100), target, **options)
