"""The models under which rows are judged, as least-squares systems.

A row is judged under whichever fits the rest best, so a bent sensor is not taken for a bad row.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mcugen.data.units import read_units
from mcugen.model.unit_fits import Units
from mcugen.support.arrays import Floats
from mcugen.training.bad_rows.deletion import System
from mcugen.training.dataset import Dataset, Rows
from mcugen.training.estimators.linear import LeastSquares
from mcugen.training.estimators.scaling import feature_statistics, feature_values, make_basis


@dataclass(frozen=True, kw_only=True)
class Regression(System):
    """One target as a polynomial."""

    estimator: LeastSquares
    rows: Rows
    column: int

    def expected(self, errors: Floats) -> Floats:
        """What the other rows say each row's target is, in its own units."""
        weights, transform = self.estimator.weights(self.rows), self.estimator.transform
        fitted = transform.forward(self.rows.y).copy()
        fitted[:, self.column] -= errors if weights is None else errors / weights
        return transform.back(fitted)[:, self.column]


def regression(estimator: LeastSquares, rows: Rows, column: int, units: Units | None = None) -> Regression:
    statistics = feature_statistics(estimator.features, [rows.x])
    basis = make_basis("zscore", statistics, estimator.terms, not estimator.options.no_intercept)
    design, targets = np.hsplit(estimator.system(rows, basis), [1 + len(estimator.terms)])
    # As in Box and Cox's method, the geometric mean of the transform's slope makes residuals comparable.
    slopes, weights = estimator.transform.slopes(rows.y)[:, column], estimator.weights(rows)
    gains = slopes if weights is None else slopes * weights
    scale = float(np.exp(-np.mean(np.log(gains.clip(1e-300)))))
    parts = units.rows() if units else []
    return Regression(design, targets[:, column], scale, parts, estimator=estimator, rows=rows, column=column)


def fleet(estimator: LeastSquares, dataset: Dataset) -> Iterator[Regression]:
    """One for each target, in which every unit has its own coefficients."""
    units = read_units(dataset.table, dataset.roles.unit, dataset.rows.index)
    return (regression(estimator, dataset.rows, k, units) for k in range(len(dataset.roles.targets)))


def ellipsoid(dataset: Dataset, rows: Rows) -> System:
    """On an ellipsoid, a reading's squared length is linear in the reading and in its other products."""
    x = feature_values(dataset.roles.features, rows.x)
    x = x - np.median(x, axis=0)
    axes = list((x / (np.median(np.linalg.norm(x, axis=1)) or 1.0)).T)
    stretches = [one**2 - other**2 for one, other in itertools.pairwise(axes)]
    couplings = [one * other for one, other in itertools.combinations(axes, 2)]
    design = np.column_stack([np.ones(len(x)), *axes, *stretches, *couplings])
    return System(design, np.sum(np.square(axes), axis=0))
