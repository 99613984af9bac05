"""The primitive that a stream's windows spend their time in."""

from dataclasses import dataclass
from typing import ClassVar

from mcugen.ir.integers import CType


@dataclass(frozen=True)
class WindowSums:
    """Add a sample to a window's running sums. templates/stream/window.j2 has the portable body."""

    kind: ClassVar[str] = "window"
    members: tuple[tuple[str, CType], ...]  # of the struct, in order
    most: int  # that the sum of the samples, or of their steps, can reach
    short: bool  # whether a sample has 16 bits
