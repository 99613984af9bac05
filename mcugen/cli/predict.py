"""mcugen predict"""

import re
from pathlib import Path
from typing import Any

import click

from mcugen.api.predict import as_csv
from mcugen.cli.common import FILE, GroupedCommand, options_of
from mcugen.data import ReadOptions, read_table
from mcugen.data.typed import is_reading, read_typed, with_units_attached
from mcugen.model import load


@click.command(
    "predict", cls=GroupedCommand, context_settings={"ignore_unknown_options": True}
)  # such as -12.5
@click.argument("model", type=FILE)
@click.argument("data", nargs=-1, required=True)
@options_of(ReadOptions)
def command(model: Path, data: tuple[str, ...], **options: Any) -> None:
    """Print MODEL's answer for each row of DATA, as CSV.

    Columns are found by name, in any order; "-" is standard input. A row with a missing value, or for which
    a formula is undefined, keeps its place and has an empty answer. DATA can also be one row.

    \b
    Examples:  mcugen predict model.json readings.csv
               mcugen predict model.json adc=512 celsius=-4.5
    """
    for word in data:
        if re.match(r"--|-[^\d.]", word):
            raise click.NoSuchOption(word)
    loaded, reading = load(model), ReadOptions.read(options)
    if all(map(is_reading, typed := with_units_attached(data))):
        table = read_typed(typed, loaded, reading)
    else:
        table = read_table(data, reading, loaded.input_names)
    if loaded.fleet:
        click.echo("These are the nominal unit's answers. Each unit's own are in its record.", err=True)
    for note in table.notes:
        click.echo(note, err=True)
    for lines in as_csv(loaded, table):
        click.echo(lines, nl=False)
