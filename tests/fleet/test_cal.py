"""Headers with a cal, compiled and run."""

import re
from dataclasses import replace
from pathlib import Path

import fleets
import generated
import mutants
import numpy as np
import pytest
from consumer import STRICT, UBSAN, compile_c, examined, run_c
from intelhex import IntelHex

import mcugen
from mcugen.check import check
from mcugen.emit.header import emit
from mcugen.ir.operations import Load
from mcugen.verification.examine import examine

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.mark.parametrize(("fixed", "chips"), [(True, ("uno", "cortex-m0")), (False, ("cortex-m4f",))])
@pytest.mark.thorough
def test_the_bound_holds_for_every_record_on_the_chips(fixed, chips, bridge, need, monkeypatch):
    need("avr-gcc", "arm-none-eabi-gcc")
    monkeypatch.setenv("CC", " ".join(["cc", *UBSAN]))
    result = examined(mcugen.export(bridge, fixed=fixed, mcu=chips, self_test=True), chips)
    assert result.failures == []
    assert not any(run.cost.ram for run in result.runs[1:])


def regression(kind):
    table = fleets.bridges(8).assign(celsius=lambda t: (t.tadc - 2000) / 20 + t.serial / 10)
    if kind == "two outputs, in loops":
        return mcugen.train(table, "kpa,celsius", unit="serial", degree="bridge=2"), {"optimize": "size"}
    if kind == "formulas, clamped":
        features = "bridge,bridge/tadc,log(tadc)"
        return mcugen.train(table, "kpa", unit="serial", features=features), {"clamp": "0:1000"}
    if kind == "a formula as the target":
        model = mcugen.train(
            fleets.thermistors(12), "1/(celsius+273.15)", unit="serial", features="log(ohms)"
        )
        return model, {"tolerance": 0.5}
    if kind == "network":
        return generated.network(np.random.default_rng(0), (8, 14, 1), "relu", False), {"trim": True}
    one = fleets.bridges(1, pressures=range(0, 1001, 25), temperatures=[25])
    return mcugen.train(one, "kpa", features="bridge", model=kind), {"trim": True, "tolerance": 1}


@pytest.mark.filterwarnings("ignore::mcugen.McugenWarning")
@pytest.mark.parametrize(
    ("kind", "arithmetics"),
    [
        ("two outputs, in loops", ("fixed", "float")),
        ("formulas, clamped", ("fixed", "float")),
        ("a formula as the target", ("fixed", "float")),
        ("network", ("fixed",)),
        ("tree", ("fixed", "float")),
        ("curve", ("fixed",)),
    ],
)
def test_any_regression_takes_a_cal(kind, arithmetics, monkeypatch):
    monkeypatch.setenv("CC", " ".join(["cc", *UBSAN]))
    model, options = regression(kind)
    for each in arithmetics:
        assert examined(mcugen.export(model, fixed=each == "fixed", **options)).failures == []


def test_one_header_serves_the_pressure_fleet(datasets, here):
    options = {"unit": "serial", "degree": "bridge=2,tadc=2", "test": datasets / "pressure_check.csv"}
    with pytest.warns(mcugen.McugenWarning):
        built = mcugen.build(datasets / "pressure_fleet.csv", "kpa", fixed=True, max_error=0.95, **options)
    assert built and 0.8 < built.results[0].on_test.worst[0] < 0.95


@pytest.mark.parametrize("options", [{"fixed": False}, {"fixed": True, "tolerance": 0.5}])
def test_shipped_records_load_in_any_header(options, here):
    header = mcugen.export(FIXTURES / "fleet-2.json", "p.h", **options)
    unit, trim = (
        ", ".join(map(str, IntelHex(str(FIXTURES / f"fleet-{n}.hex")).tobinstr())) for n in ("unit", "trim")
    )
    predict = f'p_predict{"_float" * options["fixed"]}(&cal, x, y); printf("%f ", y[0]);'
    printed = run_c(
        here,
        "p.h",
        f"const uint8_t unit[] = {{{unit}}}, trim[] = {{{trim}}};"
        "p_cal_t cal; float x[] = {2e6f, 2400}, y[1];"
        f'printf("%d ", p_cal_load(&cal, unit, sizeof unit)); {predict}'
        f'printf("%d ", p_trim_load(&cal, trim, sizeof trim)); {predict}',
    )
    bound = header.contract.functions.get("predict_float", header.contract.bounds)[0]
    assert list(map(float, printed)) == pytest.approx([0, 489.423919, 0, 478.720926], abs=bound + 1e-5)


