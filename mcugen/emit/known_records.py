"""The records that the self-test loads: a good one of each kind, and edits that spoil it."""

from dataclasses import dataclass

from mcugen.ir.integers import INT32
from mcugen.model.calibration import FIRST_COUNT, Calibration, Layout, Status, crc_of

SERIAL = 0x04030201


@dataclass(frozen=True)
class KnownRecord:
    layout: Layout
    owner: int
    counts: list[int]

    @property
    def data(self) -> bytes:
        return self.layout.encode(self.owner, self.counts)

    def trials(self) -> list[tuple[int, int, int, Status]]:
        """Each edit's place, word and CRC, and the status of a load. The last one changes nothing."""
        good, counts = crc_of(self.data), self.counts
        trials = [(FIRST_COUNT, counts[0] ^ 1, good, Status.DAMAGED)]
        last = len(counts) - 1
        for k, count in (
            (0, self.layout.parameters[0].low - 1),
            (last, self.layout.parameters[last].high + 1),
        ):
            if INT32.range[0] <= count <= INT32.range[1]:
                edited = self.layout.encode(self.owner, [*counts[:k], count, *counts[k + 1 :]])
                trials.append((FIRST_COUNT + 4 * k, count, crc_of(edited), Status.OUT_OF_LIMITS))
        return [*trials, (FIRST_COUNT, counts[0], good, Status.OK)]


def known_records(calibration: Calibration) -> dict[str, KnownRecord]:
    """By the name of the function that loads each."""
    factory, trim = calibration.factory, calibration.trim
    if not factory:
        return {"trim": KnownRecord(trim, 0, _at_limits(trim))}
    first = KnownRecord(factory, SERIAL, _at_limits(factory))
    return {"cal": first, "trim": KnownRecord(trim, crc_of(first.data), _at_limits(trim))}


def _at_limits(layout: Layout) -> list[int]:
    """The limit that is further from zero, where every product counts the most. Ties go each way in turn."""
    ends = (
        (each.low, each.high) if k % 2 else (each.high, each.low) for k, each in enumerate(layout.parameters)
    )
    return [max(pair, key=abs) for pair in ends]
