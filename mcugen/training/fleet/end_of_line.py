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
from mcugen.spec.fleet_ranges import fleet_ranges
from mcugen.support.arrays import Flags, Floats, Integers
from mcugen.support.decimals import roughly
from mcugen.support.terminal import quoted
from mcugen.training.dataset.false_readings import codes_beyond
from mcugen.training.fleet.coverage import coverage, uncovered
from mcugen.training.fleet.region import region_of

_UNCERTAIN = 10  # times the noise. As many well-spread points as coefficients leave 1 or 2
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


def unit_names(model: Model, tables: Sequence[Table], serial: str | None) -> list[str]:
    """The units that get a verdict: all that the tables name, or the one that `serial` picks."""
    columns = [(table, unit_column(model, table)) for table in tables]
    labels = (label for table, column in columns if column for label in table.identifiers(column))
    names = [label for label in dict.fromkeys(labels) if label is not None]
    if serial is None:
        return names if names and columns[0][1] else [UNNAMED]
    same_number = [name for name in names if serial_of(name) == serial_of(serial)]
    if serial not in names and len(same_number) == 1:  # as 42 is of 0042
        return same_number
    if serial not in names and names and columns[0][1]:
        raise McugenError(f"No row has {columns[0][1]} {serial}. Its first unit is {names[0]}.")
    return [serial]


def calibrate_units(
    model: Model,
    table: Table,
    test: Table | None,
    names: list[str],
    max_error: list[float | None],
    keep: Sequence[str],
) -> list[Unit]:
    """A verdict for each of `names`. A table without the unit column holds the rows of the only one."""
    if test and len(names) > 1 and not unit_column(model, test):
        raise McugenError(f"--test needs the column {fleet_of(model)[0].unit} too, to tell the units apart.")
    points, tested = _points(model, table, names, keep), _points(model, test, names, keep) if test else None
    line = _Line(model, points, tested, max_error)
    return [line.verdict(unit) for unit in range(len(names))]


