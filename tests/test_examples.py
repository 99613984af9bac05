"""What is committed in examples/ is what mcugen makes today."""

import re
import runpy
from pathlib import Path

import pytest

import mcugen

EXAMPLES = Path(__file__).parent.parent / "examples"
MODELS = EXAMPLES / "models"
REFRESH = runpy.run_path(str(EXAMPLES / "refresh.py"))


def headers_in(folder):
    return {path.name: path.read_text(encoding="utf-8") for path in folder.glob("*.[ch]")}


def test_the_headers_are_not_stale(tmp_path):
    REFRESH["export_all"](tmp_path)
    fresh, committed = headers_in(tmp_path), headers_in(MODELS)
    stale = sorted(name for name in fresh | committed if fresh.get(name) != committed.get(name))
    assert not stale, "Run `make examples`."


@pytest.mark.parametrize("header", REFRESH["HEADERS"])
def test_the_first_screen_says_what_a_header_does_and_how_to_call_it(header):
    screen = "\n".join((MODELS / header).read_text(encoding="utf-8").splitlines()[:24])
    model = mcugen.load(MODELS / REFRESH["HEADERS"][header][0])
    assert f"gives {model.output_names[0]} from {model.readings[0].name}" in screen
    assert re.search(rf"{Path(header).stem}_(predict|push)\w*\(", screen)


@pytest.mark.parametrize(("model", "table"), [("co", "gas_sensor"), ("ntc", "thermistor"), ("fan", "fan")])
def test_each_model_still_fits_its_table(model, table):
    path = EXAMPLES / f"{table}.csv"
    answers = mcugen.predict(MODELS / f"{model}.json", path).tolist()
    truth = [line.rpartition(",")[2] for line in path.read_text().splitlines()[1:]]
    assert answers == (truth if model == "fan" else pytest.approx(list(map(float, truth)), abs=1))
