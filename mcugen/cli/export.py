"""`mcugen export`."""

from pathlib import Path
from typing import Any

import click

from mcugen.api.export import OPTIONS, export
from mcugen.cli.common import FILE, GroupedCommand, json_option, options_of, print_json
from mcugen.emit.comments import errors, tuning


@click.command("export", cls=GroupedCommand)
@click.argument("model", type=FILE)
@click.option(
    "-o",
    "path",
    type=click.Path(path_type=Path),
    required=True,
    help="The header to write; with --as, a folder or a .zip.",
)
@options_of(*OPTIONS)
@json_option
def command(model: Path, path: Path, as_json: bool, **options: Any) -> None:
    """Write a model as a C header, float by default. Needs no C compiler.

    \b
    Example:  mcugen export model.json --fixed --mcu uno -o temperature.h
    """
    header = export(model, path, **options)
    if as_json:
        print_json(header.summary())
        return
    call = [
        f'#include "{header.name}.h"' if options["package"] else f'#include "{path.name}"',
        "",
        *header.example.splitlines(),
    ]
    lines = [
        f"Wrote {' and '.join(map(str, [path] if options['package'] else header.contents(path)))}.",
        *header.changes,
        *errors(header.design),
        *tuning(header.design.options),
        "",
        *(f"    {line}".rstrip() for line in call),
    ]
    click.echo("\n".join(lines))
