"""Which of a model's equivalent forms to lower it to."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from mcugen.ir.graph import Span
from mcugen.model.calibration import Calibration

Anchor = Literal["zero", "near", "low", "middle", "trained"]
"""Where values are measured from.

"near" is zero for an input whose range holds it or starts near it, and otherwise "low". "trained" keeps the
model's own scaled features, and so its zeros.
"""


@dataclass(frozen=True)
class Setting:
    spans: Sequence[Span]
    anchor: Anchor
    steps: Sequence[Fraction] | None = None  # for fixed point: origins are whole steps, functions are curves
    clamps: Sequence[Span | None] = ()  # the limits of each output that has any
    calibration: Calibration | None = None  # what the header reads at run time
    precompute_trim: bool = (
        False  # into a linear model's coefficients, rather than after it. A fleet's always is
    )
    origins: Sequence[Fraction] = ()  # of the inputs, in the anchor's place
    probabilities: bool = False  # whether more is asked of a classifier's scores than which is the best
