"""A text file or a sheet as numbered lines, a chunk at a time."""

import io
import locale
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import IO

import numpy as np

from mcugen import limits
from mcugen.errors import McugenError
from mcugen.support.names import tidy

CHUNK_CHARACTERS = 1 << 18
SAMPLE_LINES = 500  # from which a table's form is judged
_QUOTED_LINES = 100  # how far past a chunk's end a quoted cell is followed
# Excel writes Unicode or its machine's code page. A table has too few letters to tell more encodings apart.
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]


@dataclass(frozen=True)
class Chunk:
    """Whole lines, and their numbers. Only a file's last line may lack its line end."""

    numbers: range
    text: str

    @property
    def lines(self) -> list[str]:
        return self.text.split("\n")[: len(self.numbers)]

    @property
    def all_begin_as_numbers(self) -> bool:
        """Whether each line begins with a digit, a point or a minus. Several times as quick as a pattern."""
        codes = np.frombuffer(self.text.encode(), np.uint8)
        other = codes - np.uint8(ord("-")) > ord("9") - ord("-")  # a lower code wraps round
        other[1:] &= codes[:-1] == ord("\n")
        return not other.any()

    def within(self, span: range) -> "Chunk":
        """Those of its lines whose numbers are in `span`."""
        start = self.numbers.start
        kept = range(max(start, span.start), min(self.numbers.stop, span.stop))
        if kept == self.numbers or not kept:
            return self if kept else Chunk(kept, "")
        lines = io.StringIO(self.text).readlines()
        return Chunk(kept, "".join(lines[kept.start - start : kept.stop - start]))

    def __add__(self, following: "Chunk") -> "Chunk":
        return Chunk(range(self.numbers.start, following.numbers.stop), self.text + following.text)


@dataclass(frozen=True)
class Page:
    source: str  # as messages name it
    texts: Callable[[], Iterable[str]]  # of the chunks. Each call starts again from the top
    row_word: str = "line"
    grid: str = ""  # its separator, where that is known and each cell has its place whatever its neighbours
    capture: bool = False  # it is known to come from a serial port

    def chunks(self) -> Iterator[Chunk]:
        first = 1
        for text in self.texts():
            ends = np.frombuffer(text.encode(), np.uint8) == ord("\n")  # several times as quick as str.count
            stop = first + int(np.count_nonzero(ends)) + (not text.endswith("\n"))
            yield Chunk(range(first, stop), text)
            first = stop

    def opening(self) -> Chunk:
        """The lines from which its form is judged."""
        return next(self.chunks(), Chunk(range(1, 1), "")).within(range(1, SAMPLE_LINES + 1))


def with_last(chunks: Iterable[Chunk]) -> Iterator[tuple[Chunk, bool]]:
    """Each chunk, and whether it is the last. The last two are joined, so that the end has its context."""
    held: list[Chunk] = []
    for chunk in chunks:
        held.append(chunk)
        if len(held) > 2:
            yield held.pop(0), False
    if held:
        yield held[0] + held[1] if len(held) > 1 else held[0], True


def grid_text(rows: Iterable[Sequence[str]], separator: str) -> str:
    """Rows of cells as text, with one line for each."""
    lines = []
    for row in rows:
        line = separator.join(row)
        if '"' in line or "\n" in line or "\r" in line or line.count(separator) >= len(row):
            line = separator.join('"' + tidy(cell).replace('"', '""') + '"' for cell in row)
        lines.append(line + "\n")
    return "".join(lines)


def decoded(file: IO[bytes]) -> IO[str]:
    """The text of a file. Closing it closes the file."""
    from charset_normalizer import from_bytes

    sample = file.read(CHUNK_CHARACTERS) + file.readline(CHUNK_CHARACTERS)
    sample += b" " * (len(sample) % 2)  # whole characters, in UTF-16 too
    file.seek(0)
    # Digits and symbols are a mess by the standards of prose, so these settings turn that measure off.
    encodings = [*_ENCODINGS, locale.getencoding()]
    match = from_bytes(sample, steps=1, chunk_size=1, threshold=math.inf, cp_isolation=encodings).best()
    assert match is not None  # any bytes are Latin-1
    return io.TextIOWrapper(file, match.encoding, errors="replace")


def file_texts(stream: IO[str], source: str) -> Iterator[str]:
    """A text file's chunks, from its top."""
    stream.seek(0)
    while text := stream.read(CHUNK_CHARACTERS):
        rest = stream.readline(limits.LINE_LENGTH + 1)
        if len(rest) > limits.LINE_LENGTH:
            raise McugenError(
                f"{source} has a line of over {limits.LINE_LENGTH:,} characters, which is the limit."
            )
        text += rest
        quotes = text.count('"') if '"' in text else 0  # a search is many times quicker than a count
        for _ in range(_QUOTED_LINES):
            if quotes % 2:
                text += (rest := stream.readline(limits.LINE_LENGTH))
                quotes += rest.count('"')
        yield text.replace("\ufeff", "")
