"""`build --check`: are the files on disk what the data and the options give now?"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from mcugen.support.options import Group, Options, switch
from mcugen.verification.result import Check


@dataclass(frozen=True)
class CheckOptions(Options):
    check: bool = switch(
        "For CI: write no model or header, and fail unless those on disk are what this build gives.",
        Group.BUDGETS,
    )


def up_to_date(contents: Mapping[Path, str | bytes]) -> Check:
    faults = [
        f"{path} {'differs' if path.is_file() else 'is missing'}"
        for path, content in contents.items()
        if not _holds(path, content.encode() if isinstance(content, str) else content)
    ]
    advice = "Build again without --check, and commit the result."
    return Check("up to date", f"{'; '.join(faults)}. {advice}" if faults else None)


def _holds(path: Path, content: bytes) -> bool:
    """Git changes line ends on Windows, which is no difference."""
    return path.is_file() and path.read_bytes().replace(b"\r\n", b"\n") == content
