"""A test that firmware runs: which calls it makes, and its C.

It calls the entry points that `verify` runs on a simulated chip. One that takes readings gets them from the
generator in stimulus.py. A stream gets whole windows from it too. Any other gets as many of `verify`'s own
rows as there is flash for. Every answer is printed, so the same judges apply.
"""

import itertools
import re
import struct
import zlib
from dataclasses import dataclass

import numpy as np

from mcugen.ir.integers import FLOAT, INT32
from mcugen.model import Layers, Trees
from mcugen.spec import contract as contracts
from mcugen.support import ctext
from mcugen.support.templating import render
from mcugen.verification import stimulus, streams
from mcugen.verification.entry_points import Arguments, Array, EntryPoint, wrappers
from mcugen.verification.examine import Bench
from mcugen.verification.samples import Domain
from mcugen.verification.steps import across_thresholds
from mcugen.verification.stimulus import Column, Columns, Pattern, Script
from mcugen.verification.transcript import LINE_BYTES
from mcugen.version import VERSION

MARK = "A testbench, made by mcugen"
FLASH = 2048
# The opening line: the header's checksum as the compiler saw it, the plan's own, and the flash it was given.
OPENING = struct.Struct("<III")

_CODE_BYTES = 1560  # on an AVR: the generator, the printer and the calls
_ENTRY_BYTES = 40  # for each entry point: its call, and its passes
_PRINTED_BYTES = 36_000  # 7 s at 115,200 baud
_CYCLES = 110_000_000  # 7 s on an Uno
_TIMING_CYCLES = 16_000_000
_MOST_CALLS = 12_000  # of one entry point
_LEAST_STORED_BYTES = 200  # past the first row, even over the budget: one record would be no test
_CANDIDATES = 150  # of verify's rows, among which those to store are chosen


@dataclass(frozen=True)
class Timing:
    inputs: int
    repeats: int


@dataclass(frozen=True)
class Testbench:
    __test__ = False  # its name would have pytest collect it

    name: str
    batches: list[tuple[EntryPoint, Arguments]]  # in the order of the calls
    identity: int
    timing: Timing
    thresholds: tuple[int, int]  # of a model's trees: those that it tries, and all that are in range
    flash_for_all: int  # what would hold every one
    text: str

    @property
    def calls(self) -> dict[str, int]:
        return {entry.name: len(rows) for entry, rows in self.batches}


