"""A dense layer as tiles: a few sums at a time, in registers, so that each value is loaded once for all."""

from collections.abc import Sequence
from dataclasses import replace

from mcugen.emit.code import Let, Set, Statement
from mcugen.emit.loops import LoopConstants
from mcugen.emit.primitives import Primitives
from mcugen.emit.schedule import Loop
from mcugen.ir.integers import INT16, INT32, UINT32, Range, bits, cover, limbs, stored_type
from mcugen.targets.primitives import Tile, Tiling
from mcugen.targets.value import Value

_ANY_CORE = Tiling((8, 7, 6, 5, 4, 3, 2), shortest=9)  # its compiler can keep fewer values in registers


class Tiles:
    """For values and weights that fit int16_t, and sums that fit int32_t after the loop's truncation."""

    def __init__(self, c: Primitives) -> None:
        self.c = c
        wishes = [target.tiling for target in c.targets if target.tiling]
        self.tiling = max(wishes, default=_ANY_CORE)  # the header has one table for all its chips
        self.lanes = min(wish.heights[0] for wish in wishes or [_ANY_CORE])
        self.finishes_relus = all((target.tiling or _ANY_CORE).relu for target in c.targets)

    def split(self, loop: Loop) -> list[Loop]:
        """Into a loop over the tallest tiles, a lower tile, and any row that is then left."""
        pieces, rows, parts = [], loop.rows, 2 if loop.truncation else 1
        for height in (each // parts for each in self.tiling.heights if each % parts == 0):
            if count := len(rows) // height * height:
                pieces.append(replace(loop, rows=rows[:count], height=height))
                rows = rows[count:]
        return [*pieces, replace(loop, rows=rows, truncation=0)] if rows else pieces

    def begin(self, loop: Loop, number: int, weights: Sequence[int], values: Range) -> list[Statement]:
        """What puts tile number `tile` in `sums`, given the weights sum by sum and the values' range."""
        tile, arguments = self.lay_out(loop, number, weights, values)
        call = Set("", f"{self.kernel(tile)}(sums, {arguments})", kind="call")
        return [Let(UINT32, f"sums[{tile.height}]", "", kind="array"), call]

    def neurons(
        self, loop: Loop, number: int, constants: LoopConstants, values: Range, slot: int, shift: int
    ) -> Statement:
        """What finishes the ReLUs of tile number `tile`. The loop's first one goes to this slot."""
        wrapped = [(int(bias) + 2**31) % 2**32 - 2**31 for bias in constants.biases]
        biases = self.c.table(f"biases{number}", wrapped, "one bias for each sum", INT32)
        tile, arguments = self.lay_out(loop, number, list(map(int, constants.weights)), values)
        first = f"tile * {loop.height}u" if len(loop.rows) > loop.height else "0"
        results = f"&v[{slot}]" if first == "0" else f"&v[({first}) + {slot}u]"
        kernel = self.kernel(replace(tile, relu_shift=shift))
        return Set("", f"{kernel}({results}, &{biases.name}[{first}], {arguments})", kind="call")

    def lay_out(self, loop: Loop, number: int, weights: Sequence[int], values: Range) -> tuple[Tile, str]:
        """Makes the table of weights. Gives the tile, and its arguments: weights, values and their count."""
        assert loop.dense
        count, width, tiles = len(loop.dense), self.tiling.width, len(loop.rows) // loop.height
        rows = [weights[start : start + count] for start in range(0, len(weights), count)]
        if loop.truncation:
            rows = [
                part for row in rows for part in zip(*(parted(w, loop.truncation) for w in row), strict=True)
            ]
        height = len(rows) // tiles
        each = f"{height} sums' weights for each {'pair of values' if width == 2 else 'value'}"
        if loop.truncation:
            each += f". Each sum is two: by its weights in units of 2^{loop.truncation}, and by the rest"
        entries = _interleaved(rows, height, width)
        weight, note = Value("", cover([-1, *entries])), f"the weights, tile by tile: {each}"
        table = self.c.table(f"weights{number}", entries, note, weight.stored, aligned=True)
        lanes = max(n for n in range(1, self.lanes + 1) if height % n == 0)
        # An AVR gains by a value that is short or unsigned. Other chips would only get one more kernel.
        is_narrowed = all(target.bytewise for target in self.c.targets) or bits(*values) <= 8
        value = stored_type(values) if self.c.bytewise and is_narrowed else INT16
        tile = Tile(height, width, lanes, count % 8 if width == 2 else 0, value, table.type)
        first = f"tile * {len(entries) // tiles}u" if tiles > 1 else "0"
        return tile, f"&{table.name}[{first}], &v[{loop.dense.start}], {count}u"

    def kernel(self, tile: Tile) -> str:
        c = self.c
        weight = Value(c.next(tile.weight, "&entry"), tile.weight.range, tile.weight)
        steps = [
            c.multiply_add(
                Value(f"sum{lane}", INT32.range, UINT32), Value(name, tile.value.range, INT16), weight
            )
            for lane in range(tile.lanes)
            for name in "ab"[: tile.width]
        ]
        name = f"{tile.height}_{tile.value.word}_by_{tile.weight.word}" + f"_tail{tile.tail}" * bool(
            tile.tail
        )
        if tile.relu_shift is None:
            name, bias = f"tile{name}", None
        else:
            name, bias = f"relu{name}_shr{tile.relu_shift}", c.next(INT32, "&biases")
        details = {"tile": tile, "steps": steps, "bias": bias, "NAME": c.prefix.upper()}
        return c.helper(Tile.kind, name, tuned=c.tuned(tile), **details)


def parted(weight: int, truncation: int) -> tuple[int, int]:
    """As upper * 2^truncation + lower. The lower part takes either sign, so that its sums stay small."""
    upper = (weight + (1 << truncation) // 2) >> truncation
    if truncation and upper == INT16.range[1] + 1:  # rounding up must not cost it its type
        upper -= 1
    return upper, weight - (upper << truncation)


def _interleaved(rows: Sequence[Sequence[int]], height: int, width: int) -> list[int]:
    """The weights in the order in which tiles read them. A zero fills a last pair."""
    return [
        weight
        for top in range(0, len(rows), height)
        for step in range(limbs(len(rows[0]), width))
        for row in rows[top : top + height]
        for weight in [*row[step * width : (step + 1) * width], 0][:width]
    ]
