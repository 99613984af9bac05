"""The script for PlatformIO, run with a stand-in for the environment that extra_scripts are given."""

import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

pytestmark = pytest.mark.thorough
HEADER = Path(".pio/mcugen/uno/Probe.h")


@pytest.fixture
def pio(project, run, capfd, monkeypatch):
    """Returns what a build prints, and the folders that it puts on the include path."""
    script = run("path", "platformio").stdout.strip()
    monkeypatch.setenv("CC", "avr-gcc")
    variables = {"$PROJECT_DIR": project, "$PROJECT_WORKSPACE_DIR": project / ".pio", "$PIOENV": "uno"}

    def build(clean=False, **settings):
        options = {f"custom_probe_{key}": value for key, value in settings.items()}
        options |= {
            "custom_mcugen_headers": "Probe",
            "custom_mcugen": str(Path(sys.executable).with_name("mcugen")),
        }
        included = []
        env = SimpleNamespace(
            subst=lambda name: str(variables[name]),
            GetProjectOption=options.get,
            IsCleanTarget=lambda: clean,
            Append=lambda CPPPATH: included.extend(CPPPATH),
            BuildSources=lambda build, folder, sources: included.append((folder, sources)),
            Exit=sys.exit,
        )
        runpy.run_path(script, {"Import": lambda name: None, "env": env})
        return capfd.readouterr().out, included

    return build


def test_it_builds_once_and_again_when_the_data_or_an_option_changes(pio, project):
    settings = {"data": "\nreadings.csv", "options": "--target level --fixed"}
    printed, included = pio(**settings)
    assert "Verified" in printed and included == [str(project / HEADER.parent)] and HEADER.is_file()
    assert pio(**settings) == ("", included)
    with Path("readings.csv").open("a") as data:
        data.write("500,20.0,17.1\n")
    assert "Wrote" in pio(**settings)[0]
    pio(model="level.json", options="--fixed --self-test --new-interface")
    assert "Probe_self_test" in HEADER.read_text()


def test_cleaning_lets_a_changed_interface_through(pio):
    pio(model="level.json", options="--fixed")
    with pytest.raises(SystemExit):
        pio(model="level.json", options="--fixed --input adc=::2")
    pio(clean=True)
    pio(model="level.json", options="--fixed --input adc=::2")
    assert "in steps of 2" in HEADER.read_text()


def test_the_c_file_of_split_joins_the_build(pio, project):
    _, included = pio(model="level.json", options="--split")
    assert included[1:] == [(str(project / HEADER.parent), "+<Probe.c>")]
    assert HEADER.with_suffix(".c").is_file()


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"data": "readings.csv", "options": "--target level --unit t"}, "--layout-from"),
        ({"data": "readings.csv", "model": "level.json"}, "custom_Probe_data or"),
        ({"data": "absent.csv"}, "absent.csv"),
    ],
)
def test_what_stops_the_build(pio, settings, said, capfd):
    with pytest.raises(SystemExit):
        pio(**settings)
    assert said in capfd.readouterr().err and not HEADER.exists()
