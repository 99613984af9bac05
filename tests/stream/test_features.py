"""The stream's features, against plain definitions in exact fractions; and its C, against the features."""

import itertools
import math
import statistics
from fractions import Fraction

import generated
import numpy as np
import pytest
from consumer import STRICT, compile_c, examined, first_few, run_c

import mcugen
from mcugen.model import Input
from mcugen.model.stream import Feature, Stream
from mcugen.model.stream_counts import answered, feature_counts

CHIPS = "atmega328p,cortex-m0"


def defined(feature, window, run):
    """A feature's true value on the last sample of a run, in steps."""
    size, x = feature.size, run[-window:]
    steps = [b - a for a, b in itertools.pairwise(x)]
    match feature.function:
        case "sample" | "lag":
            return run[-1 - size]
        case "diff":
            return run[-1] - run[-1 - size]
        case "ema":
            return list(itertools.accumulate(run, lambda level, each: level + (each - level) / size))[-1]
        case "mean":
            return Fraction(sum(run[-(window or size) :]), window or size)
        case "std":
            return statistics.pstdev(x)
        case "min" | "max":
            return min(x) if feature.function == "min" else max(x)
        case "absdiff":
            return Fraction(sum(map(abs, steps)), len(steps))
        case "turns":
            return sum(a * b < 0 for a, b in itertools.pairwise(filter(None, steps)))
    half = 2 ** (size - 1)
    starts = range(0, window - 2 * half + 1, 2 * half)
    details = [abs(sum(x[k : k + half]) - sum(x[k + half : k + 2 * half])) for k in starts]
    return Fraction(sum(details), 2 * half * len(details))


@pytest.mark.parametrize("seed", range(24))
def test_each_feature_is_its_definition_rounded_down_however_the_samples_come_in_blocks(seed):
    stream, random = generated.stream(seed), np.random.default_rng(seed)
    samples = random.integers(-3, 4, (330, len(stream.inputs))).cumsum(axis=0) * 10 ** (seed % 3) - 70
    runs = np.array([[0, 120], [120, 123], [130, 330]])
    blocks = np.split(samples, np.unique(random.integers(1, len(samples), 9)))
    counts, rows = feature_counts(stream, blocks, runs), answered(stream, runs)
    assert rows.tolist() == [row for a, b in runs for row in range(a + stream.length - 1, b, stream.hop)]
    for row, own in list(zip(rows, counts, strict=True))[:: len(rows) // 12 + 1]:
        start = max(a for a, _ in runs if a <= row)
        for feature, count in zip(stream.features, own.tolist(), strict=True):
            unit = 1 if feature.function == "turns" else stream.sample_step(feature.channel)
            true = defined(feature, stream.window, samples[start : row + 1, feature.channel].tolist())
            exact = true * unit / stream.step(feature)
            if feature.function in ("ema", "std"):  # whose definitions here are floats
                assert count - 1e-6 - (feature.function == "ema") <= exact <= count + 1 + 1e-6
            else:
                assert count == math.floor(exact)


@pytest.mark.parametrize("seed", first_few(range(24), 1))
def test_the_header_gives_pythons_features_on_any_stream(seed, need, tmp_path):
    need("cc", "c++", "avr-gcc", "arm-none-eabi-gcc")
    fixed = seed % 3 > 0 or seed % 5 == 4
    header = mcugen.export(generated.sum_of_features(generated.stream(seed)), name="m", fixed=fixed)
    assert examined(header, CHIPS if seed % 2 or seed % 8 == 2 else ()).failures == []

    (tmp_path / "m.h").write_text(header.text)
    (tmp_path / "use.c").write_text(
        f'#include "m.h"\nvoid use(void);\nvoid use(void) {{\n{header.example}\n}}\n'
    )
    for compiler in (
        ["cc", "-std=c99"],
        ["c++", "-xc++", "-std=c++11"],
        ["avr-gcc", "-mmcu=atmega328p", "-std=c99"],
    ):
        compile_c([*compiler, *STRICT, "-Os", "-c", "use.c"], tmp_path)
    wild = "".join(f"x.{each.member} = ({each.type})(r >> (r % 29u));" for each in header.contract.samples)
    body = f"""m_state_t s; m_input_t x; m_output_t y; uint32_t r = 1; int answers = 0; m_reset(&s);
        for (int i = 0; i < 1000; i++) {{
            r = r * 1664525u + 1013904223u; {wild} answers += m_push(&s, &x, &y) != M_WAITING; }}
        printf("%d", answers);"""
    stream = header.design.model.stream
    assert run_c(tmp_path, "m.h", body) == [str((1000 - stream.length) // stream.hop + 1)]


@pytest.mark.parametrize(
    ("right", "wrong"),
    first_few(
        [
            ("sums->carries++;", ""),
            ("state->clamped = (uint16_t)(state->seen + 1u);", ""),
            ("sums->path += (uint32_t)(last - u);", "sums->path += (uint32_t)(last - u) & 0x7FFFu;"),
            ("m_decide(&features, y);", "y->y_x1000 = 0;"),
        ],
        1,
    ),
)
def test_verify_finds_a_stage_that_is_wrong_only_at_the_extremes(right, wrong, need, tmp_path):
    need("cc")
    channel = Input(name="a", min=-20000.0, max=20000.0, mean=0.0, decimals=0)
    features = tuple(Feature(function=name, channel=0, shift=6) for name in ("std", "absdiff"))
    model = generated.sum_of_features(Stream(inputs=(channel,), features=features, window=64, hop=64))
    text = mcugen.export(model, name="m", fixed=True, output="y=0.001").text
    assert right in text
    (tmp_path / "m.h").write_text(text.replace(right, wrong))
    assert any(
        each.startswith(("host: update", "host: push"))
        for each in mcugen.verify(model, tmp_path / "m.h").failures
    )


def test_a_range_or_a_state_that_a_stream_cannot_hold_is_refused():
    channel = Input(name="a", min=0.0, max=1000.0, mean=0.0, decimals=0)
    std = Feature(function="std", channel=0)
    model = generated.sum_of_features(Stream(inputs=(channel,), features=(std,), window=4096, hop=4096))
    with pytest.raises(mcugen.McugenError, match="range of a, 0 to 1000000, is more than a stream holds"):
        mcugen.export(model, fixed=True, input="a=0:1000000")
    with pytest.raises(mcugen.McugenError, match="range and no step"):
        mcugen.export(model, fixed=True, input="a=0:1000:2")
    sliding = generated.sum_of_features(Stream(inputs=(channel,), features=(std,), window=16384, hop=1))
    with pytest.raises(mcugen.McugenError, match="bytes in a stream's state"):
        mcugen.export(sliding, fixed=True)
    with pytest.raises(mcugen.McugenError, match=r"does not fit the atmega328p.*state"):
        mcugen.export(
            generated.sum_of_features(Stream(inputs=(channel,), features=(std,), window=2000)),
            fixed=True,
            mcu="atmega328p",
        )
