"""Curves of one input: a spline through the rows' points, or near them by least squares."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Literal

import numpy as np

from mcugen import limits
from mcugen.model import Piecewise, Spline, formula
from mcugen.support.arrays import Floats, Integers
from mcugen.support.terminal import quoted
from mcugen.training.dataset import Dataset, Rows
from mcugen.training.estimators.base import Estimator, Fit
from mcugen.training.estimators.scaling import feature_values

_RIDGE = 1e-7  # on the steps between coefficients, which settles those that no row fixes


@dataclass(frozen=True, kw_only=True)
class SplineEstimator(Estimator):
    kind: str = "curve"

    @property
    def arguments(self) -> str:
        return f"{self._target_arguments()}--model curve --features {quoted(formula.show(self.features[0]))}"

    def fit(self, rows: Rows) -> Fit:
        x, targets = feature_values(self.features, rows.x)[:, 0], self.transform.forward(rows.y).T
        if np.ptp(x):
            splines = tuple(self._fit_spline(rows, x, y) for y in targets)
        else:  # a fold may leave a single reading
            splines = tuple(
                _spline(x[0] + np.arange(2) * max(1, abs(x[0])), np.full(2, y.mean()), np.zeros(2))
                for y in targets
            )
        body = Piecewise(feature=formula.show(self.features[0]), splines=splines)
        monotone = ", and is monotone" if all(each.is_monotone for each in splines) else ""
        note = f"The curve {self._described(len(splines[0].knots))}{monotone}."
        return Fit(self, rows, body, self._coefficients(len(splines[0].knots)), notes=(note,))

    def fit_all(self, dataset: Dataset, on_sample: Fit) -> Fit:
        """More rows than any exact table has are fitted from the sample."""
        return super().fit_all(dataset, on_sample) if dataset.count <= limits.KNOTS else on_sample

    @abstractmethod
    def _fit_spline(self, rows: Rows, x: Floats, y: Floats) -> Spline: ...

    @abstractmethod
    def _coefficients(self, knots: int) -> int: ...

    @abstractmethod
    def _described(self, knots: int) -> str: ...


@dataclass(frozen=True, kw_only=True, eq=False)
class Interpolant(SplineEstimator):
    """Through each point, and between two neighbours never beyond either.

    PCHIP's slopes are local, which suits a table with corners. A cubic spline's are more accurate on a
    smooth one, and Hyman's filter keeps them from overshooting.
    """

    slopes: Literal["pchip", "filtered"]
    edges: Floats | None = None  # the readings that part the levels, each of which is one point at its mean
    exact: bool = False  # whether the rows are a table, with one answer for each reading

    @property
    def size(self) -> tuple[float, ...]:
        return (np.inf,)

    @property
    def interpolates(self) -> bool:
        return True

    def _fit_spline(self, rows: Rows, x: Floats, y: Floats) -> Spline:
        from scipy.interpolate import CubicSpline, PchipInterpolator

        if self.edges is not None and np.ptp(levels := np.searchsorted(self.edges, x)):
            x, y = _means(levels, x), _means(levels, y)
        x, y = np.unique(x), _means(x, y)
        slopes = (PchipInterpolator if self.slopes == "pchip" else CubicSpline)(x, y)(x, 1)
        chords = np.diff(y) / np.diff(x)
        before, after = np.append(chords[0], chords), np.append(chords, chords[-1])
        way = np.where(before * after > 0, np.sign(after), 0)
        return _spline(x, y, way * np.clip(way * slopes, 0, 3 * np.minimum(abs(before), abs(after))))

    def _coefficients(self, knots: int) -> int:
        return 0  # it has none to get right by luck

    def _described(self, knots: int) -> str:
        if self.exact:
            return f"passes through all {knots:,} points of the table"
        return f"passes through the means of the readings at {knots:,} points"


@dataclass(frozen=True, kw_only=True)
class Smoother(SplineEstimator):
    """The least-squares spline whose pieces hold equal shares of the readings."""

    pieces: int
    degree: int = 3  # less only for a single piece
    monotone: bool = True

    @property
    def size(self) -> tuple[float, ...]:
        return not self.monotone, self.pieces + self.degree

    def _fit_spline(self, rows: Rows, x: Floats, y: Floats) -> Spline:
        """A B-spline goes one way if its coefficients do, so the unknowns are the steps between them."""
        from scipy.interpolate import BSpline
        from scipy.optimize import nnls

        weights = self.weights(rows)
        shares = np.full(len(x), 1 / len(x)) if weights is None else weights**2 / np.sum(weights**2)
        knots = np.unique(np.quantile(np.unique(x), np.linspace(0, 1, self.pieces + 1)))
        padded = np.pad(knots, self.degree, mode="edge")
        design = BSpline.design_matrix(x, padded, self.degree).toarray()
        ramps = np.cumsum(design[:, :0:-1], axis=1)[:, ::-1]  # what each step adds to each row
        centred, count = ramps - shares @ ramps, ramps.shape[1]
        gram = centred.T * shares @ centred
        root = np.linalg.cholesky(gram + np.diag(_RIDGE**2 * (gram.diagonal() + shares.min()))).T
        pull = np.linalg.solve(root.T, centred.T * shares @ (y - shares @ y))
        way = (1 if (x - x.mean()) @ (y - y.mean()) >= 0 else -1) * self.monotone
        steps = way * nnls(root, way * pull, maxiter=50 * count)[0] if way else np.linalg.solve(root, pull)
        first = shares @ (y - ramps @ steps)
        curve = BSpline(padded, first + np.cumsum([0, *steps]), self.degree)
        values, slopes = curve(knots), curve(knots, 1)
        if way:  # where it is level, float64's rounding can go either way
            values, slopes = way * np.maximum.accumulate(way * values), way * np.maximum(way * slopes, 0)
        return _spline(knots, values, slopes)

    def _coefficients(self, knots: int) -> int:
        return self.pieces + self.degree

    def _described(self, knots: int) -> str:
        single = ("a straight line", "a parabola", "a cubic")[self.degree - 1]
        return f"is smoothed to {single if knots == 2 else f'{knots - 1} cubics'} (--exact follows every row)"


def _means(groups: Floats | Integers, values: Floats) -> Floats:
    """Of each group, in rising order. That of equal values is that very value."""
    _, firsts, group, sizes = np.unique(groups, return_index=True, return_inverse=True, return_counts=True)
    means: Floats = values[firsts] + np.bincount(group, values - values[firsts][group]) / sizes
    return means


def _spline(knots: Floats, values: Floats, slopes: Floats) -> Spline:
    return Spline(
        knots=tuple(knots.tolist()), values=tuple(values.tolist()), slopes=tuple((slopes + 0).tolist())
    )
