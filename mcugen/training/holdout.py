"""The rows of `--test`: setting them aside, and scoring a trained model on them."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np

from mcugen.data import Table
from mcugen.data.columns import matched
from mcugen.data.labels import class_indices
from mcugen.data.units import read_units, unit_column
from mcugen.errors import McugenError
from mcugen.model import Model
from mcugen.model.formula import Column
from mcugen.model.metrics import with_test_scores
from mcugen.model.score import Score, score
from mcugen.model.unit_fits import design_of, unit_scores
from mcugen.support.arrays import Flags, Floats, Integers
from mcugen.support.decimals import roughly
from mcugen.training.dataset import SEED, Dataset, Roles, Rows
from mcugen.training.dataset.dataset import RowStream
from mcugen.training.dataset.false_readings import require_readings
from mcugen.training.options import Share
from mcugen.training.result import Training


def split(table: Table, share: Share, group: str | None) -> tuple[Table, Table]:
    """The training rows and the test rows. The rows of one `group` stay together."""
    count = round(share.size * table.rows)
    if not 0 < count < table.rows - 1:
        raise McugenError(
            f"--test would hold out {count:,} of {table.rows:,} rows. It needs one, and the fit at least two."
        )
    if group:
        held = _whole_groups(table, table.find(group), count, share.last)
    else:
        held = np.arange(table.rows) >= table.rows - count
        if not share.last:
            np.random.default_rng(SEED).shuffle(held)
    return table.only(~held), replace(table.only(held), notes=())


def _whole_groups(table: Table, column: str, count: int, last: bool) -> Flags:
    """As many groups as come nearest to `count` rows: seeded ones, or the last to appear."""
    numbers: dict[str | None, int] = {}
    group = np.array([numbers.setdefault(name, len(numbers)) for name in table.identifiers(column)])
    if len(numbers) < 3:
        raise McugenError(
            f"--test with --group needs at least three groups, and {column} has {len(numbers)}."
        )
    order = np.arange(len(numbers))[::-1] if last else np.random.default_rng(SEED).permutation(len(numbers))
    totals = np.cumsum(np.bincount(group)[order])[:-2]  # two groups stay, for cross-validation
    return np.isin(group, order[: abs(totals - count).argmin() + 1])


def scored(training: Training, table: Table) -> Training:
    model = training.model
    table, columns = matched(model, table, targets=True)
    inputs, targets = columns[: len(model.inputs)], tuple(columns[len(model.inputs) :])
    labels = model.classes.labels if model.classes else ()
    codes = class_indices(table, targets[0], labels) if labels else None
    try:
        dataset = Dataset.of(RowStream(table, Roles(tuple(map(Column, inputs)), targets), codes), labels)
        require_readings(dataset, training.options.keep)
    except McugenError as error:
        raise McugenError(f"--test: {error}") from error

    found, guessed = _scores(training, dataset)
    model = with_test_scores(model, found, guessed)
    notes = [f"--test: {note}" for note in table.notes]
    if dropped := table.shown - dataset.count:
        notes.append(f"--test: {dropped:,} of {table.shown:,} rows were dropped for a missing value.")
    spreads = zip(found.rmse.tolist(), dataset.targets.std.tolist(), strict=True)
    return replace(
        training,
        model=model,
        test=found,
        test_r2=tuple(1 - (rmse / std) ** 2 if std else None for rmse, std in spreads),
        notes=(*training.notes, *notes),
        findings=(*training.findings, *_differences(model)),
    )


def _scores(training: Training, dataset: Dataset) -> tuple[Score, Score]:
    """The model's, and that of guessing from the training rows."""
    sound, predict = _predictor(training, dataset)
    classes, y = len(dataset.labels), training.sample.y
    guess = np.bincount(y[:, 0].astype(np.int64)).argmax() if classes else y.mean(axis=0)
    found, guessed = [], []
    for chunk in dataset.chunks("Scoring the test rows", training.model.body.work):
        if not len(rows := sound(chunk)):
            continue
        answers = predict(rows)
        for row in rows.index[~(np.abs(answers) < 1e150).all(axis=1)][:1]:
            raise McugenError(
                f"The model has no answer for {dataset.table.where(int(row))}: "
                "a formula is undefined or overflows there."
            )
        found.append(score(rows.y, answers.argmax(axis=1)[:, None] + 0.0 if classes else answers, classes))
        guessed.append(score(rows.y, np.full_like(rows.y, guess), classes))
    if not found:
        raise McugenError("--test has rows only of units that are left out of the errors.")
    return reduce(add, found), reduce(add, guessed)


def _predictor(
    training: Training, dataset: Dataset
) -> tuple[Callable[[Rows], Rows], Callable[[Rows], Floats]]:
    """Which rows are scored, and their answers. In a fleet: those of sound units, each by its own fit."""
    model, pilot, table = training.model, training.pilot, dataset.table
    if not (pilot and model.fleet):
        return lambda rows: rows, lambda rows: model.scores(rows.x)
    index = dataset.rows.index
    tested = read_units(table, unit_column(model, table) or table.find(model.fleet.unit), index)
    units = tested.indices_among(pilot.units)[tested.of_row]

    def unit_of(rows: Rows) -> Integers:
        return units[np.searchsorted(index, rows.index)]

    return (
        lambda rows: rows.take(pilot.sound[unit_of(rows)]),
        lambda rows: unit_scores(model, design_of(model, rows.x), pilot.counts[unit_of(rows)]),
    )


def _differences(model: Model) -> Iterator[str]:
    if (classes := model.classes) and classes.cv_accuracy is not None and classes.test_accuracy is not None:
        expected, wrong = (
            (1 - share) * model.test_rows for share in (classes.cv_accuracy, classes.test_accuracy)
        )
        # A few more mistakes are chance: their count has a standard deviation of its own square root.
        if wrong > max(2 * expected, expected + 3 * np.sqrt(expected + 1)):
            yield (
                f"On the test rows the class is right {classes.test_accuracy:.1%} of the time, against "
                f"{classes.cv_accuracy:.1%} cross-validated. They differ from the training rows; trust the "
                "lower figure."
            )
    for each in model.outputs:
        tested = each.test_rmse or 0
        if each.cv_rmse and tested > max(2 * each.cv_rmse, 1e-6 * (each.max - each.min)):
            yield (
                f"On the test rows {each.name} has RMSE {roughly(tested, 4)}, over twice the "
                f"cross-validated {roughly(each.cv_rmse, 4)}. They differ from the training rows; trust the "
                "larger figure."
            )
