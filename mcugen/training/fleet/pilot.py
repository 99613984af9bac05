"""Training with --unit: the same terms fitted to each unit of a pilot run, and how the units differ."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from mcugen import limits
from mcugen.data.columns import with_units
from mcugen.data.units import read_units
from mcugen.errors import McugenError
from mcugen.model import FORMAT, Input, Model
from mcugen.model.basis import Basis
from mcugen.model.calibration import factory_layout, fleet_of, nominal_crc
from mcugen.model.fleet import MOST_COUNT, Coefficients, Fleet, check_size, rounded
from mcugen.model.layers import layer
from mcugen.model.score import score
from mcugen.model.unit_fits import Fits, Units, counts_of, fit_units, prior_rows, sound_units
from mcugen.spec.fleet_ranges import fleet_ranges
from mcugen.spec.options import input_requests
from mcugen.support.arrays import Flags, Floats
from mcugen.support.decimals import roughly
from mcugen.support.terminal import listing
from mcugen.training.dataset import Dataset, Rows
from mcugen.training.estimators.base import Fit
from mcugen.training.estimators.linear import LeastSquares
from mcugen.training.estimators.scaling import feature_statistics, feature_values, layers_body, make_basis
from mcugen.training.fleet.region import accepted_ranges, measured_region
from mcugen.training.result import Pilot, Training, describe_outputs

_SIGMAS = 5  # from the nominal to a limit, where the pilot is large
_RESOLUTION = 2.0**-26  # of the output's span: the most that one count of a coefficient moves an answer
_ROOM_TO_WIDEN = 8  # how far the limits can grow before the counts leave 32 bits
_NARROWEST = 0.01  # of the output's span: the least that a coefficient's limits let it move an answer
_QUIETEST = 1e-7  # of the output's span: the noise that is assumed of exact data
_FEWEST_COMPARED = 8  # units, for one to stand out by its coefficients
_FEWEST_SPARE_ROWS = 20  # and by its residuals
_NOISY, _BROKEN = 3, 10  # times the usual residuals: to be named, and to be left out
_MAD_TO_STD = 1.4826
_VALIDATION = "leave-one-out, within each unit"


@dataclass(frozen=True)
class _PilotRun:
    """The pilot's rows, as the fits take them."""

    design: Floats
    units: Units
    moments: Floats

    def fit(self, y: Floats, nominal: Floats, prior: Floats | None = None) -> Fits:
        pull = np.empty((0, len(nominal))) if prior is None else prior
        return fit_units(self.design, y, self.units, self.moments, nominal, pull)

    @property
    def sizes(self) -> Floats:
        """Each term's largest magnitude."""
        return np.asarray(abs(self.design).max(axis=0))

    @property
    def spare(self) -> Floats:
        """Each unit's rows beyond those that its coefficients use up."""
        return (self.units.sizes - np.count_nonzero(self.sizes)).astype(np.float64)


