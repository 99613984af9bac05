"""`mcugen build`."""

from pathlib import Path
from typing import Any

import click

from mcugen.api.build import OPTIONS, run_build
from mcugen.cli.common import (
    FILE,
    json_option,
    options_of,
    print_json,
)
from mcugen.cli.config import FILE_NAME, Configured
from mcugen.cli.verify import print_results
from mcugen.errors import MissingToolError
from mcugen.report import summary, verdicts
from mcugen.report.ranges import accepted_ranges
from mcugen.support import files
from mcugen.support.terminal import aligned


@click.command("build", cls=Configured)
@click.argument("data", nargs=-1)
@click.option(
    "-o",
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="out",
    show_default=True,
    help="The folder to write to.",
)
@click.option("--config", type=FILE, help="Take options from this file, not from mcugen.toml.")
@options_of(*OPTIONS)
@json_option
def command(data: tuple[str, ...], config: Path | None, as_json: bool, **options: Any) -> None:
    """Train a model, write it as float and fixed-point headers, and verify both.

    With no DATA and no --formula, the options come from mcugen.toml.

    \b
    Example:  mcugen build readings.csv --target temperature --mcu uno -o out
    """
    files.keep_apart([config or FILE_NAME], [options[each] for each in ("plot", "report", "junit")])
    result = run_build(list(data), options.pop("target"), options.pop("out"), options)
    for refusal in result.refusals:
        click.echo(f"Refused: {refusal}", err=True)
    for path in result.stale:
        click.echo(f"Warning: {path} is left from an earlier model. Delete it, or build it again.", err=True)
    changes = [change for header in result.headers.values() for change in header.changes] * (
        not result.failed
    )
    if as_json:
        headers = [verdicts.as_json(each) for each in result.results]
        written = [str(path) for path in result.written]
        print_json(
            {
                **summary.as_json(result.training),
                "headers": headers,
                "refused": result.refusals,
                "build_notes": result.notes,
                "changes": changes,
                "written": written,
            }
        )
    else:
        click.echo(summary.summary(result.training, brief=True) + "\n")
        if result.results and (last := result.results[-1]).contract and last.model and not last.model.stream:
            click.echo(aligned(accepted_ranges(last.model, last.contract)) + "\n")
        print_results(result.results)
        for line in (*result.notes, *changes):
            click.echo(line)
        if result.failed:
            click.echo("No model or header was written, and any from an earlier build are as they were.")
        if result.written:
            click.echo(f"Wrote {', '.join(map(str, result.written))}.")
    if result.failed:
        raise click.exceptions.Exit(1)
    if result.unverified:
        state = "up to date" if options["check"] else "written"
        raise MissingToolError(f"The headers are {state} but NOT VERIFIED. {result.unverified}")
