"""The picture of a stream: a stretch of its samples, with their labels and the model's answers below them."""

from typing import TYPE_CHECKING

import numpy as np

from mcugen.data.columns import model_columns
from mcugen.data.streamed import FeatureTable
from mcugen.model import Model
from mcugen.report.drawing import DATA, MODEL, Panel, label
from mcugen.support.arrays import Floats, Integers

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SAMPLES = 3000
_MOST_CHANNELS = _MOST_STRETCHES = 6


def recording_panel(model: Model, table: FeatureTable) -> Panel:
    """A classifier's picture has a stretch of each of its first classes, side by side."""
    values = model_columns(model, table, targets=not model.anomaly)
    x, truth = np.hsplit(values, [len(model.inputs)])
    stretches = _stretches(table, truth[:, 0] if model.classes else np.zeros(len(x)))
    shown = np.concatenate(stretches)
    spans = [
        np.arange(int(table.newest[each[0]]) - table.stream.length, int(table.newest[each[-1]])) + 1
        for each in stretches
    ]
    starts = np.cumsum([0, *map(len, spans)])
    pairs = zip(stretches, spans, starts, strict=False)
    at = np.concatenate([table.newest[rows] - span[0] + start for rows, span, start in pairs])
    names = table.stream.input_names[:_MOST_CHANNELS]
    samples = _samples(table, names, np.concatenate(spans))

    def paint(axes: "Axes") -> None:
        axes.set_axis_off()
        axes.set_title("A recording, and the model's answers")
        above = axes.inset_axes((0, 0.52, 1, 0.48))
        below = axes.inset_axes((0, 0, 1, 0.46), sharex=above)
        for name, channel in zip(names, samples.T, strict=True):
            apart = np.ptp(samples) > 20 * np.ptp(samples, axis=0).min()  # as counts and degrees are
            line = (channel - channel.mean()) / (channel.std() or 1) if apart else channel
            above.plot(line, linewidth=0.5, label=label(name, 10))
            above.set_ylabel("standardised" if apart else "samples")
        above.legend(ncols=3, fontsize=6, loc="upper right")
        above.tick_params(labelbottom=False)
        for start in starts[1:-1]:
            above.axvline(start, color="black", linewidth=0.5)
        _answers(below, model, at, x[shown], truth[shown])

    return paint


def _answers(axes: "Axes", model: Model, at: Integers, x: Floats, truth: Floats) -> None:
    if model.classes:
        axes.plot(at, truth[:, 0], "s", color=DATA, alpha=0.35, markersize=6, label="label")
        axes.plot(at, model.classify(x), ".", color=MODEL, markersize=4, label="model")
        shown = np.unique([*truth[:, 0], *model.classify(x)]).astype(int)
        axes.set_yticks(shown, [label(model.classes.labels[k], 10) for k in shown])
    else:
        if model.anomaly:
            axes.axhline(1, color=DATA, linewidth=1, label="alarm")
        else:
            axes.plot(at, truth[:, 0], color=DATA, linewidth=2, alpha=0.5, label="target")
        axes.plot(at, model.scores(x)[:, 0], color=MODEL, linewidth=0.8, label="model")
        axes.set_ylabel(label(model.outputs[0].name))
    axes.set_xlabel("sample")
    axes.legend(ncols=2, fontsize=6)


def _stretches(table: FeatureTable, classes: Floats) -> list[Integers]:
    """Rows of features: for each class, the first of its first run. With one class, of the first few runs."""
    run = np.searchsorted(table.runs[:, 0], table.newest[np.arange(table.rows)], side="right")
    kinds = classes if len(np.unique(classes[np.isfinite(classes)])) > 1 else run
    complete = np.flatnonzero(np.isfinite(classes))
    firsts = np.sort(complete[np.unique(kinds[complete], return_index=True)[1]])[:_MOST_STRETCHES]
    most = max(_SAMPLES // len(firsts) // table.stream.hop, 3)
    following = (np.arange(first, min(first + most, len(run))) for first in firsts)
    return [rows[(run[rows] == run[rows[0]]) & np.isfinite(classes[rows])] for rows in following]


def _samples(table: FeatureTable, names: list[str], rows: Integers) -> Floats:
    samples = np.empty((len(rows), len(names)))
    for block in table.samples.blocks(names):
        own = (rows >= block.start) & (rows < block.start + len(block.values))
        samples[own] = block.values[rows[own] - block.start]
    return samples
