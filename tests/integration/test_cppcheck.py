"""Generated C is clean under cppcheck, in each of its preprocessor branches."""

import re

import numpy as np
import pytest

import mcugen

pytestmark = pytest.mark.thorough

WIDE = [f"x{j}" for j in range(51)]  # columns enough for a loop
MODELS = {
    "linear": {"target": "level", "features": "adc,t"},
    "polynomial": {"target": "level,flow", "features": "adc,t", "degree": 2},
    "table": {"target": "flow", "features": "log(adc)"},
    "curve": {"target": "flow", "features": "adc", "model": "curve"},
    "classifier": {"target": "state", "features": "adc,t", "model": "logistic"},
    "network": {"target": "level", "features": "adc,t", "model": "mlp", "hidden": 18},
    "scan": {"target": "level,flow", "features": ",".join(WIDE)},
    "trees": {"target": "level", "features": "adc,t", "model": "forest", "trees": 4, "depth": 4},
}
CHECKS = "--enable=warning,style,performance,portability", "--error-exitcode=1", "--quiet", "--std=c99"
PLATFORMS = {
    "arm32-wchar_t4": [],
    "avr8": ["-D__GNUC__", "-D__AVR__", "-D__AVR_HAVE_MUL__", "-D__AVR_HAVE_LPMX__", "-D__OPTIMIZE__"],
}


@pytest.fixture(scope="module", params=MODELS)
def headers(request, readings, tmp_path_factory):
    """A folder of one model's headers, each with a source file that includes it."""
    folder = tmp_path_factory.mktemp("cppcheck")
    noise = np.random.default_rng(0).integers(0, 1000, (len(WIDE), len(readings)))
    model = mcugen.train(readings.assign(**dict(zip(WIDE, noise, strict=True))), **MODELS[request.param])
    extras = {"self_test": True, "labels": bool(model.classes), "probability": bool(model.classes)}
    for fixed in (False, True):
        for optimize in ("speed", "size"):
            name = f"{'fixed' if fixed else 'float'}_{optimize}"
            mcugen.export(model, folder / f"{name}.h", fixed=fixed, optimize=optimize, **extras)
            (folder / f"{name}.c").write_text(f'#include "{name}.h"\n')
    if request.param == "linear":
        fleet = mcugen.train(readings.assign(unit=readings.index % 4), unit="unit", **MODELS["linear"])
        for name, fixed in (("float_cal", False), ("fixed_cal", True)):
            mcugen.export(fleet, folder / f"{name}.h", fixed=fixed, **extras)
            (folder / f"{name}.c").write_text(f'#include "{name}.h"\n')
    if request.param == "table":
        mcugen.export(model, folder / "alarm.h", split=True, inverse=True, threshold="high=125")
        parabola = mcugen.train(readings, "flow", features="adc", degree=2)
        mcugen.export(
            parabola, folder / "trimmed.h", split=True, inverse=True, trim=True, input="adc=200:800"
        )
    return folder


def test_headers_are_clean(headers, tool):
    for platform, macros in PLATFORMS.items():
        assert tool("cppcheck", *CHECKS, f"--platform={platform}", *macros, headers) == ""


# The advisory rules of MISRA C:2012 that headers are known to leave, and the deviations from required ones
# that docs/toolchains.md lists, each with the only kind of line that may have it.
ADVISORY = {
    "2.3",
    "2.4",
    "2.5",
    "8.7",
    "8.9",
    "10.5",
    "11.5",
    "12.1",
    "13.3",
    "15.1",
    "15.4",
    "15.5",
    "17.8",
    "18.4",
    "19.2",
    "20.10",
}
DEVIATIONS = {
    "10.1": r"~\(~v >> bits\)",
    "10.8": r"\((u?int\w*|unsigned)\)[(~]",
    "21.15": r"\(void\)memcpy\(",
}


def test_no_required_misra_rule_is_broken(headers, tool):
    report = tool(
        "cppcheck",
        "--quiet",
        "--addon=misra",
        "--std=c99",
        "--platform=arm32-wchar_t4",
        "-DPLAIN_C",
        "--template={id} {code}",
        headers,
    )
    findings = re.findall(r"misra-c2012-([\d.]+) (.*)", report)
    assert findings
    assert [
        (rule, code)
        for rule, code in findings
        if rule not in ADVISORY and not re.search(DEVIATIONS.get(rule, "$^"), code)
    ] == []
