"""A serial port, read a line at a time."""

import errno
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import serial
from serial.tools import list_ports

from mcugen import limits
from mcugen.errors import McugenError
from mcugen.support.options import Group, Options, count, option, positive, text

_POLL_SECONDS = 0.05
_DRAIN_SECONDS = 0.2  # for what a USB adapter still holds once the host's buffer is empty
_LINE_END = re.compile(rb"\r*\n|\r(?=[^\r\n])")
_BUSY = "Close the serial monitor or other program that has it."
_CAUSES = {
    errno.ENOENT: "There is no such port.",
    errno.EBUSY: f"It is busy. {_BUSY}",
    errno.EAGAIN: f"It is busy. {_BUSY}",
    errno.EACCES: "You may not use it. On Linux, join its group, which is usually dialout.",
}


class Disconnected(McugenError):
    """The port went away while it was being read."""


class Silent(McugenError):
    """Nothing arrived in time."""


@dataclass(frozen=True)
class PortOptions(Options):
    port: str | None = option(text, "PORT", "The serial port, such as COM5 or /dev/ttyACM0.", Group.COMMON)
    baud: int = option(count, "N", "The port's speed.", Group.COMMON, default=115_200)
    timeout: float = option(positive, "SECONDS", "Give up on a port this silent.", Group.COMMON, default=10)


class Port:
    def __init__(self, device: serial.Serial, options: PortOptions) -> None:
        self.name, self.options = str(options.port), options
        self._device = device
        self._unfinished = b""
        self._heard_at = time.monotonic()
        self._mid_line = False  # whether the line that is arriving has lost its start

    def lines(self) -> list[str]:
        """The lines that have ended since the last call. It returns within a moment, perhaps with none."""
        data = self._read()
        if data:
            self._heard_at = time.monotonic()
        elif time.monotonic() - self._heard_at > self.options.timeout:
            raise Silent(
                f"{self.name} was silent for {self.options.timeout:g} s. Check that it is the board's port, "
                "that the firmware is running and prints there, that TX goes to RX, and that --baud "
                f"({self.options.baud}) is the firmware's. A slow board needs a longer --timeout."
            )
        *ended, unfinished = _LINE_END.split(self._unfinished + data)
        self._unfinished = unfinished[-limits.LINE_LENGTH :]
        if ended and self._mid_line:
            ended, self._mid_line = ended[1:], False
        return [line.decode(errors="replace").replace("\0", "") for line in ended]

    def discard_backlog(self) -> None:
        """Forget what arrived while nobody was reading."""
        end = time.monotonic() + _DRAIN_SECONDS
        while time.monotonic() < end:
            self._read()
        self._unfinished, self._mid_line, self._heard_at = b"", True, time.monotonic()

    def _read(self) -> bytes:
        """Only the first byte is waited for. pyserial drops all that a read has gathered if it fails."""
        try:
            return self._device.read(self._device.in_waiting or 1)
        except OSError as error:
            raise Disconnected(f"{self.name} was disconnected.") from error


@contextmanager
def opened(options: PortOptions) -> Iterator[Port]:
    if not options.port:
        raise McugenError(f"Name the board's serial port with --port. {_available()}")
    try:
        device = serial.serial_for_url(options.port, options.baud, timeout=_POLL_SECONDS, exclusive=True)
    except (OSError, ValueError, OverflowError) as error:
        cause = _CAUSES.get(getattr(error, "errno", None) or 0, f"It may be missing or busy ({error}).")
        raise McugenError(f"Cannot open {options.port}. {cause} {_available()}") from error
    with device:
        yield Port(device, options)


def _available() -> str:
    ports = [f"{each.device} ({each.description})" for each in sorted(list_ports.comports())]
    return f"The ports here are: {', '.join(ports)}." if ports else "This machine has no serial port now."
