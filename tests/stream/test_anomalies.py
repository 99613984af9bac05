"""--model anomaly: its threshold, readings far from all that is healthy, and learning on the device."""

import subprocess
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
import pytest
from consumer import STRICT, answers, compile_c, examined, run_c

import mcugen

HEALTHY = {"off": (0, 9), "slow": (100, 16), "fast": (300, 8)}


@pytest.fixture(scope="module")
def fan(shaking):
    return mcugen.train(shaking(HEALTHY, people=8, samples=640), model="anomaly", window=64, group="person")


def alarms(model, data):
    scores = model.predict(data)
    return np.mean(scores[np.isfinite(scores)] > 1)


def clouds(seed, rows):
    random = np.random.default_rng(seed)
    a = random.normal(size=rows) + 20 * random.integers(0, 2, rows)
    return pd.DataFrame({"a": (100 * a).round(), "b": (a + random.normal(0, 0.3, rows)).round(2)})


@pytest.mark.parametrize("share", [0.01, 0.1])
def test_the_score_passes_one_on_the_share_of_new_healthy_rows_that_was_asked_for(share):
    model = mcugen.train(
        clouds(0, 1500), model="anomaly", false_alarms=f"{share:.0%}", test=clouds(1, 20_000)
    )
    assert share / 2 < model.anomaly.test_alarms < 1.6 * share
    between, against_the_correlation = model.predict({"a": [1000, 100], "b": [10, -1]})
    assert min(between, against_the_correlation) > 1


@pytest.mark.parametrize("fixed", [False, True])
def test_a_far_reading_is_never_clamped_back_to_normal(fixed, need, tmp_path):
    need("cc")
    model = mcugen.train(clouds(0, 300), model="anomaly")
    header = mcugen.export(model, name="m", fixed=fixed)
    scores, _ = answers(tmp_path, header, [[0, 0], [30_000, 0], [-30_000, 0], [0, 300], [30_000, 300]])
    assert scores[0, 0] < 1 and scores[1:].min() >= 19


def test_faults_between_and_beyond_the_healthy_states_are_caught(fan, shaking):
    assert len(fan.anomaly.centres) >= 3
    assert alarms(fan, shaking(HEALTHY, samples=640, seed=1)) < 0.06
    for fault in ((180, 16), (100, 5), (900, 8)):
        assert alarms(fan, shaking({"fault": fault}, seed=2)) == 1
    assert alarms(fan, shaking({"stuck far off": (0, 9)}, offset=20_000)) == 1


def test_learn_takes_a_new_normal_which_survives_a_reset_and_still_hears_a_fault(
    fan, shaking, need, tmp_path
):
    need("cc")
    header = mcugen.export(fan, tmp_path / "f.h", fixed=True)
    (score,) = header.contract.answers
    signals = {"moved": (120, 16), "broken": (120, 6)}
    data = shaking(signals, people=1, samples=64 * 30, seed=3, offset=250)
    rows = ", ".join(f"{{{row.ax:.0f}, {row.ay:.0f}}}" for row in data.itertuples())
    body = f"""static const f_input_t x[] = {{{rows}}};
        f_state_t s; f_output_t y; uint8_t record[F_NORMAL_BYTES]; int alarms, scores;
        #define HEAR(from, to) alarms = scores = 0; for (int i = 64 * from; i < 64 * to; i++) \\
            if (f_push(&s, &x[i], &y) != F_WAITING) {{ scores++; alarms += y.{score} > F_ALARM; }} \\
            printf("%d/%d ", alarms, scores);
        f_reset(&s); HEAR(0, 10)
        f_learn(&s, 20); HEAR(0, 30) HEAR(30, 40)
        f_normal_store(&s, record); f_reset(&s); HEAR(20, 30)
        #define LOADS(status) printf("%d ", f_normal_load(&s, record, sizeof record) == status);
        record[13] ^= 1; LOADS(F_CAL_DAMAGED) HEAR(20, 30)
        record[13] ^= 1; LOADS(F_CAL_OK) HEAR(20, 30)
        memset(record, 0xFF, sizeof record); LOADS(F_CAL_BLANK)
        f_restart(&s); HEAR(20, 30) f_learn(&s, 0); HEAR(20, 30)
        for (int i = 0; i < 64; i++) {{ const f_input_t rail = {{32767, 500}}; (void)f_push(&s, &rail, &y); }}
        printf("%d", y.{score} > F_ALARM);"""
    assert " ".join(run_c(tmp_path, "f.h", body)) == "10/10 0/10 10/10 10/10 1 10/10 1 0/10 1 0/10 10/10 1"


