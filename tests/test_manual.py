"""Every page of the manual: its links lead somewhere, and it opens with a command that runs."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

from mcugen.cli import main

ROOT = Path(__file__).parent.parent
MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [*MANUAL, *ROOT.glob("*.md"), ROOT / "examples/README.md"]
# These open with a make target or a benchmark, which take minutes.
OTHERS = {"code-map.md", "benchmarks.md", "host-speed.md"}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in headings}


def commands(text):
    return [
        shlex.split(line, comments=True) for line in re.findall(r"^(?:\$ )?mcugen ([a-z]+ .*)", text, re.M)
    ]


def code_blocks(page):
    return re.findall(r"^```\w*\n(.*?)^```$", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_commands_have_only_options_that_exist(page):
    for verb, *words in commands("".join(code_blocks(page)).replace("\\\n", " ")):
        known = {
            flag for each in main.get_command(None, verb).params for flag in each.opts + each.secondary_opts
        }
        assert {word.partition("=")[0] for word in words if word.startswith("--")} <= known | {"--help"}


@pytest.mark.thorough
@pytest.mark.parametrize(
    "page", [each for each in MANUAL if each.name not in OTHERS], ids=lambda page: page.name
)
def test_a_page_opens_with_a_command_that_runs(page, run, need, tmp_path, monkeypatch):
    need("cc", "avr-gcc", "simavr", "arm-none-eabi-gcc")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copytree(ROOT / "firmware", tmp_path / "firmware")
    monkeypatch.chdir(tmp_path)
    opening = code_blocks(page)[0]
    if opening.startswith("import mcugen"):
        exec(opening, {})
    else:
        assert commands(opening)
        for words in commands(opening):
            run(*words, status=2 if page.name == "limits.md" else 0)  # that page shows a refusal


def test_the_reference_of_options_is_not_stale():
    fresh = runpy.run_path(str(ROOT / "docs/refresh.py"))["page"]()
    assert (ROOT / "docs/options.md").read_text(encoding="utf-8") == fresh, "Run `make examples`."
