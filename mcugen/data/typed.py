"""Readings typed on the command line, in place of a file."""

import os
import re
from collections.abc import Sequence

from mcugen.data import cells
from mcugen.data.concatenation import concatenate_stores
from mcugen.data.derived import origins
from mcugen.data.memory import read_memory
from mcugen.data.options import ReadOptions
from mcugen.data.table import Table
from mcugen.errors import McugenError
from mcugen.model import Model
from mcugen.support.names import index_of, pick
from mcugen.support.terminal import listing


def with_units_attached(words: Sequence[str]) -> list[str]:
    """The arguments, with a unit that was typed after a space as part of its number."""
    joined: list[str] = []
    for word in words:
        if joined and joined[-1][-1:].isdigit() and is_reading(joined[-1]) and re.fullmatch(cells.UNIT, word):
            joined[-1] += word
        else:
            joined.append(word)
    return joined


def is_reading(word: str) -> bool:
    """Whether an argument is NAME=VALUE or numbers, and names no file."""
    numbers = all(cells.kind(part) is cells.Kind.NUMBER for part in word.split(",") if part)
    return (numbers or "=" in word) and not os.path.exists(word)


def read_typed(words: Sequence[str], model: Model, options: ReadOptions) -> Table:
    """One row of a model's inputs, by name or in order. Several values of a lone input are a row each.

    The columns that derived inputs come from can be named instead.
    """
    names, sources = model.reading_names, origins(model.derived, model.reading_names)
    typed = (word.partition("=")[0] for word in words if "=" in word)
    if any(pick(name, sources) and not pick(name, names) for name in typed):
        names = sources
    if len(names) > 1:
        words = [part for word in words for part in ([word] if word.count("=") == 1 else word.split(","))]
    given = [word.rstrip(",").rpartition("=") for word in words if word]
    columns: dict[str, list[str]] = {name: [] for name in names}
    for position, (name, equals, value) in enumerate(given):
        columns[names[index_of(name, names, "input") if equals else position % len(names)]].append(value)
    if len(names) > 1 and any(len(values) != 1 for values in columns.values()):
        raise McugenError(
            f"Give one value for each of the model's {len(names)} inputs, in order or as NAME=VALUE: "
            f"{listing(list(names), 20)}."
        )
    store = read_memory(columns, options.decimal, "the command line")
    return concatenate_stores([store]).with_missing(options.missing)
