"""Pictures of a model beside its rows."""

from typing import TYPE_CHECKING

import numpy as np

from mcugen.model import Model
from mcugen.report import drawing
from mcugen.report.convergence import cost_panels
from mcugen.report.drawing import DATA, MODEL, Panel, crosses, dots, label, name_ticks
from mcugen.report.kinds import own_panels
from mcugen.support.arrays import Floats, Integers
from mcugen.training.dataset import Rows
from mcugen.training.result import Training

if TYPE_CHECKING:
    from matplotlib.axes import Axes

POINTS = 5000
_MOST_PANELS = 12
_MOST_OUTPUTS = 4
_MOST_NUMBERED = 16  # classes, for a count in each cell


def overview(training: Training) -> list[Panel]:
    """The picture for `--plot`: the cost of gradient descent, a confusion matrix, or the fit."""
    if training.descent:
        return cost_panels(training)
    if training.model.anomaly:
        return own_panels(training)
    if training.model.classes and training.confusion is not None:
        recording = own_panels(training) if training.features else []
        return [_confusion(training.model.classes.labels, training.confusion), *recording]
    return [*against_rows(training.model, training.sample, training.bad_rows), *own_panels(training)]


def against_rows(model: Model, rows: Rows, bad: Rows | None = None) -> list[Panel]:
    """For each output, its fit and its residuals."""
    if model.classes:
        return fit_panels(model, rows)
    fits = fit_panels(model, rows, bad) if len(model.inputs) == 1 else accuracy_panels(model, rows, bad)
    return [panel for pair in zip(fits, residual_panels(model, rows), strict=True) for panel in pair]


def fit_panels(model: Model, rows: Rows, bad: Rows | None = None) -> list[Panel]:
    """Each output against each input. The other inputs are held at their means, in the points too."""
    rows = rows.thinned(POINTS)
    if model.classes:
        return _class_panels(model, rows)
    outputs = range(len(model.outputs))[:_MOST_OUTPUTS]
    inputs = range(len(model.inputs))[: _MOST_PANELS // len(outputs)]
    residuals = rows.y - model.scores(rows.x)
    grids = [np.linspace(model.inputs[j].min, model.inputs[j].max, 400) for j in inputs]
    points = [_along(model, j, rows.x[:, j]) + residuals for j in inputs]
    lines = [_along(model, j, grids[j]) for j in inputs]
    # One scale for all of an output's panels, so that the steepest line is the input that matters most.
    heights = np.vstack([*points, *lines])
    low, high = np.nanmin(heights, axis=0), np.nanmax(heights, axis=0)
    room = (high - low) / 20

    def panel(k: int, j: int) -> Panel:
        def paint(axes: "Axes") -> None:
            dots(axes, rows.x[:, j], points[j][:, k], name="data")
            axes.plot(grids[j], lines[j][:, k], color=MODEL, label="model")
            axes.set(xlabel=label(model.inputs[j].name), ylabel=label(model.outputs[k].name))
            axes.set_ylim(low[k] - room[k], high[k] + room[k])
            if bad and bad.y.size:
                with np.errstate(all="ignore"):
                    heights = _along(model, j, bad.x[:, j]) + bad.y - model.scores(bad.x)
                crosses(axes, bad.x[:, j], np.where(np.isfinite(heights), heights, bad.y)[:, k])
            if len(model.inputs) == 1 or bad:
                axes.legend()

        return paint

    return [panel(k, j) for k in outputs for j in inputs]


def _along(model: Model, j: int, values: Floats) -> Floats:
    x = np.tile([column.mean for column in model.inputs], (len(values), 1))
    x[:, j] = values
    return model.scores(x)


def _class_panels(model: Model, rows: Rows) -> list[Panel]:
    labels = model.classes.labels if model.classes else ()
    wrong = model.classify(rows.x) != rows.y[:, 0]
    order = np.argsort(wrong)  # so that the mistakes lie on top
    height = rows.y[:, 0] + np.random.default_rng(0).uniform(-0.3, 0.3, len(rows))

    def panel(j: int) -> Panel:
        def paint(axes: "Axes") -> None:
            dots(axes, rows.x[order, j], height[order], np.where(wrong[order], MODEL, DATA).tolist())
            axes.set_xlabel(label(model.inputs[j].name))
            name_ticks(axes.set_yticks, labels)

        return paint

    return [panel(j) for j in range(len(model.inputs))[:_MOST_PANELS]]


def accuracy_panels(model: Model, rows: Rows, bad: Rows | None = None) -> list[Panel]:
    """For each output, predicted against actual."""
    rows = rows.thinned(POINTS)
    predicted = model.scores(rows.x)

    def panel(k: int) -> Panel:
        def paint(axes: "Axes") -> None:
            actual, name = rows.y[:, k], label(model.outputs[k].name, 28)
            dots(axes, actual, predicted[:, k])
            axes.plot([actual.min(), actual.max()], [actual.min(), actual.max()], color=MODEL, linewidth=1)
            axes.set(title="Predicted against actual", xlabel=f"actual {name}", ylabel=f"predicted {name}")
            if bad and bad.y.size:
                crosses(axes, bad.y[:, k], model.scores(bad.x)[:, k])
                axes.legend()

        return paint

    return [panel(k) for k in range(len(model.outputs))[:_MOST_OUTPUTS]]


def residual_panels(model: Model, rows: Rows, in_order: bool = False) -> list[Panel]:
    """Against the prediction or a lone input, which shows a wrong shape, or in order, which shows drift."""
    rows = rows.thinned(POINTS)
    predicted, lone = model.scores(rows.x), len(model.inputs) == 1

    def panel(k: int) -> Panel:
        def paint(axes: "Axes") -> None:
            name = label(model.outputs[k].name, 28)
            x, along = (
                (rows.x[:, 0], label(model.inputs[0].name))
                if lone
                else (predicted[:, k], f"predicted {name}")
            )
            if in_order:
                x, along = rows.index.astype(np.float64) + 1, "row"
            dots(axes, x, rows.y[:, k] - predicted[:, k])
            axes.axhline(0, color=MODEL, linewidth=1)
            axes.set_title("Residuals in row order" if in_order else "Residuals")
            axes.set(xlabel=along, ylabel=f"{name}: actual - predicted")

        return paint

    return [panel(k) for k in range(len(model.outputs))[:_MOST_OUTPUTS]]


def _confusion(labels: tuple[str, ...], counts: Integers) -> Panel:
    def paint(axes: "Axes") -> None:
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        if len(labels) <= _MOST_NUMBERED:
            for (i, j), count in np.ndenumerate(counts):
                colour = "white" if shares[i, j] > 0.6 else "black"
                axes.text(j, i, str(count), ha="center", va="center", color=colour)
        name_ticks(axes.set_xticks, labels, rotation=30, ha="right")
        name_ticks(
            axes.set_yticks, [f"{label(name, 13)} ({shares[i, i]:.0%})" for i, name in enumerate(labels)]
        )
        axes.set(title="Confusion matrix, cross-validated", xlabel="predicted", ylabel="actual (recall)")
        axes.grid(False)

    return paint


def plot(training: Training, suffix: str) -> bytes:
    return drawing.as_bytes(drawing.figure(overview(training)), suffix)
