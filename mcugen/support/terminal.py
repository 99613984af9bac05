"""Plain tables, lists and arguments for a terminal or a comment."""

import os
import re
import shlex
from collections.abc import Iterable

TextTable = list[list[str]]  # the first row is the heading


def aligned(table: TextTable) -> str:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join(
        "  ".join(["", row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in table
    )


def listing(names: Iterable[str], most: int = 12, between: str = ", ") -> str:
    every = list(names)
    return between.join(every[:most]) + (f" and {len(every) - most:,} more" if len(every) > most else "")


def quoted(argument: str) -> str:
    """An argument that is safe to paste. Inside double quotes, a POSIX shell would run `a` and $(a)."""
    risky = os.name != "nt" and re.search(r'[`$"\\!]', argument)
    return shlex.quote(argument) if risky else f'"{argument}"'


def for_a_shell(word: str) -> str:
    return word if re.fullmatch(r"[-\w.,:=/+]+", word) else quoted(word)
