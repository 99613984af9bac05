"""A record as a file for a programmer: raw bytes, or Intel HEX at an address."""

import io
from pathlib import Path
from typing import Any

from mcugen import limits
from mcugen.errors import McugenError
from mcugen.model.calibration import FLASH_WORD, starts_a_record
from mcugen.support import files

HEX, BINARY = ".hex", ".bin"
_HEX_SUFFIXES = (HEX, ".eep", ".ihex")
_ADDRESSES = 2**32


def read_address(flag: str, value: Any) -> int:
    try:
        if 0 <= (number := int(str(value), 0)) < _ADDRESSES - limits.RECORD_BYTES:
            return number
    except ValueError:
        pass
    raise McugenError(f"{flag} takes a 32-bit address, such as 0 or 0x0800FC00, not {value!r}.")


def read_aligned_address(flag: str, value: Any) -> int:
    if (address := read_address(flag, value)) % FLASH_WORD:
        raise McugenError(
            f"{flag} {value} is no multiple of {FLASH_WORD}, and flash is programmed in words of up to "
            f"{FLASH_WORD} bytes. The next that is: {address + -address % FLASH_WORD:#x}."
        )
    return address


def is_hex(path: Path) -> bool:
    return path.suffix.lower() in _HEX_SUFFIXES


def content(record: bytes, path: Path, address: int | None) -> str | bytes:
    if not is_hex(path):
        return record
    from intelhex import IntelHex

    image, text = IntelHex(), io.StringIO()
    image.puts(address or 0, record)
    image.write_hex_file(text)
    return text.getvalue()


def segments(path: Path) -> list[tuple[int, bytes]]:
    """Each unbroken run of bytes in a file, with its address. Raw bytes are one run, from 0."""
    data = files.read(path, limits.DUMP_BYTES)
    limits.check(len(data), limits.DUMP_BYTES, f"bytes in {path}")
    if not is_hex(path):
        return [(0, data)]
    from intelhex import IntelHex, IntelHexError

    try:
        image = IntelHex(io.StringIO(data.decode("ascii"), newline=None))
    except (IntelHexError, UnicodeDecodeError) as error:
        raise McugenError(f"{path} is not Intel HEX, or is damaged: {error}.") from error
    if not (found := image.segments()):
        raise McugenError(f"{path} holds no bytes.")
    return [(first, bytes(image.gets(first, end - first))) for first, end in found]


def record_in(path: Path) -> bytes | None:
    """The record that a file holds, of any layout. None where it is missing, or holds anything else."""
    if not (path.is_file() and path.stat().st_size <= 4 * limits.RECORD_BYTES):
        return None
    try:
        (_, data), *others = segments(path)
    except McugenError:
        return None
    return data if starts_a_record(data) and not others else None


def require_replaceable(path: Path) -> None:
    """Refuse to write a record over firmware, or over anything else that is not one."""
    if path.is_file() and path.stat().st_size and not record_in(path):
        raise McugenError(f"{path} exists, and is not a calibration record. Move it, or choose another name.")
