"""Options, each declared once: as a field of an Options class, with its reader and its help.

The command line (`cli/options.py`), mcugen.toml and the verbs' Python signatures are derived from that.
An option is given as the command line spells it, or as a Python value.
"""

import functools
import inspect
import math
import numbers
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields
from enum import Enum
from pathlib import Path
from typing import Any, Self, TypeVar, cast

import numpy as np

from mcugen.errors import McugenError, suggestion

T = TypeVar("T")
Verb = TypeVar("Verb", bound=Callable[..., Any])
Reader = Callable[[str, Any], T]
"""From an option's flag and whatever was given for it to its one form. A bad value raises."""


class Group(Enum):
    """The titles under which --help lists options, in this order."""

    COMMON = "Common options"
    COLUMNS = "Columns and rows"
    MODEL = "The model"
    TIME = "Time: history and windows"
    SOLVER = "Solvers and penalties"
    FLEET = "Fleets and trim"
    HEADER = "The header"
    BUDGETS = "Budgets"
    READING = "Reading files"
    OUTPUT = "Reports"


@dataclass(frozen=True)
class Declaration:
    read: Reader[Any]
    value: str  # how the help shows what follows the flag; empty for a switch
    help: str
    group: Group
    repeatable: bool = False
    flag: str | None = None  # where it is not the field's name; "--fixed/--float" gives a switch both ways


def option(
    read: Reader[Any],
    value: str,
    help: str,
    group: Group,
    default: Any = None,
    flag: str | None = None,
    repeatable: bool = False,
) -> Any:
    """Declare a field of an Options class. Its default is None, or what stands for "not given"."""
    return field(
        default=default, metadata={"declared": Declaration(read, value, help, group, repeatable, flag)}
    )


def repeated(read: Reader[Any], value: str, help: str, group: Group) -> Any:
    """One that may be given several times."""
    return option(read, value, help, group, default=(), repeatable=True)


def choice(
    known: Collection[str], help: str, group: Group, default: str | None = None, flag: str | None = None
) -> Any:
    return option(one_of(known), "|".join(known), help, group, default, flag)


def switch(help: str, group: Group, flag: str | None = None) -> Any:
    return option(truth, "", help, group, default=False, flag=flag)


@dataclass(frozen=True)
class Options:
    """However it is made, every field has passed its reader. None stands for the default."""

    def __post_init__(self) -> None:
        for each in fields(self):
            value = getattr(self, each.name)
            if value is None or value is each.default:
                value = each.default
            else:
                value = each.metadata["declared"].read(self.flag(each.name), value)
            object.__setattr__(self, each.name, value)

    @classmethod
    def declarations(cls) -> dict[str, Declaration]:
        return {each.name: each.metadata["declared"] for each in fields(cls)}

    @classmethod
    def flag(cls, name: str) -> str:
        return (cls.declarations()[name].flag or flag_of(name)).partition("/")[0]

    @classmethod
    def read(cls, values: Mapping[str, Any]) -> Self:
        """This class's share of a verb's options."""
        return cls(**{name: values[name] for name in cls.declarations() if name in values})

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        values = ((each, getattr(self, each.name)) for each in fields(self))
        return {each.name: value for each, value in values if not _is_default(value, each.default)}


def _is_default(value: object, default: object) -> bool:
    return value is None if default is None else value == default


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def declarations_of(kinds: Iterable[type[Options]]) -> dict[str, Declaration]:
    """Where two classes take the same option, as export and verify do --mcu, the last one's help counts."""
    return {name: declared for kind in kinds for name, declared in kind.declarations().items()}


def takes(*kinds: type[Options], verb: str | None = None) -> Callable[[Verb], Verb]:
    """Makes a verb's `**options` those of these classes: help() lists them, and any other is refused."""
    known = declarations_of(kinds)

    def declare(function: Verb) -> Verb:
        signature = inspect.signature(function)
        own = {
            name: each.replace(annotation=each.empty)
            for name, each in list(signature.parameters.items())[:-1]
        }

        @functools.wraps(function)
        def checked(*arguments: Any, **options: Any) -> Any:
            __tracebackhide__ = True  # pytest then points at the caller of assert_verified
            for name in options.keys() - known.keys() - own.keys():
                raise McugenError(
                    f"{verb or function.__name__} has no option {name!r}. {suggestion(name, known)}"
                )
            # NumPy's defaults. Importing emlearn, for one, makes every harmless underflow an error.
            with np.errstate(all="warn", under="ignore"):
                return function(*arguments, **options)

        keywords = (
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None)
            for name in known
            if name not in own
        )
        vars(checked)["__signature__"] = signature.replace(parameters=[*own.values(), *keywords])
        return cast(Verb, checked)

    return declare


# ---- readers ----


def as_given(flag: str, value: T) -> T:
    return value


def text(flag: str, value: Any) -> str:
    return str(value)


def texts(flag: str, value: Any) -> tuple[str, ...]:
    return tuple(map(str, _items(value)))


def assignments(flag: str, value: Any) -> tuple[str, ...]:
    """Texts of the form [NAME=]VALUE. A mapping gives the names, and a tuple in it gives A:B:C."""
    if not isinstance(value, Mapping):
        return texts(flag, value)
    spelled = {
        name: ":".join("" if part is None else str(part) for part in _items(parts))
        for name, parts in value.items()
    }
    return tuple(f"{name}={parts}" for name, parts in spelled.items())


def truth(flag: str, value: Any) -> bool:
    if not isinstance(value, numbers.Integral | np.bool_) or value not in (0, 1):
        raise McugenError(f"{flag} takes True or False, not {value!r}.")
    return bool(value)


def path(flag: str, value: Any) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise McugenError(f"{flag} takes a path, not {value!r}.")
    return Path(value)


def one_of(known: Collection[str]) -> Reader[str]:
    def read(flag: str, value: Any) -> str:
        if str(value) not in known:
            raise McugenError(f"There is no {flag} {value!r}. {suggestion(str(value), known)}")
        return str(value)

    return read


def amount(flag: str, value: Any, wanted: str = "a number, zero or more") -> float:
    try:
        number = float(value) if isinstance(value, str | numbers.Real) else math.nan
    except (ValueError, OverflowError):
        number = math.nan
    if not 0 <= number < math.inf:
        raise McugenError(f"{flag} takes {wanted}, not {value!r}.")
    return number


def positive(flag: str, value: Any, wanted: str = "numbers above zero, such as 0.01") -> float:
    if not (number := amount(flag, value, wanted)):
        raise McugenError(f"{flag} takes {wanted}, not {value!r}.")
    return number


def count(flag: str, value: Any, wanted: str = "a whole number from 1 up") -> int:
    if not (number := positive(flag, value, wanted)).is_integer():
        raise McugenError(f"{flag} takes {wanted}, not {value!r}.")
    return int(number)


def several(read: Reader[T]) -> Reader[tuple[T, ...]]:
    """A comma list, or a sequence."""

    def read_all(flag: str, value: Any) -> tuple[T, ...]:
        items = value.split(",") if isinstance(value, str) else _items(value)
        return tuple(read(flag, item) for item in items)

    return read_all


def _items(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


@dataclass(frozen=True)
class ReplacingOptions(Options):
    """For every verb that writes a model or a header."""

    new_interface: bool = switch(
        "Replace a header or a fleet, although its firmware or its records must then change.", Group.HEADER
    )
