"""`mcugen verify`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from mcugen.api.verify import OPTIONS, verify
from mcugen.cli.common import (
    FILE,
    GroupedCommand,
    json_option,
    options_of,
    print_json,
)
from mcugen.report import verdicts
from mcugen.spec.contract import clamped_data
from mcugen.support.terminal import aligned
from mcugen.verification.result import Verification


def print_results(results: Sequence[Verification]) -> None:
    if table := verdicts.comparison(results):
        click.echo(aligned(table) + "\n")
    for result in results:
        if result.contract and result.model and (clamped := clamped_data(result.contract, result.model)):
            click.echo(f"Warning: {clamped}")
        for name, found in result.out_of_range.items():
            rows = "test rows" if name == "test" else "rows"
            click.echo(f"{result.path}: {found.described(rows)}. --input sets wider ranges.")
        if result.lacks_targets and result.model:
            click.echo(
                f"The data has no {', '.join(result.model.output_names)}, so only rounding was checked."
            )
        click.echo(verdicts.verdict(result))


@click.command("verify", cls=GroupedCommand)
@click.argument("model", type=FILE)
@click.argument("header", type=FILE)
@click.option(
    "--data", metavar="FILE", multiple=True, help="Also try these rows, and score the header on them."
)
@options_of(*OPTIONS)
@json_option
def command(model: Path, header: Path, data: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Compile a header as it is on disk, and compare its answers with Python's.

    \b
    Example:  mcugen verify model.json temperature.h --data readings.csv --mcu uno
    On a board that runs its testbench:  mcugen verify model.json temperature.h --port COM5
    """
    result = verify(model, header, list(data) or None, **options)
    if as_json:
        print_json(verdicts.as_json(result))
    else:
        print_results([result])
    if not result.passed:
        raise click.exceptions.Exit(1)
