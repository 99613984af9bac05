"""What the selector chooses and advises, judged on fresh readings of the benchmark's simulated sensors."""

import math
import re
import shlex
import warnings

import numpy as np
import pytest

import mcugen
from benchmarks import trial
from benchmarks.sensors import SENSORS
from mcugen.data import read_table
from mcugen.training.dataset import Dataset
from mcugen.training.dataset.roles import assign_roles
from mcugen.training.folds import Folds
from mcugen.training.options import TrainOptions
from mcugen.training.selection.choice import choose


def real_error(model, fresh):
    return trial.rms(model.predict(fresh.drop(columns="y")) - fresh["y"])


def said(rows, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = mcugen.train(rows, "y", **options)
    return model, " ".join(str(each.message) for each in caught)


def test_auto_ships_no_staircase_for_set_points_at_three_temperatures():
    rows, fresh = trial.case("mq_gas", "few", 0)
    model = mcugen.train(rows, "y", model="auto")
    assert model.kind == "linear" and real_error(model, fresh) < 15
    assert 0.5 < model.outputs[0].cv_rmse / real_error(model, fresh) < 3


@pytest.mark.parametrize("seed", range(6))
def test_a_candidate_is_given_up_only_where_all_its_folds_would_lose(seed):
    random = np.random.default_rng(seed)
    a, b = random.uniform(0, 100, (2, random.integers(30, 200)))
    y = np.sin(a / 15) * b + random.normal(0, 20, len(a))
    task = "classification" if seed % 2 else "regression"
    table = read_table({"a": a, "b": b, "y": np.where(y > 0, "up", "down") if seed % 2 else y})
    options = TrainOptions.read({"target": "y", "model": "boost", "trees": 4, "task": task})
    dataset = Dataset.read(table, assign_roles(table, options))
    folds = Folds.of(dataset)
    whole = choose(dataset, folds, options, math.inf)
    same = choose(dataset, folds, options, whole.error * 1.001)
    assert (same.error, same.estimator, same.lost) == (whole.error, whole.estimator, None)
    for share in 0.999, 0.8, 0.1:
        loser = choose(dataset, folds, options, whole.error * share)
        assert loser.error > whole.error * share
    assert re.fullmatch(r"after [12] of \d folds", loser.lost)


def test_a_candidate_that_was_given_up_shows_no_score():
    a, b = np.random.default_rng(0).uniform(0, 100, (2, 400))
    rows = {"a": a, "b": b, "y": a - 2 * b + np.random.default_rng(1).normal(0, 1, 400)}
    scores = re.findall(r"(\S+) +lost after", mcugen.train(rows, "y", model="auto").summary())
    assert set(scores) == {"-"}


def test_a_few_clean_set_points_that_no_polynomial_fits_get_a_curve():
    rows, fresh = trial.case("lipo", "up_down", 0)
    model = mcugen.train(rows, "y", features="auto")
    assert (
        model.kind == "curve"
        and real_error(model, fresh) < real_error(mcugen.train(rows, "y", degree=2), fresh) / 3
    )


def test_auto_does_not_follow_the_drift_of_a_slow_sweep():
    rows, fresh = trial.case("ph", "ramp", 0)
    model = mcugen.train(rows, "y", features="auto")
    assert len(model.body.terms) < 10 and real_error(model, fresh) < 2.5 * model.outputs[0].cv_rmse


def test_the_default_line_names_better_options_and_the_error_that_they_reach(trained, csv):
    rows, fresh = trial.case("bridge", "repeats", 0)
    model, advice = said(rows)
    options, reached = re.search(r"better: (.*) has a cross-validated RMSE of ([\d.]+),", advice).groups()
    pasted = trained(csv(dict(rows)), "--target=y", *shlex.split(options))["outputs"][0]
    assert model.body.straight and pasted["cv_rmse"] == pytest.approx(float(reached), rel=0.01)
    assert pasted["rmse"] < 0.2 < real_error(model, fresh) / 10


@pytest.mark.parametrize(
    "options", [{"features": "auto"}, {"relative": True}, {"model": "curve", "relative": True}]
)
def test_a_sensor_that_spans_decades_keeps_its_small_answers(options):
    rows, fresh = trial.case("photodiode", "repeats", 0)
    model = mcugen.train(rows, "y", **options)
    assert trial.rms(model.predict(fresh[["raw"]]) / fresh["y"] - 1) < 0.03
    assert 0.005 < model.outputs[0].relative_rmse < 0.05 and "as a share of the value" in model.summary()
    assert "With --relative it is" in said(rows)[1]


@pytest.mark.parametrize("sensor", [name for name, each in SENSORS.items() if each.warm])
def test_inputs_that_moved_together_are_named_and_cost_no_more_than_a_line(sensor):
    rows, fresh = trial.case(sensor, "tied", 1)
    model, warned = said(rows, features="auto")
    assert "t followed raw" in warned and "--ignore" not in warned
    assert real_error(model, fresh) < 1.5 * real_error(mcugen.train(rows, "y"), fresh)


def test_two_good_sensors_of_one_movement_are_no_leak():
    along, noise = np.arange(10) * 3.0, np.random.default_rng(0).normal(0, 0.03, (4, 10))
    rows = {"a": along + noise[0], "b": along + noise[1], "y": 1.05 * along + noise[2]}
    assert "--ignore" not in said({name: column.round(2) for name, column in rows.items()})[1]


def test_three_points_of_a_thermistor_find_its_law():
    model = mcugen.train({"ohms": [52_000, 1900, 205], "y": [25, 125, 225]}, "y", features="auto")
    assert model.outputs[0].form == "1/(y+273.15)" and model.predict([10_000]) == pytest.approx([68], abs=3)


def test_a_discharge_logged_in_whole_millivolts_is_smoothed():
    percent = np.linspace(100, 0, 600)
    volts = np.round(SENSORS["lipo"].read(percent, None)) / 1000
    model = mcugen.train({"volts": volts, "y": percent.round(2)}, "y", model="curve")
    assert model.body.splines[0].is_monotone and model.outputs[0].worst < 0.5


def test_a_table_in_whole_microvolts_is_exact_though_its_steps_are_nearly_equal():
    table = mcugen.train(sensor="type-k=-200:1372", target="uv")
    celsius = np.arange(-200.0, 1373)
    rows = {"uv": np.rint(table.predict(celsius)), "celsius": celsius}
    assert mcugen.train(rows, "celsius", model="curve").outputs[0].worst < 1e-9


@pytest.mark.parametrize("seed", range(3))
def test_glitches_are_found_where_the_noise_grows_with_the_reading(seed):
    rows, fresh = trial.case("photodiode", "spikes", seed)
    model = mcugen.train(rows, "y", features="auto", robust=True)
    assert trial.rms(model.predict(fresh[["raw"]]) / fresh["y"] - 1) < 0.03


def test_a_network_trains_whatever_numpy_was_told_of_underflows():
    x = np.arange(90.0)
    with np.errstate(all="raise"):
        model = mcugen.train(
            {"x": x % 45, "state": np.array(list("abc"))[(x % 45 // 15).astype(int)]},
            "state",
            model="mlp",
            l2=0,
        )
    assert model.predict([5, 22, 40]).tolist() == ["a", "b", "c"]
