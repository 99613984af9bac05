"""Where a model's error is a share of its answer, a header's rounding stays small beside the least one."""

import numpy as np
import pytest
from consumer import answers, first_few

import mcugen


def power_law(power, **options):
    """Simulated: a light sensor whose resistance falls as a power of the light, with 1% of noise."""
    rng = np.random.default_rng(0)
    ohms = np.rint(np.geomspace(100, 10_000, 120))
    lux = 5000 * (ohms / 100) ** -power * rng.lognormal(0, 0.01, len(ohms))
    return ohms, mcugen.train({"ohms": ohms, "lux": lux}, **options)


FITS = [
    (3, {"target": "log(lux)", "features": "log(ohms)"}),
    (2, {"target": "lux", "features": "(ohms/100)^-2", "relative": True}),
    (2.5, {"target": "log(lux)", "features": "log(ohms)", "model": "curve"}),
]


@pytest.mark.parametrize("fixed", [True, False])
@pytest.mark.parametrize(("power", "options"), first_few(FITS, 1))
def test_the_smallest_answers_keep_their_digits(power, options, fixed, tmp_path, need):
    need("cc")
    ohms, model = power_law(power, **options)
    header = mcugen.export(model, name="m", fixed=fixed, input="ohms=100:10000")
    got, _ = answers(tmp_path, header, ohms[:, None])
    assert abs(got / model.scores(ohms) - 1).max() < 0.05


@pytest.mark.thorough
def test_a_fixed_header_that_cannot_keep_them_is_refused_with_the_reason(tmp_path, need):
    need("cc")
    ohms, model = power_law(6, target="log(lux)", features="log(ohms)")
    with pytest.raises(mcugen.McugenError, match=r"5% of its smallest answer, [\d.]+e-09.*A float header"):
        mcugen.export(model, fixed=True)
    got, _ = answers(tmp_path, mcugen.export(model, name="m"), ohms[:, None])
    assert abs(got / model.scores(ohms) - 1).max() < 1e-4
    assert mcugen.export(model, fixed=True, tolerance=5, input="ohms=100:10000").contract.bounds[0] <= 5


def test_the_root_of_a_fit_that_goes_negative_is_zero_in_both(tmp_path, need):
    need("cc")
    counts = np.arange(200.0, 1000, 20)
    model = mcugen.train({"counts": counts, "flow": np.sqrt(counts - 190).round(2)}, "flow^2")
    header = mcugen.export(model, name="m", fixed=True, input="counts=100:1000", tolerance=0.2)
    readings = np.array([[100.0], [180.0], [290.0]])
    got, in_range = answers(tmp_path, header, readings)
    assert in_range.all() and got[:, 0] == pytest.approx([0, 0, 10], abs=0.21)
    assert model.scores(readings)[:, 0] == pytest.approx([0, 0, 10], abs=0.01)
    assert model.exact_scores([100.0]) == [0]
