"""Curves, targets that are formulas, and ellipsoids, on simulated tables."""

import re
import shlex

import numpy as np
import pytest

import mcugen
from mcugen.model import formula
from mcugen.model.inverse import inverse

pytestmark = pytest.mark.filterwarnings("ignore::mcugen.McugenWarning")

CELL = {
    "volts": [3.2, 3.58, 3.67, 3.7, 3.73, 3.77, 3.8, 3.84, 3.9, 3.97, 4.06, 4.2],
    "percent": [0, 5, 10, 15, 22, 33, 42, 52, 64, 76, 87, 100],
}
EXACT = {
    "a knee": (CELL["volts"], CELL["percent"]),
    "the inverse": (CELL["percent"], CELL["volts"]),
    "level ends": ([20, 30, 40, 60, 80, 90, 100], [0, 0, 0, 50, 100, 100, 100]),
    "a step": (range(20), [0] * 10 + [8] * 10),
    "a peak": ([0, 1, 2, 3, 4], [0, 5, 7, 4, 1]),
    "waves": (np.arange(40) / 4, np.round(50 * np.sin(np.arange(40) / 4), 2)),
    "rounded readings": (np.rint(40 * np.arange(300) + 0.03 * np.arange(300) ** 2), range(300)),
}


def along(model, low, high):
    x = np.linspace(low, high, 2001)
    return x, model.scores(x)[:, 0]


def knee(x):
    return 100 / (1 + np.exp(10 - 2 * x))


@pytest.mark.parametrize("name", EXACT)
def test_an_exact_table_is_followed_and_never_overshot(name):
    x, y = (np.array(each, dtype=float) for each in EXACT[name])
    model = mcugen.train({"x": x[::-1], "y": y[::-1]}, "y", model="curve")
    assert model.scores(x)[:, 0] == pytest.approx(y, abs=1e-9)
    between, answers = along(model, x[0], x[-1])
    after = np.clip(np.searchsorted(x, between), 1, len(x) - 1)
    assert ((answers - y[after - 1]) * (answers - y[after]) <= 1e-9).all()
    assert model.exact_scores([between[77]]) == pytest.approx([answers[77]], abs=1e-9)


