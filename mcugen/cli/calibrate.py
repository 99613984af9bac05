"""`mcugen calibrate`."""

from pathlib import Path
from typing import Any

import click

from mcugen.api.calibrate import OPTIONS, calibrate
from mcugen.api.station import Station
from mcugen.cli.common import FILE, GroupedCommand, json_option, options_of, print_json
from mcugen.report import end_of_line
from mcugen.support.terminal import listing


class _Clearing(GroupedCommand):
    """A mistyped command must not leave the last unit's record to be flashed, either."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        words = list(args)
        try:
            return super().parse_args(ctx, args)
        except click.UsageError:
            lenient = click.Context(self, resilient_parsing=True, ignore_unknown_options=True)
            given = self.make_parser(lenient).parse_args(words)[0]
            if isinstance(path := given.get("path"), str):
                Station(Path(path), []).clear(
                    serial if isinstance(serial := given.get("serial"), str) else None
                )
            raise


@click.command("calibrate", cls=_Clearing)
@click.argument("model", type=FILE)
@click.argument("data", nargs=-1, required=True)
@click.option(
    "-o",
    "path",
    type=click.Path(path_type=Path),
    help="FILE.bin or FILE.hex; for a tray, also a folder. Without it, nothing is saved.",
)
@options_of(*OPTIONS)
@json_option
def command(model: Path, data: tuple[str, ...], path: Path | None, as_json: bool, **options: Any) -> None:
    """Fit one unit of a model that was trained with --unit, and write its record.

    If DATA has the unit column, each unit in it gets a verdict, which is added to a CSV file.
    The exit status is 1 if a unit fails.

    \b
    Example:  mcugen calibrate fleet.json unit.csv --serial 1042 -o unit.hex
    """
    result = calibrate(model, list(data), path, **options)
    for note in result.notes:
        click.echo(note, err=True)
    if as_json:
        units = list(map(end_of_line.as_json, result.units))
        print_json({"passed": result.passed, "units": units, "written": list(map(str, result.written))})
    else:
        click.echo(end_of_line.verdicts(result.model, result.units))
        if result.written:
            click.echo(
                f"Wrote {listing(map(str, sorted(result.written, key=lambda p: p.suffix != '.csv')), 3)}."
            )
        if result.set_aside:
            moved = listing(map(str, result.set_aside))
            click.echo(f"So that nothing flashes them, earlier records are now {moved}.")
    if not result.passed:
        raise click.exceptions.Exit(1)
