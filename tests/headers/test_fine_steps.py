"""An --output step that is finer than the tolerance needs costs little, and keeps every promise."""

import numpy as np
import pytest
from consumer import examined

import mcugen
from mcugen.ir.integers import bits


def test_a_fine_step_costs_little_time(table, need_chips):
    need_chips("uno")
    model, times = mcugen.train(table, "y", degree=2), []
    for step in ("0.01", "0.000001"):
        header = mcugen.export(model, integer_only=True, mcu="uno", tolerance=0.05, output=step)
        result = examined(header, "uno")
        assert result.failures == []
        times.append(result.runs[1].cost.mean)
    assert times[1] < 1.35 * times[0]


@pytest.mark.parametrize("step", ["1/1073741824", "1e-9"])
def test_an_output_in_a_coarser_unit_still_saturates_exactly(table, step):
    model = mcugen.train(table, "y", degree=2)
    header = mcugen.export(model, integer_only=True, tolerance=0.05, output=step, clamp="3:15")
    program, (field,) = header.design.program, header.design.outputs
    assert program.gain_of(program.outputs[0]) > 1
    y, _ = program.predict(np.array([[200, 800, -100], [800, 200, 400]]))
    assert [count * field.step for count in y[:, 0].tolist()] == [3, 15]
    assert examined(header).failures == []


@pytest.mark.parametrize(
    ("training", "options"),
    [({"model": "forest", "trees": 3, "depth": 3}, {}), ({"degree": 2}, {"trim": True})],
)
def test_trees_and_a_cal_keep_their_sums_short_at_a_fine_step(table, training, options):
    model = mcugen.train(table, "y", **training)
    header = mcugen.export(model, integer_only=True, mcu="uno", tolerance=0.05, output="1e-9", **options)
    assert header.design.outputs[0].type.bits == 64
    assert max(bits(*total) for totals in header.design.proof.totals for total in totals) <= 32
    assert examined(header).failures == []
