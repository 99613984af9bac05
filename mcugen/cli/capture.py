"""`mcugen capture`."""

import shutil
import sys
from pathlib import Path
from typing import Any

import click

from mcugen.board import port
from mcugen.board.capture import Capture
from mcugen.board.options import CaptureOptions
from mcugen.board.stream import Stream
from mcugen.cli.common import FILE, GroupedCommand, options_of
from mcugen.support import files
from mcugen.support.terminal import for_a_shell


class _Terminal:
    """The operator, at standard input and output. Live readings are shown only where someone is watching."""

    def __init__(self) -> None:
        self._shown = 0  # the length of the live line

    def ask(self, question: str) -> str | None:
        click.echo(question, nl=False)
        line = sys.stdin.readline()
        if not (line and sys.stdin.isatty()):
            click.echo(line.strip())
        return line.strip() if line else None

    def tell(self, message: str) -> None:
        self.show("")
        click.echo(message)

    def show(self, status: str) -> None:
        if sys.stdout.isatty():
            status = status[: shutil.get_terminal_size().columns - 1]
            click.echo(f"\r{status.ljust(self._shown)}\r", nl=False)
            self._shown = len(status)


@click.command("capture", cls=GroupedCommand)
@click.option("-o", "path", type=FILE, required=True, help="The CSV file to write, or to add to.")
@options_of(port.PortOptions, CaptureOptions)
def command(path: Path, **options: Any) -> None:
    """Turn what a board prints on its serial port into a table.

    \b
    Calibrate:  mcugen capture --port COM5 --target kpa -o unit.csv
    Record:     mcugen capture --port COM5 --seconds 10 --set label=wave -o wave.csv
    """
    capturing, terminal = CaptureOptions.read(options), _Terminal()
    files.keep_kind(path, ".csv")
    with port.opened(port.PortOptions.read(options)) as device:
        capture = Capture(Stream(device), path, capturing, terminal)
        try:
            capture.run()
        finally:
            rows = capture.sink.rows
            terminal.tell(
                f"Added {rows:,} row{'s' * (rows != 1)} to {path}." if rows else "No row was added."
            )
            if names := capture.averaged_counts:
                steps = " ".join(f"--input {for_a_shell(f'{name}=::1')}" for name in names)
                terminal.tell(
                    f"The rows are means. For fields that take the board's whole numbers, build with {steps}"
                )
