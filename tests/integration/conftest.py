import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def tool(need):
    """Run a program with this Python's mcugen on the PATH, and return all that it prints."""
    # `make test` must not pass its own flags and variables on to the builds under test.
    inherited = {key: value for key, value in os.environ.items() if not key.startswith(("MAKE", "MFLAGS"))}
    inherited["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

    def call(program, *arguments, cwd=None, fails=False, env=None):
        need(program)
        done = subprocess.run(
            [program, *arguments],
            cwd=cwd,
            env=inherited | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert bool(done.returncode) == fails, done.stdout + done.stderr
        return done.stdout + done.stderr

    return call


@pytest.fixture(scope="session")
def uno(need, tool, tmp_path_factory):
    """The lines that a sketch prints on a simulated Uno: one for each voltage on A0."""
    need("simavr", "arduino-builder", "avr-g++")
    program = tmp_path_factory.mktemp("uno") / "uno"
    tool("cc", Path(__file__).with_name("uno.c"), "-o", program, "-lsimavr", "-lelf", "-lm")

    def run(image, millivolts, eeprom=None):
        env = {"UNO_EEPROM": str(eeprom)} if eeprom else None
        return tool(program, image, *map(str, millivolts), env=env).splitlines()[: len(millivolts)]

    return run


@pytest.fixture(scope="session")
def readings():
    """Simulated sensors `adc` (whole counts) and `t`, with a target of each kind."""
    random = np.random.default_rng(3)
    adc, t = random.integers(200, 800, 120), random.uniform(5, 35, 120).round(1)
    level = 0.05 * adc - 0.4 * t + random.normal(0, 0.2, 120)
    return pd.DataFrame(
        {
            "adc": adc,
            "t": t,
            "level": level.round(2),
            "flow": (20 * np.log(adc) + random.normal(0, 0.1, 120)).round(2),
            "state": np.array(["low", "fair", "high"])[np.digitize(level, [10, 24])],
        }
    )


@pytest.fixture
def project(tmp_path, readings, run, monkeypatch):
    """The working folder, with a space in its name, holding readings.csv and the model level.json."""
    folder = tmp_path / "my project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    readings[["adc", "t", "level"]].to_csv("readings.csv", index=False)
    run("train", "readings.csv", "--target", "level", "-o", "level.json")
    return folder
