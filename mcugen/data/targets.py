"""Targets that a Python caller gives as values beside the inputs, as scikit-learn takes them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mcugen.data.features import find_targets
from mcugen.data.reading import Data
from mcugen.data.table import Table
from mcugen.errors import McugenError
from mcugen.support import files
from mcugen.support.terminal import listing


def as_columns(data: Data, target: Any) -> tuple[Data, Any]:
    """Where `target` holds values rather than names, join them to the inputs."""
    return _beside(data, target) if _holds_values(data, target) else (data, target)


def pair_as_columns(test: Data, table: Table, target: Sequence[str]) -> Data:
    """Where `test` is a pair (X, y), its columns under the names that they have in the training table.

    y holds the targets in order, unless it has their names. An X with no names has the others in order.
    """
    if not (isinstance(test, tuple) and len(test) == 2) or files.paths_in(test):
        return test
    x, y = _columns(test[0], "c"), _columns(test[1], "y")
    targets = find_targets(table, target)[0]
    if set(y) != set(targets):
        y = _renamed(y, targets, "y")
    if not (
        isinstance(test[0], Mapping)
        or hasattr(test[0], "columns")
        or x.keys() <= set(table.names) - {*targets}
    ):
        others = [
            name for name in table.names if name not in (*targets, *(each.name for each in table.derived))
        ]
        usable = [name for name in others if name not in table.left_out]
        x = _renamed(x, usable if len(usable) == len(x) else others, "X")
    return _beside({name: column for name, column in x.items() if name not in y}, y)[0]


def _renamed(columns: Mapping[str, Any], names: Sequence[str], part: str) -> dict[str, Any]:
    if len(columns) != len(names):
        raise McugenError(
            f"In test=(X, y), {part} must have a column for each of {listing(names)}. It has {len(columns)}."
        )
    return dict(zip(names, columns.values(), strict=True))


def _holds_values(data: Data, target: Any) -> bool:
    if files.paths_in(data) or isinstance(data, Table) or np.ndim(target) == 0:
        return False
    columns = _columns(data, "c")
    if len(target) <= len(columns) and all(isinstance(each, str) and each in columns for each in target):
        return False
    return not isinstance(target, list | tuple) or len(target) == len(next(iter(columns.values()), ()))


def _columns(data: Any, prefix: str) -> dict[str, Any]:
    if isinstance(data, Mapping) or hasattr(data, "columns"):
        return {str(name): data[name] for name in getattr(data, "columns", data)}
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise McugenError("The rows of an array must all have the same length.") from error
    if array.ndim == 1:
        return {str(getattr(data, "name", None) or ("y" if prefix == "y" else f"{prefix}1")): array}
    if array.ndim != 2:
        raise McugenError(f"An array of readings has one or two dimensions, not {array.ndim}.")
    return {f"{prefix}{j}": column for j, column in enumerate(array.T, 1)}


def _beside(x: Data, y: Any) -> tuple[dict[str, Any], list[str]]:
    """One dict of columns from separate inputs and targets, and the targets' names."""
    inputs, targets = _columns(x, "c"), _columns(y, "y")
    for name in inputs.keys() & targets.keys():
        raise McugenError(f"{name} is among both the inputs and the targets. Give its name as the target.")
    columns = inputs | targets
    if len(lengths := sorted(set(map(len, columns.values())))) > 1:
        raise McugenError(
            f"The inputs and the target differ in length: {lengths[0]:,} and {lengths[-1]:,} rows."
        )
    return columns, list(targets)
