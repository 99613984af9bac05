"""The history and the statistics that `--features` names, such as `lag(adc,4)` or `std(ax)`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mcugen import limits
from mcugen.data import Table
from mcugen.data.features import split
from mcugen.errors import McugenError
from mcugen.model import formula
from mcugen.model.formula import Column, Formula
from mcugen.model.stream import HISTORY, STATISTICS
from mcugen.support.names import pick
from mcugen.training.options import TrainOptions

_FUNCTION = "|".join([*dict.fromkeys([*HISTORY, *STATISTICS[:-1]]), "band[0-9]"])
_CALL = re.compile(rf"(?P<function>{_FUNCTION})\((?P<column>.*?)(?:,\s*(?P<size>[-+.0-9]+)\s*)?\)")
# With a second argument, min and max are a formula's own, and no statistics.
_OF_SEVERAL = rf"(?:{'|'.join(formula.EXTREMES)})\((?:`[^`]*`|[^()`,]|\([^()`]*\))*,"
# A name in backticks; a call whose brackets hold at most one more pair; or any other word.
_TOKEN = re.compile(
    rf"`(?:[^`]|``)*`|(?!{_OF_SEVERAL})(?:{_FUNCTION})\((?:`[^`]*`|[^()`]|\([^()`]*\))*\)|[\w.]+"
)


class Call(NamedTuple):
    """A feature of the stream, before its channel has a place."""

    function: str
    column: str
    size: int = 0


@dataclass(frozen=True)
class Request:
    formulas: tuple[Formula, ...]  # over the keys of `calls`
    calls: dict[str, Call]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(call.column for call in self.calls.values()))

    @property
    def is_plain(self) -> bool:
        """Whether it names no function of time."""
        return all(call.function == "sample" for call in self.calls.values())


def uses_time(table: Table, options: TrainOptions) -> bool:
    """Whether the options ask for a stream."""
    items = (item for item in _items(table, options.features) if not pick(item, table.names))
    tokens = (token for item in items for token in _TOKEN.findall(item))
    named = any(_as_call(table, _unquoted(token)) for token in tokens)
    return bool(named or options.window or options.history)


def read_request(table: Table, options: TrainOptions) -> Request:
    calls: dict[str, Call] = {}

    def key(name: str) -> str:
        found = _as_call(table, name)
        calls[name] = _call(table, found, options.window) if found else Call("sample", table.find(name))
        return name

    def quoted(token: re.Match[str]) -> str:
        return formula.show(Column(token[0])) if _CALL.fullmatch(token[0]) else token[0]

    formulas = [
        Column(key(item)) if pick(item, table.names) else formula.parse(_TOKEN.sub(quoted, item), key)
        for item in _items(table, options.features)
    ]
    return Request(tuple(formulas), calls)


def _items(table: Table, lists: Sequence[str]) -> list[str]:
    return [item for text in lists for item in split(text, table.names)]


def _unquoted(name: str) -> str:
    return name[1:-1].replace("``", "`") if name.startswith("`") and name.endswith("`") else name


def _as_call(table: Table, text: str) -> re.Match[str] | None:
    """A column of that very name comes first."""
    return None if pick(text, table.names, positions=False) else _CALL.fullmatch(text)


def _call(table: Table, found: re.Match[str], window: int | None) -> Call:
    text, function, size = found[0], found["function"], found["size"]
    name = _unquoted(found["column"].strip())
    if not pick(name, table.names) and re.search(r"[-+*/^(,]", name):
        raise McugenError(
            f"In {text}, {name!r} is no column. {function} works on the samples themselves, in exact "
            "integers. A formula can go round it, as in log(mean(r,8))."
        )
    column = table.find(name)
    if window:
        if size or function in ("lag", "diff", "ema"):
            raise McugenError(f"{text} is history, which does not go with --window. Use one or the other.")
        return (
            Call("band", column, int(function[4:])) if function.startswith("band") else Call(function, column)
        )
    if function not in HISTORY:
        raise McugenError(f"{text} is a statistic of a window. Give its length with --window.")
    size = size or ("1" if function == "diff" else "")
    if not size.isdecimal() or not int(size):
        raise McugenError(f"{text} needs a whole number of samples from 1 up, as in {function}({name},8).")
    limits.check(int(size), limits.HISTORY, f"samples of history in {text}")
    return Call(function, column, int(size))