def fit_pilot(dataset: Dataset, polynomial: LeastSquares, shipped: Model | None) -> Training:
    """`shipped` is an earlier model of the same terms, all of whose records must go on loading."""
    options, terms, column = polynomial.options, polynomial.terms, dataset.roles.unit or ""
    check_size((1 + len(terms)) * len(dataset.roles.targets))
    limits.check(dataset.count * len(terms), limits.LEARNER_CELLS, "rows times terms for --unit")
    rows, units = _in_order(dataset.rows, read_units(dataset.table, column, dataset.rows.index))
    statistics = feature_statistics(polynomial.features, [rows.x])
    basis = make_basis("zscore", statistics, terms, not options.no_intercept)
    earlier: list[Coefficients | None] = [None] * len(dataset.roles.targets)
    if shipped:
        fleet, body = fleet_of(shipped)
        basis, earlier = Basis(body.mean, body.std, terms, basis.intercept), list(fleet.outputs)

    transform = polynomial.transform
    design, targets = basis.design(feature_values(polynomial.features, rows.x)), transform.forward(rows.y)
    run = _PilotRun(design, units, design.T @ design / len(design))
    everyone = _PilotRun(design, read_units(dataset.table, None, dataset.rows.index), run.moments)
    shared = [everyone.fit(y, np.zeros(design.shape[1])) for y in targets.T]
    plain = [run.fit(y, fit.theta[0]) for y, fit in zip(targets.T, shared, strict=True)]
    _require_determined(run, shared[0], plain[0], column)
    good, odd = _sort_out(run, plain, np.ptp(targets, axis=0).tolist())

    nominal, described, fits = [], [], []
    for k, (y, own, old) in enumerate(zip(targets.T, plain, earlier, strict=True)):
        span = float(dataset.targets.low[k]), float(dataset.targets.high[k])
        theta, coefficients = _describe(run, own, good, float(np.ptp(y)), span, options.widen or 1.0, old)
        fits.append(run.fit(y, theta, prior_rows(coefficients, int(good.sum()))))
        nominal.append(theta)
        described.append(
            msgspec.structs.replace(coefficients, max_error=_max_error(run, fits[-1], good, coefficients))
        )

    def answers(residuals: list[Floats]) -> Floats:
        return np.nan_to_num(transform.back(targets - np.column_stack(residuals)))

    fitted, held_out = answers([fit.residual for fit in fits]), answers([fit.left_out for fit in fits])
    body = layers_body(polynomial.features, options.scaler, basis, [layer(np.array(nominal))])
    whole = Fit(polynomial, rows, body)
    model = Model(
        format=FORMAT,
        kind="linear",
        rows=dataset.count,
        inputs=_covering(dataset.inputs, shipped.inputs if shipped else dataset.inputs),
        body=body,
        outputs=describe_outputs(dataset, whole, score(rows.y, fitted), None),
        validation=_VALIDATION,
        fleet=Fleet(
            unit=column, units=int(good.sum()), moments=rounded(run.moments), outputs=tuple(described)
        ),
    )
    sound = sound_units(model, fits, units)
    scored = sound[units.of_row]
    spared = scored & np.isfinite(fits[0].freedom)
    scores = (
        score(rows.y[scored], fitted[scored]),
        score(rows.y[spared], held_out[spared]) if spared.any() else None,
    )
    model = msgspec.structs.replace(model, outputs=describe_outputs(dataset, whole, *scores))
    region = measured_region(model, rows.x[scored], fitted[scored], Units(units.names, units.of_row[scored]))
    model = _for_the_line(_with_fleet(model, region=region), options.input, shipped)

    in_table = np.argsort(rows.index)
    own_fit, one_fit = (rows.y - each for each in (fitted, answers([fit.residual for fit in shared])))
    in_order = Units(units.names, units.of_row[in_table])
    pilot = Pilot(in_order, counts_of(model, fits), own_fit[in_table], one_fit[in_table], odd, sound)
    # Pictures show the nominal unit, so each row is put as far from that as it is from its own fit.
    residuals = pilot.own[np.searchsorted(dataset.rows.index, dataset.sample.index)]
    sample = replace(dataset.sample, y=model.scores(dataset.sample.x) + residuals)
    findings = _findings(run, plain[0].determined, odd, sound)
    return Training(with_units(model, dataset.table), options, sample, findings=findings, pilot=pilot)


def _in_order(rows: Rows, units: Units) -> tuple[Rows, Units]:
    """Sorted by unit and by value. Sums round by their order, and the layout's hash sees every bit."""
    names = sorted(units.names, key=lambda name: (len(name), name))
    of_row = units.indices_among(Units(names, units.of_row))[units.of_row]
    order = np.lexsort((*rows.y.T, *rows.x.T, of_row))
    return rows.take(order), Units(names, of_row[order])


def _with_fleet(model: Model, **changes: object) -> Model:
    return msgspec.structs.replace(model, fleet=msgspec.structs.replace(fleet_of(model)[0], **changes))


