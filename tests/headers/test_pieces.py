"""min, max and if in formulas: headers of both kinds, against the same function written in NumPy."""

import numpy as np
import pytest
from consumer import answers, examined, first_few

import mcugen
from mcugen.model import formula

pytestmark = pytest.mark.filterwarnings("ignore::mcugen.McugenWarning")

X, XZ = {"x": (0, 1023, 1)}, {"x": (0, 1023, 1), "z": (-200, 200, 1)}
CONTINUOUS = [
    ("min(max((x-100)/8,0),100)", X, lambda x: np.clip((x - 100) / 8, 0, 100)),
    ("if(x<400,x/4,100+2*sqrt(x-400))", X, lambda x: np.where(x < 400, x / 4, 100 + 2 * abs(x - 400) ** 0.5)),
    (
        "max(x,3*z,50)-min(x/7,z)",
        XZ,
        lambda x, z: np.maximum(np.maximum(x, 3 * z), 50) - np.minimum(x / 7, z),
    ),
    ("if(x<=900,sqrt(900-x),0)", X, lambda x: np.maximum(900 - x, 0) ** 0.5),
    ("log(max(x,10))", X, lambda x: np.log(np.maximum(x, 10))),
    ("if(x<100,0.1*x,10+0.3*(x-100))", X, lambda x: np.where(x < 100, 0.1 * x, 10 + 0.3 * (x - 100))),
    ("if(x>=512,x*z/512,z)", XZ, lambda x, z: np.where(x >= 512, x * z / 512, z)),
    ("if(x<=64,x,if(x<256,x^2/64,4*x))", X, lambda x: np.select([x <= 64, x < 256], [x, x * x / 64], 4 * x)),
    ("max(x-500,0)^2*z/1e5", XZ, lambda x, z: np.maximum(x - 500, 0) ** 2 * z / 1e5),
    ("sqrt(max(x+z,100))", XZ, lambda x, z: np.maximum(x + z, 100) ** 0.5),
    (
        "if(x>200,1000/x,5)+z/min(x+1,9)",
        XZ,
        lambda x, z: 1000 / np.maximum(x, 200) + z / np.minimum(x + 1, 9),
    ),
]
JUMPING = [
    ("if(x<100,0,x/10)", X, lambda x: np.where(x < 100, 0, x / 10)),
    ("if(x<=100,0,x/10)", X, lambda x: np.where(x <= 100, 0, x / 10)),
    ("if(x>700.5,z,z/2+x/100)", XZ, lambda x, z: np.where(x > 700.5, z, z / 2 + x / 100)),
    ("if(x>0.3,5,x)", {"x": (0, 9, 0.1)}, lambda x: np.where(x > 0.3, 5, x)),
    ("if(x< -5,x,if(x<=5,0,x))", {"x": (-500, 500, 1)}, lambda x: np.where(abs(x) <= 5, 0, x)),
]


def held_to(expected, model, ranges, folder, **options):
    """Every reading of the first input, beside random ones of the others."""
    rng = np.random.default_rng(0)
    first, *others = (np.arange(low, high + step / 2, step).round(6) for low, high, step in ranges.values())
    columns = dict(zip(ranges, [first, *(rng.choice(each, len(first)) for each in others)], strict=True))
    header = mcugen.export(model, name="m", **options)
    y, in_range = answers(folder, header, np.column_stack([columns[name] for name in model.input_names]))
    assert in_range.all()
    np.testing.assert_allclose(model.predict(columns), expected(**columns), atol=1e-9)
    assert abs(y[:, 0] - expected(**columns)).max() <= header.contract.bounds[0] + 1e-9
    assert header.contract.bounds[0] <= options["tolerance"]
    assert examined(header).failures == []


@pytest.mark.parametrize("fixed", [False, True])
@pytest.mark.parametrize(("text", "ranges", "expected"), first_few(CONTINUOUS, 1))
def test_pieces_that_meet_keep_their_bound(text, ranges, expected, fixed, tmp_path):
    model = mcugen.train(formula=f"y={text}", input=ranges)
    held_to(expected, model, ranges, tmp_path, fixed=fixed, tolerance=0.1)


@pytest.mark.parametrize(("text", "ranges", "expected"), first_few(JUMPING, 1))
def test_a_fixed_header_takes_the_right_side_of_a_jump(text, ranges, expected, tmp_path):
    model = mcugen.train(formula=f"y={text}", input=ranges)
    held_to(expected, model, ranges, tmp_path, fixed=True, tolerance=0.1)


