"""`mcugen path`."""

import click

from mcugen.support.templating import FOLDER

_FILES = {"cmake": "mcugen.cmake", "make": "mcugen.mk", "platformio": "mcugen_platformio.py"}


@click.command("path")
@click.argument("system", type=click.Choice(list(_FILES)))
def command(system: str) -> None:
    """Print where the CMake function, the Make fragment or the PlatformIO script is.

    Each makes a header again when its data, model or options change. For Make, a space in the path is
    escaped, as its `include` needs.

    \b
    Example:  include $(shell mcugen path make)
    """
    path = (FOLDER / "build" / _FILES[system]).as_posix()
    click.echo(path.replace(" ", "\\ ") if system == "make" else path)
