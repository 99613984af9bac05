"""The self-test, against headers in which one number is wrong."""

import os
import subprocess

import generated
import numpy as np
import pytest
import wrong_numbers
from consumer import STRICT, UBSAN, compile_c, first_few

import mcugen

MUTANTS = int(os.environ.get("MCUGEN_MUTANTS", "150"))  # of a header's constants, and a tenth of its entries
MAIN = """#include "m.h"
#ifdef M_N_FEATURES
int main(void) { m_state_t state; return !m_self_test(&state); }
#else
int main(void) { return !m_self_test(); }
#endif
"""
COVERED = "predict", "first_out_of_range", "records", "update", "push"
SECTIONS = "What predict is made of|predict|The stream|Loading a cal|The helpers"
HEADERS = [
    ("curves", 1, True, "speed"),
    ("trees", 2, True, "speed"),
    *(("curves", seed, False, "speed") for seed in (3, 4)),
    *(("model", seed, fixed, "speed") for seed in (2, 11, 7, 15) for fixed in (True, False)),
    ("model", 3, True, "speed"),
    *(("trees", seed, True, "speed") for seed in (0, 3, 6)),
    *(("trees", seed, False, "speed") for seed in (1, 2)),
    ("trees", 5, True, "size"),
    ("calibrated", 0, True, "speed"),
    ("calibrated", 1, True, "speed"),
    ("calibrated", 2, False, "speed"),
    *(("streams", seed, seed != 3, "speed") for seed in (1, 2, 3)),
    ("anomaly", 0, True, "speed"),
]


def exported(family, seed, fixed, optimize):
    model, options = getattr(generated, family)(seed)
    options |= {"mcu": (), "optimize": optimize, "self_test": True, "integer_only": fixed}
    return mcugen.export(model, name="m", fixed=fixed, **options)


def passes(text, folder):
    return wrong_numbers.printed(folder, text, MAIN) is not None


@pytest.mark.parametrize(("family", "seed", "fixed", "optimize"), first_few(HEADERS, 2))
def test_it_catches_any_wrong_entry_and_any_constant_that_matters(
    family, seed, fixed, optimize, tmp_path, need
):
    need("tcc")
    header, rng, missed = exported(family, seed, fixed, optimize), np.random.default_rng(seed), []
    assert passes(header.text, tmp_path)
    entries, constants = wrong_numbers.numbers(header.text, SECTIONS)
    assert len(constants) > 10
    with wrong_numbers.judging(header, COVERED, tmp_path) as matters:
        for found, count in ((entries, MUTANTS // 10), (constants, MUTANTS)):
            for k in rng.permutation(len(found))[:count]:
                text = wrong_numbers.mutated(header.text, found[k], rng)
                if text != header.text and passes(text, tmp_path) and (found is entries or matters(text)):
                    missed.append(f"{found[k][0]} in {wrong_numbers.excerpt(text, found[k])}")
    assert not missed, "\n----\n".join(missed)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("0xEDB88320UL", "0xEDB88321UL"),
        ("return ~crc;", "return crc;"),
        ("!= m_crc(record", "== 0u * m_crc(record"),
    ],
)
def test_it_catches_a_broken_crc(right, wrong, tmp_path, need):
    need("tcc")
    text = exported("calibrated", 0, True, "speed").text
    assert right in text and not passes(text.replace(right, wrong), tmp_path)


@pytest.mark.thorough
def test_verify_prints_its_cost_and_a_stream_keeps_its_state_off_the_stack(tmp_path, run, need_chips):
    rng = np.random.default_rng(0)
    a = rng.integers(0, 1000, 3000)
    model = mcugen.train({"a": a, "y": a + rng.normal(size=3000)}, "y", features="a,mean(a,400)")
    (tmp_path / "m.json").write_bytes(model.to_json())
    mcugen.export(model, tmp_path / "m.h", fixed=True, self_test=True, mcu="uno")
    _, uno = mcugen.verify(model, tmp_path / "m.h", mcu="uno").runs
    assert 0 < uno.self_test.stack < 300 < 800 < uno.cost.ram
    assert (
        "the self-test: cycles" in run("verify", tmp_path / "m.json", tmp_path / "m.h", "--mcu", "uno").stdout
    )


@pytest.mark.thorough
@pytest.mark.parametrize("family", ["model", "trees", "curves", "calibrated", "streams"])
def test_it_raises_no_false_alarm(family, tmp_path, need):
    need("cc")
    (tmp_path / "main.c").write_text(MAIN)
    for seed in range(8):
        (tmp_path / "m.h").write_text(exported(family, seed, seed % 3 == 0 or seed == 4, "speed").text)
        compile_c(["cc", "-std=c99", *STRICT, *UBSAN, "main.c", "-o", "main", "-lm"], tmp_path)
        assert subprocess.run(tmp_path / "main").returncode == 0, seed
