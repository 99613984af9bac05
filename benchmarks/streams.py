"""History, windows and anomalies: how right they are on public recordings, and what a window costs.

`--write` refreshes docs/benchmarks.md.
"""

import os
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import emlearn
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import mcugen
from benchmarks.page import mark, publish, table
from mcugen.model.equations import coefficients
from mcugen.support.ctext import single
from mcugen.targets import chips
from mcugen.verification import firmware, host
from mcugen.verification.entry_points import entry_points, wrappers
from mcugen.verification.streams import LEARN, RESET, StreamJudge

CHIPS = ("atmega328p", "cortex-m0")
AXES = ["ax", "ay", "az"]
FIVE = "mean,std,min,max,absdiff"
HELD_OUT = {"group": "group", "recording": "rec"}
WINDOW = 128

IN_FLOAT = """
static int16_t buffer[3][128];
static uint8_t seen;
static const float theta[SCORES][16] FLASH = {THETA};

static uint8_t classify(void)
{
    float features[15], best = 0.0f;
    uint8_t choice = 0;
    for (uint8_t axis = 0; axis < 3; axis++) {
        float last = buffer[axis][0], least = last, most = last, sum = 0.0f, path = 0.0f, squares = 0.0f;
        for (uint8_t i = 0; i < 128; i++) {
            const float x = buffer[axis][i];
            sum += x;
            path += fabsf(x - last);
            least = x < least ? x : least;
            most = x > most ? x : most;
            last = x;
        }
        const float mean = sum / 128;
        for (uint8_t i = 0; i < 128; i++) {
            const float apart = buffer[axis][i] - mean;
            squares += apart * apart;
        }
        float *own = &features[5 * axis];
        own[0] = mean, own[1] = sqrtf(squares / 128), own[2] = least, own[3] = most, own[4] = path / 127;
    }
    for (uint8_t k = 0; k < SCORES; k++) {
        float score = READ(&theta[k][0]);
        for (uint8_t j = 0; j < 15; j++) {
            score += READ(&theta[k][j + 1]) * features[j];
        }
        if (k == 0 || score > best) {
            best = score, choice = k;
        }
    }
    return choice;
}
"""
BY_FFT = """
#include <eml_fft.h>
static int16_t buffer[3][128];
static uint8_t seen;
static float sines[64] = {SINES}, cosines[64] = {COSINES};
float bands[3][6];

static uint8_t classify(void)
{
    static float real[128], imaginary[128];
    const EmlFFT table = {64, sines, cosines};
    for (uint8_t axis = 0; axis < 3; axis++) {
        for (uint8_t i = 0; i < 128; i++) {
            real[i] = buffer[axis][i], imaginary[i] = 0.0f;
        }
        eml_fft_forward(table, real, imaginary, 128);
        for (uint8_t octave = 0; octave < 6; octave++) {
            float power = 0.0f;
            for (uint8_t i = 1 << octave; i < 2 << octave; i++) {
                power += real[i] * real[i] + imaginary[i] * imaginary[i];
            }
            bands[axis][octave] = power;
        }
    }
    return bands[0][0] > bands[1][0];
}
"""
PRELUDE = """
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#ifdef __AVR__
#include <avr/pgmspace.h>
#define FLASH PROGMEM
#define READ pgm_read_float
#else
#define FLASH
#define READ *
#endif
"""
BUFFERED = """for (uint8_t axis = 0; axis < 3; axis++) { buffer[axis][seen] = mcugen_x[axis]; }
    if (++seen == 128) { seen = 0; mcugen_y = classify(); }"""


def windows(data: pd.DataFrame, length: int, hop: int) -> Iterator[pd.DataFrame]:
    for _, recording in data.groupby("rec"):
        for start in range(0, len(recording) - length + 1, hop):
            yield recording[start : start + length]


def fft_accuracy(data: pd.DataFrame, length: int, hop: int) -> float:
    """Moments, and the logarithm of the mean power of 16-point FFTs, into the better of two models."""
    every = list(windows(data, length, hop))
    x = np.array([each[AXES].to_numpy(float).T for each in every])
    centred = x - x.mean(axis=2, keepdims=True)
    moments = [
        x.mean(axis=2),
        x.std(axis=2),
        *((centred**n).mean(axis=2) / (x.std(axis=2) + 1) ** n for n in (3, 4)),
    ]
    power = (abs(np.fft.rfft(centred.reshape(*x.shape[:2], -1, 16))) ** 2).mean(axis=2)
    features = np.hstack([*moments, np.log1p(power[..., 1:]).reshape(len(x), -1)])
    labels, groups = (np.array([each[name].iloc[0] for each in every]) for name in ("label", "group"))
    models = (
        make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000)),
        RandomForestClassifier(10, max_depth=6, random_state=0),
    )
    return max(
        np.mean(cross_val_predict(each, features, labels, groups=groups, cv=LeaveOneGroupOut()) == labels)
        for each in models
    )


