"""The streaming stage, which turns samples into the model's inputs: history, or statistics of windows.

It works in exact integers. A sample is a whole number of its channel's step. Each feature is a whole `total`,
shifted right, so its value is `count * step` with no rounding left for the bound to cover. No definition
depends on the range that a header accepts. `stream_counts.py` computes them, and templates/stream/ has the C.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Literal

import numpy as np

from mcugen import limits
from mcugen.model.records import Input, Record, require
from mcugen.support.arrays import Floats, Integers

Function = Literal["sample", "lag", "diff", "ema", "mean", "std", "min", "max", "absdiff", "turns", "band"]
Range = tuple[int, int]

HISTORY = ("lag", "diff", "mean", "ema")
STATISTICS = ("mean", "std", "min", "max", "absdiff", "turns", "bands")
SATURATING = ("absdiff", "band")
BANDS = 6
EMA_SCALE = 16  # an ema keeps sixteenths of a step
_EMA_MEMORY = 8  # time constants, after which a sample counts for a three-thousandth of what it did
_FAR = 2**40  # steps. A sample beyond this is held here, where no sum of a window overflows 64 bits


class Feature(Record, frozen=True, kw_only=True):
    """One of the model's inputs, as a function of one channel."""

    function: Function
    channel: int  # its place in the stream's inputs
    size: int = 0  # history: the number of samples. A band: its octave, where 1 is the highest
    shift: int = 0  # the low bits of its total that are dropped
    most: int | None = None  # the count at which it saturates, if it does

    @property
    def statistic(self) -> str:
        """As --statistics names it."""
        return "bands" if self.function == "band" else self.function

    @property
    def depth(self) -> int:
        """For history: how many earlier samples it needs before it has a value."""
        return {"lag": self.size, "diff": self.size, "mean": self.size - 1}.get(self.function, 0)


