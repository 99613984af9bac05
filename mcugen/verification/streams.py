"""Trying a header's stream: long and extreme runs of samples, and what each call must give.

A call's record is a command and a sample. The state lives on between calls, in templates/verify/stream.j2.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mcugen.ir.integers import INT32
from mcugen.ir.program import FixedProgram
from mcugen.model import Model
from mcugen.model.anomaly import FRACTION_BITS, FURTHEST, Anomaly
from mcugen.model.stream import BANDS, Stream
from mcugen.model.stream_counts import answered, feature_counts
from mcugen.spec.contract import Contract, FixedContract
from mcugen.support.arrays import Flags, Integers
from mcugen.targets.chips import Chip
from mcugen.verification import firmware
from mcugen.verification.entry_points import Answers, Arguments, EntryPoint, Struct
from mcugen.verification.judge import Fault, Judge, Verdict
from mcugen.verification.result import Cost, StreamCost
from mcugen.verification.samples import FloatDomain
from mcugen.verification.stimulus import Column, Pattern

PUSH, RESET, RESTART, RELOAD, LEARN = range(5)  # what comes before the sample. LEARN + n learns n windows
WAITING, READY, OUT_OF_RANGE = range(3)
ENTRIES = ("update", "push", "learn")
_STATUSES = ("WAITING", "READY", "OUT_OF_RANGE")
_LONG_RUN = 70_000  # samples with no reset, which would wrap any 16-bit counter
_LONG_WORK = 4_000_000  # samples times the windows that each is in
_FEWEST_ON_A_BOARD = 16  # calls in a pass
_TIMED_ANSWERS, _FEWEST_TIMED = 6, 300


class SamplePass(NamedTuple):
    pattern: Pattern
    ranges: Sequence[Sequence[int]]  # of each field of a sample
    calls: int


def trials(entry: str, contract: Contract, stream: Stream) -> Arguments:
    """A row for each call. The extremes come first, since a chip runs only the first rows."""
    rng = np.random.default_rng(0)
    size = stream.length + stream.hop
    parts = list(_signals(contract, stream, rng, size))
    parts += [_noise(contract, stream, rng, size, share) for share in np.geomspace(1e-4, 1, 12)]
    if entry == "learn":
        return _with_lessons(contract, stream, rng, parts)
    samples = np.concatenate(parts)
    long = min(_LONG_RUN, _LONG_WORK * stream.hop // max(stream.window, 1))
    shuffled = (parts[k] for k in rng.integers(len(parts), size=long // size + 1))
    rows = np.pad(np.concatenate([samples, samples, *shuffled]), ((0, 0), (1, 0)))
    rows[[0, 2 * len(samples)], 0] = RESET
    rows[rng.integers(len(samples), 2 * len(samples), len(parts) // 3), 0] = RESET
    return rows


def passes(entry: str, contract: Contract, model: Model) -> list[tuple[Pattern, list[Column], int]]:
    """For the testbench, which makes its own samples: each pass's pattern, columns and number of calls."""
    _, update, push = passes_at_boot(contract, model)
    usual, anything = push
    one = usual._replace(calls=1)
    # BEYOND would spoil the first column, which here is the command.
    update = [anything._replace(calls=1) if each.pattern == Pattern.BEYOND else each for each in update]
    commands = {
        "update": [(RESET, one), *((PUSH, each) for each in update)],
        "push": [(RESET, one), *((PUSH, each) for each in (*update[:3], *push))],
        "learn": [(RESET, one), (LEARN + 1, one), (PUSH, usual), (RELOAD, one), (PUSH, usual)],
    }
    return [
        (own.pattern, [Column.between(INT32, *each) for each in ((command, command), *own.ranges)], own.calls)
        for command, own in commands[entry]
    ]


