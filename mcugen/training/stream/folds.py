"""What is held out of a stream's rows. Neighbouring windows are alike, and may even share their samples."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mcugen.data import Table
from mcugen.data.runs import find_runs
from mcugen.data.streamed import FeatureTable
from mcugen.errors import McugenError
from mcugen.support.arrays import Flags, Floats, Integers
from mcugen.training import holdout
from mcugen.training.dataset import Dataset, Rows
from mcugen.training.folds import Folds
from mcugen.training.folds.folds import blocks_of, dealt, groups_of, splitting
from mcugen.training.options import Share, TrainOptions

_FEWEST_RECORDINGS = 3
_HEALTHY_BLOCKS, _HEALTHY_FOLDS = 15, 5

Part = tuple[str, Integers]
"""A splitting's name, and each row's fold."""


def folds_for(dataset: Dataset) -> tuple[Dataset, Folds]:
    """For a stream: by --group; or else by whole recordings and by blocks, of which the harsher is believed.

    The dataset's sample loses the windows that share samples with an earlier block. The final fit has them.
    """
    table, classify, rows = dataset.table, dataset.roles.classify, dataset.sample
    if not isinstance(table, FeatureTable):
        return dataset, Folds.of(dataset)
    parts, blocks = list(groups_of(dataset, table.subjects)), []
    if not dataset.roles.group:
        run = _run_of_each(table, rows)
        if run.max() + 1 >= _FEWEST_RECORDINGS:
            parts.append(dealt("recordings", _in_class_order(run, rows.y[:, 0]) if classify else run))
        blocks = list(blocks_of(rows, classify))
    return _checked(dataset, parts, blocks)


def healthy_folds(dataset: Dataset, states: int) -> tuple[Dataset, Folds]:
    """For an anomaly model: by --group, by recordings, or by blocks of each recording.

    Where there are no more recordings than a machine may have healthy `states`, each may be the only one of
    its state, and would look like a fault when held out. The blocks are dealt for the same reason.
    """
    table, rows = dataset.table, dataset.sample
    run = _run_of_each(table, rows) if isinstance(table, FeatureTable) else np.zeros(len(rows), np.int64)
    if dataset.roles.group:
        return _checked(dataset, list(groups_of(dataset, ())), [])
    if run.max() + 1 > states:
        return _checked(dataset, [dealt("recordings", run)], [])
    place = np.arange(len(rows)) - np.searchsorted(run, run)
    fold = place * _HEALTHY_BLOCKS // np.bincount(run)[run] % _HEALTHY_FOLDS
    name = f"{_HEALTHY_BLOCKS} blocks {'of each recording' if run.any() else 'in file order'}"
    return _checked(dataset, [], [(name, fold)])


def _checked(dataset: Dataset, parts: Sequence[Part], blocks: Sequence[Part]) -> tuple[Dataset, Folds]:
    table, rows, classify = dataset.table, dataset.sample, dataset.roles.classify
    kept = np.ones(len(rows), dtype=np.bool_)
    if blocks and isinstance(table, FeatureTable) and table.stream.window:
        kept = _apart(blocks[0][1], table.newest[rows.index], table.stream.length)
    rows = rows.take(kept)
    made = [splitting(rows, name, fold[kept], classify) for name, fold in parts]
    made += [splitting(rows, name, fold[kept], classify, reaches_far=True) for name, fold in blocks]
    if not (usable := tuple(each for each in made if np.ptp(each.fold) and each.inside.any())):
        raise McugenError(
            f"There are only {dataset.count:,} rows or windows to learn from, too few to hold any out and "
            "check a model. Record more, or use a shorter window or history."
        )
    return replace(dataset, sample=rows), Folds(rows, usable, None, False, len(dataset.labels))


def _run_of_each(table: FeatureTable, rows: Rows) -> Integers:
    """Numbered from 0, without the runs that have no row."""
    run = np.searchsorted(table.runs[:, 0], table.newest[rows.index], side="right")
    return np.unique(run, return_inverse=True)[1]


def _in_class_order(run: Integers, classes: Floats) -> Integers:
    """The runs numbered class by class, so that dealing them gives each fold its share of every class."""
    of_run = classes[np.unique(run, return_index=True)[1]]
    return np.argsort(np.argsort(of_run, kind="stable"))[run]


def _apart(fold: Integers, newest: Integers, length: int) -> Flags:
    """The rows that share no sample with a row of the block before theirs."""
    starts = np.flatnonzero(np.diff(fold)) + 1
    before = np.full(len(fold), -length)
    before[starts] = newest[starts - 1]
    return np.asarray(newest - np.maximum.accumulate(before) >= length)


def split_runs(table: Table, share: Share, options: TrainOptions) -> tuple[Table, Table]:
    """For `--test 0.2`: whole groups, or whole recordings, or else the end of each run. Never single rows."""
    if options.group:
        return holdout.split(table, share, options.group)
    labels = [table.find(name) for name in filter(None, [options.recording])]
    classes = [name for name in options.target if name in table.names and table.holds_words(name)]
    runs = find_runs(table, [], [*labels, *classes]).bounds
    kinds = np.array(table.identifiers(classes[0], runs[:, 0]) if classes else [""] * len(runs), dtype=object)
    held = np.zeros(table.rows, dtype=np.bool_)
    for kind in set(kinds):
        own = runs[kinds == kind]
        if len(own) >= _FEWEST_RECORDINGS:
            own = own[-min(max(round(share.size * len(own)), 1), len(own) - 2) :]
        else:
            own[:, 0] = own[:, 1] - np.rint(share.size * (own[:, 1] - own[:, 0]))
        for start, stop in own:
            held[start:stop] = True
    return table.only(~held), replace(table.only(held), notes=())
