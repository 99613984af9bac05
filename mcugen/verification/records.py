"""Trying a header's cal: records at the corners of their limits and beyond, damaged ones, and trims.

Each trial is a row of 32-bit words, which templates/verify/records.j2 takes apart in the same order.
"""

import itertools
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from mcugen.ir.integers import INT32
from mcugen.model import Model
from mcugen.model.calibration import Calibration, Layout, crc_of
from mcugen.model.unit_fits import design_of, unit_scores
from mcugen.spec.contract import Contract, FixedContract
from mcugen.support.arrays import Floats, Integers
from mcugen.verification.entry_points import Arguments, Array, EntryPoint

_CORNERS = 2048
_TRIMS = 60
_TRIMS_ON_CHIPS = 3
_EARLIER_SPANS = 200  # in the longest sequence
_LONG_SEQUENCES = 16


class Words:
    """Between a trial's words and what they hold. A reading takes one word, and an answer two."""

    def __init__(self, contract: Contract, model: Model, calibration: Calibration) -> None:
        self.contract, self.model, self.calibration = contract, model, calibration
        self.fixed = isinstance(contract, FixedContract)
        self.inputs, self.answer = len(contract.inputs), 2 * len(contract.outputs)
        self.record = calibration.factory.size // 4 if calibration.factory else 0
        self.trim = calibration.trim.size // 4
        self.holds_zero = bool(contract.calibration and contract.calibration.holds_zero)

    def entry_points(self) -> list[EntryPoint]:
        """A load gives two statuses, a serial and an answer; a trim two flags, four answers and a record."""
        load = Array(INT32, 2 + self.inputs + self.record + self.trim), Array(INT32, 3 + self.answer)
        trim = (
            Array(INT32, 2 + 3 * (self.inputs + self.answer)),
            Array(INT32, 2 + 4 * self.answer + self.trim),
        )
        real = "predict_float" in self.contract.functions
        return [
            EntryPoint("records", *load, holds_floats=not self.fixed),
            *[EntryPoint("records_float", *load, holds_floats=True)] * real,
            EntryPoint("trims", *trim, holds_floats=not self.fixed, most_on_chips=_TRIMS_ON_CHIPS),
        ]

    @property
    def tare(self) -> EntryPoint:
        """trim_zero alone, to be timed. It takes a trial of "trims"."""
        return EntryPoint("tare", self.entry_points()[-1].x, Array(INT32, 1))

    @staticmethod
    def of_readings(x: Arguments) -> Integers:
        single = x.astype(np.float32).view(np.int32) if x.dtype.kind == "f" else x.astype(np.int32)
        return single.astype(np.int64)

    def readings(self, words: Integers, floats: bool) -> Arguments:
        if floats:
            return words.astype(np.int32).view(np.float32).astype(np.float64)
        assert isinstance(self.contract, FixedContract)
        return np.where([field.type.signed for field in self.contract.inputs], words, words % 2**32)

    @staticmethod
    def of_answers(y: Arguments) -> Integers:
        """An integer as 64 bits, and a float in the first of two words."""
        wide = y.astype(np.float32).view(np.uint32) if y.dtype.kind == "f" else y
        return np.ascontiguousarray(wide, dtype=np.int64).view(np.int32).astype(np.int64)

    @staticmethod
    def answers(words: Integers, floats: bool) -> Arguments:
        pairs = np.ascontiguousarray(words, dtype=np.int32)
        return pairs.view(np.float32)[:, ::2].astype(np.float64) if floats else pairs.view(np.int64)

    def loads(self, x: Arguments, records: Sequence[tuple[bytes, bytes]]) -> Integers:
        """A record that is cut short is given whole, so that reading past its size would show."""
        rows = [[len(record), len(trim)] for record, trim in records]
        whole = b"".join(
            record.ljust(4 * self.record, b"\0") + trim.ljust(4 * self.trim, b"\0")
            for record, trim in records
        )
        stored = np.frombuffer(whole, "<i4").reshape(len(records), -1)
        return np.hstack([rows, self.of_readings(x), stored])

    def exact(self, readings: Floats, counts: Integers) -> Floats:
        """The answers that each row's own counts stand for, before any clamp."""
        own, trim = np.hsplit(counts, [counts.shape[1] - len(self.calibration.trim.parameters)])
        model = self.model
        y = unit_scores(model, design_of(model, readings), own) if model.fleet else model.scores(readings)
        return self.calibration.trimmed(y, trim)


