"""The Make fragment and the CMake function make a header again when they must, and only then."""

import json
import os
import shutil
from pathlib import Path

import fleets
import pytest

from mcugen.cli import path

pytestmark = pytest.mark.thorough

ODD = "a;b [c] $(x) ${y} $<z> @name@ #1 'q' \"r\" `id` \\ é"


class Make:
    """A user's project whose default goal compiles against the header."""

    header = Path("out dir/probe.h")

    def __init__(self, tool, run):
        self.tool, self.fragment = tool, run("path", "make").stdout.strip()

    def describe(self, options, **files):
        quoted = (" ".join("'" + word.replace("'", "'\\''") + "'" for word in options)).replace("$", "$$")
        lines = [f"include {self.fragment}", "probe_OPTIONS = " + quoted.replace("#", "\\#")]
        lines += [f"probe_{key} = " + name.replace(" ", "\\ ") for key, name in files.items()]
        lines += ["$(call mcugen_header,probe,out\\ dir)", "main.o: out\\ dir/probe.h"]
        Path("Makefile").write_text("\n".join([*lines, '\tcc -c main.c -I"out dir"\n']))

    def build(self, **more):
        return self.tool("make", **more)


class CMake:
    header = Path("out dir/mcugen/probe/probe.h")

    def __init__(self, tool, run):
        self.tool, self.module = tool, run("path", "cmake").stdout.strip()

    def describe(self, options, **files):
        words = [*(word for pair in files.items() for word in pair), "OPTIONS", *options]
        Path("CMakeLists.txt").write_text(
            f'cmake_minimum_required(VERSION 3.19)\nproject(user C)\ninclude("{self.module}")\n'
            f"mcugen_add_model(probe {' '.join(f'[=[{word}]=]' for word in words)})\n"
            "add_library(user OBJECT main.c)\ntarget_link_libraries(user PRIVATE probe)\n"
        )

    def build(self, configures=True, **more):
        configured = self.tool("cmake", "-S", ".", "-B", "out dir", fails=not configures)
        return self.tool("cmake", "--build", "out dir", **more) if configures else configured


@pytest.fixture(params=[Make, CMake])
def system(request, project, tool, run, monkeypatch):
    """With mcugen's own files in a folder that has a space too."""
    shutil.copytree(path.FOLDER / "build", project / "site packages/build")
    monkeypatch.setattr(path, "FOLDER", project / "site packages")
    Path("main.c").write_text('#include "probe.h"\n')
    return request.param(tool, run)


def regenerates(system, **more):
    """And compiles what includes the header, in just the same cases."""
    log = system.build(**more)
    assert ("Wrote" in log) == ("main.c" in log), log
    return "Wrote" in log


def test_a_header_follows_its_model_and_options(system, run):
    os.rename("level.json", "Tom's model.json")
    system.describe([], MODEL="Tom's model.json")
    assert regenerates(system)
    system.describe([], MODEL="Tom's model.json")
    assert not regenerates(system)

    run("train", "readings.csv", "--target", "level", "--degree", "2", "-o", "Tom's model.json")
    assert regenerates(system)
    assert "adc^2" in system.header.read_text()
    system.describe(["--fixed"], MODEL="Tom's model.json")
    assert regenerates(system)
    assert "probe_input_t" in system.header.read_text()
    system.header.unlink()
    assert regenerates(system)
    assert not regenerates(system)


def test_a_header_follows_its_data_and_column_names_stay_text(system, readings):
    table = readings.rename(columns={"level": ODD, "adc": "TIMEOUT"})
    table.to_csv("my data.csv", index=False)
    system.describe(["--target", ODD, "--features", "TIMEOUT", "--features", "t,t*t"], DATA="my data.csv")
    assert regenerates(system, env={"CC": "arm-none-eabi-gcc"})
    model = json.loads(system.header.with_suffix(".json").read_text())
    assert [column["name"] for column in model["inputs"] + model["outputs"]] == ["TIMEOUT", "t", ODD]
    assert not regenerates(system)
    table[:100].to_csv("my data.csv", index=False)
    assert regenerates(system)
    assert "from 100 rows" in system.header.read_text()


def test_a_failure_is_not_forgotten_by_the_next_build(system):
    system.describe([], DATA="readings.csv", CONFIG="my options.toml")
    Path("my options.toml").write_text('target = "level"\nfloat = true\nmax-rmse = 0.001')
    for _ in range(2):
        assert "over the budget" in system.build(fails=True)
    Path("my options.toml").write_text('target = "level"\nfixed = true')
    assert regenerates(system)
    assert "probe_input_t" in system.header.read_text()
    Path("my options.toml").write_text('target = "level"')
    assert "give --fixed or --float" in system.build(fails=True)


def test_data_and_a_model_together_are_refused(system):
    system.describe([], DATA="readings.csv", MODEL="level.json")
    log = system.build(fails=True, **({"configures": False} if isinstance(system, CMake) else {}))
    assert "DATA" in log and "MODEL" in log
    assert not system.header.exists()


def test_make_leaves_the_other_files_of_its_folder_alone(project, tool, run):
    make, mine = Make(tool, run), [Path("out dir/probe_fixed.h"), Path("out dir/probe_float.h")]
    Path("main.c").write_text('#include "probe.h"\n')
    Path("out dir").mkdir()
    for each in mine:
        each.write_text("/* mine */")
    make.describe([], MODEL="level.json")
    assert regenerates(make)
    assert [each.read_text() for each in mine] == ["/* mine */"] * 2


def test_a_fleet_is_built_from_data_only_in_its_shipped_layout(system, run):
    fleets.scales(6).to_csv("pilot.csv", index=False)
    run("train", "pilot.csv", "--target", "grams", "--unit", "serial", "-o", "shipped one.json")
    run("calibrate", "shipped one.json", "pilot.csv", "--serial", 1, "-o", "unit.bin")
    fleets.scales(9).to_csv("pilot.csv", index=False)
    Path("fleet.toml").write_text('target = "grams"\nunit = "serial"\nfloat = true')
    system.describe([], DATA="pilot.csv", CONFIG="fleet.toml")
    assert "--layout-from" in system.build(fails=True)
    assert not system.header.exists()
    system.describe([], DATA="pilot.csv", CONFIG="fleet.toml", LAYOUT="shipped one.json")
    assert regenerates(system)
    run("inspect", system.header.with_suffix(".json"), "unit.bin")
