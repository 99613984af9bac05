"""The candidates of `--history auto`, and of a window's statistics. The one selector chooses among them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mcugen.data.runs import Runs
from mcugen.data.streamed import FeatureTable
from mcugen.model.formula import Column, Formula
from mcugen.model.layers import feature_matrix
from mcugen.model.stream import BANDS, STATISTICS, Feature, Stream
from mcugen.support.arrays import Floats, Integers
from mcugen.training.dataset import Dataset
from mcugen.training.options import TREE_MODELS, TrainOptions
from mcugen.training.selection.choice import choose
from mcugen.training.selection.selector import Candidate, select
from mcugen.training.stream.folds import folds_for
from mcugen.training.stream.request import Call
from mcugen.training.stream.samples import Samples

FOR_ANOMALIES = ("mean", "std", "absdiff")  # healthy rows cannot show which would catch a fault
_DEAREST_FIRST = (("bands",), ("turns",), ("std",), ("absdiff",), ("min", "max"), ("mean",))
_PAYS = 1.01  # a statistic must lower the criterion by this factor. Each costs time on every sample
_HISTORY = {"diff": (1,), "lag": (2, 4, 8, 16), "mean": (2, 4, 8, 16, 32), "ema": (2, 4, 8, 16, 32, 64)}
_MOST_HISTORY = 6  # features
_SEARCHED_SAMPLES = 20_000


def statistic_calls(names: Sequence[str], columns: Sequence[str], window: int) -> list[Call]:
    """Those of the named statistics that a window this long has, for each column."""
    functions = [(name, 0) for name in STATISTICS if name in names and name != "bands"]
    functions += [("band", octave) for octave in range(1, BANDS + 1) if "bands" in names]
    stream = Stream(inputs=(), features=(), window=window)
    return [
        Call(function, column, size)
        for column in columns
        for function, size in functions
        if stream.allows(Feature(function=function, channel=0, size=size))  # type: ignore[arg-type]
    ]


def paying_statistics(samples: Samples, table: FeatureTable, options: TrainOptions) -> list[str]:
    """Starts from all that the table has, and drops each one that the model does as well without."""
    stream = table.stream

    def error(statistics: Sequence[str]) -> float:
        pairs = zip(stream.names, stream.features, strict=True)
        features = [Column(name) for name, each in pairs if each.statistic in statistics]
        return _tried(samples, table, features, options).error

    kept = [name for name in STATISTICS if any(each.statistic == name for each in stream.features)]
    least = error(kept)
    for dropped in _DEAREST_FIRST:
        others = [name for name in kept if name not in dropped]
        if others and others != kept and (found := error(others)) <= _PAYS * least:
            kept, least = others, min(least, found)
    return kept


def best_history(
    samples: Samples, calls: Sequence[Call], formulas: Sequence[Formula], options: TrainOptions
) -> list[Call]:
    """What to add to these features. Least squares puts the candidates in order, and the selector cuts it."""
    runs = _first_samples(samples.runs.bounds)
    longest = np.median(np.diff(runs)) / 4 if len(runs) else 0
    candidates = [
        Call(function, column.name, size)
        for function, sizes in _HISTORY.items()
        for size in sizes
        for column in samples.channels
        if size <= max(longest, 1) and Call(function, column.name, size) not in calls
    ]
    table = replace(samples, runs=Runs(runs, 0)).features(samples.stream([*calls, *candidates]))
    columns = [Column(name) for name in table.stream.names[len(calls) :]]
    dataset = Dataset.read(table, replace(samples.roles, features=(*formulas, *columns)))
    rows = dataset.sample
    x = feature_matrix(dataset.roles.features, dataset.roles.inputs, rows.x)
    y = (rows.y == np.unique(rows.y)) + 0.0 if dataset.labels else dataset.roles.transform.forward(rows.y)
    order = _by_gain(x[:, : len(formulas)], x[:, len(formulas) :], y)
    tried = [
        _tried(samples, table, [*formulas, *(columns[k] for k in order[:count])], options)
        for count in range(len(order) + 1)
    ]
    winner = select(tried)
    count = next(k for k, each in enumerate(tried) if each.error <= winner.error)
    return [candidates[k] for k in order[:count]]


def _first_samples(runs: Integers) -> Integers:
    """The runs that hold the first samples, which are enough to choose by."""
    lengths = np.diff(runs)[:, 0]
    taken = np.minimum(lengths, _SEARCHED_SAMPLES - (np.cumsum(lengths) - lengths))
    return np.column_stack([runs[:, 0], runs[:, 0] + taken]).compress(taken > 0, axis=0)


def _by_gain(base: Floats, candidates: Floats, y: Floats) -> list[int]:
    """Forward selection: each in turn is the candidate that explains most of what the others leave."""
    basis, _ = np.linalg.qr(np.column_stack([np.ones(len(y)), base - base.mean(axis=0)]))
    sizes = candidates.var(axis=0) * len(y)
    left, y = (each - basis @ (basis.T @ each) for each in (candidates, y / y.std(axis=0).clip(1e-300)))
    order: list[int] = []
    while len(order) < _MOST_HISTORY and (new := (norms := (left**2).sum(axis=0)) > 1e-12 * sizes).any():
        gains = np.where(new, ((left.T @ y) ** 2).sum(axis=1) / np.where(new, norms, 1), -1)
        order.append(int(gains.argmax()))
        direction = left[:, order[-1:]] / np.sqrt(norms[order[-1]])
        left, y = (each - direction @ (direction.T @ each) for each in (left, y))
    return order


def _tried(
    samples: Samples, table: FeatureTable, features: Sequence[Formula], options: TrainOptions
) -> Candidate:
    """Trees are tried as they are. A plain linear model stands in for every other kind."""
    kind = "logistic" if samples.roles.classify else "linear"
    plain = TrainOptions(
        target=options.target, model=kind, relative=options.relative, balanced=options.balanced
    )
    dataset, folds = folds_for(Dataset.read(table, replace(samples.roles, features=tuple(features))))
    return choose(dataset, folds, options if options.model in TREE_MODELS else plain)