def test_learn_tells_apart_healthy_states_that_are_within_a_spread_of_each_other(shaking, need, tmp_path):
    need("cc")
    data = shaking({"slow": (100, 16)}, people=1, samples=64 * 30)
    model = mcugen.train(data, model="anomaly", window=64, false_alarms="10%")
    (centre,), (spread,) = np.array(model.anomaly.centres), np.array(model.anomaly.spreads)
    centres = tuple(tuple((centre + away * spread).tolist()) for away in (0.5, 0, -0.5))
    close = msgspec.structs.replace(model.anomaly, centres=centres, spreads=model.anomaly.spreads * 3)
    header = mcugen.export(msgspec.structs.replace(model, anomaly=close), tmp_path / "f.h", fixed=True)
    rows = ", ".join(f"{{{row.ax:.0f}, {row.ay:.0f}}}" for row in data.itertuples())
    body = f"""static const f_input_t x[] = {{{rows}}};
        f_state_t s; f_output_t y;
        f_reset(&s); f_learn(&s, 30);
        for (int i = 0; i < 64 * 30; i++) (void)f_push(&s, &x[i], &y);
        for (int k = 0; k < F_N_FEATURES; k++) printf("%d ", (int)s.offset[k]);"""
    # These windows' mean is the middle state's centre, so only rounding is left to correct.
    assert max(abs(int(offset)) for offset in run_c(tmp_path, "f.h", body)) <= 1
    assert examined(header).failures == []


def test_the_header_says_what_the_score_is(fan):
    opening = mcugen.export(fan, name="m").text.split("*/")[0]
    assert "from 240 windows" in opening
    assert f"distance from the nearest of {len(fan.anomaly.centres)} healthy states" in opening


@pytest.mark.thorough
@pytest.mark.parametrize("fixed", [False, True])
def test_learning_gives_pythons_answers_on_the_chips(fixed, fan, need):
    need("cc", "avr-gcc", "arm-none-eabi-gcc")
    assert examined(mcugen.export(fan, name="m", fixed=fixed), "atmega328p,cortex-m0").failures == []


def test_one_recording_of_each_state_does_not_blunt_the_threshold(shaking):
    model = mcugen.train(
        shaking(HEALTHY, people=1, samples=3200), model="anomaly", window=32, recording="label"
    )
    assert model.validation == "15 blocks of each recording"
    assert alarms(model, shaking({"fault": (180, 16)})) == 1


def test_too_few_rows_for_the_share_are_said_and_a_target_is_refused():
    with pytest.warns(mcugen.McugenWarning, match="cannot show false alarms as rare as 1.00%"):
        assert mcugen.train(clouds(0, 39), model="anomaly").anomaly.false_alarms == 1 / 40
    with pytest.raises(mcugen.McugenError, match="every row as healthy"):
        mcugen.train(clouds(0, 39), "a", model="anomaly")


@pytest.mark.thorough
@pytest.mark.parametrize("options", [{"fixed": True}, {}, {"fixed": True, "split": True, "portable": True}])
def test_the_testbench_runs_whole_windows_and_learns(options, fan, need, run, tmp_path, monkeypatch):
    need("cc")
    monkeypatch.chdir(tmp_path)
    fan.save("f.json")
    mcugen.export(fan, "f.h", **options)
    run("testbench", "f.json", "f.h", "-o", "t.h")
    main = "static void put(char c) { putchar(c); }\nint main(void) { f_test_run(put); return 0; }\n"
    Path("main.c").write_text(f'#include <stdio.h>\n#include "t.h"\n{main}')
    compile_c(["cc", *STRICT, *Path().glob("*.c"), "-o", "main", "-lm"], tmp_path)
    Path("log").write_bytes(subprocess.run(["./main"], capture_output=True, check=True).stdout)
    assert "387 of learn" in run("verify", "f.json", "f.h", "--log", "log").stdout
