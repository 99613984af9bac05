"""The streaming stage in NumPy: the very integers that a header computes, a block of samples at a time."""

import itertools
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from mcugen import limits
from mcugen.model.stream import EMA_SCALE, Feature, Stream
from mcugen.support.arrays import Integers

_WINDOW_CELLS = 1 << 17  # that are gathered at once


class Answers:
    """The rows of samples on which there is an answer. `runs` has each unbroken run's start and stop."""

    def __init__(self, stream: Stream, runs: Integers) -> None:
        self._hop, self._first = stream.hop, runs[:, 0] + stream.length - 1
        self._counts = np.maximum(-((self._first - runs[:, 1]) // stream.hop), 0)
        self._before = np.cumsum(self._counts) - self._counts

    def __len__(self) -> int:
        return int(self._counts.sum())

    def __getitem__(self, numbers: ArrayLike) -> Integers:
        """The rows of the answers with these numbers, from 0."""
        run = np.searchsorted(self._before, numbers, side="right") - 1
        return np.asarray(self._first[run] + self._hop * (numbers - self._before[run]))

    def within(self, start: int, stop: int) -> Integers:
        """Those from one row up to another."""
        above = (np.clip(-((self._first - row) // self._hop), 0, self._counts).sum() for row in (start, stop))
        return self[np.arange(*above)]


def answered(stream: Stream, runs: Integers) -> Integers:
    """All the rows of the Answers."""
    answers = Answers(stream, runs)
    return answers[np.arange(len(answers))]


def feature_counts(stream: Stream, blocks: Iterable[Integers], runs: Integers) -> Integers:
    """A row for each row that is `answered`. `blocks` are all the samples in order, in whole steps."""
    stage = Stage(stream, runs)
    return narrowed(stream, np.concatenate([stage.push(block)[1] for block in blocks]))


class Stage:
    """Takes all the samples in order, a block at a time, and keeps only what later answers need."""

    def __init__(self, stream: Stream, runs: Integers) -> None:
        self._stream, self._starts, self._answers = stream, runs[:, 0], Answers(stream, runs)
        self._emas = {k: _Ema(each.size) for k, each in enumerate(stream.features) if each.function == "ema"}
        self._seen, self._recent = 0, np.empty((0, len(stream.inputs)), dtype=np.int64)

    def push(self, block: Integers) -> tuple[Integers, Integers]:
        """The rows of this block that have an answer, and their totals. Samples are in whole steps."""
        stream, start, stop = self._stream, self._seen, self._seen + len(block)
        recent = np.concatenate([self._recent[max(len(self._recent) - stream.length + 1, 0) :], block])
        self._seen, self._recent = stop, recent
        rows = self._answers.within(start, stop) - start
        newest = rows + len(recent) - len(block)
        totals = np.empty((len(rows), len(stream.features)), dtype=np.int64, order="F")
        if stream.window:
            _fill_windows(stream, recent, newest, totals)
        elif len(block):
            restarts = self._starts[slice(*np.searchsorted(self._starts, [start, stop]))] - start
            for k, feature in enumerate(stream.features):
                if k in self._emas:
                    totals[:, k] = self._emas[k].totals(block[:, feature.channel], restarts)[rows]
                else:
                    totals[:, k] = _history(feature, recent[:, feature.channel], newest)
        return rows, totals


def narrowed(stream: Stream, totals: Integers) -> Integers:
    """Rows of totals as counts: shifted, and saturated. It works in place."""
    for column, feature in zip(totals.T, stream.features, strict=True):
        column >>= feature.shift
        if feature.most:
            np.minimum(column, feature.most, out=column)
    return totals


def _history(feature: Feature, samples: Integers, newest: Integers) -> Integers:
    if feature.function == "mean":
        sums = np.concatenate([[0], np.cumsum(samples)])
        return np.asarray(sums[newest + 1] - sums[newest + 1 - feature.size])
    earlier = samples[newest - feature.size]
    return samples[newest] - earlier if feature.function == "diff" else earlier


class _Ema:
    """level += sample - level // n, where the level is n times the average. It starts at the first sample."""

    def __init__(self, n: int) -> None:
        self.n, self.level = n, 0

    def totals(self, samples: Integers, restarts: Integers) -> Integers:
        n, levels = self.n, list[int]()
        for k, part in enumerate(np.split(samples * EMA_SCALE, restarts)):
            first = int(part[0]) * n if k else self.level
            following = itertools.accumulate(
                part.tolist(), lambda level, x: level - level // n + x, initial=first
            )
            levels += itertools.islice(following, 1, None)
        self.level = levels[-1]
        return np.asarray(np.array(levels) // n)


def _fill_windows(stream: Stream, samples: Integers, newest: Integers, counts: Integers) -> None:
    size = _WINDOW_CELLS // stream.window + 1
    for channel, start in itertools.product(range(len(stream.inputs)), range(0, len(newest), size)):
        part = slice(start, start + size)
        windows = sliding_window_view(samples[:, channel], stream.window)[newest[part] - stream.window + 1]
        for k, totals in _statistics(stream, channel, windows):
            counts[part, k] = totals


def _statistics(stream: Stream, channel: int, windows: Integers) -> Iterator[tuple[int, Integers]]:
    """The place and the totals of each of a channel's features."""
    n = stream.window
    sums = [windows]  # of each 1, 2, 4, ... samples, for the bands
    for k, feature in enumerate(stream.features):
        if feature.channel != channel:
            continue
        match feature.function:
            case "mean":
                yield k, windows.sum(axis=1)
            case "min":
                yield k, windows.min(axis=1)
            case "max":
                yield k, windows.max(axis=1)
            case "std":
                # No header takes a wider span, and within it the variance fits 60 bits.
                above = np.minimum(windows - windows.min(axis=1, keepdims=True), limits.WINDOW_SUM // n)
                yield k, _isqrt(n * np.einsum("ij,ij->i", above, above) - above.sum(axis=1) ** 2)
            case "absdiff":
                yield k, abs(np.diff(windows)).sum(axis=1)
            case "turns":
                yield k, _turns(np.sign(np.diff(windows)))
            case _:
                while len(sums) < feature.size:
                    sums.append(sums[-1][:, :-1:2] + sums[-1][:, 1::2])
                halves = sums[feature.size - 1][:, : stream.divisor(feature) >> feature.size - 1]
                yield k, abs(halves[:, ::2] - halves[:, 1::2]).sum(axis=1)


def _isqrt(squares: Integers) -> Integers:
    """float64's root is within one of the whole root."""
    root = np.sqrt(squares).astype(np.int64)
    root -= root * root > squares
    return np.asarray(root + ((root + 1) * (root + 1) <= squares))


def _turns(ways: Integers) -> Integers:
    """Equal neighbours keep the direction that came before them."""
    last_move = np.maximum.accumulate(np.where(ways, np.arange(ways.shape[1]), 0), axis=1)
    ways = np.take_along_axis(ways, last_move, axis=1)
    return np.asarray((ways[:, 1:] * ways[:, :-1] < 0).sum(axis=1))
