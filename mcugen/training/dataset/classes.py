"""Targets that are classes."""

from collections.abc import Sequence

import numpy as np

from mcugen import limits
from mcugen.data import Table
from mcugen.data.labels import identity, value_of
from mcugen.errors import McugenError
from mcugen.support.arrays import Floats, Integers
from mcugen.training.options import EITHER_TASK, TrainOptions

FEWEST_OF_A_CLASS = 5  # rows, to learn it and to check it
_UNEQUAL = 5  # the commonest class's rows over the rarest's
_MOST_CODES = 10
_IN_ORDER = 0.95  # the correlation of a target, sorted by an input, with the same target sorted by itself


def wants_classes(table: Table, targets: Sequence[str], inputs: Sequence[str], options: TrainOptions) -> bool:
    """Whether the run is a classification. Networks and trees can be either, so there the target decides."""
    text = [name for name in targets if table.holds_words(name)]
    if options.model in EITHER_TASK and options.task is None and not (options.relative or options.balanced):
        classes = bool(text) or (len(targets) == 1 and _holds_codes(table, targets[0], inputs))
    else:
        classes = options.model in ("logistic", "svm") or options.task == "classification"
        classes |= options.balanced and options.task is None
    if text and not classes:
        raise McugenError(
            f"{text[0]} holds text, not numbers. To predict it as a class, use --model logistic, "
            "svm, mlp, tree, forest, boost or auto."
        )
    if classes and len(targets) > 1:
        raise McugenError("A classifier has one --target. Train one model for each.")
    return classes


def _holds_codes(table: Table, target: str, inputs: Sequence[str]) -> bool:
    """Whether a column of numbers is a flag, or a few recurring whole numbers that no input follows."""
    values: Floats = np.empty(0)
    for block in table.blocks([target]):
        if len(values := np.union1d(values, block.values[np.isfinite(block.values)])) > _MOST_CODES:
            return False
    if not 2 <= len(values) <= table.rows / 5 or (values != values.round()).any():
        return False
    if len(values) == 2 and np.ptp(values) <= 2:  # 0 and 1, 1 and 2, or -1 and 1
        return True
    if len(values) > 2 and np.ptp(values) != len(values) - 1:
        return False
    rows = table.numbers([target, *inputs], every=table.rows * len(inputs) // 1_000_000 + 1)
    rows = rows[np.isfinite(rows).all(axis=1)]
    return not any(_follows(reading, rows[:, 0]) for reading in rows[:, 1:].T)


def _follows(reading: Floats, target: Floats) -> bool:
    """Whether sorting by the reading puts the target in order, as a load cell's counts do its weights."""
    if len(np.unique(reading)) < len(np.unique(target)) or len(np.unique(target)) < 2:
        return False
    shuffled = np.random.default_rng(0).permutation(len(target))  # or ties would keep the file's order
    by_reading = target[shuffled][np.argsort(reading[shuffled], kind="stable")]
    return bool(abs(np.corrcoef(by_reading, np.sort(target))[0, 1]) > _IN_ORDER)


def are_very_unequal(counts: Integers) -> bool:
    """Whether plain accuracy could ignore a class. One with too few rows to learn does not count."""
    learnable = counts[counts >= FEWEST_OF_A_CLASS]
    return len(learnable) > 1 and bool(_UNEQUAL * learnable.min() < learnable.max())


def class_weights(y: Floats) -> Floats:
    """For each row, so that every class weighs the same in all. Their mean is 1."""
    codes = y[:, 0].astype(np.int64)
    weights = 1 / np.maximum(np.bincount(codes), FEWEST_OF_A_CLASS)[codes]
    return np.asarray(weights / weights.mean())


def are_numbers(labels: Sequence[str]) -> bool:
    return all(value_of(label) is not None for label in labels)


def distinct_labels(cells: Sequence[str | None], target: str) -> tuple[str, ...]:
    """The labels in order: numbers by value, where 1 and 1.0 are one class, and text alphabetically."""
    labels = sorted({cell for cell in cells if cell is not None})
    if len(labels) > limits.OUTPUTS or len(labels) > max(_MOST_CODES, len(cells) / 2):
        raise McugenError(
            f"{target} has {len(labels):,} different values in {len(cells):,} rows, too many for classes "
            f"(the limit is {limits.OUTPUTS}, and half the rows). To predict a quantity, use --model linear."
        )
    shortest = {identity(label): label for label in sorted(labels, key=len, reverse=True)}
    if not are_numbers(labels):
        return tuple(sorted(shortest.values()))
    return tuple(shortest[number] for number in sorted(shortest))
