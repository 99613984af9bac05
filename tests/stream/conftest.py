import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def probe():
    """A simulated probe that follows steps of `ph` with a time constant of 10 samples."""

    def log(seed, rows=1200):
        random = np.random.default_rng(seed)
        ph = np.repeat(random.uniform(4, 10, rows // 30), 30)
        level, adc = ph[0], []
        for each in ph:
            level += (each - level) / 10
            adc.append(round(2000 * level + random.normal(0, 1)))
        return pd.DataFrame({"millis": 500 * np.arange(rows), "adc": adc, "ph": ph.round(3)})

    return log


@pytest.fixture(scope="session")
def shaking():
    """Simulated recordings of two axes. `kinds` has each class's amplitude and period, in samples."""

    def record(kinds, people=4, samples=256, seed=0, offset=0):
        random, parts = np.random.default_rng(seed), []
        for person in range(people):
            for label, (amplitude, period) in kinds.items():
                phase = 2 * np.pi * np.arange(samples) / period + random.uniform(0, 6)
                size = amplitude * random.uniform(0.95, 1.05)
                axes = {"ax": size * np.sin(phase) + offset, "ay": size / 2 * np.cos(phase) + 500}
                axes = {name: np.rint(random.normal(values, 4)) for name, values in axes.items()}
                parts.append(pd.DataFrame({"person": f"p{person}", "label": label, **axes}))
        return pd.concat(parts, ignore_index=True)

    return record
