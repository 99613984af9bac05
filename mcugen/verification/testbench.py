"""A test that firmware runs: which calls it makes, and its C.

It calls the entry points that `verify` runs on a simulated chip. One that takes readings gets them from the
generator in stimulus.py. A stream gets whole windows from it too. Any other gets some of `verify`'s own rows,
which are stored. Every answer is printed, so the same judges apply.

Stored rows take flash, so the test has two forms, and the firmware's compiler chooses. The short form has
those that fit 2 KB of an Uno, and the long form has the others too.
"""

import itertools
import math
import re
import zlib
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from mcugen import limits
from mcugen.check.trees import box_of
from mcugen.ir.integers import FLOAT, INT32
from mcugen.model import Layers, Trees
from mcugen.spec import contract as contracts
from mcugen.spec.design import Design, FixedDesign
from mcugen.support import ctext
from mcugen.support.templating import render
from mcugen.targets.chips import CHIPS
from mcugen.verification import stimulus, streams, tables
from mcugen.verification.branch_rows import across_thresholds, forest_of
from mcugen.verification.entry_points import NO_INPUT, Arguments, Array, EntryPoint, wrappers
from mcugen.verification.examine import Bench
from mcugen.verification.host import Batch
from mcugen.verification.samples import Domain
from mcugen.verification.stimulus import Column, Columns, Pattern, Script
from mcugen.verification.transcript import LINE_BYTES, OPENING, name_code
from mcugen.version import VERSION

MARK = "A testbench, made by mcugen"

_SHORT_BYTES = 2048
_CODE_BYTES = 1540  # on an AVR: the generator and the printer
_ENTRY_BYTES = 40  # for each entry point: its call, and its passes
_DIGEST_BYTES, _TABLE_BYTES = 90, 22  # for the tables' digests, and for each one's call
_OTHER_BYTES = 7000  # at most, in its firmware: the short form, the float library and Arduino's core
_INPUT_BYTES, _SELF_TEST_BYTES = 250, 2000  # at most: all the code for one input, and the self-test's own
_UNO_BYTES = 32_768
_LONG_ROW_BYTES = 1000  # of each entry point's stored rows, in the long form
_PRINTED_BYTES = 36_000  # 7 s at 115,200 baud
_CYCLES = 110_000_000  # 7 s on an Uno
_TIMING_CYCLES = 16_000_000
_MOST_CALLS = 12_000  # of one entry point
_LEAST_STORED_BYTES = 200  # past the first row, even over the budget: one record would be no test
_CANDIDATES = 150  # of verify's rows, among which those to store are chosen

Rows = list[list[int]]  # the bits of each call's inputs


@dataclass(frozen=True)
class Timing:
    inputs: int
    repeats: int


@dataclass(frozen=True)
class Testbench:
    __test__ = False  # its name would have pytest collect it

    name: str
    short: list[Batch]  # in the order of the calls
    long: list[Batch]
    long_bytes: int  # of flash, beyond the short form's
    identity: int
    timing: Timing | None  # None if it does not call predict
    thresholds: tuple[int, int, int]  # of a model's trees: those in each form, and all that are in range
    text: str

    @property
    def calls(self) -> dict[str, int]:
        return calls_in(self.short)

    @property
    def about_long_form(self) -> str:
        short, long, every = self.thresholds
        more = "tries more stored cases"
        if long > short:
            more = f"tries {long:,} of the header's {every:,} thresholds where the short one tries {short:,}"
        return (
            f"The long form {more}, and takes {self.long_bytes:,} more bytes of flash. "
            f"To choose, define {self.name.upper()}_TEST_LONG as 1 or 0."
        )


def calls_in(batches: list[Batch]) -> dict[str, int]:
    return {entry.name: len(rows) for entry, rows in batches}


def entries_of(bench: Bench, header: str) -> list[EntryPoint]:
    """Those that a testbench can call, with predict first."""
    return [*(each for each in bench.entries if each.on_chips), *tables.entry_points(bench.contract, header)]


def plan(
    bench: Bench, header: str, include: str, design: Design | None, only: Collection[str] = ()
) -> Testbench:
    """`header` is its text, and `include` the name by which the test includes it.

    A model of trees needs the `design` that the header was made from.
    """
    contract, every, prefix = bench.contract, entries_of(bench, header), bench.contract.name.upper()
    planner = _Planner(bench, design, [entry for entry in every if entry.name in only or not only])
    start, script = planner.script.size, planner.script
    script.add(
        "The first line: the header's checksum, this test's, its name, functions and form", [0] * OPENING.size
    )
    opening = script.pieces[-1].data
    short, long = zip(*map(planner.calls_of, planner.entries), strict=True)
    identity = zlib.crc32(repr((header, script.pieces)).encode())
    chosen = sum(1 << every.index(entry) for entry in planner.entries)
    opening[:] = [
        *OPENING.pack(0, identity, name_code(contract.name), chosen, False)[:-1],
        f"({prefix}_TEST_LONG) ? 1u : 0u",
    ]
    if contracts.checksum_in(header) is not None:
        opening[:4] = [f"(uint8_t)({prefix}_CHECKSUM >> {shift})" for shift in (0, 8, 16, 24)]
    timing, long_bytes = planner.timing(), sum(len(each.data) for each in script.pieces if each.optional)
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
        streamed=[k for k, entry in enumerate(planner.entries) if entry.name in streams.ENTRIES],
        script=script,
        start=start,
        seed=stimulus.SEED,
        opening_bytes=OPENING.size,
        line_bytes=LINE_BYTES,
        long_bytes=long_bytes,
        roomy_avr=_most_avr_bytes(design) + long_bytes + _OTHER_BYTES,
        timing=timing,
    )
    return Testbench(
        contract.name, list(short), list(long), long_bytes, identity, timing, planner.thresholds, text
    )


