"""A long log is taken a block at a time. The blocks leave no trace, and memory does not grow with it."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import mcugen
from mcugen.data import joining, page, read_table, store, streamed, table
from mcugen.data.runs import find_runs


@pytest.fixture
def small_blocks(monkeypatch):
    def shrink():
        monkeypatch.setattr(store, "_BYTES_IN_MEMORY", 1)
        monkeypatch.setattr(page, "CHUNK_CHARACTERS", 1 << 15)
        monkeypatch.setattr(joining, "_BLOCK_TIMES", 700)
        for module in streamed, table:
            monkeypatch.setattr(module, "_BLOCK_CELLS", 3000)

    return shrink


def log(rows):
    """Simulated, at a sample a second from a quarter to midnight."""
    random = np.random.default_rng(0)
    state = np.arange(rows) // 300 % 2
    adc = random.normal(500, 20 + 60 * state).round()
    time = pd.Timestamp("2025-01-31 23:45") + pd.to_timedelta(np.arange(rows), "s")
    y = (np.roll(adc, 2) / 10 + random.normal(0, 0.1, rows)).round(2)
    return pd.DataFrame({"time": time, "adc": adc, "state": np.array(["calm", "rough"])[state], "y": y})


@pytest.mark.parametrize(
    "options",
    [
        {"target": "y", "features": "lag(u,2),ema(adc,8),mean(adc,16)", "derive": "u=2*adc"},
        {
            "target": "state",
            "model": "tree",
            "window": 50,
            "hop": 7,
            "ignore": "y",
            "statistics": "std,bands",
        },
    ],
)
def test_the_size_of_the_blocks_changes_nothing(options, small_blocks, tmp_path):
    log(4000).drop(index=[1000, 2999]).to_csv(path := tmp_path / "log.csv", index=False)
    whole = mcugen.train(path, **options)
    small_blocks()
    in_blocks = mcugen.train(path, **options)
    assert (in_blocks.stream, in_blocks.rows) == (whole.stream, whole.rows)
    pd.testing.assert_series_equal(pd.Series(in_blocks.predict(path)), pd.Series(whole.predict(path)))


@pytest.mark.parametrize("notation", ["%H:%M:%S", "%m/%d/%Y %H:%M:%S", "%Y-%m-%dT%H:%M:%S+01:00"])
def test_only_a_lost_sample_is_a_gap_in_a_clock_that_passes_midnight(notation, small_blocks):
    rows = log(3000).drop(index=[700, 2500])
    small_blocks()
    read = read_table({"time": rows["time"].dt.strftime(notation), "adc": rows["adc"]})
    assert find_runs(read, ["adc"], (), "time", 1.5).bounds.tolist() == [[0, 700], [700, 2499], [2499, 2998]]


@pytest.mark.thorough
def test_memory_stays_flat_with_history_a_text_clock_and_a_derived_column(small_blocks, tmp_path):
    small_blocks()
    peaks = []
    for rows in 100, 50_000, 150_000:  # the first run loads the modules
        log(rows).to_csv(path := tmp_path / "log.csv", index=False)
        tracemalloc.start()
        model = mcugen.train(path, "y", features="lag(u,2),mean(adc,16)", derive="u=2*adc")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert (model.rows, model.stream.clock) == (rows - 15, "time")
    assert peaks[2] < 1.15 * peaks[1]
