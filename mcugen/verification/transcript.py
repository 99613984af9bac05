"""What a testbench prints, picked out of whatever else a port or a log holds.

templates/verify/testbench.h.j2 describes a line. Its CRC covers the whole run so far, so a line that is lost,
repeated or garbled shows.
"""

import binascii
import re
from dataclasses import dataclass, field

LINE_BYTES = 32
_LINE = re.compile(r"~((?:[0-9a-f]{2})+)([0-9a-f]{4})([:;.])")
_FIRST_CRC = 0xFFFF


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
    runs: list[Printed] = field(default_factory=list)
    lines: int = 0  # of the test's own, whether or not the start of their run was seen

    def feed(self, text: str) -> None:
        for digits, check, mark in _LINE.findall(text):
            self.lines += 1
            self._take(bytes.fromhex(digits), int(check, 16), mark)

    def _take(self, data: bytes, crc: int, mark: str) -> None:
        if mark == ":" and binascii.crc_hqx(data, _FIRST_CRC) == crc:
            self.runs.append(Printed(data, crc))
        elif self.runs and not (run := self.runs[-1]).whole and not run.damaged:
            if binascii.crc_hqx(data, run.crc) != crc:
                run.damaged = True
            else:
                run.data += data
                run.crc, run.whole = crc, mark == "."
