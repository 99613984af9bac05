"""The options of `export`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Self

from mcugen.errors import McugenError
from mcugen.ir.graph import Span
from mcugen.ir.integers import FIELD_TYPES, CType
from mcugen.model import Model
from mcugen.model.calibration import TRIM_LIMITS, Calibration, Ranges, output_ranges, read_trim_limits
from mcugen.support.amounts import exact_number, exact_positive, spread_over
from mcugen.support.ctext import identifier
from mcugen.support.names import index_of
from mcugen.support.options import (
    Group,
    Options,
    ReplacingOptions,
    amount,
    assignments,
    choice,
    option,
    repeated,
    switch,
    texts,
)
from mcugen.targets import chips, parts


def _chip_names(flag: str, value: Any) -> tuple[str, ...]:
    return tuple(sorted(part.name for part in parts.named(texts(flag, value))))


def _prefix(flag: str, value: Any) -> str:
    return identifier(str(value), "model")


@dataclass(frozen=True)
class ExportOptions(Options):
    mcu: tuple[str, ...] = repeated(
        _chip_names,
        "CHIP",
        f"Tune for this chip; the header is right on every chip. {parts.SPELLINGS}",
        Group.COMMON,
    )
    fixed: bool = switch(
        "Integers only, or float32. The last one given counts.", Group.COMMON, "--fixed/--float"
    )

    name: str = option(_prefix, "PREFIX", "What the names in the header start with.", Group.HEADER, "")
    input: tuple[str, ...] = repeated(
        assignments, "NAME=MIN:MAX[:STEP]", "An input's range and step; * is every input.", Group.HEADER
    )
    output: tuple[str, ...] = repeated(
        assignments, "NAME=STEP[:TYPE]", "A fixed output's step and type.", Group.HEADER
    )
    clamp: tuple[str, ...] = repeated(assignments, "NAME=MIN:MAX", "Saturate an output.", Group.HEADER)
    tolerance: tuple[str, ...] = repeated(
        assignments,
        "[NAME=]T",
        "The most that rounding may add, in the target's units. Looser is faster.",
        Group.HEADER,
    )
    optimize: str = choice(
        ("speed", "size"), "Unrolled code, or loops and smaller tables.", Group.HEADER, "speed"
    )
    integer_only: bool = switch(
        "A fixed header with no float in it, for compilers that keep unused code.", Group.HEADER
    )
    split: bool = switch("Write a short .h with the interface, and a .c beside it.", Group.HEADER)
    portable: bool = switch("Leave out the assembly. The answers are the same, and slower.", Group.HEADER)
    self_test: bool = switch("Add NAME_self_test(), for firmware to call at boot.", Group.HEADER)
    inverse: bool = switch(
        "Add NAME_inverse(): the first reading that gives at least an answer. Implies --fixed.", Group.HEADER
    )
    threshold: tuple[str, ...] = repeated(
        assignments,
        "NAME=VALUE",
        "Add a constant: the first reading that gives at least VALUE. Implies --fixed.",
        Group.HEADER,
    )
    labels: bool = switch("Add a classifier's labels as strings.", Group.HEADER)
    probability: bool = switch("Add a classifier's NAME_probabilities().", Group.HEADER)

    trim: bool = switch("Let firmware set a zero and a span. A --unit model always can.", Group.FLEET)
    trim_limits: str | None = option(
        read_trim_limits,
        "ZERO:SPAN",
        f"How far a trim may go: of the output's range, and from a gain of 1. [default: {TRIM_LIMITS}]",
        Group.FLEET,
    )

    max_error: float | None = option(
        amount,
        "E",
        "For a curve or a formula: the most for the fit and rounding together. It is spent on cheaper code.",
        Group.BUDGETS,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.integer_only and self.probability:
            raise McugenError("--probability works in float, so it does not go with --integer-only.")
        threshold_requests(self.threshold)

    @classmethod
    def read(cls, values: Mapping[str, Any]) -> Self:
        """--integer-only, --inverse and --threshold ask for a fixed header too."""
        options = super().read(values)
        if options.integer_only and not options.fixed and values.get("fixed") is not None:
            raise McugenError("--integer-only is a kind of fixed header, so it does not go with --float.")
        if options.inverting and not options.fixed and values.get("fixed") is not None:
            raise McugenError(
                f"{options.inverting} needs --fixed. It agrees with predict to the last bit, "
                "and a float header's last bits differ between compilers."
            )
        return replace(options, fixed=True) if options.integer_only or options.inverting else options

    @property
    def inverting(self) -> str | None:
        """The option that goes from an answer to a reading, if one was given."""
        return "--threshold" if self.threshold else "--inverse" if self.inverse else None

    def require_suitable(self, model: Model) -> None:
        if self.inverting:
            self._require_invertible(model)
        if self.max_error is not None and not model.is_reference:
            raise McugenError(
                f"--max-error is spent on a curve or a formula, and this model is {model.kind}. "
                "Limit its rounding with --tolerance, and check its error with verify --max-error."
            )
        if self.labels and not model.classes:
            raise McugenError("--labels is for classifiers, and this model predicts numbers.")
        if self.probability and not (model.classes and model.classes.probability):
            raise McugenError(
                f"--probability needs a classifier that has probabilities, and this is {model.kind}."
            )
        if self.output and model.classes:
            raise McugenError("A classifier's output is its class, which has no step. Leave out --output.")
        if self.clamp and model.classes:
            raise McugenError("A classifier's output is its class, which has no limits. Leave out --clamp.")
        if (self.trim or self.trim_limits) and model.classes:
            raise McugenError(
                "A classifier's output is its class, which has no zero or span. Leave out --trim."
            )

    def _require_invertible(self, model: Model) -> None:
        flag = self.inverting
        if model.classes:
            raise McugenError(f"{flag} is for a model that predicts a number, and this is a classifier.")
        if model.stream:
            raise McugenError(f"{flag} is for a model of one reading, and this one looks at many samples.")
        for side, names in (("input", model.input_names), ("output", model.output_names)):
            if len(names) > 1:
                raise McugenError(f"{flag} is for a model of one {side}, and this has {len(names)}.")
        if self.threshold and self.calibration(model):
            raise McugenError(
                "--threshold makes a constant, but with a cal the reading differs from unit to unit. "
                "Use --inverse, and call it after each load or trim."
            )

    def calibration(self, model: Model) -> Calibration | None:
        """What the header reads at run time. A fleet's always has a trim."""
        trims = self.trim or self.trim_limits or model.fleet
        return (
            Calibration.of(model, self.trim_limits or TRIM_LIMITS, self._output_ranges(model))
            if trims
            else None
        )

    def _output_ranges(self, model: Model) -> Ranges:
        """Where --input goes beyond the data, as for a scale that was calibrated with a small weight."""
        data = [(column.min, column.max) for column in model.inputs]
        asked = [
            (
                low if request.low is None else float(request.low),
                high if request.high is None else float(request.high),
            )
            for (low, high), request in zip(data, input_requests(self.input, model.input_names), strict=True)
        ]
        if all(low <= least and most <= high for (low, high), (least, most) in zip(data, asked, strict=True)):
            return ()
        ranges, held = [], clamps(self.clamp, model.output_names)
        for output, (low, high), clamp in zip(
            model.outputs, output_ranges(model, asked).tolist(), held, strict=True
        ):
            least, most = (max(low, float(clamp[0])), min(high, float(clamp[1]))) if clamp else (low, high)
            ranges.append((float(f"{min(least, output.min):.6g}"), float(f"{max(most, output.max):.6g}")))
        return tuple(ranges)

    @property
    def parts(self) -> list[parts.Part]:
        return parts.named(self.mcu)

    @property
    def chips(self) -> list[chips.Chip]:
        return chips.named(self.mcu or chips.DEFAULT)


