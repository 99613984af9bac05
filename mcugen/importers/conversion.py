"""From any library's Source to a Model: find its columns, check its answers and measure its error."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from mcugen.data import Table
from mcugen.data.columns import with_units
from mcugen.data.derived import require_unit
from mcugen.data.statistics import describe_inputs, widening_for
from mcugen.errors import McugenError
from mcugen.importers import bodies
from mcugen.importers.agreement import ask, compare, quantisation_gap
from mcugen.importers.columns import Readings, read_readings, target_names
from mcugen.importers.options import ImportOptions
from mcugen.importers.scoring import with_errors
from mcugen.importers.source import VALUE, Source, explained
from mcugen.model import FORMAT, Body, Classes, Input, Model, Output, Trees, formula
from mcugen.model.inverse import inverse
from mcugen.model.metrics import usual_gap
from mcugen.model.thresholds import collisions, keeping_sides
from mcugen.support.decimals import roughly
from mcugen.support.terminal import listing

_CHECKED_ROWS = 50_000
_ROUNDING = (
    "Its answers may be lost in rounding, as with float32 arrays (use float64), powers of unscaled inputs "
    "(scale them first) or whitening of redundant ones (keep fewer PCA components)"
)


@dataclass(frozen=True)
class Conversion:
    """An imported model, and what was seen on the way."""

    model: Model
    library: str
    steps: tuple[str, ...]
    dropped: int  # rows with a missing input
    difference: float | None  # the largest from the library's own answers, where it was asked
    unchecked: str  # why it was not
    notes: tuple[str, ...]  # on the reading of the data
    findings: tuple[str, ...]  # where the header will not do what the library might be expected to


def convert(
    source: Source,
    table: Table,
    options: ImportOptions,
    test: Table | None,
    types: Mapping[str, np.dtype[Any]],
) -> Conversion:
    """`types` has those of the table's columns that came as arrays."""
    targets = target_names(table, options.targets)
    data = read_readings(source, table, options.features, targets)
    held = tuple(types.get(column, np.dtype(np.float64)) for column in data.columns)
    if source.retyped and any(each != np.float64 for each in held):
        source = source.retyped(held)
    inputs = describe_inputs(data.names, [data.x], [data.table.missing(column) for column in data.columns])
    _refuse_markers_in_range(source, inputs)
    _refuse_zeros_as_missing(source, table, data)
    damaged = f"The model is damaged, or comes from another release of {source.library}"
    with explained(source.newer or damaged), np.errstate(all="ignore"):
        model, difference, found = _checked_model(_Draft(source, options, data, inputs, targets))
    tested = None if test is None else read_readings(source, test, tuple(data.columns), targets)
    if tested:
        _require_same_units(data, tested, targets)
    model = with_errors(with_units(model, table), data, tested, source.labels)
    return Conversion(
        model=model,
        library=source.library,
        steps=source.steps,
        dropped=table.rows - len(data.x),
        difference=difference,
        unchecked=source.unchecked,
        notes=table.notes,
        findings=(
            *source.findings,
            *found,
            *_missing_readings(source, data.names),
            *_doubts(source, model, data),
        ),
    )


def _require_same_units(data: Readings, test: Readings, targets: list[str]) -> None:
    shared = [name for name in targets if name in data.table.names and name in test.table.names]
    for own, tested in zip(data.columns + shared, test.columns + shared, strict=True):
        require_unit(test.table, tested, data.table.unit(own))


@dataclass(frozen=True)
class _Draft:
    """All that a Model needs besides its body."""

    source: Source
    options: ImportOptions
    data: Readings
    inputs: tuple[Input, ...]
    targets: list[str]

    def model(self, body: Body) -> Model:
        labels = self._labels()
        names = self._output_names(1 if labels else body.width)
        last = max(len(labels) - 1.0, 0.0)  # a classifier's output spans its classes' indices
        model = Model(
            format=FORMAT,
            kind=self.source.steps[-1],
            rows=len(self.data.x),
            inputs=self.inputs,
            widening=widening_for(self.data.x),
            body=bodies.named(body, [each.name for each in self.inputs]),
            outputs=tuple(Output(name=name, min=0.0, max=last, form=self._form(name)) for name in names),
            classes=Classes(labels=labels, gap=0.0, probability=self.source.probability) if labels else None,
        )
        scores = self.data.scores(model)
        if model.classes:
            return replace(model, classes=replace(model.classes, gap=usual_gap(scores)))
        spans = zip(model.outputs, scores.min(axis=0).tolist(), scores.max(axis=0).tolist(), strict=True)
        return replace(model, outputs=tuple(replace(each, min=low, max=high) for each, low, high in spans))

    def _form(self, output: str) -> str | None:
        """The formula of an output that the body gives: the inverse of the link."""
        if not (link := self.source.link):
            return None
        if isinstance(self.source.body, Trees):
            raise McugenError(
                f"Cannot import this {self.source.steps[-1]}: its answer is {formula.show(link)}, where "
                "value is the trees' sum. Fit trees on the target as it is, with squared or absolute error."
            )
        return formula.show(inverse(formula.substitute(link, {VALUE.name: formula.Column(output)})))

    def _labels(self) -> tuple[str, ...]:
        own, given = self.source.labels, self.options.classes
        task = "classification" if own else "regression"
        if (given and not own) or self.options.task not in (None, task):
            raise McugenError(f"This {self.source.steps[-1]} is for {task}. Leave out --classes and --task.")
        if given and len(given) != len(own):
            raise McugenError(f"--classes needs one label for each class: {len(own)}, not {len(given)}.")
        return given or own

    def _output_names(self, count: int) -> list[str]:
        names = self.targets or [f"prediction{j + 1 if count > 1 else ''}" for j in range(count)]
        if len(names) != count:
            scores = " If they are classes' scores, add --classes or --task classification."
            raise McugenError(
                f"--target needs one name for each output: {count}, not {len(names)}."
                + (scores if len(names) == 1 and self.source.steps[-1] in ("network", "linear") else "")
            )
        return names


