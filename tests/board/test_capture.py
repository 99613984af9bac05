"""`mcugen capture`, against simulated boards."""

import itertools
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import serial
from ports import printing

from mcugen.board import port, settling, stream
from mcugen.board.capture import Capture
from mcugen.board.options import CaptureOptions
from mcugen.board.standing import standing

BOOT = (
    "ets Jun  8 2016 00:22:57\r\nrst:0x1 (POWERON_RESET),boot:0x13\r\n" + "load:0x3fff0030,len:1184\r\n" * 3
)
FORMS = {
    "pairs": (BOOT, "t:{},adc:{}\r\n"),
    "a pair on each line": ("c:3\r\n", "t = {} C\r\nadc = {}\r\n\r\n"),
    "a header": ("t,adc\r\n", "{},{}\r\n"),
    "no header, and a cut line": ("5,993\n", "{},{}\n"),
    "JSON": ('{"fw": 3}\n', '{{"t": {}, "adc": {}}}\n'),
    "a logger": (BOOT, "\x1b[0;32mI (5020) probe: t: {}, adc: {}\x1b[0m\n"),
    "tuples": ("t,adc\n", "({}, {})\n"),
}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def counting(start=0):
    return (f"adc:{k},t:21.5\r\n" for k in itertools.count(start))


def steady():
    noise = np.random.default_rng(0)
    return (f"adc:{500 + noise.integers(-3, 4)},millis:{k}\r\n" for k in itertools.count())


class Arriving:
    """A port that gives a text's lines in random batches."""

    name, options = "port", port.PortOptions(timeout=0.5)

    def __init__(self, text, rng):
        self.waiting, self.rng = text.splitlines(), rng

    def lines(self):
        time.sleep(0.001)
        count = self.rng.integers(0, 6)
        batch, self.waiting = self.waiting[:count], self.waiting[count:]
        return batch


@pytest.mark.parametrize("spread", [0, 1, 300])
@pytest.mark.parametrize("form", FORMS)
def test_each_sample_comes_once_however_the_lines_arrive(form, spread, monkeypatch):
    monkeypatch.setattr(stream, "_BATCH_SECONDS", 0.001)
    rng, (opening, pattern) = np.random.default_rng(spread), FORMS[form]
    rows = (np.array([20.5, 1000]) + rng.integers(-spread, spread + 1, (50, 2))).tolist()
    lines = [pattern.format(t, int(adc)) for t, adc in rows]
    lines[3] += "1,2,3,4,5\n"
    lines[20] += "Sensor timeout\n"
    lines[30] += "1,2,3,4,5\n"
    lines[40] += BOOT + opening * (form in ("a header", "tuples"))
    device = Arriving(opening + "".join(lines), rng)
    samples = stream.Stream(device)
    got = samples.samples()
    while device.waiting:
        got += samples.samples()
    assert [each.values.tolist() for each in got + samples.samples()] == rows


def test_seconds_records_every_sample_and_appends(run):
    for label in ("wave", "=a,b"):
        with printing(counting()) as name:
            run("capture", "--port", name, "--seconds", 0.3, "--set", f"label={label}", "-o", "w.csv")
    table = pd.read_csv("w.csv")
    assert list(table) == ["adc", "t", "label"]
    assert table.label.unique().tolist() == ["wave", "'=a,b"]
    for _, rows in table.groupby("label"):
        assert len(rows) > 10 and (np.diff(rows.adc) == 1).all()


def test_a_file_with_other_columns_is_left_alone(run, tmp_path):
    (tmp_path / "w.csv").write_text("adc,kpa\n1,2\n")
    with printing(counting()) as name:
        said = run("capture", "--port", name, "--seconds", 1, "-o", "w.csv", status=2).output
    assert "has the columns adc, kpa" in said
    assert (tmp_path / "w.csv").read_text() == "adc,kpa\n1,2\n"


def test_a_pulled_cable_loses_no_row_and_keeps_no_cut_one(run, tmp_path):
    (tmp_path / "w.csv").write_text("t,adc\n0,100")
    with printing([*itertools.islice(counting(100), 40), "adc:140,t:2"], unplug=True) as name:
        said = run("capture", "--port", name, "--seconds", 60, "-o", "w.csv", status=2).output
    assert "disconnected" in said and "Added 39 rows" in said
    assert pd.read_csv("w.csv").adc.tolist() == list(range(100, 140))


@pytest.mark.thorough
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_rows_are_on_disk_before_the_end(ending, tmp_path):
    file = tmp_path / "w.csv"
    with printing(counting()) as name:
        command = [sys.executable, "-m", "mcugen", "capture", "--port", name, "--seconds", "60", "-o", file]
        # A shell's background job ignores Ctrl-C, and so would its children.
        with subprocess.Popen(
            command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        ) as process:
            while process.poll() is None and not (file.exists() and file.read_text().count("\n") > 50):
                time.sleep(0.05)
            process.send_signal(ending)
    assert process.returncode == {signal.SIGINT: 130, signal.SIGKILL: -9}[ending]
    assert (np.diff(pd.read_csv(file).adc) == 1).all()


