"""On the production line: fitting units one by one with the fleet as a prior, and passing or failing each."""

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mcugen.data import Table, cells
from mcugen.data.columns import model_columns
from mcugen.data.units import UNNAMED, read_units, unit_column
from mcugen.errors import McugenError
from mcugen.model import Model
from mcugen.model.calibration import factory_layout, fleet_of
from mcugen.model.unit_fits import Units, counts_of, design_of, fit_to_fleet, fittable, steepness, unit_scores
from mcugen.support.arrays import Flags, Floats, Integers
from mcugen.support.terminal import quoted
from mcugen.training.dataset.false_readings import codes_beyond

_UNCERTAIN = 5  # times the noise. As many well-spread points as coefficients leave about 1
_GROSS = 0.01  # of the output's span
_MOST_SERIAL = 2**32 - 1


@dataclass(frozen=True)
class Unit:
    """A unit's verdict. Errors are listed by output, and are those of the coefficients in its record."""

    name: str
    serial: int
    points: int
    coefficients: dict[str, float]  # theta
    worst: list[float]
    test_points: int
    test_worst: list[float]  # empty without test points
    failures: list[str]
    record: bytes | None  # None where it failed

    @property
    def passed(self) -> bool:
        return not self.failures


@dataclass(frozen=True)
class _Points:
    """The rows of a table that can be fitted."""

    table: Table
    rows: Integers
    x: Floats
    y: Floats
    design: Floats
    units: Units
    faults: dict[int, str]  # for each unit with a row that is no reading: the first


def serial_of(name: str) -> int:
    """A name that is no 32-bit number has its CRC-32 for a serial number."""
    digits = re.fullmatch(r"0*([0-9]{1,10})(?:\.0)?", name)  # a data frame writes 1042 as 1042.0
    return int(digits[1]) if digits and int(digits[1]) <= _MOST_SERIAL else zlib.crc32(name.encode())


def calibrate_units(
    model: Model,
    table: Table,
    test: Table | None,
    serial: str | None,
    max_error: list[float | None],
    keep: Sequence[str],
) -> list[Unit]:
    """`serial` picks one of the units that a table names, or else names the table's only unit."""
    points = _points(model, table, serial, keep)
    if len(points.units.names) == 1:
        serial = points.units.names[0] or None
    elif test and not unit_column(model, test):
        raise McugenError(f"--test needs the column {fleet_of(model)[0].unit} too, to tell the units apart.")
    line = _Line(model, points, _points(model, test, serial, keep) if test else None, max_error)
    return [line.verdict(unit) for unit in range(len(points.units.names))]


def _points(model: Model, table: Table, serial: str | None, keep: Sequence[str]) -> _Points:
    values, column = model_columns(model, table, targets=True), unit_column(model, table)
    rows = np.arange(len(values))
    units = read_units(table, column, rows[np.isfinite(values).any(axis=1)])
    rows, of_row = rows[np.isfinite(values).any(axis=1)], units.of_row
    kept, names = np.isfinite(values[rows]).all(axis=1), units.names
    if serial is not None and column:
        same_number = [name for name in names if serial_of(name) == serial_of(serial)]
        if serial not in names and len(same_number) == 1:  # as 42 is of 0042
            serial = same_number[0]
        if serial not in names:
            raise McugenError(f"No row has {column} {serial}. Its first unit is {names[0]}.")
        kept, of_row = kept & (of_row == names.index(serial)), 0 * of_row
    if not kept.any():
        raise McugenError("The data has no row with all of the model's columns.")
    rows, of_row = rows[kept], of_row[kept]
    x, y = np.hsplit(values[rows], [len(model.inputs)])
    design, coded = design_of(model, x), codes_beyond(model, table, values[rows], keep)
    sound = fittable(model, design, y) & ~coded.any(axis=1)
    spoilt, first = np.unique(of_row[~sound], return_index=True)
    faults = {
        unit: _fault(model, table.where(int(rows[i])), values[rows[i]], coded[i])
        for unit, i in zip(spoilt.tolist(), np.flatnonzero(~sound)[first], strict=True)
    }
    units = Units(names if serial is None else [serial], of_row[sound])
    return _Points(table, rows[sound], x[sound], y[sound], design[sound], units, faults)


def _fault(model: Model, place: str, row: Floats, coded: Flags) -> str:
    if not coded.any():
        return f"A formula of the model is undefined or overflows at {place}."
    column = int(coded.argmax())
    name, value = [*model.input_names, *model.output_names][column], cells.show(float(row[column]))
    option = quoted(f"{name}={value}")
    return (
        f"{name} is {value} at {place}, which looks like the code of a failed reading. Measure it again, "
        f"or drop such rows with --missing {option}; if the reading is real, add --keep {option}."
    )


