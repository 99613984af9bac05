"""The options of a training run, checked against each other."""

import numbers
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from mcugen import limits
from mcugen.data import Data
from mcugen.data.options import column_values
from mcugen.errors import McugenError
from mcugen.model import TASKS
from mcugen.model.stream import STATISTICS
from mcugen.support.options import (
    Group,
    Options,
    amount,
    assignments,
    choice,
    count,
    flag_of,
    one_of,
    option,
    positive,
    repeated,
    several,
    switch,
    text,
    texts,
)

TREE_MODELS = ("tree", "forest", "boost")
MODELS = ("linear", "logistic", "svm", "mlp", *TREE_MODELS, "curve", "ellipsoid", "anomaly", "auto")
WITHOUT_TARGET = ("ellipsoid", "anomaly")
EITHER_TASK = ("mlp", *TREE_MODELS, "auto")
SCALERS = ("zscore", "mean", "max", "none")
SOLVERS = ("normal", "gd")

_NOT_FOR_UNITS = ("scaler", "solver", "alpha", "iterations", "epsilon", "l1", "l2", "relative", "group")
_WEIGHTED = ("linear", "logistic", "svm", "mlp")
_MODELS_THAT_TAKE = {
    **dict.fromkeys(("l1", "no_intercept", "unit"), ("linear",)),
    **dict.fromkeys(("solver", "alpha", "epsilon"), ("linear", "logistic")),
    **dict.fromkeys(("degree", "scaler", "iterations", "l2"), _WEIGHTED),
    "relative": ("linear", "curve", "auto"),
    "balanced": ("logistic", "svm", *EITHER_TASK),
    "exact": ("curve",),
    "false_alarms": ("anomaly",),
    "hidden": ("mlp",),
    "task": EITHER_TASK,
    "trees": ("forest", "boost"),
    "depth": TREE_MODELS,
}


Degree = int | Literal["auto"] | tuple[str, ...]
"""The tuple has comma lists of FEATURE=POWER."""

DEGREES = "a whole number from 1 up, auto, or a power for each feature, as in a=2,b=1"


def _degree(flag: str, value: Any) -> Degree:
    if isinstance(value, Mapping) or "=" in str(value):
        return assignments(flag, value)
    return "auto" if str(value) == "auto" else count(flag, value, DEGREES)


def _share(flag: str, value: Any) -> float:
    wanted, said = "a share of at most 50%, such as 1% or 0.01", str(value).strip()
    share = positive(flag, said.removesuffix("%"), wanted) / (100 if said.endswith("%") else 1)
    if share > 0.5:
        raise McugenError(f"{flag} takes {wanted}, not {said!r}.")
    return share


def keep_option() -> Any:
    """For calibrate too."""
    return repeated(
        column_values,
        "[COL=]VALUE|all",
        "A real reading that looks like a failure code or a bad row.",
        Group.COLUMNS,
    )


@dataclass(frozen=True)
class Share:
    """The part of a table that `--test 0.2` or `--test last:0.2` holds out."""

    size: float
    last: bool


def is_share(value: object) -> bool:
    """Whether `--test` was given a share, not data. A file called 0.2 is ./0.2."""
    spelled = isinstance(value, str) and re.fullmatch(r"last:.*|[-+]?(\d+\.?\d*|\.\d+)%?", value)
    return bool(spelled) or isinstance(value, numbers.Real)


def _test(flag: str, value: Any) -> Data | Share | None:
    given = list(value) if isinstance(value, tuple | list) else [value]
    if not any(map(is_share, given)):
        return None if isinstance(value, tuple) and not value else value  # as the command line leaves it
    wanted = "files, or one share between 0 and 1, such as 0.2 or last:0.2"
    said = " ".join(map(str, given))
    if (size := positive(flag, said.removeprefix("last:"), wanted)) >= 1:
        raise McugenError(f"{flag} takes {wanted}, not {said!r}.")
    return Share(size, last=said.startswith("last:"))


