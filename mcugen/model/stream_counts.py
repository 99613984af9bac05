"""The streaming stage in NumPy: the very integers that a header computes, a block of samples at a time."""

import itertools
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mcugen import limits
from mcugen.model.stream import EMA_SCALE, Feature, Stream
from mcugen.support.arrays import Integers

_WINDOW_CELLS = 1 << 17  # that are gathered at once


def answered(stream: Stream, runs: Integers) -> Integers:
    """The rows on which there is an answer. `runs` has the start and the stop of each unbroken run."""
    first = runs[:, 0] + stream.length - 1
    counts = np.maximum(-((first - runs[:, 1]) // stream.hop), 0)
    within = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.asarray(np.repeat(first, counts) + stream.hop * within)


def feature_counts(stream: Stream, blocks: Iterable[Integers], runs: Integers) -> Integers:
    """A row for each row that is `answered`. `blocks` are all the samples in order, in whole steps."""
    rows = answered(stream, runs)
    counts = np.empty((len(rows), len(stream.features)), dtype=np.int64)
    emas = {k: _Ema(each.size) for k, each in enumerate(stream.features) if each.function == "ema"}
    start, recent = 0, np.empty((0, len(stream.inputs)), dtype=np.int64)
    for block in blocks:
        if not len(rows) or start > rows[-1]:
            break
        stop = start + len(block := block[: rows[-1] + 1 - start])
        recent = np.concatenate([recent[max(len(recent) - stream.length + 1, 0) :], block])
        own = slice(*np.searchsorted(rows, [start, stop]))
        newest = rows[own] - (stop - len(recent))
        if stream.window:
            _fill_windows(stream, recent, newest, counts[own])
        else:
            restarts = runs[slice(*np.searchsorted(runs[:, 0], [start, stop])), 0] - start
            for k, feature in enumerate(stream.features):
                if k in emas:
                    counts[own, k] = emas[k].totals(block[:, feature.channel], restarts)[rows[own] - start]
                else:
                    counts[own, k] = _history(feature, recent[:, feature.channel], newest)
        start = stop
    return narrowed(stream, counts)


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
                blocks = windows[:, : stream.divisor(feature)]
                halves = blocks.reshape(len(windows), -1, 2, 2 ** (feature.size - 1)).sum(axis=3)
                yield k, abs(halves[..., 0] - halves[..., 1]).sum(axis=1)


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
