"""The page that `--report` writes: one HTML file that needs nothing else."""

import base64
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mcugen.model import Model
from mcugen.model.equations import coefficients, equations, score_names
from mcugen.report import assessment, drawing, pictures, summary, units, verdicts
from mcugen.report.convergence import cost_panels
from mcugen.report.kinds import own_panels
from mcugen.report.origin import Origin
from mcugen.spec.contract import Contract, kind_of
from mcugen.spec.fields import IntegerField
from mcugen.support import templating
from mcugen.support.arrays import Integers
from mcugen.support.terminal import TextTable, listing
from mcugen.training.result import Training
from mcugen.verification.result import Verification
from mcugen.version import VERSION

_MOST_TERMS = 200
_MOST_OUTPUTS = 6
_MOST_UNITS = 20
_PANEL_INCHES = 4.4  # each panel is an image of its own, so that a narrow screen can stack them


class _ClassRow(NamedTuple):
    label: str
    cells: list[tuple[int, float]]  # each count, and its share of the class's rows
    recall: float | None


def page(training: Training, origin: Origin) -> str:
    model, rows, results = training.model, training.sample, origin.results
    contracts = [result.contract for result in results if result.contract]
    return templating.render(
        "report.html.j2",
        version=VERSION,
        model=model,
        origin=origin,
        title=f"{listing(model.output_names, 4)} from {listing(model.reading_names, 6)}",
        headline=summary.headline(training),
        verdict=assessment.verdict(training, results),
        expectations=list(assessment.expectations(model)),
        key_figures=list(assessment.key_figures(model, results)),
        fit_pictures=_embedded(_fit_panels(training)),
        points=min(len(rows), pictures.POINTS),
        equations=equations(model),
        confusions={on: _class_rows(model, counts) for on, counts in summary.confusions(training).items()},
        by_unit=units.tables(training, _MOST_UNITS),
        ranges=_ranges(model, contracts[-1] if contracts else None),
        costs=_costs(results),
        scores=summary.scores(training),
        comparison=verdicts.comparison(results, with_costs=False),
        error_pictures=_embedded([] if model.classes or model.anomaly else _error_panels(training)),
        cost_pictures=_embedded(cost_panels(training)),
        descent=summary.descent_table(training),
        coefficients=_coefficients(model),
        remarks=summary.remarks(training),
        trials=summary.trials_table(training),
        chosen=training.chosen,
    )


def _fit_panels(training: Training) -> list[drawing.Panel]:
    """With one input, the fit is the best picture. With more, a fleet's or a forest's own one is."""
    if training.model.anomaly:
        return own_panels(training)
    fits, own = pictures.fit_panels(training.model, training.sample, training.bad_rows), own_panels(training)
    return [*fits, *own] if len(training.model.inputs) == 1 else [*own, *fits]


def _error_panels(training: Training) -> list[drawing.Panel]:
    model, rows = training.model, training.sample
    kinds = [pictures.residual_panels(model, rows, in_order) for in_order in (False, True)]
    if len(model.inputs) > 1:  # with one, the fit shows as much
        kinds.append(pictures.accuracy_panels(model, rows, training.bad_rows))
    return [panel for panels in zip(*kinds, strict=True) for panel in panels]


def _embedded(panels: Sequence[drawing.Panel]) -> list[str]:
    images = (drawing.as_bytes(drawing.figure([panel], _PANEL_INCHES), ".svg") for panel in panels)
    return ["data:image/svg+xml;base64," + base64.b64encode(image).decode() for image in images]


def _class_rows(model: Model, counts: Integers) -> list[_ClassRow]:
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return [
        _ClassRow(
            label,
            list(zip(counts[k].tolist(), shares[k].tolist(), strict=True)),
            shares[k, k] if counts[k].any() else None,
        )
        for k, label in enumerate(model.classes.labels if model.classes else ())
    ]


def _ranges(model: Model, contract: Contract | None) -> TextTable:
    """The data's, and those that a header accepts."""

    def between(low: float, high: float) -> str:
        return f"{summary.figure(low, '.8g')} to {summary.figure(high, '.8g')}"

    columns, taken = [["input", *model.reading_names]], contract.readings if contract else ()
    if taken:
        columns.append(["accepted", *(between(float(each.low), float(each.high)) for each in taken)])
    columns.append(["in the data", *(between(each.min, each.max) for each in model.readings)])
    if fields := [each for each in taken if isinstance(each, IntegerField)]:
        columns.append(["field", *(f"{each.type} {each.member}" for each in fields)])
        columns.append(["step", *(summary.figure(float(each.step)) for each in fields)])
    return list(map(list, zip(*columns, strict=True)))


def _costs(results: Sequence[Verification]) -> TextTable:
    rows = [
        [run.target, kind_of(result.contract), f"{cost.mean:,.0f} {cost.unit}"]
        + [f"{number:,}" for number in (cost.worst, cost.flash, cost.ram, cost.stack)]
        for result in results
        for run in result.runs
        if result.contract and (cost := run.cost)
    ]
    heading = ["chip", "header", "one call", "at worst", "flash", "static RAM", "stack"]
    return [heading, *sorted(rows, key=lambda row: row[0])] if rows else []


def _coefficients(model: Model) -> TextTable:
    if not (body := model.linear):
        return []
    names = score_names(model)[:_MOST_OUTPUTS]
    columns = [["term", "intercept", *map(body.term_name, body.terms[:_MOST_TERMS])]]
    for name, in_units, theta in zip(names, coefficients(body), body.layers[0].theta, strict=False):
        prefix = f"{name}: " if len(names) > 1 else ""
        columns.append([f"{prefix}coefficient", *(summary.figure(value, ".10g") for value in in_units)])
        columns.append([f"{prefix}theta", *map(summary.figure, theta)])
    return list(map(list, zip(*columns, strict=False)))
