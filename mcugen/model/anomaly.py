"""What an anomaly model records beside its body, which gives the score."""

import numpy as np

from mcugen import limits
from mcugen.model.records import Record, require
from mcugen.model.stream import Stream
from mcugen.support.arrays import Floats, Integers

FRACTION_BITS = 8  # of a distance in spreads, since two states can be less than a spread apart
FURTHEST = 0xFFFFFF  # one input's distance from a centre is held here, so that their sum fits 32 bits


class Anomaly(Record, frozen=True, kw_only=True):
    """The healthy states that were found. `learn` moves the nearest one onto what a device sees."""

    false_alarms: float  # the share of held-out healthy rows whose score passes 1
    centres: tuple[tuple[float, ...], ...]  # a row for each state, and a column for each input
    spreads: tuple[tuple[float, ...], ...]
    test_alarms: float | None = None  # the share of the test rows whose score passes 1

    def centre_counts(self, stream: Stream) -> Integers:
        return np.rint(_in_counts(self.centres, stream)).astype(np.int64)

    def spread_bits(self, stream: Stream) -> Integers:
        """Each spread as a power of two of counts, so that a chip need not divide."""
        return np.asarray(np.rint(np.log2(_in_counts(self.spreads, stream).clip(1, 2**30))), dtype=np.int64)

    def validate(self, inputs: int, stream: Stream | None) -> None:
        rows = [*self.centres, *self.spreads]
        shaped = len(self.centres) == len(self.spreads) > 0 and all(len(row) == inputs for row in rows)
        require(shaped and np.isfinite(rows).all(), "its healthy states do not match its inputs")
        near = not stream or abs(_in_counts(self.centres, stream)).max() <= limits.STREAM_COUNT
        require(near, "a healthy state is beyond what a stream holds")


def _in_counts(rows: tuple[tuple[float, ...], ...], stream: Stream) -> Floats:
    return np.asarray(np.array(rows) / [float(stream.step(each)) for each in stream.features])
