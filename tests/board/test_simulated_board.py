"""The README's way from a board to a header, on the simulated board in examples/."""

import subprocess
import sys
from pathlib import Path

import pytest

import mcugen

BOARD = Path(__file__).parents[2] / "examples/simulated_board.py"


@pytest.mark.thorough
def test_a_captured_load_cell_gives_a_header_that_weighs(run, need, tmp_path, monkeypatch):
    need("cc")
    monkeypatch.chdir(tmp_path)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    capture = [
        sys.executable,
        "-m",
        "mcugen",
        "capture",
        "--port=board.tty",
        "--target=grams",
        "-o",
        "scale.csv",
    ]
    with subprocess.Popen([sys.executable, BOARD], **pipes) as board:
        assert "board.tty" in board.stdout.readline()
        for grams in 0, 500, 1000, 2000:
            print(grams, file=board.stdin, flush=True)
            subprocess.run(capture, input=f"{grams}\n", text=True, check=True)
    assert not Path("board.tty").is_symlink()
    assert "Verified" in run("build", "scale.csv", "--target=grams", "--fixed", "--name=scale").stdout
    assert mcugen.predict("out/scale.json", {"counts": [-84_000 + 419.3 * 1234]}) == pytest.approx(
        [1234], abs=0.2
    )