class _Checked(NamedTuple):
    model: Model
    difference: float | None  # the largest from the library
    findings: tuple[str, ...] = ()


def _checked_model(draft: _Draft) -> _Checked:
    source = draft.source
    model = draft.model(source.body)  # which validates the body, before the library is given its file
    if isinstance(model.body, Trees):
        model = replace(model, body=keeping_sides(model.body, model.inputs, draft.data.x))
    if source.answers is None:
        return _Checked(model, None)
    x = draft.data.x[:: math.ceil(len(draft.data.x) / _CHECKED_ROWS)]
    theirs = ask(source.answers, x)
    if theirs.values is not None and not np.isfinite(theirs.values).all():
        raise McugenError(f"This {model.kind}'s own predictions on the data are not all finite.")
    if source.agreement is None:
        difference, said = quantisation_gap(model, x, theirs)
        taken = (
            f"The network is quantised. The model takes its weights as real numbers, so on this data {said}"
        )
        return _Checked(model, difference, (f"{taken}, beside {source.library}'s.",))
    comparisons = list(compare(model, x, theirs, source.agreement))
    if source.recentred and not all(each.holds for each in comparisons):
        # Products of inputs that are far from zero can cancel away float64's digits. Centred ones do not.
        model = draft.model(source.recentred(draft.data.x))
        comparisons = list(compare(model, x, theirs, source.agreement))
    for failed in (each for each in comparisons if not each.holds):
        raise McugenError(
            f"The converted {model.kind} does not reproduce {source.library}'s own {failed.what}, so it is "
            f"refused: they differ by up to {roughly(failed.largest)}. {source.newer or _ROUNDING}."
        )
    return _Checked(model, max(each.largest for each in comparisons))


def _refuse_markers_in_range(source: Source, inputs: tuple[Input, ...]) -> None:
    for gap in source.gaps:
        if (each := inputs[gap.input]).min < gap.marker < each.max:
            raise McugenError(
                f"This model takes {each.name} = {gap.marker:g} for a missing reading, among real ones from "
                f"{each.min:g} to {each.max:g}. A header cannot tell them apart. Fit it with NaN for missing."
            )


def _refuse_zeros_as_missing(source: Source, table: Table, data: Readings) -> None:
    """Unlike -999, a zero is a real reading unless the user says that it is not."""
    columns = [data.columns[gap.input] for gap in source.gaps if gap.marker == 0 and gap.fill is None]
    if zeros := [name for name in dict.fromkeys(columns) if (table.numbers([name]) == 0).any()]:
        raise McugenError(
            f"This model takes 0 for a missing reading, and the data has zeros in {listing(zeros)}. A header "
            "would give them other answers. Fit it with missing=nan, or, if a 0 is a failed reading, say so "
            "with --missing 0."
        )


def _doubts(source: Source, model: Model, data: Readings) -> Iterator[str]:
    """Where these very rows may get other answers from a header than from the user's own predict."""
    zeros = [name for name, column in zip(data.names, data.x.T, strict=True) if (column == 0).any()]
    if source.hides_missing and zeros:
        yield (
            f"The data has zeros in {listing(zeros)}, which the header takes as readings. If the model was "
            f"fitted with missing=0 or on a sparse matrix, which {source.library} does not record, its own "
            "answers differ there: fit it again on a dense array with missing=nan."
        )
    for j, left, right in collisions(model.body, data.x) if isinstance(model.body, Trees) else ():
        yield (
            f"The trees part {data.names[j]} = {left!r} from {right!r}, which are one float32. A float "
            "header and predict_float give both the same answer; use a fixed header's predict."
        )


def _missing_readings(source: Source, names: list[str]) -> list[str]:
    """What becomes of a missing reading on the chip, where the library would fill it in."""
    if not source.gaps:
        return []
    said = "The header fills in no missing reading: NaN, or a reading out of range, is a fault."
    if markers := sorted({gap.marker for gap in source.gaps if not math.isnan(gap.marker)}):
        said += f" The firmware must itself test for {listing(f'{each:g}' for each in markers)}."
    if fills := [f"{names[gap.input]} = {gap.fill:.7g}" for gap in source.gaps if gap.fill is not None]:
        said += f" For the imputer's answers, pass these in place of missing ones: {', '.join(fills)}."
    return [said]
