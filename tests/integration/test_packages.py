"""`export --as`: what each package holds, that it builds, and what it will not replace."""

import json
import re
import zipfile
from pathlib import Path

import pytest
from consumer import ARDUINO

import mcugen
from mcugen import McugenError

ODD = {
    "adc": 'a*/b "PI" \\',
    "t": "温度 ??/ °C",
    "level": "2x %d <b>\\u0041",
    "flow": "int",
    "state": "fan\nstate=",
}


def snapshot(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


@pytest.fixture(scope="module")
def core(tmp_path_factory):
    """Where the Arduino core is kept, so that it compiles once."""
    return tmp_path_factory.mktemp("core")


@pytest.mark.parametrize(
    ("inputs", "targets", "fixed"),
    [
        ("adc t", "level", False),
        ("adc t", "level flow", False),
        ("adc t", "level flow", True),
        ("adc", "level flow", True),
        ("adc t", "state", False),
        ("adc t", "state", True),
        ("adc", "state", True),
    ],
)
def test_the_example_sketch_prints_pythons_answer(
    inputs, targets, fixed, readings, tool, uno, core, tmp_path
):
    inputs, targets = inputs.split(), targets.split()
    table = readings[inputs + targets].replace("fair", 'f"air\\').rename(columns=ODD)
    positions = [str(len(inputs) + k + 1) for k in range(len(targets))]
    model = mcugen.train(table, positions, model="logistic" if targets == ["state"] else "linear")
    library = tmp_path / "libraries" / "Probe"
    header = mcugen.export(model, library, package="arduino", fixed=fixed, self_test=True)
    sketch = library / "examples/Predict/Predict.ino"
    (tmp_path / "build").mkdir()
    folders = "-libraries", library.parent, "-build-path", tmp_path / "build", "-build-cache", core
    log = tool("arduino-builder", "-compile", *ARDUINO, *folders, sketch)
    assert not re.search(r"(Probe|Predict).*warning|WARNING", log)

    printed = "\n".join(
        uno(tmp_path / "build/Predict.ino.elf", [0] * (1 + len(targets) + (targets == ["state"])))
    )
    x = [float(re.search(rf"x\[{f.index}\] = ([\d.]+)", sketch.read_text())[1]) for f in header.design.inputs]
    assert printed.startswith("self-test passed\n")
    for k, output in enumerate(model.outputs):
        answer = re.search(rf"^{re.escape(output.name)} = (.*)$", printed, re.MULTILINE)[1]
        if model.classes:
            assert answer == model.classes.labels[model.classify([x])[0]]
        else:
            assert float(answer) == pytest.approx(
                model.scores([x])[0, k], abs=2 * header.design.tolerances[k]
            )


def test_the_manifests_hold_what_arduino_and_platformio_require(readings, tmp_path):
    model = mcugen.train(readings[["adc", "t", "state"]].rename(columns=ODD), "3", model="logistic")
    mcugen.export(model, tmp_path / "Probe", package="arduino")
    lines = (tmp_path / "Probe/library.properties").read_text("ascii").splitlines()
    properties = dict(line.split("=") for line in lines)
    required = "name version author maintainer sentence paragraph category url architectures includes"
    assert list(properties) == required.split()
    assert all(properties.values())
    manifest = json.loads((tmp_path / "Probe/library.json").read_text("ascii"))
    assert manifest["name"] == properties["name"] == "Probe"
    assert manifest["version"] and manifest["description"] and manifest["keywords"]
    assert (tmp_path / "Probe/src" / properties["includes"]).is_file()


@pytest.mark.parametrize("kind", ["arduino", "cmake"])
def test_a_zip_is_the_folder_with_no_date(kind, project, run):
    for place in ("Probe", "Probe.zip", "again/Probe.zip"):
        run("export", "level.json", "--as", kind, "-o", place)
    assert Path("Probe.zip").read_bytes() == Path("again/Probe.zip").read_bytes()
    with zipfile.ZipFile("Probe.zip") as archive:
        assert {entry.date_time for entry in archive.infolist()} == {(1980, 1, 1, 0, 0, 0)}
        archive.extractall("unpacked")
    assert snapshot(project / "unpacked") == {f"Probe/{k}": v for k, v in snapshot(project / "Probe").items()}


def test_a_cmake_package_links_with_the_math_library(readings, tool, tmp_path):
    model = mcugen.train(readings, "flow", features="log(adc)")
    mcugen.export(model, tmp_path / "my models/flow", package="cmake")
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "flow.h"\n'
        'int main(void) { float x[] = {500}; printf("%f", flow_predict(x)); }\n'
    )
    (tmp_path / "CMakeLists.txt").write_text(
        'cmake_minimum_required(VERSION 3.13)\nproject(user C)\nadd_subdirectory("my models/flow")\n'
        "add_executable(user main.c)\ntarget_link_libraries(user PRIVATE flow)\n"
    )
    tool("cmake", "-S", ".", "-B", "build", cwd=tmp_path)
    tool("cmake", "--build", "build", cwd=tmp_path)
    assert float(tool(tmp_path / "build/user")) == pytest.approx(model.scores([[500]])[0, 0], abs=1e-3)


