"""mcugen.toml."""

import json
from pathlib import Path

import pytest

BASE = 'data = "readings.csv"\ntarget = "level"\n'


@pytest.fixture(autouse=True)
def compiler(need):
    need("cc")


def written(run, *arguments):
    return json.loads(run("build", "--json", *arguments).stdout)["written"]


def test_a_bare_build_repeats_the_command_line(project, run):
    Path("mcugen.toml").write_text(
        BASE
        + 'features = ["adc", "log(t)"]\nl2 = 0.5\nfixed = true\nself-test = true\nno_intercept = false\n'
        'input = ["adc=0:1023", "t=1:50:0.1"]\ntolerance = 0.05\nname = "tank"\nout = "bare"\nas = "cmake"\n'
    )
    run("build")
    options = "--features adc,log(t) --l2 0.5 --fixed --self-test --input adc=0:1023 --input t=1:50:0.1"
    options += " --tolerance 0.05 --name tank -o typed --as cmake"
    run("build", "readings.csv", "--target", "level", *options.split())
    for name in ("tank.json", "src/tank.h", "CMakeLists.txt"):
        assert Path("bare", name).read_bytes() == Path("typed", name).read_bytes()


def test_paths_are_relative_to_the_file(project, run, monkeypatch):
    Path("mcugen.toml").write_text(BASE + 'float = true\njunit = "checks.xml"\ntest = "readings.csv"')
    monkeypatch.chdir(project.parent)
    names = "out/level.json", "out/level.h", "checks.xml"
    assert written(run, "--config", "my project/mcugen.toml") == [f"my project/{name}" for name in names]


def test_the_command_line_wins(project, run):
    Path("mcugen.toml").write_text(BASE + 'fixed = true\nname = "tank"')
    assert written(run, "--float", "-o", "other") == ["other/tank.json", "other/tank.h"]
    assert "in float" in Path("other/tank.h").read_text()


def test_the_file_is_left_alone_when_data_is_named_or_help_is_asked(project, run):
    Path("mcugen.toml").write_text("not toml")
    assert written(run, "readings.csv", "--target", "level", "--float") == ["out/level.json", "out/level.h"]
    assert "mcugen.toml" in run("build", "--help").stdout


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (None, "put the options in mcugen.toml"),
        ("target =", "Cannot read mcugen.toml"),
        ('target = "level"', "mcugen.toml names no data"),
        ('data = "readings.csv"', "--target"),
        (BASE + "degre = 2", "Did you mean 'degree'"),
        (BASE + "[export]\nfixed = true", "unknown option, 'export'"),
        (BASE + 'fixed = "yes"', "fixed takes true or false"),
        (BASE + "degree = true", "degree takes text, a number or a list"),
        (BASE + "mcu = [true]", "mcu takes text, a number or a list"),
        (BASE + "input = {adc = 1}", "input takes text, a number or a list"),
        (BASE + "fixed = true\nfloat = true", "both fixed and float"),
        (BASE + 'out = ["a", "b"]', "out takes one path"),
        (BASE + 'optimize = "fast"', "There is no --optimize 'fast'"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(settings, cause, project, run):
    if settings:
        Path("mcugen.toml").write_text(settings)
    assert cause in run("build", status=2).stderr
    assert not Path("out").exists()


def test_a_missing_file_is_named(project, run):
    assert "other.toml" in run("build", "--config", "other.toml", status=2).stderr
