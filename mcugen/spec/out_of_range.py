"""Rows of data that lie outside a header's ranges: how many, in which inputs, and what that costs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mcugen.data import Table
from mcugen.data.columns import model_columns, reading_blocks
from mcugen.errors import McugenError
from mcugen.ir.graph import Span
from mcugen.model import Model
from mcugen.model.score import score
from mcugen.spec.fields import Field
from mcugen.spec.options import ExportOptions, InputRequest
from mcugen.spec.ranges import choose_spans
from mcugen.spec.stream import sample_fields
from mcugen.support.arrays import Floats
from mcugen.support.decimals import roughly
from mcugen.support.terminal import listing

_MOST_CELLS = 1 << 21  # more rows than this allows are sampled evenly


@dataclass(frozen=True)
class OutOfRange:
    rows: int
    of: int
    inputs: dict[str, int]  # those that are out of range on some rows, and on how many; the worst first

    def described(self, what: str) -> str:
        inputs = listing((f"{name} ({count:,})" for name, count in self.inputs.items()), 5)
        return f"{self.rows:,} of {self.of:,} {what} are out of range, in {inputs}"


def out_of_range(names: Sequence[str], spans: Sequence[Span], x: Floats) -> OutOfRange | None:
    low, high = np.array(spans, dtype=np.float64).T
    outside = (x < low) | (x > high)
    counts = outside.sum(axis=0)
    inputs = {names[j]: int(counts[j]) for j in np.argsort(-counts, kind="stable") if counts[j]}
    return OutOfRange(int(outside.any(axis=1).sum()), len(x), inputs) if inputs else None


def samples_out_of_range(model: Model, fields: Sequence[Field], table: Table) -> OutOfRange | None:
    """For a stream, which clamps its samples and not its features."""
    spans, rows, outside, inputs = [(each.low, each.high) for each in fields], 0, 0, Counter[str]()
    for block in reading_blocks(model, table):
        rows += len(complete := block[np.isfinite(block).all(axis=1)])
        if found := out_of_range(model.reading_names, spans, complete):
            outside += found.rows
            inputs.update(found.inputs)
    return OutOfRange(outside, rows, dict(inputs.most_common())) if outside else None


def beyond_default_ranges(model: Model, test: Table | None) -> list[str]:
    """A warning, where a header with its default ranges would not answer the test rows as the model does."""
    if test is None or model.anomaly:  # whose answer out of range is an alarm
        return []
    try:
        if model.stream:
            found = samples_out_of_range(model, sample_fields(model, ExportOptions(name="model")), test)
            said = found and f"With a header's default ranges, {found.described('test rows')}."
            return [f"{said} A header clamps them. --input sets wider ranges."] if said else []
        spans = choose_spans(model, [InputRequest()] * len(model.inputs))
    except McugenError:
        return []  # it has no default ranges, which export will say
    values = model_columns(model, test, targets=True, every=test.shown * len(spans) // _MOST_CELLS + 1)
    x, y = np.hsplit(values[np.isfinite(values).all(axis=1)], [len(spans)])
    if not (found := out_of_range(model.input_names, spans, x)):
        return []
    clamped = x.clip(*np.array(spans, dtype=np.float64).T)
    if model.classes:
        answers = model.classify(clamped)[:, None].astype(np.float64)
        cost = f"an accuracy of {score(y, answers, len(model.classes.labels)).accuracy:.2%}"
    else:
        cost = f"an RMSE of {listing(roughly(each, 4) for each in score(y, model.scores(clamped)).figures)}"
    # A fleet's test rows are scored by their own units' records, which the nominal unit's answers are not.
    scored = "" if model.fleet else f", for {cost} on the test rows"
    return [
        f"With a header's default ranges, {found.described('test rows')}. "
        f"A fixed header clamps them{scored}. --input sets wider ranges."
    ]
