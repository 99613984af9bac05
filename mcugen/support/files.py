"""Reading files, and writing them so that nothing is lost."""

import os
import shutil
import signal
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from mcugen.errors import McugenError

_KINDS = {".csv", ".data", ".h", ".json", ".skops", ".toml", ".tsv", ".txt", ".xls", ".xlsx", ".zip"}
PathLike = str | os.PathLike[str]


def write(path: PathLike, content: str | bytes) -> None:
    """Replace one file in a single step, creating its folders."""
    write_all({Path(path): content})


def write_all(contents: Mapping[Path, str | bytes]) -> None:
    """Write every file in full, as a draft beside its place, before any old file is replaced."""
    with cleaning_up_on_sigterm(), ExitStack() as stack:
        drafts = {}
        try:
            for path, content in contents.items():
                data = content.encode() if isinstance(content, str) else content
                if path.exists() and not path.is_file():
                    path.write_bytes(data)  # a device or a pipe holds nothing to lose; a folder fails
                    continue
                destination = path.resolve()
                destination.parent.mkdir(parents=True, exist_ok=True)
                # Not from tempfile, whose files are private to their owner and would stay so.
                drafts[path] = draft = destination.with_name(f".mcugen-{os.urandom(8).hex()}.draft")
                stack.callback(draft.unlink, missing_ok=True)
                with draft.open("xb") as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
                if destination.exists():
                    shutil.copymode(destination, draft)
            for path, draft in drafts.items():
                draft.replace(path.resolve())
        except OSError as error:
            raise McugenError(f"Cannot write {path}: {error.strerror}.") from error


@contextmanager
def cleaning_up_on_sigterm() -> Iterator[None]:
    """Python's default is to die at once. As an exception, the signal lets drafts and scratch files go."""
    ours = (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    )
    if ours:
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        if ours:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


def read(path: PathLike, most: int) -> bytes:
    """A file's bytes, but no more than one past a limit, which the caller then checks."""
    try:
        with Path(path).open("rb") as file:
            return file.read(most + 1)
    except OSError as error:
        raise McugenError(f"Cannot read {path}: {error.strerror}.") from error


def keep_apart(inputs: Iterable[PathLike | None], outputs: Iterable[PathLike | None]) -> None:
    """Refuse a command that would write over one of its inputs, or write one file twice."""
    sources = [Path(path) for path in inputs if path is not None and Path(path).is_file()]
    seen: set[Path] = set()
    for path in (Path(path) for path in outputs if path is not None):
        if path.exists() and any(path.samefile(source) for source in sources):
            raise McugenError(f"{path} is an input of this command. Choose another name for the output.")
        if path.resolve() in seen:
            raise McugenError(f"{path} is named as two different outputs.")
        seen.add(path.resolve())


def keep_kind(path: PathLike | None, suffix: str) -> None:
    """Refuse an output that is named like another kind of file: the arguments were probably swapped."""
    if path is not None and Path(path).suffix.lower() in _KINDS - {suffix}:
        raise McugenError(f"The output is a {suffix} file, so {path} is not its name. Check what follows -o.")


def paths_in(data: object) -> list[PathLike]:
    """The files among a verb's data, which may be one path, several, or no file at all."""
    items = data if isinstance(data, list | tuple) else [data]
    return [item for item in items if isinstance(item, str | os.PathLike)]
