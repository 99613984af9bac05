"""What each library's module hands to the conversion."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mcugen.errors import McugenError
from mcugen.model import Body
from mcugen.model.formula import Column, Formula
from mcugen.model.records import Probability
from mcugen.support.arrays import Floats, Integers

VALUE = Column("value")  # in a link, the body's value

Types = tuple[np.dtype[Any], ...]
"""How the user holds each input. A library may compute in that type, and so give other answers."""


class LibraryAnswers(NamedTuple):
    """Those of a library's answers that it gives, with a row for each row of inputs."""

    values: Floats | None = None  # a regression's predictions, or a classifier's scores
    classes: Integers | None = None  # as indices of the labels
    probabilities: Floats | None = None


class Agreement(NamedTuple):
    """How far a library's own rounding may move its answers, as shares of their span and of their size."""

    span: float
    size: float


FLOAT64 = Agreement(span=1e-6, size=1e-12)
FLOAT32 = Agreement(span=1e-3, size=1e-5)


class Gap(NamedTuple):
    """How the library treats a missing reading of one input."""

    input: int
    marker: float  # what it takes for missing: NaN, or a number
    fill: float | None = None  # the reading that it puts in its place, if it has one


@dataclass(frozen=True, kw_only=True)
class Source:
    """Another library's model. Its body calls the inputs by `placeholder` until their columns are known."""

    library: str  # whose answers the model is held to
    steps: tuple[str, ...]  # for people; the last is the kind of model
    body: Body
    answers: Callable[[Floats], LibraryAnswers] | None  # None where there is no library to ask
    columns: int  # how many it was fitted on
    names: tuple[str, ...] = ()  # theirs, if it knows them
    used: tuple[int, ...] | None = None  # those that are its inputs, if not all
    labels: tuple[str, ...] = ()  # a classifier's
    probability: Probability = None
    link: Formula | None = None  # each output as a formula over VALUE
    agreement: Agreement | None = FLOAT64  # None for a quantised network, whose difference is only reported
    unchecked: str = "it is not installed"  # why there are no `answers`
    newer: str = ""  # what to say of a failure, where the file is from a newer release of the library
    retyped: "Callable[[Types], Source] | None" = None  # the same model, for inputs that are not float64
    recentred: Callable[[Floats], Body] | None = None  # the same body, about the middle of these rows
    gaps: tuple[Gap, ...] = ()
    hides_missing: bool = False  # it may have taken zeros for missing readings, and does not record that
    findings: tuple[str, ...] = ()  # what its user should be warned of


def placeholder(index: int) -> Column:
    return Column(f"x{index}")


def numbered(classes: int) -> tuple[str, ...]:
    """The labels of a library that only numbers its classes."""
    return tuple(map(str, range(classes)))


def label_of(value: object) -> str:
    """A class as people write it: 1, although a column of floats holds it as 1.0."""
    return str(value).removesuffix(".0") if isinstance(value, float | np.floating) else str(value)


def both_classes(probabilities: Floats) -> Floats:
    """A column for each class, where a library gives only the second of two."""
    rows = probabilities.reshape(len(probabilities), -1)
    return np.hstack([1 - rows, rows]) if rows.shape[1] == 1 else rows


@contextmanager
def explained(what: str) -> Iterator[None]:
    """A damaged model, or one from another release, can fail in any way inside its libraries."""
    try:
        yield
    except (McugenError, MemoryError):
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0][:300].removesuffix(".")
        raise McugenError(f"{what} ({type(error).__name__}: {cause}).") from error


def blamed_on(newer: str) -> AbstractContextManager[None]:
    """Explain any failure by a file's version, if it is a newer one."""
    return explained(newer) if newer else nullcontext()