@pytest.mark.thorough
def test_a_fixed_header_needs_the_step_to_promise_it():
    model = mcugen.train(formula="y=if(x<0.5,0,x)", input="x=0:1.5")
    with pytest.raises(mcugen.McugenError, match="cross the jump"):
        mcugen.export(model, fixed=True)


def test_max_of_two_is_no_statistic_of_a_window():
    x = np.random.default_rng(0).integers(0, 100, 60)
    data = {"x": x, "y": np.maximum(np.diff(x, prepend=x[0]), 0) + 2 * np.minimum(x, 50)}
    assert mcugen.train(data, "y", features="max(diff(x),0),min(x,50)").outputs[0].worst < 1e-9


def test_a_float_header_cannot_promise_the_side_of_a_jump():
    model = mcugen.train(formula="y=if(x<100.1,0,x/10)", input=X)
    with pytest.raises(mcugen.McugenError, match="jump"):
        mcugen.export(model)


@pytest.mark.parametrize("fixed", [False, True])
@pytest.mark.parametrize("kind", first_few(["linear", "mlp", "curve"], 1))
def test_a_hinge_is_a_feature(kind, fixed):
    x = np.arange(0, 1000, 5.0)
    data = {"x": x, "y": x / 10 + 0.4 * np.maximum(x - 600, 0)}
    features = "x+4*max(x-600,0)" if kind == "curve" else "x,max(x-600,0),min(x,300)"
    model = mcugen.train(data, "y", features=features, model=kind)
    assert model.outputs[0].rmse < (1 if kind == "mlp" else 1e-6)
    assert examined(mcugen.export(model, name="m", fixed=fixed)).failures == []


@pytest.mark.parametrize("text", [each[0] for each in CONTINUOUS + JUMPING])
def test_pieces_print_as_they_parse(text):
    tree = formula.parse(text)
    assert formula.parse(formula.show(tree)) == tree


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("if(x,1,2)", "compares one column"),
        ("if(x<z,1,2)", "compares one column"),
        ("if(abs(x)<5,0,x)", "compares one column"),
        ("if(x<5,1)", "out of place"),
        ("min(x)", "out of place"),
        ("max(x,", "ends too soon"),
        ("x<5", "out of place"),
        ("+".join(["if(x<1,x,2)"] * 17), "ifs in a formula"),
        ("if(x>0,log(x),0)", "not defined"),
    ],
)
def test_a_bad_piece_is_refused(text, message):
    with pytest.raises(mcugen.McugenError, match=message):
        mcugen.train(formula=f"y={text}", input=X)


def test_a_target_with_pieces_is_refused():
    with pytest.raises(mcugen.McugenError, match="cannot be inverted"):
        mcugen.train({"x": [1, 2, 3, 4], "y": [2, 4, 7, 8]}, "max(y,3)")


def random_pieces(rng, depth):
    """A formula of x and z, and the same function in NumPy."""
    name, number = str(rng.choice(["x", "z"])), int(rng.integers(0, 60))
    if not depth:
        gain = int(rng.integers(-8, 9)) / 4 or 1
        return f"({gain}*{name}+{number})", lambda **row: gain * row[name] + number
    (a, f), (b, g) = (random_pieces(rng, depth - 1) for _ in range(2))
    kind = str(rng.choice(["min", "max", "<", "<=", ">", ">="]))
    if kind in ("min", "max"):
        return f"{kind}({a},{b})", lambda **row: getattr(np, f"{kind}imum")(f(**row), g(**row))
    holds = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}[kind]
    return f"if({name}{kind}{number},{a},{b})", lambda **row: np.where(
        holds(row[name], number), f(**row), g(**row)
    )


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(8))
def test_random_pieces_keep_their_bound_at_every_reading(seed, tmp_path):
    text, expected = random_pieces(np.random.default_rng(seed), depth=2)
    model = mcugen.train(formula=f"y={text}+x-z", input={"x": (0, 63, 1), "z": (0, 63, 1)})
    header = mcugen.export(model, name="m", fixed=True, tolerance=0.1)
    readings = np.indices((64, 64)).reshape(2, -1)
    row = dict(zip(model.input_names, readings, strict=True))
    y, _ = answers(tmp_path, header, readings.T)
    assert abs(y[:, 0] - expected(**row) - row["x"] + row["z"]).max() <= header.contract.bounds[0] + 1e-9
