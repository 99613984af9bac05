"""The float arithmetic of a looped header."""

from mcugen.emit import floating
from mcugen.emit.code import FunctionBody, Let, Set, Statement
from mcugen.emit.loops import Loops
from mcugen.emit.primitives import Primitives
from mcugen.emit.schedule import Loop
from mcugen.ir.graph import Apply, Read, Sum
from mcugen.ir.integers import FLOAT
from mcugen.spec.design import FloatDesign
from mcugen.support import ctext
from mcugen.targets.primitives import Dot
from mcugen.targets.value import Value


def looped(design: FloatDesign, c: Primitives) -> FunctionBody:
    body = FunctionBody(results=[floating.named(f"out[{k}]") for k in range(len(design.program.outputs))])
    _FloatLoops(design, c, body).run()
    return body


class _FloatLoops(Loops):
    slot_type = output_type = FLOAT
    zero = "0.0f"

    def __init__(self, design: FloatDesign, c: Primitives, body: FunctionBody) -> None:
        super().__init__(design, c, body)
        self.inputs = design.inputs
        self.reads = [node for node in design.program.nodes if isinstance(node, Read)]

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
        return floating.apply(node, operand)

    def constants(self, node_id: int) -> tuple[str, list[str]]:
        node = self.program.nodes[node_id]
        assert isinstance(node, Sum)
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
        node = self.program.nodes[loop.rows[0]]
        assert isinstance(node, Sum)
        statements += floating.limits("sum", node)
        return floating.named("sum")
