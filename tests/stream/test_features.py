"""The stream's features, against plain definitions in exact fractions; and its C, against the features."""

import itertools
import math
import statistics
from fractions import Fraction

import msgspec
import numpy as np
import pytest
from consumer import STRICT, compile_c, examined, first_few, run_c

import mcugen
from mcugen.model import FORMAT, Input, Model, Output, formula
from mcugen.model.layers import layer, unscaled
from mcugen.model.stream import BANDS, Feature, Stream
from mcugen.model.stream_counts import answered, feature_counts

CHIPS = "atmega328p,cortex-m0"


def random_stream(seed):
    """Odd seeds have windows: side by side, overlapping, buffered and with gaps, in turn."""
    random = np.random.default_rng(seed)
    channels = []
    for j in range(random.integers(1, 4)):
        span = int(2 ** random.uniform(3, 22 if seed % 5 == 4 else 15))
        low, decimals = int(random.integers(-2 * span, span)), int(random.integers(0, 2))
        low, high = low / 10**decimals, (low + span) / 10**decimals
        channels.append(Input(name=f"c{j}", min=low, max=high, mean=(low + high) / 2, decimals=decimals))
    window = int(random.choice([1, 2, 5, 16, 37, 64, 100], p=[0.05, 0.05, 0.1, 0.2, 0.2, 0.2, 0.2])) * (
        seed % 2
    )
    hop = max([window, window * 2 // 5, window // 30, window + 3][seed // 2 % 4], 1) if window else 1
    stream = Stream(inputs=tuple(channels), features=(), window=window, hop=hop)
    kinds = [("sample", 0), *itertools.product(("lag", "diff", "mean", "ema"), (1, 2, 7, 16))]
    if window:
        kinds = [(name, 0) for name in ("mean", "std", "min", "max", "absdiff", "turns")]
        kinds += [("band", octave) for octave in range(1, BANDS + 1)]
    features = []
    for j in range(len(channels)):
        own = [Feature(function=name, channel=j, size=size) for name, size in kinds]
        own = [each for each in own if stream.allows(each)]
        for k in random.permutation(len(own))[: random.integers(1, len(own) + 1)][:8]:
            shifted = msgspec.structs.replace(own[k], shift=int(random.integers(2, 5)))
            features.append(shifted if stream.allows(shifted) else own[k])
    return msgspec.structs.replace(stream, features=tuple(features))


def model_of(stream):
    """A sum of the features, each over its own range."""
    inputs, theta = [], [0.0]
    for name, feature in zip(stream.names, stream.features, strict=True):
        step = stream.step(feature)
        counts = stream.sample_counts(np.array([[each.min, each.max] for each in stream.inputs]).T)
        low, high = (float(end * step) for end in stream.reach(feature, counts[:, feature.channel].tolist()))
        inputs.append(Input(name=name, min=low, max=high, mean=low, decimals=None, step=str(step)))
        theta.append(1 / max(high - low, float(step)))
    names = [formula.show(formula.Column(name)) for name in stream.names]
    output = Output(name="y", min=0.0, max=float(len(inputs)))
    body = unscaled(names, [layer(np.array([theta]))])
    return Model(
        format=FORMAT,
        kind="linear",
        rows=0,
        inputs=tuple(inputs),
        body=body,
        outputs=(output,),
        stream=stream,
    )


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
    stream, random = random_stream(seed), np.random.default_rng(seed)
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
    header = mcugen.export(model_of(random_stream(seed)), name="m", fixed=fixed)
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
    model = model_of(Stream(inputs=(channel,), features=features, window=64, hop=64))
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
    model = model_of(Stream(inputs=(channel,), features=(std,), window=4096, hop=4096))
    with pytest.raises(mcugen.McugenError, match="range of a, 0 to 1000000, is more than a stream holds"):
        mcugen.export(model, fixed=True, input="a=0:1000000")
    with pytest.raises(mcugen.McugenError, match="range and no step"):
        mcugen.export(model, fixed=True, input="a=0:1000:2")
    sliding = model_of(Stream(inputs=(channel,), features=(std,), window=16384, hop=1))
    with pytest.raises(mcugen.McugenError, match="bytes in a stream's state"):
        mcugen.export(sliding, fixed=True)
    with pytest.raises(mcugen.McugenError, match=r"does not fit the atmega328p.*state"):
        mcugen.export(
            model_of(Stream(inputs=(channel,), features=(std,), window=2000)), fixed=True, mcu="atmega328p"
        )
