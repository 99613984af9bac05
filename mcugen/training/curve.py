"""`--model curve`: through the points of an exact table, or a smooth curve through noisy readings."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from mcugen import limits
from mcugen.data import Table
from mcugen.data.columns import model_columns
from mcugen.data.statistics import describe_inputs
from mcugen.errors import McugenError
from mcugen.model import FORMAT, Model, Piecewise, Spline, formula
from mcugen.spec.budget import below_scatter
from mcugen.support.arrays import Flags, Floats, Integers
from mcugen.support.progress import progress
from mcugen.support.terminal import listing
from mcugen.training.options import TrainOptions
from mcugen.training.residuals import Misses, Residuals
from mcugen.training.result import Training
from mcugen.training.rows import Chunk, Survey, join
from mcugen.training.splines import Method, Near, Through
from mcugen.training.validation import Validation, choose

_FEWEST_POINTS = 3
_FEWEST_TO_SMOOTH = 10  # points; fewer show noise only by zigzagging closely about a trend
_NO_TREND = 0.25  # of the rows' standard deviation, left over by smoothing
_PIECES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
_POINTS_PER_COEFFICIENT = 1.5
_FOLDS, _CHOOSING_ROWS = 10, 3000
_AS_GOOD = 1.05  # errors within this ratio are a tie
_LACK_OF_FIT = 2  # times the scatter of repeated readings
_LUCK = 4  # over the number of points: how much of the best method's lead may be chance
_CLEAR_LEAD = 2  # by which following rows that zigzag must predict better than smoothing them
_WIDEST_SET_POINT, _WIDEST_PAIR = 2.0, 0.1  # of the gap to the next: with many repeats, and with few
_TINY = 1e-300
_ROUNDING = 1.5  # times the error that the table's own digits explain
_NAMED = 5  # rows in a message
_STRAY = 0.1  # the share of an exact table's readings that may repeat by mistake


@dataclass(frozen=True)
class Fitted:
    spline: Spline
    method: Method
    refit: Callable[[Chunk], Spline]  # the same method, on other rows
    exact: bool  # whether it passes through every row
    validation: str
    rows: Chunk  # those that were cross-validated
    guesses: Floats  # for each of them, by a fit that had not seen it


def fit_curve(survey: Survey, options: TrainOptions) -> Training:
    if options.exact:
        limits.check(survey.count, limits.KNOTS, "points in an exact curve")
    validation = choose(survey)
    with progress("Fitting the curve"):
        rows = _all_rows(survey)
        fits = [
            fit_spline(survey, rows, validation, k, options.exact) for k in range(len(survey.rows.targets))
        ]
    errors = [Residuals(survey, k) for k in range(len(fits))]
    for chunk in survey.rows.chunks("Measuring the errors"):
        for each, fit in zip(errors, fits, strict=True):
            each.add(chunk, fit.spline.at(chunk.features[:, 0]))
    unseen = [Misses() for _ in fits]
    for k, fit in enumerate(fits):
        if len(fit.rows):
            unseen[k].add(survey.rows.errors(k, fit.rows.y[:, k], fit.guesses))
    model = Model(
        format=FORMAT,
        kind="curve",
        rows=survey.count,
        inputs=survey.inputs,
        body=Piecewise(feature=formula.show(survey.rows.formulas[0]), splines=tuple(f.spline for f in fits)),
        outputs=tuple(
            each.describe(left if left.rows else None) for each, left in zip(errors, unseen, strict=True)
        ),
        validation=fits[0].validation,
    )
    notes = tuple(_described(name, fit) for name, fit in zip(survey.rows.targets, fits, strict=True))
    return Training(model, options, survey.rows.in_own_units(survey.sample), notes=notes)


def _all_rows(survey: Survey) -> Chunk:
    """Every row, unless there are more than any exact table has."""
    if len(survey.rows.formulas) != 1 or len(survey.inputs) != 1:
        features = listing(map(formula.show, survey.rows.formulas))
        raise McugenError(f"A curve has one input, and here there are {features}. Choose with --features.")
    whole = len(survey.sample) < survey.count <= limits.KNOTS
    rows = join(list(survey.rows.chunks("Reading the table"))) if whole else survey.sample
    firsts = np.unique(rows.features, return_index=True)[1]
    if len(firsts) < _FEWEST_POINTS:
        raise McugenError(
            f"Too few points for a curve: it needs {_FEWEST_POINTS} values of {survey.inputs[0].name}, "
            f"and has {len(firsts)}, at {_places(survey.rows.table, rows.index[firsts])}. "
            "Add rows, or fit a line with --model linear."
        )
    return rows


def fit_spline(survey: Survey, rows: Chunk, validation: Validation, k: int, exact: bool = False) -> Fitted:
    """The curve of target k. With `exact`, the rows are an exact table whatever they look like."""
    every = _Candidates(rows, validation, k, grouped=not exact)
    doubled = _has_two_answers(every.x, every.y)
    few_doubled = len(np.unique(every.x[doubled])) <= max(1, _STRAY * len(np.unique(every.x)))
    if not exact and few_doubled and not every.points and len(rows) == survey.count:
        exact = (_Candidates(rows.take(~doubled), validation, k) if doubled.any() else every).is_exact()
    if exact:
        _require_one_answer(survey, rows.take(doubled), k)
    return every.fitted(every.best_through() if exact else every.best_smooth(), exact)


class _Candidates:
    """The methods that some rows can carry, each cross-validated when it is first asked about."""

    def __init__(self, rows: Chunk, validation: Validation, k: int, grouped: bool = True) -> None:
        self.rows, self.k, self.sample = rows, k, rows.thinned(_CHOOSING_ROWS)
        self.x, self.y = rows.features[:, 0], rows.y[:, k]
        points = validation.points
        self.points = points if grouped and points and _are_apart(self.x, points.of(rows)) else None
        x = self.sample.features[:, 0]
        groups = np.unique(self.points.of(self.sample) if self.points else x, return_inverse=True)[1]
        self.conditions = int(groups.max()) + 1
        if validation.kind == "stretches" or (validation.kind == "set points" and self.points):
            validation = validation.at_most(_FOLDS)
            self.validation, folds = validation.name, validation.fold_of(self.sample)
        else:  # readings in turn, so that each is predicted from its own neighbours
            self.validation = "leave-one-out" if len(x) <= _FOLDS else f"{min(self.conditions, _FOLDS)} folds"
            folds = groups % _FOLDS
        self.folds = [
            (self.sample.take(kept), np.flatnonzero(~kept & (x >= x[kept].min()) & (x <= x[kept].max())))
            for kept in (folds != fold for fold in np.unique(folds))
            if len(np.unique(groups[kept])) >= 2
        ]  # a curve's range ends with its rows, so none is asked about a reading beyond them
        self.held = self.sample.take(np.concatenate([np.empty(0, np.int64), *(at for _, at in self.folds)]))
        self.guesses, self.whole = cache(self._guesses), cache(lambda method: self.fit(method, self.sample))

    def fit(self, method: Method, rows: Chunk) -> Spline:
        groups = self.points.of(rows) if self.points else None
        return method.fit(rows.features[:, 0], rows.y[:, self.k], groups)

    def _guesses(self, method: Method) -> Floats:
        guesses = (self.fit(method, rows).at(self.sample.features[held, 0]) for rows, held in self.folds)
        return np.concatenate([np.empty(0), *guesses])

    def error(self, method: Method, power: int = 2) -> float:
        """On unseen rows: the root mean square, or with a power of 1 the mean size."""
        return _mean_size(self.held.y[:, self.k] - self.guesses(method), power)

    def residual(self, method: Method) -> float:
        return _mean_size(self.sample.y[:, self.k] - self.whole(method).at(self.sample.features[:, 0]))

    def fitted(self, method: Method, exact: bool) -> Fitted:
        refit = partial(self.fit, method)
        return Fitted(
            refit(self.rows), method, refit, exact, self.validation, self.held, self.guesses(method)
        )

    def best_through(self) -> Through:
        return min(Through("pchip"), Through("filtered"), key=self.error)

    def best_near(self) -> Near:
        """The simplest that does about as well as any: one way if the rows are, or if that does as well."""
        one_way = self._simplest(1 if (self.x - self.x.mean()) @ (self.y - self.y.mean()) >= 0 else -1)
        if self.whole(Through("pchip")).is_monotone:
            return one_way
        free = self._simplest(0)
        return one_way if self.error(one_way) <= max(_AS_GOOD, self._tie) * self.error(free) else free

    @property
    def _tie(self) -> float:
        """The ratio of two errors that chance explains."""
        return 1 + _LUCK / self.conditions

    def _simplest(self, direction: int) -> Near:
        curved = [Near(1, 2, direction), *(Near(pieces, 3, direction) for pieces in _PIECES)]
        most = self.conditions / _POINTS_PER_COEFFICIENT
        tried = [Near(1, 1, direction), *(method for method in curved if method.coefficients <= most)]
        good = self._tie * min(map(self.error, tried))
        return next(method for method in tried if self.error(method) <= good)

    def best_smooth(self) -> Method:
        """Few readings, each repeated, may say more through their means than any smoother can."""
        near, through = self.best_near(), self.best_through()
        repeated = self.points or len(self.sample) >= 2 * self.conditions
        return through if repeated and self.residual(near) > _LACK_OF_FIT * self.residual(through) else near

    def is_exact(self) -> bool:
        """Whether the rows show no noise: neither in zigzags, nor in being better predicted by smoothing."""
        turns = _turns(self.whole(Through("pchip")).points[1])
        few = self.conditions < _FEWEST_TO_SMOOTH
        if few and (turns <= 1 or self.residual(self.best_near()) > _NO_TREND * self.y.std()):
            return True
        if turns <= 2 and self.error(Through("pchip")) <= _ROUNDING * self._rounding(Through("pchip")):
            return True  # which spares a long table the search for its best smoothing
        near = self.best_near()
        # How many times better a curve through the points predicts than the smoothed one.
        witnesses = [(Through(slopes), power) for slopes in ("pchip", "filtered", "free") for power in (1, 2)]
        lead = max(self.error(near, power) / (self.error(each, power) or _TINY) for each, power in witnesses)
        if turns > _turns(self.whole(near).at(np.unique(self.x))) + 2:
            return lead > _CLEAR_LEAD
        return lead * _AS_GOOD >= 1 or self.residual(near) <= _ROUNDING * self._rounding(near)

    def _rounding(self, method: Method) -> float:
        """The error that the table's last digits explain, along this method's curve."""
        order, x = np.argsort(self.x), np.unique(self.x)
        slopes = np.gradient(self.whole(method).at(x), x)
        errors = np.hypot(slopes * _rounded_to(self.x[order]), _rounded_to(self.y[order])) / np.sqrt(12)
        return _mean_size(errors)


def _are_apart(x: Floats, groups: Integers) -> bool:
    """Whether groups are repeats of one reading each. A level stretch of a table also shares one answer."""
    places = np.unique(groups, return_inverse=True)[1]
    low, high = np.full(places.max() + 1, np.inf), np.full(places.max() + 1, -np.inf)
    np.minimum.at(low, places, x)
    np.maximum.at(high, places, x)
    order = np.argsort(low + high)
    gaps = low[order][1:] - high[order][:-1]
    nearest = np.minimum([np.inf, *gaps], [*gaps, np.inf])
    widest = _WIDEST_SET_POINT if len(x) >= 4 * len(low) else _WIDEST_PAIR
    return len(low) >= 2 and bool(((high - low)[order] <= widest * nearest).all())


def _turns(y: Floats) -> int:
    """How often values change from rising to falling, or back."""
    steps = np.diff(y)
    return int(np.count_nonzero(np.diff(np.sign(steps[abs(steps) > 1e-9 * np.ptp(y)]))))


def _mean_size(errors: Floats, power: int = 2) -> float:
    return float(np.mean(abs(errors) ** power) ** (1 / power)) if len(errors) else 0.0


def _rounded_to(column: Floats) -> float:
    """The last digit of a column that was rounded. Set points, such as 10, 20 and 50, were not."""
    decimals = describe_inputs(["x"], [column[:, None]])[0].decimals
    if decimals is None:
        return 0.0
    steps = np.rint(abs(np.diff(column)) * 10.0**decimals).astype(np.int64)
    return 10.0**-decimals if np.gcd.reduce(steps) == 1 and np.ptp(steps) else 0.0


def _has_two_answers(x: Floats, y: Floats) -> Flags:
    _, firsts, places = np.unique(x, return_index=True, return_inverse=True)
    return np.isin(places, places[y != y[firsts][places]])


def _require_one_answer(survey: Survey, doubled: Chunk, k: int) -> None:
    if not len(doubled):
        return
    rows = doubled.take(doubled.features[:, 0] == doubled.features[0, 0])
    name, target = survey.inputs[0].name, survey.rows.targets[k]
    raise McugenError(
        f"{name} = {rows.x[0, 0]:.10g} has more than one {target}, "
        f"at {_places(survey.rows.table, rows.index)}. "
        "An exact table has one answer for each reading, so correct or remove a row."
    )


def require_within(model: Model, table: Table, most: float) -> None:
    """Refuse a --max-error that the curve itself misses, and name the rows that are furthest off."""
    for k, output in enumerate(model.outputs):
        if most <= (output.worst or 0):
            values = model_columns(model, table, targets=True)
            errors = np.nan_to_num(abs(model.scores(values[:, 0])[:, k] - values[:, 1 + k]))
            rows = np.argsort(-errors, kind="stable")[: np.count_nonzero(errors >= most)]
            others = f", and {len(rows) - _NAMED:,} more rows" if len(rows) > _NAMED else ""
            raise below_scatter(output, most, f" Beyond it: {_places(table, rows)}{others}.")


def _places(table: Table, rows: Integers) -> str:
    first, *others = (table.where(row) for row in sorted(rows[:_NAMED].tolist()))
    source = first.rpartition(", ")[0]
    return ", ".join([first, *(each.removeprefix(f"{source}, ") for each in others)])


def _described(name: str, fit: Fitted) -> str:
    count = len(fit.spline.knots)
    if fit.exact:
        how = f"passes through all {count:,} points of the table"
    elif isinstance(fit.method, Through):
        how = f"passes through the means of the readings at {count:,} points"
    else:
        single = ("a straight line", "a parabola", "a cubic")[fit.method.degree - 1]
        how = f"is smoothed to {single if count == 2 else f'{count - 1} cubics'} (--exact follows every row)"
    return f"The curve of {name} {how}{', and is monotone' if fit.spline.is_monotone else ''}."
