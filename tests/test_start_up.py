"""What a plain command loads, and the cache of compiled templates."""

import os
import re
import subprocess
import sys

import pytest

import mcugen

RUN = """
import atexit, runpy, sys
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
runpy.run_module("mcugen")
"""


@pytest.fixture
def folder(tmp_path):
    rows = "".join(f"{adc},{0.1 * adc + adc % 3}\n" for adc in range(0, 1000, 20))
    (tmp_path / "rows.csv").write_text("adc,y\n" + rows)
    mcugen.train(tmp_path / "rows.csv", "y").save(tmp_path / "m.json")
    (tmp_path / "tmp").mkdir()
    return tmp_path


def loaded_by(command, folder):
    environment = {**os.environ, "TMPDIR": str(folder / "tmp")}
    arguments = [sys.executable, "-c", RUN, *command.split()]
    run = subprocess.run(arguments, cwd=folder, env=environment, capture_output=True, text=True, check=True)
    return set(re.findall(r"(?<!\S)(?:mcugen\.)?(\w+)", run.stderr))


@pytest.mark.parametrize(
    ("command", "needed", "spared"),
    [
        ("train rows.csv --target y", "training", "spec lower ir targets plan emit jinja2"),
        ("export m.json -o m.h", "emit", "data training verification"),
    ],
)
def test_a_plain_command_loads_only_its_own_stages(folder, command, needed, spared):
    loaded = loaded_by(command, folder)
    assert needed in loaded
    assert not loaded & {*spared.split(), "scipy", "sklearn", "rich"}


@pytest.mark.skipif(os.name == "nt", reason="Windows has a temporary folder for each user")
def test_a_header_is_the_same_with_the_cache_and_where_there_can_be_none(folder):
    expected = mcugen.export(folder / "m.json", name="m").text

    def exported():
        loaded_by("export m.json -o m.h", folder)
        return (folder / "m.h").read_text()

    assert exported() == expected
    (cache,) = (folder / "tmp").iterdir()
    written = {path: path.stat().st_mtime_ns for path in cache.iterdir()}
    assert exported() == expected
    assert written and written == {path: path.stat().st_mtime_ns for path in cache.iterdir()}

    cache.rename(folder / "moved")
    cache.write_text("a file stands in its place")
    assert exported() == expected
