"""Least squares for many units at once, with or without the fleet as a prior."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mcugen.errors import McugenError
from mcugen.model.basis import Basis
from mcugen.model.calibration import fleet_of
from mcugen.model.fleet import Coefficients
from mcugen.model.layers import feature_matrix
from mcugen.model.model import Model
from mcugen.support.arrays import Flags, Floats, Integers
from mcugen.support.terminal import listing

_RANK_TOLERANCE = 1e-10
_ALONE = 1e-9  # a row with less freedom than this sets a coefficient all by itself
_BATCH_CELLS = 1 << 20
_NUDGE = 1e-3  # of an output's span


@dataclass(frozen=True)
class Units:
    """Which unit each row belongs to. The names are in the order in which they first appear."""

    names: list[str]
    of_row: Integers

    @property
    def sizes(self) -> Integers:
        return np.bincount(self.of_row, minlength=len(self.names))

    def total(self, values: Floats) -> Floats:
        """Each unit's sum over its rows."""
        return np.bincount(self.of_row, values, len(self.names)).astype(np.float64)

    def largest(self, values: Floats) -> Floats:
        """Each unit's largest magnitude."""
        most = np.zeros(len(self.names))
        np.maximum.at(most, self.of_row, abs(values))
        return most

    def indices_among(self, fitted: "Units") -> Integers:
        """For the units of test rows: where each is among those that were fitted."""
        positions = {name: position for position, name in enumerate(fitted.names)}
        if unknown := [name for name in self.names if name not in positions]:
            raise McugenError(f"--test has rows of units that have none to be fitted on: {listing(unknown)}.")
        return np.array([positions[name] for name in self.names], dtype=np.int64)

    def rows(self) -> list[Integers]:
        """Each unit's."""
        return np.split(np.argsort(self.of_row, kind="stable"), np.cumsum(self.sizes)[:-1])

    def batches(self, width: int) -> Iterator[tuple[Integers, Integers]]:
        """Units that have equally many rows, and those rows: a matrix with a line for each unit."""
        sizes, order = self.sizes, np.argsort(self.of_row, kind="stable")
        starts = np.cumsum(sizes) - sizes
        for size in np.unique(sizes[sizes > 0]).tolist():
            alike = np.flatnonzero(sizes == size)
            most = max(1, _BATCH_CELLS // ((size + width) * width))
            for units in np.split(alike, range(most, len(alike), most)):
                yield units, order[starts[units, None] + np.arange(size)]


@dataclass(frozen=True)
class Fits:
    """One output's. Variances are in units of the noise's."""

    theta: Floats  # a row for each unit
    determined: Flags
    covariance: Floats  # of each unit's coefficients
    residual: Floats  # for each row
    freedom: Floats  # 1 - the row's leverage, or NaN where the unit's other rows say nothing of it

    @property
    def left_out(self) -> Floats:
        """Each row's error in a fit without it."""
        return self.residual / self.freedom

    @property
    def standardised(self) -> Floats:
        """The residuals, each scaled up by as much as the fit has bent towards its row."""
        return np.nan_to_num(self.residual / np.sqrt(self.freedom))


def prior_rows(own: Coefficients, units: int) -> Floats:
    """Rows that pull a fit towards the nominal unit, as hard as the fleet's spread warrants.

    A covariance from few units is too narrow in some direction, so a small pilot gives no prior at all.
    """
    free = np.less(own.low, own.high)
    count = int(free.sum())
    if units < 2 * count + 4:
        return np.empty((0, len(free)))
    # This is the covariance of the next unit's theta, given that its mean and spread are only estimates.
    inflation = (1 + 1 / units) * (units - 1) / (units - count - 2)
    covariance = inflation * np.array(own.covariance) + np.diag(np.square(own.steps))
    variances, axes = np.linalg.eigh(covariance[np.ix_(free, free)])
    rows = np.zeros((count, len(free)))
    rows[:, free] = own.noise * (axes / np.sqrt(np.maximum(variances, min(own.steps) ** 2))).T
    return rows


def fit_units(
    design: Floats, y: Floats, units: Units, moments: Floats, nominal: Floats, prior: Floats
) -> Fits:
    """A term that is zero on all of the pilot's rows, as the intercept can be, keeps its nominal weight."""
    count, width = len(units.names), design.shape[1]
    used = moments.diagonal() > 0
    sizes = np.sqrt(moments.diagonal()[used])
    theta, covariance = np.tile(nominal, (count, 1)), np.zeros((count, width, width))
    determined = np.zeros(count, dtype=np.bool_)
    residual, freedom = y - design @ nominal, np.ones(len(y))
    for batch, rows in units.batches(width):
        pull = np.broadcast_to(prior, (len(batch), *prior.shape))
        matrix = np.concatenate([design[rows], pull], axis=1)[:, :, used] / sizes
        u, singular, vt = np.linalg.svd(matrix, full_matrices=False)
        kept = singular > _RANK_TOLERANCE * singular[:, :1]
        u = u[:, : rows.shape[1]] * kept[:, None]
        whitener = vt.mT / np.where(kept, singular, np.inf)[:, None]  # W W' inverts X'X
        projected = u.mT @ residual[rows][:, :, None]
        theta[np.ix_(batch, used)] += (whitener @ projected)[:, :, 0] / sizes
        covariance[np.ix_(batch, used, used)] = whitener @ whitener.mT / sizes / sizes[:, None]
        determined[batch] = kept.sum(axis=1) == used.sum()
        residual[rows] -= (u @ projected)[:, :, 0]
        freedom[rows] -= (u**2).sum(axis=2)
    return Fits(theta, determined, covariance, residual, np.where(freedom > _ALONE, freedom, np.nan))


def design_of(model: Model, x: Floats) -> Floats:
    """A fleet model's terms for rows of its inputs, after the intercept's."""
    fleet, body = fleet_of(model)
    basis = Basis(body.mean, body.std, body.terms, fleet.has_intercept)
    with np.errstate(all="ignore"):
        return basis.design(feature_matrix(body.formulas, model.input_names, x))


def fittable(model: Model, design: Floats, y: Floats) -> Flags:
    """The rows on which every formula is defined, and each target's can be undone."""
    spans = np.array([each.max - each.min for each in model.outputs])
    undone = np.isclose(model.answers(model.in_form(y)), y, rtol=1e-6, atol=1e-6 * spans)
    return np.asarray((abs(design) < 1e100).all(axis=1) & undone.all(axis=1))


def steepness(model: Model) -> Floats:
    """For each output: how far its answer moves with its fitted value, at the steeper end of its span."""
    ends = np.array([(each.min, each.max) for each in model.outputs]).T
    nudges = np.outer([1, -1], _NUDGE * np.ptp(ends, axis=0))
    return np.asarray(abs(nudges / (model.in_form(ends + nudges) - model.in_form(ends))).max(axis=0))


def fit_to_fleet(model: Model, design: Floats, y: Floats, units: Units) -> list[Fits]:
    """Each output's fits of more units of a fleet."""
    fleet, body = fleet_of(model)
    return [
        fit_units(
            design, column, units, np.array(fleet.moments), np.array(theta), prior_rows(own, fleet.units)
        )
        for column, theta, own in zip(model.in_form(y).T, body.layers[0].theta, fleet.outputs, strict=True)
    ]


def counts_of(model: Model, fits: list[Fits]) -> Integers:
    """Each unit's coefficients as its record holds them. One that is too large stays beyond 32 bits."""
    steps = np.concatenate([own.steps for own in fleet_of(model)[0].outputs])
    counts = np.rint(np.hstack([fit.theta for fit in fits]) / steps)
    return np.asarray(np.clip(counts, -(2**62), 2**62), dtype=np.int64)


def sound_units(model: Model, fits: list[Fits], units: Units) -> Flags:
    """Those whose fit the line accepts by default: determined, within the limits, and with no gross residual.

    A fleet's errors, in its model file and in `verify`, are of these units alone.
    """
    outputs, counts = fleet_of(model)[0].outputs, counts_of(model, fits)
    low, high = np.hstack([(own.low, own.high) for own in outputs])
    sound: Flags = ((low <= counts) & (counts <= high)).all(axis=1)
    for own, fit in zip(outputs, fits, strict=True):
        sound &= fit.determined & (units.largest(fit.standardised) <= (own.max_error or np.inf))
    return sound


def unit_scores(model: Model, design: Floats, counts: Integers) -> Floats:
    """The outputs for rows that each come with their own unit's counts."""
    steps = np.array([own.steps for own in fleet_of(model)[0].outputs])
    return model.answers(np.einsum("ij,ikj->ik", design, counts.reshape(len(design), *steps.shape) * steps))
