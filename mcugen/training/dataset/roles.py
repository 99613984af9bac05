"""The role of each column: input, target, group, unit or unused. Roles are decided once, here."""

from dataclasses import dataclass, field
from functools import cached_property

from mcugen import limits
from mcugen.data import Table
from mcugen.data.features import find_columns, find_features, find_targets
from mcugen.errors import McugenError
from mcugen.model import formula
from mcugen.model.formula import Column, Formula
from mcugen.support.terminal import listing
from mcugen.training.dataset.classes import wants_classes
from mcugen.training.dataset.clocks import running_times
from mcugen.training.dataset.transform import Transform
from mcugen.training.options import WITHOUT_TARGET, TrainOptions


@dataclass(frozen=True)
class Roles:
    features: tuple[Formula, ...]  # columns, or formulas of them
    targets: tuple[str, ...]
    transform: Transform = field(default_factory=Transform)
    classify: bool = False
    group: str | None = None  # its rows are held out together
    unit: str | None = None  # each of its values has coefficients of its own
    unused: dict[str, str] = field(default_factory=dict)  # each such column, and why

    @cached_property
    def inputs(self) -> list[str]:
        return input_names(self.features)

    @property
    def notes(self) -> list[str]:
        unused = listing(f"{name} ({why})" for name, why in self.unused.items())
        return [f"Columns left out: {unused}."] if unused else []


def input_names(features: tuple[Formula, ...]) -> list[str]:
    """The columns that the features read, in order of first use."""
    return list(dict.fromkeys(name for each in features for name in formula.columns(each)))


def assign_roles(table: Table, options: TrainOptions) -> Roles:
    targets, transforms = find_targets(table, options.target)
    if not targets and options.model not in WITHOUT_TARGET:
        raise McugenError("--target is empty. Name the column to predict.")
    limits.check(len(targets), limits.OUTPUTS, "targets")
    if any(transforms) and options.model not in ("linear", "curve"):
        raise McugenError("A formula as the target is for --model linear and --model curve.")
    if options.relative and len(targets) > 1:
        raise McugenError("--relative weighs each row by its target, so it takes one --target.")

    ignored = find_columns(table, options.ignore)
    group, unit = (name and table.find(name) for name in (options.group, options.unit))
    identifiers = [name for name in (group, unit) if name]
    named = () if searches_shapes(table, options) else options.features
    features = find_features(table, named, targets, ignored if named else [*ignored, *identifiers])
    for name in set(identifiers) & {*input_names(features), *targets}:
        named_ones = "units" if name == unit else "groups"
        raise McugenError(f"{name} names the {named_ones}, so it can be neither a feature nor a target.")

    classify = wants_classes(table, targets, input_names(features), options)
    clocks = [] if named else running_times(table, input_names(features), targets, classify)
    features = tuple(each for each in features if each not in [*map(Column, clocks)])
    used = {*input_names(features), *targets, *identifiers}
    reasons = table.left_out | dict.fromkeys(ignored, "--ignore") | dict.fromkeys(clocks, "a running time")
    unused = {name: why for name, why in reasons.items() if name not in used}
    return Roles(features, tuple(targets), Transform(transforms), classify, group, unit, unused)


def searches_shapes(table: Table, options: TrainOptions) -> bool:
    """Whether the options say `--features auto`. A column of that name comes first."""
    return options.features == ("auto",) and "auto" not in table.names