def passes_at_boot(contract: Contract, model: Model) -> list[list[SamplePass]]:
    """For the self-test: those of each channel's clamp, those of update, and those of push."""
    stream = model.stream
    assert stream
    length, hop, ends = stream.length, stream.hop, np.column_stack(_ends(contract)).tolist()
    near = _noise(contract, stream, np.random.default_rng(0), 100, 0.1)
    usual = np.column_stack([near.min(axis=0), near.max(axis=0)]).tolist()
    anything = [field.type.range for field in contract.samples]
    first, flagged = length + -length % hop, stream.memory + hop
    # Two lone samples are out of range: a window's first, and the last but one before a window starts.
    # They leave the least and the most in the count of flagged samples.
    between = flagged + (-3 - flagged) % hop
    return [
        [SamplePass(Pattern.CORNERS, ends, 2), SamplePass(Pattern.BEYOND, ends, 2 * len(ends))],
        [
            SamplePass(Pattern.RANDOM, ends, first),
            SamplePass(Pattern.BEYOND, ends, 1),
            SamplePass(Pattern.CORNERS, ends, between),
            SamplePass(Pattern.BEYOND, ends, 1),
            SamplePass(Pattern.RANDOM, usual, flagged),
            SamplePass(Pattern.RANDOM, anything, max(hop, _FEWEST_ON_A_BOARD)),
        ],
        [SamplePass(Pattern.RANDOM, usual, length + 2 * hop), SamplePass(Pattern.RANDOM, anything, hop)],
    ]


def _ends(contract: Contract) -> tuple[Integers, Integers]:
    low, high = np.array([field.counts for field in contract.samples]).T
    return low, high


