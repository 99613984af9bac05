"""The command line that repeats a call, for a report to show."""

from collections.abc import Iterator
from typing import Any

from mcugen.data import Data
from mcugen.support import files
from mcugen.support.options import Options
from mcugen.support.terminal import for_a_shell
from mcugen.training.options import Share

_IN_MEMORY = "DATA.csv"  # stands for rows that came from Python


def command_line(verb: str, data: Data | None, *options: Options, more: tuple[str, ...] = ()) -> str:
    given = {each.flag(name): value for each in options for name, value in each.given().items()}
    words = [word for flag, value in given.items() for word in _option(flag, value)]
    sources = [] if data is None else map(str, files.paths_in(data) or [_IN_MEMORY])
    return " ".join(map(for_a_shell, ["mcugen", verb, *sources, *words, *more]))


def _option(flag: str, value: Any) -> Iterator[str]:
    if value is True:
        yield flag
        return
    if isinstance(value, Share):
        values = [f"{'last:' * value.last}{value.size:g}"]
    elif flag in ("--test", "--join"):
        values = list(map(str, files.paths_in(value) or [_IN_MEMORY]))
    elif isinstance(value, tuple) and all(isinstance(each, str) for each in value):
        values = list(value)
    else:
        values = [",".join(map(_plain, value if isinstance(value, tuple) else [value]))]
    for each in values:
        yield from [f"{flag}={each}"] if each.startswith("-") else [flag, each]


def _plain(value: object) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
