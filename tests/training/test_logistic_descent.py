"""--model logistic --solver gd, against scikit-learn and against the textbook's steps."""

import json

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.preprocessing import scale

import mcugen

pytestmark = pytest.mark.filterwarnings("ignore::mcugen.McugenWarning")


def rows(classes, count=120):
    rng = np.random.default_rng(classes)
    x = rng.normal([50, 3], [10, 1], (count, 2))
    y = np.digitize(scale(x) @ [1, -0.7] + rng.normal(0, 0.7, count), np.linspace(-0.5, 1, classes - 1))
    return x, y, {"a": x[:, 0], "b": x[:, 1], "y": [f"c{k}" for k in y]}


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("options", [{}, {"l2": 5, "balanced": True}, {"scaler": "mean"}])
def test_descent_reaches_scikit_learns_probabilities(classes, options):
    x, y, data = rows(classes)
    weights = "balanced" if options.get("balanced") else None
    reference = LogisticRegression(C=1 / options.get("l2", 1), tol=1e-10, class_weight=weights).fit(
        scale(x), y
    )
    model = mcugen.train(data, "y", model="logistic", solver="gd", **options)
    np.testing.assert_allclose(model.probabilities(x), reference.predict_proba(scale(x)), atol=1e-5)
    assert model.costs[0] == pytest.approx(np.log(classes)) and np.diff(model.costs).max() < 1e-14
    assert model.cv_scores == mcugen.train(data, "y", model="logistic", **options).cv_scores


def test_each_iteration_is_the_textbooks():
    x, y, data = rows(2)
    design, theta = np.column_stack([np.ones(len(x)), scale(x)]), np.zeros(3)
    for _ in range(10):
        theta -= 0.3 * (design.T @ (1 / (1 + np.exp(-design @ theta)) - y) + theta * [0, 1, 1]) / len(x)
    with pytest.warns(mcugen.McugenWarning, match="stopped short of the optimum, after 10 iterations: J is"):
        model = mcugen.train(data, "y", model="logistic", alpha=0.3, iterations=10)
    np.testing.assert_allclose(model.theta, theta)
    cost = log_loss(y, 1 / (1 + np.exp(-design @ theta))) + theta[1:] @ theta[1:] / (2 * len(x))
    assert model.costs[-1] == pytest.approx(cost)
    assert model.cv_scores == {}  # they would be another model's


@pytest.mark.thorough
def test_the_cost_is_drawn_and_a_rate_that_diverges_is_refused(run, tmp_path):
    x, y, data = rows(2)
    (axes, *_) = mcugen.train(data, "y", model="logistic", alpha=(0.1, 1)).plot().axes
    assert [line.get_label() for line in axes.lines] == ["alpha 0.1", "alpha 1 (kept)", "exact solver"]
    np.savetxt(
        path := tmp_path / "d.csv", np.column_stack([x, y]), delimiter=",", header="a,b,y", comments=""
    )
    command = ["train", path, "--target=y", "--model=logistic", "--solver=gd"]
    assert json.loads(run(*command, "--json", "--report", tmp_path / "r.html").stdout)["costs"][-1] < 0.6
    assert (
        "Logistic regression (gradient descent)"
        in run(*command, "--iterations=3", "--report", tmp_path / "r.html").stdout
    )
    assert "diverges" in run(*command, "--alpha=500", "--plot", tmp_path / "j.png", status=2).output
    assert (tmp_path / "j.png").exists()
    assert "--scaler zscore" in run(*command, "--scaler=none", "--degree=2", status=2).output
