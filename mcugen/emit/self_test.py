"""The testbench's short form, which firmware runs at boot and judges for itself.

Its inputs come from the same generator. One digest stands for every table's entries and every integer answer.
Floats may differ between compilers, so those are stored, and compared within their bounds.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from mcugen.check import entry_points
from mcugen.emit.code import Constants, FunctionBody
from mcugen.emit.primitives import Primitives
from mcugen.ir.integers import FLOAT, INT16, UINT8
from mcugen.ir.operations import Accumulate, ForestSum
from mcugen.model import Trees
from mcugen.model.calibration import Calibration, crc_of
from mcugen.spec.design import Design, FixedDesign, FloatDesign
from mcugen.support import ctext
from mcugen.support.arrays import Floats, Integers
from mcugen.verification import stimulus
from mcugen.verification.entry_points import Arguments
from mcugen.verification.entry_points import entry_points as entries_of
from mcugen.verification.records import Words
from mcugen.verification.samples import Domain, domain_of
from mcugen.verification.steps import across_thresholds
from mcugen.verification.stimulus import Pattern, Script

_CORNERS = 8
_RANDOM = 32
_TERMS_AT_BOOT = 1_000_000  # in all of the calls beyond the ranges, which only the widest models reach
_POOL = 20_000  # random rows, among which the rare ones are sought
_FNV_PRIME = 16_777_619  # odd, so that no one wrong value leaves the digest as it was


def context(design: Design, body: FunctionBody, tables: Sequence[Constants], c: Primitives) -> dict[str, Any]:
    """For templates/self_test.j2. `tables` are all that predict and a cal read."""
    # Only the compiler knows a table of offsets into a struct. The calls at the ranges' ends cover that one.
    tables = [table for table in tables if not any("offsetof" in each for each in table.literals)]
    domain = domain_of(design.contract, design.model)
    script, start, x = _inputs(design, domain)
    records = _records(design.calibration) if design.calibration else {}
    counts = _counts_for(design, x)
    inside = domain.inside(x)
    answers = np.where(inside.all(axis=1), -1, inside.argmin(axis=1))[:, None]
    # A forest that stops once its class is settled leaves its scores unfinished.
    stops = any(isinstance(node, ForestSum) and node.forest.stops for node in design.program.nodes)
    scored = bool(design.contract.classes) and not (body.chooses or stops)
    with c.collecting("self_") as own:
        stored = {
            kind: c.table(kind, list(data), f"a {kind} record", UINT8) for kind, data in records.items()
        }
        if isinstance(design, FixedDesign):
            answers, known = np.hstack([answers, _integers(design, np.hstack([x, counts]), scored)]), {}
        else:
            valid = inside.all(axis=1)
            known = _floats(design, x[valid], counts[valid], scored, c)
    return {
        "script": script,
        "start": start,
        "seed": stimulus.SEED,
        "prime": _FNV_PRIME,
        "digest": _digest([*(word for table in tables for word in _words(table)), *answers.ravel().tolist()]),
        "checked": tables,
        "tables": own,
        "records": stored,
        "scored": scored,
        "varied": _varied(design),
        "next": {
            each.name: c.next(each, "&source") for each in (UINT8, *(table.type for table in (*tables, *own)))
        },
        **known,
    }


def _varied(design: Design) -> int:
    """How many inputs are each put out of range in turn."""
    return min(len(design.inputs), max(_TERMS_AT_BOOT // design.model.body.size, 1))


def _inputs(design: Design, domain: Domain) -> tuple[Script, int, Arguments]:
    """The script, where its passes start, and the rows that it makes."""
    side, width, script = entries_of(design.contract, design.model)[0].x, domain.width, Script()
    ranges = stimulus.columns_of(side, domain.low, domain.high)
    columns = script.describe(side, design.input_type, ranges)
    start = script.size
    rows = script.generate(Pattern.CORNERS, columns, min(2**width, _CORNERS))
    rows += script.generate(Pattern.BEYOND, columns, 2 * _varied(design))
    rows += script.generate(Pattern.RANDOM, columns, _RANDOM)
    if isinstance(design.model.body, Trees) and not design.program.looped:  # its thresholds are in no table
        rows += script.store(columns, stimulus.bits_of(ranges, across_thresholds(design.model, domain)))
    rare = _rare_rows(design, domain, stimulus.values_of(ranges, rows))
    rows += script.store(columns, stimulus.bits_of(ranges, rare))
    script.add("No more passes", [0])
    return script, start, stimulus.values_of(ranges, rows)


def _rare_rows(design: Design, domain: Domain, tried: Arguments) -> Arguments:
    """Rows for the classes, and for the limits of sums, that many random rows reach and `tried` do not."""
    x = np.concatenate([tried, domain.uniform(max(min(_POOL, _TERMS_AT_BOOT // design.model.body.size), 1))])
    events = []
    if design.contract.classes:
        scores = design.model.scores(domain.real(x))
        events += list(scores.argmax(axis=1) == np.arange(scores.shape[1])[:, None])
    if isinstance(design, FixedDesign) and not design.program.looped:
        values = design.program.values(np.hstack([x, _counts_for(design, x)]))
        for node, value in zip(design.program.nodes, values, strict=True):
            for limit in filter(None, (node.low, node.high) if isinstance(node, Accumulate) else ()):
                gaps = np.where(value == limit, np.inf, abs(value - limit))
                events += [value == limit, gaps == gaps.min()]  # on the limit, and just short of it
    inside = domain.inside(x).all(axis=1)
    firsts = {int((each & inside).argmax()) for each in events}
    return x[sorted(first for first in firsts if first >= len(tried))]


def _counts(calibration: Calibration) -> list[int]:
    """Each is well away from its nominal value and from zero, so that every product counts."""
    parameters = [
        *(calibration.factory.parameters if calibration.factory else ()),
        *calibration.trim.parameters,
    ]
    return [(each.nominal + 2 * (each.high if k % 2 else each.low)) // 3 for k, each in enumerate(parameters)]


def _counts_for(design: Design, x: Arguments) -> Integers:
    return np.tile(_counts(design.calibration) if design.calibration else [], (len(x), 1)).astype(np.int64)


def _records(calibration: Calibration) -> dict[str, bytes]:
    counts, own = _counts(calibration), len(calibration.trim.parameters)
    factory = calibration.factory.encode(1, counts[:-own]) if calibration.factory else b""
    trim = calibration.trim.encode(crc_of(factory), counts[-own:])
    return {"cal": factory, "trim": trim} if factory else {"trim": trim}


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


def _floats(design: FloatDesign, x: Floats, counts: Integers, scored: bool, c: Primitives) -> dict[str, Any]:
    """The answers to the inputs that are in range."""
    model, contract, calibration = design.model, design.contract, design.calibration
    x = domain_of(contract, model).real(x)
    y = Words(contract, model, calibration).exact(x, counts) if calibration else model.scores(x)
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


def _words(table: Constants) -> list[int]:
    if table.type == FLOAT:
        return list(
            np.array([each.removesuffix("f") for each in table.literals], np.float32).view(np.uint32).tolist()
        )
    return [_integer(each.removesuffix(table.type.suffix)) for each in table.literals]


def _integer(literal: str) -> int:
    """The inverse of ctext.integer."""
    first, _, less = literal.strip("()").partition(" - ")
    return int(first) - int(less or 0)


def _digest(words: Iterable[int]) -> int:
    digest = 0
    for word in words:
        digest = (digest * _FNV_PRIME + word) % 2**32
    return digest
