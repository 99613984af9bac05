"""The parts of a model file that every kind of model has."""

from typing import Annotated, Literal

import msgspec

from mcugen.errors import McugenError

TASKS = ("regression", "classification")


Probability = Literal["softmax", "ovr", "votes"] | None
"""ovr: each score's logistic, over their sum. votes: the scores themselves, one a class even of two."""


class Record(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """A part of the model file."""


class Input(Record, frozen=True, kw_only=True):
    """A column that the model reads, as the training data had it."""

    name: str
    min: float
    max: float
    mean: float
    decimals: int | None  # digits after the point; 0 for whole numbers; None where they never end
    missing: tuple[float, ...] = ()  # readings that mean "no reading"
    unit: str = ""  # such as mV, where the data gave one
    step: Annotated[str, msgspec.Meta(pattern=r"\A[1-9]\d{0,40}(/[1-9]\d{0,40})?\Z")] | None = (
        None  # a stream's
    )


class Output(Record, frozen=True, kw_only=True):
    """A target. An imported model has the span of its predictions here, and no cross-validated errors."""

    name: str
    min: float
    max: float
    form: str | None = None  # the formula of this column that the body gives, such as log(ppm)
    rmse: float | None = None
    r2: float | None = None
    worst: float | None = None
    cv_rmse: float | None = None
    cv_worst: float | None = None
    relative_rmse: float | None = None  # cross-validated, where errors were fitted as shares of the value
    baseline_rmse: float | None = None  # of always guessing the mean
    test_rmse: float | None = None
    test_worst: float | None = None
    test_baseline_rmse: float | None = None  # of guessing the training rows' mean
    missing: tuple[float, ...] = ()
    unit: str = ""


class Source(Record, frozen=True, kw_only=True):
    """A column that a derived one reads."""

    name: str
    missing: tuple[float, ...] = ()
    unit: str = ""


class Derived(Record, frozen=True, kw_only=True):
    """A column of --derive. Data that lacks it gets it again from the same formula."""

    name: str
    formula: str
    sources: tuple[Source, ...]

    def __str__(self) -> str:
        return f"{self.name}={self.formula}"


class Classes(Record, frozen=True, kw_only=True):
    """With two classes the last layer has one row: the second class's score, the first's being zero."""

    labels: tuple[str, ...]
    gap: float  # 99.9% of the training rows have at least this between their two best scores
    probability: Probability = None
    accuracy: float | None = None
    cv_accuracy: float | None = None
    cv_balanced_accuracy: float | None = None  # the mean recall, where the classes are very unequal
    baseline_accuracy: float | None = None  # of always guessing the commonest class
    test_accuracy: float | None = None
    test_baseline_accuracy: float | None = None


def require(holds: object, fault: str) -> None:
    if not holds:
        raise McugenError(f"The model is not valid: {fault}.")
