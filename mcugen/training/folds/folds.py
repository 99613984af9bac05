"""Cross-validation: which rows are held out together, so that the error is the one that a user will meet.

A row that has a replicate among the training rows is no test. Its replicates may be the other readings of
its set point, its neighbours in a log that drifts, or the other rows of the same person or device. Nothing
here decides which a table has. It makes every splitting that the rows allow, and the selector believes
the one that gives a model its largest error.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mcugen.errors import McugenError
from mcugen.support.arrays import Flags, Floats, Integers
from mcugen.training.dataset import SEED, Dataset, Rows
from mcugen.training.dataset.rows import thinning
from mcugen.training.folds.levels import levels_of
from mcugen.training.folds.noise import shows_noise

_EACH_ALONE = 16  # up to this many rows, levels or groups are held out one at a time
_FOLDS, _FOLDS_OF_MANY, _MANY_ROWS = 8, 5, 1000
_BLOCKS = 5
_FEWEST_LEVELS = 3  # with fewer, the others do not even fix a line
MOST_LABEL_COLUMNS = 3


@dataclass(frozen=True)
class Splitting:
    """One way to divide the rows into folds."""

    name: str  # in words, for the summary and the header
    fold: Integers  # of each row
    inside: Flags  # the rows that lie within the range of the other folds, or whose class those have
    reaches_far: bool = False  # whether a fold at the end lies far outside that range, as in a sweep

    def __iter__(self) -> Iterator[Flags]:
        """The rows that each fold holds out."""
        return (self.fold == fold for fold in np.unique(self.fold))


@dataclass(frozen=True)
class Folds:
    """Made once for a Dataset, and shared by every candidate."""

    rows: Rows
    splittings: tuple[Splitting, ...]
    levels: Integers | None  # of each row, where the rows repeat a few conditions
    exact: bool  # whether the rows are a table of one input, with no noise
    classes: int  # how many a classifier has

    @classmethod
    def of(cls, dataset: Dataset) -> "Folds":
        rows, classify = dataset.sample, dataset.roles.classify
        levels = levels_of(rows, classify)
        exact = not classify and levels is None and rows.x.shape[1] == 1 and not shows_noise(rows)
        # An exact table cannot drift. Holding out a block of it would only make a gap in its range.
        blocks = [] if exact or len(rows) <= _EACH_ALONE else list(blocks_of(rows, classify))
        labelled = [name for name, why in dataset.roles.unused.items() if why == "text"]
        parts = [*groups_of(dataset, labelled[:MOST_LABEL_COLUMNS]), *_levels(levels)]
        splittings = [splitting(rows, name, fold, classify) for name, fold in parts]
        splittings += (splitting(rows, name, fold, classify, reaches_far=True) for name, fold in blocks)
        name, fold = _single_rows(rows, classify)  # a class's only row counts here, as a miss
        splittings.append(Splitting(name, fold, _inside(rows, fold, classify) | classify))
        usable = tuple(
            each for each in splittings if np.ptp(each.fold) and (each.inside.any() or not classify)
        )
        return cls(rows, usable, levels, exact, len(dataset.labels))

    @property
    def conditions(self) -> int:
        """How many coefficients the rows can fix at most. With one input, replicates count once."""
        if self.levels is None or self.rows.x.shape[1] > 1:
            return len(self.rows)
        return len(np.unique(self.levels))

    def thinned(self, most: int) -> "Folds":
        """The same splits of fewer rows, for a quick look."""
        if len(self.rows) <= most:
            return self
        kept = thinning(len(self.rows), most)
        splittings = tuple(
            replace(each, fold=each.fold[kept], inside=each.inside[kept]) for each in self.splittings
        )
        levels = None if self.levels is None else self.levels[kept]
        return replace(self, rows=self.rows.take(kept), splittings=splittings, levels=levels)


def splitting(rows: Rows, name: str, fold: Integers, classify: bool, reaches_far: bool = False) -> Splitting:
    return Splitting(name, fold, _inside(rows, fold, classify), reaches_far)


def _fold_count(parts: int, rows: int) -> int:
    """With many rows, each fit is slower, and holding out a larger share costs it less."""
    return parts if parts <= _EACH_ALONE else _FOLDS if rows < _MANY_ROWS else _FOLDS_OF_MANY


def dealt(what: str, part: Integers) -> tuple[str, Integers]:
    """Numbered parts, dealt in turn among the folds so that each fold spans their range."""
    count = int(part.max()) + 1
    folds = _fold_count(count, len(part))
    return f"{count:,} {what}" + ("" if folds == count else f" in {folds} folds"), part % folds


def _single_rows(rows: Rows, classify: bool) -> tuple[str, Integers]:
    """Dealt in the order of the target, so that every fold has its share of each class, or of the range."""
    order = np.random.default_rng(SEED).permutation(len(rows))
    along = rows.x if rows.x.shape[1] == 1 and not classify else rows.y
    order = order[np.argsort(along[order, 0], kind="stable")] if along.size else order
    folds = _fold_count(len(rows), len(rows))
    return "leave-one-out" if folds == len(rows) else f"{folds} folds", np.argsort(order) % folds


def _levels(levels: Integers | None) -> Iterator[tuple[str, Integers]]:
    if levels is not None and levels.max() + 1 >= _FEWEST_LEVELS:
        yield dealt("set points", levels)


def blocks_of(rows: Rows, classify: bool) -> Iterator[tuple[str, Integers]]:
    """Unbroken runs in file order. Each class is cut on its own, since classes are often recorded in turn."""
    folds = _BLOCKS
    classes = rows.y[:, 0] if classify else np.zeros(len(rows))
    fold = np.empty(len(rows), dtype=np.int64)
    for each in np.unique(classes):
        size = np.count_nonzero(own := classes == each)
        fold[own] = np.arange(size) * folds // size
    yield f"{folds} blocks in file order", fold


def groups_of(dataset: Dataset, labelled: Sequence[str]) -> Iterator[tuple[str, Integers]]:
    """By --group; or without it, by each `labelled` column whose labels repeat, as a subject's do."""
    roles, index = dataset.roles, dataset.sample.index
    for column in [roles.group] if roles.group else labelled:
        names = dataset.table.identifiers(column, index)
        if roles.group and None in names:
            place = dataset.table.where(int(index[names.index(None)]))
            raise McugenError(f"{place} has no {column}, so it belongs to no group.")
        group = np.unique([name or "" for name in names], return_inverse=True)[1]
        if roles.group and not group.any():
            raise McugenError(f"--group needs at least two groups, and {column} is the same on every row.")
        if roles.group or _are_subjects(group, dataset.sample.y, roles.classify):
            yield dealt(f"groups by {column}", group)