@dataclass(frozen=True)
class TrainOptions(Options):
    """The options of `mcugen train`, under the same names. None and () leave the choice to mcugen."""

    target: tuple[str, ...] = repeated(
        texts,
        "COL[,COL]",
        'The column to predict, by name or position from 1, or a formula of it to fit, such as "log(ppm)".',
        Group.COMMON,
    )
    features: tuple[str, ...] = repeated(
        texts,
        "LIST|auto",
        'Columns and formulas, as in "a,b,log(r),a*b"; auto tries the shapes that sensors have. '
        "[default: every other numeric column]",
        Group.COMMON,
    )
    model: str = choice(MODELS, "The kind of model; auto tries several.", Group.COMMON, "linear")
    degree: Degree | None = option(
        _degree,
        "N|auto|a=2,b=1",
        "Add all products of up to N features, or those within each feature's own power. [default: 1]",
        Group.COMMON,
    )

    ignore: tuple[str, ...] = repeated(texts, "COL[,COL]", "Columns that are not inputs.", Group.COLUMNS)
    group: str | None = option(
        text, "COL", "Hold out the rows of each person, device or batch together.", Group.COLUMNS
    )
    test: Data | Share | None = option(
        _test,
        "FILE|0.2|last:0.2",
        "Score the model on separate data, or hold out a seeded share of the rows, or the last ones.",
        Group.COLUMNS,
        repeatable=True,
    )
    robust: bool = switch("Leave out the rows that the others contradict, and list them.", Group.COLUMNS)
    keep: tuple[str, ...] = keep_option()

    relative: bool = switch("Fit and score errors as a share of the target.", Group.MODEL)
    balanced: bool = switch("Weigh a classifier's classes equally, however rare some are.", Group.MODEL)
    no_intercept: bool = switch("Fit through the origin.", Group.MODEL)
    exact: bool = switch("Pass a curve through every row, however noisy they look.", Group.MODEL)
    task: str | None = choice(
        TASKS, "What a network or trees predict. [default: from the target]", Group.MODEL
    )
    hidden: tuple[int, ...] = option(
        several(count), "N[,N]", "The sizes of an mlp's hidden layers. [default: 16]", Group.MODEL, ()
    )
    trees: int | None = option(count, "N", "How many a forest or a boost has. [default: 10; 40]", Group.MODEL)
    depth: int | None = option(
        count, "D", "The most splits from a root to a leaf. [default: 6; 3 for boost]", Group.MODEL
    )
    false_alarms: float | None = option(
        _share, "P%", "The share of healthy rows whose anomaly score passes 1. [default: 1%]", Group.MODEL
    )
    formula: tuple[str, ...] = repeated(
        assignments, "NAME=EXPR", "The model itself, in place of DATA. It needs --input ranges.", Group.MODEL
    )
    input: tuple[str, ...] = repeated(
        assignments, "NAME=MIN:MAX[:STEP]", "The range of an input of --formula or of a fleet.", Group.MODEL
    )

    history: str | None = choice(
        ("auto",),
        "Add the lags and averages that pay. --features can name them, as in lag(adc,4).",
        Group.TIME,
    )
    window: int | None = option(count, "N", "Predict from statistics of N consecutive samples.", Group.TIME)
    hop: int | None = option(count, "H", "Samples from one window to the next. [default: N]", Group.TIME)
    statistics: tuple[str, ...] = option(
        several(one_of(STATISTICS)),
        "LIST",
        f"Some of {', '.join(STATISTICS)}. [default: those that pay]",
        Group.TIME,
        (),
    )
    recording: str | None = option(text, "COL", "The rows of one value are one unbroken run.", Group.TIME)

    scaler: str = choice(SCALERS, "How features are scaled.", Group.SOLVER, "zscore")
    solver: str | None = choice(
        SOLVERS, "The exact solver, or gradient descent. [default: normal]", Group.SOLVER
    )
    alpha: tuple[float, ...] = option(
        several(positive),
        "A[,A]",
        "The learning rate of gd; several are tried side by side.",
        Group.SOLVER,
        (),
    )
    iterations: int | None = option(count, "N", "Stop after this many iterations.", Group.SOLVER)
    epsilon: float | None = option(
        amount, "E", "Stop gd when J falls by no more than this, such as 0.001.", Group.SOLVER
    )
    l2: float | None = option(
        amount, "X", "The ridge penalty on theta, or an mlp's weight decay.", Group.SOLVER
    )
    l1: float | None = option(amount, "X", "The lasso penalty on theta, which drops terms.", Group.SOLVER)

    unit: str | None = option(
        text, "COL", "Fit each unit its own coefficients, for one header to load.", Group.FLEET
    )
    widen: float | None = option(
        positive, "F", "Make the limits of a unit's coefficients F times as wide.", Group.FLEET
    )

    @property
    def textbook(self) -> bool:
        """Whether the user, not mcugen, sets the learning rate or the rule for stopping."""
        return bool(self.alpha) or self.iterations is not None or self.epsilon is not None

    @property
    def descends(self) -> bool:
        if self.model == "logistic":  # --iterations alone limits its exact solver
            return self.solver == "gd" or bool(self.alpha) or self.epsilon is not None
        return self.model == "linear" and (self.solver == "gd" or self.textbook)

    @property
    def shapes_a_polynomial(self) -> bool:
        """Whether an option asks for what only a polynomial of the target itself has."""
        return bool(
            self.degree not in (None, "auto") or self.no_intercept or self.l1 or self.l2 or self.descends
        )

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_what_is_fitted()
        self._check_time()
        for name, models in _MODELS_THAT_TAKE.items():
            if self.model not in models and name in self.given():
                raise McugenError(
                    f"{flag_of(name)} is for --model {'|'.join(models)}, not for --model {self.model}."
                )
        if self.model == "auto" and self.features == ("auto",):
            raise McugenError("--model auto tries --features auto by itself. Leave that out.")
        if self.solver == "normal" and self.textbook:
            raise McugenError("--alpha, --iterations and --epsilon are for --solver gd, not --solver normal.")
        if self.l1 and self.descends:
            raise McugenError("--l1 has a solver of its own, and does not go with gradient descent.")
        if self.robust and self.exact:
            raise McugenError("--exact follows every row, so it does not go with --robust.")
        if self.widen and not self.unit:
            raise McugenError("--widen is for the limits of a fleet's coefficients, and needs --unit.")
        for name in _NOT_FOR_UNITS if self.unit else ():
            if name in self.given():
                raise McugenError(
                    f"--unit fits each unit by plain least squares, so it does not go with {flag_of(name)}."
                )
        self._check_limits()

    def _check_limits(self) -> None:
        if isinstance(self.degree, int):
            limits.check(self.degree, limits.DEGREE, "powers (--degree)")
        limits.check(self.iterations or 0, limits.ITERATIONS, "iterations")
        limits.check(len(self.alpha), limits.LEARNING_RATES, "learning rates (--alpha)")
        limits.check(self.trees or 0, limits.TREES, "trees")
        limits.check(self.depth or 0, limits.TREE_DEPTH, "levels in a tree (--depth)")
        limits.check(len(self.hidden), limits.LAYERS - 1, "hidden layers")
        limits.check(max(self.hidden, default=0), limits.LAYER_SIZE, "neurons in a layer")

    def _check_time(self) -> None:
        if not self.window and (self.hop or self.statistics):
            raise McugenError("--hop and --statistics are for windows. Give their length with --window.")
        if self.history and (self.window or self.model in WITHOUT_TARGET):
            other = "--window" if self.window else f"--model {self.model}"
            raise McugenError(f"--history auto does not go with {other}.")
        limits.check(self.window or 0, limits.WINDOW, "samples in a window")
        limits.check(self.hop or 0, limits.WINDOW, "samples in a hop")

    def _check_what_is_fitted(self) -> None:
        given = self.given()
        if self.formula:
            for name in sorted(given.keys() - {"formula", "input"}):
                raise McugenError(f"--formula is the whole model, so it does not go with {flag_of(name)}.")
        elif not self.target and self.model not in WITHOUT_TARGET:
            raise McugenError("Name the column to predict with --target.")
        elif self.model == "anomaly" and given.keys() & {"target", "robust"}:
            raise McugenError(
                "--model anomaly takes every row as healthy, so it has neither --target nor --robust. "
                "Give it the healthy rows alone."
            )
        elif self.model == "ellipsoid" and given.keys() & {"target", "test", "group"}:
            raise McugenError(
                "--model ellipsoid has no target, so it takes neither --target, --test nor --group."
            )
