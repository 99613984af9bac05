"""The options of reading, which every verb that takes data shares."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from mcugen.data.notation import MARKS
from mcugen.errors import McugenError
from mcugen.support.options import (
    Group,
    Options,
    as_given,
    assignments,
    choice,
    count,
    option,
    repeated,
    text,
    texts,
)


def column_values(flag: str, given: Any) -> tuple[str, ...]:
    """Each is VALUE or COLUMN=VALUE. A mapping gives each column one value or several."""
    if isinstance(given, Mapping):
        return tuple(f"{name}={value}" for name, values in given.items() for value in np.ravel(values))
    return texts(flag, given)


def _table(flag: str, given: Any) -> int | str:
    return "all" if given == "all" else count(flag, given, "a table's number, from 1, or all")


@dataclass(frozen=True)
class ReadOptions(Options):
    missing: tuple[str, ...] = repeated(
        column_values, "[COL=]VALUE", 'A value that means "no reading".', Group.READING
    )
    derive: tuple[str, ...] = repeated(
        assignments,
        "NAME=EXPR",
        'Add a computed column, such as "adc=4095*ohms/(ohms+10000)". It stands in for those that it reads.',
        Group.COLUMNS,
    )
    sheet: str | None = option(text, "NAME", "The sheet of a workbook, by name or position.", Group.READING)
    table: int | str | None = option(
        _table, "N|all", "Which table to read, where a file or sheet has several.", Group.READING
    )
    decimal: str | None = choice(
        MARKS, "The decimal mark, where a file leaves 1,234 or 1.234 in doubt.", Group.READING
    )
    file_as: str | None = option(
        text,
        "COL|PATTERN",
        'Add a column that holds each file\'s name, or parts of its path, as in "{label}/*.csv".',
        Group.READING,
    )
    join: Any = option(
        as_given, "FILE", "Add the columns of a second log, such as a reference's.", Group.READING
    )
    on: str | None = option(
        text, "COL[=COL]", "The time column by which --join pairs the nearest rows.", Group.READING
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.join is None) != (self.on is None):
            raise McugenError("--join and --on go together, as in --join reference.csv --on time.")
