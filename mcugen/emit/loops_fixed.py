"""The integer arithmetic of a looped header."""

from collections.abc import Sequence
from dataclasses import replace

from mcugen.emit.code import FunctionBody, Let, Scope, Set, Statement, repeat
from mcugen.emit.fixed import FixedCode, limits
from mcugen.emit.looped_input import read_any
from mcugen.emit.loops import Loops, in_order, plus
from mcugen.emit.primitives import Primitives
from mcugen.emit.scan import Scans
from mcugen.emit.schedule import Loop
from mcugen.emit.tiles import Tiles, parted
from mcugen.ir.integers import INT16, INT32, UINT32, Range, cover, shifted, within
from mcugen.ir.operations import SUM_BITS, Accumulate, Clamp, Lookup
from mcugen.spec.design import FixedDesign
from mcugen.targets.value import Value

_TRUNCATION = 8  # bits, where weights or sums are too wide for a tile
_TERMS_A_READ = 8  # whose weights take as much flash as its code
_FEW_SLOTS = 64  # so few may take the quickest type rather than the smallest


def looped(design: FixedDesign, c: Primitives) -> FunctionBody:
    loops = _FixedLoops(design, c)
    loops.run()
    ranges = [design.proof.ranges[node_id] for node_id in design.program.outputs]
    loops.code.finish([Value(f"out[{k}]", each, loops.output_type) for k, each in enumerate(ranges)])
    return loops.body


