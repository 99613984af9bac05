"""Headers of curves and formulas: within their budget, small, and never a step backwards."""

import json
from dataclasses import replace

import generated
import msgspec
import numpy as np
import pytest
from consumer import UBSAN
from hypothesis import given
from hypothesis import strategies as st

import mcugen
from mcugen.api.build import examine_header
from mcugen.check import check
from mcugen.check.monotone import is_monotone
from mcugen.ir.interval import between
from mcugen.ir.operations import LookupTable, zone_starts
from mcugen.ir.spline import Hermite
from mcugen.model import Spline
from mcugen.verification.examine import examine
from mcugen.verification.options import VerifyOptions

pytestmark = pytest.mark.filterwarnings("ignore::mcugen.McugenWarning")

NTC = "celsius=1/(1/298.15+log(adc/(4095-adc))/3950)-273.15"


@pytest.fixture(scope="module")
def gauge():
    """A table with a level stretch, where any rounding could be a step back."""
    table = {
        "mv": [3200, 3580, 3670, 3700, 3730, 3800, 3900, 4200],
        "percent": [0, 5, 10, 10, 22, 42, 64, 100],
    }
    return mcugen.export(mcugen.train(table, "percent", model="curve"), name="m", fixed=True, max_error=0.2)


@pytest.mark.parametrize("seed", [1, 2, 3, 5, 7, 9])
def test_random_curves_keep_their_promises_under_ubsan(seed, monkeypatch, need_chips):
    model, options = generated.curves(seed)
    need_chips(options["mcu"])
    monkeypatch.setenv("CC", " ".join(["cc", *UBSAN]))
    for fixed in (True, False):
        header = mcugen.export(model, name="m", fixed=fixed, **options)
        chips = options["mcu"] if fixed and seed > 7 else ()
        asked = VerifyOptions(mcu=chips, max_error=options.get("max_error"))
        assert examine_header(header, "m.h", options=asked).failures == []


def test_a_formula_needs_no_data_and_its_budget_buys_a_small_table(run, tmp_path, need_chips):
    need_chips(["uno"])
    budgets = ["--max-error=0.05", "--max-flash=320", "--max-cycles=100"]
    built = run(
        "build", "--formula", NTC, "--input=adc=142:3995", "--mcu=uno", "--fixed", *budgets, "-o", tmp_path
    )
    assert "all that are in range" in built.stdout
    text = (tmp_path / "celsius.h").read_text()
    assert "It never rises as adc rises" in text and "<math.h>" not in text
    assert "log(adc" in mcugen.train(formula=NTC, input={"adc": (142, 3995)})._repr_html_()
    exported = run("export", tmp_path / "celsius.json", "--max-error=0.5", "-o", tmp_path / "c.h", "--json")
    (field,), (output,) = (json.loads(exported.stdout)[side] for side in ("inputs", "outputs"))
    assert (field["min"], field["max"]) == (142, 3995) and 0.05 < output["bound"] <= 0.5


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["--formula=y=2*x"], "x, which needs a range"),
        (["--formula=2*x", "--input=x=0:1"], "NAME=FORMULA"),
        (["--formula=y=1/x", "--input=x=0:1"], "not defined"),
        (["--formula=y=y*x", "--input=x=0:1"], "on both sides"),
        (["--formula=y=x", "--input=x=0:1", "--degree=2"], "does not go with --degree"),
        (["--formula=y=x", "--input=x=0:1", "data.csv"], "one or the other"),
        (["--formula=y=x/3", "--input=x=1:2", "--float", "--max-error=1e-12"], "the best within reach is"),
    ],
)
def test_a_bad_formula_is_refused(run, tmp_path, arguments, reason):
    assert reason in run("build", *arguments, "-o", tmp_path / "out", status=2).stderr


def test_a_monotone_table_gives_a_header_that_never_falls(gauge):
    answers, _ = gauge.design.program.predict(np.arange(3100, 4300)[:, None])
    assert gauge.contract.monotone == {"percent": 1} and np.diff(answers[:, 0]).min() == 0
    assert (gauge.contract.inputs[0].low, gauge.contract.inputs[0].high) == (3200, 4200)


def test_the_checker_and_verify_both_catch_a_step_backwards(gauge, need):
    need("cc")
    design, (clamp, lookup) = gauge.design, gauge.design.program.nodes
    falling = replace(
        lookup.table, coefficients=tuple(tuple(-c for c in row) for row in lookup.table.coefficients)
    )
    program = replace(design.program, nodes=(clamp, replace(lookup, table=falling)))
    assert check(replace(design.obligation, reach=()), program).rejection == "a table may step backwards"
    promised = msgspec.structs.replace(gauge.contract, monotone={"percent": -1})
    assert "steps backwards" in examine(promised, design.model, gauge.text.encode(), "m.h").failures[0]


@given(
    st.tuples(st.integers(-40, 400), st.integers(-200, 200), st.integers(-99, 99)),
    st.integers(3, 8),
    st.integers(0, 3),
)
def test_the_proof_of_direction_agrees_with_trying_every_reading(row, fraction, shift):
    table = LookupTable(0, 100, (0, 64), (6, 6), ((0, *row), (sum(row), *row)), fraction, shift)
    assert is_monotone(table, 1) == (np.diff(table.at(np.arange(101))) >= 0).all()


def test_zones_are_found_only_where_each_is_cut_evenly():
    assert zone_starts([0, 4, 8, 12, 16, 32], [2, 2, 2, 2, 4, 3]) == [0, 4, 5, 7]
    assert zone_starts([0, 4, 8, 16], [2, 2, 3, 4]) is None


def test_a_splines_enclosure_holds_its_values_and_slopes():
    rng = np.random.default_rng(0)
    points = np.cumsum(rng.exponential(size=9)), *rng.normal(size=(2, 9))
    spline = Spline(
        **{key: tuple(each) for key, each in zip(("knots", "values", "slopes"), points, strict=True)}
    )
    low = rng.uniform(points[0][0] - 2, points[0][-1] + 1, 300)
    x = np.linspace(low, low + 10.0 ** rng.uniform(-3, 1, 300), 50)
    value, slope = Hermite(0, *points).enclose(between(x[0], x[-1]))
    y = spline.at(x.ravel()).reshape(x.shape)
    for seen, bounds in (y, value), (np.diff(y, axis=0) / np.diff(x, axis=0), slope):
        assert ((bounds.lo - 1e-7 <= seen) & (seen <= bounds.hi + 1e-7)).all()
    assert np.median((value.hi - value.lo) / np.ptp(y, axis=0)) < 1.5
