"""Each build system compiles the .c of --split, and links it once."""

from pathlib import Path

import pytest
from consumer import ARDUINO

pytestmark = pytest.mark.thorough

MAIN = '#include "probe.h"\nint main(void) { const float x[] = {500, 20}; return probe_predict(x) < 10; }\n'


@pytest.mark.parametrize("made", ["package", "rule"])
def test_cmake(made, project, run, tool):
    if made == "package":
        run("export", "level.json", "--split", "--as", "cmake", "-o", "probe")
        probe = "add_subdirectory(probe)"
    else:
        module = run("path", "cmake").stdout.strip()
        probe = f'include("{module}")\nmcugen_add_model(probe MODEL level.json OPTIONS --split)'
    Path("CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.19)\nproject(user C)\n{probe}\nadd_subdirectory(app)\n"
    )
    Path("app").mkdir()
    Path("app/main.c").write_text(MAIN)
    Path("app/CMakeLists.txt").write_text("add_executable(app main.c)\ntarget_link_libraries(app probe)\n")
    tool("cmake", "-S", ".", "-B", "out")
    tool("cmake", "--build", "out")
    tool(str(project / "out/app/app"))
    assert "Wrote" not in tool("cmake", "--build", "out")


def test_make(project, run, tool):
    Path("main.c").write_text(MAIN)
    Path("Makefile").write_text(
        f"include {run('path', 'make').stdout.strip()}\n"
        "probe_MODEL = level.json\nprobe_OPTIONS = --split\n$(call mcugen_header,probe,out)\n"
        "app: main.c out/probe.c\n\tcc -Iout $^ -lm -o $@\n"
    )
    tool("make")
    tool(str(project / "app"))
    assert "Wrote" not in tool("make")
    Path("out/probe.c").unlink()
    assert "Wrote" in tool("make")


def test_arduino(project, run, tool, uno):
    printed = []
    for options in ([], ["--split"]):
        folder = project / str(len(options))
        run("export", "level.json", "--fixed", *options, "--as", "arduino", "-o", folder / "libraries/Probe")
        (folder / "build").mkdir()
        places = "-libraries", folder / "libraries", "-build-path", folder / "build"
        tool(
            "arduino-builder",
            "-compile",
            *ARDUINO,
            *places,
            folder / "libraries/Probe/examples/Predict/Predict.ino",
        )
        printed.append(uno(folder / "build/Predict.ino.elf", [0]))
    assert printed[0] == printed[1]
    assert printed[1][0].startswith("level = ")
