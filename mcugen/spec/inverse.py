"""The other direction: from an answer to the first reading that gives at least that much.

"First" goes the way that the output rises, and the answers are predict's own integers. templates/inverse.j2
makes the same search on the chip as `_first_reading` makes here for a constant.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from fractions import Fraction

import msgspec
import numpy as np

from mcugen.check import Proof, dips
from mcugen.errors import McugenError
from mcugen.ir.program import FixedProgram
from mcugen.model import Model
from mcugen.model.unit_fits import design_of
from mcugen.spec.fields import Identifier, IntegerField
from mcugen.spec.options import ExportOptions, clamps, threshold_requests
from mcugen.support import ctext
from mcugen.support.arrays import Floats, Integers
from mcugen.support.terminal import quoted

_PROBES = 1 << 16
_LONGEST_WALK = 20_000  # calls: about a second on an Uno
_FLAT = 1e-12  # of an output's magnitude: a step back that is only float64's rounding


class Threshold(msgspec.Struct, frozen=True):
    macro: Identifier
    value: Fraction  # as it was asked for, in the output's units
    level: int  # the least answer that is at least that, in the output's steps
    reading: int  # the first that gives it, in the input's steps


class Inverse(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a contract holds of --inverse and --threshold."""

    direction: int  # 1 if the output rises with the input, and -1 if it falls
    dip: int  # as check/dips.py defines it
    walk: int = 0  # about the most readings that inverse tries in turn, after its bisection
    thresholds: tuple[Threshold, ...] = ()


def in_order(field: IntegerField, direction: int) -> range:
    """Every reading, going the way that the output rises."""
    low, high = field.counts
    return range(low, high + 1)[::direction]


def plan_inverse(
    model: Model, options: ExportOptions, program: FixedProgram, proof: Proof, fields: Sequence[IntegerField]
) -> Inverse:
    """`fields` are the one input and the one output."""
    field, output = fields
    has_cal = options.calibration(model) is not None
    (limits,) = clamps(options.clamp, model.output_names)
    x = np.unique(np.linspace(*field.counts, _PROBES + 1).round()) * float(field.step)
    y = model.scores(x[:, None])[:, 0]
    if limits and not has_cal:  # a turn beyond them is hidden, unless a trim brings it back
        y = np.clip(y, float(limits[0]), float(limits[1]))
    direction = _direction(model, field, x, y)
    readings = in_order(field, direction)
    dip, walk = dips.dip(program, proof, readings, has_cal), 0
    if dip and options.inverse:
        walked = y[y < float(limits[1])] if limits else y  # a search ends where the output saturates
        # A trim can saturate any share of the range, and a saturated answer rules out no reading.
        share = 1 if limits and has_cal else _widest_level(np.sort(walked) / float(output.step), dip) / len(y)
        walk = math.ceil(share * len(readings))
    if walk > _LONGEST_WALK:
        raise McugenError(
            f"--inverse could call predict {walk:,} times, since {output.name} barely moves over that many "
            "readings and its rounding can step backwards. "
            f"{'Leave out --clamp' if limits else 'Ask for a smaller --tolerance'}, or narrow --input."
        )
    thresholds = tuple(
        _threshold(f"{options.name.upper()}_AT_{name}", value, program, readings, dip, output)
        for name, value in threshold_requests(options.threshold).items()
    )
    return Inverse(direction, dip, walk, thresholds)


def _widest_level(y: Floats, dip: int) -> int:
    """The most of these rising answers that lie within rounding of one level."""
    spans = np.searchsorted(y, y + 2 * dip + 1) - np.arange(len(y))
    return int(spans.max(initial=0)) + 1


def _direction(model: Model, field: IntegerField, x: Floats, y: Floats) -> int:
    """Refuses a model whose answers y turn as the readings x rise."""
    steps = np.diff(y)
    moving = np.flatnonzero(abs(steps) > _FLAT * abs(y).max())
    (output,) = model.output_names
    if not moving.size:
        raise McugenError(f"{output} is the same for every {field.name} in range, so it has no inverse.")
    ways = np.sign(steps[moving])
    if (turns := moving[1:][ways[1:] != ways[:-1]]).size:
        raise McugenError(
            f"The model is not monotone, so it has no inverse: {output} turns at {field.name} = "
            f"{x[turns[0]]:.10g}. {_advice(field, x, turns, turns)}"
        )
    if model.fleet:
        _require_monotone_records(model, field, x)
    return int(ways[0])


def _require_monotone_records(model: Model, field: IntegerField, x: Floats) -> None:
    """A fleet's model is linear in a record's counts, so the worst record is at a corner of their limits."""
    assert model.fleet
    (own,) = model.fleet.outputs
    changes = np.diff(design_of(model, x[:, None]), axis=0) * own.steps
    corners = np.array([changes * own.low, changes * own.high])
    least, most = corners.min(axis=0).sum(axis=1), corners.max(axis=0).sum(axis=1)
    if (doubtful := np.flatnonzero((least < 0) & (most > 0))).size:
        raise McugenError(
            f"The model is not monotone for every record that the header accepts, so it has no inverse: "
            f"{model.output_names[0]} can turn at {field.name} = {x[doubtful[0]]:.10g}. "
            + _advice(field, x, doubtful, doubtful + 1)
        )


def _advice(field: IntegerField, x: Floats, stops: Integers, starts: Integers) -> str:
    """Names the longest stretch of x that is left. Each ends at a stop, and the next begins at a start."""
    stretches = zip(x[[0, *starts]].tolist(), x[[*stops, -1]].tolist(), strict=True)
    low, high = max(stretches, key=lambda ends: ends[1] - ends[0])
    if low >= high:
        return "Fit a simpler model."
    narrower = quoted(f"{field.name}={low:.10g}:{high:.10g}")
    return f"Fit a simpler model, or keep to where it goes one way: --input {narrower}"


def _threshold(
    macro: str, value: Fraction, program: FixedProgram, readings: range, dip: int, output: IntegerField
) -> Threshold:
    """Refuses a value that the answers do not cross within the input's range."""
    level = math.ceil(value / output.step)
    start, end = (_answer(program, reading) for reading in (readings[0], readings[-1]))
    reading = _first_reading(program, readings, level, dip) if level >= start else None
    if reading is None:
        raise McugenError(
            f"No reading in range crosses the threshold {ctext.figure(value)}: {output.name} goes from "
            f"{ctext.figure(start * output.step)} to {ctext.figure(end * output.step)}. "
            "Change the threshold, or widen the range with --input."
        )
    return Threshold(macro, value, level, reading)


def _answer(program: FixedProgram, reading: int) -> int:
    return int(program.predict(np.array([[reading]]))[0][0, 0])


def _first_reading(program: FixedProgram, readings: range, level: int, dip: int) -> int | None:
    """No reading before one whose answer is over `dip` below the level can reach it. The rest are tried."""
    start = bisect_left(readings, True, key=lambda reading: _answer(program, reading) >= level - dip)
    for x, y in dips.answers(program, readings[start:]):
        for reading in x[y >= level][:1]:
            return int(reading)
    return None
