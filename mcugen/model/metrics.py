"""The errors that a model records. Wherever they are shown, those on held-out rows come first."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from mcugen.model.model import Model
from mcugen.model.score import Score
from mcugen.support.arrays import Floats


@dataclass(frozen=True)
class HeldOutError:
    where: str  # "on 40 test rows", or "cross-validated (6 set points)"
    score: float  # the RMSE, or a classifier's accuracy
    guessing: float | None  # the same for always guessing the mean, or the commonest class
    worst: float | None = None


def on_test_rows(model: Model, output: int) -> HeldOutError | None:
    where, each = f"on {model.test_rows:,} test rows", model.outputs[output]
    if model.classes:
        return _known(where, model.classes.test_accuracy, model.classes.test_baseline_accuracy)
    return _known(where, each.test_rmse, each.test_baseline_rmse, each.test_worst)


def held_out_in(model: Model) -> str:
    """What follows "cross-validated": how rows were held out, and those that no error counts."""
    without = f"without {model.bad_rows:,} bad row{'s' * (model.bad_rows > 1)}" if model.bad_rows else None
    said = ", ".join(filter(None, [model.validation, without]))
    return f" ({said})" if said else ""


def cross_validated(model: Model, output: int) -> HeldOutError | None:
    where, each = "cross-validated" + held_out_in(model), model.outputs[output]
    if model.classes:
        return _known(where, model.classes.cv_accuracy, model.classes.baseline_accuracy)
    return _known(where, each.cv_rmse, each.baseline_rmse, each.cv_worst)


def held_out_errors(model: Model, output: int) -> list[HeldOutError]:
    """Those that the model has, the test's first."""
    return [each for each in (on_test_rows(model, output), cross_validated(model, output)) if each]


def alarms(model: Model) -> list[tuple[str, float]]:
    """For an anomaly model: where its score passes 1, and how often."""
    if not (anomaly := model.anomaly):
        return []
    found = [(f"on healthy rows, held out ({model.validation})", anomaly.false_alarms)]
    if anomaly.test_alarms is not None:
        found.insert(0, (f"on {model.test_rows:,} test rows", anomaly.test_alarms))
    return found


def _known(
    where: str, score: float | None, guessing: float | None, worst: float | None = None
) -> HeldOutError | None:
    return None if score is None else HeldOutError(where, score, guessing, worst)


def with_test_scores(model: Model, found: Score, guessed: Score) -> Model:
    """The model keeps its scores on the test rows, beside those of guessing from the training rows."""
    model = replace(model, test_rows=found.rows)
    if model.classes:
        classes = replace(
            model.classes, test_accuracy=found.accuracy, test_baseline_accuracy=guessed.accuracy
        )
        return replace(model, classes=classes)
    figures = zip(
        model.outputs, found.rmse.tolist(), found.worst.tolist(), guessed.rmse.tolist(), strict=True
    )
    outputs = (
        replace(output, test_rmse=rmse, test_worst=worst, test_baseline_rmse=baseline)
        for output, rmse, worst, baseline in figures
    )
    return replace(model, outputs=tuple(outputs))


def usual_gap(scores: Floats) -> float:
    """What all but a thousandth of the rows have between their two best scores."""
    best = np.sort(scores, axis=1)[:, -2:]
    gaps = best[:, 1] - best[:, 0]
    # No margin, however small, decides a tie: not even one that float64 broke, as with 1/3 + 2/3 against 1.
    gaps = np.sort(gaps[gaps > 1e-12 * abs(best[:, 1])])
    return float(gaps[len(gaps) // 1000]) if len(gaps) else 0.0
