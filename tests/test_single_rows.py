"""What a notebook hands over: one number, one row of a data frame, and test rows as a pair."""

import numpy as np
import pandas as pd
import pytest

import mcugen

pytestmark = pytest.mark.filterwarnings("ignore::mcugen.McugenWarning")


@pytest.fixture
def frame():
    a, b = np.random.default_rng(0).uniform(1, 9, (2, 40))
    return pd.DataFrame({"a": a, "name": [f"row {k}" for k in range(40)], "b": b, "y": 1 + 2 * a + 3 * b})


@pytest.mark.parametrize("number", [4, 4.0, np.float32(4), np.int64(4), np.array(4.0)])
def test_one_number_gets_one_number(number):
    answer = mcugen.train({"x": [1, 2, 3], "y": [3, 5, 7]}, "y").predict(number)
    assert type(answer) is float and answer == pytest.approx(9)


def test_one_number_is_too_few_for_two_inputs(frame):
    with pytest.raises(mcugen.McugenError, match="more than one number: a, b"):
        mcugen.train(frame, "y").predict(4)


def test_a_row_is_read_by_its_labels(frame):
    model = mcugen.train(frame, "y")
    assert model.predict(frame.iloc[3]) == pytest.approx(frame.y[3])
    assert model.predict(pd.Series({"b": 1, "a": 10})) == pytest.approx(24)
    assert frame.apply(model.predict, axis=1).to_numpy() == pytest.approx(frame.y)
    with pytest.raises(mcugen.McugenError, match="no column 'b'"):
        model.predict(pd.Series({"a": 1, "c": 2}))


def test_a_row_with_no_labels_is_in_order_and_a_column_stays_a_column(frame):
    assert mcugen.train(frame, "y").predict(pd.Series([10, 1])) == pytest.approx(24)
    line = mcugen.train({"a": [1, 2, 3], "y": [3, 5, 7]}, "y")
    assert line.predict(frame.set_index("name").a) == pytest.approx(1 + 2 * frame.a)


def test_a_row_gets_a_label_or_each_output(frame):
    classes = frame.assign(y=np.where(frame.a > 5, "high", "low"))
    model, row = mcugen.train(classes, "y", model="logistic"), pd.Series({"a": 9, "b": 5})
    assert model.predict(row) == "high" and model.probabilities(row).shape == (1, 2)
    assert mcugen.train(frame, ["b", "y"]).predict(3).shape == (2,)


@pytest.mark.parametrize("by_name", [True, False])
@pytest.mark.parametrize("arrays", ["neither", "X", "y", "both"])
def test_test_rows_can_be_a_pair(frame, by_name, arrays):
    fitted, held = frame[:30], frame[30:]
    x = held[["a", "b"]].to_numpy() if arrays in ("X", "both") else held[["b", "a"]]
    y = held.y.to_numpy() + 1 if arrays in ("y", "both") else held.y + 1
    given = (fitted, "y") if by_name else (fitted[["a", "b"]], fitted.y)
    model = mcugen.train(*given, test=(x, y))
    assert model.test_rows == 10 and model.test_scores["y"]["rmse"] == pytest.approx(1)


def test_a_pair_of_the_wrong_shape_is_refused(frame):
    with pytest.raises(mcugen.McugenError, match="X must have a column for each"):
        mcugen.train(frame, "y", test=(np.ones((5, 4)), np.ones(5)))
    with pytest.raises(mcugen.McugenError, match="differ in length"):
        mcugen.train(frame, "y", test=(np.ones((5, 2)), np.ones(4)))
