"""Two faults of a model of one input that cross-validation does not show.

It may turn round between the rows, where no error is measured. Or it may miss a few clean points by far:
without one of so few, a curve through the others misses too, so their errors look alike.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mcugen.support.arrays import Floats
from mcugen.training.dataset import Rows
from mcugen.training.estimators.base import Fit
from mcugen.training.folds import Folds

FEW_POINTS = 16
_STATIONS, _STEPS = 40, 16  # readings of the rows, and steps from each to the next
_UNNOTICED = 1e-3  # of the target's span
_NO_NOISE = 0.04  # of the target's standard deviation: no calibration that never steps back scatters so far


class Reversal(NamedTuple):
    target: int
    rises: bool  # the way that the rows go
    readings: Floats  # where the model turns round, and where it has gone furthest back
    answers: Floats


def is_sound(fit: Fit, folds: Folds) -> bool:
    if folds.classes or fit.rows.x.shape[1] > 1:
        return True
    return not reversal(fit.rows, fit.predict) and not _misses_its_points(fit, folds)


def reversal(rows: Rows, predict: Callable[[Floats], Floats]) -> Reversal | None:
    """A model may step back about as far as its rows do, by noise or over a real peak, and no further."""
    if rows.x.shape[1] > 1 or len(rows) < 3:
        return None
    stations = np.unique(np.quantile(rows.x, np.linspace(0, 1, _STATIONS), method="nearest"))
    steps = np.arange((len(stations) - 1) * _STEPS + 1) / _STEPS
    probes = np.interp(steps, np.arange(len(stations)), stations)
    (way, own), answers = _direction(rows), predict(probes[:, None])
    onward = np.nan_to_num(way * answers, nan=-1e300, posinf=1e300, neginf=-1e300)
    back = _setbacks(onward)
    for k in np.flatnonzero(back.max(axis=0) > 1.5 * own + _UNNOTICED * np.ptp(rows.y, axis=0))[:1]:
        end = int(back[:, k].argmax())
        ends = [int(onward[:end, k].argmax()), end]
        return Reversal(int(k), bool(way[k] > 0), probes[ends], answers[ends, k])
    return None


def _misses_its_points(fit: Fit, folds: Folds) -> bool:
    rows = fit.rows
    if folds.conditions > FEW_POINTS or _direction(rows)[1].any():
        return False
    point = np.arange(len(rows)) if folds.levels is None else np.unique(folds.levels, return_inverse=True)[1]
    misses = np.nan_to_num(fit.fitted - rows.y) / rows.y.std(axis=0)
    means = np.column_stack([np.bincount(point, each) for each in misses.T]) / np.bincount(point)[:, None]
    bias, scatter = (np.sqrt(np.mean(each**2)) for each in (means, misses - means[point]))
    return bool(bias > max(_NO_NOISE, 3 * scatter))


def _direction(rows: Rows) -> tuple[Floats, Floats]:
    """For each target: 1 if it rises with the input or -1 if it falls, and how far it ever steps back."""
    y = rows.y[np.argsort(rows.x[:, 0], kind="stable")]
    falls, rises = (_setbacks(way * y).max(axis=0) for way in (1, -1))
    return np.where(falls <= rises, 1.0, -1.0), np.minimum(falls, rises)


def _setbacks(y: Floats) -> Floats:
    """How far each value lies below the highest before it."""
    return np.maximum.accumulate(y, axis=0) - y
