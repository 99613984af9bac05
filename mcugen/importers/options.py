"""The options of `import`."""

from dataclasses import dataclass
from typing import Any

from mcugen.model import TASKS
from mcugen.support.options import Group, Options, as_given, choice, option, several, text, texts

Names = str | tuple[str, ...] | None
"""Columns by name or position: several, or one text with commas."""


def _names(flag: str, value: Any) -> Names:
    return value if isinstance(value, str) else texts(flag, value)


@dataclass(frozen=True)
class ImportOptions(Options):
    targets: Names = option(
        _names,
        "COL[,COL]",
        "Names the outputs. Such a column of DATA is no input.",
        Group.COMMON,
        flag="--target",
    )
    features: Names = option(
        _names,
        "COL[,COL]",
        "The input columns in the model's order, if it was fitted without their names.",
        Group.COMMON,
    )
    classes: tuple[str, ...] = option(
        several(text),
        "LABEL[,LABEL]",
        "A classifier's labels, in the model's order. Makes a network's outputs the classes' scores.",
        Group.COMMON,
        (),
    )
    task: str | None = choice(
        TASKS, "For a network. By default, a softmax or a sigmoid classifies.", Group.COMMON
    )
    test: Any = option(
        as_given, "DATA", "Rows that the fit has not seen, on which to measure its error.", Group.COMMON
    )
