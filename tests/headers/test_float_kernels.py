"""A float header's own logarithm, and its tiles for an FPU."""

import generated
import numpy as np
import pytest
from consumer import examined, run_c

import mcugen
from mcugen.ir.functions import FUNCTIONS

# Every seventh float from 1/2 to 2, where the exponent cancels the most, and a spread of all the others.
LOGARITHMS = """
double worst = 0.0;
for (uint32_t bits = 1u; bits < 0x7F800000u; bits += (bits >> 24 == 0x3Fu) ? 7u : 4099u) {
    float x;
    memcpy(&x, &bits, sizeof x);
    const double exact = log((double)x);
    const double share = fabs((double)m_log(x) - exact) / (fabs(exact) * RELATIVE + ABSOLUTE);
    worst = share <= worst ? worst : share;
}
printf("%g", worst);
const float odd[] = {0.0f, -0.0f, INFINITY, -1.0f, -1e-42f, -INFINITY, NAN};
for (int k = 0; k < 7; k++) {
    printf(" %g", (double)m_log(odd[k]));
}
"""


def test_the_logarithm_is_as_accurate_as_the_checker_assumes(table, tmp_path):
    mcugen.export(mcugen.train(table, "y", features="log(a),b"), tmp_path / "m.h")
    allowed = FUNCTIONS["log"]
    body = LOGARITHMS.replace("RELATIVE", repr(allowed.relative_error))
    worst, *odd = run_c(tmp_path, "m.h", body.replace("ABSOLUTE", repr(allowed.absolute_error)))
    assert 0 < float(worst) < 0.6
    assert odd == ["-inf", "-inf", "inf", *["nan"] * 4]


@pytest.mark.thorough
@pytest.mark.parametrize(("sizes", "classifier"), [((7, 37, 4), False), ((8, 16, 18, 6), True)])
def test_tiles_of_floats_keep_the_bound_with_an_fpu_and_without(sizes, classifier, need_chips):
    need_chips(["cortex-m4f", "uno"])
    model = generated.network(np.random.default_rng(0), sizes, "relu", classifier)
    header = mcugen.export(model, mcu="cortex-m4f")
    assert "float_tile" in header.text
    assert examined(header, ["cortex-m4f", "uno"]).failures == []
