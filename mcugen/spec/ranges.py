"""The range of each input: the data's span, widened as far as is safe."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from mcugen.errors import McugenError
from mcugen.ir.graph import Span
from mcugen.lower.domain import reach, require_reach
from mcugen.model import Input, Model, formula
from mcugen.spec.options import InputRequest
from mcugen.support.arrays import Floats
from mcugen.support.decimals import power_of_ten

_WIDENING = 0.25
_OVERSHOOT = 0.1  # of the target's span: how far a curve may run on beyond the data
_SETBACK = 0.01  # the same: how far it may go back where other inputs matter too
_LARGE_PILOT = 20  # units
_UNIPOLAR = 2**16 - 1
_RAILS = [2**width - 1 for width in (8, 10, 12, 14, 15, 16, 18, 20, 22, 23, 24)]


def resolution(column: Input) -> Fraction | None:
    if column.step:
        return Fraction(column.step)
    return None if column.decimals is None else Fraction(1, 10**column.decimals)


def choose_spans(model: Model, requests: Sequence[InputRequest]) -> list[Span]:
    spans = [
        (
            Fraction(repr(column.min)) if request.low is None else request.low,
            Fraction(repr(column.max)) if request.high is None else request.high,
        )
        for column, request in zip(model.inputs, requests, strict=True)
    ]
    for column, request, (low, high) in zip(model.inputs, requests, spans, strict=True):
        if low > high or (request.low is not None and request.low == request.high):
            raise McugenError(f"The range of {column.name}, {float(low):g} to {float(high):g}, is empty.")
    require_defined(model, spans)
    return _widened(model, requests, spans)


def _widened(model: Model, requests: Sequence[InputRequest], spans: list[Span]) -> list[Span]:
    """Moves each end that was not given, one at a time, as far out as is safe."""
    ranges = _as_ranges(model, spans)
    shaped = [tree for tree in model.body.formulas if not isinstance(tree, formula.Column)]
    curved = not model.classes and not model.body.straight
    # The next unit may well read beyond a few others, at the same values of the target.
    curved &= not (model.fleet and model.fleet.fewest_units < _LARGE_PILOT)
    curved |= any(model.inverses)
    widening = max(_WIDENING, model.widening or 0)
    for j, (column, request) in enumerate(zip(model.inputs, requests, strict=True)):
        width = column.max - column.min or 4 * max(abs(column.max) * _WIDENING, 1.0)
        grid = max(power_of_ten(width) / 1000, resolution(column) or Fraction(0))
        step = 1 if request.step == 1 else resolution(column) or grid
        ends = list(spans[j])
        for side, outward in enumerate((-1, 1)):
            if (request.low, request.high)[side] is None and not model.is_reference:
                trees = [tree for tree in shaped if column.name in formula.columns(tree)]
                room = _room_in_domain(trees, ranges, column.name, side, outward * 2 * widening * width) / 2
                room = _room_on_curve(model, j, float(ends[side]), room) if curved else room
                wide = outward * ((outward * ends[side] + Fraction(abs(room))) // grid * grid)
                wide = short_of_faults(column, request, outward, wide, Fraction(step))
                ends[side] = outward * max(outward * wide, outward * ends[side])
                ranges[column.name] = float(ends[0]), float(ends[1])
        spans[j] = ends[0], ends[1] if ends[1] > ends[0] else ends[0] + grid
    return spans


def require_defined(model: Model, spans: Sequence[Span]) -> None:
    ranges = _as_ranges(model, spans)
    for tree in model.body.formulas:
        if not isinstance(tree, formula.Column):
            require_reach(tree, ranges)


def _as_ranges(model: Model, spans: Sequence[Span]) -> dict[str, tuple[float, float]]:
    return {
        name: (float(low), float(high)) for name, (low, high) in zip(model.input_names, spans, strict=True)
    }


def _room_in_domain(
    trees: Sequence[formula.Formula],
    ranges: dict[str, tuple[float, float]],
    name: str,
    side: int,
    most: float,
) -> float:
    """How far one end can move, up to `most`, while every formula stays defined."""

    def defined(room: float) -> bool:
        low, high = ranges[name]
        moved = {**ranges, name: (low, high + room) if side else (low + room, high)}
        return all(reach(tree, moved) for tree in trees)

    if defined(most):
        return most
    good, bad = 0.0, most
    for _ in range(24):
        middle = (good + bad) / 2
        good, bad = (middle, bad) if defined(middle) else (good, middle)
    return good


def _room_on_curve(model: Model, j: int, end: float, most: float) -> float:
    """How far one end can move, other inputs being typical, before the model turns or leaves its span."""
    rooms = most * np.arange(65) / 64
    x = np.tile([column.mean for column in model.inputs], (len(rooms), 1))
    x[:, j] = end + rooms
    y = model.scores(x)
    low, high = np.array([(output.min, output.max) for output in model.outputs]).T
    slack = (high - low) * _OVERSHOOT
    within = ((y >= np.minimum(low, y[0]) - slack) & (y <= np.maximum(high, y[0]) + slack)).all(axis=1)
    steps = len(rooms) - 1 if within.all() else max(int(within.argmin()) - 1, 0)
    onward = y[: steps + 1] * _direction(model, j, end, float(rooms[1]))  # rising, while it keeps its way
    allowed = (high - low) * (_SETBACK if len(model.inputs) > 1 else 1e-9)
    for step, k in np.argwhere(np.maximum.accumulate(onward) - onward > allowed)[:1]:
        steps = max(int(onward[:step, k].argmax()) - 1, 0)  # the turn is within a step of the highest
    return float(rooms[steps])


def _direction(model: Model, j: int, end: float, step: float) -> Floats:
    """Whether each output rises (1) or falls (-1) as an input leaves the data at this end."""
    column = model.inputs[j]
    x = np.tile([each.mean for each in model.inputs], (3, 1))
    x[:, j] = end, end - step / 16, column.min if step > 0 else column.max
    here, just_inside, far_end = model.scores(x)
    spans = np.array([output.max - output.min for output in model.outputs])
    # A target that runs from end to end is monotone, though the model may have turned already.
    monotone = np.abs(here - far_end) > (1 - _OVERSHOOT) * spans
    signs: Floats = np.sign(np.where(monotone, here - far_end, here - just_inside))
    return signs


def _fault_codes(column: Input, request: InputRequest) -> list[Fraction]:
    """What a failed sensor reads: the declared missing values, and the rails of an open or shorted one."""
    codes = [Fraction(repr(code)) for code in column.missing if math.isfinite(code)]
    counts = column.decimals == 0 or request.step == 1  # the rows may be means of counts
    if counts and column.min >= 0:
        codes += [Fraction(rail) for rail in _RAILS if rail > column.max]
        if column.max <= _UNIPOLAR:  # for a bridge's or a delta-sigma converter, zero is mid-scale
            codes.append(Fraction(0))
    return codes


def short_of_faults(
    column: Input, request: InputRequest, outward: int, end: Fraction, step: Fraction
) -> Fraction:
    """`end`, or else the last whole step before a fault code that lies between it and the data."""
    last = outward * Fraction(repr(column.max if outward > 0 else column.min))
    codes = (outward * code for code in _fault_codes(column, request))
    passed = [code for code in codes if last < code <= outward * end]
    return outward * (math.ceil(min(passed) / step) - 1) * step if passed else end


def field_span(column: Input, request: InputRequest, span: Span, step: Fraction) -> Span:
    """An input's range in whole steps. A default end is not rounded onto a fault code, if the data allows."""
    ends = list(snapped(span, step))
    for side, (outward, asked, last) in enumerate(
        ((-1, request.low, column.min), (1, request.high, column.max))
    ):
        short = short_of_faults(column, request, outward, ends[side], step)
        if asked is None and outward * short >= outward * Fraction(repr(last)):
            ends[side] = short
    return ends[0], ends[1]


def snapped(span: Span, step: Fraction) -> Span:
    """Outward, to whole steps."""
    return math.floor(span[0] / step) * step, math.ceil(span[1] / step) * step