@pytest.mark.parametrize("repeats", [1, 10])
def test_noisy_readings_are_smoothed_and_stay_monotone(repeats):
    x = np.repeat(np.linspace(0, 10, 300 // repeats), repeats)
    model = mcugen.train(
        {"x": x, "y": knee(x) + np.random.default_rng(0).normal(0, 1, 300)}, "y", model="curve"
    )
    between, answers = along(model, 0, 10)
    assert np.sqrt(np.mean((answers - knee(between)) ** 2)) < 0.35
    assert np.diff(answers).min() > -1e-9
    assert model.outputs[0].cv_rmse > 0.9  # a sweep's blocks are wide gaps, so it may be more


def test_exact_follows_rows_that_look_like_noise():
    table = {"x": np.arange(30), "y": np.random.default_rng(0).normal(0, 1, 30)}
    assert mcugen.train(table, "y", model="curve").outputs[0].worst > 1
    assert mcugen.train(table, "y", model="curve", exact=True).outputs[0].worst < 1e-12


def test_bad_tables_are_refused_by_their_rows(csv, refused):
    twice = csv({"x": [1, 2, 3, 3, 4, 5], "y": [1, 4, 9, 10, 16, 25]})
    assert re.search(
        r"x = 3 has more than one y, at .*line 4, line 5",
        refused(twice, "--target=y", "--model=curve", "--exact"),
    )
    few = csv({"x": [1, 2], "y": [1, 4]})
    assert re.search("Too few points.*line 2, line 3", refused(few, "--target=y", "--model=curve"))
    wide = csv({"a": [1, 2, 4], "b": [3, 1, 2], "y": [1, 4, 5]})
    assert "one input" in refused(wide, "--target=y", "--model=curve")


def test_a_budget_below_the_scatter_names_the_rows_and_one_that_can_be_kept(csv, run, tmp_path, need):
    need("cc")
    y = knee(np.arange(200) / 20) + np.random.default_rng(0).normal(0, 0.2, 200)
    y[50] += 2
    build = [
        "build",
        csv({"x": np.arange(200), "y": y}),
        "--target=y",
        "--model=curve",
        "--fixed",
        "-o",
        tmp_path / "out",
    ]
    message = run(*build, "--max-error=1", status=2).stderr
    assert "line 52." in message and not (tmp_path / "out").exists()
    assert "Verified" in run(*build, *re.findall(r"reach is (\S+) (\S+)\.", message)[0]).stdout


def test_the_test_rows_count_against_the_budget():
    x = np.arange(0, 11.0)
    model = mcugen.train({"x": x, "y": x**2}, "y", model="curve", test={"x": [2.5, 4.5], "y": [6.55, 20.25]})
    assert mcugen.export(model, max_error=0.5).contract.tolerances == pytest.approx([0.2])


@pytest.mark.parametrize(
    "text", ["log(y)", "1/(y+273.15)", "3-2*sqrt(y/4)", "10^(y/20)", "(y-1)^-1.5", "exp(-y)"]
)
def test_a_form_is_undone_by_its_inverse(text):
    form, y = formula.parse(text), np.array([2.0, 7.5, 30.0])
    assert formula.evaluate(inverse(form), {"y": formula.evaluate(form, {"y": y})}) == pytest.approx(y)


@pytest.mark.parametrize(
    ("target", "reason"),
    [
        ("abs(y)", "cannot be inverted"),
        ("y/(1+y)", "more than once"),
        ("y*x", "reads 2 columns"),
        ("0*y", "cannot be inverted"),
        ("y^2", "cannot be inverted at .*line 3"),
        ("log(y)", "is undefined at .*line 3"),
        ("ln(y)", "Unknown function"),
    ],
)
def test_a_target_that_cannot_be_undone_is_refused(csv, refused, target, reason):
    assert re.search(reason, refused(csv({"x": [1, 2, 3, 4], "y": [3, -2, 5, 6]}), "--target", target))


def test_a_power_law_reports_its_errors_in_the_columns_units(csv, trained):
    ratio = np.geomspace(0.2, 2.6, 9)
    ppm = 120 * ratio**-2.6 * np.exp(np.random.default_rng(0).normal(0, 0.01, 9))
    (found,) = trained(csv({"ratio": ratio, "ppm": ppm}), "--target=log(ppm)", "--features=log(ratio)")[
        "outputs"
    ]

    def fitted(rows):
        return np.exp(np.polyval(np.polyfit(np.log(ratio[rows]), np.log(ppm[rows]), 1), np.log(ratio)))

    left_out = [fitted(np.arange(9) != k)[k] for k in range(9)]
    assert (found["name"], found["form"]) == ("ppm", "log(ppm)")
    assert [np.exp(found["intercept"]), *found["coefficients"]] == pytest.approx([120, -2.6], rel=0.01)
    assert found["worst"] == pytest.approx(abs(fitted(slice(None)) - ppm).max())
    assert found["cv_rmse"] == pytest.approx(np.sqrt(np.mean((left_out - ppm) ** 2)))


def test_three_points_give_steinhart_and_harts_equation(tmp_path):
    ohms = np.array([98_000.0, 2500, 170, 31_000, 900])
    celsius = 1 / (7.2e-4 + 2.17e-4 * np.log(ohms) + 9e-8 * np.log(ohms) ** 3) - 273.15
    points, features = {"ohms": ohms[:3], "celsius": celsius[:3]}, "log(ohms),log(ohms)^3"
    mcugen.train(points, "1/(celsius+273.15)", features=features).save(tmp_path / "ntc.json")
    model = mcugen.load(tmp_path / "ntc.json")
    assert model.scores(ohms)[:, 0] == pytest.approx(celsius)
    assert model.exact_scores([900]) == pytest.approx([celsius[-1]])
    (tmp_path / "ntc.json").write_text((tmp_path / "ntc.json").read_text().replace("+273.15", "+273"))
    assert mcugen.load(tmp_path / "ntc.json").fingerprint != model.fingerprint


def test_auto_follows_tables_that_no_polynomial_can():
    _, gauge = along(mcugen.train(CELL, "percent", features="auto"), 3.2, 3.58)
    assert gauge[[0, -1]] == pytest.approx([0, 5]) and np.diff(gauge).min() >= 0
    light = {"volts": [0.03, 0.12, 0.4, 0.72, 0.9], "lux": [2, 15, 190, 640, 3900]}
    assert mcugen.train(light, "lux", features="auto").scores([0.03])[0, 0] == pytest.approx(2, rel=0.3)


def test_auto_finds_a_divider_in_volts_and_a_power_law(csv, trained):
    celsius = np.arange(-25, 126, 10)
    ratio = np.exp(3435 * (1 / (celsius + 273.15) - 1 / 298.15))
    path = csv({"volts": np.round(5 * ratio / (1 + ratio), 4), "celsius": celsius})
    found = trained(path, "--target=celsius", "--features=auto")
    assert "log(volts/(5-volts))" in found["chosen"] and found["outputs"][0]["cv_rmse"] < 0.02
    assert trained(path, "--target=celsius", *shlex.split(found["chosen"]))["outputs"] == found["outputs"]
    ppm = np.array([10, 30, 100, 300, 1000, 3000])
    found = trained(
        csv({"ratio": np.round((ppm / 90) ** -0.4, 3), "ppm": ppm}), "--target=ppm", "--features=auto"
    )
    assert found["chosen"].startswith('--target "log(ppm)" --features "log(ratio)"')


# ---- ellipsoids ----

CENTRE, STRETCH = np.array([25.0, -40, 90]), np.array([[48, 3, 1], [3, 52, -2], [1, -2, 45.0]])
SPHERE = np.random.default_rng(0).normal(size=(400, 3))


def turned(directions, stretch=STRETCH):
    """What a magnetometer reads, with half a percent of noise."""
    unit = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    noisy = unit + np.random.default_rng(1).normal(0, 0.005, unit.shape)
    return dict(zip("xyz", (noisy @ stretch + CENTRE[: len(stretch)]).T, strict=False))


@pytest.mark.parametrize(
    ("directions", "stretch"),
    [
        (SPHERE, STRETCH),
        (SPHERE[:, :2], STRETCH[:2, :2]),
        (np.repeat([*np.eye(3), *-np.eye(3)], 30, axis=0), np.diag([48.0, 52, 45])),
    ],
    ids=["every way", "level", "six faces"],
)
def test_an_ellipsoid_is_mapped_onto_the_unit_sphere(directions, stretch, csv, trained):
    found = trained(csv(turned(directions, stretch)), "--model=ellipsoid")
    matrix = np.array([each["coefficients"] for each in found["outputs"]])
    assert found["mean"] == pytest.approx(CENTRE[: len(stretch)], abs=0.1)
    assert np.linalg.inv(matrix) == pytest.approx(stretch, abs=0.15) and matrix == pytest.approx(matrix.T)
    assert float(re.search(r"varies by ([\d.]+)%", " ".join(found["notes"]))[1]) == pytest.approx(
        0.5, abs=0.07
    )


@pytest.mark.parametrize(
    "directions",
    [
        SPHERE * [1, 1, 0],
        SPHERE[abs(SPHERE[:, 2]) < 0.15 * np.hypot(*SPHERE[:, :2].T)],
        SPHERE + np.array([0, 0, 4]),
        0 * SPHERE + 1,
        SPHERE[:5],
    ],
    ids=["a circle", "a band", "a cap", "still", "too few"],
)
def test_too_little_of_the_sphere_is_refused(directions, csv, refused):
    assert "too little of the sphere" in refused(csv(turned(directions)), "--model=ellipsoid")


def test_an_exact_table_past_the_limit_is_refused_and_not_sampled():
    x = np.arange(70_001.0)
    with pytest.raises(mcugen.McugenError, match=r"exact curve: 70,001, and the limit is 70,000"):
        mcugen.train({"x": x, "y": np.sqrt(x + 100)}, "y", model="curve", exact=True)