def _points(model: Model, table: Table, names: list[str], keep: Sequence[str]) -> _Points:
    values, column = model_columns(model, table, targets=True), unit_column(model, table)
    rows = np.flatnonzero(np.isfinite(values).any(axis=1))
    found = read_units(table, column, rows)
    if names == [UNNAMED] and len(found.names) > 1:
        raise McugenError(
            f"--test has several units, and the data has no column {column} to say which it is."
        )
    positions = {name: position for position, name in enumerate(names)}
    alone = column is None or names == [UNNAMED]
    of_row = np.array([0 if alone else positions.get(name, -1) for name in found.names], np.int64)[
        found.of_row
    ]
    kept = np.isfinite(values[rows]).all(axis=1) & (of_row >= 0)
    rows, of_row = rows[kept], of_row[kept]
    x, y = np.hsplit(values[rows], [len(model.inputs)])
    design, coded = design_of(model, x), codes_beyond(model, table, values[rows], keep)
    sound = fittable(model, design, y) & ~coded.any(axis=1)
    spoilt, first = np.unique(of_row[~sound], return_index=True)
    faults = {
        unit: _fault(model, table.where(int(rows[i])), values[rows[i]], coded[i])
        for unit, i in zip(spoilt.tolist(), np.flatnonzero(~sound)[first], strict=True)
    }
    units = Units(names, of_row[sound])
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
        self.region, self.ranges = region_of(model), fleet_ranges(model)
        self.coverage = coverage(model, self.region, self.fits)
        self.faults = points.faults
        if test:
            self.test_rows = test.units.rows()
            self.faults = test.faults | points.faults
            self.test_errors = test.y - unit_scores(model, test.design, self.counts[test.units.of_row])

    def verdict(self, unit: int) -> Unit:
        name, counts = self.points.units.names[unit], self.counts[unit].tolist()
        rows, tested = self.own_rows[unit], self.test_rows[unit] if self.test else np.empty(0, dtype=np.int64)
        unfit = [self.faults[unit]] if unit in self.faults else list(self.undetermined(unit, rows))
        # A wrong point or a wrong unit is the cause of much else, so it is said alone.
        failures = unfit or [*self.residuals(rows), *self.beyond_limits(counts, rows)]
        failures = failures or [*self.uncertain(unit, rows), *self.out_of_range(unit, rows, tested)]
        if not unfit:
            failures += self.test_misses(tested)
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
        elif undetermined := [k for k, fit in enumerate(self.fits) if not fit.determined[unit]]:
            yield self.leaves(rows, f"{self.forms[undetermined[0]]} undetermined", None)

    def uncertain(self, unit: int, rows: Integers) -> Iterator[str]:
        """Where the pilot could not measure the noise, the bound means nothing, and only the points count."""
        for k, (own, most) in enumerate(zip(self.fleet.outputs, self.max_error, strict=True)):
            name, bound, doubt = (
                self.model.output_names[k],
                self.coverage.bound[unit, k],
                self.coverage.doubt[unit, k],
            )
            if most is not None and own.max_error is not None:
                said = f"up to {roughly(bound)} off, past --max-error {most:g}" if bound > most else None
            else:
                said = f"{roughly(doubt)} times as uncertain as one reading" if doubt > _UNCERTAIN else None
            if said:
                yield self.leaves(rows, f"{name} {said}", self.coverage.worst_at[unit, k])
                return

    def leaves(self, rows: Integers, what: str, worst_at: Floats | None) -> str:
        points = f"{len(rows):,} points leave" if len(rows) > 1 else "one point leaves"
        own = np.hstack([self.points.x[rows], self.points.y[rows]])
        return f"Its {points} {what}. {uncovered(self.model, self.region, own, worst_at)}"

    def out_of_range(self, unit: int, rows: Integers, tested: Integers) -> Iterator[str]:
        """At its own points, or anywhere else that the pilot was calibrated."""
        measured = np.vstack([self.points.x[rows], *([self.test.x[tested]] if self.test else [])])
        expected = np.array([self.coverage.lowest[unit], self.coverage.highest[unit]])
        for verb, readings in (
            ("reads", measured),
            ("would read, where the pilot was calibrated,", expected),
        ):
            for name, column, (low, high) in zip(
                self.model.input_names, readings.T, self.ranges, strict=True
            ):
                if not low <= column.min() <= column.max() <= high:
                    reading = column.min() if column.min() < low else column.max()
                    yield (
                        f"Its {name} {verb} {reading:.7g}, outside "
                        f"the header's range of {low:.10g} to {high:.10g}. If such units are good, train and "
                        "export again with a wider --input."
                    )
                    return

    def residuals(self, rows: Integers) -> Iterator[str]:
        """A fit bends towards a wrong point, so the suspect need not have the largest residual."""
        for k, (own, most) in enumerate(zip(self.fleet.outputs, self.max_error, strict=True)):
            off = abs(self.errors[rows, k]).max() if most is not None else self.standardised[rows, k].max()
            if (limit := own.max_error if most is None else most) is not None and off > limit:
                name = self.forms[k] if most is None else self.model.output_names[k]
                said = f"A residual of {name} is {roughly(off)}"
                yield f"{said}, past {self.named(limit, k)}. {self.suspect(rows, k)}"

    def beyond_limits(self, counts: list[int], rows: Integers) -> Iterator[str]:
        for each, count in self.layout.beyond_limits(counts)[:1]:
            k = self.layout.parameters.index(each) * len(self.fits) // len(counts)
            allowed = self.fleet.outputs[k].max_error
            if allowed is not None and 0 < self.standardised[rows, k].max() <= allowed:
                cause = "Its points agree with each other, so check the unit and the station."
            else:
                cause = self.suspect(rows, k)
            yield f"The coefficient {each.outside(count)}. {cause}"

    def test_misses(self, rows: Integers) -> Iterator[str]:
        """Residuals say nothing of the error between the points, so the default stops only a gross one."""
        if self.test and not len(rows):
            yield "--test has no row of it with every input and target."
        for k, (own, output) in enumerate(zip(self.fleet.outputs, self.model.outputs, strict=True)):
            residual = (own.max_error or 0) * self.steepness[k]
            gross = max(2 * residual, 2 * (output.test_worst or 0), _GROSS * (output.max - output.min))
            limit = self.max_error[k] or gross
            if self.test and len(rows):
                worst = rows[abs(self.test_errors[rows, k]).argmax()]
                if (off := abs(self.test_errors[worst, k])) > limit:
                    place = self.at(self.test, worst, k)
                    yield f"A test row is {roughly(off)} off, past {self.named(limit, k)}: {place}."

    def named(self, limit: float, k: int) -> str:
        return (
            f"the {roughly(limit)} that the pilot run allows"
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
