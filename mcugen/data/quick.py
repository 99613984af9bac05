"""The quick reading of lines that are all whole rows: one library call for each run of cells."""

from collections.abc import Iterator, Sequence

import msgspec
import numpy as np

from mcugen.data.cells import NO_LABEL
from mcugen.support.arrays import Floats

_RUN_CHARACTERS = 1 << 15  # few enough that a run's Python objects stay in the processor's cache
_JSON_NUMBERS = msgspec.json.Decoder(list[float])
_PACKED = np.dtype([("tag", "u1"), ("value", ">f8")])


def flat_cells(text: str, separator: str, width: int) -> str | None:
    """All cells on one line, if each line has `width` of them and no quote hides a separator."""
    others = bytes(range(256)).translate(None, f'{separator}\n"#'.encode())
    skeleton = text.encode().translate(None, others)
    quotes = skeleton.count(b'"') if '"' in text else 0
    line = f"{separator * (width - 1)}\n".encode()
    if skeleton.replace(b'""', b"", quotes) != line * ((len(skeleton) - quotes) // len(line)):
        return None
    flat = text[:-1].replace("\n", separator)
    if separator != " " and " " in flat:
        flat = flat.replace(f"{separator} ", separator)
    if quotes and quotes != 2 * (separator + flat).count(separator + '"'):
        return None  # some quote does not enclose a cell
    return flat.replace('"', "") if quotes else flat


def some_columns(text: str, separator: str, columns: Sequence[int]) -> str | None:
    """Lines with only these columns, if all are whole, of one width and free of quotes."""
    width = text.partition("\n")[0].count(separator) + 1
    if '"' in text or not text.endswith("\n") or (flat := flat_cells(text, separator, width)) is None:
        return None
    cells = flat.split(separator)
    empty = [""] * (len(cells) // width)
    kept = [cells[j::width] if j < width else empty for j in columns]
    return "\n".join(map(separator.join, zip(*kept, strict=True))) + "\n"


def numbers(flat: str, separator: str) -> Floats | None:
    """A number for each cell, and NaN for an empty one. None if any cell needs a closer look."""
    if "_" in flat or (separator != "," and "," in flat):  # Python would read 1_000, and JSON 1,5 as two
        return None
    try:
        return np.concatenate([_converted(run, separator) for run in _runs(flat, separator)], dtype=float)
    except ValueError:
        return None


def _runs(flat: str, separator: str) -> Iterator[str]:
    start = 0
    while (end := flat.find(separator, start + _RUN_CHARACTERS)) >= 0:
        yield flat[start:end]
        start = end + 1
    yield flat[start:]


def _converted(run: str, separator: str) -> Floats:
    """Both libraries round correctly. JSON is four times as quick, but has neither +1 nor .5 nor 007."""
    try:
        values = _JSON_NUMBERS.decode(f"[0,{run.replace(separator, ',')}]")  # so one empty cell fails too
    except msgspec.DecodeError:
        return np.array(["nan" if cell in NO_LABEL else cell for cell in run.split(separator)], np.float64)
    # MessagePack ends in a tag and eight bytes for each float. That way is five times as quick as np.array.
    packed = msgspec.msgpack.encode(values)
    return np.frombuffer(packed, _PACKED, offset=len(packed) - _PACKED.itemsize * (len(values) - 1))["value"]
