"""Finding and running compilers."""

import importlib.util
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from mcugen.errors import MissingToolError

COMPILE_SECONDS = 600
_TOO_LARGE = "overflowed|will not fit|not within region|is too large"


class HeaderFailure(Exception):
    """The code under test did not compile, or did not run to its end."""


class TooLarge(HeaderFailure):
    """It needs more flash or RAM than the chip has."""


def host_compiler() -> list[str]:
    """$CC with its arguments, else the usual names, else the compiler that the `cc` extra brings."""
    if given := os.environ.get("CC", "").strip():
        words = (
            [given]
            if shutil.which(given)
            else [word.strip('"') for word in shlex.split(given, posix=os.name != "nt")]
        )
        if not (found := shutil.which(words[0])):
            raise MissingToolError(f"CC is set to {given!r}, and there is no such program.")
        return [os.path.abspath(found), *words[1:]]
    for name in ("cc", "gcc", "clang"):
        if found := shutil.which(name):
            return [os.path.abspath(found)]
    if importlib.util.find_spec("ziglang"):
        return [sys.executable, "-m", "ziglang", "cc"]
    raise MissingToolError(
        "Verifying needs a C compiler, and none is on the PATH. Install gcc or clang (Debian and Ubuntu: "
        "sudo apt-get install gcc; macOS: xcode-select --install), "
        'or in mcugen\'s source folder run: pip install ".[cc]"'
    )


def subject_sources(folder: Path) -> list[str]:
    """What is compiled beside a program that includes subject.h: the .c of --split."""
    return [path.name for path in folder.glob("subject.c")]


def missing(what: str, packages: str) -> MissingToolError:
    return MissingToolError(f"{what} is not installed. On Debian and Ubuntu: sudo apt-get install {packages}")


def run(
    command: Sequence[str],
    folder: Path,
    seconds: float,
    failing: str,
    meanwhile: Callable[[], object] = tuple,
) -> str:
    """What a command prints. `failing` opens the message if it fails. Its input ends after `meanwhile`."""
    pipe = subprocess.PIPE
    try:
        process = subprocess.Popen(
            command, cwd=folder, stdin=pipe, stdout=pipe, stderr=pipe, errors="replace"
        )
    except OSError as error:
        raise MissingToolError(f"{command[0]} cannot be run: {error.strerror}.") from error
    with process:
        try:
            meanwhile()
            printed, complaints = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired as error:
            raise HeaderFailure(f"{failing}: it hung, and was stopped after {seconds:.0f} s") from error
        finally:
            process.kill()
    if process.returncode:
        lines = complaints.strip().splitlines()
        telling = [line for line in lines if re.search("(?i)error|overflow|not fit", line)] or lines
        kind = TooLarge if re.search(_TOO_LARGE, complaints) else HeaderFailure
        raise kind(f"{failing}: " + ("\n".join(telling[:5]) or f"it crashed (status {process.returncode})"))
    return printed
