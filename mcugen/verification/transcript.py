"""What a testbench prints, picked out of whatever else a port or a log holds.

templates/verify/testbench.h.j2 describes a line. Its CRC covers the whole run so far, so a line that is lost,
repeated or garbled shows.
"""

import binascii
import re
import struct
from dataclasses import dataclass, field

LINE_BYTES = 32
# The opening line: the header's checksum as the compiler saw it, the plan's own, the code of the header's
# name, a bit for each entry point that it calls, and whether it is the long form.
OPENING = struct.Struct("<IIHH?")
_LINE = re.compile(r"~((?:[0-9a-f]{2})+)([0-9a-f]{4})([:;.])")
_FIRST_CRC = 0xFFFF


def name_code(name: str) -> int:
    """By this the tests of several headers in one firmware are told apart."""
    return binascii.crc_hqx(name.upper().encode(), _FIRST_CRC)


@dataclass
class Printed:
    """One run of the test."""

    opening: bytes
    crc: int
    data: bytearray = field(default_factory=bytearray)
    whole: bool = False
    damaged: bool = False  # a line was lost or garbled, after which nothing more is taken


@dataclass
class Transcript:
    name: str  # the header's
    every: list[Printed] = field(default_factory=list)  # with the runs of other names' tests
    lines: int = 0  # of any test, whether or not the start of their run was seen

    @property
    def runs(self) -> list[Printed]:
        return [run for run in self.every if OPENING.unpack(run.opening)[2] == name_code(self.name)]

    def feed(self, text: str) -> None:
        for digits, check, mark in _LINE.findall(text):
            self.lines += 1
            self._take(bytes.fromhex(digits), int(check, 16), mark)

    def _take(self, data: bytes, crc: int, mark: str) -> None:
        if mark == ":" and len(data) == OPENING.size and binascii.crc_hqx(data, _FIRST_CRC) == crc:
            self.every.append(Printed(data, crc))
        elif self.every and not (run := self.every[-1]).whole and not run.damaged:
            if binascii.crc_hqx(data, run.crc) != crc:
                run.damaged = True
            else:
                run.data += data
                run.crc, run.whole = crc, mark == "."
