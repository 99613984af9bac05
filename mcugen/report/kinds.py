"""The pictures that suit one kind of model: curves, ellipsoids, fleets, trees, streams and anomalies."""

from typing import TYPE_CHECKING

import numpy as np

from mcugen.model import Model
from mcugen.model.piecewise import Piecewise
from mcugen.model.score import score
from mcugen.model.trees import Trees
from mcugen.report.drawing import DATA, MODEL, Panel, crosses, dots, label
from mcugen.report.recording import recording_panel
from mcugen.support.arrays import Floats
from mcugen.training.dataset import SEED, Rows
from mcugen.training.result import Pilot, Training

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_OUTPUTS = 4
_MOST_BARS = 15
_MOST_SHUFFLED = 100  # inputs
_ROWS = 1000


def own_panels(training: Training) -> list[Panel]:
    """Nothing for a model that the usual pictures show well."""
    model, outputs = training.model, range(len(training.model.outputs))[:_MOST_OUTPUTS]
    if training.features:
        return [recording_panel(model, training.features)]
    if model.anomaly:
        return [_scores(model, training.sample.thinned(_ROWS))]
    if training.pilot:
        return [_units(model, training.pilot, k) for k in outputs]
    if model.kind == "ellipsoid":
        return [_lengths(model, training.sample.thinned(_ROWS), training.bad_rows)]
    if isinstance(model.body, Piecewise):
        return [_slope(model, k) for k in outputs]
    if isinstance(model.body, Trees) and 1 < len(model.inputs) <= _MOST_SHUFFLED:
        return [_importance(model, training.sample.thinned(_ROWS))]
    return []


def _scores(model: Model, rows: Rows) -> Panel:
    def paint(axes: "Axes") -> None:
        dots(axes, rows.index.astype(np.float64) + 1, model.scores(rows.x)[:, 0])
        axes.axhline(1, color=MODEL, linewidth=1)
        axes.set(title="The healthy rows' scores, and the alarm", xlabel="row", ylabel="score")

    return paint


def _slope(model: Model, k: int) -> Panel:
    """A curve through every row hides a bad one. Its slope shows it as a spike."""

    def paint(axes: "Axes") -> None:
        column, name = model.inputs[0], label(model.outputs[k].name, 20)
        x = np.linspace(column.min, column.max, 600)
        axes.plot((x[1:] + x[:-1]) / 2, np.diff(model.scores(x)[:, k]) / np.diff(x), color=MODEL)
        axes.set(
            title="The curve's slope",
            xlabel=label(column.name),
            ylabel=f"{name} per {label(column.name, 14)}",
        )

    return paint


def _lengths(model: Model, rows: Rows, bad: Rows | None) -> Panel:
    def paint(axes: "Axes") -> None:
        raw = np.linalg.norm(rows.x, axis=1)
        number = rows.index.astype(np.float64) + 1
        dots(axes, number, raw / raw.mean(), MODEL, "as read, over the mean")
        dots(axes, number, np.linalg.norm(model.scores(rows.x), axis=1), DATA, "calibrated")
        axes.set(title="Each reading's length", xlabel="row")
        if bad:
            crosses(axes, bad.index.astype(np.float64) + 1, np.linalg.norm(model.scores(bad.x), axis=1))
        axes.legend()

    return paint


def _units(model: Model, pilot: Pilot, k: int) -> Panel:
    def paint(axes: "Axes") -> None:
        own, shared = (pilot.units.largest(each[:, k]) for each in (pilot.own, pilot.shared))
        order, rank = np.argsort(own), np.arange(1.0, len(own) + 1)
        dots(axes, rank, shared[order], MODEL, "one fit for all")
        dots(axes, rank, own[order], DATA, "its own fit")
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:g}")  # its own labels are mathematical text, which is turned off
        axes.yaxis.set_minor_formatter("")
        axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
        axes.set(title="Each unit's worst error", xlabel="units, from best to worst")
        axes.set_ylabel(label(model.outputs[k].name))
        axes.legend()

    return paint


def _importance(model: Model, rows: Rows) -> Panel:
    """Permutation importance: how much worse the model does when one input's readings are shuffled."""

    def error(x: Floats) -> float:
        if model.classes:
            return 100 * (
                1
                - score(
                    rows.y, model.classify(x)[:, None].astype(np.float64), len(model.classes.labels)
                ).accuracy
            )
        return score(rows.y, model.scores(x)).figures[0]

    def shuffled(j: int) -> Floats:
        x = rows.x.copy()
        np.random.default_rng(SEED).shuffle(x[:, j])
        return x

    def paint(axes: "Axes") -> None:
        added = np.array([error(shuffled(j)) for j in range(len(model.inputs))]) - error(rows.x)
        order = np.argsort(added)[-_MOST_BARS:]
        axes.barh(range(len(order)), added[order], color=DATA)
        axes.set_yticks(range(len(order)), [label(model.inputs[j].name, 20) for j in order])
        measure = "% of rows wrong" if model.classes else "RMSE"
        axes.set(title="What each input is worth", xlabel=f"{measure} added by shuffling it")

    return paint
