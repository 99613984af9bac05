"""`--model tree`, `forest`, `boost` and `auto`, on simulated readings."""

import json
import os
import shlex
import subprocess
import sys

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

import mcugen
from mcugen.training.selection.models import Recipe


def readings(rows=120):
    rng = np.random.default_rng(0)
    a, b = np.rint(rng.uniform(100, 900, (2, rows)))
    state = np.where(a > 600, "hot", np.where(b > 400, "wet", "fine"))
    return {
        "a": a,
        "b": b,
        "steps": 10.0 * (a > 500) + 5 * (b > 300) + rng.normal(0, 0.1, rows),
        "state": state,
    }


def saved(folder, columns):
    lines = [",".join(columns), *(",".join(map(str, row)) for row in zip(*columns.values(), strict=True))]
    (folder / "rows.csv").write_text("\n".join(lines) + "\n")
    return folder / "rows.csv"


def test_a_forest_is_scikit_learns():
    rows = readings()
    model = mcugen.train(rows, "state", features="a,b", model="forest", trees=5, depth=2)
    own = RandomForestClassifier(5, max_depth=2, random_state=0).fit(
        np.c_[rows["a"], rows["b"]], rows["state"]
    )
    x = np.random.default_rng(1).integers(200, 1800, (3000, 2)) / 2  # some on thresholds
    np.testing.assert_allclose(model.probabilities(x), own.predict_proba(x), atol=1e-15)


@pytest.mark.parametrize(("kind", "count"), [("tree", 120), ("boost", 120), ("boost", 5200)])
def test_nanoamps_are_fitted_like_counts(kind, count):
    rows = readings(count)
    tiny = {"a": rows["a"] * 1e-12, "b": rows["b"], "y": rows["steps"] * 1e-12, "z": -rows["steps"]}
    model = mcugen.train(tiny, "y,z", model=kind, depth=2, **{"trees": 10} if kind == "boost" else {})
    assert model.scores([[800e-12, 200], [200e-12, 800]]) == pytest.approx(
        np.array([[10e-12, -10], [5e-12, -5]]), rel=0.05, abs=0
    )
    assert model.outputs[1].cv_rmse < model.outputs[1].baseline_rmse / 3


def test_readings_that_a_float32_makes_equal_are_parted_in_fixed_point():
    hertz = 1_000_000_000 + readings()["a"] // 30  # float32 numbers are 64 apart here
    rows = {"hertz": hertz, "lock": np.where(hertz > 1_000_000_012, "high", "low")}
    model = mcugen.train(rows, "lock", model="tree")
    assert model.predict([[1_000_000_012], [1_000_000_013]]).tolist() == ["low", "high"]
    assert "int32_t hertz;" in mcugen.export(model, fixed=True).text
    with pytest.raises(mcugen.McugenError, match=r"rounding hertz to a float32.*--fixed"):
        mcugen.export(model, fixed=False)


def test_boosting_puts_a_step_between_the_two_readings_beside_it():
    counts = np.random.default_rng(0).permutation(2000).astype(float)
    level = 0.25 + 10.0 * (counts > 1234) + 5.0 * (counts > 1996)
    rows = {"counts": counts, "level": level}
    model = mcugen.train(rows, "level", model="boost", task="regression", keep="all")
    assert np.ravel(model.predict(rows)) == pytest.approx(level, abs=0.05)


def test_a_class_with_one_row_is_no_obstacle():
    rows = readings(60)
    rows["state"][0] = "arc"
    with pytest.warns(mcugen.McugenWarning, match="too few to learn"):
        model = mcugen.train(rows, "state", features="a,b", model="boost", trees=4)
    assert model.classes.cv_accuracy > 0.85


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "tree", "trees": 3}, r"--trees is for --model forest\|boost"),
        ({"model": "boost", "degree": 2}, "--degree is for"),
        ({"model": "forest", "features": "log(a)"}, r"no formula like log\(a\)"),
        ({"model": "forest", "trees": 5000, "depth": 10}, "Too many numbers that the leaves could hold"),
        ({"model": "auto", "hidden": 8}, "--hidden is for --model mlp"),
    ],
)
def test_options_that_do_not_suit_are_refused(options, message):
    with pytest.raises(mcugen.McugenError, match=message):
        mcugen.train(readings(), "steps", **options)


def test_auto_keeps_a_line_for_a_line_and_its_options_can_be_pasted(run, tmp_path):
    rows = readings(30)
    data = saved(tmp_path, {"a": rows["a"], "y": 3 * rows["a"] + np.random.default_rng(2).normal(0, 9, 30)})
    said = json.loads(run("train", data, "--target", "y", "--model", "auto", "--json").stdout)
    assert said["chosen"] == "--model linear"
    assert {each["options"].split()[1] for each in said["candidates"]} >= {"linear", "mlp", "boost"}
    pasted = json.loads(run("train", data, "--target", "y", *shlex.split(said["chosen"]), "--json").stdout)
    assert pasted["outputs"] == said["outputs"]


def test_a_build_that_misses_its_flash_takes_the_compact_form(run, tmp_path, need):
    need("avr-gcc")
    command = [
        "build",
        saved(tmp_path, readings()),
        "--target",
        "steps",
        "--model",
        "forest",
        "--integer-only",
    ]
    command += ["--trees", "3", "--mcu", "uno", "-o", tmp_path / "out", "--max-flash"]
    assert "has the compact form" in run(*command, 1200).stdout
    assert '"optimize": "size"' in (tmp_path / "out" / "steps.h").read_text()
    assert "over the budget of 100" in run(*command, 100, status=1).output


def test_auto_keeps_within_a_parts_own_flash(tmp_path, need, monkeypatch):
    need("avr-gcc")
    ladders = [[Recipe("linear")], [Recipe("mlp", hidden=(5,))]]
    monkeypatch.setattr("mcugen.training.selection.models.families", lambda *_: ladders)
    built = mcugen.build(readings(), "steps", tmp_path, features="a,b", model="auto", mcu="attiny13")
    assert built.passed and [path.name for path in built.headers] == ["steps_fixed.h"]
    assert built.training.chosen == "--model mlp --hidden 5 --optimize size --fixed"


@pytest.mark.thorough
def test_auto_keeps_the_best_model_within_the_budget(tmp_path, need):
    need("avr-gcc")
    options = {"features": "a,b", "model": "auto", "mcu": "uno", "max_flash": 200}
    built = mcugen.build(readings(60), "state", tmp_path, **options)
    assert built.passed and [path.name for path in built.headers] == ["state_fixed.h"]
    (kept,) = (each for each in built.training.trials if each.kept)
    assert (
        kept.options.startswith("--model tree") and kept.flash == built.results[0].runs[1].cost.flash <= 200
    )
    assert any(each.dropped == "exceeds the flash on atmega328p" for each in built.training.trials)


def test_the_first_fit_of_a_process_is_on_one_thread_too():
    script = """
import threadpoolctl
from mcugen.training.estimators.threads import one_thread
with one_thread("boost"):
    import sklearn.ensemble
    print(sorted({(pool["user_api"], pool["num_threads"]) for pool in threadpoolctl.threadpool_info()}))
"""
    two = os.environ | {"OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "2"}
    done = subprocess.run([sys.executable, "-c", script], env=two, capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "[('blas', 1), ('openmp', 1)]"
