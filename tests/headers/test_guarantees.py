"""The five guarantees, on compiled C, for seeded random models, ranges, tolerances and chips."""

import os

import generated
import numpy as np
import pytest
from consumer import UBSAN, answers, examined, first_few
from fitted import ESTIMATORS
from msgspec.structs import replace

import mcugen
import mcugen.targets.chips

SEEDS = range(int(os.environ.get("MCUGEN_SEEDS", "48")))  # each eight go through every family


@pytest.mark.parametrize(
    "seed", first_few((seed for seed in SEEDS if seed != 3), 4)
)  # no float32 can hold number 3
def test_random_models_keep_their_promises_under_ubsan(seed, tmp_path, monkeypatch, need_chips):
    model, options = generated.model(seed)
    need_chips(options["mcu"] or "uno")
    monkeypatch.setenv("CC", " ".join(["cc", *UBSAN]))
    for fixed in (True, False):
        header = mcugen.export(model, tmp_path / "m.h", fixed=fixed, **options)
        assert all(output["bound"] <= output["tolerance"] for output in header.summary()["outputs"])
        chips = (options["mcu"] or "uno") if fixed or seed % 4 == 0 else ()
        assert examined(header, chips).failures == []


@pytest.mark.parametrize("seed", first_few(SEEDS[: len(SEEDS) // 3], 2))
def test_random_fleets_and_trims_keep_their_promises_under_ubsan(seed, monkeypatch, need_chips):
    model, options = generated.calibrated(seed)
    need_chips(options["mcu"] or "uno")
    monkeypatch.setenv("CC", " ".join(["cc", *UBSAN]))
    for fixed in (True, False):
        header = mcugen.export(model, name="m", fixed=fixed, **options)
        assert header.contract.calibration
        assert all(output["bound"] <= output["tolerance"] for output in header.summary()["outputs"])
        assert examined(header, options["mcu"] if fixed else ()).failures == []


@pytest.mark.parametrize("seed", [0, 1, 2, 9, 10, 11, 17, 19])
def test_the_bound_is_tight(seed):
    model, options = generated.model(seed)
    header = mcugen.export(model, fixed=True, **options)
    seen = examined(header).runs[0].worst
    assert all(bound <= 3 * worst for bound, worst in zip(header.design.bounds, seen, strict=True))


@pytest.mark.parametrize("tuned_for", first_few(["uno", "cortex-m0", "cortex-m4f"], 1))
def test_one_header_gives_the_same_bits_on_every_chip(tuned_for, table, need_chips):
    need_chips(list(mcugen.targets.chips.CHIPS))
    model = mcugen.train(table, "y", features="a,log(b),t,a*t")
    result = examined(mcugen.export(model, fixed=True, mcu=tuned_for), list(mcugen.targets.chips.CHIPS))
    assert result.failures == []
    assert [run.cost.ram for run in result.runs[1:]] == [0] * len(mcugen.targets.chips.CHIPS)


@pytest.mark.parametrize("fixed", [False, True])
@pytest.mark.parametrize("name", first_few(ESTIMATORS, 6))
def test_imported_estimators_agree_with_scikit_learn_in_c(name, fixed, tmp_path):
    estimator, x = ESTIMATORS[name]()
    header = mcugen.export(mcugen.from_sklearn(estimator, x), name="m", fixed=fixed)
    y, in_range = answers(tmp_path, header, np.asarray(x, dtype=float))
    summary, expected = header.summary(), estimator.predict(x)
    assert in_range.all()
    if "classes" in summary:
        assert np.mean(estimator.classes_[y[:, 0].astype(int)] == expected) >= 0.99
    else:
        tolerances = [output["tolerance"] for output in summary["outputs"]]
        assert (abs(y - expected.reshape(y.shape)) <= tolerances).all()


def test_a_looser_tolerance_is_cheaper(table, need_chips):
    need_chips("uno")
    model = mcugen.train(table, "y", degree=2)
    costs = [
        examined(mcugen.export(model, fixed=True, mcu="uno", tolerance=t), "uno").runs[1].cost
        for t in (1e-4, 0.02, 1)
    ]
    assert costs[0].mean > costs[1].mean > costs[2].mean
    assert costs[0].flash > costs[1].flash > costs[2].flash


@pytest.mark.parametrize("fixed", [False, True])
def test_size_takes_less_flash_and_speed_less_time(fixed, need_chips):
    need_chips("uno")
    model = generated.regression(np.random.default_rng(5), 3, 4)
    speed, size = (
        examined(mcugen.export(model, fixed=fixed, mcu="uno", optimize=aim), "uno")
        for aim in ("speed", "size")
    )
    assert speed.passed and size.passed
    assert size.runs[1].cost.flash < speed.runs[1].cost.flash
    assert speed.runs[1].cost.mean < size.runs[1].cost.mean


@pytest.mark.thorough
def test_large_models_stay_modest(need_chips):
    need_chips("uno")
    rng = np.random.default_rng(0)
    x = np.rint(rng.uniform(100, 900, (1500, 500)))
    wide = mcugen.train(x, x @ rng.normal(size=500) + rng.normal(0, 50, 1500))
    deep = mcugen.train(x[:, :10], np.sin(x[:, :10] @ rng.normal(size=10) / 1500), degree=4)
    for model in (wide, deep):
        result = examined(mcugen.export(model, fixed=True, mcu="uno"), "uno")
        cost = result.runs[1].cost
        assert result.passed
        assert cost.ram == 0 and cost.stack < 200 and cost.flash < 14 * len(model.body.terms)
    with pytest.raises(mcugen.McugenError, match=r"does not fit the atmega328p.* 2,0\d\d bytes .*2,048"):
        mcugen.export(wide, mcu="uno")


@pytest.mark.parametrize("dead", [(-0.5, 1e-40, -1e-40, 0.0), (0.0, 0.0, 0.0, 0.0)])
def test_a_dead_neuron_costs_no_accuracy(dead):
    model = generated.network(np.random.default_rng(0), (3, 5, 2), "relu", False)
    hidden = replace(model.body.layers[0], theta=(dead, *model.body.layers[0].theta[1:]))
    header = mcugen.export(
        replace(model, body=replace(model.body, layers=(hidden, model.body.layers[1]))), fixed=True
    )
    assert max(header.design.bounds) <= 0.004 and examined(header).passed


@pytest.mark.thorough
def test_size_gives_way_where_loops_cannot_meet_the_tolerance():
    model, options = generated.model(1012)
    assert examined(mcugen.export(model, fixed=True, **{**options, "optimize": "size"})).passed


def test_a_header_is_judged_by_exact_arithmetic_where_float64_cancels():
    seconds = np.arange(0.0, 3600, 20)
    model = mcugen.train({"t": 1.7e9 + seconds, "y": 20 + (seconds / 1500) ** 2}, "y", features="t,t^2")
    assert examined(mcugen.export(model, fixed=True)).passed


def test_a_root_whose_argument_reaches_zero():
    z = np.arange(0.0, 101)
    model = mcugen.train({"z": z, "y": np.sqrt(100 - z) + np.sin(z) / 9}, "y", features="sqrt(100-z)")
    assert all(examined(mcugen.export(model, fixed=fixed)).passed for fixed in (False, True))


@pytest.mark.parametrize("seed", [3, 4, 6, 7, 14, 22])
def test_the_exact_reference_is_the_model(seed):
    model, _ = generated.model(seed)
    reading = [column.mean for column in model.inputs]
    assert model.exact_scores(reading) == pytest.approx(model.scores(reading)[0], rel=1e-7)