def accuracies(folder: Path) -> Iterator[list[str]]:
    probe = {"data": folder / "slow_probe_train.csv", "target": "ph", "test": folder / "slow_probe_test.csv"}
    plain, timed = (mcugen.train(**probe, history=each).test_scores["ph"]["rmse"] for each in (None, "auto"))
    mark("slow probe, test RMSE", timed, 0.05, at_most=True)
    yield ["simulated slow probe: test RMSE", f"{timed:.3f}", f"{plain:.3f} from each row alone"]
    for name, length, hop, asked in (("watch", 128, 64, 80), ("cooler", 256, 256, 77)):
        data = pd.read_csv(folder / f"recordings/{name}.csv")
        model = mcugen.train(data, "label", model="auto", window=length, hop=hop, **HELD_OUT)
        own, theirs = 100 * model.classes.cv_accuracy, 100 * fft_accuracy(data, length, hop)
        mark(f"{name}, accuracy", own, asked)
        mark(f"{name}, points behind FFT features", theirs - own, 4, at_most=True)
        yield [f"{name}: accuracy of `--model auto`", f"{own:.1f}%", f"{theirs:.1f}% from moments and an FFT"]


def anomalies(folder: Path) -> Iterator[list[str]]:
    """Each group is scored by a model that was trained on the other groups' healthy windows."""
    for name, length, healthy, faulty, asked in (
        ("fan", 200, ".*_0", ".*_1", 60),
        ("cooler", 256, "w3", "w[12]", 65),
    ):
        data = pd.read_csv(folder / f"recordings/{name}.csv")
        scores = pd.Series(np.nan, data.index)
        for group, own in data.groupby("group"):
            others = data[data.label.str.fullmatch(healthy) & (data.group != group)]
            scores[own.index] = mcugen.train(others, model="anomaly", window=length, **HELD_OUT).predict(own)
        caught, false = (
            100 * (scores[data.label.str.fullmatch(each)].dropna() > 1).mean() for each in (faulty, healthy)
        )
        mark(f"{name}, faults caught", caught, asked)
        mark(f"{name}, false alarms", false, 4, at_most=True)
        yield [
            f"{name}: faults caught by `--model anomaly`",
            f"{caught:.1f}%",
            f"at {false:.1f}% of false alarms",
        ]


def remounted(folder: Path, scratch: Path) -> list[str]:
    """The compiled header hears the healthy fan of another day, before `learn` and after it."""
    data = pd.read_csv(folder / "recordings/fan.csv")
    model = mcugen.train(data[data.label.str.fullmatch(".*_0")], model="anomaly", window=200, **HELD_OUT)
    contract = mcugen.export(model, scratch / "subject.h", fixed=True, new_interface=True).contract
    entries = [each for each in entry_points(contract, model) if each.name == "push"]
    samples = np.pad(data[data.label == "low-deploy"][AXES].to_numpy(), ((0, 0), (1, 0)))
    rows = np.concatenate([samples, samples])
    rows[[0, len(samples)], 0] = RESET, LEARN + 20
    (answers,) = host.call(wrappers(contract, model, entries, aligned=True), [(entries[0], rows)], scratch)
    assert not StreamJudge(contract, model).verdict("push", rows, answers).fault
    before, after = (
        part[part[:, 0] > 0, 1] * contract.outputs[0].step > 1 for part in np.split(answers.y, 2)
    )
    mark("low-deploy, false alarms after learn", after.sum(), 1, at_most=True)
    said = f"{before.sum()} of {len(before)} without it"
    return [
        "fan, mounted again: false alarms after `learn` on 20 windows",
        f"{after.sum()} of {len(after)}",
        said,
    ]


def streamed(model: mcugen.Model, chip: str, scratch: Path) -> tuple[float, int, int]:
    """The time of a window, its static RAM and its stack."""
    mcugen.export(model, scratch / "model.h", fixed=True, mcu=chip, new_interface=True)
    result = mcugen.verify(model, scratch / "model.h", mcu=chip)
    if not result.passed:
        raise SystemExit(f"{chip}: {result.failures}")
    cost = result.runs[-1].cost
    return cost.stream.hop, cost.ram, cost.stack


