"""How people sample a sensor. Each plan gives their rows, and fresh readings to judge by."""

import numpy as np
import pandas as pd


def table(s, rng, u, t=None, felt=None, shift=0.0, rough=0.0):
    """The reference shows `u` of the range while the sensor feels `felt`; `shift` is drift, in counts."""
    t = rng.uniform(5, 45, len(u)) if t is None else t
    clean = s.read(s.value(u if felt is None else felt), t)
    raw = clean + shift + rng.normal(size=len(u)) * np.hypot(s.noise, max(s.gain_noise, rough) * clean)
    rows = {"raw": np.clip(np.round(raw), *s.rails).astype(np.int64)}
    if s.warm:
        rows["t"] = np.round(t + rng.normal(0, 0.1, len(u)), 1)
    return pd.DataFrame(rows | {"y": np.round(s.value(u), s.digits)})


def grid(s, points, repeats=1):
    """Set points across the range; at three temperatures where that is an input."""
    u = np.repeat(np.linspace(0, 1, points), repeats)
    return (np.tile(u, 3), np.repeat([5.0, 25, 45], len(u))) if s.warm else (u, None)


def fresh(s, rng, rough=0.0):
    return table(s, rng, rng.uniform(0, 1, 1500), rough=rough)


def wander(rng, n, memory):
    """A unit AR(1) series."""
    keep, out = np.exp(-1 / memory), np.empty(n)
    last = rng.normal()
    for i, kick in enumerate(rng.normal(size=n) * np.sqrt(1 - keep**2)):
        out[i] = last = keep * last + kick
    return out


def lagged(u, rows):
    felt, last = np.empty(len(u)), u[0]
    for i, each in enumerate(u):
        felt[i] = last = last + (each - last) * (1 - np.exp(-1 / rows))
    return felt


def few(s, rng, least=5):
    return table(s, rng, *grid(s, rng.integers(4, 6) if s.warm else rng.integers(least, 13))), fresh(s, rng)


def by_hand(s, rng):
    """Five to twelve points wherever they fell, with both ends."""
    u = np.concatenate([[0, 1], rng.uniform(0, 1, rng.integers(8, 11) if s.warm else rng.integers(3, 11))])
    return table(s, rng, u), fresh(s, rng)


def repeats(s, rng):
    """Each set point is off by twice the noise, which its repeats share. So is every fresh reading."""
    n = int(rng.choice([3, 5, 10]))
    u, t = grid(s, rng.integers(5, 9), n)
    rows = table(s, rng, u, t, shift=np.repeat(rng.normal(0, 2 * s.noise, len(u) // n), n))
    return rows, table(s, rng, rng.uniform(0, 1, 1500), shift=rng.normal(0, 2 * s.noise, 1500))


def up_down(s, rng):
    """Two cycles with 0.3% hysteresis, and creep of 0.1% of the load."""
    steps = np.linspace(0, 1, rng.integers(6, 12))
    u = np.tile(np.concatenate([steps, steps[::-1]]), 3 if s.warm else 2)
    way = np.resize(np.repeat([-1, 1], len(steps)), len(u))
    t = np.repeat([5.0, 25, 45], 2 * len(steps)) if s.warm else None
    v = rng.uniform(0, 1, 1500)
    rows = table(s, rng, u, t, u + 0.012 * way * u * (1 - u) + 1e-3 * lagged(u, 4))
    return rows, table(s, rng, v, None, v + 0.012 * rng.choice([-1, 1], 1500) * v * (1 - v) + 1e-3 * v)


def drift_log(s, rng):
    """600 rows of a wandering measurand, while the sensor's zero wanders by three times its noise."""
    u = 0.5 + 0.5 * np.sin(1.2 * wander(rng, 750, 25))
    t = 25 + 18 * np.sin(np.arange(750) / 23 + rng.uniform(0, 6))
    rows = table(s, rng, u, t, shift=3 * s.noise * wander(rng, 750, 150))
    past, future = rows[:600], rows[600:]
    return past, future[future["raw"].between(past["raw"].min(), past["raw"].max())]


def ramp(s, rng):
    """One slow logged sweep, as of cooling water or a discharge, with the same wandering zero."""
    t = 25 + 18 * np.sin(np.arange(300) / 9 + rng.uniform(0, 6))
    rows = table(s, rng, np.linspace(1, 0, 300), t, shift=3 * s.noise * wander(rng, 300, 40))
    return rows, table(s, rng, rng.uniform(0, 1, 1500), shift=rng.normal(0, 3 * s.noise, 1500))


def typo(s, rng):
    """Eight to fifteen points. One inner reference is off by 10 to 30% of itself, as by a wrong digit."""
    rows, later = few(s, rng, 8)
    inner = np.flatnonzero(rows["y"].between(s.value(0.2), s.value(0.95)))
    i = rng.choice(inner)
    rows.loc[i, "y"] = round(rows.loc[i, "y"] * (1 + rng.choice([-1, 1]) * rng.uniform(0.1, 0.3)), s.digits)
    rows.attrs["bad"] = [int(i)]
    return rows, later


def spikes(s, rng):
    """100 rows. Three readings are glitches from elsewhere in the range."""
    rows, bad = table(s, rng, rng.uniform(0, 1, 100)), rng.choice(100, 3, replace=False)
    rows.loc[bad, "raw"] = rng.integers(rows["raw"].min(), rows["raw"].max(), 3)
    rows.attrs["bad"] = bad.tolist()
    return rows, fresh(s, rng)


def growing(s, rng):
    """Forty rows whose noise is 0.5% of the reading."""
    return table(s, rng, np.linspace(0, 1, 40), rough=0.005), fresh(s, rng, 0.005)


def tied(s, rng):
    """The temperature followed the measurand within a degree in calibration, and does not afterwards."""
    u = rng.uniform(0, 1, 200)
    return table(s, rng, u, 5 + 40 * u + rng.normal(0, 1, 200)), fresh(s, rng)


HONEST = {plan.__name__: plan for plan in (few, by_hand, repeats, up_down, growing, drift_log, ramp)}
PLANS = HONEST | {plan.__name__: plan for plan in (typo, spikes, tied)}
