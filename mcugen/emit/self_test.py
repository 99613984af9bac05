"""The testbench's short form, which firmware runs at boot and judges for itself.

Its inputs come from the same generator. One digest stands for every table's entries and every integer answer.
Floats may differ between compilers, so those are stored, and compared within their bounds.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from mcugen.check import entry_points
from mcugen.check.trees import box_of
from mcugen.emit.code import Constants, FunctionBody
from mcugen.emit.known_records import SERIAL, KnownRecord, known_records
from mcugen.emit.primitives import Primitives
from mcugen.emit.rare_rows import rare_rows
from mcugen.emit.tree_keys import sums_type
from mcugen.ir.integers import FLOAT, INT16, UINT8, UINT32, CType
from mcugen.ir.trees import IntegerForest
from mcugen.model.calibration import Calibration, Status
from mcugen.model.stream import EMA_SCALE
from mcugen.spec.design import Design, FixedDesign, FloatDesign
from mcugen.support import ctext
from mcugen.support.arrays import Floats, Integers
from mcugen.verification import stimulus, streams
from mcugen.verification.branch_rows import for_sums, forest_of, inputs_for, keys_in
from mcugen.verification.entry_points import Arguments, Struct
from mcugen.verification.entry_points import entry_points as entries_of
from mcugen.verification.records import Words
from mcugen.verification.samples import domain_of
from mcugen.verification.stimulus import Column, Columns, Pattern, Script

_CORNERS = 8
_RANDOM = 32
_TERMS_AT_BOOT = 1_000_000  # in all of the calls beyond the ranges, which only the widest models reach
_UNPACKED = 24  # rows on the thresholds of trees that are in tables
_FNV_PRIME = 16_777_619  # odd, so that no one wrong value leaves the digest as it was


def context(design: Design, body: FunctionBody, tables: Sequence[Constants], c: Primitives) -> dict[str, Any]:
    """For templates/self_test.j2. `tables` are all that predict and a cal read."""
    tables = _of_numbers(tables)
    forest = forest_of(design)
    has_function = any(each.name == f"{c.prefix}_trees" for each in body.functions)
    in_code = forest.run if forest and has_function else None
    # A forest that stops once its class is settled leaves its scores unfinished.
    scored = bool(design.contract.classes) and not (body.chooses or (forest and forest.stops))
    calls = _Calls(design, forest and forest.run, bool(in_code), scored)
    with c.collecting("self_") as own:
        stored = {kind: _stored(kind, record, c) for kind, record in calls.records.items()}
        known = _floats(design, calls, scored, c) if isinstance(design, FloatDesign) else {}
    return {
        "script": calls.script,
        "start": calls.start,
        "seed": stimulus.SEED,
        "prime": _FNV_PRIME,
        "digest": _digest([*(word for table in tables for word in _words(table)), *calls.digested]),
        "checked": tables,
        "row_lengths": {table.name: _row_length(table) for table in tables},
        "tables": own,
        "records": stored,
        "scored": scored,
        "trees": in_code and {"forest": in_code, "type": sums_type(in_code)},
        "varied": calls.varied,
        "next": {
            each.name: c.next(each, "&source") for each in (UINT8, *(table.type for table in (*tables, *own)))
        },
        **known,
    }


class _Calls:
    """The script, and what its calls must give. It has a group of passes for each function, in C's order."""

    def __init__(self, design: Design, forest: IntegerForest | None, in_code: bool, scored: bool) -> None:
        contract, model = design.contract, design.model
        self.design, self.script, self.domain = design, Script(), domain_of(contract, model)
        self.digested: list[int] = []
        self.float_rows: list[Floats] = []  # the inputs of each float answer that is compared
        self.records = known_records(design.calibration) if design.calibration else {}
        self.counts = [count for record in self.records.values() for count in record.counts]
        affordable = max(_TERMS_AT_BOOT // model.body.size, 1)
        self.varied = min(self.domain.width, affordable)  # how many inputs are put out of range
        side = entries_of(contract, model)[0].x
        ranges = stimulus.columns_of(side, self.domain.low, self.domain.high)
        self.columns = self.script.describe(side, design.input_type, ranges)
        streamed = streams.passes_at_boot(contract, model) if model.stream else []
        groups = [[self._described(each) for each in passes] for passes in streamed]
        self.start = self.script.size
        if design.calibration:
            self._loads(design.calibration)
        self._predict(forest, scored)
        if forest and in_code:
            self._trees(forest)
        for function, passes in zip((self._clamps, self._update, self._push), groups, strict=False):
            rows = [row for each in passes for row in self.script.generate(*each)]
            self.script.end_group()
            function(stimulus.values_of(passes[0][1].each, rows))

    def _loads(self, calibration: Calibration) -> None:
        self.digested += calibration.nominal
        if fleet := self.design.model.fleet:
            self.digested.append(fleet.nominal_crc)
        for record in self.records.values():
            self.digested += [Status.BLANK, Status.BLANK, *(status for *_, status in record.trials())]
        self.digested += [SERIAL] * bool(fleet)

    def _predict(self, forest: IntegerForest | None, scored: bool) -> None:
        script, columns, domain = self.script, self.columns, self.domain
        rows = script.generate(Pattern.CORNERS, columns, min(2**domain.width, _CORNERS))
        rows += script.generate(Pattern.BEYOND, columns, 2 * self.varied)
        rows += script.generate(Pattern.RANDOM, columns, _RANDOM)
        rare = rare_rows(self.design, domain, stimulus.values_of(columns.each, rows), self.counts, forest)
        rows += script.store(columns, stimulus.bits_of(columns.each, rare))
        if forest and forest.compact:  # a few show that its thresholds are unpacked whole
            rows += script.store(columns, stimulus.bits_of(columns.each, self._branches(forest, _UNPACKED)))
        script.end_group()
        x = stimulus.values_of(columns.each, rows)
        inside = domain.inside(x)
        words = np.where(inside.all(axis=1), -1, inside.argmin(axis=1))[:, None]  # first_out_of_range
        if isinstance(self.design, FixedDesign):
            words = np.hstack([words, _integers(self.design, np.hstack([x, self.counts_for(x)]), scored)])
        else:
            self.float_rows.append(x[inside.all(axis=1)])
        self.digested += words.ravel().tolist()

    def _trees(self, forest: IntegerForest) -> None:
        x = self._branches(forest)
        self.script.store(self.columns, stimulus.bits_of(self.columns.each, x))
        self.script.end_group()
        sums, stored = forest.totals(keys_in(self.design, x)), sums_type(forest)
        self.digested += [_folded(each, stored) for each in sums.ravel().tolist()]

    def _branches(self, forest: IntegerForest, most: int | None = None) -> Arguments:
        """Rows that go on from the script's latest."""
        design = self.design
        (start,) = keys_in(design, stimulus.values_of(self.columns.each, [self.script.row]))
        rows = for_sums(forest, box_of(design.program), start)[:most]
        return inputs_for(design, np.vstack([start, rows]))

    # ---- a stream ----

    def _described(self, own: streams.SamplePass) -> tuple[Pattern, Columns, int]:
        contract = self.design.contract
        side = Struct(contract.samples)
        each = [
            Column.between(field.type, *ends) for field, ends in zip(side.fields, own.ranges, strict=True)
        ]
        return own.pattern, self.script.describe(side, f"{contract.name}_input_t", each), own.calls

    def _expected(self, samples: Arguments) -> streams.Expected:
        calls = np.pad(samples, ((0, 0), (1, 0)), constant_values=streams.PUSH)
        calls[0, 0] = streams.RESET
        return streams.expected_of(self.design.contract, self.design.model, calls)

    def _clamps(self, samples: Arguments) -> None:
        """Each channel's value, and for how many samples it flags the answers."""
        stream = self.design.model.stream
        assert stream
        low, high = np.array([field.counts for field in self.design.contract.samples]).T
        held = np.clip(samples, low, high)
        flagged = (held != samples) * (stream.memory - stream.length + 1)
        self.digested += np.stack([held - low, flagged], axis=2).ravel().tolist()

    def _update(self, samples: Arguments) -> None:
        stream, fields = self.design.model.stream, self.design.contract.samples
        assert stream
        emas = sorted({(each.channel, each.size) for each in stream.features if each.function == "ema"})
        self.digested += [(int(samples[0, j]) - fields[j].counts[0]) * n * EMA_SCALE for j, n in emas]
        expected = self._expected(samples)
        status = np.where(expected.clamped, streams.OUT_OF_RANGE, streams.READY)
        self.digested += np.column_stack([expected.rows, status, expected.counts]).ravel().tolist()

    def _push(self, samples: Arguments) -> None:
        design, domain, expected = self.design, self.domain, self._expected(samples)
        x = streams.arguments_of(design.contract, design.model, expected.counts)
        ready = ~expected.clamped & domain.inside(x).all(axis=1)
        words = np.column_stack([expected.rows, np.where(ready, streams.READY, streams.OUT_OF_RANGE)])
        if isinstance(design, FixedDesign):
            y, _ = design.program.predict(np.clip(x, domain.low, domain.high))
            if design.model.anomaly:
                y[expected.clamped] = design.outputs[0].counts[1]
            words = np.hstack([words, y])
        else:
            self.float_rows.append(x[ready])
        self.digested += words.ravel().tolist()

    def counts_for(self, x: Arguments) -> Integers:
        return np.tile(self.counts, (len(x), 1)).astype(np.int64)


def _stored(kind: str, record: KnownRecord, c: Primitives) -> dict[str, Constants]:
    edits = [word % 2**32 for trial in record.trials() for word in trial[:3]]
    return {
        "data": c.table(kind, list(record.data), f"a {kind} record", UINT8),
        "edits": c.table(
            f"{kind}_edits", edits, "for each load of it: a place, its word, and the CRC", UINT32
        ),
    }


def _integers(design: FixedDesign, x: Integers, scored: bool) -> Integers:
    """What each call adds to the digest: its flag, its outputs, and a classifier's scores."""
    program = design.program
    y, ok = program.predict(x)
    if not scored:
        return np.column_stack([ok, y])
    values = program.values(x)
    first = np.zeros((len(x), program.classes - len(program.outputs)), dtype=np.int64)
    return np.column_stack(
        [ok, y, first, *(values[each] + program.offset_of(each) for each in program.outputs)]
    )


def _floats(design: FloatDesign, calls: _Calls, scored: bool, c: Primitives) -> dict[str, Any]:
    """The answers to the inputs that are in range."""
    model, contract, calibration = design.model, design.contract, design.calibration
    x = calls.domain.real(np.concatenate(calls.float_rows))
    y = Words(contract, model, calibration).exact(x, calls.counts_for(x)) if calibration else model.scores(x)
    known: dict[str, Any] = {
        "allowances": list(map(ctext.single, entry_points.self_test_allowances(design.proof)))
    }
    if contract.classes:
        second, best = np.sort(y, axis=1)[:, -2:].T
        classes = np.where(best - second > design.bounds[0], y.argmax(axis=1), -1).tolist()
        known["classes"] = c.table("classes", classes, "each class, or -1 where rounding may decide", INT16)
        if not scored:
            return known
        y, note = y[:, 1:] - y[:, :1], "each score less the first class's"
    else:
        y, note = np.clip(y, *contract.output_limits(model)), "the model's answers"
    return known | {"answers": c.table("answers", list(map(ctext.single, y.ravel())), note, FLOAT)}


def _of_numbers(tables: Sequence[Constants]) -> list[Constants]:
    """A table of structs is read column by column."""
    return [column for table in tables for column in table.columns or [table]]


def _words(table: Constants) -> list[int]:
    if table.type == FLOAT:
        return list(
            np.array([each.removesuffix("f") for each in table.literals], np.float32).view(np.uint32).tolist()
        )
    known = (each for each in table.literals if "offsetof" not in each)
    return [_folded(_integer(each.removesuffix(table.type.suffix)), table.type) for each in known]


def _row_length(table: Constants) -> int:
    """Where each row starts with an offset into a struct, which only the compiler knows. Otherwise 0."""
    rows = sum("offsetof" in each for each in table.literals)
    return rows and len(table.literals) // rows


def _folded(number: int, c_type: CType) -> int:
    """The digest takes 32 bits, so a wider number's halves are added."""
    return number + (number >> 32) if c_type.bits > 32 else number


def _integer(literal: str) -> int:
    """The inverse of ctext.integer."""
    first, _, less = literal.strip("()").partition(" - ")
    return int(first) - int(less or 0)


def _digest(words: Iterable[int]) -> int:
    digest = 0
    for word in words:
        digest = (digest * _FNV_PRIME + word) % 2**32
    return digest
