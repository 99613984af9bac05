"""Write the simulated tables in this folder. No sensor was measured: each is a formula plus noise."""

import itertools
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

SEED = 1

#: A column's name gives its values and its printf format.
Columns = dict[str, tuple[ArrayLike, str]]


def gas_sensor(random: Generator) -> Columns:
    """A carbon monoxide cell on a 12-bit ADC, whose baseline moves with temperature and humidity."""
    rows = 240
    ppm = random.uniform(0.5, 30, rows)
    t = random.uniform(5, 35, rows)
    rh = np.clip(85 - 1.5 * t + random.normal(0, 10, rows), 15, 95)
    s1 = 700 + 62 * ppm + 9 * t + 2.5 * rh + random.normal(0, 12, rows)
    return {"s1": (s1, "%.0f"), "t": (t, "%.1f"), "rh": (rh, "%.1f"), "co_ppm": (ppm, "%.2f")}


def thermistor(random: Generator) -> Columns:
    """A 10 kOhm NTC, B = 3950 K, from a 10-bit ADC's input to ground, under a 10 kOhm resistor."""
    celsius = np.linspace(-10, 80, 91) + random.uniform(-0.3, 0.3, 91)
    ratio = np.exp(3950 * (1 / (celsius + 273.15) - 1 / 298.15))
    adc = 1023 * ratio / (1 + ratio) + random.normal(0, 0.3, 91)
    return {"adc": (adc, "%.0f"), "celsius": (celsius + random.normal(0, 0.03, 91), "%.2f")}


def ntc_datasheet(random: Generator) -> Columns:
    """The table that a datasheet would give for that NTC."""
    celsius = np.arange(-40, 126, 5)
    ohms = 10_000 * np.exp(3950 * (1 / (celsius + 273.15) - 1 / 298.15))
    return {"celsius": (celsius, "%.0f"), "ohms": (ohms, "%.1f")}


def load_cell(random: Generator) -> Columns:
    """A 5 kg cell on a signed 24-bit ADC, with a zero offset and a slight bow; three rounds of weights."""
    grams = np.tile(np.arange(0, 5001, 250), 3)
    counts = -84_000 + 420 * grams - 0.0006 * grams**2 + random.normal(0, 60, len(grams))
    return {"counts": (counts, "%.0f"), "grams": (grams, "%.0f")}


def adc(random: Generator) -> Columns:
    """A 12-bit ADC with offset, gain error and a bend near full scale, against a voltmeter."""
    millivolts = np.linspace(150, 3050, 117) + random.uniform(-5, 5, 117)
    share = millivolts / 3100
    raw = -130 + 3800 * share + 330 * share**4 + random.normal(0, 1.2, 117)
    return {"raw": (raw, "%.0f"), "millivolts": (millivolts, "%.1f")}


def fan(random: Generator) -> Columns:
    """A fan's current and vibration while it runs freely, is blocked, or has lost its balance."""
    centres = {"normal": (180, 40), "blocked": (260, 55), "unbalanced": (195, 130)}
    state = random.permutation(np.repeat(list(centres), 50))
    current, vibration = random.normal([centres[each] for each in state], (16, 13)).T
    return {"current_ma": (current, "%.0f"), "vibration_mg": (vibration, "%.0f"), "state": (state, "%s")}


def thermocouple(random: Generator) -> Columns:
    """A table in whole microvolts, against a junction at 0 C. It is shaped like type K's, and is not that."""
    celsius = np.arange(-100, 1001, 10)
    uv = 42 * celsius - 0.0006 * celsius**2 + 700 * (np.exp(-celsius / 130) - 1)
    return {"uv": (uv, "%.0f"), "celsius": (celsius, "%.0f")}


def battery(random: Generator) -> Columns:
    """A lithium cell's voltage at rest, which is nearly level in the middle and drops when it is empty."""
    share = np.arange(0, 101, 5) / 100
    millivolts = 3680 + 200 * share + 320 * share**3 - 480 * np.exp(-25 * share)
    return {"millivolts": (millivolts, "%.0f"), "percent": (100 * share, "%.0f")}


