"""Which rows the others contradict. `python -m benchmarks.trial` counts the misses and the false alarms."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mcugen.data import cells
from mcugen.support.arrays import Flags, Floats
from mcugen.support.decimals import roughly
from mcugen.training.bad_rows import systems
from mcugen.training.bad_rows.deletion import Deletion, System, deletions
from mcugen.training.bad_rows.systems import Regression
from mcugen.training.dataset import Dataset, Rows
from mcugen.training.dataset.rows import join
from mcugen.training.estimators.linear import LeastSquares
from mcugen.training.folds import Folds
from mcugen.training.selection.selector import Selector
from mcugen.training.selection.shapes import ShapeSearch, every_shape

_GROSS = 7  # standard deviations, where the other rows are many
_MATERIAL = 1  # standard deviations of the noise: how far a row must move the answers by itself
_MOST_ROWS, _MOST_SHARE = 30, 1 / 5  # more than this are no exceptions
_FEW_ROWS, _BEST_MODELS = 40, 6
_WIDE_GAP = 8  # the variance of what the other rows say of a row, over the noise's
_FAR = 10  # times a column's interquartile range
_MOST_TERMS = 300
_SEARCHED_ROWS = 1000


@dataclass(frozen=True)
class BadRow:
    index: int  # in the table
    reading: str  # as --keep names it: COLUMN=VALUE
    contradiction: str  # in words


def find_bad_rows(dataset: Dataset, polynomial: LeastSquares, spelled_out: bool) -> list[BadRow]:
    """Those that the others contradict, if any of them changes the answers materially.

    `spelled_out` says that `polynomial` is the model itself, and no mere start for a search.
    """
    if len(polynomial.terms) > _MOST_TERMS:
        polynomial, spelled_out = polynomial.straightened(), False
        if len(polynomial.terms) > _MOST_TERMS:
            return []
    rows = _with_far_rows(dataset)
    share = len(rows) / dataset.count  # a row moves the fit of a sample further than that of all the rows
    if dataset.roles.unit:
        # A row moves the nominal unit by a share of what it moves its own. --robust cleans each unit's fit.
        robust, found = polynomial.options.robust, []
        for each in systems.fleet(polynomial, dataset):
            found.append(_contradicted([each], dataset.rows, 1 if robust else 1 / len(each.parts)))
        rows = dataset.rows
    elif not dataset.roles.targets:
        found = [_contradicted([systems.ellipsoid(dataset, rows)], rows, share)]
    else:
        targets = range(len(dataset.roles.targets))
        found = [_of_a_regression(dataset, polynomial, spelled_out, rows, k) for k in targets]
    bad = {row.index: row for each in found if each for row in _described(dataset, rows, each)}
    return [bad[index] for index in sorted(bad)]


def _of_a_regression(
    dataset: Dataset, polynomial: LeastSquares, spelled_out: bool, rows: Rows, target: int
) -> Deletion | None:
    own, share = systems.regression(polynomial, rows, target), len(rows) / dataset.count
    if spelled_out and not _moves(own, rows, share):
        return None
    others = [systems.regression(each, rows, target) for each in every_shape(dataset, polynomial)]
    if not (found := _contradicted([own, *others], rows, share)) or len(dataset.inputs) == 1:
        return found
    # Those shapes bend one input alone. Before a row is blamed, search for a law that bends several.
    selector = Selector(Folds.of(dataset).thinned(_SEARCHED_ROWS))
    ShapeSearch(dataset, selector, polynomial.straightened()).shapes()
    laws = [each.estimator for each in selector.candidates if isinstance(each.estimator, LeastSquares)]
    return _contradicted(
        [own, *others, *(systems.regression(each, rows, target) for each in laws)], rows, share
    )


def _with_far_rows(dataset: Dataset) -> Rows:
    """The sample, and the rows that it missed which lie far outside it."""
    sample = dataset.sample
    columns = np.hstack([sample.x, sample.y])
    low, high = columns.min(axis=0) - np.ptp(columns, axis=0), columns.max(axis=0) + np.ptp(columns, axis=0)
    inputs, targets = dataset.readings, dataset.targets
    if (np.append(inputs.low, targets.low) >= low).all() and (
        np.append(inputs.high, targets.high) <= high
    ).all():
        return sample
    far = []
    for rows in dataset.chunks("Looking for bad rows"):
        values = np.hstack([rows.x, rows.y])
        far.append(rows.take(np.flatnonzero(((values < low) | (values > high)).any(axis=1))[:_MOST_ROWS]))
    both = join([sample, join(far).take(slice(_MOST_ROWS))])
    return both.take(np.argsort(both.index))


def _fits(system: System, rows: Rows) -> Iterator[Deletion]:
    """Two glitches far from the other rows pull the fit to themselves, so those also go out first."""
    most = min(_MOST_ROWS, max(1, int(_MOST_SHARE * (len(rows) - 4))))
    yield from deletions(system, most)
    if 1 < (far := _far(rows)).sum() <= most:
        yield from deletions(system, most, far)


def _far(rows: Rows) -> Flags:
    """The rows with a reading far outside the others, and a target that is not."""

    def outside(columns: Floats) -> Flags:
        lower, upper = np.quantile(columns, [0.25, 0.75], axis=0)
        reach = np.where(upper > lower, _FAR * (upper - lower), np.inf)
        return np.asarray(((columns < lower - reach) | (columns > upper + reach)).any(axis=1))

    return outside(rows.x) & ~outside(rows.y)


def _moves(system: System, rows: Rows, share: float) -> bool:
    """Whether any one row changes this model's answers materially. If none does, nothing need be judged."""
    return any(share * fit.influence.max() > _MATERIAL for fit in _fits(system, rows))