def _for_the_line(model: Model, asked: Sequence[str], shipped: Model | None) -> Model:
    """Adds the input ranges, and the nominal unit's CRC. A nominal that has not moved keeps its trims."""
    requests = input_requests(asked, model.input_names)
    ranges = accepted_ranges(model, requests, fleet_ranges(shipped) if shipped else ())
    unmoved = shipped and factory_layout(shipped).nominal == factory_layout(model).nominal
    crc = fleet_of(shipped)[0].nominal_crc if shipped and unmoved else nominal_crc(model)
    return _with_fleet(model, ranges=ranges, nominal_crc=crc)


def _covering(inputs: tuple[Input, ...], shipped: tuple[Input, ...]) -> tuple[Input, ...]:
    """Shipped units' readings must stay within a header's ranges."""
    return tuple(
        msgspec.structs.replace(new, min=min(new.min, old.min), max=max(new.max, old.max))
        for new, old in zip(inputs, shipped, strict=True)
    )


def _require_determined(run: _PilotRun, shared: Fits, own: Fits, column: str) -> None:
    count, needed = len(run.units.names), np.count_nonzero(run.sizes)
    if count < 2:
        raise McugenError(
            f"--unit needs at least two units, to see how they differ, and {column} is {run.units.names[0]} "
            "on every row. For one file per unit, name them all and add --file-as."
        )
    if own.determined.sum() < 2:
        cause = (
            f"A unit has at most {run.units.sizes.max():,} rows; they must differ in every input"
            if shared.determined[0]
            else "Not even all the rows together tell the terms apart"
        )
        raise McugenError(
            f"The rows of {'only one' if own.determined.any() else 'none'} of the {count:,} units "
            f"determine its {needed} coefficients. {cause}. Measure more points, or use fewer terms."
        )


def _sigmas(freedom: float) -> float:
    """How many standard deviations take in the next good one, where they are estimated from so few.

    By Student's t, that is 98.7% of them for a sample of 2, and 99.9% for one of 4.
    """
    return _SIGMAS + 24 / freedom + 30 / freedom**2


def _noisiness(run: _PilotRun, fit: Fits, span: float) -> Floats:
    """Each unit's residuals over the median unit's, where they are larger than chance allows. Otherwise 1."""
    ratios, rated = np.ones(len(run.spare)), fit.determined & (run.spare > 0)
    if rated.sum() >= 3 and (spare := run.spare[rated]).sum() >= _FEWEST_SPARE_ROWS:
        # Wilson and Hilferty: the cube root of a chi-square over its freedom is close to normal.
        spread = np.sqrt(2 / (9 * spare))
        roots = np.cbrt(run.units.total(fit.residual**2)[rated] / spare)
        roots /= max(np.median(roots / (1 - spread**2)), np.cbrt(span * _QUIETEST) ** 2)
        ratios[rated] = np.where(roots > 1 + 6 * spread, roots**1.5, 1)
    return ratios


def _far_off(run: _PilotRun, fit: Fits, span: float) -> Flags:
    """The units with a coefficient unlike the others'. Medians keep one from hiding another."""
    if (count := fit.determined.sum()) < _FEWEST_COMPARED:
        return np.zeros_like(fit.determined)
    distance = abs(fit.theta - np.median(fit.theta[fit.determined], axis=0))
    usual = _MAD_TO_STD * np.median(distance[fit.determined], axis=0)
    far = (distance > (6 + 100 / count) * usual) & (distance * run.sizes > _NARROWEST * span)
    return np.asarray(far.any(axis=1) & fit.determined)