class _FixedLoops(Loops):
    zero = 0

    def __init__(self, design: FixedDesign, c: Primitives) -> None:
        self.code, self.proof = FixedCode(design, c), design.proof
        super().__init__(design, c, self.code.body)
        self.inputs = design.inputs
        self.clamps = [each for each in design.program.nodes if isinstance(each, Clamp)]
        self.slot = Value(
            "", cover([0, *(end for node_id in self.plan.slots for end in self.proof.ranges[node_id])])
        )
        self.output = Value("", self.hull([self.proof.ranges[node_id] for node_id in self.program.outputs]))
        self.slot_type = self.slot.type if self.plan.size <= _FEW_SLOTS else self.slot.stored
        self.output_type = self.output.stored
        self.tiles = Tiles(c)
        self.tiled: dict[Loop, int] = {}  # each one's truncation
        self.scans: Scans | None = None
        if design.options.optimize == "speed":
            self.choose_kernels()

    def choose_kernels(self) -> None:
        loops = [work for work in self.plan.work if isinstance(work, Loop) and not self.streamed]
        self.tiled = {
            loop: truncation
            for loop in loops
            for truncation in (_TRUNCATION, 0)
            if self.fits_tiles(loop, truncation)
        }
        self.scans = self.as_scans()
        if self.scans:
            self.streamed, self.tiled = True, {}
        if self.tiled:
            self.slot_type = INT16
        if self.tiled and not self.c.bytewise and self.program.term_count >= _TERMS_A_READ * self.plan.reads:
            self.unrolled_reads = min(target.unrolled_reads for target in self.c.targets)

    @staticmethod
    def hull(ranges: Sequence[Range]) -> Range:
        """Always signed, as the planner expects."""
        return cover([-1, *(end for each in ranges for end in each)])

    def accumulate(self, node_id: int) -> Accumulate:
        operation = self.program.nodes[node_id]
        assert isinstance(operation, Accumulate)
        return operation

    def reach(self, loop: Loop) -> Range:
        """Of its sums."""
        return self.hull([self.proof.totals[node_id][0] for node_id in loop.rows])

    def operand(self, loop: Loop, code: str) -> Value:
        """Any value that a loop reads. A dense one may also read slots that it gives no weight."""
        slots = self.plan.slots
        node_ids = [node_id for node_id in slots if not loop.dense or slots[node_id] in loop.dense]
        return Value(
            code, cover([0, *(end for p in node_ids for end in self.proof.ranges[p])]), self.slot_type
        )

    def fits_tiles(self, loop: Loop, truncation: int) -> bool:
        """If truncated, the low parts' sum must not wrap, and the shift must drop at least those bits."""
        if len(loop.dense or ()) < self.tiles.tiling.shortest or not in_order(self.targets(loop)):
            return False
        sums, largest = list(map(self.accumulate, loop.rows)), max(map(abs, self.operand(loop, "").range))
        parts = [[parted(term.weight, truncation) for term in each.terms] for each in sums]
        return (
            within(self.slot.range, INT16.range)
            and within(cover([0, *(upper for row in parts for upper, _ in row)]), INT16.range)
            and within(shifted(self.reach(loop), truncation), INT32.range)
            and all(
                sum(abs(lower) for _, lower in row) * largest < INT32.range[1] - (1 << truncation)
                for row in parts
            )
            and all(each.shift >= truncation for each in sums)
        )

    def as_scans(self) -> Scans | None:
        """Where every sum is of the inputs alone, unless tiles would do better."""
        inputs = range(self.plan.reads)
        loops = [work for work in self.plan.work if isinstance(work, Loop) and work.dense == inputs]
        if len(loops) < len(self.plan.work) or not all(in_order(self.targets(loop)) for loop in loops):
            return None
        whole = Loop(tuple(row for loop in loops for row in loop.rows), inputs)
        tables = self.tables(whole)
        biases, weights = list(map(int, tables.biases)), list(map(int, tables.weights))
        scans = Scans(self.c, self.inputs, self.clamps, biases, weights, self.reach(whole))
        return scans if scans.suit and not (scans.wide and self.tiled and len(biases) > 1) else None

    def pieces(self, loop: Loop) -> list[Loop]:
        return self.tiles.split(replace(loop, truncation=self.tiled[loop])) if loop in self.tiled else [loop]

    def loop(self, loop: Loop, number: int) -> None:
        if self.scans:
            self.scan(self.scans, loop, number)
        elif loop.height:
            self.tile(loop, number)
        else:
            super().loop(loop, number)

    def scan(self, scans: Scans, loop: Loop, number: int) -> None:
        """The scans give every loop's sums at once, so only their shifts and limits are left."""
        if number == 1:
            self.body.statements += scans.statements(self.code.flag(self.clamps))
        targets, first = self.targets(loop), loop.rows[0] - self.plan.reads
        row = [self.begin(loop, replace(scans.total, code=f"sums[{plus('row', first)}]"))]
        row.append(self.store(self.end(loop, number, row), targets, "row", targets[0]))
        self.body.statements.append(repeat("row", len(targets), row))

    def tile(self, loop: Loop, number: int) -> None:
        tables, targets, count = self.tables(loop), self.targets(loop), len(loop.rows) // loop.height
        values, shift = self.operand(loop, "").range, self.relu_shift(loop)
        in_slots = targets[-1] < self.plan.size
        if self.tiles.finishes_relus and shift is not None and in_slots and not loop.truncation:
            tile = [self.tiles.neurons(loop, number, tables, values, targets[0], shift)]
        else:
            row = self.gather(loop, number, list(map(int, tables.biases)))
            index = f"(tile * {loop.height}u) + row" if count > 1 else "row"
            row.append(self.store(self.end(loop, number, row), targets, index, targets[0]))
            tile = self.tiles.begin(loop, number, list(map(int, tables.weights)), values)
            tile.append(repeat("row", loop.height, row))
        self.body.statements.append(repeat("tile", count, tile) if count > 1 else Scope("", "", tile))

    def gather(self, loop: Loop, number: int, biases: Sequence[int]) -> list[Statement]:
        """Make `sum` from a row's bias and its part of `sums`. A truncation drops so many of its bits."""
        if not loop.truncation:
            bias = self.stream(f"biases{number}", biases, "one bias for each sum")
            row, addends = [self.begin(loop, bias)], [Value("sums[row]", UINT32.range, UINT32)]
        else:
            parts = [part % 2**32 for bias in biases for part in divmod(bias, 1 << loop.truncation)]
            bias = self.stream(
                f"biases{number}", parts, f"each bias's upper bits, and its low {loop.truncation}"
            )
            row = [
                self.begin(loop, bias),
                Let("const uint32_t", "low", f"{bias.to(UINT32)} + sums[(2u * row) + 1u]"),
            ]
            low = self.c.narrow(Value("low", INT32.range, UINT32), loop.truncation)
            addends = [Value("sums[2u * row]", UINT32.range, UINT32), low]
        return row + [Set("sum", each.to(self.total.has or UINT32), "+=") for each in addends]

    def read(self, node_id: int) -> str:
        return self.code.read(self.clamps[node_id]).to(self.slot_type)

    def read_any(self) -> tuple[list[Statement], str]:
        return read_any(self.c, self.inputs, self.clamps, self.slot_type, self.code.flag(self.clamps))

    def function(self, node_id: int, operand: str) -> str:
        curve = self.program.nodes[node_id]
        assert isinstance(curve, Lookup)
        return self.code.curve(node_id, curve, Value(operand, self.slot.range, self.slot_type)).to(
            self.slot_type
        )

    def constants(self, node_id: int) -> tuple[int, list[int]]:
        accumulate = self.accumulate(node_id)
        # Terms that cancel can need a bias that no type holds. The sum wraps, so only its remainder matters.
        half = 1 << SUM_BITS - 1
        return (accumulate.bias + half) % (2 * half) - half, [term.weight for term in accumulate.terms]

    def begin(self, loop: Loop, bias: Value) -> Statement:
        declaration, self.total = self.c.begin("sum", shifted(self.reach(loop), loop.truncation), bias)
        return declaration

    def add(self, loop: Loop, a: str, b: str | None, weight: Value | None) -> Statement:
        other = weight if b is None else Value(b, self.slot.range, self.slot_type)
        assert other is not None
        return self.c.multiply_add(self.total, self.operand(loop, a), other)

    def end(self, loop: Loop, number: int, statements: list[Statement]) -> Value:
        shifts = [self.accumulate(node_id).shift - loop.truncation for node_id in loop.rows]
        if self.relu_shift(loop) is not None and self.shifts_slowly():
            return self.rectified(shifts[0], statements)
        if len(set(shifts)) == 1:
            value = self.c.narrow(self.total, shifts[0])
        else:
            longest = (
                self.total.modular.bits - 1
            )  # C leaves a longer shift undefined, and it would change nothing
            shift = self.stream(
                f"shifts{number}", [min(each, longest) for each in shifts], "the bits that each sum drops"
            )
            value = self.c.floor_shift(self.c.narrow(self.total), shift.code)
        statements.append(Let(value.type, "value", value.to(value.type)))
        statements += limits(Value("value", value.range), self.accumulate(loop.rows[0]))
        return Value("value", value.range, value.type)

    def relu_shift(self, loop: Loop) -> int | None:
        """The shift that its sums share, if they do and are ReLUs."""
        first, *others = map(self.accumulate, loop.rows)
        alike = all(each.shift == first.shift for each in others)
        return first.shift if alike and (first.low, first.high) == (0, None) else None

    def shifts_slowly(self) -> bool:
        return self.c.bytewise and self.total.bytes == 4 and self.total.range[1] >= 1 << 16

    def rectified(self, shift: int, statements: list[Statement]) -> Value:
        """A ReLU that tests the sum's sign first, so that only a positive one is shifted, and fewer bytes."""
        value = self.c.narrow(Value("sum", (0, self.total.range[1]), UINT32), shift)
        statements.append(Let(value.type, "value", "0u"))
        statements.append(Scope("if", "sum < 0x80000000u", [Set("value", value.to(value.type))]))
        return Value("value", value.range, value.type)
