"""Training on history and on windows, as a user would."""

import json

import numpy as np
import pandas as pd
import pytest
from consumer import run_c

import mcugen

MOVES = {"wave": (400, 32), "shake": (400, 5), "rest": (5, 9)}


def answers(model, data):
    return np.flatnonzero(pd.notna(model.predict(data))).tolist()


def test_history_auto_follows_a_slow_probe_and_what_it_prints_can_be_pasted(probe, run, tmp_path):
    probe(0).to_csv(path := tmp_path / "log.csv", index=False)
    plain = json.loads(run("train", path, "--target", "ph", "--json").stdout)
    assert any("--history auto" in each for each in plain["warnings"])
    model = mcugen.train(path, "ph", history="auto", test=probe(1))
    assert model.test_scores["ph"]["rmse"] < 0.02 < 0.5 < plain["outputs"][0]["cv_rmse"]
    pasted = model.summary().split('Chosen by cross-validation: --features "')[1].split('"')[0]
    assert mcugen.train(path, "ph", features=pasted).fingerprint == model.fingerprint


def test_rows_in_no_order_get_no_history(probe):
    shuffled = probe(0).sample(frac=1, random_state=0).drop(columns="millis")
    assert "--history" not in mcugen.train(shuffled, "ph").summary()
    assert mcugen.train(shuffled, "ph", history="auto").input_names == ["adc"]


def test_push_answers_on_the_rows_that_predict_does(probe, need, tmp_path):
    need("cc")
    features = "adc,diff(adc),lag(adc,4),log(mean(adc,16)),ema(adc,8)"
    model, log = mcugen.train(probe(0), "ph", features=features), probe(0)[:100]
    header = mcugen.export(model, tmp_path / "p.h", fixed=True)
    (sample,), (output,) = header.summary()["inputs"], header.summary()["outputs"]
    body = f"""static const int log[] = {{{", ".join(map(str, log.adc))}}};
        p_state_t state; p_reset(&state);
        for (int i = 0; i < 100; i++) {{
            p_input_t x; p_output_t y; x.{sample["field"]} = ({sample["type"]})log[i];
            printf("%g ", p_push(&state, &x, &y) == P_READY ? y.{output["field"]} * {output["step"]} : NAN);
        }}"""
    found = np.array(run_c(tmp_path, "p.h", body), dtype=float)
    assert answers(model, log) == list(range(15, 100))
    np.testing.assert_allclose(found, model.predict(log), atol=output["bound"] + 1e-4)


@pytest.mark.parametrize(
    "cause", ["empty", "code", "garbled", "blank", "gap", "clock back", "file", "recording"]
)
def test_nothing_joins_the_samples_on_either_side_of_a_break(cause, probe, tmp_path):
    log = probe(0).assign(rec=0)
    model = mcugen.train(log, "ph", features="lag(adc,3)", recording="rec", missing="adc=-999")
    lines = [f"{row.millis},{row.adc},0" for row in log[:40].itertuples()]
    before, after, skipped = lines[:20], lines[20:], 0
    if cause in ("empty", "code"):
        after[0], skipped = f"10000,{'-999' * (cause == 'code')},0", 1
    elif cause in ("garbled", "blank"):
        before.append("sensor reset" * (cause == "garbled"))
    elif cause in ("gap", "clock back"):
        after = lines[21:] if cause == "gap" else before
    elif cause == "recording":
        after = [line[:-1] + "1" for line in after]
    parts = [before, after] if cause == "file" else [[*before, *after]]
    for k, part in enumerate(parts):
        (tmp_path / f"{k}.csv").write_text("\n".join(["millis,adc,rec", *part, ""]))
    found = answers(model, sorted(tmp_path.glob("*.csv")))
    assert found == [*range(3, 20), *range(23 + skipped, 20 + len(after))]


def test_a_gap_between_dates_ends_a_run_and_jitter_does_not(probe):
    log = probe(0)
    seconds = (
        np.arange(len(log)) + np.random.default_rng(0).uniform(0, 0.3, len(log)) + 60 * (log.index >= 700)
    )
    log["millis"] = (pd.Timestamp("2024-03-01") + pd.to_timedelta(seconds, "s")).strftime(
        "%Y-%m-%d %H:%M:%S.%f"
    )
    assert "in 2 unbroken runs" in mcugen.train(log, "ph", features="diff(adc)").summary()


