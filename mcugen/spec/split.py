"""A header that --split has cut into a .h and a .c, as files.

The .h carries the contract and its seal, as any header does. The .c ends in a seal of its own, and names the
checksum of the .h that it belongs to. Everywhere else the pair travels as one text: the .h, and then the .c.
"""

import hashlib
import re
from pathlib import Path

from mcugen import limits
from mcugen.errors import McugenError
from mcugen.spec import contract as contracts
from mcugen.support import files

_SEAL = "/* For `mcugen verify`: the SHA-256 of all the lines above.\n * {} */\n"
_SEAL_LENGTH = len(_SEAL.format("0" * 64))
_INCLUDE = re.compile(r'^#include ".*"$', re.MULTILINE)
_OWNER = re.compile(r"^#if \w+_CHECKSUM != 0x([0-9A-F]{8})UL$", re.MULTILINE)


def sealed(code: str) -> str:
    return code + _SEAL.format(hashlib.sha256(code.encode()).hexdigest())


def is_sealed(source: str) -> bool:
    source = source.rstrip() + "\n"
    return source == sealed(source[:-_SEAL_LENGTH])


def require_includable(header: str) -> None:
    if not header.isprintable() or any(each in header for each in ('"', "\\", "??")):
        raise McugenError(f"C cannot include a file called {header!r}. Rename it.")


def including(source: str, header: str) -> str:
    """The .c, for a .h of this file name."""
    require_includable(header)
    renamed = _INCLUDE.sub(lambda _: f'#include "{header}"', source, count=1)
    return sealed(renamed[:-_SEAL_LENGTH]) if is_sealed(source) else renamed


def source_path(header: files.PathLike) -> Path:
    return Path(header).with_suffix(".c")


def read(header: files.PathLike) -> bytes:
    """A header's file, followed by its .c if it has one."""
    content = files.read(header, limits.HEADER_BYTES)
    text, source = parts(contracts.as_text(content))
    if source is None:
        return content
    if not (path := source_path(header)).is_file():
        raise McugenError(f"{header} was made with --split, and {path} is missing. Export it again.")
    return (text + source + contracts.as_text(files.read(path, limits.HEADER_BYTES))).encode()


def parts(text: str) -> tuple[str, str | None]:
    """The .h and the .c of what `read` gives. A header that is not split has None for its .c."""
    try:
        contract = contracts.read(text)
    except McugenError:
        contract = None  # whoever needs the contract reports this
    if not (contract and contract.split):
        return text, None
    end = contracts.sealed_length(text)
    return text[:end], text[end:]


def renamed(text: str, name: str) -> tuple[str, str]:
    """The .h and the .c of a pair, for a .h of this file name."""
    header, source = parts(text)
    return header, including(source or "", name)


def fault(text: str) -> str | None:
    """Why what `read` gives is not as mcugen wrote it."""
    header, source = parts(text)
    if source is None:
        edited = contracts.is_edited(header)
        return "It was edited after mcugen wrote it. Delete it, and export it again." if edited else None
    if contracts.is_edited(header) or not is_sealed(source):
        return "It or its .c was edited after mcugen wrote them. Delete both, and export again."
    owner = _OWNER.search(source)
    if not owner or int(owner[1], 16) != contracts.checksum_in(header):
        return "Its .c is from another export. Export again, which writes both."
    return None