class Stream(Record, frozen=True, kw_only=True, dict=True):
    """Without a window it is history, which has an answer for every sample once it is full."""

    inputs: tuple[Input, ...]  # the channels. `decimals` are the digits of a sample that are kept
    features: tuple[Feature, ...]  # one for each of the model's inputs
    window: int = 0
    hop: int = 1
    # How a table shows that its samples are not consecutive. These decide nothing in a header.
    recording: str | None = None
    clock: str | None = None
    longest_step: float | None = None  # of the clock, beyond which there is a gap

    @property
    def input_names(self) -> list[str]:
        return [column.name for column in self.inputs]

    @cached_property
    def names(self) -> list[str]:
        """Of the features, as --features takes them."""
        return list(map(self.name, self.features))

    @property
    def deciding(self) -> list[object]:
        """Its share of the model's fingerprint."""
        return [[(each.name, each.decimals) for each in self.inputs], self.features, self.window, self.hop]

    @property
    def length(self) -> int:
        """The samples that it takes before its first answer."""
        return self.window or 1 + max(each.depth for each in self.features)

    @property
    def memory(self) -> int:
        """The samples, the newest among them, that have a say in an answer."""
        return max(
            [self.length, *(_EMA_MEMORY * each.size for each in self.features if each.function == "ema")]
        )

    def name(self, feature: Feature) -> str:
        column = self.inputs[feature.channel].name
        if feature.function == "sample":
            return column
        if feature.function == "band":
            return f"band{feature.size}({column})"
        sized = not self.window and (feature.function, feature.size) != ("diff", 1)
        return f"{feature.function}({column}{f',{feature.size}' * sized})"

    def sample_step(self, channel: int) -> Fraction:
        return Fraction(1, 10 ** (self.inputs[channel].decimals or 0))

    def divisor(self, feature: Feature) -> int:
        """A feature's total over this is its value, in its channel's steps."""
        n = self.window or feature.size
        octave = n >> feature.size << feature.size  # the samples that a band's whole blocks hold
        divisors = {"mean": n, "std": n, "absdiff": n - 1, "band": octave, "ema": EMA_SCALE}
        return divisors.get(feature.function, 1)

    def step(self, feature: Feature) -> Fraction:
        """What one count of a feature is, in real units."""
        unit = Fraction(1) if feature.function == "turns" else self.sample_step(feature.channel)
        return unit * (1 << feature.shift) / self.divisor(feature)

    def reach(self, feature: Feature, samples: Range) -> Range:
        """Every count that a feature can have while its channel's samples lie in this range."""
        (low, high), n, divisor = samples, self.window, self.divisor(feature)
        span = high - low
        least, most = {
            "diff": (-span, span),
            "std": (0, math.isqrt(n // 2 * (n - n // 2) * span**2)),  # half of the samples at each end
            "absdiff": (0, divisor * span),
            "turns": (0, n - 2),
            "band": (0, divisor // 2 * span),
        }.get(feature.function, (low * divisor, high * divisor))
        least, most = least >> feature.shift, most >> feature.shift
        return least, min(most, feature.most or most)

    def holds(self, channel: int, samples: Range) -> bool:
        """Whether a header can take this range of a channel: the sums of a window have 32 bits."""
        reaches = [self.reach(each, samples) for each in self.features if each.channel == channel]
        largest = max(abs(end) for reach in (samples, *reaches) for end in reach)
        return largest <= limits.STREAM_COUNT and self.window * (samples[1] - samples[0]) <= limits.WINDOW_SUM

    def sample_counts(self, readings: Floats) -> Integers:
        """Rows of readings in whole steps. A missing one becomes zero."""
        scales = [10.0 ** (each.decimals or 0) for each in self.inputs]
        with np.errstate(over="ignore"):
            steps: Floats = np.nan_to_num(readings * scales)
        return np.asarray(np.rint(steps.clip(-_FAR, _FAR)), dtype=np.int64)

    def values(self, counts: Integers) -> Floats:
        """Rows of the features' counts, in real units."""
        steps = list(map(self.step, self.features))
        values: Floats = counts * np.array([float(each.numerator) for each in steps])
        return values / [float(each.denominator) for each in steps]

    def validate(self, given: Sequence[Input]) -> None:
        """Refuse a stream that does not give these inputs."""
        limits.check(self.window, limits.WINDOW, "samples in a window")
        limits.check(self.hop, limits.WINDOW, "samples in a hop")
        require(
            self.window >= 0 and self.hop >= 1 and (self.window or self.hop == 1), "its hop is impossible"
        )
        require(len(set(self.input_names)) == len(self.inputs), "two channels share a name")
        require(
            {each.channel for each in self.features} == set(range(len(self.inputs))),
            "its features do not match its channels",
        )
        for column in self.inputs:
            require(column.decimals in range(31), "a channel's decimals are impossible")
            require(-math.inf < column.min <= column.max < math.inf, "a channel's range is impossible")
        for feature in self.features:
            limits.check(feature.size, limits.HISTORY, "samples of history")
            require(self.allows(feature), "a feature is impossible")
        own = [(self.name(each), str(self.step(each))) for each in self.features]
        require(own == [(each.name, each.step) for each in given], "its features are not its inputs")

    def allows(self, feature: Feature) -> bool:
        """Whether a feature is defined here. A short window has no turns, and few bands."""
        function, size = feature.function, feature.size
        if not self.window:
            known = size >= 1 if function in HISTORY else (function, size) == ("sample", 0)
        elif function == "band":
            known = 1 <= size <= BANDS and 2**size <= self.window
        else:
            fewest = {"std": 2, "absdiff": 2, "turns": 3}.get(function, 1)
            known = function in STATISTICS and not size and self.window >= fewest
        is_summed = function in ("mean", "std", "absdiff", "band", "ema")
        known &= feature.most is None or (feature.most > 0 and function in SATURATING)
        return known and feature.shift in range(32 if is_summed else 1)
