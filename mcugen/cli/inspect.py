"""`mcugen inspect`."""

from pathlib import Path
from typing import Any

import click

from mcugen.api.inspect import Inspection, InspectOptions, inspect
from mcugen.cli.common import FILE, GroupedCommand, json_option, options_of, print_json
from mcugen.report import end_of_line


@click.command("inspect", cls=GroupedCommand)
@click.argument("model", type=FILE)
@click.argument("record", type=FILE)
@options_of(InspectOptions)
@json_option
def command(model: Path, record: Path, as_json: bool, **options: Any) -> None:
    """Say what a record holds, and whether the firmware would load it.

    RECORD is a factory record, a trim or a dump of a whole memory, as raw bytes or Intel HEX.
    If a record would not load, the status is 1.

    \b
    Example:  mcugen inspect fleet.json eeprom.hex
    """
    found = inspect(model, record, **options)
    if as_json:
        print_json({**_as_json(found), "others": list(map(_as_json, found.others))})
    else:
        click.echo("\n\n".join(map(_as_text, (found, *found.others))))
    if not found:
        raise click.exceptions.Exit(1)


def _as_text(found: Inspection) -> str:
    return end_of_line.record(found.kind, found.layout, found.decoded, found.address, found.over_nominal)


def _as_json(found: Inspection) -> dict[str, Any]:
    said = {key: getattr(found, key) for key in ("kind", "status", "address", "serial", "coefficients")}
    beyond = found.layout.beyond_limits(found.decoded.counts) if found.decoded.counts else []
    return {**said, "past_limits": [each.name for each, _ in beyond]}