PACKAGES = ("arduino", "cmake")


@dataclass(frozen=True)
class PlacementOptions(ReplacingOptions):
    """How a header is written. They change nothing in it."""

    package: str | None = choice(
        PACKAGES, "Write a library for that build system.", Group.HEADER, flag="--as"
    )


@dataclass(frozen=True)
class InputRequest:
    """What `--input` says of one input."""

    low: Fraction | None = None
    high: Fraction | None = None
    step: Fraction | None = None


def input_requests(given: Sequence[str], names: Sequence[str]) -> list[InputRequest]:
    requests = [InputRequest()] * len(names)
    for text in sorted(given, key=lambda each: not each.startswith("*=")):  # a name overrides the star
        name, _, numbers = text.rpartition("=")
        parts = numbers.split(":")
        if not name or len(parts) not in (2, 3):
            raise McugenError(f"--input takes NAME=MIN:MAX or NAME=MIN:MAX:STEP, not {text!r}.")
        low, high = (exact_number(part, f"--input {text}") if part.strip() else None for part in parts[:2])
        step = exact_positive(parts[2], f"--input {text}") if len(parts) == 3 else None
        for j in range(len(names)) if name == "*" else [index_of(name, names, "input")]:
            requests[j] = InputRequest(low, high, step)
    return requests


@dataclass(frozen=True)
class OutputRequest:
    """What `--output` says of one output."""

    step: Fraction | None = None
    type: CType | None = None


def output_requests(given: Sequence[str], names: Sequence[str]) -> list[OutputRequest]:
    types = {spelling: each for each in FIELD_TYPES for spelling in (each.name, each.word)}

    def read(text: str) -> OutputRequest:
        step, typed, name = (part.strip() for part in text.partition(":"))
        if typed and name not in types:
            known = ", ".join(each.name for each in FIELD_TYPES)
            raise McugenError(f"In --output {text}, {name!r} is no type of field. There are: {known}.")
        return OutputRequest(
            None if typed and not step else exact_positive(step, f"--output {text}"), types.get(name)
        )

    return [OutputRequest() if text is None else read(text) for text in spread_over("--output", given, names)]


def threshold_requests(given: Sequence[str]) -> dict[str, Fraction]:
    """Each --threshold's value, by its name in capitals."""
    requests: dict[str, Fraction] = {}
    for text in given:
        if not (found := re.fullmatch(r"\s*([A-Za-z0-9]+(?:_[A-Za-z0-9]+)*)\s*=(.*)", text)):
            raise McugenError(
                f"--threshold takes NAME=VALUE, as in hot=85, not {text!r}. "
                "The name is of letters, digits and single underscores."
            )
        if (name := found[1].upper()) in requests:
            raise McugenError(f"Two thresholds are called {found[1]}. Give each its own name.")
        requests[name] = exact_number(found[2], f"--threshold {text}")
    return requests


def clamps(given: Sequence[str], names: Sequence[str]) -> list[Span | None]:
    def read(text: str) -> Span:
        ends = [exact_number(part, f"--clamp {text}") for part in text.split(":")]
        if len(ends) != 2 or ends[0] >= ends[1]:
            raise McugenError(f"--clamp takes NAME=MIN:MAX, with MIN below MAX, not {text!r}.")
        return ends[0], ends[1]

    return [None if text is None else read(text) for text in spread_over("--clamp", given, names)]
