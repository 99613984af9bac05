"""`import`: from a model that another library trained to a Model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mcugen.api.notebook import Model, warn
from mcugen.data import Data, ReadOptions, Table, read_table
from mcugen.data.features import split
from mcugen.data.memory import column_types
from mcugen.data.targets import as_columns
from mcugen.errors import McugenError
from mcugen.importers.conversion import Conversion, convert
from mcugen.importers.dense import layers_source
from mcugen.importers.formats import read_source
from mcugen.importers.options import ImportOptions, Names
from mcugen.importers.sklearn_pipeline import estimator_source
from mcugen.importers.source import Source
from mcugen.spec.out_of_range import beyond_default_ranges
from mcugen.support.files import PathLike, paths_in
from mcugen.support.options import takes

OPTIONS = (ImportOptions, ReadOptions)
SourceReader = Callable[[ImportOptions], Source]


@takes(*OPTIONS, verb="import")
def from_sklearn(estimator: Any, X: Data, y: Any = None, **options: Any) -> Model:
    """Convert a fitted estimator, pipeline or search, and check it against its own answers on `X`.

    Give `X` in the type that you predict with: on float32 a pipeline is another function than on float64.
    XGBoost's and LightGBM's estimators and Boosters are taken too. `X` gives the inputs' ranges. With `y`,
    the targets' values or the names of their columns, the model records its error on these rows,
    and with `test=(X_test, y_test)` that on rows which the fit has not seen.
    `targets` names the outputs. `features` lists the input columns in the estimator's order, for one that
    was fitted without their names. `classes` gives a classifier's labels, in its order.
    """
    result = conversion_of(lambda _: estimator_source(estimator), X, y, options)
    warn(result.findings)
    return Model.of(result.model)


@takes(*OPTIONS, verb="import")
def from_layers(
    layers: Sequence[tuple[ArrayLike, ArrayLike | None, str | None]],
    X: Data,
    y: Any = None,
    *,
    mean: ArrayLike = 0.0,
    std: ArrayLike = 1.0,
    **options: Any,
) -> Model:
    """Convert a dense network or a linear model from plain arrays. The rest is as in `from_sklearn`.

    Each layer is (weights, biases, activation), with a row of weights for each neuron, as in PyTorch.
    The activations are None, "relu", "relu6", "tanh", "sigmoid" and, at the end, "softmax".
    The first layer reads (x - mean) / std.
    """
    result = conversion_of(partial(layers_source, layers, mean, std), X, y, options)
    warn(result.findings)
    return Model.of(result.model)


@takes(*OPTIONS, verb="import")
def import_model(path: PathLike, data: Data, **options: Any) -> Model:
    """Convert a skops, ONNX, .tflite, XGBoost JSON or LightGBM text file, as `mcugen import` does."""
    result = file_conversion(Path(path), data, options)
    warn(result.findings)
    return Model.of(result.model)


def file_conversion(path: Path, data: Data, options: Mapping[str, Any]) -> Conversion:
    return conversion_of(partial(read_source, path), data, None, options)


def conversion_of(read: SourceReader, data: Data, y: Any, options: Mapping[str, Any]) -> Conversion:
    importing = ImportOptions.read(options)
    reading, test = ReadOptions.read(options), importing.test
    if y is not None:
        data, targets = _with_targets(data, y, importing.targets)
        importing = replace(importing, targets=targets)
        if isinstance(test, tuple) and len(test) == 2 and not paths_in(test):
            test, _ = _with_targets(test[0], test[1], targets)
    source = read(importing)
    wanted = [*source.names, *map(str, filter(None, (importing.features, importing.targets)))]
    table = read_table(data, reading, wanted)
    tested = None if test is None else read_table(test, replace(reading, table=None), wanted)
    in_memory = not (paths_in(data) or isinstance(data, Table))
    types = dict(zip(table.names, column_types(data), strict=False)) if in_memory else {}
    result = convert(source, table, importing, tested, types)
    return replace(result, findings=(*result.findings, *beyond_default_ranges(result.model, tested)))


def _with_targets(x: Data, y: Any, names: Names) -> tuple[Data, Any]:
    """One table from the inputs and the targets, and the names of the targets' columns."""
    data, columns = as_columns(x, y)
    if data is x:
        if not all(isinstance(each, str) for each in np.ravel(y)) or names:
            raise McugenError(
                "y must hold a value for each row of X, which is then a data frame or an array, or else "
                "name the target columns in place of targets=."
            )
        return x, y
    wanted = split(names, []) if isinstance(names, str) else names or columns
    if len(wanted) != len(columns):
        raise McugenError(f"targets= needs one name for each column of y: {len(columns)}, not {len(wanted)}.")
    renamed = dict(zip(columns, wanted, strict=True))
    return {renamed.get(name, name): values for name, values in data.items()}, wanted
