"""What a training run gives back, and how the selector's winner becomes a Model."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import TYPE_CHECKING

import numpy as np

from mcugen.data.columns import with_units
from mcugen.data.streamed import FeatureTable
from mcugen.model import FORMAT, Classes, Model, Output
from mcugen.model.metrics import usual_gap
from mcugen.model.score import Score, score
from mcugen.model.unit_fits import Units
from mcugen.support.arrays import Flags, Floats, Integers
from mcugen.support.terminal import listing
from mcugen.training.dataset import Dataset, Rows
from mcugen.training.dataset.classes import FEWEST_OF_A_CLASS, are_numbers, are_very_unequal
from mcugen.training.estimators.base import Fit
from mcugen.training.estimators.descent import Descent
from mcugen.training.options import EITHER_TASK, TrainOptions

if TYPE_CHECKING:
    from mcugen.training.selection.selector import Candidate


@dataclass(frozen=True)
class Pilot:
    """Each unit's own fit, under --unit."""

    units: Units
    counts: Integers  # a row for each unit, as in its record
    own: Floats  # the rows' residuals, a column for each output
    shared: Floats  # the same under one fit for all units
    odd: dict[str, str]  # the units that stand out, each with the reason
    sound: Flags  # the units that the errors are of: those that would get a record


@dataclass(frozen=True)
class Trial:
    """One candidate of `--model auto`. A cost is the largest on any chip, and None if none was measured."""

    options: str
    scores: tuple[float | None, ...] = ()  # cross-validated: each target's RMSE, or the (balanced) accuracy
    lost: str | None = None  # how early, if it was given up and so has no scores
    compact: bool = False  # whether it was measured with --optimize size
    flash: int | None = None
    time: int | None = None  # at worst
    unit: str = "cycles"
    over_budget: bool = False  # or over a chip's memory
    dropped: str | None = None  # why it could not be kept, in a few words
    reason: str | None = None  # the whole message, where it met an error
    kept: bool = False


@dataclass(frozen=True)
class Training:
    """The model, and what the summary and the report say about it."""

    model: Model
    options: TrainOptions
    sample: Rows
    bad_rows: Rows | None = None  # those that --robust left out
    dropped: int = 0  # rows with a missing value
    notes: tuple[str, ...] = ()  # how the data was read and used
    findings: tuple[str, ...] = ()  # warnings that the user must not miss
    chosen: str | None = None  # what `auto` chose, as options to paste
    descent: Descent | None = None
    exact: tuple[Output, ...] = ()  # beside a descent: the exact solver's errors
    confusion: Integers | None = None  # cross-validated; a row per actual class, a column per predicted one
    test: Score | None = None  # on the rows of --test
    test_r2: tuple[float | None, ...] = ()
    pilot: Pilot | None = None
    trials: tuple[Trial, ...] = ()
    features: FeatureTable | None = None  # a stream's, beside the samples that they are from


def trained(dataset: Dataset, winner: "Candidate", options: TrainOptions) -> Training:
    """Fits the winner to every row, and records its errors."""
    fit = winner.estimator.fit_all(dataset, winner.fit)
    on = f" on {len(dataset.sample):,} rows" if dataset.is_sampled else ""
    notes, findings, classes = fit.notes, fit.warnings, None
    exact: tuple[Output, ...] = ()
    # Cross-validation was of the exact solver, and says nothing of a descent that stopped short.
    held_out = winner.score if not fit.descent or fit.descent.best.ending == "converged" else None
    if dataset.labels:
        outputs: tuple[Output, ...] = (
            Output(name=dataset.roles.targets[0], min=0.0, max=len(dataset.labels) - 1.0),
        )
        classes, counts = _classes(dataset, fit, held_out)
        notes += tuple(_class_notes(dataset, counts, options))
        findings += tuple(_rare_classes(dataset, counts))
    else:
        outputs = describe_outputs(dataset, fit, _on_all_rows(dataset, fit), held_out)
        if fit.descent:
            solved = Fit(fit.estimator, fit.rows, fit.descent.exact)
            exact = describe_outputs(dataset, fit, _on_all_rows(dataset, solved), winner.score)
    model = Model(
        format=FORMAT,
        kind=fit.estimator.kind,
        rows=dataset.count,
        inputs=dataset.inputs,
        body=fit.body,
        outputs=outputs,
        classes=classes,
        validation=winner.splitting and winner.splitting + on,
    )
    return Training(
        with_units(model, dataset.table),
        options,
        dataset.sample,
        notes=notes,
        findings=findings,
        descent=fit.descent,
        exact=exact,
        confusion=held_out.confusion if held_out else None,
    )