def _contradicted(explanations: Sequence[System], rows: Rows, share: float) -> Deletion | None:
    """The fit without the bad rows, if one explains the rest far better than any explains them all."""
    with_all = [fit for system in explanations for fit in deletions(system, 0)]
    whole = min((fit.noise for fit in with_all), default=0.0)
    if len(rows) > _FEW_ROWS and len(explanations) > _BEST_MODELS:
        explanations = _likeliest(explanations, with_all, rows)
    fits = (fit for system in explanations for fit in _fits(system, rows) if fit.out.any())
    convincing = (fit for fit in fits if _convinces(fit, whole, rows, share))
    return min(convincing, key=lambda fit: fit.noise * (1 + 3 / fit.spare), default=None)


def _likeliest(explanations: Sequence[System], with_all: list[Deletion], rows: Rows) -> list[System]:
    """The first system, and the few that fit most rows best once its suspects are out. This saves time."""
    suspects = min(_fits(explanations[0], rows), key=lambda fit: fit.noise, default=None)
    fits = with_all
    if suspects and suspects.out.any():
        fits = [fit for system in explanations[1:] for fit in deletions(system, 0, suspects.out)]
    best = sorted(fits, key=_median_error)[:_BEST_MODELS]
    # Over decades, the median sees only the small rows, and passes over the model that fits them all.
    best += sorted(fits, key=lambda fit: fit.noise)[:1]
    return [explanations[0], *(fit.system for fit in best)]


def _median_error(fit: Deletion) -> float:
    return float(np.median(abs(fit.errors - np.median(fit.errors)))) * fit.system.scale


def _convinces(fit: Deletion, whole: float, rows: Rows, share: float) -> bool:
    """`whole` is the least noise that any model leaves with all the rows in."""
    least, others = fit.deviations[fit.out].min(), fit.deviations[~fit.out]
    # Few rows are quiet by luck, the more so as many models were tried.
    gross = _GROSS * math.exp(3 / _independent_spare(fit, rows))
    if least < gross or share * fit.influence[fit.out].max() < _MATERIAL:
        return False
    gain = fit.spare * ((whole / fit.noise) ** 2 - 1) / fit.out.sum()  # for each row, in the noise's variance
    # One more coefficient takes any model through a far reading, which does not make the reading right.
    if gain < gross**2 and not _far(rows)[fit.out].all():
        return False
    if parts := [each for each in fit.system.parts if fit.out[each].any()]:  # or else the whole unit is noisy
        return all(fit.deviations[each[~fit.out[each]]].max() < _GROSS / 2 for each in parts)
    if least < 2 * others.max():  # they are only the tail of the noise
        return False
    # Where one of them may be a bend, the fit is not to be trusted near it, nor to judge the others.
    return not (isinstance(fit.system, Regression) and _may_be_a_bend(fit, fit.system).any())


def _independent_spare(fit: Deletion, rows: Rows) -> float:
    """Replicates share their set point's error. Where they go out together, count set points, not rows."""
    if not isinstance(fit.system, Regression) or fit.system.parts:
        return fit.spare
    y = rows.y[:, fit.system.column]
    if len(np.unique(y[fit.out])) == fit.out.sum():
        return fit.spare
    return max(0.5, min(fit.spare, len(np.unique(y[~fit.out])) - fit.system.estimator.degree - 1))


def _may_be_a_bend(fit: Deletion, system: Regression) -> Flags:
    """For each row taken out: whether it lies beyond the rest or in a wide gap, where a sensor may bend."""

    def beyond(columns: Floats) -> Floats:
        """In spans of the other rows. It is negative inside them."""
        low, high = columns[~fit.out].min(axis=0), columns[~fit.out].max(axis=0)
        past = np.maximum(low - columns[fit.out], columns[fit.out] - high)
        return np.asarray(np.divide(past, high - low, out=-np.ones_like(past), where=high > low).max(axis=1))

    x, y = beyond(system.rows.x), beyond(system.rows.y[:, [system.column]])
    # A saturated reading is at the end of the others, within its noise. A slipped digit is out of all
    # proportion to the step in the other column.
    slipped = (np.maximum(x, y) > _FAR * np.minimum(x, y).clip(0.1)) & (fit.spare > 3)
    variance = fit.variance[fit.out]
    if system.estimator.relative:  # a row's weight comes from its own target, which may be the mistake
        variance = (
            1 + (variance - 1) * (system.rows.y[:, system.column] / system.expected(fit.errors))[fit.out] ** 2
        )
    in_a_gap = (x < 0) & (variance > _WIDE_GAP)
    return np.asarray(((x > -0.01) & (y >= 0) & ~slipped) | in_a_gap)


def _described(dataset: Dataset, rows: Rows, fit: Deletion) -> Iterator[BadRow]:
    system, names = fit.system, dataset.roles.inputs
    expected: Floats = system.expected(fit.errors) if isinstance(system, Regression) else fit.errors
    for i in np.flatnonzero(fit.out):
        readings = ", ".join(
            f"{name} is {cells.show(float(x))}" for name, x in zip(names[:4], rows.x[i], strict=False)
        )
        if isinstance(system, Regression):
            name, value = dataset.roles.targets[system.column], cells.show(float(rows.y[i, system.column]))
            others = roughly(expected[i], 5) if np.isfinite(expected[i]) else "something else"
            words = f"{name} is {value} where {readings}, and the other rows say {others} there"
        else:
            name, value = names[0], cells.show(float(rows.x[i, 0]))
            words = f"{readings}, which is far off the ellipsoid that the other rows lie on"
        yield BadRow(int(rows.index[i]), f"{name}={value}", words)