def load_trials(words: Words, x: Arguments) -> Integers:
    """Pairs of a factory record and a trim, with these readings in turn. Any first part has every kind."""
    factory, trim, rng = words.calibration.factory, words.calibration.trim, np.random.default_rng(0)

    def pair(record: bytes, counts: Sequence[int]) -> tuple[bytes, bytes]:
        return record, trim.encode(crc_of(record), counts)

    def corner() -> tuple[bytes, bytes]:
        record = factory.encode(int(rng.integers(2**32)), _corner(factory, rng)) if factory else b""
        return pair(record, _corner(trim, rng))

    good, good_trim = corner()
    faulty = [(good, each) for each in _faulty(trim, good_trim, crc_of(good))]
    faulty += [(each, good_trim) for each in _faulty(factory, good, 1)] if factory else []
    faulty.append((good, trim.encode(crc_of(good) ^ 1, trim.nominal)))
    trials = [corner() for _ in range(max(min(_CORNERS, len(x)), 2 * len(faulty)))]
    for position, each in enumerate(rng.permutation(len(faulty))):
        trials[2 * position + 1] = faulty[each]
    rows = words.loads(x[np.arange(len(trials)) % len(x)], trials)
    # Whole records, of which the header may read only a part.
    cut = np.tile(rows[:1], (8, 1))
    cut[:4, 0], cut[4:, 1] = ([0, min(size, 11), min(size, 12), max(size - 1, 0)] for size in cut[0, :2])
    return np.concatenate([rows[:2], cut, rows[2:]])


def _corner(layout: Layout, rng: "np.random.Generator") -> list[int]:
    low, high = _limits(layout)
    return list(np.where(rng.integers(0, 2, len(low)), low, high).tolist())


@cache
def _limits(layout: Layout) -> Integers:
    return np.array([(each.low, each.high) for each in layout.parameters]).T


def _faulty(layout: Layout, good: bytes, owner: int) -> Iterator[bytes]:
    """Blank, half written, with one bit wrong, of another layout, and with one count just past a limit."""
    yield from (b"\xff" * layout.size, b"\0" * layout.size)
    for length, erased in itertools.product((4, 8, layout.size - 4), (b"\xff", b"\0")):
        yield good[:length].ljust(layout.size, erased)
    for position in (0, 4, 8, 12, layout.size - 1):
        yield good[:position] + bytes([good[position] ^ 2]) + good[position + 1 :]
    yield Layout(layout.hash ^ 2, layout.parameters).encode(owner, layout.nominal)
    for position, each in enumerate(layout.parameters):
        for count in (each.low - 1, each.high + 1):
            if INT32.range[0] <= count <= INT32.range[1]:
                yield layout.encode(
                    owner, [*layout.nominal[:position], count, *layout.nominal[position + 1 :]]
                )


def trim_trials(words: Words, x: Arguments, readings: Floats) -> Integers:
    """A zero, a run of earlier spans, and a last span: readings, and what they would give under a trim.

    The earlier spans go back and forth between the third point and the last. Some trims are well past the
    limits. The last two words are how many earlier spans there are, and whether the trim is stored and loaded
    before each span.
    """
    calibration, rng, trial = words.calibration, np.random.default_rng(0), np.arange(_TRIMS)
    zero, last = rng.integers(0, len(x), (2, _TRIMS))
    _, high = _limits(calibration.trim)
    reach = np.where(trial % 4 == 3, 3.0, 0.6)[:, None]
    counts = np.tile(calibration.nominal, (_TRIMS, 1))
    counts[:, -len(high) :] = reach * rng.uniform(-1, 1, (_TRIMS, len(high))) * high
    at_zero, at_last = (words.exact(readings[rows], counts) for rows in (zero, last))
    parts = []
    for rows, known in ((zero, at_zero), (last, at_last), (last, at_zero + 0.99 * (at_last - at_zero))):
        if isinstance(words.contract, FixedContract):
            fields = words.contract.outputs
            steps = np.rint(known / [float(field.step) for field in fields])
            known = np.clip(steps, *np.array([field.counts for field in fields]).T).astype(np.int64)
        parts += [words.of_readings(x[rows]), words.of_answers(known)]
    earlier = np.where(trial >= _TRIMS - _LONG_SEQUENCES, _EARLIER_SPANS, trial % 3) * words.holds_zero
    return np.column_stack([*parts, earlier, (trial // 4) % 2 * words.holds_zero])