def _sort_out(run: _PilotRun, plain: list[Fits], spans: list[float]) -> tuple[Flags, dict[str, str]]:
    """The units that the spread is measured on, and those that stand out, each with the reason."""
    outputs = list(zip(plain, spans, strict=True))
    noisiness = np.max([_noisiness(run, *each) for each in outputs], axis=0)
    far = np.any([_far_off(run, *each) for each in outputs], axis=0)
    determined = plain[0].determined
    good = determined & ~far & (noisiness < _BROKEN)
    good = good if good.sum() > determined.sum() / 2 else determined  # so many are no exceptions
    odd = {}
    for unit in np.flatnonzero(~determined | far | (noisiness > _NOISY)):
        reason = "too few distinct points" if not determined[unit] else "its coefficients"
        reason = (
            f"residuals {roughly(noisiness[unit], 2)} times the usual" if noisiness[unit] > _NOISY else reason
        )
        odd[run.units.names[unit]] = reason + ("" if good[unit] else "; left out of the limits")
    return good, odd


def _describe(
    run: _PilotRun,
    fit: Fits,
    good: Flags,
    width: float,
    span: tuple[float, float],
    widen: float,
    old: Coefficients | None,
) -> tuple[Floats, Coefficients]:
    """One output's nominal theta, and its spread and limits.

    `width` is of the target as it is fitted, and `span` is in its column's units.
    """
    theta = fit.theta[good]
    squares, spare = run.units.total(fit.residual**2)[good].sum(), run.spare[good].sum()
    noise = max(math.sqrt(squares / spare) if spare else 0.0, width * _QUIETEST)
    mean, covariance = theta.mean(axis=0), np.cov(theta, rowvar=False)
    effect = np.divide(width, run.sizes, out=np.zeros_like(mean), where=run.sizes > 0)
    # A few units can agree on one coefficient by chance, so each borrows from the one that varies most.
    of_one_fit = noise**2 * np.median(fit.covariance[good].diagonal(axis1=1, axis2=2), axis=0)
    measured = np.sqrt(np.maximum(covariance.diagonal(), of_one_fit))
    borrowed = (measured * run.sizes).max() / width / (3 * (len(theta) - 1))
    spread = np.maximum(measured, max(borrowed, _NARROWEST / _SIGMAS) * effect)
    reach = widen * _sigmas(len(theta) - 1) * spread
    reach = np.maximum(reach, abs(theta - mean).max(axis=0))
    finest = np.maximum(_RESOLUTION * effect / 2, (abs(mean) + _ROOM_TO_WIDEN * reach) / MOST_COUNT)
    steps = np.array(old.steps) if old else np.ldexp(1.0, np.frexp(finest)[1])
    low, high = np.floor((mean - reach) / steps), np.ceil((mean + reach) / steps)
    if old:
        low, high = np.minimum(low, old.low), np.maximum(high, old.high)
    if max(-low.min(), high.max()) > MOST_COUNT:
        raise McugenError(
            "The new limits do not fit the 32 bits of the shipped records. Use a smaller --widen, or write "
            "to another model file, which starts a layout in which the shipped records do not load."
        )
    return np.rint(mean / steps) * steps + 0.0, Coefficients(
        steps=tuple(steps.tolist()),
        low=tuple(map(int, low)),
        high=tuple(map(int, high)),
        span=old.span if old else span,
        covariance=rounded(covariance),
        noise=noise,
        freedom=int(spare) or None,
    )


def _max_error(run: _PilotRun, fit: Fits, good: Flags, own: Coefficients) -> float | None:
    if not (spare := run.spare[good].sum()):
        return None
    worst = run.units.largest(fit.standardised)[good].max()
    return float(max(_sigmas(spare) * own.noise, 1.5 * worst))


def _findings(run: _PilotRun, determined: Flags, odd: dict[str, str], sound: Flags) -> tuple[str, ...]:
    findings = []
    if odd:
        named = listing(f"{name} ({reason})" for name, reason in odd.items())
        findings.append(f"These units stand out: {named}.")
    if left_out := [name for name, kept in zip(run.units.names, sound, strict=True) if not kept]:
        findings.append(f"The errors leave out the units that `calibrate` would fail: {listing(left_out)}.")
    if not run.spare[determined].any():
        findings.append(
            "No unit has more rows than coefficients, so the fits are exact and their errors say nothing. "
            "Measure more points on the pilot units, or score others with --test."
        )
    return tuple(findings)
