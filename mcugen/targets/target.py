"""What mcugen knows of an instruction set. The defaults suit a 32-bit core that plain C serves well."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mcugen.ir.integers import CType, bits, limbs
from mcugen.ir.tree_tables import tables_of
from mcugen.ir.trees import Box, IntegerForest
from mcugen.targets.primitives import Primitive, Tiling

EDGE = 1 / 6
"""How much of a range, at each end, may miss the straight path. By default no training row is so far out.

The clamps in templates/targets have it as `span / 6u`.
"""

_TREE_LOOP_BYTES = 120


class Step(NamedTuple):
    """One instruction's bytes and time."""

    length: int
    time: int = 1
    if_taken: int = 0  # more time, for a conditional branch


@dataclass(frozen=True)
class Emulator:
    """How Unicorn runs an architecture."""

    # From the unicorn module, the CPU's name, the image's symbols and the top of the stack:
    # the machine, and the registers with which a call starts. The call returns to that top.
    start: Callable[[Any, str, Mapping[str, int], int], tuple[Any, dict[int, int]]]
    decode: Callable[[int], Step]  # from an instruction's first 16 bits


@dataclass(frozen=True)
class Toolchain:
    compiler: str
    packages: str  # on Debian and Ubuntu
    unit: str  # of time
    emulator: Emulator | None  # None for simavr
    link: tuple[str, ...] = ()


@dataclass(frozen=True)
class Tuned:
    """One target's body for a primitive: the macro of the primitive's kind in that target's template."""

    template: str
    condition: str  # for the preprocessor, with {NAME} for the header's prefix
    details: Mapping[str, Any] = field(default_factory=dict)
    by_pointer: bool = False  # whether it needs the address of its field


class Target:
    """Costs are estimates, in the unit that `verify` reports. They steer the planner and prove nothing."""

    toolchain: Toolchain
    template = ""  # under templates/, where it has primitives
    limb = 32  # bits in a register, to which wider types are aligned
    has_multiplier = (
        True  # without one, a product with a truncation is two products, and no cost here sees a truncation
    )
    from_zero = False  # whether its range test can leave a reading as it is, and so saves a subtraction
    multiply: float  # one limb by one limb
    widen: float  # more, where the upper half of that product is needed
    immediate: int  # bits of a constant that one short instruction loads
    load = 1.0  # one limb from a table in flash
    branch = 1.0  # or a step of address arithmetic
    tiling: Tiling | None = None  # for dense layers, where the usual one does not suit it
    unrolled_reads = 128  # inputs of a network that are checked one by one, and not in a loop
    key_registers = 16  # for the keys of trees, or places on the stack that are quicker than a field
    shifts_zones = False  # whether it finds an uneven segment sooner by Stretch, whose table is larger
    paired_lines = 0  # the most segments of a table whose starts and rises it stores in pairs, for speed
    trims_table = False  # whether it saves enough time to keep a trimmed curve's table in RAM
    table_byte: float  # the time that one byte of table is worth, when optimizing for speed
    pace = 1.0  # its typical cost of an operation, so that chips weigh alike in a shared header

    @property
    def bytewise(self) -> bool:
        """Whether whole bytes are what it shifts and multiplies cheaply."""
        return self.limb == 8

    # ---- code ----

    def tune(self, primitive: Primitive) -> Tuned | None:
        """Its own body for a primitive, in a header that is tuned for it."""
        return None

    def require(self, primitive: Primitive, portable: bool) -> Tuned | None:
        """Its own body for a primitive that plain C would not serve. A portable one has no assembly."""
        return None

    def sum_type(self, prefix: str, size: int) -> CType | None:
        """A type for a sum of so many bytes, where it has a better one than <stdint.h>."""
        return None

    def halves_type(self, prefix: str, size: int) -> CType | None:
        """The same as a struct of two halves, to which only its own MultiplyAdd and Shift can be applied."""
        return None

    def origin(self, low: int, high: int) -> int:
        """The reading from which it is quickest to measure an input with this range, where any will do."""
        return low

    # ---- costs; every argument is a number of bits unless it says otherwise ----

    def multiply_cost(
        self, a: int, b: int, total: int, left_shift: int, truncation: int, signed: bool
    ) -> float:
        """Add (a * b << lift) >> cut to an accumulator."""
        size = limbs(total, self.limb)
        wide = size > 1 and a + b - truncation > self.limb
        once = self.multiply + size + wide * self.widen
        return (2 * once + 1 if truncation else once) + size * bool(left_shift)

    def weight_cost(
        self, a: int, weight: int, total: int, left_shift: int, truncation: int, signed: bool
    ) -> float:
        """The same, where b is this positive constant."""
        product = self.multiply_cost(a, weight.bit_length(), total, left_shift, truncation, signed)
        if weight.bit_count() == 1 and not truncation:  # a shift, or nothing at all
            return product - self.multiply + (weight > 1)
        return product + self.constant_cost(weight, truncation)

    def constant_cost(self, number: int, truncation: int) -> float:
        """Load a weight, or its two parts. A long one also takes a word of flash."""
        parts = self.constant_parts(number, truncation)
        return sum(1 + 4 * self.table_byte * bool(part >> self.immediate) for part in parts)

    @staticmethod
    def constant_parts(number: int, truncation: int) -> list[int]:
        return [number >> truncation, number % (1 << truncation)] if truncation else [number]

    def origin_cost(self, low: int, high: int, origin: int) -> float:
        """Measure an input with this range from this reading, which is not a number of bits."""
        return 0 if origin in (low, self.origin(low, high)) else limbs(16, self.limb)

    def start_cost(self, width: int) -> float:
        """Start a sum at its bias."""
        return limbs(width, self.limb)

    def split_cost(self) -> float:
        """Part a variable at a truncation."""
        return 2

    def shift_cost(self, amount: int, result: int) -> float:
        """Shift by `amount` either way. Whole registers are just chosen."""
        return bool(amount % self.limb) * limbs(result, self.limb)

    def variable_shift_cost(self, typical: int, width: int) -> float:
        return 1

    def forest_bytes(self, forest: IntegerForest, box: Box) -> float:
        """An estimate of the trees' flash."""
        run = forest.run
        if run.compact:
            return _TREE_LOOP_BYTES + sum(table.bytes for table in tables_of(run).every)
        sums = [bits(*each) for each in run.ranges]
        splits = (split for tree in run.trees for split in tree.splits)
        added = (k for tree in run.trees for leaf in tree.leaves for k, n in enumerate(leaf, tree.first) if n)
        return sum(self.split_bytes(bits(*box[each.input])) for each in splits) + sum(
            self.leaf_bytes(sums[k]) for k in added
        )

    def split_bytes(self, key: int) -> float:
        """The flash of one `if` of a tree, with its share of the jumps and of loading the key."""
        return 8 + 4 * (key > self.immediate)

    def leaf_bytes(self, total: int) -> float:
        """The flash of adding a leaf's number to a sum."""
        return 4 * limbs(total, self.limb)

    def clear_cost(self, width: int) -> float:
        """Clear a sum for one product. A wide core just keeps the product."""
        return 0
