"""The command line: a thin layer over the Python API. Each command's module is imported when it is used."""

import atexit
import gc
import importlib
import io
import os
import sys
from typing import Any

import click

from mcugen.errors import McugenError
from mcugen.support.files import cleaning_up_on_sigterm
from mcugen.version import VERSION

_MODULES = {
    "capture": "capture",
    "build": "build",
    "train": "train",
    "predict": "predict",
    "export": "export",
    "testbench": "testbench",
    "verify": "verify",
    "calibrate": "calibrate",
    "inspect": "inspect",
    "import": "convert",
    "path": "path",
}


class _Refusal(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Run as the whole process, whose settings are then ours to choose."""
        # On blocks that fit in a cache, BLAS threads gain nothing, and they stall while a core is busy.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        # Searching the imported modules for garbage would take a tenth of a short run.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        # glibc returns NumPy's temporaries to the system, and faults them in again, until it has freed a
        # larger block: see M_MMAP_THRESHOLD in mallopt(3). That was a third of planning a table.
        bytes(8 << 20)
        # On Windows, a pipe's code page may lack a column's name.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        with cleaning_up_on_sigterm():
            return super().__call__(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        command: click.Command = importlib.import_module(f"mcugen.cli.{_MODULES[cmd_name]}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except McugenError as error:
            raise _Refusal(str(error)) from error
        except KeyboardInterrupt as error:
            click.echo("Interrupted.", err=True)
            raise click.exceptions.Exit(130) from error  # 1 would mean that a verification failed
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            raise _Refusal(f"{error.filename or 'A file'}: {error.strerror or error}.") from error
        except MemoryError as error:
            raise _Refusal("There is not enough memory for this.") from error


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(VERSION, prog_name="mcugen")
def main() -> None:
    """Turn a table of sensor readings into one C header, with a proven bound on its error.

    \b
    Start with:  mcugen build readings.csv --target temperature -o out
    Exit status: 0 done; 1 a verification or a unit failed; 2 bad input, bad usage or a missing tool.
    """