def buffered(code: str, samples: np.ndarray, chip: str, scratch: Path) -> tuple[float, int, int]:
    call = firmware.CallCode(
        PRELUDE + code, "int16_t mcugen_x[3]", "uint8_t mcugen_y", BUFFERED, ["-I", emlearn.includedir]
    )
    own = "atmega2560" if chip == "atmega328p" and "eml_fft" in code else chip  # an Uno has too little RAM
    run = firmware.measure(chips.find(own), call, samples.astype(np.int16).tobytes(), scratch)
    return float(run.times.sum()), run.ram, run.stack


def literals(numbers: np.ndarray) -> str:
    return ", ".join(map(single, numbers))


def costs(folder: Path, scratch: Path) -> Iterator[list[str]]:
    data = pd.read_csv(folder / "recordings/watch.csv")
    five, banded = (
        mcugen.train(data, "label", model="logistic", window=WINDOW, statistics=each, **HELD_OUT)
        for each in (FIVE, f"{FIVE},bands")
    )
    theta, angles = coefficients(five.linear), 2 * np.pi * np.arange(WINDOW // 2) / WINDOW
    in_float = IN_FLOAT.replace("SCORES", str(len(theta))).replace(
        "THETA", ", ".join(f"{{{literals(row)}}}" for row in theta)
    )
    by_fft = BY_FFT.replace("COSINES", literals(np.cos(angles))).replace("SINES", literals(np.sin(angles)))
    samples = data[AXES].to_numpy()[:WINDOW]
    found = {
        "mcugen: five statistics and a logistic model": [streamed(five, chip, scratch) for chip in CHIPS],
        "the same in float, over a buffer": [buffered(in_float, samples, chip, scratch) for chip in CHIPS],
        "mcugen: with six bands as well": [streamed(banded, chip, scratch) for chip in CHIPS],
        "six bands alone by emlearn's FFT": [buffered(by_fft, samples, chip, scratch) for chip in CHIPS],
    }
    plain, _, with_bands, _ = found.values()
    for chip, own, more, most, added in zip(
        CHIPS, plain, with_bands, (55_000, 23_000), (40_000, 18_000), strict=True
    ):
        mark(f"{chip}, cycles a window", own[0], most, at_most=True)
        mark(f"{chip}, cycles for bands", more[0] - own[0], added, at_most=True)
        for what, (_, ram, stack), allowed in (("", own, 128), (" with bands", more, 300)):
            mark(f"{chip}, state{what}", ram, allowed, at_most=True)
            mark(f"{chip}, state and stack{what}", ram + stack, allowed, at_most=True)
    for name, each in found.items():
        yield [
            name,
            *(cell for time, ram, stack in each for cell in (f"{time:,.0f}", f"{ram:,} + {stack:,}")),
        ]


def an_hour(scratch: Path) -> list[str]:
    """Simulated: three axes at 1 kHz, with a change of class every minute."""
    random, rows = np.random.default_rng(0), 3_600_000
    label = np.arange(rows) // 60_000 % 3
    axes = {name: np.rint(random.normal(0, 100 + 20 * label)).astype(int) for name in AXES}
    pd.DataFrame({"millis": np.arange(rows), **axes, "label": label}).to_csv(
        scratch / "hour.csv", index=False
    )
    start = time.process_time()
    mcugen.train(scratch / "hour.csv", "label", model="logistic", window=1000)
    return [
        "an hour of 3 simulated axes at 1 kHz: CPU time to train",
        f"{time.process_time() - start:.0f} s",
        "from a CSV file",
    ]


def main() -> None:
    warnings.simplefilter("ignore", mcugen.McugenWarning)
    np.seterr(all="warn", under="ignore")  # importing emlearn made each of these an error
    folder = Path(os.environ["MCUGEN_DATASETS"]).resolve()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        quality = [*accuracies(folder), *anomalies(folder), remounted(folder, scratch), an_hour(scratch)]
        heading = [
            "128 samples of 3 axes",
            "ATmega328P, cycles",
            "RAM + stack",
            "Cortex-M0+, cycles",
            "RAM + stack",
        ]
        parts = table(["", "mcugen", ""], quality), table(heading, costs(folder, scratch))
    publish("streams", "\n\n".join(parts))


if __name__ == "__main__":
    main()