class _Line:
    def __init__(
        self, model: Model, points: _Points, test: _Points | None, max_error: list[float | None]
    ) -> None:
        self.model, self.points, self.test, self.max_error = model, points, test, max_error
        self.fleet, self.layout = fleet_of(model)[0], factory_layout(model)
        # The pilot's noise and max_error are of a target as it is fitted, which may be as a formula.
        self.forms = [each.form or each.name for each in model.outputs]
        self.steepness = steepness(model)
        self.fits = fit_to_fleet(model, points.design, points.y, points.units)
        self.counts = counts_of(model, self.fits)
        self.errors = points.y - unit_scores(model, points.design, self.counts[points.units.of_row])
        self.standardised = abs(np.column_stack([fit.standardised for fit in self.fits]))
        self.own_rows = points.units.rows()
        self.test_rows: dict[int, Integers] = {}
        self.faults = points.faults
        if test:
            alone = len(points.units.names) == len(test.units.names) == 1
            places = np.zeros(1, dtype=np.int64) if alone else test.units.indices_among(points.units)
            self.test_rows = dict(zip(places.tolist(), test.units.rows(), strict=True))
            self.faults = {int(places[unit]): said for unit, said in test.faults.items()} | points.faults
            self.test_errors = test.y - unit_scores(
                model, test.design, self.counts[places[test.units.of_row]]
            )

    def verdict(self, unit: int) -> Unit:
        name, counts = self.points.units.names[unit], self.counts[unit].tolist()
        rows, tested = self.own_rows[unit], self.test_rows.get(unit, np.empty(0, dtype=np.int64))
        unfit = [self.faults[unit]] if unit in self.faults else list(self.undetermined(unit, rows))
        failures = unfit or [
            *self.residuals(rows),
            *self.beyond_limits(counts, rows),
            *self.test_misses(tested),
        ]
        serial = 0 if name == UNNAMED else serial_of(name)
        return Unit(
            name=name,
            serial=serial,
            points=len(rows),
            coefficients={p.name: p.real(n) for p, n in zip(self.layout.parameters, counts, strict=True)},
            worst=abs(self.errors[rows]).max(axis=0, initial=0).tolist(),
            test_points=len(tested),
            test_worst=abs(self.test_errors[tested]).max(axis=0).tolist() if len(tested) else [],
            failures=failures,
            record=None if failures else self.layout.encode(serial, counts),
        )

    def undetermined(self, unit: int, rows: Integers) -> Iterator[str]:
        if not len(rows):
            yield "None of its rows has every input and target."
            return
        for k, (name, fit, own) in enumerate(zip(self.forms, self.fits, self.fleet.outputs, strict=True)):
            doubt, most = fit.uncertainty[unit] * own.noise, (self.max_error[k] or 0) / self.steepness[k]
            if not fit.determined[unit] or doubt > max(_UNCERTAIN * own.noise, most / _UNCERTAIN):
                by = f"uncertain by {doubt:.3g}" if fit.determined[unit] else "undetermined"
                points = f"{len(rows)} points leave" if len(rows) > 1 else "one point leaves"
                yield f"Its {points} {name} {by}. {self.gap(rows)}"
                return

    def gap(self, rows: Integers) -> str:
        """The input whose range these points cover least."""
        x = self.points.x[rows]
        shares = np.ptp(x, axis=0) / [each.max - each.min or 1 for each in self.model.inputs]
        column, readings = self.model.inputs[int(shares.argmin())], x[:, shares.argmin()]
        return (
            f"Measure more, and spread them: {column.name} goes from {readings.min():g} to "
            f"{readings.max():g} here, and from {column.min:g} to {column.max:g} in the pilot run."
        )

    def residuals(self, rows: Integers) -> Iterator[str]:
        """A fit bends towards a wrong point, so the suspect need not have the largest residual."""
        for k, (own, most) in enumerate(zip(self.fleet.outputs, self.max_error, strict=True)):
            off = abs(self.errors[rows, k]).max() if most is not None else self.standardised[rows, k].max()
            if (limit := own.max_error if most is None else most) is not None and off > limit:
                name = self.forms[k] if most is None else self.model.output_names[k]
                said = f"A residual of {name} is {off:.3g}"
                yield f"{said}, past {self.named(limit, k)}. {self.suspect(rows, k)}"

    def beyond_limits(self, counts: list[int], rows: Integers) -> Iterator[str]:
        for each, count in self.layout.beyond_limits(counts)[:1]:
            k = self.layout.parameters.index(each) * len(self.fits) // len(counts)
            yield f"The coefficient {each.outside(count)}. {self.suspect(rows, k)}".strip()

    def test_misses(self, rows: Integers) -> Iterator[str]:
        """Residuals say nothing of the error between the points, so the default stops only a gross one."""
        for k, (own, output) in enumerate(zip(self.fleet.outputs, self.model.outputs, strict=True)):
            residual = (own.max_error or 0) * self.steepness[k]
            gross = max(2 * residual, 2 * (output.test_worst or 0), _GROSS * (output.max - output.min))
            limit = self.max_error[k] or gross
            if self.test and len(rows):
                worst = rows[abs(self.test_errors[rows, k]).argmax()]
                if (off := abs(self.test_errors[worst, k])) > limit:
                    place = self.at(self.test, worst, k)
                    yield f"A test row is {off:.3g} off, past {self.named(limit, k)}: {place}."

    def named(self, limit: float, k: int) -> str:
        return (
            f"the {limit:.3g} that the pilot run allows"
            if self.max_error[k] is None
            else f"--max-error {limit:g}"
        )

    def suspect(self, rows: Integers, k: int) -> str:
        row = rows[self.standardised[rows, k].argmax()]
        if not self.standardised[row, k]:
            return "It has no point to spare, so any of them may be wrong."
        fitted = self.model.in_form(self.points.y[[row]]) - self.fits[k].left_out[row]
        expected = self.model.answers(fitted)[0, k]
        return f"The suspect is {self.at(self.points, row, k)} and the other points say {expected:.6g}."

    def at(self, points: _Points, row: int, k: int) -> str:
        place = points.table.where(int(points.rows[row]))
        return f"{place}, where {self.model.output_names[k]} is {points.y[row, k]:g}"
