"""`--derive`: columns that are computed from others, as the user asks or as a model recorded."""

from collections.abc import Sequence

import numpy as np

from mcugen.data import cells
from mcugen.data.table import Block, Table
from mcugen.errors import McugenError
from mcugen.model import formula
from mcugen.model.records import Derived, Source
from mcugen.support.arrays import Floats, Integers
from mcugen.support.names import BACKTICKED, pick, tidy


def with_derived(table: Table, equations: Sequence[str]) -> Table:
    """The table with a column for each NAME=FORMULA. Each may read those before it."""
    for equation in equations:
        name, tree = formula.equation("--derive", equation, table.find)
        name = tidy(quoted[1].replace("``", "`") if (quoted := BACKTICKED.fullmatch(name)) else name)
        if not name or pick(name, table.names, positions=False):
            raise McugenError(f"--derive needs a new name for its column, and {name!r} is none.")
        sources = tuple(
            Source(name=each, missing=table.missing(each), unit=table.unit(each))
            for each in formula.columns(tree)
        )
        derived = Derived(name=name, formula=formula.show(tree), sources=sources)
        table, undefined = _computed(table, derived)
        if len(undefined):
            raise McugenError(
                f"--derive {derived} is undefined at {table.places(undefined)}. "
                "Correct the formula, or drop those rows with --missing COLUMN=VALUE."
            )
    return table


def with_recorded(table: Table, recorded: Sequence[Derived], wanted: Sequence[str]) -> Table:
    """The table with those of the `wanted` columns that it lacks and that can be derived from its own."""
    for derived in reversed(recorded):
        if derived.name in wanted and not _has(table, derived.name):
            sources = [each.name for each in derived.sources]
            table = with_recorded(table, recorded[: recorded.index(derived)], sources)
            if all(_has(table, name) for name in sources):
                table, _ = _computed(table, derived)
    return table


def origins(recorded: Sequence[Derived], names: Sequence[str]) -> list[str]:
    """The same columns, with each derived one replaced by those that it comes from."""
    for derived in reversed(recorded):
        sources = [each.name for each in derived.sources]
        names = [each for name in names for each in (sources if name == derived.name else [name])]
    return list(dict.fromkeys(names))


def require_unit(table: Table, column: str, unit: str) -> None:
    if not cells.same_unit(table.unit(column), unit):
        raise McugenError(
            f"The data gives {column!r} in {table.unit(column)}, but the model was trained on "
            f"{unit}. Units are not converted: give it in {unit}."
        )


def _has(table: Table, name: str) -> bool:
    return pick(name, table.names, positions=False) is not None


def _computed(table: Table, derived: Derived) -> tuple[Table, Integers]:
    """The table with that column, and the complete rows on which its formula is undefined."""
    names = [each.name for each in derived.sources]
    columns, tree = [str(pick(name, table.names)) for name in names], formula.parse(derived.formula)
    for column, source in zip(columns, derived.sources, strict=True):
        require_unit(table, column, source.unit or cells.unit_in_name(source.name))
        table = table.with_missing([f"{column}={value!r}" for value in source.missing])
    undefined = [np.empty(0, np.int64)]

    def computed(block: Block) -> Floats:
        values = formula.evaluate(tree, dict(zip(names, block.values.T, strict=True)))
        complete = np.isfinite(block.values).all(axis=1)
        undefined.append(block.start + np.flatnonzero(complete & np.isnan(values)))
        return np.broadcast_to(values, len(block.values))

    return table.with_column(derived, map(computed, table.blocks(columns))), np.concatenate(undefined)
