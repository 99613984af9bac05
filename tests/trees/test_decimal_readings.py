"""A reading reaches the same leaves as its float32 does in firmware, and verify holds a header to that."""

import numpy as np
import pytest
from consumer import answers, first_few, run_c
from msgspec import structs

import mcugen
from mcugen.data import read_table
from mcugen.data.statistics import describe_inputs
from mcugen.model import FORMAT, Model, Output, Tree, Trees
from mcugen.verification.examine import examine


@pytest.fixture(autouse=True)
def compiler(need):
    need("cc")


def steps_at(thresholds, readings):
    """A stump for each threshold, so that the answer is 100 for each that the reading is above."""
    stumps = (
        Tree(input=(0,), threshold=(each,), left=(-1,), right=(-2,), leaves=((0.0,), (100.0,)))
        for each in map(float, thresholds)
    )
    return Model(
        format=FORMAT,
        kind="boost",
        rows=len(readings),
        inputs=describe_inputs(["v"], [np.array(readings, dtype=float)[:, None]]),
        body=Trees(base=(0.0,), trees=tuple(stumps)),
        outputs=(Output(name="y", min=0.0, max=100.0 * len(thresholds)),),
    )


@pytest.mark.parametrize("seed", first_few(range(8), 2))
def test_readings_of_six_digits_keep_their_side_of_thresholds_on_and_beside_them(seed, tmp_path):
    rng = np.random.default_rng(seed)
    exponent = rng.integers(-9, 4)
    readings = np.array([float(f"{digits}e{exponent}") for digits in rng.integers(-999_999, 999_999, 40)])
    thresholds = readings * (1 + rng.choice([0, 0, -1e-15, 1e-15, -2e-8, 2e-8], len(readings)))
    model = steps_at(thresholds, readings)
    header = mcugen.export(model, name="m", tolerance=1, optimize=("speed", "size")[seed % 2])
    got, _ = answers(tmp_path, header, readings[:, None])
    assert got[:, 0] == pytest.approx(100 * (readings[:, None] > thresholds).sum(axis=1), abs=1)


def test_predict_float_takes_17_2f_where_the_model_takes_17_2(tmp_path):
    mcugen.export(steps_at([17.2, np.nextafter(17.3, 0)], [0, 40.1]), tmp_path / "m.h", fixed=True)
    call = 'float x = {}f, y; m_predict_float(&x, &y); printf("%.0f ", y);'
    assert run_c(tmp_path, "m.h", "".join(f"{{{call.format(x)}}}" for x in (17.2, 17.3))) == ["0", "200"]


@pytest.mark.parametrize(("decimals", "offset"), first_few([(1, 0), (None, 0), (2, 1e4), (6, 30)], 0))
def test_boosting_on_histograms_gives_the_models_answer_on_every_row(decimals, offset, tmp_path):
    rng = np.random.default_rng(0)
    x = offset + rng.uniform(10, 40, (400, 2))[rng.integers(0, 400, 5100)] * [1, 0.01 if offset else 1]
    x = x if decimals is None else x.round(decimals)
    table = {
        "a": x[:, 0],
        "b": x[:, 1],
        "y": np.sin(x[:, 0]) + np.cos(300 * x[:, 1]) + rng.normal(0, 0.1, 5100),
    }
    model = mcugen.train(table, "y", model="boost", trees=6, task="regression")
    header = mcugen.export(model, name="m")
    got, _ = answers(tmp_path, header, rows := np.unique(x, axis=0))
    assert abs(got - model.scores(rows)).max() <= header.contract.bounds[0]


def verified(model, header, readings, **promises):
    contract = structs.replace(header.contract, **promises)
    return examine(contract, model, header.text.encode(), "m.h", read_table({"v": readings}))


@pytest.mark.parametrize("fixed", [False, True])
def test_verify_compares_the_rows_as_they_were_written(fixed):
    """A header that takes a float32 for itself, as those of 0.2.0 did, is right on every float32."""
    model = steps_at([17.2], [0, 40.1])
    old = mcugen.export(steps_at([17.2000001], [0, 40.1]), fixed=fixed)
    rank = str(np.float32(17.2).view(np.int32))
    assert old.text.count(rank) == 1
    old = type("Header", (), {"text": old.text.replace(rank, str(int(rank) - 1)), "contract": old.contract})
    assert verified(model, old, [17.1, 17.3], decimal_readings=False).passed
    (failure,) = verified(model, old, [17.1, 17.2], decimal_readings=False).failures
    assert "as it is written: At v = 17.2, C gives y = 100 where Python gives y = 0" in failure
    assert not verified(model, old, [17.1, 17.3]).passed


def test_rows_that_one_float32_holds_on_both_sides_fail_a_float_header_and_are_named_for_a_fixed_one():
    readings = [0, 1000.00001, 1000.00002, 2000]
    model = steps_at([1000.000015], readings)
    (failure,) = verified(model, mcugen.export(model), readings).failures
    assert "more digits than a float32 keeps" in failure
    result = verified(model, mcugen.export(model, fixed=True), readings)
    assert result.passed and [note[:40] for note in result.notes] == [
        "In predict_float, 1 of the data's 4 rows"
    ]
    coarse = verified(model, mcugen.export(model, integer_only=True, input="v=::0.1"), readings)
    assert coarse.passed and "In predict, 1 of the data's 4 rows" in coarse.notes[0]