def _are_subjects(group: Integers, y: Floats, classify: bool) -> bool:
    """Whether labels that repeat may name people or devices.

    A few labels that give most of the target away name its ranges or states instead, such as hot and cold.
    """
    count = int(group.max()) + 1
    if not _FEWEST_LEVELS <= count <= len(group) / 2:
        return False
    targets = (y == np.unique(y)).astype(np.float64) if classify else y
    means = np.column_stack([np.bincount(group, each) for each in targets.T]) / np.bincount(group)[:, None]
    left = ((targets - means[group]).var(axis=0) / targets.var(axis=0).clip(1e-300)).mean() if y.size else 1
    return bool(left > 0.5 or count > max(_FOLDS, 2 * targets.shape[1]))


def _inside(rows: Rows, fold: Integers, classify: bool) -> Flags:
    """Holding out the end of the range makes its rows an extrapolation, which the real model is spared."""
    inside = np.ones(len(rows), dtype=np.bool_)
    along = rows.x if rows.x.shape[1] == 1 else rows.y
    for each in np.unique(fold) if np.ptp(fold) else ():
        held = fold == each
        if classify:
            inside[held] = np.isin(rows.y[held, 0], rows.y[~held, 0])
        else:
            kept = along[~held]
            inside[held] = ((along[held] >= kept.min(axis=0)) & (along[held] <= kept.max(axis=0))).all(axis=1)
    return inside