def _on_all_rows(dataset: Dataset, fit: Fit) -> Score:
    chunks = dataset.chunks("Measuring the errors", fit.body.work)
    return reduce(add, (score(rows.y, np.nan_to_num(fit.predict(rows.x))) for rows in chunks))


def describe_outputs(dataset: Dataset, fit: Fit, own: Score, held_out: Score | None) -> tuple[Output, ...]:
    """No model is claimed to do better on new rows than on its own, which a sample of them might suggest."""
    targets, estimator, count = dataset.targets, fit.estimator, dataset.count
    outputs = []
    for k, name in enumerate(dataset.roles.targets):
        std, rmse, worst = float(targets.std[k]), float(own.rmse[k]), float(own.worst[k])
        form = estimator.transform.text(k)
        in_shares = targets.low[k] * targets.high[k] > 0 and (
            estimator.relative or estimator.transform.is_logarithm(k)
        )
        shares = max(each.relative_rmse[k] for each in (own, held_out or own))
        outputs.append(
            Output(
                name=name,
                min=float(targets.low[k]),
                max=float(targets.high[k]),
                form=form,
                rmse=rmse,
                r2=1 - (rmse / std) ** 2 if std else None,
                worst=worst,
                cv_rmse=max(rmse, float(held_out.rmse[k])) if held_out else None,
                cv_worst=max(worst, float(held_out.worst[k])) if held_out else None,
                relative_rmse=float(shares) if in_shares else None,
                baseline_rmse=std * count / max(1, count - 1),  # the mean, too, is that of the other rows
                missing=dataset.table.missing(name),
            )
        )
    return tuple(outputs)


def _classes(dataset: Dataset, fit: Fit, held_out: Score | None) -> tuple[Classes, Integers]:
    """Also how many rows each class has."""
    rows = dataset.rows
    scores = fit.body.values(dataset.roles.inputs, rows.x)
    own = score(rows.y, fit.predict(rows.x), len(dataset.labels))
    counts = np.bincount(rows.y[:, 0].astype(np.int64))
    weighed = fit.estimator.balanced or are_very_unequal(counts)
    classes = Classes(
        labels=dataset.labels,
        gap=usual_gap(scores if scores.shape[1] > 1 else np.hstack([0 * scores, scores])),
        probability=fit.estimator.probability,
        accuracy=own.accuracy,
        cv_accuracy=held_out.accuracy if held_out else None,
        cv_balanced_accuracy=held_out.balanced_accuracy if held_out and weighed else None,
        baseline_accuracy=float(counts.max() / len(rows)),
    )
    return classes, counts


def _class_notes(dataset: Dataset, counts: Integers, options: TrainOptions) -> Iterator[str]:
    yield f"Classes: {listing(f'{n} ({c:,} rows)' for n, c in zip(dataset.labels, counts, strict=True))}."
    if options.model in EITHER_TASK and options.task is None and are_numbers(dataset.labels):
        target = dataset.roles.targets[0]
        yield f"The few values of {target} are taken as classes; --task regression overrides that."


def _rare_classes(dataset: Dataset, counts: Integers) -> Iterator[str]:
    if rare := [
        name for name, count in zip(dataset.labels, counts, strict=True) if count < FEWEST_OF_A_CLASS
    ]:
        yield (
            f"These classes have fewer than {FEWEST_OF_A_CLASS} rows, too few to learn or to check: "
            f"{listing(rare)}. Look for a misspelt label, or collect more."
        )
