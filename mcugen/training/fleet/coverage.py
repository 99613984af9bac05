"""How far off a unit may be, and what it would read, wherever the pilot run was calibrated."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from mcugen.model import Model
from mcugen.model.calibration import fleet_of
from mcugen.model.fleet import Coefficients, Region
from mcugen.model.unit_fits import Fits, design_of, prior_rows
from mcugen.support.arrays import Floats
from mcugen.support.decimals import roughly

_ESCAPES = 0.01  # the share of units that may be further off than their bound, somewhere in the region
_PRIOR_ESCAPES = 1e-4  # the same for the prior. It is far smaller, to leave room for a lot unlike the pilot
_NEWTON_STEPS = 6
_NUDGE = 1e-5  # of an input's span
_SOLVED = 1e-4  # of a target's span
_BATCH_CELLS = 1 << 20
_NARROWEST_GAP = 0.1  # of a column's span, to be called uncovered


@dataclass(frozen=True)
class Coverage:
    """Each array has a row for each unit."""

    bound: Floats  # on each output's error, at its worst in the region and in the target's units
    doubt: Floats  # each output's standard deviation at its worst, over that of one reading
    worst_at: Floats  # for each output: the inputs and targets where the bound is
    lowest: Floats  # each input's least reading in the region
    highest: Floats


def coverage(model: Model, region: Region, fits: list[Fits]) -> Coverage:
    count = len(fits[0].theta)
    size = max(1, _BATCH_CELLS // (len(region.points) * fits[0].theta.shape[1]))
    with np.errstate(all="ignore"):
        parts = [_batch(model, region, fits, slice(start, start + size)) for start in range(0, count, size)]
    return Coverage(*map(np.concatenate, zip(*parts, strict=True)))


def _batch(model: Model, region: Region, fits: list[Fits], units: slice) -> tuple[Floats, ...]:
    fleet = fleet_of(model)[0]
    x, y = np.hsplit(np.array(region.points), [len(model.inputs)])
    fitted = model.in_form(y)
    readings = _own_readings(model, region, x, fitted, np.stack([fit.theta[units] for fit in fits], axis=2))
    design = _design(model, readings)
    margins, doubts = zip(
        *(
            _margin(design, fit.covariance[units], own, fleet.units)
            for fit, own in zip(fits, fleet.outputs, strict=True)
        ),
        strict=True,
    )
    margin = np.stack(margins, axis=2)
    ends = [model.answers((fitted + sign * margin).reshape(-1, len(fits))) for sign in (-1, 1)]
    errors = np.nan_to_num(abs(np.reshape(ends, (2, *margin.shape)) - y), nan=np.inf).max(axis=0)
    worst = errors.argmax(axis=1)
    worst_at = np.concatenate([np.take_along_axis(readings, worst[:, :, None], axis=1), y[worst]], axis=2)
    return errors.max(axis=1), np.max(doubts, axis=2).T, worst_at, readings.min(axis=1), readings.max(axis=1)


def _design(model: Model, readings: Floats) -> Floats:
    return design_of(model, readings.reshape(-1, readings.shape[2])).reshape(*readings.shape[:2], -1)


def _own_readings(model: Model, region: Region, x: Floats, fitted: Floats, theta: Floats) -> Floats:
    """What each unit would read at each point, by Newton's method. Failing that, the pilot's reading."""
    pilot = np.tile(x, (len(theta), 1, 1))
    if not (sensing := list(region.sensing)):
        return pilot
    widths = np.array([each.max - each.min for each in model.inputs])
    spans = np.ptp(fitted, axis=0) + np.finfo(np.float64).tiny
    readings = pilot.copy()
    for _ in range(_NEWTON_STEPS):
        answers = _design(model, readings) @ theta
        nudged = [_design(model, readings + _NUDGE * each) @ theta for each in np.diag(widths)[sensing]]
        slopes = np.nan_to_num((np.stack(nudged, axis=3) - answers[..., None]) / _NUDGE / spans[:, None])
        miss = np.nan_to_num((fitted - answers) / spans)[..., None]
        normal = slopes.mT @ slopes + _SOLVED**2 * np.eye(len(sensing))
        readings[:, :, sensing] += np.linalg.solve(normal, slopes.mT @ miss)[..., 0] * widths[sensing]
    # With more outputs than sensing inputs, the nearest reading is the answer, though it is no solution.
    before, after = (
        np.linalg.norm((_design(model, each) @ theta - fitted) / spans, axis=2) for each in (pilot, readings)
    )
    found = after <= (_SOLVED if len(sensing) == len(spans) else before)
    return np.where(found[..., None], readings, pilot)


def _margin(design: Floats, covariance: Floats, own: Coefficients, units: int) -> tuple[Floats, Floats]:
    """At each point: the bound on the fitted value's error, and its standard deviation over the noise's.

    The variance has two parts: the readings' noise, and what the points leave to the prior. The pilot only
    estimated both, so each gets Student's t. The noise's escapes are shared among the coefficients.
    """
    influence = design @ covariance
    variance = abs((influence * design).sum(axis=2))
    assumed = ((influence @ prior_rows(own, units).T) ** 2).sum(axis=2)
    count = np.count_nonzero(np.less(own.low, own.high))
    of_noise = special.stdtrit(own.freedom or units, 1 - _ESCAPES / (2 * count))
    of_prior = special.stdtrit(max(units - count, 1), 1 - _PRIOR_ESCAPES / 2)
    margin = own.noise * np.sqrt(of_noise**2 * abs(variance - assumed) + of_prior**2 * assumed)
    return margin, np.sqrt(variance)


def uncovered(model: Model, region: Region, rows: Floats, worst_at: Floats | None) -> str:
    """The part of the region that a unit's rows miss: their widest gap, around `worst_at` if known."""
    names, points = [*model.input_names, *model.output_names], np.array(region.points)
    gaps = []
    for j in sorted(set(range(len(names))) - set(region.sensing)):
        low, high = points[:, j].min(), points[:, j].max()
        edges = np.sort(np.clip([low, *rows[:, j], high], low, high))
        # A point covers as far as halfway to the next, so a gap between two counts half.
        weights = np.array([1, *[0.5] * (len(rows) - 1), 1]) * np.diff(edges) / (high - low or 1)
        if worst_at is not None:
            distance = np.minimum(worst_at[j] - edges[:-1], edges[1:] - worst_at[j]) / (high - low or 1)
            at_an_end = np.isin(np.arange(len(weights)), [0, len(rows)]) & (distance >= 0)
            weights = np.where(at_an_end, weights, np.maximum(distance, 0))
        i = int(weights.argmax())
        gaps.append((weights[i], f"{names[j]} from {edges[i]:.6g} to {edges[i + 1]:.6g}"))
    width, gap = max(gaps)
    if width >= _NARROWEST_GAP or worst_at is None:
        return f"They do not cover {gap}: measure there."
    place = ", ".join(f"{name} {roughly(value, 4)}" for name, value in zip(names, worst_at, strict=True))
    return f"That is at {place}: measure there, or take more readings."