def _signals(contract: Contract, stream: Stream, rng: np.random.Generator, size: int) -> Iterator[Integers]:
    """Those that take each sum to its end, and those that are out of range."""
    low, high = _ends(contract)
    least, most = np.array([field.type.range for field in contract.samples]).T
    time, shape = np.arange(size)[:, None], (size, len(low))
    yield np.where(time % 2, low, high)
    yield np.broadcast_to(high, shape)
    yield rng.integers(least, most, shape, endpoint=True)
    yield _noise(contract, stream, rng, size, 0.01)
    yield np.broadcast_to(low, shape)
    yield np.where(time == size // 2, np.minimum(high + 1, most), _noise(contract, stream, rng, size, 0.1))
    yield np.where(time == size // 3, np.maximum(low - 1, least), _noise(contract, stream, rng, size, 0.1))
    yield low + (high - low) * time // size
    yield np.asarray(np.where(rng.integers(2, size=shape) == 1, least, most))
    yield np.where(time < size // 2, low, high)
    for octave in range(1, BANDS):
        yield np.where(time >> octave & 1, low, high)


def _noise(contract: Contract, stream: Stream, rng: np.random.Generator, size: int, share: float) -> Integers:
    """About the data's mean, with this share of the data's span as its spread."""
    means, lows, highs = stream.sample_counts(
        np.array([[each.mean, each.min, each.max] for each in stream.inputs]).T
    )
    samples = rng.normal(means, 0.5 + share * (highs - lows), (size, len(means)))
    return np.clip(np.rint(samples).astype(np.int64), *_ends(contract))


def _with_lessons(
    contract: Contract, stream: Stream, rng: np.random.Generator, parts: list[Integers]
) -> Arguments:
    """Each signal is learnt and then heard again, between restarts and reloads of what was learnt."""
    rows = []
    for k, part in enumerate([_noise(contract, stream, rng, len(parts[0]), 0.1), *parts]):
        commands = [LEARN + 2, PUSH, (RELOAD, RESTART, PUSH, LEARN)[k % 4]]
        for command in commands:
            rows.append(np.pad(part, ((0, 0), (1, 0))))
            rows[-1][0, 0] = command
    first = np.pad(parts[0][:1], ((0, 0), (1, 0)), constant_values=RESET)
    return np.concatenate([first, *rows])


@dataclass(frozen=True)
class Expected:
    rows: Integers  # the calls that give an answer
    counts: Integers  # the features of each
    clamped: Flags  # whether one of its samples was out of range


def expected_of(contract: Contract, model: Model, x: Arguments) -> Expected:
    """For rows of a command and a sample."""
    stream, starts, samples = model.stream, np.flatnonzero(x[:, 0] != PUSH), x[:, 1:]
    assert stream
    runs = np.column_stack([starts, [*starts[1:], len(x)]])
    held, rows = np.clip(samples, *_ends(contract)), answered(stream, runs)
    outside = np.concatenate([[0], np.cumsum((held != samples).any(axis=1))])
    oldest = np.maximum(rows + 1 - stream.memory, starts[np.searchsorted(starts, rows, "right") - 1])
    return Expected(rows, feature_counts(stream, [held], runs), outside[rows + 1] > outside[oldest])


def arguments_of(contract: Contract, model: Model, counts: Integers) -> Arguments:
    """The features as predict takes them."""
    assert model.stream
    if isinstance(contract, FixedContract):
        return counts
    return FloatDomain(contract).taken(model.stream.values(counts))


class StreamJudge(Judge):
    """The calls of a stream depend on those before them, so they are judged all at once."""

    def __init__(self, contract: Contract, model: Model, program: FixedProgram | None = None) -> None:
        super().__init__(contract, model, program)
        assert model.stream
        self.stream = model.stream

    def verdict(self, entry: str, x: Arguments, answers: Answers) -> Verdict:
        if entry not in ENTRIES:
            return super().verdict(entry, x, answers)
        expected = expected_of(self.contract, self.model, x)
        if entry == "update":
            return Verdict(self._features_fault(expected, answers.y))
        if anomaly := self.model.anomaly:
            return self._scores(_as_learnt(anomaly, self.stream, x[:, 0], expected), answers.y)
        fault = _status_fault(expected.rows, expected.clamped, answers.y[:, 0])
        return Verdict(fault) if fault else self._outputs(expected.counts, answers.y[expected.rows, 1:])

    def difference(self, x: Arguments, answers: Answers, other: Answers, whose: str) -> Fault | None:
        if answers.y.shape[1] == len(self.contract.outputs):
            return super().difference(x, answers, other, whose)
        for call in np.flatnonzero((answers.y != other.y).any(axis=1))[:1]:
            return Fault(0, f"At sample {call:,} of the test stream, C's answer is not that of {whose}.")
        return None

    def _features_fault(self, expected: Expected, words: Arguments) -> Fault | None:
        if fault := _status_fault(expected.rows, expected.clamped, words[:, 0]):
            return fault
        found = words[expected.rows, 1:]
        for row, k in np.argwhere(found != expected.counts)[:1]:
            name, right = self.stream.names[k], expected.counts[row, k]
            said = f"C gives {found[row, k]} steps of {name} where Python gives {right}"
            return Fault(0, f"At sample {expected.rows[row]:,} of the test stream, {said}.")
        return None

    def _scores(self, expected: Expected, words: Arguments) -> Verdict:
        """A sample out of range gives the highest score. A feature out of range is flagged too."""
        x, clamped = arguments_of(self.contract, self.model, expected.counts), expected.clamped
        outside = ~np.asarray(self.domain.inside(x).all(axis=1))
        if fault := _status_fault(expected.rows, clamped | outside, words[:, 0]):
            return Verdict(fault)
        answers = Answers(self._unpacked(words[expected.rows, 1:]), ~outside)
        highest = float(self.contract.outputs[0].high)
        for row in np.flatnonzero(clamped & (self.outputs(answers)[:, 0] < highest * (1 - 1e-6)))[:1]:
            return Verdict(
                Fault(
                    0, f"At sample {expected.rows[row]:,}, a clamped sample does not give the highest score."
                )
            )
        return self.predict(x[~clamped], Answers(answers.y[~clamped], answers.ok[~clamped]))

    def _outputs(self, counts: Integers, words: Arguments) -> Verdict:
        x = arguments_of(self.contract, self.model, counts)
        return self.predict(x, Answers(self._unpacked(words), np.ones(len(words), np.bool_)))

    def _unpacked(self, words: Arguments) -> Arguments:
        """Each output has two words: an int64_t, or a float and a spare one."""
        pairs = np.ascontiguousarray(words.astype(np.int32))
        if isinstance(self.contract, FixedContract):
            return pairs.view(np.int64)
        return pairs.view(np.float32)[:, ::2].astype(np.float64)


def _status_fault(rows: Integers, flagged: Flags, found: Arguments) -> Fault | None:
    right = np.full(len(found), WAITING)
    right[rows] = np.where(flagged, OUT_OF_RANGE, READY)
    for call in np.flatnonzero(found != right)[:1]:
        own = _STATUSES[found[call]] if found[call] in range(len(_STATUSES)) else found[call]
        return Fault(
            0, f"At sample {call:,} of the test stream, C says {own} where {_STATUSES[right[call]]} is right."
        )
    return None


def _as_learnt(anomaly: Anomaly, stream: Stream, commands: Arguments, expected: Expected) -> Expected:
    """Without the windows that are learnt, and with the others' features less the offset of the time."""
    centres, bits = anomaly.centre_counts(stream), anomaly.spread_bits(stream)
    counts, kept = expected.counts.copy(), np.ones(len(expected.rows), dtype=np.bool_)
    starts = np.flatnonzero(commands != PUSH)
    runs = np.split(np.arange(len(counts)), np.searchsorted(expected.rows, starts[1:]))
    offset, to_learn, lessons = 0 * centres[0], 0, list[int]()
    for command, own in zip(commands[starts].tolist(), runs, strict=True):
        if command != RESTART:
            to_learn, lessons = max(command - LEARN, 0), []
        if command in (RESET, LEARN):
            offset = 0 * offset
        if taught := own[~expected.clamped[own]][:to_learn].tolist():
            kept[taught], to_learn, lessons = False, to_learn - len(taught), lessons + taught
            if not to_learn:
                mean = (expected.counts[lessons].sum(axis=0) + len(lessons) // 2) // len(lessons)
                distances = np.minimum((abs(mean - centres) << FRACTION_BITS) >> bits, FURTHEST)
                offset = mean - centres[distances.sum(axis=1).argmin()]
        counts[own] -= offset
    return Expected(expected.rows[kept], counts[kept], expected.clamped[kept])


def measure_push(contract: Contract, stream: Stream, chip: Chip, folder: Path) -> Cost:
    """On noise like the data's. The cost has all of push, with the state in its RAM."""
    name, hop = contract.name, stream.hop
    call = firmware.CallCode(
        f'#include "subject.h"\n{name}_state_t mcugen_state = {{0}}; /* as after reset */',
        f"{name}_input_t mcugen_x",
        f"struct {{ uint8_t status; {name}_output_t y; }} mcugen_y",
        f"mcugen_y.status = (uint8_t){name}_push(&mcugen_state, &mcugen_x, &mcugen_y.y);",
    )
    count = stream.length + hop * max(_TIMED_ANSWERS, _FEWEST_TIMED // hop)
    samples = _noise(contract, stream, np.random.default_rng(0), count, 0.1)
    packed = EntryPoint("push", Struct(contract.samples), Struct(())).pack(samples, chip.aligned)
    run = firmware.measure(chip, call, packed, folder)
    # Whole hops after the first answer, unless the simulator's time ran out before one.
    hops = (len(run.times) - stream.length) // hop
    times = run.times[stream.length :][: hops * hop].reshape(hops, hop) if hops > 0 else run.times[None]
    waiting = float(times[:, :-1].mean()) if times.shape[1] > 1 else None
    own = StreamCost(waiting, float(times[:, -1].mean()), float(times.sum(axis=1).mean()))
    return Cost(
        chip.toolchain.unit, float(times.mean()), int(run.times.max()), run.flash, run.ram, run.stack, own
    )