def test_a_port_that_is_missing_busy_silent_or_garbled(run, monkeypatch):
    def refusal(name, *more):
        return run("capture", "--port", name, "--seconds", 1, "-o", "w.csv", *more, status=2).output

    known = serial.tools.list_ports_common.ListPortInfo("/dev/ttyACM7", skip_link_detection=True)
    monkeypatch.setattr(port.list_ports, "comports", lambda: [known])
    assert "no such port. The ports here are: /dev/ttyACM7" in refusal("nowhere")
    with printing([]) as name:
        assert "silent for 0.1 s" in refusal(name, "--timeout", 0.1)
        with serial.Serial(name, exclusive=True):
            assert f"Cannot open {name}. It is busy" in refusal(name)
    with printing(itertools.repeat("\xfe\x80x\xf8\n" * 20)) as name:
        assert "--baud (115200)" in refusal(name)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("options", "typed", "references"),
    [
        ([], "5\nfive\n7\nundo\n8 kPa\n", [5, 8]),
        (["--points", "0,500,1000"], "\n499.5\n\n\n", [0, 499.5, 1000]),
        (["--reference-command", "echo ready; echo 12.5"], "\ndone\n\n", [12.5]),
    ],
)
def test_where_the_reference_values_come_from(run, options, typed, references):
    with printing(steady()) as name:
        common = ["--target", "kpa", "--samples", 30, "--ignore", "millis", "-o", "u.csv"]
        run("capture", "--port", name, *common, *options, stdin=typed)
    table = pd.read_csv("u.csv")
    assert list(table) == ["adc", "kpa"] and table.kpa.tolist() == references
    assert (abs(table.adc - 500) < 1.5).all()


def test_it_says_how_means_of_whole_readings_keep_a_whole_field(run):
    with printing(steady(), pause=0.001) as device:
        options = "--target", "kpa", "--ignore", "millis", "--samples", 50, "-o", "p.csv"
        said = run("capture", "--port", device, *options, stdin="1\n2\n3\n").stdout
    assert said.endswith("build with --input adc=::1\n")


def test_a_column_that_never_settles_is_named(run, tmp_path):
    with printing(steady()) as name:
        options = ["--target", "kpa", "--samples", 20, "--max-wait", 0.6, "-o", "u.csv"]
        said = run("capture", "--port", name, *options, stdin="1\n", status=2).output
    assert "millis" in said.partition("Still moving")[2] and not (tmp_path / "u.csv").exists()


@pytest.mark.thorough
def test_readings_from_while_the_operator_was_typing_are_dropped(tmp_path):
    level, answers = [100], iter(["1", None])

    def ask(question):
        time.sleep(1)  # the old level, steady, piles up in the port
        level[0] = 900
        return next(answers)

    operator = SimpleNamespace(ask=ask, tell=print, show=print)
    with (
        printing(f"adc:{level[0]}\n" for _ in itertools.count()) as name,
        port.opened(port.PortOptions(port=name)) as device,
    ):
        Capture(
            stream.Stream(device), tmp_path / "u.csv", CaptureOptions(target="g", samples=8), operator
        ).run()
    assert (tmp_path / "u.csv").read_text() == "adc,g\n900,1\n"


def first_settled(values, hertz=10, samples=None):
    times = np.arange(len(values)) / hertz
    for count in range(2, len(values) + 1, 2):
        start = settling.window_start(times[:count], samples)
        if start is not None and not (window := settling.judge(values[start:count])).moving.any():
            return window
    return None


@pytest.mark.parametrize("seed", range(12))
def test_a_step_is_waited_out_at_any_scale(seed):
    rng = np.random.default_rng(seed)
    noise, k = 10.0 ** rng.integers(-4, 4), np.arange(900)
    level, step = noise * rng.uniform(-1e5, 1e5), noise * 10 ** rng.uniform(0, 4)
    swing = np.cos(k * rng.uniform(0.3, 1)) if seed % 3 == 0 else 1
    values = level + step * np.exp(-k / rng.uniform(1, 25)) * swing + rng.normal(0, noise, len(k))
    values[rng.integers(0, len(k), 9)] += 1000 * noise * (seed % 2)
    assert abs(first_settled(values[:, None]).mean[0] - level) < noise


@pytest.mark.parametrize("seed", range(6))
def test_a_drift_that_hides_between_neighbours_is_not_settled(seed):
    values = np.random.default_rng(seed).normal(0, 1, 300) + 0.05 * np.arange(300)
    assert first_settled(values[:, None]) is None


@pytest.mark.parametrize("share", [0, 0.03, 0.3])
def test_a_quiet_converter_settles(share):
    values = 21.5 + 0.0625 * (np.random.default_rng(0).random((200, 1)) < share)
    assert first_settled(values).mean[0] == pytest.approx(21.5 + 0.0625 * share, abs=0.01)


def test_a_logged_station_gives_its_plateaus(datasets):
    for rows in np.split(pd.read_csv(datasets / "settling_log.csv").to_numpy()[:, :2], 9):
        held = np.vstack([rows, *[rows[-14:]] * 3])  # the log moves on sooner than a capture would
        assert abs(first_settled(held, hertz=1).mean[0] - rows[-14:, 0].mean()) < 120


def test_a_slip_stands_out():
    x = np.array([[100.0, 7], [600, 8], [1101, 7], [1599, 8], [2100, 8]])
    assert "CHECK" not in standing("kpa", x, np.array([0.0, 50, 100, 150, 200]))
    assert "CHECK" in standing("kpa", x, np.array([0.0, 50, 100, 150, 20]))
