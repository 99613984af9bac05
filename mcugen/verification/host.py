"""Running a header on this machine."""

import sys
from collections.abc import Sequence
from pathlib import Path

from mcugen.errors import MissingToolError
from mcugen.support.templating import render
from mcugen.verification import tools
from mcugen.verification.entry_points import Answers, Arguments, EntryPoint
from mcugen.verification.tools import HeaderFailure

RUN_SECONDS = 20
_LIBRARY, _FLAGS = ("host.dll", []) if sys.platform == "win32" else ("host.so", ["-fPIC", "-lm"])
_NO_HEADER = "#include <math.h>\n#include <stdint.h>\n#include <string.h>\nuint32_t mcugen_nothing;\n"

Batch = tuple[EntryPoint, Arguments]


def call(wrappers: str, batches: Sequence[Batch], folder: Path) -> list[Answers]:
    """Each entry point's answers to its rows, from subject.h in `folder`."""
    source = render("verify/host.c.j2", wrappers=wrappers, entries=[entry for entry, _ in batches])
    try:
        return _compile_and_run(source, batches, folder, tools.subject_sources(folder))
    except HeaderFailure:
        _require_working_compiler(folder)
        raise


def _require_working_compiler(folder: Path) -> None:
    """A header is not to blame where C without it fails too."""
    try:
        _compile_and_run(_NO_HEADER, [], folder)
    except HeaderFailure as failure:
        raise MissingToolError(
            f"The C compiler ({' '.join(tools.host_compiler())}) cannot build a library that runs on this "
            "machine. If it is a cross compiler, unset CC or set it to this machine's own: --mcu chooses "
            f"the chips. With no header at all: {failure}"
        ) from failure


def compile_library(source: str, folder: Path, others: Sequence[str] = ()) -> None:
    """cffi needs no Python headers to load a plain shared library."""
    (folder / "host.c").write_text(source, encoding="utf-8")
    command = [
        *tools.host_compiler(),
        "-std=c99",
        "-O1",
        "-shared",
        "host.c",
        *others,
        "-o",
        _LIBRARY,
        *_FLAGS,
    ]
    tools.run(command, folder, tools.COMPILE_SECONDS, "It does not compile")


def _compile_and_run(
    source: str, batches: Sequence[Batch], folder: Path, others: Sequence[str] = ()
) -> list[Answers]:
    def prepare() -> None:
        compile_library(source, folder, others)
        for entry, rows in batches:
            (folder / f"batch_{entry.name}.in").write_bytes(entry.pack(rows, aligned=True))

    command = [sys.executable, "-P", str(Path(__file__).with_name("runner.py")), str(folder / _LIBRARY)]
    for entry, rows in batches:
        command += [
            f"batch_{entry.name}",
            str(len(rows)),
            str(len(rows) * entry.result(aligned=True).itemsize),
        ]
    tools.run(command, folder, RUN_SECONDS, "It did not finish", prepare)
    return [
        entry.unpack((folder / f"batch_{entry.name}.out").read_bytes(), aligned=True) for entry, _ in batches
    ]
