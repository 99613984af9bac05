"""Simulated fleets: each unit is one formula with its own offset, gain and bow, plus noise."""

import numpy as np
import pandas as pd

NOISE = 0.05


def bridges(units, seed=0, first=1, pressures=(0, 300, 700, 1000), temperatures=(-10, 25, 70), noise=NOISE):
    """Pressure bridges on a 24-bit converter. A serial number is the same unit, whatever the seed."""
    rng, rows = np.random.default_rng(seed), []
    for serial in range(first, first + units):
        offset, gain, drift = np.random.default_rng([7, serial]).normal((0, 4000, -0.002), (6e4, 200, 1e-4))
        for t in temperatures:
            for kpa in pressures:
                bridge = offset + gain * kpa / (1 + drift * (t - 25)) * (1 - 4e-6 * kpa)
                measured = kpa + rng.normal(0, noise)
                rows.append((serial, round(bridge), round(2000 + 20 * t), round(measured, 3)))
    return pd.DataFrame(rows, columns=["serial", "bridge", "tadc", "kpa"])


def transducers(rng, units, lateness=0.0):
    """Each row is one pressure sensor's physics. A late lot is off by `lateness` deviations in its drifts."""
    mean, std = np.array(
        [(0, 6e4), (4000, 200), (-2e-3, 1e-4), (0, 1e-6), (4e-6, 1e-6), (0, 60), (2000, 20), (20, 0.3)]
    ).T
    return rng.normal(mean + lateness * std * [0, 0, 1, 1, 0, 0, 0, 0], std, (units, len(mean)))


def soaked(sensors, rng, pressures=range(0, 1001, 250), temperatures=(-20, 10, 40, 70), noise=0.12, first=1):
    """What those sensors read at each pressure and temperature, against a noisy reference."""
    kpa, celsius = (each.ravel() for each in np.meshgrid(pressures, temperatures))
    offset, gain, drift, curve, bow, creep, tadc_offset, tadc_gain = np.atleast_2d(sensors).T[:, :, None]
    warmer = celsius - 25
    bridge = offset + creep * warmer + gain * kpa * (1 - bow * kpa) / (1 + drift * warmer + curve * warmer**2)
    columns = {
        "serial": np.repeat(first + np.arange(len(bridge)), len(kpa)),
        "bridge": bridge.round().astype(int),
        "tadc": (tadc_offset + tadc_gain * celsius).round().astype(int),
        "kpa": kpa + rng.normal(0, noise, bridge.shape),
    }
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()})


def thermistors(units, first=1, celsius=(0, 15, 30, 50, 70)):
    """Each has its own resistance at 25 degrees, and its own beta."""
    rows = []
    for serial in range(first, first + units):
        rng = np.random.default_rng([9, serial])
        ohms, beta = rng.normal((10_000, 3950), (200, 40))
        for t in celsius:
            kelvin = t + 273.15 + rng.normal(0, 0.02)
            rows.append((serial, round(ohms * np.exp(beta * (1 / kelvin - 1 / 298.15))), t))
    return pd.DataFrame(rows, columns=["serial", "ohms", "celsius"])


def scales(units, seed=0, first=1, grams=(0, 500, 1000, 1500, 2000)):
    """Load cells on a 12-bit converter: a straight line each."""
    rng, rows = np.random.default_rng(seed), []
    for serial in range(first, first + units):
        offset, gain = np.random.default_rng([8, serial]).normal((600, 1.3), (30, 0.03))
        rows += [(serial, round(offset + gain * g + rng.normal(0, 0.5)), g) for g in grams]
    return pd.DataFrame(rows, columns=["serial", "raw", "grams"])
