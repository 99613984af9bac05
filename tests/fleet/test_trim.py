"""Zeros and spans on compiled headers, as firmware sets them."""

from dataclasses import replace

import fleets
import generated
import mutants
import numpy as np
import pandas as pd
import pytest
from consumer import examined, run_c

import mcugen
from mcugen.check import check
from mcugen.emit.header import emit
from mcugen.model.calibration import TRIM_LIMITS, trim_layout

pytestmark = pytest.mark.filterwarnings("ignore::mcugen.McugenWarning")


class Firmware:
    """Writes the C for a run of calls on one cal, in real units. `run` gives a row for each call."""

    def __init__(self, model, folder, **options):
        self.header = mcugen.export(model, folder / "m.h", name="m", trim=True, new_interface=True, **options)
        self.contract, self.folder, self.fixed = self.header.contract, folder, options.get("fixed", False)
        self.lines = ["m_cal_t cal; uint8_t saved[M_TRIM_BYTES]; (void)saved; m_cal_nominal(&cal);"]

    def point(self, fields, values, kind):
        """The C for an argument, and the values that it really holds."""
        if not self.fixed:
            held = np.float32(values).tolist()
            return f"(float[]){{{', '.join(f'(float){each!r}' for each in held)}}}", held
        counts = [round(value / float(field.step)) for field, value in zip(fields, values, strict=True)]
        held = [float(count * field.step) for field, count in zip(fields, counts, strict=True)]
        return f"&(m_{kind}_t){{{', '.join(map(str, counts))}}}", held

    def trim(self, kind, x, known):
        y, held = self.point(self.contract.outputs, known, "output")
        call = f"m_trim_{kind}(&cal, {self.point(self.contract.inputs, x, 'input')[0]}, {y})"
        self.lines.append(f'printf("%d ", {call});')
        return held

    def show(self, x):
        fields = self.contract.outputs
        values = [
            f"(double)y->{f.member} * {float(f.step)!r}" if self.fixed else f"(double)y[{k}]"
            for k, f in enumerate(fields)
        ]
        declared = "m_output_t y[1]" if self.fixed else "float y[M_N_OUTPUTS]"
        call = f"m_predict(&cal, {self.point(self.contract.inputs, x, 'input')[0]}, y)"
        self.lines.append(
            f'{{ {declared}; {call}; printf("{"%.17g " * len(fields)}", {", ".join(values)}); }}'
        )

    def restart(self):
        self.lines.append(
            "m_trim_store(&cal, saved); m_cal_nominal(&cal); m_trim_load(&cal, saved, sizeof saved);"
        )

    def run(self):
        return np.array(run_c(self.folder, "m.h", "\n".join(self.lines)), dtype=float)


