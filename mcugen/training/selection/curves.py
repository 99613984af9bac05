"""The candidates of `--model curve`: through the points of an exact table, or smoothing noisy readings."""

from dataclasses import replace

import numpy as np

from mcugen import limits
from mcugen.errors import McugenError
from mcugen.model import formula
from mcugen.support.arrays import Floats
from mcugen.support.terminal import listing
from mcugen.training.dataset import Dataset, Rows
from mcugen.training.dataset.transform import Transform
from mcugen.training.estimators.scaling import feature_values
from mcugen.training.estimators.splines import Interpolant, Smoother
from mcugen.training.folds import Folds
from mcugen.training.selection.selector import Candidate, Selector
from mcugen.training.selection.soundness import FEW_POINTS

FEWEST_POINTS = 3
_PIECES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
_POINTS_PER_COEFFICIENT = 1.5


def require_curve(dataset: Dataset, exact: bool) -> None:
    features, name = dataset.roles.features, dataset.inputs[0].name
    if len(features) != 1 or len(dataset.inputs) != 1:
        shown = listing(map(formula.show, features))
        raise McugenError(f"A curve has one input, and here there are {shown}. Choose with --features.")
    if exact:
        limits.check(dataset.count, limits.KNOTS, "points in an exact curve")
    rows = dataset.rows if exact else dataset.sample
    firsts = np.unique(feature_values(features, rows.x), return_index=True)[1]
    if len(firsts) < FEWEST_POINTS:
        raise McugenError(
            f"Too few points for a curve: it needs {FEWEST_POINTS} values of {name}, and has {len(firsts)}, "
            f"at {dataset.table.places(rows.index[firsts])}. Add rows, or fit a line with --model linear."
        )
    if exact and len(doubled := _with_two_answers(rows)):
        same = doubled.take(doubled.x[:, 0] == doubled.x[0, 0])
        target = dataset.roles.targets[int(np.ptp(same.y, axis=0).argmax())]
        raise McugenError(
            f"{name} = {same.x[0, 0]:.10g} has more than one {target}, "
            f"at {dataset.table.places(same.index)}. "
            "An exact table has one answer for each reading. Correct or remove a row, or leave out --exact."
        )


def best_curve(
    dataset: Dataset, folds: Folds, transform: Transform, relative: bool = False, exact: bool = False
) -> Candidate:
    """With `exact`, the rows are an exact table whatever they look like."""
    features = dataset.roles.features
    through = [
        Interpolant(features=features, transform=transform, relative=relative, slopes=slopes, exact=True)
        for slopes in ("pchip", "filtered")
    ]
    selector = Selector(folds, relative)
    if exact or (folds.exact and dataset.count <= limits.KNOTS and not _with_two_answers(dataset.rows)):
        return selector.choose(through)

    x = feature_values(features, folds.rows.x)[:, 0]
    points = min(folds.conditions, len(np.unique(x)))
    shapes = [(1, 1), (1, 2), *((pieces, 3) for pieces in _PIECES)]
    carried = [shape for shape in shapes if sum(shape) <= max(2, points / _POINTS_PER_COEFFICIENT)]
    smoother = Smoother(features=features, transform=transform, relative=relative, pieces=1)
    for monotone in True, False:
        selector.choose(
            replace(smoother, pieces=n, degree=degree, monotone=monotone) for n, degree in carried
        )
    if 2 * points <= len(x) or points <= FEW_POINTS:  # means have averaged the noise, or no smoother fits
        edges = None if folds.levels is None else _edges(x, folds)
        selector.choose(replace(each, edges=edges, exact=False) for each in through)
    return selector.winner


def _edges(x: Floats, folds: Folds) -> Floats:
    """The readings halfway between the levels' means."""
    assert folds.levels is not None
    levels = np.unique(folds.levels, return_inverse=True)[1]
    means = np.sort(np.bincount(levels, x) / np.bincount(levels))
    return (means[1:] + means[:-1]) / 2


def _with_two_answers(rows: Rows) -> Rows:
    _, firsts, reading = np.unique(rows.x[:, 0], return_index=True, return_inverse=True)
    return rows.take(np.isin(reading, reading[(rows.y != rows.y[firsts][reading]).any(axis=1)]))