def plan(bench: Bench, header: str, include: str, flash: int = FLASH) -> Testbench:
    """`header` is its text, and `include` the name by which the test includes it."""
    contract = bench.contract
    planner = _Planner(bench, flash)
    start, script = planner.script.size, planner.script
    script.add("The first line: the header's checksum, this test's, and its size", [0] * OPENING.size)
    opening = script.pieces[-1][1]
    batches = [(entry, planner.calls_of(entry)) for entry in planner.entries]
    identity = zlib.crc32(repr((header, script.pieces)).encode())
    opening[:] = OPENING.pack(0, identity, flash)
    if contracts.checksum_in(header) is not None:
        opening[:4] = [f"(uint8_t)({contract.name.upper()}_CHECKSUM >> {shift})" for shift in (0, 8, 16, 24)]
    calls = max(_TIMING_CYCLES // (3 * planner.call_cycles(planner.entries[0])), 1)
    timing = Timing(inputs=min(calls, 16), repeats=min(max(calls // 16, 1), 100))
    code = wrappers(contract, bench.model, planner.entries, aligned=None, include=include)
    text = render(
        "verify/testbench.h.j2",
        name=contract.name,
        header=ctext.comment(include),
        mark=MARK,
        version=VERSION,
        # Under the header's own prefix, so that one firmware can test several headers.
        wrappers=re.sub(r"(?m)^(?!#include).*", lambda line: _renamed(line[0], contract.name), code),
        has_setup="mcugen_setup" in code,
        entries=planner.entries,
        keeping=planner.keeping,
        script=script,
        start=start,
        seed=stimulus.SEED,
        opening_bytes=OPENING.size,
        line_bytes=LINE_BYTES,
        timing=timing,
    )
    return Testbench(
        contract.name, batches, identity, timing, planner.thresholds, planner.flash_for_all, text
    )


def _renamed(line: str, name: str) -> str:
    return re.sub(r"(?<![.>\w])mcugen_", f"{name}_try_", line)


def answer_bytes(entry: EntryPoint) -> int:
    return entry.result(aligned=False).itemsize


class _Planner:
    """Shares time, output and flash among the entry points. predict gets half of the first two."""

    def __init__(self, bench: Bench, flash: int) -> None:
        self.bench, self.script = bench, Script()
        self.entries = [entry for entry in bench.entries if entry.on_chips]
        self.thresholds, self.flash_for_all = (0, 0), flash
        streamed = [entry for entry in self.entries if entry.name in streams.ENTRIES]
        self._storing = [entry for entry in self.entries if not (self._domain(entry) or entry in streamed)]
        # Those whose stored rows go on from the last entry point's, which have the same shape.
        pairs = enumerate(itertools.pairwise(self.entries), 1)
        self.keeping = [k for k, (last, own) in pairs if own in self._storing and own.x == last.x]
        self._room = flash - _CODE_BYTES - _ENTRY_BYTES * len(self.entries)  # for columns and stored rows
        x, y = (f"{bench.contract.name}_{side}_t" for side in ("features" if streamed else "input", "output"))
        self._passes = {
            entry.name: [
                (pattern, self.script.describe(entry.x, x, columns), calls)
                for pattern, columns, calls in streams.passes(entry.name, bench.contract, bench.model)
            ]
            for entry in streamed
        }
        self._inputs = {
            each.name: self.script.describe(each.x, x, self._columns(each)) for each in self.entries
        }
        self._anything = {
            each.name: self.script.describe(each.x, x, stimulus.whole_types(each.x))
            for each in self.entries
            if self._domain(each)
        }
        self._outputs = {each.name: self.script.describe(each.y, y) for each in self.entries}
        self._room -= self.script.size

    def _domain(self, entry: EntryPoint) -> Domain | None:
        """That of an entry point which takes readings."""
        domain = self.bench.judge.domain
        if entry.name in streams.ENTRIES:
            return None
        if entry.x == Array(FLOAT, domain.width):
            return self.bench.judge.floats
        return domain if entry.x in (self.entries[0].x, Array(INT32, domain.width)) else None

    def _columns(self, entry: EntryPoint) -> list[Column]:
        if not (domain := self._domain(entry)):
            return [Column(each) for each in stimulus.types_of(entry.x)]
        columns = stimulus.columns_of(entry.x, domain.low, domain.high)
        if entry.x != self.entries[0].x and len(stimulus.described(entry.x, "", columns)) > self._room // 4:
            return stimulus.enclosing(columns)  # it clamps them, and then does as predict does
        return columns

    def call_cycles(self, entry: EntryPoint) -> int:
        """A cautious guess for an Uno, since no compiler is at hand."""
        model, body = self.bench.model, self.bench.model.body
        functions = 0 if isinstance(body, Trees) else len(body.formulas) + len(model.outputs)
        functions += sum(body.sizes[1:]) if isinstance(body, Layers) else 0
        term, function = (80, 400) if entry.integers_only else (250, 4000)
        return term * body.size + function * functions

    def calls_of(self, entry: EntryPoint) -> Arguments:
        columns, domain = self._inputs[entry.name], self._domain(entry)
        self.script.add(
            f"{entry.name}: where its outputs are", stimulus.encoded(self._outputs[entry.name].place)
        )
        if self.entries.index(entry) not in self.keeping:
            self.script.row = [0] * len(columns.each)
        if passes := self._passes.get(entry.name):
            rows = [row for each in passes for row in self.script.generate(*each)]
        else:
            rows = self._readings(entry, domain, columns) if domain else self._stored(entry, columns)
        self.script.end_group()
        return stimulus.values_of(columns.each, rows)

    def _affordable(self, entry: EntryPoint) -> int:
        share = 1 / 2 if entry is self.entries[0] else 1 / 2 / (len(self.entries) - 1)
        cycles = (
            self.call_cycles(entry) + 2000 * len(self._inputs[entry.name].each) + 600 * answer_bytes(entry)
        )
        most = min(_PRINTED_BYTES / answer_bytes(entry), _CYCLES / cycles)
        return min(int(share * most), entry.most_on_chips or _MOST_CALLS)

    def _readings(self, entry: EntryPoint, domain: Domain, columns: Columns) -> list[list[int]]:
        calls, width, anything = self._affordable(entry), domain.width, self._anything[entry.name]
        corners = min(2 ** min(width, 20), calls // 16)
        passes = [(Pattern.CORNERS, columns, corners), (Pattern.BEYOND, columns, min(2 * width, calls // 2))]
        passes += [(Pattern.CORNERS, anything, corners), (Pattern.RANDOM, anything, calls // 8)]
        rest = calls - sum(count for _, _, count in passes)
        if width == 1:  # a curve, whose table has an entry for each stretch of the range
            sweep = min(rest - rest // 4, columns.each[0].span + 1)
            passes += [(Pattern.NEAR_ENDS, columns, rest // 4), (Pattern.SWEEP, columns, sweep)]
        else:
            passes.append((Pattern.RANDOM, columns, rest))
        rows = [
            row for pattern, own, count in passes for row in self.script.generate(pattern, own, max(count, 2))
        ]
        if entry is self.entries[0] and isinstance(self.bench.model.body, Trees):
            rows += self._on_thresholds(domain, columns)
        return rows

    def _on_thresholds(self, domain: Domain, columns: Columns) -> list[list[int]]:
        rows = stimulus.bits_of(columns.each, across_thresholds(self.bench.model, domain))
        steps = itertools.pairwise([self.script.row, *rows])
        sizes = np.cumsum([len(stimulus.changes(*pair)) for pair in steps])[1::2]
        room = self._room // (1 + len(self._storing))
        fitting = int(np.count_nonzero(sizes <= room))
        self.thresholds = fitting, len(sizes)
        self.flash_for_all += max(int(sizes.max(initial=0)) - room, 0) * (1 + len(self._storing))
        self._room -= int(sizes[:fitting].max(initial=0))
        return self.script.store(columns, rows[: 2 * fitting])

    def _stored(self, entry: EntryPoint, columns: Columns) -> list[list[int]]:
        """verify's first row, whatever it costs, and then always the one that is cheapest to store next."""
        before = self.script.size
        first, *waiting = stimulus.bits_of(
            columns.each, self.bench.rows[entry.name][: entry.most_on_chips or _CANDIDATES]
        )
        rows, most = [first], self._affordable(entry)
        room = self._room // (len(self._storing) - self._storing.index(entry))
        room = max(room - len(stimulus.changes(self.script.row, first)), _LEAST_STORED_BYTES)
        while waiting and len(rows) < most:
            size, k = min((len(stimulus.changes(rows[-1], row)), k) for k, row in enumerate(waiting))
            if (room := room - size) < 0:
                break
            rows.append(waiting.pop(k))
        self.script.store(columns, rows)
        self._room -= self.script.size - before
        return rows