@pytest.fixture(scope="module")
def load_cell():
    grams = np.linspace(0, 5000, 21)
    counts = -84_000 + 420 * grams - 6e-4 * grams**2 + np.random.default_rng(0).normal(0, 60, 21)
    return mcugen.train({"counts": counts.round(), "grams": grams}, "grams")


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("options", [{"fixed": True}, {"fixed": True, "output": 1}, {}])
def test_a_year_of_daily_spans_leaves_the_zero_where_it_was(options, restarts, load_cell, here):
    scale, rng = Firmware(load_cell, here, **options), np.random.default_rng(0)
    scale.trim("zero", [-80_000], [0])
    for noise in rng.normal(0, 200, 365):
        if restarts:
            scale.restart()
        scale.trim("span", [round(2_030_000 + noise)], [5000])
        scale.show([-80_000])
        scale.show([round(2_030_000 + noise)])
    tared, *days = scale.run()
    accepted, empty, loaded = np.reshape(days, (-1, 3)).T
    (bound,) = scale.contract.bounds
    assert tared and accepted.all()
    assert abs(loaded - 5000).max() <= bound
    assert abs(empty).max() <= (bound if restarts or not options else 0)


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(12))
def test_any_sequence_keeps_the_last_zero_and_the_last_span_within_the_bound(seed, here):
    (model, options), rng = generated.calibrated(seed), np.random.default_rng(seed)
    firmware = Firmware(model, here, fixed=seed % 4 != 3, optimize=options["optimize"], mcu="uno")
    low, high = np.array([(each.min, each.max) for each in model.inputs]).T
    least, most = np.array([(each.min, each.max) for each in model.outputs]).T
    pool = rng.uniform(low, high, (200, len(low)))
    pool = pool[((least <= model.scores(pool)) & (model.scores(pool) <= most)).all(axis=1)]
    wanted = []
    for _ in range(10):
        zero = pool[rng.integers(len(pool))]
        levers = model.scores(pool) - model.scores(zero)
        far = np.argsort(-abs(levers / (most - least)).min(axis=1))[:20]
        at_zero = firmware.trim("zero", zero, model.scores(zero)[0] + rng.uniform(-0.1, 0.1) * (most - least))
        firmware.show(zero)
        wanted += [1, *at_zero]
        for row in rng.choice(far, 8):
            at_span = firmware.trim("span", pool[row], at_zero + rng.uniform(0.9, 1.1) * levers[row])
            firmware.show(zero)
            firmware.show(pool[row])
            wanted += [1, *at_zero, *at_span]
    bounds = firmware.contract.bounds
    allowed = np.array([0, *bounds, *[0, *bounds, *bounds] * 8] * 10)
    assert (abs(firmware.run() - wanted) <= allowed).all()


@pytest.mark.parametrize("fixed", [True, False])
def test_the_zeros_limit_is_a_share_of_the_outputs_range(fixed, here):
    model = mcugen.train({"raw": [4200, 54200], "grams": [0, 500]}, "grams")
    for limits, most, accepted in [(None, 5021, [1, 0]), ("100%:20%", 10042, [1, 1])]:
        scale = Firmware(model, here, fixed=fixed, input="raw=0:1004200", trim_limits=limits)
        for grams in (300, 6000):
            scale.trim("zero", [4200 + 100 * grams], [0])
        scale.trim("zero", [34_200], [0])
        scale.trim("span", [934_200], [9500])
        scale.show([484_200])
        assert scale.run() == pytest.approx([*accepted, 1, 1, 4750], abs=2 * scale.contract.bounds[0])
        assert f"the zero of grams by {most}," in scale.header.text
    layout = trim_layout(model, TRIM_LIMITS)
    large = layout.encode(0, [-10 * layout.parameters[0].high, 0, 0])
    assert mcugen.inspect(model, large, header="m.h") and not mcugen.inspect(model, large)
    assert examined(scale.header).failures == []
    with pytest.raises(mcugen.McugenError, match="some trims would no longer load"):
        mcugen.export(model, "m.h", name="m", fixed=fixed, input="raw=0:900000", trim_limits="100%:20%")


@pytest.mark.parametrize("limits", [None, "1%:20%"])
@pytest.mark.parametrize("fixed", [True, False])
def test_a_saturated_output_is_spanned_like_any_other(fixed, limits, here):
    a, b = np.random.default_rng(0).uniform(0, 1200, (2, 30)).round()
    table = pd.DataFrame({"a": a, "b": b, "y": a / 10, "w": b / 10})
    options = {"clamp": {"y": (0, 100), "w": (0, 100)}, "tolerance": 0.02, "trim_limits": limits}
    gauge = Firmware(mcugen.train(table, "y,w"), here, fixed=fixed, **options)
    gauge.trim("span", [1080, 700], [100, 70])
    gauge.show([540, 500])
    assert gauge.run() == pytest.approx([1, 50, 50], abs=0.04)


