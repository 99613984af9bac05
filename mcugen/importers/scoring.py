"""An imported model's errors against the targets that came with its data."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from mcugen.data import Table
from mcugen.data.labels import encode
from mcugen.errors import McugenError
from mcugen.importers.columns import Readings
from mcugen.model import Model, Output
from mcugen.model.score import Score, score
from mcugen.support.arrays import Floats
from mcugen.support.terminal import listing


class _Outcomes(NamedTuple):
    """One output on the rows that have its target: a column of numbers, or of indices of classes."""

    actual: Floats
    predicted: Floats

    def scores(self, guess: float, classes: int) -> tuple[Score, Score]:
        """The model's, and that of always giving this answer."""
        return score(*self, classes), score(self.actual, np.full_like(self.actual, guess), classes)


def with_errors(model: Model, data: Readings, test: Readings | None, fitted: tuple[str, ...]) -> Model:
    """An output that is no column of the data has no error. `fitted` is the library's own class labels."""
    own = _outcomes(model, data, fitted)
    tested = _outcomes(model, test, fitted) if test else {}
    if test and not own.keys() == tested.keys() == set(model.output_names):
        raise McugenError("--test needs --target, and the target's values in both --data and the test rows.")
    model = replace(model, test_rows=len(test.x) if test else 0)
    if not model.classes:
        outputs = (_measured(each, own.get(each.name), tested.get(each.name)) for each in model.outputs)
        return replace(model, outputs=tuple(outputs))
    classes, count = model.classes, len(model.classes.labels)
    for name, seen in own.items():
        values, counts = np.unique(seen.actual, return_counts=True)
        found, guessed = seen.scores(commonest := values[counts.argmax()], count)
        classes = replace(classes, accuracy=found.accuracy, baseline_accuracy=guessed.accuracy)
        if unseen := tested.get(name):
            found, guessed = unseen.scores(commonest, count)
            classes = replace(classes, test_accuracy=found.accuracy, test_baseline_accuracy=guessed.accuracy)
    return replace(model, classes=classes)


def _measured(output: Output, seen: _Outcomes | None, unseen: _Outcomes | None) -> Output:
    def figures(outcomes: _Outcomes, guess: float) -> list[float]:
        found, guessed = outcomes.scores(guess, 0)
        return [float(each[0]) for each in (found.rmse, found.worst, guessed.rmse)]

    if seen is None:
        return output
    rmse, worst, baseline = figures(seen, mean := float(seen.actual.mean()))
    r2 = 1 - (rmse / baseline) ** 2 if baseline else None
    output = replace(output, rmse=rmse, r2=r2, worst=worst, baseline_rmse=baseline)
    if unseen is None:
        return output
    rmse, worst, baseline = figures(unseen, mean)
    return replace(output, test_rmse=rmse, test_worst=worst, test_baseline_rmse=baseline)


def _outcomes(model: Model, readings: Readings, fitted: tuple[str, ...]) -> dict[str, _Outcomes]:
    table, outcomes = readings.table, {}
    if set(model.output_names).isdisjoint(table.names):
        return {}
    scores = readings.scores(model)
    for k, name in enumerate(model.output_names):
        if name not in table.names:
            continue
        if model.classes:
            predicted, actual = scores.argmax(axis=1), _indices(table, name, model.classes.labels, fitted)
        else:
            predicted, actual = scores[:, k], table.numbers([name])[:, 0]
        actual = actual[readings.rows]
        if (known := np.isfinite(actual)).any():
            outcomes[name] = _Outcomes(actual[known, None], predicted[known, None])
    return outcomes


def _indices(table: Table, column: str, labels: tuple[str, ...], fitted: tuple[str, ...]) -> Floats:
    """A class beyond all the model's own counts as a miss. Other labels in place of its own are refused."""
    cells = table.labels(column)
    indices = encode(cells, labels)
    if not (indices >= 0).any():  # --classes may have named what the column still numbers
        indices = encode(cells, fitted)
    found = sorted(filter(None, set(cells)))
    if (indices < 0).any() and (len(found) <= len(labels) or not (indices >= 0).any()):
        raise McugenError(
            f"The model's classes are {listing(labels)}, but {column} holds {listing(found)}. "
            "Give their labels in the model's order with --classes."
        )
    return indices
