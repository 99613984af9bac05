"""`mcugen testbench`."""

from pathlib import Path
from typing import Any

import click

from mcugen.api.testbench import TestbenchOptions, testbench
from mcugen.cli.common import FILE, GroupedCommand, options_of
from mcugen.report.verdicts import listed_calls


@click.command("testbench", cls=GroupedCommand)
@click.argument("model", type=FILE)
@click.argument("header", type=FILE)
@click.option("-o", "path", type=FILE, required=True, help="The test to write, such as p_test.h.")
@options_of(TestbenchOptions)
def command(model: Path, header: Path, path: Path, **options: Any) -> None:
    """Write a test of a header, for your own compiler and board. verify judges what it prints.

    \b
    Example:  mcugen testbench p.json p.h -o p_test.h
    """
    test = testbench(model, header, path, **options)
    click.echo(f"Wrote {path}. Its calls: {listed_calls(test.calls)}.")
    if test.long_bytes:
        click.echo("It takes its long form on a 32-bit chip, and on an AVR that is sure to have room.")
        click.echo(test.about_long_form)
    click.echo(
        f'\n    #include "{path.name}"\n\n'
        "    for (;;) {\n"
        f"        {test.name}_test_run(put); /* void put(char c) prints a character */\n"
        "    }\n\n"
        f"Load that firmware, and then run: mcugen verify {model} {header} --port PORT"
    )