def test_a_scale_is_tared_and_spanned_exactly_even_below_its_clamp(here):
    model = mcugen.train(fleets.scales(1), "grams", features="raw")
    mcugen.export(
        model, "s.h", integer_only=True, trim=True, clamp="0:3000", output="0.1", input="raw=0:4095"
    )
    printed = run_c(
        here,
        "s.h",
        """
        #define AT(counts, tenths) (x.raw = counts, y.grams_x10 = tenths, &cal), &x, &y
        #define SHOW(counts) printf("%d ", s_predict(AT(counts, -1)) ? y.grams_x10 : -1)
        s_cal_t cal = {0}, before;
        s_input_t x;
        s_output_t y;
        SHOW(900);
        printf("%d ", s_trim_zero(AT(900, 0)));
        s_cal_nominal(&cal);
        printf("%d ", s_trim_zero(AT(300, 0)));
        SHOW(300), SHOW(301);
        printf("%d ", s_trim_span(AT(2300, 16000)));
        SHOW(300), SHOW(1300), SHOW(2300);
        memcpy(&before, &cal, sizeof cal);
        printf("%d %d %d ", s_trim_zero(AT(3000, 0)), s_trim_span(AT(2300, 25000)), s_trim_span(AT(305, 40)));
        printf("%d ", memcmp(&before, &cal, sizeof cal));
        """,
    )
    assert list(map(int, printed)) == [-1, 0, 1, 0, 8, 1, 0, 8000, 16000, 0, 0, 0, 0]
    assert "float" not in re.sub(r"(?s)/\*.*?\*/", "", Path("s.h").read_text())


@pytest.mark.parametrize(
    ("right", "wrong", "found"),
    [
        (
            "(count > m_limit(first + k, 1u))",
            "(count > m_limit(first + k, 1u) + 1)",
            "records: For the records",
        ),
        ("(size < bytes) || ", "", "records: For the records"),
        ("cal->ready != M_CAL_READY) {", "false) {", "still answers"),
        ("= trial->cal.zero_at_raw;", "= trial->cal.zero_at_raw + 1;", "trim_span moves the zero"),
        (
            "(void)memcpy(count, best",
            "best[0] -= trial->half / 2; (void)memcpy(count, best",
            "moves the zero",
        ),
    ],
)
def test_verify_finds_a_fault_in_a_cal(right, wrong, found, scale):
    header = mcugen.export(scale, name="m", integer_only=True)
    assert right in header.text
    (failure,) = examine(header.contract, scale, header.text.replace(right, wrong).encode(), "m.h").failures
    assert found in failure


def test_each_mutant_of_a_precomputation_is_rejected_or_within_its_bound(scale):
    design, rng = mcugen.export(scale, name="m", integer_only=True).design, np.random.default_rng(0)
    loads = [place for place, node in enumerate(design.program.nodes) if isinstance(node, Load)]
    paths = [
        path for path in mutants.sites(design.program) if path[0] == "nodes" and path[1:2] == (loads[0],)
    ]
    accepted = 0
    for path in {mutants.kind_of(design.program, path): path for path in paths}.values():
        program = mutants.mutate(design.program, path, rng)
        if not (proof := check(design.obligation, program)).rejection:
            accepted += 1
            assert examined(emit(replace(design, program=program, proof=proof))).failures == []
    assert accepted


def test_a_cal_builds_without_a_warning(bridge, scale, here, need):
    need("avr-g++", "clang")
    lines = []
    for name, model, options in [
        ("a", bridge, {"fixed": True}),
        ("b", scale, {"integer_only": True}),
        ("c", bridge, {}),
    ]:
        header = mcugen.export(model, f"{name}.h", self_test=True, **options)
        used = "".join(f"(void){each};" for each in re.findall(r"^\w+ (\w+) =", header.example, re.MULTILINE))
        trims = f"{name}_trim_span(&cal, 0, 0);" if name == "b" else ""
        lines += [f'#include "{name}.h"', f"void use_{name}(void) {{\n{header.example}\n{used}{trims}}}"]
    Path("all.c").write_text("\n".join(lines) + "\n")
    for command in (
        ["cc", "-std=c99"],
        ["clang", "-std=c99"],
        ["avr-g++", "-xc++", "-std=c++11", "-mmcu=atmega328p"],
    ):
        compile_c([*command, *STRICT, "-Os", "-c", "all.c"], here)