def gas_ratio(random: Generator) -> Columns:
    """A metal oxide sensor's resistance over that in clean air, as read off a log-log plot."""
    ppm = np.array([10, 20, 50, 100, 200, 500, 1000])
    return {"ratio": ((ppm / 110) ** -0.36 * random.normal(1, 0.002, len(ppm)), "%.3f"), "ppm": (ppm, "%.0f")}


def compass(random: Generator) -> Columns:
    """A magnetometer's counts while it is turned every way, near iron that shifts and stretches them."""
    field = random.normal(size=(200, 3))
    field /= np.linalg.norm(field, axis=1, keepdims=True)
    stretch = np.array([[480, 30, -12], [30, 530, 18], [-12, 18, 450]])
    counts = field @ stretch + random.normal([210, -140, 65], 2, field.shape)
    return {name: (column, "%.0f") for name, column in zip(("mx", "my", "mz"), counts.T, strict=True)}


def probe(random: Generator) -> Columns:
    """A pH probe with a time constant of 12 s, read each second on a 16-bit ADC as it is moved about."""
    ph = np.repeat(random.uniform(4, 10, 20), 30)
    settled = np.array(list(itertools.accumulate(ph, lambda level, new: level + (new - level) / 12)))
    adc = 30_000 - 2000 * settled + random.normal(0, 2, len(ph))
    return {"millis": (1000 * np.arange(len(ph)), "%d"), "adc": (adc, "%.0f"), "ph": (ph, "%.2f")}


def gestures(random: Generator) -> Columns:
    """Five people's three gestures, in milli-g. Each take is the 32 samples from the start of a movement."""
    takes, time = [], np.arange(32) / 32
    moves = {"punch": ((1500, 300, 200), 1), "wave": ((300, 1200, 200), 2), "shake": ((700, 700, 500), 6)}
    for person in range(5):
        strength = random.uniform(0.7, 1.3, 3)
        for name, (sizes, turns) in list(moves.items()) * 4:
            swing = np.cos(2 * np.pi * turns * random.uniform(0.8, 1.2) * time)[:, None]
            takes.append((person, name, random.normal(swing * strength * sizes + [0, 0, 1000], 60)))
    people, names, samples = zip(*takes, strict=True)
    axes = zip(("ax", "ay", "az"), np.concatenate(samples).T, strict=True)
    return {
        "person": (np.repeat(people, 32), "%d"),
        "take": (np.repeat(range(len(takes)), 32), "%d"),
        "gesture": (np.repeat(names, 32), "%s"),
    } | {name: (column, "%.0f") for name, column in axes}


def vibration(random: Generator) -> Columns:
    """A healthy fan's 47 Hz, from an analog accelerometer on a 10-bit ADC at 1 kHz."""
    seconds = np.arange(128 * 60) / 1000
    swing = 200 * (1 + 0.03 * np.sin(2.1 * seconds) + 0.02 * np.sin(0.9 * seconds + 1))
    millivolts = 2500 + swing * np.sin(2 * np.pi * 47 * seconds) + random.uniform(-15, 15, len(seconds))
    return {"adc": (millivolts * 1023 / 5000, "%d")}


def as_csv(columns: Columns) -> str:
    cells = [np.char.mod(form, np.asarray(values)) for values, form in columns.values()]
    return "".join(",".join(row) + "\n" for row in [columns, *zip(*cells, strict=True)])


if __name__ == "__main__":
    for sensor in (
        gas_sensor,
        thermistor,
        ntc_datasheet,
        load_cell,
        adc,
        fan,
        thermocouple,
        battery,
        gas_ratio,
        compass,
        probe,
        gestures,
        vibration,
    ):
        path = Path(__file__).with_name(f"{sensor.__name__}.csv")
        path.write_text(as_csv(sensor(np.random.default_rng(SEED))), encoding="utf-8", newline="\n")
