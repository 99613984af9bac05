"""The float arithmetic of a looped header."""

from dataclasses import replace

from mcugen.emit import floating
from mcugen.emit.code import FunctionBody, Let, Set, Statement, repeat
from mcugen.emit.loops import Loops, in_order
from mcugen.emit.primitives import Primitives
from mcugen.emit.schedule import Loop
from mcugen.ir.graph import Apply, Read, Sum
from mcugen.ir.integers import FLOAT
from mcugen.spec.design import FloatDesign
from mcugen.support import ctext
from mcugen.targets.primitives import Dot, FloatTile
from mcugen.targets.value import Value

_TILE_HEIGHTS = range(3, 17)  # the FPU has registers for 16 sums beside its scratch ones


def looped(design: FloatDesign, c: Primitives) -> FunctionBody:
    body = FunctionBody(results=[floating.named(f"out[{k}]") for k in range(len(design.program.outputs))])
    _FloatLoops(design, c, body).run()
    return body


class _FloatLoops(Loops):
    slot_type = output_type = FLOAT
    zero = "0.0f"

    def __init__(self, design: FloatDesign, c: Primitives, body: FunctionBody) -> None:
        super().__init__(design, c, body)
        self.inputs, self.for_speed = design.inputs, design.options.optimize == "speed"
        self.reads = [node for node in design.program.nodes if isinstance(node, Read)]

    def sum_at(self, node_id: int) -> Sum:
        node = self.program.nodes[node_id]
        assert isinstance(node, Sum)
        return node

    def pieces(self, loop: Loop) -> list[Loop]:
        """With an FPU, a dense layer is a loop over the tallest tiles, and then a lower one."""
        first, targets = self.sum_at(loop.rows[0]), self.targets(loop)
        in_one_array = in_order(targets) and not targets[0] < self.plan.size <= targets[-1]
        suits = loop.dense and in_one_array and first.low in (0, None) and first.high is None
        if not (suits and self.for_speed and self.c.tuned(FloatTile(1, 1, False))) or self.streamed:
            return [loop]
        whole = len(loop.rows) - len(loop.rows) % _TILE_HEIGHTS[-1]
        parts = (rows for rows in (loop.rows[:whole], loop.rows[whole:]) if rows)
        return [
            replace(
                loop, rows=rows, height=min(len(rows), _TILE_HEIGHTS[-1]) * (len(rows) >= _TILE_HEIGHTS[0])
            )
            for rows in parts
        ]

    def loop(self, loop: Loop, number: int) -> None:
        if not (loop.height and loop.dense):
            return super().loop(loop, number)
        count, tiles = len(loop.dense), len(loop.rows) // loop.height
        tile = FloatTile(loop.height, 2 - count % 2, rectified=self.sum_at(loop.rows[0]).low == 0)
        note = f"tile by tile: {loop.height} biases, and then {loop.height} weights for each value"
        self.stream(f"weights{number}", self.tile_table(loop, tile), note + ", all halved" * tile.rectified)
        name = f"float_tile{tile.height}x{tile.width}{'_relu' * tile.rectified}"
        kernel = self.c.helper(
            tile.kind, name, tile=tile, next=self.c.next(FLOAT, "weights"), tuned=self.c.tuned(tile)
        )
        first = self.targets(loop)[0]
        array, first = ("v", first) if first < self.plan.size else ("out", first - self.plan.size)
        index = f"(tile * {loop.height}u) + {first}u" if tiles > 1 else first
        arguments = f"&{array}[{index}], &v[{loop.dense.start}], {count}u, &weights{number}"
        call = Set("", f"{kernel}({arguments})", kind="call")
        self.body.statements.append(repeat("tile", tiles, [call]) if tiles > 1 else call)

    def tile_table(self, loop: Loop, tile: FloatTile) -> list[str]:
        """Halving a float32 is exact, short of underflow, which the checker allows for."""
        rows = []
        for node in map(self.sum_at, loop.rows):
            weights = {self.plan.slots[term.left]: term.weight for term in node.terms}
            numbers = [node.bias, *(weights.get(slot, 0) for slot in loop.dense or ())]
            rows.append([ctext.single(number / (1 + tile.rectified)) for number in numbers])
        tiles = (rows[top : top + tile.height] for top in range(0, len(rows), tile.height))
        return [entry for each in tiles for column in zip(*each, strict=True) for entry in column]

    def read(self, node_id: int) -> str:
        return floating.read(self.reads[node_id], self.inputs)

    def read_any(self) -> tuple[list[Statement], str]:
        indices, origins = [node.index for node in self.reads], [node.origin for node in self.reads]
        index = "i"
        if indices != list(range(len(indices))):
            index = self.c.entry(self.c.table("inputs", indices, "the input in each slot"), "i")
        if not any(origins):
            return [], f"x[{index}]"
        table = self.c.table(
            "origins", [ctext.single(each) for each in origins], "what is taken off each", FLOAT
        )
        return [], f"(x[{index}] - {self.c.entry(table, 'i')})"

    def function(self, node_id: int, operand: str) -> str:
        node = self.program.nodes[node_id]
        assert isinstance(node, Apply)
        return floating.apply(node, operand, self.c)

    def constants(self, node_id: int) -> tuple[str, list[str]]:
        node = self.sum_at(node_id)
        return ctext.single(node.bias), [ctext.single(term.weight) for term in node.terms]

    def begin(self, loop: Loop, bias: Value) -> Statement:
        return Let("float", "sum", bias.code)

    def add(self, loop: Loop, a: str, b: str | None, weight: Value | None) -> Statement:
        return Set("sum", " * ".join(filter(None, [weight.code if weight else None, a, b])), "+=")

    def dense(self, loop: Loop, slots: range, weight: Value | None, number: int) -> list[Statement]:
        if not self.c.tuned(Dot(1)) or self.streamed:
            return super().dense(loop, slots, weight, number)
        start = Let("const float *", "values", f"&v[{slots.start}]")
        return [start, *floating.dots(self.c, len(slots), "values", f"weights{number}")]

    def end(self, loop: Loop, number: int, statements: list[Statement]) -> Value:
        statements += floating.limits("sum", self.sum_at(loop.rows[0]))
        return floating.named("sum")
