"""predict_unchecked: predict's bits in range, and nothing undefined outside it."""

import generated
import numpy as np
import pytest
from consumer import compile_c, first_few
from sklearn.ensemble import RandomForestClassifier

import mcugen
from mcugen.check.entry_points import always_clamped

SANITIZED = ["-O1", "-fsanitize=undefined,address", "-fno-sanitize-recover=all"]

# Each field is anything that its type holds, an end of its type, or a reading in range.
TRIAL = """
#include "m.h"
static uint32_t state = 1u;
static uint32_t next(void) { state ^= state << 13; state ^= state >> 17; state ^= state << 5; return state; }
static int64_t reading(int wild, int64_t low, int64_t high, int64_t least, int64_t most)
{
    switch (wild ? next() % 4u : 3u) {
    case 0: return least;
    case 1: return most;
    case 2: return least + next() % (most - least + 1);
    default: return low + next() % (high - low + 1);
    }
}
int main(void)
{
    for (int n = 0; n < 20000; n++) {
        m_input_t x;
        m_output_t checked, unchecked;
        memset(&checked, 0, sizeof checked);
        memset(&unchecked, 0, sizeof unchecked);
        FILL
        m_predict_unchecked(&x, &unchecked);
        const bool ok = m_predict(&x, &checked);
        if ((!ok && n % 2 == 0) || (ok && memcmp(&checked, &unchecked, sizeof checked) != 0)) {
            return 1;
        }
    }
    return 0;
}
"""


def run_trial(header, folder):
    fill = "".join(
        f"x.{f.member} = ({f.type})reading(n % 2, {', '.join(f'{n}LL' for n in (*f.counts, *f.type.range))});"
        for f in header.design.inputs
    )
    (folder / "m.h").write_text(header.text)
    (folder / "main.c").write_text(TRIAL.replace("FILL", fill))
    compile_c(["cc", "-std=c99", *SANITIZED, "main.c", "-o", "main", "-lm"], folder)
    compile_c(["env", "ASAN_OPTIONS=detect_leaks=0", folder / "main"], folder)


@pytest.mark.parametrize("seed", first_few(range(4, 28), 2))
def test_random_models_are_defined_for_every_value_of_their_fields(seed, tmp_path):
    model, options = generated.model(seed)
    run_trial(mcugen.export(model, fixed=True, **{**options, "name": "m"}), tmp_path)


def test_only_an_input_that_indexes_a_table_stays_clamped(table, tmp_path):
    header = mcugen.export(mcugen.train(table, "y", features="a,log(b),t"), name="m", fixed=True)
    assert always_clamped(header.design.program) == {1}
    run_trial(header, tmp_path)


def test_a_wide_forest_compares_its_fields_as_they_are(tmp_path):
    rng = np.random.default_rng(0)
    x = np.rint(rng.uniform(-50, 900, (300, 24)))
    forest = RandomForestClassifier(8, max_depth=4, random_state=0).fit(x, x[:, :12].sum(axis=1) > 5000)
    header = mcugen.export(mcugen.from_sklearn(forest, x), tmp_path / "m.h", integer_only=True)
    assert "m_clamp" not in header.text
    assert mcugen.verify(header.design.model, tmp_path / "m.h").passed
    run_trial(header, tmp_path)
