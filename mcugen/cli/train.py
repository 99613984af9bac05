"""`mcugen train`."""

from pathlib import Path
from typing import Any

import click

from mcugen.api.train import OPTIONS, train_and_save
from mcugen.cli.common import (
    FILE,
    GroupedCommand,
    GroupedOption,
    json_option,
    options_of,
    print_json,
)
from mcugen.report import summary
from mcugen.support.options import Group, ReplacingOptions


@click.command("train", cls=GroupedCommand)
@click.argument("data", nargs=-1)
@click.option("-o", "output", type=FILE, help="The model file to write. Without it, nothing is saved.")
@options_of(*OPTIONS, ReplacingOptions)
@click.option(
    "--theta",
    cls=GroupedOption,
    group=Group.OUTPUT,
    is_flag=True,
    help="Show theta, mean and std beside the equation.",
)
@json_option
def command(data: tuple[str, ...], output: Path | None, theta: bool, as_json: bool, **options: Any) -> None:
    """Fit a model to a table of readings, and say how good it is.

    \b
    Example:  mcugen train readings.csv --target temperature -o model.json
    """
    training, written = train_and_save(list(data), options.pop("target"), output, options)
    if as_json:
        print_json(summary.as_json(training))
        return
    endings = [f"Wrote {', '.join(map(str, written))}."] if written else []
    if not output:
        endings.append("The model was not saved; -o MODEL.json saves it.")
    click.echo(f"{summary.summary(training, theta=theta)}\n\n{' '.join(endings)}")
