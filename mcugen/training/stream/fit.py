"""One training run on time: samples -> runs -> a table of features -> `fit` -> a Model with its Stream."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import msgspec
import numpy as np

from mcugen.data import Table
from mcugen.data.streamed import FeatureTable
from mcugen.errors import McugenError
from mcugen.model import Model, formula
from mcugen.model.formula import Column, Formula
from mcugen.model.stream import STATISTICS, Stream
from mcugen.support.arrays import Floats
from mcugen.support.decimals import roughly
from mcugen.support.progress import progress
from mcugen.support.terminal import quoted
from mcugen.training.dataset.roles import input_names, searches_shapes
from mcugen.training.estimators.least_squares import triangle_of
from mcugen.training.fit import fit, tested
from mcugen.training.options import EITHER_TASK, TrainOptions
from mcugen.training.result import Training
from mcugen.training.selection.models import Weigh
from mcugen.training.stream.choosing import FOR_ANOMALIES, best_history, paying_statistics, statistic_calls
from mcugen.training.stream.request import Call, Request, read_request, uses_time
from mcugen.training.stream.samples import Samples

_LAGS, _DEGREE = (1, 2, 3, 4, 8, 16), 5
_FEWEST_LOGGED, _MOST_SCREENED, _MOST_INPUTS = 200, 5000, 8
_PROMISING = 0.7  # of the error without those lags
_WORTH_TELLING = 1.8  # cross-validation is rough, so to tell of every halving, a little less is told


def fit_any(
    table: Table, options: TrainOptions, test: Table | None = None, weigh: Weigh | None = None
) -> Training:
    """As `fit`, with a stream before the model where the options ask for one."""
    if uses_time(table, options):
        return _fit_stream(table, options, test, weigh)
    if options.recording:
        raise McugenError("--recording is for --window, --history and history in --features.")
    training = fit(table, options, test, weigh=weigh)
    return replace(training, findings=(*training.findings, *_history_advice(table, training)))


def _fit_stream(table: Table, options: TrainOptions, test: Table | None, weigh: Weigh | None) -> Training:
    if options.unit or options.model == "ellipsoid" or searches_shapes(table, options):
        other = "--unit" if options.unit else "--features auto" if options.features else "--model ellipsoid"
        raise McugenError(f"History and windows do not go with {other}.")
    request = read_request(table, options)
    samples = Samples.read(table, options, request.columns)
    with progress("Computing the features"):
        build = _windows if options.window else _history
        features, formulas, chosen = build(samples, request, options)
    stream = features.stream
    attached = partial(_with_stream, stream)
    weigh_whole = weigh and (lambda model, trial: weigh(attached(model), trial))
    training = fit(features, _for_features(options, samples, formulas), weigh=weigh_whole)
    if training.chosen and "--features" in training.chosen:
        chosen = ""  # which spells out the same features
    training = replace(
        training,
        model=attached(training.model),
        options=options,
        chosen=" ".join(filter(None, [chosen, training.chosen])) or None,
        notes=(*samples.roles.notes, *samples.notes(stream), *training.notes),
        features=features,
    )
    return training if test is None else tested(training, test)


Built = tuple[FeatureTable, Sequence[Formula], str]
"""The table, the formulas over its columns that the model takes, and what was chosen, as options."""


def _windows(samples: Samples, request: Request, options: TrainOptions) -> Built:
    window = options.window or 0
    hop = options.hop or window
    if not request.is_plain or any(not isinstance(each, Column) for each in request.formulas):
        if options.statistics or any(call.function == "sample" for call in request.calls.values()):
            raise McugenError(
                "With --window, --features takes either columns, whose --statistics are used, or statistics "
                'and formulas of them, as in "std(ax),max(az)-min(az)".'
            )
        return _named(samples, request, [], window, hop)

    def table_of(statistics: Sequence[str]) -> FeatureTable:
        if not (calls := statistic_calls(statistics, samples.roles.inputs, window)):
            raise McugenError(f"--window {window} is too short for {', '.join(statistics)}.")
        return samples.features(samples.stream(calls, window, hop))

    given = options.statistics or (FOR_ANOMALIES if options.model == "anomaly" else ())
    table, chosen = table_of(given or STATISTICS), ""
    if not given:
        kept = paying_statistics(samples, table, options)
        table, chosen = table_of(kept), f"--statistics {','.join(kept)}"
    return table, list(map(Column, table.stream.names)), chosen


def _history(samples: Samples, request: Request, options: TrainOptions) -> Built:
    if not request.formulas:
        columns = samples.roles.inputs
        request = Request(tuple(map(Column, columns)), {name: Call("sample", name) for name in columns})
    if not options.history:
        return _named(samples, request, [])
    added = best_history(samples, *_in_own_names(samples, request, 0), options)
    table, formulas, _ = _named(samples, request, added)
    spelled = (each.name if isinstance(each, Column) else formula.show(each) for each in formulas)
    return table, formulas, f"--features {quoted(','.join(spelled))}"


def _named(samples: Samples, request: Request, more: Sequence[Call], window: int = 0, hop: int = 1) -> Built:
    calls, formulas = _in_own_names(samples, request, window)
    stream = samples.stream([*calls, *more], window, hop)
    for name, feature in zip(stream.names, stream.features, strict=True):
        if not stream.allows(feature):
            raise McugenError(f"A window of {window} samples has no {name}.")
    return samples.features(stream), [*formulas, *map(Column, stream.names[len(calls) :])], ""


def _in_own_names(samples: Samples, request: Request, window: int) -> tuple[list[Call], list[Formula]]:
    """Each call once, in order of first use, and the formulas over the names that the stream gives them."""
    names = {key: Column(samples.stream([call], window).names[0]) for key, call in request.calls.items()}
    calls = dict.fromkeys(request.calls[key] for key in input_names(request.formulas))
    return list(calls), list(dict.fromkeys(formula.substitute(each, names) for each in request.formulas))


def _for_features(options: TrainOptions, samples: Samples, formulas: Sequence[Formula]) -> TrainOptions:
    """The options in the terms of the table of features, whose columns have other places."""
    roles = samples.roles
    task = "classification" if roles.classify else "regression"
    names = options.given().keys() - {"ignore", "window", "hop", "statistics", "history", "recording", "test"}
    return TrainOptions.read(
        {name: getattr(options, name) for name in names}
        | {
            "target": [roles.transform.text(k) or name for k, name in enumerate(roles.targets)],
            "features": list(map(formula.show, formulas)),
            "group": roles.group,
            "keep": [each.rpartition("=")[2] for each in options.keep],
            "task": task if options.model in EITHER_TASK else None,
        }
    )


def _with_stream(stream: Stream, model: Model) -> Model:
    inputs = (
        msgspec.structs.replace(column, decimals=None, step=str(stream.step(feature)), missing=())
        for column, feature in zip(model.inputs, stream.features, strict=True)
    )
    return msgspec.structs.replace(model, inputs=tuple(inputs), stream=stream)


def _history_advice(table: Table, training: Training) -> Iterator[str]:
    """For a plain linear model of a log: whether `--history auto` halves its error."""
    model, options = training.model, training.options
    if options.model != "linear" or options.unit or training.chosen or training.descent:
        return
    if model.rows < _FEWEST_LOGGED or len(model.inputs) > _MOST_INPUTS or not _is_promising(table, model):
        return
    try:
        better = _fit_stream(table, replace(options, history="auto"), None, None)
    except McugenError:
        return  # such as readings that no stream holds
    for own, other in zip(model.outputs, better.model.outputs, strict=True):
        if own.cv_rmse and other.cv_rmse and _WORTH_TELLING * other.cv_rmse < own.cv_rmse:
            yield (
                f"If the rows are consecutive samples, earlier ones tell much about {own.name}: "
                f"{better.chosen} has a cross-validated RMSE of {roughly(other.cv_rmse)}, against "
                f"{roughly(own.cv_rmse)}. --history auto looks for the best."
            )
            return


def _is_promising(table: Table, model: Model) -> bool:
    """A quick look at the first rows: whether lags explain what a curve in each input does not."""
    values = next(table.blocks([*model.input_names, *model.output_names])).values[:_MOST_SCREENED]
    x, y = np.hsplit(values, [len(model.inputs)])
    x = (x - [each.mean for each in model.inputs]) / [each.max - each.min or 1 for each in model.inputs]
    lags = np.hstack([np.roll(x, lag, axis=0) for lag in _LAGS])
    usable = np.isfinite(np.hstack([x, y, lags])).all(axis=1) & (np.arange(len(x)) >= max(_LAGS))
    curves = np.hstack([np.ones((len(x), 1)), *itertools.accumulate([x] * _DEGREE, np.multiply)])
    if usable.sum() < 3 * (x.shape[1] * (1 + _DEGREE) + lags.shape[1]):
        return False
    width = curves.shape[1] + lags.shape[1]
    terms, targets = np.hsplit(triangle_of(np.hstack([curves, lags, y])[usable], width), [width])

    def left(count: int) -> Floats:
        """The RMSE of a fit to the first terms."""
        theta = np.linalg.lstsq(terms[:, :count], targets, rcond=1e-12)[0]
        return np.asarray(np.linalg.norm(targets - terms[:, :count] @ theta, axis=0) / np.sqrt(usable.sum()))

    without = left(curves.shape[1])
    is_noticed = without > 0.5 * np.array([each.rmse or 0 for each in model.outputs]) + 1e-9 * y[usable].std()
    return bool((is_noticed & (left(width) < _PROMISING * without)).any())
