"""--sensor: the standards against their published tables, and one command from a name to a header."""

import json

import numpy as np
import pytest
from consumer import first_few

import mcugen
from mcugen.data.standards import STANDARDS

# °C:µV, from the tables of the NIST ITS-90 Thermocouple Database, which are rounded to whole microvolts.
NIST = {
    "type-b": """
        0:0 100:33 200:178 300:431 400:787 500:1242 600:1792 700:2431 800:3154 900:3957 1000:4834
        1100:5780 1200:6786 1300:7848 1400:8956 1500:10099 1600:11263 1700:12433 1800:13591 1820:13820""",
    "type-e": """
        -270:-9835 -250:-9718 -200:-8825 -150:-7279 -100:-5237 -50:-2787 0:0 50:3048 100:6319 150:9789
        200:13421 300:21036 400:28946 500:37005 600:45093 700:53112 800:61017 900:68787 1000:76373""",
    "type-j": """
        -210:-8095 -200:-7890 -150:-6500 -100:-4633 -50:-2431 0:0 50:2585 100:5269 150:8010 200:10779
        300:16327 400:21848 500:27393 600:33102 700:39132 800:45494 900:51877 1000:57953 1100:63792
        1200:69553""",
    "type-k": """
        -270:-6458 -250:-6404 -200:-5891 -150:-4913 -100:-3554 -50:-1889 0:0 50:2023 100:4096 150:6138
        200:8138 300:12209 400:16397 500:20644 600:24905 700:29129 800:33275 900:37326 1000:41276
        1100:45119 1200:48838 1300:52410 1372:54886""",
    "type-n": """
        -270:-4345 -250:-4313 -200:-3990 -150:-3336 -100:-2407 -50:-1269 0:0 50:1340 100:2774 150:4302
        200:5913 300:9341 400:12974 500:16748 600:20613 700:24527 800:28455 900:32371 1000:36256
        1100:40087 1200:43846 1300:47513""",
    "type-r": """
        -50:-226 0:0 100:647 200:1469 300:2401 400:3408 500:4471 600:5583 700:6743 800:7950 900:9205
        1000:10506 1100:11850 1200:13228 1300:14629 1400:16040 1500:17451 1600:18849 1700:20222
        1768:21101""",
    "type-s": """
        -50:-236 0:0 100:646 200:1441 300:2323 400:3259 500:4233 600:5239 700:6275 800:7345 900:8449
        1000:9587 1100:10757 1200:11951 1300:13159 1400:14373 1500:15582 1600:16777 1700:17947
        1768:18693""",
    "type-t": """
        -270:-6258 -250:-6180 -200:-5603 -150:-4648 -100:-3379 -50:-1819 0:0 50:2036 100:4279 150:6704
        200:9288 300:14862 400:20872""",
}
# °C:ohms, from the Pt100 table of IEC 60751, which is rounded to hundredths.
PT100 = """
    -200:18.52 -150:39.72 -100:60.26 -50:80.31 0:100.00 50:119.40 100:138.51 200:175.86 300:212.05 400:247.09
    500:280.98 600:313.71 700:345.28 800:375.70 850:390.48"""


def published(text):
    return np.array([pair.split(":") for pair in text.split()], dtype=float).T


@pytest.mark.parametrize("name", NIST)
def test_a_thermocouple_rounds_to_nists_table(name):
    celsius, uv = published(NIST[name])
    np.testing.assert_array_equal(STANDARDS[name].reading(celsius).round(), uv)


def test_type_k_rounds_to_nists_table_at_every_degree(datasets):
    table = np.genfromtxt(datasets / "type_k.csv", delimiter=",", names=True)
    np.testing.assert_array_equal(STANDARDS["type-k"].reading(table["celsius"]).round(), table["uv"])


@pytest.mark.parametrize("size", [100, 500, 1000])
def test_a_platinum_resistor_rounds_to_the_standards_table(size):
    celsius, ohms = published(PT100)
    np.testing.assert_allclose(STANDARDS[f"pt{size}"].reading(celsius) * 100 / size, ohms, atol=0.005)


@pytest.mark.parametrize("name", first_few(sorted(STANDARDS), 1))
def test_the_default_model_follows_the_standard_between_its_rows(name, recwarn):
    model, standard = mcugen.train(sensor=name), STANDARDS[name]
    celsius = np.linspace(*standard.usual, 20_001)
    assert (model.input_names, model.output_names) == ([standard.column], ["celsius"])
    assert abs(model.predict(standard.reading(celsius)) - celsius).max() < 0.001
    assert not recwarn


def test_one_command_gives_a_header_in_counts(run, tmp_path, monkeypatch, need):
    need("cc")
    monkeypatch.chdir(tmp_path)
    circuit = ["--derive", "code=32768*ohms/430", "--input", "code=::1"]
    built = run("build", "--sensor", "pt100=-50:250", *circuit, "--max-error", 0.01, "--fixed", "--json")
    (field,) = json.loads(built.stdout)["headers"][0]["inputs"]
    assert (field["field"], field["step"]) == ("code", 1)
    model = mcugen.load(tmp_path / "out" / "celsius.json")
    assert (model.outputs[0].min, model.outputs[0].max) == (-50, 250)
    assert model.predict(32768 * 138.5055 / 430) == pytest.approx(100, abs=1e-6)


def test_the_other_direction_serves_a_cold_junction():
    model = mcugen.train(sensor={"type-k": (-20, 85)}, target="uv")
    assert model.predict(25) == pytest.approx(1000, abs=0.5)
    assert mcugen.train(sensor="type-b=0:50", target="uv").predict(21) == pytest.approx(-2.6, abs=0.1)


def test_a_short_range_and_another_model_can_be_asked_for():
    assert mcugen.train(sensor="pt1000=35:42").predict(
        1000 * (1 + 3.9083e-3 * 37 - 5.775e-7 * 37**2)
    ) == pytest.approx(37)
    assert mcugen.train(sensor="pt100=0:100", degree=2).kind == "linear"
    assert mcugen.train(sensor="pt100=0:100", features="auto").outputs[0].worst < 0.001


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["type-x"], "There is no --sensor"),
        (["pt100=-300:0"], "defined from -200 to 850"),
        (["pt100=50:20"], "NAME=MIN:MAX"),
        (["pt100=a:b"], "NAME=MIN:MAX"),
        (["pt100=5"], "NAME=MIN:MAX"),
        (["type-b=0:100"], "stops falling at 21"),
        (["pt100", "--derive", "adc=min(20*ohms,4095)"], "adc stops rising"),
        (["pt100", "readings.csv"], "one or the other"),
    ],
)
def test_what_has_no_one_answer_is_refused(arguments, message, run):
    assert message in run("train", "--sensor", *arguments, status=2).output