@pytest.mark.parametrize(
    ("stand_in", "script"),
    [
        ("set(ESP_PLATFORM 1)\nfunction(idf_component_register keyword folder)", "CMakeLists.txt"),
        ("function(zephyr_include_directories folder)", "zephyr/CMakeLists.txt"),
    ],
)
def test_a_cmake_package_gives_its_folder_to_a_stand_in_sdk(stand_in, script, project, run, tool):
    """ESP-IDF first reads a component as a script, where project() and add_library() are errors."""
    run("export", "level.json", "--as", "cmake", "-o", "probe")
    Path("sdk.cmake").write_text(
        f'{stand_in}\nmessage("${{folder}}")\nendfunction()\ninclude(probe/{script})\n'
    )
    assert (project / "probe" / tool("cmake", "-P", "sdk.cmake").strip() / "probe.h").is_file()
    assert "cmake: zephyr" in Path("probe/zephyr/module.yml").read_text()


def test_build_writes_a_package_for_each_header(project, run):
    run("build", "readings.csv", "--target", "level", "--as", "cmake")
    assert sorted(path.name for path in Path("out").iterdir()) == ["level.json", "level_fixed", "level_float"]
    assert Path("out/level_fixed/src/level_fixed.h").is_file()


def test_build_writes_the_library_that_export_does(project, run):
    options = "--as", "arduino", "--fixed", "--name", "Probe", "-o"
    run("build", "readings.csv", "--target", "level", *options, "built")
    run("export", "built/Probe.json", *options, "exported")
    built = snapshot(Path("built"))
    assert built.pop("Probe.json") and built == snapshot(Path("exported"))


def test_exporting_again_replaces_its_own_files_and_keeps_the_users(project, run):
    run("export", "level.json", "--as", "arduino", "-o", "Probe")
    run("export", "level.json", "--as", "arduino", "-o", "Probe.zip")
    for path in Path("Probe").rglob("*.*"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))  # as Git does on Windows
    Path("Probe/library.json").unlink()
    Path("Probe/src/mine.h").write_text("mine")
    for place in ("Probe", "Probe.zip", "new/Probe", "new/Probe.zip"):
        run("export", "level.json", "--as", "arduino", "--fixed", "-o", place)
    assert snapshot(project / "Probe") == snapshot(project / "new/Probe") | {"src/mine.h": b"mine"}
    assert Path("Probe.zip").read_bytes() == Path("new/Probe.zip").read_bytes()


@pytest.mark.parametrize(
    ("kind", "place", "file", "exported"),
    [
        ("cmake", "probe", "probe/CMakeLists.txt", False),
        ("cmake", "probe", "probe/mcugen-files.txt", False),
        ("cmake", "probe", "probe/zephyr", False),
        ("cmake", "probe", "probe", False),
        ("arduino", "probe.zip", "probe.zip", False),
        ("arduino", "probe.zip", "probe.zip", True),
        ("arduino", "probe", "probe/examples/Predict/Predict.ino", True),
        ("arduino", "probe", "probe/src/probe.h", True),
        ("arduino", "probe", "probe/mcugen-files.txt", True),
    ],
)
def test_a_users_file_or_edit_stops_the_whole_export(kind, place, file, exported, project, run):
    if exported:
        run("export", "level.json", "--as", kind, "-o", place)
    Path(file).parent.mkdir(exist_ok=True)
    with Path(file).open("a") as opened:
        opened.write("mine\n")
    before = snapshot(project)
    refusal = run("export", "level.json", "--as", kind, "--fixed", "-o", place, status=2).stderr
    assert file in refusal and "Nothing was written" in refusal
    assert snapshot(project) == before


def test_a_header_is_not_left_stale_under_its_earlier_name(project, run):
    run("export", "level.json", "--as", "cmake", "-o", "probe")
    renamed = "export", "level.json", "--as", "cmake", "--name", "tank", "-o", "probe"
    assert "src/probe.h would be left stale" in run(*renamed, status=2).stderr
    Path("probe/src/probe.h").unlink()
    run(*renamed)
    assert "tank" in Path("probe/CMakeLists.txt").read_text()


@pytest.mark.parametrize(
    ("kind", "place", "cause"),
    [
        ("cmake", "signal", "<signal.h>"),
        ("cmake", "all", "target name"),
        ("arduino", "ArduinoProbe", "--name"),
        ("arduino", "probe.h", "a folder or a .zip"),
        ("cmkae", "probe", "Did you mean 'cmake'"),
    ],
)
def test_a_package_that_could_not_work_is_refused(kind, place, cause, project):
    with pytest.raises(McugenError, match=cause):
        mcugen.export("level.json", place, package=kind)
    assert not Path(place).exists()