def _most_avr_bytes(design: Design | None) -> int:
    """More than all of a header's functions take. Only a header of trees has an estimate."""
    if design is None:
        return _UNO_BYTES
    copies = 1 if design.options.self_test else 2 + design.options.probability  # of predict's trees
    parts = [(copies, design), (1, design.real)] if isinstance(design, FixedDesign) else [(1, design)]
    trees = sum(count * _tree_bytes(each) for count, each in parts if each)
    tested = _tree_bytes(design) + _SELF_TEST_BYTES if design.options.self_test else 0
    return math.ceil(1.2 * trees + tested) + _INPUT_BYTES * len(design.inputs)


def _tree_bytes(design: Design) -> float:
    forest = forest_of(design)
    return CHIPS["atmega328p"].target.forest_bytes(forest, box_of(design.program)) if forest else 0


def _renamed(line: str, name: str) -> str:
    return re.sub(r"(?<![.>\w])mcugen_", f"{name}_try_", line)


def answer_bytes(entry: EntryPoint) -> int:
    return entry.result(aligned=False).itemsize


class _Planner:
    """Shares time, output and flash among the entry points. predict gets half of the first two."""

    def __init__(self, bench: Bench, design: Design | None, entries: list[EntryPoint]) -> None:
        self.design = design
        self.bench, self.entries, self.script = bench, entries, Script()
        self.predict = bench.entries[0]
        self.thresholds = (0, 0, 0)
        streamed = [entry for entry in entries if entry.name in streams.ENTRIES]
        self._storing = [
            entry
            for entry in entries
            if entry.x != NO_INPUT and not (self._domain(entry) or entry in streamed)
        ]
        # Those whose stored rows go on from the last entry point's, which have the same shape.
        pairs = enumerate(itertools.pairwise(entries), 1)
        self.keeping = [k for k, (last, own) in pairs if own in self._storing and own.x == last.x]
        self._room = _SHORT_BYTES - _CODE_BYTES - _ENTRY_BYTES * len(entries)  # for columns and stored rows
        self._room -= sum(_DIGEST_BYTES + _TABLE_BYTES * len(each.tables) for each in entries if each.tables)
        name = bench.contract.name
        x, y = f"{name}_{'features' if bench.model.stream else 'input'}_t", f"{name}_output_t"
        # predict's come first, where the timing expects them.
        self._inputs = {
            each.name: self.script.describe(each.x, x, self._columns(each))
            for each in entries
            if each not in streamed
        }
        self._passes = {
            entry.name: [
                (pattern, self.script.describe(entry.x, x, columns), calls)
                for pattern, columns, calls in streams.passes(entry.name, bench.contract, bench.model)
            ]
            for entry in streamed
        }
        self._outputs = {each.name: self.script.describe(each.y, y) for each in entries}
        self._room -= self.script.size

    def _domain(self, entry: EntryPoint) -> Domain | None:
        """That of an entry point which takes readings."""
        domain = self.bench.judge.domain
        if entry.name in streams.ENTRIES:
            return None
        if entry.x == Array(FLOAT, domain.width):
            return self.bench.judge.floats
        return domain if entry.x in (self.predict.x, Array(INT32, domain.width)) else None

    def _columns(self, entry: EntryPoint) -> list[Column]:
        if not (domain := self._domain(entry)):
            return [Column(each) for each in stimulus.types_of(entry.x)]
        columns = stimulus.columns_of(entry.x, domain.low, domain.high)
        costly = len(stimulus.described(entry.x, "", columns)) > self._room // 4
        if costly and entry.x != self.entries[0].x and isinstance(entry.x, Array):
            return stimulus.enclosing(columns)  # it clamps them, and then does as predict does
        return columns

    def _call_cycles(self, entry: EntryPoint) -> int:
        """A cautious guess for an Uno, since no compiler is at hand."""
        model, body = self.bench.model, self.bench.model.body
        functions = 0 if isinstance(body, Trees) else len(body.formulas) + len(model.outputs)
        functions += sum(body.sizes[1:]) if isinstance(body, Layers) else 0
        term, function = (80, 400) if entry.integers_only else (250, 4000)
        return term * body.size + function * functions

    def timing(self) -> Timing | None:
        if self.predict not in self.entries:
            return None
        self.script.patterns.add(Pattern.RANDOM)
        calls = max(_TIMING_CYCLES // (3 * self._call_cycles(self.predict)), 1)
        return Timing(inputs=min(calls, 16), repeats=min(max(calls // 16, 1), 100))

    def calls_of(self, entry: EntryPoint) -> tuple[Batch, Batch]:
        """In the short form, and in the long one."""
        passes, domain = self._passes.get(entry.name), self._domain(entry)
        columns = passes[0][1] if passes else self._inputs[entry.name]
        self.script.add(
            f"{entry.name}: where its outputs are", stimulus.encoded(self._outputs[entry.name].place)
        )
        if self.entries.index(entry) not in self.keeping:
            self.script.row = [0] * len(columns.each)
        rows: Rows = []
        more: Rows = []
        if passes:
            rows = [row for each in passes for row in self.script.generate(*each)]
        elif entry.x == NO_INPUT:
            rows = self.script.generate(Pattern.RANDOM, columns, 1)
        elif not domain:
            rows, more = self._stored(entry, columns)
        else:
            rows = self._readings(entry, domain, columns)
            if entry is self.predict and self.design:
                first, more = self._on_thresholds(across_thresholds(self.design, domain), columns)
                rows += first
        self.script.end_group()
        short, long = (stimulus.values_of(columns.each, each) for each in (rows, rows + more))
        return (entry, short), (entry, long)

    def _affordable(self, entry: EntryPoint) -> int:
        shares = [len(self.entries) - 1 if each is self.predict else 1 for each in self.entries]
        share = max(shares[self.entries.index(entry)], 1) / max(sum(shares), 1)
        cycles = self._call_cycles(entry) + 1500 * len(stimulus.types_of(entry.x)) + 600 * answer_bytes(entry)
        most = min(_PRINTED_BYTES / answer_bytes(entry), _CYCLES / cycles)
        return min(int(share * most), entry.most_on_chips or _MOST_CALLS)

    def _readings(self, entry: EntryPoint, domain: Domain, columns: Columns) -> Rows:
        calls, width = self._affordable(entry), domain.width
        passes = [
            (Pattern.CORNERS, min(2 ** min(width, 20), calls // 16)),
            (Pattern.BEYOND, min(2 * width, calls // 2)),
            (Pattern.WILD, calls // 8),
        ]
        rest = calls - sum(count for _, count in passes)
        if width == 1:  # a curve, whose shortest segments are often at its ends
            passes += [(Pattern.NEAR_ENDS, rest // 4), (Pattern.SWEEP, rest - rest // 4)]
        else:
            passes.append((Pattern.RANDOM, rest))
        return [
            row for pattern, count in passes for row in self.script.generate(pattern, columns, max(count, 2))
        ]

    def _on_thresholds(self, x: Arguments, columns: Columns) -> tuple[Rows, Rows]:
        rows = stimulus.bits_of(columns.each, x)
        steps = itertools.pairwise([self.script.row, *rows])
        sizes = np.cumsum([len(stimulus.changes(*pair)) for pair in steps])[1::2]
        short, long = (
            int(np.count_nonzero(sizes <= room))
            for room in (self._room // (1 + len(self._storing)), limits.THRESHOLD_ROW_BYTES)
        )
        self.thresholds = short, long, len(sizes)
        self._room -= int(sizes[:short].max(initial=0))
        first = self.script.store(columns, rows[: 2 * short])
        return first, self.script.store(columns, rows[2 * short : 2 * long], optional=True)

    def _stored(self, entry: EntryPoint, columns: Columns) -> tuple[Rows, Rows]:
        """verify's first row, whatever it costs, and then the cheapest to store."""
        before, most = self.script.size, self._affordable(entry)
        first, *waiting = stimulus.bits_of(
            columns.each, self.bench.rows[entry.name][: entry.most_on_chips or _CANDIDATES]
        )
        room = self._room // (len(self._storing) - self._storing.index(entry))
        room = max(room - len(stimulus.changes(self.script.row, first)), _LEAST_STORED_BYTES)
        rows = self.script.store(columns, [first, *_cheapest(first, waiting, room, most - 1)])
        self._room -= self.script.size - before
        more = _cheapest(rows[-1], waiting, _LONG_ROW_BYTES, most - len(rows))
        # Both forms end on the same row, since the next entry point may go on from it.
        return rows, self.script.store(columns, more and [*more, rows[-1]], optional=True)


def _cheapest(last: list[int], waiting: Rows, room: int, most: int) -> Rows:
    """Take from `waiting`, always the row that takes the fewest bytes after the last, while there is room."""
    rows = [last]
    while waiting and len(rows) <= most:
        size, k = min((len(stimulus.changes(rows[-1], row)), k) for k, row in enumerate(waiting))
        if (room := room - size) < 0:
            break
        rows.append(waiting.pop(k))
    return rows[1:]
