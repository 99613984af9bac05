"""`build --check`."""

from pathlib import Path

import pytest
from consumer import first_few

BUILD = "build", "readings.csv", "--target", "level", "--fixed"


def files():
    return {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}


@pytest.mark.parametrize("package", first_few(["", "cmake"], 1))
def test_it_passes_only_while_the_files_are_what_a_build_gives(package, project, run):
    build = *BUILD, *(["--as", package] if package else [])
    assert "level.json is missing" in run(*build, "--check", status=1).stdout and not files()
    run(*build)
    header = next(Path("out").rglob("level.h"))
    header.write_bytes(header.read_bytes().replace(b"\n", b"\r\n"))
    before = files()
    assert "Up to date" in run(*build, "--check").stdout

    said = run(*build, "--check", "--output", "level=0.001", "--junit", "j.xml", status=1).stdout
    assert "level.h differs" in said and "level.json" not in said
    assert "level.h differs" in Path("j.xml").read_text()
    with Path("readings.csv").open("a") as data:
        data.write("500,20.0,17.1\n")
    assert "level.json differs" in run(*build, "--check", status=1).stdout
    assert files() == before


def test_it_does_not_pass_without_a_compiler(project, run, monkeypatch):
    run(*BUILD)
    monkeypatch.setenv("CC", "no-such-compiler")
    assert "up to date but NOT VERIFIED" in run(*BUILD, "--check", status=2).stderr
