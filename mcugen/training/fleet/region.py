"""Where a pilot run was calibrated, and the readings that units within its limits give there."""

import itertools
import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from mcugen.lower.domain import reach
from mcugen.model import Model, formula
from mcugen.model.calibration import fleet_of
from mcugen.model.fleet import Region, rounded
from mcugen.model.unit_fits import Units, design_of
from mcugen.spec.options import InputRequest
from mcugen.spec.ranges import choose_spans, resolution, short_of_faults
from mcugen.support.arrays import Floats
from mcugen.support.decimals import power_of_ten

_FEWEST_POINTS = 48
_OUTWARD = np.geomspace(1e-3, 1, 128)  # in spans of the pilot's readings. A tiny pilot's limits have no end


def measured_region(model: Model, x: Floats, y: Floats, units: Units) -> Region:
    """From the rows of the pilot's good units. `y` is each row's answer by its own unit's fit."""
    sensing = {j for k, j in enumerate(_strongest_inputs(model, x)) if _varies_more(x[:, j], y[:, k], units)}
    rows = np.hstack([x, y])
    conditions = np.delete(rows, sorted(sensing), axis=1)
    count = max(_FEWEST_POINTS, 2 * len(fleet_of(model)[0].moments))
    return Region(points=rounded(rows[_spread_out(conditions, count)]), sensing=tuple(sorted(sensing)))


def region_of(model: Model) -> Region:
    """A model file of format 2 has none. Its pilot is taken to have filled its inputs' and targets' spans."""
    if region := fleet_of(model)[0].region:
        return region
    levels = np.array([np.linspace(each.min, each.max, 5) for each in model.inputs]).T
    picks = np.random.default_rng(0).integers(len(levels), size=(4 * _FEWEST_POINTS, len(model.inputs)))
    x = np.take_along_axis(levels, np.unique(picks, axis=0), axis=0)
    y = np.clip(model.scores(x), *np.array([(each.min, each.max) for each in model.outputs]).T)
    rows = np.hstack([x, y])[np.isfinite(y).all(axis=1)]
    return Region(points=rounded(rows), sensing=tuple(sorted(set(_strongest_inputs(model, x)))))


def _strongest_inputs(model: Model, x: Floats) -> list[int]:
    """For each output, the input that moves the nominal unit's answer most."""
    x = x[:: len(x) // 1000 + 1]
    answers, effects = model.scores(x), []
    for j, column in enumerate(model.inputs):
        held = x.copy()
        held[:, j] = column.mean
        effects.append(np.nan_to_num(abs(model.scores(held) - answers)).mean(axis=0))
    return list(map(int, np.argmax(effects, axis=0)))


def _varies_more(reading: Floats, target: Floats, units: Units) -> bool:
    """Whether the line sets the target and reads this input, as for a sensor. For a DAC it is the reverse."""

    def spread_of_ends(values: Floats) -> float:
        shares = (values - values.min()) / (np.ptp(values) or 1)
        present = units.sizes > 0
        return float(units.largest(shares)[present].std() + units.largest(1 - shares)[present].std())

    return spread_of_ends(reading) > spread_of_ends(target)


def _spread_out(rows: Floats, count: int) -> list[int]:
    """Farthest-point sampling, which takes the corners first and then fills in."""
    widths = np.ptp(rows, axis=0)
    scaled = (rows - rows.mean(axis=0)) / np.where(widths > 0, widths, 1)
    chosen = [int((scaled**2).sum(axis=1).argmax())]
    distance = np.full(len(rows), math.inf)
    while len(chosen) < count:
        distance = np.minimum(distance, ((scaled - scaled[chosen[-1]]) ** 2).sum(axis=1))
        if not distance.any():
            break
        chosen.append(int(distance.argmax()))
    return chosen


def accepted_ranges(
    model: Model, requests: Sequence[InputRequest], shipped: Sequence[tuple[float, float]]
) -> tuple[tuple[float, float], ...]:
    """A header's usual ranges, widened to hold shipped units and any unit within the limits.

    An end that --input gives is taken as it is.
    """
    ranges = {
        name: (float(low), float(high))
        for name, (low, high) in zip(model.input_names, choose_spans(model, requests), strict=True)
    }
    sensing = region_of(model).sensing
    for (j, column), (side, outward) in itertools.product(enumerate(model.inputs), enumerate((-1, 1))):
        if (requests[j].low, requests[j].high)[side] is not None:
            continue
        wanted = [shipped[j][side]] if shipped else []
        if j in sensing:
            furthest, step = Fraction(_furthest_reading(model, j, outward)), resolution(column) or Fraction(1)
            wanted.append(float(short_of_faults(column, requests[j], outward, furthest, step)))
        for end in wanted:
            low, high = ranges[column.name]
            wider = {**ranges, column.name: (low, max(high, end)) if side else (min(low, end), high)}
            shaped = (tree for tree in model.body.formulas if not isinstance(tree, formula.Column))
            if all(reach(tree, wider) for tree in shaped):
                ranges = wider
    return tuple(ranges.values())


def _furthest_reading(model: Model, j: int, outward: int) -> float:
    """Moves each of the region's points along one input, until no unit within the limits could be there."""
    fleet, column = fleet_of(model)[0], model.inputs[j]
    x, y = np.hsplit(np.array(region_of(model).points), [len(model.inputs)])
    moved = np.repeat(x[:, None], len(_OUTWARD), axis=1)
    moved[:, :, j] += outward * _OUTWARD * (column.max - column.min)
    design = design_of(model, moved.reshape(-1, x.shape[1])).reshape(*moved.shape[:2], -1)
    defined = np.isfinite(design).all(axis=2)
    possible = defined.copy()
    for own, target in zip(fleet.outputs, model.in_form(y).T, strict=True):
        low, high = np.multiply([own.low, own.high], own.steps)
        with np.errstate(all="ignore"):
            possible &= abs(design @ (low + high) / 2 - target[:, None]) <= abs(design) @ (high - low) / 2
    # The first step that is impossible still counts: the end lies between it and the one before.
    reached = defined & (np.cumsum(~possible, axis=1) - ~possible == 0)
    furthest = np.max(outward * moved[:, :, j], where=reached, initial=(outward * x[:, j]).max())
    grid = max(power_of_ten(column.max - column.min) / 1000, 1 if column.decimals == 0 else 0)
    return float(outward * math.ceil(furthest / grid) * grid)
