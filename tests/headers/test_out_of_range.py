"""Readings beyond a header's ranges are counted, named and scored as firmware would answer them."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import mcugen

X = np.arange(100.0, 201)
LINE = {"adc": X, "t": X * 7 % 11, "y": 2 * X}
WIDER = {"adc": [150, 300, 400, 160], "t": [5, 5, 5, 50], "y": [300, 600, 800, 320]}
CLAMPED_RMSE = np.sqrt((150**2 + 350**2) / 4)  # the default range of adc ends at 225


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(LINE).to_csv("line.csv", index=False)
    pd.DataFrame(WIDER).to_csv("wider.csv", index=False)


def test_build_gives_each_range_and_the_answers_at_its_ends(files, run):
    printed = run("build", "line.csv", "--target=y", "--fixed", "--clamp=y=0:400").stdout
    assert re.search(r"adc +75 to 225 +150 to 400\n", printed)


def test_verify_and_build_count_the_rows_and_hold_them_to_the_budget(files, run):
    built = run("build", "line.csv", "--target=y", "--fixed", "--test=wider.csv").stdout
    assert "3 of 4 test rows are out of range, in adc (2), t (1)" in built
    verify = "verify", "out/y.json", "out/y.h", "--data", "wider.csv"
    assert "3 of 4 rows are out of range, in adc (2), t (1)" in run(*verify).stdout
    found = json.loads(run(*verify, "--max-rmse=1", "--json", status=1).stdout)
    assert found["out_of_range"] == {"data": {"rows": 3, "of": 4, "inputs": {"adc": 2, "t": 1}}}
    assert found["on_data"] == pytest.approx([CLAMPED_RMSE], rel=1e-3)


@pytest.mark.parametrize("verb", ["train", "import"])
def test_test_rows_are_also_scored_as_a_default_header_would_answer_them(verb):
    frame = pd.DataFrame(LINE)
    with pytest.warns(mcugen.McugenWarning, match=f"3 of 4 test rows .* an RMSE of {CLAMPED_RMSE:.4g}"):
        if verb == "train":
            mcugen.train(frame, "y", test=WIDER)
        else:
            mcugen.from_sklearn(
                LinearRegression().fit(frame[["adc", "t"]], frame["y"]), frame, "y", test=WIDER
            )


@pytest.mark.parametrize("draw", ["normal", "laplace", "lognormal"])
def test_the_default_ranges_of_many_inputs_hold_new_rows(draw):
    random = np.random.default_rng(0)
    x, new = (getattr(random, draw)(0, 0.5, size=(rows, 150)).round(3) for rows in (200, 2000))
    model = mcugen.train(x, x[:, :3].sum(axis=1), l2=1)
    low, high = np.array([(each["min"], each["max"]) for each in mcugen.export(model).summary()["inputs"]]).T
    assert ((new >= low) & (new <= high)).all(axis=1).mean() > 0.97


def test_a_star_stands_for_every_input_that_is_not_named():
    model = mcugen.train(LINE, "y")
    for given in ["t=0:20", "*=-5:900"], {"*": (-5, 900), "t": (0, 20)}:
        inputs = mcugen.export(model, input=given).summary()["inputs"]
        assert [(each["min"], each["max"]) for each in inputs] == [(-5, 900), (0, 20)]
