"""Which rows are held out, and the errors that come of it. The data is simulated."""

import json

import numpy as np
import pytest
from scipy.signal import lfilter

import mcugen
from mcugen.data import read_table
from mcugen.training.dataset import Dataset
from mcugen.training.dataset.roles import assign_roles
from mcugen.training.folds import Folds
from mcugen.training.holdout import split
from mcugen.training.options import Share, TrainOptions


def wander(random, rows, memory):
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], random.normal(size=rows + 1000))[1000:]


def offered(columns, **options):
    table = read_table(columns, identifiers=[options.get("group", "")])
    roles = assign_roles(table, TrainOptions.read({"target": "y", **options}))
    return [each.name for each in Folds.of(Dataset.read(table, roles)).splittings]


def tables():
    random = np.random.default_rng(0)
    weights, t = np.repeat([0, 50, 100, 200, 500, 1000], 20), random.uniform(15, 30, 120)
    raw, order = 8400 + 420 * weights + random.normal(0, 25, 120), random.permutation(120)
    noisy = ["5 blocks in file order", "8 folds"]
    yield ["6 set points", *noisy], {"x": raw.round(), "y": weights}
    yield ["6 set points", *noisy], {"x": raw[order], "t": t, "y": weights[order]}
    yield ["6 set points", *noisy], {"x": weights, "y": raw}
    yield ["6 set points", *noisy], {"x": raw, "y": weights + random.normal(0, 0.3, 120)}
    yield ["6 set points", *noisy], {"x": 10 ** (weights / 250) * random.normal(1, 0.01, 120), "y": raw}
    x = wander(random, 900, 0.95)
    yield noisy, {"x": x, "y": 2 * x + wander(random, 900, 0.98)}
    yield ["8 folds"], {"x": np.sort(x), "y": np.abs(np.sort(x))}  # an exact table
    yield ["leave-one-out"], {"x": x[:12], "y": t[:12]}
    x = random.uniform(0, 20, 900)
    yield noisy, {"x": x, "flag": x * 1e3 // 1 % 2, "y": (x / 8 + random.normal(size=900)).round()}  # a score
    line = {"x": x, "y": x + random.normal(size=900)}
    yield ["4 groups by board", *noisy], line | {"board": np.resize(list("pqrs"), 900)}
    yield noisy, line | {"range": np.array(["low", "mid", "high"])[(x // 7).astype(int)]}


@pytest.mark.parametrize(("names", "columns"), list(tables()))
def test_the_rows_are_split_in_each_way_that_they_allow(names, columns):
    assert offered(columns) == names


@pytest.mark.parametrize("options", [{"degree": 2}, {"l2": 3.0}, {"relative": True}])
@pytest.mark.parametrize("kind", ["set points", "groups"])
def test_the_closed_form_is_the_error_of_fitting_again_without_each_fold(kind, options):
    random, folds = np.random.default_rng(1), np.repeat(np.arange(7), 30)
    random.shuffle(folds)
    y = 20 + (folds**1.5 * 10 if kind == "set points" else random.uniform(0, 100, 210))
    x = y + random.normal(0, 1, 7)[folds] + random.normal(0, 0.1, 210)
    design = np.vander((x - x.mean()) / x.std(), options.get("degree", 1) + 1, increasing=True)
    weighted = design.T / (y**2 if "relative" in options else 1)
    penalty = np.diag([0] + [options.get("l2", 0)] * (design.shape[1] - 1))
    errors = np.empty(len(y))
    for held in (folds == fold for fold in set(folds)):
        theta = np.linalg.solve(weighted[:, ~held] @ design[~held] + penalty, weighted[:, ~held] @ y[~held])
        errors[held] = y[held] - design[held] @ theta
    grouping = {"group": "board"} if kind == "groups" else {"ignore": "board"}
    model = mcugen.train({"x": x, "board": folds, "y": y}, "y", **grouping, **options)
    assert model.validation.startswith(f"7 {kind}")
    expected = np.sqrt(np.mean(errors**2)), np.abs(errors).max()
    assert (model.outputs[0].cv_rmse, model.outputs[0].cv_worst) == pytest.approx(expected, rel=1e-8)


def test_a_classifier_recorded_class_by_class_is_not_flattered_by_neighbouring_rows():
    random = np.random.default_rng(2)
    columns = {f"x{j}": wander(random, 600, 0.97) for j in range(12)}  # nothing to do with the class
    model = mcugen.train(columns | {"y": np.repeat(["a", "b", "c"], 200)}, "y", model="logistic")
    assert model.validation == "5 blocks in file order"
    assert model.classes.cv_accuracy < model.classes.accuracy - 0.15


def people(random, count, names=str):
    """Each person moves in their own way for each gesture, and the rows are shuffled together."""
    person, gesture = random.integers(count, size=60 * count), random.integers(3, size=60 * count)
    x = np.eye(3, 4)[gesture] + random.normal(0, 1, (count, 3, 4))[person, gesture]
    x += random.normal(0, 0.1, x.shape)
    columns = {f"x{j}": column for j, column in enumerate(x.T)}
    return columns | {"person": list(map(names, person)), "y": np.array(["nod", "tap", "wave"])[gesture]}


@pytest.mark.parametrize(("names", "options"), [(int, {"group": "person"}), ("P{}".format, {})])
def test_the_accuracy_of_rows_from_many_people_is_what_new_people_get(names, options):
    random = np.random.default_rng(5)
    model = mcugen.train(people(random, 10, names), "y", model="forest", **options)
    new = people(random, 60)
    assert model.validation == "10 groups by person" and "person" not in model.input_names
    assert model.classes.accuracy > 0.9
    assert model.classes.cv_accuracy == pytest.approx(np.mean(model.predict(new) == new["y"]), abs=0.12)


def test_a_share_for_testing_takes_whole_groups():
    rows = people(np.random.default_rng(6), 10, int)
    kept, held = split(read_table(rows), Share(0.2, last=False), "person")
    sides = [set(each.numbers(["person"])[:, 0].tolist()) & set(range(10)) for each in (kept, held)]
    assert [len(side) for side in sides] == [8, 2] and set.union(*sides) == set(range(10))


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        ({"g": ["a"] * 9}, {"group": "g"}, "at least two groups"),
        ({"g": [*"aabb", "", *"cccc"]}, {"group": "g"}, "row 5 has no g"),
        ({"g": [*"aaaabbbbb"]}, {"group": "g", "test": 0.3}, "at least three groups"),
        ({"g": range(9)}, {"group": "g", "features": "x,g"}, "g names the groups"),
        ({"y": range(9)}, {"relative": True}, "meets zero"),
        ({}, {"relative": True, "model": "boost"}, "--relative is for"),
    ],
)
def test_groups_and_shares_that_cannot_be_are_refused(change, options, cause):
    columns = {"x": [3, 1, 4, 1, 5, 9, 2, 6, 5], "y": range(1, 10)} | change
    with pytest.raises(mcugen.McugenError, match=cause):
        mcugen.train({name: list(column) for name, column in columns.items()}, "y", **options)


@pytest.fixture
def bent(csv):
    """A line whose last fifth is 1 too high."""
    x = np.random.default_rng(3).uniform(0, 10, 100).round(2)
    return csv({"x": x, "y": 2 * x + (np.arange(100) >= 80)})


def test_a_share_of_the_rows_is_held_out_and_its_error_comes_first(run, trained, bent, tmp_path):
    last = trained(bent, "--target=y", "--test=last:0.2")
    assert (last["rows"], last["dropped"], last["test"]["rows"]) == (80, 0, 20)
    assert last["test"]["outputs"][0]["rmse"] == pytest.approx(1)
    seeded = mcugen.train(bent, "y", test=0.2)
    assert seeded == mcugen.train(bent, "y", test="0.2") and (seeded.rows, seeded.test_rows) == (80, 20)
    assert 0.1 < seeded.outputs[0].test_rmse < 0.8

    (tmp_path / "mcugen.toml").write_text(
        'data = "data.csv"\ntarget = "y"\ntest = "last:0.2"\nfixed = true\n'
    )
    printed = run("build", "--config", tmp_path / "mcugen.toml").stdout
    assert (
        printed.index("RMSE on 20 test rows") < printed.index("guessing") < printed.index("cross-validated (")
    )
    assert "Against the data:  RMSE 1, worst 1, on 20 test rows; guess" in (tmp_path / "out/y.h").read_text()


@pytest.mark.parametrize("share", ["1", "0", "last:2", "last:", "20%", "-0.1", "0.001"])
def test_a_share_that_leaves_no_rows_is_refused(refused, bent, share):
    assert "--test" in refused(bent, "--target=y", f"--test={share}")


def test_budgets_hold_the_test_rows_and_the_worst_row(run, bent, tmp_path):
    def failures(*options):
        result = run("build", bent, "--target=y", "--float", "-o", tmp_path, "--json", *options, status=1)
        checks = json.loads(result.stdout)["headers"][0]["checks"]
        return [check["name"] for check in checks if check["failure"]]

    assert failures("--test=last:0.2", "--max-rmse=0.5") == ["RMSE of y on the test rows"]
    assert failures("--max-rmse=0.5", "--max-error=0.5") == ["worst error of y"]


def test_verify_does_not_pass_off_the_training_error_as_a_files(run, bent, csv, tmp_path):
    run("build", bent, "--target=y", "--float", "-o", tmp_path)
    verify = "verify", tmp_path / "y.json", tmp_path / "y.h"
    bare = csv({"x": [1, 2, 3]}, "bare.csv")
    printed = run(*verify, "--data", bare).stdout
    assert "The data has no y" in printed and "against the data" not in printed
    assert "target's column" in run(*verify, "--data", bare, "--max-error=9", status=2).stderr
    run(*verify, "--max-error=0.5", status=1)
    run(*verify, "--max-error=1")


def test_a_classifier_is_warned_that_its_test_rows_differ(trained, csv):
    x = np.random.default_rng(4).normal(size=300)
    same, shifted = (csv({"x": x + by, "y": np.where(x > 0, "hi", "lo")}, f"{by}.csv") for by in (0, 1))
    assert trained(same, "--target=y", "--model=logistic", "--test", same)["warnings"] == []
    assert "They differ" in trained(same, "--target=y", "--model=logistic", "--test", shifted)["warnings"][0]
