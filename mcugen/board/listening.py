"""Collecting a testbench's output from a port or a log."""

import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from mcugen import limits
from mcugen.board import port
from mcugen.errors import McugenError
from mcugen.support import files
from mcugen.support.options import Group, option, path
from mcugen.support.progress import progress
from mcugen.verification.transcript import Transcript

_ATTEMPTS = 3  # runs that may break off before the test is given up
_MOST_LINES = 40_000  # several whole runs of several tests


@dataclass(frozen=True)
class FirmwareOptions(port.PortOptions):
    log: Path | None = option(
        path, "FILE", "Judge a testbench's output in this file, as --port does on a port.", Group.COMMON
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.port and self.log:
            raise McugenError("Give --port or --log, not both.")


def transcript_of(options: FirmwareOptions, name: str) -> Transcript | None:
    """`name` is the header's."""
    if options.log is not None:
        return _from_log(options.log, name)
    return None if options.port is None else _from_port(options, name)


def _from_log(log: Path, name: str) -> Transcript:
    data = files.read(log, limits.LOG_BYTES)
    limits.check(len(data), limits.LOG_BYTES, f"bytes in {log}")
    transcript = Transcript(name)
    transcript.feed(data.replace(b"\0", b"").decode("latin-1"))  # PowerShell writes UTF-16
    return transcript


def _from_port(options: port.PortOptions, name: str) -> Transcript:
    """Up to the end of the first whole run. A test that stops is for the judge to report."""
    transcript = Transcript(name)
    with port.opened(options) as device, progress(f"Listening to {device.name}"):
        heard_at, last = time.monotonic(), ""
        while not _is_over(transcript) and time.monotonic() - heard_at < 2 * options.timeout:
            try:
                lines = device.lines()
            except (port.Silent, port.Disconnected):
                if not transcript.lines and not last:
                    raise
                break
            before = transcript.lines
            transcript.feed("\n".join(lines))
            heard_at = time.monotonic() if transcript.lines > before else heard_at
            last = next(filter(None, reversed(lines)), last)
    if not transcript.lines:
        raise McugenError(
            f"{options.port} prints no testbench. Its last line was {last[:80]!r}. Check that the firmware "
            f"calls the test again and again, and that --baud ({options.baud}) is the firmware's."
        )
    return transcript


def _is_over(transcript: Transcript) -> bool:
    """Once any test has begun too often, the firmware is resetting, or has no test of this name."""
    begun = max(Counter(run.opening for run in transcript.every).values(), default=0)
    return any(run.whole for run in transcript.runs) or begun > _ATTEMPTS or transcript.lines > _MOST_LINES
