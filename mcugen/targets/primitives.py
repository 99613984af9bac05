"""The operations that an instruction set may do better than plain C. Each is one function in a header.

templates/primitives.j2 has each one's portable body, under its `kind`. A target's own template has the
tuned body under the same name, and both must give the same bits.
"""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from mcugen.ir.integers import CType, stdint
from mcugen.targets.value import Value


@dataclass(frozen=True)
class Shift:
    """source >> amount, for an unsigned sum that stands for a value in `source.range`."""

    kind: ClassVar[str] = "shift"
    source: Value
    amount: int  # to the left where it is negative
    result: Value


@dataclass(frozen=True)
class MultiplyAdd:
    """total += a * b * 2^left_shift, or -=. Product explains truncation. A shift of -8 needs a byte b."""

    kind: ClassVar[str] = "multiply"
    total: Value
    a: Value
    b: Value
    subtract: bool
    left_shift: int
    truncation: int


class ClampUse(NamedTuple):
    """One input's range."""

    low: int
    high: int
    origin: int  # from which the caller goes on to measure, so that the compiler can merge the two steps


@dataclass(frozen=True)
class ClampField:
    """clamp(field, low, high) - low, which clears `ok` if the field is out of range.

    One function serves all its `uses`. A target's body first tests a reading's top bits, which settles nearly
    every reading in range on a straight path. Only the others are compared in full.
    """

    kind: ClassVar[str] = "clamp"
    field: CType
    uses: tuple[ClampUse, ...]
    for_speed: bool  # whether a straight path for readings in range is worth its flash
    crowded: bool  # whether other inputs need the scratch registers too

    @property
    def result(self) -> Value:
        return Value("", (0, max(each.high - each.low for each in self.uses)))


@dataclass(frozen=True)
class CountOutside:
    """Add one to a count of a byte if a field is out of range, with no branch. Some value must be."""

    kind: ClassVar[str] = "outside"
    field: CType


@dataclass(frozen=True)
class FarField:
    """Load an input's field, where it lies at least so many bytes into its struct."""

    kind: ClassVar[str] = "far"
    type: CType
    offset: int


@dataclass(frozen=True)
class Store:
    """Write a 64-bit field from its two halves."""

    kind: ClassVar[str] = "store"


@dataclass(frozen=True)
class Settle:
    """Finish a 32-bit sum here, where the compiler might put it off."""

    kind: ClassVar[str] = "settle"


@dataclass(frozen=True)
class Next:
    """The entry at a pointer into a table in flash. The pointer moves on."""

    kind: ClassVar[str] = "next"
    type: CType


@dataclass(frozen=True)
class Stretch:
    """A place in a table as its position: the segment times 2^width, plus the way through that segment.

    Each zone of 2^width places has two 16-bit entries, which start on a word boundary. The position is
    (place << the first) + (the second << width).
    """

    kind: ClassVar[str] = "stretch"
    width: int


@dataclass(frozen=True)
class Interpolate:
    """start + (rise * t >> fraction), on one segment of a table.

    The table has each segment's ends, or if it is `paired`, each one's start and rise in one aligned word.
    A rise fits a signed integer of an entry's size, and its product with t fits 32 bits.
    """

    kind: ClassVar[str] = "interpolate"
    type: CType
    fraction: int
    paired: bool = False


@dataclass(frozen=True)
class Dot:
    """Add the products of so many floats at two pointers to a sum. Both pointers move on."""

    kind: ClassVar[str] = "dot"
    count: int


class Tiling(NamedTuple):
    """The tiles that suit an instruction set."""

    heights: tuple[int, ...]  # tallest first: the numbers of sums that it is quick to keep in registers
    width: int = 1  # the values that one step takes
    shortest: int = 1  # the fewest values for which a tile beats one sum at a time
    relu: bool = False  # whether finishing ReLUs in registers is worth a tile's code for each shift


@dataclass(frozen=True)
class Tile:
    """So many 32-bit sums of products, over one run of 16-bit values.

    Its weights start on a word boundary. For each step of `width` values, they hold each sum's in turn.
    A tile of ReLUs starts from a table of biases, and gives each max(sum, 0) >> relu_shift as a 16-bit value.
    """

    kind: ClassVar[str] = "tile"
    height: int
    width: int
    lanes: int  # the sums in one pass over the values: all, unless a chip is short of registers
    tail: int  # where the width is 2: the run's length modulo 8
    value: CType  # one that would hold each value
    weight: CType
    relu_shift: int | None = None


@dataclass(frozen=True)
class Scan:
    """Add the inputs of one type to a few sums: each as (clamp(field) - low) >> down, times its weights.

    A table has a row for each input: the `members`, and then a weight for each sum. A target's body need only
    go as far as the first reading that is out of range. The portable loop follows it, and does the rest.
    """

    kind: ClassVar[str] = "scan"
    field: CType
    count: int  # of these inputs
    packed: bool  # whether they are all the inputs, so that their fields need no offsets
    shifts: bool  # whether any `down` is more than zero
    value_bits: int  # of what is multiplied
    weight: CType
    weight_bits: int
    height: int  # the number of sums
    total: Value
    part_bits: int  # that hold, with a sign, whatever some of these inputs add to a sum

    @property
    def members(self) -> dict[str, CType]:
        """Their types leave no padding in a row."""
        word = stdint(min(max(self.field.bits, self.weight.bits), 32), signed=False)
        members = {"offset": word, "low": self.field, "span": stdint(self.field.bits, False), "down": word}
        absent = {"offset": self.packed, "down": not self.shifts}
        return {name: c_type for name, c_type in members.items() if not absent.get(name)}


@dataclass(frozen=True)
class FloatTile:
    """So many sums of floats, over one run of values. Its table has biases, then each value's weights.

    If it is `rectified`, the table is halved, and each sum h becomes h + |h|.
    """

    kind: ClassVar[str] = "float_tile"
    height: int
    width: int  # the values that one step takes, which divides their number
    rectified: bool


@dataclass(frozen=True)
class WindowSums:
    """Add a sample to a window's running sums. templates/stream/window.j2 has the portable body."""

    kind: ClassVar[str] = "window"
    members: tuple[tuple[str, CType], ...]  # of the struct, in order
    most: int  # that the sum of the samples, or of their steps, can reach
    short: bool  # whether a sample has 16 bits


Primitive = (
    Shift
    | MultiplyAdd
    | ClampField
    | CountOutside
    | FarField
    | Store
    | Settle
    | Next
    | Stretch
    | Interpolate
    | Dot
    | Tile
    | Scan
    | WindowSums
    | FloatTile
)