def test_a_trim_over_the_nominal_loads_only_while_that_stays(run, here):
    def status_after_training_on(pilot):
        pilot.to_csv("pilot.csv", index=False)
        run("train", "pilot.csv", "--target", "grams", "--unit", "serial", "-o", "m.json")
        firmware = Firmware("m.json", here)
        firmware.lines.append(
            """FILE *file = fopen("trim.bin", "ab+");
            rewind(file);
            if (fread(saved, sizeof saved, 1, file) != 1) {
                m_trim_zero(&cal, (float[]){700}, (float[]){0});
                m_trim_store(&cal, saved);
                fwrite(saved, sizeof saved, 1, file);
            }
            printf("%d ", (int)m_trim_load(&cal, saved, sizeof saved));
            fclose(file);"""
        )
        return firmware.run()[0]

    pilots = [fleets.scales(6), fleets.scales(6), fleets.scales(12)]
    assert list(map(status_after_training_on, pilots)) == [0, 0, 3]


@pytest.mark.thorough
@pytest.mark.parametrize("fixed", [True, False])
def test_verify_reports_what_a_tare_costs(fixed, bridge, run, here, need):
    need("avr-gcc")
    bridge.save("m.json")
    mcugen.export(bridge, "m.h", fixed=fixed, mcu="uno", clamp="0:1000")
    said = run("verify", "m.json", "m.h", "--mcu", "uno").stdout
    (cycles,) = (line.split()[-1] for line in said.splitlines() if "a tare" in line)
    assert 1000 < int(cycles.replace(",", "")) <= 50_000


@pytest.fixture(scope="module")
def thermistor():
    celsius = np.arange(-10, 111, 5.0)
    ohms = 1e4 * np.exp(3950 * (1 / (celsius + 273.15) - 1 / 298.15))
    return mcugen.train(
        {"adc": (4095 * ohms / (ohms + 1e4)).round(), "celsius": celsius}, "celsius", degree=5
    )


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("chip", "options"),
    [
        ("uno", {}),
        ("uno", {"clamp": "0:100"}),
        ("uno", {"output": 0.001}),
        ("uno", {"trim_limits": "5%:2%"}),
        ("cortex-m0", {"clamp": "0:100"}),
    ],
)
def test_on_a_small_core_a_trim_is_merged_into_a_curves_table(chip, options, thermistor, here, need):
    need("avr-gcc" if chip == "uno" else "arm-none-eabi-gcc")
    options = {"fixed": True, "mcu": chip, "tolerance": 0.15, **options}
    gauge = Firmware(thermistor, here, **options)
    plain = mcugen.export(thermistor, **{**options, "trim_limits": None})
    trimmed, built_in = (examined(each, (chip,)) for each in (gauge.header, plain))
    assert gauge.header.design.program.trimmed_table and trimmed.failures == []
    assert trimmed.runs[-1].cost.mean <= 1.5 * built_in.runs[-1].cost.mean and trimmed.runs[-1].tare <= 50_000

    cold, warm, hot = thermistor.scores([3150, 2048, 400])[:, 0]
    gauge.trim("zero", [3150], [0])
    gauge.trim("span", [400], [1.01 * (hot - cold)])
    gauge.show([3150])
    gauge.show([2048])
    assert gauge.run() == pytest.approx([1, 1, 0, 1.01 * (warm - cold)], abs=0.15)


@pytest.mark.thorough
def test_each_mutant_of_a_table_in_the_cal_is_rejected_or_within_its_bound(thermistor):
    options = {"integer_only": True, "trim": True, "mcu": "uno", "tolerance": 0.15, "clamp": "0:100"}
    design, rng = mcugen.export(thermistor, **options).design, np.random.default_rng(0)
    paths = (path for path in mutants.sites(design.program) if "precomputation" not in path)
    accepted = 0
    for path in {mutants.kind_of(design.program, path): path for path in paths}.values():
        program = mutants.mutate(design.program, path, rng)
        if not (proof := check(design.obligation, program)).rejection:
            accepted += 1
            assert examined(emit(replace(design, program=program, proof=proof))).failures == [], path
    assert accepted
