"""Slips that a user makes at the command line and in Python. None may pass silently or cost a file."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import mcugen

BUILD = ["build", "g.csv", "--target", "co_ppm"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copy(Path(__file__).parent.parent / "examples" / "gas_sensor.csv", tmp_path / "g.csv")
    monkeypatch.chdir(tmp_path)
    mcugen.train("g.csv", "co_ppm").save("m.json")
    return tmp_path


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("export m.json -o g.csv", "is a .h file"),
        ("export m.json -o Probe.zip", "is a .h file"),
        ("train --target co_ppm -o g.csv other.csv", "is a .json file"),
        ("build g.csv --target co_ppm -o a.h", "takes a folder"),
        (
            "build g.csv --target co_ppm --fixed -o . --name own",
            "own.h exists, and is not a file that this mcugen writes",
        ),
        ("build g.csv --target co_ppm -o . --name settings", "settings.json exists, and is not a file"),
        ("build --report mcugen.toml", "is an input"),
        ("train g.csv --target co_ppm --features ln(s1)", "natural logarithm"),
    ],
)
def test_a_slip_is_refused_and_changes_nothing(command, cause, folder, run):
    Path("settings.json").write_text('{"format": 1}')
    Path("own.h").write_text("int mine;\n")
    Path("mcugen.toml").write_text('data = "g.csv"\ntarget = "co_ppm"\n')
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert cause in run(*command.split(), status=2).stderr
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_range_that_leaves_data_out_cannot_pass_on_the_models_rmse(run):
    assert (
        "beyond the range of t" in run("export", "m.json", "--fixed", "--input", "t=0:20", "-o", "a.h").stdout
    )
    assert "needs --data" in run("verify", "m.json", "a.h", "--max-rmse", "0.3", status=2).stderr
    printed = run("verify", "m.json", "a.h", "--max-rmse", "0.3", "--data", "g.csv", status=1).stdout
    assert "clamped" in printed and "over the budget" in printed


def test_build_names_the_headers_of_an_earlier_model(run):
    run(*BUILD)
    assert "earlier model" not in run(*BUILD, "--fixed").stderr
    assert run(*BUILD, "--fixed", "--degree", "2").stderr.count("is left from an earlier model") == 2


def test_build_shows_the_score_on_every_test_file(run):
    shutil.copy("g.csv", "h.csv")
    assert "480 test rows" in run(*BUILD, "--float", "--test", "g.csv", "--test", "h.csv").stdout


def test_missing_takes_a_mapping_and_says_when_it_matches_nothing(run):
    assert mcugen.train("g.csv", "co_ppm", missing={"s1": 1924}).rows == 238
    assert "No cell in use matches --missing" in run("train", *BUILD[1:], "--missing", "s1:1924").stdout


def test_ctrl_c_inside_a_fit_saves_nothing(run, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("mcugen.training.estimators.network.Network.cost", interrupt)
    run("train", *BUILD[1:], "--model", "mlp", "-o", "n.json", status=130)
    assert not Path("n.json").exists()


def test_the_verbs_take_arrays_and_refuse_unknown_options():
    x = np.arange(30.0).reshape(15, 2) ** [1, 2]
    assert mcugen.build(x, x @ [1, 0.1] + np.sin(x[:, 0]), out="b")
    with pytest.raises(mcugen.McugenError, match="Did you mean 'tolerance'"):
        mcugen.export("m.json", toleranse=1)
    with pytest.raises(mcugen.McugenError, match="takes a number"):
        mcugen.verify("b/y.json", "b/y_fixed.h", max_rmse="small")
    assert not mcugen.verify("b/y.json", "b/y_fixed.h", max_rmse=1e-6)


def test_a_figure_in_the_thousands_is_written_out():
    rng = np.random.default_rng(0)
    with pytest.warns(mcugen.McugenWarning, match=r"better than the \d{5} of always guessing"):
        mcugen.train({"x": rng.normal(size=60), "pascals": rng.normal(0, 30_000, 60)}, "pascals")