def test_windows_stay_within_a_class_and_only_statistics_that_pay_are_kept(shaking):
    data = shaking(MOVES, samples=250)
    model = mcugen.train(data, "label", model="logistic", window=64, hop=32, group="person")
    assert model.rows == 4 * 3 * ((250 - 64) // 32 + 1)
    assert model.validation == "4 groups by person" and model.classes.cv_accuracy == 1
    assert {each.statistic for each in model.stream.features} < {"mean", "min", "max", "absdiff"}
    assert "squares" not in mcugen.export(model, fixed=True).text
    fresh = shaking(MOVES, people=1, seed=1)
    assert model.predict(fresh)[[255, 511, 767]].tolist() == list(MOVES)


@pytest.mark.parametrize(
    "options", [{"recording": "rec"}, {"group": "rec"}, {"recording": "rec", "test": 0.3}]
)
def test_overlapping_windows_of_one_recording_do_not_vouch_for_each_other(options):
    """Each recording has a level of its own and a label at random, so there is nothing to learn."""
    random = np.random.default_rng(0)
    rec = np.repeat(np.arange(60), 100)
    labels = random.permutation(["a", "b"] * 30)
    data = {"rec": rec, "label": labels[rec], "ax": 100 * rec + random.integers(0, 9, len(rec))}
    classes = mcugen.train(
        data, "label", model="tree", depth=12, window=20, hop=5, statistics="mean", **options
    ).classes
    assert classes.accuracy > 0.9 and max(classes.cv_accuracy, classes.test_accuracy or 0) < 0.75


def test_statistics_can_be_named_and_a_window_can_predict_a_number(shaking):
    data = shaking({str(size): (size, 16) for size in (50, 100, 200, 400)})
    data["size"] = data.label.astype(float)
    model = mcugen.train(data, "size", window=32, features="max(ax)-min(ax),std(ay)", group="person")
    assert model.input_names == ["max(ax)", "min(ax)", "std(ay)"]
    assert model.cv_scores["size"]["rmse"] < 15


@pytest.mark.parametrize(
    ("pattern", "name"), [("{label}/*.csv", "{0}/{1}.csv"), ("{label}.{who}.csv", "{0}.{1}.csv")]
)
def test_file_as_takes_columns_from_a_pattern(pattern, name, shaking, tmp_path):
    paths = []
    for (label, person), part in shaking(MOVES).groupby(["label", "person"]):
        paths.append(tmp_path / name.format(label, f"04{person[1]}0"))
        paths[-1].parent.mkdir(exist_ok=True)
        part[["ax", "ay"]].to_csv(paths[-1], index=False)
    model = mcugen.train(paths, "label", model="logistic", window=100, statistics="absdiff", file_as=pattern)
    assert (model.classes.labels, model.rows, model.reading_names) == (
        ("rest", "shake", "wave"),
        24,
        ["ax", "ay"],
    )
    with pytest.raises(mcugen.McugenError, match="does not end as --file-as"):
        mcugen.train(paths, "label", file_as="{label}.txt")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": "lag(adc)"}, "whole number of samples"),
        ({"features": "ema(adc,0.5)"}, "whole number of samples"),
        ({"features": "lag(adc,5000)"}, "limit is 4,096"),
        ({"features": "mean(log(adc),4)"}, "is no column"),
        ({"features": "lag(ph,1)"}, "ph is the target"),
        ({"features": "lag(adx,1)"}, "no column 'adx'"),
        ({"features": "std(adc)"}, "--window"),
        ({"features": "diff(adc)", "window": 8}, "does not go with --window"),
        ({"features": "adc,std(adc)", "window": 8}, "either columns"),
        ({"features": "band4(adc)", "window": 8}, "has no band4"),
        ({"window": 2000}, "longest run has 1,200"),
        ({"window": 20000}, "limit is 16,384"),
        ({"window": 1, "statistics": "std"}, "too short"),
        ({"hop": 4}, "--window"),
        ({"recording": "millis"}, "--recording is for"),
        ({"history": "auto", "features": "auto"}, "--features auto"),
    ],
)
def test_mistakes_are_named(options, message, probe):
    with pytest.raises(mcugen.McugenError, match=message):
        mcugen.train(probe(0), "ph", **options)


@pytest.mark.thorough
@pytest.mark.parametrize("model", ["auto", "forest", "mlp"])
def test_any_kind_of_model_builds_with_its_report(model, shaking, need, run, tmp_path):
    need("cc", "avr-gcc")
    shaking(MOVES).to_csv(path := tmp_path / "moves.csv", index=False)
    options = ["--target", "label", "--window", 32, "--group", "person", "--model", model, "--mcu", "uno"]
    printed = run("build", path, *options, "--report", tmp_path / "r.html", "-o", tmp_path).stdout
    assert (
        "Verified" in printed
        and "the sample that closes a window" in printed
        and "samples a second" in printed
    )
    assert run("predict", tmp_path / "label.json", path).stdout.splitlines()[31:33] == ['""', "wave"]


def test_the_picture_has_the_samples_their_labels_and_the_answers(shaking):
    model = mcugen.train(shaking(MOVES), "label", model="logistic", window=32, statistics="absdiff")
    samples, labels = model.plot().axes[1].child_axes
    assert [len(line.get_ydata()) for line in samples.lines[:2]] == [768, 768]
    assert [line.get_ydata().tolist() for line in labels.lines] == [[2] * 8 + [1] * 8 + [0] * 8] * 2


@pytest.mark.thorough
def test_the_public_slow_probe_is_followed(datasets):
    model = mcugen.train(
        datasets / "slow_probe_train.csv", "ph", history="auto", test=datasets / "slow_probe_test.csv"
    )
    assert model.test_scores["ph"]["rmse"] <= 0.05


def test_verify_counts_the_samples_that_a_header_would_clamp(probe, need, tmp_path):
    need("cc")
    log, model = probe(0), mcugen.train(probe(0), "ph", features="adc,diff(adc)")
    mcugen.export(model, tmp_path / "p.h", fixed=True, input="adc=0:15000")
    found = mcugen.verify(model, tmp_path / "p.h", log).out_of_range["data"]
    assert (found.inputs, found.of) == ({"adc": (log.adc > 15000).sum()}, len(log))
